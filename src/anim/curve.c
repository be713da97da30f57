/* Sampling a Unity curve, and copying and selecting its keys. */
#include "anim/curve.h"

#include <math.h>
#include <string.h>

#include "anim/math.h"
#include "base/list.h"

uint32_t kt_curve_find(const kt_curve *curve, double time) {
    return kt_times_find(curve->times, curve->count, time);
}

bool kt_curve_is_ordered(const kt_curve *curve) {
    for (uint32_t i = 0; i < curve->count; i++) {
        if (!isfinite(curve->times[i]) || (i && curve->times[i] <= curve->times[i - 1])) {
            return false;
        }
    }
    return true;
}

static bool same_floats(const float *a, const float *b, size_t count) {
    return a == b || (a && b && memcmp(a, b, count * sizeof *a) == 0);
}

bool kt_curve_equal(const kt_curve *a, const kt_curve *b) {
    const size_t size = (size_t)a->count * a->width;
    return a->count == b->count && a->width == b->width && a->pre_wrap == b->pre_wrap &&
           a->post_wrap == b->post_wrap && a->euler_order == b->euler_order &&
           same_floats(a->times, b->times, a->count) && same_floats(a->values, b->values, size) &&
           same_floats(a->in_slopes, b->in_slopes, size) &&
           same_floats(a->out_slopes, b->out_slopes, size) &&
           same_floats(a->in_weights, b->in_weights, size) &&
           same_floats(a->out_weights, b->out_weights, size);
}

float kt_curve_end(const kt_curve *curve, double frame) {
    const double extra = curve->kind == KEYTRIM_CURVE_REFERENCE ? frame : 0;
    const float end = curve->count ? (float)(curve->times[curve->count - 1] + extra) : 0;
    return end > 0 ? end : 0;
}

double kt_curve_range(const kt_curve *curve) {
    double range = 0;
    for (uint32_t c = 0; c < curve->width; c++) {
        double low = INFINITY;
        double high = -INFINITY;
        for (size_t i = 0; i < curve->count; i++) {
            const double value = curve->values[i * curve->width + c];
            if (isfinite(value)) {
                low = value < low ? value : low;
                high = value > high ? value : high;
            }
        }
        range = fmax(range, high - low);
    }
    return range;
}

/* ---- Keys */

kt_key kt_curve_key(const kt_curve *curve, uint32_t index) {
    kt_key key = {.time = curve->times[index]};
    for (uint32_t c = 0; c < curve->width; c++) {
        const size_t at = (size_t)index * curve->width + c;
        key.value[c] = curve->values[at];
        key.in_slope[c] = curve->in_slopes ? curve->in_slopes[at] : INFINITY;
        key.out_slope[c] = curve->out_slopes ? curve->out_slopes[at] : INFINITY;
        key.in_weight[c] = curve->in_weights ? curve->in_weights[at] : KT_PLAIN_WEIGHT;
        key.out_weight[c] = curve->out_weights ? curve->out_weights[at] : KT_PLAIN_WEIGHT;
    }
    return key;
}

static bool has_weights(const kt_key *keys, uint32_t count, uint32_t width) {
    for (uint32_t i = 0; i < count; i++) {
        for (uint32_t c = 0; c < width; c++) {
            if (keys[i].in_weight[c] != KT_PLAIN_WEIGHT ||
                keys[i].out_weight[c] != KT_PLAIN_WEIGHT) {
                return true;
            }
        }
    }
    return false;
}

void kt_curve_set_keys(kt_curve *curve, const kt_key *keys, uint32_t count, kt_arena *arena) {
    const uint32_t width = curve->width;
    const bool sloped = curve->kind != KEYTRIM_CURVE_REFERENCE;
    const bool weighted = sloped && has_weights(keys, count, width);
    const size_t arrays = 1U + (sloped ? 2U : 0U) + (weighted ? 2U : 0U);
    const size_t size = (size_t)count * width;
    float *times = kt_alloc(arena, count, (1 + arrays * width) * sizeof *times);
    float *values = times + count;
    for (size_t i = 0; i < count; i++) {
        const float *const parts[] = {keys[i].value, keys[i].in_slope, keys[i].out_slope,
                                      keys[i].in_weight, keys[i].out_weight};
        times[i] = keys[i].time;
        for (uint32_t c = 0; c < width; c++) {
            for (size_t a = 0; a < arrays; a++) {
                values[a * size + i * width + c] = parts[a][c];
            }
        }
    }
    curve->count = count;
    curve->times = times;
    curve->values = values;
    curve->in_slopes = sloped ? values + size : NULL;
    curve->out_slopes = sloped ? values + 2 * size : NULL;
    curve->in_weights = weighted ? values + 3 * size : NULL;
    curve->out_weights = weighted ? values + 4 * size : NULL;
}

kt_curve_edit kt_edit_start(const kt_curve *curve, kt_arena *arena) {
    uint32_t *sources = kt_alloc_zeroed(arena, curve->count, sizeof *sources + sizeof(uint8_t));
    for (uint32_t i = 0; i < curve->count; i++) {
        sources[i] = i;
    }
    return (kt_curve_edit){*curve, sources, (uint8_t *)(sources + curve->count)};
}

kt_key kt_edit_key(const kt_curve_edit *edit, uint32_t index) {
    kt_key key = kt_curve_key(&edit->curve, index);
    key.source = edit->sources[index];
    key.flags = edit->flags[index];
    return key;
}

void kt_edit_set_keys(kt_curve_edit *edit, const kt_key *keys, uint32_t count, kt_arena *arena) {
    kt_curve_set_keys(&edit->curve, keys, count, arena);
    *edit = kt_edit_start(&edit->curve, arena);
    for (uint32_t i = 0; i < count; i++) {
        edit->sources[i] = keys[i].source;
        edit->flags[i] = keys[i].flags;
    }
}

/* ---- Playing */

/* An infinite slope holds the first value, or the second if it is negative. A NaN slope counts as
 * flat between equal values, and elsewhere plays NaN. */
static double held_value(float from, float to, float out_slope, float in_slope) {
    if (out_slope == INFINITY || in_slope == INFINITY) {
        return from;
    }
    return isinf(out_slope) || isinf(in_slope) || from == to ? to : NAN;
}

void kt_segment_between(kt_segment *segment, const kt_key *from, const kt_key *to, uint32_t width) {
    const double duration = (double)to->time - from->time;
    segment->weighted = segment->stepped = false;
    segment->start = from->time;
    segment->end = to->time;
    segment->per_second = 1 / duration;
    for (uint32_t c = 0; c < KT_CURVE_WIDTH; c++) {
        const double out = segment->weights[0][c] =
            c < width ? kt_weight(from->out_weight[c]) : 1.0 / 3;
        const double in = segment->weights[1][c] =
            c < width ? kt_weight(to->in_weight[c]) : 1.0 / 3;
        double p[4] = {0};
        if (c < width && isfinite(from->out_slope[c]) && isfinite(to->in_slope[c])) {
            p[0] = from->value[c];
            p[3] = to->value[c];
            p[1] = p[0] + out * from->out_slope[c] * duration;
            p[2] = p[3] - in * to->in_slope[c] * duration;
        } else if (c < width) {
            segment->stepped = true;
            p[0] = p[1] = p[2] = p[3] =
                held_value(from->value[c], to->value[c], from->out_slope[c], to->in_slope[c]);
        }
        segment->weighted |= out != 1.0 / 3 || in != 1.0 / 3;
        for (int i = 0; i < 4; i++) {
            segment->points[i][c] = p[i];
        }
        /* An infinite value is held too. */
        const bool level = p[0] == p[1] && p[0] == p[2] && p[0] == p[3];
        segment->terms[0][c] = level ? 0 : 3 * (p[1] - p[0]);
        segment->terms[1][c] = level ? 0 : 3 * ((p[2] - p[1]) - (p[1] - p[0]));
        segment->terms[2][c] = level ? 0 : (p[3] - p[0]) - 3 * (p[2] - p[1]);
    }
}

void kt_curve_segment(const kt_curve *curve, uint32_t index, kt_segment *segment) {
    assert(index + 1 < curve->count);
    const kt_key from = kt_curve_key(curve, index);
    const kt_key to = kt_curve_key(curve, index + 1);
    kt_segment_between(segment, &from, &to, curve->width);
}

/* How fast one component's share of the time grows with the parameter. */
static double pace_at(const kt_segment *segment, uint32_t c, double u) {
    const double out = segment->weights[0][c];
    const double in = segment->weights[1][c];
    return 3 * (out * (1 - u) * (1 - u) + 2 * (1 - in - out) * u * (1 - u) + in * u * u);
}

/* Newton's method, kept inside a bracket: with extreme weights, time stands still somewhere. */
static double parameter_at(const kt_segment *segment, uint32_t c, double share) {
    const double out = segment->weights[0][c];
    const double in = segment->weights[1][c];
    double low = 0;
    double high = 1;
    double u = fmin(fmax(share, 0), 1);
    for (int i = 0; i < 64; i++) {
        const double miss = 3 * u * (1 - u) * (out * (1 - u) + (1 - in) * u) + u * u * u - share;
        if (fabs(miss) < 1e-15) {
            break;
        }
        low = miss < 0 ? u : low;
        high = miss < 0 ? high : u;
        const double next = u - miss / pace_at(segment, c, u);
        u = next > low && next < high ? next : (low + high) / 2;
    }
    return u;
}

void kt_segment_parameters(const kt_segment *segment, double share, kt_components *u) {
    for (uint32_t c = 0; c < KT_CURVE_WIDTH; c++) {
        (*u)[c] = parameter_at(segment, c, share);
    }
}

void kt_keys_cut(kt_key *keys, double start, double end) {
    kt_segment segment;
    kt_segment_between(&segment, keys, keys + 1, 1);
    const kt_components *terms = segment.terms;
    const double shares[2] = {(start - segment.start) * segment.per_second,
                              (end - segment.start) * segment.per_second};
    const double u[2] = {parameter_at(&segment, 0, shares[0]),
                         parameter_at(&segment, 0, shares[1])};
    float *const slopes[2] = {keys[0].out_slope, keys[1].in_slope};
    float *const handles[2] = {keys[0].out_weight, keys[1].in_weight};
    const bool cut[2] = {start > segment.start, end < segment.end};
    for (int side = 0; !segment.stepped && side < 2; side++) {
        const double pace = pace_at(&segment, 0, u[side]);
        const double rise = terms[0][0] + u[side] * (2 * terms[1][0] + 3 * u[side] * terms[2][0]);
        if (cut[side] && pace > 0) {
            *slopes[side] = (float)(rise / pace * segment.per_second) + 0.0F;
        }
        if (segment.weighted && (cut[0] || cut[1])) {
            *handles[side] = (float)(pace * (u[1] - u[0]) / 3 / (shares[1] - shares[0]));
        }
    }
}

static double wrap_time(const kt_curve *curve, double time) {
    const double first = curve->times[0];
    const double last = curve->times[curve->count - 1];
    if (time >= first && time <= last) {
        return time;
    }
    const keytrim_wrap wrap = time < first ? curve->pre_wrap : curve->post_wrap;
    if (wrap == KEYTRIM_WRAP_CLAMP || !(last > first)) {
        return time < first ? first : last;
    }
    const double period = (last - first) * (wrap == KEYTRIM_WRAP_LOOP ? 1 : 2);
    const double phase = time - first - period * floor((time - first) / period);
    return first + (phase > last - first ? period - phase : phase);
}

void kt_curve_seek(kt_curve_player *player, double time, kt_components *value) {
    const kt_curve *curve = player->curve;
    *value = (kt_components){0};
    if (!curve->count) {
        return;
    }
    const double inside = wrap_time(curve, time);
    const uint32_t index = kt_curve_find(curve, inside);
    if (index + 1 < curve->count && inside > curve->times[index]) {
        kt_curve_segment(curve, index, &player->segment);
        *value = kt_segment_at(&player->segment, inside);
        return;
    }
    for (uint32_t c = 0; c < curve->width; c++) {
        (*value)[c] = curve->values[(size_t)index * curve->width + c];
    }
}

void kt_curve_sample(const kt_curve *curve, double time, double *value) {
    kt_components played;
    kt_curve_seek(&(kt_curve_player){.curve = curve}, time, &played);
    memcpy(value, &played, curve->width * sizeof *value);
}

/* ---- Rotations */

/* The sine and cosine of half an angle, or both negated, which makes the same rotation. They come
 * from Taylor's series, because sin and cos round differently in each C library. */
static void half_angle(double degrees, double *sine, double *cosine) {
    static const double ratios[][2] = {{1.0 / 420, 1.0 / 380}, {1.0 / 342, 1.0 / 306},
                                       {1.0 / 272, 1.0 / 240}, {1.0 / 210, 1.0 / 182},
                                       {1.0 / 156, 1.0 / 132}, {1.0 / 110, 1.0 / 90},
                                       {1.0 / 72, 1.0 / 56},   {1.0 / 42, 1.0 / 30},
                                       {1.0 / 20, 1.0 / 12},   {1.0 / 6, 1.0 / 2}};
    const double x = remainder(degrees / 2, 180) * KT_DEGREE;
    *sine = *cosine = 1;
    for (size_t i = 0; i < KT_COUNT_OF(ratios); i++) {
        *sine = 1 - x * x * ratios[i][0] * *sine;
        *cosine = 1 - x * x * ratios[i][1] * *cosine;
    }
    *sine *= x;
}

void kt_euler_to_quaternion(const double *angles, const char *order, double *q) {
    q[0] = q[1] = q[2] = 0;
    q[3] = 1;
    for (const char *name = order ? order : "zxy"; *name; name++) {
        const int i = *name - 'x';
        const int j = (i + 1) % 3;
        const int k = (i + 2) % 3;
        double sine = 0;
        double cosine = 0;
        half_angle(angles[i], &sine, &cosine);
        const double was[4] = {q[0], q[1], q[2], q[3]};
        q[i] = cosine * was[i] + sine * was[3];
        q[j] = cosine * was[j] - sine * was[k];
        q[k] = cosine * was[k] + sine * was[j];
        q[3] = cosine * was[3] - sine * was[i];
    }
}

void kt_quaternion_turn(const double *q, const double *change, double *turn) {
    const double scale = 2 / (q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3;
        const int k = (i + 2) % 3;
        turn[i] =
            scale * (change[i] * q[3] - change[3] * q[i] + q[j] * change[k] - q[k] * change[j]);
    }
}

void kt_euler_rates(const double *angles, const char *order, double (*turns)[3]) {
    memset(turns, 0, 3 * sizeof *turns);
    for (const char *name = order ? order : "zxy"; *name; name++) {
        const int i = *name - 'x';
        const int j = (i + 1) % 3;
        const int k = (i + 2) % 3;
        double sine = 0;
        double cosine = 0;
        half_angle(angles[i], &sine, &cosine);
        /* Each turn carries the axes of those before it. */
        for (int c = 0; c < 3; c++) {
            const double along = turns[c][j];
            turns[c][j] = (1 - 2 * sine * sine) * along - 2 * sine * cosine * turns[c][k];
            turns[c][k] = (1 - 2 * sine * sine) * turns[c][k] + 2 * sine * cosine * along;
        }
        turns[i][i] = KT_DEGREE;
    }
}

void kt_curve_play(const kt_curve *curve, const float *times, size_t count, float *rows,
                   size_t stride) {
    const bool euler = curve->kind == KEYTRIM_CURVE_EULER;
    assert(curve->width >= 3);
    kt_curve_player player = {.curve = curve};
    for (size_t s = 0; s < count; s++) {
        const kt_components played = kt_curve_at(&player, times[s]);
        double value[] = {played[0], played[1], played[2], played[3]};
        if (euler) {
            kt_euler_to_quaternion((const double *)&played, curve->euler_order, value);
        }
        for (uint32_t c = 0; c < curve->width + euler; c++) {
            rows[c * stride + s] = (float)value[c];
        }
    }
}

size_t kt_attribute_stem(const char *attribute, int *axis) {
    static const char axes[] = "xyzw";
    const size_t length = strlen(attribute);
    const char *letter =
        length > 2 && attribute[length - 2] == '.' ? strchr(axes, attribute[length - 1]) : NULL;
    *axis = letter ? (int)(letter - axes) : -1;
    return letter ? length - 2 : length;
}
