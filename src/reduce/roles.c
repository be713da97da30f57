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
#define DEMAND_SENSITIVITY 3
/* In a long clip, every seam keeps a key. A track whose lossless form has fewer than this share of
 * its keys is searched from that. */
#define SPARSE 0.01

/* The lattice for a constant: the same in every clip where possible, so that they can share it. */
static kt_quantization constant_quantization(const kt_reduce_settings *settings,
                                             const kt_track *track, double sensitivity,
                                             double largest) {
    const kt_allowed_formats forms = kt_allowed_formats_of(settings, track, largest);
    const bool first_will_do = settings->costs.compressed &&
                               kt_quantization_step(forms.quantizations) * sensitivity < ROUNDED;
    kt_quantization quantization =
        first_will_do ? forms.quantizations[0] : kt_allowed_formats_finest(&forms);
    if (quantization.storage == KT_STORAGE_EXPONENTIAL) {
        quantization.precision = kt_quantization_usable_precision(
            &quantization, track->path, fmin(largest * CONSTANT_STEP, ROUNDED / 4 / sensitivity),
            largest);
    }
    return quantization;
}

static bool make_constant(kt_arena *arena, const kt_reduce_settings *settings,
                          const kt_track_budget *budget, const float *rest, kt_track *result) {
    const kt_track *track = budget->track;
    if (rest && settings->constants == KEYTRIM_CONSTANTS_DROP) {
        return kt_constant_track(
            arena, track, &(kt_quantization){KT_STORAGE_FLOAT, track->width, 0}, rest, result);
    }
    const kt_quantization quantization =
        constant_quantization(settings, track, budget->sensitivity, budget->largest);
    const float *value = rest ? rest : kt_key_value(track, 0);
    float rounded[4];
    if (settings->dedup && quantization.storage == KT_STORAGE_FLOAT && track->width <= 4) {
        const double step =
            fmin(budget->largest * CONSTANT_STEP / 16, ROUNDED / 16 / budget->sensitivity);
        const kt_quantization grid = {
            KT_STORAGE_EXPONENTIAL, track->width,
            kt_quantization_precision(KT_STORAGE_EXPONENTIAL, step, budget->largest)};
        int32_t code[4];
        kt_quantization_round(&grid, value, code);
        kt_quantization_value(&grid, code, rounded);
        value = rounded;
    }
    return kt_constant_track(arena, track, &quantization, value, result);
}

/* Settles a track that is constant but for noise, unless a search could do better. */
static bool settle_quiet(kt_arena *arena, const kt_plan *plan, const kt_track_budget *budget,
                         bool *settled) {
    const kt_reduce_settings *settings = plan->shared->settings;
    const kt_track *track = budget->track;
    kt_track *result = &plan->base[budget->index];
    const bool copies = settings->keep_values || track->interpolation == KT_CUBIC ||
                        track->storage == KT_STORAGE_OPAQUE;
    const bool reshapes = settings->dedup || settings->costs.compressed ||
                          settings->constants != KEYTRIM_CONSTANTS_TWO;
    *settled = !track->pinned_count;
    if (!*settled || (result->count <= 2 && (copies || !reshapes))) {
        return true;
    }
    if (copies) {
        return kt_keys_select(arena, track, (const uint32_t[]){0, track->count - 1}, 2, result);
    }
    const bool wants_rest = settings->dedup || settings->constants == KEYTRIM_CONSTANTS_DROP;
    const float *rest = wants_rest ? kt_rest_value(plan->pair->prepared->rig, track) : NULL;
    const double from_rest =
        rest ? kt_analyze_apart(track, kt_key_value(track, 0), rest) * budget->sensitivity
             : INFINITY;
    *settled = from_rest <= QUIET || from_rest > NEAR_REST;
    return !*settled ||
           make_constant(arena, settings, budget, from_rest <= QUIET ? rest : NULL, result);
}

/* Gives the track a role unless it is settled here. Sets `*varies` unless it is then constant. */
static bool pair_track(kt_arena *arena, kt_plan *plan, kt_track_budget budget, bool searchable,
                       bool *varies) {
    const kt_reduce_settings *settings = plan->shared->settings;
    const kt_track *exact = &plan->exact[budget.index];
    budget.sensitivity = fmax(budget.sensitivity, 1e-20);
    budget.largest = kt_analyze_largest(exact);
    const double strictness = 1 / fmax(settings->planted, 0.25);
    const double loud = 2 * QUIET / (budget.sensitivity * strictness);
    const bool quiet = kt_analyze_distance(exact, kt_key_value(exact, 0), loud) *
                           budget.sensitivity * strictness <=
                       QUIET;
    bool settled = budget.track->frozen || !searchable;
    plan->settled[budget.index] = !settled;
    if (quiet && !settled && !settle_quiet(arena, plan, &budget, &settled)) {
        return false;
    }
    if (!settled) {
        const bool sparse = budget.track->count > KT_LONGEST_WHOLE && !budget.track->pinned_count &&
                            exact->count < SPARSE * budget.track->count;
        budget.track = sparse ? exact : budget.track;
        budget.demand = kt_analyze_keys(budget.track, budget.sensitivity * DEMAND_SENSITIVITY);
        plan->budgets[plan->budget_count++] = budget;
    }
    *varies |= !quiet || !settled;
    return true;
}

static bool pair_weights(kt_arena *arena, kt_plan *plan, uint32_t moving_node, const double *limits,
                         double floor) {
    const kt_track *track =
        plan->pair->moving_nodes[moving_node].tracks[KT_BEFORE][KT_PATH_WEIGHTS];
    kt_track_budget budget = {
        .track = track, .index = (size_t)(track - plan->clip->tracks), .moving_node = moving_node};
    if (!kt_morph_effect_build(arena, plan->pair, moving_node, plan->shared->morph_terms, limits,
                               &budget.morphs)) {
        return false;
    }
    bool searchable = limits[moving_node] > floor;
    for (size_t c = 0; c < budget.morphs.carrier_count; c++) {
        searchable &= limits[budget.morphs.carriers[c]] > floor;
    }
    for (size_t m = 0; m < track->width; m++) {
        budget.sensitivity = fmax(budget.sensitivity, budget.morphs.boxes[m]);
    }
    bool varies = false;
    return pair_track(arena, plan, budget, searchable, &varies);
}

bool kt_budgets_assign(kt_arena *arena, kt_plan *plan, const double *limits,
                       const kt_sensitivities *sensitivities, bool *varies) {
    const kt_clip_pair *pair = plan->pair;
    /* Under a tolerance this small there is only rounding to spend. */
    const double floor = KT_ROUNDING * pair->extent;
    bool done = true;
    for (uint32_t a = 0; done && a < pair->moving_node_count; a++) {
        done = !pair->moving_nodes[a].tracks[KT_BEFORE][KT_PATH_WEIGHTS] ||
               pair_weights(arena, plan, a, limits, floor);
    }
    for (uint32_t a = 0; done && a < pair->moving_node_count; a++) {
        for (int turn = 0; done && turn < 3; turn++) {
            const kt_path path = kt_path_in_turn(turn);
            const kt_track *track = pair->moving_nodes[a].tracks[KT_BEFORE][path];
            if (track) {
                const kt_track_budget budget = {.track = track,
                                                .index = (size_t)(track - plan->clip->tracks),
                                                .moving_node = a,
                                                .sensitivity = sensitivities[a].of[path]};
                done =
                    pair_track(arena, plan, budget, sensitivities[a].tight * floor < 1, &varies[a]);
            }
        }
    }
    return done;
}
