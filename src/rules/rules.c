/* Tracks which rules have matched, explains those that have not, and finds pinned keys. */
#include "rules/rules.h"

#include <math.h>

#include "anim/times.h"
#include "base/glob.h"
#include "base/number.h"

static const char *const role_names[] = {[KT_ROLE_POSITION] = "position",
                                         [KT_ROLE_ROTATION] = "rotation",
                                         [KT_ROLE_SCALE] = "scale",
                                         [KT_ROLE_MUSCLE] = "muscle"};

void kt_rules_start(kt_arena *arena, const keytrim_options *options, kt_rules *rules) {
    *rules =
        (kt_rules){.options = options,
                   .scratch = kt_scratch(arena),
                   .spent = {.clips = {.arena = arena}},
                   .curve_rules = kt_copy(arena, options->curve_rules, options->curve_rule_count,
                                          sizeof(keytrim_curve_rule))};
    for (size_t i = 0; i < options->curve_rule_count; i++) {
        double *asked = &rules->spent.asked[options->curve_rules[i].unit];
        *asked = fmax(*asked, options->curve_rules[i].max_error);
    }
    for (keytrim_rule_list kind = 0; (int)kind < KT_RULE_LIST_COUNT; kind++) {
        kt_rule_list *list = &rules->lists[kind];
        list->count = kt_rule_count(options, kind);
        list->states = kt_alloc(arena, list->count, sizeof *list->states);
        for (size_t i = 0; i < list->count; i++) {
            list->states[i] = (kt_rule_state){.matched = !kt_rule_glob(options, kind, i)};
        }
    }
}

void kt_rules_read_note(kt_rules *rules, const kt_json *note) {
    kt_spent_read(&rules->spent, note);
    for (size_t i = 0; i < rules->options->curve_rule_count; i++) {
        const keytrim_curve_rule *rule = &rules->options->curve_rules[i];
        rules->curve_rules[i].max_error = kt_spent_left(
            &rules->spent, (int)rule->unit, rule->max_error, rules->spent.before[rule->unit]);
    }
}

/* ---- Names */

static bool names(const char *glob, const char *name) {
    return !glob || kt_glob_match(glob, name) || strcmp(glob, name) == 0;
}

/* Keeps a name, after its path if that is not NULL, to suggest if some rule stays unmatched. */
static void note_name(kt_rules *rules, kt_rule_list *list, const char *path, const char *name) {
    for (size_t i = 0; i < list->count; i++) {
        if (!list->states[i].matched) {
            kt_push(rules->scratch, &list->seen,
                    kt_sprintf(rules->scratch, "%s%s%s", path ? path : "", path ? ":" : "", name));
            return;
        }
    }
}

/* The number of the last rule that names `name`, from 1; 0 if none does. */
static size_t last_match(kt_rules *rules, keytrim_rule_list kind, const char *name) {
    kt_rule_list *list = &rules->lists[kind];
    size_t last = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (names(kt_rule_glob(rules->options, kind, i), name)) {
            list->states[i].matched = true;
            last = i + 1;
        }
    }
    note_name(rules, list, NULL, name);
    return last;
}

void kt_rules_allow_drops(kt_job *job, kt_rules *rules, const kt_clip *clips, size_t count) {
    rules->drops = true;
    for (size_t c = 0; c < count; c++) {
        rules->keeps_any |= last_match(rules, KEYTRIM_RULES_KEEP, clips[c].name) > 0;
    }
    if (!rules->keeps_any && count && rules->options->keep_glob_count) {
        kt_job_warn(job, "nothing-to-keep", "no clip is among those to keep, so all of them stay");
    }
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

/* ---- Curves */

/* Degrees reach a muscle only when asked to, as they are a guess at its avatar's range. */
static bool unit_suits(keytrim_unit unit, kt_curve_role role, bool by_role) {
    return (unit != KEYTRIM_UNIT_METRES || role == KT_ROLE_POSITION) &&
           (unit != KEYTRIM_UNIT_DEGREES || role == KT_ROLE_ROTATION ||
            (role == KT_ROLE_MUSCLE && by_role));
}

/* What a rule asks of a curve at `path`: all of `*what`, the part after its colon, or NULL for
 * nothing more. Returns false if it asks for another path. */
static bool match_path(kt_arena *arena, const char *path, const char **what) {
    const char *colon = strrchr(*what, ':');
    if (!colon && !strchr(*what, '/')) {
        return true;
    }
    char *glob = kt_copy_text(arena, *what, colon ? (size_t)(colon - *what) : strlen(*what));
    const bool matches = names(glob, path);
    kt_release(arena, glob);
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
        const bool placed =
            !path || !what || names(what, attribute) || match_path(rules->scratch, path, &what);
        const bool by_role = what && role != KT_ROLE_OTHER && strcmp(what, role_names[role]) == 0;
        if (placed && (by_role || names(what, attribute)) &&
            unit_suits(rule->unit, role, by_role)) {
            list->states[i].matched = true;
            last = rule;
        }
        asks_path = asks_path || what != rule->what;
    }
    note_name(rules, list, asks_path ? path : NULL, attribute);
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

/* ---- Rules that matched nothing */

/* A glob over curves can match a name and still fail, by its unit. */
static const char *subject_of(const kt_rules *rules, keytrim_rule_list kind, size_t index) {
    if (kind != KEYTRIM_RULES_CURVE) {
        return kind == KEYTRIM_RULES_JOINT ? "node" : "clip";
    }
    static const char *const by_unit[] = {[KEYTRIM_UNIT_METRES] = "position curve",
                                          [KEYTRIM_UNIT_SHARE] = "curve",
                                          [KEYTRIM_UNIT_DEGREES] = "rotation curve",
                                          [KEYTRIM_UNIT_ABSOLUTE] = "curve"};
    const keytrim_curve_rule *rule = &rules->curve_rules[index];
    return strcmp(rule->what, role_names[KT_ROLE_MUSCLE]) ? by_unit[rule->unit] : "humanoid curve";
}

static void explain(kt_job *job, kt_rules *rules, keytrim_rule_list kind, size_t index) {
    kt_rule_list *list = &rules->lists[kind];
    const char *glob = kt_rule_glob(rules->options, kind, index);
    kt_buffer nearest = {.arena = rules->scratch};
    kt_buffer_text(&nearest, list->seen.count ? "nearest: " : "there are none");
    kt_glob_nearest(&nearest, glob, list->seen.items, list->seen.count);
    kt_error_set(job->error, KEYTRIM_ERROR_NO_MATCH, "no %s matches \"%.200s\"; %s",
                 subject_of(rules, kind, index), glob, nearest.data);
    list->states[index].why = kt_copy_string(job->arena, job->error->message);
    kt_require(job, rules->options->allow_unmatched);
}

void kt_rules_check(kt_job *job, kt_rules *rules) {
    for (keytrim_rule_list kind = 0; (int)kind < KT_RULE_LIST_COUNT; kind++) {
        const kt_rule_list *list = &rules->lists[kind];
        const bool ignored =
            kind >= KEYTRIM_RULES_DROP && !rules->drops && !rules->options->allow_unmatched;
        for (size_t i = 0; !ignored && i < list->count; i++) {
            if (!list->states[i].matched) {
                explain(job, rules, kind, i);
            }
        }
    }
}

/* ---- Pinned keys */

void kt_pins_start(kt_job *job, kt_rules *rules, const char *clip, kt_pins *pins) {
    const keytrim_options *options = rules->options;
    *pins = (kt_pins){.items = kt_alloc(job->arena, options->time_rule_count, sizeof(kt_pin))};
    for (size_t i = 0, last = last_match(rules, KEYTRIM_RULES_TIME, clip); i < last; i++) {
        if (names(options->time_rules[i].clip, clip)) {
            pins->items[pins->count++] = (kt_pin){options->time_rules[i].time, INFINITY};
        }
    }
    qsort(pins->items, pins->count, sizeof *pins->items, kt_order_doubles);
}

/* Of two keys as near, the earlier. */
static uint32_t nearest_key(const float *times, uint32_t count, double time) {
    const size_t next = kt_sample_times_find((kt_sample_times){times, count - 1}, (float)time);
    return (uint32_t)next - (next && time - times[next - 1] <= times[next] - time);
}

uint32_t kt_pins_find(kt_pins *pins, const float *times, uint32_t count, uint32_t *pinned) {
    uint32_t found = 0;
    for (kt_pin *pin = pins->items; count && pin != pins->items + pins->count; pin++) {
        const uint32_t key = nearest_key(times, count, pin->time);
        pin->gap = fmin(pin->gap, fabs(times[key] - pin->time));
        if (!found || pinned[found - 1] < key) {
            pinned[found++] = key;
        }
    }
    return found;
}

void kt_pins_warn(kt_job *job, const kt_pins *pins, const char *clip, double frame) {
    /* A time midway between two frames is half a frame from both, give or take rounding. */
    const double reach = frame * 0.501;
    for (size_t i = 0; i < pins->count; i++) {
        const kt_pin *pin = &pins->items[i];
        if (pin->gap > reach && isfinite(pin->gap)) {
            kt_job_warn(job, "no-key-at-time",
                        "clip \"%s\" has no key within half a frame of %s s; the nearest, %s s "
                        "away, stays",
                        clip, kt_double_text(pin->time, 7).text, kt_double_text(pin->gap, 3).text);
        }
    }
}
