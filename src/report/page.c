/* Sharing the HTML page's room between files, and writing it. */
#include "report/page.h"

#include <stdlib.h>

#include "report/page_clip.h"

/* How large the page may be once it has its files, then their clips, then their charts. */
#define FILES_END 5000000
#define CLIPS_END 6500000
#define CHARTS_END 9700000

#define CHART_BYTES 7500000      /* shared between the files */
#define LEAST_CHART_BYTES 400000 /* better a few files well than all of them badly */
#define SLACK_BYTES 100000       /* by which a file's charts may pass their share */
#define MOST_HELD_BYTES 12000000 /* of charts, before those with no chance are freed */
#define MOST_LINES 100           /* warnings, or unmatched names, of one file */

static uint64_t keys_changed(const kt_entry *entry) {
    const uint64_t before = entry->outcome.before.keys;
    const uint64_t after = entry->outcome.after.keys;
    return before > after ? before - after : after - before;
}

/* Whether `a` comes first for room on the page. */
static bool outranks(const kt_entry *a, const kt_entry *b) {
    if ((a->status == KT_ENTRY_FAILED) != (b->status == KT_ENTRY_FAILED)) {
        return a->status == KT_ENTRY_FAILED;
    }
    if (keys_changed(a) != keys_changed(b)) {
        return keys_changed(a) > keys_changed(b);
    }
    const uint64_t keys = a->outcome.before.keys;
    return keys != b->outcome.before.keys ? keys > b->outcome.before.keys : a->index < b->index;
}

static int compare_ranks(const void *left, const void *right) {
    const kt_entry *a = *(const kt_entry *const *)left;
    const kt_entry *b = *(const kt_entry *const *)right;
    return outranks(b, a) - outranks(a, b);
}

/* The entries by rank, and then NULL. */
static kt_entry **rank_entries(kt_arena *arena, const keytrim_report *report) {
    kt_entry **ranked = kt_alloc_zeroed(arena, report->options.file_count + 1, sizeof(kt_entry *));
    if (!ranked) {
        return NULL;
    }
    size_t count = 0;
    for (size_t i = 0; i < report->options.file_count; i++) {
        if (report->entries[i]) {
            ranked[count++] = report->entries[i];
        }
    }
    qsort(ranked, count, sizeof(kt_entry *), compare_ranks);
    return ranked;
}

static bool is_refused(const keytrim_report *report, const kt_entry *entry) {
    return report->best_refused && !outranks(entry, report->best_refused);
}

/* Frees the charts that can no longer reach the page. */
static bool drop_charts(keytrim_report *report) {
    kt_entry **ranked = rank_entries(&report->arena, report);
    if (!ranked) {
        return false;
    }
    report->chart_bytes = 0;
    for (size_t i = 0; ranked[i]; i++) {
        kt_entry *entry = ranked[i];
        if (!is_refused(report, entry) && report->chart_bytes + entry->charts.size > CHARTS_END) {
            report->best_refused = entry;
        }
        if (is_refused(report, entry)) {
            kt_release(&entry->arena, entry->charts.data);
            entry->charts = (kt_buffer){0};
        }
        report->chart_bytes += entry->charts.size;
    }
    kt_release(&report->arena, ranked);
    return true;
}

bool kt_page_prepare(keytrim_report *report, kt_entry *entry, const kt_outcome *outcome) {
    if (report->chart_bytes > MOST_HELD_BYTES && !drop_charts(report)) {
        return false;
    }
    if (is_refused(report, entry)) {
        return true;
    }
    const size_t share = CHART_BYTES / report->options.file_count;
    /* A draft, so that the entry holds no more memory than the charts need. */
    kt_buffer draft = {.arena = &entry->arena};
    kt_page_clip_write(&draft, outcome, share > LEAST_CHART_BYTES ? share : LEAST_CHART_BYTES);
    kt_buffer_append(&entry->charts, draft.data, draft.size);
    kt_release(draft.arena, draft.data);
    report->chart_bytes += entry->charts.size;
    return !draft.failed && !entry->charts.failed;
}

static size_t cut_lines(size_t *count) {
    const size_t left_out = *count > MOST_LINES ? *count - MOST_LINES : 0;
    *count -= left_out;
    return left_out;
}

static void write_files(kt_writer *json, kt_entry *const *ranked) {
    kt_write_open(json, "files", '[');
    for (size_t i = 0; ranked[i]; i++) {
        const kt_mark mark = kt_write_mark(json);
        kt_entry entry = *ranked[i];
        kt_write_open(json, NULL, '{');
        kt_write_count(json, "index", entry.index);
        kt_write_count(json, "clip_count", entry.outcome.clip_count);
        kt_write_count(json, "warnings_left_out", cut_lines(&entry.outcome.warning_count));
        kt_write_count(json, "unmatched_left_out", cut_lines(&entry.outcome.unmatched_count));
        kt_json_file(json, &entry);
        kt_write_close(json, '}');
        if (!kt_write_keep(json, mark, FILES_END)) {
            break;
        }
    }
    kt_write_close(json, ']');
}

/* Returns false once there is no more room. */
static bool write_clips_of(kt_writer *json, const kt_entry *entry, size_t end) {
    bool kept = true;
    kt_write_open(json, NULL, '{');
    kt_write_count(json, "file", entry->index);
    kt_write_open(json, "clips", '[');
    for (size_t c = 0; kept && c < entry->outcome.clip_count; c++) {
        const kt_mark mark = kt_write_mark(json);
        kt_json_clip(json, NULL, &entry->outcome, c);
        kept = kt_write_keep(json, mark, end);
    }
    kt_write_close(json, ']');
    kt_write_close(json, '}');
    return kept;
}

/* They leave room for the charts that the page opens on. */
static void write_clips(kt_writer *json, kt_entry *const *ranked) {
    size_t reserved = 0;
    for (size_t i = 0; ranked[i] && !reserved; i++) {
        reserved = ranked[i]->charts.size;
    }
    const size_t end =
        kt_smaller(CLIPS_END, CHARTS_END - SLACK_BYTES - kt_smaller(reserved, CHART_BYTES));
    kt_write_open(json, "clips", '[');
    for (size_t i = 0; ranked[i]; i++) {
        if (ranked[i]->outcome.clip_count && !write_clips_of(json, ranked[i], end)) {
            break;
        }
    }
    kt_write_close(json, ']');
}

static void write_charts(kt_writer *json, kt_entry *const *ranked) {
    kt_write_open(json, "scenes", '[');
    for (size_t i = 0; ranked[i]; i++) {
        const kt_buffer *charts = &ranked[i]->charts;
        if (!charts->size) {
            continue;
        }
        const kt_mark mark = kt_write_mark(json);
        kt_write_open(json, NULL, '{');
        kt_write_count(json, "file", ranked[i]->index);
        kt_write_key(json, "clips");
        kt_buffer_append(json->out, charts->data, charts->size);
        kt_write_close(json, '}');
        if (!kt_write_keep(json, mark, CHARTS_END)) {
            break;
        }
    }
    kt_write_close(json, ']');
}

void kt_page_write(kt_buffer *out, const keytrim_report *report) {
    kt_entry **ranked = rank_entries(out->arena, report);
    if (!ranked) {
        out->failed = true;
        return;
    }
    kt_writer json = {.out = out, .for_display = true};
    kt_buffer_text(out, (const char *)kt_page_head);
    kt_write_open(&json, NULL, '{');
    kt_json_head(&json, report);
    write_files(&json, ranked);
    write_clips(&json, ranked);
    write_charts(&json, ranked);
    kt_write_close(&json, '}');
    kt_buffer_text(out, (const char *)kt_page_tail);
    kt_release(out->arena, ranked);
}
