/* The threads that the tasks of one call share, however deeply tasks start further tasks. */
#ifndef KT_BASE_POOL_H
#define KT_BASE_POOL_H

#include <stdatomic.h>
#include <stdint.h>

#include "base/thread.h"

enum { KT_MOST_THREADS = 256 };

typedef struct kt_pool {
    atomic_bool cancelled;
    kt_mutex mutex;          /* guards the rest */
    kt_condition for_idle;   /* a queue has opened, or the pool stops */
    kt_condition for_owners; /* a queue has opened, or its last task has ended */
    struct kt_queue *queues; /* those with tasks left to start, oldest first */
    uint32_t most_workers;
    uint32_t worker_count;
    uint32_t idle_count;
    _Atomic unsigned events; /* read without the mutex too */
    bool stopping;
    kt_thread workers[KT_MOST_THREADS - 1];
} kt_pool;

/* Prepares for so many threads, the caller's among them. The others start when tasks wait for them.
 * Returns `pool`, or NULL for one thread. */
kt_pool *kt_pool_start(kt_pool *pool, uint32_t threads);

/* Ends the threads of a pool that has no tasks, or is NULL. */
void kt_pool_stop(kt_pool *pool);

#endif
