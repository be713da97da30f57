/* Tracks that pose no node, under a tolerance in their own unit. */
#ifndef KT_REDUCE_PROPERTY_H
#define KT_REDUCE_PROPERTY_H

#include "measure/measurement.h"
#include "reduce/track/settings.h"

/* Replaces `*result`, the lossless form of `track`, by one within its `curve_tolerance`, and sets
 * the error and time of `peak` to what is measured on that. */
bool kt_property_reduce(kt_arena *arena, const kt_reduce_settings *settings, const kt_track *track,
                        kt_track *result, kt_peak *peak);

#endif
