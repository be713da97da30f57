/* A curve on its way from the input's keys to the output's. */
#ifndef KT_REDUCE_CURVE_DRAFT_H
#define KT_REDUCE_CURVE_DRAFT_H

#include "anim/curve.h"

enum {
    KT_KEY_PINNED = 1,  /* the user wants it to stay */
    KT_KEY_FIXED = 2,   /* a tolerance may neither remove it nor move its value */
    KT_KEY_REFITTED = 4 /* a segment beside it replaces several, or has a new shape */
};

typedef struct kt_curve_edit {
    kt_curve curve;
    uint32_t *sources; /* for each key, its index in the input */
    uint8_t *flags;
} kt_curve_edit;

/* A draft with all of a curve's keys, none flagged. These two return false if memory ran out. */
bool kt_curve_edit_start(kt_curve_edit *edit, const kt_curve *curve, kt_arena *arena);

/* Leaves only the keys at `indices`, which ascend. Copies of the draft stay as they were. */
bool kt_curve_edit_keep(kt_curve_edit *edit, const uint32_t *indices, uint32_t count,
                        kt_arena *arena);

#endif
