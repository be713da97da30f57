/* Least-squares sums over a track's samples, rounding of keys, and the tests of ends and spans. */
#include "reduce/track/fit.h"

#include <assert.h>
#include <string.h>

#include "reduce/track/analyze.h"
#include "reduce/track/lossless.h"

/* Ends this close are a closed loop. */
#define CLOSED 1e-5F
/* Between keys this near half a turn apart, the least change sends the arc the other way round. */
#define HALF_TURN_DOT 1e-3

/* From this share of the widest squared angle allowed, an arc is fitted exactly, but more
 * slowly. */
#define WIDE_ARC 0.1

/* However little a track moves, its floats are rounded no further than this. */
#define COARSEST_GRID 0x1p-8F
/* How far a rounded quaternion's squared length may be from 1, and the share of the tolerance that
 * this may use in a player that does not normalize it. */
#define STRETCH_SHARE 0.04F
#define MOST_EXCESS 0x1p-11F
#define UNIT_EXCESS 0x1p-14F /* as good as 16-bit integers */

enum { SPARE_KEYS = 4 };

/* The thorough search finds fewer keys and takes longer, and a coder leaves little of the
 * difference. The coarse grid saves a sixth after gzip, for a few more keys. A packed track has
 * four times the precisions to try, and so spends less on each. */
const kt_objective *kt_objective_of(const kt_reduce_settings *settings) {
    static const kt_objective keys = {true, 1e9, 0.01F, INFINITY, INFINITY, 12, 4, 8, 4, 3};
    static const kt_objective bytes = {true, 0, 0.01F, INFINITY, INFINITY, 12, 4, 8, 4, 3};
    static const kt_objective gzipped = {false, 0, 0.85F, 0.9, 3, 4, 1, 0, 1, 0};
    static const kt_objective meshopt = {false, 0, 0.85F, 0.8, INFINITY, 12, 1, 0, 2, 1};
    static const kt_objective packed = {false, 0, 0.85F, 0.7, 2, 4, 1, 0, 1, 0};
    if (settings->minimize == KEYTRIM_MINIMIZE_KEYS) {
        return &keys;
    }
    if (settings->costs.compressed) {
        return settings->costs.packed ? &packed : &meshopt;
    }
    return settings->quantize ? &bytes : &gzipped;
}

/* Running sums by sample: of w, wt and wtt, then of w times the target, and of wt times it. */
KT_INLINE size_t sum_count(size_t width) {
    return 3 + 2 * width;
}

static void gather_turns(kt_fitter *fitter) {
    const kt_rows rows = fitter->metric->target;
    kt_quad before = kt_quad_load(kt_key_value(fitter->track, fitter->first_key));
    float sign = 1;
    for (size_t s = 0; s < fitter->metric->count; s++) {
        const float *row = rows.floats + s;
        const kt_quad turn = {row[0], row[rows.stride], row[2 * rows.stride], row[3 * rows.stride]};
        sign *= copysignf(1, kt_quad_dot(turn, before));
        before = turn;
        kt_quad_store(fitter->targets + 4 * s, kt_quad_unit(turn) * sign);
    }
}

static void gather_targets(kt_fitter *fitter) {
    const kt_error_metric *metric = fitter->metric;
    for (size_t c = 0; c < fitter->width; c++) {
        for (size_t s = 0; s < metric->count; s++) {
            fitter->targets[s * fitter->width + c] =
                metric->target.floats[c * metric->target.stride + s];
        }
    }
}

KT_INLINE void add_up(kt_fitter *fitter, size_t width) {
    const kt_error_metric *metric = fitter->metric;
    const size_t count = sum_count(width);
    memset(fitter->sums, 0, count * sizeof *fitter->sums);
    for (size_t s = 1; s < metric->count; s++) {
        const double *restrict before = fitter->sums + (s - 1) * count;
        double *restrict sums = fitter->sums + s * count;
        const double time = (double)metric->times[s] - metric->times[0];
        const double weight = metric->weight[s];
        sums[0] = before[0] + weight;
        sums[1] = before[1] + weight * time;
        sums[2] = before[2] + weight * time * time;
        for (size_t c = 0; c < width; c++) {
            const double weighted = weight * fitter->targets[s * width + c];
            sums[3 + c] = before[3 + c] + weighted;
            sums[3 + width + c] = before[3 + width + c] + weighted * time;
        }
    }
}

static void find_keys(kt_fitter *fitter) {
    const kt_error_metric *metric = fitter->metric;
    const kt_track *track = fitter->track;
    fitter->first_key = (uint32_t)kt_sample_times_find(
        (kt_sample_times){track->times, track->count}, metric->times[0]);
    fitter->key_count = 0;
    for (uint32_t s = 0; s < metric->count; s++) {
        const uint32_t key = fitter->first_key + fitter->key_count;
        fitter->sample_keys[s] = KT_NO_KEY;
        if (key < track->count && track->times[key] == metric->times[s]) {
            fitter->sample_keys[s] = fitter->key_count;
            fitter->key_samples[fitter->key_count++] = s;
        }
    }
}

void kt_fitter_start(kt_arena *arena, kt_fitter *fitter) {
    const size_t count = fitter->metric->count;
    fitter->objective = kt_objective_of(fitter->settings);
    fitter->track = fitter->metric->track;
    fitter->measure = KT_DISPATCH(kt_metric_span_error);
    fitter->width = fitter->track->width;
    fitter->floats = kt_key_floats(fitter->track);
    fitter->refits = kt_settings_refit(fitter->settings, fitter->track);
    fitter->level_only = kt_settings_level_only(fitter->settings, fitter->track);
    fitter->arena = arena;
    fitter->key_samples = kt_alloc(arena, count, 2 * sizeof(uint32_t));
    fitter->targets = kt_alloc(arena, 2 * count + 3, fitter->width * sizeof(float));
    fitter->sums = kt_alloc(arena, 2 * count + 4, sum_count(fitter->width) * sizeof(double));
    fitter->spare = kt_candidate_make(fitter, SPARE_KEYS);
    kt_intent_find(arena, fitter->track, kt_settings_keep_holds(fitter->settings),
                   (kt_sample_times){fitter->metric->times, count}, &fitter->intent);
    fitter->sample_keys = fitter->key_samples + count;
    fitter->ideals = fitter->targets + count * fitter->width;
    fitter->one_value = fitter->ideals + (count + 2) * fitter->width;
    fitter->work = fitter->sums + count * sum_count(fitter->width);
    find_keys(fitter);
    if (fitter->key_count && fitter->track->path == KT_PATH_ROTATION) {
        gather_turns(fitter);
        add_up(fitter, 4);
    } else if (fitter->key_count) {
        gather_targets(fitter);
        add_up(fitter, fitter->width);
    }
}

kt_rows kt_rows_make(kt_arena *arena, size_t sample_count, size_t count) {
    /* An odd number of cache lines, so that the rows do not fight over a few cache sets. */
    const size_t stride = (kt_padded(sample_count) + 15) / 32 * 32 + 16;
    const kt_rows rows = {kt_alloc(arena, count, stride * sizeof(float)), stride};
    /* What is read past the last sample is masked, but should still be a number. */
    for (size_t row = 0; row < count; row++) {
        memset(rows.floats + row * stride + sample_count, 0,
               (kt_padded(sample_count) - sample_count) * sizeof(float));
    }
    return rows;
}

void kt_metric_start_components(kt_arena *arena, kt_error_metric *metric) {
    const kt_track *track = metric->track;
    assert(metric->inverse_limits && metric->count);
    metric->deviations = kt_alloc(arena, track->width, sizeof *metric->deviations);
    metric->original = kt_rows_make(arena, metric->count, track->width);
    kt_sample_track(track, (kt_sample_times){metric->times, metric->count}, metric->original);
    const kt_rows ones = kt_rows_make(arena, metric->count, 2);
    kt_rows_fill(ones, (const float[]){1, 1}, 2, metric->count);
    metric->target = metric->original;
    metric->weight = ones.floats;
    metric->scale = ones.floats + ones.stride;
}

kt_candidate_track kt_candidate_make(const kt_fitter *fitter, size_t capacity) {
    uint32_t *words =
        kt_alloc(fitter->arena, capacity, (1 + fitter->width + fitter->floats) * sizeof *words);
    return (kt_candidate_track){.at = words,
                                .codes = (int32_t *)words + capacity,
                                .values = (float *)words + capacity * (1 + fitter->width)};
}

void kt_candidate_copy(const kt_fitter *fitter, const kt_candidate_track *from,
                       kt_candidate_track *to) {
    to->quantization = from->quantization;
    to->count = from->count;
    memcpy(to->at, from->at, from->count * sizeof *to->at);
    memcpy(to->codes, from->codes, from->count * fitter->width * sizeof *to->codes);
    memcpy(to->values, from->values, from->count * fitter->floats * sizeof *to->values);
}

static float on_grid(float x, float grid) {
    /* Adding and taking away this much leaves a double no bits below the grid. */
    const double snap = 0x1.8p52 * grid;
    return (float)((x + snap) - snap);
}

/* The greatest power of two that is at most `x`, which is positive. */
static float power_below(float x) {
    uint32_t bits = 0;
    memcpy(&bits, &x, sizeof bits);
    bits &= 0x7f800000;
    memcpy(&x, &bits, sizeof x);
    return x;
}

/* Some players do not normalize quaternions, and one off unit length then stretches its turn. So
 * the largest component is found from the others, on as fine a grid as keeps that small. */
KT_INLINE kt_quad round_turn(kt_quad ideal, float grid, float slope, float excess) {
    const int32_t largest = kt_quad_largest(ideal);
    const kt_quad_bits is_largest = (kt_quad_bits){0, 1, 2, 3} == largest;
    const float steepness = sqrtf(fabsf(1 - ideal[3] * ideal[3])) * slope;
    const float step =
        STRETCH_SHARE / (steepness > STRETCH_SHARE / excess ? steepness : STRETCH_SHARE / excess);
    /* As in on_grid, but in floats, which reach no finer than this. */
    const float snap = 0x1.8p23F * grid;
    const kt_quad none = {0};
    const kt_quad others = kt_quad_select(
        is_largest, none, grid < 0x1p-22F ? ideal : (kt_quad)((ideal + snap) - snap));
    const float found = on_grid(copysignf(sqrtf(1 - kt_quad_dot(others, others)), ideal[largest]),
                                power_below(step < grid ? step : grid));
    return kt_quad_select(is_largest, found - none, others);
}

static float slope_at(const kt_fitter *fitter, uint32_t sample) {
    const kt_error_metric *metric = fitter->metric;
    return metric->slope ? metric->slope[sample] : fitter->sensitivity * metric->scale[sample];
}

static float grid_for(const kt_fitter *fitter, float slope) {
    const float grid = fitter->objective->grid_share / slope;
    return power_below(grid < COARSEST_GRID ? grid : COARSEST_GRID);
}

void kt_candidate_key_round(const kt_fitter *fitter, const kt_quantization *quantization,
                            uint32_t sample, const float *ideal, kt_candidate_key key) {
    const bool gridded = quantization->storage == KT_STORAGE_FLOAT && fitter->gridded;
    const float slope = gridded ? slope_at(fitter, sample) : 0;
    if (fitter->track->path == KT_PATH_ROTATION) {
        const kt_quad unit = kt_quad_unit(kt_quad_load(ideal));
        if (gridded) {
            const kt_quad turn =
                round_turn(unit, grid_for(fitter, slope), slope,
                           fitter->settings->unit_rotations ? UNIT_EXCESS : MOST_EXCESS);
            kt_quad_store(key.value, turn);
            *(kt_quad_bits *)key.code = (kt_quad_bits)turn;
            return;
        }
        kt_quad_store(fitter->one_value, unit);
        ideal = fitter->one_value;
    } else if (fitter->intent.lows) {
        for (size_t c = 0; c < fitter->width; c++) {
            const float raised =
                ideal[c] < fitter->intent.lows[c] ? fitter->intent.lows[c] : ideal[c];
            fitter->one_value[c] =
                raised > fitter->intent.highs[c] ? fitter->intent.highs[c] : raised;
        }
        ideal = fitter->one_value;
    }
    if (gridded) {
        const float grid = grid_for(fitter, slope);
        for (size_t c = 0; c < fitter->width; c++) {
            const float value = key.value[c] = on_grid(ideal[c], grid);
            memcpy(key.code + c, &value, sizeof value);
        }
        return;
    }
    kt_quantization_round(quantization, ideal, key.code);
    kt_quantization_value(quantization, key.code, key.value);
}

static bool touches_hold(const kt_fitter *fitter, uint32_t sample) {
    return kt_intent_holds(&fitter->intent, sample - (sample > 0),
                           sample + (sample + 1 < fitter->metric->count));
}

void kt_candidate_key_keep(const kt_fitter *fitter, const kt_quantization *quantization,
                           uint32_t sample, kt_candidate_key key) {
    assert(fitter->sample_keys[sample] != KT_NO_KEY);
    const uint32_t index = fitter->first_key + fitter->sample_keys[sample];
    const float *original = fitter->track->values + index * fitter->floats;
    if (quantization->storage == KT_STORAGE_OPAQUE) {
        memset(key.code, 0, fitter->width * sizeof *key.code);
        key.code[0] = (int32_t)index;
        memcpy(key.value, original, fitter->floats * sizeof *key.value);
    } else if (quantization->storage == KT_STORAGE_FLOAT ||
               (quantization->storage == fitter->track->storage &&
                !kt_quantization_is_filtered(quantization))) {
        /* It is exact as it is, and at unit length it might round to another code. */
        kt_quantization_round(quantization, original, key.code);
        kt_quantization_value(quantization, key.code, key.value);
    } else {
        const bool seam = fitter->seamed && touches_hold(fitter, sample);
        kt_candidate_key_round(fitter, seam ? &fitter->seam : quantization, sample, original, key);
    }
}

static bool is_closed(const kt_fitter *fitter) {
    const float *first = kt_key_value(fitter->track, 0);
    const float *last = kt_key_value(fitter->track, fitter->track->count - 1);
    const float sign =
        fitter->track->path == KT_PATH_ROTATION && kt_quaternion_dot(first, last) < 0 ? -1 : 1;
    bool closed = true;
    for (size_t c = 0; c < fitter->width && closed; c++) {
        closed = fabsf(first[c] - sign * last[c]) <= CLOSED * fmaxf(1, fabsf(first[c]));
    }
    return closed;
}

/* The error of a value as the first key, as the last, or as both. */
static float end_error2(const kt_fitter *fitter, const float *value, bool first, bool last) {
    const uint32_t last_sample = fitter->key_samples[fitter->key_count - 1];
    const float before =
        first ? kt_fitter_constant_error2(fitter, value, 0, fitter->key_samples[0] + 1) : 0;
    const float after =
        last ? kt_fitter_constant_error2(fitter, value, last_sample, fitter->metric->count) : 0;
    return before > after ? before : after;
}

/* Steps downhill from code to code until the key will do as an end. */
static bool settle_end(const kt_fitter *fitter, const kt_quantization *quantization,
                       kt_candidate_key key, bool first, bool last) {
    const kt_candidate_key trial = kt_candidate_key_at(fitter, &fitter->spare, 0);
    const uint32_t axes = fitter->width <= 4 ? kt_quantization_axes(quantization) : 0;
    float error2 = end_error2(fitter, key.value, first, last);
    for (uint32_t move = 0; move < 2 * axes && error2 > 1 && error2 < 9; move++) {
        kt_candidate_key_copy(fitter, key, trial);
        trial.code[move / 2] += move % 2 ? 1 : -1;
        if (kt_quantization_contains(quantization, trial.code[move / 2])) {
            kt_quantization_value(quantization, trial.code, trial.value);
            const float trial_error2 = end_error2(fitter, trial.value, first, last);
            if (trial_error2 < error2) {
                error2 = trial_error2;
                kt_candidate_key_copy(fitter, trial, key);
            }
        }
    }
    return error2 <= 1;
}

bool kt_fitter_ends(const kt_fitter *fitter, const kt_quantization *quantization,
                    kt_candidate_key first, kt_candidate_key last) {
    const bool own = quantization->storage == KT_STORAGE_OPAQUE;
    const kt_quantization *used = fitter->seamed && !own ? &fitter->seam : quantization;
    kt_candidate_key_keep(fitter, used, fitter->key_samples[0], first);
    kt_candidate_key_keep(fitter, used, fitter->key_samples[fitter->key_count - 1], last);
    if (fitter->seamed || !kt_quantization_axes(quantization)) {
        return true;
    }
    if (touches_hold(fitter, fitter->key_samples[0]) ||
        touches_hold(fitter, fitter->key_samples[fitter->key_count - 1])) {
        return end_error2(fitter, first.value, true, false) <= 1 &&
               end_error2(fitter, last.value, false, true) <= 1;
    }
    if (is_closed(fitter) && settle_end(fitter, quantization, first, true, true)) {
        kt_candidate_key_copy(fitter, first, last);
        return true;
    }
    return !is_closed(fitter) && settle_end(fitter, quantization, first, true, false) &&
           settle_end(fitter, quantization, last, false, true);
}

static const float *without_tangent(const kt_fitter *fitter, const float *key) {
    return key + (fitter->track->interpolation == KT_CUBIC ? fitter->width : 0);
}

static bool may_turn(const kt_fitter *fitter, uint32_t from, uint32_t to, const kt_span *span) {
    if (span->angle2 <= fitter->widest_turn) {
        return true;
    }
    const uint32_t key = fitter->sample_keys[from];
    if (key == KT_NO_KEY || fitter->sample_keys[to] != key + 1) {
        return false;
    }
    const float *original = kt_key_value(fitter->track, fitter->first_key + key);
    return fabs(kt_quaternion_dot(span->a, span->b)) > HALF_TURN_DOT ||
           (!memcmp((const void *)span->a, (const void *)original, 4 * sizeof(float)) &&
            !memcmp((const void *)span->b, (const void *)(original + 4), 4 * sizeof(float)));
}

/* Whether a span leaves out only keys of a level run. */
static bool skips_level(const kt_fitter *fitter, uint32_t from, uint32_t to) {
    const uint32_t first = fitter->sample_keys[from];
    const uint32_t last = fitter->sample_keys[to];
    kt_rounding rounding = kt_rounding_of(fitter->settings, fitter->track);
    return first != KT_NO_KEY && last != KT_NO_KEY &&
           (last == first + 1 ||
            kt_rounding_spans(&rounding, fitter->first_key + first, fitter->first_key + last));
}

kt_span_error kt_fitter_span_error(const kt_fitter *fitter, uint32_t from, const float *a,
                                   uint32_t to, const float *b, float enough) {
    assert(from < to && to < fitter->metric->count);
    const float *times = fitter->metric->times;
    /* Most spans of a dense track are short, and need no arc. */
    if (kt_fitter_is_short(fitter, from, a, to, b)) {
        const kt_span end = {
            .interpolation = KT_STEP, .width = (uint32_t)fitter->width, .a = b, .b = b};
        return fitter->measure(fitter->metric, &end, to, to + 1, enough);
    }
    const kt_span span =
        kt_span_make(fitter->track, times[from], times[to], without_tangent(fitter, a),
                     without_tangent(fitter, b), false);
    if ((span.turns && !may_turn(fitter, from, to, &span)) ||
        (fitter->level_only && !skips_level(fitter, from, to)) ||
        kt_fitter_loses_intent(fitter, from, without_tangent(fitter, a), to,
                               without_tangent(fitter, b))) {
        return (kt_span_error){INFINITY, to};
    }
    /* A span answers for the key that it ends in, but a step for the one that it starts at. */
    const uint32_t shift = span.interpolation != KT_STEP;
    return fitter->measure(fitter->metric, &span, from + shift, to + shift, enough);
}

float kt_fitter_constant_error2(const kt_fitter *fitter, const float *value, size_t first,
                                size_t end) {
    if (kt_fitter_loses_intent(fitter, first, value, end - 1, value)) {
        return INFINITY;
    }
    const kt_span span = kt_span_make(fitter->track, 0, 0, value, value, false);
    return fitter->measure(fitter->metric, &span, first, end, 9).error2;
}

/* Along a wide arc the two ends do not mix linearly, so the running sums would mislead. */
static void moments_of_arc(const kt_fitter *fitter, uint32_t from, uint32_t to, double angle2,
                           kt_moments *moments) {
    const float *times = fitter->metric->times;
    const double rate = 1 / ((double)times[to] - times[from]);
    const double whole = 1 / KT_SINC(angle2);
    double v_target[4] = {0};
    double u_target[4] = {0};
    moments->vv = moments->uv = moments->uu = 0;
    for (size_t s = from + 1; s <= to; s++) {
        const double late = ((double)times[s] - times[from]) * rate;
        const double early = 1 - late;
        const double u = late * KT_SINC(late * late * angle2) * whole;
        const double v = early * KT_SINC(early * early * angle2) * whole;
        const double weight = fitter->metric->weight[s];
        for (size_t c = 0; c < 4; c++) {
            v_target[c] += weight * v * fitter->targets[4 * s + c];
            u_target[c] += weight * u * fitter->targets[4 * s + c];
        }
        moments->vv += weight * v * v;
        moments->uv += weight * u * v;
        moments->uu += weight * u * u;
    }
    memcpy(moments->v_target, v_target, sizeof v_target);
    memcpy(moments->u_target, u_target, sizeof u_target);
}

KT_INLINE void moments_of_line(const kt_fitter *fitter, uint32_t from, uint32_t to, size_t width,
                               kt_moments *moments) {
    const float *times = fitter->metric->times;
    const double *restrict low = fitter->sums + from * sum_count(width);
    const double *restrict high = fitter->sums + to * sum_count(width);
    double *restrict u_target = moments->u_target;
    double *restrict v_target = moments->v_target;
    const double start = (double)times[from] - times[0];
    const double rate = 1 / ((double)times[to] - times[from]);
    const double w = high[0] - low[0];
    const double wt = high[1] - low[1];
    const double u = (wt - start * w) * rate;
    const double uu = (high[2] - low[2] - start * (2 * wt - start * w)) * rate * rate;
    for (size_t c = 0; c < width; c++) {
        const double sum = high[3 + c] - low[3 + c];
        u_target[c] = (high[3 + width + c] - low[3 + width + c] - start * sum) * rate;
        v_target[c] = sum - u_target[c];
    }
    moments->uu = uu;
    moments->uv = u - uu;
    moments->vv = w - u - (u - uu);
}

void kt_fitter_moments(const kt_fitter *fitter, uint32_t from, uint32_t to, kt_moments *moments) {
    if (fitter->track->path != KT_PATH_ROTATION) {
        moments_of_line(fitter, from, to, fitter->width, moments);
        return;
    }
    const float chord2 =
        2 - 2 * kt_dot4(fitter->targets + 4 * (size_t)from, fitter->targets + 4 * (size_t)to);
    if (chord2 > WIDE_ARC * fitter->widest_turn && chord2 < 2 && to > from + 1 &&
        (chord2 < fitter->widest_turn || to - from <= KT_MOST_PARTS + 1)) {
        moments_of_arc(fitter, from, to, kt_angle2_of_chord(chord2), moments);
    } else {
        moments_of_line(fitter, from, to, 4, moments);
    }
}

void kt_fitter_residual(const kt_fitter *fitter, uint32_t from, const float *a, uint32_t to,
                        const float *b, uint32_t sample, double *residual) {
    const double u = kt_fitter_share(fitter, from, to, sample);
    const float *target = fitter->targets + sample * fitter->width;
    double sign = 1;
    if (fitter->track->path == KT_PATH_ROTATION) {
        const kt_arc arc = kt_arc_between(a, b);
        kt_arc_at(&arc, u, residual);
        sign = kt_fitter_sign(fitter, from, a);
    } else {
        for (size_t c = 0; c < fitter->width; c++) {
            residual[c] = a[c] + u * ((double)b[c] - a[c]);
        }
    }
    for (size_t c = 0; c < fitter->width; c++) {
        residual[c] = target[c] - sign * residual[c];
    }
}
