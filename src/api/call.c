/* Checking a caller's options, and making and reading the result of a call. */
#include "api/call.h"
#include "api/field_names.h"

#include <math.h>
#include <string.h>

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

/* ---- Structs that callers fill, whichever version of keytrim.h they were built with */

/* No struct of ours will grow this large, so a larger size was never set. */
enum { LARGEST_STRUCT = 4096 };

void keytrim_options_init(keytrim_options *options, size_t struct_size) {
    const keytrim_options defaults = {
        .struct_size = struct_size, .threads = 1, .planted = 0.25, .flat_slope = 0.0001};
    if (options) {
        memset(options, 0, struct_size);
        memcpy(options, &defaults, struct_size < sizeof defaults ? struct_size : sizeof defaults);
    }
}

bool kt_struct_read(void *ours, size_t size, const void *theirs, const char *name,
                    keytrim_error *error) {
    if (!theirs) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "%s: is NULL", name);
    }
    size_t given = 0;
    memcpy(&given, theirs, sizeof given);
    if (!given || given % sizeof given || given > LARGEST_STRUCT) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "%s: struct_size is not the struct's size",
                       name);
    }
    for (size_t at = size; at < given; at++) {
        if (((const unsigned char *)theirs)[at]) {
            return kt_fail(error, KEYTRIM_ERROR_ARGUMENT,
                           "%s: sets a field that keytrim " KEYTRIM_VERSION " does not have", name);
        }
    }
    memcpy(ours, theirs, given < size ? given : size);
    memcpy(ours, &size, sizeof size);
    return true;
}

static bool is_amount(double value) {
    return isfinite(value) && value >= 0;
}

static const char *fault_in_amounts(const keytrim_options *options) {
    if (!is_amount(options->max_error) || !is_amount(options->max_error_share)) {
        return "the tolerance must be finite and not negative";
    }
    if ((options->max_error > 0) + (options->max_error_share > 0) + (options->max_size > 0) +
            (options->max_gzip > 0) >
        1) {
        return "set only one of max_error, max_error_share, max_size and max_gzip";
    }
    if (!is_amount(options->planted) || options->planted > 1) {
        return "planted must be from 0 to 1";
    }
    if (!is_amount(options->shell) || !is_amount(options->shell_share)) {
        return "the shell must be finite and not negative";
    }
    if (options->shell > 0 && options->shell_share > 0) {
        return "set only one of shell and shell_share";
    }
    return is_amount(options->flat_slope) ? NULL : "flat_slope must be finite and not negative";
}

static const char *fault_in_choices(const keytrim_options *options) {
    if ((unsigned)options->minimize > KEYTRIM_MINIMIZE_KEYS) {
        return "minimize has an unknown value";
    }
    if ((unsigned)options->constants > KEYTRIM_CONSTANTS_UNUSED) {
        return "constants has an unknown value";
    }
    if (options->meshopt_version > 1) {
        return "meshopt_version is neither 0 nor 1";
    }
    if (!options->allocator.allocate && options->allocator.release) {
        return "the allocator can release but not allocate";
    }
    if ((options->joint_rule_count && !options->joint_rules) ||
        (options->clip_glob_count && !options->clip_globs) ||
        (options->curve_rule_count && !options->curve_rules) ||
        (options->time_rule_count && !options->time_rules) ||
        (options->clip_rule_count && !options->clip_rules) ||
        (options->drop_glob_count && !options->drop_globs) ||
        (options->keep_glob_count && !options->keep_globs) ||
        (options->rig_size && !options->rig_data)) {
        return "an array with a count is NULL";
    }
    return NULL;
}

static const char *fault_in_distance_rule(const keytrim_joint_rule *rule) {
    if (!rule->glob) {
        return "has no glob";
    }
    if (rule->unit != KEYTRIM_UNIT_METRES && rule->unit != KEYTRIM_UNIT_SHARE) {
        return "the unit must be metres or share";
    }
    return is_amount(rule->max_error) ? NULL : "max_error must be finite and not negative";
}

static const char *fault_in_curve_rule(const keytrim_curve_rule *rule) {
    if ((unsigned)rule->unit > KEYTRIM_UNIT_ABSOLUTE) {
        return "the unit is unknown";
    }
    return is_amount(rule->max_error) ? NULL : "max_error must be finite and not negative";
}

static const char *fault_in_rule(const keytrim_options *options, keytrim_rule_list list,
                                 size_t index) {
    switch (list) {
    case KEYTRIM_RULES_JOINT:
        return fault_in_distance_rule(&options->joint_rules[index]);
    case KEYTRIM_RULES_CLIP_TOLERANCE:
        return fault_in_distance_rule(&options->clip_rules[index]);
    case KEYTRIM_RULES_CURVE:
        return fault_in_curve_rule(&options->curve_rules[index]);
    case KEYTRIM_RULES_TIME:
        return isfinite(options->time_rules[index].time) ? NULL : "the time must be finite";
    default:
        return kt_rule_glob(options, list, index) ? NULL : "is NULL";
    }
}

static bool check_rules(const keytrim_options *options, keytrim_error *error) {
    static const char *const names[KT_RULE_LIST_COUNT] = {
        "clip_globs", "joint_rules", "curve_rules", "time_rules",
        "clip_rules", "drop_globs",  "keep_globs"};
    for (int list = 0; list < KT_RULE_LIST_COUNT; list++) {
        for (size_t i = 0; i < kt_rule_count(options, (keytrim_rule_list)list); i++) {
            const char *fault = fault_in_rule(options, (keytrim_rule_list)list, i);
            if (fault) {
                return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "options.%s[%zu]: %s", names[list], i,
                               fault);
            }
        }
    }
    return true;
}

static bool options_read(keytrim_options *options, const keytrim_options *given,
                         keytrim_error *error) {
    keytrim_options_init(options, sizeof *options);
    if (given && !kt_struct_read(options, sizeof *options, given, "options", error)) {
        return false;
    }
    const char *fault = fault_in_amounts(options);
    fault = fault ? fault : fault_in_choices(options);
    if (fault) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "options: %s", fault);
    }
    options->meshopt |= options->meshopt_version == 1;
    return check_rules(options, error);
}

keytrim_status keytrim_options_check(const keytrim_options *options, uint32_t formats,
                                     keytrim_error *error) {
    (void)formats;
    keytrim_options own;
    keytrim_error fault = {0};
    (void)options_read(&own, options, &fault);
    if (error) {
        *error = fault;
    }
    return fault.status;
}

/* ---- The frame around each public function that returns a keytrim_result */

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
    if (!options_read(&call->options, options, &call->error)) {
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
    return kt_rules_start(&call->job, &call->options, &call->result->rules) &&
           kt_job_progress(&call->job, 0);
}

keytrim_status kt_call_end(kt_call *call, bool succeeded) {
    kt_pool_stop(call->job.pool);
    call->job.progress_start = 1;
    if (succeeded && kt_job_progress(&call->job, 0) &&
        (call->options.name_flags || kt_name_fields_in_warnings(&call->job))) {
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
            kt_name_fields_in_error(&call->error);
        }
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
        if (!kt_job_warn(job, step->warnings[i].code, "%s%s", prefix, step->warnings[i].text)) {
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
