/* The timelines that the tracks of a window can share, as lists of samples. */
#ifndef KT_REDUCE_POOL_H
#define KT_REDUCE_POOL_H

#include "reduce/fitter.h"

enum { KT_POOL_SIZE = 24 };

typedef struct kt_timeline {
    const uint32_t *at;
    uint32_t count;
} kt_timeline;

/* Those that have been paid for. All zero but the arena is empty. */
typedef struct kt_pool {
    kt_arena *arena;
    kt_timeline lines[KT_POOL_SIZE]; /* shortest first */
    size_t count;
} kt_pool;

/* Two keys count as paid for: most tracks that have two have the same. */
bool kt_pool_has(const kt_pool *pool, const uint32_t *at, uint32_t count);

/* Copies a timeline in, unless it is there or the pool is full. Fails only if memory runs out. */
bool kt_pool_add(kt_pool *pool, const uint32_t *at, uint32_t count);

/* How many timelines are on offer: the original's keys, then every second, third and so on, then
 * those of the pool. */
size_t kt_pool_offers(const kt_pool *pool);

/* Gives a fit the samples of one offer, and tells whether the fitter's track can use them. It can
 * always use the first. */
bool kt_pool_offer(const kt_pool *pool, const kt_fitter *fitter, size_t offer, kt_fit *fit);

#endif
