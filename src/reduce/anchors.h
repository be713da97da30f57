/* Finding when nodes are at rest, so that they stay put then. */
#ifndef KT_REDUCE_ANCHORS_H
#define KT_REDUCE_ANCHORS_H

#include "reduce/field.h"

/* Fills the anchor rows of a joint in a posed field. Samples at which `forced` is above 0 count as
 * at rest, and that much more strictly. `scratch` is three rows. */
void kt_planted_points_mark(const kt_pose_error *pose_error, uint32_t joint, const float *forced,
                            kt_rows scratch);

#endif
