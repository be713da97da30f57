/* Spending a world-space tolerance on the Hermite curves of a clip, on any number of rigs. */
#ifndef KT_REDUCE_CURVES_WORLD_H
#define KT_REDUCE_CURVES_WORLD_H

#include "reduce/curves/rigged_clip.h"

typedef struct kt_world_notes {
    bool measured;                /* if not, all the curves stay lossless */
    const char *lossless_because; /* NULL, or why they do, or some that a tolerance selects */
} kt_world_notes;

/* Sets the `after` of each curve that is `in_world`, in the job's arena, and measures the result on
 * every rig. */
bool kt_curves_reduce_in_world(kt_job *job, const kt_curve_plan *plan, kt_rigged_clip *rigs,
                               size_t rig_count, kt_world_notes *notes);

#endif
