/* Compares two glTF files, and trims the first on the second as its rig. The input is two JSON
 * texts and the buffer of both, with a NUL between each two. */
#include <stdlib.h>
#include <string.h>

#include "keytrim.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct part {
    const uint8_t *data;
    size_t size;
} part;

static part take_text(part *rest) {
    const uint8_t *end = rest->size ? memchr(rest->data, 0, rest->size) : NULL;
    const part text = {rest->data, end ? (size_t)(end - rest->data) : rest->size};
    const size_t taken = text.size + (end != NULL);
    *rest = (part){rest->data + taken, rest->size - taken};
    return text;
}

static const char *load(void *user, keytrim_source source, const char *path, const void **data,
                        size_t *size) {
    const part *buffer = user;
    (void)source;
    (void)path;
    *data = buffer->data;
    *size = buffer->size;
    return NULL;
}

/* Makes every report of a result, which may be NULL, and frees it. */
static void show(keytrim_result *result) {
    const keytrim_report_options options = {
        .struct_size = sizeof options, .file_count = 1, .verbose = true, .html = true};
    const keytrim_report_file file = {.struct_size = sizeof file, .input = "in", .result = result};
    keytrim_report *report = NULL;
    if (result && keytrim_report_create(&options, &report, NULL) == KEYTRIM_OK &&
        keytrim_report_add(report, &file, NULL) == KEYTRIM_OK) {
        for (int kind = 0; kind <= KEYTRIM_RENDER_HTML; kind++) {
            const char *text = NULL;
            keytrim_report_render(report, (keytrim_rendering)kind, &text, NULL, NULL);
        }
    }
    keytrim_report_free(report);
    keytrim_result_free(result);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const keytrim_joint_rule joint = {"*1", 0.001, KEYTRIM_UNIT_SHARE};
    static const keytrim_curve_rule curve = {NULL, 0.01, KEYTRIM_UNIT_SHARE};
    static const keytrim_time_rule pin = {NULL, 0.1};
    part buffer = {data, size};
    const part first = take_text(&buffer);
    const part second = take_text(&buffer);
    keytrim_options options;
    keytrim_options_init(&options, sizeof options);
    options.load_buffer = load;
    options.user = &buffer;

    keytrim_result *result = NULL;
    keytrim_compare(first.data, first.size, first.data, first.size, &options, &result, NULL);
    if (result && keytrim_result_unmatched(result, 0)) {
        abort(); /* all of a file matches itself */
    }
    keytrim_result_free(result);

    options.detail = options.allow_unmatched = true;
    options.max_error_share = 0.01;
    options.joint_rules = &joint;
    options.curve_rules = &curve;
    options.time_rules = &pin;
    options.joint_rule_count = options.curve_rule_count = options.time_rule_count = 1;
    keytrim_compare(first.data, first.size, second.data, second.size, &options, &result, NULL);
    show(result);

    options.rig_data = second.data;
    options.rig_size = second.size;
    options.constants = KEYTRIM_CONSTANTS_DROP;
    keytrim_trim(first.data, first.size, &options, &result, NULL);
    show(result);
    return 0;
}
