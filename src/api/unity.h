/* keytrim_trim and keytrim_compare for Unity text, and what the two share. */
#ifndef KT_API_UNITY_H
#define KT_API_UNITY_H

#include "api/format.h"
#include "api/project.h"
#include "rules/curves.h"
#include "unity/unity.h"

void kt_compare_unity(kt_job *job, kt_run *run);

keytrim_weight kt_unity_animation_size(const kt_unity_asset *asset);

kt_curve_label kt_unity_label(const kt_unity_curve *curve);

/* Starts `clip` with the curves of `source` and room for `more`, in the job's arena. Gives each
 * editor curve that is a copy its source, and finds whether they are `rebuildable`. */
void kt_unity_start_clip(kt_job *job, const keytrim_options *options, kt_unity_clip *source,
                         size_t more, kt_curve_clip *clip);

/* Puts the clip on each rig that it plays on, in the job's arena, and names those in the
 * outcome. */
void kt_unity_add_rigs(kt_job *job, const kt_rig_source *rigs, const kt_unity_clip *source,
                       kt_curve_clip *clip, keytrim_result *result);

#endif
