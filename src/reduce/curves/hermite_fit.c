/* Fits one cubic segment to a span of a curve, making the largest error least by Remez's exchange
 * algorithm (Cheney, "Introduction to Approximation Theory", chapter 3). Each of its steps also
 * gives a lower bound on the error, which refuses most spans at once. */
#include "reduce/curves/hermite.h"

#include <float.h>
#include <string.h>

enum {
    SAMPLES = 8,        /* for each segment; more make a closer fit, and take longer */
    EXCHANGES = 12,     /* more than a fit needs, unless rounding makes it cycle */
    HULL_PIECES = 16,   /* whose control points lie within 0.5% of a cubic's peak */
    WEIGHTED_STEPS = 64 /* which miss less than the 2% that they leave unused */
};

bool kt_sampled_curve_make(kt_sampled_curve *source, const kt_curve *curve, uint32_t first,
                           uint32_t count, kt_curve_bound bound, kt_arena *arena) {
    const size_t size = (size_t)count * SAMPLES + 1;
    *source = (kt_sampled_curve){.width = curve->width, .bound = bound};
    source->segments = kt_alloc(arena, count, sizeof *source->segments);
    source->times = kt_alloc(arena, size * (1 + curve->width), sizeof *source->times);
    if (!source->segments || !source->times) {
        return false;
    }
    for (uint32_t c = 0; c < curve->width; c++) {
        source->values[c] = source->times + (c + 1) * size;
    }
    for (uint32_t i = 0; i < count; i++) {
        kt_segment *segment = &source->segments[i];
        kt_curve_segment(curve, first + i, segment);
        for (uint32_t step = 0; step <= SAMPLES; step++) {
            const size_t at = (size_t)i * SAMPLES + step;
            double value[KT_CURVE_WIDTH];
            source->times[at] = segment->start + segment->duration * step / SAMPLES;
            kt_segment_sample(segment, source->times[at], value);
            for (uint32_t c = 0; c < curve->width; c++) {
                source->values[c][at] = value[c];
            }
        }
    }
    return true;
}

/* ---- Checking */

/* The control points of the part of a Bezier curve between two parameters. */
static void cut(const double points[4], double low, double high, double part[4]) {
    const double third = (high - low) / 3;
    part[0] = kt_bezier(points, low);
    part[3] = kt_bezier(points, high);
    part[1] = part[0] + third * kt_bezier_slope(points, low);
    part[2] = part[3] - third * kt_bezier_slope(points, high);
}

typedef struct cubic {
    double points[KT_CURVE_WIDTH][4];
} cubic;

static bool point_within(const kt_sampled_curve *source, const cubic *difference, int index) {
    double point[KT_CURVE_WIDTH];
    for (uint32_t c = 0; c < source->width; c++) {
        point[c] = difference->points[c][index];
    }
    return kt_curve_norm(source->bound.norm, point, source->width) <= source->bound.limit;
}

/* A Bezier curve lies in the hull of its control points, and what a norm bounds is convex. */
static bool hull_within(const kt_sampled_curve *source, const cubic *difference) {
    return point_within(source, difference, 1) && point_within(source, difference, 2) &&
           point_within(source, difference, 3) && point_within(source, difference, 0);
}

static bool plain_within(const kt_sampled_curve *source, const kt_segment *old,
                         const kt_segment *span) {
    const double low = (old->start - span->start) / span->duration;
    const double high = low + old->duration / span->duration;
    cubic difference;
    for (uint32_t c = 0; c < source->width; c++) {
        cut(span->points[c], low, high, difference.points[c]);
        for (int i = 0; i < 4; i++) {
            difference.points[c][i] -= old->points[c][i];
        }
    }
    if (hull_within(source, &difference)) {
        return true;
    }
    for (int piece = 0; piece < HULL_PIECES; piece++) {
        cubic part;
        for (uint32_t c = 0; c < source->width; c++) {
            cut(difference.points[c], (double)piece / HULL_PIECES,
                (double)(piece + 1) / HULL_PIECES, part.points[c]);
        }
        if (!hull_within(source, &part)) {
            return false;
        }
    }
    return true;
}

/* A weighted segment is no polynomial in time. Its samples crowd toward the ends, where weights
 * can squeeze its motion. */
static bool weighted_within(const kt_sampled_curve *source, const kt_segment *old,
                            const kt_segment *span) {
    for (int step = 0; step <= WEIGHTED_STEPS; step++) {
        const double u = (double)step / WEIGHTED_STEPS;
        const double time = old->start + old->duration * u * u * (3 - 2 * u);
        double was[KT_CURVE_WIDTH];
        double difference[KT_CURVE_WIDTH];
        kt_segment_sample(old, time, was);
        kt_segment_sample(span, time, difference);
        for (uint32_t c = 0; c < source->width; c++) {
            difference[c] -= was[c];
        }
        if (!(kt_curve_norm(source->bound.norm, difference, source->width) <=
              0.98 * source->bound.limit)) {
            return false;
        }
    }
    return true;
}

bool kt_span_within_bound(const kt_sampled_curve *source, uint32_t from, uint32_t to,
                          const kt_key *start, const kt_key *end) {
    kt_segment span;
    kt_segment_between(&span, start, end, source->width);
    for (uint32_t i = from; i < to; i++) {
        const kt_segment *old = &source->segments[i];
        const bool within = old->weighted || span.weighted ? weighted_within(source, old, &span)
                                                           : plain_within(source, old, &span);
        if (!within) {
            return false;
        }
    }
    return true;
}

/* ---- Fitting one component */

/* With u from 0 to 1 over the span, the segment is first + rise * u + w(u) * p(u). If the end is
 * held, w is u * (1 - u) and p a line; if it is free, w is u and p a parabola. */
typedef struct minimax {
    const double *times;
    const double *values;
    size_t count; /* samples, of which the first and a held last have no say */
    double per_second;
    double first;
    double rise;
    int unknowns;     /* 2, or 3 with a free end */
    size_t points[4]; /* `unknowns` + 1 ascending samples at which the errors alternate */
    double deviation; /* the error at points[0] */
    double cubic[3];  /* the segment less `first`: the factors of u, u^2 and u^3 */
} minimax;

/* Turns values at `u` into the coefficients of Newton's form of the polynomial through them. */
static void divide_differences(double *values, const double *u, int count) {
    for (int order = 1; order < count; order++) {
        for (int i = count - 1; i >= order; i--) {
            values[i] = (values[i] - values[i - 1]) / (u[i] - u[i - order]);
        }
    }
}

/* Finds the segment whose errors at the points are equal in size and alternate in sign. */
static void equioscillate(minimax *fit) {
    const int n = fit->unknowns;
    double u[4] = {0};
    double p[4] = {0};
    double signs[4] = {0};
    for (int i = 0; i <= n; i++) {
        u[i] = (fit->times[fit->points[i]] - fit->times[0]) * fit->per_second;
        const double scale = 1 / (n == 2 ? u[i] * (1 - u[i]) : u[i]);
        p[i] = (fit->values[fit->points[i]] - fit->first - fit->rise * u[i]) * scale;
        signs[i] = i % 2 ? -scale : scale;
    }
    divide_differences(p, u, n + 1);
    divide_differences(signs, u, n + 1);
    fit->deviation = p[n] / signs[n];
    for (int i = 0; i < 3; i++) {
        p[i] = i < n ? p[i] - fit->deviation * signs[i] : 0;
    }
    const double constant = p[0] - u[0] * (p[1] - p[2] * u[1]);
    const double linear = p[1] - p[2] * (u[0] + u[1]);
    fit->cubic[0] = fit->rise + constant;
    fit->cubic[1] = n == 2 ? linear - constant : linear;
    fit->cubic[2] = n == 2 ? -linear : p[2];
}

/* The sample with the largest error, and that error with its sign. */
static size_t find_worst(const minimax *fit, double *error) {
    size_t worst = 1;
    double largest = 0;
    *error = 0;
    for (size_t i = 1; i < fit->count; i++) {
        const double u = (fit->times[i] - fit->times[0]) * fit->per_second;
        const double here = fit->values[i] - fit->first -
                            u * (fit->cubic[0] + u * (fit->cubic[1] + u * fit->cubic[2]));
        if (fabs(here) > largest) {
            largest = fabs(here);
            *error = here;
            worst = i;
        }
    }
    return worst;
}

/* Puts a sample among the points, in place of the one that keeps the signs alternating. */
static void exchange(minimax *fit, size_t sample, double error) {
    const int n = fit->unknowns;
    int next = 0;
    while (next <= n && fit->points[next] < sample) {
        next++;
    }
    const bool like_next = ((error < 0) == (fit->deviation < 0)) == (next % 2 == 0);
    int slot = like_next ? next : next - 1;
    if (slot < 0) {
        memmove(fit->points + 1, fit->points, (size_t)n * sizeof *fit->points);
        slot = 0;
    } else if (slot > n) {
        memmove(fit->points, fit->points + 1, (size_t)n * sizeof *fit->points);
        slot = n;
    }
    fit->points[slot] = sample;
}

static bool solve(minimax *fit, double limit) {
    /* Where the error of the best cubic peaks if the curve is smooth. */
    static const double guesses[2][4] = {{0.12, 0.5, 0.88}, {0.12, 0.48, 0.85, 1}};
    for (int i = 0; i <= fit->unknowns; i++) {
        const double last = (double)(fit->count - (fit->unknowns == 2 ? 0 : 1));
        const size_t guess = (size_t)(guesses[fit->unknowns - 2][i] * last + 0.5);
        fit->points[i] = guess ? guess : 1;
    }
    for (int round = 0;; round++) {
        equioscillate(fit);
        if (!(fabs(fit->deviation) <= limit)) {
            return false;
        }
        double error = 0;
        const size_t worst = find_worst(fit, &error);
        if (fabs(error) <= fabs(fit->deviation) + 0.01 * limit || round == EXCHANGES) {
            return true;
        }
        exchange(fit, worst, error);
    }
}

/* Rounds to a float, without the negative zero that would show in a diff. */
static bool store(float *number, double value) {
    *number = (float)value + 0.0F;
    return fabs(value) <= FLT_MAX;
}

bool kt_span_fit(const kt_sampled_curve *source, uint32_t from, uint32_t to, unsigned free_end,
                 kt_key *start, kt_key *end) {
    for (uint32_t c = 0; c < source->width; c++) {
        const bool is_free = free_end >> c & 1;
        minimax fit = {.times = source->times + (size_t)from * SAMPLES,
                       .values = source->values[c] + (size_t)from * SAMPLES,
                       .count = (size_t)(to - from) * SAMPLES + (is_free ? 1 : 0),
                       .per_second = 1 / ((double)end->time - start->time),
                       .first = start->value[c],
                       .rise = (double)end->value[c] - start->value[c],
                       .unknowns = is_free ? 3 : 2};
        const double *k = fit.cubic;
        if (!solve(&fit, source->bound.limit) ||
            !store(&start->out_slope[c], k[0] * fit.per_second) ||
            !store(&end->in_slope[c], (k[0] + 2 * k[1] + 3 * k[2]) * fit.per_second) ||
            (is_free && !store(&end->value[c], fit.first + k[0] + k[1] + k[2]))) {
            return false;
        }
        start->out_weight[c] = end->in_weight[c] = KT_PLAIN_WEIGHT;
    }
    return true;
}
