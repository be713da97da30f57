/* Choosing where a track's keys go. */
#ifndef KT_REDUCE_TRACK_DECIMATE_H
#define KT_REDUCE_TRACK_DECIMATE_H

#include "reduce/track/fit.h"

/* Room for searches with one fitter. */
typedef struct kt_decimator {
    kt_candidate_track knots; /* two for each step */
    struct kt_step *steps;
} kt_decimator;

bool kt_decimator_allocate(const kt_fitter *fitter, kt_decimator *trail);

/* Finds few keys, among the times of the original's, that the gauge allows on `fit->lattice`. Where
 * even the next key is too far off, it fails, unless `insist` is set: then that key stays as near
 * the original as it can, and the verifying pass has the last word. */
bool kt_decimate(const kt_fitter *fitter, const kt_decimator *trail, bool insist,
                 kt_candidate_track *fit);

#endif
