/* The timelines that the tracks of a window can share, as lists of samples. */
#ifndef KT_REDUCE_POOL_H
#define KT_REDUCE_POOL_H

#include "reduce/fitter.h"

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

/* Two keys count as paid for: most tracks that have two have the same. */
bool kt_shared_timelines_has(const kt_shared_timelines *pool, const uint32_t *at, uint32_t count);

/* Copies a timeline in, unless it is there or the pool is full. Fails only if memory runs out. */
bool kt_shared_timelines_add(kt_shared_timelines *pool, const uint32_t *at, uint32_t count);

/* How many timelines are on offer: the original's keys, then every second, third and so on, then
 * those of the pool. */
size_t kt_shared_timelines_offers(const kt_shared_timelines *pool);

/* Gives a fit the samples of one offer, and tells whether the fitter's track can use them. It can
 * always use the first. */
bool kt_shared_timelines_offer(const kt_shared_timelines *pool, const kt_fitter *fitter,
                               size_t offer, kt_candidate_track *fit);

#endif
