/* The keys that are plainly needed. Most keys of a moving track are, and finding them is far
 * quicker than testing each span. */
#ifndef KT_REDUCE_BENDS_H
#define KT_REDUCE_BENDS_H

#include "reduce/rounding.h"

/* Looks at the track's keys between `first` and `last`, which is greater. Sets `bends[k - 1]` if
 * key `k` is off the line or arc between its neighbours by well over the rounding. For some kinds
 * of track it sets none. */
KT_DECLARE_KERNEL(void, kt_mark_bends, const kt_rounding *rounding, uint32_t first, uint32_t last,
                  bool *bends);

#endif
