/* Groups a clip's curves into the values that they animate, and finds the tolerance of each. */
#include "rules/curves.h"

#include <stdlib.h>
#include <string.h>

/* Fewer keys than this take less time than starting a thread. */
enum { KEYS_FOR_THREADS = 2000 };

bool kt_curve_clip_start(kt_job *job, const keytrim_options *options, const char *name,
                         size_t count, double frame, kt_curve_clip *clip) {
    *clip = (kt_curve_clip){
        .name = name,
        .plan = {.curves = kt_alloc_zeroed(job->arena, count, sizeof(kt_curve_work)),
                 .curve_count = count,
                 .groups = kt_alloc_zeroed(job->arena, count, sizeof(kt_curve_group)),
                 .frame = frame,
                 .options = options},
        .labels = kt_alloc_zeroed(job->arena, count, sizeof(kt_curve_label))};
    return (clip->plan.curves && clip->plan.groups && clip->labels) || kt_fail_memory(job->error);
}

/* ---- Rules */

/* A curve with what decides which group it joins. */
typedef struct member {
    kt_curve_work *work;
    kt_curve_label *label;
    const keytrim_curve_rule *rule; /* NULL is lossless */
    size_t stem;                    /* the attribute's length without its axis */
    int axis;                       /* -1 if it is measured alone */
} member;

static kt_curve_role role_of(keytrim_curve_kind kind) {
    switch (kind) {
    case KEYTRIM_CURVE_POSITION:
        return KT_ROLE_POSITION;
    case KEYTRIM_CURVE_QUATERNION:
    case KEYTRIM_CURVE_EULER:
        return KT_ROLE_ROTATION;
    case KEYTRIM_CURVE_SCALE:
        return KT_ROLE_SCALE;
    default:
        return KT_ROLE_OTHER;
    }
}

/* A component answers to two names, such as "m_LocalScale" and "m_LocalScale.x", so that one glob
 * selects both a vector curve and the editor's copies of it. */
static const keytrim_curve_rule *component_rule(kt_rules *rules, const member *curve, uint32_t axis,
                                                kt_buffer *name) {
    const kt_curve_role role = role_of(curve->work->before.kind);
    name->size = 0;
    kt_buffer_append(name, curve->label->attribute, curve->stem);
    const keytrim_curve_rule *whole = name->failed ? NULL : kt_rules_curve(rules, role, name->data);
    kt_buffer_format(name, ".%c", "xyzw"[axis]);
    const keytrim_curve_rule *part = name->failed ? NULL : kt_rules_curve(rules, role, name->data);
    return !whole || (part && part > whole) ? part : whole;
}

/* A vector key goes whole or not at all, so it takes the strictest rule of its components. Bounds
 * in different units cannot be ranked, and leave it lossless. */
static const keytrim_curve_rule *stricter(const keytrim_curve_rule *a,
                                          const keytrim_curve_rule *b) {
    if (!a || !b || a->unit != b->unit) {
        return NULL;
    }
    return b->max_error < a->max_error ? b : a;
}

static const keytrim_curve_rule *find_rule(kt_rules *rules, const member *curve, kt_buffer *name) {
    const kt_curve *before = &curve->work->before;
    if (before->width == 1) {
        return curve->axis < 0
                   ? kt_rules_curve(rules, role_of(before->kind), curve->label->attribute)
                   : component_rule(rules, curve, (uint32_t)curve->axis, name);
    }
    const keytrim_curve_rule *rule = component_rule(rules, curve, 0, name);
    for (uint32_t axis = 1; axis < before->width; axis++) {
        rule = stricter(rule, component_rule(rules, curve, axis, name));
    }
    return rule;
}

static bool is_spatial(const keytrim_curve_rule *rule) {
    return rule && (rule->unit == KEYTRIM_UNIT_METRES || rule->unit == KEYTRIM_UNIT_DEGREES);
}

static member make_member(kt_rules *rules, bool comparing, const kt_curve_clip *clip, size_t index,
                          kt_buffer *name) {
    member curve = {&clip->plan.curves[index], &clip->labels[index], .axis = -1};
    const kt_curve *before = &curve.work->before;
    if (!rules->options->curve_rule_count) {
        return curve;
    }
    curve.stem = kt_attribute_stem(curve.label->attribute, &curve.axis);
    curve.rule = find_rule(rules, &curve, name);
    if (before->kind == KEYTRIM_CURVE_TOGGLE || before->kind == KEYTRIM_CURVE_REFERENCE ||
        (before->kind == KEYTRIM_CURVE_INTEGER && !comparing)) {
        curve.rule = NULL;
    }
    const bool joins = is_spatial(curve.rule) && before->width == 1 &&
                       (curve.axis < 3 || before->kind == KEYTRIM_CURVE_QUATERNION) &&
                       kt_curve_is_playable(before) &&
                       (!comparing || kt_curve_is_playable(&curve.work->after.curve));
    curve.axis = joins ? curve.axis : -1;
    return curve;
}

/* ---- Groups */

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* 0 if two curves with an axis are components of one value, under one rule. */
static int compare_values(const member *a, const member *b) {
    int order = ORDER(a->rule, b->rule);
    order = order ? order : ORDER(a->work->before.kind, b->work->before.kind);
    order = order ? order : ORDER(a->stem, b->stem);
    order = order ? order : memcmp(a->label->attribute, b->label->attribute, a->stem);
    order = order ? order : strcmp(a->label->path, b->label->path);
    return order ? order : strcmp(a->label->section, b->label->section);
}

static int compare_members(const void *left, const void *right) {
    const member *a = left;
    const member *b = right;
    const int order = compare_values(a, b);
    return order ? order : ORDER(a->work, b->work);
}

static kt_curve_metric metric_of(keytrim_curve_kind kind, const keytrim_curve_rule *rule) {
    if (kind == KEYTRIM_CURVE_TOGGLE || kind == KEYTRIM_CURVE_REFERENCE) {
        return kind == KEYTRIM_CURVE_TOGGLE ? KT_METRIC_TOGGLE : KT_METRIC_OBJECT;
    }
    if (!is_spatial(rule)) {
        return KT_METRIC_COMPONENT;
    }
    if (kind == KEYTRIM_CURVE_POSITION) {
        return KT_METRIC_LENGTH;
    }
    return kind == KEYTRIM_CURVE_EULER ? KT_METRIC_EULER : KT_METRIC_QUATERNION;
}

static void add_group(kt_curve_plan *plan, const member *curves, size_t count) {
    const kt_curve *first = &curves->work->before;
    /* Part of a quaternion has no angle. */
    const bool partial = first->kind == KEYTRIM_CURVE_QUATERNION && count * first->width < 4;
    const keytrim_curve_rule *rule = partial && is_spatial(curves->rule) ? NULL : curves->rule;
    kt_curve_group *group = &plan->groups[plan->group_count++];
    group->metric = metric_of(first->kind, rule);
    if (rule) {
        group->tolerance =
            rule->max_error * (rule->unit == KEYTRIM_UNIT_SHARE ? kt_curve_range(first) : 1);
    }
    for (size_t i = 0; i < count; i++) {
        group->members[curves[i].axis < 0 ? 0 : curves[i].axis] = curves[i].work;
        curves[i].label->group = group;
    }
}

static void group_components(kt_curve_plan *plan, member *components, size_t count) {
    qsort(components, count, sizeof *components, compare_members);
    for (size_t first = 0, end = 0; first < count; first = end) {
        unsigned axes = 0;
        for (; end < count && !(axes >> components[end].axis & 1) &&
               !compare_values(&components[first], &components[end]);
             end++) {
            axes |= 1U << components[end].axis;
        }
        add_group(plan, components + first, end - first);
    }
}

static bool group_curves(kt_job *job, kt_rules *rules, bool comparing, kt_curve_clip *clip) {
    kt_arena scratch = kt_job_scratch(job);
    kt_buffer name = {.arena = &scratch};
    member *components = kt_alloc(&scratch, clip->plan.curve_count, sizeof *components);
    size_t count = 0;
    for (size_t i = 0; components && i < clip->plan.curve_count; i++) {
        const member curve = make_member(rules, comparing, clip, i, &name);
        if (curve.label->unpaired) {
            continue;
        }
        if (curve.axis < 0) {
            add_group(&clip->plan, &curve, 1);
        } else {
            components[count++] = curve;
        }
    }
    if (components) {
        group_components(&clip->plan, components, count);
    }
    kt_arena_clear(&scratch);
    return (components && !name.failed) || kt_fail_memory(job->error);
}

static bool pin_keys(kt_job *job, kt_rules *rules, kt_curve_clip *clip) {
    if (!kt_pins_start(job, rules, clip->name, &clip->pins)) {
        return false;
    }
    for (size_t i = 0; clip->pins.count && i < clip->plan.curve_count; i++) {
        kt_curve_work *work = &clip->plan.curves[i];
        uint32_t *pinned = kt_alloc(job->arena, clip->pins.count, sizeof *pinned);
        if (!pinned) {
            return kt_fail_memory(job->error);
        }
        if (kt_curve_is_ordered(&work->before)) {
            work->pinned = pinned;
            work->pinned_count =
                kt_pins_find(&clip->pins, work->before.times, work->before.count, pinned);
        }
    }
    return true;
}

bool kt_curve_clip_plan(kt_job *job, kt_rules *rules, bool comparing, kt_curve_clip *clip) {
    return group_curves(job, rules, comparing, clip) && (comparing || pin_keys(job, rules, clip));
}

/* ---- Running */

static double count_keys(const kt_curve_clip *clip) {
    double keys = 0;
    for (size_t i = 0; i < clip->plan.curve_count; i++) {
        keys += clip->plan.curves[i].before.count;
    }
    return keys;
}

bool kt_curve_clips_run(kt_job *job, kt_curve_clip *clips, size_t count,
                        bool (*work)(kt_job *, kt_curve_plan *)) {
    double total = 1;
    for (size_t i = 0; i < count; i++) {
        total += count_keys(&clips[i]);
    }
    double done = 0;
    for (size_t i = 0; i < count; i++) {
        const double keys = count_keys(&clips[i]);
        kt_job part = kt_job_within(job, job->arena, done / total, (done + keys) / total);
        part.threads = keys < KEYS_FOR_THREADS ? 1 : part.threads;
        if (!work(&part, &clips[i].plan)) {
            return false;
        }
        done += keys;
    }
    return true;
}
