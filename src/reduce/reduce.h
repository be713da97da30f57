/* Choosing the keys of whole clips. */
#ifndef KT_REDUCE_REDUCE_H
#define KT_REDUCE_REDUCE_H

#include "measure/measurement.h"
#include "reduce/track/settings.h"

/* Fills `results[c]` with the tracks of `clips[c]`, in the same order. Their arrays lie in the
 * job's arena, or are the originals'. Each clip keeps its start, its end and at least one track. If
 * the settings or any node have a tolerance, `measurements[c]` is what verification found, with
 * detail if the settings ask for it; else only its `curve` is set. */
void kt_reduce(kt_job *job, const kt_rig *rig, const kt_clip *clips, size_t clip_count,
               const kt_reduce_settings *settings, kt_clip *results, kt_measurement *measurements);

#endif
