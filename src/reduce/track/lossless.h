/* Removing the keys that interpolation reproduces to float rounding. */
#ifndef KT_REDUCE_TRACK_LOSSLESS_H
#define KT_REDUCE_TRACK_LOSSLESS_H

#include "anim/math.h"
#include "anim/track.h"
#include "base/arena.h"
#include "base/simd.h"
#include "reduce/track/settings.h"

/* `track` with only the keys at these ascending indices, bit for bit. If that is
 * all of them, nothing is copied. */
kt_track kt_keys_select(kt_arena *arena, const kt_track *track, const uint32_t *keys,
                        uint32_t count);

/* Whether a span from key `first` to key `last` may replace the keys between. */
typedef bool (*kt_span_test)(void *context, uint32_t first, uint32_t last);

/* The farthest key up to `limit` that a span from `first` reaches, found by galloping from `guess`
 * and then halving, so that a long run is not quadratic. The next key is reached untested. */
uint32_t kt_keys_reach(uint32_t first, uint32_t guess, uint32_t limit, kt_span_test test,
                       void *context);

/* How far a span may be from the keys that it replaces. */
typedef struct kt_rounding {
    const kt_track *track;
    const uint32_t *keys; /* those still there, which indices refer to; NULL for all */
    kt_noise noise;
    float ceiling;     /* larger components earn no more room */
    float widest_turn; /* the squared angle between the quaternions of a span */
    bool level_only;
} kt_rounding;

/* The rounding of one pass over all the keys. */
kt_rounding kt_rounding_of(const kt_reduce_settings *settings, const kt_track *track);

/* A kt_span_test on a kt_rounding. */
bool kt_rounding_spans(void *rounding, uint32_t first, uint32_t last);

/* Whether the whole track holds `value`. */
bool kt_rounding_holds(kt_rounding rounding, const float *value);

KT_INLINE uint32_t kt_rounding_key(const kt_rounding *rounding, uint32_t index) {
    return rounding->keys ? rounding->keys[index] : index;
}

/* Looks at the track's keys between `first` and `last`, which is greater. Sets `bends[k - 1]` if
 * key `k` is off the line or arc between its neighbours by well over the rounding. For some kinds
 * of track it sets none. */
KT_DECLARE_KERNEL(void, kt_mark_bends, const kt_rounding *rounding, uint32_t first, uint32_t last,
                  bool *bends);

/* Sets the settings' `noises` if any part of the rig or any clip has no tolerance. */
void kt_lossless_prepare(kt_arena *arena, const kt_rig *rig, const kt_clip *clips,
                         size_t clip_count, kt_reduce_settings *settings);

/* `track` less its redundant keys. The first, the last and the pinned keys stay,
 * and all keep their bits. Trimming the result again changes nothing. */
kt_track kt_lossless_reduce(kt_arena *arena, const kt_reduce_settings *settings,
                            const kt_track *track);

/* Whether `value` may stand for `original`, all in all. */
bool kt_lossless_replaces(const kt_reduce_settings *settings, const kt_track *original,
                          const float *value);

/* Whether the track holds `value` at all times, to float rounding. */
bool kt_lossless_holds(const kt_track *track, const float *value);

#endif
