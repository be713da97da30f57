/* Bounds on how strongly each track of a cast moves the points below it. */
#ifndef KT_REDUCE_LEVERS_H
#define KT_REDUCE_LEVERS_H

#include "reduce/plan.h"

typedef struct kt_sensitivities {
    double tight;    /* 1 over the lowest limit in its subtree */
    double reach[3]; /* along its own axes: the most that a point's distance over its limit gets */
    double of[3];    /* by path: the share of a limit that a deviation of 1 can use */
} kt_sensitivities;

/* Both by actor. `limits`, how far each one's points may move in a fit, has one more entry, for the
 * nodes that stay still. */
bool kt_sensitivities_build(kt_arena *arena, const kt_plan *plan, double **limits,
                            kt_sensitivities **sensitivities);

/* An actor's own points, in its space: its origin, its shell and its hull. Returns how many. */
enum { KT_MOVING_NODE_POINTS = 4 + KT_HULL_POINTS };
size_t kt_moving_node_points(const kt_plan *plan, uint32_t moving_node, float (*points)[3]);

/* An actor's local transform when the tracks by path, of which any may be NULL, are at their first
 * keys. */
kt_matrix kt_moving_node_start(const kt_clip_pair *pair, uint32_t moving_node,
                               const kt_track *const *tracks);

#endif
