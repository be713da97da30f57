#define _GNU_SOURCE

#include "base/thread.h"

#include <stddef.h>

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

static bool start(kt_thread *thread) {
    (void)thread;
    return false;
}

void kt_thread_join(kt_thread *thread) {
    (void)thread;
}

#else

#ifdef __GLIBC__
#include <sched.h>

/* Linux often queues a new thread behind its creator for milliseconds, beside an idle core, and
 * that is all the time a lossless run has. So a thread starts on another of its creator's cores,
 * and is then free to use them all. */
static bool aim_elsewhere(pthread_attr_t *attributes) {
    cpu_set_t cores;
    const int own = sched_getcpu();
    if (own < 0 || sched_getaffinity(0, sizeof cores, &cores) != 0) {
        return false;
    }
    CPU_CLR((size_t)own, &cores);
    return CPU_COUNT(&cores) && pthread_attr_setaffinity_np(attributes, sizeof cores, &cores) == 0;
}

static void share_cores(pthread_t creator) {
    cpu_set_t cores;
    if (pthread_getaffinity_np(creator, sizeof cores, &cores) == 0) {
        (void)sched_setaffinity(0, sizeof cores, &cores);
    }
}
#else
static bool aim_elsewhere(pthread_attr_t *attributes) {
    (void)attributes;
    return false;
}

static void share_cores(pthread_t creator) {
    (void)creator;
}
#endif

static void *enter(void *argument) {
    const kt_thread *thread = argument;
    share_cores(thread->creator);
    thread->run(thread->argument);
    return NULL;
}

static bool start(kt_thread *thread) {
    pthread_attr_t attributes;
    bool started = false;
    thread->creator = pthread_self();
    if (pthread_attr_init(&attributes) == 0) {
        started = aim_elsewhere(&attributes) &&
                  pthread_create(&thread->handle, &attributes, enter, thread) == 0;
        pthread_attr_destroy(&attributes);
    }
    return started || pthread_create(&thread->handle, NULL, enter, thread) == 0;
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
