/* The unknowns are steps of the keys' values and slopes. Each meets only those of its own spans, so
 * the normal equations are banded, and are solved by an LDL' factorization. */
#include "reduce/curves/hermite.h"

#include <string.h>

#include "base/simd.h"

enum { MOST_UNKNOWNS = (3 * KT_SPLINE_SPANS - 1) * KT_CURVE_WIDTH, LOCKED = -1 };

/* The numbers of one component of a key. */
enum { IN_SLOPE, VALUE, OUT_SLOPE };

/* A pivot under this share of its diagonal is rounding, and its unknown is left alone. */
static const double least_pivot = 1e-10;

/* Where a symmetric matrix that is stored as its lower triangle has an entry. */
KT_INLINE size_t entry(size_t i, size_t j) {
    return i < j ? KT_TRIANGLE(j) + i : KT_TRIANGLE(i) + j;
}

/* Hermite's four functions weigh the first value and slope, and the last slope and value. */
KT_INLINE void sum_costs(const double *costs, const double *times, size_t count, size_t width,
                         const kt_key *keys, kt_span_cost *sum) {
    const size_t triangle = KT_TRIANGLE(width);
    const size_t size = 10 * triangle + 4 * width + 1;
    const double duration = (double)keys[1].time - keys[0].time;
    const double per_second = 1 / duration;
    double sums[sizeof sum->sums / sizeof(double)];
    memset(sums, 0, size * sizeof *sums);
    for (size_t s = 0; s < count; s++, costs += KT_QUADRATIC_SIZE(width)) {
        const double u = (times[s] - keys[0].time) * per_second;
        const double blend = u * u * (3 - 2 * u);
        const double arch = duration * u * (1 - u);
        const double weights[4] = {1 - blend, arch * (1 - u), -arch * u, blend};
#pragma GCC unroll 4
        for (size_t a = 0; a < 4; a++) {
#pragma GCC unroll 4
            for (size_t b = 0; b <= a; b++) {
                for (size_t i = 0; i < triangle; i++) {
                    sums[entry(a, b) * triangle + i] += weights[a] * weights[b] * costs[i];
                }
            }
            for (size_t c = 0; c < width; c++) {
                sums[10 * triangle + a * width + c] += weights[a] * costs[triangle + c];
            }
        }
        sums[size - 1] += costs[triangle + width];
    }
    memcpy(sum->sums, sums, size * sizeof *sums);
}

/* The loops are several times faster where the compiler knows the width. */
void kt_span_cost_sum(const double *quadratics, const double *times, size_t count, uint32_t width,
                      const kt_key *keys, kt_span_cost *sum) {
    if (width == 1) {
        sum_costs(quadratics, times, count, 1, keys, sum);
    } else if (width == 4) {
        sum_costs(quadratics, times, count, 4, keys, sum);
    } else {
        sum_costs(quadratics, times, count, width, keys, sum);
    }
}

typedef struct equations {
    int count;
    /* By key and then as above, so that a span's four follow each other: */
    float *numbers[3 * (KT_SPLINE_SPANS + 1)];
    int unknowns[3 * (KT_SPLINE_SPANS + 1)][KT_CURVE_WIDTH];
    double matrix[MOST_UNKNOWNS][MOST_UNKNOWNS]; /* solving uses only its upper triangle */
    double residual[MOST_UNKNOWNS];
} equations;

/* Numbers the unknowns of one component of a key, and sets the slopes that are not free. */
KT_INLINE void add_unknowns(equations *self, size_t index, size_t last, size_t c, const bool *held,
                            bool smooth, kt_key *key) {
    float *in = &key->in_slope[c];
    float *out = &key->out_slope[c];
    const bool inner = index > 0 && index < last;
    const bool still = held[0] || held[1];
    if (smooth && inner) {
        *in = *out = still ? 0 : (*in + *out) / 2;
    } else if (index < last) {
        *out = held[1] ? 0 : smooth ? *in : *out;
    }
    if (index > 0) {
        *in = held[0] ? 0 : smooth ? *out : *in;
        key->in_weight[c] = KT_PLAIN_WEIGHT;
    }
    key->out_weight[c] = index < last ? KT_PLAIN_WEIGHT : key->out_weight[c];
    int(*unknowns)[KT_CURVE_WIDTH] = self->unknowns + 3 * index;
    unknowns[VALUE][c] = inner && !still ? self->count++ : LOCKED;
    if (smooth) {
        unknowns[IN_SLOPE][c] = unknowns[OUT_SLOPE][c] = inner && !still ? self->count++ : LOCKED;
    } else {
        unknowns[IN_SLOPE][c] = index > 0 && !held[0] ? self->count++ : LOCKED;
        unknowns[OUT_SLOPE][c] = index < last && !held[1] ? self->count++ : LOCKED;
    }
}

/* Returns the span's cost with the keys as they are. */
KT_INLINE double add_span(equations *self, size_t span, size_t width, const double *sums) {
    const size_t triangle = KT_TRIANGLE(width);
    float *const *numbers = self->numbers + 3 * span + VALUE;
    int(*unknowns)[KT_CURVE_WIDTH] = self->unknowns + 3 * span + VALUE;
    double total = sums[10 * triangle + 4 * width];
#pragma GCC unroll 4
    for (size_t a = 0; a < 4; a++) {
        for (size_t i = 0; i < width; i++) {
            const int row = unknowns[a][i];
            const double pull = sums[10 * triangle + a * width + i];
            double product = 0;
#pragma GCC unroll 4
            for (size_t b = 0; b < 4; b++) {
                for (size_t j = 0; j < width; j++) {
                    const double factor = sums[entry(a, b) * triangle + entry(i, j)];
                    product += factor * numbers[b][j];
                    if (row != LOCKED && unknowns[b][j] >= row) {
                        self->matrix[row][unknowns[b][j]] += factor;
                    }
                }
            }
            if (row != LOCKED) {
                self->residual[row] += pull - product;
            }
            total += numbers[a][i] * (product - 2 * pull);
        }
    }
    return total;
}

/* Turns the residuals into the steps to the least cost, and returns how much lower that is. No two
 * unknowns that are `band` apart meet. */
static double solve(equations *self, int band) {
    double inverses[MOST_UNKNOWNS];
    double gain = 0;
    for (int i = 0; i < self->count; i++) {
        inverses[i] = self->matrix[i][i];
    }
    for (int i = 0; i < self->count; i++) {
        const double *pivots = self->matrix[i];
        const int end = i + band < self->count ? i + band : self->count;
        inverses[i] = pivots[i] > least_pivot * inverses[i] ? 1 / pivots[i] : 0;
        for (int row = i + 1; row < end; row++) {
            const double factor = pivots[row] * inverses[i];
            for (int column = row; factor != 0 && column < end; column++) {
                self->matrix[row][column] -= factor * pivots[column];
            }
            self->residual[row] -= factor * self->residual[i];
        }
        gain += self->residual[i] * self->residual[i] * inverses[i];
    }
    for (int i = self->count; i--;) {
        for (int column = i + 1; column < self->count && column < i + band; column++) {
            self->residual[i] -= self->matrix[i][column] * self->residual[column];
        }
        self->residual[i] *= inverses[i];
    }
    return gain;
}

KT_INLINE double fit(const kt_span_cost *const *spans, size_t last, size_t width,
                     const uint8_t *smooth, kt_key *keys) {
    equations self;
    self.count = 0;
    for (size_t k = 0; k <= last; k++) {
        self.numbers[3 * k + IN_SLOPE] = keys[k].in_slope;
        self.numbers[3 * k + VALUE] = keys[k].value;
        self.numbers[3 * k + OUT_SLOPE] = keys[k].out_slope;
        for (size_t c = 0; c < width; c++) {
            const bool held[] = {k > 0 && spans[k - 1]->held >> c & 1,
                                 k < last && spans[k]->held >> c & 1};
            add_unknowns(&self, k, last, c, held, smooth[k] >> c & 1, &keys[k]);
        }
    }
    for (int i = 0; i < self.count; i++) {
        self.residual[i] = 0;
        memset(self.matrix[i] + i, 0, (size_t)(self.count - i) * sizeof(double));
    }
    double cost = 0;
    for (size_t span = 0; span < last; span++) {
        cost += add_span(&self, span, width, spans[span]->sums);
    }
    cost -= solve(&self, 6 * (int)width);
    for (size_t n = OUT_SLOPE; n <= 3 * last; n++) {
        for (size_t c = 0; c < width; c++) {
            if (self.unknowns[n][c] != LOCKED) {
                /* Adding 0 avoids the negative zero that would show in a diff. */
                self.numbers[n][c] =
                    (float)(self.numbers[n][c] + self.residual[self.unknowns[n][c]]) + 0.0F;
            }
        }
    }
    return cost;
}

double kt_spline_fit(const kt_span_cost *const *spans, uint32_t span_count, uint32_t width,
                     const uint8_t *smooth, kt_key *keys) {
    assert(span_count && span_count <= KT_SPLINE_SPANS);
    return width == 1   ? fit(spans, span_count, 1, smooth, keys)
           : width == 4 ? fit(spans, span_count, 4, smooth, keys)
                        : fit(spans, span_count, width, smooth, keys);
}
