/* keytrim_trim_curves, and playing the curves that it takes. */
#include "support/unit.h"

#include <math.h>
#include <string.h>

#include "measure/curve_error.h"

/* Laid out like Unity's Keyframe. */
typedef struct keyframe {
    float time;
    float value;
    float in_slope;
    float out_slope;
    int32_t weighted_mode;
    float in_weight;
    float out_weight;
} keyframe;

static keytrim_curve curve_of(const keyframe *keys, size_t count) {
    return (keytrim_curve){.struct_size = sizeof(keytrim_curve),
                           .key_count = count,
                           .stride = sizeof *keys,
                           .times = &keys->time,
                           .values = &keys->value,
                           .in_slopes = &keys->in_slope,
                           .out_slopes = &keys->out_slope,
                           .in_weights = &keys->in_weight,
                           .out_weights = &keys->out_weight,
                           .weighted_modes = &keys->weighted_mode};
}

static keytrim_curve wave(kt_arena *arena, size_t count, float phase) {
    keyframe *keys = kt_alloc(arena, count, sizeof *keys);
    for (size_t i = 0; i < count; i++) {
        const float time = (float)i / 30;
        keys[i] = (keyframe){time, sinf(time + phase), cosf(time + phase),
                             .out_slope = cosf(time + phase)};
    }
    return curve_of(keys, count);
}

static keytrim_options options_with(const keytrim_curve_rule *rule) {
    keytrim_options options;
    keytrim_options_init(&options, sizeof options);
    options.curve_rules = rule;
    options.curve_rule_count = rule ? 1 : 0;
    return options;
}

static keytrim_result *trim(const keytrim_curve *curves, size_t count,
                            const keytrim_options *options) {
    const keytrim_curve_clip clip = {sizeof clip, "Take", curves, count, .sample_rate = 10};
    keytrim_result *result = NULL;
    assert_int_equal(keytrim_trim_curves(&clip, options, &result, NULL), KEYTRIM_OK);
    return result;
}

static void assert_indices(const keytrim_result *result, size_t index, const char *digits) {
    const keytrim_trimmed_curve *curve = keytrim_result_curve(result, index);
    assert_int_equal(curve->key_count, strlen(digits));
    for (size_t i = 0; i < curve->key_count; i++) {
        assert_int_equal(curve->indices[i], digits[i] - '0');
        assert_int_equal(curve->refitted[i], 0);
    }
}

static double play(const keytrim_trimmed_curve *trimmed, double time) {
    const kt_curve curve = {1,
                            (uint32_t)trimmed->key_count,
                            trimmed->times,
                            trimmed->values,
                            .in_slopes = trimmed->in_slopes,
                            .out_slopes = trimmed->out_slopes};
    double value = 0;
    kt_curve_sample(&curve, time, &value);
    return value;
}

static const keyframe flat[] = {
    {.time = 0, .value = 1}, {.time = 1, .value = 1}, {.time = 2, .value = 1}};

static void one_curve_keeps_the_length(void **state) {
    (void)state;
    keytrim_curve curves[] = {curve_of(flat, 3), curve_of(flat, 3), curve_of(flat, 2),
                              curve_of(flat, 0)};
    curves[2].post_wrap = KEYTRIM_WRAP_LOOP;
    keytrim_result *result = trim(curves, COUNT_OF(curves), NULL);
    assert_indices(result, 0, "0");
    assert_indices(result, 1, "02");
    assert_indices(result, 2, "01");
    assert_indices(result, 3, "");
    assert_null(keytrim_result_curve(result, 4));
    assert_int_equal(keytrim_result_summary(result)->before->keys, 8);
    assert_int_equal(keytrim_result_summary(result)->after->keys, 5);
    assert_false(keytrim_result_summary(result)->lossy);
    keytrim_result_free(result);
}

static void a_reference_curve_lasts_one_more_frame(void **state) {
    (void)state;
    static const float times[] = {0, 0.5F, 1, 1.5F, 1.95F};
    static const int64_t objects[] = {7, 7, 7, 7 + (1LL << 40), 7 + (1LL << 40)};
    static const float early[] = {0, 0.5F, 1, 1.5F, 1.85F};
    keytrim_curve curves[] = {{sizeof *curves, .kind = KEYTRIM_CURVE_REFERENCE, .key_count = 5,
                               .times = times, .objects = objects},
                              curve_of(flat, 3)};
    keytrim_result *result = trim(curves, 2, NULL);
    assert_indices(result, 0, "0234");
    assert_indices(result, 1, "02");
    assert_null(keytrim_result_curve(result, 0)->values);
    keytrim_result_free(result);

    curves[0].times = early;
    result = trim(curves, 2, NULL);
    assert_indices(result, 0, "023");
    keytrim_result_free(result);
}

static void packed_vectors_go_whole_or_not_at_all(void **state) {
    (void)state;
    static const float times[] = {0, 1, 2, 3};
    static const float values[] = {1, 2, 1, 2, 1, 2, 1, 3};
    static const float slopes[8];
    const keytrim_curve curve = {sizeof curve,        .width = 2,       .key_count = 4,
                                 .times = times,      .values = values, .in_slopes = slopes,
                                 .out_slopes = slopes};
    keytrim_result *result = trim(&curve, 1, NULL);
    assert_indices(result, 0, "023");
    assert_memory_equal(keytrim_result_curve(result, 0)->values, values + 2, 6 * sizeof *values);
    keytrim_result_free(result);
}

static void only_enabled_weights_count(void **state) {
    (void)state;
    keyframe keys[] = {{.out_slope = 0.00009F, .out_weight = 1}, {.time = 0.5F}, {.time = 1}};
    const keytrim_curve curve = curve_of(keys, 3);
    for (int32_t mode = 0; mode < 4; mode++) {
        keys[0].weighted_mode = mode;
        keytrim_result *result = trim(&curve, 1, NULL);
        assert_indices(result, 0, mode & 2 ? "012" : "02");
        keytrim_result_free(result);
    }
}

static void components_share_a_distance(void **state) {
    kt_arena *arena = ((kt_job *)*state)->arena;
    static const char *const attributes[] = {"m_LocalPosition.z", "m_LocalPosition.x",
                                             "m_LocalPosition.y"};
    keytrim_curve curves[3];
    for (size_t c = 0; c < 3; c++) {
        curves[c] = wave(arena, 301, 0);
        curves[c].attribute = attributes[c];
    }
    const keytrim_options options =
        options_with(&(keytrim_curve_rule){NULL, 0.01, KEYTRIM_UNIT_METRES});
    keytrim_result *result = trim(curves, 3, &options);
    const keytrim_trimmed_curve *trimmed = keytrim_result_curve(result, 1);
    double largest = 0;
    for (int step = 0; step <= 10000; step++) {
        largest = fmax(largest, sqrt(3) * fabs(play(trimmed, step * 0.001) - sin(step * 0.001)));
    }
    assert_in_range(trimmed->key_count, 3, 8);
    assert_int_equal(trimmed->refitted[1], 1);
    assert_true(largest <= 0.01 && fabs(trimmed->error - largest) < 1e-5);
    assert_true(keytrim_result_summary(result)->curve.error == trimmed->error);
    keytrim_result_free(result);
}

static void clip_globs_and_time_rules_apply(void **state) {
    (void)state;
    const keytrim_curve curve = curve_of(flat, 3);
    keytrim_options options = options_with(NULL);
    options.time_rules = &(keytrim_time_rule){"T*", 1};
    options.time_rule_count = 1;
    keytrim_result *result = trim(&curve, 1, &options);
    assert_indices(result, 0, "012");
    keytrim_result_free(result);

    options = options_with(NULL);
    options.clip_globs = &(const char *){"Other"};
    options.clip_glob_count = 1;
    options.allow_unmatched = true;
    result = trim(&curve, 1, &options);
    assert_indices(result, 0, "012");
    keytrim_result_free(result);
}

static void a_long_curve_keeps_its_bound(void **state) {
    kt_arena *arena = ((kt_job *)*state)->arena;
    enum { COUNT = 70000 };
    keyframe *keys = kt_alloc(arena, COUNT, sizeof *keys);
    for (size_t i = 0; i < COUNT; i++) {
        keys[i] = (keyframe){(float)i, (float)i / 4, 0.25F, .out_slope = 0.25F};
    }
    const keytrim_curve curve = curve_of(keys, COUNT);
    const keytrim_options options =
        options_with(&(keytrim_curve_rule){NULL, 0.001, KEYTRIM_UNIT_ABSOLUTE});
    keytrim_result *result = trim(&curve, 1, &options);
    assert_in_range(keytrim_result_curve(result, 0)->key_count, 2, 3);
    assert_true(fabs(play(keytrim_result_curve(result, 0), 66000) - 16500) <= 0.001);
    keytrim_result_free(result);
}

static void assert_refused(const keytrim_curve *curves, size_t count, keytrim_status status,
                           const char *message) {
    const keytrim_curve_clip clip = {sizeof clip, .curves = curves, .curve_count = count};
    keytrim_result *result = NULL;
    keytrim_error error;
    assert_int_equal(keytrim_trim_curves(&clip, NULL, &result, &error), status);
    assert_null(result);
    assert_non_null(strstr(error.message, message));
}

static void bad_arguments_name_their_curve(void **state) {
    (void)state;
    const keytrim_curve good = curve_of(flat, 3);
    keytrim_curve bad[] = {good, good, good, good, good, good, good};
    bad[0].struct_size = 0;
    bad[1].kind = (keytrim_curve_kind)9;
    bad[2].pre_wrap = (keytrim_wrap)3;
    bad[3].width = 5;
    bad[4].stride = 2;
    bad[5].out_slopes = NULL;
    bad[6].kind = KEYTRIM_CURVE_REFERENCE;
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_refused((keytrim_curve[]){good, bad[i]}, 2, KEYTRIM_ERROR_ARGUMENT, "curves[1]: ");
    }
    const keytrim_curve huge = curve_of(flat, (size_t)KT_CURVE_KEYS + 1);
    assert_refused(&huge, 1, KEYTRIM_ERROR_LIMIT, "more than 8388608 keys");
    assert_refused(NULL, 1, KEYTRIM_ERROR_ARGUMENT, "curves is NULL");
}

static void assert_plays(const kt_curve *curve, double time, double expected) {
    double value = 0;
    kt_curve_sample(curve, time, &value);
    assert_true(fabs(value - expected) < 1e-6);
}

static void curves_play_slopes_weights_steps_and_wraps(void **state) {
    (void)state;
    static const float times[] = {1, 3};
    static const float values[] = {0, 8};
    float slopes[] = {0, 0};
    kt_curve curve = {1, 2, times, values, .in_slopes = slopes, .out_slopes = slopes};
    assert_plays(&curve, 1.5, 1.25);
    assert_plays(&curve, 0, 0);
    assert_plays(&curve, 9, 8);
    curve.pre_wrap = KEYTRIM_WRAP_LOOP;
    curve.post_wrap = KEYTRIM_WRAP_PING_PONG;
    assert_plays(&curve, -0.5, 1.25);
    assert_plays(&curve, 4.5, 1.25);

    /* At parameter 0.5, weights of 1 and 0 have used 7/8 of the time. */
    curve.out_weights = (const float[]){1, 1};
    curve.in_weights = (const float[]){0, 0};
    assert_plays(&curve, 2.75, 4);
    slopes[0] = INFINITY;
    assert_plays(&curve, 2.99, 0);
    slopes[0] = -INFINITY;
    assert_plays(&curve, 1, 0);
    assert_plays(&curve, 1.01, 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_curve_keeps_the_length),
        cmocka_unit_test(a_reference_curve_lasts_one_more_frame),
        cmocka_unit_test(packed_vectors_go_whole_or_not_at_all),
        cmocka_unit_test(only_enabled_weights_count),
        job_test(components_share_a_distance),
        cmocka_unit_test(clip_globs_and_time_rules_apply),
        job_test(a_long_curve_keeps_its_bound),
        cmocka_unit_test(bad_arguments_name_their_curve),
        cmocka_unit_test(curves_play_slopes_weights_steps_and_wraps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
