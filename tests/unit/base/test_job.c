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
    kt_pool pool;
    job->pool = kt_pool_start(&pool, 4);
    assert_false(kt_job_run(job, TASKS, square_or_fail, squares));
    kt_pool_stop(job->pool);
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

/* A tree of tasks, whose leaves count themselves. */
enum { BRANCHES = 4, LEVELS = 4, LEAVES = 256 };

static bool branch(kt_job *job, void *context, size_t index) {
    (void)index;
    if (job->depth < LEVELS) {
        return kt_job_run(job, BRANCHES, branch, context);
    }
    atomic_fetch_add((atomic_int *)context, 1);
    return kt_alloc(job->arena, 1, 1) != NULL;
}

static void tasks_can_run_tasks(void **state) {
    kt_job *job = *state;
    for (uint32_t threads = 1; threads <= 2 * BRANCHES; threads++) {
        kt_pool pool;
        atomic_int leaves = 0;
        job->pool = kt_pool_start(&pool, threads);
        assert_true(kt_job_run(job, BRANCHES, branch, &leaves));
        kt_pool_stop(job->pool);
        assert_int_equal(atomic_load(&leaves), LEAVES);
    }
}

static bool poll_for_ever(kt_job *job, void *context, size_t index) {
    (void)context;
    (void)index;
    while (kt_job_progress(job, 1)) {
    }
    return false;
}

static bool stop_once_under_way(void *user, double done) {
    (void)done;
    return ++*(int *)user < 1000;
}

static void cancelling_reaches_the_other_threads(void **state) {
    kt_job *job = *state;
    kt_pool pool;
    int calls = 0;
    job->pool = kt_pool_start(&pool, 3);
    job->progress = stop_once_under_way;
    job->user = &calls;
    assert_false(kt_job_run(job, 3, poll_for_ever, NULL));
    kt_pool_stop(job->pool);
    assert_int_equal(job->error->status, KEYTRIM_ERROR_CANCELLED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        job_test(tasks_report_the_first_failure),
        job_test(progress_can_cancel_tasks),
        job_test(tasks_can_run_tasks),
        job_test(cancelling_reaches_the_other_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
