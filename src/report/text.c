/* The summary, and the parts that it has for one file and for several alike. */
#include "report/text.h"

#include "base/table.h"

void kt_text_line(kt_buffer *out, const char *format, ...) {
    kt_buffer line = {.arena = out->arena};
    va_list arguments;
    va_start(arguments, format);
    kt_buffer_vformat(&line, format, arguments);
    va_end(arguments);
    kt_buffer_printable(out, line.data);
    kt_write_line_end(out);
    kt_release(out->arena, line.data);
}

static void write_weight(kt_buffer *out, const char *label, uint64_t before, uint64_t after,
                         const char *remark) {
    kt_text_line(out, KT_LABEL " %13s  %13s %7s  %s", label, kt_figure_count(before).text,
                 kt_figure_count(after).text, kt_figure_change(before, after).text, remark);
}

void kt_text_weights(kt_buffer *out, const kt_totals *totals, bool comparison) {
    const keytrim_weight *before = &totals->before;
    const keytrim_weight *after = &totals->after;
    const bool unity = totals->unity_files;
    kt_text_line(out, KT_LABEL "%14s %14s", "", comparison ? "first" : "before",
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

void kt_text_rig_names(kt_buffer *out, const kt_outcome *outcome) {
    /* One clip may fit hundreds of prefabs. The JSON names them all. */
    enum { MOST_NAMES = 5 };
    for (size_t i = 0; i < outcome->rig_count && i < MOST_NAMES; i++) {
        kt_buffer_text(out, i ? ", " : "");
        kt_buffer_printable(out, outcome->rigs[i]);
    }
    if (outcome->rig_count > MOST_NAMES) {
        kt_buffer_format(out, " and %zu more", outcome->rig_count - MOST_NAMES);
    }
}

void kt_text_unmatched(kt_buffer *out, const kt_outcome *outcome) {
    for (size_t i = 0; i < outcome->unmatched_count; i++) {
        kt_text_line(out, KT_LABEL "%s", i ? "" : "Unmatched", outcome->unmatched[i].text);
    }
}

static void write_notes(kt_buffer *out, const keytrim_report *report) {
    /* Files share a handful of notes. Any past this many are left to the JSON. */
    enum { MOST_NOTES = 64 };
    kt_table told = {.arena = kt_scratch(out->arena)};
    for (size_t i = 0; i < report->options.file_count; i++) {
        const kt_entry *entry = report->entries[i];
        for (size_t n = 0; entry && n < entry->note_count && told.count < MOST_NOTES; n++) {
            if (!kt_table_get(&told, entry->notes[n])) {
                kt_buffer_text(out, told.count ? "" : "\n");
                kt_text_line(out, "%s", entry->notes[n]);
                kt_table_put(&told, entry->notes[n], entry);
            }
        }
    }
    kt_scratch_free(told.arena);
}

void kt_text_summary(kt_buffer *out, keytrim_report *report) {
    const kt_entry *only = report->options.file_count == 1 ? report->entries[0] : NULL;
    const kt_totals totals = kt_report_totals(report);
    if (!totals.files) {
        kt_text_line(out, "There are no files to report on.");
    } else if (!only || only->status == KT_ENTRY_SKIPPED) {
        kt_text_folder(out, report, &totals);
    } else if (only->status != KT_ENTRY_FAILED) {
        kt_text_file(out, report->options.mode, only, &totals);
    }
    write_notes(out, report);
}
