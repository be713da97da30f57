/* Between two neighbouring key times of any of the curves, the error is smooth. So each such
 * interval is sampled, and a sample that tops its neighbours is followed up to its peak. */
#include "measure/curve_error.h"

#include "anim/math.h"

enum {
    PLAIN_STEPS = 8,
    WEIGHTED_STEPS = 32, /* weights can squeeze a segment's motion into a small part of its time */
    WRAP_STEPS = 512,    /* intervals over the whole time, where a curve repeats itself */
    CLIMBS = 14          /* golden sections, which leave about 0.0001% of a peak unseen */
};

/* ---- Metrics */

static double total(kt_components v) {
    return v[0] + v[1] + v[2] + v[3];
}

static double quaternion_angle(kt_components p, kt_components q) {
    p /= sqrt(total(p * p));
    q /= sqrt(total(q * q));
    const double near = total((p - q) * (p - q));
    const double far = total((p + q) * (p + q));
    return isnan(near) ? INFINITY : 2 * sqrt(kt_angle2_of_chord(fmin(near, far))) / KT_DEGREE;
}

/* By version, `values` are those that play and `orders` those of Euler angles. */
static double distance(kt_curve_metric metric, kt_components *values, const char *const *orders) {
    double largest = 0;
    double sum = 0;
    double squares = 0;
    for (int c = 0; c < KT_CURVE_WIDTH; c++) {
        const double p = values[0][c];
        const double q = values[1][c];
        const double size = p == q || (isnan(p) && isnan(q)) ? 0 : fabs(q - p);
        largest = size > largest ? size : largest;
        sum += size;
        squares += size * size;
    }
    if (!isfinite(sum)) {
        return INFINITY;
    }
    switch (metric) {
    case KT_METRIC_COMPONENT:
        return largest;
    case KT_METRIC_LENGTH:
        return sqrt(squares);
    case KT_METRIC_SUM:
        return sum;
    case KT_METRIC_TOGGLE:
        return (values[0][0] == 0) != (values[1][0] == 0);
    case KT_METRIC_OBJECT:
        return sum > 0;
    default:
        break;
    }
    if (sum == 0 && (metric == KT_METRIC_QUATERNION || orders[0] == orders[1])) {
        return 0;
    }
    for (int side = 0; metric == KT_METRIC_EULER && side < 2; side++) {
        const double angles[] = {values[side][0], values[side][1], values[side][2]};
        kt_euler_to_quaternion(angles, orders[side], (double *)&values[side]);
    }
    return quaternion_angle(values[0], values[1]);
}

/* ---- Playing all the curves forward together */

typedef struct player {
    kt_curve_player playing;
    int side; /* 0 before, 1 after */
    int component;
    uint32_t next; /* the first key after the current interval's start */
} player;

typedef struct walk {
    kt_curve_metric metric;
    const char *orders[2];
    player players[2 * KT_CURVE_WIDTH];
    int player_count;
    kt_curve_peak peak;
} walk;

/* Moves a player on to `time`, and returns how long it then plays smoothly. */
static double advance(player *self, double time, double wrap_step) {
    const kt_curve *curve = self->playing.curve;
    while (self->next < curve->count && curve->times[self->next] <= time) {
        self->next++;
    }
    const double until = self->next < curve->count ? curve->times[self->next] : INFINITY;
    const bool inside = self->next > 0 && self->next < curve->count;
    const keytrim_wrap wrap = self->next ? curve->post_wrap : curve->pre_wrap;
    const bool repeats = !inside && wrap != KEYTRIM_WRAP_CLAMP && time + wrap_step > time;
    return repeats ? fmin(until, time + wrap_step) : until;
}

static kt_curve_peak sample_at(walk *state, double time) {
    kt_components values[2] = {{0}, {0}};
    for (player *self = state->players; self != state->players + state->player_count; self++) {
        const kt_components played = kt_curve_at(&self->playing, time);
        if (self->component) {
            values[self->side][self->component] = played[0];
        } else {
            values[self->side] = played;
        }
    }
    return (kt_curve_peak){distance(state->metric, values, state->orders), time};
}

static kt_curve_peak higher(kt_curve_peak a, kt_curve_peak b) {
    return b.error > a.error ? b : a;
}

/* Golden-section search for the one peak between two times. */
static kt_curve_peak climb(walk *state, double low, double high) {
    const double golden = 0.6180339887498949;
    kt_curve_peak left = sample_at(state, high - golden * (high - low));
    kt_curve_peak right = sample_at(state, low + golden * (high - low));
    for (int i = 0; i < CLIMBS; i++) {
        if (left.error < right.error) {
            low = left.time;
            left = right;
            right = sample_at(state, low + golden * (high - low));
        } else {
            high = right.time;
            right = left;
            left = sample_at(state, high - golden * (high - low));
        }
    }
    return higher(left, right);
}

/* The last sample lies just before `end`, where a step has not been taken yet. */
static kt_curve_peak interval_peak(walk *state, double start, double end) {
    int steps = end > start ? PLAIN_STEPS : 0;
    kt_curve_peak samples[WEIGHTED_STEPS + 1];
    kt_curve_peak peak = samples[0] = sample_at(state, start);
    const kt_curve_peak last = sample_at(state, nextafter(end, start));
    for (int i = 0; steps && i < state->player_count; i++) {
        steps = state->players[i].playing.segment.weighted ? WEIGHTED_STEPS : steps;
    }
    for (int i = 1; i <= steps; i++) {
        samples[i] = i < steps ? sample_at(state, start + (end - start) * i / steps) : last;
        peak = higher(peak, samples[i]);
    }
    /* Eight steps miss less than a fifth of a cubic's peak, so lower samples cannot set a
     * record. */
    const double worthwhile = 0.8 * higher(peak, state->peak).error;
    for (int i = 0; steps && i <= steps; i++) {
        const kt_curve_peak *left = &samples[i ? i - 1 : i];
        const kt_curve_peak *right = &samples[i < steps ? i + 1 : i];
        const double error = samples[i].error;
        if (error > worthwhile && (!i || error > left->error) && error >= right->error) {
            peak = higher(peak, climb(state, left->time, right->time));
        }
    }
    return peak;
}

kt_curve_peak kt_curve_error_between(const kt_curve_pair *pair, double start, double end) {
    assert(start <= end);
    walk state = {.metric = pair->metric, .peak = {0, start}};
    for (int i = 0; i < 2 * KT_CURVE_WIDTH; i++) {
        const kt_curve *curve = (i % 2 ? pair->after : pair->before)[i / 2];
        if (curve) {
            state.orders[i % 2] = state.player_count < 2 ? curve->euler_order : state.orders[i % 2];
            state.players[state.player_count++] =
                (player){{.curve = curve}, i % 2, i / 2, kt_curve_find(curve, start)};
        }
    }
    /* The last interval is the moment `end`. */
    for (double time = start;;) {
        double until = end;
        for (int i = 0; i < state.player_count; i++) {
            until = fmin(until, advance(&state.players[i], time, (end - start) / WRAP_STEPS));
        }
        const kt_curve_peak peak = interval_peak(&state, time, until);
        state.peak = higher(state.peak, peak);
        for (int i = 0; i < state.player_count; i += 2) {
            const uint32_t key = state.players[i].next - (state.players[i].next > 0);
            float *errors = pair->errors[state.players[i].component];
            if (errors) {
                errors[key] = fmaxf(errors[key], (float)peak.error);
            }
        }
        if (time >= end) {
            return state.peak;
        }
        time = until;
    }
}

kt_curve_peak kt_curve_error_all(const kt_curve_pair *pair, double length) {
    double start = 0;
    double end = isfinite(length) ? fmax(length, 0) : 0;
    for (int i = 0; i < 2 * KT_CURVE_WIDTH; i++) {
        const kt_curve *curve = (i % 2 ? pair->after : pair->before)[i / 2];
        if (curve) {
            start = fmin(start, curve->times[0]);
            end = fmax(end, curve->times[curve->count - 1]);
        }
    }
    return kt_curve_error_between(pair, start, end);
}
