/* Choosing the values of keys whose times are given. */
#ifndef KT_REDUCE_TRACK_REFIT_H
#define KT_REDUCE_TRACK_REFIT_H

#include "reduce/track/fit.h"

/* Sets the values of `fit`, whose quantization, count and samples are set, and which starts and
 * ends with the original. Fails if it finds none that pass. */
bool kt_refit_values(const kt_fitter *fitter, kt_candidate_track *fit);

/* Lowers the small peaks in the codes of a fit that passes, which a coder then takes in fewer bits,
 * as far as it still passes. */
void kt_refit_flatten(const kt_fitter *fitter, const kt_candidate_track *fit);

#endif
