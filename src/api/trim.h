/* The steps of trimming a scene that files and arrays have in common. */
#ifndef KT_API_TRIM_H
#define KT_API_TRIM_H

#include "reduce/reduce.h"
#include "report/outcome.h"

/* What the options ask of the reduction at a tolerance in metres, without costs or storage. */
kt_reduce_settings kt_settings_of(const keytrim_options *options, double tolerance);

/* Whether a reduction at that tolerance may move anything in the world. */
bool kt_moves_points(const kt_scene *scene, double tolerance);

/* Warns of what a trim cannot know about a scene without a mesh. */
bool kt_warn_meshless(kt_job *job, const keytrim_options *options, const kt_scene *scene,
                      double tolerance);

/* Fills in the outcome of a trim, but for its weights. `summary.changed` and `summary.tolerance`
 * are set already. `spent` is the tolerance that kt_reduce made the version with. */
bool kt_describe_trim(kt_job *job, const keytrim_options *options, const kt_scene *scene,
                      const kt_clip_versions *version, double spent, kt_outcome *outcome);

#endif
