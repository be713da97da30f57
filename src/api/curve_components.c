/* Sorts scalar curves by node, part of the transform and axis, and joins the complete sets. */
#include "api/curve_components.h"

#include <string.h>

#include "reduce/curves/copies.h"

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

bool kt_join_components(kt_job *job, uint32_t node_count, kt_curve_clip *clip, uint32_t **nodes) {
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
