#include "base/job.h"
#include "support/unit.h"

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
        job_test(tasks_report_the_first_failure),
        job_test(progress_can_cancel_tasks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
