/* cmocka with the headers that it needs first, and helpers that every unit test can use. */
#ifndef KT_TESTS_UNIT_H
#define KT_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/job.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Fixtures that make a test's `*state` a kt_job, and free its arena afterwards. */
int job_setup(void **state);
int job_teardown(void **state);
#define job_test(function) cmocka_unit_test_setup_teardown(function, job_setup, job_teardown)

#endif
