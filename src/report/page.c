/* Sharing the HTML page's room between files, and writing it. */
#include "report/page.h"

#include <stdlib.h>

#include "report/page_clip.h"

/* How large the page may be once it has its files, and then their clips. */
#define FILES_END 5000000
#define CLIPS_END 6500000

#define CHART_BYTES 7500000      /* before deflating; shared between the files */
#define LEAST_CHART_BYTES 400000 /* better a few files well than all of them badly */
#define SLACK_BYTES 100000       /* for what surrounds a clip's charts */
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

static int compare_turns(const void *left, const void *right) {
    const kt_page_turn *a = left;
    const kt_page_turn *b = right;
    if (a->place != b->place) {
        return a->place < b->place ? -1 : 1;
    }
    return outranks(b->entry, a->entry) - outranks(a->entry, b->entry);
}

/* All charts in their turns, and then one with no entry. */
static kt_page_turn *list_turns(kt_arena *arena, const keytrim_report *report) {
    size_t count = 0;
    for (size_t i = 0; i < report->options.file_count; i++) {
        count += report->entries[i] ? report->entries[i]->chart_count : 0;
    }
    kt_page_turn *turns = kt_alloc_zeroed(arena, count + 1, sizeof *turns);
    if (!turns) {
        return NULL;
    }
    for (size_t i = 0, at = 0; i < report->options.file_count; i++) {
        for (size_t place = 0; report->entries[i] && place < report->entries[i]->chart_count;
             place++) {
            turns[at++] = (kt_page_turn){report->entries[i], place};
        }
    }
    qsort(turns, count, sizeof *turns, compare_turns);
    return turns;
}

/* Frees the charts that can no longer reach the page. */
static bool drop_charts(keytrim_report *report) {
    kt_page_turn *turns = list_turns(&report->arena, report);
    if (!turns) {
        return false;
    }
    const kt_page_turn *turn = turns;
    for (report->chart_bytes = 0; turn->entry; turn++) {
        const size_t size = turn->entry->charts[turn->place].size;
        if (report->chart_bytes + size > KT_PAGE_BYTES) {
            report->refused = *turn;
            break;
        }
        report->chart_bytes += size;
    }
    for (; turn->entry; turn++) {
        kt_release(&turn->entry->arena, turn->entry->charts[turn->place].text);
        turn->entry->chart_count--;
    }
    kt_release(&report->arena, turns);
    return true;
}

bool kt_page_prepare(keytrim_report *report, kt_entry *entry, const kt_outcome *outcome) {
    if (report->chart_bytes > MOST_HELD_BYTES && !drop_charts(report)) {
        return false;
    }
    const kt_page_turn refused = report->refused;
    const size_t turns = refused.entry ? refused.place + outranks(entry, refused.entry) : SIZE_MAX;
    const size_t most = kt_smaller(turns, outcome->clip_count);
    const size_t share = CHART_BYTES / report->options.file_count;
    if (most && !kt_page_pack(entry, outcome, most,
                              share > LEAST_CHART_BYTES ? share : LEAST_CHART_BYTES)) {
        return false;
    }
    for (size_t i = 0; i < entry->chart_count; i++) {
        report->chart_bytes += entry->charts[i].size;
    }
    return true;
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
        kt_write_bool(json, "matched", !entry.outcome.nothing_matched);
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
static void write_clips(kt_writer *json, kt_entry *const *ranked, const kt_page_turn *first) {
    const size_t room = KT_PAGE_BYTES - SLACK_BYTES;
    const size_t reserved = first->entry ? kt_smaller(first->entry->charts->size, room) : 0;
    const size_t end = kt_smaller(CLIPS_END, room - reserved);
    kt_write_open(json, "clips", '[');
    for (size_t i = 0; ranked[i]; i++) {
        if (ranked[i]->outcome.clip_count && !write_clips_of(json, ranked[i], end)) {
            break;
        }
    }
    kt_write_close(json, ']');
}

static void write_charts(kt_writer *json, const kt_page_turn *turn) {
    kt_write_open(json, "charts", '[');
    for (bool kept = true; kept && turn->entry; turn++) {
        const kt_packed_clip *packed = &turn->entry->charts[turn->place];
        const kt_mark mark = kt_write_mark(json);
        kt_write_open(json, NULL, '{');
        kt_write_count(json, "file", turn->entry->index);
        kt_write_count(json, "index", packed->clip);
        kt_json_clip(json, "summary", &turn->entry->outcome, packed->clip);
        kt_write_key(json, "packed");
        kt_buffer_format(json->out, "\"%s\"", packed->text);
        kt_write_close(json, '}');
        kept = kt_write_keep(json, mark, KT_PAGE_BYTES);
    }
    kt_write_close(json, ']');
}

void kt_page_write(kt_buffer *out, const keytrim_report *report) {
    kt_entry **ranked = rank_entries(out->arena, report);
    kt_page_turn *turns = list_turns(out->arena, report);
    if (!ranked || !turns) {
        out->failed = true;
        return;
    }
    kt_writer json = {.out = out, .for_display = true};
    kt_buffer_text(out, (const char *)kt_page_head);
    kt_write_open(&json, NULL, '{');
    kt_json_head(&json, report);
    write_files(&json, ranked);
    write_clips(&json, ranked, turns);
    write_charts(&json, turns);
    kt_write_close(&json, '}');
    kt_buffer_text(out, (const char *)kt_page_tail);
    kt_release(out->arena, turns);
    kt_release(out->arena, ranked);
}
