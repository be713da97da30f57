/* Sampling a Unity curve, and copying and selecting its keys. */
#include "anim/curve.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "anim/math.h"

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

/* Lays out all of a curve's arrays in the one block that it returns. */
static float *allocate_keys(kt_curve *curve, uint32_t count, bool weighted, kt_arena *arena) {
    const bool sloped = curve->kind != KEYTRIM_CURVE_REFERENCE;
    const size_t arrays = 1U + (sloped ? 2U : 0U) + (sloped && weighted ? 2U : 0U);
    float *block = kt_alloc(arena, count, (1 + arrays * curve->width) * sizeof *block);
    if (block) {
        const size_t size = (size_t)count * curve->width;
        curve->count = count;
        curve->times = block;
        curve->values = block + count;
        curve->in_slopes = arrays > 1 ? curve->values + size : NULL;
        curve->out_slopes = arrays > 1 ? curve->values + 2 * size : NULL;
        curve->in_weights = arrays > 3 ? curve->values + 3 * size : NULL;
        curve->out_weights = arrays > 3 ? curve->values + 4 * size : NULL;
    }
    return block;
}

static void store_key(const kt_curve *curve, float *block, uint32_t index, const kt_key *key) {
    const size_t size = (size_t)curve->count * curve->width;
    float *at = block + curve->count + (size_t)index * curve->width;
    block[index] = key->time;
    for (uint32_t c = 0; c < curve->width; c++) {
        at[c] = key->value[c];
        if (curve->in_slopes) {
            at[size + c] = key->in_slope[c];
            at[2 * size + c] = key->out_slope[c];
        }
        if (curve->in_weights) {
            at[3 * size + c] = key->in_weight[c];
            at[4 * size + c] = key->out_weight[c];
        }
    }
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

bool kt_curve_set_keys(kt_curve *curve, const kt_key *keys, uint32_t count, kt_arena *arena) {
    float *block = allocate_keys(curve, count, has_weights(keys, count, curve->width), arena);
    for (uint32_t i = 0; block && i < count; i++) {
        store_key(curve, block, i, &keys[i]);
    }
    return block != NULL;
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
    assert(width <= KT_CURVE_WIDTH);
    segment->width = width;
    segment->weighted = segment->stepped = false;
    segment->start = from->time;
    segment->duration = (double)to->time - from->time;
    for (uint32_t c = 0; c < width; c++) {
        double *points = segment->points[c];
        double *weights = segment->weights[c];
        weights[0] = kt_weight(from->out_weight[c]);
        weights[1] = kt_weight(to->in_weight[c]);
        segment->weighted |= weights[0] != 1.0 / 3 || weights[1] != 1.0 / 3;
        if (isfinite(from->out_slope[c]) && isfinite(to->in_slope[c])) {
            points[0] = from->value[c];
            points[3] = to->value[c];
            points[1] = points[0] + weights[0] * from->out_slope[c] * segment->duration;
            points[2] = points[3] - weights[1] * to->in_slope[c] * segment->duration;
        } else {
            segment->stepped = true;
            points[0] = points[1] = points[2] = points[3] =
                held_value(from->value[c], to->value[c], from->out_slope[c], to->in_slope[c]);
        }
    }
}

void kt_curve_segment(const kt_curve *curve, uint32_t index, kt_segment *segment) {
    assert(index + 1 < curve->count);
    const kt_key from = kt_curve_key(curve, index);
    const kt_key to = kt_curve_key(curve, index + 1);
    kt_segment_between(segment, &from, &to, curve->width);
}

/* The parameter at which a weighted segment has used up `share` of its time. Newton's method, kept
 * inside a bracket: with extreme weights, time stands still at some parameter. */
static double parameter_at(const double weights[2], double share) {
    const double time[4] = {0, weights[0], 1 - weights[1], 1};
    double low = 0;
    double high = 1;
    double u = fmin(fmax(share, 0), 1);
    for (int i = 0; i < 64; i++) {
        const double miss = kt_bezier(time, u) - share;
        if (fabs(miss) < 1e-15) {
            break;
        }
        low = miss < 0 ? u : low;
        high = miss < 0 ? high : u;
        const double next = u - miss / kt_bezier_slope(time, u);
        u = next > low && next < high ? next : (low + high) / 2;
    }
    return u;
}

void kt_segment_play(const kt_segment *segment, const double *times, size_t count, double *values) {
    const double per_second = 1 / segment->duration;
    for (uint32_t c = 0; c < segment->width; c++) {
        const double points[] = {segment->points[c][0], segment->points[c][1],
                                 segment->points[c][2], segment->points[c][3]};
        const bool level =
            points[0] == points[1] && points[0] == points[2] && points[0] == points[3];
        for (size_t s = 0; s < count; s++) {
            const double share = (times[s] - segment->start) * per_second;
            values[s * KT_CURVE_WIDTH + c] =
                level
                    ? points[0]
                    : kt_bezier(points, segment->weighted ? parameter_at(segment->weights[c], share)
                                                          : share);
        }
    }
}

void kt_segment_sample(const kt_segment *segment, double time, double *value) {
    kt_segment_play(segment, &time, 1, value);
}

void kt_keys_cut(kt_key *keys, double start, double end) {
    kt_segment segment;
    kt_segment_between(&segment, keys, keys + 1, 1);
    if (segment.stepped) {
        return;
    }
    const double *weights = segment.weights[0];
    const double time[4] = {0, weights[0], 1 - weights[1], 1};
    const double shares[2] = {(start - segment.start) / segment.duration,
                              (end - segment.start) / segment.duration};
    const double u[2] = {parameter_at(weights, shares[0]), parameter_at(weights, shares[1])};
    float *const slopes[2] = {keys[0].out_slope, keys[1].in_slope};
    float *const handles[2] = {keys[0].out_weight, keys[1].in_weight};
    for (int side = 0; side < 2; side++) {
        const double pace = kt_bezier_slope(time, u[side]);
        if (pace > 0) {
            *slopes[side] =
                (float)(kt_bezier_slope(segment.points[0], u[side]) / pace / segment.duration);
        }
        if (segment.weighted) {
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

void kt_curve_sample(const kt_curve *curve, double time, double *value) {
    if (!curve->count) {
        memset(value, 0, curve->width * sizeof *value);
        return;
    }
    const double inside = wrap_time(curve, time);
    const uint32_t index = kt_curve_find(curve, inside);
    if (index + 1 < curve->count && inside > curve->times[index]) {
        kt_segment segment;
        kt_curve_segment(curve, index, &segment);
        kt_segment_sample(&segment, inside, value);
        return;
    }
    for (uint32_t c = 0; c < curve->width; c++) {
        value[c] = curve->values[(size_t)index * curve->width + c];
    }
}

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
    for (size_t i = 0; i < sizeof ratios / sizeof *ratios; i++) {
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
    kt_segment segment = {.start = INFINITY};
    for (size_t s = 0; s < count; s++) {
        const double time = times[s];
        if (!(time > segment.start && time - segment.start < segment.duration)) {
            const uint32_t key = kt_curve_find(curve, time);
            if (key + 1 < curve->count) {
                kt_curve_segment(curve, key, &segment);
            }
        }
        double value[KT_CURVE_WIDTH] = {0};
        if (time > segment.start && time - segment.start < segment.duration) {
            kt_segment_sample(&segment, time, value);
        } else {
            kt_curve_sample(curve, time, value);
        }
        if (euler) {
            kt_euler_to_quaternion((const double[]){value[0], value[1], value[2]},
                                   curve->euler_order, value);
        }
        for (uint32_t c = 0; c < curve->width + euler; c++) {
            rows[c * stride + s] = (float)value[c];
        }
    }
}

/* ---- Edits */

static bool allocate_lists(kt_curve_edit *edit, uint32_t count, kt_arena *arena) {
    uint32_t *sources = kt_alloc_zeroed(arena, count, sizeof *edit->sources + sizeof *edit->flags);
    if (sources) {
        edit->sources = sources;
        edit->flags = (uint8_t *)(sources + count);
    }
    return sources != NULL;
}

bool kt_curve_edit_start(kt_curve_edit *edit, const kt_curve *curve, kt_arena *arena) {
    edit->curve = *curve;
    if (!allocate_lists(edit, curve->count, arena)) {
        return false;
    }
    for (uint32_t i = 0; i < curve->count; i++) {
        edit->sources[i] = i;
    }
    return true;
}

/* `indices` may be NULL, for the first `count` keys. */
static bool select_keys(kt_curve_edit *edit, const uint32_t *indices, uint32_t count,
                        kt_arena *arena) {
    const kt_curve_edit old = *edit;
    float *block = allocate_lists(edit, count, arena)
                       ? allocate_keys(&edit->curve, count, old.curve.in_weights != NULL, arena)
                       : NULL;
    for (uint32_t i = 0; block && i < count; i++) {
        const uint32_t index = indices ? indices[i] : i;
        assert(index < old.curve.count);
        const kt_key key = kt_curve_key(&old.curve, index);
        store_key(&edit->curve, block, i, &key);
        edit->sources[i] = old.sources[index];
        edit->flags[i] = old.flags[index];
    }
    return block != NULL;
}

bool kt_curve_edit_copy(kt_curve_edit *edit, kt_arena *arena) {
    return select_keys(edit, NULL, edit->curve.count, arena);
}

bool kt_curve_edit_keep(kt_curve_edit *edit, const uint32_t *indices, uint32_t count,
                        kt_arena *arena) {
    return count == edit->curve.count || select_keys(edit, indices, count, arena);
}

size_t kt_attribute_stem(const char *attribute, int *axis) {
    static const char axes[] = "xyzw";
    const size_t length = strlen(attribute);
    const char *letter =
        length > 2 && attribute[length - 2] == '.' ? strchr(axes, attribute[length - 1]) : NULL;
    *axis = letter ? (int)(letter - axes) : -1;
    return letter ? length - 2 : length;
}
