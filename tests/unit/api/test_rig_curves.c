/* keytrim_trim_rig_curves, on an arm that swings about z and carries a point far out. */
#include "support/unit.h"

#include <math.h>
#include <string.h>

#include "anim/curve.h"

enum { KEYS = 61, REACH = 20 };

typedef struct arm {
    float times[KEYS];
    float angles[KEYS][3];
    float slopes[KEYS][3];
    keytrim_curve curve;
    keytrim_curve_clip clip;
    keytrim_rig rig;
    keytrim_options options;
} arm;

static void make_arm(arm *self) {
    static const uint32_t parents[] = {KEYTRIM_NO_NODE, 0};
    static const uint32_t hand = 1;
    static const float translations[] = {0, 0, 0, 1, 0, 0};
    static const float point[] = {REACH - 1, 0, 0};
    memset(self, 0, sizeof *self);
    for (size_t k = 0; k < KEYS; k++) {
        self->times[k] = (float)k / 30;
        self->angles[k][2] = 40 * sinf(4 * self->times[k]);
        self->slopes[k][2] = 160 * cosf(4 * self->times[k]);
    }
    self->curve = (keytrim_curve){.struct_size = sizeof self->curve,
                                  .kind = KEYTRIM_CURVE_EULER,
                                  .width = 3,
                                  .key_count = KEYS,
                                  .times = self->times,
                                  .values = self->angles[0],
                                  .in_slopes = self->slopes[0],
                                  .out_slopes = self->slopes[0]};
    self->clip = (keytrim_curve_clip){sizeof self->clip, "Swing", &self->curve, 1, 30};
    self->rig = (keytrim_rig){.struct_size = sizeof self->rig,
                              .node_count = 2,
                              .parents = parents,
                              .translations = translations,
                              .point_count = 1,
                              .points = point,
                              .point_nodes = &hand};
    keytrim_options_init(&self->options, sizeof self->options);
    self->options.max_error = 0.005;
}

/* The most that the point strays. */
static double error_of(const arm *self, const keytrim_trimmed_curve *after) {
    const kt_curve curves[] = {{3, KEYS, self->times, self->angles[0], .in_slopes = self->slopes[0],
                                .out_slopes = self->slopes[0]},
                               {3, (uint32_t)after->key_count, after->times, after->values,
                                .in_slopes = after->in_slopes, .out_slopes = after->out_slopes}};
    double degrees = 0;
    for (int step = 0; step <= 1000; step++) {
        double angles[2][3];
        kt_curve_sample(&curves[0], step / 500.0, angles[0]);
        kt_curve_sample(&curves[1], step / 500.0, angles[1]);
        degrees = fmax(degrees, fabs(angles[0][2] - angles[1][2]));
    }
    return REACH * degrees * acos(-1) / 180;
}

static void the_points_of_the_rig_are_held(void **state) {
    (void)state;
    arm self;
    make_arm(&self);
    keytrim_result *result = NULL;
    assert_int_equal(keytrim_trim_rig_curves(&self.rig, &self.clip, (const uint32_t[]){0},
                                             &self.options, &result, NULL),
                     KEYTRIM_OK);
    const keytrim_trimmed_curve *after = keytrim_result_curve(result, 0);
    const double error = error_of(&self, after);
    assert_true(after->key_count < KEYS / 2);
    assert_true(error > 0.001 && error <= 0.005);
    assert_true(fabs(keytrim_result_summary(result)->world.error - error) < 0.05 * error);
    keytrim_result_free(result);
}

static void components_are_held_as_their_whole_is(void **state) {
    (void)state;
    static const char *const names[] = {"angles.x", "angles.y", "angles.z"};
    static const float flat[KEYS];
    arm self;
    make_arm(&self);
    float angles[KEYS];
    float slopes[KEYS];
    for (size_t k = 0; k < KEYS; k++) {
        angles[k] = self.angles[k][2];
        slopes[k] = self.slopes[k][2];
    }
    keytrim_curve curves[3];
    for (size_t c = 0; c < 3; c++) {
        curves[c] = self.curve;
        curves[c].attribute = names[c];
        curves[c].width = 1;
        curves[c].values = c == 2 ? angles : flat;
        curves[c].in_slopes = curves[c].out_slopes = c == 2 ? slopes : flat;
    }
    self.clip.curves = curves;
    self.clip.curve_count = 3;
    keytrim_result *result = NULL;
    assert_int_equal(keytrim_trim_rig_curves(&self.rig, &self.clip, (const uint32_t[]){0, 0, 0},
                                             &self.options, &result, NULL),
                     KEYTRIM_OK);
    const keytrim_summary *summary = keytrim_result_summary(result);
    assert_int_equal(summary->before->keys, 3 * KEYS);
    assert_true(summary->after->keys < KEYS / 2);
    assert_true(summary->world.error > 0.001 && summary->world.error <= 0.005);
    assert_null(keytrim_result_warning(result, 0));
    assert_null(keytrim_result_curve(result, 3));
    keytrim_result_free(result);
}

static void a_curve_without_a_node_gets_no_world_tolerance(void **state) {
    (void)state;
    arm self;
    make_arm(&self);
    keytrim_result *result = NULL;
    assert_int_equal(keytrim_trim_rig_curves(&self.rig, &self.clip,
                                             (const uint32_t[]){KEYTRIM_NO_NODE}, &self.options,
                                             &result, NULL),
                     KEYTRIM_OK);
    assert_int_equal(keytrim_result_curve(result, 0)->key_count, KEYS);
    keytrim_result_free(result);
}

static void assert_refused(const arm *self, const uint32_t *nodes, const char *message) {
    keytrim_result *result = NULL;
    keytrim_error error;
    assert_int_equal(
        keytrim_trim_rig_curves(&self->rig, &self->clip, nodes, &self->options, &result, &error),
        KEYTRIM_ERROR_ARGUMENT);
    assert_non_null(strstr(error.message, message));
}

static void bad_nodes_and_options_are_refused(void **state) {
    (void)state;
    arm self;
    make_arm(&self);
    assert_refused(&self, NULL, "curve_nodes: is NULL");
    assert_refused(&self, (const uint32_t[]){2}, "curve_nodes[0]: no such node");
    self.options.max_error = 0;
    self.options.max_size = 100;
    assert_refused(&self, (const uint32_t[]){0}, "only for files");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_points_of_the_rig_are_held),
        cmocka_unit_test(components_are_held_as_their_whole_is),
        cmocka_unit_test(a_curve_without_a_node_gets_no_world_tolerance),
        cmocka_unit_test(bad_nodes_and_options_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
