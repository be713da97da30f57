/* The start and end of a call, and reading its result. */
#include "api/call.h"

#include <math.h>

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

typedef struct frame {
    kt_call call;
    kt_work_fn work;
    void *arguments;
    kt_warnings warnings;
    double done; /* the progress last told */
} frame;

/* Steps may overlap or repeat, but what the caller sees never falls. */
static bool tell_progress(void *user, double done) {
    frame *self = user;
    self->done = fmin(fmax(self->done, done), 1);
    return self->call.options.progress(self->call.options.user, self->done);
}

static void read_spent(kt_job *job, const char *given, kt_rules *rules) {
    const kt_json *note = NULL;
    bool spaced = false;
    job->warnings->subject = "the note of what earlier runs spent: ";
    kt_require(job, !given || kt_json_parse(job, given, strlen(given), &note, &spaced));
    kt_blame_none(job);
    kt_rules_read_note(rules, note);
}

static void complete_result(kt_call *call) {
    keytrim_result *result = call->result;
    kt_outcome *outcome = &result->outcome;
    const kt_warnings *warnings = call->job.warnings;
    const char *note = kt_spent_note(&result->rules.spent, outcome->summary.lossy, &result->arena);
    result->spent = note ? note : kt_copy_string(&result->arena, call->options.spent);
    outcome->summary.spent_before =
        kt_spent_warn(&call->job, &result->rules.spent, call->options.planted);
    for (size_t i = 0; i < warnings->count; i++) {
        keytrim_error line;
        kt_error_set(&line, KEYTRIM_OK, "%s", warnings->items[i].text);
        kt_name_fields(&call->options, &line);
        warnings->items[i].text = kt_copy_string(&result->arena, line.message);
    }
    outcome->warnings = warnings->items;
    outcome->warning_count = warnings->count;
    outcome->summary.before = &outcome->before;
    outcome->summary.after = &outcome->after;
    kt_scratch_free(result->rules.scratch);
    result->rules.options = NULL;
}

static bool make_result(void *context) {
    frame *self = context;
    kt_call *call = &self->call;
    kt_arena first = kt_arena_make(&call->options.allocator);
    call->result = kt_alloc_zeroed(&first, 1, sizeof *call->result);
    call->result->arena = first;
    call->job.arena = self->warnings.arena = &call->result->arena;
    kt_rules_start(call->job.arena, &call->options, &call->result->rules);
    kt_job_progress(&call->job, 0);
    read_spent(&call->job, call->options.spent, &call->result->rules);
    self->work(call, self->arguments);
    complete_result(call);
    kt_job_progress(&call->job, 1);
    return true;
}

keytrim_status kt_call_run(kt_work_fn work, void *arguments, const keytrim_options *options,
                           keytrim_result **result, keytrim_error *error) {
    frame self = {.work = work, .arguments = arguments};
    kt_call *call = &self.call;
    keytrim_error cause;
    kt_pool pool;
    bool done = (result || kt_fail(&cause, KEYTRIM_ERROR_ARGUMENT, "result: is NULL")) &&
                kt_options_read(&call->options, options, &cause);
    if (done) {
        call->job = (kt_job){.error = &cause,
                             .pool = kt_pool_start(&pool, call->options.threads),
                             .progress = call->options.progress ? tell_progress : NULL,
                             .user = &self,
                             .progress_span = 1,
                             .warnings = &self.warnings};
        done = kt_try(make_result, &self, &cause);
        kt_pool_stop(call->job.pool);
    }
    if (!done) {
        keytrim_result_free(call->result);
        if (self.warnings.subject && cause.status != KEYTRIM_ERROR_MEMORY &&
            cause.status != KEYTRIM_ERROR_CANCELLED) {
            kt_error_set(&cause, cause.status, "%s%s", self.warnings.subject, cause.message);
        }
        kt_name_fields(&call->options, &cause);
    }
    if (result) {
        *result = done ? call->result : NULL;
    }
    return kt_error_return(done ? &(keytrim_error){0} : &cause, error);
}

void kt_blame(kt_job *job, keytrim_source source) {
    static const char *const prefixes[] = {[KEYTRIM_SOURCE_INPUT] = "the first file: ",
                                           [KEYTRIM_SOURCE_OTHER] = "the second file: ",
                                           [KEYTRIM_SOURCE_RIG] = "the rig: ",
                                           [KEYTRIM_SOURCE_ORIGINAL] = "the original: "};
    job->warnings->subject = prefixes[source];
}
