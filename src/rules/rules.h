/* Matching the rules of the options against the names and key times in one file.
 *
 * Ask about every clip, node and curve, from one thread, and then call kt_rules_check before the
 * long work starts. Names need not outlive the question. A glob also matches the name that is
 * spelled just like it, so that "Run [fast]" needs no escapes. */
#ifndef KT_RULES_RULES_H
#define KT_RULES_RULES_H

#include "anim/track.h"
#include "base/job.h"
#include "base/list.h"
#include "base/rule_lists.h"
#include "rules/spent.h"

typedef struct kt_rule_state {
    bool matched;    /* a rule without a glob always is */
    const char *why; /* if not, set by kt_rules_check */
} kt_rule_state;

typedef struct kt_rule_list {
    kt_rule_state *states;
    size_t count;
    KT_LIST(const char *) seen; /* the names asked about while a rule was unmatched */
} kt_rule_list;

typedef struct kt_rules {
    const keytrim_options *options;
    kt_arena *scratch; /* for the names seen; the call frees it */
    kt_rule_list lists[KT_RULE_LIST_COUNT];
    kt_spent spent;
    keytrim_curve_rule *curve_rules; /* those of the options, less what was spent */
    bool drops;                      /* the format can lose clips */
    bool keeps_any;                  /* some clip of the file matches a glob of those to keep */
} kt_rules;

typedef enum kt_curve_role {
    KT_ROLE_OTHER,
    KT_ROLE_POSITION,
    KT_ROLE_ROTATION,
    KT_ROLE_SCALE,
    KT_ROLE_MUSCLE
} kt_curve_role;

/* `options` must last as long as the rules are asked. */
void kt_rules_start(kt_arena *arena, const keytrim_options *options, kt_rules *rules);

/* Reads the input's note of what was spent, which may be NULL, and lowers the curve rules by all
 * that has been read. */
void kt_rules_read_note(kt_rules *rules, const kt_json *note);

/* Lets the rules drop some of a file's clips. Globs of clips to keep that match none of these drop
 * none, so that keeping never empties a file. */
void kt_rules_allow_drops(kt_job *job, kt_rules *rules, const kt_clip *clips, size_t count);

bool kt_rules_drop_clip(kt_rules *rules, const char *clip);

/* Whether the clip globs choose a clip, and it is not to leave the file. */
bool kt_rules_choose_clip(kt_rules *rules, const char *clip);

/* The last clip rule that names a clip, or NULL. */
const keytrim_clip_rule *kt_rules_clip(kt_rules *rules, const char *clip);

/* The last joint rule that names a node, or NULL. */
const keytrim_joint_rule *kt_rules_joint(kt_rules *rules, const char *node);

/* The last curve rule that selects a curve and whose unit suits it, or NULL. `path` may be NULL; a
 * rule selects one by "PATH:WHAT", or by a glob with a slash alone. */
const keytrim_curve_rule *kt_rules_placed_curve(kt_rules *rules, kt_curve_role role,
                                                const char *path, const char *attribute);

/* Gives a curve the rule that was found so, or NULL, and notes it as spent. Returns NULL
 * if the curve may not have it after all. */
const keytrim_curve_rule *kt_rules_take(kt_rules *rules, const keytrim_curve_rule *rule,
                                        kt_curve_role role);

/* Refuses with KEYTRIM_ERROR_NO_MATCH, listing the nearest names, if a glob has matched nothing.
 * Under `allow_unmatched` it keeps that message in the rule's state instead. */
void kt_rules_check(kt_job *job, kt_rules *rules);

typedef struct kt_pin {
    double time;
    double gap; /* to the nearest key of any track so far */
} kt_pin;

typedef struct kt_pins {
    kt_pin *items; /* in order of time */
    size_t count;
} kt_pins;

/* Collects a clip's pinned times in the job's arena. */
void kt_pins_start(kt_job *job, kt_rules *rules, const char *clip, kt_pins *pins);

/* Writes the ascending, distinct indices of the keys nearest to the pinned times, and returns how
 * many. `times` ascend, and `pinned` has room for `pins->count`. */
uint32_t kt_pins_find(kt_pins *pins, const float *times, uint32_t count, uint32_t *pinned);

/* Warns of each time that had no key within half of `frame`, which is in seconds. */
void kt_pins_warn(kt_job *job, const kt_pins *pins, const char *clip, double frame);

/* A distance that the caller gave in metres or as a share of `size`, in metres. */
static inline double kt_metres(double metres, double share, double size) {
    return share > 0 ? share * size : metres;
}

#endif
