/* Progress, warnings, and a queue of tasks that threads take in order. */
#include "base/job.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"

/* ---- Threads on POSIX and Windows */

#if defined(_WIN32)
#include <process.h>
#include <windows.h>

static unsigned __stdcall enter(void *argument) {
    const kt_thread *thread = argument;
    thread->run(thread->argument);
    return 0;
}

static bool start(kt_thread *thread) {
    thread->handle = (void *)_beginthreadex(NULL, 0, enter, thread, 0, NULL);
    return thread->handle != NULL;
}

void kt_thread_join(kt_thread *thread) {
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
}

#elif defined(__wasm__)

/* WebAssembly has threads only by its host. A module with such a host defines these two anew. */
#pragma weak kt_thread_start
#pragma weak kt_thread_join

static bool start(kt_thread *thread) {
    (void)thread;
    return false;
}

void kt_thread_join(kt_thread *thread) {
    (void)thread;
}

#else

static void *enter(void *argument) {
    const kt_thread *thread = argument;
    thread->run(thread->argument);
    return NULL;
}

static bool start(kt_thread *thread) {
    return pthread_create(&thread->handle, NULL, enter, thread) == 0;
}

void kt_thread_join(kt_thread *thread) {
    pthread_join(thread->handle, NULL);
}

#endif

bool kt_thread_start(kt_thread *thread, void (*run)(void *argument), void *argument) {
    thread->run = run;
    thread->argument = argument;
    return start(thread);
}

/* ---- Jobs */

enum { MOST_THREADS = 256 };

bool kt_job_progress(kt_job *job, double done) {
    assert(job->error && done >= 0 && done <= 1);
    if (job->progress &&
        !job->progress(job->user, job->progress_start + done * job->progress_span)) {
        return kt_fail(job->error, KEYTRIM_ERROR_CANCELLED, "cancelled");
    }
    return true;
}

bool kt_job_warn(kt_job *job, const char *code, const char *format, ...) {
    char text[sizeof job->error->message];
    char printable[sizeof text];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    kt_text_printable(printable, sizeof printable, text);

    const char *copy = kt_copy_text(job->arena, printable, strlen(printable));
    kt_warning *warnings = copy ? kt_grow(job->arena, job->warnings, &job->warning_capacity,
                                          job->warning_count + 1, sizeof *warnings)
                                : NULL;
    if (!warnings) {
        return kt_fail_memory(job->error);
    }
    job->warnings = warnings;
    warnings[job->warning_count++] = (kt_warning){code, copy};
    return true;
}

typedef struct queue {
    kt_task_fn task;
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_bool stopped;
} queue;

typedef struct worker {
    queue *queue;
    kt_job *reporter; /* set for the calling thread alone */
    kt_arena arena;
    keytrim_error error;
    size_t failed_task; /* SIZE_MAX if none */
    kt_thread thread;
    bool started;
} worker;

static void work(void *argument) {
    worker *self = argument;
    queue *tasks = self->queue;
    while (!atomic_load(&tasks->stopped)) {
        const size_t index = atomic_fetch_add(&tasks->next, 1);
        if (index >= tasks->count) {
            break;
        }
        kt_job job = {.arena = &self->arena, .error = &self->error, .threads = 1};
        if (self->reporter) {
            const double step = self->reporter->progress_span / (double)tasks->count;
            job.progress = self->reporter->progress;
            job.user = self->reporter->user;
            job.progress_start = self->reporter->progress_start + step * (double)index;
            job.progress_span = step;
        }
        if (!kt_job_progress(&job, 0) || !tasks->task(&job, tasks->context, index)) {
            self->failed_task = index;
            atomic_store(&tasks->stopped, true);
        }
    }
}

bool kt_job_run(kt_job *job, size_t count, kt_task_fn task, void *context) {
    size_t threads = job->threads < MOST_THREADS ? job->threads : MOST_THREADS;
    threads = threads < count ? threads : count;
    threads = threads ? threads : 1;
    worker *workers = kt_alloc(job->arena, threads, sizeof *workers);
    if (!workers) {
        return kt_fail_memory(job->error);
    }
    queue tasks = {.task = task, .context = context, .count = count};
    for (size_t i = 0; i < threads; i++) {
        workers[i] =
            (worker){.queue = &tasks, .arena = kt_job_scratch(job), .failed_task = SIZE_MAX};
    }
    workers[0].reporter = job;
    for (size_t i = 1; i < threads; i++) {
        workers[i].started = kt_thread_start(&workers[i].thread, work, &workers[i]);
    }
    work(&workers[0]);

    size_t failed_task = SIZE_MAX;
    for (size_t i = 0; i < threads; i++) {
        if (workers[i].started) {
            kt_thread_join(&workers[i].thread);
        }
        kt_arena_adopt(job->arena, &workers[i].arena);
        if (workers[i].failed_task < failed_task) {
            failed_task = workers[i].failed_task;
            *job->error = workers[i].error;
        }
    }
    kt_release(job->arena, workers);
    return failed_task == SIZE_MAX;
}
