/* Guards by setjmp, or in WebAssembly by JavaScript's exceptions. */
#include "base/guard.h"

#include <stdio.h>

#ifdef __wasm__

/* Supplied by packaging/npm/package/instance.js. The first calls `enter_guard`. */
keytrim_status host_guard(void (*work)(void *context), void *context);
_Noreturn void host_unwind(keytrim_status cause);

__attribute__((export_name("enter_guard"))) void enter_guard(void (*work)(void *context),
                                                             void *context);

void enter_guard(void (*work)(void *context), void *context) {
    work(context);
}

keytrim_status kt_guard(void (*work)(void *context), void *context) {
    /* With a variable on the stack, returning resets the stack pointer past the frames left. */
    volatile keytrim_status cause = host_guard(work, context);
    return cause;
}

void kt_unwind(keytrim_status cause) {
    host_unwind(cause);
}

#else

#include <setjmp.h>
#include <stdlib.h>

typedef struct guard {
    jmp_buf landing;
    volatile keytrim_status cause;
} guard;

static _Thread_local guard *innermost;

keytrim_status kt_guard(void (*work)(void *context), void *context) {
    guard *const outer = innermost;
    guard own;
    own.cause = KEYTRIM_OK;
    innermost = &own;
    if (setjmp(own.landing) == 0) {
        work(context);
    }
    innermost = outer;
    return own.cause;
}

void kt_unwind(keytrim_status cause) {
    if (!innermost) {
        abort();
    }
    innermost->cause = cause;
    longjmp(innermost->landing, 1);
}

#endif

typedef struct attempt {
    bool (*work)(void *context);
    void *context;
    bool done;
} attempt;

static void run_attempt(void *context) {
    attempt *self = context;
    self->done = self->work(self->context);
}

bool kt_try(bool (*work)(void *context), void *context, keytrim_error *error) {
    attempt self = {work, context, false};
    const keytrim_status cause = kt_guard(run_attempt, &self);
    if (error && (cause == KEYTRIM_ERROR_MEMORY || cause == KEYTRIM_ERROR_CANCELLED)) {
        error->status = cause;
        (void)snprintf(error->message, sizeof error->message, "%s",
                       cause == KEYTRIM_ERROR_MEMORY ? "out of memory" : "cancelled");
    }
    return self.done;
}
