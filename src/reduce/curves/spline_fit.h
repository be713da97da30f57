/* Fitting the values and slopes of a few neighbouring keys at once, by least squares. */
#ifndef KT_REDUCE_CURVES_SPLINE_FIT_H
#define KT_REDUCE_CURVES_SPLINE_FIT_H

#include "anim/curve.h"

enum { KT_SPLINE_SPANS = 4 /* the most that are fitted together */ };

/* What it costs to play the value v at one time: v'Hv - 2b'v + c. H is symmetric, and components
 * past a curve's width are 0. */
typedef struct kt_quadratic {
    double h[KT_CURVE_WIDTH][KT_CURVE_WIDTH];
    double b[KT_CURVE_WIDTH];
    double c;
} kt_quadratic;

/* The sum of such costs over a span, as a function of its four Bezier control points. */
typedef struct kt_span_cost {
    double h[7][KT_CURVE_WIDTH][KT_CURVE_WIDTH]; /* by the sum of two control points' indices */
    double b[4][KT_CURVE_WIDTH];
    double c;
    unsigned held; /* a bit for each component that must stay flat; for the caller to set */
} kt_span_cost;

/* Sums the costs at `count` times, which lie from `start` to `end`. */
void kt_span_cost_sum(const kt_quadratic *costs, const float *times, size_t count, double start,
                      double end, kt_span_cost *sum);

/* Gives `span_count` + 1 keys the facing slopes, and the inner ones the values, that cost least,
 * and returns that cost. Held components keep their values and get slopes of 0. What the costs say
 * nothing about stays as it was. The weights become plain. */
double kt_spline_fit(const kt_span_cost *spans, uint32_t span_count, uint32_t width, kt_key *keys);

#endif
