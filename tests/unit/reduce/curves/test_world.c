/* No input is known that outlasts the rounds, so the search is built here on rounds that give up.
 */
#include "support/unit.h"

#include <math.h>
#include <string.h>

#define kt_rounds_run run_failing_rounds
#include "reduce/curves/world.c" /* NOLINT(bugprone-suspicious-include) */
#undef kt_rounds_run

void kt_rounds_run(kt_job *job, kt_clip_pair *const *pairs, size_t pair_count,
                   const kt_round_steps *steps);

static bool gives_up;
static int violations; /* each at the same time */

void run_failing_rounds(kt_job *job, kt_clip_pair *const *pairs, size_t pair_count,
                        const kt_round_steps *steps) {
    for (int round = 0; round < violations; round++) {
        steps->fit(job, steps->context);
        assert_true(steps->constrain(job, steps->context, pairs[0],
                                     &(kt_violation){.time = 0.51F, .excess = 2}, gives_up));
    }
    kt_rounds_run(job, pairs, pair_count, steps);
}

enum { KEYS = 61 };

static keytrim_result *trim_sway(void) {
    float times[KEYS];
    float values[KEYS][3] = {{0}};
    float slopes[KEYS][3] = {{0}};
    for (size_t k = 0; k < KEYS; k++) {
        times[k] = (float)k / 30;
        values[k][0] = sinf(4 * times[k]);
        slopes[k][0] = 4 * cosf(4 * times[k]);
    }
    const keytrim_curve curve = {.struct_size = sizeof curve,
                                 .kind = KEYTRIM_CURVE_POSITION,
                                 .width = 3,
                                 .key_count = KEYS,
                                 .times = times,
                                 .values = values[0],
                                 .in_slopes = slopes[0],
                                 .out_slopes = slopes[0]};
    const keytrim_curve_clip clip = {sizeof clip, "Sway", &curve, 1, 30};
    const keytrim_rig rig = {
        .struct_size = sizeof rig, .node_count = 1, .parents = (const uint32_t[]){KEYTRIM_NO_NODE}};
    keytrim_options options;
    keytrim_options_init(&options, sizeof options);
    options.max_error = 0.005;
    keytrim_result *result = NULL;
    assert_int_equal(
        keytrim_trim_rig_curves(&rig, &clip, (const uint32_t[]){0}, &options, &result, NULL),
        KEYTRIM_OK);
    return result;
}

static void only_a_violation_that_outlasts_mending_tightens_the_search(void **state) {
    (void)state;
    gives_up = false;
    for (violations = 1; violations <= 2; violations++) {
        keytrim_result *result = trim_sway();
        assert_true(keytrim_result_curve(result, 0)->key_count < KEYS / 2);
        assert_int_equal(keytrim_result_summary(result)->world.error > 0.0025, violations == 1);
        assert_null(keytrim_result_warning(result, 0));
        keytrim_result_free(result);
    }
}

static void what_cannot_be_held_gets_its_keys_back(void **state) {
    (void)state;
    gives_up = true;
    violations = 1;
    keytrim_result *result = trim_sway();
    assert_int_equal(keytrim_result_curve(result, 0)->key_count, KEYS);
    assert_null(memchr(keytrim_result_curve(result, 0)->refitted, 1, KEYS));
    assert_true(keytrim_result_summary(result)->world.error == 0);
    assert_non_null(strstr(keytrim_result_warning(result, 0), "could not be held"));
    keytrim_result_free(result);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_violation_that_outlasts_mending_tightens_the_search),
        cmocka_unit_test(what_cannot_be_held_gets_its_keys_back)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
