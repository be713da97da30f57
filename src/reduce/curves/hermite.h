/* The Hermite fitter: removes, moves and refits the keys of one curve, under a metric that says
 * what its error costs. bounded_kernel.c has the metric of a curve by itself, and
 * world_error_kernel.c that of a rig. */
#ifndef KT_REDUCE_CURVES_HERMITE_H
#define KT_REDUCE_CURVES_HERMITE_H

#include "anim/times.h"
#include "base/job.h"
#include "base/quad.h"
#include "measure/curve_error.h"
#include "reduce/curves/shape.h"

typedef int64_t kt_component_mask __attribute__((vector_size(32)));

KT_INLINE kt_components kt_widen(const float *floats) {
    return (kt_components){floats[0], floats[1], floats[2], floats[3]};
}

KT_INLINE double kt_total(kt_components v) {
    return (v[0] + v[2]) + (v[1] + v[3]);
}

/* ---- The search */

typedef struct kt_listed_key {
    kt_key key;
    uint32_t previous; /* KT_NONE at either end */
    uint32_t next;
    uint32_t original; /* the shape's last key at or before it */
    uint32_t sample;   /* the first at or after it */
    bool smooth;       /* it has no corner that the original lacks */
    bool failed;       /* it could not go, and no neighbour has gone since */
} kt_listed_key;

/* A curve during the search. Its keys are a list, each in the place of the one that it was. */
typedef struct kt_hermite_curve {
    kt_shape shape;
    kt_curve_edit start; /* the keys that the search began with */
    bool smooth;         /* no key may get a corner, nor a loop a jump of speed */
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
    /* A quadratic is what it costs to play the value v at one time: v'Hv - 2b'v + c. It is the
     * `rows` of H, or only one with its diagonal; then b; and c, as a total. */
    size_t rows;
    size_t most_summed; /* of a longer span, a fit takes only every so many */
    /* Sets `costs` from `values`. Returns the largest squared share of a limit. */
    float (*measure)(const struct kt_key_search *search, size_t first, size_t end);
    /* After that, writes the quadratics: how much more other values would cost. */
    void (*expand)(const struct kt_key_search *search, size_t first, size_t end,
                   kt_components *quadratics);
    /* Whether values that were measured within the limits pass what the samples do not show. They
     * include the one at `end`, if there is one. */
    bool (*accepts)(const struct kt_key_search *search, size_t first, size_t end);

    /* By sample, for the curve at hand; from kt_key_search_start: */
    kt_components *values; /* as last played */
    float *costs;
    float *kept_costs;            /* of the listed keys */
    kt_components *quadratics[2]; /* around what those play, and around a trial */
} kt_key_search;

void kt_key_search_start(kt_key_search *search, kt_arena *arena);

/* Lists all the keys of a curve whose fields up to `keys` are set. It may be called again, and then
 * needs no arena. */
void kt_hermite_start(kt_hermite_curve *curve, kt_arena *arena);

/* The keys that are left. */
kt_curve_edit kt_hermite_finish(const kt_hermite_curve *curve, kt_arena *arena);

/* Plays the whole curve into the search's `values`. */
void kt_hermite_play(const kt_key_search *search, kt_hermite_curve *curve);

/* In these two, no error is over its limit, before or after. They leave any `values`. */

/* Lowers the cost with the keys that there are, and removes each key that adds under `price`. For a
 * curve that is `alone`, that is for each sample around the key. */
void kt_hermite_reduce(const kt_key_search *search, kt_hermite_curve *curve, double price);

/* Takes away the corners that the original lacks, wherever the limits allow it. */
void kt_hermite_smooth(const kt_key_search *search, kt_hermite_curve *curve);

/* Where an error is over its limit at one of some samples' times, fits the keys around it again,
 * with one or two more if need be. If that does not hold every limit there, they stay as they
 * are. */
void kt_hermite_mend(const kt_key_search *search, kt_hermite_curve *curve, kt_sample_times times);

/* Whether enough keys have gone to rewrite the rest for, in a file whose changes people read. */
bool kt_hermite_is_worth_rewriting(const kt_hermite_curve *curve);

/* ---- Fitting the values and slopes of a few neighbouring keys at once, by least squares */

enum { KT_SPLINE_SPANS = 5 /* the most that are fitted together */ };

/* The sum of the quadratics over a span, as a function of its two values and two slopes. */
typedef struct kt_span_cost {
    kt_components matrix[KT_CURVE_WIDTH][4][4]; /* by row of H */
    kt_components pulls[4];
    kt_components constant;
    unsigned held; /* a bit for each component that must stay flat; for the caller to set */
} kt_span_cost;

/* Neighbouring keys on trial. The first and last keep their times and values. */
typedef struct kt_spline {
    uint32_t span_count;
    kt_key keys[KT_SPLINE_SPANS + 1];
    uint32_t places[KT_SPLINE_SPANS + 1]; /* in the curve's list */
    uint32_t originals[KT_SPLINE_SPANS + 1];
    uint32_t samples[KT_SPLINE_SPANS + 1];
    /* A bit for each component whose two slopes are one, so that an outer key's stays. */
    uint8_t smooth[KT_SPLINE_SPANS + 1];
    const kt_span_cost *spans[KT_SPLINE_SPANS];
    double cost; /* as fitted, above that of the listed keys */
} kt_spline;

/* Plays a key's span into the search's `values`, or its value alone if there is no `next`. Only the
 * shape's components change. */
KT_DECLARE_KERNEL(void, kt_span_play, const kt_key_search *search, const kt_shape *shape,
                  const kt_key *key, const kt_key *next, size_t first, size_t end);

/* Sums the quadratics of the samples that lie between `keys[0]` and `keys[1]`. */
KT_DECLARE_KERNEL(void, kt_span_cost_sum, const kt_key_search *search,
                  const kt_components *quadratics, size_t first, size_t end, const kt_key *keys,
                  kt_span_cost *sum);

/* Returns the least that the spans can cost, and if it `applies` that, gives the keys those slopes
 * and values. Held components keep their values and get slopes of 0. What the costs say nothing
 * about stays as it was. The weights become plain. */
KT_DECLARE_KERNEL(double, kt_spline_fit, size_t rows, unsigned components, kt_spline *spline,
                  bool applies);

/* ---- Trimming one curve by itself, within a bound that holds at every moment */

/* The most that the difference between two curves may measure, under one of the three norms. */
typedef struct kt_curve_bound {
    kt_curve_metric norm;
    double limit;
} kt_curve_bound;

/* Removes keys of a curve with ordered times, in the job's arena. The curve keeps its kt_shape, and
 * its smooth keys stay smooth. If it `has_copies`, each component then runs through keys on one
 * cubic where it can, since a copy of it needs none of those. */
KT_DECLARE_KERNEL(void, kt_bounded_reduce, kt_job *job, kt_curve_edit *edit, kt_curve_bound bound,
                  bool has_copies, const keytrim_options *options);

#endif
