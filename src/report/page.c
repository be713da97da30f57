/* Writing the HTML page: each file's figures, then as many of its clips and charts as fit. */
#include "report/page.h"

#include <math.h>
#include <stdlib.h>

#include "base/gzip.h"
#include "base/uri.h"
#include "report/page_clip.h"

#define PAGE_BYTES 9600000 /* for all files, unless their figures alone take more */
#define MOST_LINES 100     /* warnings, or unmatched names, of one file */

/* Of a clip's charts before they are compressed. The usual holds a few seconds of a character. */
#define LEAST_CHART_BYTES 4000
#define USUAL_CHART_BYTES 120000
#define MOST_CHART_BYTES 3000000 /* more would only slow the run, and the page */

/* A clip, while they are sorted. */
typedef struct ranked {
    double share; /* of the limit that it is nearest to, or -1 if it is dropped */
    size_t clip;
} ranked;

static int compare_clips(const void *left, const void *right) {
    const ranked *a = left;
    const ranked *b = right;
    return a->share != b->share ? (a->share > b->share ? -1 : 1)
                                : (a->clip > b->clip) - (a->clip < b->clip);
}

/* Writes a clip's charts, gzipped and in base 64, and thinned until the output ends within `end`.
 * Returns false, with nothing written, if it cannot. */
static bool write_charts(kt_writer *json, const kt_outcome *outcome, size_t clip, size_t budget,
                         size_t end) {
    bool kept = false;
    for (; !kept && budget >= LEAST_CHART_BYTES && !json->out->failed; budget /= 2) {
        kt_arena scratch = kt_arena_make(&json->out->arena->allocator);
        kt_buffer charts = {.arena = &scratch};
        kt_buffer packed = {.arena = &scratch};
        kt_page_clip_write(&charts, outcome, clip, budget);
        (void)kt_gzip(&packed, charts.data, charts.size);
        const kt_mark mark = kt_write_mark(json);
        kt_write_key(json, NULL);
        kt_buffer_text(json->out, "\"");
        kt_base64_encode(json->out, (const uint8_t *)packed.data, packed.size);
        kt_buffer_text(json->out, "\"");
        json->out->failed |= charts.failed || packed.failed;
        kept = kt_write_keep(json, mark, end);
        kt_arena_clear(&scratch);
    }
    return kept;
}

/* The clips' rows, the worst first, in up to two thirds of the room; then their charts. */
static void write_clips(kt_writer *json, const kt_outcome *outcome, size_t end) {
    ranked *order = kt_alloc(json->out->arena, outcome->clip_count, sizeof *order);
    if (!order) {
        json->out->failed = true;
        return;
    }
    double keys = 0;
    for (size_t c = 0; c < outcome->clip_count; c++) {
        order[c] = (ranked){outcome->clips[c].dropped ? -1 : outcome->remarks[c].nearest.share, c};
        keys += (double)outcome->clips[c].keys_before;
    }
    qsort(order, outcome->clip_count, sizeof *order, compare_clips);
    const size_t rows_end = end - kt_room_until(json->out, end) / 3;
    size_t rows = 0;
    kt_write_open(json, "clips", '[');
    for (bool kept = true; kept && rows < outcome->clip_count; rows += kept) {
        const kt_mark mark = kt_write_mark(json);
        kt_write_open(json, NULL, '{');
        kt_write_count(json, "index", order[rows].clip);
        kt_json_clip(json, "summary", outcome, order[rows].clip);
        kt_write_close(json, '}');
        kept = kt_write_keep(json, mark, rows_end);
    }
    kt_write_close(json, ']');
    kt_write_open(json, "charts", '[');
    for (size_t i = 0; outcome->details && i < rows && order[i].share >= 0; i++) {
        /* Half of the room is shared equally, and half by keys. Charts shrink to about half. */
        const double room = (double)kt_room_until(json->out, end);
        const double own = (double)outcome->clips[order[i].clip].keys_before;
        const double share = 1 / (double)(rows - i) + own / fmax(keys, 1);
        const double budget =
            fmax(fmin(share * room / 3, MOST_CHART_BYTES), fmin(USUAL_CHART_BYTES, 2 * room));
        if (!write_charts(json, outcome, order[i].clip, (size_t)budget, end)) {
            break;
        }
        keys -= own;
    }
    kt_write_close(json, ']');
}

static size_t cut_lines(size_t *count, size_t most) {
    const size_t left_out = *count > most ? *count - most : 0;
    *count -= left_out;
    return left_out;
}

void kt_page_file(kt_buffer *out, const keytrim_report *report, kt_entry entry,
                  const kt_outcome *outcome) {
    const size_t cap = PAGE_BYTES / report->options.file_count;
    const size_t lines = kt_smaller(1 + cap / 4000, MOST_LINES);
    kt_arena scratch = kt_arena_make(&out->arena->allocator);
    kt_buffer text = {.arena = &scratch};
    kt_writer json = {.out = &text, .for_display = true};
    kt_write_open(&json, NULL, '{');
    kt_write_bool(&json, "matched", !outcome->nothing_matched);
    kt_write_count(&json, "clip_count", outcome->clip_count);
    kt_write_count(&json, "warnings_left_out", cut_lines(&entry.outcome.warning_count, lines));
    kt_write_count(&json, "unmatched_left_out", cut_lines(&entry.outcome.unmatched_count, lines));
    kt_json_file(&json, &entry);
    write_clips(&json, outcome, cap);
    kt_write_close(&json, '}');
    kt_buffer_append(out, text.data, text.size);
    out->failed |= text.failed;
    kt_arena_clear(&scratch);
}

void kt_page_write(kt_buffer *out, const keytrim_report *report) {
    kt_writer json = {.out = out, .for_display = true};
    kt_buffer_text(out, (const char *)kt_page_head);
    kt_write_open(&json, NULL, '{');
    kt_json_head(&json, report);
    kt_write_open(&json, "files", '[');
    for (size_t i = 0; i < report->options.file_count; i++) {
        const kt_entry *entry = report->entries[i];
        if (entry) {
            kt_write_key(&json, NULL);
            kt_buffer_append(out, entry->page.data, entry->page.size);
        }
        if (entry && !entry->page.size) {
            kt_page_file(out, report, *entry, &entry->outcome);
        }
    }
    kt_write_close(&json, ']');
    kt_write_close(&json, '}');
    kt_buffer_text(out, (const char *)kt_page_tail);
}
