/* The metric of a curve by itself. Keys stay at the curve's own times, so within each of its
 * segments the error is a cubic, which four samples pin down. */

#include <float.h>
#include <string.h>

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
    const kt_shape *shape;    /* whose components are being fitted */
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

/* 1 for the components that are being fitted. */
KT_INLINE kt_components fitted_components(const kt_shape *shape) {
    kt_components ones = {0};
    for (uint32_t c = 0; c < shape->width; c++) {
        ones[shape->axis + c] = 1;
    }
    return ones;
}

KT_INLINE kt_components steep_part(kt_components squares) {
    const kt_components cubes = squares * squares * squares;
    return cubes * cubes * (steepness * squares);
}

static float measure(const kt_key_search *search, size_t first, size_t end) {
    const metric *self = search->metric;
    kt_components counted = {1};
    if (self->norm == KT_METRIC_COMPONENT) {
        counted = fitted_components(self->shape);
    }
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
    const uint32_t axis = self->shape->axis;
    const double per_limit = self->per_limit;
    const kt_components weights = fitted_components(self->shape) * self->per_limit;
    quadratics += first * 3;
    for (size_t s = first; s < end; s++, quadratics += 3) {
        const kt_components shares = shares_at(search, s);
        const kt_components steep = steep_part(squares_of(self->norm, shares));
        const kt_components value = search->values[s];
        const kt_components gradient = (1 + 8 * steep) * (shares * weights);
        kt_components curvature = (1 + curvature_factor * steep) * (weights * per_limit);
        kt_components pull = curvature * value - gradient;
        quadratics[2] = value * (pull - gradient);
        /* In keys, a component that is fitted alone comes first. */
        if (axis) {
            curvature = totals_of(curvature) * (kt_components){1};
            pull = totals_of(pull) * (kt_components){1};
        }
        quadratics[0] = curvature;
        quadratics[1] = pull;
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

/* Returns how many times there are, and writes them unless `times` is NULL. They crowd toward the
 * ends of a weighted segment, where weights can squeeze its motion. */
static size_t list_times(const kt_curve *curve, double *times) {
    size_t count = 0;
    for (uint32_t i = 0; i + 1 < curve->count; i++) {
        kt_segment segment;
        kt_curve_segment(curve, i, &segment);
        const int parts = segment.weighted ? WEIGHTED_PARTS : PLAIN_PARTS;
        for (int part = 0; times && part < parts; part++) {
            const double u = (double)part / parts;
            times[count + (size_t)part] =
                segment.start + segment.duration * (segment.weighted ? u * u * (3 - 2 * u) : u);
        }
        count += (size_t)parts;
    }
    if (times) {
        times[count] = curve->times[curve->count - 1];
    }
    return count + 1;
}

static bool run_search(kt_job *job, const kt_key_search *search, kt_hermite_curve *curve) {
    ((metric *)search->metric)->shape = &curve->shape;
    kt_hermite_reduce(search, curve, price);
    kt_hermite_play(search, curve);
    return kt_job_progress(job, 0);
}

/* Gives a vector's keys the component that `part` has fitted, and marks those that it runs through.
 */
static void merge_component(const kt_hermite_curve *part, kt_key *keys, uint8_t *flags) {
    const uint32_t axis = part->shape.axis;
    const kt_curve *whole = &part->start->curve;
    const kt_listed_key *next = part->keys;
    kt_segment span = {0};
    for (uint32_t i = 0; i < whole->count; i++) {
        kt_key key = next->key;
        if (keys[i].time < key.time) {
            const double u = (keys[i].time - span.start) / span.duration;
            key.value[0] = (float)kt_bezier(span.points[0], u) + 0.0F;
            key.in_slope[0] = key.out_slope[0] =
                (float)(kt_bezier_slope(span.points[0], u) / span.duration) + 0.0F;
            key.in_weight[0] = key.out_weight[0] = KT_PLAIN_WEIGHT;
            flags[i] = (uint8_t)(flags[i] | KT_KEY_REFITTED | KT_KEY_PASSED << axis);
        } else {
            key.in_slope[0] = i ? key.in_slope[0] : keys[i].in_slope[axis];
            key.out_slope[0] = i + 1 < whole->count ? key.out_slope[0] : keys[i].out_slope[axis];
            flags[i] |= next->flags & KT_KEY_REFITTED;
            next = next->next == KT_NONE ? next : &part->keys[next->next];
            kt_segment_between(&span, &key, &next->key, 1);
        }
        kt_key_set_component(&keys[i], axis, &key, 0);
    }
}

/* Trims each component of a fitted vector by itself, on the vector's key times. */
static bool merge_components(kt_job *job, kt_key_search *search, const kt_shape *shape,
                             kt_curve_edit *edit) {
    const uint32_t key_count = edit->curve.count;
    kt_key *keys = kt_alloc(job->arena, key_count, sizeof *keys);
    kt_hermite_curve part = {.shape = *shape, .start = edit, .smooth = true, .alone = true};
    search->key_times = (kt_sample_times){edit->curve.times, key_count};
    for (uint32_t i = 0; keys && i < key_count; i++) {
        keys[i] = kt_curve_key(&edit->curve, i);
    }
    for (part.shape.width = 1; part.shape.axis < shape->width; part.shape.axis++) {
        if (!keys || !kt_hermite_start(&part, job->arena)) {
            return kt_fail_memory(job->error);
        }
        if (!run_search(job, search, &part)) {
            return false;
        }
        merge_component(&part, keys, edit->flags);
    }
    return kt_curve_set_keys(&edit->curve, keys, key_count, job->arena) ||
           kt_fail_memory(job->error);
}

/* Everything lies in the job's arena. */
static bool reduce(kt_job *job, kt_curve_edit *edit, kt_curve_bound bound, bool merges,
                   const keytrim_options *options) {
    const kt_curve_edit start = *edit;
    const kt_curve *original = &start.curve;
    metric self = {.norm = bound.norm};
    kt_hermite_curve curve = {
        .start = &start, .smooth = true, .alone = true, .deletes_only = options->keep_values};
    kt_key_search search = {.count = list_times(original, NULL),
                            .key_times = {original->times, original->count},
                            .keeps_last_keys = options->keep_last_keys,
                            .metric = &self,
                            .rows = 1,
                            .most_summed = MOST_SUMMED,
                            .measure = measure,
                            .expand = expand,
                            .accepts = accepts};
    double *times = kt_alloc(job->arena, search.count, sizeof *times);
    self.originals = kt_alloc(job->arena, search.count, sizeof *self.originals);
    if (!times || !self.originals || !kt_key_search_start(&search, job->arena) ||
        !kt_shape_find(&start, job->arena, &curve.shape) || !kt_hermite_start(&curve, job->arena)) {
        return kt_fail_memory(job->error);
    }
    /* A merged component is rounded once more, at the keys that it runs through. Every fitted
     * vector leaves room for that, so that it gets the same keys with copies and without. */
    const bool rounds = original->width > 1 && !options->keep_values;
    const double limit = bound.limit * (original->in_weights ? weighted_share : 1) -
                         (rounds ? FLT_EPSILON * curve.shape.largest : 0);
    if (!(limit > 0)) {
        return true;
    }
    self.per_limit = 1 / limit;
    search.times = times;
    (void)list_times(original, times);
    kt_hermite_play(&search, &curve);
    memcpy(self.originals, search.values, search.count * sizeof *search.values);
    if (!run_search(job, &search, &curve)) {
        return false;
    }
    if (!curve.deletes_only && !kt_hermite_is_worth_rewriting(&curve)) {
        return true;
    }
    return (kt_hermite_finish(&curve, edit, job->arena) || kt_fail_memory(job->error)) &&
           (!merges || curve.deletes_only || curve.count < 3 ||
            merge_components(job, &search, &curve.shape, edit));
}

bool KT_KERNEL(kt_bounded_reduce)(kt_job *job, kt_curve_edit *edit, kt_curve_bound bound,
                                  bool has_copies, const keytrim_options *options) {
    assert(kt_curve_is_ordered(&edit->curve));
    kt_arena scratch = kt_job_scratch(job);
    kt_job inner = kt_job_within(job, &scratch, 0, 0);
    const bool merges = has_copies && edit->curve.width > 1 && !options->keep_values;
    const bool done = edit->curve.count < 2 ||
                      (reduce(&inner, edit, bound, merges, options) &&
                       (kt_curve_edit_copy(edit, job->arena) || kt_fail_memory(job->error)));
    kt_arena_clear(&scratch);
    return done;
}
