/* Choosing where a track's keys go. */
#ifndef KT_REDUCE_PLACE_H
#define KT_REDUCE_PLACE_H

#include "reduce/fitter.h"

/* Room for searches with one fitter. */
typedef struct kt_trail {
    kt_fit knots; /* two for each step */
    struct kt_step *steps;
} kt_trail;

bool kt_trail_allocate(const kt_fitter *fitter, kt_trail *trail);

/* Finds few keys, among the times of the original's, that the gauge allows on `fit->lattice`. Where
 * even the next key is too far off, it fails, unless `insist` is set: then that key stays as near
 * the original as it can, and the verifying pass has the last word. */
bool kt_place_keys(const kt_fitter *fitter, const kt_trail *trail, bool insist, kt_fit *fit);

#endif
