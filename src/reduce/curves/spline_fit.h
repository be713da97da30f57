/* Fitting the values and slopes of a few neighbouring keys at once, by least squares. */
#ifndef KT_REDUCE_CURVES_SPLINE_FIT_H
#define KT_REDUCE_CURVES_SPLINE_FIT_H

#include "anim/curve.h"

enum { KT_SPLINE_SPANS = 5 /* the most that are fitted together */ };

/* A quadratic is what it costs to play the value v at one time: v'Hv - 2b'v + c. Its numbers are
 * the lower triangle of H, row by row, and then b and c. */
#define KT_TRIANGLE(width) ((width) * ((width) + 1) / 2)
#define KT_QUADRATIC_SIZE(width) (KT_TRIANGLE(width) + (width) + 1)

/* The sum of such costs over a span, as a function of its two values and two slopes. */
typedef struct kt_span_cost {
    unsigned held; /* a bit for each component that must stay flat; for the caller to set */
    double sums[10 * KT_TRIANGLE(KT_CURVE_WIDTH) + 4 * KT_CURVE_WIDTH + 1];
} kt_span_cost;

/* Sums the quadratics at `count` times, which lie between the times of `keys[0]` and `keys[1]`. */
void kt_span_cost_sum(const double *quadratics, const double *times, size_t count, uint32_t width,
                      const kt_key *keys, kt_span_cost *sum);

/* Gives `span_count` + 1 keys the facing slopes, and the inner ones the values, that cost least,
 * and returns that cost. `smooth` has for each key a bit for each component whose two slopes are
 * one, so that an outer key's stays. Held components keep their values and get slopes of 0. What
 * the costs say nothing about stays as it was. The weights become plain. */
double kt_spline_fit(const kt_span_cost *const *spans, uint32_t span_count, uint32_t width,
                     const uint8_t *smooth, kt_key *keys);

#endif
