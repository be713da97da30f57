/* Turning measurements of a scene into the outcome that callers and reports read. */
#ifndef KT_API_SUMMARY_H
#define KT_API_SUMMARY_H

#include "api/scene.h"
#include "report/outcome.h"

/* Another version of a scene's clips, and how far it is from them. */
typedef struct kt_clip_versions {
    kt_clip *clips; /* track by track as in the scene */
    kt_measurement *measurements;
} kt_clip_versions;

/* Allocates both arrays, zeroed, in the job's arena. */
bool kt_clip_versions_start(kt_job *job, const kt_scene *scene, kt_clip_versions *version);

/* Measures a version in the world, with detail, into `measurements`. */
bool kt_measure_scene(kt_job *job, const kt_scene *scene, const kt_clip *clips, double tolerance,
                      kt_measurement *measurements);

/* Sets the size, the clips, the peaks and what those were allowed, from `summary.tolerance` and the
 * `planted` share. All is copied into the job's arena. */
bool kt_summarize(kt_job *job, const kt_scene *scene, const kt_clip_versions *version,
                  double planted, kt_outcome *outcome);

/* Sets the rig and the details. The arrays of the measurements must be in the job's arena. */
bool kt_summarize_detail(kt_job *job, const kt_scene *scene, const kt_clip_versions *version,
                         kt_outcome *outcome);

/* The world error that 99 of 100 sampled times stay within. The measurements have detail. */
double kt_percentile_99(const kt_measurement *measurements, size_t count);

#endif
