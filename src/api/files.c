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
    size_t at = kt_bom_size(text, size);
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

/* Refuses bytes of no known format, with the likeliest cause. */
static keytrim_format identify(kt_job *job, const void *data, size_t size) {
    const keytrim_format format = keytrim_detect(data, size);
    if (format != KEYTRIM_FORMAT_UNKNOWN) {
        return format;
    }
    if (!size) {
        kt_refuse(job->error, KEYTRIM_ERROR_INVALID, "the file is empty");
    }
    if (!data) {
        kt_refuse(job->error, KEYTRIM_ERROR_ARGUMENT, "data: is NULL");
    }
    kt_require(job, !kt_unity_explain(data, size, job->error));
    kt_refuse(job->error, KEYTRIM_ERROR_INVALID, "%s",
              is_utf16(data, size) ? "text that was saved as UTF-16; save it as UTF-8"
                                   : "neither a glTF file nor a Unity text asset");
}

static bool is_unity(kt_job *job, keytrim_source source, const void *data, size_t size) {
    kt_blame(job, source);
    const keytrim_format format = identify(job, data, size);
    kt_blame_none(job);
    return format == KEYTRIM_FORMAT_UNITY;
}

static void start_run(kt_call *call, keytrim_format format, kt_run *run) {
    kt_job *job = &call->job;
    const keytrim_options *options = run->options = &call->options;
    run->result = call->result;
    run->result->outcome.summary.format = format;
    run->format = format == KEYTRIM_FORMAT_UNITY ? &kt_unity_format : &kt_gltf_format;
    run->arena = kt_scratch(job->arena);
    run->keys = kt_scratch(run->arena);
    run->bytes = kt_scratch(job->arena);
    run->unmatched.lines.arena = job->arena;
    if (format == KEYTRIM_FORMAT_UNITY || !options->rig_data) {
        return;
    }
    if (is_unity(job, KEYTRIM_SOURCE_RIG, options->rig_data, options->rig_size)) {
        kt_refuse(job->error, KEYTRIM_ERROR_ARGUMENT, "the rig is a Unity asset, not a glTF file");
    }
    kt_outcome_add_rig(job, &run->result->outcome, kt_rig_name(options));
}

static void end_run(kt_run *run) {
    if (!run->options->detail) {
        kt_scratch_free(run->arena);
    }
}

/* ---- Trimming */

/* Replaces the last attempt, as the part of the job between two shares of it. */
static void attempt(kt_job *job, kt_run *run, kt_attempt kind, double from, double to) {
    kt_job step = kt_job_within(job, run->keys, from, to);
    /* A tolerance that buys nothing is not spent, and a lossless result may still be smaller. */
    for (run->worthwhile = false; !run->worthwhile; kind = KT_ATTEMPT_LOSSLESS) {
        kt_arena_clear(run->keys);
        kt_arena_clear(run->bytes);
        for (kt_clip_spending *clip = run->result->rules.spent.first; clip; clip = clip->next) {
            clip->asked = 0;
        }
        job->warnings->count = run->earlier_warnings;
        run->format->attempt(&step, run, kind);
    }
}

typedef struct budgeted {
    kt_job *job;
    kt_run *run;
    double done;    /* the share of the job */
    uint64_t bytes; /* of the last trial */
} budgeted;

static uint64_t try_tolerance(void *context, double tolerance, bool final) {
    budgeted *self = context;
    const keytrim_weight *after = &self->run->result->outcome.after;
    /* The number of trials is not known, so each stands for a part of what is left. */
    const double from = self->done;
    self->done += (0.95 - from) / 4;
    self->run->options->max_error = tolerance;
    attempt(self->job, self->run, final ? KT_ATTEMPT_FINAL : KT_ATTEMPT_TRIAL, from, self->done);
    return self->bytes = self->run->options->max_gzip ? after->gzip_bytes : after->bytes;
}

static void fit_size(kt_job *job, kt_run *run, uint64_t limit) {
    budgeted self = {job, run, .done = 0.05};
    if (!kt_search_size(run->model_size, limit, try_tolerance, &self)) {
        const char *cause = run->format->floor_cause(run);
        kt_refuse(job->error, KEYTRIM_ERROR_NO_FIT,
                  "the animation cannot fit in %" PRIu64 " bytes: the floor is %" PRIu64
                  " bytes %s gzip%s%s%s",
                  limit, self.bytes, run->options->max_gzip ? "after" : "before",
                  run->model_size > 0 ? ", at a tolerance of the model's whole size" : "",
                  cause ? "; " : "", cause ? cause : "");
    }
}

static void trim(kt_call *call, void *arguments) {
    kt_job *job = &call->job;
    kt_run *run = arguments;
    const uint64_t budget =
        call->options.max_gzip ? call->options.max_gzip : call->options.max_size;
    kt_job reading = kt_job_within(job, job->arena, 0, 0.05);
    kt_job describing = kt_job_within(job, job->arena, 0.95, 1);
    start_run(call, identify(job, run->data[0], run->size[0]), run);
    run->format->read(&reading, run);
    kt_rules_check(job, &run->result->rules);
    run->earlier_warnings = job->warnings->count;
    if (budget) {
        fit_size(job, run, budget);
    } else {
        attempt(job, run, KT_ATTEMPT_FINAL, 0.05, 0.95);
    }
    run->format->describe(&describing, run);
    end_run(run);
}

keytrim_status keytrim_trim(const void *data, size_t size, const keytrim_options *options,
                            keytrim_result **result, keytrim_error *error) {
    return kt_call_run(trim, &(kt_run){.data = {data}, .size = {size}}, options, result, error);
}

/* ---- Comparing */

static void give_verdict(const kt_unmatched *unmatched, kt_outcome *outcome) {
    outcome->unmatched = unmatched->lines.items;
    outcome->unmatched_count = unmatched->lines.count;
    outcome->unmatched_matters = unmatched->matters;
    outcome->summary.within_tolerance = !unmatched->matters;
    for (int kind = 0; kind < KT_EXCESS_KINDS; kind++) {
        outcome->summary.within_tolerance &= outcome->excesses[kind].share <= 1;
    }
}

static void compare(kt_call *call, void *arguments) {
    kt_job *job = &call->job;
    kt_run *run = arguments;
    const keytrim_options *options = &call->options;
    if (options->max_size || options->max_gzip || options->spent || options->original_data ||
        options->added_file_count || options->split_clips) {
        kt_refuse(job->error, KEYTRIM_ERROR_ARGUMENT,
                  "options: a comparison takes no max_size, max_gzip, spent, original_data, "
                  "added_files or split_clips");
    }
    const bool unity = is_unity(job, KEYTRIM_SOURCE_INPUT, run->data[0], run->size[0]);
    if (unity != is_unity(job, KEYTRIM_SOURCE_OTHER, run->data[1], run->size[1])) {
        kt_refuse(job->error, KEYTRIM_ERROR_ARGUMENT,
                  "a glTF file and a Unity asset cannot be compared");
    }
    start_run(call, keytrim_detect(run->data[0], run->size[0]), run);
    run->result->outcome.summary.comparison = true;
    run->format->compare(job, run);
    kt_rules_check(job, &run->result->rules);
    give_verdict(&run->unmatched, &run->result->outcome);
    end_run(run);
}

keytrim_status keytrim_compare(const void *data, size_t size, const void *other_data,
                               size_t other_size, const keytrim_options *options,
                               keytrim_result **result, keytrim_error *error) {
    kt_run run = {.data = {data, other_data}, .size = {size, other_size}};
    return kt_call_run(compare, &run, options, result, error);
}
