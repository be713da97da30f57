/* Writing the HTML page: each file's figures, then as many of its clips and charts as fit. */
#include "report/page.h"

#include <math.h>

#include "base/gzip.h"
#include "base/list.h"
#include "base/uri.h"
#include "report/page_clip.h"

#define PAGE_BYTES 9600000 /* for all files, unless their figures alone take more */
#define GZIP_LEVEL 1       /* a page is opened from disk, so time counts for more than size */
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
    return a->share != b->share ? KT_ORDER(b->share, a->share) : KT_ORDER(a->clip, b->clip);
}

/* Writes a clip's charts, gzipped and in base 64, and thinned until the output ends within `end`.
 * Returns false, with nothing written, if it cannot. */
static bool write_charts(kt_writer *json, const kt_outcome *outcome, size_t clip, size_t budget,
                         size_t end) {
    bool fits = false;
    for (; !fits && budget >= LEAST_CHART_BYTES; budget /= 2) {
        kt_buffer charts = {.arena = kt_scratch(json->out->arena)};
        kt_buffer packed = {.arena = charts.arena};
        kt_page_clip_write(&charts, outcome, clip, budget);
        kt_gzip(&packed, charts.data, charts.size, GZIP_LEVEL);
        fits = (packed.size / 3 + 2) * 4 <= kt_room_until(json, end);
        if (fits) {
            kt_write_key(json, NULL);
            kt_buffer_text(json->out, "\"");
            kt_base64_encode(json->out, (const uint8_t *)packed.data, packed.size);
            kt_buffer_text(json->out, "\"");
        }
        kt_scratch_free(charts.arena);
    }
    return fits;
}

/* Writes the clips' figures until the output would pass `end`, and returns how many. */
static size_t write_rows(kt_writer *json, const kt_outcome *outcome, const ranked *order,
                         size_t end) {
    for (size_t row = 0; row < outcome->clip_count; row++) {
        const kt_writer mark = *json;
        const size_t size = json->out->size;
        kt_write_open(json, NULL, '{');
        kt_write_count(json, "index", order[row].clip);
        kt_json_clip(json, outcome, order[row].clip);
        kt_write_close(json, '}');
        if (json->out->size > end) {
            *json = mark;
            json->out->size = size;
            return row;
        }
    }
    return outcome->clip_count;
}

/* The clips' rows, the worst first, in up to two thirds of the room; then their charts. */
static void write_clips(kt_writer *json, const kt_outcome *outcome, size_t end) {
    ranked *order = kt_alloc(json->out->arena, outcome->clip_count, sizeof *order);
    double keys = 0;
    for (size_t c = 0; c < outcome->clip_count; c++) {
        order[c] = (ranked){outcome->clips[c].dropped ? -1 : outcome->remarks[c].nearest.share, c};
        keys += (double)outcome->clips[c].keys_before;
    }
    qsort(order, outcome->clip_count, sizeof *order, compare_clips);
    kt_write_open(json, "clips", '[');
    const size_t rows = write_rows(json, outcome, order, end - kt_room_until(json, end) / 3);
    kt_write_close(json, ']');
    kt_write_open(json, "charts", '[');
    for (size_t i = 0; outcome->details && i < rows && order[i].share >= 0; i++) {
        /* Half of the room is shared equally, and half by keys. Charts shrink to about half. */
        const double room = (double)kt_room_until(json, end);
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

char *kt_page_file(keytrim_report *report, kt_entry entry, const kt_outcome *outcome) {
    const size_t cap = PAGE_BYTES / report->options.file_count;
    const size_t lines = kt_smaller(1 + cap / 4000, MOST_LINES);
    kt_buffer text = {.arena = kt_scratch(&report->arena)};
    kt_writer json = {.out = &text, .for_display = true};
    kt_write_open(&json, NULL, '{');
    kt_write_bool(&json, "matched", !outcome->nothing_matched);
    kt_write_count(&json, "clip_count", outcome->clip_count);
    kt_write_count(&json, "warning_count", entry.outcome.warning_count);
    kt_write_count(&json, "unmatched_count", entry.outcome.unmatched_count);
    entry.outcome.warning_count = kt_smaller(entry.outcome.warning_count, lines);
    entry.outcome.unmatched_count = kt_smaller(entry.outcome.unmatched_count, lines);
    kt_json_file(&json, &entry);
    write_clips(&json, outcome, cap);
    kt_write_close(&json, '}');
    char *copy = kt_copy_text(&report->arena, text.data, text.size);
    kt_scratch_free(text.arena);
    return copy;
}

void kt_page_write(kt_buffer *out, keytrim_report *report) {
    kt_writer json = {.out = out, .for_display = true};
    kt_buffer_text(out, (const char *)kt_page_head);
    kt_write_open(&json, NULL, '{');
    kt_json_head(&json, report);
    kt_write_open(&json, "files", '[');
    for (size_t i = 0; i < report->options.file_count; i++) {
        kt_entry *entry = report->entries[i];
        if (entry) {
            entry->page = entry->page ? entry->page : kt_page_file(report, *entry, &entry->outcome);
            kt_write_key(&json, NULL);
            kt_buffer_text(out, entry->page);
        }
    }
    kt_write_close(&json, ']');
    kt_write_close(&json, '}');
    kt_buffer_text(out, (const char *)kt_page_tail);
}
