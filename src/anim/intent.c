/* Finds a track's holds, zero scales and value ranges, and tests spans against them. */
#include "anim/intent.h"

#include <assert.h>
#include <math.h>

#include "anim/math.h"

/* Values this close, as a share of their largest component, differ only by float rounding. */
#define LAST_BITS 0x1p-20

typedef struct finder {
    kt_arena *arena;
    const kt_track *track;
    kt_sample_times samples;
    uint32_t first; /* the keys looked at */
    uint32_t last;
} finder;

/* Whether component `c` of a cubic span from `a` to `b` has no slope at either end. */
static bool is_level(kt_interpolation interpolation, size_t width, const float *a, const float *b,
                     size_t c) {
    return interpolation != KT_CUBIC || a == b || (a[c + width] == 0 && *(b + c - width) == 0);
}

static bool is_held(const kt_track *track, uint32_t key) {
    const float *a = kt_key_value(track, key);
    const float *b = kt_key_value(track, key + 1);
    for (size_t c = 0; c < track->width; c++) {
        if (a[c] != b[c] || !is_level(track->interpolation, track->width, a, b, c)) {
            return false;
        }
    }
    return true;
}

static bool is_zero(kt_interpolation interpolation, const float *a, const float *b, size_t axis) {
    return a[axis] == 0 && (b[axis] == 0 || interpolation == KT_STEP) &&
           is_level(interpolation, 3, a, b, axis);
}

/* Flags the gaps between samples that overlap the time between two keys. */
static void mark(const finder *self, uint32_t from, uint32_t to, uint32_t **flags) {
    const kt_sample_times samples = self->samples;
    if (!*flags) {
        *flags = kt_alloc_zeroed(self->arena, samples.count, sizeof **flags);
    }
    size_t s = 1 + kt_times_find(samples.times, (uint32_t)samples.count, self->track->times[from]);
    for (; s < samples.count && samples.times[s - 1] < self->track->times[to]; s++) {
        (*flags)[s] = 1;
    }
}

static uint32_t *add_up(uint32_t *flags, size_t count) {
    for (size_t s = 1; flags && s < count; s++) {
        flags[s] += flags[s - 1];
    }
    return flags;
}

static uint32_t *find_holds(const finder *self) {
    const float *times = self->track->times;
    uint32_t *holds = NULL;
    for (uint32_t key = self->first, start = key; key <= self->last; key++) {
        if (key < self->last && is_held(self->track, key)) {
            continue;
        }
        if ((double)times[key] - times[start] >= KT_HOLD_SECONDS) {
            mark(self, start, key, &holds);
        }
        start = key + 1;
    }
    return add_up(holds, self->samples.count);
}

static uint32_t *find_zeros(const finder *self, size_t axis) {
    const kt_track *track = self->track;
    uint32_t *zeros = NULL;
    for (uint32_t key = self->first; key < self->last; key++) {
        if (is_zero(track->interpolation, kt_key_value(track, key), kt_key_value(track, key + 1),
                    axis)) {
            mark(self, key, key + 1, &zeros);
        }
    }
    return add_up(zeros, self->samples.count);
}

/* Widens a range to hold component `c` of a span. A cubic stays within its control points. */
static inline void widen(const kt_intent *intent, const float *a, const float *b, size_t c,
                         double duration, double *range) {
    const bool cubic = intent->interpolation == KT_CUBIC && a != b;
    const double points[] = {a[c], b[c], cubic ? a[c] + duration / 3 * a[c + intent->width] : 0,
                             cubic ? b[c] - duration / 3 * *(b + c - intent->width) : 0};
    for (size_t i = 0; i < (cubic ? 4U : 2U); i++) {
        range[0] = points[i] < range[0] ? points[i] : range[0];
        range[1] = points[i] > range[1] ? points[i] : range[1];
    }
}

/* Each component keeps whichever of its two natural bounds the original keeps, and a scale's its
 * zeros. */
static void find_range(const finder *self, kt_intent *intent) {
    const kt_track *track = self->track;
    intent->lows = kt_alloc(self->arena, track->width, 2 * sizeof *intent->lows);
    intent->highs = intent->lows + track->width;
    const float high = track->path == KT_PATH_WEIGHTS ? 1 : 0;
    for (size_t c = 0; c < track->width; c++) {
        const float *a = kt_key_value(track, self->first);
        double range[2] = {a[c], a[c]};
        for (uint32_t key = self->first; key < self->last; key++, a += kt_key_floats(track)) {
            widen(intent, a, a + kt_key_floats(track), c,
                  (double)track->times[key + 1] - track->times[key], range);
        }
        intent->lows[c] = range[0] >= 0 ? 0 : -INFINITY;
        intent->highs[c] = range[1] <= high ? high : INFINITY;
        if (track->path == KT_PATH_SCALE && range[0] <= 0) {
            intent->zeros[c] = find_zeros(self, c);
        }
    }
}

static bool is_bounded(const kt_track *track) {
    return track->path == KT_PATH_SCALE || track->path == KT_PATH_WEIGHTS;
}

void kt_intent_find(kt_arena *arena, const kt_track *track, bool holds, kt_sample_times samples,
                    kt_intent *intent) {
    assert(track->count && samples.count);
    const uint32_t last = kt_track_find(track, samples.times[samples.count - 1] + KT_HOLD_SECONDS);
    const finder self = {arena, track, samples,
                         kt_track_find(track, samples.times[0] - KT_HOLD_SECONDS),
                         last + (last + 1 < track->count)};
    *intent = (kt_intent){.path = track->path,
                          .width = track->width,
                          .interpolation = track->interpolation,
                          .times = samples.times,
                          .holds = holds ? find_holds(&self) : NULL};
    if (is_bounded(track)) {
        find_range(&self, intent);
    }
}

static bool is_still(const kt_intent *intent, const float *a, const float *b) {
    const double sign = intent->path == KT_PATH_ROTATION && kt_quaternion_dot(a, b) < 0 ? -1 : 1;
    double largest = 0;
    double farthest = 0;
    bool level = true;
    for (size_t c = 0; c < intent->width; c++) {
        largest = fmax(largest, fabsf(a[c]));
        farthest = fmax(farthest, fabs(a[c] - sign * b[c]));
        level &= is_level(intent->interpolation, intent->width, a, b, c);
    }
    return level && (farthest == 0 || farthest <= LAST_BITS * largest + intent->noise);
}

kt_intent_loss kt_intent_test(const kt_intent *intent, size_t from, const float *a, size_t to,
                              const float *b) {
    assert(from <= to);
    /* A step is still, but for the jump at its end. */
    const size_t moving = intent->interpolation == KT_STEP && from < to ? to - 1 : from;
    if (kt_intent_holds(intent, moving, to) && !is_still(intent, a, b)) {
        return KT_INTENT_HOLD;
    }
    const double duration = (double)intent->times[to] - intent->times[from];
    for (size_t c = 0; intent->lows && c < intent->width; c++) {
        if (c < 3 && kt_intent_hides_axis(intent, c, from, to) &&
            !is_zero(intent->interpolation, a, b, c)) {
            return KT_INTENT_ZERO;
        }
        double range[2] = {a[c], a[c]};
        widen(intent, a, b, c, duration, range);
        if (!(range[0] >= intent->lows[c] && range[1] <= intent->highs[c])) {
            return KT_INTENT_RANGE;
        }
    }
    return KT_INTENT_KEPT;
}

/* The samples are the times of both tracks, so each gap lies in one span of the result. */
static kt_intent_loss first_loss(const kt_intent *intent, size_t count, const kt_track *result) {
    kt_intent_loss loss = KT_INTENT_KEPT;
    size_t from = 0;
    for (uint32_t key = 0; key <= result->count && !loss; key++) {
        size_t to = from;
        while (to + 1 < count && (key == result->count || intent->times[to] < result->times[key])) {
            to++;
        }
        loss = kt_intent_test(intent, from, kt_key_value(result, key - (key > 0)), to,
                              kt_key_value(result, key - (key == result->count)));
        from = to;
    }
    return loss;
}

void kt_intent_compare(kt_arena *arena, const kt_track *track, const kt_track *result, bool holds,
                       double noise, kt_intent_loss *loss) {
    assert(result->count && result->width == track->width);
    *loss = KT_INTENT_KEPT;
    kt_intent intent = {.path = track->path,
                        .width = track->width,
                        .interpolation = result->interpolation,
                        .noise = noise};
    holds = holds && (result->count > 2 || !is_still(&intent, kt_key_value(result, 0),
                                                     kt_key_value(result, result->count - 1)));
    if (kt_track_unchanged(track, result) || !(holds || is_bounded(track))) {
        return;
    }
    kt_arena *scratch = kt_scratch(arena);
    kt_sample_times runs[] = {{track->times, track->count}, {result->times, result->count}};
    kt_sample_times samples;
    kt_sample_times_merge(scratch, runs, 2, &samples);
    kt_intent_find(scratch, track, holds, samples, &intent);
    intent.interpolation = result->interpolation;
    intent.noise = noise;
    *loss = first_loss(&intent, samples.count, result);
    kt_scratch_free(scratch);
}
