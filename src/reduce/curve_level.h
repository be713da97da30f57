/* The lossless rules for curves: ClipTidy's, in a form that cannot change playback.
 * docs/unity.md states them. Curves here have ordered times. */
#ifndef KT_REDUCE_CURVE_LEVEL_H
#define KT_REDUCE_CURVE_LEVEL_H

#include "reduce/curve_draft.h"

typedef struct kt_level_rule {
    double flat_slope; /* a slope under this is flat, as are zero, infinite and NaN ones */
    double bulge;      /* the most that flat slopes may lift a segment off its value */
} kt_level_rule;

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

/* The rule that follows from the option `flat_slope`. */
static inline kt_level_rule kt_level_rule_for(const kt_curve *curve, double flat_slope) {
    return (kt_level_rule){flat_slope, curve->kind == KEYTRIM_CURVE_TOGGLE ? 0 : flat_slope / 2};
}

/* What keeps a segment between two keys of equal value from being level; 0 if nothing does. */
unsigned kt_level_obstacle(const kt_curve *curve, uint32_t from, uint32_t to, kt_level_rule rule);

/* Removes every middle key that the rules allow. False if memory ran out. */
bool kt_level_drop_middle(kt_draft *draft, kt_level_rule rule, kt_arena *arena);

/* Why middle keys that repeat both neighbours' value are still there. */
unsigned kt_level_explain_middle(const kt_draft *draft, kt_level_rule rule);

/* Whether some segment between equal values is flat but not exactly so. If none is, the rules
 * cannot move the curve at all. */
bool kt_level_may_bulge(const kt_curve *curve, double flat_slope);

#endif
