/* Setting up the nodes that a search poses, from the clip pairs that src/measure plays. */
#ifndef KT_REDUCE_CURVES_WORLD_NODES_H
#define KT_REDUCE_CURVES_WORLD_NODES_H

#include "reduce/curves/rigged_clip.h"
#include "reduce/curves/world_keys.h"

/* One way in which some of a clip's curves play on one of its rigs. */
typedef struct kt_rig_playback {
    const kt_rigged_clip *rig;
    const kt_clip_pair *pair;
    /* Two for each moving node: how far the search may move its points, and its origin while that
     * is planted. 0 if it may not move. */
    float *limits;
} kt_rig_playback;

/* The index in `plan` of the curve that gives a part of a moving node, or KT_NONE. */
uint32_t kt_rig_playback_curve(const kt_rig_playback *playback, const kt_curve_plan *plan,
                               uint32_t moving_node, kt_path path);

/* Appends a playback's nodes to those of `error`, which has room and its samples. `curves` are as
 * in the plan. Those that have keys get their channel, unless an earlier playback gave them one.
 * False if memory ran out. */
bool kt_world_nodes_add(kt_arena *arena, const kt_rig_playback *playback, const kt_curve_plan *plan,
                        kt_world_curve *curves, kt_world_error *error);

#endif
