/* The public report functions. */
#include "api/call.h"
#include "report/json.h"
#include "report/page.h"
#include "report/text.h"

/* `outcome` is NULL if the file has a cause instead. */
static bool add_entry(keytrim_report *report, const keytrim_report_file *file,
                      const kt_outcome *outcome, keytrim_error *error) {
    kt_arena arena = kt_arena_make(&report->arena.allocator);
    kt_entry *entry = kt_alloc_zeroed(&arena, 1, sizeof *entry);
    if (!entry) {
        return kt_fail_memory(error);
    }
    entry->arena = arena;
    const bool filled = kt_entry_fill(entry, file, outcome);
    /* The details go with the result, so all that the report will be asked for is drawn now. */
    const bool detailed = filled && outcome && outcome->details;
    if (detailed && report->options.verbose) {
        kt_text_details(&entry->details, &report->options, entry->input, outcome);
    }
    if (detailed && report->options.html) {
        kt_page_file(&entry->page, report, *entry, outcome);
    }
    if (!filled || entry->details.failed || entry->page.failed) {
        kt_arena_clear(&entry->arena);
        return kt_fail_memory(error);
    }
    kt_entry *replaced = report->entries[file->index];
    if (replaced) {
        kt_arena_adopt(&entry->arena, &replaced->arena);
    }
    report->entries[file->index] = entry;
    return true;
}

static bool create(const keytrim_report_options *given, keytrim_report **created,
                   keytrim_error *error) {
    keytrim_report_options options = {0};
    if (!created) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "report: NULL");
    }
    *created = NULL;
    if (!kt_struct_read(&options, sizeof options, given, "options", error)) {
        return false;
    }
    if ((unsigned)options.mode > KEYTRIM_MODE_COMPARE) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "mode: no such mode");
    }
    options.width = options.width ? options.width : 100;

    kt_arena arena = kt_arena_make(&options.allocator);
    keytrim_report *report = kt_alloc(&arena, 1, sizeof *report);
    kt_entry **entries = kt_alloc_zeroed(&arena, options.file_count, sizeof(kt_entry *));
    if (!report || !entries) {
        kt_arena_clear(&arena);
        return kt_fail_memory(error);
    }
    *report = (keytrim_report){.arena = arena, .options = options, .entries = entries};
    *created = report;
    return true;
}

static bool add(keytrim_report *report, const keytrim_report_file *given, keytrim_error *error) {
    keytrim_report_file file = {0};
    if (!report) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "report: NULL");
    }
    if (!kt_struct_read(&file, sizeof file, given, "file", error)) {
        return false;
    }
    if (file.index >= report->options.file_count || (report->entries[file.index] && !file.cause)) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT,
                       "index: %zu is taken, or not below file_count", file.index);
    }
    if (!file.input || (!file.result && !file.cause)) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT,
                       "file: it needs an input, and a result or a cause");
    }
    for (size_t i = 0; i < file.warning_count; i++) {
        if (!file.warnings || !file.warnings[i] || (file.warning_codes && !file.warning_codes[i])) {
            return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "warnings[%zu]: NULL", i);
        }
    }
    for (size_t i = 0; i < file.note_count; i++) {
        if (!file.notes || !file.notes[i]) {
            return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "notes[%zu]: NULL", i);
        }
    }
    return add_entry(report, &file, file.cause ? NULL : &file.result->outcome, error);
}

static bool render(keytrim_report *report, keytrim_rendering rendering, keytrim_error *error) {
    kt_buffer *out = &report->text;
    kt_release(&report->arena, out->data);
    *out = (kt_buffer){.arena = &report->arena};
    if (!kt_buffer_reserve(out, 0)) {
        return kt_fail_memory(error);
    }
    switch (rendering) {
    case KEYTRIM_RENDER_SUMMARY:
        kt_text_summary(out, report);
        break;
    case KEYTRIM_RENDER_DETAILS:
        kt_text_due_details(out, report);
        break;
    case KEYTRIM_RENDER_JSON:
        kt_json_report(out, report);
        break;
    case KEYTRIM_RENDER_HTML:
        kt_page_write(out, report);
        break;
    default:
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "rendering: no such rendering");
    }
    return !out->failed || kt_fail_memory(error);
}

keytrim_status keytrim_report_create(const keytrim_report_options *options, keytrim_report **report,
                                     keytrim_error *error) {
    keytrim_error own = {0};
    (void)create(options, report, &own);
    return kt_error_return(&own, error);
}

keytrim_status keytrim_report_add(keytrim_report *report, const keytrim_report_file *file,
                                  keytrim_error *error) {
    keytrim_error own = {0};
    (void)add(report, file, &own);
    return kt_error_return(&own, error);
}

keytrim_status keytrim_report_render(keytrim_report *report, keytrim_rendering rendering,
                                     const char **text, size_t *size, keytrim_error *error) {
    keytrim_error own = {0};
    const bool rendered = report && text
                              ? render(report, rendering, &own)
                              : kt_fail(&own, KEYTRIM_ERROR_ARGUMENT, "report or text: NULL");
    if (text) {
        *text = rendered ? report->text.data : "";
    }
    if (size) {
        *size = rendered ? report->text.size : 0;
    }
    return kt_error_return(&own, error);
}

void keytrim_report_free(keytrim_report *report) {
    if (!report) {
        return;
    }
    for (size_t i = 0; i < report->options.file_count; i++) {
        if (report->entries[i]) {
            kt_arena_clear(&report->entries[i]->arena);
        }
    }
    kt_arena_clear(&report->arena);
}
