#include "support/unit.h"

#include <stdlib.h>

typedef struct fixture {
    kt_job job;
    kt_arena arena;
    keytrim_error error;
    kt_warnings warnings;
} fixture;

int job_setup(void **state) {
    fixture *made = calloc(1, sizeof *made);
    if (!made) {
        return -1;
    }
    made->warnings.arena = &made->arena;
    made->job = (kt_job){.arena = &made->arena, .error = &made->error, .warnings = &made->warnings};
    *state = made;
    return 0;
}

int job_teardown(void **state) {
    fixture *made = *state;
    kt_arena_clear(&made->arena);
    free(made);
    return 0;
}
