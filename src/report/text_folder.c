/* The summary of several files. Unless it is verbose, it fits a screen however many they are. */
#include "base/list.h"
#include "report/text.h"

/* Names come last, so that the table lines up however long they are. */
#define ROW "%9s %6s %8s %6s %10s  "

enum {
    ROW_COLUMNS = 45,
    MOST_ROWS = 5,
    MOST_CHECKED_ROWS = 16, /* --check is asked for the names */
    MOST_CAUSES = 3
};

typedef KT_LIST(const kt_entry *) entry_list;

/* Keeps the end of a path, which tells most. */
static void write_path(kt_buffer *out, const char *path, size_t columns) {
    const size_t length = strlen(path);
    if (kt_name_columns(path) > columns) {
        kt_buffer_text(out, "...");
        path += length > 4 * columns ? length - 4 * columns : 0;
        while (kt_name_columns(path) > columns - 3 || ((uint8_t)*path & 0xc0) == 0x80) {
            path++;
        }
    }
    kt_buffer_printable(out, path);
}

static kt_figure error_of(const kt_entry *entry) {
    const keytrim_summary *summary = &entry->outcome.summary;
    if (entry->status == KT_ENTRY_UNCHANGED) {
        return (kt_figure){"unchanged"};
    }
    if (!summary->lossy && !summary->comparison) {
        return summary->dropped_clips ? (kt_figure){"clips gone"} : (kt_figure){"lossless"};
    }
    return summary->measured ? kt_figure_length(summary->world.error)
                             : kt_figure_amount(summary->curve.error, summary->curve_unit);
}

static void write_row(kt_buffer *out, const keytrim_report_options *options,
                      const kt_entry *entry) {
    const keytrim_weight *before = &entry->outcome.before;
    const keytrim_weight *after = &entry->outcome.after;
    if (entry->cause) {
        kt_buffer_format(out, ROW, "", "", "", "",
                         entry->status == KT_ENTRY_SKIPPED ? "skipped" : "failed");
    } else {
        kt_buffer_format(out, ROW, kt_figure_count(before->keys).text,
                         kt_figure_change(before->keys, after->keys).text,
                         kt_figure_bytes(before->file_bytes).text,
                         kt_figure_change(before->file_bytes, after->file_bytes).text,
                         error_of(entry).text);
    }
    /* A terminal's own wrapping keeps a long name whole, where that matters more than the table. */
    const bool whole = options->verbose || options->mode == KEYTRIM_MODE_CHECK;
    write_path(out, entry->input, whole ? SIZE_MAX : KT_LINE_COLUMNS - ROW_COLUMNS);
    if (entry->cause) {
        kt_buffer_text(out, ": ");
        kt_buffer_printable(out, entry->cause);
    } else if (options->verbose && entry->outcome.rig_count) {
        kt_buffer_text(out, ", on ");
        kt_text_rig_names(out, &entry->outcome);
    }
    kt_write_line_end(out);
    kt_text_unmatched(out, &entry->outcome);
}

/* The file that saves most comes first. */
static int compare_savings(const void *left, const void *right) {
    const kt_entry *a = *(const kt_entry *const *)left;
    const kt_entry *b = *(const kt_entry *const *)right;
    const uint64_t first = a->outcome.before.file_bytes + b->outcome.after.file_bytes;
    const uint64_t second = b->outcome.before.file_bytes + a->outcome.after.file_bytes;
    return first != second ? KT_ORDER(second, first) : KT_ORDER(a->index, b->index);
}

/* All of the rows, or else the first few once they are sorted. */
static void write_rows(kt_buffer *out, const keytrim_report_options *options, entry_list rows,
                       bool all) {
    const size_t most = options->mode == KEYTRIM_MODE_CHECK ? MOST_CHECKED_ROWS : MOST_ROWS;
    const size_t listed = all || rows.count <= most + 1 ? rows.count : most;
    if (!all) {
        qsort(rows.items, rows.count, sizeof(void *), compare_savings);
    }
    kt_text_line(out, ROW "File", "Keys", "", "Size", "", "Error");
    for (size_t i = 0; i < listed; i++) {
        write_row(out, options, rows.items[i]);
    }
    if (listed < rows.count) {
        kt_text_line(out, "%*s(%s more; -v lists all)", ROW_COLUMNS, "",
                     kt_figure_count(rows.count - listed).text);
    }
    kt_write_line_end(out);
}

/* The file in which a point moves furthest may not be among the rows. */
static void write_losses(kt_buffer *out, const keytrim_report *report) {
    enum { PATH_COLUMNS = 46 };
    const kt_entry *worst = NULL;
    size_t dropped = 0;
    for (size_t i = 0; i < report->options.file_count; i++) {
        const kt_entry *entry = report->entries[i];
        const keytrim_summary *summary = entry ? &entry->outcome.summary : NULL;
        dropped += summary ? summary->dropped_clips : 0;
        if (summary && summary->lossy &&
            summary->world.error > (worst ? worst->outcome.summary.world.error : 0)) {
            worst = entry;
        }
    }
    if (worst) {
        kt_buffer_format(out, KT_LABEL "%s, in ", "Largest error", error_of(worst).text);
        write_path(out, worst->input, PATH_COLUMNS);
        kt_write_line_end(out);
    }
    if (dropped) {
        kt_text_line(out, KT_LABEL "%s", "Clips removed", kt_figure_count(dropped).text);
    }
}

/* One example of each of the first few causes. The list is used up. */
static void write_skipped(kt_buffer *out, entry_list skipped) {
    for (size_t told = 0; skipped.count && told < MOST_CAUSES; told++) {
        const kt_entry *first = skipped.items[0];
        size_t left = 0;
        for (size_t i = 0; i < skipped.count; i++) {
            skipped.items[left] = skipped.items[i];
            left += strcmp(skipped.items[i]->cause, first->cause) != 0;
        }
        kt_write_example(out, "Skipped", first->input, skipped.count - left - 1, first->cause);
        skipped.count = left;
    }
}

static void write_tally(kt_buffer *out, keytrim_mode mode, const kt_totals *totals) {
    const char *const words[KT_ENTRY_STATUSES] = {mode == KEYTRIM_MODE_WRITE ? "trimmed"
                                                                             : "would change",
                                                  "unchanged", "compared", "skipped", "failed"};
    kt_buffer_text(out, kt_figure_plural(totals->files, "file").text);
    const char *joint = ":";
    for (size_t status = 0; status < KT_ENTRY_STATUSES; status++) {
        if (totals->statuses[status]) {
            kt_buffer_format(out, "%s %s %s", joint, kt_figure_count(totals->statuses[status]).text,
                             words[status]);
            joint = ",";
        }
    }
    kt_buffer_text(out, ".\n");
    if (mode == KEYTRIM_MODE_SIMULATE || mode == KEYTRIM_MODE_CHECK) {
        kt_buffer_format(out, "%sNothing was written.\n%s",
                         mode == KEYTRIM_MODE_SIMULATE ? "This was a simulation. " : "",
                         totals->statuses[KT_ENTRY_CHANGED] ? KT_HOW_TO_WRITE "\n" : "");
    }
}

void kt_text_folder(kt_buffer *out, const keytrim_report *report, const kt_totals *totals) {
    const keytrim_report_options *options = &report->options;
    const bool compared = options->mode == KEYTRIM_MODE_COMPARE;
    const bool all = options->verbose || compared;
    kt_arena *scratch = kt_scratch(out->arena);
    entry_list rows = {0};
    entry_list skipped = {0};
    for (size_t i = 0; i < options->file_count; i++) {
        const kt_entry *entry = report->entries[i];
        if (entry && (all || entry->status == KT_ENTRY_CHANGED)) {
            kt_push(scratch, &rows, entry);
        }
        if (entry && !options->verbose && entry->status == KT_ENTRY_SKIPPED) {
            kt_push(scratch, &skipped, entry);
        }
    }
    if (rows.count) {
        write_rows(out, options, rows, all);
    }
    if (totals->gltf_files || totals->unity_files) {
        kt_text_weights(out, totals, compared);
        write_losses(out, report);
        if (totals->gltf_files && !compared && options->mode != KEYTRIM_MODE_CHECK) {
            kt_text_shares(out, &totals->after);
            kt_text_advice(out, &totals->after);
        }
        kt_write_line_end(out);
    }
    write_skipped(out, skipped);
    write_tally(out, options->mode, totals);
    kt_scratch_free(scratch);
}
