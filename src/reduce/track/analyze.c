/* Estimates from a track's keys how far it moves, and between which keys its error can peak. */
#include "reduce/track/analyze.h"

#include "anim/soa.h"
#include "base/list.h"

double kt_analyze_largest(const kt_track *track) {
    /* Unless tangents lie between them, the values are one run. */
    const size_t runs = track->interpolation == KT_CUBIC ? track->count : 1;
    const size_t length = (size_t)track->count * track->width / runs;
    kt_quad most = {0};
    for (size_t run = 0; run < runs; run++) {
        const float *floats = kt_key_value(track, run);
        for (size_t i = 0; i < length; i += length - i < 4 ? 1 : 4) {
            const kt_quad next = length - i < 4 ? (kt_quad){floats[i]} : kt_quad_load(floats + i);
            most = kt_quad_max(kt_quad_abs(next), most);
        }
    }
    return fmaxf(fmaxf(most[0], most[1]), fmaxf(most[2], most[3]));
}

/* The squared distance of `value` from the point a share `u` of the way from `a` to `b`. */
KT_INLINE double apart2(const kt_track *track, const float *value, const float *a, const float *b,
                        float u) {
    if (track->path == KT_PATH_ROTATION) {
        const kt_quad own = kt_quad_unit(kt_quad_load(value));
        const kt_quad from = kt_quad_unit(kt_quad_load(a)) * copysignf(1, kt_dot4(value, a));
        const kt_quad to = kt_quad_unit(kt_quad_load(b)) * copysignf(1, kt_dot4(value, b));
        const kt_quad gap = (from - own) + u * (to - from);
        return kt_quad_dot(gap, gap);
    }
    double sum = 0;
    for (size_t c = 0; c < track->width; c++) {
        const double gap = (a[c] - value[c]) + u * (b[c] - a[c]);
        sum += gap * gap;
    }
    return sum;
}

double kt_analyze_apart(const kt_track *track, const float *a, const float *b) {
    return sqrt(apart2(track, a, b, b, 0));
}

double kt_analyze_distance(const kt_track *track, const float *value, double enough) {
    double most2 = 0;
    double bulge = 0;
    for (size_t key = 0; key < track->count && most2 <= enough * enough; key++) {
        const float *own = kt_key_value(track, key);
        const double gap2 = apart2(track, own, value, value, 0);
        most2 = gap2 > most2 ? gap2 : most2;
        for (size_t c = 0;
             track->interpolation == KT_CUBIC && key + 1 < track->count && c < track->width; c++) {
            const double slopes =
                fabsf(own[c + track->width]) + fabsf(own[c + 2 * (size_t)track->width]);
            bulge = fmax(bulge, slopes * (track->times[key + 1] - track->times[key]) / 3);
        }
    }
    return sqrt(most2) + bulge;
}

double kt_analyze_keys(const kt_track *track, double sensitivity) {
    /* A long track is sampled. */
    const size_t step = 1 + track->count / 1024;
    double keys = 0;
    for (size_t key = 1; key + 1 < track->count; key += step) {
        const float *times = track->times + key;
        const float u = (times[0] - times[-1]) / (times[1] - times[-1]);
        const double sag2 = apart2(track, kt_key_value(track, key), kt_key_value(track, key - 1),
                                   kt_key_value(track, key + 1), u);
        /* A span's error grows with the square of its length. */
        const double share = sqrt(sqrt(sag2) * sensitivity) / 2;
        keys += share < 1 ? share : 1;
    }
    return keys * (double)step;
}

/* While all motion is linear, an error exceeds those at the samples around it by about an eighth of
 * the squared angle turned between them. This is the quaternion chord that keeps that near 1%. */
#define LONGEST_CHORD 0.18
/* In seconds. Finer samples take longer, and leave less for verification to find and send back. */
#define LONGEST_GAP 0.075
#define SHORTEST_GAP 1e-3

enum { CUBIC_PARTS = 6 }; /* likewise, along a cubic span */

typedef struct gap {
    uint8_t parts;
    bool steps; /* something jumps at its end */
} gap;

typedef KT_LIST(float) time_list;

/* A quick test that spares most spans the exact one. */
static bool turns_little(const float *a, const float *b) {
    const kt_quad chord = kt_quad_load(b) - kt_quad_load(a);
    const kt_quad room = kt_quad_load(a) * (float)(0.99 * LONGEST_CHORD);
    return kt_quad_dot(chord - room, chord + room) < 0;
}

/* The parts that a whole span needs. */
static double parts_of(const kt_track *track, size_t key) {
    const float *a = kt_key_value(track, key);
    const float *b = kt_key_value(track, key + 1);
    double change2 = 0;
    if (track->path == KT_PATH_ROTATION && !turns_little(a, b)) {
        change2 = fabs(2 - 2 * fabs(kt_quaternion_dot(a, b) * kt_quaternion_scale(a) *
                                    kt_quaternion_scale(b)));
    }
    for (size_t c = 0; track->path == KT_PATH_SCALE && c < 3; c++) {
        const double change = fabs((double)a[c] - b[c]);
        const double size = fabsf(a[c]) + fabsf(b[c]) + 1e-30;
        if (change > LONGEST_CHORD * size) {
            change2 = fmax(change2, change * change / (size * size));
        }
    }
    const double least = track->interpolation == KT_CUBIC ? CUBIC_PARTS : 0;
    return change2 > LONGEST_CHORD * LONGEST_CHORD ? least + sqrt(change2) / LONGEST_CHORD : least;
}

static void refine(gap *own, double parts) {
    if (parts > own->parts) {
        own->parts = (uint8_t)(parts < KT_MOST_PARTS ? ceil(parts) : KT_MOST_PARTS);
    }
}

static void mark_track(const kt_track *track, kt_sample_times keys, gap *gaps) {
    const bool plain =
        track->interpolation == KT_LINEAR && track->path == KT_PATH_ROTATION && !track->frozen;
    for (size_t key = 0; key + 1 < track->count; key++) {
        if (plain && turns_little(track->values + 4 * key, track->values + 4 * key + 4)) {
            continue;
        }
        const float start = track->times[key];
        const float end = track->times[key + 1];
        const bool steps = track->interpolation == KT_STEP || end == start;
        const double parts = steps ? 0 : parts_of(track, key);
        size_t at = steps || parts > 1 ? kt_sample_times_find(keys, steps ? end : start) : 0;
        for (; parts > 1 && keys.times[at] < end; at++) {
            refine(&gaps[at],
                   parts * ((double)keys.times[at + 1] - keys.times[at]) / ((double)end - start));
        }
        if (steps && at > 0) {
            gaps[at - 1].steps = true;
        }
    }
}

/* Adds the samples from one key time to before the next. */
static void spread(kt_arena *arena, float start, float end, gap own, time_list *list) {
    const double length = (double)end - start;
    own.parts = length > SHORTEST_GAP ? own.parts : 0;
    refine(&own, fmax(1, length / LONGEST_GAP));
    for (int part = 0; part < own.parts + own.steps; part++) {
        const float time = part < own.parts ? (float)(start + length * part / own.parts)
                                            : nextafterf(end, -INFINITY);
        if (!part || (time > list->items[list->count - 1] && time < end)) {
            kt_push(arena, list, time);
        }
    }
}

kt_sample_times kt_search_times_make(kt_arena *arena, const kt_track *const *tracks, size_t count) {
    kt_arena *scratch = kt_scratch(arena);
    kt_sample_times *runs = kt_alloc(scratch, count, sizeof *runs);
    for (size_t t = 0; t < count; t++) {
        runs[t] = (kt_sample_times){tracks[t]->times, tracks[t]->count};
    }
    kt_sample_times keys;
    kt_sample_times_merge(scratch, runs, count, &keys);
    gap *gaps = kt_alloc_zeroed(scratch, keys.count, sizeof *gaps);
    for (size_t t = 0; t < count; t++) {
        mark_track(tracks[t], keys, gaps);
    }
    time_list list = {0};
    for (size_t i = 0; i < keys.count; i++) {
        spread(scratch, keys.times[i], keys.times[i + (i + 1 < keys.count)], gaps[i], &list);
    }
    const kt_sample_times samples =
        kt_sample_times_pad(arena, (kt_sample_times){list.items, list.count});
    kt_scratch_free(scratch);
    return samples;
}
