/* The unknowns are steps of the keys' values and slopes. Each meets only those of its own spans, so
 * the normal equations are banded, and are solved by an LDL' factorization. */
#include "reduce/curves/hermite.h"

#include <string.h>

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
KT_INLINE void sum_costs(kt_quadratic_form form, const double *quadratics, const double *times,
                         size_t count, const kt_key *keys, kt_span_cost *sum) {
    const size_t width = form.width;
    const size_t triangle = kt_quadratic_size(form) - width - 1;
    const size_t size = 10 * triangle + 4 * width + 1;
    const double duration = (double)keys[1].time - keys[0].time;
    const double per_second = 1 / duration;
    double sums[sizeof sum->sums / sizeof(double)];
    memset(sums, 0, size * sizeof *sums);
    for (size_t s = 0; s < count; s++) {
        const double *costs = quadratics + s * kt_quadratic_size(form);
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

/* The loops are several times faster where the compiler knows the form. */
void KT_KERNEL(kt_span_cost_sum)(kt_quadratic_form form, const double *quadratics,
                                 const double *times, size_t count, const kt_key *keys,
                                 kt_span_cost *sum) {
    if (form.width == 1) {
        sum_costs((kt_quadratic_form){1, true}, quadratics, times, count, keys, sum);
    } else if (form.width == 4 && form.diagonal) {
        sum_costs((kt_quadratic_form){4, true}, quadratics, times, count, keys, sum);
    } else if (form.width == 4) {
        sum_costs((kt_quadratic_form){4, false}, quadratics, times, count, keys, sum);
    } else if (form.width == 3 && !form.diagonal) {
        sum_costs((kt_quadratic_form){3, false}, quadratics, times, count, keys, sum);
    } else {
        sum_costs(form, quadratics, times, count, keys, sum);
    }
}

typedef struct equations {
    int count;
    /* By key and then as above, so that a span's four follow each other: */
    float *numbers[3 * (KT_SPLINE_SPANS + 1)];
    int unknowns[3 * (KT_SPLINE_SPANS + 1)][KT_CURVE_WIDTH];
    double matrix[MOST_UNKNOWNS][MOST_UNKNOWNS]; /* solving uses only its upper triangle */
    double residual[MOST_UNKNOWNS];
    int ends[MOST_UNKNOWNS]; /* of the part of each row that is not 0 */
} equations;

/* Sets the slopes of one component of a key that are not free, and marks the numbers that are. */
KT_INLINE void lock_numbers(equations *self, size_t index, size_t last, size_t c, const bool *held,
                            bool smooth, kt_key *key) {
    float *const slopes[] = {&key->in_slope[c], &key->out_slope[c]};
    float *const weights[] = {&key->in_weight[c], &key->out_weight[c]};
    const bool plays[] = {index > 0, index < last};
    const bool inner = plays[0] && plays[1];
    const bool moves = inner && !held[0] && !held[1];
    const float shared = inner ? (*slopes[0] + *slopes[1]) / 2 : *slopes[plays[0]];
    int(*unknowns)[KT_CURVE_WIDTH] = self->unknowns + 3 * index;
    unknowns[VALUE][c] = moves ? 0 : LOCKED;
    for (size_t side = 0; side < 2; side++) {
        const bool is_free = smooth ? moves : plays[side] && !held[side];
        const bool flat = held[side] || (smooth && held[!side]);
        unknowns[side * OUT_SLOPE][c] = is_free ? 0 : LOCKED;
        if (plays[side]) {
            const float slope = smooth ? shared : *slopes[side];
            *slopes[side] = flat ? 0 : slope;
            *weights[side] = KT_PLAIN_WEIGHT;
        }
    }
}

/* In the order of time, so that a span's unknowns lie together. */
KT_INLINE void number_unknowns(equations *self, size_t first, size_t end, size_t last,
                               const uint8_t *smooth) {
    self->count = 0;
    for (size_t n = OUT_SLOPE; n <= 3 * last; n++) {
        for (size_t c = first; c < end; c++) {
            int *unknown = &self->unknowns[n][c];
            if (n % 3 == OUT_SLOPE && smooth[n / 3] >> c & 1) {
                *unknown = self->unknowns[n - OUT_SLOPE][c];
            } else if (*unknown != LOCKED) {
                *unknown = self->count++;
            }
        }
    }
}

/* How many unknowns there are up to the last of a span's. */
KT_INLINE int count_through(int (*unknowns)[KT_CURVE_WIDTH], size_t first, size_t end) {
    int count = 0;
    for (size_t i = 4 * first; i < 4 * end; i++) {
        count = unknowns[i % 4][i / 4] < count ? count : unknowns[i % 4][i / 4] + 1;
    }
    return count;
}

/* Returns what the components from `first` to before `end` add to a span's cost as they are. */
KT_INLINE double add_span(equations *self, size_t span, kt_quadratic_form form, size_t first,
                          size_t end, const double *sums) {
    const size_t width = form.width;
    const size_t triangle = kt_quadratic_size(form) - width - 1;
    float *const *numbers = self->numbers + 3 * span + VALUE;
    int(*unknowns)[KT_CURVE_WIDTH] = self->unknowns + 3 * span + VALUE;
    const int reach = count_through(unknowns, first, end);
    double total = first ? 0 : sums[10 * triangle + 4 * width];
#pragma GCC unroll 4
    for (size_t a = 0; a < 4; a++) {
        for (size_t i = first; i < end; i++) {
            const int row = unknowns[a][i];
            const double pull = sums[10 * triangle + a * width + i];
            double product = 0;
#pragma GCC unroll 4
            for (size_t b = 0; b < 4; b++) {
                for (size_t j = first; j < end; j++) {
                    const double factor =
                        sums[entry(a, b) * triangle + (form.diagonal ? i : entry(i, j))];
                    product += factor * numbers[b][j];
                    if (row != LOCKED && unknowns[b][j] >= row) {
                        self->matrix[row][unknowns[b][j]] += factor;
                    }
                }
            }
            if (row != LOCKED) {
                self->residual[row] += pull - product;
                self->ends[row] = reach;
            }
            total += numbers[a][i] * (product - 2 * pull);
        }
    }
    return total;
}

/* Turns the residuals into the steps to the least cost, and returns how much lower that is. */
KT_INLINE double solve(equations *self) {
    double inverses[MOST_UNKNOWNS];
    double gain = 0;
    for (int i = 0; i < self->count; i++) {
        inverses[i] = self->matrix[i][i];
        self->ends[i] = i && self->ends[i - 1] > self->ends[i] ? self->ends[i - 1] : self->ends[i];
    }
    for (int i = 0; i < self->count; i++) {
        const double *pivots = self->matrix[i];
        const int end = self->ends[i];
        inverses[i] = pivots[i] > least_pivot * inverses[i] ? 1 / pivots[i] : 0;
        for (int row = i + 1; row < end; row++) {
            const double factor = pivots[row] * inverses[i];
            for (int column = row; column < end; column++) {
                self->matrix[row][column] -= factor * pivots[column];
            }
            self->residual[row] -= factor * self->residual[i];
        }
        gain += self->residual[i] * self->residual[i] * inverses[i];
    }
    for (int i = self->count; i--;) {
        for (int column = i + 1; column < self->ends[i]; column++) {
            self->residual[i] -= self->matrix[i][column] * self->residual[column];
        }
        self->residual[i] *= inverses[i];
    }
    return gain;
}

/* Fits `count` components together. */
KT_INLINE double fit(kt_quadratic_form form, size_t first, size_t count,
                     const kt_span_cost *const *spans, size_t last, const uint8_t *smooth,
                     kt_key *keys) {
    const size_t end = first + count;
    equations self;
    for (size_t k = 0; k <= last; k++) {
        self.numbers[3 * k + IN_SLOPE] = keys[k].in_slope;
        self.numbers[3 * k + VALUE] = keys[k].value;
        self.numbers[3 * k + OUT_SLOPE] = keys[k].out_slope;
        for (size_t c = first; c < end; c++) {
            const bool held[] = {k > 0 && spans[k - 1]->held >> c & 1,
                                 k < last && spans[k]->held >> c & 1};
            lock_numbers(&self, k, last, c, held, smooth[k] >> c & 1, &keys[k]);
        }
    }
    number_unknowns(&self, first, end, last, smooth);
    for (int i = 0; i < self.count; i++) {
        self.residual[i] = 0;
        memset(self.matrix[i] + i, 0, (size_t)(self.count - i) * sizeof(double));
    }
    double cost = 0;
    for (size_t span = 0; span < last; span++) {
        cost += add_span(&self, span, form, first, end, spans[span]->sums);
    }
    cost -= solve(&self);
    for (size_t n = OUT_SLOPE; n <= 3 * last; n++) {
        for (size_t c = first; c < end; c++) {
            if (self.unknowns[n][c] != LOCKED) {
                /* Adding 0 avoids the negative zero that would show in a diff. */
                self.numbers[n][c] =
                    (float)(self.numbers[n][c] + self.residual[self.unknowns[n][c]]) + 0.0F;
            }
        }
    }
    return cost;
}

double KT_KERNEL(kt_spline_fit)(kt_quadratic_form form, const kt_span_cost *const *spans,
                                uint32_t span_count, const uint8_t *smooth, kt_key *keys) {
    assert(span_count && span_count <= KT_SPLINE_SPANS);
    if (!form.diagonal) {
        return form.width == 4
                   ? fit((kt_quadratic_form){4, false}, 0, 4, spans, span_count, smooth, keys)
                   : fit(form, 0, form.width, spans, span_count, smooth, keys);
    }
    double cost = 0;
    for (size_t c = 0; c < form.width; c++) {
        cost += fit(form, c, 1, spans, span_count, smooth, keys);
    }
    return cost;
}
