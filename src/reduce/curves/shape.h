/* What a Hermite curve keeps under any tolerance, because an animator meant it: its steps, its
 * holds, a scale's zeros and sign, and the way round that a rotation takes. */
#ifndef KT_REDUCE_CURVES_SHAPE_H
#define KT_REDUCE_CURVES_SHAPE_H

#include "anim/curve.h"

/* A segment that stays as it is. Each lower bit says that a component holds still in it. */
enum { KT_SEGMENT_FIXED = 1 << KT_CURVE_WIDTH };

typedef struct kt_shape {
    kt_curve curve;
    uint8_t *segments; /* those bits, by the key at which a segment starts */
} kt_shape;

/* Finds the shape of a curve with ordered times, and flags the keys that it needs as KT_KEY_FIXED.
 * False if memory ran out. */
bool kt_shape_find(const kt_curve_edit *edit, kt_arena *arena, kt_shape *shape);

/* The nearest keys at or outside the times of two others, as far as the curve goes. */
void kt_shape_locate(const kt_shape *shape, const kt_key *span, uint32_t *from, uint32_t *to);

/* The bits of all the segments between two keys. */
unsigned kt_shape_between(const kt_shape *shape, uint32_t from, uint32_t to);

/* In these two, the segment from `start` to `end` is to replace all or part of those between the
 * keys `from` and `to`, none of which is fixed. */

/* Corrects fitted slopes that would move a hold, or take a scale across 0. */
void kt_shape_correct(const kt_shape *shape, uint32_t from, uint32_t to, kt_key *start,
                      kt_key *end);

bool kt_shape_allows(const kt_shape *shape, uint32_t from, uint32_t to, const kt_key *start,
                     const kt_key *end);

/* Whether a segment jumps in some component, or plays what cannot be fitted. */
bool kt_segment_is_fixed(const kt_curve *curve, uint32_t index);

#endif
