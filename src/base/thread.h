/* Threads on POSIX and Windows. WebAssembly has none, so starting one there fails. */
#ifndef KT_BASE_THREAD_H
#define KT_BASE_THREAD_H

#include <stdbool.h>

#if !defined(_WIN32) && !defined(__wasm__)
#include <pthread.h>
#endif

typedef struct kt_thread {
    void (*run)(void *argument);
    void *argument;
#if defined(_WIN32)
    void *handle;
#elif !defined(__wasm__)
    pthread_t handle;
#endif
} kt_thread;

/* `thread` must stay where it is until the thread that started it has joined it. */
bool kt_thread_start(kt_thread *thread, void (*run)(void *argument), void *argument);
void kt_thread_join(kt_thread *thread);

#endif
