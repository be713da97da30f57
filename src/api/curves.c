/* The public functions that trim Hermite and reference curves given as arrays. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "api/scene.h"
#include "reduce/curves/copies.h"
#include "rules/curves.h"
#include "unity/unity.h"

static const char *why_invalid(const keytrim_curve *curve) {
    const bool is_reference = curve->kind == KEYTRIM_CURVE_REFERENCE;
    if ((unsigned)curve->kind > KEYTRIM_CURVE_REFERENCE) {
        return "no such kind";
    }
    if ((unsigned)curve->pre_wrap > KEYTRIM_WRAP_PING_PONG ||
        (unsigned)curve->post_wrap > KEYTRIM_WRAP_PING_PONG) {
        return "no such wrap mode";
    }
    if (!kt_kind_takes_width(curve->kind, curve->width)) {
        return "width does not suit the kind";
    }
    if (curve->stride &&
        curve->stride < (is_reference ? sizeof(int64_t) : curve->width * sizeof(float))) {
        return "stride is less than one key's value";
    }
    if (!curve->key_count) {
        return NULL;
    }
    if (is_reference) {
        return curve->times && curve->objects ? NULL : "times or objects is NULL";
    }
    return curve->times && curve->values && curve->in_slopes && curve->out_slopes
               ? NULL
               : "times, values, in_slopes or out_slopes is NULL";
}

/* Copies one key's part of an array, which need not be aligned. A NULL array leaves `out` alone. */
static void read_item(const keytrim_curve *curve, const void *array, size_t index, size_t size,
                      void *out) {
    if (array) {
        memcpy(out, (const char *)array + index * (curve->stride ? curve->stride : size), size);
    }
}

static kt_key read_hermite_key(const keytrim_curve *curve, size_t index) {
    const size_t size = curve->width * sizeof(float);
    kt_key key = {0};
    for (uint32_t c = 0; c < curve->width; c++) {
        key.in_weight[c] = key.out_weight[c] = KT_PLAIN_WEIGHT;
    }
    int32_t mode = 3;
    read_item(curve, curve->weighted_modes, index, sizeof mode, &mode);
    read_item(curve, curve->values, index, size, key.value);
    read_item(curve, curve->in_slopes, index, size, key.in_slope);
    read_item(curve, curve->out_slopes, index, size, key.out_slope);
    read_item(curve, mode & 1 ? curve->in_weights : NULL, index, size, key.in_weight);
    read_item(curve, mode & 2 ? curve->out_weights : NULL, index, size, key.out_weight);
    return key;
}

static bool read_keys(kt_job *job, const keytrim_curve *given, kt_curve *curve) {
    kt_key *keys = kt_alloc(job->arena, given->key_count, sizeof *keys);
    int64_t objects[2] = {0};
    float run = 0; /* the rules only ask whether neighbours name the same object */
    for (size_t i = 0; keys && i < given->key_count; i++) {
        if (given->kind == KEYTRIM_CURVE_REFERENCE) {
            read_item(given, given->objects, i, sizeof *objects, &objects[i % 2]);
            run += i && objects[0] != objects[1] ? 1.0F : 0.0F;
            keys[i] = (kt_key){.value = {run}};
        } else {
            keys[i] = read_hermite_key(given, i);
        }
        read_item(given, given->times, i, sizeof(float), &keys[i].time);
    }
    const bool done =
        keys && kt_curve_set_keys(curve, keys, (uint32_t)given->key_count, job->arena);
    kt_release(job->arena, keys);
    return done || kt_fail_memory(job->error);
}

static bool read_curve(kt_job *job, const keytrim_curve_clip *given, size_t index,
                       kt_curve_clip *clip) {
    char place[40];
    (void)snprintf(place, sizeof place, "curves[%zu]", index);
    keytrim_curve curve;
    if (!kt_struct_read(&curve, sizeof curve, &given->curves[index], place, job->error)) {
        return false;
    }
    curve.width = curve.width ? curve.width : 1;
    const char *cause = why_invalid(&curve);
    if (cause) {
        return kt_fail(job->error, KEYTRIM_ERROR_ARGUMENT, "%s: %s", place, cause);
    }
    if (curve.key_count > KT_CURVE_KEYS) {
        return kt_fail(job->error, KEYTRIM_ERROR_LIMIT, "%s: more than %d keys", place,
                       KT_CURVE_KEYS);
    }
    kt_curve_label *label = &clip->labels[index];
    *label = (kt_curve_label){.section = "",
                              .path = curve.path ? curve.path : "",
                              .attribute = curve.attribute ? curve.attribute : ""};
    label->muscle_degrees = kt_muscle_degrees(label->attribute);
    kt_curve_work *work = &clip->plan.curves[index];
    work->copies = 1;
    work->before = (kt_curve){.width = curve.width,
                              .kind = curve.kind,
                              .pre_wrap = curve.pre_wrap,
                              .post_wrap = curve.post_wrap};
    if (!read_keys(job, &curve, &work->before)) {
        return false;
    }
    if (curve.kind == KEYTRIM_CURVE_AUTO) {
        work->before.kind = curve.attribute ? kt_attribute_kind(curve.attribute, &work->before)
                                            : KEYTRIM_CURVE_FLOAT;
    }
    return true;
}

static bool read_clip(kt_call *call, const keytrim_curve_clip *theirs, kt_curve_clip *clip) {
    kt_job *job = &call->job;
    keytrim_curve_clip given = {0};
    if (!kt_struct_read(&given, sizeof given, theirs, "clip", job->error)) {
        return false;
    }
    if (given.curve_count && !given.curves) {
        return kt_fail(job->error, KEYTRIM_ERROR_ARGUMENT, "clip: curves is NULL");
    }
    if (!isfinite(given.sample_rate) || given.sample_rate < 0) {
        return kt_fail(job->error, KEYTRIM_ERROR_ARGUMENT,
                       "clip: sample_rate must be finite and not negative");
    }
    const double frame = 1 / (given.sample_rate > 0 ? given.sample_rate : 60);
    if (!kt_curve_clip_start(job, &call->options, given.name && *given.name ? given.name : "#0",
                             given.curve_count, frame, clip)) {
        return false;
    }
    for (size_t i = 0; i < given.curve_count; i++) {
        if (!read_curve(job, &given, i, clip)) {
            return false;
        }
    }
    return true;
}

static bool keep_all_keys(kt_job *job, kt_curve_clip *clip) {
    for (size_t i = 0; i < clip->plan.curve_count; i++) {
        kt_curve_work *work = &clip->plan.curves[i];
        if (!kt_curve_edit_start(&work->after, &work->before, job->arena)) {
            return kt_fail_memory(job->error);
        }
    }
    return true;
}

static keytrim_trimmed_curve publish_curve(const kt_curve_edit *after,
                                           const kt_curve_group *group) {
    const kt_curve *curve = &after->curve;
    for (uint32_t i = 0; i < curve->count; i++) {
        after->flags[i] = after->flags[i] & KT_KEY_REFITTED ? 1 : 0;
    }
    return (keytrim_trimmed_curve){.key_count = curve->count,
                                   .indices = after->sources,
                                   .refitted = after->flags,
                                   .times = curve->times,
                                   .values = curve->kind == KEYTRIM_CURVE_REFERENCE ? NULL
                                                                                    : curve->values,
                                   .in_slopes = curve->in_slopes,
                                   .out_slopes = curve->out_slopes,
                                   .in_weights = curve->in_weights,
                                   .out_weights = curve->out_weights,
                                   .error = group ? group->peak.error : 0,
                                   .error_time = group ? group->peak.time : 0};
}

/* The caller's curves are the clip's last `count`. */
static bool publish(kt_job *job, const kt_curve_clip *clip, size_t count, keytrim_result *result) {
    kt_outcome *outcome = &result->outcome;
    result->curves = kt_alloc(job->arena, count, sizeof *result->curves);
    if (!result->curves) {
        return kt_fail_memory(job->error);
    }
    result->curve_count = count;
    outcome->before = outcome->after = (keytrim_weight){.tracks = count};
    for (size_t i = 0, at = clip->plan.curve_count - count; i < count; i++, at++) {
        const kt_curve_work *work = &clip->plan.curves[at];
        result->curves[i] = publish_curve(&work->after, clip->labels[at].group);
        outcome->before.keys += work->before.count;
        outcome->after.keys += work->after.curve.count;
    }
    outcome->clips->keys_before = outcome->before.keys;
    outcome->clips->keys_after = outcome->after.keys;
    return true;
}

static bool trim_clip(kt_call *call, kt_curve_clip *clip, size_t given_count, bool chosen) {
    kt_job *job = &call->job;
    kt_rules *rules = &call->result->rules;
    return (chosen ? kt_curve_clip_plan(job, rules, false, clip) : keep_all_keys(job, clip)) &&
           kt_rules_check(job, rules) && kt_curve_clips_run(job, clip, chosen, false) &&
           kt_curve_clips_describe(job, clip, 1, &call->result->outcome) &&
           kt_curve_clip_warn(job, clip) && publish(job, clip, given_count, call->result);
}

typedef struct request {
    const keytrim_rig *rig;
    const keytrim_curve_clip *clip;
    const uint32_t *curve_nodes;
} request;

static bool trim_alone(kt_call *call, void *arguments) {
    kt_curve_clip own;
    return read_clip(call, ((const request *)arguments)->clip, &own) &&
           trim_clip(call, &own, own.plan.curve_count,
                     kt_rules_choose_clip(&call->result->rules, own.name));
}

keytrim_status keytrim_trim_curves(const keytrim_curve_clip *clip, const keytrim_options *options,
                                   keytrim_result **result, keytrim_error *error) {
    return kt_call_run(trim_alone, &(request){.clip = clip}, options, result, error);
}

/* ---- On a rig. Unity's editor gives each component of a transform as a curve of its own. Posing
 * needs whole values, so those are made from the components, which then follow them as the editor's
 * copies. */

enum { PATHS = KT_PATH_SCALE + 1, PLAYED = 1, COPIED = 2 };

/* The curves of one node's position, rotation or scale. */
typedef struct components {
    size_t curves[KT_CURVE_WIDTH];
    unsigned axes; /* a bit for each that is there */
    keytrim_curve_kind kind;
    bool spoilt; /* one is there twice, or cannot be joined */
} components;

static uint32_t width_of(const components *set) {
    return set->kind == KEYTRIM_CURVE_QUATERNION ? 4 : 3;
}

static bool is_complete(const components *set) {
    return !set->spoilt && set->axes == (1U << width_of(set)) - 1;
}

static void add_component(const kt_curve_clip *clip, size_t index, components *of_node) {
    const kt_curve *curve = &clip->plan.curves[index].before;
    components *set = &of_node[kt_curve_path(curve)];
    int axis = -1;
    (void)kt_attribute_stem(clip->labels[index].attribute, &axis);
    set->spoilt |= axis < 0 || curve->width != 1 || set->axes >> axis & 1 ||
                   curve->kind < KEYTRIM_CURVE_POSITION || curve->kind > KEYTRIM_CURVE_SCALE ||
                   (set->axes && set->kind != curve->kind) || !kt_curve_is_playable(curve) ||
                   curve->pre_wrap != KEYTRIM_WRAP_CLAMP || curve->post_wrap != KEYTRIM_WRAP_CLAMP;
    if (!set->spoilt) {
        set->curves[axis] = index;
        set->axes |= 1U << axis;
        set->kind = curve->kind;
    }
}

/* Makes curve `index` of the clip from a set, whose curves lie `first` further on. */
static bool join(kt_arena *arena, const components *set, size_t first, size_t index,
                 kt_curve_clip *clip) {
    kt_curve_work *whole = &clip->plan.curves[index];
    *whole = (kt_curve_work){.before = {.width = width_of(set), .kind = set->kind},
                             .copies = PLAYED,
                             .has_copies = true};
    const kt_curve *curves[KT_CURVE_WIDTH];
    for (uint32_t axis = 0; axis < whole->before.width; axis++) {
        kt_curve_work *copy = &clip->plan.curves[first + set->curves[axis]];
        *copy = (kt_curve_work){
            .before = copy->before, .copies = COPIED, .source = whole, .axis = axis};
        whole->fixed_until = fmaxf(whole->fixed_until, copy->before.times[0]);
        curves[axis] = &copy->before;
    }
    kt_curve_label *label = &clip->labels[index];
    int axis = 0;
    *label = clip->labels[first + set->curves[0]];
    label->attribute =
        kt_copy_text(arena, label->attribute, kt_attribute_stem(label->attribute, &axis));
    return label->attribute && kt_copy_join(curves, &whole->before, arena);
}

/* Puts a curve before the clip's own for each position, rotation or scale of a node that has all
 * its components once. `*nodes`, by curve, is renewed to match. */
static bool join_components(kt_job *job, uint32_t node_count, kt_curve_clip *clip,
                            uint32_t **nodes) {
    const kt_curve_clip given = *clip;
    const size_t count = given.plan.curve_count;
    const size_t set_count = (size_t)node_count * PATHS;
    components *sets = kt_alloc_zeroed(job->arena, set_count, sizeof *sets);
    if (!sets) {
        return kt_fail_memory(job->error);
    }
    for (size_t i = 0; i < count; i++) {
        if ((*nodes)[i] != KT_NO_NODE) {
            add_component(&given, i, sets + (size_t)(*nodes)[i] * PATHS);
        }
    }
    size_t wholes = 0;
    for (size_t s = 0; s < set_count; s++) {
        wholes += is_complete(&sets[s]);
    }
    if (!wholes) {
        return true;
    }
    uint32_t *renewed = kt_alloc(job->arena, wholes + count, sizeof *renewed);
    if (!renewed || !kt_curve_clip_start(job, given.plan.options, given.name, wholes + count,
                                         given.plan.frame, clip)) {
        return kt_fail_memory(job->error);
    }
    memcpy(clip->plan.curves + wholes, given.plan.curves, count * sizeof *given.plan.curves);
    memcpy(clip->labels + wholes, given.labels, count * sizeof *given.labels);
    memcpy(renewed + wholes, *nodes, count * sizeof *renewed);
    *nodes = renewed;
    for (size_t s = 0, index = 0; s < set_count; s++) {
        if (!is_complete(&sets[s])) {
            continue;
        }
        for (uint32_t axis = 0; axis < width_of(&sets[s]); axis++) {
            renewed[wholes + sets[s].curves[axis]] = KT_NO_NODE;
        }
        renewed[index] = (uint32_t)(s / PATHS);
        if (!join(job->arena, &sets[s], wholes, index++, clip)) {
            return kt_fail_memory(job->error);
        }
    }
    return true;
}

static bool read_nodes(kt_job *job, const uint32_t *given, size_t count, const kt_rig *rig,
                       uint32_t **nodes) {
    if (count && !given) {
        return kt_fail(job->error, KEYTRIM_ERROR_ARGUMENT, "curve_nodes: is NULL");
    }
    *nodes = kt_alloc(job->arena, count, sizeof **nodes);
    for (size_t i = 0; *nodes && i < count; i++) {
        if (given[i] != KEYTRIM_NO_NODE && given[i] >= rig->node_count) {
            return kt_fail(job->error, KEYTRIM_ERROR_ARGUMENT, "curve_nodes[%zu]: no such node", i);
        }
        (*nodes)[i] = given[i];
    }
    return *nodes || kt_fail_memory(job->error);
}

static bool trim_on_rig(kt_call *call, void *arguments) {
    const request *given = arguments;
    kt_job *job = &call->job;
    kt_rules *rules = &call->result->rules;
    if (call->options.max_size || call->options.max_gzip) {
        return kt_fail(job->error, KEYTRIM_ERROR_ARGUMENT,
                       "options: max_size and max_gzip are only for files");
    }
    const kt_rig rig = kt_read_array_rig(job, given->rig);
    kt_curve_clip clip;
    uint32_t *nodes = NULL;
    if (!read_clip(call, given->clip, &clip) ||
        !read_nodes(job, given->curve_nodes, clip.plan.curve_count, &rig, &nodes)) {
        return false;
    }
    const bool chosen = kt_rules_choose_clip(rules, clip.name);
    const size_t count = clip.plan.curve_count;
    const bool placed = !chosen || !kt_has_world_tolerance(&call->options) ||
                        (join_components(job, rig.node_count, &clip, &nodes) &&
                         kt_curve_clip_add_rig(job, rules, "the rig", &rig, nodes, NULL, &clip));
    return placed && trim_clip(call, &clip, count, chosen);
}

keytrim_status keytrim_trim_rig_curves(const keytrim_rig *rig, const keytrim_curve_clip *clip,
                                       const uint32_t *curve_nodes, const keytrim_options *options,
                                       keytrim_result **result, keytrim_error *error) {
    return kt_call_run(trim_on_rig, &(request){rig, clip, curve_nodes}, options, result, error);
}

const keytrim_trimmed_curve *keytrim_result_curve(const keytrim_result *result, size_t index) {
    return result && index < result->curve_count ? &result->curves[index] : NULL;
}
