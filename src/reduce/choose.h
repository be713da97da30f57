/* Choosing one form for a track, by price, among those that its gauge allows. */
#ifndef KT_REDUCE_CHOOSE_H
#define KT_REDUCE_CHOOSE_H

#include "reduce/forms.h"
#include "reduce/pool.h"

/* What was chosen for a track in one window of a long clip, for the other windows to follow. */
typedef struct kt_track_format {
    kt_quantization quantization;
    bool all_keys;
} kt_track_format;

typedef struct kt_choice {
    const kt_reduce_settings *settings;
    double sensitivity;    /* at most the share of the tolerance that a deviation of 1 uses */
    double largest;        /* the greatest magnitude of the track's components */
    const float *rest;     /* NULL if the track cannot go */
    const kt_track *exact; /* its lossless form */
    const kt_track_format *format; /* NULL to choose freely */
    kt_shared_timelines *pool;
} kt_choice;

/* Sets `*piece` to the keys in the fitter's window, in `arena`, and `*habit` unless it is NULL.
 * These two fail only if memory runs out. */
bool kt_choose(kt_arena *arena, const kt_fitter *fitter, const kt_choice *choice, kt_track *piece,
               kt_track_format *format);

/* Tells whether an earlier piece still passes. If so its timeline enters the pool. */
bool kt_choose_again(const kt_fitter *fitter, kt_shared_timelines *pool, const kt_track *piece,
                     bool *passes);

#endif
