/* What a Hermite curve keeps under any tolerance, because an animator meant it: its steps, its
 * holds, its smooth keys, its range, a scale's zeros and sign, and the way round that a rotation
 * takes. */
#ifndef KT_REDUCE_CURVES_SHAPE_H
#define KT_REDUCE_CURVES_SHAPE_H

#include "anim/curve.h"

/* A segment that stays as it is. Each lower bit says that a component holds still in it. */
enum { KT_SEGMENT_FIXED = 1 << KT_CURVE_WIDTH };

typedef struct kt_shape {
    kt_curve curve;
    uint8_t *segments;         /* those bits, by the key at which a segment starts */
    unsigned components;       /* a bit for each that the functions below look at */
    float low[KT_CURVE_WIDTH]; /* of the values */
    float high[KT_CURVE_WIDTH];
    float largest; /* of their sizes */
    float corner;  /* two slopes that differ by more than this make one */
} kt_shape;

/* Finds the shape of a curve with ordered times, and flags the keys that it needs as
 * KT_KEY_FIXED. */
kt_shape kt_shape_find(const kt_curve_edit *edit, kt_arena *arena);

static inline float kt_shape_value(const kt_shape *shape, size_t key, uint32_t c) {
    return shape->curve.values[key * shape->curve.width + c];
}

/* These two return a bit for each component: that has a corner at a new key; and that had none at
 * `time`, which is from `key` to before the next. */
unsigned kt_shape_corners(const kt_shape *shape, const kt_key *key);
uint8_t kt_shape_smooth(const kt_shape *shape, uint32_t key, float time);

/* Brings a key's value into the curve's range. */
void kt_shape_clamp(const kt_shape *shape, kt_key *key);

/* In these two, the segment between the two keys of `span` is to replace all or part of those
 * between the keys `from` and `to`. */

/* Corrects fitted slopes that would move a hold, or take a scale across 0. */
void kt_shape_correct(const kt_shape *shape, uint32_t from, uint32_t to, kt_key *span);

bool kt_shape_allows(const kt_shape *shape, uint32_t from, uint32_t to, const kt_key *span);

/* Whether a segment jumps in some component, or plays what cannot be fitted. */
bool kt_segment_is_fixed(const kt_curve *curve, uint32_t index);

#endif
