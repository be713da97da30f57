/* usage: call THREADS FEATURE FILE [VALUE]
 * Prints the seconds that one feature of the C API takes, on files that are already in memory.
 * VALUE is a budget in bytes, or a second file. bench/interfaces.mjs lists the features. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <keytrim.h>

/* Exits on failure. */
static keytrim_added_file read_file(const char *path) {
    FILE *file = fopen(path, "rb");
    const long size = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    void *data = size > 0 && fseek(file, 0, SEEK_SET) == 0 ? malloc((size_t)size) : NULL;
    if (!data || fread(data, (size_t)size, 1, file) != 1) {
        perror(path);
        exit(2);
    }
    fclose(file);
    return (keytrim_added_file){path, data, (size_t)size};
}

static bool is(const char *feature, const char *name) {
    return strcmp(feature, name) == 0;
}

static keytrim_options options_for(const char *feature, const char *value) {
    static const keytrim_curve_rule curves = {NULL, 0.001, KEYTRIM_UNIT_SHARE};
    keytrim_options options;
    keytrim_options_init(&options, sizeof options);
    options.detail = is(feature, "report");
    options.skip_gzip = !is(feature, "json") && !options.detail;
    if (is(feature, "three")) {
        keytrim_options_for(&options, KEYTRIM_PLAYER_THREE);
    }
    options.pack = is(feature, "pack") ? KEYTRIM_PACK_YES : KEYTRIM_PACK_KEEP;
    options.split_clips = is(feature, "split") ? "model.glb" : NULL;
    if (is(feature, "unpack")) {
        options.pack = KEYTRIM_PACK_NO;
    } else if (is(feature, "size")) {
        options.max_size = strtoull(value, NULL, 10);
    } else if (is(feature, "gzip")) {
        options.max_gzip = strtoull(value, NULL, 10);
    } else if (is(feature, "curves")) {
        options.curve_rules = &curves;
        options.curve_rule_count = 1;
    } else if (!is(feature, "lossless") && !is(feature, "compare")) {
        options.max_error_share = 0.001;
        options.find_rigs = is(feature, "rig");
    }
    return options;
}

static bool render(const keytrim_result *result, bool html, keytrim_error *error) {
    const keytrim_report_options options = {
        .struct_size = sizeof options, .file_count = 1, .html = html};
    const keytrim_report_file file = {.struct_size = sizeof file, .input = "in", .result = result};
    const keytrim_rendering rendering = html ? KEYTRIM_RENDER_HTML : KEYTRIM_RENDER_JSON;
    keytrim_report *report = NULL;
    const char *text = NULL;
    const bool done = keytrim_report_create(&options, &report, error) == KEYTRIM_OK &&
                      keytrim_report_add(report, &file, error) == KEYTRIM_OK &&
                      keytrim_report_render(report, rendering, &text, NULL, error) == KEYTRIM_OK;
    keytrim_report_free(report);
    return done;
}

static double now(void) {
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int count, char **arguments) {
    if (count < 4) {
        fputs("usage: call THREADS FEATURE FILE [VALUE]\n", stderr);
        return 2;
    }
    const char *feature = arguments[2];
    const char *value = count > 4 ? arguments[4] : "";
    const bool has_other = is(feature, "compare") || is(feature, "add");
    const keytrim_added_file input = read_file(arguments[3]);
    const keytrim_added_file other = has_other ? read_file(value) : (keytrim_added_file){0};
    keytrim_options options = options_for(feature, value);
    options.threads = (uint32_t)strtoul(arguments[1], NULL, 10);
    options.added_files = &other;
    options.added_file_count = is(feature, "add");

    keytrim_result *result = NULL;
    keytrim_error error;
    const double start = now();
    const keytrim_status status =
        is(feature, "compare") ? keytrim_compare(input.data, input.size, other.data, other.size,
                                                 &options, &result, &error)
                               : keytrim_trim(input.data, input.size, &options, &result, &error);
    const bool done =
        status == KEYTRIM_OK && (options.skip_gzip || render(result, options.detail, &error));
    keytrim_result_free(result);
    printf("%f\n", now() - start);
    if (!done) {
        fprintf(stderr, "%s\n", error.message);
    }
    free((void *)input.data);
    free((void *)other.data);
    return done ? 0 : 1;
}
