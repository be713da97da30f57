/* The system's own calls behind base/thread.h. */
#define _GNU_SOURCE
#include "base/thread.h"

#include <stddef.h>

#if defined(_WIN32)
#include <process.h>
#include <windows.h>

_Static_assert(sizeof(SRWLOCK) == sizeof(kt_mutex) &&
                   sizeof(CONDITION_VARIABLE) == sizeof(kt_condition),
               "each is one pointer");

static unsigned __stdcall enter(void *argument) {
    const kt_thread *thread = argument;
    thread->run(thread->argument);
    return 0;
}

bool kt_thread_start(kt_thread *thread, void (*run)(void *argument), void *argument) {
    *thread = (kt_thread){.run = run, .argument = argument};
    thread->handle = (void *)_beginthreadex(NULL, 0, enter, thread, 0, NULL);
    return thread->handle != NULL;
}

void kt_thread_join(kt_thread *thread) {
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
}

void kt_mutex_start(kt_mutex *mutex) {
    InitializeSRWLock((SRWLOCK *)mutex);
}

void kt_mutex_lock(kt_mutex *mutex) {
    AcquireSRWLockExclusive((SRWLOCK *)mutex);
}

void kt_mutex_unlock(kt_mutex *mutex) {
    ReleaseSRWLockExclusive((SRWLOCK *)mutex);
}

void kt_condition_start(kt_condition *condition) {
    InitializeConditionVariable((CONDITION_VARIABLE *)condition);
}

void kt_condition_wait(kt_condition *condition, kt_mutex *mutex) {
    SleepConditionVariableSRW((CONDITION_VARIABLE *)condition, (SRWLOCK *)mutex, INFINITE, 0);
}

void kt_condition_wake_one(kt_condition *condition) {
    WakeConditionVariable((CONDITION_VARIABLE *)condition);
}

void kt_condition_wake_all(kt_condition *condition) {
    WakeAllConditionVariable((CONDITION_VARIABLE *)condition);
}

#elif defined(__wasm__)

#define REPLACEABLE __attribute__((weak))
#pragma clang diagnostic ignored "-Wunused-parameter"

REPLACEABLE bool kt_thread_start(kt_thread *thread, void (*run)(void *argument), void *argument) {
    return false;
}

REPLACEABLE void kt_thread_join(kt_thread *thread) {
}
REPLACEABLE void kt_mutex_start(kt_mutex *mutex) {
}
REPLACEABLE void kt_mutex_lock(kt_mutex *mutex) {
}
REPLACEABLE void kt_mutex_unlock(kt_mutex *mutex) {
}
REPLACEABLE void kt_condition_start(kt_condition *condition) {
}
REPLACEABLE void kt_condition_wait(kt_condition *condition, kt_mutex *mutex) {
}
REPLACEABLE void kt_condition_wake_one(kt_condition *condition) {
}
REPLACEABLE void kt_condition_wake_all(kt_condition *condition) {
}

#else

/* Linux tends to queue a new thread behind its maker, for milliseconds, when the other cores are
 * asleep. So it is moved to one of those, and then let go. */
static void move_away(pthread_t thread) {
#ifdef __linux__
    cpu_set_t cores;
    const int own = sched_getcpu();
    if (own >= 0 && sched_getaffinity(0, sizeof cores, &cores) == 0) {
        cpu_set_t others = cores;
        CPU_CLR((size_t)own, &others);
        (void)pthread_setaffinity_np(thread, sizeof others, &others);
        (void)pthread_setaffinity_np(thread, sizeof cores, &cores);
    }
#else
    (void)thread;
#endif
}

static void *enter(void *argument) {
    const kt_thread *thread = argument;
    thread->run(thread->argument);
    return NULL;
}

bool kt_thread_start(kt_thread *thread, void (*run)(void *argument), void *argument) {
    *thread = (kt_thread){.run = run, .argument = argument};
    const bool started = pthread_create(&thread->handle, NULL, enter, thread) == 0;
    if (started) {
        move_away(thread->handle);
    }
    return started;
}

void kt_thread_join(kt_thread *thread) {
    pthread_join(thread->handle, NULL);
}

void kt_mutex_start(kt_mutex *mutex) {
    pthread_mutex_init(mutex, NULL);
}

void kt_mutex_lock(kt_mutex *mutex) {
    pthread_mutex_lock(mutex);
}

void kt_mutex_unlock(kt_mutex *mutex) {
    pthread_mutex_unlock(mutex);
}

void kt_condition_start(kt_condition *condition) {
    pthread_cond_init(condition, NULL);
}

void kt_condition_wait(kt_condition *condition, kt_mutex *mutex) {
    pthread_cond_wait(condition, mutex);
}

void kt_condition_wake_one(kt_condition *condition) {
    pthread_cond_signal(condition);
}

void kt_condition_wake_all(kt_condition *condition) {
    pthread_cond_broadcast(condition);
}

#endif
