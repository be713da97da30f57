/* Finds a curve's holds component by component, since the editor shows each as a curve of its own,
 * and judges a new segment by them. */
#include "reduce/curves/shape.h"

#include "anim/intent.h"
#include "anim/math.h"
#include "reduce/curves/flat_keys.h"

/* Exporters leave flicker of this size between holds. Calling it motion would keep its keys. */
static const double hold_noise = 1e-5;

/* The least dot product of neighbouring quaternion keys: about 177 degrees apart. From 180 on,
 * Unity's EnsureQuaternionContinuity negates a key, and the rotation goes the other way round. */
static const double least_agreement = 0.025;

/* Slopes that differ by less than this share of a curve's steepest look like one. */
static const float least_corner = 0.01F;

static bool is_still(const kt_key *from, const kt_key *to, uint32_t c) {
    return from->value[c] == to->value[c] && (isinf(from->out_slope[c]) || isinf(to->in_slope[c]));
}

/* Time runs backward under some weights outside 0 to 1, and what Unity then plays is unknown. */
static bool is_plain(const kt_key *from, const kt_key *to, uint32_t c) {
    return isfinite(from->out_slope[c]) && isfinite(to->in_slope[c]) && from->out_weight[c] >= 0 &&
           from->out_weight[c] <= 1 && to->in_weight[c] >= 0 && to->in_weight[c] <= 1;
}

bool kt_segment_is_fixed(const kt_curve *curve, uint32_t index) {
    const kt_key from = kt_curve_key(curve, index);
    const kt_key to = kt_curve_key(curve, index + 1);
    for (uint32_t c = 0; c < curve->width; c++) {
        if (!isfinite((double)from.value[c] + to.value[c]) ||
            !(is_plain(&from, &to, c) || is_still(&from, &to, c))) {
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
        const bool holds = (double)curve->times[last] - curve->times[first] >= KT_HOLD_SECONDS ||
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

static void find_range(kt_shape *shape, uint32_t c) {
    const kt_curve *curve = &shape->curve;
    shape->low[c] = INFINITY;
    shape->high[c] = -INFINITY;
    for (size_t at = c; at < (size_t)curve->count * curve->width; at += curve->width) {
        const float value = curve->values[at];
        const float corner = least_corner * fabsf(curve->out_slopes[at]);
        shape->low[c] = value < shape->low[c] ? value : shape->low[c];
        shape->high[c] = value > shape->high[c] ? value : shape->high[c];
        shape->corner = corner > shape->corner && isfinite(corner) ? corner : shape->corner;
    }
    shape->largest = fmaxf(shape->largest, fmaxf(-shape->low[c], shape->high[c]));
}

static bool turns_briefly(const kt_shape *shape, const float *from, const float *to) {
    return shape->curve.kind != KEYTRIM_CURVE_QUATERNION || shape->components != 15 ||
           kt_quaternion_dot(from, to) > least_agreement;
}

kt_shape kt_shape_find(const kt_curve_edit *edit, kt_arena *arena) {
    const kt_curve *curve = &edit->curve;
    assert(kt_curve_is_ordered(curve) && curve->kind != KEYTRIM_CURVE_REFERENCE);
    kt_shape shape = {.curve = *curve,
                      .segments = kt_alloc_zeroed(arena, curve->count, sizeof *shape.segments),
                      .components = (1U << curve->width) - 1};
    for (uint32_t c = 0; c < curve->width; c++) {
        find_range(&shape, c);
        mark_holds(&shape, c);
        if (curve->kind == KEYTRIM_CURVE_SCALE) {
            mark_zeros(&shape, c, edit->flags);
        }
    }
    for (uint32_t i = 0; i + 1 < curve->count; i++) {
        const float *value = curve->values + (size_t)i * curve->width;
        if (shape.segments[i] & KT_SEGMENT_FIXED || kt_segment_is_fixed(curve, i) ||
            !turns_briefly(&shape, value, value + curve->width)) {
            shape.segments[i] |= KT_SEGMENT_FIXED;
            edit->flags[i] |= KT_KEY_FIXED;
            edit->flags[i + 1] |= KT_KEY_FIXED;
        }
    }
    return shape;
}

unsigned kt_shape_corners(const kt_shape *shape, const kt_key *key) {
    unsigned bits = 0;
    for (uint32_t c = 0; c < shape->curve.width; c++) {
        bits |= fabsf(key->in_slope[c] - key->out_slope[c]) <= shape->corner ? 0 : 1U << c;
    }
    return bits;
}

/* The two ends count as smooth where a loop would join them so, or might: at one value or speed. */
uint8_t kt_shape_smooth(const kt_shape *shape, uint32_t key, float time) {
    const kt_curve *curve = &shape->curve;
    const size_t last = curve->count - 1;
    const bool at_key = curve->times[key] == time;
    const bool seam = at_key && (key == 0 || key == last);
    const float *in = curve->in_slopes + (seam ? last : key) * curve->width;
    const float *out = curve->out_slopes + (size_t)(seam ? 0 : key) * curve->width;
    unsigned bits = 0;
    for (uint32_t c = 0; c < shape->curve.width; c++) {
        const bool closes = seam && isfinite(in[c] + out[c]) &&
                            fabsf(kt_shape_value(shape, 0, c) - kt_shape_value(shape, last, c)) <=
                                least_corner * (shape->high[c] - shape->low[c]);
        bits |= !at_key || closes || fabsf(in[c] - out[c]) <= shape->corner ? 1U << c : 0;
    }
    return (uint8_t)(bits & shape->components);
}

void kt_shape_clamp(const kt_shape *shape, kt_key *key) {
    for (uint32_t c = 0; c < shape->curve.width; c++) {
        const float value = key->value[c];
        key->value[c] = value < shape->low[c]    ? shape->low[c]
                        : value > shape->high[c] ? shape->high[c]
                                                 : value;
    }
}

/* The bits of all the segments between two keys. */
static unsigned bits_between(const kt_shape *shape, uint32_t from, uint32_t to) {
    assert(from < to && to < shape->curve.count);
    unsigned bits = 0;
    for (uint32_t i = from; i < to; i++) {
        bits |= shape->segments[i];
    }
    return bits;
}

/* The side of 0 on which a scale stays between two keys; 0 for another kind of curve. */
static float side_of(const kt_shape *shape, uint32_t from, uint32_t to, uint32_t c) {
    if (shape->curve.kind != KEYTRIM_CURVE_SCALE) {
        return 0;
    }
    return kt_shape_value(shape, from, c) + kt_shape_value(shape, to, c) < 0 ? -1 : 1;
}

void kt_shape_correct(const kt_shape *shape, uint32_t from, uint32_t to, kt_key *span) {
    const unsigned held = bits_between(shape, from, to);
    /* A slope of this much for each unit of value brings a control point nearly to 0. */
    const float per_value = 2.999F / (span[1].time - span[0].time);
    for (uint32_t c = 0; c < shape->curve.width; c++) {
        const float side = side_of(shape, from, to, c);
        const float steepest = per_value * side;
        if (held >> c & 1) {
            span[0].out_slope[c] = span[1].in_slope[c] = 0;
        } else if (side != 0) {
            const float fall = fminf(-side * span[0].out_slope[c], steepest * span[0].value[c]);
            const float rise = fminf(side * span[1].in_slope[c], steepest * span[1].value[c]);
            span[0].out_slope[c] = -side * fall + 0.0F;
            span[1].in_slope[c] = side * rise + 0.0F;
        }
    }
}

bool kt_shape_allows(const kt_shape *shape, uint32_t from, uint32_t to, const kt_key *span) {
    const unsigned bits = bits_between(shape, from, to);
    bool allowed = !(bits & KT_SEGMENT_FIXED) && turns_briefly(shape, span[0].value, span[1].value);
    kt_segment segment;
    kt_segment_between(&segment, span, span + 1, shape->curve.width);
    for (uint32_t c = 0; allowed && c < shape->curve.width; c++) {
        const float side = side_of(shape, from, to, c);
        const bool held = bits >> c & 1;
        if (!(shape->components >> c & 1)) {
            continue;
        }
        allowed = is_plain(span, span + 1, c) || is_still(span, span + 1, c);
        /* A Bezier curve lies between its control points. */
        for (int i = 0; allowed && i < 4; i++) {
            const double point = segment.points[i][c];
            allowed = side * point >= 0 && !(held && fabs(point - span->value[c]) > hold_noise);
        }
    }
    return allowed;
}
