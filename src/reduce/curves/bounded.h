/* Trimming one Hermite curve by itself, within a bound that holds at every moment. */
#ifndef KT_REDUCE_CURVES_BOUNDED_H
#define KT_REDUCE_CURVES_BOUNDED_H

#include "base/job.h"
#include "measure/curve_error.h"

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
