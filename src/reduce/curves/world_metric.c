/* The metric of a curve in the world. The fit sees the error that all the other curves make, and so
 * cancels it. */
#include "reduce/curves/world_error.h"

#include <string.h>

/* Keeps a fit from running off along a change that moves nothing, as at a gimbal lock. */
static const double damping = 1e-5;

/* How much a quaternion's length may change. It does not show in one clip, but weighs in a blend.
 */
static const double length_limit = 0.02;

static double length_at(kt_rows rows, size_t s) {
    double sum = 0;
    for (size_t c = 0; c < 4; c++) {
        sum += (double)rows.floats[c * rows.stride + s] * rows.floats[c * rows.stride + s];
    }
    return sqrt(sum);
}

void kt_world_error_take(const kt_key_search *search, size_t first, size_t end) {
    const kt_world_error *error = search->metric;
    const kt_curve *curve = error->curve;
    const kt_rows rows = error->channel->rows[KT_AFTER];
    const bool euler = curve->kind == KEYTRIM_CURVE_EULER;
    for (size_t s = first; s < end; s++) {
        double turn[4];
        if (euler) {
            kt_euler_to_quaternion(search->values[s], curve->euler_order, turn);
        }
        for (size_t c = 0; c < curve->width + euler; c++) {
            rows.floats[c * rows.stride + s] = (float)(euler ? turn : search->values[s])[c];
        }
    }
}

static float measure(const kt_key_search *search, size_t first, size_t end, float enough) {
    const kt_world_error *error = search->metric;
    const kt_rows *rows = error->channel->rows;
    kt_world_error_take(search, first, end);
    float largest = KT_DISPATCH(kt_world_error_measure)(error, first, end, enough);
    memcpy(search->costs + first, error->terms.floats + first, (end - first) * sizeof(float));
    for (size_t s = first; error->curve->width == 4 && s < end && largest <= enough; s++) {
        const double share =
            (length_at(rows[KT_AFTER], s) - length_at(rows[KT_BEFORE], s)) / length_limit;
        largest = share * share > largest ? (float)(share * share) : largest;
    }
    return largest;
}

static bool accepts(const kt_key_search *search, size_t first, size_t end) {
    return KT_DISPATCH(kt_world_error_holds_alone)(search->metric, first, end);
}

/* What a change of 1 in each component does along the three axes of the error's terms. */
static void find_effects(const kt_curve *curve, const double *value, double (*effects)[3]) {
    if (curve->kind == KEYTRIM_CURVE_EULER) {
        kt_euler_rates(value, curve->euler_order, effects);
        return;
    }
    for (uint32_t c = 0; c < curve->width; c++) {
        const double unit[4] = {c == 0, c == 1, c == 2, c == 3};
        if (curve->kind == KEYTRIM_CURVE_QUATERNION) {
            kt_quaternion_turn(value, unit, effects[c]);
        } else {
            memcpy(effects[c], unit, sizeof effects[c]);
        }
    }
}

/* Turns the error's terms at a sample into its quadratic. */
KT_INLINE void expand_at(const kt_world_error *error, size_t width, const double *value, size_t s,
                         double *quadratic) {
    const kt_rows terms = error->terms;
    double effects[KT_CURVE_WIDTH][3];
    double along[3][3];
    double hessian[KT_CURVE_WIDTH][KT_CURVE_WIDTH] = {{0}};
    double gradient[KT_CURVE_WIDTH] = {0};
    find_effects(error->curve, value, effects);
    for (size_t i = 0, at = KT_TERM_HESSIAN; i < 3; i++) {
        for (size_t j = 0; j <= i; j++) {
            along[i][j] = along[j][i] = terms.floats[at++ * terms.stride + s];
        }
    }
    double trace = 0;
    for (size_t c = 0; c < width; c++) {
        for (size_t i = 0; i < 3; i++) {
            const double pull = along[i][0] * effects[c][0] + along[i][1] * effects[c][1] +
                                along[i][2] * effects[c][2];
            gradient[c] += effects[c][i] * terms.floats[(KT_TERM_GRADIENT + i) * terms.stride + s];
            for (size_t d = 0; d < width; d++) {
                hessian[c][d] += pull * effects[d][i];
            }
        }
        trace += hessian[c][c];
    }
    if (width == 4) {
        const double length = length_at(error->channel->rows[KT_AFTER], s);
        const double excess = length - length_at(error->channel->rows[KT_BEFORE], s);
        const double weight = 1 / (length_limit * length_limit * length * length);
        for (size_t c = 0; c < 4; c++) {
            gradient[c] += weight * excess * length * value[c];
            for (size_t d = 0; d < 4; d++) {
                hessian[c][d] += weight * value[c] * value[d];
            }
        }
    }
    double constant = 0;
    for (size_t c = 0; c < width; c++) {
        double pull = -gradient[c];
        hessian[c][c] += damping * trace;
        for (size_t d = 0; d < width; d++) {
            pull += hessian[c][d] * value[d];
        }
        memcpy(quadratic + KT_TRIANGLE(c), hessian[c], (c + 1) * sizeof(double));
        quadratic[KT_TRIANGLE(width) + c] = pull;
        constant += value[c] * (pull - gradient[c]);
    }
    quadratic[KT_TRIANGLE(width) + width] = constant;
}

static void expand(const kt_key_search *search, size_t first, size_t end, double *quadratics) {
    const kt_world_error *error = search->metric;
    const kt_quadratic_form form = {.width = error->curve->width};
    for (size_t s = first; s < end; s++) {
        if (form.width == 4) {
            expand_at(error, 4, search->values[s], s, quadratics + s * kt_quadratic_size(form));
        } else {
            expand_at(error, 3, search->values[s], s, quadratics + s * kt_quadratic_size(form));
        }
    }
}

bool kt_world_error_start(kt_world_error *error, size_t most_driven, kt_key_search *search,
                          kt_arena *arena) {
    const size_t count = error->samples.count;
    double *times = kt_alloc(arena, count, sizeof *times);
    for (size_t s = 0; times && s < count; s++) {
        times[s] = error->samples.times[s];
    }
    const size_t stride = kt_padded(count);
    float *rows =
        kt_alloc_zeroed(arena, KT_TERM_ROWS + most_driven * KT_ABOVE_ROWS, stride * sizeof *rows);
    error->driven = kt_alloc(arena, most_driven, sizeof *error->driven);
    if (!times || !rows || !error->driven) {
        return false;
    }
    error->terms = (kt_rows){rows, stride};
    for (size_t i = 0; i < most_driven; i++) {
        error->driven[i].above =
            (kt_rows){rows + (KT_TERM_ROWS + i * KT_ABOVE_ROWS) * stride, stride};
    }
    search->times = times;
    search->count = count;
    search->metric = error;
    search->measure = measure;
    search->expand = expand;
    search->accepts = accepts;
    return kt_key_search_start(search, KT_CURVE_WIDTH, arena);
}
