#include "api/call.h"

#include <math.h>

#include "api/options.h"

/* Steps may overlap or repeat, but what the caller sees never falls. */
static bool tell_progress(void *user, double done) {
    kt_call *call = user;
    call->done = fmin(fmax(call->done, done), 1);
    return call->options.progress(call->options.user, call->done);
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
                         .threads = call->options.threads,
                         .progress = call->options.progress ? tell_progress : NULL,
                         .user = call,
                         .progress_span = 1};
    return kt_rules_start(&call->job, &call->options, &call->result->rules) &&
           kt_job_progress(&call->job, 0);
}

keytrim_status kt_call_end(kt_call *call, bool succeeded) {
    call->job.progress_start = 1;
    if (succeeded && kt_job_progress(&call->job, 0)) {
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
    }
    if (call->caller_result) {
        *call->caller_result = call->result;
    }
    if (call->caller_error) {
        *call->caller_error = call->error;
    }
    return call->error.status;
}

bool kt_pass_warnings(kt_job *job, const kt_job *step, const char *prefix) {
    for (size_t i = 0; i < step->warning_count; i++) {
        if (!kt_job_warn(job, "%s%s", prefix, step->warnings[i])) {
            return false;
        }
    }
    return true;
}

const char *kt_source_prefix(keytrim_source source) {
    static const char *const prefixes[] = {[KEYTRIM_SOURCE_INPUT] = "the first file: ",
                                           [KEYTRIM_SOURCE_OTHER] = "the second file: ",
                                           [KEYTRIM_SOURCE_RIG] = "the rig: "};
    return prefixes[source];
}
