#include "base/arena.h"
#include "support/unit.h"

#include <stdlib.h>

static void overflow(void *arena) {
    (void)kt_alloc(arena, SIZE_MAX / 2, 4);
}

static void arena_refuses_sizes_that_overflow(void **state) {
    const kt_job *job = *state;
    assert_int_equal(kt_guard(overflow, job->arena), KEYTRIM_ERROR_MEMORY);
    assert_non_null(kt_alloc(job->arena, 0, 4));
}

typedef struct ration {
    int left;
    int live;
} ration;

static void *allocate(void *user, size_t size) {
    ration *self = user;
    if (self->left-- <= 0) {
        return NULL;
    }
    self->live++;
    return malloc(size);
}

static void release(void *user, void *block) {
    ((ration *)user)->live--;
    free(block);
}

/* Eight allocations, with one scratch arena freed and two left to their parents. */
static void use_scratch(void *arena) {
    kt_arena *outer = kt_scratch(arena);
    kt_arena *freed = kt_scratch(arena);
    (void)kt_alloc(kt_scratch(outer), 1, 1);
    (void)kt_alloc(kt_scratch(freed), 1, 1);
    (void)kt_alloc(outer, 1, 1);
    kt_scratch_free(freed);
    (void)kt_alloc(arena, 1, 1);
}

static void clearing_frees_the_scratch_that_an_unwinding_left(void **state) {
    (void)state;
    for (int allowed = 0; allowed <= 8; allowed++) {
        ration given = {allowed, 0};
        kt_arena arena = kt_arena_make(
            &(keytrim_allocator){.allocate = allocate, .release = release, .user = &given});
        assert_int_equal(kt_guard(use_scratch, &arena),
                         allowed < 8 ? KEYTRIM_ERROR_MEMORY : KEYTRIM_OK);
        kt_arena_clear(&arena);
        assert_int_equal(given.live, 0);
    }
}

static bool refuse_twice(void *error) {
    kt_arena arena = {0};
    assert_int_equal(kt_guard(overflow, &arena), KEYTRIM_ERROR_MEMORY);
    kt_refuse(error, KEYTRIM_ERROR_LIMIT, "after the inner guard");
}

static void an_unwinding_stops_at_the_innermost_guard(void **state) {
    const kt_job *job = *state;
    assert_false(kt_try(refuse_twice, job->error, job->error));
    assert_string_equal(job->error->message, "after the inner guard");
}

static void arena_grows_releases_and_adopts(void **state) {
    const kt_job *job = *state;
    kt_arena other = {0};
    size_t capacity = 0;
    int *numbers = NULL;
    for (int i = 0; i < 1000; i++) {
        numbers = kt_grow(&other, numbers, &capacity, (size_t)i + 1, sizeof *numbers);
        numbers[i] = i;
    }
    void *spare = kt_alloc(&other, 1, 1);
    kt_arena_adopt(job->arena, &other);
    kt_arena_clear(&other);
    kt_release(job->arena, spare);
    assert_int_equal(numbers[0] + numbers[999], 999);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        job_test(arena_refuses_sizes_that_overflow),
        job_test(arena_grows_releases_and_adopts),
        cmocka_unit_test(clearing_frees_the_scratch_that_an_unwinding_left),
        job_test(an_unwinding_stops_at_the_innermost_guard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
