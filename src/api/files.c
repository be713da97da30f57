/* The one trim, search for a size and comparison of whole files, over the table of their format. */
#include <inttypes.h>
#include <string.h>

#include "api/format.h"
#include "api/max_size.h"
#include "api/project.h"
#include "unity/detect.h"

const char *keytrim_version(void) {
    return KEYTRIM_VERSION;
}

static bool is_json_object(const char *text, size_t size) {
    size_t at = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    while (at < size && text[at] && strchr(" \t\r\n", text[at])) {
        at++;
    }
    return at < size && text[at] == '{';
}

keytrim_format keytrim_detect(const void *data, size_t size) {
    if (!data) {
        return KEYTRIM_FORMAT_UNKNOWN;
    }
    if (size >= 4 && memcmp(data, "glTF", 4) == 0) {
        return KEYTRIM_FORMAT_GLB;
    }
    if (is_json_object(data, size)) {
        return KEYTRIM_FORMAT_GLTF;
    }
    return kt_unity_is_text(data, size) ? KEYTRIM_FORMAT_UNITY : KEYTRIM_FORMAT_UNKNOWN;
}

static bool is_utf16(const void *data, size_t size) {
    return size >= 2 && (memcmp(data, "\xff\xfe", 2) == 0 || memcmp(data, "\xfe\xff", 2) == 0);
}

/* Fails with the likeliest cause if the bytes are of no known format. */
static bool identify(const void *data, size_t size, keytrim_format *format, keytrim_error *error) {
    *format = keytrim_detect(data, size);
    if (*format != KEYTRIM_FORMAT_UNKNOWN) {
        return true;
    }
    if (!size) {
        return kt_fail(error, KEYTRIM_ERROR_INVALID, "the file is empty");
    }
    if (!data) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "data: is NULL");
    }
    if (kt_unity_explain(data, size, error)) {
        return false;
    }
    return kt_fail(error, KEYTRIM_ERROR_INVALID, "%s",
                   is_utf16(data, size) ? "text that was saved as UTF-16; save it as UTF-8"
                                        : "neither a glTF file nor a Unity text asset");
}

static bool identify_rig(kt_call *call) {
    const keytrim_options *options = &call->options;
    keytrim_format format = KEYTRIM_FORMAT_UNKNOWN;
    if (!options->rig_data) {
        return true;
    }
    if (!identify(options->rig_data, options->rig_size, &format, &call->error)) {
        return kt_blame(&call->error, KEYTRIM_SOURCE_RIG);
    }
    if (format == KEYTRIM_FORMAT_UNITY) {
        return kt_fail(&call->error, KEYTRIM_ERROR_ARGUMENT,
                       "the rig is a Unity asset, not a glTF file");
    }
    return kt_outcome_add_rig(&call->job, &call->result->outcome, kt_rig_name(options));
}

static const kt_format *table_of(keytrim_format format) {
    return format == KEYTRIM_FORMAT_UNITY ? &kt_unity_format : &kt_gltf_format;
}

static kt_run start_run(kt_call *call, const void *data, size_t size) {
    const kt_arena empty = kt_job_scratch(&call->job);
    return (kt_run){.options = &call->options,
                    .result = call->result,
                    .data = {data},
                    .size = {size},
                    .arena = empty,
                    .keys = empty,
                    .bytes = empty,
                    .unmatched = {.lines = kt_job_within(&call->job, call->job.arena, 0, 0)}};
}

static bool end_run(kt_run *run, bool succeeded) {
    kt_arena *lasting = &run->result->arena;
    kt_arena_adopt(lasting, &run->bytes);
    if (run->options->detail) {
        kt_arena_adopt(lasting, &run->arena);
        kt_arena_adopt(lasting, &run->keys);
    }
    kt_arena_clear(&run->arena);
    kt_arena_clear(&run->keys);
    return succeeded;
}

/* ---- Trimming */

/* Replaces the last attempt, as the part of the job between two shares of it. */
static bool attempt(kt_job *job, const kt_format *format, kt_run *run, kt_attempt kind, double from,
                    double to) {
    kt_arena_clear(&run->keys);
    kt_arena_clear(&run->bytes);
    for (kt_clip_spending *clip = run->result->rules.spent.first; clip; clip = clip->next) {
        clip->asked = 0;
    }
    kt_job step = kt_job_within(job, &run->keys, from, to);
    return format->attempt(&step, run, kind) &&
           (kind == KT_ATTEMPT_TRIAL || !run->worthwhile || kt_pass_warnings(job, &step, ""));
}

/* Sets the options' tolerance to the smallest at which the animation fits their budget. */
static bool fit_size(kt_job *job, const kt_format *format, kt_run *run) {
    keytrim_options *options = run->options;
    const keytrim_weight *after = &run->result->outcome.after;
    const uint64_t *bytes = options->max_gzip ? &after->gzip_bytes : &after->bytes;
    const uint64_t limit = options->max_gzip ? options->max_gzip : options->max_size;
    kt_size_search fit = kt_size_search_start(run->model_size, limit);
    double best = 0;
    double done = 0;
    while (!fit.done && (run->model_size > 0 || !fit.trials)) {
        /* The number of trials is not known, so each stands for a part of what is left. */
        const double from = done;
        done += (1 - done) / 5;
        options->max_error = fit.tolerance;
        if (!attempt(job, format, run, KT_ATTEMPT_TRIAL, from, done)) {
            return false;
        }
        best = *bytes <= limit ? fit.tolerance : best;
        kt_size_search_record(&fit, *bytes);
    }
    options->max_error = best;
    const char *cause = fit.fits ? NULL : format->floor_cause(run);
    return fit.fits ||
           kt_fail(job->error, KEYTRIM_ERROR_NO_FIT,
                   "the animation cannot fit in %" PRIu64 " bytes: the floor is %" PRIu64
                   " bytes %s gzip%s%s%s",
                   limit, *bytes, options->max_gzip ? "after" : "before",
                   run->model_size > 0 ? ", at a tolerance of the model's whole size" : "",
                   cause ? "; " : "", cause ? cause : "");
}

/* Runs one of a format's steps as the part of the job between two shares of it. */
static bool run_step(kt_job *job, bool (*step)(kt_job *, kt_run *), kt_run *run, double from,
                     double to) {
    kt_job part = kt_job_within(job, job->arena, from, to);
    return step(&part, run) && kt_pass_warnings(job, &part, "");
}

static bool run_trim(kt_job *job, const kt_format *format, kt_run *run) {
    const bool budgeted = run->options->max_size || run->options->max_gzip;
    const double fitted = budgeted ? 0.8 : 0.05;
    kt_job fitting = kt_job_within(job, job->arena, 0.05, fitted);
    /* A tolerance that buys nothing is not spent, and a lossless result may still be smaller. */
    return run_step(job, format->read, run, 0, 0.05) && kt_rules_check(job, &run->result->rules) &&
           (!budgeted || fit_size(&fitting, format, run)) &&
           attempt(job, format, run, KT_ATTEMPT_FINAL, fitted, 0.95) &&
           (run->worthwhile || attempt(job, format, run, KT_ATTEMPT_LOSSLESS, 0.95, 0.97)) &&
           run_step(job, format->describe, run, 0.97, 1);
}

static bool trim(kt_call *call, const void *data, size_t size) {
    keytrim_format *format = &call->result->outcome.summary.format;
    if (!identify(data, size, format, &call->error) ||
        (*format != KEYTRIM_FORMAT_UNITY && !identify_rig(call))) {
        return false;
    }
    kt_run run = start_run(call, data, size);
    const bool trimmed = end_run(&run, run_trim(&call->job, table_of(*format), &run));
    if (!trimmed && *format == KEYTRIM_FORMAT_GLTF && call->error.status == KEYTRIM_ERROR_INVALID) {
        /* Merge conflict markers are a better explanation than the syntax error that they cause. */
        (void)kt_unity_explain(data, size, &call->error);
    }
    return trimmed;
}

keytrim_status keytrim_trim(const void *data, size_t size, const keytrim_options *options,
                            keytrim_result **result, keytrim_error *error) {
    kt_call call;
    return kt_call_end(&call,
                       kt_call_begin(&call, options, result, error) && trim(&call, data, size));
}

/* ---- Comparing */

static void give_verdict(const kt_unmatched *unmatched, kt_outcome *outcome) {
    outcome->unmatched = unmatched->lines.warnings;
    outcome->unmatched_count = unmatched->lines.warning_count;
    outcome->unmatched_matters = unmatched->matters;
    outcome->summary.within_tolerance = !unmatched->matters;
    for (int kind = 0; kind < KT_EXCESS_KINDS; kind++) {
        outcome->summary.within_tolerance &= outcome->excesses[kind].share <= 1;
    }
}

static bool compare(kt_call *call, const void *data, size_t size, const void *other,
                    size_t other_size) {
    keytrim_summary *summary = &call->result->outcome.summary;
    keytrim_error *error = &call->error;
    keytrim_format other_format = KEYTRIM_FORMAT_UNKNOWN;
    summary->comparison = true;
    const keytrim_options *options = &call->options;
    if (options->max_size || options->max_gzip || options->spent || options->original_data ||
        options->added_file_count || options->split_clips) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT,
                       "options: a comparison takes no max_size, max_gzip, spent, original_data, "
                       "added_files or split_clips");
    }
    if (!identify(data, size, &summary->format, error)) {
        return kt_blame(error, KEYTRIM_SOURCE_INPUT);
    }
    if (!identify(other, other_size, &other_format, error)) {
        return kt_blame(error, KEYTRIM_SOURCE_OTHER);
    }
    if ((summary->format == KEYTRIM_FORMAT_UNITY) != (other_format == KEYTRIM_FORMAT_UNITY)) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT,
                       "a glTF file and a Unity asset cannot be compared");
    }
    kt_run run = start_run(call, data, size);
    run.data[1] = other;
    run.size[1] = other_size;
    const bool compared = (summary->format == KEYTRIM_FORMAT_UNITY || identify_rig(call)) &&
                          table_of(summary->format)->compare(&call->job, &run) &&
                          kt_rules_check(&call->job, &call->result->rules);
    give_verdict(&run.unmatched, &call->result->outcome);
    return end_run(&run, compared);
}

keytrim_status keytrim_compare(const void *data, size_t size, const void *other_data,
                               size_t other_size, const keytrim_options *options,
                               keytrim_result **result, keytrim_error *error) {
    kt_call call;
    return kt_call_end(&call, kt_call_begin(&call, options, result, error) &&
                                  compare(&call, data, size, other_data, other_size));
}
