/* Copying each file's figures into a report, adding them up, and the sentences that every kind of
 * report draws from them. */
#include "report/report.h"

#include <math.h>

#include "base/figure.h"

/* ---- Sentences */

const char *kt_size_advice(const keytrim_weight *weight) {
    const uint64_t meshes = weight->meshopt_meshes || weight->draco_meshes ? 0 : weight->mesh_bytes;
    const uint64_t textures = weight->texture_bytes;
    if (2 * (meshes + textures) <= weight->file_bytes) {
        return NULL;
    }
    /* The lesser of the two is worth a second tool from a third of the other. */
    if (3 * textures < meshes) {
        return "Meshes are most of the size: shrink them with npx keytrim --gltfpack.";
    }
    if (3 * meshes < textures) {
        return "Textures are most of the size: shrink them with glTF-Transform, before keytrim.";
    }
    return "Meshes and textures are most of the size: shrink them with glTF-Transform before "
           "keytrim, or the meshes with npx keytrim --gltfpack.";
}

static const char *tell_excess(kt_arena *arena, const kt_excess *excess) {
    static const char *const subjects[KT_EXCESS_KINDS] = {"node", "planted node",
                                                          "a morph weight or expression", "curve"};
    const keytrim_peak *peak = &excess->peak;
    kt_buffer out = {.arena = arena};
    kt_buffer_format(&out, "In clip \"%s\", %s", peak->clip, subjects[excess->kind]);
    if (peak->target) {
        kt_buffer_format(&out, " \"%s\"", peak->target);
    }
    kt_buffer_format(&out, " is off by %s",
                     isfinite(peak->error) ? kt_figure_amount(peak->error, excess->unit).text
                                           : "more than can be measured");
    if (peak->target) {
        kt_buffer_format(&out, " at %s", kt_figure_time(peak->time).text);
    }
    if (excess->allowed > 0) {
        kt_buffer_format(&out, ", where %s is allowed",
                         kt_figure_amount(excess->allowed, excess->unit).text);
    }
    kt_buffer_text(&out, ".");
    return out.data;
}

/* Why a comparison is not within its tolerance. */
static void list_failures(kt_arena *arena, const kt_outcome *outcome, kt_entry *entry) {
    const char **lines = entry->failures;
    if (outcome->nothing_matched) {
        lines[entry->failure_count++] = "Nothing matched: the files have no animation in common.";
        return;
    }
    for (kt_excess_kind kind = 0; kind < KT_EXCESS_KINDS; kind++) {
        if (outcome->excesses[kind].share > 1) {
            lines[entry->failure_count++] = tell_excess(arena, &outcome->excesses[kind]);
        }
    }
    if (outcome->unmatched_matters) {
        lines[entry->failure_count++] =
            "Some of the animation is in only one file, and so was not compared.";
    }
}

/* ---- Entries */

static const char **copy_lines(kt_arena *arena, const char *const *lines, size_t count) {
    const char **copies = kt_alloc(arena, count, sizeof *copies);
    for (size_t i = 0; i < count; i++) {
        copies[i] = kt_copy_string(arena, lines[i]);
    }
    return copies;
}

/* Leaves room for `more` after them. */
static kt_warning *copy_warnings(kt_arena *arena, const kt_warning *warnings, size_t count,
                                 size_t more) {
    kt_warning *copies = kt_alloc(arena, count + more, sizeof *copies);
    for (size_t i = 0; i < count; i++) {
        copies[i] = (kt_warning){warnings[i].code, kt_copy_string(arena, warnings[i].text)};
    }
    return copies;
}

static void copy_peak_names(kt_arena *arena, keytrim_peak *peak) {
    peak->clip = kt_copy_string(arena, peak->clip);
    peak->target = kt_copy_string(arena, peak->target);
}

/* Makes a shallow copy of an outcome independent of its original, but for the warnings. */
static void detach_outcome(kt_arena *arena, kt_outcome *outcome) {
    memset(outcome->excesses, 0, sizeof outcome->excesses);
    outcome->details = NULL;
    outcome->summary.before = &outcome->before;
    outcome->summary.after = &outcome->after;
    copy_peak_names(arena, &outcome->summary.world);
    copy_peak_names(arena, &outcome->summary.planted);
    copy_peak_names(arena, &outcome->summary.curve);
    outcome->unmatched = copy_warnings(arena, outcome->unmatched, outcome->unmatched_count, 0);
    keytrim_clip_file *files =
        kt_copy(arena, outcome->clip_files, outcome->clip_file_count, sizeof *files);
    for (size_t i = 0; i < outcome->clip_file_count; i++) {
        files[i] = (keytrim_clip_file){kt_copy_string(arena, files[i].clip),
                                       kt_copy_string(arena, files[i].name), NULL, files[i].size};
    }
    outcome->clip_files = files;
    outcome->rigs = copy_lines(arena, outcome->rigs, outcome->rig_count);
    outcome->clips = kt_copy(arena, outcome->clips, outcome->clip_count, sizeof *outcome->clips);
    outcome->remarks =
        kt_copy(arena, outcome->remarks, outcome->clip_count, sizeof *outcome->remarks);
    for (size_t c = 0; c < outcome->clip_count; c++) {
        keytrim_clip_summary *clip = &outcome->clips[c];
        clip->name = kt_copy_string(arena, clip->name);
        copy_peak_names(arena, &clip->world);
        copy_peak_names(arena, &clip->planted);
        copy_peak_names(arena, &clip->curve);
        copy_peak_names(arena, &outcome->remarks[c].nearest.peak);
    }
}

kt_entry *kt_entry_make(kt_arena *arena, const keytrim_report_file *file,
                        const kt_outcome *outcome) {
    assert(outcome || file->cause);
    kt_entry *entry = kt_alloc(arena, 1, sizeof *entry);
    *entry = (kt_entry){.index = file->index,
                        .status = file->skipped ? KT_ENTRY_SKIPPED : KT_ENTRY_FAILED,
                        .input = kt_copy_string(arena, file->input),
                        .output = kt_copy_string(arena, file->output),
                        .cause = kt_copy_string(arena, file->cause),
                        .notes = copy_lines(arena, file->notes, file->note_count),
                        .note_count = file->note_count};
    kt_outcome *kept = &entry->outcome;
    if (outcome) {
        const keytrim_summary *summary = &outcome->summary;
        entry->status = summary->comparison ? KT_ENTRY_COMPARED
                        : summary->changed  ? KT_ENTRY_CHANGED
                                            : KT_ENTRY_UNCHANGED;
        entry->has_percentile = summary->measured && (summary->comparison || outcome->details);
        if (summary->comparison && !summary->within_tolerance) {
            list_failures(arena, outcome, entry);
        }
        *kept = *outcome;
        detach_outcome(arena, kept);
    }
    kt_warning *warnings =
        copy_warnings(arena, kept->warnings, kept->warning_count, file->warning_count);
    for (size_t i = 0; i < file->warning_count; i++) {
        warnings[kept->warning_count++] = (kt_warning){
            file->warning_codes ? kt_copy_string(arena, file->warning_codes[i]) : "other",
            kt_copy_string(arena, file->warnings[i])};
    }
    kept->warnings = warnings;
    return entry;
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

kt_totals kt_report_totals(const keytrim_report *report) {
    kt_totals totals = {0};
    for (size_t i = 0; i < report->options.file_count; i++) {
        const kt_entry *entry = report->entries[i];
        if (entry) {
            totals.files++;
            totals.statuses[entry->status]++;
            totals.gltf_files += kt_is_gltf(&entry->outcome);
            totals.unity_files += entry->outcome.summary.format == KEYTRIM_FORMAT_UNITY;
            add_weight(&totals.before, &entry->outcome.before);
            add_weight(&totals.after, &entry->outcome.after);
        }
    }
    return totals;
}
