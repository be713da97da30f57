/* Threads, mutexes and condition variables, on POSIX and Windows. In WebAssembly, starting a thread
 * fails and the rest does nothing, unless the module defines them anew. */
#ifndef KT_BASE_THREAD_H
#define KT_BASE_THREAD_H

#include <stdbool.h>

#if defined(_WIN32) || defined(__wasm__)
typedef void *kt_thread_handle;
typedef void *kt_mutex;
typedef void *kt_condition;
#else
#include <pthread.h>
typedef pthread_t kt_thread_handle;
typedef pthread_mutex_t kt_mutex;
typedef pthread_cond_t kt_condition;
#endif

typedef struct kt_thread {
    void (*run)(void *argument);
    void *argument;
    kt_thread_handle handle;
} kt_thread;

/* `thread` must stay where it is until the thread that started it has joined it. */
bool kt_thread_start(kt_thread *thread, void (*run)(void *argument), void *argument);
void kt_thread_join(kt_thread *thread);

/* Mutexes and conditions are started before use, and hold nothing that needs freeing. */
void kt_mutex_start(kt_mutex *mutex);
void kt_mutex_lock(kt_mutex *mutex);
void kt_mutex_unlock(kt_mutex *mutex);

/* The mutex is held for all but the first. A wait may end for no reason. */
void kt_condition_start(kt_condition *condition);
void kt_condition_wait(kt_condition *condition, kt_mutex *mutex);
void kt_condition_wake_one(kt_condition *condition);
void kt_condition_wake_all(kt_condition *condition);

#endif
