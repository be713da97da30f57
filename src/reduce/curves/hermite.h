/* Keyframe reduction for one Hermite curve: choosing few keys that play it within a bound, and
 * fitting the span between two of them with one cubic segment. */
#ifndef KT_REDUCE_CURVES_HERMITE_H
#define KT_REDUCE_CURVES_HERMITE_H

#include "anim/curve.h"
#include "base/job.h"
#include "measure/curve_error.h"

/* The most that the difference between two curves may measure, under one of the three norms. */
typedef struct kt_curve_bound {
    kt_curve_metric norm;
    double limit;
} kt_curve_bound;

/* Neighbouring segments of the curve to be matched, none of which jumps. Its keys count from 0. */
typedef struct kt_sampled_curve {
    kt_segment *segments;
    double *times;                  /* evenly spaced within each segment */
    double *values[KT_CURVE_WIDTH]; /* at those times */
    uint32_t width;
    kt_curve_bound bound;
} kt_sampled_curve;

/* Samples the `count` segments from key `first` on. False if memory ran out. */
bool kt_sampled_curve_make(kt_sampled_curve *source, const kt_curve *curve, uint32_t first,
                           uint32_t count, kt_curve_bound bound, kt_arena *arena);

/* In these two, `start` and `end` are keys at the times of the source's keys `from` and `to`. */

/* Whether the segment between two keys stays within the bound at every moment. */
bool kt_span_within_bound(const kt_sampled_curve *source, uint32_t from, uint32_t to,
                          const kt_key *start, const kt_key *end);

/* Sets the two facing slopes, and the components of `end` that have a bit in `free_end`, so that
 * the largest error at the samples is least. The weights become plain. Gives up, returning false,
 * as soon as it is clear that no choice meets the bound; true does not mean that this one does. */
bool kt_span_fit(const kt_sampled_curve *source, uint32_t from, uint32_t to, unsigned free_end,
                 kt_key *start, kt_key *end);

typedef enum kt_hermite_mode {
    KT_HERMITE_REFIT,
    KT_HERMITE_KEEP_VALUES, /* keys only go */
    /* Refits, and then lets each component of a vector run through keys on one cubic where it can.
     * A copy of that component alone needs none of those keys. */
    KT_HERMITE_MERGE
} kt_hermite_mode;

/* Removes middle keys of a curve with ordered times.
 * The curve keeps its kt_shape, and the values of its first, last, pinned and fixed keys. No key's
 * value leaves the range of the old ones. */
bool kt_hermite_reduce(kt_job *job, kt_curve_edit *edit, kt_curve_bound bound,
                       kt_hermite_mode mode);

#endif
