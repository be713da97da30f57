/* A clip of Hermite curves on one rig, as the tracks that src/measure poses. */
#ifndef KT_REDUCE_CURVES_RIGGED_CLIP_H
#define KT_REDUCE_CURVES_RIGGED_CLIP_H

#include "measure/measure.h"
#include "reduce/curves/curves.h"

typedef struct kt_rigged_clip {
    const char *rig_name;
    kt_scene scene;             /* its one clip plays the curves as they were */
    kt_clip after;              /* track by track; set by kt_rigged_clip_play_after */
    kt_curve_work **works;      /* by track */
    double tolerance;           /* metres */
    kt_measurement measurement; /* with detail */
} kt_rigged_clip;

/* The part of a transform that a position, rotation or scale curve gives. */
static inline kt_path kt_curve_path(const kt_curve *curve) {
    if (curve->kind == KEYTRIM_CURVE_POSITION) {
        return KT_PATH_TRANSLATION;
    }
    return curve->kind == KEYTRIM_CURVE_SCALE ? KT_PATH_SCALE : KT_PATH_ROTATION;
}

/* Whether a curve is a whole position, rotation or scale that plays finite numbers, and clamps. */
bool kt_curve_can_pose(const kt_curve *curve);

/* Makes the tracks of a clip whose rig is set. `nodes` has one for each curve of the plan: either
 * KT_NO_NODE, or the node that a curve which can pose drives. */
void kt_rigged_clip_start(kt_arena *arena, const char *name, const kt_curve_plan *plan,
                          const uint32_t *nodes, kt_rigged_clip *clip);

/* Makes the tracks of `after` from each curve's; and one of them again. */
void kt_rigged_clip_play_after(kt_arena *arena, kt_rigged_clip *clip);
void kt_rigged_clip_renew(kt_arena *arena, const kt_rigged_clip *clip, size_t track);

/* How the two versions are measured. */
kt_measure_options kt_rigged_clip_options(const kt_rigged_clip *clip,
                                          const keytrim_options *options);

/* Sets the `after` of each curve that is `in_world`, in the job's arena, and measures the result on
 * every rig. Returns false if that cannot be done, and all the curves stay lossless. Sets
 * `*lossless_because` to NULL, or to why they do, or some that a tolerance selects. */
bool kt_curves_reduce_in_world(kt_job *job, const kt_curve_plan *plan, kt_rigged_clip *rigs,
                               size_t rig_count, const char **lossless_because);

#endif
