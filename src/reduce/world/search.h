/* Spending a world-space tolerance: plan each clip, search its windows, verify the result, and
 * search again where that finds a violation. */
#ifndef KT_REDUCE_WORLD_SEARCH_H
#define KT_REDUCE_WORLD_SEARCH_H

#include "measure/measurement.h"
#include "reduce/track/settings.h"

/* `results` come in lossless, not yet finished. They leave as kt_reduce promises. */
bool kt_search(kt_job *job, const kt_rig *rig, const kt_clip *clips, size_t clip_count,
               const kt_reduce_settings *settings, kt_clip *results, kt_measurement *measurements);

#endif
