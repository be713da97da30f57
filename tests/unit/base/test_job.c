#include "base/job.h"
#include "support/unit.h"

enum { TASKS = 200, FIRST_FAILURE = 120 };

static void square_or_fail(kt_job *job, void *context, size_t index) {
    size_t **squares = context;
    squares[index] = kt_copy(job->arena, &(size_t){index * index}, 1, sizeof index);
    if (index >= FIRST_FAILURE) {
        kt_refuse(job->error, KEYTRIM_ERROR_INVALID, "task %zu", index);
    }
}

typedef struct tasks {
    kt_job *job;
    size_t count;
    kt_task_fn task;
    void *context;
} tasks;

static void run_tasks(void *context) {
    const tasks *self = context;
    kt_job_each(self->job, self->count, self->task, self->context);
}

static void tasks_report_the_first_failure(void **state) {
    kt_job *job = *state;
    size_t *squares[TASKS] = {0};
    kt_pool pool;
    job->pool = kt_pool_start(&pool, 4);
    assert_int_equal(kt_guard(run_tasks, &(tasks){job, TASKS, square_or_fail, squares}),
                     KEYTRIM_ERROR_INVALID);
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
    assert_int_equal(kt_guard(run_tasks, &(tasks){job, COUNT_OF(squares), square_or_fail, squares}),
                     KEYTRIM_ERROR_CANCELLED);
    assert_non_null(squares[48]);
    assert_null(squares[51]);
}

/* A tree of tasks, whose leaves count themselves. */
enum { BRANCHES = 4, LEVELS = 4, LEAVES = 256 };

static void branch(kt_job *job, void *context, size_t index) {
    (void)index;
    if (job->depth < LEVELS) {
        kt_job_each(job, BRANCHES, branch, context);
    } else {
        atomic_fetch_add((atomic_int *)context, 1);
        (void)kt_alloc(job->arena, 1, 1);
    }
}

static void tasks_can_run_tasks(void **state) {
    kt_job *job = *state;
    for (uint32_t threads = 1; threads <= 2 * BRANCHES; threads++) {
        kt_pool pool;
        atomic_int leaves = 0;
        job->pool = kt_pool_start(&pool, threads);
        kt_job_each(job, BRANCHES, branch, &leaves);
        kt_pool_stop(job->pool);
        assert_int_equal(atomic_load(&leaves), LEAVES);
    }
}

static void poll_for_ever(kt_job *job, void *context, size_t index) {
    (void)context;
    (void)index;
    for (;;) {
        kt_job_progress(job, 1);
    }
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
    assert_int_equal(kt_guard(run_tasks, &(tasks){job, 3, poll_for_ever, NULL}),
                     KEYTRIM_ERROR_CANCELLED);
    kt_pool_stop(job->pool);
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
