/* The start and end of a call, and reading its result. */
#include "api/call.h"

#include <math.h>
#include <string.h>

#include "base/figure.h"

/* ---- Results */

void keytrim_result_free(keytrim_result *result) {
    if (result) {
        kt_arena_clear(&result->arena);
    }
}

const void *keytrim_result_data(const keytrim_result *result) {
    return result->data;
}

size_t keytrim_result_size(const keytrim_result *result) {
    return result->size;
}

const char *keytrim_result_spent(const keytrim_result *result) {
    return result->spent;
}

const keytrim_clip_file *keytrim_result_clip_file(const keytrim_result *result, size_t index) {
    return index < result->outcome.clip_file_count ? &result->outcome.clip_files[index] : NULL;
}

const keytrim_summary *keytrim_result_summary(const keytrim_result *result) {
    return &result->outcome.summary;
}

const keytrim_buffer *keytrim_result_buffer(const keytrim_result *result, size_t index) {
    return index < result->buffer_count ? &result->buffers[index] : NULL;
}

const keytrim_trimmed_track *keytrim_result_track(const keytrim_result *result, size_t index) {
    return index < result->track_count ? &result->tracks[index] : NULL;
}

const keytrim_clip_summary *keytrim_result_clip(const keytrim_result *result, size_t index) {
    return index < result->outcome.clip_count ? &result->outcome.clips[index] : NULL;
}

const char *keytrim_result_warning(const keytrim_result *result, size_t index) {
    return index < result->outcome.warning_count ? result->outcome.warnings[index].text : NULL;
}

const char *keytrim_result_warning_code(const keytrim_result *result, size_t index) {
    return index < result->outcome.warning_count ? result->outcome.warnings[index].code : NULL;
}

const char *keytrim_result_rig(const keytrim_result *result, size_t index) {
    return index < result->outcome.rig_count ? result->outcome.rigs[index] : NULL;
}

const char *keytrim_result_unmatched(const keytrim_result *result, size_t index) {
    return index < result->outcome.unmatched_count ? result->outcome.unmatched[index].text : NULL;
}

bool keytrim_result_matched(const keytrim_result *result, keytrim_rule_list list, size_t index,
                            const char **why) {
    const bool exists =
        (unsigned)list < KT_RULE_LIST_COUNT && index < result->rules.lists[list].count;
    const kt_rule_state state = exists ? result->rules.lists[list].states[index]
                                       : (kt_rule_state){.why = "there is no such rule"};
    if (why) {
        *why = state.why;
    }
    return state.matched;
}

/* ---- The frame around each public function that returns a keytrim_result */

/* Steps may overlap or repeat, but what the caller sees never falls. */
static bool tell_progress(void *user, double done) {
    kt_call *call = user;
    call->done = fmin(fmax(call->done, done), 1);
    return call->options.progress(call->options.user, call->done);
}

static bool read_spent(kt_call *call) {
    const char *given = call->options.spent;
    kt_rules *rules = &call->result->rules;
    const kt_json *note = NULL;
    bool spaced = false;
    if (given && !kt_json_parse(&call->job, given, strlen(given), &note, &spaced)) {
        return kt_blame_for(&call->error, "the note of what earlier runs spent: ");
    }
    kt_spent_read(&rules->spent, note);
    kt_rules_lower_curves(rules);
    return true;
}

/* Tells of the first kind of tolerance that this run asks for and cannot have in full. */
static bool warn_of_spent(kt_job *job, const kt_spent *spent, double *world) {
    double asked = 0;
    for (const kt_clip_spending *clip = spent->first; clip; clip = clip->next) {
        asked = fmax(asked, clip->asked);
        *world = clip->asked > 0 ? fmax(*world, clip->before) : *world;
    }
    for (int kind = KT_SPENT_WORLD; kind >= 0; kind--) {
        const bool curves = kind != KT_SPENT_WORLD;
        const double now = curves ? spent->taken[kind] : asked;
        const double before = curves ? spent->before[kind] : *world;
        if ((now > 0 && kt_spent_blocks(spent, kind)) ||
            (!curves && !(now > 0) && spent->refused)) {
            return kt_job_warn(job, "already-spent",
                               "an earlier run spent a tolerance of another kind, so what it "
                               "changed stays as it is; trim the original to start again");
        }
        if (now > 0 && before > 0) {
            const keytrim_unit unit = curves ? (keytrim_unit)kind : KEYTRIM_UNIT_METRES;
            const kt_figure amount = unit == KEYTRIM_UNIT_SHARE ? kt_figure_share(before)
                                                                : kt_figure_amount(before, unit);
            return kt_job_warn(job, "already-spent",
                               "earlier runs spent %s, so %s; trim the original to start again",
                               amount.text,
                               before > 1.01 * now ? "the error may already be past the tolerance"
                                                   : "only the rest of the tolerance is spent");
        }
    }
    return true;
}

static bool settle_spent(kt_call *call) {
    keytrim_result *result = call->result;
    keytrim_summary *summary = &result->outcome.summary;
    const char *given = call->options.spent;
    if (!kt_spent_write(&result->rules.spent, summary->lossy, &result->arena, &result->spent)) {
        return kt_fail_memory(&call->error);
    }
    result->spent = result->spent ? result->spent : kt_copy_string(&result->arena, given);
    return warn_of_spent(&call->job, &result->rules.spent, &summary->spent_before);
}

bool kt_call_begin(kt_call *call, const keytrim_options *options, keytrim_result **result,
                   keytrim_error *error) {
    *call = (kt_call){.caller_result = result, .caller_error = error};
    if (!result) {
        return kt_fail(&call->error, KEYTRIM_ERROR_ARGUMENT, "result: is NULL");
    }
    if (!kt_options_read(&call->options, options, &call->error)) {
        return false;
    }
    kt_arena arena = kt_arena_make(&call->options.allocator);
    call->result = kt_alloc_zeroed(&arena, 1, sizeof *call->result);
    if (!call->result) {
        return kt_fail_memory(&call->error);
    }
    call->result->arena = arena;
    call->job = (kt_job){.arena = &call->result->arena,
                         .error = &call->error,
                         .pool = kt_pool_start(&call->pool, call->options.threads),
                         .progress = call->options.progress ? tell_progress : NULL,
                         .user = call,
                         .progress_span = 1};
    return kt_rules_start(&call->job, &call->options, &call->result->rules) && read_spent(call) &&
           kt_job_progress(&call->job, 0);
}

/* Fails if this or any other text of the result could not be copied. */
static bool word_warnings(kt_job *job, bool name_flags) {
    for (size_t i = 0; !name_flags && i < job->warning_count; i++) {
        keytrim_error line;
        kt_error_set(&line, KEYTRIM_OK, "%s", job->warnings[i].text);
        kt_name_fields(&line);
        job->warnings[i].text = kt_copy_string(job->arena, line.message);
    }
    return !job->arena->failed || kt_fail_memory(job->error);
}

keytrim_status kt_call_end(kt_call *call, bool succeeded) {
    kt_pool_stop(call->job.pool);
    call->job.progress_start = 1;
    if (succeeded && settle_spent(call) && kt_job_progress(&call->job, 0) &&
        word_warnings(&call->job, call->options.name_flags)) {
        kt_outcome *outcome = &call->result->outcome;
        outcome->summary.before = &outcome->before;
        outcome->summary.after = &outcome->after;
        outcome->warnings = call->job.warnings;
        outcome->warning_count = call->job.warning_count;
        call->result->rules.options = NULL;
        call->error = (keytrim_error){.status = KEYTRIM_OK};
    } else {
        keytrim_result_free(call->result);
        call->result = NULL;
        if (!call->options.name_flags) {
            kt_name_fields(&call->error);
        }
    }
    if (call->caller_result) {
        *call->caller_result = call->result;
    }
    return kt_error_return(&call->error, call->caller_error);
}

bool kt_pass_warnings(kt_job *job, const kt_job *step, const char *prefix) {
    for (size_t i = 0; i < step->warning_count; i++) {
        if (!kt_job_warn(job, step->warnings[i].code, "%s%s", prefix, step->warnings[i].text)) {
            return false;
        }
    }
    return true;
}

const char *kt_source_prefix(keytrim_source source) {
    static const char *const prefixes[] = {[KEYTRIM_SOURCE_INPUT] = "the first file: ",
                                           [KEYTRIM_SOURCE_OTHER] = "the second file: ",
                                           [KEYTRIM_SOURCE_RIG] = "the rig: ",
                                           [KEYTRIM_SOURCE_ORIGINAL] = "the original: "};
    return prefixes[source];
}
