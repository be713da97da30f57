/* What one call of the library carries along: its error, progress, warnings and threads. */
#ifndef KT_BASE_JOB_H
#define KT_BASE_JOB_H

#include "base/error.h"
#include "base/list.h"
#include "base/pool.h"

typedef struct kt_warning {
    const char *code; /* a literal that never changes; docs/reports.md lists them */
    const char *text;
} kt_warning;

typedef struct kt_warnings {
    kt_arena *arena;
    const char *subject; /* NULL, or what begins each new one and any error, such as "the rig: " */
    kt_warning *items;
    size_t count;
    size_t capacity;
} kt_warnings;

typedef struct kt_job {
    kt_arena *arena;      /* owns what a function returns; scratch goes in an arena of its own */
    keytrim_error *error; /* never NULL */
    kt_pool *pool;        /* NULL for one thread */
    uint32_t depth;       /* how many tasks it lies within */
    keytrim_progress_fn progress;
    void *user;
    /* The part of the whole call that the current step stands for. A span of 0 only polls. */
    double progress_start;
    double progress_span;
    kt_warnings *warnings; /* those of the whole call; NULL drops them */
} kt_job;

/* A job for the part of the current step between two shares of it, which allocates in `arena`. */
static inline kt_job kt_job_within(const kt_job *job, kt_arena *arena, double from, double to) {
    kt_job part = *job;
    part.arena = arena;
    part.progress_start += from * job->progress_span;
    part.progress_span *= to - from;
    return part;
}

/* Unwinds unless a step that sets the job's error has succeeded. */
static inline void kt_require(const kt_job *job, bool succeeded) {
    if (!succeeded) {
        kt_unwind(job->error->status);
    }
}

/* Reports that `done` (0 to 1) of the current step is done. Unwinds if the caller cancels. */
void kt_job_progress(kt_job *job, double done);

/* Adds a printable warning. */
void kt_job_warn(kt_job *job, const char *code, const char *format, ...) KT_PRINTF(3, 4);

/* One of many independent pieces of work. `job` is the task's own, and may run further tasks; what
 * it allocates in its arena passes to the caller's. Tasks give no warnings, whose order would
 * vary. */
typedef void (*kt_task_fn)(kt_job *job, void *context, size_t index);

/* Runs tasks 0 to `count` - 1, starting them in order, and reports progress between them. If some
 * unwind, so does this once the others have ended, with the error of the lowest. If a thread cannot
 * be started, the others do its work. */
void kt_job_each(kt_job *job, size_t count, kt_task_fn task, void *context);

#endif
