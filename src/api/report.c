/* The public report functions. */
#include "api/call.h"
#include "report/json.h"
#include "report/page.h"
#include "report/text.h"

/* The arguments of one of them, for its work under a guard. */
typedef struct report_call {
    keytrim_report *report;
    const void *given; /* the options, the file, or the rendering */
    const void *place; /* for what the function returns */
    kt_arena arena;    /* of a report that is being made */
    keytrim_error error;
} report_call;

static void require(report_call *call, bool holds, const char *complaint) {
    if (!holds) {
        kt_refuse(&call->error, KEYTRIM_ERROR_ARGUMENT, "%s", complaint);
    }
}

static bool create(void *context) {
    report_call *call = context;
    const keytrim_report_options *options = call->given;
    require(call, call->place, "report: NULL");
    kt_check_struct(&(kt_job){.error = &call->error}, options, sizeof *options, "options");
    require(call, (unsigned)options->mode <= KEYTRIM_MODE_COMPARE, "mode: no such mode");
    call->arena = kt_arena_make(&options->allocator);
    kt_entry **entries = kt_alloc_zeroed(&call->arena, options->file_count, sizeof(void *));
    call->report = kt_alloc(&call->arena, 1, sizeof *call->report);
    *call->report = (keytrim_report){call->arena, *options, .entries = entries};
    call->report->options.width = options->width ? options->width : 100;
    return true;
}

keytrim_status keytrim_report_create(const keytrim_report_options *options, keytrim_report **report,
                                     keytrim_error *error) {
    report_call call = {.given = options, .place = report};
    if (!kt_try(create, &call, &call.error)) {
        kt_arena_clear(&call.arena);
    }
    if (report) {
        *report = call.report;
    }
    return kt_error_return(&call.error, error);
}

static void check_lines(const char *const *lines, size_t count, const char *name,
                        keytrim_error *error) {
    for (size_t i = 0; i < count; i++) {
        if (!lines || !lines[i]) {
            kt_refuse(error, KEYTRIM_ERROR_ARGUMENT, "%s[%zu]: NULL", name, i);
        }
    }
}

static bool add(void *context) {
    report_call *call = context;
    keytrim_report *report = call->report;
    const keytrim_report_file *file = call->given;
    require(call, report, "report: NULL");
    kt_check_struct(&(kt_job){.error = &call->error}, file, sizeof *file, "file");
    if (file->index >= report->options.file_count ||
        (report->entries[file->index] && !file->cause)) {
        kt_refuse(&call->error, KEYTRIM_ERROR_ARGUMENT,
                  "index: %zu is taken, or not below file_count", file->index);
    }
    require(call, file->input && (file->result || file->cause),
            "file: it needs an input, and a result or a cause");
    check_lines(file->warnings, file->warning_count, "warnings", &call->error);
    check_lines(file->warning_codes, file->warning_codes ? file->warning_count : 0, "warning_codes",
                &call->error);
    check_lines(file->notes, file->note_count, "notes", &call->error);

    const kt_outcome *outcome = file->cause ? NULL : &file->result->outcome;
    kt_entry *entry = kt_entry_make(&report->arena, file, outcome);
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
    report_call call = {report, .given = file};
    (void)kt_try(add, &call, &call.error);
    return kt_error_return(&call.error, error);
}

static bool render(void *context) {
    static void (*const writers[])(kt_buffer *, keytrim_report *) = {
        [KEYTRIM_RENDER_SUMMARY] = kt_text_summary,
        [KEYTRIM_RENDER_DETAILS] = kt_text_due_details,
        [KEYTRIM_RENDER_JSON] = kt_json_report,
        [KEYTRIM_RENDER_HTML] = kt_page_write};
    report_call *call = context;
    keytrim_report *report = call->report;
    const unsigned rendering = *(const keytrim_rendering *)call->given;
    require(call, report && call->place, "report or text: NULL");
    require(call, rendering <= KEYTRIM_RENDER_HTML, "rendering: no such rendering");
    kt_release(&report->arena, report->text.data);
    report->text = (kt_buffer){.arena = &report->arena};
    kt_buffer_reserve(&report->text, 0);
    writers[rendering](&report->text, report);
    return true;
}

keytrim_status keytrim_report_render(keytrim_report *report, keytrim_rendering rendering,
                                     const char **text, size_t *size, keytrim_error *error) {
    report_call call = {report, .given = &rendering, .place = text};
    const bool rendered = kt_try(render, &call, &call.error);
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
