/* Measuring how far apart two versions of a curve play, between keys as well as at them. */
#ifndef KT_MEASURE_CURVE_ERROR_H
#define KT_MEASURE_CURVE_ERROR_H

#include "anim/curve.h"

typedef enum kt_curve_metric {
    /* Norms of the difference. */
    KT_METRIC_COMPONENT, /* its largest component */
    KT_METRIC_LENGTH,
    KT_METRIC_SUM, /* of its components' sizes */
    /* Degrees between two rotations. */
    KT_METRIC_QUATERNION,
    KT_METRIC_EULER,
    /* 1 if they differ. */
    KT_METRIC_TOGGLE,
    KT_METRIC_OBJECT
} kt_curve_metric;

typedef struct kt_curve_peak {
    double error; /* infinite where only one side plays a finite number */
    double time;
} kt_curve_peak;

/* Two versions of the curves that make one value: a vector, or scalars at their components' indices
 * and NULL between. All have ordered times and at least one key. */
typedef struct kt_curve_pair {
    const kt_curve *before[KT_CURVE_WIDTH];
    const kt_curve *after[KT_CURVE_WIDTH];
    kt_curve_metric metric;
    /* Optional, and zeroed by the caller: for each key of a curve of `before`, receives the largest
     * error from there to the next key. */
    float *errors[KT_CURVE_WIDTH];
} kt_curve_pair;

/* The largest error from `start` to `end`. */
kt_curve_peak kt_curve_error_between(const kt_curve_pair *pair, double start, double end);

/* The largest error from time 0 to `length`, and wherever else there are keys. */
kt_curve_peak kt_curve_error_all(const kt_curve_pair *pair, double length);

#endif
