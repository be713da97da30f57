/* The metric of a curve by itself. Keys stay at the curve's own times, so within each of its
 * segments the error is a cubic, which four samples pin down. */

#include <float.h>

#include "reduce/curves/copies.h"
#include "reduce/curves/hermite.h"

/* Samples for each segment, in threes. More make a closer fit, and take longer. A weighted segment
 * is no cubic in time, and its samples may miss a little. */
enum { PLAIN_PARTS = 6, WEIGHTED_PARTS = 48 };
static const double weighted_share = 0.98;

enum { HULL_PIECES = 8 /* whose control points lie within 1% of a peak */ };

/* A share e of the limit costs e^2 + steepness e^16. The curvature of that term is taken as half of
 * what it is, which shortens Newton's way down from a miss. */
static const double steepness = 10;
static const double curvature_factor = 60;

/* A key stays if its loss would add more than this for each sample around it. Few such trials could
 * hold the limit. */
static const double price = 1;

/* The error of a long span is smooth enough for this many of its samples to stand for all. */
enum { MOST_SUMMED = 24 };

typedef struct metric {
    kt_curve_metric norm;
    double per_limit;
    kt_components *originals; /* by sample */
    kt_components fitted;     /* 1 for the components that are being fitted */
} metric;

/* The errors at a sample, as shares of the limit. */
KT_INLINE kt_components shares_at(const kt_key_search *search, size_t s) {
    const metric *self = search->metric;
    return (search->values[s] - self->originals[s]) * self->per_limit;
}

KT_INLINE kt_components totals_of(kt_components v) {
    v += __builtin_shufflevector(v, v, 1, 0, 3, 2);
    return v + __builtin_shufflevector(v, v, 2, 3, 0, 1);
}

/* By component: the squared norm that it counts toward. */
KT_INLINE kt_components squares_of(kt_curve_metric norm, kt_components shares) {
    if (norm == KT_METRIC_COMPONENT) {
        return shares * shares;
    }
    if (norm == KT_METRIC_LENGTH) {
        return totals_of(shares * shares);
    }
    const kt_components sums = totals_of((kt_components)((kt_component_mask)shares & INT64_MAX));
    return sums * sums;
}

KT_INLINE kt_components steep_part(kt_components squares) {
    const kt_components cubes = squares * squares * squares;
    return cubes * cubes * (steepness * squares);
}

static float measure(const kt_key_search *search, size_t first, size_t end) {
    const metric *self = search->metric;
    const kt_components counted =
        self->norm == KT_METRIC_COMPONENT ? self->fitted : (kt_components){1};
    kt_quad largest = {0};
    bool finite = true;
    for (size_t s = first; s < end; s++) {
        const kt_components squares = squares_of(self->norm, shares_at(search, s)) * counted;
        const double cost = kt_total(squares + squares * steep_part(squares));
        const kt_quad narrow = __builtin_convertvector(squares, kt_quad);
        search->costs[s] = cost < FLT_MAX ? (float)cost : FLT_MAX;
        largest = kt_quad_select(narrow > largest, narrow, largest);
        finite &= cost < FLT_MAX;
    }
    return !finite ? FLT_MAX
                   : kt_top(__builtin_shufflevector(largest, largest, 0, 1, 2, 3, 0, 1, 2, 3));
}

static void expand(const kt_key_search *search, size_t first, size_t end,
                   kt_components *quadratics) {
    const metric *self = search->metric;
    const double per_limit = self->per_limit;
    const kt_components weights = self->fitted * per_limit;
    quadratics += first * 3;
    for (size_t s = first; s < end; s++, quadratics += 3) {
        const kt_components shares = shares_at(search, s);
        const kt_components steep = steep_part(squares_of(self->norm, shares));
        const kt_components value = search->values[s];
        const kt_components gradient = (1 + 8 * steep) * (shares * weights);
        quadratics[0] = (1 + curvature_factor * steep) * (weights * per_limit);
        quadratics[1] = quadratics[0] * value - gradient;
        quadratics[2] = value * (quadratics[1] - gradient);
    }
}

/* A Bezier curve lies in the hull of its control points, and what a norm bounds is convex. The
 * hulls of its pieces lie closer. `terms` are those of its polynomial. */
KT_INLINE bool hull_holds(kt_curve_metric norm, const kt_components *terms, int pieces) {
    kt_component_mask within = {-1, -1, -1, -1};
    for (int i = 0; i <= pieces; i++) {
        const double u = (double)i / pieces;
        const kt_components value = terms[0] + u * (terms[1] + u * (terms[2] + u * terms[3]));
        const kt_components handle =
            (terms[1] + u * (2 * terms[2] + 3 * u * terms[3])) * (1.0 / 3 / pieces);
        within &= (kt_component_mask)(squares_of(norm, value - handle * (double)(i > 0)) <= 1);
        within &= (kt_component_mask)(squares_of(norm, value + handle * (double)(i < pieces)) <= 1);
    }
    return within[0] & within[1] & within[2] & within[3];
}

static bool accepts(const kt_key_search *search, size_t first, size_t end) {
    const metric *self = search->metric;
    bool holds = true;
    for (size_t s = first; holds && s < end; s += 3) {
        /* A cubic peaks at under 1.64 times the largest of its four samples, here 0.6. */
        const float *costs = search->costs + s;
        if (s + 3 < end && costs[0] < 0.36F && costs[1] < 0.36F && costs[2] < 0.36F &&
            costs[3] < 0.36F) {
            continue;
        }
        const kt_components start = shares_at(search, s);
        const kt_components a = shares_at(search, s + 1) - start;
        const kt_components b = shares_at(search, s + 2) - start;
        const kt_components c = shares_at(search, s + 3) - start;
        const kt_components terms[] = {start, 9 * a - 4.5 * b + c, 18 * b - 22.5 * a - 4.5 * c,
                                       13.5 * (a - b) + 4.5 * c};
        holds = hull_holds(self->norm, terms, 1) || hull_holds(self->norm, terms, HULL_PIECES);
    }
    return holds;
}

/* ---- The search */

/* The times crowd toward the ends of a weighted segment, where weights can squeeze its motion. */
static void list_times(kt_arena *arena, const kt_curve *curve, kt_key_search *search) {
    KT_LIST(double) times = {0};
    for (uint32_t i = 0; i + 1 < curve->count; i++) {
        kt_segment segment;
        kt_curve_segment(curve, i, &segment);
        const int parts = segment.weighted ? WEIGHTED_PARTS : PLAIN_PARTS;
        for (int part = 0; part < parts; part++) {
            const double u = (double)part / parts;
            const double share = segment.weighted ? u * u * (3 - 2 * u) : u;
            kt_push(arena, &times, segment.start + (segment.end - segment.start) * share);
        }
    }
    kt_push(arena, &times, curve->times[curve->count - 1]);
    search->times = times.items;
    search->count = times.count;
}

static void run_search(kt_job *job, const kt_key_search *search, kt_hermite_curve *curve) {
    for (int c = 0; c < KT_CURVE_WIDTH; c++) {
        ((metric *)search->metric)->fitted[c] = curve->shape.components >> c & 1;
    }
    kt_hermite_reduce(search, curve, price);
    kt_hermite_play(search, curve);
    kt_job_progress(job, 0);
}

/* Trims each component of a fitted vector by itself, on the vector's key times, and marks the keys
 * that it then runs through. */
static void merge_components(kt_job *job, kt_arena *scratch, kt_key_search *search,
                             const kt_shape *shape, kt_curve_edit *edit) {
    kt_hermite_curve part = {.shape = *shape, .start = *edit, .smooth = true, .alone = true};
    kt_curve_edit parts[KT_CURVE_WIDTH];
    search->key_times = (kt_sample_times){edit->curve.times, edit->curve.count};
    for (uint32_t c = 0; c < edit->curve.width; c++) {
        part.shape.components = 1U << c;
        kt_hermite_start(&part, scratch);
        run_search(job, search, &part);
        parts[c] = kt_hermite_finish(&part, scratch);
    }
    *edit = kt_copy_join(parts, edit->curve, search->key_times, job->arena);
    edit->sources = part.start.sources;
}

void KT_KERNEL(kt_bounded_reduce)(kt_job *job, kt_curve_edit *edit, kt_curve_bound bound,
                                  bool has_copies, const keytrim_options *options) {
    const kt_curve original = edit->curve;
    if (original.count < 2) {
        return;
    }
    kt_arena *scratch = kt_scratch(job->arena);
    kt_job polling = kt_job_within(job, job->arena, 0, 0);
    kt_hermite_curve curve = {kt_shape_find(edit, scratch), *edit, .smooth = true, .alone = true,
                              .deletes_only = options->keep_values};
    /* A merged component is rounded once more, at the keys that it runs through. Every fitted
     * vector leaves room for that, so that it gets the same keys with copies and without. */
    const bool rounds = original.width > 1 && !options->keep_values;
    const double limit = bound.limit * (original.in_weights ? weighted_share : 1) -
                         (rounds ? FLT_EPSILON * curve.shape.largest : 0);
    metric self = {.norm = bound.norm, .per_limit = 1 / limit};
    kt_key_search search = {.key_times = {original.times, original.count},
                            .keeps_last_keys = options->keep_last_keys,
                            .metric = &self,
                            .rows = 1,
                            .most_summed = MOST_SUMMED,
                            .measure = measure,
                            .expand = expand,
                            .accepts = accepts};
    if (limit > 0) {
        list_times(scratch, &original, &search);
        kt_key_search_start(&search, scratch);
        kt_hermite_start(&curve, scratch);
        kt_hermite_play(&search, &curve);
        self.originals = kt_copy(scratch, search.values, search.count, sizeof *search.values);
        run_search(&polling, &search, &curve);
    }
    if (limit > 0 && (curve.deletes_only || kt_hermite_is_worth_rewriting(&curve))) {
        *edit = kt_hermite_finish(&curve, job->arena);
        if (has_copies && rounds && curve.count > 2) {
            merge_components(&polling, scratch, &search, &curve.shape, edit);
        }
    }
    kt_scratch_free(scratch);
}
