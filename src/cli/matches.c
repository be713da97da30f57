/* Gathers which globs matched in which files, and suggests names for one that never did. */
#include "cli/matches.h"

#include "base/error.h"
#include "base/glob.h"
#include "base/rule_lists.h"

typedef struct kt_match {
    keytrim_rule_list list;
    size_t index;
    bool matched;
    uint64_t rank;     /* of the file that `why` is from; the lowest wins */
    keytrim_error why; /* KEYTRIM_OK until a file has been noted */
} kt_match;

bool kt_matches_start(kt_matches *matches, const keytrim_options *options) {
    size_t total = 0;
    for (int list = 0; list < KT_RULE_LIST_COUNT; list++) {
        total += kt_rule_count(options, (keytrim_rule_list)list);
    }
    *matches = (kt_matches){.options = options, .known.arena = &matches->arena};
    matches->rules = kt_alloc(&matches->arena, total, sizeof *matches->rules);
    kt_mutex_start(&matches->mutex);
    for (keytrim_rule_list list = 0; matches->rules && (int)list < KT_RULE_LIST_COUNT; list++) {
        for (size_t i = 0; i < kt_rule_count(options, list); i++) {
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

/* NULL for a rule about joints or curves. */
static const char *clip_glob(const kt_matches *matches, const kt_match *rule) {
    return kt_rules_name_clips(rule->list) ? kt_rule_glob(matches->options, rule->list, rule->index)
                                           : NULL;
}

/* Without memory, a suggestion is lost and no more. */
static void note_clips(kt_matches *matches, const keytrim_result *result) {
    const keytrim_clip_summary *clip = NULL;
    for (size_t i = 0; (clip = keytrim_result_clip(result, i)) != NULL; i++) {
        if (!kt_table_get(&matches->known, clip->name) &&
            kt_table_put(&matches->known, clip->name, matches)) {
            kt_texts_add(&matches->arena, &matches->clips,
                         kt_copy_string(&matches->arena, clip->name));
        }
    }
}

void kt_matches_note(kt_matches *matches, const keytrim_result *result, size_t index,
                     const char *name) {
    kt_mutex_lock(&matches->mutex);
    bool needs_clips = false;
    for (size_t i = 0; i < matches->count; i++) {
        kt_match *rule = &matches->rules[i];
        const uint64_t rank = rank_of(keytrim_result_summary(result), rule->list, index);
        const char *why = NULL;
        rule->matched |= keytrim_result_matched(result, rule->list, rule->index, &why);
        needs_clips |= !rule->matched && clip_glob(matches, rule);
        if (!rule->matched && why && rank < rule->rank) {
            rule->rank = rank;
            kt_error_set(&rule->why, KEYTRIM_ERROR_NO_MATCH,
                         "a glob matches in none of the files; in %s, %s", name, why);
        }
    }
    if (needs_clips) {
        note_clips(matches, result);
    }
    kt_mutex_unlock(&matches->mutex);
}

/* Files tend to share their joints and curves, but each has clips of its own. */
static bool fail_unmatched(kt_matches *matches, const kt_match *rule, keytrim_error *error) {
    const char *glob = clip_glob(matches, rule);
    kt_texts *clips = &matches->clips;
    kt_buffer nearest = {.arena = &matches->arena};
    if (glob && clips->count) {
        /* Threads noted them in any order. */
        kt_texts_sort(clips);
        kt_glob_nearest(&nearest, glob, clips->items, clips->count);
    }
    if (!nearest.size) {
        *error = rule->why;
        return false;
    }
    return kt_fail(error, KEYTRIM_ERROR_NO_MATCH, "no clip in any file matches \"%s\"; nearest: %s",
                   glob, nearest.data);
}

bool kt_matches_check(kt_matches *matches, keytrim_error *error) {
    for (size_t i = 0; i < matches->count; i++) {
        const kt_match *rule = &matches->rules[i];
        if (!rule->matched && rule->why.status != KEYTRIM_OK) {
            return fail_unmatched(matches, rule, error);
        }
    }
    return true;
}

void kt_matches_end(kt_matches *matches) {
    kt_arena_clear(&matches->arena);
}
