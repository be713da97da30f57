/* The public functions that take whole files, which they hand to the code of their format. */
#include <string.h>

#include "api/call.h"
#include "api/gltf.h"
#include "api/project.h"
#include "api/unity.h"
#include "unity/detect.h"

const char *keytrim_version(void) {
    return KEYTRIM_VERSION;
}

static bool is_json_object(const char *text, size_t size) {
    size_t at = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    while (at < size && text[at] && strchr(" \t\r\n", text[at])) {
        at++;
    }
    return at < size && text[at] == '{';
}

keytrim_format keytrim_detect(const void *data, size_t size) {
    if (!data) {
        return KEYTRIM_FORMAT_UNKNOWN;
    }
    if (size >= 4 && memcmp(data, "glTF", 4) == 0) {
        return KEYTRIM_FORMAT_GLB;
    }
    if (is_json_object(data, size)) {
        return KEYTRIM_FORMAT_GLTF;
    }
    return kt_unity_is_text(data, size) ? KEYTRIM_FORMAT_UNITY : KEYTRIM_FORMAT_UNKNOWN;
}

static bool is_utf16(const void *data, size_t size) {
    return size >= 2 && (memcmp(data, "\xff\xfe", 2) == 0 || memcmp(data, "\xfe\xff", 2) == 0);
}

/* Fails with the likeliest cause if the bytes are of no known format. */
static bool identify(const void *data, size_t size, keytrim_format *format, keytrim_error *error) {
    *format = keytrim_detect(data, size);
    if (*format != KEYTRIM_FORMAT_UNKNOWN) {
        return true;
    }
    if (!size) {
        return kt_fail(error, KEYTRIM_ERROR_INVALID, "the file is empty");
    }
    if (!data) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "data: is NULL");
    }
    if (kt_unity_explain(data, size, error)) {
        return false;
    }
    return kt_fail(error, KEYTRIM_ERROR_INVALID, "%s",
                   is_utf16(data, size) ? "text that was saved as UTF-16; save it as UTF-8"
                                        : "neither a glTF file nor a Unity text asset");
}

static bool identify_rig(kt_call *call) {
    const keytrim_options *options = &call->options;
    keytrim_format format = KEYTRIM_FORMAT_UNKNOWN;
    if (!options->rig_data) {
        return true;
    }
    if (!identify(options->rig_data, options->rig_size, &format, &call->error)) {
        return kt_blame(&call->error, KEYTRIM_SOURCE_RIG);
    }
    if (format == KEYTRIM_FORMAT_UNITY) {
        return kt_fail(&call->error, KEYTRIM_ERROR_ARGUMENT,
                       "the rig is a Unity asset, not a glTF file");
    }
    return kt_outcome_add_rig(&call->job, &call->result->outcome, kt_rig_name(options));
}

static bool trim(kt_call *call, const void *data, size_t size) {
    keytrim_format *format = &call->result->outcome.summary.format;
    if (!identify(data, size, format, &call->error)) {
        return false;
    }
    if (*format == KEYTRIM_FORMAT_UNITY) {
        return kt_trim_unity(&call->job, data, size, &call->options, call->result);
    }
    if (!identify_rig(call)) {
        return false;
    }
    const bool trimmed = kt_trim_gltf(&call->job, data, size, &call->options, call->result);
    if (!trimmed && *format == KEYTRIM_FORMAT_GLTF && call->error.status == KEYTRIM_ERROR_INVALID) {
        /* Merge conflict markers are a better explanation than the syntax error that they cause. */
        (void)kt_unity_explain(data, size, &call->error);
    }
    return trimmed;
}

keytrim_status keytrim_trim(const void *data, size_t size, const keytrim_options *options,
                            keytrim_result **result, keytrim_error *error) {
    kt_call call;
    return kt_call_end(&call,
                       kt_call_begin(&call, options, result, error) && trim(&call, data, size));
}

static bool compare(kt_call *call, const void *data, size_t size, const void *other,
                    size_t other_size) {
    keytrim_summary *summary = &call->result->outcome.summary;
    keytrim_error *error = &call->error;
    keytrim_format other_format = KEYTRIM_FORMAT_UNKNOWN;
    summary->comparison = true;
    if (call->options.max_size || call->options.max_gzip) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT,
                       "options: a comparison takes no max_size or max_gzip");
    }
    if (!identify(data, size, &summary->format, error)) {
        return kt_blame(error, KEYTRIM_SOURCE_INPUT);
    }
    if (!identify(other, other_size, &other_format, error)) {
        return kt_blame(error, KEYTRIM_SOURCE_OTHER);
    }
    if ((summary->format == KEYTRIM_FORMAT_UNITY) != (other_format == KEYTRIM_FORMAT_UNITY)) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT,
                       "a glTF file and a Unity asset cannot be compared");
    }
    if (summary->format == KEYTRIM_FORMAT_UNITY) {
        return kt_compare_unity(&call->job, data, size, other, other_size, &call->options,
                                call->result);
    }
    return identify_rig(call) &&
           kt_compare_gltf(&call->job, data, size, other, other_size, &call->options, call->result);
}

keytrim_status keytrim_compare(const void *data, size_t size, const void *other_data,
                               size_t other_size, const keytrim_options *options,
                               keytrim_result **result, keytrim_error *error) {
    kt_call call;
    return kt_call_end(&call, kt_call_begin(&call, options, result, error) &&
                                  compare(&call, data, size, other_data, other_size));
}
