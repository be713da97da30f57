/* Whether a span reproduces the keys that it would replace, to float rounding. */
#ifndef KT_REDUCE_ROUNDING_H
#define KT_REDUCE_ROUNDING_H

#include "anim/arc.h"
#include "anim/track.h"
#include "base/kernel.h"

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

/* Whether every key's value is this one. */
bool kt_rounding_holds(const kt_rounding *rounding, const float *value);

KT_INLINE uint32_t kt_rounding_key(const kt_rounding *rounding, uint32_t index) {
    return rounding->keys ? rounding->keys[index] : index;
}

#endif
