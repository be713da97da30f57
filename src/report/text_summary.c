/* The summary: the figures of one file, or a table of several. */
#include <string.h>

#include "base/figure.h"
#include "report/text.h"

#define LABEL "  %-17s"
#define HOW_TO_WRITE                                                                               \
    "To write the result, add -o PATH, or --in-place (keytrim undo takes that back).\n"

/* ---- Weights */

static void write_weight(kt_buffer *out, const char *label, uint64_t before, uint64_t after,
                         const char *remark) {
    kt_buffer_format(out, LABEL " %13s  %13s %7s  %s", label, kt_figure_count(before).text,
                     kt_figure_count(after).text, kt_figure_change(before, after).text, remark);
    kt_write_line_end(out);
}

static void write_weights(kt_buffer *out, const kt_totals *totals, bool comparison) {
    const keytrim_weight *before = &totals->before;
    const keytrim_weight *after = &totals->after;
    const bool unity = totals->unity_files;
    kt_buffer_format(out, LABEL "%14s %14s\n", "", comparison ? "first" : "before",
                     comparison ? "second" : "after");
    write_weight(out, unity ? "Runtime keys" : "Keys", before->keys - before->editor_keys,
                 after->keys - after->editor_keys, unity ? "in the game" : "");
    if (before->editor_keys || after->editor_keys) {
        write_weight(out, "Editor keys", before->editor_keys, after->editor_keys, "");
    }
    if (before->tracks != after->tracks) {
        write_weight(out, unity ? "Curves" : "Tracks", before->tracks, after->tracks, "");
    }
    if (totals->gltf_files || totals->files == 1) {
        write_weight(out, "Animation bytes", before->bytes, after->bytes, "");
    }
    if (!unity && before->gzip_bytes) {
        write_weight(out, "Gzipped bytes", before->gzip_bytes, after->gzip_bytes, "");
    }
    if (!unity) {
        write_weight(out, "Timelines", before->timelines, after->timelines, "");
    }
    write_weight(out, "File bytes", before->file_bytes, after->file_bytes,
                 unity ? "in the repository" : "");
}

/* What a file, or all of them, is made of afterwards. */
static void write_shares(kt_buffer *out, const keytrim_weight *weight) {
    const uint64_t others[] = {weight->mesh_bytes, weight->texture_bytes};
    kt_buffer_format(out, LABEL "animation %s", "Share of bytes",
                     kt_figure_share(kt_animation_share(weight)).text);
    for (size_t i = 0; i < 2; i++) {
        if (others[i]) {
            kt_buffer_format(out, ", %s %s", i ? "textures" : "meshes",
                             kt_figure_share((double)others[i] / (double)weight->file_bytes).text);
        }
    }
    kt_write_line_end(out);
}

static void write_advice(kt_buffer *out, const keytrim_weight *weight) {
    const char *advice = kt_size_advice(weight);
    if (advice) {
        kt_write_line_end(out);
        kt_write_wrapped(out, advice, 2);
        kt_write_line_end(out);
    }
}

/* ---- Clips */

/* A character may have hundreds. The details and the JSON have them all. */
enum { MOST_CLIPS = 8 };

/* Dropped clips come last, and the others by falling size. */
static bool is_listed_before(const keytrim_clip_summary *a, const keytrim_clip_summary *b) {
    if (a->bytes_after != b->bytes_after) {
        return a->bytes_after > b->bytes_after;
    }
    return a->bytes_before != b->bytes_before ? a->bytes_before > b->bytes_before : a < b;
}

static const keytrim_clip_summary *next_clip(const kt_outcome *outcome,
                                             const keytrim_clip_summary *last) {
    const keytrim_clip_summary *next = NULL;
    for (const keytrim_clip_summary *clip = outcome->clips;
         clip != outcome->clips + outcome->clip_count; clip++) {
        if ((!last || is_listed_before(last, clip)) && (!next || is_listed_before(clip, next))) {
            next = clip;
        }
    }
    return next;
}

static void write_clip_figures(kt_buffer *out, const char *label,
                               const keytrim_clip_summary *clip) {
    kt_buffer_format(
        out, LABEL " %13s  %13s %7s  ", label, kt_figure_count(clip->bytes_before).text,
        clip->dropped ? "dropped" : kt_figure_count(clip->bytes_after).text,
        clip->dropped ? "" : kt_figure_change(clip->bytes_before, clip->bytes_after).text);
}

/* One line for the clips after `last` that are dropped, or for those that are not. */
static void write_other_clips(kt_buffer *out, const kt_outcome *outcome,
                              const keytrim_clip_summary *last, bool dropped) {
    keytrim_clip_summary sum = {.dropped = dropped};
    size_t count = 0;
    for (const keytrim_clip_summary *clip = outcome->clips;
         clip != outcome->clips + outcome->clip_count; clip++) {
        if (clip->dropped == dropped && is_listed_before(last, clip)) {
            sum.bytes_before += clip->bytes_before;
            sum.bytes_after += clip->bytes_after;
            count++;
        }
    }
    if (count) {
        write_clip_figures(out, "", &sum);
        kt_buffer_format(out, "(%s; -v lists all)\n", kt_figure_plural(count, "other clip").text);
    }
}

static void write_clips(kt_buffer *out, const kt_outcome *outcome) {
    const keytrim_clip_summary *clip = NULL;
    const size_t listed = outcome->clip_count <= MOST_CLIPS + 1 ? outcome->clip_count : MOST_CLIPS;
    for (size_t i = 0; i < listed; i++) {
        clip = next_clip(outcome, clip);
        write_clip_figures(out, i ? "" : "Bytes by clip", clip);
        kt_buffer_printable(out, clip->name);
        kt_write_line_end(out);
    }
    write_other_clips(out, outcome, clip, false);
    write_other_clips(out, outcome, clip, true);
    kt_write_line_end(out);
}

/* ---- One file */

static void write_length(kt_buffer *out, const char *label, double metres, double size) {
    kt_buffer_format(out, LABEL "%s", label, kt_figure_length(metres).text);
    if (metres > 0 && size > 0) {
        kt_buffer_format(out, " (%s of the size)", kt_figure_share(metres / size).text);
    }
}

/* Ends a line with where a peak was, on a line of its own. */
static void write_place(kt_buffer *out, const keytrim_peak *peak, const char *kind) {
    if (peak->clip && peak->target) {
        kt_buffer_format(out, "\n" LABEL "in clip \"", "");
        kt_buffer_printable(out, peak->clip);
        kt_buffer_format(out, "\", %s \"", kind);
        kt_buffer_printable(out, peak->target);
        kt_buffer_format(out, "\", at %s", kt_figure_time(peak->time).text);
    }
    kt_write_line_end(out);
}

static void write_world_errors(kt_buffer *out, const kt_entry *entry) {
    const keytrim_summary *summary = &entry->outcome.summary;
    write_length(out, "Largest error", summary->world.error, summary->size);
    if (summary->allowed.world > 0 && summary->allowed.world != summary->tolerance) {
        kt_buffer_format(
            out, summary->spent_before > 0 ? ", where %s was left" : ", where a rule allows %s",
            kt_figure_length(summary->allowed.world).text);
    }
    write_place(out, &summary->world, "node");
    if (entry->has_percentile) {
        write_length(out, "99th percentile", summary->percentile_99, summary->size);
        kt_write_line_end(out);
    }
    if (summary->comparison || summary->planted.error > 0) {
        kt_buffer_format(out, LABEL "%s", "Planted slide",
                         kt_figure_length(summary->planted.error).text);
        if (summary->allowed.planted > 0) {
            kt_buffer_format(out, " (%s allowed)", kt_figure_length(summary->allowed.planted).text);
        }
        write_place(out, &summary->planted, "node");
    }
}

static void write_curve_error(kt_buffer *out, const kt_outcome *outcome) {
    const keytrim_summary *summary = &outcome->summary;
    const keytrim_peak *peak = &summary->curve;
    kt_buffer_format(out, LABEL "%s",
                     kt_is_gltf(outcome) || summary->measured ? "Curve error" : "Largest error",
                     kt_figure_amount(peak->error, summary->curve_unit).text);
    if (summary->allowed.curve > 0) {
        kt_buffer_format(out, " (%s allowed)",
                         kt_figure_amount(summary->allowed.curve, summary->curve_unit).text);
    }
    write_place(out, peak, "curve");
}

static void write_errors(kt_buffer *out, const kt_entry *entry) {
    const kt_outcome *outcome = &entry->outcome;
    const keytrim_summary *summary = &outcome->summary;
    if (kt_has_size(outcome) && outcome->before.keys) {
        kt_buffer_format(out, LABEL "%s\n", "Model size", kt_figure_length(summary->size).text);
    }
    if (summary->tolerance > 0) {
        write_length(out, "Tolerance", summary->tolerance, summary->size);
        if (summary->spent_before > 0) {
            kt_buffer_format(out, ", with %s spent before",
                             kt_figure_length(summary->spent_before).text);
        }
        kt_write_line_end(out);
    } else if (!summary->comparison && !summary->lossy) {
        kt_buffer_format(out, LABEL "%s\n", "Tolerance",
                         summary->dropped_clips ? "none for the clips that stay"
                                                : "none: lossless");
    }
    if (summary->dropped_clips && !summary->comparison) {
        kt_buffer_format(out, LABEL "%zu of %zu\n", "Clips removed", summary->dropped_clips,
                         outcome->clip_count);
    }
    if (outcome->nothing_matched) {
        return;
    }
    if (summary->measured && (summary->lossy || summary->comparison)) {
        write_world_errors(out, entry);
    } else if (summary->world.error > 0) {
        kt_buffer_format(out, LABEL "%s (float rounding)\n", "Largest error",
                         kt_figure_length(summary->world.error).text);
    }
    if (summary->curve.error > 0 ||
        (!kt_is_gltf(outcome) && !summary->measured && (summary->lossy || summary->comparison))) {
        write_curve_error(out, outcome);
    }
}

static void write_unmatched(kt_buffer *out, const kt_outcome *outcome) {
    for (size_t i = 0; i < outcome->unmatched_count; i++) {
        kt_buffer_format(out, LABEL, i ? "" : "Unmatched");
        kt_buffer_printable(out, outcome->unmatched[i].text);
        kt_write_line_end(out);
    }
}

/* One clip may fit hundreds of prefabs. The JSON names them all. */
enum { MOST_RIG_NAMES = 5 };

static void write_rig_names(kt_buffer *out, const kt_outcome *outcome) {
    for (size_t i = 0; i < outcome->rig_count && i < MOST_RIG_NAMES; i++) {
        kt_buffer_text(out, i ? ", " : "");
        kt_buffer_printable(out, outcome->rigs[i]);
    }
    if (outcome->rig_count > MOST_RIG_NAMES) {
        kt_buffer_format(out, " and %zu more", outcome->rig_count - MOST_RIG_NAMES);
    }
}

static void write_comparison_verdict(kt_buffer *out, const kt_entry *entry) {
    const keytrim_summary *summary = &entry->outcome.summary;
    if (summary->tolerance > 0 || summary->allowed.world > 0 || summary->allowed.curve > 0) {
        kt_buffer_format(out, "\nThe files %s within the tolerance.\n",
                         summary->within_tolerance ? "agree" : "do not agree");
    } else if (entry->outcome.nothing_matched) {
        kt_write_line_end(out);
    } else {
        return;
    }
    for (size_t i = 0; i < entry->failure_count; i++) {
        kt_buffer_printable(out, entry->failures[i]);
        kt_write_line_end(out);
    }
}

static void write_verdict(kt_buffer *out, keytrim_mode mode, const kt_entry *entry) {
    const bool changed = entry->status == KT_ENTRY_CHANGED;
    if (entry->status == KT_ENTRY_COMPARED) {
        write_comparison_verdict(out, entry);
    } else if (!changed) {
        kt_buffer_format(out, "\n%s%s\n",
                         entry->outcome.before.keys ? "There is nothing to trim."
                                                    : "There is no animation to trim.",
                         entry->output ? "" : " Nothing was written.");
    } else if (mode != KEYTRIM_MODE_WRITE) {
        kt_buffer_format(out, "\n%s Nothing was written.\n%s",
                         mode == KEYTRIM_MODE_CHECK ? "This file would change."
                                                    : "This was a simulation.",
                         HOW_TO_WRITE);
    }
}

static void write_title(kt_buffer *out, const kt_entry *entry) {
    kt_buffer_printable(out, entry->input);
    if (entry->output && entry->status != KT_ENTRY_COMPARED &&
        strcmp(entry->input, entry->output) == 0) {
        kt_buffer_text(out, ", trimmed in place");
    } else if (entry->output) {
        kt_buffer_text(out, entry->status == KT_ENTRY_COMPARED ? " compared with " : " -> ");
        kt_buffer_printable(out, entry->output);
    }
    kt_buffer_text(out, "\n\n");
}

static void write_file(kt_buffer *out, keytrim_mode mode, const kt_entry *entry,
                       const kt_totals *totals) {
    const keytrim_weight *before = &entry->outcome.before;
    const keytrim_weight *after = &entry->outcome.after;
    write_title(out, entry);
    write_weights(out, totals, entry->status == KT_ENTRY_COMPARED);
    kt_write_line_end(out);
    if (entry->outcome.clip_count > 1 ||
        (entry->outcome.clip_count && entry->outcome.clips->dropped)) {
        write_clips(out, &entry->outcome);
    }
    if (entry->status != KT_ENTRY_COMPARED && totals->gltf_files && before->keys) {
        write_shares(out, after);
    }
    if (entry->outcome.rig_count) {
        kt_buffer_format(out, LABEL, entry->outcome.rig_count > 1 ? "Rigs" : "Rig");
        write_rig_names(out, &entry->outcome);
        kt_write_line_end(out);
    }
    write_errors(out, entry);
    write_unmatched(out, &entry->outcome);
    if (entry->status != KT_ENTRY_COMPARED) {
        write_advice(out, after);
    }
    write_verdict(out, mode, entry);
}

/* ---- Several files. Unless it is verbose, this fits a screen however many they are. */

/* Names come last, so that the table lines up however long they are. */
#define ROW "%9s %6s %8s %6s %10s  "

enum {
    ROW_COLUMNS = 45,
    MOST_ROWS = 5,
    MOST_CHECKED_ROWS = 16, /* --check is asked for the names */
    MOST_CAUSES = 3
};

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
    /* A terminal's own wrapping keeps a long name whole, where that matters more than a tidy table.
     */
    const bool whole = options->verbose || options->mode == KEYTRIM_MODE_CHECK;
    write_path(out, entry->input, whole ? SIZE_MAX : KT_LINE_COLUMNS - ROW_COLUMNS);
    if (entry->cause) {
        kt_buffer_text(out, ": ");
        kt_buffer_printable(out, entry->cause);
    } else if (options->verbose && entry->outcome.rig_count) {
        kt_buffer_text(out, ", on ");
        write_rig_names(out, &entry->outcome);
    }
    kt_write_line_end(out);
    write_unmatched(out, &entry->outcome);
}

static bool saves_more(const kt_entry *a, const kt_entry *b) {
    const uint64_t first = a->outcome.before.file_bytes + b->outcome.after.file_bytes;
    const uint64_t second = b->outcome.before.file_bytes + a->outcome.after.file_bytes;
    return first != second ? first > second : a->index < b->index;
}

/* The changed file that saves most after `last`, or NULL. */
static const kt_entry *next_saver(const keytrim_report *report, const kt_entry *last) {
    const kt_entry *next = NULL;
    for (size_t i = 0; i < report->options.file_count; i++) {
        const kt_entry *entry = report->entries[i];
        if (entry && entry->status == KT_ENTRY_CHANGED && (!last || saves_more(last, entry)) &&
            (!next || saves_more(entry, next))) {
            next = entry;
        }
    }
    return next;
}

static void write_rows(kt_buffer *out, const keytrim_report *report, size_t changed) {
    const keytrim_report_options *options = &report->options;
    const bool all = options->verbose || options->mode == KEYTRIM_MODE_COMPARE;
    if (!all && !changed) {
        return;
    }
    kt_buffer_format(out, ROW "File\n", "Keys", "", "Size", "", "Error");
    for (size_t i = 0; all && i < options->file_count; i++) {
        if (report->entries[i]) {
            write_row(out, options, report->entries[i]);
        }
    }
    const size_t most = options->mode == KEYTRIM_MODE_CHECK ? MOST_CHECKED_ROWS : MOST_ROWS;
    const size_t listed = changed <= most + 1 ? changed : most;
    const kt_entry *entry = NULL;
    for (size_t i = 0; !all && i < listed; i++) {
        entry = next_saver(report, entry);
        write_row(out, options, entry);
    }
    if (!all && listed < changed) {
        kt_buffer_format(out, "%*s(%s more; -v lists all)\n", ROW_COLUMNS, "",
                         kt_figure_count(changed - listed).text);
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
        kt_buffer_format(out, LABEL "%s, in ", "Largest error", error_of(worst).text);
        write_path(out, worst->input, PATH_COLUMNS);
        kt_write_line_end(out);
    }
    if (dropped) {
        kt_buffer_format(out, LABEL "%s\n", "Clips removed", kt_figure_count(dropped).text);
    }
}

static bool is_skipped_for(const kt_entry *entry, const char *cause) {
    return entry && entry->status == KT_ENTRY_SKIPPED && (!cause || !strcmp(entry->cause, cause));
}

/* One example of each of the first few causes. */
static void write_skipped(kt_buffer *out, const keytrim_report *report) {
    const size_t count = report->options.file_count;
    const char *told[MOST_CAUSES];
    size_t told_count = 0;
    for (size_t i = 0; i < count && told_count < MOST_CAUSES; i++) {
        const kt_entry *entry = report->entries[i];
        bool is_new = is_skipped_for(entry, NULL);
        for (size_t t = 0; t < told_count; t++) {
            is_new = is_new && !is_skipped_for(entry, told[t]);
        }
        if (!is_new) {
            continue;
        }
        size_t others = 0;
        for (size_t j = i + 1; j < count; j++) {
            others += is_skipped_for(report->entries[j], entry->cause);
        }
        told[told_count++] = entry->cause;
        kt_write_example(out, "Skipped", entry->input, others, entry->cause);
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
                         totals->statuses[KT_ENTRY_CHANGED] ? HOW_TO_WRITE : "");
    }
}

static void write_folder(kt_buffer *out, const keytrim_report *report, const kt_totals *totals) {
    const keytrim_mode mode = report->options.mode;
    write_rows(out, report, totals->statuses[KT_ENTRY_CHANGED]);
    if (totals->gltf_files || totals->unity_files) {
        write_weights(out, totals, mode == KEYTRIM_MODE_COMPARE);
        write_losses(out, report);
        if (totals->gltf_files && mode != KEYTRIM_MODE_COMPARE && mode != KEYTRIM_MODE_CHECK) {
            write_shares(out, &totals->after);
            write_advice(out, &totals->after);
        }
        kt_write_line_end(out);
    }
    if (!report->options.verbose) {
        write_skipped(out, report);
    }
    write_tally(out, mode, totals);
}

/* ---- Either */

static void write_notes(kt_buffer *out, const keytrim_report *report) {
    /* Files share a handful of notes. Any past this many are left to the JSON. */
    enum { MOST_NOTES = 64 };
    const char *told[MOST_NOTES];
    size_t count = 0;
    for (size_t i = 0; i < report->options.file_count; i++) {
        const kt_entry *entry = report->entries[i];
        for (size_t n = 0; entry && n < entry->note_count && count < MOST_NOTES; n++) {
            size_t at = 0;
            while (at < count && strcmp(told[at], entry->notes[n]) != 0) {
                at++;
            }
            if (at == count) {
                kt_buffer_text(out, count ? "" : "\n");
                kt_buffer_printable(out, entry->notes[n]);
                kt_write_line_end(out);
                told[count++] = entry->notes[n];
            }
        }
    }
}

void kt_text_summary(kt_buffer *out, const keytrim_report *report) {
    const kt_entry *only = report->options.file_count == 1 ? report->entries[0] : NULL;
    const kt_totals totals = kt_report_totals(report);
    if (!totals.files) {
        kt_buffer_text(out, "There are no files to report on.\n");
    } else if (!only || only->status == KT_ENTRY_SKIPPED) {
        write_folder(out, report, &totals);
    } else if (only->status != KT_ENTRY_FAILED) {
        write_file(out, report->options.mode, only, &totals);
    }
    write_notes(out, report);
}
