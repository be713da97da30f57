/* The unknowns are the spline's Bezier control points. Each meets only those of its own spans, so
 * the normal equations are banded, and are solved by an LDL' factorization. */
#include "reduce/curves/spline_fit.h"

#include <assert.h>
#include <math.h>
#include <string.h>

enum { MOST_UNKNOWNS = (3 * KT_SPLINE_SPANS + 1) * KT_CURVE_WIDTH };

/* A pivot under this share of its diagonal is rounding, and its unknown is left alone. */
static const double least_pivot = 1e-10;

void kt_span_cost_sum(const kt_quadratic *costs, const float *times, size_t count, double start,
                      double end, kt_span_cost *sum) {
    const double per_second = 1 / (end - start);
    kt_span_cost total = {0};
    for (size_t s = 0; s < count; s++) {
        const kt_quadratic cost = costs[s];
        const double u = (times[s] - start) * per_second;
        const double v = 1 - u;
        const double cubics[4] = {v * v * v, u * v * v, u * u * v, u * u * u};
        for (int k = 0; k < 7; k++) {
            const double weight = cubics[k / 2] * cubics[k - k / 2];
            for (int i = 0; i < KT_CURVE_WIDTH; i++) {
                for (int j = 0; j < KT_CURVE_WIDTH; j++) {
                    total.h[k][i][j] += weight * cost.h[i][j];
                }
            }
        }
        for (int k = 0; k < 4; k++) {
            for (int i = 0; i < KT_CURVE_WIDTH; i++) {
                total.b[k][i] += cubics[k] * cost.b[i];
            }
        }
        total.c += cost.c;
    }
    *sum = total;
}

typedef struct equations {
    uint32_t width;
    uint32_t count;
    double points[MOST_UNKNOWNS];
    bool locked[MOST_UNKNOWNS];
    double matrix[MOST_UNKNOWNS][MOST_UNKNOWNS]; /* solving uses only its upper triangle */
    double residual[MOST_UNKNOWNS];
} equations;

static void place_points(equations *self, size_t span, unsigned held, const kt_key *keys) {
    const double third = ((double)keys[1].time - keys[0].time) / 3;
    for (uint32_t c = 0; c < self->width; c++) {
        const bool flat = held >> c & 1;
        const double points[4] = {
            keys[0].value[c], keys[0].value[c] + (flat ? 0 : third * keys[0].out_slope[c]),
            keys[1].value[c] - (flat ? 0 : third * keys[1].in_slope[c]), keys[1].value[c]};
        for (size_t k = 0; k < 4; k++) {
            const size_t at = (3 * span + k) * self->width + c;
            self->points[at] = points[k];
            self->locked[at] |= flat || at < self->width || at + self->width >= self->count;
        }
    }
}

/* Returns the span's cost with the points as they are. */
static double add_span(equations *self, size_t span, const kt_span_cost *cost) {
    static const double binomials[4] = {1, 3, 3, 1};
    const size_t width = self->width;
    double total = cost->c;
    for (size_t k = 0, row = 3 * span * width; k < 4; k++) {
        for (size_t i = 0; i < width; i++, row++) {
            const double pull = binomials[k] * cost->b[k][i];
            double product = 0;
            for (size_t l = 0, column = 3 * span * width; l < 4; l++) {
                for (size_t j = 0; j < width; j++, column++) {
                    const double entry = binomials[k] * binomials[l] * cost->h[k + l][i][j];
                    self->matrix[row][column] += entry;
                    product += entry * self->points[column];
                }
            }
            self->residual[row] += pull - product;
            total += self->points[row] * (product - 2 * pull);
        }
    }
    return total;
}

/* Moves the points to the least cost, and returns how much lower that is. */
static double solve(equations *self) {
    double diagonal[MOST_UNKNOWNS];
    double gain = 0;
    for (uint32_t i = 0; i < self->count; i++) {
        diagonal[i] = self->matrix[i][i];
    }
    for (uint32_t i = 0; i < self->count; i++) {
        const double pivot = self->matrix[i][i];
        self->locked[i] |= !(pivot > least_pivot * diagonal[i]);
        if (self->locked[i]) {
            continue;
        }
        const uint32_t band = (i / (3 * self->width) * 3 + 4) * self->width;
        const uint32_t end = band < self->count ? band : self->count;
        for (uint32_t row = i + 1; row < end; row++) {
            const double factor = self->matrix[i][row] / pivot;
            for (uint32_t column = row; column < end; column++) {
                self->matrix[row][column] -= factor * self->matrix[i][column];
            }
            self->residual[row] -= factor * self->residual[i];
        }
        gain += self->residual[i] * self->residual[i] / pivot;
    }
    double steps[MOST_UNKNOWNS];
    for (uint32_t i = self->count; i--;) {
        double rest = self->residual[i];
        for (uint32_t column = i + 1; column < self->count && column < i + 4 * self->width;
             column++) {
            rest -= self->matrix[i][column] * steps[column];
        }
        steps[i] = self->locked[i] ? 0 : rest / self->matrix[i][i];
        self->points[i] += steps[i];
    }
    return gain;
}

/* Adding 0 avoids the negative zero that would show in a diff. */
static void read_points(const equations *self, size_t span, kt_key *keys) {
    const double per_third = 3 / ((double)keys[1].time - keys[0].time);
    const size_t width = self->width;
    for (size_t c = 0; c < width; c++) {
        const double *points = self->points + 3 * span * width + c;
        keys[0].out_slope[c] = (float)((points[width] - points[0]) * per_third) + 0.0F;
        keys[1].in_slope[c] = (float)((points[3 * width] - points[2 * width]) * per_third) + 0.0F;
        keys[0].out_weight[c] = keys[1].in_weight[c] = KT_PLAIN_WEIGHT;
        if (!self->locked[(3 * span + 3) * width + c]) {
            keys[1].value[c] = (float)points[3 * width] + 0.0F;
        }
    }
}

double kt_spline_fit(const kt_span_cost *spans, uint32_t span_count, uint32_t width, kt_key *keys) {
    assert(span_count && span_count <= KT_SPLINE_SPANS);
    equations self;
    self.width = width;
    self.count = (3 * span_count + 1) * width;
    memset(self.locked, 0, sizeof self.locked);
    memset(self.residual, 0, sizeof self.residual);
    memset(self.matrix, 0, self.count * sizeof *self.matrix);
    double cost = 0;
    for (size_t span = 0; span < span_count; span++) {
        place_points(&self, span, spans[span].held, keys + span);
        cost += add_span(&self, span, &spans[span]);
    }
    cost -= solve(&self);
    for (size_t span = 0; span < span_count; span++) {
        read_points(&self, span, keys + span);
    }
    return cost;
}
