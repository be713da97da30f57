/* Removes the keys inside a run of equal values, where the tangents keep the curve flat. */
#include "reduce/curves/flat_keys.h"

#include <assert.h>
#include <math.h>

static bool is_flat(double slope, double flat_slope) {
    return slope == 0 || !isfinite(slope) || fabs(slope) < flat_slope;
}

/* How far a slope moves its Bezier handle in value, for each second of the segment. */
static double handle_height(const float *slopes, const float *weights, size_t at) {
    return fabs(slopes[at] * (weights ? kt_weight(weights[at]) : 1.0 / 3));
}

unsigned kt_flat_component_obstacle(const kt_curve *curve, uint32_t from, uint32_t to,
                                    uint32_t component, kt_flat_rule rule) {
    assert(from < to && to < curve->count);
    const size_t a = (size_t)from * curve->width + component;
    const size_t b = (size_t)to * curve->width + component;
    if (!is_flat(curve->out_slopes[a], rule.flat_slope) ||
        !is_flat(curve->in_slopes[b], rule.flat_slope)) {
        return KT_STAYS_SLOPE;
    }
    /* Two handles of height 1 raise the middle of a segment by 0.75. */
    const double span = 0.75 * ((double)curve->times[to] - curve->times[from]);
    const bool bulges =
        isfinite(curve->out_slopes[a]) && isfinite(curve->in_slopes[b]) &&
        !(span * handle_height(curve->out_slopes, curve->out_weights, a) <= rule.bulge &&
          span * handle_height(curve->in_slopes, curve->in_weights, b) <= rule.bulge);
    return bulges ? KT_STAYS_BULGE : 0;
}

unsigned kt_flat_obstacle(const kt_curve *curve, uint32_t from, uint32_t to, kt_flat_rule rule) {
    unsigned obstacles = 0;
    for (uint32_t c = 0; curve->in_slopes && c < curve->width; c++) {
        obstacles |= kt_flat_component_obstacle(curve, from, to, c, rule);
    }
    return obstacles & KT_STAYS_SLOPE ? KT_STAYS_SLOPE : obstacles;
}

bool kt_curve_is_constant(const kt_curve *curve) {
    for (uint32_t i = 1; i < curve->count; i++) {
        if (!kt_curve_repeats(curve, i - 1, i) ||
            kt_flat_obstacle(curve, i - 1, i, KT_EXACTLY_FLAT)) {
            return false;
        }
    }
    return true;
}

static bool plays_nan(const kt_curve *curve, size_t from, size_t to, uint32_t component) {
    const float out_slope = curve->out_slopes[from * curve->width + component];
    const float in_slope = curve->in_slopes[to * curve->width + component];
    return !isinf(out_slope) && !isinf(in_slope) && (isnan(out_slope) || isnan(in_slope));
}

static bool spreads_nan(const kt_curve *curve, uint32_t from, uint32_t key, uint32_t to) {
    for (uint32_t c = 0; curve->in_slopes && c < curve->width; c++) {
        if (plays_nan(curve, from, to, c) &&
            !(plays_nan(curve, from, key, c) && plays_nan(curve, key, to, c))) {
            return true;
        }
    }
    return false;
}

static bool repeats_both(const kt_curve *curve, uint32_t from, uint32_t key, uint32_t to) {
    return kt_curve_repeats(curve, key, to) && kt_curve_repeats(curve, from, key);
}

/* What keeps `key`, which repeats the value of `from` and `to`, from going; 0 if nothing does. */
static unsigned middle_obstacle(const kt_curve_edit *edit, uint32_t from, uint32_t key, uint32_t to,
                                kt_flat_rule rule) {
    const kt_curve *curve = &edit->curve;
    const unsigned obstacles = kt_flat_obstacle(curve, from, key, rule) |
                               kt_flat_obstacle(curve, key, to, rule) |
                               kt_flat_obstacle(curve, from, to, rule);
    if (obstacles) {
        return obstacles & KT_STAYS_SLOPE ? KT_STAYS_SLOPE : obstacles;
    }
    if (spreads_nan(curve, from, key, to)) {
        return KT_STAYS_NAN;
    }
    return edit->flags[key] & KT_KEY_PINNED ? KT_STAYS_PINNED : 0;
}

void kt_flat_drop_middle(kt_curve_edit *edit, kt_flat_rule rule, kt_arena *arena) {
    const kt_curve *curve = &edit->curve;
    uint32_t *kept = kt_alloc(arena, curve->count, sizeof *kept);
    /* Each key is tested against the neighbours that survive, so a second pass finds nothing. */
    uint32_t count = 0;
    for (uint32_t key = 0; key < curve->count; key++) {
        while (count > 1 && repeats_both(curve, kept[count - 2], kept[count - 1], key) &&
               !middle_obstacle(edit, kept[count - 2], kept[count - 1], key, rule)) {
            count--;
        }
        kept[count++] = key;
    }
    if (count < curve->count) {
        kt_key *keys = kt_alloc(arena, count, sizeof *keys);
        for (uint32_t i = 0; i < count; i++) {
            keys[i] = kt_edit_key(edit, kept[i]);
        }
        kt_edit_set_keys(edit, keys, count, arena);
        kt_release(arena, keys);
    }
    kt_release(arena, kept);
}

unsigned kt_flat_explain_middle(const kt_curve_edit *edit, kt_flat_rule rule) {
    unsigned reasons = 0;
    for (uint32_t key = 1; key + 1 < edit->curve.count; key++) {
        if (repeats_both(&edit->curve, key - 1, key, key + 1)) {
            const unsigned obstacle = middle_obstacle(edit, key - 1, key, key + 1, rule);
            reasons |= obstacle ? obstacle : KT_STAYS_TOLERANCE;
        }
    }
    return reasons;
}

bool kt_flat_may_bulge(const kt_curve *curve, double flat_slope) {
    for (size_t key = 1; curve->in_slopes && key < curve->count; key++) {
        for (uint32_t c = 0; c < curve->width; c++) {
            const size_t b = key * curve->width + c;
            const size_t a = b - curve->width;
            const double out_slope = fabsf(curve->out_slopes[a]);
            const double in_slope = fabsf(curve->in_slopes[b]);
            if (((out_slope > 0 && out_slope < flat_slope) ||
                 (in_slope > 0 && in_slope < flat_slope)) &&
                kt_curve_repeats(curve, key - 1, key)) {
                return true;
            }
        }
    }
    return false;
}
