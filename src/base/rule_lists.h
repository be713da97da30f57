/* The lists of rules in a keytrim_options, by keytrim_rule_list. */
#ifndef KT_BASE_RULE_LISTS_H
#define KT_BASE_RULE_LISTS_H

#include "keytrim.h"

enum { KT_RULE_LIST_COUNT = KEYTRIM_RULES_KEEP + 1 };

static inline size_t kt_rule_count(const keytrim_options *options, keytrim_rule_list list) {
    const size_t counts[KT_RULE_LIST_COUNT] = {options->clip_glob_count,  options->joint_rule_count,
                                               options->curve_rule_count, options->time_rule_count,
                                               options->clip_rule_count,  options->drop_glob_count,
                                               options->keep_glob_count};
    return counts[list];
}

/* NULL for a rule that applies to all. */
static inline const char *kt_rule_glob(const keytrim_options *options, keytrim_rule_list list,
                                       size_t index) {
    switch (list) {
    case KEYTRIM_RULES_CLIP:
        return options->clip_globs[index];
    case KEYTRIM_RULES_JOINT:
        return options->joint_rules[index].glob;
    case KEYTRIM_RULES_CURVE:
        return options->curve_rules[index].what;
    case KEYTRIM_RULES_TIME:
        return options->time_rules[index].clip;
    case KEYTRIM_RULES_CLIP_TOLERANCE:
        return options->clip_rules[index].glob;
    case KEYTRIM_RULES_DROP:
        return options->drop_globs[index];
    default:
        return options->keep_globs[index];
    }
}

static inline bool kt_rules_name_clips(keytrim_rule_list list) {
    return list != KEYTRIM_RULES_JOINT && list != KEYTRIM_RULES_CURVE;
}

#endif
