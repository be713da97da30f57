#include "base/arena.h"
#include "support/unit.h"

static void arena_refuses_sizes_that_overflow(void **state) {
    const kt_job *job = *state;
    assert_null(kt_alloc(job->arena, SIZE_MAX / 2, 4));
    assert_non_null(kt_alloc(job->arena, 0, 4));
}

static void arena_grows_releases_and_adopts(void **state) {
    const kt_job *job = *state;
    kt_arena other = kt_job_scratch(job);
    size_t capacity = 0;
    int *numbers = NULL;
    for (int i = 0; i < 1000; i++) {
        numbers = kt_grow(&other, numbers, &capacity, (size_t)i + 1, sizeof *numbers);
        assert_non_null(numbers);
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
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
