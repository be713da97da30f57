/* Choosing few keys of a Hermite curve that play it within a bound. */
#ifndef KT_REDUCE_HERMITE_H
#define KT_REDUCE_HERMITE_H

#include "base/job.h"
#include "reduce/curve_draft.h"
#include "reduce/hermite_fit.h"

/* Removes middle keys of a draft with ordered times, and unless `keep_values` refits the others.
 * Stepped segments stay as they are, and so do the values of the first, last, pinned and fixed
 * keys. No key's value leaves the range of the old ones. */
bool kt_hermite_reduce(kt_job *job, kt_curve_edit *edit, kt_curve_bound bound, bool keep_values);

#endif
