/* The Hermite fitter: removes, moves and refits the keys of one curve, under a metric that says
 * what its error costs. bounded.c has the metric of a curve by itself, and world_metric.c that of a
 * rig. */
#ifndef KT_REDUCE_CURVES_HERMITE_H
#define KT_REDUCE_CURVES_HERMITE_H

#include "anim/times.h"
#include "base/job.h"
#include "base/simd.h"
#include "measure/curve_error.h"
#include "reduce/curves/shape.h"

/* ---- Fitting the values and slopes of a few neighbouring keys at once, by least squares */

enum { KT_SPLINE_SPANS = 5 /* the most that are fitted together */ };

/* A quadratic is what it costs to play the value v at one time: v'Hv - 2b'v + c. Its numbers are
 * those of H, b and c. H is its lower triangle, row by row, or only its diagonal. */
typedef struct kt_quadratic_form {
    uint32_t width;
    bool diagonal;
} kt_quadratic_form;

#define KT_TRIANGLE(width) ((width) * ((width) + 1) / 2)

static inline size_t kt_quadratic_size(kt_quadratic_form form) {
    return (form.diagonal ? form.width : KT_TRIANGLE(form.width)) + form.width + 1;
}

/* The sum of such costs over a span, as a function of its two values and two slopes. */
typedef struct kt_span_cost {
    unsigned held; /* a bit for each component that must stay flat; for the caller to set */
    double sums[10 * KT_TRIANGLE(KT_CURVE_WIDTH) + 4 * KT_CURVE_WIDTH + 1];
} kt_span_cost;

/* Sums the quadratics at `count` times, which lie between the times of `keys[0]` and `keys[1]`. */
KT_DECLARE_KERNEL(void, kt_span_cost_sum, kt_quadratic_form form, const double *quadratics,
                  const double *times, size_t count, const kt_key *keys, kt_span_cost *sum);

/* Gives `span_count` + 1 keys the facing slopes, and the inner ones the values, that cost least,
 * and returns that cost. `smooth` has for each key a bit for each component whose two slopes are
 * one, so that an outer key's stays. Held components keep their values and get slopes of 0. What
 * the costs say nothing about stays as it was. The weights become plain. */
KT_DECLARE_KERNEL(double, kt_spline_fit, kt_quadratic_form form, const kt_span_cost *const *spans,
                  uint32_t span_count, const uint8_t *smooth, kt_key *keys);

/* ---- The search */

typedef struct kt_listed_key {
    kt_key key;
    uint32_t previous; /* KT_NONE at either end */
    uint32_t next;
    uint32_t original; /* the shape's last key at or before it */
    uint32_t sample;   /* the first at or after it */
    uint8_t flags;
    bool smooth; /* it has no corner that the original lacks */
    bool failed; /* it could not go, and no neighbour has gone since */
} kt_listed_key;

/* A curve during the search. Its keys are a list, each in the place of the one that it was. */
typedef struct kt_hermite_curve {
    kt_shape shape;
    const kt_curve_edit *start; /* the keys that the search began with */
    bool smooth;                /* no key may get a corner, nor a loop a jump of speed */
    /* It has a bound of its own. Then its values stay in their range, and keys far from any that
     * goes are left as they are, since no other curve could use the room. */
    bool alone;
    bool deletes_only;
    kt_listed_key *keys;
    uint32_t count; /* still in the list; 1 once the curve is constant */
} kt_hermite_curve;

/* A metric, and room for the search. An error costs about the square of its share of the limit
 * while that is small, and steeply more near 1, so that lowering the cost makes room under the
 * limit. The samples are given from `first` to before `end`. */
typedef struct kt_key_search {
    const double *times;
    size_t count;
    kt_sample_times key_times; /* to which a key may move */
    bool keeps_last_keys;
    void *metric;
    bool diagonal; /* its quadratics are */
    /* Sets `costs` from `values`. Returns the largest squared share of a limit, but may stop once
     * that is over `enough`. */
    float (*measure)(const struct kt_key_search *search, size_t first, size_t end, float enough);
    /* After that, writes each sample's quadratic: how much more other values would cost. */
    void (*expand)(const struct kt_key_search *search, size_t first, size_t end,
                   double *quadratics);
    /* Whether values that were measured within the limits pass what the samples do not show. */
    bool (*accepts)(const struct kt_key_search *search, size_t first, size_t end);

    /* By sample, for the curve at hand; from kt_key_search_start: */
    double (*values)[KT_CURVE_WIDTH]; /* as last played */
    float *costs;
    float *kept_costs;     /* of the listed keys */
    double *quadratics[2]; /* around what those play, and around a trial */
} kt_key_search;

/* These three return false if memory ran out. `width` is that of the widest curve. */
bool kt_key_search_start(kt_key_search *search, uint32_t width, kt_arena *arena);

/* Lists all the keys of a curve whose fields up to `keys` are set. It may be called again, and then
 * needs no arena. */
bool kt_hermite_start(kt_hermite_curve *curve, kt_arena *arena);

/* Makes `edit`, which may be the curve's `start`, of the keys that are left. */
bool kt_hermite_finish(const kt_hermite_curve *curve, kt_curve_edit *edit, kt_arena *arena);

/* Plays the whole curve into the search's `values`. */
void kt_hermite_play(const kt_key_search *search, kt_hermite_curve *curve);

/* In these two, no error is over its limit, before or after. They leave any `values`. */

/* Lowers the cost with the keys that there are, and removes each key that adds under `price`. */
void kt_hermite_reduce(const kt_key_search *search, kt_hermite_curve *curve, double price);

/* Takes away the corners that the original lacks, wherever the limits allow it. */
void kt_hermite_smooth(const kt_key_search *search, kt_hermite_curve *curve);

/* Whether enough keys have gone to rewrite the rest for, in a file whose changes people read. */
bool kt_hermite_is_worth_rewriting(const kt_hermite_curve *curve);

/* ---- Trimming one curve by itself, within a bound that holds at every moment */

/* The most that the difference between two curves may measure, under one of the three norms. */
typedef struct kt_curve_bound {
    kt_curve_metric norm;
    double limit;
} kt_curve_bound;

/* Removes keys of a curve with ordered times, in the job's arena. The curve keeps its kt_shape, and
 * its smooth keys stay smooth. If it `has_copies`, each component then runs through keys on one
 * cubic where it can, since a copy of it needs none of those. */
bool kt_bounded_reduce(kt_job *job, kt_curve_edit *edit, kt_curve_bound bound, bool has_copies,
                       const keytrim_options *options);

#endif
