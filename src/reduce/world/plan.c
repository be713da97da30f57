/* Planning a clip's search in four steps: sensitivities, budgets, joints and windows. */
#include "reduce/world/plan.h"

#include <assert.h>
#include <string.h>

#include "measure/pose.h"
#include "measure/verify.h"
#include "reduce/track/analyze.h"
#include "reduce/track/finish.h"
#include "reduce/track/fit.h"

/* ---- Sensitivities: bounds on how strongly each track moves the points below it */

/* A fit looks at fewer points and times than the verifying pass, so it keeps a margin. */
#define FIT_SHARE 0.985
/* A long clip meets its rare cases in most windows, and searching each twice is slow. */
#define LONG_FIT_SHARE 0.96

typedef struct node_sensitivity {
    double tight;    /* 1 over the lowest limit in its subtree */
    double reach[3]; /* along its own axes: the most that a point's distance over its limit gets */
    double of[3];    /* by path: the share of a limit that a deviation of 1 can use */
} node_sensitivity;

enum { NODE_POINTS = 4 + KT_HULL_POINTS };

/* A node's own points, in its space: its origin, its shell and its hull. Returns how many. */
static size_t node_points(const kt_plan *plan, uint32_t moving_node, float (*points)[3]) {
    const kt_moving_node *own = &plan->pair->nodes[moving_node];
    const kt_hull *hull = plan->shared->hulls[own->node];
    memset(points, 0, 4 * sizeof *points);
    for (int axis = 0; axis < 3; axis++) {
        points[1 + axis][axis] = own->shell[axis];
    }
    if (hull) {
        memcpy(points + 4, hull->points, sizeof hull->points);
    }
    return hull ? NODE_POINTS : 4;
}

/* A node's local transform at the first keys of its tracks, any of which may be NULL. */
static kt_matrix first_local(const kt_clip_pair *pair, uint32_t moving_node,
                             const kt_track *const *tracks) {
    const kt_node *node = kt_rig_node(pair, moving_node);
    const float *parts[3];
    for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
        parts[path] =
            kt_plays(tracks[path]) ? kt_key_value(tracks[path], 0) : kt_node_value(node, path);
    }
    return kt_poses(tracks) ? kt_matrix_compose(parts[0], parts[1], parts[2]) : kt_node_rest(node);
}

static double length_of(double x, double y, double z) {
    return sqrt(x * x + y * y + z * z);
}

/* The largest magnitude that each component of a translation or a scale reaches. */
static void find_extremes(const kt_plan *plan, const kt_track *original, double *extremes) {
    const kt_track *track = &plan->exact[original - plan->clip->tracks];
    for (size_t key = 0; key < track->count; key++) {
        for (size_t c = 0; c < 3; c++) {
            const double size = fabsf(kt_key_value(track, key)[c]);
            extremes[c] = size > extremes[c] ? size : extremes[c];
        }
    }
}

/* How far the points at and below a node reach in its parent's space, over their limits. */
static double reach_above(const kt_plan *plan, uint32_t moving_node, const node_sensitivity *own) {
    const kt_track *const *tracks = plan->pair->nodes[moving_node].tracks[KT_BEFORE];
    const kt_matrix local = first_local(plan->pair, moving_node, tracks);
    double translation[3];
    double scale[3];
    for (size_t c = 0; c < 3; c++) {
        translation[c] = fabsf(local.m[9 + c]);
        scale[c] = length_of(local.m[3 * c], local.m[3 * c + 1], local.m[3 * c + 2]);
    }
    if (tracks[KT_PATH_TRANSLATION]) {
        find_extremes(plan, tracks[KT_PATH_TRANSLATION], translation);
    }
    if (tracks[KT_PATH_SCALE]) {
        find_extremes(plan, tracks[KT_PATH_SCALE], scale);
    }
    return own->tight * length_of(translation[0], translation[1], translation[2]) +
           fmax(fmax(scale[0] * own->reach[0], scale[1] * own->reach[1]), scale[2] * own->reach[2]);
}

static void add_own_points(const kt_plan *plan, uint32_t moving_node, double limit,
                           node_sensitivity *own) {
    float points[NODE_POINTS][3];
    const size_t count = node_points(plan, moving_node, points);
    own->tight = fmax(own->tight, 1 / limit);
    for (size_t c = 0; c < 3; c++) {
        float most = 0;
        for (size_t p = 0; p < count; p++) {
            most = fabsf(points[p][c]) > most ? fabsf(points[p][c]) : most;
        }
        own->reach[c] = fmax(own->reach[c], most / limit);
    }
}

static void set_sensitivities(const kt_clip_pair *pair, uint32_t n, node_sensitivity *own) {
    const kt_moving_node *moving_node = &pair->nodes[n];
    double above = 0;
    if (moving_node->parent == KT_NONE) {
        const kt_matrix parent_world = kt_parent_world(pair, n);
        above = kt_matrix_scale(&parent_world);
    } else {
        const float *scales = pair->nodes[moving_node->parent].scales;
        above = fmaxf(fmaxf(scales[0], scales[1]), scales[2]);
    }
    double arm = 0;
    for (size_t c = 0; c < 3; c++) {
        arm = fmax(arm, moving_node->scales[c] * own->reach[c]);
        own->of[KT_PATH_SCALE] = fmax(own->of[KT_PATH_SCALE], above * own->reach[c]);
    }
    own->of[KT_PATH_TRANSLATION] = above * own->tight;
    own->of[KT_PATH_ROTATION] = 2 * arm; /* a quaternion holds half the angle */
}

/* Both by moving node. `limits`, how far each one's points may move in a fit, has one more entry,
 * for the nodes that stay still. */
static bool sensitivities_build(kt_arena *arena, const kt_plan *plan, double **limits,
                                node_sensitivity **sensitivities) {
    const kt_clip_pair *pair = plan->pair;
    const double tolerance = plan->shared->settings->tolerance;
    const double share = pair->keys.count > KT_LONGEST_WHOLE ? LONG_FIT_SHARE : FIT_SHARE;
    *limits = kt_alloc(arena, (size_t)pair->node_count + 1, sizeof **limits);
    *sensitivities = kt_alloc_zeroed(arena, pair->node_count, sizeof **sensitivities);
    if (!*limits || !*sensitivities) {
        return false;
    }
    (*limits)[pair->node_count] = share * kt_verify_limit(pair, tolerance);
    for (uint32_t n = pair->node_count; n-- > 0;) {
        node_sensitivity *own = *sensitivities + n;
        (*limits)[n] = share * kt_verify_limit(pair, kt_tolerance_at(pair, n, tolerance));
        add_own_points(plan, n, (*limits)[n], own);
        set_sensitivities(pair, n, own);
        if (pair->nodes[n].parent != KT_NONE) {
            node_sensitivity *parent = *sensitivities + pair->nodes[n].parent;
            const double reach = reach_above(plan, n, own);
            parent->tight = fmax(parent->tight, own->tight);
            for (size_t c = 0; c < 3; c++) {
                parent->reach[c] = fmax(parent->reach[c], reach);
            }
        }
    }
    return true;
}

/* ---- Budgets: which tracks are searched, which are constant at once, and which stay exact */

/* Demands are judged at a third of the tolerance, about what a track in a chain gets. */
#define DEMAND_SENSITIVITY 3
/* In a long clip, every seam keeps a key. A track whose lossless form has fewer than this share of
 * its keys is searched from that. */
#define SPARSE 0.01

/* Gives the track a budget unless it is settled here. Sets `*varies` unless it is then constant. */
static bool budget_track(kt_arena *arena, kt_plan *plan, kt_track_budget budget, bool searchable,
                         bool *varies) {
    const kt_reduce_settings *settings = plan->shared->settings;
    const kt_track *exact = &plan->exact[budget.index];
    budget.sensitivity = fmax(budget.sensitivity, 1e-20);
    budget.largest = kt_analyze_largest(exact);
    const double strictness = 1 / fmax(settings->planted, 0.25);
    const double loud = 2 * KT_QUIET / (budget.sensitivity * strictness);
    const bool quiet = kt_analyze_distance(exact, kt_key_value(exact, 0), loud) *
                           budget.sensitivity * strictness <=
                       KT_QUIET;
    bool settled = budget.track->frozen || !searchable;
    plan->settled[budget.index] = !settled;
    const kt_choice choice = {.settings = settings,
                              .sensitivity = budget.sensitivity,
                              .largest = budget.largest,
                              .rest = kt_rest_value(plan->pair->prepared->rig, budget.track),
                              .exact = exact};
    if (quiet && !settled &&
        !kt_choose_quiet(arena, budget.track, &choice, &plan->base[budget.index], &settled)) {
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

static bool budget_weights(kt_arena *arena, kt_plan *plan, uint32_t moving_node,
                           const double *limits, double floor) {
    const kt_track *track = plan->pair->nodes[moving_node].tracks[KT_BEFORE][KT_PATH_WEIGHTS];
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
        budget.sensitivity = fmax(budget.sensitivity, budget.morphs.inverse_limits[m]);
    }
    bool varies = false;
    return budget_track(arena, plan, budget, searchable, &varies);
}

/* Sets the plan's `base`, `settled` and `budgets`, and `varies[n]` where a local transform is
 * not constant. */
static bool budgets_assign(kt_arena *arena, kt_plan *plan, const double *limits,
                           const node_sensitivity *sensitivities, bool *varies) {
    const kt_clip_pair *pair = plan->pair;
    /* Under a tolerance this small there is only rounding to spend. */
    const double floor = KT_ROUNDING * pair->extent;
    bool done = true;
    for (uint32_t n = 0; done && n < pair->node_count; n++) {
        done = !pair->nodes[n].tracks[KT_BEFORE][KT_PATH_WEIGHTS] ||
               budget_weights(arena, plan, n, limits, floor);
    }
    for (uint32_t n = 0; done && n < pair->node_count; n++) {
        for (int turn = 0; done && turn < 3; turn++) {
            const kt_path path = kt_path_in_turn(turn);
            const kt_track *track = pair->nodes[n].tracks[KT_BEFORE][path];
            if (track) {
                const kt_track_budget budget = {.track = track,
                                                .index = (size_t)(track - plan->clip->tracks),
                                                .moving_node = n,
                                                .sensitivity = sensitivities[n].of[path]};
                done = budget_track(arena, plan, budget, sensitivities[n].tight * floor < 1,
                                    &varies[n]);
            }
        }
    }
    return done;
}

/* ---- Joints, with their points and their shares of the tolerance */

/* Ancestors see a joint's points through a few that stand for them, so they leave a margin. */
#define PROXY_MARGIN 1.04F

/* Weights share the tolerance with the joints that carry their mesh. */
#define MORPH_SHARE 0.6F
/* Every track asks for a little, however few keys it needs. */
#define LEAST_DEMAND 0.5
/* The least room of one track, and what that may add up to along the deepest chain. */
#define LEAST_ROOM 0.03F
#define CHAIN_ROOM 0.3F

typedef struct builder {
    kt_plan *plan;
    const double *limits;
    kt_matrix (*to_owner)[2]; /* by moving node and version: to its owner's space, or the world */
    uint32_t *next_merged;    /* by moving node: the next with the same owner */
    kt_virtual_vertex *candidates;
    size_t capacity;
} builder;

static void place_node(const builder *self, uint32_t n, bool varies) {
    kt_plan *plan = self->plan;
    const kt_moving_node *moving_node = &plan->pair->nodes[n];
    const bool top = moving_node->parent == KT_NONE;
    const uint32_t owner = top ? KT_NONE : plan->owners[moving_node->parent];
    const kt_track *tracks[2][3];
    for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
        const kt_track *track = tracks[KT_BEFORE][path] = moving_node->tracks[KT_BEFORE][path];
        tracks[KT_AFTER][path] = track ? &plan->base[track - plan->clip->tracks] : NULL;
    }
    kt_joint joint = {.moving_node = n, .parent = owner, .budgets = {KT_NONE, KT_NONE, KT_NONE}};
    for (int version = KT_BEFORE; version <= KT_AFTER; version++) {
        const kt_matrix local = first_local(plan->pair, n, tracks[version]);
        joint.offset[version] =
            top ? kt_parent_world(plan->pair, n) : self->to_owner[moving_node->parent][version];
        self->to_owner[n][version] =
            varies ? KT_IDENTITY : kt_matrix_multiply(&joint.offset[version], &local);
    }
    plan->owners[n] = varies ? plan->joint_count : owner;
    self->next_merged[n] = KT_NONE;
    if (varies) {
        plan->joints[plan->joint_count++] = joint;
    } else if (owner != KT_NONE) {
        self->next_merged[n] = self->next_merged[plan->joints[owner].moving_node];
        self->next_merged[plan->joints[owner].moving_node] = n;
    }
}

static float distance2(const float *a, const float *b) {
    return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) +
           (a[2] - b[2]) * (a[2] - b[2]);
}

/* The joint's own origin, then each time the merged origin farthest from those so far. */
static void pick_planted_points(const builder *self, kt_joint *joint) {
    const kt_clip_pair *pair = self->plan->pair;
    const kt_reduce_settings *settings = self->plan->shared->settings;
    for (uint32_t pick = joint->moving_node;
         pick != KT_NONE && joint->planted_count < KT_MOST_PLANTED;) {
        const float *origin = self->to_owner[pick][KT_BEFORE].m + 9;
        const double tolerance = kt_tolerance_at(pair, pick, settings->tolerance);
        const double limit = self->limits[pick] *
                             kt_verify_limit(pair, tolerance * settings->planted) /
                             kt_verify_limit(pair, tolerance);
        joint->planted[joint->planted_count++] = (kt_planted_point){
            {origin[0], origin[1], origin[2]}, (float)(1 / limit), (float)(tolerance / 2)};
        float farthest = 0;
        pick = KT_NONE;
        for (uint32_t n = self->next_merged[joint->moving_node]; n != KT_NONE;
             n = self->next_merged[n]) {
            float nearest = INFINITY;
            for (size_t i = 0; i < joint->planted_count; i++) {
                nearest = fminf(nearest, distance2(self->to_owner[n][KT_BEFORE].m + 9,
                                                   joint->planted[i].point));
            }
            pick = nearest > farthest ? n : pick;
            farthest = fmaxf(farthest, nearest);
        }
    }
}

static bool pick_virtual_vertices(kt_arena *scratch, builder *self, kt_joint *joint) {
    size_t count = 0;
    for (uint32_t n = joint->moving_node; n != KT_NONE; n = self->next_merged[n]) {
        float points[NODE_POINTS][3];
        const size_t point_count = node_points(self->plan, n, points);
        const float weight = (float)(1 / self->limits[n]);
        self->candidates = kt_grow(scratch, self->candidates, &self->capacity, count + point_count,
                                   sizeof *self->candidates);
        if (!self->candidates) {
            return false;
        }
        for (size_t p = 0; p < point_count; p++) {
            float at[3];
            kt_matrix_apply(&self->to_owner[n][KT_BEFORE], points[p], at);
            self->candidates[count++] =
                (kt_virtual_vertex){{at[0] * weight, at[1] * weight, at[2] * weight, weight}};
        }
    }
    joint->virtual_vertex_count =
        kt_virtual_vertices_pick(self->candidates, count, joint->virtual_vertices);
    return true;
}

/* Errors seldom line up, and a track can undo much of its parent's, so shares rise far more slowly
 * than demands. Square roots round the same on every platform. */
static float share_for(double demand, double whole) {
    return (float)sqrt(sqrt(sqrt(demand / whole)));
}

/* Each track on the way from the root to a point may bring that point's error up to a share of its
 * limit, which follows the sum of the demands so far, and is 1 at the last. */
static void share_out(kt_plan *plan, double *sums) {
    for (uint32_t j = 0; j < plan->joint_count; j++) {
        kt_joint *joint = &plan->joints[j];
        const double above = joint->parent == KT_NONE ? 0 : sums[joint->parent];
        double through[3];
        sums[j] = above + 1e-3;
        for (int turn = 0; turn < 3; turn++) {
            const uint32_t budget = joint->budgets[kt_path_in_turn(turn)];
            sums[j] += budget == KT_NONE ? 0 : plan->budgets[budget].demand + LEAST_DEMAND;
            through[turn] = sums[j];
        }
        for (int turn = 0; turn < 3; turn++) {
            const uint32_t budget = joint->budgets[kt_path_in_turn(turn)];
            if (budget != KT_NONE) {
                plan->budgets[budget].share = share_for(through[turn], sums[j]);
            }
        }
        if (joint->parent != KT_NONE) {
            joint->proxy_weight = 1 / share_for(above, sums[j]);
            joint->own_weight = joint->proxy_weight * PROXY_MARGIN;
            plan->joints[joint->parent].branches = true;
        }
    }
}

static void set_least_room(kt_plan *plan, double *depths) {
    double deepest = 1;
    for (uint32_t j = 0; j < plan->joint_count; j++) {
        depths[j] = 1 + (plan->joints[j].parent == KT_NONE ? 0 : depths[plan->joints[j].parent]);
        deepest = fmax(deepest, depths[j]);
    }
    plan->least_room = fminf(LEAST_ROOM, CHAIN_ROOM / (float)deepest);
}

static void attach_budgets(kt_plan *plan) {
    for (uint32_t b = 0; b < plan->budget_count; b++) {
        kt_track_budget *budget = &plan->budgets[b];
        budget->share = 1;
        if (budget->track->path != KT_PATH_WEIGHTS) {
            plan->joints[plan->owners[budget->moving_node]].budgets[budget->track->path] = b;
        }
        for (size_t c = 0; c < budget->morphs.carrier_count; c++) {
            budget->share =
                plan->owners[budget->morphs.carriers[c]] == KT_NONE ? budget->share : MORPH_SHARE;
        }
    }
}

/* Makes a joint of each node that `varies`, in a plan that has its budgets. */
static bool joints_build(kt_arena *arena, kt_arena *scratch, kt_plan *plan, const double *limits,
                         const node_sensitivity *sensitivities, const bool *varies) {
    const uint32_t node_count = plan->pair->node_count;
    size_t count = 0;
    for (uint32_t n = 0; n < node_count; n++) {
        count += varies[n];
    }
    builder self = {plan,
                    limits,
                    kt_alloc(scratch, node_count, sizeof *self.to_owner),
                    kt_alloc(scratch, node_count, sizeof(uint32_t)),
                    NULL,
                    0};
    double *sums = kt_alloc(scratch, count, sizeof *sums);
    plan->owners = kt_alloc(arena, node_count, sizeof *plan->owners);
    plan->joints = kt_alloc(arena, count, sizeof *plan->joints);
    if (!self.to_owner || !self.next_merged || !sums || !plan->owners || !plan->joints) {
        return false;
    }
    for (uint32_t n = 0; n < node_count; n++) {
        place_node(&self, n, varies[n]);
    }
    for (kt_joint *joint = plan->joints; joint != plan->joints + plan->joint_count; joint++) {
        const node_sensitivity *own = &sensitivities[joint->moving_node];
        joint->radius =
            (float)(fmax(fmax(own->reach[0], own->reach[1]), own->reach[2]) / own->tight);
        if (plan->shared->settings->planted < 1) {
            pick_planted_points(&self, joint);
        }
        if (!pick_virtual_vertices(scratch, &self, joint)) {
            return false;
        }
    }
    attach_budgets(plan);
    share_out(plan, sums);
    set_least_room(plan, sums);
    return true;
}

/* ---- Sample times and windows */

/* Longer windows have fewer seams, each of which keeps a key, and need more memory. */
enum { WINDOW = 512, SHORTEST_WINDOW = 32 };
/* Joints, or groups of morph targets, times samples in one window: about 320 bytes each. */
#define MOST_CELLS 300000.0
/* A storage form is used across windows only if its step takes at most this share of the limit,
 * since no window can fall back on another. */
#define SEAM_STEP 0.25

static bool make_samples(kt_arena *arena, kt_arena *scratch, kt_plan *plan) {
    const kt_track **tracks = kt_alloc(scratch, plan->clip->track_count, sizeof(const kt_track *));
    if (!tracks) {
        return false;
    }
    size_t count = 0;
    for (uint32_t b = 0; b < plan->budget_count; b++) {
        tracks[count++] = plan->budgets[b].track;
    }
    for (const kt_joint *joint = plan->joints; joint != plan->joints + plan->joint_count; joint++) {
        for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
            const kt_track *track = plan->pair->nodes[joint->moving_node].tracks[KT_BEFORE][path];
            if (track && joint->budgets[path] == KT_NONE) {
                tracks[count++] = &plan->base[track - plan->clip->tracks];
            }
        }
    }
    return kt_search_times_make(arena, tracks, count, &plan->samples);
}

static void cut_windows(kt_plan *plan) {
    double rows = plan->joint_count;
    for (uint32_t b = 0; b < plan->budget_count; b++) {
        rows = fmax(rows, plan->budgets[b].track->width);
    }
    const size_t intervals = plan->samples.count > 1 ? plan->samples.count - 1 : 1;
    size_t longest = intervals <= KT_LONGEST_WHOLE && rows * (double)intervals <= MOST_CELLS
                         ? intervals
                         : WINDOW;
    while (longest > SHORTEST_WINDOW && rows * (double)longest > MOST_CELLS) {
        longest /= 2;
    }
    const size_t count = (intervals + longest - 1) / longest;
    plan->window_length = (intervals + count - 1) / count;
    plan->window_count = (intervals + plan->window_length - 1) / plan->window_length;
}

static void choose_seam(const kt_reduce_settings *settings, kt_track_budget *budget) {
    const kt_allowed_formats allowed =
        kt_allowed_formats_of(settings, budget->track, budget->largest);
    const kt_quantization *quantizations = allowed.quantizations;
    size_t i = 0;
    const double most = SEAM_STEP * budget->share * fmin(1, 2 * settings->planted);
    /* No window could turn down an 8-bit quaternion that is too far off unit length. */
    while (i + 1 < allowed.count &&
           (kt_quantization_step(&quantizations[i]) * budget->sensitivity > most ||
            quantizations[i].storage == KT_STORAGE_SNORM8)) {
        i++;
    }
    budget->seam = quantizations[i];
    budget->format = (kt_track_format){quantizations[i], false};
}

static bool build(kt_arena *arena, kt_arena *scratch, kt_plan *plan) {
    const size_t track_count = plan->clip->track_count;
    double *limits = NULL;
    node_sensitivity *sensitivities = NULL;
    bool *varies = kt_alloc_zeroed(scratch, plan->pair->node_count, sizeof *varies);
    plan->base = kt_copy(arena, plan->exact, track_count, sizeof *plan->base);
    plan->settled = kt_alloc_zeroed(arena, track_count, sizeof *plan->settled);
    plan->budgets = kt_alloc(arena, track_count, sizeof *plan->budgets);
    if (!varies || !plan->base || !plan->settled || !plan->budgets ||
        !sensitivities_build(scratch, plan, &limits, &sensitivities) ||
        !budgets_assign(arena, plan, limits, sensitivities, varies) ||
        !joints_build(arena, scratch, plan, limits, sensitivities, varies)) {
        return false;
    }
    if (!plan->budget_count) {
        return true;
    }
    for (uint32_t b = 0; b < plan->budget_count; b++) {
        choose_seam(plan->shared->settings, &plan->budgets[b]);
    }
    if (!make_samples(arena, scratch, plan)) {
        return false;
    }
    cut_windows(plan);
    return true;
}

bool kt_plan_build(kt_arena *arena, kt_plan *plan) {
    assert(plan->shared && plan->clip && plan->pair && plan->exact);
    kt_arena scratch = kt_arena_make(&arena->allocator);
    const bool built = build(arena, &scratch, plan);
    kt_arena_clear(&scratch);
    return built;
}
