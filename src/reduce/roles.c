#include "reduce/roles.h"

#include "reduce/constants.h"
#include "reduce/keys.h"
#include "reduce/piece.h"
#include "reduce/profile.h"

/* A track that uses less than this share of the tolerance is noise, which the fit does not model.
 */
#define QUIET 0.005
/* Rounding a constant may use this much, as the fit allows for it. */
#define ROUNDED (1.0 / 16)
/* A constant that is this near the rest pose is searched, in case it can become that. */
#define NEAR_REST 0.7
/* Constants are rounded to this share of their size, so that those which differ by noise become the
 * same. */
#define CONSTANT_STEP 0x1p-14
/* Demands are judged at a third of the tolerance. */
#define DEMAND_LEVER 3
/* In a long clip, every seam keeps a key. A track whose lossless form has fewer than this share of
 * its keys is searched from that. */
#define SPARSE 0.01

/* The lattice for a constant: the same in every clip where possible, so that they can share it. */
static kt_lattice constant_lattice(const kt_goal *goal, const kt_track *track, double lever,
                                   double largest) {
    const kt_forms forms = kt_forms_of(goal, track, largest);
    const bool first_will_do =
        goal->prices.compressed && kt_lattice_step(forms.lattices) * lever < ROUNDED;
    kt_lattice lattice = first_will_do ? forms.lattices[0] : kt_forms_finest(&forms);
    if (lattice.storage == KT_STORAGE_EXPONENTIAL) {
        lattice.precision = kt_lattice_usable_precision(
            &lattice, track->path, fmin(largest * CONSTANT_STEP, ROUNDED / 4 / lever), largest);
    }
    return lattice;
}

static bool make_constant(kt_arena *arena, const kt_goal *goal, const kt_role *role,
                          const float *rest, kt_track *result) {
    const kt_track *track = role->track;
    if (rest && goal->constants == KEYTRIM_CONSTANTS_DROP) {
        return kt_piece_constant(arena, track, &(kt_lattice){KT_STORAGE_FLOAT, track->width, 0},
                                 rest, result);
    }
    const kt_lattice lattice = constant_lattice(goal, track, role->lever, role->largest);
    const float *value = rest ? rest : kt_key_value(track, 0);
    float rounded[4];
    if (goal->dedup && lattice.storage == KT_STORAGE_FLOAT && track->width <= 4) {
        const double step = fmin(role->largest * CONSTANT_STEP / 16, ROUNDED / 16 / role->lever);
        const kt_lattice grid = {KT_STORAGE_EXPONENTIAL, track->width,
                                 kt_lattice_precision(KT_STORAGE_EXPONENTIAL, step, role->largest)};
        int32_t code[4];
        kt_lattice_round(&grid, value, code);
        kt_lattice_value(&grid, code, rounded);
        value = rounded;
    }
    return kt_piece_constant(arena, track, &lattice, value, result);
}

/* Settles a track that is constant but for noise, unless a search could do better. */
static bool settle_quiet(kt_arena *arena, const kt_plan *plan, const kt_role *role, bool *settled) {
    const kt_goal *goal = plan->setting->goal;
    const kt_track *track = role->track;
    kt_track *result = &plan->base[role->index];
    const bool copies = goal->keep_values || track->interpolation == KT_CUBIC ||
                        track->storage == KT_STORAGE_OPAQUE;
    const bool reshapes =
        goal->dedup || goal->prices.compressed || goal->constants != KEYTRIM_CONSTANTS_TWO;
    *settled = !track->pinned_count;
    if (!*settled || (result->count <= 2 && (copies || !reshapes))) {
        return true;
    }
    if (copies) {
        return kt_keys_select(arena, track, (const uint32_t[]){0, track->count - 1}, 2, result);
    }
    const bool wants_rest = goal->dedup || goal->constants == KEYTRIM_CONSTANTS_DROP;
    const float *rest = wants_rest ? kt_rest_value(plan->cast->stage->rig, track) : NULL;
    const double from_rest =
        rest ? kt_profile_apart(track, kt_key_value(track, 0), rest) * role->lever : INFINITY;
    *settled = from_rest <= QUIET || from_rest > NEAR_REST;
    return !*settled || make_constant(arena, goal, role, from_rest <= QUIET ? rest : NULL, result);
}

/* Gives the track a role unless it is settled here. Sets `*varies` unless it is then constant. */
static bool cast_track(kt_arena *arena, kt_plan *plan, kt_role role, bool searchable,
                       bool *varies) {
    const kt_goal *goal = plan->setting->goal;
    const kt_track *exact = &plan->exact[role.index];
    role.lever = fmax(role.lever, 1e-20);
    role.largest = kt_profile_largest(exact);
    const double strictness = 1 / fmax(goal->planted, 0.25);
    const double loud = 2 * QUIET / (role.lever * strictness);
    const bool quiet =
        kt_profile_distance(exact, kt_key_value(exact, 0), loud) * role.lever * strictness <= QUIET;
    bool settled = role.track->frozen || !searchable;
    plan->settled[role.index] = !settled;
    if (quiet && !settled && !settle_quiet(arena, plan, &role, &settled)) {
        return false;
    }
    if (!settled) {
        const bool sparse = role.track->count > KT_LONGEST_WHOLE && !role.track->pinned_count &&
                            exact->count < SPARSE * role.track->count;
        role.track = sparse ? exact : role.track;
        role.demand = kt_profile_keys(role.track, role.lever * DEMAND_LEVER);
        plan->roles[plan->role_count++] = role;
    }
    *varies |= !quiet || !settled;
    return true;
}

static bool cast_weights(kt_arena *arena, kt_plan *plan, uint32_t actor, const double *limits,
                         double floor) {
    const kt_track *track = plan->cast->actors[actor].tracks[KT_BEFORE][KT_PATH_WEIGHTS];
    kt_role role = {.track = track, .index = (size_t)(track - plan->clip->tracks), .actor = actor};
    if (!kt_morph_effect_build(arena, plan->cast, actor, plan->setting->morph_terms, limits,
                               &role.morphs)) {
        return false;
    }
    bool searchable = limits[actor] > floor;
    for (size_t c = 0; c < role.morphs.carrier_count; c++) {
        searchable &= limits[role.morphs.carriers[c]] > floor;
    }
    for (size_t m = 0; m < track->width; m++) {
        role.lever = fmax(role.lever, role.morphs.boxes[m]);
    }
    bool varies = false;
    return cast_track(arena, plan, role, searchable, &varies);
}

bool kt_roles_assign(kt_arena *arena, kt_plan *plan, const double *limits, const kt_levers *levers,
                     bool *varies) {
    const kt_cast *cast = plan->cast;
    /* Under a tolerance this small there is only rounding to spend. */
    const double floor = KT_ROUNDING * cast->extent;
    bool done = true;
    for (uint32_t a = 0; done && a < cast->actor_count; a++) {
        done = !cast->actors[a].tracks[KT_BEFORE][KT_PATH_WEIGHTS] ||
               cast_weights(arena, plan, a, limits, floor);
    }
    for (uint32_t a = 0; done && a < cast->actor_count; a++) {
        for (int turn = 0; done && turn < 3; turn++) {
            const kt_path path = kt_path_in_turn(turn);
            const kt_track *track = cast->actors[a].tracks[KT_BEFORE][path];
            if (track) {
                const kt_role role = {.track = track,
                                      .index = (size_t)(track - plan->clip->tracks),
                                      .actor = a,
                                      .lever = levers[a].of[path]};
                done = cast_track(arena, plan, role, levers[a].tight * floor < 1, &varies[a]);
            }
        }
    }
    return done;
}
