/* Hermite and reference curves, as Unity plays them. */
#ifndef KT_ANIM_CURVE_H
#define KT_ANIM_CURVE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct kt_curve {
    uint32_t width; /* components, 1 to 4 */
    uint32_t count; /* keys */
    const float *times;
    const float *values; /* `width` a key */
} kt_curve;

/* Writes `width` numbers: the value at `time`. */
void kt_curve_sample(const kt_curve *curve, double time, double *value);

#endif
