/* The unknowns are steps of the keys' values and slopes. Each meets only those of its own spans, so
 * they are eliminated span by span: Irons's frontal method. A matrix of components is `rows`
 * vectors, or one that holds its diagonal. */
#include "reduce/curves/hermite.h"

#include "anim/soa.h"

/* A span's unknowns. The last two are the next span's first two. */
enum { OUT_SLOPE, FIRST_VALUE, IN_SLOPE, LAST_VALUE, UNKNOWNS };

/* A pivot under this share of its diagonal is rounding, and its unknown is left alone. */
static const double least_pivot = 1e-10;

void KT_KERNEL(kt_span_play)(const kt_key_search *search, const kt_shape *shape, const kt_key *key,
                             const kt_key *next, size_t first, size_t end) {
    const unsigned others = ((1U << shape->curve.width) - 1) & ~shape->components;
    const kt_component_mask kept = ((kt_component_mask){1, 2, 4, 8} & others) != 0;
    kt_segment segment;
    if (next) {
        kt_segment_between(&segment, key, next, shape->curve.width);
    }
    for (size_t s = first; s < end; s++) {
        const double time = search->times[s];
        const kt_components value =
            next && time > key->time ? kt_segment_at(&segment, time) : kt_widen(key->value);
        search->values[s] = (kt_components)((kept & (kt_component_mask)search->values[s]) |
                                            (~kept & (kt_component_mask)value));
    }
}

/* From sums that are weighted by four powers of x, which is -1 to 1 over a span, to those that are
 * weighted by Hermite's functions. */
KT_INLINE void to_hermite(const kt_components *powers, double duration, double weight,
                          kt_components *sums, size_t stride) {
    const kt_components blend = 0.75 * weight * powers[1] - 0.25 * weight * powers[3];
    const kt_components even = (powers[0] - powers[2]) * (weight * duration / 8);
    const kt_components odd = (powers[3] - powers[1]) * (weight * duration / 8);
    sums[OUT_SLOPE * stride] = odd + even;
    sums[FIRST_VALUE * stride] = 0.5 * weight * powers[0] - blend;
    sums[IN_SLOPE * stride] = odd - even;
    sums[LAST_VALUE * stride] = 0.5 * weight * powers[0] + blend;
}

void KT_KERNEL(kt_span_cost_sum)(const kt_key_search *search, const kt_components *quadratics,
                                 size_t first, size_t end, const kt_key *keys, kt_span_cost *sum) {
    const size_t rows = search->rows;
    const size_t step = (end - first) / search->most_summed + 1;
    const double duration = (double)keys[1].time - keys[0].time;
    const double middle = keys[0].time + duration / 2;
    const double scale = 2 / duration;
    const kt_components zero = {0};
    first += step / 2;
    quadratics += first * (rows + 2);
    kt_components pulls[4] = {zero, zero, zero, zero};
    kt_components constant = zero;
    const kt_components *at = quadratics + rows;
    for (size_t s = first; s < end; s += step, at += step * (rows + 2)) {
        const double x = (search->times[s] - middle) * scale;
        kt_components term = at[0];
        KT_UNROLL
        for (size_t k = 0; k < 4; k++, term *= x) {
            pulls[k] += term;
        }
        constant += at[1];
    }
    to_hermite(pulls, duration, (double)step, sum->pulls, 1);
    sum->constant = constant * (double)step;
    for (size_t row = 0; row < rows; row++) {
        kt_components powers[7] = {zero, zero, zero, zero, zero, zero, zero};
        at = quadratics + row;
        for (size_t s = first; s < end; s += step, at += step * (rows + 2)) {
            const double x = (search->times[s] - middle) * scale;
            kt_components term = *at;
            KT_UNROLL
            for (size_t k = 0; k < 7; k++, term *= x) {
                powers[k] += term;
            }
        }
        kt_components halfway[UNKNOWNS * 4];
        KT_UNROLL
        for (size_t k = 0; k < 4; k++) {
            to_hermite(powers + k, duration, 1, halfway + k, 4);
        }
        KT_UNROLL
        for (size_t a = 0; a < UNKNOWNS; a++) {
            to_hermite(halfway + 4 * a, duration, (double)step, sum->matrix[row][a], 1);
        }
    }
}

/* ---- Fitting. Sets of components are bits. */

KT_INLINE kt_quad_bits mask_of(unsigned bits) {
    return ((kt_quad_bits){1, 2, 4, 8} & (int32_t)bits) != 0;
}

KT_INLINE kt_components ones_at(unsigned bits) {
    return __builtin_convertvector(-mask_of(bits), kt_components);
}

/* What multiplies row `i` of a matrix. */
KT_INLINE kt_components spread(size_t rows, kt_components v, size_t i) {
    if (rows == 1) {
        return v;
    }
    return (kt_components){v[i], v[i], v[i], v[i]};
}

/* Sets the slopes of a key that are not free. `held` and `frees` are by side, in and then out.
 * Returns the components whose values are free. */
KT_INLINE unsigned lock_key(kt_key *key, const bool *plays, const unsigned *held, unsigned smooth,
                            unsigned all, unsigned *frees) {
    float *const slopes[] = {key->in_slope, key->out_slope};
    float *const weights[] = {key->in_weight, key->out_weight};
    const bool inner = plays[0] && plays[1];
    const unsigned moves = inner ? all & ~held[0] & ~held[1] : 0;
    kt_quad shared = kt_quad_load(slopes[plays[0]]);
    if (inner) {
        shared = (shared + kt_quad_load(slopes[0])) / 2;
    }
    KT_UNROLL
    for (size_t side = 0; side < 2; side++) {
        frees[side] = (smooth & moves) | (all & ~smooth & ~held[side]);
        if (plays[side]) {
            const kt_quad slope =
                kt_quad_select(mask_of(smooth), shared, kt_quad_load(slopes[side]));
            const kt_quad_bits flat = mask_of(held[side] | (smooth & held[!side]));
            kt_quad_store(slopes[side], kt_quad_select(flat, (kt_quad){0}, slope));
            kt_quad_store(weights[side], (kt_quad){0} + KT_PLAIN_WEIGHT);
        }
    }
    return moves;
}

/* The equations of one span, with what is left of those before it. An eliminated unknown's row
 * gives its step from those of the later ones. */
typedef struct front {
    kt_components matrix[KT_CURVE_WIDTH][UNKNOWNS][UNKNOWNS]; /* the upper blocks, by row */
    kt_components residuals[UNKNOWNS];
    kt_components eliminated[LAST_VALUE][KT_CURVE_WIDTH][UNKNOWNS + 1];
    unsigned frees[LAST_VALUE];
} front;

/* Returns what the span costs as its keys are. */
KT_INLINE kt_components assemble(size_t rows, const kt_span_cost *span, const kt_key *keys,
                                 front *self) {
    const kt_components numbers[] = {kt_widen(keys[0].out_slope), kt_widen(keys[0].value),
                                     kt_widen(keys[1].in_slope), kt_widen(keys[1].value)};
    kt_components cost = span->constant;
    KT_UNROLL
    for (size_t a = 0; a < UNKNOWNS; a++) {
        kt_components residual = span->pulls[a];
        KT_UNROLL
        for (size_t i = 0; i < rows; i++) {
            const kt_components *row = span->matrix[i][a];
            residual -=
                (row[0] * spread(rows, numbers[0], i) + row[1] * spread(rows, numbers[1], i)) +
                (row[2] * spread(rows, numbers[2], i) + row[3] * spread(rows, numbers[3], i));
            KT_UNROLL
            for (size_t b = a; b < UNKNOWNS; b++) {
                self->matrix[i][a][b] = row[b];
            }
        }
        self->residuals[a] = residual;
        cost -= numbers[a] * (residual + span->pulls[a]);
    }
    return cost;
}

/* Hands on the shared key's value, and its slope where that is `smooth`. */
KT_INLINE void carry(size_t rows, const front *from, unsigned smooth, front *to) {
    const kt_components shared = ones_at(smooth);
    KT_UNROLL
    for (size_t i = 0; i < rows; i++) {
        const kt_components *slope = from->matrix[i][IN_SLOPE];
        kt_components *next = to->matrix[i][OUT_SLOPE];
        next[OUT_SLOPE] += slope[IN_SLOPE] * shared * spread(rows, shared, i);
        next[FIRST_VALUE] += slope[LAST_VALUE] * spread(rows, shared, i);
        to->matrix[i][FIRST_VALUE][FIRST_VALUE] += from->matrix[i][LAST_VALUE][LAST_VALUE];
    }
    to->residuals[OUT_SLOPE] += from->residuals[IN_SLOPE] * shared;
    to->residuals[FIRST_VALUE] += from->residuals[LAST_VALUE];
}

KT_INLINE bool is_free(size_t rows, const front *self, size_t a, size_t i) {
    return rows == 1 ? self->frees[a] : self->frees[a] >> i & 1;
}

/* Eliminates row `i` of unknown `a`, and returns how much that lowers the cost. */
KT_INLINE kt_components eliminate(size_t rows, const kt_span_cost *span, front *self, size_t a,
                                  size_t i) {
    const kt_components pivot = spread(rows, self->matrix[i][a][a], i);
    const kt_components own = ones_at(rows == 1 ? self->frees[a] : ~0U);
    const kt_components least = least_pivot * spread(rows, span->matrix[i][a][a], i);
    const kt_components inverse =
        (kt_components)((kt_component_mask)(pivot > least) & (kt_component_mask)(own / pivot));
    const kt_components residual = spread(rows, self->residuals[a], i);
    kt_components *scaled = self->eliminated[a][i];
    kt_components row[UNKNOWNS];
    KT_UNROLL
    for (size_t b = a; b < UNKNOWNS; b++) {
        row[b] = self->matrix[i][a][b];
        scaled[b] = row[b] * inverse;
        self->residuals[b] -= scaled[b] * residual;
    }
    scaled[UNKNOWNS] = residual * inverse;
    KT_UNROLL
    for (size_t b = a; b < UNKNOWNS; b++) {
        /* Earlier rows of its own are done with, but for slopes that the next span shares. */
        KT_UNROLL
        for (size_t j = b == a && a != IN_SLOPE ? i + 1 : 0; j < rows; j++) {
            const kt_components factor = spread(rows, row[b], j);
            KT_UNROLL
            for (size_t c = b; c < UNKNOWNS; c++) {
                self->matrix[j][b][c] -= factor * scaled[c];
            }
        }
    }
    return residual * scaled[UNKNOWNS] * ones_at(rows == 1 ? ~0U : 1);
}

KT_INLINE void add_step(float *numbers, kt_components step) {
    /* Adding 0 avoids the negative zero that would show in a diff. */
    kt_quad_store(numbers, __builtin_convertvector(kt_widen(numbers) + step, kt_quad) + 0.0F);
}

KT_INLINE void substitute(size_t rows, const front *fronts, size_t count, const uint8_t *smooth,
                          kt_key *keys) {
    const kt_components zero = {0};
    kt_components steps[UNKNOWNS] = {zero, zero, zero, zero};
    for (size_t k = count; k--;) {
        steps[IN_SLOPE] = steps[OUT_SLOPE] * ones_at(smooth[k + 1]);
        steps[LAST_VALUE] = steps[FIRST_VALUE];
        steps[OUT_SLOPE] = steps[FIRST_VALUE] = zero;
        KT_UNROLL
        for (size_t n = 1; n <= LAST_VALUE * rows; n++) {
            const size_t a = (LAST_VALUE * rows - n) / rows;
            const size_t i = (LAST_VALUE * rows - n) % rows;
            if (is_free(rows, &fronts[k], a, i)) {
                const kt_components *scaled = fronts[k].eliminated[a][i];
                kt_components known = zero;
                KT_UNROLL
                for (size_t b = LAST_VALUE + 1; b > a; b--) {
                    known += scaled[b - 1] * steps[b - 1];
                }
                if (rows == 1) {
                    steps[a] += scaled[UNKNOWNS] - known;
                } else {
                    steps[a] += (scaled[UNKNOWNS] - kt_total(known)) * ones_at(1U << i);
                }
            }
        }
        add_step(keys[k].out_slope, steps[OUT_SLOPE]);
        add_step(keys[k + 1].in_slope, steps[IN_SLOPE]);
        if (k) {
            add_step(keys[k].value, steps[FIRST_VALUE]);
        }
    }
}

KT_INLINE double fit(size_t rows, unsigned components, kt_spline *spline, bool applies) {
    const size_t count = spline->span_count;
    front fronts[KT_SPLINE_SPANS];
    for (size_t k = 0; k <= count; k++) {
        const bool plays[] = {k > 0, k < count};
        const unsigned held[] = {plays[0] ? spline->spans[k - 1]->held : 0,
                                 plays[1] ? spline->spans[k]->held : 0};
        unsigned frees[2];
        const unsigned moves =
            lock_key(&spline->keys[k], plays, held, spline->smooth[k], components, frees);
        if (plays[0]) {
            fronts[k - 1].frees[IN_SLOPE] = frees[0] & ~(unsigned)spline->smooth[k];
        }
        if (plays[1]) {
            fronts[k].frees[OUT_SLOPE] = frees[1];
            fronts[k].frees[FIRST_VALUE] = moves;
        }
    }
    kt_components cost = {0};
    for (size_t k = 0; k < count; k++) {
        cost += assemble(rows, spline->spans[k], spline->keys + k, &fronts[k]);
        if (k) {
            carry(rows, &fronts[k - 1], spline->smooth[k], &fronts[k]);
        }
        KT_UNROLL
        for (size_t n = 0; n < LAST_VALUE * rows; n++) {
            if (is_free(rows, &fronts[k], n / rows, n % rows)) {
                cost -= eliminate(rows, spline->spans[k], &fronts[k], n / rows, n % rows);
            }
        }
    }
    if (applies) {
        substitute(rows, fronts, count, spline->smooth, spline->keys);
    }
    return kt_total(cost);
}

/* The loops are several times faster where the compiler knows their length. */
double KT_KERNEL(kt_spline_fit)(size_t rows, unsigned components, kt_spline *spline, bool applies) {
    assert(spline->span_count && spline->span_count <= KT_SPLINE_SPANS);
    if (rows == 1) {
        return fit(1, components, spline, applies);
    }
    return rows == 3 ? fit(3, 7, spline, applies) : fit(4, 15, spline, applies);
}
