/* From the violations found in a window to tighter limits for its next fit. */
#ifndef KT_REDUCE_WORLD_TIGHTENING_H
#define KT_REDUCE_WORLD_TIGHTENING_H

#include "measure/verify.h"
#include "reduce/world/pose_error.h"

/* What the verifying pass found after so many fits. Here `excess` is by how much to tighten. */
typedef struct kt_tightening {
    kt_violation violation;
    int solves;
} kt_tightening;

/* Oldest first. */
typedef struct kt_tightenings {
    kt_tightening *items;
    size_t count;
    size_t capacity;
} kt_tightenings;

/* What one fit of a window knows of a joint. */
typedef struct kt_joint_state {
    float turn_factor;    /* how much tighter its arcs are held under nlerp */
    float earlier_factor; /* the same, before the violations of the round `turn_solves` */
    int turn_solves;
    bool tightened; /* its points have been too far off */
    bool slid;      /* it has been too far off while planted */
    bool strayed;   /* since the last fit, it was too far off */
    bool leads_to_stray;
    uint32_t below; /* how many joints */
    bool changed;   /* in this fit, a track at or above it has new keys */
} kt_joint_state;

/* Multiplies a row, from 1 where it is 0, over the samples around the violations of one kind at a
 * joint, or for weights at a moving node. Those of one round have one cause, so only the largest
 * counts. The rows of the joint at hand serve as scratch. */
void kt_tighten(const kt_tightenings *list, const kt_pose_error *pose_error, kt_violation_kind kind,
                uint32_t owner, float *row);

/* Tightens the joints' points where they were too far off, and sets their states, which are zero,
 * for the fit after so many.
 */
void kt_tightenings_apply(const kt_tightenings *list, int solves, const kt_pose_error *pose_error,
                          kt_joint_state *joints);

/* The error up to which a track keeps its keys in a later fit. */
float kt_limit_to_stay(const kt_joint_state *state);

#endif
