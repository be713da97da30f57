#include <math.h>
#include <string.h>

#include "reduce/reduce.h"
#include "reduce/world/part.h"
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
    kt_reduce(job, &model->rig, &model->clip, 1, settings, &result, &measured);
    assert_int_equal(job->warnings->count, 0);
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
    kt_reduce(job, &model.rig, &model.clip, 1, &settings, &together, &(kt_measurement){0});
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
    kt_reduce(job, &model.rig, &model.clip, 1, &settings, &result, &(kt_measurement){0});
    assert_int_equal(keys_of(&result), 62);
    assert_int_equal(job->warnings->count, 1);
}

/* A fitter that turns the first joint of a chain aside by an angle, and knows only to lessen it. */
typedef struct clumsy_fitter {
    const chain *model;
    kt_clip result;
    float angle;
    float excess; /* the largest since the last fit */
    bool listens;
    int fits;
    bool gave_up;
} clumsy_fitter;

static void fit_clumsily(kt_job *job, void *context) {
    clumsy_fitter *self = context;
    const kt_track *original = self->model->clip.tracks;
    self->angle = self->gave_up ? 0 : self->angle / (self->listens ? self->excess : 1);
    self->excess = 1;
    self->fits++;
    float *values = kt_copy(job->arena, original->values, original->count, 4 * sizeof(float));
    for (size_t key = 0; key < original->count; key++) {
        values[4 * key] += self->angle / 2;
    }
    self->result.tracks->values = values;
}

static bool note_violation(kt_job *job, void *context, const kt_clip_pair *pair,
                           const kt_violation *violation, bool give_up) {
    clumsy_fitter *self = context;
    (void)job;
    assert_true(violation->moving_node < pair->node_count && violation->excess > 1);
    assert_true(violation->start <= violation->time && violation->time <= violation->end);
    self->excess = fmaxf(self->excess, violation->excess);
    self->gave_up |= give_up;
    return true;
}

static double error_after_rounds(kt_job *job, clumsy_fitter *fitter) {
    const chain model = chain_make(job, 3, 61);
    fitter->model = &model;
    fitter->result = (kt_clip){"", kt_copy(job->arena, model.clip.tracks, 3, sizeof(kt_track)), 3};
    const kt_measure_options options = {.tolerance = MILLIMETRE, .planted = 1, .limited = true};
    kt_prepared_rig prepared;
    kt_playbacks playbacks = {0};
    kt_rig_prepare(job, &model.rig, &prepared);
    kt_playbacks_build(job, &prepared, &model.clip, &fitter->result, 1, &options, &playbacks);
    kt_rounds_run(job, &playbacks.pairs, 1,
                  &(kt_round_steps){fitter, fit_clumsily, NULL, note_violation});
    fitter->model = NULL;
    return chain_error(&model, &fitter->result);
}

static void a_violation_tells_how_much_to_tighten(void **state) {
    clumsy_fitter fitter = {.angle = 0.01F, .excess = 1, .listens = true};
    const double error = error_after_rounds(*state, &fitter);
    assert_true(error > 0.9 * MILLIMETRE && error <= MILLIMETRE);
    assert_int_equal(fitter.fits, 2);
}

static void what_cannot_be_held_is_given_up_and_measured_again(void **state) {
    clumsy_fitter fitter = {.angle = 0.01F, .excess = 1};
    assert_true(error_after_rounds(*state, &fitter) == 0);
    assert_true(fitter.gave_up);
    assert_int_equal(fitter.fits, 13);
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
        job_test(a_violation_tells_how_much_to_tighten),
        job_test(what_cannot_be_held_is_given_up_and_measured_again),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
