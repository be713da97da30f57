/* Finds a curve's holds component by component, since the editor shows each as a curve of its own,
 * and judges a new segment by them. */
#include "reduce/curves/shape.h"

#include <assert.h>
#include <math.h>

#include "anim/math.h"
#include "reduce/curves/flat_keys.h"

/* Equal keys over a shorter time are seldom meant, and each hold can cost two keys. A quarter of a
 * second, less the rounding of key times. */
static const double shortest_hold = 0.2499;

/* Exporters leave flicker of this size between holds. Calling it motion would keep its keys. */
static const double hold_noise = 1e-5;

/* The least dot product of neighbouring quaternion keys: about 177 degrees apart. From 180 on,
 * Unity's EnsureQuaternionContinuity negates a key, and the rotation goes the other way round. */
static const double least_agreement = 0.025;

static bool is_still(const kt_key *from, const kt_key *to, uint32_t c) {
    return from->value[c] == to->value[c] && (isinf(from->out_slope[c]) || isinf(to->in_slope[c]));
}

/* Time runs backward under some weights outside 0 to 1, and what Unity then plays is unknown. */
static bool is_smooth(const kt_key *from, const kt_key *to, uint32_t c) {
    return isfinite(from->out_slope[c]) && isfinite(to->in_slope[c]) && from->out_weight[c] >= 0 &&
           from->out_weight[c] <= 1 && to->in_weight[c] >= 0 && to->in_weight[c] <= 1;
}

bool kt_segment_is_fixed(const kt_curve *curve, uint32_t index) {
    const kt_key from = kt_curve_key(curve, index);
    const kt_key to = kt_curve_key(curve, index + 1);
    for (uint32_t c = 0; c < curve->width; c++) {
        if (!isfinite((double)from.value[c] + to.value[c]) ||
            !(is_smooth(&from, &to, c) || is_still(&from, &to, c))) {
            return true;
        }
    }
    return false;
}

/* Whether the lossless rules, at their default, call one component of a segment flat. */
static bool is_flat(const kt_curve *curve, uint32_t index, uint32_t c) {
    const size_t at = (size_t)index * curve->width + c;
    return curve->values[at] == curve->values[at + curve->width] &&
           !kt_flat_component_obstacle(curve, index, index + 1, c, (kt_flat_rule){1e-4, 5e-5});
}

/* A scale of 0, a step between equal values, and a component that never moves, such as the depth of
 * a sprite, hold however short they are. */
static void mark_holds(const kt_shape *shape, uint32_t c) {
    const kt_curve *curve = &shape->curve;
    for (uint32_t first = 0, last = 0; first + 1 < curve->count; first = ++last) {
        while (last + 1 < curve->count && is_flat(curve, last, c)) {
            last++;
        }
        const bool holds = (double)curve->times[last] - curve->times[first] >= shortest_hold ||
                           last - first + 1 == curve->count ||
                           (curve->kind == KEYTRIM_CURVE_SCALE &&
                            curve->values[(size_t)first * curve->width + c] == 0);
        for (uint32_t i = first; i < last; i++) {
            const size_t at = (size_t)i * curve->width + c;
            if (holds || isinf(curve->out_slopes[at]) ||
                isinf(curve->in_slopes[at + curve->width])) {
                shape->segments[i] = (uint8_t)(shape->segments[i] | 1U << c);
            }
        }
    }
}

/* Fixes the keys at which a scale reaches or leaves 0, and the segments that cross it. */
static void mark_zeros(const kt_shape *shape, uint32_t c, uint8_t *flags) {
    const kt_curve *curve = &shape->curve;
    for (uint32_t i = 0; i + 1 < curve->count; i++) {
        const double from = curve->values[(size_t)i * curve->width + c];
        const double to = curve->values[(size_t)(i + 1) * curve->width + c];
        if (from * to < 0 || (from == 0 && to == 0 && !(shape->segments[i] >> c & 1))) {
            shape->segments[i] |= KT_SEGMENT_FIXED;
        } else if ((from == 0) != (to == 0)) {
            flags[i + (to == 0)] |= KT_KEY_FIXED;
        }
    }
}

static bool turns_briefly(const kt_curve *curve, const float *from, const float *to) {
    return curve->kind != KEYTRIM_CURVE_QUATERNION || curve->width < 4 ||
           kt_quaternion_dot(from, to) > least_agreement;
}

bool kt_shape_find(const kt_curve_edit *edit, kt_arena *arena, kt_shape *shape) {
    const kt_curve *curve = &edit->curve;
    assert(kt_curve_is_ordered(curve) && curve->kind != KEYTRIM_CURVE_REFERENCE);
    *shape = (kt_shape){*curve, kt_alloc_zeroed(arena, curve->count, sizeof *shape->segments)};
    if (!shape->segments) {
        return false;
    }
    for (uint32_t c = 0; c < curve->width; c++) {
        mark_holds(shape, c);
        if (curve->kind == KEYTRIM_CURVE_SCALE) {
            mark_zeros(shape, c, edit->flags);
        }
    }
    for (uint32_t i = 0; i + 1 < curve->count; i++) {
        const float *value = curve->values + (size_t)i * curve->width;
        if (shape->segments[i] & KT_SEGMENT_FIXED || kt_segment_is_fixed(curve, i) ||
            !turns_briefly(curve, value, value + curve->width)) {
            shape->segments[i] |= KT_SEGMENT_FIXED;
            edit->flags[i] |= KT_KEY_FIXED;
            edit->flags[i + 1] |= KT_KEY_FIXED;
        }
    }
    return true;
}

void kt_shape_locate(const kt_shape *shape, const kt_key *span, uint32_t *from, uint32_t *to) {
    const kt_curve *curve = &shape->curve;
    *from = kt_curve_find(curve, span[0].time);
    *to = kt_curve_find(curve, span[1].time);
    *to += *to + 1 < curve->count && curve->times[*to] < span[1].time;
}

unsigned kt_shape_between(const kt_shape *shape, uint32_t from, uint32_t to) {
    assert(from < to && to < shape->curve.count);
    unsigned bits = 0;
    for (uint32_t i = from; i < to; i++) {
        bits |= shape->segments[i];
    }
    return bits;
}

/* The side of 0 on which a scale stays between two keys; 0 for another kind of curve. */
static float side_of(const kt_shape *shape, uint32_t from, uint32_t to, uint32_t c) {
    const kt_curve *curve = &shape->curve;
    if (curve->kind != KEYTRIM_CURVE_SCALE) {
        return 0;
    }
    const float *values = curve->values + c;
    return values[(size_t)from * curve->width] + values[(size_t)to * curve->width] < 0 ? -1 : 1;
}

void kt_shape_correct(const kt_shape *shape, uint32_t from, uint32_t to, kt_key *start,
                      kt_key *end) {
    const unsigned held = kt_shape_between(shape, from, to);
    /* A slope of this much for each unit of value brings a control point nearly to 0. */
    const float per_value = 2.999F / (end->time - start->time);
    for (uint32_t c = 0; c < shape->curve.width; c++) {
        const float side = side_of(shape, from, to, c);
        const float steepest = per_value * side;
        if (held >> c & 1) {
            start->out_slope[c] = end->in_slope[c] = 0;
        } else if (side != 0) {
            const float fall = fminf(-side * start->out_slope[c], steepest * start->value[c]);
            const float rise = fminf(side * end->in_slope[c], steepest * end->value[c]);
            start->out_slope[c] = -side * fall + 0.0F;
            end->in_slope[c] = side * rise + 0.0F;
        }
    }
}

bool kt_shape_allows(const kt_shape *shape, uint32_t from, uint32_t to, const kt_key *start,
                     const kt_key *end) {
    const kt_curve *curve = &shape->curve;
    const unsigned held = kt_shape_between(shape, from, to);
    assert(!(held & KT_SEGMENT_FIXED));
    kt_segment span;
    kt_segment_between(&span, start, end, curve->width);
    for (uint32_t c = 0; c < curve->width; c++) {
        const float side = side_of(shape, from, to, c);
        bool allowed = is_smooth(start, end, c) || is_still(start, end, c);
        /* A Bezier curve lies between its control points. */
        for (int i = 0; i < 4; i++) {
            const double point = span.points[c][i];
            allowed = allowed && side * point >= 0 &&
                      !(held >> c & 1 && fabs(point - start->value[c]) > hold_noise);
        }
        if (!allowed) {
            return false;
        }
    }
    return turns_briefly(curve, start->value, end->value);
}
