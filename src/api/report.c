/* The public report functions. */
#include "api/call.h"
#include "report/json.h"
#include "report/page.h"
#include "report/text.h"

/* The arguments of one of them, for its work under a guard. */
typedef struct report_call {
    keytrim_report *report;
    keytrim_report_options options;
    keytrim_report_file file;
    keytrim_rendering rendering;
    kt_arena arena; /* of a report that is being made */
    keytrim_error error;
} report_call;

static bool create(void *context) {
    report_call *call = context;
    if ((unsigned)call->options.mode > KEYTRIM_MODE_COMPARE) {
        return kt_fail(&call->error, KEYTRIM_ERROR_ARGUMENT, "mode: no such mode");
    }
    call->options.width = call->options.width ? call->options.width : 100;
    call->arena = kt_arena_make(&call->options.allocator);
    kt_entry **entries = kt_alloc_zeroed(&call->arena, call->options.file_count, sizeof(void *));
    call->report = kt_alloc(&call->arena, 1, sizeof *call->report);
    *call->report = (keytrim_report){call->arena, call->options, .entries = entries};
    return true;
}

keytrim_status keytrim_report_create(const keytrim_report_options *options, keytrim_report **report,
                                     keytrim_error *error) {
    report_call call = {0};
    if (!report) {
        kt_error_set(error, KEYTRIM_ERROR_ARGUMENT, "report: NULL");
        return KEYTRIM_ERROR_ARGUMENT;
    }
    if (!kt_struct_read(&call.options, sizeof call.options, options, "options", &call.error) ||
        !kt_try(create, &call, &call.error)) {
        kt_arena_clear(&call.arena);
    }
    *report = call.report;
    return kt_error_return(&call.error, error);
}

static bool check_file(const keytrim_report *report, const keytrim_report_file *file,
                       keytrim_error *error) {
    if (!report) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "report: NULL");
    }
    if (file->index >= report->options.file_count ||
        (report->entries[file->index] && !file->cause)) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT,
                       "index: %zu is taken, or not below file_count", file->index);
    }
    if (!file->input || (!file->result && !file->cause)) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT,
                       "file: it needs an input, and a result or a cause");
    }
    for (size_t i = 0; i < file->warning_count; i++) {
        if (!file->warnings || !file->warnings[i] ||
            (file->warning_codes && !file->warning_codes[i])) {
            return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "warnings[%zu]: NULL", i);
        }
    }
    for (size_t i = 0; i < file->note_count; i++) {
        if (!file->notes || !file->notes[i]) {
            return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "notes[%zu]: NULL", i);
        }
    }
    return true;
}

static bool add(void *context) {
    report_call *call = context;
    keytrim_report *report = call->report;
    if (!check_file(report, &call->file, &call->error)) {
        return false;
    }
    const kt_outcome *outcome = call->file.cause ? NULL : &call->file.result->outcome;
    kt_entry *entry = kt_entry_make(&report->arena, &call->file, outcome);
    /* The details go with the result, so all that the report will be asked for is drawn now. */
    if (outcome && outcome->details) {
        entry->details =
            report->options.verbose ? kt_text_details(report, entry->input, outcome) : NULL;
        entry->page = report->options.html ? kt_page_file(report, *entry, outcome) : NULL;
    }
    report->entries[entry->index] = entry;
    return true;
}

keytrim_status keytrim_report_add(keytrim_report *report, const keytrim_report_file *file,
                                  keytrim_error *error) {
    report_call call = {.report = report};
    if (kt_struct_read(&call.file, sizeof call.file, file, "file", &call.error)) {
        (void)kt_try(add, &call, &call.error);
    }
    return kt_error_return(&call.error, error);
}

static bool render(void *context) {
    report_call *call = context;
    keytrim_report *report = call->report;
    kt_buffer *out = &report->text;
    kt_release(&report->arena, out->data);
    *out = (kt_buffer){.arena = &report->arena};
    kt_buffer_text(out, "");
    switch (call->rendering) {
    case KEYTRIM_RENDER_SUMMARY:
        kt_text_summary(out, report);
        return true;
    case KEYTRIM_RENDER_DETAILS:
        kt_text_due_details(out, report);
        return true;
    case KEYTRIM_RENDER_JSON:
        kt_json_report(out, report);
        return true;
    case KEYTRIM_RENDER_HTML:
        kt_page_write(out, report);
        return true;
    }
    return kt_fail(&call->error, KEYTRIM_ERROR_ARGUMENT, "rendering: no such rendering");
}

keytrim_status keytrim_report_render(keytrim_report *report, keytrim_rendering rendering,
                                     const char **text, size_t *size, keytrim_error *error) {
    report_call call = {.report = report, .rendering = rendering};
    const bool rendered =
        report && text ? kt_try(render, &call, &call.error)
                       : kt_fail(&call.error, KEYTRIM_ERROR_ARGUMENT, "report or text: NULL");
    if (text) {
        *text = rendered ? report->text.data : "";
    }
    if (size) {
        *size = rendered ? report->text.size : 0;
    }
    return kt_error_return(&call.error, error);
}

void keytrim_report_free(keytrim_report *report) {
    if (report) {
        kt_arena_clear(&report->arena);
    }
}
