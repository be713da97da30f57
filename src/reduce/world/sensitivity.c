/* From the leaves up, how far the points below each node reach, over how far they may move. */
#include "reduce/world/part.h"

#include <string.h>

size_t kt_node_points(const kt_part *part, uint32_t moving_node, float (*points)[3]) {
    const kt_moving_node *own = &part->pair->nodes[moving_node];
    const kt_hull *hull = part->shared->hulls[own->node];
    /* A constraint's source turns points that may lie further out than its own. */
    const double shell = fmax(kt_shell_distance(part->pair, moving_node),
                              part->pair->prepared->nodes[own->node].driven_radius);
    memset(points, 0, 4 * sizeof *points);
    for (int axis = 0; axis < 3; axis++) {
        points[1 + axis][axis] = own->scales[axis] > 1e-12 ? (float)(shell / own->scales[axis]) : 0;
    }
    if (hull) {
        memcpy(points + 4, hull->points, hull->count * sizeof *hull->points);
    }
    return hull ? 4 + hull->count : 4;
}

kt_matrix kt_first_local(const kt_clip_pair *pair, uint32_t moving_node,
                         const kt_track *const *tracks) {
    const kt_node *node = kt_rig_node(pair, moving_node);
    const float *parts[3];
    for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
        parts[path] = kt_plays(tracks[path]) ? kt_key_value(tracks[path], 0)
                                             : kt_untracked_value(pair, moving_node, path);
    }
    return node->matrix && !kt_poses(tracks) ? *node->matrix
                                             : kt_matrix_compose(parts[0], parts[1], parts[2]);
}

static double length_of(double x, double y, double z) {
    return sqrt(x * x + y * y + z * z);
}

/* The largest magnitude that each component of a translation or a scale reaches. */
static void find_extremes(const kt_part *part, const kt_track *original, double *extremes) {
    const kt_track *track = &part->exact[original - part->clip->tracks];
    float least[3];
    float most[3];
    kt_track_magnitudes(track, least, most);
    for (size_t c = 0; c < 3; c++) {
        extremes[c] = fmax(extremes[c], most[c]);
    }
}

/* How far the points at and below a node reach in its parent's space, over their limits. */
static double reach_above(const kt_part *part, uint32_t moving_node, const kt_sensitivity *own) {
    const kt_track *const *tracks = part->pair->nodes[moving_node].tracks[KT_BEFORE];
    const kt_matrix local = kt_first_local(part->pair, moving_node, tracks);
    double translation[3];
    double scale[3];
    for (size_t c = 0; c < 3; c++) {
        translation[c] = fabsf(local.m[9 + c]);
        scale[c] = length_of(local.m[3 * c], local.m[3 * c + 1], local.m[3 * c + 2]);
    }
    for (size_t c = 0; part->pair->nodes[moving_node].hides && c < 3; c++) {
        scale[c] = fmax(scale[c], fabsf(kt_shown_scale(kt_rig_node(part->pair, moving_node))[c]));
    }
    if (tracks[KT_PATH_TRANSLATION]) {
        find_extremes(part, tracks[KT_PATH_TRANSLATION], translation);
    }
    if (tracks[KT_PATH_SCALE]) {
        find_extremes(part, tracks[KT_PATH_SCALE], scale);
    }
    return own->tight * length_of(translation[0], translation[1], translation[2]) +
           fmax(fmax(scale[0] * own->reach[0], scale[1] * own->reach[1]), scale[2] * own->reach[2]);
}

static void add_own_points(const kt_part *part, uint32_t moving_node, double limit,
                           kt_sensitivity *own) {
    float points[KT_NODE_POINTS][3];
    const size_t count = kt_node_points(part, moving_node, points);
    own->tight = fmax(own->tight, 1 / limit);
    for (size_t c = 0; c < 3; c++) {
        float most = 0;
        for (size_t p = 0; p < count; p++) {
            most = fabsf(points[p][c]) > most ? fabsf(points[p][c]) : most;
        }
        own->reach[c] = fmax(own->reach[c], most / limit);
    }
}

/* The most that the node above stretches anything. */
static double scale_above(const kt_clip_pair *pair, uint32_t n) {
    if (pair->nodes[n].parent != KT_NONE) {
        return kt_largest(pair->nodes[pair->nodes[n].parent].scales);
    }
    const kt_matrix parent_world = kt_parent_world(pair, n);
    return kt_matrix_scale(&parent_world);
}

static void set_sensitivities(const kt_clip_pair *pair, uint32_t n, kt_sensitivity *own) {
    const double above = scale_above(pair, n);
    double arm = 0;
    for (size_t c = 0; c < 3; c++) {
        arm = fmax(arm, pair->nodes[n].scales[c] * own->reach[c]);
        own->of[KT_PATH_SCALE] = fmax(own->of[KT_PATH_SCALE], above * own->reach[c]);
    }
    own->of[KT_PATH_TRANSLATION] = above * own->tight;
    own->of[KT_PATH_ROTATION] = 2 * arm; /* a quaternion holds half the angle */
}

static double limit_of(const kt_clip_pair *pair, uint32_t n) {
    const double limit = kt_fit_limit(pair, n, kt_tolerance_at(pair, n));
    if (n == pair->node_count || kt_rig_node(pair, n)->kind != KT_NODE_EXPRESSION) {
        return limit;
    }
    const double weight = KT_FIT_SHARE * KT_WEIGHT_TOLERANCE * scale_above(pair, n);
    return weight > 0 ? fmin(limit, weight) : limit;
}

static kt_lossless_reason reason_of(const kt_clip_pair *pair, uint32_t n) {
    const double tolerance = kt_tolerance_at(pair, n);
    if (tolerance == 0) {
        return KT_LOSSLESS_ASKED;
    }
    if (pair->nodes[n].unplayable) {
        return KT_LOSSLESS_UNPLAYABLE;
    }
    if (pair->prepared->nodes[pair->nodes[n].node].unfollowed) {
        return KT_LOSSLESS_CONSTRAINT;
    }
    return tolerance < KT_ROUNDING * pair->nodes[n].chain_length ? KT_LOSSLESS_FLOATS : KT_SEARCHED;
}

void kt_sensitivities_find(kt_part *part, kt_sensitivity *sensitivities) {
    const kt_clip_pair *pair = part->pair;
    part->limits[pair->node_count] = limit_of(pair, pair->node_count);
    for (uint32_t n = pair->node_count; n-- > 0;) {
        kt_sensitivity *own = &sensitivities[n];
        part->limits[n] = limit_of(pair, n);
        own->lossless = own->lossless ? own->lossless : reason_of(pair, n);
        add_own_points(part, n, part->limits[n], own);
        set_sensitivities(pair, n, own);
        part->depth = part->depth > own->height ? part->depth : own->height + 1;
        if (pair->nodes[n].parent != KT_NONE) {
            kt_sensitivity *parent = &sensitivities[pair->nodes[n].parent];
            const double reach = reach_above(part, n, own);
            parent->height = parent->height > own->height ? parent->height : own->height + 1;
            parent->tight = fmax(parent->tight, own->tight);
            parent->lossless = parent->lossless ? parent->lossless : own->lossless;
            for (size_t c = 0; c < 3; c++) {
                parent->reach[c] = fmax(parent->reach[c], reach);
            }
        }
    }
    /* Nothing tells where the nodes below a track that cannot be played are. */
    for (uint32_t n = 0, end = 0; n < pair->node_count; n++) {
        const kt_hierarchy *hierarchy = &pair->prepared->hierarchy;
        const uint32_t node = pair->nodes[n].node;
        if (pair->nodes[n].unplayable && hierarchy->rank[node] >= end) {
            end = hierarchy->rank[node] + hierarchy->span[node];
        }
        sensitivities[n].lossless =
            hierarchy->rank[node] < end ? KT_LOSSLESS_UNPLAYABLE : sensitivities[n].lossless;
    }
}
