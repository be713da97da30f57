/* Gathers which globs matched in which files, and suggests names for one that never did. */
#include "cli/matches.h"

#include "base/rule_lists.h"
#include "cli/io/console.h"

typedef struct rule {
    keytrim_rule_list list;
    size_t index;
    const char *clip_glob; /* NULL if it is about joints or curves */
    bool matched;
    uint64_t rank;   /* of the file that `why` is from; the lowest wins */
    const char *why; /* NULL until a file has been noted */
} rule;

struct kt_matches {
    rule *items;
    size_t count;
    kt_table known; /* the clips of all files, while a glob over clips is unmatched */
    kt_texts clips;
};

kt_matches *kt_matches_start(const keytrim_options *options) {
    kt_matches *matches = kt_kept(1, sizeof *matches);
    matches->known = kt_kept_table();
    for (keytrim_rule_list list = 0; (int)list < KT_RULE_LIST_COUNT; list++) {
        for (size_t i = 0; i < kt_rule_count(options, list); i++) {
            const char *glob = kt_rules_name_clips(list) ? kt_rule_glob(options, list, i) : NULL;
            kt_add(matches, (rule){list, i, glob, .rank = UINT64_MAX});
        }
    }
    return matches;
}

/* The first file that has names of the rule's kind makes the best suggestions. */
static uint64_t rank_of(const keytrim_summary *summary, keytrim_rule_list list, size_t index) {
    const bool has_names = summary->before->tracks &&
                           (list != KEYTRIM_RULES_JOINT || summary->format != KEYTRIM_FORMAT_UNITY);
    return (uint64_t)!has_names << 62 | index;
}

void kt_matches_note(kt_matches *matches, const keytrim_result *result, size_t index,
                     const char *name) {
    bool needs_clips = false;
    for (size_t i = 0; i < matches->count; i++) {
        rule *r = &matches->items[i];
        const uint64_t rank = rank_of(keytrim_result_summary(result), r->list, index);
        const char *why = NULL;
        r->matched |= keytrim_result_matched(result, r->list, r->index, &why);
        needs_clips |= !r->matched && r->clip_glob;
        if (!r->matched && why && rank < r->rank) {
            r->rank = rank;
            r->why = kt_kept_text("a glob matches in none of the files; in %s, %s", name, why);
        }
    }
    const keytrim_clip_summary *clip = NULL;
    for (size_t i = 0; needs_clips && (clip = keytrim_result_clip(result, i)) != NULL; i++) {
        if (kt_first_time(&matches->known, clip->name)) {
            kt_add(&matches->clips, kt_kept_text("%s", clip->name));
        }
    }
}

bool kt_matches_check(kt_matches *matches, keytrim_error *error) {
    /* Threads noted them in any order. */
    kt_sort_by_text(matches->clips.items, matches->clips.count, sizeof *matches->clips.items);
    for (size_t i = 0; i < matches->count; i++) {
        const rule *r = &matches->items[i];
        if (!r->matched && r->why) {
            /* Files tend to share their joints and curves, but each has clips of its own. */
            const char *nearest = r->clip_glob ? kt_suggestion(r->clip_glob, &matches->clips) : "";
            return *nearest ? kt_fail(error, KEYTRIM_ERROR_NO_MATCH,
                                      "no clip in any file matches \"%s\"%s", r->clip_glob, nearest)
                            : kt_fail(error, KEYTRIM_ERROR_NO_MATCH, "%s", r->why);
        }
    }
    return true;
}
