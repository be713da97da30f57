#ifndef KT_REDUCE_TRACK_CHOOSE_H
#define KT_REDUCE_TRACK_CHOOSE_H

#include "reduce/track/fit.h"
#include "reduce/track/quantize.h"

/* ---- The timelines that the tracks of a window can share, as lists of samples. */

enum { KT_MOST_SHARED_TIMELINES = 24 };

typedef struct kt_timeline {
    const uint32_t *at;
    uint32_t count;
} kt_timeline;

/* Those that have been paid for. All zero but the arena is empty. */
typedef struct kt_shared_timelines {
    kt_arena *arena;
    kt_timeline lines[KT_MOST_SHARED_TIMELINES]; /* shortest first */
    size_t count;
} kt_shared_timelines;

/* ---- Choosing one form for a track, by price, among those that its gauge allows. */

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
    kt_shared_timelines *timelines;
} kt_choice;

/* Sets `*piece` to the keys in the fitter's window, in `arena`, and `*habit` unless it is NULL.
 * These two fail only if memory runs out. */
bool kt_choose(kt_arena *arena, const kt_fitter *fitter, const kt_choice *choice, kt_track *piece,
               kt_track_format *format);

/* Tells whether an earlier piece still passes. If so its timeline enters the pool. */
bool kt_choose_again(const kt_fitter *fitter, kt_shared_timelines *pool, const kt_track *piece,
                     bool *passes);

/* ---- Tracks for which one value will do. */

/* Sets `*found`, and then `*piece` too, if the gauge allows a constant. Fails only if memory runs
 * out. */
bool kt_choose_constant(kt_arena *arena, const kt_fitter *fitter, const kt_choice *choice,
                        kt_track *piece, bool *found);

#endif
