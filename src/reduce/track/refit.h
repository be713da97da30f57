/* Choosing the values of keys whose times are given. */
#ifndef KT_REDUCE_TRACK_REFIT_H
#define KT_REDUCE_TRACK_REFIT_H

#include "reduce/track/fit.h"

/* Sets the values of `fit`, whose quantization, count and samples are set, and which starts and
 * ends with the original. Fails if it finds none that pass. */
bool kt_refit_values(const kt_fitter *fitter, kt_candidate_track *fit);

#endif
