#include "support/unit.h"

#include "base/table.h"

static void equal_keys_keep_their_first_number_as_the_set_grows(void **state) {
    enum { COUNT = 5000 };
    const kt_job *job = *state;
    kt_table set = {.arena = job->arena};
    for (uint32_t round = 0; round < 2; round++) {
        for (uint32_t i = 0; i < COUNT; i++) {
            const char *text = i % 2 ? "odd" : "one";
            const kt_table_key key = {{i / 2}, kt_copy_text(job->arena, text, 3), 3};
            assert_int_equal(kt_table_number(&set, &key, round * COUNT + i), i);
        }
    }
    assert_int_equal(set.count, COUNT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        job_test(equal_keys_keep_their_first_number_as_the_set_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
