#include <math.h>

#include "base/hash.h"
#include "reduce/track/lossless.h"
#include "support/chain.h"
#include "support/unit.h"

enum { KEYS = 601 };

typedef struct baked {
    float times[KEYS];
    float values[4 * KEYS];
    kt_track track;
} baked;

/* A translation along x, or a rotation about it by so many radians, at 60 keys a second. */
static void bake(baked *self, kt_path path, double (*curve)(double)) {
    const uint32_t width = path == KT_PATH_ROTATION ? 4 : 3;
    *self = (baked){0};
    self->track = float_track(path, width, KEYS, self->times, self->values);
    for (size_t k = 0; k < KEYS; k++) {
        const double x = curve((double)k / 60);
        self->times[k] = (float)k / 60;
        self->values[width * k] = (float)(width == 4 ? sin(x / 2) : x);
        self->values[width * k + width - 1] = width == 4 ? (float)cos(x / 2) : 0;
    }
}

static kt_track trimmed_for(void **state, kt_reduce_settings settings, const kt_track *track) {
    const kt_job *job = *state;
    return kt_lossless_reduce(job->arena, &settings, track);
}

static kt_track trimmed(void **state, const kt_track *track) {
    return trimmed_for(state, (kt_reduce_settings){.faithful_tangents = true}, track);
}

static double ramp(double time) {
    return time - 5;
}

static double faint(double time) {
    return 1e-12 * sin(3 * time);
}

static double noisy(double time) {
    return 1 + 4e-7 * sin(1e4 * time * time) + (time > 5 ? 1e-3 : 0);
}

static void a_line_through_zero_becomes_two_keys(void **state) {
    baked line;
    bake(&line, KT_PATH_TRANSLATION, ramp);
    const kt_track result = trimmed(state, &line.track);
    assert_int_equal(result.count, 2);
    assert_memory_equal(result.values + 3, kt_key_value(&line.track, KEYS - 1), 3 * sizeof(float));
}

static void tiny_motion_is_motion(void **state) {
    baked wave;
    bake(&wave, KT_PATH_TRANSLATION, faint);
    assert_int_equal(trimmed(state, &wave.track).count, KEYS);
}

static void a_spin_keeps_spans_that_nlerp_plays_alike(void **state) {
    baked spin;
    bake(&spin, KT_PATH_ROTATION, ramp);
    const kt_track result = trimmed(state, &spin.track);
    assert_in_range(result.count, 130, KEYS / 2);
    for (uint32_t k = 1; k < result.count; k++) {
        assert_true(result.times[k] - result.times[k - 1] < 0.08F);
    }
}

static void under_slerp_a_spin_keeps_what_slerp_needs(void **state) {
    baked spin;
    bake(&spin, KT_PATH_ROTATION, ramp);
    /* Ten radians, in spans of under half a turn. */
    const kt_reduce_settings settings = {.slerp_only = true};
    assert_in_range(trimmed_for(state, settings, &spin.track).count, 5, 6);
}

static void steps_that_ramp_keep_both_ends_of_a_run(void **state) {
    kt_track track = float_track(KT_PATH_PROPERTY, 1, 6, (const float[]){0, 1, 2, 3, 4, 5},
                                 (const float[]){0, 0, 0, 1, 1, 1});
    track.interpolation = KT_STEP;
    assert_int_equal(trimmed(state, &track).count, 3);
    track.steps_ramp = true;
    const kt_track result = trimmed(state, &track);
    assert_int_equal(result.count, 4);
    assert_memory_equal(result.times, ((const float[]){0, 2, 3, 5}), 4 * sizeof(float));
}

static void opposite_signs_are_one_rotation(void **state) {
    const kt_track track =
        float_track(KT_PATH_ROTATION, 4, 3, (const float[]){0, 1, 2},
                    (const float[]){0.6F, 0, 0, 0.8F, -0.6F, 0, 0, -0.8F, 0.6F, 0, 0, 0.8F});
    assert_int_equal(trimmed(state, &track).count, 2);
    assert_true(kt_lossless_holds(&track, track.values));
}

static void noise_at_the_threshold_settles_in_one_run(void **state) {
    baked noise;
    bake(&noise, KT_PATH_TRANSLATION, noisy);
    const kt_track once = trimmed(state, &noise.track);
    assert_in_range(once.count, 3, KEYS - 1);
    assert_int_equal(trimmed(state, &once).count, once.count);
    for (size_t k = 0; k < KEYS; k++) {
        float value[3];
        kt_track_sample(&once, noise.times[k], value);
        assert_float_equal(value[0], noise.values[3 * k], 2e-6F);
    }
}

static void pinned_and_frozen_keys_stay(void **state) {
    baked line;
    bake(&line, KT_PATH_TRANSLATION, ramp);
    line.track.pinned = (const uint32_t[]){0, 60, 61};
    line.track.pinned_count = 3;
    const kt_track result = trimmed(state, &line.track);
    assert_int_equal(result.count, 4);
    assert_float_equal(result.times[1], 1, 0);
    line.track.frozen = true;
    assert_int_equal(trimmed(state, &line.track).count, KEYS);
}

static void cubic_keys_go_only_where_the_tangents_agree(void **state) {
    /* t squared, with its slopes. */
    float values[] = {0, 0, 0, 2, 1, 2, 4, 4, 4};
    kt_track track = float_track(KT_PATH_PROPERTY, 1, 3, (const float[]){0, 1, 2}, values);
    track.interpolation = KT_CUBIC;
    assert_int_equal(trimmed(state, &track).count, 2);
    assert_int_equal(trimmed_for(state, (kt_reduce_settings){0}, &track).count, 3);
    values[5] = 2.01F;
    assert_int_equal(trimmed(state, &track).count, 3);
}

/* From -1 to 1. */
static double draw(uint64_t *random) {
    *random = kt_hash_word(*random, 1);
    return (double)(*random >> 11) * 0x1p-52 - 1;
}

/* A steady motion at uneven times, with noise about as large as the rounding. */
static void bake_near_the_threshold(baked *self, kt_path path, uint64_t *random) {
    bake(self, path, ramp);
    const size_t width = self->track.width;
    const double speed = pow(10, 2 * draw(random) - 1.5);
    const double noise = pow(10, draw(random) - 6.3);
    for (size_t k = 0; k < KEYS; k++) {
        self->times[k] += (float)(0.008 * draw(random));
        const double angle = speed * self->times[k] / 2;
        const double length = width == 4 ? 1 + 1.5e-5 * draw(random) : 1;
        const double exact[] = {width == 4 ? 0.6 * sin(angle) : angle,
                                width == 4 ? 0.8 * sin(angle) : 1, 0, cos(angle)};
        for (size_t c = 0; c < width; c++) {
            self->values[k * width + c] = (float)(length * exact[c] + noise * draw(random));
        }
    }
}

static void no_key_that_could_go_is_taken_for_a_bend(void **state) {
    (void)state;
    uint64_t random = 7;
    size_t bend_count = 0;
    size_t spare_count = 0;
    for (uint32_t round = 0; round < 400; round++) {
        baked noisy_track;
        bool bends[KEYS] = {false};
        bake_near_the_threshold(&noisy_track, round % 2 ? KT_PATH_ROTATION : KT_PATH_SCALE,
                                &random);
        kt_rounding rounding =
            kt_rounding_of(&(kt_reduce_settings){.slerp_only = round % 3 == 0}, &noisy_track.track);
        KT_DISPATCH(kt_mark_bends)(&rounding, round % 11, KEYS - 1, bends);
        for (uint32_t k = 0; k + 2 < KEYS; k++) {
            const bool spare = kt_rounding_spans(&rounding, k, k + 2);
            assert_false(bends[k] && (spare || k < round % 11));
            bend_count += bends[k];
            spare_count += spare;
        }
    }
    assert_true(bend_count > 10000 && spare_count > 10000);
}

static bool reaches_a_million(void *context, uint32_t first, uint32_t last) {
    (void)first;
    ++*(int *)context;
    return last <= 1000000;
}

static void long_runs_take_few_tests(void **state) {
    (void)state;
    int tests = 0;
    assert_int_equal(kt_keys_reach(0, 0, UINT32_MAX - 1, reaches_a_million, &tests), 1000000);
    assert_in_range(tests, 20, 45);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        job_test(a_line_through_zero_becomes_two_keys),
        job_test(tiny_motion_is_motion),
        job_test(a_spin_keeps_spans_that_nlerp_plays_alike),
        job_test(under_slerp_a_spin_keeps_what_slerp_needs),
        job_test(steps_that_ramp_keep_both_ends_of_a_run),
        job_test(opposite_signs_are_one_rotation),
        job_test(noise_at_the_threshold_settles_in_one_run),
        job_test(pinned_and_frozen_keys_stay),
        job_test(cubic_keys_go_only_where_the_tangents_agree),
        job_test(no_key_that_could_go_is_taken_for_a_bend),
        job_test(long_runs_take_few_tests),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
