/* When a node's origin is planted. That depends only on the first version, and is found once. */
#ifndef KT_MEASURE_PLANTED_H
#define KT_MEASURE_PLANTED_H

#include "measure/pose.h"

/* Sets the `planted` bits of a pair's nodes, for the samples of one chunk. The first time is at the
 * coarse samples, and with `lengths`, which it raises: it then sets the bits generously, and spares
 * the second time the nodes that cannot be planted. */
KT_DECLARE_KERNEL(bool, kt_planted_find, kt_job *job, const kt_chunk *chunk, kt_lengths *lengths);

bool kt_is_ever_planted(const kt_clip_pair *pair, uint32_t moving_node);

/* Sets `row[s]` to `value` at each of `times` that is next to one at which the origin is planted,
 * and tells whether there is any. */
bool kt_planted_fill(const kt_clip_pair *pair, uint32_t moving_node, kt_sample_times times,
                     float value, float *row);

#endif
