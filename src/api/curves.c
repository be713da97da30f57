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

static kt_curve read_keys(kt_arena *arena, const keytrim_curve *given) {
    kt_curve curve = {.width = given->width,
                      .kind = given->kind,
                      .pre_wrap = given->pre_wrap,
                      .post_wrap = given->post_wrap};
    kt_key *keys = kt_alloc(arena, given->key_count, sizeof *keys);
    int64_t objects[2] = {0};
    float run = 0; /* the rules only ask whether neighbours name the same object */
    for (size_t i = 0; i < given->key_count; i++) {
        if (given->kind == KEYTRIM_CURVE_REFERENCE) {
            read_item(given, given->objects, i, sizeof *objects, &objects[i % 2]);
            run += i && objects[0] != objects[1] ? 1.0F : 0.0F;
            keys[i] = (kt_key){.value = {run}};
        } else {
            keys[i] = read_hermite_key(given, i);
        }
        read_item(given, given->times, i, sizeof(float), &keys[i].time);
    }
    kt_curve_set_keys(&curve, keys, (uint32_t)given->key_count, arena);
    kt_release(arena, keys);
    if (curve.kind == KEYTRIM_CURVE_AUTO) {
        curve.kind =
            given->attribute ? kt_attribute_kind(given->attribute, &curve) : KEYTRIM_CURVE_FLOAT;
    }
    return curve;
}

static void read_curve(kt_job *job, const keytrim_curve *given, kt_curve_clip *clip) {
    char place[40];
    (void)snprintf(place, sizeof place, "curves[%zu]", clip->plan.curve_count);
    kt_check_struct(job, given, sizeof *given, place);
    keytrim_curve curve = *given;
    curve.width = curve.width ? curve.width : 1;
    const char *cause = why_invalid(&curve);
    if (cause) {
        kt_refuse(job->error, KEYTRIM_ERROR_ARGUMENT, "%s: %s", place, cause);
    }
    if (curve.key_count > KT_CURVE_KEYS) {
        kt_refuse(job->error, KEYTRIM_ERROR_LIMIT, "%s: more than %d keys", place, KT_CURVE_KEYS);
    }
    const char *attribute = curve.attribute ? curve.attribute : "";
    const kt_curve_label label = {"", curve.path ? curve.path : "", attribute,
                                  .muscle_degrees = kt_muscle_degrees(attribute)};
    const kt_curve keys = read_keys(job->arena, &curve);
    kt_curve_clip_add(clip, label, &keys)->copies = KT_COPY_RUNTIME;
}

/* The clip has room for one more curve for every three. */
static kt_curve_clip read_clip(kt_call *call, const keytrim_curve_clip *given) {
    kt_job *job = &call->job;
    kt_check_struct(job, given, sizeof *given, "clip");
    if (given->curve_count && !given->curves) {
        kt_refuse(job->error, KEYTRIM_ERROR_ARGUMENT, "clip: curves is NULL");
    }
    if (!isfinite(given->sample_rate) || given->sample_rate < 0) {
        kt_refuse(job->error, KEYTRIM_ERROR_ARGUMENT,
                  "clip: sample_rate must be finite and not negative");
    }
    const size_t count = given->curve_count;
    kt_curve_clip clip = kt_curve_clip_start(
        job->arena, &call->options, given->name && *given->name ? given->name : "#0",
        count < SIZE_MAX / 2 ? count + count / 3 : count,
        1 / (given->sample_rate > 0 ? given->sample_rate : 60));
    for (size_t i = 0; i < count; i++) {
        read_curve(job, &given->curves[i], &clip);
    }
    return clip;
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

/* The caller's curves are the clip's first `count`. */
static void publish(const kt_curve_clip *clip, size_t count, keytrim_result *result) {
    kt_outcome *outcome = &result->outcome;
    result->curves = kt_alloc(&result->arena, count, sizeof *result->curves);
    result->curve_count = count;
    outcome->before = outcome->after = (keytrim_weight){.tracks = count};
    for (size_t i = 0; i < count; i++) {
        const kt_curve_work *work = &clip->plan.curves[i];
        result->curves[i] = publish_curve(&work->after, clip->labels[i].group);
        outcome->before.keys += work->before.count;
        outcome->after.keys += work->after.curve.count;
    }
    outcome->clips->keys_before = outcome->before.keys;
    outcome->clips->keys_after = outcome->after.keys;
}

/* ---- On a rig. Unity's editor gives each component of a transform as a curve of its own. Posing
 * needs whole values, so those are made from the components, which then follow them as the editor's
 * copies. */

enum { PATHS = KT_PATH_SCALE + 1 };

/* The curves of one node's position, rotation or scale. */
typedef struct components {
    size_t curves[KT_CURVE_WIDTH];
    unsigned axes; /* a bit for each that is there */
    keytrim_curve_kind kind;
    bool spoilt; /* one is there twice, or cannot be joined */
} components;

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

/* Adds a curve for a node's position, rotation or scale, if that has all its components once. The
 * node passes from them to it. */
static void join(kt_arena *arena, const components *set, uint32_t *nodes, kt_curve_clip *clip) {
    const kt_curve empty = {.width = set->kind == KEYTRIM_CURVE_QUATERNION ? 4 : 3,
                            .kind = set->kind};
    if (set->spoilt || set->axes != (1U << empty.width) - 1) {
        return;
    }
    kt_curve_label label = clip->labels[set->curves[0]];
    label.attribute =
        kt_copy_text(arena, label.attribute, kt_attribute_stem(label.attribute, &(int){0}));
    nodes[clip->plan.curve_count] = nodes[set->curves[0]];
    kt_curve_work *whole = kt_curve_clip_add(clip, label, &empty);
    whole->copies = KT_COPY_RUNTIME;
    whole->has_copies = true;
    kt_curve_edit parts[KT_CURVE_WIDTH];
    kt_sample_times runs[KT_CURVE_WIDTH];
    for (uint32_t axis = 0; axis < empty.width; axis++) {
        kt_curve_work *copy = &clip->plan.curves[set->curves[axis]];
        *copy = (kt_curve_work){
            .before = copy->before, .copies = KT_COPY_EDITOR, .source = whole, .axis = axis};
        whole->fixed_until = fmaxf(whole->fixed_until, copy->before.times[0]);
        parts[axis] = kt_edit_start(&copy->before, arena);
        runs[axis] = (kt_sample_times){copy->before.times, copy->before.count};
        nodes[set->curves[axis]] = KT_NO_NODE;
    }
    kt_sample_times times;
    kt_sample_times_merge(arena, runs, empty.width, &times);
    whole->before = kt_copy_join(parts, empty, times, arena).curve;
}

static void add_rig(kt_call *call, const kt_rig *rig, const uint32_t *given, kt_curve_clip *clip) {
    kt_arena *arena = call->job.arena;
    const size_t count = clip->plan.curve_count;
    uint32_t *nodes = kt_alloc(arena, count + count / 3, sizeof *nodes);
    components *sets = kt_alloc_zeroed(arena, rig->node_count, PATHS * sizeof *sets);
    for (size_t i = 0; i < count; i++) {
        nodes[i] = given[i];
        if (nodes[i] != KT_NO_NODE) {
            add_component(clip, i, sets + (size_t)nodes[i] * PATHS);
        }
    }
    for (size_t s = 0; s < (size_t)rig->node_count * PATHS; s++) {
        join(arena, &sets[s], nodes, clip);
    }
    kt_curve_clip_add_rig(&call->job, &call->result->rules, "the rig", rig, nodes,
                          kt_alloc_zeroed(arena, rig->node_count, sizeof(bool)), clip);
}

/* ---- The two functions */

typedef struct request {
    const keytrim_curve_clip *clip;
    bool on_rig;
    const keytrim_rig *rig;
    const uint32_t *curve_nodes;
} request;

static void trim(kt_call *call, void *arguments) {
    const request *given = arguments;
    kt_job *job = &call->job;
    kt_rules *rules = &call->result->rules;
    if (given->on_rig && (call->options.max_size || call->options.max_gzip)) {
        kt_refuse(job->error, KEYTRIM_ERROR_ARGUMENT,
                  "options: max_size and max_gzip are only for files");
    }
    const kt_rig rig = given->on_rig ? kt_read_array_rig(job, given->rig) : (kt_rig){0};
    kt_curve_clip clip = read_clip(call, given->clip);
    const size_t count = clip.plan.curve_count;
    for (size_t i = 0; given->on_rig && i < count; i++) {
        if (!given->curve_nodes) {
            kt_refuse(job->error, KEYTRIM_ERROR_ARGUMENT, "curve_nodes: is NULL");
        }
        if (given->curve_nodes[i] != KEYTRIM_NO_NODE && given->curve_nodes[i] >= rig.node_count) {
            kt_refuse(job->error, KEYTRIM_ERROR_ARGUMENT, "curve_nodes[%zu]: no such node", i);
        }
    }
    const bool chosen = kt_rules_choose_clip(rules, clip.name);
    if (chosen && given->on_rig && kt_has_world_tolerance(&call->options)) {
        add_rig(call, &rig, given->curve_nodes, &clip);
    }
    if (chosen) {
        kt_curve_clip_plan(job, rules, false, &clip);
    }
    for (size_t i = 0; !chosen && i < count; i++) {
        clip.plan.curves[i].after = kt_edit_start(&clip.plan.curves[i].before, job->arena);
    }
    kt_rules_check(job, rules);
    kt_curve_clips_run(job, &clip, chosen, false);
    kt_curve_clips_describe(job, &clip, 1, &call->result->outcome);
    kt_curve_clip_warn(job, &clip);
    publish(&clip, count, call->result);
}

keytrim_status keytrim_trim_curves(const keytrim_curve_clip *clip, const keytrim_options *options,
                                   keytrim_result **result, keytrim_error *error) {
    return kt_call_run(trim, &(request){.clip = clip}, options, result, error);
}

keytrim_status keytrim_trim_rig_curves(const keytrim_rig *rig, const keytrim_curve_clip *clip,
                                       const uint32_t *curve_nodes, const keytrim_options *options,
                                       keytrim_result **result, keytrim_error *error) {
    return kt_call_run(trim, &(request){clip, true, rig, curve_nodes}, options, result, error);
}

const keytrim_trimmed_curve *keytrim_result_curve(const keytrim_result *result, size_t index) {
    return result && index < result->curve_count ? &result->curves[index] : NULL;
}
