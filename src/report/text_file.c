/* The summary of one file. */
#include "base/list.h"
#include "report/text.h"

/* ---- Clips */

/* A character may have hundreds. The details and the JSON have them all. */
enum { MOST_CLIPS = 8 };

/* By falling size, so that dropped clips come last. */
static int compare_clips(const void *left, const void *right) {
    const keytrim_clip_summary *a = *(const keytrim_clip_summary *const *)left;
    const keytrim_clip_summary *b = *(const keytrim_clip_summary *const *)right;
    if (a->bytes_after != b->bytes_after) {
        return KT_ORDER(b->bytes_after, a->bytes_after);
    }
    return a->bytes_before != b->bytes_before ? KT_ORDER(b->bytes_before, a->bytes_before)
                                              : KT_ORDER(a, b);
}

static void write_clip(kt_buffer *out, const char *label, const keytrim_clip_summary *clip) {
    kt_text_line(out, KT_LABEL " %13s  %13s %7s  %s", label,
                 kt_figure_count(clip->bytes_before).text,
                 clip->dropped ? "dropped" : kt_figure_count(clip->bytes_after).text,
                 clip->dropped ? "" : kt_figure_change(clip->bytes_before, clip->bytes_after).text,
                 clip->name);
}

static void write_clips(kt_buffer *out, const kt_outcome *outcome) {
    const size_t count = outcome->clip_count;
    kt_arena *scratch = kt_scratch(out->arena);
    const keytrim_clip_summary **order = kt_alloc(scratch, count, sizeof(void *));
    for (size_t c = 0; c < count; c++) {
        order[c] = &outcome->clips[c];
    }
    qsort(order, count, sizeof(void *), compare_clips);
    /* The rest have one line for those that stay, and one for those that are dropped. */
    keytrim_clip_summary sums[2] = {{.dropped = false}, {.dropped = true}};
    size_t others[2] = {0, 0};
    for (size_t c = 0; c < count; c++) {
        if (c < MOST_CLIPS || count == MOST_CLIPS + 1) {
            write_clip(out, c ? "" : "Bytes by clip", order[c]);
            continue;
        }
        sums[order[c]->dropped].bytes_before += order[c]->bytes_before;
        sums[order[c]->dropped].bytes_after += order[c]->bytes_after;
        others[order[c]->dropped]++;
    }
    for (size_t i = 0; i < 2; i++) {
        if (others[i]) {
            sums[i].name = kt_sprintf(scratch, "(%s; -v lists all)",
                                      kt_figure_plural(others[i], "other clip").text);
            write_clip(out, "", &sums[i]);
        }
    }
    kt_write_line_end(out);
    kt_scratch_free(scratch);
}

/* ---- Errors */

static void write_length(kt_buffer *out, const char *label, double metres, double size) {
    kt_buffer_format(out, KT_LABEL "%s", label, kt_figure_length(metres).text);
    if (metres > 0 && size > 0) {
        kt_buffer_format(out, " (%s of the size)", kt_figure_share(metres / size).text);
    }
}

/* Ends a line with where a peak was, on a line of its own. */
static void write_place(kt_buffer *out, const keytrim_peak *peak, const char *kind) {
    kt_write_line_end(out);
    if (peak->clip && peak->target) {
        kt_text_line(out, KT_LABEL "in clip \"%s\", %s \"%s\", at %s", "", peak->clip, kind,
                     peak->target, kt_figure_time(peak->time).text);
    }
}

static void write_against(kt_buffer *out, const char *label, double error, double allowed,
                          keytrim_unit unit) {
    kt_buffer_format(out, KT_LABEL "%s", label, kt_figure_amount(error, unit).text);
    if (allowed > 0) {
        kt_buffer_format(out, " (%s allowed)", kt_figure_amount(allowed, unit).text);
    }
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
        write_against(out, "Planted slide", summary->planted.error, summary->allowed.planted,
                      KEYTRIM_UNIT_METRES);
        write_place(out, &summary->planted, "node");
    }
}

static void write_errors(kt_buffer *out, const kt_entry *entry) {
    const keytrim_summary *summary = &entry->outcome.summary;
    const bool may_differ = summary->lossy || summary->comparison;
    const bool only_curves = !kt_is_gltf(&entry->outcome) && !summary->measured;
    if (summary->measured && may_differ) {
        write_world_errors(out, entry);
    } else if (summary->world.error > 0) {
        kt_text_line(out, KT_LABEL "%s (float rounding)", "Largest error",
                     kt_figure_length(summary->world.error).text);
    }
    if (summary->curve.error > 0 || (only_curves && may_differ)) {
        write_against(out, only_curves ? "Largest error" : "Curve error", summary->curve.error,
                      summary->allowed.curve, summary->curve_unit);
        write_place(out, &summary->curve, "curve");
    }
}

/* ---- The whole */

static void write_settings(kt_buffer *out, const kt_outcome *outcome) {
    const keytrim_summary *summary = &outcome->summary;
    if (outcome->rig_count) {
        kt_buffer_format(out, KT_LABEL, outcome->rig_count > 1 ? "Rigs" : "Rig");
        kt_text_rig_names(out, outcome);
        kt_write_line_end(out);
    }
    if (kt_has_size(outcome) && outcome->before.keys) {
        kt_text_line(out, KT_LABEL "%s", "Model size", kt_figure_length(summary->size).text);
    }
    if (summary->tolerance > 0) {
        write_length(out, "Tolerance", summary->tolerance, summary->size);
        if (summary->spent_before > 0) {
            kt_buffer_format(out, ", with %s spent before",
                             kt_figure_length(summary->spent_before).text);
        }
        kt_write_line_end(out);
    } else if (!summary->comparison && !summary->lossy) {
        kt_text_line(out, KT_LABEL "%s", "Tolerance",
                     summary->dropped_clips ? "none for the clips that stay" : "none: lossless");
    }
    if (summary->dropped_clips && !summary->comparison) {
        kt_text_line(out, KT_LABEL "%zu of %zu", "Clips removed", summary->dropped_clips,
                     outcome->clip_count);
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
        kt_text_line(out, "%s", entry->failures[i]);
    }
}

static void write_trim_verdict(kt_buffer *out, keytrim_mode mode, const kt_entry *entry) {
    kt_text_advice(out, &entry->outcome.after);
    if (entry->status != KT_ENTRY_CHANGED) {
        kt_buffer_format(out, "\nThere is %s to trim.%s\n",
                         entry->outcome.before.keys ? "nothing" : "no animation",
                         entry->output ? "" : " Nothing was written.");
    } else if (mode != KEYTRIM_MODE_WRITE) {
        kt_buffer_format(out, "\n%s Nothing was written.\n" KT_HOW_TO_WRITE "\n",
                         mode == KEYTRIM_MODE_CHECK ? "This file would change."
                                                    : "This was a simulation.");
    }
}

void kt_text_file(kt_buffer *out, keytrim_mode mode, const kt_entry *entry,
                  const kt_totals *totals) {
    const kt_outcome *outcome = &entry->outcome;
    const bool compared = entry->status == KT_ENTRY_COMPARED;
    if (!entry->output || (!compared && strcmp(entry->input, entry->output) == 0)) {
        kt_text_line(out, "%s%s", entry->input, entry->output ? ", trimmed in place" : "");
    } else {
        kt_text_line(out, "%s %s %s", entry->input, compared ? "compared with" : "->",
                     entry->output);
    }
    kt_write_line_end(out);
    kt_text_weights(out, totals, compared);
    kt_write_line_end(out);
    if (outcome->clip_count > 1 || (outcome->clip_count && outcome->clips->dropped)) {
        write_clips(out, outcome);
    }
    if (!compared && totals->gltf_files && outcome->before.keys) {
        kt_text_shares(out, &outcome->after);
    }
    write_settings(out, outcome);
    if (!outcome->nothing_matched) {
        write_errors(out, entry);
    }
    kt_text_unmatched(out, outcome);
    if (compared) {
        write_comparison_verdict(out, entry);
    } else {
        write_trim_verdict(out, mode, entry);
    }
}
