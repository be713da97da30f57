/* Which curve that plays each of the editor's curves is a copy of. */
#ifndef KT_UNITY_COPIES_H
#define KT_UNITY_COPIES_H

#include "unity/unity.h"

typedef struct kt_unity_copy {
    const kt_unity_curve *source; /* NULL for a curve that is no copy */
    uint32_t axis;                /* the source's component, or which of three Euler angles */
    bool authored; /* Euler angles that the source was baked from, which Unity cannot rebuild */
} kt_unity_copy;

/* Returns one for each curve of the clip, or NULL if memory ran out. */
kt_unity_copy *kt_unity_find_copies(const kt_unity_clip *clip, kt_arena *arena);

#endif
