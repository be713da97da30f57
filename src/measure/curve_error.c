/* Between two neighbouring key times of any of the curves, the error is smooth. So each such
 * interval is sampled, and a sample that tops its neighbours is followed up to its peak. */
#include "measure/curve_error.h"

#include <assert.h>
#include <string.h>

#include "anim/math.h"

enum {
    PLAIN_STEPS = 8,
    WEIGHTED_STEPS = 32, /* weights can squeeze a segment's motion into a small part of its time */
    WRAP_STEPS = 512,    /* intervals over the whole time, where a curve repeats itself */
    CLIMBS = 14          /* golden sections, which leave about 0.0001% of a peak unseen */
};

/* ---- Metrics */

static double quaternion_angle(const double *p, const double *q) {
    const double p_length = kt_curve_norm(KT_METRIC_LENGTH, p, 4);
    const double q_length = kt_curve_norm(KT_METRIC_LENGTH, q, 4);
    double near = 0;
    double far = 0;
    for (int c = 0; c < 4; c++) {
        const double a = p[c] / p_length;
        const double b = q[c] / q_length;
        near += (a - b) * (a - b);
        far += (a + b) * (a + b);
    }
    return isnan(near) ? INFINITY : 2 * sqrt(kt_angle2_of_chord(fmin(near, far))) / KT_DEGREE;
}

static const char *euler_order(const kt_curve_bundle *bundle) {
    for (int i = 0; i < KT_CURVE_WIDTH; i++) {
        if (bundle->curves[i]) {
            return bundle->curves[i]->euler_order;
        }
    }
    return NULL;
}

static double euler_angle(const kt_curve_pair *pair, const double *p, const double *q) {
    double turns[2][4];
    kt_euler_to_quaternion(p, euler_order(&pair->before), turns[0]);
    kt_euler_to_quaternion(q, euler_order(&pair->after), turns[1]);
    return quaternion_angle(turns[0], turns[1]);
}

static double distance(const kt_curve_pair *pair, const double *p, const double *q) {
    double difference[KT_CURVE_WIDTH];
    bool same = true;
    bool finite = true;
    for (int c = 0; c < KT_CURVE_WIDTH; c++) {
        difference[c] = p[c] == q[c] || (isnan(p[c]) && isnan(q[c])) ? 0 : q[c] - p[c];
        same = same && difference[c] == 0;
        finite = finite && isfinite(difference[c]);
    }
    if (!finite) {
        return INFINITY;
    }
    switch (pair->metric) {
    case KT_METRIC_QUATERNION:
        return same ? 0 : quaternion_angle(p, q);
    case KT_METRIC_EULER:
        same = same && euler_order(&pair->before) == euler_order(&pair->after);
        return same ? 0 : euler_angle(pair, p, q);
    case KT_METRIC_TOGGLE:
        return (p[0] == 0) != (q[0] == 0);
    case KT_METRIC_OBJECT:
        return !same;
    default:
        return kt_curve_norm(pair->metric, difference, KT_CURVE_WIDTH);
    }
}

void kt_bundle_sample(const kt_curve_bundle *bundle, double time, double *value) {
    memset(value, 0, KT_CURVE_WIDTH * sizeof *value);
    for (int i = 0; i < KT_CURVE_WIDTH; i++) {
        if (bundle->curves[i]) {
            kt_curve_sample(bundle->curves[i], time, value + i);
        }
    }
}

/* ---- Playing all the curves forward together */

typedef struct player {
    const kt_curve *curve;
    int side; /* 0 before, 1 after */
    int component;
    uint32_t next; /* the first key after the current interval's start */
    bool inside;   /* whether the interval lies between two keys, and `segment` is set */
    kt_segment segment;
} player;

typedef struct walk {
    const kt_curve_pair *pair;
    player players[2 * KT_CURVE_WIDTH];
    int player_count;
    kt_curve_peak peak;
} walk;

static void start_walk(walk *state, const kt_curve_pair *pair, double start) {
    state->pair = pair;
    state->player_count = 0;
    state->peak = (kt_curve_peak){0, start};
    for (int i = 0; i < 2 * KT_CURVE_WIDTH; i++) {
        const int side = i / KT_CURVE_WIDTH;
        const int component = i % KT_CURVE_WIDTH;
        const kt_curve *curve = (side ? pair->after : pair->before).curves[component];
        if (curve) {
            state->players[state->player_count++] = (player){.curve = curve,
                                                             .side = side,
                                                             .component = component,
                                                             .next = kt_curve_find(curve, start)};
        }
    }
}

/* Moves a player on to `time`, and returns how long it then plays smoothly. */
static double advance(player *self, double time, double wrap_step) {
    const kt_curve *curve = self->curve;
    const uint32_t was = self->next;
    while (self->next < curve->count && curve->times[self->next] <= time) {
        self->next++;
    }
    self->inside = self->next > 0 && self->next < curve->count;
    if (self->inside && self->next != was) {
        kt_curve_segment(curve, self->next - 1, &self->segment);
    }
    const double until = self->next < curve->count ? curve->times[self->next] : INFINITY;
    const keytrim_wrap wrap = self->next ? curve->post_wrap : curve->pre_wrap;
    const bool repeats = !self->inside && wrap != KEYTRIM_WRAP_CLAMP && time + wrap_step > time;
    return repeats ? fmin(until, time + wrap_step) : until;
}

static double error_at(const walk *state, double time) {
    double values[2][KT_CURVE_WIDTH] = {{0}};
    for (int i = 0; i < state->player_count; i++) {
        const player *self = &state->players[i];
        double *value = values[self->side] + self->component;
        if (self->inside && !(self->segment.stepped && time == self->segment.start)) {
            kt_segment_sample(&self->segment, time, value);
        } else {
            kt_curve_sample(self->curve, time, value);
        }
    }
    return distance(state->pair, values[0], values[1]);
}

static kt_curve_peak sample_at(const walk *state, double time) {
    return (kt_curve_peak){error_at(state, time), time};
}

static kt_curve_peak higher(kt_curve_peak a, kt_curve_peak b) {
    return b.error > a.error ? b : a;
}

/* Golden-section search for the one peak between two times. */
static kt_curve_peak climb(const walk *state, double low, double high) {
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

static int steps_needed(const walk *state) {
    for (int i = 0; i < state->player_count; i++) {
        if (state->players[i].inside && state->players[i].segment.weighted) {
            return WEIGHTED_STEPS;
        }
    }
    return PLAIN_STEPS;
}

static kt_curve_peak interval_peak(const walk *state, double start, double end) {
    const int steps = end > start ? steps_needed(state) : 0;
    kt_curve_peak samples[WEIGHTED_STEPS + 1];
    kt_curve_peak peak = samples[0] = sample_at(state, start);
    for (int i = 1; i <= steps; i++) {
        samples[i] = sample_at(state, i < steps ? start + (end - start) * i / steps : end);
        peak = higher(peak, samples[i]);
    }
    /* Eight steps miss less than a fifth of a cubic's peak, so lower samples cannot set a record.
     */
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

static void record(walk *state, kt_curve_peak peak) {
    state->peak = higher(state->peak, peak);
    for (int i = 0; i < state->player_count; i++) {
        const player *self = &state->players[i];
        float *errors = state->pair->errors[self->component];
        if (errors && !self->side) {
            float *error = &errors[self->next ? self->next - 1 : 0];
            *error = fmaxf(*error, (float)peak.error);
        }
    }
}

kt_curve_peak kt_curve_error_between(const kt_curve_pair *pair, double start, double end) {
    assert(start <= end);
    walk state;
    start_walk(&state, pair, start);
    /* The last interval is the moment `end`, at which a step has already been taken. */
    for (double time = start;;) {
        double until = end;
        for (int i = 0; i < state.player_count; i++) {
            until = fmin(until, advance(&state.players[i], time, (end - start) / WRAP_STEPS));
        }
        record(&state, interval_peak(&state, time, until));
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
        const kt_curve *curve = (i % 2 ? pair->after : pair->before).curves[i / 2];
        if (curve) {
            start = fmin(start, curve->times[0]);
            end = fmax(end, curve->times[curve->count - 1]);
        }
    }
    return kt_curve_error_between(pair, start, end);
}
