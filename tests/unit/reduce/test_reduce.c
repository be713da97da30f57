#include <math.h>
#include <string.h>

#include "measure/playbacks.h"
#include "measure/pose.h"
#include "reduce/reduce.h"
#include "reduce/world/clip_search.h"
#include "support/chain.h"
#include "support/unit.h"

#define MILLIMETRE 0.001

static kt_reduce_settings settings_of(double tolerance) {
    return (kt_reduce_settings){
        .tolerance = tolerance, .planted = 1, .costs = {.values = 80, .timeline = 110}};
}

/* Reduces the chain, and checks the bound and the reported error against the reference. */
static kt_clip reduced(kt_job *job, const chain *model, const kt_reduce_settings *settings) {
    kt_clip result;
    kt_measurement measured;
    assert_true(kt_reduce(job, &model->rig, &model->clip, 1, settings, &result, &measured));
    assert_int_equal(job->warning_count, 0);
    const double error = chain_error(model, &result);
    assert_true(error <= settings->tolerance && error > settings->tolerance / 2);
    assert_float_equal((float)measured.world.error, (float)error, 0.01F * (float)error);
    return result;
}

static uint32_t keys_of(const kt_clip *clip) {
    uint32_t keys = 0;
    for (size_t t = 0; t < clip->track_count; t++) {
        keys += clip->tracks[t].count;
    }
    return keys;
}

static void errors_do_not_add_up_along_a_chain(void **state) {
    const chain model = chain_make(*state, 10, 121);
    const kt_reduce_settings settings = settings_of(MILLIMETRE);
    const kt_clip result = reduced(*state, &model, &settings);
    assert_true(keys_of(&result) < keys_of(&model.clip) / 4);
    for (size_t t = 0; t < result.track_count; t++) {
        const kt_track *track = &result.tracks[t];
        assert_memory_equal(track->values, model.clip.tracks[t].values, 4 * sizeof(float));
        assert_memory_equal(kt_key_value(track, track->count - 1),
                            kt_key_value(&model.clip.tracks[t], 120), 4 * sizeof(float));
    }
}

static void each_track_holds_by_itself(void **state) {
    const chain model = chain_make(*state, 4, 121);
    const kt_reduce_settings settings = settings_of(MILLIMETRE);
    const kt_clip result = reduced(*state, &model, &settings);
    for (size_t t = 0; t < result.track_count; t++) {
        kt_track tracks[4];
        memcpy(tracks, model.clip.tracks, sizeof tracks);
        tracks[t] = result.tracks[t];
        assert_true(chain_error(&model, &(kt_clip){"", tracks, 4}) <= settings.tolerance);
    }
}

static void refitting_saves_keys_over_deleting(void **state) {
    const chain model = chain_make(*state, 4, 241);
    kt_reduce_settings settings = settings_of(MILLIMETRE);
    settings.minimize = KEYTRIM_MINIMIZE_KEYS;
    const kt_clip refitted = reduced(*state, &model, &settings);
    settings.keep_values = true;
    const kt_clip deleted = reduced(*state, &model, &settings);
    assert_true(keys_of(&refitted) < 0.9 * keys_of(&deleted));
    for (uint32_t k = 0; k < deleted.tracks->count; k++) {
        const uint32_t key = kt_track_find(model.clip.tracks, deleted.tracks->times[k]);
        assert_memory_equal(kt_key_value(deleted.tracks, k), kt_key_value(model.clip.tracks, key),
                            4 * sizeof(float));
    }
}

static int precision_of(const kt_track *track) {
    int16_t code[4];
    assert_int_equal(track->storage, KT_STORAGE_QUATERNION);
    memcpy(code, track->stored, sizeof code);
    return code[3] | 3;
}

static void a_tip_takes_fewer_bits_than_its_root(void **state) {
    const chain model = chain_make(*state, 10, 121);
    kt_reduce_settings settings = settings_of(MILLIMETRE);
    settings.quantize = true;
    settings.costs = (kt_costs){.compressed = true, .values = 6, .timeline = 10};
    const kt_clip result = reduced(*state, &model, &settings);
    assert_true(precision_of(&result.tracks[9]) < precision_of(&result.tracks[0]));
}

static size_t timelines_at_price(void **state, float price) {
    const chain model = chain_make(*state, 8, 61);
    kt_reduce_settings settings = settings_of(MILLIMETRE);
    settings.costs.timeline = price;
    const kt_clip result = reduced(*state, &model, &settings);
    size_t distinct = 0;
    for (const kt_track *track = result.tracks; track != result.tracks + 8; track++) {
        const kt_track *same = result.tracks;
        while (same->count != track->count ||
               memcmp((const void *)same->times, (const void *)track->times,
                      track->count * sizeof(float)) != 0) {
            same++;
        }
        distinct += same == track;
    }
    return distinct;
}

static void a_dear_timeline_is_shared(void **state) {
    assert_true(timelines_at_price(state, 400) < timelines_at_price(state, 0));
}

static void windows_join_the_same_on_any_threads(void **state) {
    kt_job *job = *state;
    const chain model = chain_make(job, 2, KT_LONGEST_WHOLE + 500);
    const kt_reduce_settings settings = settings_of(MILLIMETRE);
    const kt_clip alone = reduced(job, &model, &settings);
    kt_clip together;
    kt_pool pool;
    job->pool = kt_pool_start(&pool, 3);
    assert_true(
        kt_reduce(job, &model.rig, &model.clip, 1, &settings, &together, &(kt_measurement){0}));
    kt_pool_stop(job->pool);
    for (size_t t = 0; t < alone.track_count; t++) {
        assert_int_equal(together.tracks[t].count, alone.tracks[t].count);
        assert_memory_equal(together.tracks[t].values, alone.tracks[t].values,
                            (size_t)alone.tracks[t].count * 4 * sizeof(float));
    }
}

static void a_node_held_exact_holds_its_ancestors_too(void **state) {
    kt_job *job = *state;
    const chain model = chain_make(job, 4, 61);
    model.rig.nodes[1].tolerance = 0;
    const kt_reduce_settings settings = settings_of(MILLIMETRE);
    const kt_clip result = reduced(job, &model, &settings);
    assert_true(kt_track_unchanged(&model.clip.tracks[0], &result.tracks[0]));
    assert_true(kt_track_unchanged(&model.clip.tracks[1], &result.tracks[1]));
    assert_true(result.tracks[3].count < 30);
}

static void a_clip_with_an_unplayable_track_stays_lossless(void **state) {
    kt_job *job = *state;
    const chain model = chain_make(job, 2, 61);
    model.clip.tracks[0] =
        float_track(KT_PATH_ROTATION, 4, 1, (const float[]){0}, (const float[]){NAN, 0, 0, 1});
    model.clip.tracks[0].node = 0;
    model.clip.tracks[0].frozen = true;
    const kt_reduce_settings settings = settings_of(MILLIMETRE);
    kt_clip result;
    assert_true(
        kt_reduce(job, &model.rig, &model.clip, 1, &settings, &result, &(kt_measurement){0}));
    assert_int_equal(keys_of(&result), 62);
    assert_int_equal(job->warning_count, 1);
}

static double error_after_round(kt_job *job, const chain *model, kt_clip_search *clip) {
    assert_true(kt_window_solve(job, clip->parts->windows) && kt_clip_search_assemble(job, clip));
    return chain_error(model, clip->result);
}

static void a_violation_tightens_the_next_round(void **state) {
    kt_job *job = *state;
    const chain model = chain_make(job, 3, 61);
    kt_reduce_settings settings = settings_of(MILLIMETRE);
    settings.minimize = KEYTRIM_MINIMIZE_KEYS; /* so that the first round uses the tolerance up */
    kt_search_context shared = {.settings = &settings};
    kt_clip result = {"", kt_copy(job->arena, model.clip.tracks, 3, sizeof(kt_track)), 3};
    kt_playbacks playbacks = {0};
    KT_DISPATCH(kt_motions_make)(&shared.motions);
    assert_true(kt_rig_prepare(job, &model.rig, &shared.prepared) &&
                KT_DISPATCH(kt_hulls_build)(job->arena, &shared.prepared, &shared.hulls) &&
                kt_playbacks_build(job, &shared.prepared, &model.clip, &result, 1,
                                   &(kt_measure_options){.tolerance = MILLIMETRE}, &playbacks));
    kt_part_search part = {.plan = {.shared = &shared, .pair = playbacks.pairs}};
    kt_clip_search clip = {.clip = &model.clip, .result = &result, .parts = &part, .part_count = 1};
    assert_true(kt_clip_search_start(job, &clip));
    assert_true(error_after_round(job, &model, &clip) > 0.9 * MILLIMETRE);
    for (uint32_t n = 0; n < 3; n++) {
        assert_true(kt_part_search_tighten(job->arena, &part,
                                           (kt_violation){KT_VIOLATION_POINT, n, 0, 2, 2}, 0));
    }
    assert_true(error_after_round(job, &model, &clip) < 0.5 * MILLIMETRE);
    kt_arena_clear(&clip.arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        job_test(errors_do_not_add_up_along_a_chain),
        job_test(each_track_holds_by_itself),
        job_test(refitting_saves_keys_over_deleting),
        job_test(a_tip_takes_fewer_bits_than_its_root),
        job_test(a_dear_timeline_is_shared),
        job_test(windows_join_the_same_on_any_threads),
        job_test(a_node_held_exact_holds_its_ancestors_too),
        job_test(a_clip_with_an_unplayable_track_stays_lossless),
        job_test(a_violation_tightens_the_next_round),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
