/* What keytrim.h has released. Programs were built against these names, values and places, so a
 * line here is never changed or removed: only add those of new declarations. */
#include "support/unit.h"

typedef struct promise {
    const char *name;
    bool kept;
} promise;

/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): the arguments are types. */
#define VALUE(name, value)                                                                         \
    { #name, (name) == (value) }
#define FIELD(type, name, offset, size)                                                            \
    { #type "." #name, offsetof(type, name) == (offset) && sizeof(((type *)0)->name) == (size) }
#define CALLBACK(name, type)                                                                       \
    { #name, _Generic((name)0, type : true, default : false) }
/* Taking the address makes the linker look for the function too. */
#define FUNCTION(name, type)                                                                       \
    { #name, _Generic(&name, type : (void (*)(void))name, default : NULL) }

static const promise values[] = {
    VALUE(KEYTRIM_OK, 0),
    VALUE(KEYTRIM_ERROR_ARGUMENT, 1),
    VALUE(KEYTRIM_ERROR_INVALID, 2),
    VALUE(KEYTRIM_ERROR_UNSUPPORTED, 3),
    VALUE(KEYTRIM_ERROR_LIMIT, 4),
    VALUE(KEYTRIM_ERROR_MEMORY, 5),
    VALUE(KEYTRIM_ERROR_IO, 6),
    VALUE(KEYTRIM_ERROR_CANCELLED, 7),
    VALUE(KEYTRIM_ERROR_NO_MATCH, 8),
    VALUE(KEYTRIM_ERROR_NO_FIT, 9),
    VALUE(KEYTRIM_SOURCE_INPUT, 0),
    VALUE(KEYTRIM_SOURCE_OTHER, 1),
    VALUE(KEYTRIM_SOURCE_RIG, 2),
    VALUE(KEYTRIM_MINIMIZE_BYTES, 0),
    VALUE(KEYTRIM_MINIMIZE_KEYS, 1),
    VALUE(KEYTRIM_CONSTANTS_TWO, 0),
    VALUE(KEYTRIM_CONSTANTS_ONE, 1),
    VALUE(KEYTRIM_CONSTANTS_DROP, 2),
    VALUE(KEYTRIM_PLAYER_THREE, 1),
    VALUE(KEYTRIM_PLAYER_BABYLON, 2),
    VALUE(KEYTRIM_PLAYER_MODEL_VIEWER, 4),
    VALUE(KEYTRIM_PLAYER_PLAYCANVAS, 8),
    VALUE(KEYTRIM_PLAYER_GODOT, 16),
    VALUE(KEYTRIM_PLAYER_BLENDER, 32),
    VALUE(KEYTRIM_PLAYER_BEVY, 64),
    VALUE(KEYTRIM_PLAYER_GLTFAST, 128),
    VALUE(KEYTRIM_UNIT_METRES, 0),
    VALUE(KEYTRIM_UNIT_SHARE, 1),
    VALUE(KEYTRIM_UNIT_DEGREES, 2),
    VALUE(KEYTRIM_UNIT_ABSOLUTE, 3),
    VALUE(KEYTRIM_FORMAT_UNKNOWN, 0),
    VALUE(KEYTRIM_FORMAT_GLB, 1),
    VALUE(KEYTRIM_FORMAT_GLTF, 2),
    VALUE(KEYTRIM_FORMAT_UNITY, 3),
    VALUE(KEYTRIM_RULES_CLIP, 0),
    VALUE(KEYTRIM_RULES_JOINT, 1),
    VALUE(KEYTRIM_RULES_CURVE, 2),
    VALUE(KEYTRIM_RULES_TIME, 3),
    VALUE(KEYTRIM_MODE_WRITE, 0),
    VALUE(KEYTRIM_MODE_SIMULATE, 1),
    VALUE(KEYTRIM_MODE_CHECK, 2),
    VALUE(KEYTRIM_MODE_COMPARE, 3),
    VALUE(KEYTRIM_RENDER_SUMMARY, 0),
    VALUE(KEYTRIM_RENDER_DETAILS, 1),
    VALUE(KEYTRIM_RENDER_JSON, 2),
    VALUE(KEYTRIM_RENDER_HTML, 3),
    VALUE(KEYTRIM_PATH_TRANSLATION, 0),
    VALUE(KEYTRIM_PATH_ROTATION, 1),
    VALUE(KEYTRIM_PATH_SCALE, 2),
    VALUE(KEYTRIM_PATH_PROPERTY, 3),
    VALUE(KEYTRIM_INTERPOLATION_LINEAR, 0),
    VALUE(KEYTRIM_INTERPOLATION_STEP, 1),
    VALUE(KEYTRIM_INTERPOLATION_CUBIC, 2),
    VALUE(KEYTRIM_CURVE_AUTO, 0),
    VALUE(KEYTRIM_CURVE_FLOAT, 1),
    VALUE(KEYTRIM_CURVE_POSITION, 2),
    VALUE(KEYTRIM_CURVE_QUATERNION, 3),
    VALUE(KEYTRIM_CURVE_EULER, 4),
    VALUE(KEYTRIM_CURVE_SCALE, 5),
    VALUE(KEYTRIM_CURVE_TOGGLE, 6),
    VALUE(KEYTRIM_CURVE_INTEGER, 7),
    VALUE(KEYTRIM_CURVE_REFERENCE, 8),
    VALUE(KEYTRIM_WRAP_CLAMP, 0),
    VALUE(KEYTRIM_WRAP_LOOP, 1),
    VALUE(KEYTRIM_WRAP_PING_PONG, 2),
    VALUE(KEYTRIM_NO_NODE, 0xffffffff),
};

/* Offsets and sizes where pointers have 64 bits. */
static const promise fields[] = {
    FIELD(keytrim_error, status, 0, 4),
    FIELD(keytrim_error, message, 4, 1020),
    FIELD(keytrim_allocator, allocate, 0, 8),
    FIELD(keytrim_allocator, release, 8, 8),
    FIELD(keytrim_allocator, user, 16, 8),
    FIELD(keytrim_joint_rule, glob, 0, 8),
    FIELD(keytrim_joint_rule, max_error, 8, 8),
    FIELD(keytrim_joint_rule, unit, 16, 4),
    FIELD(keytrim_curve_rule, what, 0, 8),
    FIELD(keytrim_curve_rule, max_error, 8, 8),
    FIELD(keytrim_curve_rule, unit, 16, 4),
    FIELD(keytrim_time_rule, clip, 0, 8),
    FIELD(keytrim_time_rule, time, 8, 8),
    FIELD(keytrim_options, struct_size, 0, 8),
    FIELD(keytrim_options, allocator, 8, 24),
    FIELD(keytrim_options, progress, 32, 8),
    FIELD(keytrim_options, load_buffer, 40, 8),
    FIELD(keytrim_options, name_buffer, 48, 8),
    FIELD(keytrim_options, user, 56, 8),
    FIELD(keytrim_options, input_folder, 64, 8),
    FIELD(keytrim_options, threads, 72, 4),
    FIELD(keytrim_options, detail, 76, 1),
    FIELD(keytrim_options, exact_gzip, 77, 1),
    FIELD(keytrim_options, allow_unmatched, 78, 1),
    FIELD(keytrim_options, max_error, 80, 8),
    FIELD(keytrim_options, max_error_share, 88, 8),
    FIELD(keytrim_options, max_size, 96, 8),
    FIELD(keytrim_options, planted, 104, 8),
    FIELD(keytrim_options, shell, 112, 8),
    FIELD(keytrim_options, shell_share, 120, 8),
    FIELD(keytrim_options, minimize, 128, 4),
    FIELD(keytrim_options, constants, 132, 4),
    FIELD(keytrim_options, quantize, 136, 1),
    FIELD(keytrim_options, dedup, 137, 1),
    FIELD(keytrim_options, meshopt, 138, 1),
    FIELD(keytrim_options, joint_rules, 144, 8),
    FIELD(keytrim_options, joint_rule_count, 152, 8),
    FIELD(keytrim_options, rig_data, 160, 8),
    FIELD(keytrim_options, rig_size, 168, 8),
    FIELD(keytrim_options, keep_last_keys, 176, 1),
    FIELD(keytrim_options, flat_slope, 184, 8),
    FIELD(keytrim_options, keep_values, 192, 1),
    FIELD(keytrim_options, clip_globs, 200, 8),
    FIELD(keytrim_options, clip_glob_count, 208, 8),
    FIELD(keytrim_options, curve_rules, 216, 8),
    FIELD(keytrim_options, curve_rule_count, 224, 8),
    FIELD(keytrim_options, time_rules, 232, 8),
    FIELD(keytrim_options, time_rule_count, 240, 8),
    FIELD(keytrim_buffer, path, 0, 8),
    FIELD(keytrim_buffer, input_path, 8, 8),
    FIELD(keytrim_buffer, data, 16, 8),
    FIELD(keytrim_buffer, size, 24, 8),
    FIELD(keytrim_buffer, changed, 32, 1),
    FIELD(keytrim_weight, keys, 0, 8),
    FIELD(keytrim_weight, tracks, 8, 8),
    FIELD(keytrim_weight, timelines, 16, 8),
    FIELD(keytrim_weight, bytes, 24, 8),
    FIELD(keytrim_weight, gzip_bytes, 32, 8),
    FIELD(keytrim_weight, file_bytes, 40, 8),
    FIELD(keytrim_peak, error, 0, 8),
    FIELD(keytrim_peak, time, 8, 8),
    FIELD(keytrim_peak, clip, 16, 8),
    FIELD(keytrim_peak, target, 24, 8),
    FIELD(keytrim_summary, format, 0, 4),
    FIELD(keytrim_summary, comparison, 4, 1),
    FIELD(keytrim_summary, changed, 5, 1),
    FIELD(keytrim_summary, lossy, 6, 1),
    FIELD(keytrim_summary, measured, 7, 1),
    FIELD(keytrim_summary, gzip_estimated, 8, 1),
    FIELD(keytrim_summary, within_tolerance, 9, 1),
    FIELD(keytrim_summary, before, 16, 8),
    FIELD(keytrim_summary, after, 24, 8),
    FIELD(keytrim_summary, size, 32, 8),
    FIELD(keytrim_summary, tolerance, 40, 8),
    FIELD(keytrim_summary, world, 48, 32),
    FIELD(keytrim_summary, planted, 80, 32),
    FIELD(keytrim_summary, curve, 112, 32),
    FIELD(keytrim_summary, percentile_99, 144, 8),
    FIELD(keytrim_clip_summary, name, 0, 8),
    FIELD(keytrim_clip_summary, start, 8, 8),
    FIELD(keytrim_clip_summary, end, 16, 8),
    FIELD(keytrim_clip_summary, keys_before, 24, 8),
    FIELD(keytrim_clip_summary, keys_after, 32, 8),
    FIELD(keytrim_clip_summary, world, 40, 32),
    FIELD(keytrim_clip_summary, planted, 72, 32),
    FIELD(keytrim_clip_summary, curve, 104, 32),
    FIELD(keytrim_report_options, struct_size, 0, 8),
    FIELD(keytrim_report_options, allocator, 8, 24),
    FIELD(keytrim_report_options, mode, 32, 4),
    FIELD(keytrim_report_options, file_count, 40, 8),
    FIELD(keytrim_report_options, width, 48, 4),
    FIELD(keytrim_report_options, unicode, 52, 1),
    FIELD(keytrim_report_options, verbose, 53, 1),
    FIELD(keytrim_report_options, html, 54, 1),
    FIELD(keytrim_report_file, struct_size, 0, 8),
    FIELD(keytrim_report_file, index, 8, 8),
    FIELD(keytrim_report_file, input, 16, 8),
    FIELD(keytrim_report_file, output, 24, 8),
    FIELD(keytrim_report_file, result, 32, 8),
    FIELD(keytrim_report_file, cause, 40, 8),
    FIELD(keytrim_report_file, skipped, 48, 1),
    FIELD(keytrim_report_file, warnings, 56, 8),
    FIELD(keytrim_report_file, warning_count, 64, 8),
    FIELD(keytrim_track, struct_size, 0, 8),
    FIELD(keytrim_track, name, 8, 8),
    FIELD(keytrim_track, node, 16, 4),
    FIELD(keytrim_track, path, 20, 4),
    FIELD(keytrim_track, interpolation, 24, 4),
    FIELD(keytrim_track, width, 28, 4),
    FIELD(keytrim_track, key_count, 32, 8),
    FIELD(keytrim_track, times, 40, 8),
    FIELD(keytrim_track, time_stride, 48, 8),
    FIELD(keytrim_track, values, 56, 8),
    FIELD(keytrim_track, value_stride, 64, 8),
    FIELD(keytrim_rig, struct_size, 0, 8),
    FIELD(keytrim_rig, node_count, 8, 8),
    FIELD(keytrim_rig, names, 16, 8),
    FIELD(keytrim_rig, parents, 24, 8),
    FIELD(keytrim_rig, parent_stride, 32, 8),
    FIELD(keytrim_rig, translations, 40, 8),
    FIELD(keytrim_rig, translation_stride, 48, 8),
    FIELD(keytrim_rig, rotations, 56, 8),
    FIELD(keytrim_rig, rotation_stride, 64, 8),
    FIELD(keytrim_rig, scales, 72, 8),
    FIELD(keytrim_rig, scale_stride, 80, 8),
    FIELD(keytrim_rig, point_count, 88, 8),
    FIELD(keytrim_rig, points, 96, 8),
    FIELD(keytrim_rig, point_stride, 104, 8),
    FIELD(keytrim_rig, point_nodes, 112, 8),
    FIELD(keytrim_rig, point_node_stride, 120, 8),
    FIELD(keytrim_trimmed_track, key_count, 0, 8),
    FIELD(keytrim_trimmed_track, times, 8, 8),
    FIELD(keytrim_trimmed_track, values, 16, 8),
    FIELD(keytrim_curve, struct_size, 0, 8),
    FIELD(keytrim_curve, path, 8, 8),
    FIELD(keytrim_curve, attribute, 16, 8),
    FIELD(keytrim_curve, kind, 24, 4),
    FIELD(keytrim_curve, pre_wrap, 28, 4),
    FIELD(keytrim_curve, post_wrap, 32, 4),
    FIELD(keytrim_curve, width, 36, 4),
    FIELD(keytrim_curve, key_count, 40, 8),
    FIELD(keytrim_curve, stride, 48, 8),
    FIELD(keytrim_curve, times, 56, 8),
    FIELD(keytrim_curve, values, 64, 8),
    FIELD(keytrim_curve, in_slopes, 72, 8),
    FIELD(keytrim_curve, out_slopes, 80, 8),
    FIELD(keytrim_curve, in_weights, 88, 8),
    FIELD(keytrim_curve, out_weights, 96, 8),
    FIELD(keytrim_curve, weighted_modes, 104, 8),
    FIELD(keytrim_curve, objects, 112, 8),
    FIELD(keytrim_curve_clip, struct_size, 0, 8),
    FIELD(keytrim_curve_clip, name, 8, 8),
    FIELD(keytrim_curve_clip, curves, 16, 8),
    FIELD(keytrim_curve_clip, curve_count, 24, 8),
    FIELD(keytrim_curve_clip, sample_rate, 32, 8),
    FIELD(keytrim_trimmed_curve, key_count, 0, 8),
    FIELD(keytrim_trimmed_curve, indices, 8, 8),
    FIELD(keytrim_trimmed_curve, refitted, 16, 8),
    FIELD(keytrim_trimmed_curve, times, 24, 8),
    FIELD(keytrim_trimmed_curve, values, 32, 8),
    FIELD(keytrim_trimmed_curve, in_slopes, 40, 8),
    FIELD(keytrim_trimmed_curve, out_slopes, 48, 8),
    FIELD(keytrim_trimmed_curve, in_weights, 56, 8),
    FIELD(keytrim_trimmed_curve, out_weights, 64, 8),
    FIELD(keytrim_trimmed_curve, error, 72, 8),
    FIELD(keytrim_trimmed_curve, error_time, 80, 8),
};

static const promise callbacks[] = {
    CALLBACK(keytrim_progress_fn, bool (*)(void *, double)),
    CALLBACK(keytrim_load_fn,
             const char *(*)(void *, keytrim_source, const char *, const void **, size_t *)),
    CALLBACK(keytrim_name_fn, const char *(*)(void *, const char *, bool)),
};

static const struct {
    const char *name;
    void (*volatile address)(void);
} functions[] = {
    FUNCTION(keytrim_version, const char *(*)(void)),
    FUNCTION(keytrim_options_for, keytrim_status (*)(keytrim_options *, uint32_t)),
    FUNCTION(keytrim_options_init, void (*)(keytrim_options *, size_t)),
    FUNCTION(keytrim_detect, keytrim_format (*)(const void *, size_t)),
    FUNCTION(keytrim_trim, keytrim_status (*)(const void *, size_t, const keytrim_options *,
                                              keytrim_result **, keytrim_error *)),
    FUNCTION(keytrim_compare,
             keytrim_status (*)(const void *, size_t, const void *, size_t, const keytrim_options *,
                                keytrim_result **, keytrim_error *)),
    FUNCTION(keytrim_result_free, void (*)(keytrim_result *)),
    FUNCTION(keytrim_result_data, const void *(*)(const keytrim_result *)),
    FUNCTION(keytrim_result_size, size_t (*)(const keytrim_result *)),
    FUNCTION(keytrim_result_summary, const keytrim_summary *(*)(const keytrim_result *)),
    FUNCTION(keytrim_result_buffer, const keytrim_buffer *(*)(const keytrim_result *, size_t)),
    FUNCTION(keytrim_result_clip, const keytrim_clip_summary *(*)(const keytrim_result *, size_t)),
    FUNCTION(keytrim_result_warning, const char *(*)(const keytrim_result *, size_t)),
    FUNCTION(keytrim_result_unmatched, const char *(*)(const keytrim_result *, size_t)),
    FUNCTION(keytrim_result_matched,
             bool (*)(const keytrim_result *, keytrim_rule_list, size_t, const char **)),
    FUNCTION(keytrim_report_create, keytrim_status (*)(const keytrim_report_options *,
                                                       keytrim_report **, keytrim_error *)),
    FUNCTION(keytrim_report_add,
             keytrim_status (*)(keytrim_report *, const keytrim_report_file *, keytrim_error *)),
    FUNCTION(keytrim_report_render, keytrim_status (*)(keytrim_report *, keytrim_rendering,
                                                       const char **, size_t *, keytrim_error *)),
    FUNCTION(keytrim_report_free, void (*)(keytrim_report *)),
    FUNCTION(keytrim_trim_track,
             keytrim_status (*)(const keytrim_track *, double, const keytrim_options *,
                                keytrim_result **, keytrim_error *)),
    FUNCTION(keytrim_trim_rig,
             keytrim_status (*)(const keytrim_rig *, const keytrim_track *, size_t,
                                const keytrim_options *, keytrim_result **, keytrim_error *)),
    FUNCTION(keytrim_result_track,
             const keytrim_trimmed_track *(*)(const keytrim_result *, size_t)),
    FUNCTION(keytrim_trim_curves,
             keytrim_status (*)(const keytrim_curve_clip *, const keytrim_options *,
                                keytrim_result **, keytrim_error *)),
    FUNCTION(keytrim_result_curve,
             const keytrim_trimmed_curve *(*)(const keytrim_result *, size_t)),
};
/* NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression) */

static void assert_kept(const promise *promises, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!promises[i].kept) {
            fail_msg("%s has changed", promises[i].name);
        }
    }
}

static void constants_keep_their_values(void **state) {
    (void)state;
    assert_kept(values, COUNT_OF(values));
}

static void fields_keep_their_places(void **state) {
    (void)state;
    if (sizeof(void *) != 8) {
        skip();
    }
    assert_kept(fields, COUNT_OF(fields));
    /* These lie in arrays or inside other structs, so they cannot even grow. */
    assert_int_equal(sizeof(keytrim_error), 1024);
    assert_int_equal(sizeof(keytrim_allocator), 24);
    assert_int_equal(sizeof(keytrim_joint_rule), 24);
    assert_int_equal(sizeof(keytrim_curve_rule), 24);
    assert_int_equal(sizeof(keytrim_time_rule), 16);
    assert_int_equal(sizeof(keytrim_peak), 32);
}

static void functions_keep_their_types(void **state) {
    (void)state;
    assert_kept(callbacks, COUNT_OF(callbacks));
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (!functions[i].address) {
            fail_msg("%s has changed", functions[i].name);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(constants_keep_their_values),
        cmocka_unit_test(fields_keep_their_places),
        cmocka_unit_test(functions_keep_their_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
