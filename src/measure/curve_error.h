/* Measuring how far apart two versions of a curve play, between keys as well as at them. */
#ifndef KT_MEASURE_CURVE_ERROR_H
#define KT_MEASURE_CURVE_ERROR_H

#include <math.h>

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

/* Curves that make one value, each at the index of its first component; the rest are NULL. */
typedef struct kt_curve_bundle {
    const kt_curve *curves[KT_CURVE_WIDTH];
} kt_curve_bundle;

/* Writes KT_CURVE_WIDTH numbers, with 0 for a component that no curve gives. */
void kt_bundle_sample(const kt_curve_bundle *bundle, double time, double *value);

typedef struct kt_curve_peak {
    double error; /* infinite where only one side plays a finite number */
    double time;
} kt_curve_peak;

/* Two bundles with curves at the same indices, all with ordered times and at least one key. */
typedef struct kt_curve_pair {
    kt_curve_bundle before;
    kt_curve_bundle after;
    kt_curve_metric metric;
    /* Optional, and zeroed by the caller: for each key of a curve of `before`, receives the largest
     * error from there to the next key. */
    float *errors[KT_CURVE_WIDTH];
} kt_curve_pair;

/* The largest error from `start` to `end`. */
kt_curve_peak kt_curve_error_between(const kt_curve_pair *pair, double start, double end);

/* The largest error from time 0 to `length`, and wherever else there are keys. */
kt_curve_peak kt_curve_error_all(const kt_curve_pair *pair, double length);

/* The size of `difference` under one of the three norms; NaN if it holds one. */
static inline double kt_curve_norm(kt_curve_metric norm, const double *difference, uint32_t width) {
    double largest = 0;
    double sum = 0;
    double squares = 0;
    for (uint32_t c = 0; c < width; c++) {
        const double size = fabs(difference[c]);
        largest = size > largest ? size : largest;
        sum += size;
        squares += size * size;
    }
    if (norm == KT_METRIC_LENGTH) {
        return sqrt(squares);
    }
    return norm == KT_METRIC_SUM || isnan(sum) ? sum : largest;
}

#endif
