/* What an animator means by a track's values, and a distance alone would let go: a hold stays
 * still, a scale of 0 stays 0 and keeps its sign, and a weight stays within 0 to 1. */
#ifndef KT_ANIM_INTENT_H
#define KT_ANIM_INTENT_H

#include "anim/times.h"
#include "anim/track.h"

/* Equal keys over this many seconds are a hold: a quarter, less what rounding the times may
 * take. */
#define KT_HOLD_SECONDS 0.2499

typedef enum kt_intent_loss {
    KT_INTENT_KEPT,
    KT_INTENT_HOLD,
    KT_INTENT_ZERO,
    KT_INTENT_RANGE
} kt_intent_loss;

/* A track's intent, laid over some sample times. Arrays that would say nothing are NULL. */
typedef struct kt_intent {
    kt_path path;
    size_t width;
    kt_interpolation interpolation; /* of the keys that are tested */
    const float *times;
    /* By sample: how many gaps before it overlap a hold, or by axis a scale of 0. */
    uint32_t *holds;
    uint32_t *zeros[3];
    float *lows; /* by component */
    float *highs;
    double noise; /* what a hold may move by, beyond its last bits */
} kt_intent;

/* Looks at the keys of an unfrozen track around the samples. Holds count only with `holds`. */
void kt_intent_find(kt_arena *arena, const kt_track *track, bool holds, kt_sample_times samples,
                    kt_intent *intent);

/* Whether a hold lies between two samples, in part or whole. */
static inline bool kt_intent_holds(const kt_intent *intent, size_t from, size_t to) {
    return intent->holds && intent->holds[to] > intent->holds[from];
}

/* The same for a scale of 0 along one axis, or any. */
static inline bool kt_intent_hides_axis(const kt_intent *intent, size_t axis, size_t from,
                                        size_t to) {
    return intent->zeros[axis] && intent->zeros[axis][to] > intent->zeros[axis][from];
}

static inline bool kt_intent_hides(const kt_intent *intent, size_t from, size_t to) {
    return kt_intent_hides_axis(intent, 0, from, to) || kt_intent_hides_axis(intent, 1, from, to) ||
           kt_intent_hides_axis(intent, 2, from, to);
}

/* What a span between two samples would lose. `a` and `b` are values as kt_key_value gives them; if
 * they are one pointer, that value is constant and needs no tangents. */
kt_intent_loss kt_intent_test(const kt_intent *intent, size_t from, const float *a, size_t to,
                              const float *b);

/* Sets `*loss` to what `result` has lost of `track`'s intent. Both have keys, and one width. A hold
 * may move by `noise` beyond its last bits, or with -INFINITY not at all. */
void kt_intent_compare(kt_arena *arena, const kt_track *track, const kt_track *result, bool holds,
                       double noise, kt_intent_loss *loss);

#endif
