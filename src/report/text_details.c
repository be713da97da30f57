/* The verbose text: every clip, and a strip of keys for each of its tracks. */
#include <string.h>

#include "base/figure.h"
#include "report/text.h"
#include "report/view.h"

#define TRACK_INDENT 4
#define LEAST_STRIP_COLUMNS 16
#define MOST_STRIP_COLUMNS 120

/* What a column of a strip can show. */
enum { NO_KEYS, NONE_KEPT, FEW_KEPT, MOST_KEPT, ALL_KEPT, MARK_COUNT };

static const char *const ascii_marks[MARK_COUNT] = {" ", ".", ":", "+", "#"};
static const char *const block_marks[MARK_COUNT] = {" ", "\xc2\xb7", "\xe2\x96\x82", "\xe2\x96\x84",
                                                    "\xe2\x96\x86"};

typedef struct strip_layout {
    kt_buffer *out;
    const char *const *marks;
    const kt_clip_view *views;
    size_t label_columns;
    int count_columns;
    size_t strip_columns;
} strip_layout;

static size_t label_columns(const kt_track_view *view) {
    const size_t property = strlen(view->property);
    return TRACK_INDENT + kt_name_columns(view->name) + (property ? property + 1 : 0);
}

/* Shares a line between the names, the counts and the strip. */
static void lay_out(strip_layout *layout, size_t width) {
    uint32_t most_keys = 0;
    for (size_t i = 0; i < layout->views->timeline_count; i++) {
        const uint32_t count = layout->views->timelines[i].count;
        most_keys = count > most_keys ? count : most_keys;
    }
    const size_t digits = strlen(kt_figure_count(most_keys).text);
    layout->count_columns = (int)digits;
    layout->label_columns = TRACK_INDENT;
    for (size_t i = 0; i < layout->views->count; i++) {
        const size_t columns = label_columns(&layout->views->items[i]);
        if (columns > layout->label_columns && columns <= width / 2) {
            layout->label_columns = columns;
        }
    }
    const size_t used = layout->label_columns + 2 * digits + strlen("   ->   ||") + 1;
    const size_t left = width > used + LEAST_STRIP_COLUMNS ? width - used : LEAST_STRIP_COLUMNS;
    layout->strip_columns = left < MOST_STRIP_COLUMNS ? left : MOST_STRIP_COLUMNS;
}

static size_t mark_for(float before, float after) {
    if (after <= 0) {
        return before > 0 ? NONE_KEPT : NO_KEYS;
    }
    return after >= before ? ALL_KEPT : 2 * after >= before ? MOST_KEPT : FEW_KEPT;
}

static void write_strip(const strip_layout *layout, const kt_track_view *view) {
    float bins[2][MOST_STRIP_COLUMNS];
    for (size_t side = 0; side < 2; side++) {
        kt_clip_view_count_keys(layout->views, view->keys[side], bins[side], layout->strip_columns);
    }
    kt_buffer_text(layout->out, "|");
    for (size_t i = 0; i < layout->strip_columns; i++) {
        kt_buffer_text(layout->out, layout->marks[mark_for(bins[KT_BEFORE][i], bins[KT_AFTER][i])]);
    }
    kt_buffer_text(layout->out, "|\n");
}

static void write_label(const strip_layout *layout, const kt_track_view *view) {
    kt_buffer *out = layout->out;
    size_t used = label_columns(view);
    kt_buffer_format(out, "%*s", TRACK_INDENT, "");
    kt_buffer_printable(out, view->name);
    kt_buffer_format(out, "%s%s", *view->property ? " " : "", view->property);
    if (used > layout->label_columns) {
        kt_write_line_end(out);
        used = 0;
    }
    kt_buffer_format(out, "%*s", (int)(layout->label_columns - used), "");
}

static void write_track(const strip_layout *layout, const kt_track_view *view) {
    kt_buffer *out = layout->out;
    write_label(layout, view);
    kt_buffer_format(out, "  %*s -> %*s  ", layout->count_columns,
                     kt_figure_count(view->keys[KT_BEFORE]->count).text, layout->count_columns,
                     kt_figure_count(view->keys[KT_AFTER]->count).text);
    write_strip(layout, view);
    if (view->curve && view->curve->error > 0) {
        kt_buffer_format(out, "%*slargest error %s at %s\n", 2 * TRACK_INDENT, "",
                         kt_figure_amount(view->curve->error, view->curve->unit).text,
                         kt_figure_time(view->curve->error_time).text);
    }
    if (view->note) {
        kt_buffer_format(out, "%*s%s\n", 2 * TRACK_INDENT, "", view->note);
    }
}

/* The tracks of each shared timeline, and then those that share none. */
static void write_groups(const strip_layout *layout, const kt_track_view *const *order) {
    const kt_clip_view *views = layout->views;
    for (size_t i = 0; i < views->count; i++) {
        const kt_view_times *timeline = order[i]->keys[KT_AFTER];
        if (timeline->users < 2) {
            continue;
        }
        if (!i || timeline != order[i - 1]->keys[KT_AFTER]) {
            kt_buffer_format(layout->out, "  %s %s %s\n",
                             kt_figure_plural(timeline->users, "track").text,
                             timeline->count ? "on one timeline of" : "with",
                             kt_figure_plural(timeline->count, "key").text);
        }
        write_track(layout, order[i]);
    }
    const char *heading = "  Tracks with a timeline of their own\n";
    for (size_t i = 0; i < views->count; i++) {
        if (views->items[i].keys[KT_AFTER]->users < 2) {
            kt_buffer_text(layout->out, heading);
            heading = "";
            write_track(layout, &views->items[i]);
        }
    }
}

static void write_clip_heading(kt_buffer *out, const char *input,
                               const keytrim_clip_summary *clip) {
    kt_buffer_printable(out, input);
    kt_buffer_text(out, ", clip \"");
    kt_buffer_printable(out, clip->name);
    kt_buffer_format(out, "\", %s to %s: %s -> %s  %s", kt_figure_time(clip->start).text,
                     kt_figure_time(clip->end).text, kt_figure_count(clip->keys_before).text,
                     kt_figure_plural(clip->keys_after, "key").text,
                     kt_figure_change(clip->keys_before, clip->keys_after).text);
    kt_write_line_end(out);
    kt_buffer_format(out, "  Bytes %s -> %s\n", kt_figure_count(clip->bytes_before).text,
                     kt_figure_count(clip->bytes_after).text);
    if (clip->world.target) {
        kt_buffer_format(out, "  Largest error %s at %s, node \"",
                         kt_figure_length(clip->world.error).text,
                         kt_figure_time(clip->world.time).text);
        kt_buffer_printable(out, clip->world.target);
        kt_buffer_text(out, "\"\n");
    }
}

static bool write_tracks(kt_arena *scratch, strip_layout layout, const kt_outcome *outcome,
                         size_t clip, size_t width) {
    kt_clip_view views;
    if (!kt_clip_view_make(scratch, outcome, clip, true, &views)) {
        return false;
    }
    layout.views = &views;
    lay_out(&layout, width);
    if (outcome->details[clip].curves) {
        for (size_t i = 0; i < views.count; i++) {
            write_track(&layout, &views.items[i]);
        }
        return true;
    }
    const kt_track_view *const *order = kt_clip_view_by_timeline(scratch, &views);
    if (order) {
        write_groups(&layout, order);
    }
    return order != NULL;
}

/* As a clip is that was not chosen for trimming. */
static bool is_left_alone(const kt_outcome *outcome, size_t index) {
    const kt_clip *clip = &outcome->details[index].before;
    size_t frozen = 0;
    while (frozen < clip->track_count && clip->tracks[frozen].frozen) {
        frozen++;
    }
    return !outcome->summary.comparison && frozen && frozen == clip->track_count;
}

static const char *const *marks_of(const keytrim_report_options *options) {
    return options->unicode ? block_marks : ascii_marks;
}

void kt_text_details(kt_buffer *out, const keytrim_report_options *options, const char *input,
                     const kt_outcome *outcome) {
    const strip_layout layout = {.out = out, .marks = marks_of(options)};
    for (size_t c = 0; c < outcome->clip_count && !out->failed; c++) {
        kt_arena scratch = kt_arena_make(&options->allocator);
        write_clip_heading(out, input, &outcome->clips[c]);
        if (outcome->clips[c].dropped) {
            kt_buffer_text(out, "  Dropped\n");
        } else if (is_left_alone(outcome, c)) {
            kt_buffer_text(out, "  Left as it is\n");
        } else if (!write_tracks(&scratch, layout, outcome, c, options->width)) {
            out->failed = true;
        }
        kt_write_line_end(out);
        kt_arena_clear(&scratch);
    }
}

static void write_legend(kt_buffer *out, const keytrim_report_options *options) {
    const char *const *marks = marks_of(options);
    kt_buffer_format(out, "Keys %s along time:  %s all   %s half or more   %s some   %s none\n\n",
                     options->mode == KEYTRIM_MODE_COMPARE ? "of the second file" : "kept",
                     marks[ALL_KEPT], marks[MOST_KEPT], marks[FEW_KEPT], marks[NONE_KEPT]);
}

void kt_text_due_details(kt_buffer *out, keytrim_report *report) {
    size_t end = report->rendered;
    for (; end < report->options.file_count && report->entries[end]; end++) {
        const kt_buffer *details = &report->entries[end]->details;
        if (details->size && !out->size && !report->legend_rendered) {
            write_legend(out, &report->options);
        }
        kt_buffer_append(out, details->data, details->size);
    }
    if (out->failed) {
        return;
    }
    report->legend_rendered |= out->size > 0;
    for (; report->rendered < end; report->rendered++) {
        kt_entry *entry = report->entries[report->rendered];
        kt_release(&entry->arena, entry->details.data);
        entry->details = (kt_buffer){0};
    }
}
