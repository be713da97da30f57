/* Measuring a comparison, and holding it against the tolerances. */
#ifndef KT_COMPARE_CHECK_H
#define KT_COMPARE_CHECK_H

#include "measure/measure.h"
#include "rules/rules.h"

/* Sets the curve tolerances of the scene's tracks and the `curve` peak of each measurement. Clears
 * `*within` if a track with no node is further from its twin than the curve rules allow. */
bool kt_check_curves(kt_job *job, kt_rules *rules, kt_scene *scene, const kt_clip_versions *version,
                     bool *within);

/* Warns of the first twin that loses each kind of intent; see anim/intent.h. */
bool kt_check_intent(kt_job *job, const kt_scene *scene, const kt_clip *twins, bool holds);

/* Whether the measurements, which have detail, keep to the tolerances, or where one is 0 to float
 * rounding. */
bool kt_check_world(const kt_scene *scene, const kt_measurement *measurements, double tolerance,
                    double planted);

#endif
