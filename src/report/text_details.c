/* The verbose text: every clip, and a strip of keys for each of its channels. */
#include "report/text.h"

enum { INDENT = 4, LEAST_STRIP_COLUMNS = 16, MOST_STRIP_COLUMNS = 120 };

/* What a column of a strip can show. */
enum { NO_KEYS, NONE_KEPT, FEW_KEPT, MOST_KEPT, ALL_KEPT, MARK_COUNT };

static const char *const ascii_marks[MARK_COUNT] = {" ", ".", ":", "+", "#"};
static const char *const block_marks[MARK_COUNT] = {" ", "\xc2\xb7", "\xe2\x96\x82", "\xe2\x96\x84",
                                                    "\xe2\x96\x86"};

typedef struct strip_layout {
    const char *const *marks;
    const kt_channels *channels;
    size_t label_columns;
    int count_columns;
    size_t strip_columns;
} strip_layout;

static size_t label_columns(const kt_channel_pair *channel) {
    const size_t property = strlen(channel->property);
    return INDENT + kt_name_columns(channel->name) + (property ? property + 1 : 0);
}

/* Shares a line between the names, the counts and the strip. There is a channel at least. */
static strip_layout lay_out(const keytrim_report_options *options, const kt_channels *channels) {
    const uint32_t most_keys = channels->timelines[channels->timeline_count - 1].count;
    const size_t digits = strlen(kt_figure_count(most_keys).text);
    size_t label = INDENT;
    for (size_t i = 0; i < channels->count; i++) {
        const size_t columns = label_columns(&channels->items[i]);
        label = columns > label && columns <= options->width / 2 ? columns : label;
    }
    const size_t used = label + 2 * digits + strlen("   ->   ||") + 1;
    const size_t left =
        options->width > used + LEAST_STRIP_COLUMNS ? options->width - used : LEAST_STRIP_COLUMNS;
    return (strip_layout){options->unicode ? block_marks : ascii_marks, channels, label,
                          (int)digits, left < MOST_STRIP_COLUMNS ? left : MOST_STRIP_COLUMNS};
}

static size_t mark_for(uint64_t before, uint64_t after) {
    if (!after) {
        return before ? NONE_KEPT : NO_KEYS;
    }
    return after >= before ? ALL_KEPT : 2 * after >= before ? MOST_KEPT : FEW_KEPT;
}

static void write_strip(kt_buffer *out, const strip_layout *layout,
                        const kt_channel_pair *channel) {
    uint32_t bins[2][MOST_STRIP_COLUMNS] = {{0}};
    for (size_t side = 0; side < 2; side++) {
        const kt_key_times *keys = channel->keys[side];
        for (uint32_t i = 0; keys->times && i < keys->count; i++) {
            bins[side][kt_channels_bin(layout->channels, keys->times[i], layout->strip_columns)]++;
        }
    }
    kt_buffer_format(out, "  %*s -> %*s  |", layout->count_columns,
                     kt_figure_count(channel->keys[KT_BEFORE]->count).text, layout->count_columns,
                     kt_figure_count(channel->keys[KT_AFTER]->count).text);
    for (size_t i = 0; i < layout->strip_columns; i++) {
        kt_buffer_text(out, layout->marks[mark_for(bins[KT_BEFORE][i], bins[KT_AFTER][i])]);
    }
    kt_buffer_text(out, "|\n");
}

static void write_channel(kt_buffer *out, const strip_layout *layout,
                          const kt_channel_pair *channel) {
    size_t used = label_columns(channel);
    kt_buffer_format(out, "%*s", INDENT, "");
    kt_buffer_printable(out, channel->name);
    kt_buffer_format(out, "%s%s", *channel->property ? " " : "", channel->property);
    if (used > layout->label_columns) {
        kt_write_line_end(out);
        used = 0;
    }
    kt_buffer_format(out, "%*s", (int)(layout->label_columns - used), "");
    write_strip(out, layout, channel);
    if (channel->worst.peak.error > 0) {
        kt_buffer_format(out, "%*slargest error %s at %s\n", 2 * INDENT, "",
                         kt_figure_amount(channel->worst.peak.error, channel->worst.unit).text,
                         kt_figure_time(channel->worst.peak.time).text);
    }
    if (channel->note) {
        kt_buffer_format(out, "%*s%s\n", 2 * INDENT, "", channel->note);
    }
}

/* Tracks are grouped: those of each shared timeline, and then those that share none. */
static void write_channels(kt_buffer *out, const keytrim_report_options *options,
                           const kt_channels *channels) {
    const strip_layout layout = lay_out(options, channels);
    const bool grouped = !channels->items->path;
    for (size_t i = 0; grouped && i < channels->count; i++) {
        const kt_key_times *timeline = channels->by_timeline[i]->keys[KT_AFTER];
        if (timeline->users < 2) {
            continue;
        }
        if (!i || timeline != channels->by_timeline[i - 1]->keys[KT_AFTER]) {
            kt_text_line(out, "  %s %s %s", kt_figure_plural(timeline->users, "track").text,
                         timeline->count ? "on one timeline of" : "with",
                         kt_figure_plural(timeline->count, "key").text);
        }
        write_channel(out, &layout, channels->by_timeline[i]);
    }
    const char *heading = grouped ? "  Tracks with a timeline of their own\n" : "";
    for (size_t i = 0; i < channels->count; i++) {
        if (!grouped || channels->items[i].keys[KT_AFTER]->users < 2) {
            kt_buffer_text(out, heading);
            heading = "";
            write_channel(out, &layout, &channels->items[i]);
        }
    }
}

static void write_clip_heading(kt_buffer *out, const char *input,
                               const keytrim_clip_summary *clip) {
    kt_text_line(out, "%s, clip \"%s\", %s to %s: %s -> %s  %s", input, clip->name,
                 kt_figure_time(clip->start).text, kt_figure_time(clip->end).text,
                 kt_figure_count(clip->keys_before).text,
                 kt_figure_plural(clip->keys_after, "key").text,
                 kt_figure_change(clip->keys_before, clip->keys_after).text);
    kt_text_line(out, "  Bytes %s -> %s", kt_figure_count(clip->bytes_before).text,
                 kt_figure_count(clip->bytes_after).text);
    if (clip->world.target) {
        kt_text_line(out, "  Largest error %s at %s, node \"%s\"",
                     kt_figure_length(clip->world.error).text,
                     kt_figure_time(clip->world.time).text, clip->world.target);
    }
}

/* As a clip is that was not chosen for trimming. */
static bool is_left_alone(const kt_channels *channels) {
    size_t frozen = 0;
    while (frozen < channels->count && channels->items[frozen].tracks[KT_BEFORE].frozen) {
        frozen++;
    }
    return frozen && frozen == channels->count;
}

char *kt_text_details(keytrim_report *report, const char *input, const kt_outcome *outcome) {
    kt_buffer out = {.arena = &report->arena};
    for (size_t c = 0; c < outcome->clip_count; c++) {
        const kt_channels *channels = &outcome->details[c].channels;
        write_clip_heading(&out, input, &outcome->clips[c]);
        if (outcome->clips[c].dropped) {
            kt_text_line(&out, "  Dropped");
        } else if (!outcome->summary.comparison && is_left_alone(channels)) {
            kt_text_line(&out, "  Left as it is");
        } else if (channels->count) {
            write_channels(&out, &report->options, channels);
        }
        kt_write_line_end(&out);
    }
    return out.data;
}

void kt_text_due_details(kt_buffer *out, keytrim_report *report) {
    const keytrim_report_options *options = &report->options;
    const char *const *marks = options->unicode ? block_marks : ascii_marks;
    size_t end = report->rendered;
    for (; end < options->file_count && report->entries[end]; end++) {
        const char *details = report->entries[end]->details;
        if (details && !out->size && !report->legend_rendered) {
            kt_buffer_format(
                out, "Keys %s along time:  %s all   %s half or more   %s some   %s none\n\n",
                options->mode == KEYTRIM_MODE_COMPARE ? "of the second file" : "kept",
                marks[ALL_KEPT], marks[MOST_KEPT], marks[FEW_KEPT], marks[NONE_KEPT]);
        }
        kt_buffer_text(out, details ? details : "");
    }
    /* Only now can nothing fail any more. */
    report->legend_rendered |= out->size > 0;
    for (; report->rendered < end; report->rendered++) {
        kt_release(&report->arena, report->entries[report->rendered]->details);
        report->entries[report->rendered]->details = NULL;
    }
}
