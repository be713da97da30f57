#include "api/options.h"

#include <math.h>
#include <string.h>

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
    if ((options->max_error > 0) + (options->max_error_share > 0) + (options->max_size > 0) > 1) {
        return "set only one of max_error, max_error_share and max_size";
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
    if ((unsigned)options->constants > KEYTRIM_CONSTANTS_DROP) {
        return "constants has an unknown value";
    }
    if (!options->allocator.allocate && options->allocator.release) {
        return "the allocator can release but not allocate";
    }
    if ((options->joint_rule_count && !options->joint_rules) ||
        (options->clip_glob_count && !options->clip_globs) ||
        (options->curve_rule_count && !options->curve_rules) ||
        (options->time_rule_count && !options->time_rules) ||
        (options->rig_size && !options->rig_data)) {
        return "an array with a count is NULL";
    }
    return NULL;
}

static const char *fault_in_joint_rule(const keytrim_options *options, size_t index) {
    const keytrim_joint_rule *rule = &options->joint_rules[index];
    if (!rule->glob) {
        return "has no glob";
    }
    if (rule->unit != KEYTRIM_UNIT_METRES && rule->unit != KEYTRIM_UNIT_SHARE) {
        return "the unit must be metres or share";
    }
    return is_amount(rule->max_error) ? NULL : "max_error must be finite and not negative";
}

static const char *fault_in_curve_rule(const keytrim_options *options, size_t index) {
    const keytrim_curve_rule *rule = &options->curve_rules[index];
    if ((unsigned)rule->unit > KEYTRIM_UNIT_ABSOLUTE) {
        return "the unit is unknown";
    }
    return is_amount(rule->max_error) ? NULL : "max_error must be finite and not negative";
}

static const char *fault_in_clip_glob(const keytrim_options *options, size_t index) {
    return options->clip_globs[index] ? NULL : "is NULL";
}

static const char *fault_in_time_rule(const keytrim_options *options, size_t index) {
    return isfinite(options->time_rules[index].time) ? NULL : "the time must be finite";
}

static bool check_rules(const keytrim_options *options, keytrim_error *error) {
    const struct {
        const char *name;
        size_t count;
        const char *(*fault_in)(const keytrim_options *options, size_t index);
    } lists[] = {
        {"joint_rules", options->joint_rule_count, fault_in_joint_rule},
        {"clip_globs", options->clip_glob_count, fault_in_clip_glob},
        {"curve_rules", options->curve_rule_count, fault_in_curve_rule},
        {"time_rules", options->time_rule_count, fault_in_time_rule},
    };
    for (size_t list = 0; list < sizeof lists / sizeof *lists; list++) {
        for (size_t i = 0; i < lists[list].count; i++) {
            const char *fault = lists[list].fault_in(options, i);
            if (fault) {
                return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "options.%s[%zu]: %s",
                               lists[list].name, i, fault);
            }
        }
    }
    return true;
}

bool kt_options_read(keytrim_options *options, const keytrim_options *given, keytrim_error *error) {
    keytrim_options_init(options, sizeof *options);
    if (given && !kt_struct_read(options, sizeof *options, given, "options", error)) {
        return false;
    }
    const char *fault = fault_in_amounts(options);
    fault = fault ? fault : fault_in_choices(options);
    if (fault) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "options: %s", fault);
    }
    return check_rules(options, error);
}
