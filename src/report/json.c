/* Writing JSON, and the fields of the JSON report. */
#include "report/json.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>

#include "base/list.h"
#include "base/number.h"

/* ---- The writer */

static void break_line(kt_writer *json) {
    if (json->indented) {
        kt_buffer_text(json->out, "\n");
        memset(kt_buffer_extend(json->out, 2 * json->depth), ' ', 2 * json->depth);
    }
}

void kt_write_key(kt_writer *json, const char *key) {
    kt_buffer_text(json->out, json->has_items ? "," : "");
    if (json->depth) {
        break_line(json);
    }
    if (key) {
        kt_buffer_text(json->out, "\"");
        kt_buffer_text(json->out, key);
        kt_buffer_text(json->out, json->indented ? "\": " : "\":");
    }
    json->has_items = true;
}

void kt_write_open(kt_writer *json, const char *key, char bracket) {
    kt_write_key(json, key);
    kt_buffer_append(json->out, &bracket, 1);
    json->depth++;
    json->has_items = false;
}

void kt_write_close(kt_writer *json, char bracket) {
    assert(json->depth > 0);
    json->depth--;
    if (json->has_items) {
        break_line(json);
    }
    kt_buffer_append(json->out, &bracket, 1);
    json->has_items = true;
}

static void write_literal(kt_writer *json, const char *key, const char *text) {
    kt_write_key(json, key);
    kt_buffer_text(json->out, text);
}

void kt_write_bool(kt_writer *json, const char *key, bool value) {
    write_literal(json, key, value ? "true" : "false");
}

void kt_write_count(kt_writer *json, const char *key, uint64_t count) {
    kt_write_key(json, key);
    kt_buffer_format(json->out, "%" PRIu64, count);
}

void kt_write_number(kt_writer *json, const char *key, double number) {
    write_literal(json, key, isfinite(number) ? kt_double_text(number, 9).text : "null");
}

void kt_write_string(kt_writer *json, const char *key, const char *text) {
    if (!text) {
        write_literal(json, key, "null");
        return;
    }
    char printable[1024];
    if (json->for_display) {
        kt_text_printable(printable, sizeof printable, text);
        text = printable;
    }
    kt_write_key(json, key);
    kt_buffer_json_string(json->out, text);
}

/* ---- The report */

/* Rises only if a field ever changes its meaning; new fields may come without it. */
#define SCHEMA 1

static const char *const status_names[KT_ENTRY_STATUSES] = {"changed", "unchanged", "compared",
                                                            "skipped", "failed"};

/* A curve's own unit has no name. */
static const char *const unit_names[KEYTRIM_UNIT_ABSOLUTE + 1] = {
    [KEYTRIM_UNIT_METRES] = "m", [KEYTRIM_UNIT_DEGREES] = "deg"};

static void write_number_if(kt_writer *json, const char *key, bool known, double number) {
    kt_write_number(json, key, known ? number : NAN);
}

static void write_count_if(kt_writer *json, const char *key, bool known, uint64_t count) {
    if (known) {
        kt_write_count(json, key, count);
    } else {
        write_literal(json, key, "null");
    }
}

static void write_weight(kt_writer *json, const char *key, const keytrim_weight *weight,
                         bool gltf) {
    if (!weight) {
        write_literal(json, key, "null");
        return;
    }
    kt_write_open(json, key, '{');
    kt_write_count(json, "keys", weight->keys);
    kt_write_count(json, "editor_keys", weight->editor_keys);
    kt_write_count(json, "tracks", weight->tracks);
    write_count_if(json, "timelines", gltf, weight->timelines);
    kt_write_count(json, "bytes", weight->bytes);
    write_count_if(json, "gzip_bytes", gltf || weight->gzip_bytes, weight->gzip_bytes);
    kt_write_count(json, "file_bytes", weight->file_bytes);
    write_count_if(json, "mesh_bytes", gltf, weight->mesh_bytes);
    write_count_if(json, "texture_bytes", gltf, weight->texture_bytes);
    kt_write_close(json, '}');
}

void kt_json_peak(kt_writer *json, const kt_excess *found, const char *playback) {
    static const char *const kinds[KT_EXCESS_KINDS] = {"world", "planted", "weight", "curve"};
    kt_write_number(json, "error", found->peak.error);
    kt_write_string(json, "clip", found->peak.clip);
    kt_write_string(json, "target", found->peak.target);
    write_number_if(json, "time", found->peak.target != NULL, found->peak.time);
    write_number_if(json, "tolerance", found->allowed > 0, found->allowed);
    kt_write_string(json, "unit", unit_names[found->unit]);
    kt_write_string(json, "kind", kinds[found->kind]);
    kt_write_string(json, "playback", playback);
}

/* `clip` and `remarks` are a clip's, or the file's own in that form. */
static void write_peaks(kt_writer *json, const keytrim_summary *summary,
                        const keytrim_clip_summary *clip, const kt_clip_remarks *remarks) {
    static const char *const keys[] = {"world", "planted", "curve", "nearest"};
    const kt_excess peaks[] = {
        {0, clip->world, clip->allowed.world, KEYTRIM_UNIT_METRES, .kind = KT_EXCESS_WORLD},
        {0, clip->planted, clip->allowed.planted, KEYTRIM_UNIT_METRES, .kind = KT_EXCESS_PLANTED},
        {0, clip->curve, clip->allowed.curve, clip->curve_unit, .kind = KT_EXCESS_CURVE},
        remarks->nearest};
    const bool known[] = {summary->measured, summary->measured,
                          summary->lossy || summary->comparison || clip->curve.error > 0,
                          remarks->nearest.share > 0};
    for (size_t i = 0; i < KT_COUNT_OF(keys); i++) {
        if (known[i]) {
            kt_write_open(json, keys[i], '{');
            kt_json_peak(json, &peaks[i], i ? NULL : remarks->playback);
            kt_write_close(json, '}');
        } else {
            write_literal(json, keys[i], "null");
        }
    }
}

static void write_lines(kt_writer *json, const char *key, const char *const *lines, size_t count) {
    kt_write_open(json, key, '[');
    for (size_t i = 0; i < count; i++) {
        kt_write_string(json, NULL, lines[i]);
    }
    kt_write_close(json, ']');
}

static void write_warnings(kt_writer *json, const char *key, const kt_warning *warnings,
                           size_t count, bool codes) {
    kt_write_open(json, key, '[');
    for (size_t i = 0; i < count; i++) {
        kt_write_string(json, NULL, codes ? warnings[i].code : warnings[i].text);
    }
    kt_write_close(json, ']');
}

static void write_tolerances(kt_writer *json, const kt_outcome *outcome) {
    const keytrim_summary *summary = &outcome->summary;
    const bool sized = kt_has_size(outcome);
    write_number_if(json, "size", sized, summary->size);
    write_number_if(json, "tolerance", sized, summary->tolerance);
    write_number_if(json, "tolerance_share", summary->size > 0,
                    summary->size > 0 ? summary->tolerance / summary->size : 0);
    kt_write_number(json, "spent_before", summary->spent_before);
    write_number_if(json, "planted_tolerance", sized, summary->allowed.planted);
    write_number_if(json, "curve_tolerance", summary->allowed.curve > 0, summary->allowed.curve);
    kt_write_string(json, "curve_unit",
                    summary->curve.target ? unit_names[summary->curve_unit] : NULL);
    const char *verdict = summary->within_tolerance ? "true" : "false";
    write_literal(json, "within_tolerance", summary->comparison ? verdict : "null");
}

void kt_json_file(kt_writer *json, const kt_entry *entry) {
    static const char *const formats[] = {NULL, "glb", "gltf", "unity"};
    const kt_outcome *outcome = &entry->outcome;
    const keytrim_summary *summary = &outcome->summary;
    kt_clip_remarks remarks = {.playback = outcome->playback};
    for (size_t c = 0; c < outcome->clip_count; c++) {
        if (outcome->remarks[c].nearest.share > remarks.nearest.share) {
            remarks.nearest = outcome->remarks[c].nearest;
        }
    }
    kt_write_string(json, "input", entry->input);
    kt_write_string(json, "output", entry->output);
    kt_write_string(json, "status", status_names[entry->status]);
    kt_write_string(json, "cause", entry->cause);
    kt_write_string(json, "format", formats[summary->format]);
    kt_write_bool(json, "lossy", summary->lossy);
    kt_write_bool(json, "meshopt", summary->meshopt);
    kt_write_bool(json, "packed", summary->packed);
    kt_write_count(json, "dropped_clips", summary->dropped_clips);
    kt_write_count(json, "droppable_bytes", summary->droppable_bytes);
    write_weight(json, "before", summary->before, kt_is_gltf(outcome));
    write_weight(json, "after", summary->after, kt_is_gltf(outcome));
    write_number_if(json, "animation_share", !entry->cause, kt_animation_share(&outcome->after));
    kt_write_string(json, "advice", summary->comparison ? NULL : kt_size_advice(&outcome->after));
    write_tolerances(json, outcome);
    write_peaks(json, summary,
                &(keytrim_clip_summary){.world = summary->world,
                                        .planted = summary->planted,
                                        .curve = summary->curve,
                                        .allowed = summary->allowed,
                                        .curve_unit = summary->curve_unit},
                &remarks);
    write_number_if(json, "percentile_99", entry->has_percentile, summary->percentile_99);
    kt_write_open(json, "clip_files", '[');
    for (size_t i = 0; i < outcome->clip_file_count; i++) {
        kt_write_open(json, NULL, '{');
        kt_write_string(json, "clip", outcome->clip_files[i].clip);
        kt_write_string(json, "name", outcome->clip_files[i].name);
        kt_write_count(json, "bytes", outcome->clip_files[i].size);
        kt_write_close(json, '}');
    }
    kt_write_close(json, ']');
    write_lines(json, "rigs", outcome->rigs, outcome->rig_count);
    write_warnings(json, "warnings", outcome->warnings, outcome->warning_count, false);
    write_warnings(json, "warning_codes", outcome->warnings, outcome->warning_count, true);
    write_lines(json, "notes", entry->notes, entry->note_count);
    write_warnings(json, "unmatched", outcome->unmatched, outcome->unmatched_count, false);
    write_lines(json, "failures", entry->failures, entry->failure_count);
}

void kt_json_clip(kt_writer *json, const kt_outcome *outcome, size_t index) {
    const keytrim_clip_summary *clip = &outcome->clips[index];
    kt_write_string(json, "name", clip->name);
    kt_write_number(json, "start", clip->start);
    kt_write_number(json, "end", clip->end);
    kt_write_bool(json, "dropped", clip->dropped);
    kt_write_count(json, "keys_before", clip->keys_before);
    kt_write_count(json, "keys_after", clip->keys_after);
    kt_write_count(json, "bytes_before", clip->bytes_before);
    kt_write_count(json, "bytes_after", clip->bytes_after);
    write_peaks(json, &outcome->summary, clip, &outcome->remarks[index]);
}

static void write_file(kt_writer *json, const kt_entry *entry) {
    kt_write_open(json, NULL, '{');
    kt_json_file(json, entry);
    kt_write_open(json, "clips", '[');
    for (size_t c = 0; c < entry->outcome.clip_count; c++) {
        kt_write_open(json, NULL, '{');
        kt_json_clip(json, &entry->outcome, c);
        kt_write_close(json, '}');
    }
    kt_write_close(json, ']');
    kt_write_close(json, '}');
}

void kt_json_head(kt_writer *json, const keytrim_report *report) {
    static const char *const modes[] = {"write", "simulate", "check", "compare"};
    const kt_totals totals = kt_report_totals(report);
    kt_write_count(json, "schema", SCHEMA);
    kt_write_string(json, "version", KEYTRIM_VERSION);
    kt_write_string(json, "mode", modes[report->options.mode]);
    kt_write_open(json, "totals", '{');
    kt_write_count(json, "files", totals.files);
    for (size_t status = 0; status < KT_ENTRY_STATUSES; status++) {
        kt_write_count(json, status_names[status], totals.statuses[status]);
    }
    write_weight(json, "before", &totals.before, totals.gltf_files > 0);
    write_weight(json, "after", &totals.after, totals.gltf_files > 0);
    kt_write_close(json, '}');
}

void kt_json_report(kt_buffer *out, keytrim_report *report) {
    kt_writer json = {.out = out, .indented = true};
    kt_write_open(&json, NULL, '{');
    kt_json_head(&json, report);
    kt_write_open(&json, "files", '[');
    for (size_t i = 0; i < report->options.file_count; i++) {
        if (report->entries[i]) {
            write_file(&json, report->entries[i]);
        }
    }
    kt_write_close(&json, ']');
    kt_write_close(&json, '}');
    kt_buffer_text(out, "\n");
}
