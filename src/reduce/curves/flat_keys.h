/* The lossless rules for curves: ClipTidy's, in a form that cannot change playback.
 * docs/unity.md states them. Curves here have ordered times. */
#ifndef KT_REDUCE_CURVES_FLAT_KEYS_H
#define KT_REDUCE_CURVES_FLAT_KEYS_H

#include "anim/curve.h"

typedef struct kt_flat_rule {
    double flat_slope; /* a slope under this is flat, as are zero, infinite and NaN ones */
    double bulge;      /* the most that flat slopes may lift a segment off its value */
} kt_flat_rule;

/* Under this rule nothing moves at all. */
#define KT_EXACTLY_FLAT ((kt_flat_rule){0, 0})

/* Why a key stays although it repeats its neighbours' value. A curve has a set of these. */
enum {
    KT_STAYS_SLOPE = 1 << 0,
    KT_STAYS_BULGE = 1 << 1,
    KT_STAYS_NAN = 1 << 2,
    KT_STAYS_PINNED = 1 << 3,
    KT_STAYS_WRAP = 1 << 4,
    KT_STAYS_LAST = 1 << 5, /* last keys are to be kept */
    KT_STAYS_LENGTH = 1 << 6,
    KT_STAYS_TOLERANCE = 1 << 7,
    KT_STAYS_UNORDERED = 1 << 8
};

/* What keeps a segment between two keys of equal value from being flat; 0 if nothing does. */
unsigned kt_flat_obstacle(const kt_curve *curve, uint32_t from, uint32_t to, kt_flat_rule rule);

/* The same for one component of a curve that has slopes. */
unsigned kt_flat_component_obstacle(const kt_curve *curve, uint32_t from, uint32_t to,
                                    uint32_t component, kt_flat_rule rule);

/* Whether a curve plays exactly one value throughout. */
bool kt_curve_is_constant(const kt_curve *curve);

/* Removes every middle key that the rules allow. */
void kt_flat_drop_middle(kt_curve_edit *edit, kt_flat_rule rule, kt_arena *arena);

/* Why middle keys that repeat both neighbours' value are still there. */
unsigned kt_flat_explain_middle(const kt_curve_edit *edit, kt_flat_rule rule);

/* Whether some segment between equal values is flat but not exactly so. If none is, the rules
 * cannot move the curve at all. */
bool kt_flat_may_bulge(const kt_curve *curve, double flat_slope);

#endif
