/* The metric of a curve by itself. Keys stay at the curve's own times, so within each of its
 * segments the error is a cubic, which four samples pin down. */

#include <float.h>
#include <string.h>

#include "base/simd.h"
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

/* Keys that cost less than this go first. More passes save next to nothing. */
static const double first_price = 50;

typedef struct metric {
    kt_curve_metric norm;
    double per_limit;
    double (*originals)[KT_CURVE_WIDTH]; /* by sample */
    const kt_shape *shape;               /* whose components are being fitted */
} metric;

/* Writes the errors at a sample as shares of the limit, and returns their squared norm. */
KT_INLINE double shares_at(const kt_key_search *search, size_t s, double *shares) {
    const metric *self = search->metric;
    const kt_shape *shape = self->shape;
    const bool alone = self->norm == KT_METRIC_COMPONENT && shape->width == 1;
    double squares = 0;
    double sum = 0;
    double largest = 0;
    for (uint32_t c = alone ? shape->axis : 0; c < (alone ? shape->axis + 1 : shape->curve.width);
         c++) {
        const double share = shares[c] =
            (search->values[s][c] - self->originals[s][c]) * self->per_limit;
        squares += share * share;
        sum += fabs(share);
        largest = share * share < largest ? largest : share * share;
    }
    return self->norm == KT_METRIC_LENGTH ? squares
           : self->norm == KT_METRIC_SUM  ? sum * sum
                                          : largest;
}

KT_INLINE double steep_part(double square) {
    const double cube = square * square * square;
    return steepness * cube * cube * square;
}

static float measure(const kt_key_search *search, size_t first, size_t end, float enough) {
    const metric *self = search->metric;
    double largest = 0;
    for (size_t s = first; s < end && !(largest > enough); s++) {
        double shares[KT_CURVE_WIDTH];
        const double square = shares_at(search, s, shares);
        double cost = square * (1 + steep_part(square));
        if (self->norm == KT_METRIC_COMPONENT && self->shape->width > 1) {
            cost = 0;
            for (uint32_t c = 0; c < self->shape->width; c++) {
                cost += shares[c] * shares[c] * (1 + steep_part(shares[c] * shares[c]));
            }
        }
        search->costs[s] = cost < FLT_MAX ? (float)cost : FLT_MAX;
        largest = square <= largest ? largest : square < FLT_MAX ? square : FLT_MAX;
    }
    return (float)largest;
}

static void expand(const kt_key_search *search, size_t first, size_t end, double *quadratics) {
    const metric *self = search->metric;
    const size_t width = self->shape->width;
    for (size_t s = first; s < end; s++) {
        double *terms = quadratics + s * (2 * width + 1);
        double shares[KT_CURVE_WIDTH];
        double constant = 0;
        const double square = shares_at(search, s, shares);
        for (size_t i = 0, c = self->shape->axis; i < width; i++, c++) {
            const double steep =
                steep_part(self->norm == KT_METRIC_COMPONENT ? shares[c] * shares[c] : square);
            const double value = search->values[s][c];
            const double gradient = (1 + 8 * steep) * shares[c] * self->per_limit;
            const double curvature =
                (1 + curvature_factor * steep) * self->per_limit * self->per_limit;
            terms[i] = curvature;
            terms[width + i] = curvature * value - gradient;
            constant += value * (curvature * value - 2 * gradient);
        }
        terms[2 * width] = constant;
    }
}

/* A Bezier curve lies in the hull of its control points, and what a norm bounds is convex. The
 * hulls of its pieces lie closer. `points` are by component. */
static bool hull_holds(const metric *self, double (*points)[4], int pieces) {
    bool holds = true;
    for (int i = 0; holds && i <= pieces; i++) {
        double around[2][KT_CURVE_WIDTH];
        for (int c = 0; c < KT_CURVE_WIDTH; c++) {
            const double value = kt_bezier(points[c], (double)i / pieces);
            const double handle = kt_bezier_slope(points[c], (double)i / pieces) / (3 * pieces);
            around[0][c] = i > 0 ? value - handle : value;
            around[1][c] = i < pieces ? value + handle : value;
        }
        holds = kt_curve_norm(self->norm, around[0], KT_CURVE_WIDTH) <= 1 &&
                kt_curve_norm(self->norm, around[1], KT_CURVE_WIDTH) <= 1;
    }
    return holds;
}

static bool accepts(const kt_key_search *search, size_t first, size_t end) {
    bool holds = true;
    for (size_t s = first; holds && s < end; s += 3) {
        /* A cubic peaks at under 1.64 times the largest of its four samples, here 0.6. */
        const float *costs = search->costs + s;
        if (s + 3 < end && costs[0] < 0.36F && costs[1] < 0.36F && costs[2] < 0.36F &&
            costs[3] < 0.36F) {
            continue;
        }
        double shares[4][KT_CURVE_WIDTH] = {{0}};
        double points[KT_CURVE_WIDTH][4];
        for (size_t i = 0; i < 4; i++) {
            (void)shares_at(search, s + i, shares[i]);
        }
        for (int c = 0; c < KT_CURVE_WIDTH; c++) {
            const double y[] = {shares[0][c], shares[1][c], shares[2][c], shares[3][c]};
            points[c][0] = y[0];
            points[c][1] = (18 * y[1] - 9 * y[2] + 2 * y[3] - 5 * y[0]) / 6;
            points[c][2] = (18 * y[2] - 9 * y[1] + 2 * y[0] - 5 * y[3]) / 6;
            points[c][3] = y[3];
        }
        holds = hull_holds(search->metric, points, 1) ||
                hull_holds(search->metric, points, HULL_PIECES);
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

static bool run_passes(kt_job *job, const kt_key_search *search, kt_hermite_curve *curve) {
    ((metric *)search->metric)->shape = &curve->shape;
    for (int pass = 0; pass < 2 && curve->count > 1; pass++) {
        kt_hermite_reduce(search, curve, pass ? INFINITY : first_price);
        if (!kt_job_progress(job, 0)) {
            return false;
        }
    }
    kt_hermite_play(search, curve);
    return true;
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
        if (!run_passes(job, search, &part)) {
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
                            .diagonal = true,
                            .measure = measure,
                            .expand = expand,
                            .accepts = accepts};
    double *times = kt_alloc(job->arena, search.count, sizeof *times);
    self.originals = kt_alloc(job->arena, search.count, sizeof *self.originals);
    if (!times || !self.originals || !kt_key_search_start(&search, original->width, job->arena) ||
        !kt_shape_find(&start, job->arena, &curve.shape) || !kt_hermite_start(&curve, job->arena)) {
        return kt_fail_memory(job->error);
    }
    /* A merged component is rounded once more, at the keys that it runs through. */
    const double limit = bound.limit * (original->in_weights ? weighted_share : 1) -
                         (merges ? FLT_EPSILON * curve.shape.largest : 0);
    if (!(limit > 0)) {
        return true;
    }
    self.per_limit = 1 / limit;
    search.times = times;
    (void)list_times(original, times);
    kt_hermite_play(&search, &curve);
    memcpy(self.originals, search.values, search.count * sizeof *search.values);
    if (!run_passes(job, &search, &curve)) {
        return false;
    }
    if (!curve.deletes_only && !kt_hermite_is_worth_rewriting(&curve)) {
        return true;
    }
    return (kt_hermite_finish(&curve, edit, job->arena) || kt_fail_memory(job->error)) &&
           (!merges || curve.deletes_only || curve.count < 3 ||
            merge_components(job, &search, &curve.shape, edit));
}

bool kt_bounded_reduce(kt_job *job, kt_curve_edit *edit, kt_curve_bound bound, bool has_copies,
                       const keytrim_options *options) {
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
