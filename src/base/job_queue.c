/* Each kt_job_each is a queue of tasks. Its owner works through it, and the pool's idle threads
 * join in. */
#include "base/job.h"

typedef struct kt_queue {
    const kt_job *job; /* the owner's */
    kt_task_fn task;
    void *context;
    size_t count;
    /* Under the pool's mutex: */
    size_t next;
    size_t running;
    size_t failed_task; /* the lowest that unwound, or SIZE_MAX */
    keytrim_error error;
    keytrim_status unwound; /* why that task did */
    kt_arena arena;
    struct kt_queue *newer;
} kt_queue;

/* Whether a queue opens or ends within some tens of microseconds, for which time this lets go of
 * the mutex. Most waits are shorter than it takes to wake a sleeping core. */
static bool saw_event(kt_pool *pool) {
    enum { MOST_LOOKS = 200000 };
    const unsigned seen = pool->events;
    kt_mutex_unlock(&pool->mutex);
    for (int look = 0; look < MOST_LOOKS && pool->events == seen;) {
        look++;
    }
    kt_mutex_lock(&pool->mutex);
    return pool->events != seen;
}

static void close_queue(kt_pool *pool, kt_queue *queue) {
    queue->next = queue->count;
    for (kt_queue **link = &pool->queues; *link; link = &(*link)->newer) {
        if (*link == queue) {
            *link = queue->newer;
            return;
        }
    }
}

/* `runner` is the job of the thread that is to run the task, or NULL for an idle one. For the tasks
 * of others, its progress only polls. */
static kt_job job_for(const kt_queue *queue, size_t index, const kt_job *runner, kt_arena *arena,
                      keytrim_error *error) {
    kt_job job = {
        .arena = arena, .error = error, .pool = queue->job->pool, .depth = queue->job->depth + 1};
    if (runner) {
        job.progress = runner->progress;
        job.user = runner->user;
        job.progress_span = runner == queue->job ? runner->progress_span / (double)queue->count : 0;
        job.progress_start = runner->progress_start + job.progress_span * (double)index;
    }
    return job;
}

typedef struct task_run {
    const kt_queue *queue;
    size_t index;
    kt_job job;
} task_run;

static void run_task(void *context) {
    task_run *run = context;
    kt_job_progress(&run->job, 0);
    run->queue->task(&run->job, run->queue->context, run->index);
}

/* Runs a queue's next task, for which time it lets go of the mutex. */
static void run_next(kt_pool *pool, kt_queue *queue, const kt_job *runner) {
    const size_t index = queue->next++;
    if (queue->next == queue->count) {
        close_queue(pool, queue);
    }
    queue->running++;
    kt_arena arena = kt_arena_make(&queue->arena.allocator);
    kt_mutex_unlock(&pool->mutex);

    keytrim_error error;
    task_run run = {queue, index, job_for(queue, index, runner, &arena, &error)};
    const keytrim_status unwound = kt_guard(run_task, &run);

    kt_mutex_lock(&pool->mutex);
    kt_arena_adopt(&queue->arena, &arena);
    if (unwound && index < queue->failed_task) {
        queue->failed_task = index;
        queue->error = error;
        queue->unwound = unwound;
        close_queue(pool, queue);
    }
    if (!--queue->running && queue->next == queue->count && runner != queue->job) {
        pool->events++;
        kt_condition_wake_all(&pool->for_owners);
    }
}

/* The oldest queue at or below a depth. An owner takes on no outer task, which might keep it for
 * far longer than it has to wait. */
static kt_queue *find_work(const kt_pool *pool, uint32_t depth) {
    kt_queue *queue = pool->queues;
    while (queue && queue->job->depth < depth) {
        queue = queue->newer;
    }
    return queue;
}

static void work(void *argument) {
    kt_pool *pool = argument;
    kt_mutex_lock(&pool->mutex);
    while (!pool->stopping) {
        if (pool->queues) {
            run_next(pool, pool->queues, NULL);
        } else {
            pool->idle_count++;
            if (!saw_event(pool)) {
                kt_condition_wait(&pool->for_idle, &pool->mutex);
            }
            pool->idle_count--;
        }
    }
    kt_mutex_unlock(&pool->mutex);
}

static void open_queue(kt_pool *pool, kt_queue *queue) {
    kt_queue **link = &pool->queues;
    while (*link) {
        link = &(*link)->newer;
    }
    *link = queue;
    pool->events++;
    kt_condition_wake_all(&pool->for_owners);
    for (size_t helper = 0; helper + 1 < queue->count; helper++) {
        if (helper < pool->idle_count) {
            kt_condition_wake_one(&pool->for_idle);
        } else if (pool->worker_count == pool->most_workers) {
            break;
        } else if (kt_thread_start(&pool->workers[pool->worker_count], work, pool)) {
            pool->worker_count++;
        } else {
            pool->most_workers = pool->worker_count;
        }
    }
}

void kt_job_each(kt_job *job, size_t count, kt_task_fn task, void *context) {
    kt_queue queue = {.job = job,
                      .task = task,
                      .context = context,
                      .count = count,
                      .failed_task = SIZE_MAX,
                      .arena = kt_arena_make(&job->arena->allocator)};
    kt_pool *pool = job->pool;
    if (!pool || count < 2) {
        for (size_t index = 0; index < count; index++) {
            kt_job own = job_for(&queue, index, job, job->arena, job->error);
            kt_job_progress(&own, 0);
            task(&own, context, index);
        }
        return;
    }
    kt_mutex_lock(&pool->mutex);
    open_queue(pool, &queue);
    while (queue.next < count || queue.running) {
        kt_queue *next = queue.next < count ? &queue : find_work(pool, job->depth);
        if (next) {
            run_next(pool, next, job);
        } else if (!saw_event(pool)) {
            kt_condition_wait(&pool->for_owners, &pool->mutex);
        }
    }
    kt_mutex_unlock(&pool->mutex);
    kt_arena_adopt(job->arena, &queue.arena);
    if (queue.unwound) {
        *job->error = queue.error;
        kt_unwind(queue.unwound);
    }
}

kt_pool *kt_pool_start(kt_pool *pool, uint32_t threads) {
    if (threads < 2) {
        return NULL;
    }
    *pool = (kt_pool){.most_workers = (threads < KT_MOST_THREADS ? threads : KT_MOST_THREADS) - 1};
    kt_mutex_start(&pool->mutex);
    kt_condition_start(&pool->for_idle);
    kt_condition_start(&pool->for_owners);
    return pool;
}

void kt_pool_stop(kt_pool *pool) {
    if (!pool) {
        return;
    }
    kt_mutex_lock(&pool->mutex);
    pool->stopping = true;
    pool->events++;
    kt_condition_wake_all(&pool->for_idle);
    kt_mutex_unlock(&pool->mutex);
    for (uint32_t i = 0; i < pool->worker_count; i++) {
        kt_thread_join(&pool->workers[i]);
    }
}
