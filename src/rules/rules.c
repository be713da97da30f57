/* Tracks which rules have matched, explains those that have not, and finds pinned keys. */
#include "rules/rules.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "anim/times.h"
#include "base/glob.h"
#include "base/number.h"

static const char *const role_names[] = {[KT_ROLE_POSITION] = "position",
                                         [KT_ROLE_ROTATION] = "rotation",
                                         [KT_ROLE_SCALE] = "scale",
                                         [KT_ROLE_MUSCLE] = "muscle"};

bool kt_rules_start(kt_job *job, const keytrim_options *options, kt_rules *rules) {
    *rules =
        (kt_rules){.options = options,
                   .spent = {.clips = {.arena = job->arena}},
                   .curve_rules = kt_copy(job->arena, options->curve_rules,
                                          options->curve_rule_count, sizeof *rules->curve_rules)};
    if (!rules->curve_rules) {
        return kt_fail_memory(job->error);
    }
    for (size_t i = 0; i < options->curve_rule_count; i++) {
        double *asked = &rules->spent.asked[options->curve_rules[i].unit];
        *asked = fmax(*asked, options->curve_rules[i].max_error);
    }
    for (int kind = 0; kind < KT_RULE_LIST_COUNT; kind++) {
        kt_rule_list *list = &rules->lists[kind];
        list->count = kt_rule_count(options, (keytrim_rule_list)kind);
        list->names.arena = job->arena;
        list->states = kt_alloc(job->arena, list->count, sizeof *list->states);
        if (!list->states) {
            return kt_fail_memory(job->error);
        }
        for (size_t i = 0; i < list->count; i++) {
            const bool has_glob = kt_rule_glob(options, (keytrim_rule_list)kind, i) != NULL;
            list->states[i] = (kt_rule_state){.matched = !has_glob};
            list->unmatched += has_glob;
        }
    }
    return true;
}

void kt_rules_lower_curves(kt_rules *rules) {
    for (size_t i = 0; i < rules->options->curve_rule_count; i++) {
        const keytrim_curve_rule *rule = &rules->options->curve_rules[i];
        rules->curve_rules[i].max_error = kt_spent_left(
            &rules->spent, (int)rule->unit, rule->max_error, rules->spent.before[rule->unit]);
    }
}

static void note_name(kt_rule_list *list, const char *name) {
    if (list->unmatched) {
        kt_buffer_append(&list->names, name, strlen(name) + 1);
        list->name_count++;
    }
}

static void note_match(kt_rule_list *list, size_t index) {
    list->unmatched -= !list->states[index].matched;
    list->states[index].matched = true;
}

static bool names(const char *glob, const char *name) {
    return !glob || kt_glob_match(glob, name) || strcmp(glob, name) == 0;
}

/* The number of the last rule that names `name`, from 1; 0 if none does. */
static size_t last_match(kt_rules *rules, keytrim_rule_list kind, const char *name) {
    kt_rule_list *list = &rules->lists[kind];
    size_t last = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (names(kt_rule_glob(rules->options, kind, i), name)) {
            note_match(list, i);
            last = i + 1;
        }
    }
    note_name(list, name);
    return last;
}

bool kt_rules_allow_drops(kt_job *job, kt_rules *rules, const kt_clip *clips, size_t count) {
    rules->drops = true;
    for (size_t c = 0; c < count; c++) {
        rules->keeps_any |= last_match(rules, KEYTRIM_RULES_KEEP, clips[c].name) > 0;
    }
    return rules->keeps_any || !count || !rules->options->keep_glob_count ||
           kt_job_warn(job, "nothing-to-keep",
                       "no clip is among those to keep, so all of them stay");
}

bool kt_rules_drop_clip(kt_rules *rules, const char *clip) {
    return rules->drops && (last_match(rules, KEYTRIM_RULES_DROP, clip) > 0 ||
                            (rules->keeps_any && !last_match(rules, KEYTRIM_RULES_KEEP, clip)));
}

bool kt_rules_choose_clip(kt_rules *rules, const char *clip) {
    const bool chosen =
        !rules->options->clip_glob_count || last_match(rules, KEYTRIM_RULES_CLIP, clip);
    return !kt_rules_drop_clip(rules, clip) && kt_spent_on(&rules->spent, clip) && chosen;
}

const keytrim_clip_rule *kt_rules_clip(kt_rules *rules, const char *clip) {
    const size_t last = last_match(rules, KEYTRIM_RULES_CLIP_TOLERANCE, clip);
    return last ? &rules->options->clip_rules[last - 1] : NULL;
}

const keytrim_joint_rule *kt_rules_joint(kt_rules *rules, const char *node) {
    const size_t last = last_match(rules, KEYTRIM_RULES_JOINT, node);
    return last ? &rules->options->joint_rules[last - 1] : NULL;
}

/* Degrees reach a muscle only when asked to, as they are a guess at its avatar's range. */
static bool unit_suits(keytrim_unit unit, kt_curve_role role, bool by_role) {
    return (unit != KEYTRIM_UNIT_METRES || role == KT_ROLE_POSITION) &&
           (unit != KEYTRIM_UNIT_DEGREES || role == KT_ROLE_ROTATION ||
            (role == KT_ROLE_MUSCLE && by_role));
}

/* What a rule asks of a curve at `path`: all of `*what`, the part after its colon, or NULL for
 * nothing more. Returns false if it asks for another path. */
static bool match_path(kt_rule_list *list, const char *path, const char **what) {
    const char *colon = *what ? strrchr(*what, ':') : NULL;
    if (!colon && !(*what && strchr(*what, '/'))) {
        return true;
    }
    char *glob =
        kt_copy_text(list->names.arena, *what, colon ? (size_t)(colon - *what) : strlen(*what));
    const bool matches = glob && names(glob, path);
    list->names.failed |= !glob;
    kt_release(list->names.arena, glob);
    *what = colon && colon[1] ? colon + 1 : NULL;
    return matches;
}

const keytrim_curve_rule *kt_rules_placed_curve(kt_rules *rules, kt_curve_role role,
                                                const char *path, const char *attribute) {
    kt_rule_list *list = &rules->lists[KEYTRIM_RULES_CURVE];
    const keytrim_curve_rule *last = NULL;
    bool asks_path = false;
    for (size_t i = 0; i < list->count; i++) {
        const keytrim_curve_rule *rule = &rules->curve_rules[i];
        const char *what = rule->what;
        const bool placed = !path || names(what, attribute) || match_path(list, path, &what);
        const bool by_role = what && role != KT_ROLE_OTHER && strcmp(what, role_names[role]) == 0;
        if (placed && (by_role || names(what, attribute)) &&
            unit_suits(rule->unit, role, by_role)) {
            note_match(list, i);
            last = rule;
        }
        asks_path = asks_path || what != rule->what;
    }
    if (asks_path && list->unmatched) {
        kt_buffer_format(&list->names, "%s:", path);
    }
    note_name(list, attribute);
    return last;
}

const keytrim_curve_rule *kt_rules_take(kt_rules *rules, const keytrim_curve_rule *rule,
                                        kt_curve_role role) {
    kt_spent *spent = &rules->spent;
    const bool transform = role != KT_ROLE_OTHER && role != KT_ROLE_MUSCLE;
    if (!rule || (transform && spent->before[KT_SPENT_WORLD] > 0)) {
        spent->refused |= rule != NULL;
        return NULL;
    }
    const double asked = rules->options->curve_rules[rule - rules->curve_rules].max_error;
    spent->taken[rule->unit] = fmax(spent->taken[rule->unit], asked);
    spent->transforms_taken |= transform && rule->max_error > 0;
    return rule;
}

/* A glob over curves can match a name and still fail, by its unit. */
static const char *subject_of(const kt_rules *rules, keytrim_rule_list kind, size_t index) {
    if (kind == KEYTRIM_RULES_CURVE) {
        const keytrim_unit unit = rules->options->curve_rules[index].unit;
        const char *what = rules->options->curve_rules[index].what;
        if (strcmp(what, role_names[KT_ROLE_MUSCLE]) == 0) {
            return "humanoid curve";
        }
        if (unit == KEYTRIM_UNIT_METRES || unit == KEYTRIM_UNIT_DEGREES) {
            return unit == KEYTRIM_UNIT_METRES ? "position curve" : "rotation curve";
        }
    }
    return kt_rules_name_clips(kind) ? "clip" : kind == KEYTRIM_RULES_JOINT ? "node" : "curve";
}

static bool explain(kt_job *job, kt_rules *rules, keytrim_rule_list kind, size_t index,
                    const char *const *seen) {
    kt_rule_list *list = &rules->lists[kind];
    const char *glob = kt_rule_glob(rules->options, kind, index);
    kt_buffer nearest = {.arena = job->arena};
    kt_buffer_text(&nearest, list->name_count ? "nearest: " : "there are none");
    kt_glob_nearest(&nearest, glob, seen, list->name_count);
    if (nearest.failed) {
        return kt_fail_memory(job->error);
    }
    keytrim_error error;
    kt_error_set(&error, KEYTRIM_ERROR_NO_MATCH, "no %s matches \"%.200s\"; %s",
                 subject_of(rules, kind, index), glob, nearest.data);
    kt_release(job->arena, nearest.data);
    if (!rules->options->allow_unmatched) {
        *job->error = error;
        return false;
    }
    list->states[index].why = kt_copy_string(job->arena, error.message);
    return list->states[index].why || kt_fail_memory(job->error);
}

static bool check_list(kt_job *job, kt_rules *rules, keytrim_rule_list kind) {
    kt_rule_list *list = &rules->lists[kind];
    const char **seen = kt_alloc(job->arena, list->name_count, sizeof *seen);
    if (!seen || list->names.failed) {
        return kt_fail_memory(job->error);
    }
    const char *name = list->names.data;
    for (size_t i = 0; i < list->name_count; i++, name += strlen(name) + 1) {
        seen[i] = name;
    }
    for (size_t i = 0; i < list->count; i++) {
        if (!list->states[i].matched && !explain(job, rules, kind, i, seen)) {
            return false;
        }
    }
    kt_release(job->arena, (void *)seen);
    return true;
}

bool kt_rules_check(kt_job *job, kt_rules *rules) {
    if (rules->spent.clips.failed) {
        return kt_fail_memory(job->error);
    }
    for (int kind = 0; kind < KT_RULE_LIST_COUNT; kind++) {
        kt_rule_list *list = &rules->lists[kind];
        const bool ignored =
            kind >= KEYTRIM_RULES_DROP && !rules->drops && !rules->options->allow_unmatched;
        if ((list->unmatched || list->names.failed) && !ignored &&
            !check_list(job, rules, (keytrim_rule_list)kind)) {
            return false;
        }
        kt_release(job->arena, list->names.data);
        list->names = (kt_buffer){.arena = job->arena};
        list->name_count = list->unmatched = 0; /* later questions need no names kept */
    }
    return true;
}

static int compare_times(const void *a, const void *b) {
    const double first = *(const double *)a;
    const double second = *(const double *)b;
    return (first > second) - (first < second);
}

bool kt_pins_start(kt_job *job, kt_rules *rules, const char *clip, kt_pins *pins) {
    kt_rule_list *list = &rules->lists[KEYTRIM_RULES_TIME];
    *pins = (kt_pins){.times = kt_alloc(job->arena, list->count, 2 * sizeof *pins->times)};
    if (!pins->times) {
        return kt_fail_memory(job->error);
    }
    pins->gaps = pins->times + list->count;
    for (size_t i = 0; i < list->count; i++) {
        const keytrim_time_rule *rule = &rules->options->time_rules[i];
        if (names(rule->clip, clip)) {
            note_match(list, i);
            pins->gaps[pins->count] = INFINITY;
            pins->times[pins->count++] = rule->time;
        }
    }
    note_name(list, clip);
    qsort(pins->times, pins->count, sizeof *pins->times, compare_times);
    return true;
}

/* Of two keys as near, the earlier. */
static uint32_t nearest_key(const float *times, uint32_t count, double time) {
    const size_t next = kt_sample_times_find((kt_sample_times){times, count - 1}, (float)time);
    return (uint32_t)next - (next && time - times[next - 1] <= times[next] - time);
}

uint32_t kt_pins_find(kt_pins *pins, const float *times, uint32_t count, uint32_t *pinned) {
    uint32_t found = 0;
    for (size_t i = 0; count && i < pins->count; i++) {
        const uint32_t key = nearest_key(times, count, pins->times[i]);
        pins->gaps[i] = fmin(pins->gaps[i], fabs(times[key] - pins->times[i]));
        if (!found || pinned[found - 1] < key) {
            pinned[found++] = key;
        }
    }
    return found;
}

bool kt_pins_warn(kt_job *job, const kt_pins *pins, const char *clip, double frame) {
    /* A time midway between two frames is half a frame from both, give or take rounding. */
    const double reach = frame * 0.501;
    for (size_t i = 0; i < pins->count; i++) {
        char time[KT_NUMBER_SIZE];
        char gap[KT_NUMBER_SIZE];
        if (pins->gaps[i] > reach && isfinite(pins->gaps[i]) &&
            !kt_job_warn(job, "no-key-at-time",
                         "clip \"%s\" has no key within half a frame of %s s; the nearest, %s s "
                         "away, stays",
                         clip, kt_format_double(time, pins->times[i], 7),
                         kt_format_double(gap, pins->gaps[i], 3))) {
            return false;
        }
    }
    return true;
}
