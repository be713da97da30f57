/* Removing the keys that interpolation reproduces to float rounding. */
#ifndef KT_REDUCE_TRACK_LOSSLESS_H
#define KT_REDUCE_TRACK_LOSSLESS_H

#include "anim/math.h"
#include "anim/track.h"
#include "base/arena.h"
#include "base/simd.h"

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

/* Baking leaves noise in the last bits, so a key counts as reproduced within this share of the
 * span's largest component. There is no absolute epsilon: a tiny model's motion is as real as any.
 */
#define KT_LAST_BITS 0x1p-21F

/* A span that is exact under slerp is not under nlerp. Up to this squared angle between its
 * quaternions, a turn of 4.5 degrees, it strays by 2 millionths of a radian there. */
#define KT_WIDEST_EXACT_TURN 1.5e-3F

typedef struct kt_rounding {
    const kt_track *track;
    const uint32_t *keys; /* those still there, which indices refer to; NULL for all */
    float share;
    float ceiling; /* larger components earn no more room */
} kt_rounding;

/* Allows so many times the rounding, over all the keys. */
kt_rounding kt_rounding_of(const kt_track *track, float times);

/* A kt_span_test on a kt_rounding. */
bool kt_rounding_spans(void *rounding, uint32_t first, uint32_t last);

KT_INLINE uint32_t kt_rounding_key(const kt_rounding *rounding, uint32_t index) {
    return rounding->keys ? rounding->keys[index] : index;
}

/* Looks at the track's keys between `first` and `last`, which is greater. Sets `bends[k - 1]` if
 * key `k` is off the line or arc between its neighbours by well over the rounding. For some kinds
 * of track it sets none. */
KT_DECLARE_KERNEL(void, kt_mark_bends, const kt_rounding *rounding, uint32_t first, uint32_t last,
                  bool *bends);

/* Sets `*result` to `track` less its redundant keys. The first, the last and the pinned keys stay,
 * and all keep their bits. Trimming the result again changes nothing. */
bool kt_lossless_trim(kt_arena *arena, const kt_track *track, kt_track *result);

/* Removes more keys from `*result`, the lossless form of `original`, so that it strays by at most
 * `noise` more. That is 0 unless the track is a translation. Cubic tracks stay as they are. */
bool kt_lossless_denoise(kt_arena *arena, const kt_track *original, double noise, kt_track *result);

/* Whether the track holds `value` at all times, to float rounding. */
bool kt_lossless_holds(const kt_track *track, const float *value);

#endif
