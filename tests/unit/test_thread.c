#define _GNU_SOURCE

#include "support/unit.h"

#ifdef __GLIBC__
#include <sched.h>

static void note_cores(void *cores) {
    sched_getaffinity(0, sizeof(cpu_set_t), cores);
}

static void assert_cores_are_inherited(void) {
    cpu_set_t own;
    cpu_set_t seen = {0};
    kt_thread thread;
    note_cores(&own);
    assert_true(kt_thread_start(&thread, note_cores, &seen));
    kt_thread_join(&thread);
    assert_true(CPU_EQUAL(&own, &seen));
}

static void a_thread_may_use_all_its_creators_cores_and_no_others(void **state) {
    (void)state;
    assert_cores_are_inherited();
    cpu_set_t one = {0};
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_cores_are_inherited();
}
#else
static void a_thread_may_use_all_its_creators_cores_and_no_others(void **state) {
    (void)state;
    skip();
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_thread_may_use_all_its_creators_cores_and_no_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
