/* Choosing where a track's keys go. */
#ifndef KT_REDUCE_TRACK_DECIMATE_H
#define KT_REDUCE_TRACK_DECIMATE_H

#include "reduce/track/fit.h"

/* Room for searches with one fitter. */
typedef struct kt_decimator {
    kt_candidate_track keys; /* two for each step */
    struct kt_decimate_step *steps;
} kt_decimator;

bool kt_decimator_allocate(const kt_fitter *fitter, kt_decimator *decimator);

/* Finds few keys, among the times of the original's, that pass under `fit->quantization`. Where
 * even the next key is too far off, it fails, unless `insist` is set: then that key stays as near
 * the original as it can, and verification has the last word. */
bool kt_decimate(const kt_fitter *fitter, const kt_decimator *decimator, bool insist,
                 kt_candidate_track *fit);

#endif
