#include "base/text.h"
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

static void buffer_formats_long_text(void **state) {
    const kt_job *job = *state;
    kt_buffer buffer = {.arena = job->arena};
    kt_buffer_format(&buffer, "%400d|", 7);
    assert_int_equal(buffer.size, 401);
    assert_string_equal(buffer.data + 399, "7|");
    assert_false(kt_buffer_reserve(&buffer, SIZE_MAX));
    kt_buffer_text(&buffer, "more");
    assert_true(buffer.failed);
    assert_int_equal(buffer.size, 401);
}

static void text_cannot_drive_a_terminal(void **state) {
    (void)state;
    char out[40];
    kt_text_printable(out, sizeof out, "a\x1b[2J\xff\xc2\x9b\xc3\xa9");
    assert_string_equal(out, "a\\x1b[2J\\xff\\xc2\\x9b\xc3\xa9");
    kt_text_printable(out, 3, "a\xc3\xa9");
    assert_string_equal(out, "a");
}

static void json_strings_cannot_end_a_script(void **state) {
    const kt_job *job = *state;
    kt_buffer buffer = {.arena = job->arena};
    kt_buffer_json_string(&buffer, "</script>\"\n\xed\xa0\x80");
    assert_string_equal(buffer.data, "\"\\u003c/script>\\\"\\u000a\\ufffd\\ufffd\\ufffd\"");
}

enum { TASKS = 200, FIRST_FAILURE = 120 };

static bool square_or_fail(kt_job *job, void *context, size_t index) {
    size_t **squares = context;
    squares[index] = kt_copy(job->arena, &(size_t){index * index}, 1, sizeof index);
    return index < FIRST_FAILURE || kt_fail(job->error, KEYTRIM_ERROR_INVALID, "task %zu", index);
}

static void tasks_report_the_first_failure(void **state) {
    kt_job *job = *state;
    size_t *squares[TASKS] = {0};
    job->threads = 4;
    assert_false(kt_job_run(job, TASKS, square_or_fail, squares));
    assert_string_equal(job->error->message, "task 120");
    for (size_t i = 0; i < FIRST_FAILURE; i++) {
        assert_int_equal(*squares[i], i * i);
    }
}

static bool stop_halfway(void *user, double done) {
    (void)user;
    return done < 0.5;
}

static void progress_can_cancel_tasks(void **state) {
    kt_job *job = *state;
    size_t *squares[100] = {0};
    job->progress = stop_halfway;
    job->progress_span = 1;
    assert_false(kt_job_run(job, COUNT_OF(squares), square_or_fail, squares));
    assert_int_equal(job->error->status, KEYTRIM_ERROR_CANCELLED);
    assert_non_null(squares[48]);
    assert_null(squares[51]);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        job_test(arena_refuses_sizes_that_overflow), job_test(arena_grows_releases_and_adopts),
        job_test(buffer_formats_long_text),          job_test(text_cannot_drive_a_terminal),
        job_test(json_strings_cannot_end_a_script),  job_test(tasks_report_the_first_failure),
        job_test(progress_can_cancel_tasks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
