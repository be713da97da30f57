/* Copying each file's figures into a report, and adding them up. */
#include "report/report.h"

#include <assert.h>
#include <string.h>

/* Copies into an arena and remembers a failure, so that the caller checks once. */
typedef struct text_copier {
    kt_arena *arena;
    bool failed;
} text_copier;

static const char *copy_text(text_copier *copy, const char *text) {
    const char *made = text ? kt_copy_text(copy->arena, text, strlen(text)) : NULL;
    copy->failed |= text && !made;
    return made;
}

static const char **copy_lines(text_copier *copy, const char *const *lines, size_t count) {
    const char **copies = kt_alloc(copy->arena, count, sizeof *copies);
    copy->failed |= !copies;
    for (size_t i = 0; copies && i < count; i++) {
        copies[i] = copy_text(copy, lines[i]);
    }
    return copies;
}

/* Leaves room for `more` after them. */
static kt_warning *copy_warnings(text_copier *copy, const kt_warning *warnings, size_t count,
                                 size_t more) {
    kt_warning *copies = kt_alloc(copy->arena, count + more, sizeof *copies);
    copy->failed |= !copies;
    for (size_t i = 0; copies && i < count; i++) {
        copies[i] = (kt_warning){warnings[i].code, copy_text(copy, warnings[i].text)};
    }
    return copies;
}

static void copy_peak_names(text_copier *copy, keytrim_peak *peak) {
    peak->clip = copy_text(copy, peak->clip);
    peak->target = copy_text(copy, peak->target);
}

/* Makes a shallow copy of an outcome independent of its original, but for the warnings. */
static void detach_outcome(text_copier *copy, kt_outcome *outcome) {
    memset(outcome->excesses, 0, sizeof outcome->excesses);
    outcome->details = NULL;
    outcome->summary.before = &outcome->before;
    outcome->summary.after = &outcome->after;
    copy_peak_names(copy, &outcome->summary.world);
    copy_peak_names(copy, &outcome->summary.planted);
    copy_peak_names(copy, &outcome->summary.curve);
    outcome->unmatched = copy_warnings(copy, outcome->unmatched, outcome->unmatched_count, 0);
    keytrim_clip_file *files =
        kt_copy(copy->arena, outcome->clip_files, outcome->clip_file_count, sizeof *files);
    for (size_t i = 0; files && i < outcome->clip_file_count; i++) {
        files[i] = (keytrim_clip_file){copy_text(copy, files[i].clip),
                                       copy_text(copy, files[i].name), NULL, files[i].size};
    }
    outcome->clip_files = files;
    outcome->rigs = copy_lines(copy, outcome->rigs, outcome->rig_count);
    outcome->clips =
        kt_copy(copy->arena, outcome->clips, outcome->clip_count, sizeof *outcome->clips);
    outcome->remarks =
        kt_copy(copy->arena, outcome->remarks, outcome->clip_count, sizeof *outcome->remarks);
    copy->failed |= !files || !outcome->clips || !outcome->remarks;
    for (size_t c = 0; !copy->failed && c < outcome->clip_count; c++) {
        keytrim_clip_summary *clip = &outcome->clips[c];
        clip->name = copy_text(copy, clip->name);
        copy_peak_names(copy, &clip->world);
        copy_peak_names(copy, &clip->planted);
        copy_peak_names(copy, &clip->curve);
        copy_peak_names(copy, &outcome->remarks[c].nearest.peak);
    }
}

static kt_entry_status status_of(const keytrim_report_file *file, const kt_outcome *outcome) {
    if (!outcome) {
        return file->skipped ? KT_ENTRY_SKIPPED : KT_ENTRY_FAILED;
    }
    if (outcome->summary.comparison) {
        return KT_ENTRY_COMPARED;
    }
    return outcome->summary.changed ? KT_ENTRY_CHANGED : KT_ENTRY_UNCHANGED;
}

bool kt_entry_fill(kt_entry *entry, const keytrim_report_file *file, const kt_outcome *outcome) {
    assert(outcome || file->cause);
    text_copier copy = {.arena = &entry->arena};
    entry->details.arena = &entry->arena;
    entry->index = file->index;
    entry->status = status_of(file, outcome);
    entry->input = copy_text(&copy, file->input);
    entry->output = copy_text(&copy, file->output);
    entry->notes = copy_lines(&copy, file->notes, file->note_count);
    entry->note_count = file->note_count;
    kt_outcome *kept = &entry->outcome;
    if (outcome) {
        *kept = *outcome;
        detach_outcome(&copy, kept);
        entry->failure_count = kt_list_failures(copy.arena, outcome, entry->failures);
        copy.failed |= entry->failure_count == SIZE_MAX;
        entry->has_percentile =
            outcome->summary.measured && (outcome->summary.comparison || outcome->details);
    } else {
        entry->cause = copy_text(&copy, file->cause);
    }
    kt_warning *warnings =
        copy_warnings(&copy, kept->warnings, kept->warning_count, file->warning_count);
    for (size_t i = 0; warnings && i < file->warning_count; i++) {
        warnings[kept->warning_count++] =
            (kt_warning){file->warning_codes ? copy_text(&copy, file->warning_codes[i]) : "other",
                         copy_text(&copy, file->warnings[i])};
    }
    kept->warnings = warnings;
    return !copy.failed;
}

static void add_weight(keytrim_weight *sum, const keytrim_weight *weight) {
    sum->keys += weight->keys;
    sum->editor_keys += weight->editor_keys;
    sum->tracks += weight->tracks;
    sum->timelines += weight->timelines;
    sum->bytes += weight->bytes;
    sum->gzip_bytes += weight->gzip_bytes;
    sum->file_bytes += weight->file_bytes;
    sum->mesh_bytes += weight->mesh_bytes;
    sum->texture_bytes += weight->texture_bytes;
}

static void add_to_totals(kt_totals *totals, const kt_entry *entry) {
    const kt_outcome *outcome = &entry->outcome;
    totals->files++;
    totals->statuses[entry->status]++;
    totals->gltf_files += kt_is_gltf(outcome);
    totals->unity_files += outcome->summary.format == KEYTRIM_FORMAT_UNITY;
    add_weight(&totals->before, &outcome->before);
    add_weight(&totals->after, &outcome->after);
}

kt_totals kt_report_totals(const keytrim_report *report) {
    kt_totals totals = {0};
    for (size_t i = 0; i < report->options.file_count; i++) {
        if (report->entries[i]) {
            add_to_totals(&totals, report->entries[i]);
        }
    }
    return totals;
}
