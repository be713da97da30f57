#include "reduce/levers.h"

#include <string.h>

#include "anim/audit.h"
#include "anim/matrix.h"
#include "anim/pose.h"

/* A fit looks at fewer points and times than the verifying pass, so it keeps a margin. */
#define FIT_SHARE 0.985
/* A long clip meets its rare cases in most windows, and searching each twice is slow. */
#define LONG_FIT_SHARE 0.96

size_t kt_moving_node_points(const kt_plan *plan, uint32_t moving_node, float (*points)[3]) {
    const kt_moving_node *own = &plan->pair->moving_nodes[moving_node];
    const kt_hull *hull = plan->shared->hulls[own->node];
    memset(points, 0, 4 * sizeof *points);
    for (int axis = 0; axis < 3; axis++) {
        points[1 + axis][axis] = own->shell[axis];
    }
    if (hull) {
        memcpy(points + 4, hull->points, sizeof hull->points);
    }
    return hull ? KT_MOVING_NODE_POINTS : 4;
}

kt_matrix kt_moving_node_start(const kt_clip_pair *pair, uint32_t moving_node,
                               const kt_track *const *tracks) {
    const kt_node *node = kt_moving_node_node(pair, moving_node);
    const float *parts[3];
    for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
        parts[path] =
            kt_plays(tracks[path]) ? kt_key_value(tracks[path], 0) : kt_node_part(node, path);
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

/* How far the points at and below an actor reach in its parent's space, over their limits. */
static double reach_above(const kt_plan *plan, uint32_t moving_node, const kt_sensitivities *own) {
    const kt_track *const *tracks = plan->pair->moving_nodes[moving_node].tracks[KT_BEFORE];
    const kt_matrix local = kt_moving_node_start(plan->pair, moving_node, tracks);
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
                           kt_sensitivities *own) {
    float points[KT_MOVING_NODE_POINTS][3];
    const size_t count = kt_moving_node_points(plan, moving_node, points);
    own->tight = fmax(own->tight, 1 / limit);
    for (size_t c = 0; c < 3; c++) {
        float most = 0;
        for (size_t p = 0; p < count; p++) {
            most = fabsf(points[p][c]) > most ? fabsf(points[p][c]) : most;
        }
        own->reach[c] = fmax(own->reach[c], most / limit);
    }
}

static void set_sensitivities(const kt_clip_pair *pair, uint32_t a, kt_sensitivities *own) {
    const kt_moving_node *moving_node = &pair->moving_nodes[a];
    const kt_matrix planted_point = kt_parent_world(pair, a);
    const float *scales = moving_node->parent == KT_NO_MOVING_NODE
                              ? NULL
                              : pair->moving_nodes[moving_node->parent].scales;
    const double above =
        scales ? fmaxf(fmaxf(scales[0], scales[1]), scales[2]) : kt_matrix_scale(&planted_point);
    double arm = 0;
    for (size_t c = 0; c < 3; c++) {
        arm = fmax(arm, moving_node->scales[c] * own->reach[c]);
        own->of[KT_PATH_SCALE] = fmax(own->of[KT_PATH_SCALE], above * own->reach[c]);
    }
    own->of[KT_PATH_TRANSLATION] = above * own->tight;
    own->of[KT_PATH_ROTATION] = 2 * arm; /* a quaternion holds half the angle */
}

bool kt_sensitivities_build(kt_arena *arena, const kt_plan *plan, double **limits,
                            kt_sensitivities **sensitivities) {
    const kt_clip_pair *pair = plan->pair;
    const double tolerance = plan->shared->settings->tolerance;
    const double share = pair->keys.count > KT_LONGEST_WHOLE ? LONG_FIT_SHARE : FIT_SHARE;
    *limits = kt_alloc(arena, (size_t)pair->moving_node_count + 1, sizeof **limits);
    *sensitivities = kt_alloc_zeroed(arena, pair->moving_node_count, sizeof **sensitivities);
    if (!*limits || !*sensitivities) {
        return false;
    }
    (*limits)[pair->moving_node_count] = share * kt_verify_limit(pair, tolerance);
    for (uint32_t a = pair->moving_node_count; a-- > 0;) {
        kt_sensitivities *own = *sensitivities + a;
        (*limits)[a] = share * kt_verify_limit(pair, kt_moving_node_tolerance(pair, a, tolerance));
        add_own_points(plan, a, (*limits)[a], own);
        set_sensitivities(pair, a, own);
        if (pair->moving_nodes[a].parent != KT_NO_MOVING_NODE) {
            kt_sensitivities *parent = *sensitivities + pair->moving_nodes[a].parent;
            const double reach = reach_above(plan, a, own);
            parent->tight = fmax(parent->tight, own->tight);
            for (size_t c = 0; c < 3; c++) {
                parent->reach[c] = fmax(parent->reach[c], reach);
            }
        }
    }
    return true;
}
