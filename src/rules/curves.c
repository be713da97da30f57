/* Groups a clip's curves into the values that they animate, and finds the tolerance of each. */
#include "rules/curves.h"

#include <string.h>

#include "reduce/curves/copies.h"

kt_curve_clip kt_curve_clip_start(kt_arena *arena, const keytrim_options *options, const char *name,
                                  size_t room, double frame) {
    return (kt_curve_clip){.name = name,
                           .plan = {.curves = kt_alloc_zeroed(arena, room, sizeof(kt_curve_work)),
                                    .groups = kt_alloc_zeroed(arena, room, sizeof(kt_curve_group)),
                                    .frame = frame,
                                    .options = options},
                           .labels = kt_alloc(arena, room, sizeof(kt_curve_label))};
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
 * selects a vector curve and a set of scalar ones alike. The later rule counts. */
static const keytrim_curve_rule *component_rule(kt_rules *rules, const member *curve, int axis,
                                                kt_buffer *name) {
    const kt_curve_label *label = curve->label;
    const kt_curve_role role =
        label->muscle_degrees > 0 ? KT_ROLE_MUSCLE : role_of(curve->work->before.kind);
    name->size = 0;
    kt_buffer_append(name, label->attribute, curve->stem);
    const keytrim_curve_rule *whole = kt_rules_placed_curve(rules, role, label->path, name->data);
    if (axis < 0) {
        return whole;
    }
    kt_buffer_append(name, (const char[]){'.', "xyzw"[axis]}, 2);
    const keytrim_curve_rule *part = kt_rules_placed_curve(rules, role, label->path, name->data);
    return !whole || (part && part > whole) ? part : whole;
}

/* A vector key goes whole or not at all, so it takes the strictest rule of its components. Bounds
 * in different units cannot be ranked, and leave it lossless. */
static const keytrim_curve_rule *find_rule(kt_rules *rules, const member *curve, kt_buffer *name) {
    const int width = (int)curve->work->before.width;
    const keytrim_curve_rule *rule =
        component_rule(rules, curve, width > 1 ? 0 : curve->axis, name);
    for (int axis = 1; axis < width; axis++) {
        const keytrim_curve_rule *other = component_rule(rules, curve, axis, name);
        rule = rule && other && rule->unit == other->unit ? rule : NULL;
        rule = rule && other->max_error < rule->max_error ? other : rule;
    }
    return rule;
}

static bool is_spatial(keytrim_curve_kind kind, const keytrim_curve_rule *rule) {
    return rule && role_of(kind) != KT_ROLE_OTHER &&
           (rule->unit == KEYTRIM_UNIT_METRES || rule->unit == KEYTRIM_UNIT_DEGREES);
}

/* Makes a copy follow its source, which has its group already, if that has a tolerance. Returns
 * whether the copy goes without one of its own. Euler angles keep theirs unless the source's is a
 * turn or a distance, which bounds them too. */
static bool follow_source(const kt_curve_clip *clip, bool comparing, kt_curve_work *work) {
    const kt_curve_work *source = work->source;
    const kt_curve_group *group = clip->labels[source - clip->plan.curves].group;
    const bool angle = kt_is_angle_copy(work);
    if (!group) {
        return false;
    }
    work->follows = source->in_world ||
                    (group->tolerance > 0 && (!angle || group->metric == KT_METRIC_QUATERNION));
    /* Every other metric bounds each component too. */
    work->slack = group->metric == KT_METRIC_QUATERNION ? 0 : group->tolerance;
    return work->follows || (!angle && !comparing);
}

static member make_member(kt_rules *rules, bool comparing, const kt_curve_clip *clip, size_t index,
                          kt_buffer *name) {
    member curve = {&clip->plan.curves[index], &clip->labels[index], .axis = -1};
    const kt_curve *before = &curve.work->before;
    const bool governed =
        curve.work->in_world || (curve.work->source && follow_source(clip, comparing, curve.work));
    curve.label->reached = governed;
    if (!rules->options->curve_rule_count) {
        return curve;
    }
    curve.stem = kt_attribute_stem(curve.label->attribute, &curve.axis);
    curve.rule = find_rule(rules, &curve, name);
    curve.label->reached = governed || curve.rule;
    if ((governed && !(comparing && curve.work->source)) || before->kind == KEYTRIM_CURVE_TOGGLE ||
        before->kind == KEYTRIM_CURVE_REFERENCE ||
        (before->kind == KEYTRIM_CURVE_INTEGER && !comparing)) {
        curve.rule = NULL;
    }
    curve.rule = kt_rules_take(rules, curve.rule, role_of(before->kind));
    const bool joins = is_spatial(before->kind, curve.rule) && before->width == 1 && !governed &&
                       (curve.axis < 3 || before->kind == KEYTRIM_CURVE_QUATERNION) &&
                       kt_curve_is_playable(before) &&
                       (!comparing || kt_curve_is_playable(&curve.work->after.curve));
    curve.axis = joins ? curve.axis : -1;
    return curve;
}

/* ---- Groups */

/* 0 if two curves with an axis are components of one value, under one rule. */
static int compare_values(const member *a, const member *b) {
    int order = KT_ORDER(a->rule, b->rule);
    order = order ? order : KT_ORDER(a->work->before.kind, b->work->before.kind);
    order = order ? order : KT_ORDER(a->stem, b->stem);
    order = order ? order : memcmp(a->label->attribute, b->label->attribute, a->stem);
    order = order ? order : strcmp(a->label->path, b->label->path);
    return order ? order : strcmp(a->label->section, b->label->section);
}

static int compare_members(const void *left, const void *right) {
    const member *a = left;
    const member *b = right;
    const int order = compare_values(a, b);
    return order ? order : KT_ORDER(a->work, b->work);
}

static kt_curve_metric metric_of(keytrim_curve_kind kind, const keytrim_curve_rule *rule) {
    if (kind == KEYTRIM_CURVE_TOGGLE || kind == KEYTRIM_CURVE_REFERENCE) {
        return kind == KEYTRIM_CURVE_TOGGLE ? KT_METRIC_TOGGLE : KT_METRIC_OBJECT;
    }
    if (!is_spatial(kind, rule)) {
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
    const keytrim_curve_rule *rule =
        partial && is_spatial(first->kind, curves->rule) ? NULL : curves->rule;
    kt_curve_group *group = &plan->groups[plan->group_count++];
    group->metric = metric_of(first->kind, rule);
    if (rule && rule->unit == KEYTRIM_UNIT_DEGREES && curves->label->muscle_degrees > 0) {
        group->tolerance = rule->max_error / curves->label->muscle_degrees;
    } else if (rule) {
        group->tolerance =
            rule->max_error * (rule->unit == KEYTRIM_UNIT_SHARE ? kt_curve_range(first) : 1);
    }
    for (size_t i = 0; i < count; i++) {
        group->members[curves[i].axis < 0 ? 0 : curves[i].axis] = curves[i].work;
        curves[i].label->group = group;
    }
}

/* Groups either the copies, or the other curves. */
static void group_curves(kt_arena *scratch, kt_rules *rules, bool comparing, bool copies,
                         kt_curve_clip *clip) {
    kt_buffer name = {.arena = scratch};
    member *components = kt_alloc(scratch, clip->plan.curve_count, sizeof *components);
    size_t count = 0;
    for (size_t i = 0; i < clip->plan.curve_count; i++) {
        if ((clip->plan.curves[i].source != NULL) != copies) {
            continue;
        }
        const member curve = make_member(rules, comparing, clip, i, &name);
        if (!curve.label->unpaired && curve.axis < 0) {
            add_group(&clip->plan, &curve, 1);
        } else if (!curve.label->unpaired) {
            components[count++] = curve;
        }
    }
    qsort(components, count, sizeof *components, compare_members);
    for (size_t first = 0, end = 0; first < count; first = end) {
        unsigned axes = 0;
        for (; end < count && !(axes >> components[end].axis & 1) &&
               !compare_values(&components[first], &components[end]);
             end++) {
            axes |= 1U << components[end].axis;
        }
        add_group(&clip->plan, components + first, end - first);
    }
}

static void pin_keys(kt_job *job, kt_rules *rules, kt_curve_clip *clip) {
    kt_pins_start(job, rules, clip->name, &clip->pins);
    for (size_t i = 0; clip->pins.count && i < clip->plan.curve_count; i++) {
        kt_curve_work *work = &clip->plan.curves[i];
        if (kt_curve_is_ordered(&work->before)) {
            work->pinned = kt_alloc(job->arena, clip->pins.count, sizeof *work->pinned);
            work->pinned_count =
                kt_pins_find(&clip->pins, work->before.times, work->before.count, work->pinned);
        }
    }
}

/* In a comparison, a copy that agrees with its source's second version is bounded through it. */
static bool looks_derived(const kt_curve_work *work) {
    const kt_curve_work *source = work->source;
    if (!work->follows || !kt_curve_is_playable(&source->after.curve)) {
        return false;
    }
    if (!kt_is_angle_copy(work)) {
        return kt_curve_is_playable(&work->after.curve) &&
               kt_copy_agrees(&source->after.curve, work->axis, &work->after.curve);
    }
    const kt_curve *angles[3];
    for (int c = 0; c < 3; c++) {
        if (!source->angles[c] || !kt_curve_is_playable(&source->angles[c]->after.curve)) {
            return false;
        }
        angles[c] = &source->angles[c]->after.curve;
    }
    return kt_copy_euler_agrees(&source->after.curve, angles);
}

void kt_curve_clip_plan(kt_job *job, kt_rules *rules, bool comparing, kt_curve_clip *clip) {
    kt_arena *scratch = kt_scratch(job->arena);
    group_curves(scratch, rules, comparing, false, clip);
    group_curves(scratch, rules, comparing, true, clip);
    kt_scratch_free(scratch);
    for (size_t i = 0; comparing && i < clip->plan.curve_count; i++) {
        clip->plan.curves[i].derived = looks_derived(&clip->plan.curves[i]);
    }
    if (!comparing) {
        pin_keys(job, rules, clip);
    }
}

/* ---- Running */

/* Without a rig, fewer keys than this take less time than starting a thread. */
enum { KEYS_FOR_THREADS = 2000 };

static double count_keys(const kt_curve_clip *clip) {
    double keys = 0;
    for (size_t i = 0; i < clip->plan.curve_count; i++) {
        keys += clip->plan.curves[i].before.count;
    }
    return keys;
}

static void measure_on_rigs(kt_job *job, kt_curve_clip *clip) {
    kt_job measuring = kt_job_within(job, job->arena, 1, 1);
    clip->measured = clip->rig_count > 0;
    for (size_t r = 0; r < clip->rig_count; r++) {
        kt_rigged_clip *rig = &clip->rigs[r];
        const kt_measure_options options = kt_rigged_clip_options(rig, clip->plan.options);
        kt_rigged_clip_play_after(job->arena, rig);
        kt_measure(&measuring, &rig->scene.rig, rig->scene.clips, &rig->after, 1, &options,
                   &rig->measurement);
    }
}

/* Returns whether the clip is still to be measured on its rigs. They also show what curve
 * tolerances do in the world, and give a detailed report its poses. */
static bool reduce_clip(kt_job *job, kt_curve_clip *clip) {
    kt_curve_plan *plan = &clip->plan;
    const keytrim_options *options = plan->options;
    const bool in_world = clip->rig_count && !plan->lossless && kt_has_world_tolerance(options);
    kt_job world = kt_job_within(job, job->arena, 0, 0.9);
    kt_job curves = kt_job_within(job, job->arena, in_world ? 0.9 : 0, 1);
    clip->measured =
        in_world && kt_curves_reduce_in_world(&world, plan, clip->rigs, clip->rig_count,
                                              &clip->lossless_because);
    kt_curves_reduce(&curves, plan);
    return !clip->measured && !clip->lossless_because &&
           (options->detail || (!plan->lossless && options->curve_rule_count));
}

void kt_curve_clips_run(kt_job *job, kt_curve_clip *clips, size_t count, bool comparing) {
    double total = 1;
    for (size_t i = 0; i < count; i++) {
        total += count_keys(&clips[i]);
    }
    double done = 0;
    for (size_t i = 0; i < count; i++) {
        const double keys = count_keys(&clips[i]);
        kt_job part = kt_job_within(job, job->arena, done / total, (done + keys) / total);
        part.pool = keys < KEYS_FOR_THREADS && !clips[i].rig_count ? NULL : part.pool;
        if (comparing) {
            kt_curves_measure(&part, &clips[i].plan);
        }
        if (comparing || reduce_clip(&part, &clips[i])) {
            measure_on_rigs(&part, &clips[i]);
        }
        done += keys;
    }
}
