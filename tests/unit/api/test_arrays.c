/* keytrim_trim_track and keytrim_trim_rig, checked with arithmetic of this file's own. */
#include "support/unit.h"

#include <math.h>
#include <string.h>

enum { KEYS = 120, JOINTS = 4 };

typedef struct frame {
    float time;
    float wave;
    float turns[JOINTS][4];
} frame;

/* A chain along x, 0.25 m a joint, that bends about z and carries a point 0.5 m past its end. */
typedef struct arm {
    frame frames[KEYS];
    keytrim_track tracks[JOINTS];
    keytrim_rig rig;
    keytrim_options options;
} arm;

static const char *const names[JOINTS] = {"shoulder", "elbow", "wrist", "finger"};
static const uint32_t parents[JOINTS] = {KEYTRIM_NO_NODE, 0, 1, 2};
static const float offsets[JOINTS][3] = {{0}, {0.25F}, {0.25F}, {0.25F}};
static const float points[][3] = {{0.5F}, {0}};
static const uint32_t point_nodes[] = {JOINTS - 1, 0};

static void build(arm *self) {
    for (int key = 0; key < KEYS; key++) {
        frame *at = &self->frames[key];
        *at = (frame){.time = (float)key / 60, .wave = sinf((float)key / 20)};
        for (int j = 0; j < JOINTS; j++) {
            const float half = 0.15F * sinf(2 * at->time + (float)j);
            at->turns[j][2] = sinf(half);
            at->turns[j][3] = cosf(half);
        }
    }
    for (uint32_t j = 0; j < JOINTS; j++) {
        self->tracks[j] = (keytrim_track){.struct_size = sizeof(keytrim_track),
                                          .node = j,
                                          .path = KEYTRIM_PATH_ROTATION,
                                          .key_count = KEYS,
                                          .times = &self->frames->time,
                                          .time_stride = sizeof(frame),
                                          .values = self->frames->turns[j],
                                          .value_stride = sizeof(frame)};
    }
    self->rig = (keytrim_rig){.struct_size = sizeof(keytrim_rig),
                              .node_count = JOINTS,
                              .names = names,
                              .parents = parents,
                              .translations = offsets[0],
                              .point_count = COUNT_OF(points),
                              .points = points[0],
                              .point_nodes = point_nodes};
    keytrim_options_init(&self->options, sizeof self->options);
}

static keytrim_track wave_of(const arm *self) {
    keytrim_track track = self->tracks[0];
    track.path = KEYTRIM_PATH_PROPERTY;
    track.width = 1;
    track.values = &self->frames->wave;
    return track;
}

static double number_at(const float *value) {
    return *value;
}

static double angle_of(const float *turn) {
    return 2 * atan2((double)turn[2], (double)turn[3]);
}

static double play(const keytrim_trimmed_track *track, size_t width, double (*read)(const float *),
                   double time) {
    size_t key = 0;
    while (key + 2 < track->key_count && track->times[key + 1] < time) {
        key++;
    }
    const double u = (time - track->times[key]) / (track->times[key + 1] - track->times[key]);
    return (1 - u) * read(track->values + key * width) +
           u * read(track->values + (key + 1) * width);
}

static double tip_error(const arm *self, const keytrim_result *result) {
    double worst = 0;
    for (const frame *at = self->frames; at != self->frames + KEYS; at++) {
        double before = 0;
        double after = 0;
        double gap[2] = {0, 0};
        for (size_t j = 0; j < JOINTS; j++) {
            const double length = j + 1 < JOINTS ? 0.25 : 0.5;
            before += angle_of(at->turns[j]);
            after += play(keytrim_result_track(result, j), 4, angle_of, at->time);
            gap[0] += length * (cos(after) - cos(before));
            gap[1] += length * (sin(after) - sin(before));
        }
        worst = fmax(worst, hypot(gap[0], gap[1]));
    }
    return worst;
}

static keytrim_result *trim_arm(const arm *self) {
    keytrim_result *result = NULL;
    keytrim_error error;
    if (keytrim_trim_rig(&self->rig, self->tracks, JOINTS, &self->options, &result, &error)) {
        fail_msg("%s", error.message);
    }
    return result;
}

static void a_straight_track_keeps_its_ends(void **state) {
    (void)state;
    const float times[] = {0, 1, 2, 3};
    const float values[] = {0, 5, 0, 1, 5, 0, 2, 5, 0, 3, 5, 0};
    const keytrim_track track = {
        .struct_size = sizeof track, .key_count = 4, .times = times, .values = values};
    keytrim_result *result = NULL;
    assert_int_equal(keytrim_trim_track(&track, 0, NULL, &result, NULL), KEYTRIM_OK);
    const keytrim_trimmed_track *kept = keytrim_result_track(result, 0);
    assert_int_equal(kept->key_count, 2);
    assert_true(kept->times[1] == 3);
    assert_memory_equal(kept->values + 3, values + 9, 3 * sizeof(float));
    assert_null(keytrim_result_track(result, 1));
    assert_true(keytrim_result_summary(result)->changed);
    assert_false(keytrim_result_summary(result)->lossy);
    keytrim_result_free(result);
}

static void a_track_strays_as_far_as_it_says(void **state) {
    (void)state;
    arm self;
    build(&self);
    const keytrim_time_rule pin = {NULL, self.frames[61].time};
    self.options.time_rules = &pin;
    self.options.time_rule_count = 1;
    const keytrim_track wave = wave_of(&self);
    keytrim_result *result = NULL;
    assert_int_equal(keytrim_trim_track(&wave, 0.01, &self.options, &result, NULL), KEYTRIM_OK);
    const keytrim_trimmed_track *kept = keytrim_result_track(result, 0);
    double worst = 0;
    for (const frame *at = self.frames; at != self.frames + KEYS; at++) {
        worst = fmax(worst, fabs(play(kept, 1, number_at, at->time) - at->wave));
    }
    bool pinned = false;
    for (size_t key = 0; key < kept->key_count; key++) {
        pinned |= kept->times[key] == pin.time;
    }
    assert_true(pinned && kept->key_count < KEYS / 4 && worst <= 0.01);
    assert_float_equal(keytrim_result_summary(result)->curve.error, worst, 1e-5);
    keytrim_result_free(result);
}

static void a_rig_holds_its_points_and_obeys_joint_rules(void **state) {
    (void)state;
    arm self;
    build(&self);
    self.options.max_error = 0.002;
    keytrim_result *result = trim_arm(&self);
    const keytrim_summary *summary = keytrim_result_summary(result);
    assert_true(summary->size == 1.25 && summary->lossy && summary->world.error <= 0.002);
    assert_true(summary->after->keys < summary->before->keys / 4);
    assert_true(tip_error(&self, result) > 0.001);
    assert_true(tip_error(&self, result) <= summary->world.error + 1e-6);
    keytrim_result_free(result);

    const keytrim_joint_rule rule = {"wrist", 0.0002, KEYTRIM_UNIT_METRES};
    self.options.joint_rules = &rule;
    self.options.joint_rule_count = 1;
    result = trim_arm(&self);
    assert_true(tip_error(&self, result) <= 0.0002);
    keytrim_result_free(result);
}

static void a_second_run_with_a_preset_finds_nothing_left(void **state) {
    (void)state;
    arm self;
    build(&self);
    self.options.max_error = 0.001;
    assert_int_equal(keytrim_options_for(&self.options, KEYTRIM_PLAYER_THREE), KEYTRIM_OK);
    keytrim_result *results[2];
    for (int run = 0; run < 2; run++) {
        assert_int_equal(
            keytrim_trim_rig(&self.rig, self.tracks, JOINTS, &self.options, &results[run], NULL),
            KEYTRIM_OK);
        assert_int_equal(keytrim_result_summary(results[run])->lossy, !run);
        self.options.spent = keytrim_result_spent(results[run]);
        assert_string_equal(self.options.spent, "{\"version\":1,\"world\":0.001}");
    }
    keytrim_result_free(results[0]);
    keytrim_result_free(results[1]);
}

/* Then builds the arm anew. */
static void assert_refused(arm *self, const char *message) {
    keytrim_result *result = NULL;
    keytrim_error error;
    assert_int_not_equal(
        keytrim_trim_rig(&self->rig, self->tracks, JOINTS, &self->options, &result, &error),
        KEYTRIM_OK);
    assert_null(result);
    assert_string_equal(error.message, message);
    build(self);
}

static void bad_tracks_are_refused_by_place(void **state) {
    (void)state;
    arm self;
    build(&self);
    self.frames[7].time = self.frames[6].time;
    assert_refused(&self, "tracks[0].times[7]: is not later than the one before");
    self.frames[9].turns[2][1] = NAN;
    assert_refused(&self, "tracks[2].values[9]: is not finite");
    memset(self.frames[3].turns[1], 0, sizeof self.frames->turns[1]);
    assert_refused(&self, "tracks[1].values[3]: the rotation is zero");
    self.tracks[3].node = JOINTS;
    assert_refused(&self, "tracks[3]: no such node");
    self.tracks[1].key_count = 0;
    assert_refused(&self, "tracks[1]: has no keys");
    self.tracks[1].key_count = SIZE_MAX;
    assert_refused(&self, "tracks[1]: more than 268435456 keys");
    self.tracks[1].path = KEYTRIM_PATH_PROPERTY;
    assert_refused(&self, "tracks[1]: the width is not from 1 to 65,536");
    self.tracks[0].value_stride = 12;
    assert_refused(&self, "tracks[0].values: the stride is shorter than an item");
    self.tracks[0].times = NULL;
    assert_refused(&self, "tracks[0].times: is NULL");
    self.tracks[0].struct_size = 0;
    assert_refused(&self,
                   "tracks[0]: struct_size is not the struct's size in keytrim " KEYTRIM_VERSION);
}

static void bad_rigs_and_options_are_refused(void **state) {
    (void)state;
    arm self;
    build(&self);
    self.rig.parents = (const uint32_t[]){KEYTRIM_NO_NODE, 3, 1, 2};
    assert_refused(&self, "rig.parents[1]: the node is its own ancestor");
    self.rig.parents = (const uint32_t[]){KEYTRIM_NO_NODE, 0, 4, 2};
    assert_refused(&self, "rig.parents[2]: no such node");
    self.rig.point_nodes = (const uint32_t[]){0, KEYTRIM_NO_NODE};
    assert_refused(&self, "rig.point_nodes[1]: no such node");
    self.rig.rotations = (const float[JOINTS * 4]){0, 0, 0, 1};
    assert_refused(&self, "rig.rotations[1]: is zero");
    self.options.max_size = 1;
    assert_refused(
        &self,
        "options: max_size, max_gzip, drop_globs, keep_globs and rig_data are only for files");
    self.options.max_size = 0;

    keytrim_result *result = NULL;
    assert_int_equal(keytrim_trim_track(self.tracks, -1, NULL, &result, NULL),
                     KEYTRIM_ERROR_ARGUMENT);
    assert_int_equal(keytrim_trim_track(NULL, 0, NULL, &result, NULL), KEYTRIM_ERROR_ARGUMENT);
    self.options.max_error = 1;
    assert_int_equal(keytrim_trim_track(self.tracks, 0, &self.options, &result, NULL),
                     KEYTRIM_ERROR_ARGUMENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_straight_track_keeps_its_ends),
        cmocka_unit_test(a_track_strays_as_far_as_it_says),
        cmocka_unit_test(a_rig_holds_its_points_and_obeys_joint_rules),
        cmocka_unit_test(a_second_run_with_a_preset_finds_nothing_left),
        cmocka_unit_test(bad_tracks_are_refused_by_place),
        cmocka_unit_test(bad_rigs_and_options_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
