/* Measuring how far two versions of a clip are apart in the world. */
#ifndef KT_MEASURE_MEASURE_H
#define KT_MEASURE_MEASURE_H

#include "measure/playbacks.h"

/* Plays `before[c]` against `after[c]` on one rig, in each way of playbacks.h, at every key of
 * either and at least three times between, and fills `measurements[c]`. The two may have different
 * tracks. */
void kt_measure(kt_job *job, const kt_rig *rig, const kt_clip *before, const kt_clip *after,
                size_t clip_count, const kt_measure_options *options, kt_measurement *measurements);

/* Fills each clip's measurement from what the chunks have found. Detail lies in the job's arena. */
void kt_playbacks_gather(kt_job *job, const kt_playbacks *playbacks, const kt_clip *before,
                         size_t clip_count, kt_measurement *measurements);

/* Raises the error and time of `peak` by how far a component of `b` is from `a`, at the keys of `a`
 * and, unless both run straight, between them. `values` has room for a value of each. */
void kt_measure_track(const kt_track *a, const kt_track *b, float *values, kt_peak *peak);

/* The parts that this cuts each span into, when both tracks are of one kind. */
uint32_t kt_measured_parts(const kt_track *track);

/* Another version of a scene's clips, and how far it is from them. */
typedef struct kt_clip_versions {
    kt_clip *clips; /* track by track as in the scene */
    kt_measurement *measurements;
} kt_clip_versions;

/* Allocates both arrays, zeroed, in the job's arena. */
void kt_clip_versions_start(kt_job *job, const kt_scene *scene, kt_clip_versions *version);

#endif
