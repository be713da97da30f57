#include <math.h>

#include "measure/measure.h"
#include "reduce/track/lossless.h"
#include "support/chain.h"
#include "support/unit.h"

/* The clip with every fifth key. */
static kt_clip thinned(kt_job *job, const kt_clip *clip) {
    kt_clip result = {clip->name, kt_alloc(job->arena, clip->track_count, sizeof(kt_track)),
                      clip->track_count};
    const uint32_t count = (clip->tracks->count - 1) / 5 + 1;
    uint32_t *keys = kt_alloc(job->arena, count, sizeof *keys);
    assert_true(result.tracks && keys);
    for (uint32_t k = 0; k < count; k++) {
        keys[k] = 5 * k;
    }
    for (size_t t = 0; t < clip->track_count; t++) {
        result.tracks[t] = kt_keys_select(job->arena, &clip->tracks[t], keys, count);
    }
    return result;
}

static void skipping_clusters_misses_no_vertex(void **state) {
    kt_job *job = *state;
    const chain model = chain_make(job, 5, 301);
    const kt_clip after = thinned(job, &model.clip);
    const float expected = (float)chain_error(&model, &after);
    for (int detail = 0; detail < 2; detail++) {
        kt_measurement found;
        kt_measure(job, &model.rig, &model.clip, &after, 1, &(kt_measure_options){.detail = detail},
                   &found);
        assert_float_equal((float)found.world.error, expected, 1e-3F * expected);
        assert_int_equal(found.world.index, 4);
        float most = 0;
        for (size_t s = 0; s < found.sample_count; s++) {
            most = fmaxf(most, found.errors[s]);
        }
        assert_float_equal(most, (detail ? (float)found.world.error : 0), 0);
    }
}

static void a_joint_slides_only_while_at_rest(void **state) {
    kt_job *job = *state;
    const chain model = chain_make(job, 1, 2);
    const float times[] = {0, 0.5F, 1, 1.5F, 2};
    const float was[] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 2, 0, 0};
    const float is[] = {0, 0, 0, 0, 0.01F, 0, 0, 0, 0, 1, 0.05F, 0, 2, 0, 0};
    kt_track tracks[] = {float_track(KT_PATH_TRANSLATION, 3, 5, times, was),
                         float_track(KT_PATH_TRANSLATION, 3, 5, times, is)};
    tracks[0].node = tracks[1].node = 0;
    kt_measurement found;
    kt_measure(job, &model.rig, &(kt_clip){"", tracks, 1}, &(kt_clip){"", tracks + 1, 1}, 1,
               &(kt_measure_options){.tolerance = 0.002}, &found);
    assert_float_equal((float)found.world.error, 0.05F, 1e-6F);
    assert_float_equal((float)found.planted.error, 0.01F, 1e-6F);
    assert_float_equal((float)found.planted.time, 0.5F, 0);
}

static void morph_weights_move_vertices(void **state) {
    kt_job *job = *state;
    const chain model = chain_make(job, 2, 2);
    float *bulge = kt_alloc_zeroed(job->arena, model.rig.meshes->vertex_count, 3 * sizeof *bulge);
    bulge[60] = 0.4F;
    model.rig.meshes->morph_count = 2;
    model.rig.meshes->morphs = (const float *[]){NULL, bulge};
    const float times[] = {0, 1};
    kt_track tracks[] = {
        float_track(KT_PATH_WEIGHTS, 2, 2, times, (const float[]){0, 0, 1, 1}),
        float_track(KT_PATH_WEIGHTS, 2, 2, times, (const float[]){0, 0, 0.5F, 0.9F})};
    tracks[0].node = tracks[1].node = 0;
    kt_measurement found;
    kt_measure(job, &model.rig, &(kt_clip){"", tracks, 1}, &(kt_clip){"", tracks + 1, 1}, 1,
               &(kt_measure_options){0}, &found);
    assert_float_equal((float)found.world.error, 0.04F, 1e-6F);
    assert_float_equal((float)found.weight_error, 0.5F, 1e-6F);
}

static void measure_years(void *context) {
    kt_job *job = context;
    enum { NODES = 5000, KEYS = 2000 };
    kt_rig rig = {
        .nodes = kt_alloc(job->arena, NODES, sizeof(kt_node)), .node_count = NODES, .size = 1};
    float *floats = kt_alloc_zeroed(job->arena, KEYS, 4 * sizeof *floats);
    for (uint32_t n = 0; n < NODES; n++) {
        rig.nodes[n] =
            (kt_node){.parent = n ? 0 : KT_NO_NODE, .rotation = {0, 0, 0, 1}, .scale = {1, 1, 1}};
    }
    for (uint32_t k = 0; k < KEYS; k++) {
        floats[k] = (float)k * 3e7F;
    }
    kt_track track = float_track(KT_PATH_TRANSLATION, 3, KEYS, floats, floats + KEYS);
    track.node = 0;
    const kt_clip clip = {"years", &track, 1};
    kt_measurement found;
    kt_measure(job, &rig, &clip, &clip, 1, &(kt_measure_options){0}, &found);
}

static void a_small_clip_cannot_ask_for_vast_work(void **state) {
    assert_int_equal(kt_guard(measure_years, *state), KEYTRIM_ERROR_LIMIT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        job_test(skipping_clusters_misses_no_vertex),
        job_test(a_joint_slides_only_while_at_rest),
        job_test(morph_weights_move_vertices),
        job_test(a_small_clip_cannot_ask_for_vast_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
