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
