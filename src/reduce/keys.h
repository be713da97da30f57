/* Making a track from some of another's keys. */
#ifndef KT_REDUCE_KEYS_H
#define KT_REDUCE_KEYS_H

#include "anim/track.h"
#include "base/arena.h"

/* Sets `*result` to `track` with only the keys at these ascending indices, bit for bit. If that is
 * all of them, nothing is copied. `result` may be `track`. */
bool kt_keys_select(kt_arena *arena, const kt_track *track, const uint32_t *keys, uint32_t count,
                    kt_track *result);

/* Whether a span from key `first` to key `last` may replace the keys between. */
typedef bool (*kt_span_test)(void *context, uint32_t first, uint32_t last);

/* The farthest key up to `limit` that a span from `first` reaches, found by galloping from `guess`
 * and then halving, so that a long run is not quadratic. The next key is reached untested. */
uint32_t kt_keys_reach(uint32_t first, uint32_t guess, uint32_t limit, kt_span_test test,
                       void *context);

#endif
