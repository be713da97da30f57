#include "anim/rig.h"
#include "anim/sample.h"
#include "anim/times.h"
#include "support/chain.h"
#include "support/unit.h"

static const float TIMES[] = {1, 2, 4};

static void slerp_keeps_a_steady_pace_over_wide_arcs(void **state) {
    (void)state;
    for (int degrees = 1; degrees < 180; degrees += 11) {
        const double half = degrees * 3.141592653589793 / 360;
        const float values[] = {0, 0, 0, 1, 0, (float)-sin(half), 0, (float)-cos(half)};
        const kt_track track = float_track(KT_PATH_ROTATION, 4, 2, TIMES, values);
        float q[4];
        kt_track_sample(&track, 1.3, q);
        assert_float_equal(q[1], (float)sin(0.3 * half), 2e-7F);
        assert_float_equal(q[3], (float)cos(0.3 * half), 2e-7F);
    }
}

static void tracks_hold_their_ends_and_steps(void **state) {
    (void)state;
    kt_track track = float_track(KT_PATH_PROPERTY, 1, 3, TIMES, (const float[]){10, 20, 40});
    const float cases[][3] = {{0, 10, 10}, {1.5F, 15, 10}, {2, 20, 20}, {3, 30, 20}, {9, 40, 40}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        float value = 0;
        track.interpolation = i % 2 ? KT_STEP : KT_LINEAR;
        kt_track_sample(&track, cases[i / 2][0], &value);
        assert_float_equal(value, cases[i / 2][1 + i % 2], 0);
    }
}

enum { SAMPLES = 21, STRIDE = 32 };

static void assert_rows_match(const kt_track *track) {
    float times[STRIDE] = {0};
    float floats[4 * STRIDE];
    float portable[4 * STRIDE];
    for (int s = 0; s < SAMPLES; s++) {
        times[s] = (float)s / 4;
    }
    KT_DISPATCH(kt_sample_rows)
    (track, times, SAMPLES, false, &(uint32_t){0}, (kt_rows){floats, STRIDE});
    kt_sample_rows_portable(track, times, SAMPLES, false, &(uint32_t){0},
                            (kt_rows){portable, STRIDE});
    for (size_t s = 0; s < SAMPLES; s++) {
        float expected[4];
        float found[4] = {0};
        kt_track_sample(track, times[s], expected);
        for (size_t c = 0; c < track->width; c++) {
            found[c] = floats[c * STRIDE + s];
            assert_memory_equal(&found[c], &portable[c * STRIDE + s], sizeof(float));
        }
        const double scale =
            track->path == KT_PATH_ROTATION
                ? copysign(kt_quaternion_scale(found), kt_quaternion_dot(found, expected))
                : 1;
        for (size_t c = 0; c < track->width; c++) {
            assert_float_equal((float)(found[c] * scale), expected[c], 1e-6F);
        }
    }
}

static void vectors_sample_as_scalars_do(void **state) {
    (void)state;
    float values[36];
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        values[i] = (float)sin(1.7 * (double)(i * i));
    }
    for (uint32_t i = 0; i < 9; i++) {
        const kt_path paths[] = {KT_PATH_WEIGHTS, KT_PATH_SCALE, KT_PATH_ROTATION};
        kt_track track = float_track(paths[i % 3], 2 + i % 3, 3, TIMES, values);
        track.interpolation = (kt_interpolation)(i / 3);
        assert_rows_match(&track);
    }
}

static void sample_times_merge_and_cut(void **state) {
    const kt_job *job = *state;
    kt_sample_times runs[] = {{(const float[]){0, 0.1F}, 2},
                              {(const float[]){0.1F, 0.100001F}, 2},
                              {(const float[]){0, 1.1F}, 2}};
    kt_sample_times keys;
    kt_sample_times cut;
    kt_sample_times_merge(job->arena, runs, COUNT_OF(runs), &keys);
    assert_int_equal(keys.count, 4);
    kt_sample_times_cut(job->arena, keys, 4, &cut);
    assert_int_equal(cut.count, 4 + 30 + 1);
    assert_int_equal(kt_sample_times_find(cut, 0.09F), 4);
}

static void a_deep_chain_needs_no_stack(void **state) {
    const kt_job *job = *state;
    enum { DEPTH = 200000 };
    kt_rig rig = {.nodes = kt_alloc(job->arena, DEPTH, sizeof(kt_node)), .node_count = DEPTH};
    for (uint32_t n = 0; n < DEPTH; n++) {
        rig.nodes[n] = (kt_node){.parent = n + 1 < DEPTH ? n + 1 : KT_NO_NODE,
                                 .translation = {1, 0, 0},
                                 .rotation = {0, 0, 0, 1},
                                 .scale = {1, 1, 1}};
    }
    kt_hierarchy hierarchy;
    kt_hierarchy_build(job->arena, &rig, &hierarchy);
    assert_int_equal(hierarchy.order[0], DEPTH - 1);
    assert_int_equal(hierarchy.span[DEPTH - 1], DEPTH);
    assert_float_equal(hierarchy.rest[0].m[9], DEPTH, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        job_test(slerp_keeps_a_steady_pace_over_wide_arcs),
        job_test(tracks_hold_their_ends_and_steps),
        job_test(vectors_sample_as_scalars_do),
        job_test(sample_times_merge_and_cut),
        job_test(a_deep_chain_needs_no_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
