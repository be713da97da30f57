/* Sets of key times, each held once. */
#ifndef KT_REDUCE_TIMELINES_H
#define KT_REDUCE_TIMELINES_H

#include "reduce/reduce.h"

/* `results[t]` is `clip->tracks[t]` with fewer keys. Puts the original back wherever the keys that
 * went are worth less than the new timeline costs. Tracks marked in `settled`, which may be NULL,
 * stay as they are. The outcome is stable: a second run on it decides the same. */
bool kt_timelines_keep_shared(kt_arena *scratch, const kt_costs *costs, const kt_clip *clip,
                              const bool *settled, kt_track *results);

#endif
