/* Bounds on how strongly each track of a plan moves the points below it. */
#ifndef KT_REDUCE_WORLD_SENSITIVITY_H
#define KT_REDUCE_WORLD_SENSITIVITY_H

#include "reduce/world/plan.h"

typedef struct kt_sensitivity {
    double tight;    /* 1 over the lowest limit in its subtree */
    double reach[3]; /* along its own axes: the most that a point's distance over its limit gets */
    double of[3];    /* by path: the share of a limit that a deviation of 1 can use */
    kt_lossless_reason lossless; /* why its tracks may not be searched, for its subtree's sake */
} kt_sensitivity;

/* Both by moving node. `limits`, how far each one's points may move in a fit, has one more entry,
 * for the nodes that stay still. */
bool kt_sensitivities_build(kt_arena *arena, const kt_plan *plan, double **limits,
                            kt_sensitivity **sensitivities);

/* What a tolerance leaves a moving node's points in a fit. */
double kt_fit_limit(const kt_clip_pair *pair, uint32_t moving_node, double tolerance);

enum { KT_NODE_POINTS = 4 + KT_HULL_POINTS };

/* A node's own points, in its space: its origin, its shell and its hull. Returns how many. */
size_t kt_node_points(const kt_plan *plan, uint32_t moving_node, float (*points)[3]);

/* A node's local transform at the first keys of its tracks, any of which may be NULL. */
kt_matrix kt_first_local(const kt_clip_pair *pair, uint32_t moving_node,
                         const kt_track *const *tracks);

#endif
