/* The summary: the figures of one file, and the parts that the table of several shares. */
#include <string.h>

#include "base/figure.h"
#include "report/text.h"

/* ---- Weights */

static void write_weight(kt_buffer *out, const char *label, uint64_t before, uint64_t after,
                         const char *remark) {
    kt_buffer_format(out, KT_LABEL " %13s  %13s %7s  %s", label, kt_figure_count(before).text,
                     kt_figure_count(after).text, kt_figure_change(before, after).text, remark);
    kt_write_line_end(out);
}

void kt_text_weights(kt_buffer *out, const kt_totals *totals, bool comparison) {
    const keytrim_weight *before = &totals->before;
    const keytrim_weight *after = &totals->after;
    const bool unity = totals->unity_files;
    kt_buffer_format(out, KT_LABEL "%14s %14s\n", "", comparison ? "first" : "before",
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
void kt_text_shares(kt_buffer *out, const keytrim_weight *weight) {
    const uint64_t others[] = {weight->mesh_bytes, weight->texture_bytes};
    kt_buffer_format(out, KT_LABEL "animation %s", "Share of bytes",
                     kt_figure_share(kt_animation_share(weight)).text);
    for (size_t i = 0; i < 2; i++) {
        if (others[i]) {
            kt_buffer_format(out, ", %s %s", i ? "textures" : "meshes",
                             kt_figure_share((double)others[i] / (double)weight->file_bytes).text);
        }
    }
    kt_write_line_end(out);
}

void kt_text_advice(kt_buffer *out, const keytrim_weight *weight) {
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
        out, KT_LABEL " %13s  %13s %7s  ", label, kt_figure_count(clip->bytes_before).text,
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
    kt_buffer_format(out, KT_LABEL "%s", label, kt_figure_length(metres).text);
    if (metres > 0 && size > 0) {
        kt_buffer_format(out, " (%s of the size)", kt_figure_share(metres / size).text);
    }
}

/* Ends a line with where a peak was, on a line of its own. */
static void write_place(kt_buffer *out, const keytrim_peak *peak, const char *kind) {
    if (peak->clip && peak->target) {
        kt_buffer_format(out, "\n" KT_LABEL "in clip \"", "");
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
        kt_buffer_format(out, KT_LABEL "%s", "Planted slide",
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
    kt_buffer_format(out, KT_LABEL "%s",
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
        kt_buffer_format(out, KT_LABEL "%s\n", "Model size", kt_figure_length(summary->size).text);
    }
    if (summary->tolerance > 0) {
        write_length(out, "Tolerance", summary->tolerance, summary->size);
        if (summary->spent_before > 0) {
            kt_buffer_format(out, ", with %s spent before",
                             kt_figure_length(summary->spent_before).text);
        }
        kt_write_line_end(out);
    } else if (!summary->comparison && !summary->lossy) {
        kt_buffer_format(out, KT_LABEL "%s\n", "Tolerance",
                         summary->dropped_clips ? "none for the clips that stay"
                                                : "none: lossless");
    }
    if (summary->dropped_clips && !summary->comparison) {
        kt_buffer_format(out, KT_LABEL "%zu of %zu\n", "Clips removed", summary->dropped_clips,
                         outcome->clip_count);
    }
    if (outcome->nothing_matched) {
        return;
    }
    if (summary->measured && (summary->lossy || summary->comparison)) {
        write_world_errors(out, entry);
    } else if (summary->world.error > 0) {
        kt_buffer_format(out, KT_LABEL "%s (float rounding)\n", "Largest error",
                         kt_figure_length(summary->world.error).text);
    }
    if (summary->curve.error > 0 ||
        (!kt_is_gltf(outcome) && !summary->measured && (summary->lossy || summary->comparison))) {
        write_curve_error(out, outcome);
    }
}

void kt_text_unmatched(kt_buffer *out, const kt_outcome *outcome) {
    for (size_t i = 0; i < outcome->unmatched_count; i++) {
        kt_buffer_format(out, KT_LABEL, i ? "" : "Unmatched");
        kt_buffer_printable(out, outcome->unmatched[i].text);
        kt_write_line_end(out);
    }
}

/* One clip may fit hundreds of prefabs. The JSON names them all. */
enum { MOST_RIG_NAMES = 5 };

void kt_text_rig_names(kt_buffer *out, const kt_outcome *outcome) {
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
                         KT_HOW_TO_WRITE);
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
    kt_text_weights(out, totals, entry->status == KT_ENTRY_COMPARED);
    kt_write_line_end(out);
    if (entry->outcome.clip_count > 1 ||
        (entry->outcome.clip_count && entry->outcome.clips->dropped)) {
        write_clips(out, &entry->outcome);
    }
    if (entry->status != KT_ENTRY_COMPARED && totals->gltf_files && before->keys) {
        kt_text_shares(out, after);
    }
    if (entry->outcome.rig_count) {
        kt_buffer_format(out, KT_LABEL, entry->outcome.rig_count > 1 ? "Rigs" : "Rig");
        kt_text_rig_names(out, &entry->outcome);
        kt_write_line_end(out);
    }
    write_errors(out, entry);
    kt_text_unmatched(out, &entry->outcome);
    if (entry->status != KT_ENTRY_COMPARED) {
        kt_text_advice(out, after);
    }
    write_verdict(out, mode, entry);
}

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
        kt_text_folder(out, report, &totals);
    } else if (only->status != KT_ENTRY_FAILED) {
        write_file(out, report->options.mode, only, &totals);
    }
    write_notes(out, report);
}
