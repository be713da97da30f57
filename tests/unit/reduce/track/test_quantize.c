#include <meshoptimizer.h>

#include "anim/math.h"
#include "reduce/track/quantize.h"
#include "support/unit.h"

typedef struct rounded {
    float ideal[4];
    float value[4];
    union {
        int16_t shorts[4];
        float floats[4];
    } stored;
} rounded;

static rounded round_one(kt_quantization quantization, int seed) {
    rounded made = {0};
    for (int c = 0; c < 4; c++) {
        made.ideal[c] = (float)sin(seed * 7.1 + c * c * (seed + 1.3));
    }
    const double scale = kt_quaternion_scale(made.ideal);
    for (int c = 0; c < 4; c++) {
        made.ideal[c] = (float)(made.ideal[c] * scale);
    }
    int32_t code[4];
    kt_quantization_round(&quantization, made.ideal, code);
    kt_quantization_value(&quantization, code, made.value);
    kt_quantization_store(&quantization, code, &made.stored);
    return made;
}

static void quaternions_decode_as_the_reference_filter_does(void **state) {
    (void)state;
    for (int seed = 0; seed < 1300; seed++) {
        const kt_quantization quantization = {.storage = KT_STORAGE_QUATERNION,
                                              .width = 4,
                                              .precision = KT_COARSEST_QUATERNION + seed % 13};
        rounded made = round_one(quantization, seed);
        const float sign = kt_quaternion_dot(made.ideal, made.value) < 0 ? -1 : 1;
        assert_int_equal(made.stored.shorts[3] | 3, (1 << quantization.precision) - 1);
        meshopt_decodeFilterQuat(&made.stored, 1, sizeof made.stored.shorts);
        for (int c = 0; c < 4; c++) {
            assert_float_equal(made.value[c] * 32767, made.stored.shorts[c], 1.01F);
            assert_float_equal(made.value[c] * sign, made.ideal[c],
                               (float)(2 * kt_quantization_step(&quantization)) + 2e-5F);
        }
    }
}

static void exponentials_decode_exactly(void **state) {
    (void)state;
    for (int seed = 0; seed < 250; seed++) {
        const kt_quantization quantization = {
            .storage = KT_STORAGE_EXPONENTIAL, .width = 4, .precision = seed % 25 - 2};
        rounded made = round_one(quantization, seed);
        meshopt_decodeFilterExp(&made.stored, 1, sizeof made.stored.floats);
        assert_memory_equal(made.value, made.stored.floats, sizeof made.value);
        assert_float_equal(made.value[1], made.ideal[1],
                           (float)kt_quantization_step(&quantization) / 2);
    }
}

static void grids_hold_any_rotation_within_a_step_about_any_origin(void **state) {
    (void)state;
    for (int seed = 0; seed < 600; seed++) {
        const float rest[] = {sinf((float)seed), cosf((float)(3 * seed)), 0.3F,
                              sinf((float)(7 * seed))};
        const float turn[] = {cosf((float)(5 * seed)), -0.2F, sinf((float)(2 * seed)),
                              cosf((float)seed)};
        kt_quantization grid = {
            .storage = KT_STORAGE_GRID, .width = 4, .precision = 20 + seed % 41, .turns = true};
        kt_quantization_center(&grid, rest);
        int32_t code[4];
        float value[4];
        kt_quantization_round(&grid, turn, code);
        kt_quantization_value(&grid, code, value);
        const double scale = copysign(kt_quaternion_scale(turn), kt_quaternion_dot(turn, value));
        assert_float_equal((float)kt_quaternion_dot(value, value), 1, 3e-7F);
        for (int c = 0; c < 4; c++) {
            assert_float_equal(value[c], (float)(turn[c] * scale),
                               (float)kt_quantization_step(&grid));
        }
    }
}

static void grids_hold_zero_and_one_at_every_precision(void **state) {
    (void)state;
    for (int precision = 8; precision < 80; precision++) {
        const kt_quantization grid = {
            .storage = KT_STORAGE_GRID, .width = 2, .precision = precision};
        const float ideal[] = {0, 1};
        int32_t code[2];
        float value[2];
        kt_quantization_round(&grid, ideal, code);
        kt_quantization_value(&grid, code, value);
        assert_memory_equal(value, ideal, sizeof value);
    }
}

static void integers_stop_at_their_range(void **state) {
    (void)state;
    const kt_quantization quantization = {.storage = KT_STORAGE_UNORM8, .width = 3};
    int32_t code[3];
    kt_quantization_round(&quantization, (const float[]){-0.5F, 0.2F, 7}, code);
    assert_memory_equal(code, ((const int32_t[]){0, 51, 255}), sizeof code);
    assert_false(kt_quantization_contains(&quantization, 256));
}

static void precision_leaves_room_for_the_largest_value(void **state) {
    (void)state;
    assert_int_equal(kt_quantization_precision(KT_STORAGE_EXPONENTIAL, 0.001, 1), 10);
    assert_int_equal(kt_quantization_precision(KT_STORAGE_EXPONENTIAL, 0.001, 1e6), 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        job_test(quaternions_decode_as_the_reference_filter_does),
        job_test(exponentials_decode_exactly),
        job_test(grids_hold_any_rotation_within_a_step_about_any_origin),
        job_test(grids_hold_zero_and_one_at_every_precision),
        job_test(integers_stop_at_their_range),
        job_test(precision_leaves_room_for_the_largest_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
