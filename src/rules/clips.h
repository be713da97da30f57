/* Applying the options that leave clips out, or give them a tolerance of their own. */
#ifndef KT_RULES_CLIPS_H
#define KT_RULES_CLIPS_H

#include "anim/scene.h"
#include "rules/rules.h"

/* Empties the clips that are to leave the file, so that they count for nothing from here on.
 * `*dropped` flags them, in the job's arena, or is NULL if there are none. */
bool kt_drop_clips(kt_job *job, kt_rules *rules, kt_scene *scene, const bool **dropped);

/* Sets the rig's `clip_tolerances`, in the job's arena. The rig's size must be known. */
bool kt_apply_clip_tolerances(kt_job *job, kt_rules *rules, kt_scene *scene);

#endif
