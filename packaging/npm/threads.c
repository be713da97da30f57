/* Threads, mutexes and conditions for the command line under Node. A thread is a worker with its
 * own instance of the module, on memory that all share. Debian's C library for WebAssembly knows
 * nothing of threads; of what keytrim calls in it only malloc keeps state, so the linker puts a
 * lock on that.
 */
#include "base/thread.h"

#ifdef __wasm__
#include <limits.h>
#include <stdatomic.h>
#include <stdlib.h>

/* Supplied by package/cli.js. WebAssembly has an instruction to wait, but the code that Node 20
 * first makes of it overwrites a local variable. */
void host_wait(atomic_int *word, int value); /* sleeps unless the word has changed from `value` */
void host_wake(atomic_int *word, int most_threads);

static bool replace(atomic_int *word, int old, int value) {
    return atomic_compare_exchange_strong(word, &old, value);
}

/* ---- Mutexes */

enum { UNLOCKED, LOCKED, AWAITED };

static void lock(atomic_int *word) {
    if (!replace(word, UNLOCKED, LOCKED)) {
        while (atomic_exchange(word, AWAITED) != UNLOCKED) {
            host_wait(word, AWAITED);
        }
    }
}

static void unlock(atomic_int *word) {
    if (atomic_exchange(word, UNLOCKED) == AWAITED) {
        host_wake(word, 1);
    }
}

void kt_mutex_start(kt_mutex *mutex) {
    atomic_init((atomic_int *)mutex, UNLOCKED);
}

void kt_mutex_lock(kt_mutex *mutex) {
    lock((atomic_int *)mutex);
}

void kt_mutex_unlock(kt_mutex *mutex) {
    unlock((atomic_int *)mutex);
}

/* ---- Conditions, each a count of the times that it has woken anyone */

void kt_condition_start(kt_condition *condition) {
    atomic_init((atomic_int *)condition, 0);
}

void kt_condition_wait(kt_condition *condition, kt_mutex *mutex) {
    const int wakings = atomic_load((atomic_int *)condition);
    kt_mutex_unlock(mutex);
    host_wait((atomic_int *)condition, wakings);
    kt_mutex_lock(mutex);
}

static void wake(kt_condition *condition, int most_threads) {
    atomic_fetch_add((atomic_int *)condition, 1);
    host_wake((atomic_int *)condition, most_threads);
}

void kt_condition_wake_one(kt_condition *condition) {
    wake(condition, 1);
}

void kt_condition_wake_all(kt_condition *condition) {
    wake(condition, INT_MAX);
}

/* ---- The heap. CMakeLists.txt has the linker send calls of X to __wrap_X. */

static atomic_int heap_lock;

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void __real_free(void *block);
void *__wrap_malloc(size_t size) __attribute__((export_name("malloc")));
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *block, size_t size);
void __wrap_free(void *block) __attribute__((export_name("free")));

static void *unlock_heap(void *block) {
    unlock(&heap_lock);
    return block;
}

void *__wrap_malloc(size_t size) {
    lock(&heap_lock);
    return unlock_heap(__real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size) {
    lock(&heap_lock);
    return unlock_heap(__real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size) {
    lock(&heap_lock);
    return unlock_heap(__real_realloc(block, size));
}

void __wrap_free(void *block) {
    lock(&heap_lock);
    __real_free(block);
    unlock(&heap_lock);
}

/* ---- Threads. A worker is slow to start, so it stays for the threads that follow. */

enum { IDLE, RESERVED, OFFERED, RUNNING, DONE };
enum { MOST_WORKERS = 64, STACK_SIZE = 1 << 20 };

typedef struct worker {
    atomic_int state;
    const kt_thread *thread;
    char *stack; /* NULL until the worker is started */
} worker;

static worker workers[MOST_WORKERS];

/* Supplied by package/cli.js. It soon calls `serve` in a new worker, with this stack. */
void host_start_worker(worker *self, char *stack_end);
void serve(worker *self);

void serve(worker *self) {
    for (;;) {
        if (replace(&self->state, OFFERED, RUNNING)) {
            self->thread->run(self->thread->argument);
            atomic_store(&self->state, DONE);
            host_wake(&self->state, INT_MAX);
        }
        const int state = atomic_load(&self->state);
        if (state != OFFERED) {
            host_wait(&self->state, state);
        }
    }
}

bool kt_thread_start(kt_thread *thread, void (*run)(void *argument), void *argument) {
    worker *self = workers;
    while (!replace(&self->state, IDLE, RESERVED)) {
        if (++self == workers + MOST_WORKERS) {
            return false;
        }
    }
    if (!self->stack) {
        self->stack = malloc(STACK_SIZE);
        if (!self->stack) {
            atomic_store(&self->state, IDLE);
            return false;
        }
        host_start_worker(self, self->stack + STACK_SIZE);
    }
    *thread = (kt_thread){run, argument, self};
    self->thread = thread;
    atomic_store(&self->state, OFFERED);
    host_wake(&self->state, INT_MAX);
    return true;
}

/* A thread that no worker has begun runs here, so a short job never waits for one to start. */
void kt_thread_join(kt_thread *thread) {
    worker *self = thread->handle;
    if (replace(&self->state, OFFERED, IDLE)) {
        thread->run(thread->argument);
        return;
    }
    while (!replace(&self->state, DONE, IDLE)) {
        host_wait(&self->state, RUNNING);
    }
}
#endif
