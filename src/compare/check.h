/* Comparing what is no distance in the world. */
#ifndef KT_COMPARE_CHECK_H
#define KT_COMPARE_CHECK_H

#include "measure/measure.h"
#include "rules/rules.h"

/* Sets the curve tolerances of the scene's tracks, and as each measurement's `curve` the peak that
 * is nearest to its limit. */
bool kt_check_curves(kt_job *job, kt_rules *rules, kt_scene *scene,
                     const kt_clip_versions *version);

/* Warns of the first twin that loses each kind of intent; see anim/intent.h. */
bool kt_check_intent(kt_job *job, const kt_scene *scene, const kt_clip *twins, bool holds);

#endif
