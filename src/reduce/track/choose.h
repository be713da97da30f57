/* Choosing the cheapest keys and storage for one track, among those that its metric passes. */
#ifndef KT_REDUCE_TRACK_CHOOSE_H
#define KT_REDUCE_TRACK_CHOOSE_H

#include "reduce/track/fit.h"

/* More would save a few bytes, and each is one more trial for every track. */
enum { KT_MOST_SHARED_TIMELINES = 24 };

typedef struct kt_timeline {
    const uint32_t *at; /* ascending samples */
    uint32_t count;
} kt_timeline;

/* The timelines that the tracks of one window use so far, which cost a later track nothing. All
 * zero but the arena is empty. */
typedef struct kt_shared_timelines {
    kt_arena *arena;
    kt_timeline lines[KT_MOST_SHARED_TIMELINES]; /* shortest first */
    size_t count;
} kt_shared_timelines;

/* What was chosen for a track in one window of a long clip, for the other windows to follow. */
typedef struct kt_track_format {
    kt_quantization quantization;
    bool all_keys;
} kt_track_format;

typedef struct kt_choice {
    const kt_reduce_settings *settings;
    double sensitivity;    /* at most the share of the tolerance that a deviation of 1 uses */
    double largest;        /* the greatest magnitude of the track's components */
    double density;        /* about what share of its keys it needs; 0 if unknown */
    const float *rest;     /* NULL if the track cannot go */
    const kt_track *exact; /* its lossless form */
    const kt_track_format *format; /* NULL to choose freely */
    kt_shared_timelines *timelines;
} kt_choice;

/* The keys in the fitter's window, in `arena`. Sets `*format` unless it is NULL. */
kt_track kt_choose(kt_arena *arena, const kt_fitter *fitter, const kt_choice *choice,
                   kt_track_format *format);

/* Tells whether an earlier result still passes. If so its timeline
 * becomes a shared one. */
bool kt_choose_again(const kt_fitter *fitter, kt_shared_timelines *timelines,
                     const kt_track *result);

/* Whether one value passes for the whole track. If so it sets `*result`. */
bool kt_choose_constant(kt_arena *arena, const kt_fitter *fitter, const kt_choice *choice,
                        kt_track *result);

/* A track that moves by less than this share of the tolerance is quiet: it is only noise. */
#define KT_QUIET 0.005

/* Settles a quiet track without a search, and fails if it is pinned or would lose its intent.
 * `*result` starts as the lossless form. The choice needs no `format` or `timelines`. */
bool kt_choose_quiet(kt_arena *arena, const kt_track *track, const kt_choice *choice,
                     kt_track *result);

#endif
