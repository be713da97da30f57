/* The key times that a track may take over from others, which then cost it nothing to store. */
#ifndef KT_REDUCE_TRACK_TIMELINES_H
#define KT_REDUCE_TRACK_TIMELINES_H

#include "reduce/track/fit.h"

/* More would save a few bytes, and each is one more trial for every track. */
enum { KT_MOST_SHARED_TIMELINES = 24 };

typedef struct kt_timeline {
    const uint32_t *at; /* ascending samples */
    uint32_t count;
} kt_timeline;

/* The timelines that the tracks of one window use so far. All zero but the arena is empty. */
typedef struct kt_shared_timelines {
    kt_arena *arena;
    kt_timeline lines[KT_MOST_SHARED_TIMELINES]; /* shortest first */
    size_t count;
} kt_shared_timelines;

/* Two keys count as shared: most tracks that have two have the same. */
bool kt_timelines_have(const kt_shared_timelines *shared, const uint32_t *at, uint32_t count);

/* Adds the times of a track, which are among the samples, unless they are there or there is no
 * room. Fails only if memory runs out. */
bool kt_timelines_add_track(kt_shared_timelines *shared, kt_sample_times samples,
                            const kt_track *track);

/* Sets `at` to the sample of each of a track's keys. */
void kt_timeline_locate(kt_sample_times samples, const kt_track *track, uint32_t *at);

/* The options: the original's keys, then every second, fourth and so on, then the shared ones. */
size_t kt_timelines_option_count(const kt_shared_timelines *shared);

/* Gives `fit` the samples of one option, and tells whether the fitter's track can use them. It can
 * always use the first. */
bool kt_timelines_option(const kt_shared_timelines *shared, const kt_fitter *fitter, size_t option,
                         kt_candidate_track *fit);

#endif
