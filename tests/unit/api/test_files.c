/* The bytes-to-bytes level of the public API. */
#include "support/unit.h"

#include <math.h>
#include <string.h>

#include "base/job.h"
#include "support/samples.h"

enum { KEYS = 90 };

static keytrim_options defaults(void) {
    keytrim_options options;
    keytrim_options_init(&options, sizeof options);
    return options;
}

static keytrim_options within(double metres) {
    keytrim_options options = defaults();
    options.max_error = metres;
    return options;
}

static kt_buffer glb_of(void **state, unsigned keys) {
    return sample_glb(((kt_job *)*state)->arena, keys);
}

static keytrim_result *trimmed(kt_buffer file, const keytrim_options *options) {
    keytrim_result *result = NULL;
    keytrim_error error;
    if (keytrim_trim(file.data, file.size, options, &result, &error) != KEYTRIM_OK) {
        fail_msg("%s", error.message);
    }
    return result;
}

static void assert_refused(kt_buffer file, const keytrim_options *options, keytrim_status status,
                           const char *words) {
    keytrim_result *result = NULL;
    keytrim_error error;
    assert_int_equal(keytrim_trim(file.data, file.size, options, &result, &error), status);
    assert_null(result);
    if (!strstr(error.message, words)) {
        fail_msg("\"%s\" lacks \"%s\"", error.message, words);
    }
}

/* Frees the second. */
static void assert_same_output(const keytrim_result *expected, keytrim_result *result) {
    assert_int_equal(keytrim_result_size(result), keytrim_result_size(expected));
    assert_memory_equal(keytrim_result_data(result), keytrim_result_data(expected),
                        keytrim_result_size(expected));
    keytrim_result_free(result);
}

static kt_buffer text(const char *bytes) {
    return (kt_buffer){.data = (char *)bytes, .size = strlen(bytes)};
}

static void formats_are_told_by_content(void **state) {
    (void)state;
    assert_int_equal(keytrim_detect("glTF", 4), KEYTRIM_FORMAT_GLB);
    assert_int_equal(keytrim_detect("glTF", 3), KEYTRIM_FORMAT_UNKNOWN);
    assert_int_equal(keytrim_detect("\xef\xbb\xbf\r\n\t {", 8), KEYTRIM_FORMAT_GLTF);
    assert_int_equal(keytrim_detect("\0{", 2), KEYTRIM_FORMAT_UNKNOWN);
    assert_int_equal(keytrim_detect("%YAML 1.1", 9), KEYTRIM_FORMAT_UNITY);
    assert_int_equal(keytrim_detect(NULL, 0), KEYTRIM_FORMAT_UNKNOWN);
    assert_string_equal(keytrim_version(), KEYTRIM_VERSION);

    assert_refused(text(""), NULL, KEYTRIM_ERROR_INVALID, "empty");
    assert_refused(text("solid cube"), NULL, KEYTRIM_ERROR_INVALID, "neither");
    assert_refused(text("\xff\xfe{"), NULL, KEYTRIM_ERROR_INVALID, "UTF-16");
    assert_refused(text("{\n<<<<<<< HEAD\n"), NULL, KEYTRIM_ERROR_INVALID, "merge conflict");
    assert_refused(text("version https://git-lfs"), NULL, KEYTRIM_ERROR_UNSUPPORTED, "LFS");
    assert_refused((kt_buffer){.size = 4}, NULL, KEYTRIM_ERROR_ARGUMENT, "NULL");
    assert_int_equal(keytrim_trim("{}", 2, NULL, NULL, NULL), KEYTRIM_ERROR_ARGUMENT);
}

static void options_must_come_from_this_header_and_its_defaults(void **state) {
    const kt_buffer file = glb_of(state, 3);
    keytrim_options options = {.struct_size = sizeof options};
    assert_refused(file, &options, KEYTRIM_ERROR_ARGUMENT, "keytrim_options_init");
    keytrim_options_init(&options, sizeof options - 8);
    assert_refused(file, &options, KEYTRIM_ERROR_ARGUMENT, "struct_size");
}

static void a_check_names_the_option_that_no_input_takes(void **state) {
    (void)state;
    enum { GLB = 1 << KEYTRIM_FORMAT_GLB, UNITY = 1 << KEYTRIM_FORMAT_UNITY };
    keytrim_options options;
    keytrim_error error;
    keytrim_options_init(&options, sizeof options);
    options.keep_last_keys = true;
    assert_int_equal(keytrim_options_check(&options, GLB | UNITY, &error), KEYTRIM_OK);
    assert_int_equal(keytrim_options_check(&options, GLB, &error), KEYTRIM_ERROR_ARGUMENT);
    assert_string_equal(error.message, "keep_last_keys is for Unity files, and no input is one");
    options.name_flags = true;
    (void)keytrim_options_check(&options, GLB, &error);
    assert_string_equal(error.message, "--keep-last-keys is for Unity files, and no input is one");
}

static void presets_drop_no_channel_and_suit_all_their_players(void **state) {
    (void)state;
    static const struct {
        uint32_t players;
        bool meshopt;
        bool dedup;
        bool packs;
    } cases[] = {{KEYTRIM_PLAYER_THREE, true, false, true},
                 {KEYTRIM_PLAYER_BABYLON, true, true, true},
                 {KEYTRIM_PLAYER_THREE | KEYTRIM_PLAYER_BABYLON, true, false, true},
                 {KEYTRIM_PLAYER_MODEL_VIEWER, true, false, false},
                 {KEYTRIM_PLAYER_BABYLON | KEYTRIM_PLAYER_BEVY, false, true, false},
                 {KEYTRIM_PLAYER_GLTFAST, false, false, false}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        keytrim_options options;
        keytrim_options_init(&options, sizeof options);
        assert_int_equal(keytrim_options_for(&options, cases[i].players), KEYTRIM_OK);
        assert_true(options.constants == KEYTRIM_CONSTANTS_ONE &&
                    options.pack == KEYTRIM_PACK_KEEP);
        assert_true(options.meshopt == cases[i].meshopt && options.dedup == cases[i].dedup);
        options.pack = KEYTRIM_PACK_YES;
        assert_int_equal(keytrim_options_check(&options, 0, NULL) == KEYTRIM_OK, cases[i].packs);
    }
}

static void options_out_of_range_are_refused(void **state) {
    static const char *const no_glob[] = {NULL};
    static const keytrim_joint_rule degrees[] = {{"hip", 1, KEYTRIM_UNIT_DEGREES}};
    static const keytrim_curve_rule negative[] = {{NULL, -1, KEYTRIM_UNIT_SHARE}};
    static const keytrim_time_rule never[] = {{NULL, INFINITY}};
    static const struct {
        keytrim_options options;
        const char *words;
    } cases[] = {
        {{.max_error = -1}, "tolerance"},
        {{.max_error_share = NAN}, "tolerance"},
        {{.max_error = 1, .max_size = 1}, "only one"},
        {{.planted = 1.5}, "planted"},
        {{.shell = INFINITY}, "shell"},
        {{.shell = 1, .shell_share = 1}, "only one"},
        {{.flat_slope = -1}, "flat_slope"},
        {{.minimize = 2}, "minimize"},
        {{.constants = KEYTRIM_CONSTANTS_UNUSED + 1}, "constants"},
        {{.pack = KEYTRIM_PACK_NO + 1}, "pack"},
        {{.meshopt_version = 2}, "meshopt_version"},
        {{.max_size = 1, .max_gzip = 1}, "only one"},
        {{.clip_rules = degrees, .clip_rule_count = 1}, "clip_rules[0]"},
        {{.drop_globs = no_glob, .drop_glob_count = 1}, "drop_globs[0]"},
        {{.rig_size = 1}, "NULL"},
        {{.rig_data = "%YAML", .rig_size = 5}, "not a glTF"},
        {{.clip_globs = no_glob, .clip_glob_count = 1}, "clip_globs[0]"},
        {{.joint_rules = degrees, .joint_rule_count = 1}, "joint_rules[0]"},
        {{.curve_rules = negative, .curve_rule_count = 1}, "curve_rules[0]"},
        {{.time_rules = never, .time_rule_count = 1}, "time_rules[0]"},
    };
    const kt_buffer file = glb_of(state, 3);
    keytrim_options start;
    keytrim_options_init(&start, sizeof start);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        keytrim_options options = cases[i].options;
        options.struct_size = sizeof options;
        options.initialized = start.initialized;
        assert_refused(file, &options, KEYTRIM_ERROR_ARGUMENT, cases[i].words);
    }
}

static void the_tolerance_holds_from_the_original(void **state) {
    const kt_buffer original = glb_of(state, 61);
    keytrim_options options = within(0.05);
    keytrim_result *coarse = trimmed(original, &options);
    options = within(0.001);
    options.original_data = original.data;
    options.original_size = original.size;
    const kt_buffer copy = {.data = (char *)keytrim_result_data(coarse),
                            .size = keytrim_result_size(coarse)};
    keytrim_result *result = trimmed(copy, &options);
    assert_int_equal(keytrim_result_summary(result)->before->file_bytes, original.size);

    options = within(0.001);
    const keytrim_result *outputs[] = {coarse, result};
    for (int i = 0; i < 2; i++) {
        keytrim_result *compared = NULL;
        assert_int_equal(
            keytrim_compare(original.data, original.size, keytrim_result_data(outputs[i]),
                            keytrim_result_size(outputs[i]), &options, &compared, NULL),
            KEYTRIM_OK);
        assert_int_equal(keytrim_result_summary(compared)->within_tolerance, i);
        keytrim_result_free(compared);
    }
    keytrim_result_free(coarse);
    keytrim_result_free(result);

    const kt_buffer renamed = glb_of(state, 61);
    strstr(renamed.data + 20, "knee")[0] = 'K';
    options.original_data = renamed.data;
    options.original_size = renamed.size;
    assert_refused(original, &options, KEYTRIM_ERROR_NO_MATCH, "\"Knee\"");
}

static void a_summary_tells_what_was_spent(void **state) {
    const kt_buffer file = glb_of(state, KEYS);
    keytrim_options options = defaults();
    options.max_error_share = 0.002;
    keytrim_result *result = trimmed(file, &options);
    memset(file.data, 0, file.size);
    const keytrim_summary *summary = keytrim_result_summary(result);
    assert_true(summary->changed && summary->lossy && summary->measured && !summary->comparison);
    assert_int_equal(summary->format, KEYTRIM_FORMAT_GLB);
    assert_true(summary->size == 1.5 && summary->tolerance == 0.002 * 1.5);
    assert_true(summary->world.error > 0.001 && summary->world.error <= summary->tolerance);
    assert_int_equal(summary->before->keys, 5 * KEYS);
    assert_int_equal(summary->after->file_bytes, keytrim_result_size(result));

    const keytrim_clip_summary *walk = keytrim_result_clip(result, 0);
    const keytrim_clip_summary *blush = keytrim_result_clip(result, 1);
    assert_string_equal(walk->name, "walk");
    assert_string_equal(walk->world.clip, "walk");
    assert_string_equal(walk->world.target, "knee");
    assert_int_equal(walk->keys_after + blush->keys_after, summary->after->keys);
    assert_null(keytrim_result_clip(result, 2));
    assert_null(keytrim_result_warning(result, 0));
    assert_null(keytrim_result_buffer(result, 0));
    keytrim_result_free(result);
}

static void detail_adds_a_percentile_and_changes_nothing(void **state) {
    keytrim_options options = defaults();
    options.max_error = 0.002;
    keytrim_result *plain = trimmed(glb_of(state, KEYS), &options);
    options.detail = true;
    keytrim_result *detailed = trimmed(glb_of(state, KEYS), &options);
    const keytrim_summary *summary = keytrim_result_summary(detailed);
    assert_true(summary->world.error == keytrim_result_summary(plain)->world.error);
    assert_true(summary->percentile_99 > 0 && summary->percentile_99 < summary->world.error);
    assert_same_output(plain, detailed);
    keytrim_result_free(plain);
}

static const char *page_of(const keytrim_result *result, keytrim_report **report) {
    const keytrim_report_options options = {
        .struct_size = sizeof options, .file_count = 1, .html = true};
    const keytrim_report_file file = {.struct_size = sizeof file, .input = "in", .result = result};
    const char *text = NULL;
    assert_int_equal(keytrim_report_create(&options, report, NULL), KEYTRIM_OK);
    assert_int_equal(keytrim_report_add(*report, &file, NULL), KEYTRIM_OK);
    assert_int_equal(keytrim_report_render(*report, KEYTRIM_RENDER_HTML, &text, NULL, NULL),
                     KEYTRIM_OK);
    return text;
}

static void details_do_not_refer_to_the_input(void **state) {
    const kt_buffer files[] = {glb_of(state, KEYS), sample_unity(((kt_job *)*state)->arena, KEYS)};
    keytrim_options options = within(0.002);
    options.detail = true;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        keytrim_result *result = trimmed(files[i], &options);
        keytrim_report *reports[2];
        const char *page = page_of(result, &reports[0]);
        memset(files[i].data, 'x', files[i].size);
        assert_true(strcmp(page, page_of(result, &reports[1])) == 0);
        keytrim_report_free(reports[0]);
        keytrim_report_free(reports[1]);
        keytrim_result_free(result);
    }
}

static void a_file_that_cannot_shrink_is_not_called_lossy(void **state) {
    const kt_buffer file = glb_of(state, 2);
    keytrim_options options = defaults();
    options.max_error = 0.1;
    keytrim_result *first = trimmed(file, &options);
    const kt_buffer tight = {.data = (char *)keytrim_result_data(first),
                             .size = keytrim_result_size(first)};
    keytrim_result *second = trimmed(tight, &options);
    const keytrim_summary *summary = keytrim_result_summary(second);
    assert_false(summary->changed || summary->lossy);
    assert_true(summary->world.error == 0 && !summary->world.target && summary->tolerance == 0.1);
    assert_same_output(first, second);
    keytrim_result_free(first);
}

static void an_unmatched_glob_fails_or_is_recorded(void **state) {
    const char *const globs[] = {"bl*", "wlak"};
    const kt_buffer file = glb_of(state, 3);
    keytrim_options options = defaults();
    options.clip_globs = globs;
    options.clip_glob_count = 2;
    const char message[] = "no clip matches \"wlak\"; nearest: \"walk\", \"blush\"";
    assert_refused(file, &options, KEYTRIM_ERROR_NO_MATCH, message);

    options.allow_unmatched = true;
    keytrim_result *result = trimmed(file, &options);
    const char *why = "";
    assert_true(keytrim_result_matched(result, KEYTRIM_RULES_CLIP, 0, &why));
    assert_null(why);
    assert_false(keytrim_result_matched(result, KEYTRIM_RULES_CLIP, 1, &why));
    assert_string_equal(why, message);
    assert_false(keytrim_result_matched(result, KEYTRIM_RULES_JOINT, 0, NULL));
    keytrim_result_free(result);
}

static const char *load(void *user, keytrim_source source, const char *path, const void **data,
                        size_t *size) {
    const kt_buffer *binary = user;
    if (source != KEYTRIM_SOURCE_INPUT || strcmp(path, "limb.bin") != 0) {
        return "not on this shelf";
    }
    *data = binary->data;
    *size = binary->size;
    return NULL;
}

static const char *name(void *user, const char *path, bool changed) {
    (void)user;
    return changed ? "small limb.bin" : path;
}

static void buffers_come_and_go_through_callbacks(void **state) {
    kt_buffer binary;
    const kt_buffer file = sample_gltf(((kt_job *)*state)->arena, KEYS, &binary);
    assert_refused(file, NULL, KEYTRIM_ERROR_IO, "limb.bin");
    keytrim_options options = defaults();
    options.load_buffer = load;
    options.name_buffer = name;
    options.user = &binary;
    keytrim_result *result = trimmed(file, &options);
    const keytrim_buffer *buffer = keytrim_result_buffer(result, 0);
    assert_string_equal(buffer->path, "small limb.bin");
    assert_string_equal(buffer->input_path, "limb.bin");
    assert_true(buffer->changed && buffer->size < binary.size);
    assert_null(keytrim_result_buffer(result, 1));
    keytrim_result_free(result);

    keytrim_error error;
    assert_int_equal(
        keytrim_compare(file.data, file.size, file.data, file.size, &options, &result, &error),
        KEYTRIM_ERROR_IO);
    assert_ptr_equal(strstr(error.message, "the second file: "), error.message);
    options.rig_data = file.data;
    options.rig_size = file.size;
    assert_refused(file, &options, KEYTRIM_ERROR_IO, "the rig: ");
}

typedef struct errand {
    kt_buffer file;
    keytrim_options options;
    keytrim_result *result;
    kt_thread thread;
} errand;

static void run_errand(void *argument) {
    errand *self = argument;
    keytrim_trim(self->file.data, self->file.size, &self->options, &self->result, NULL);
}

static void calls_at_once_with_any_threads_give_the_same_bytes(void **state) {
    const keytrim_curve_rule rule = {NULL, 0.01, KEYTRIM_UNIT_ABSOLUTE};
    const kt_buffer files[] = {glb_of(state, 1500), sample_unity(((kt_job *)*state)->arena, 300)};
    for (size_t f = 0; f < COUNT_OF(files); f++) {
        errand errands[3];
        for (uint32_t i = 0; i < COUNT_OF(errands); i++) {
            errands[i] = (errand){.file = files[f], .options = defaults()};
            errands[i].options.max_error = 0.001;
            errands[i].options.meshopt = true;
            errands[i].options.curve_rules = &rule;
            errands[i].options.curve_rule_count = 1;
            errands[i].options.threads = 1 + 2 * i;
            assert_true(kt_thread_start(&errands[i].thread, run_errand, &errands[i]));
        }
        for (size_t i = 0; i < COUNT_OF(errands); i++) {
            kt_thread_join(&errands[i].thread);
        }
        assert_true(errands[0].result && errands[1].result && errands[2].result);
        assert_true(keytrim_result_summary(errands[0].result)->lossy);
        assert_same_output(errands[0].result, errands[1].result);
        assert_same_output(errands[0].result, errands[2].result);
        keytrim_result_free(errands[0].result);
    }
}

static void formats_that_differ_cannot_be_compared(void **state) {
    const kt_buffer glb = glb_of(state, 3);
    keytrim_result *result = NULL;
    assert_int_equal(keytrim_compare(glb.data, glb.size, "%YAML", 5, NULL, &result, NULL),
                     KEYTRIM_ERROR_ARGUMENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(formats_are_told_by_content),
        job_test(options_must_come_from_this_header_and_its_defaults),
        cmocka_unit_test(a_check_names_the_option_that_no_input_takes),
        cmocka_unit_test(presets_drop_no_channel_and_suit_all_their_players),
        job_test(options_out_of_range_are_refused),
        job_test(the_tolerance_holds_from_the_original),
        job_test(a_summary_tells_what_was_spent),
        job_test(detail_adds_a_percentile_and_changes_nothing),
        job_test(details_do_not_refer_to_the_input),
        job_test(a_file_that_cannot_shrink_is_not_called_lossy),
        job_test(an_unmatched_glob_fails_or_is_recorded),
        job_test(buffers_come_and_go_through_callbacks),
        job_test(calls_at_once_with_any_threads_give_the_same_bytes),
        job_test(formats_that_differ_cannot_be_compared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
