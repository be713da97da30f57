#include "cli/matches.h"

typedef struct kt_match {
    keytrim_rule_list list;
    size_t index;
    bool matched;
    uint64_t rank;     /* of the file that `why` is from; the lowest wins */
    keytrim_error why; /* KEYTRIM_OK until a file has been noted */
} kt_match;

bool kt_matches_start(kt_matches *matches, kt_arena *arena, const keytrim_options *options) {
    const size_t counts[] = {[KEYTRIM_RULES_CLIP] = options->clip_glob_count,
                             [KEYTRIM_RULES_JOINT] = options->joint_rule_count,
                             [KEYTRIM_RULES_CURVE] = options->curve_rule_count,
                             [KEYTRIM_RULES_TIME] = options->time_rule_count};
    const size_t total = counts[0] + counts[1] + counts[2] + counts[3];
    *matches = (kt_matches){.rules = kt_alloc(arena, total, sizeof *matches->rules)};
    kt_mutex_start(&matches->mutex);
    for (keytrim_rule_list list = 0; matches->rules && list <= KEYTRIM_RULES_TIME; list++) {
        for (size_t i = 0; i < counts[list]; i++) {
            matches->rules[matches->count++] =
                (kt_match){.list = list, .index = i, .rank = UINT64_MAX};
        }
    }
    return matches->rules != NULL;
}

/* The first file that has names of the rule's kind makes the best suggestions. */
static uint64_t rank_of(const keytrim_summary *summary, keytrim_rule_list list, size_t index) {
    const bool has_names = summary->before->tracks &&
                           (list != KEYTRIM_RULES_JOINT || summary->format != KEYTRIM_FORMAT_UNITY);
    return (uint64_t)!has_names << 62 | index;
}

void kt_matches_note(kt_matches *matches, const keytrim_result *result, size_t index,
                     const char *name) {
    kt_mutex_lock(&matches->mutex);
    for (size_t i = 0; i < matches->count; i++) {
        kt_match *rule = &matches->rules[i];
        const uint64_t rank = rank_of(keytrim_result_summary(result), rule->list, index);
        const char *why = NULL;
        rule->matched |= keytrim_result_matched(result, rule->list, rule->index, &why);
        if (!rule->matched && why && rank < rule->rank) {
            rule->rank = rank;
            kt_error_set(&rule->why, KEYTRIM_ERROR_NO_MATCH,
                         "a glob matches in none of the files; in %s, %s", name, why);
        }
    }
    kt_mutex_unlock(&matches->mutex);
}

bool kt_matches_check(const kt_matches *matches, keytrim_error *error) {
    for (size_t i = 0; i < matches->count; i++) {
        const kt_match *rule = &matches->rules[i];
        if (!rule->matched && rule->why.status != KEYTRIM_OK) {
            *error = rule->why;
            return false;
        }
    }
    return true;
}
