/* keytrim_trim and keytrim_compare for Unity text, and what the two share. */
#ifndef KT_API_UNITY_H
#define KT_API_UNITY_H

#include "api/format.h"
#include "api/project.h"
#include "rules/curves.h"
#include "unity/unity.h"

bool kt_compare_unity(kt_job *job, kt_run *run);

/* kt_unity_read, with clips that have no name called "#0" and so on. */
bool kt_unity_load(kt_job *job, const void *data, size_t size, kt_unity_asset *asset);

/* The text of the keys, with their lines in pptrCurveMapping. */
uint64_t kt_unity_clip_bytes(const kt_unity_clip *clip);

keytrim_weight kt_unity_animation_size(const kt_unity_asset *asset);

kt_curve_label kt_unity_label(const kt_unity_curve *curve);

/* In these two, the first curves of `clip` are those of `source`, in order. */

/* Gives each editor curve that is a copy its source. `*rebuildable` tells whether Unity could make
 * all the editor curves again from those that play. */
bool kt_unity_link_copies(kt_job *job, const kt_unity_clip *source, kt_curve_clip *clip,
                          bool *rebuildable);

/* Puts the clip on each rig that it plays on, and names those in the outcome. Warns if a world
 * tolerance finds none. The rigs lie in `arena`, and all else in the job's. */
bool kt_unity_add_rigs(kt_job *job, kt_arena *arena, const kt_rig_source *rigs,
                       const kt_unity_clip *source, kt_curve_clip *clip, keytrim_result *result);

#endif
