/* Solves for all values at once by least squares, then mends each span that still fails. */
#include "reduce/track/fit.h"

#include <assert.h>
#include <stdlib.h>

/* A span that misses by more than this, squared, is not worth mending. */
#define HOPELESS 4.0F

/* The most keys that a peak lasts. */
enum { PEAK_KEYS = 8 };

static float *ideal_of(const kt_fitter *fitter, size_t key) {
    return fitter->ideals + key * fitter->width;
}

static void start_from(const kt_fitter *fitter, const kt_candidate_track *fit, uint32_t key) {
    const float *value = kt_candidate_key_at(fitter, fit, key).value;
    const double sign = kt_fitter_sign(fitter, fit->at[key], value);
    for (size_t c = 0; c < fitter->width; c++) {
        ideal_of(fitter, key)[c] = (float)(sign * value[c]);
    }
}

/* The ends are not free, nor the keys around a hold or a scale of 0. */
KT_INLINE bool is_free(const kt_fitter *fitter, const kt_candidate_track *fit, uint32_t key) {
    return key > 0 && key + 1 < fit->count &&
           !kt_intent_holds(&fitter->intent, fit->at[key - 1], fit->at[key + 1]) &&
           !(fitter->intent.lows &&
             kt_intent_hides(&fitter->intent, fit->at[key - 1], fit->at[key + 1]));
}

/* Sets an inner key that is not free: to the key before it if a hold lies between them, to the
 * value of a hold that follows it, or else to the original. */
static void fix_key(const kt_fitter *fitter, const kt_candidate_track *fit, uint32_t key) {
    const kt_intent *intent = &fitter->intent;
    const kt_candidate_key own = kt_candidate_key_at(fitter, fit, key);
    uint32_t s = fit->at[key];
    if (kt_intent_holds(intent, fit->at[key - 1], s)) {
        kt_candidate_key_copy(fitter, kt_candidate_key_at(fitter, fit, key - 1), own);
        return;
    }
    while (kt_intent_holds(intent, s + 1, fit->at[key + 1]) && !kt_intent_holds(intent, s, s + 1)) {
        s++;
    }
    while (fitter->sample_keys[s] == KT_NO_KEY) {
        s--;
    }
    kt_candidate_key_keep(fitter, &fit->quantization, s, own);
}

/* The row of a key whose value is known. */
KT_INLINE void settle_row(double *row, const float *value, size_t width) {
    for (size_t c = 0; c < width; c++) {
        row[c] = value[c];
    }
    row[width] = 0;
}

/* Least squares for the free keys: a tridiagonal system, by the Thomas algorithm. */
KT_INLINE void solve(const kt_fitter *fitter, const kt_candidate_track *fit, size_t width) {
    const size_t row_size = width + 1; /* the right-hand sides, then the factor of the next key */
    double *rows = fitter->work + 4 * width;
    kt_moments left = {.v_target = fitter->work, .u_target = fitter->work + width};
    kt_moments right = {.v_target = fitter->work + 2 * width, .u_target = fitter->work + 3 * width};
    start_from(fitter, fit, 0);
    start_from(fitter, fit, fit->count - 1);
    settle_row(rows, fitter->ideals, width);
    for (uint32_t k = 1, known = 0; k + 1 < fit->count; k++) {
        double *row = rows + k * row_size;
        if (!is_free(fitter, fit, k)) {
            fix_key(fitter, fit, k);
            start_from(fitter, fit, k);
            settle_row(row, ideal_of(fitter, k), width);
            continue;
        }
        /* A key with no sample in its spans but its own has nothing to weigh. */
        if (fit->at[k + 1] == fit->at[k - 1] + 2) {
            settle_row(row, fitter->targets + fit->at[k] * width, width);
            continue;
        }
        if (known != k) {
            kt_fitter_moments(fitter, fit->at[k - 1], fit->at[k], &right);
        }
        const kt_moments spare = left;
        left = right;
        right = spare;
        kt_fitter_moments(fitter, fit->at[k], fit->at[k + 1], &right);
        known = k + 1;
        const double *above = row - row_size;
        const double scale = 1 / (left.uu + right.vv - left.uv * above[width]);
        row[width] = right.uv * scale;
        for (size_t c = 0; c < width; c++) {
            row[c] = (left.u_target[c] + right.v_target[c] - left.uv * above[c]) * scale;
        }
    }
    for (size_t k = fit->count - 2; k > 0; k--) {
        const double *row = rows + k * row_size;
        for (size_t c = 0; c < width; c++) {
            fitter->ideals[k * width + c] =
                (float)(row[c] - row[width] * fitter->ideals[(k + 1) * width + c]);
        }
    }
}

/* The span that ends at `key`. */
static kt_span_error measure_span(const kt_fitter *fitter, const kt_candidate_track *fit,
                                  uint32_t key, float enough) {
    return kt_fitter_span_error(fitter, fit->at[key - 1],
                                kt_candidate_key_at(fitter, fit, key - 1).value, fit->at[key],
                                kt_candidate_key_at(fitter, fit, key).value, enough);
}

KT_INLINE bool is_short(const kt_fitter *fitter, const kt_candidate_track *fit, uint32_t key) {
    return kt_fitter_is_short(fitter, fit->at[key - 1],
                              kt_candidate_key_at(fitter, fit, key - 1).value, fit->at[key],
                              kt_candidate_key_at(fitter, fit, key).value);
}

/* Pulls both ends of a span toward its worst sample. The pull gathers in the unrounded values. */
static void pull(const kt_fitter *fitter, const kt_candidate_track *fit, uint32_t key,
                 kt_span_error error) {
    double *residual = fitter->work;
    kt_fitter_residual(fitter, fit->at[key - 1], kt_candidate_key_at(fitter, fit, key - 1).value,
                       fit->at[key], kt_candidate_key_at(fitter, fit, key).value, error.sample,
                       residual);
    const double u = kt_fitter_share(fitter, fit->at[key - 1], fit->at[key], error.sample);
    const double shares[2] = {is_free(fitter, fit, key - 1) ? 1 - u : 0,
                              is_free(fitter, fit, key) ? u : 0};
    const double need = kt_pull_needed(error, shares[0], shares[1]);
    for (uint32_t side = 0; side < 2; side++) {
        float *ideal = ideal_of(fitter, key - 1 + side);
        for (size_t c = 0; c < fitter->width && shares[side] > 0; c++) {
            ideal[c] += (float)(need * shares[side] * residual[c]);
        }
        if (shares[side] > 0) {
            kt_candidate_key_round(fitter, &fit->quantization, fit->at[key - 1 + side], ideal,
                                   kt_candidate_key_at(fitter, fit, key - 1 + side));
        }
    }
}

static bool keep_values(const kt_fitter *fitter, const kt_candidate_track *fit) {
    for (uint32_t key = 1; key < fit->count; key++) {
        if (fitter->sample_keys[fit->at[key]] == KT_NO_KEY) {
            return false;
        }
        if (key + 1 < fit->count) {
            kt_candidate_key_keep(fitter, &fit->quantization, fit->at[key],
                                  kt_candidate_key_at(fitter, fit, key));
        }
        if (measure_span(fitter, fit, key, 1).error2 > 1) {
            return false;
        }
    }
    return true;
}

/* Mends the span that ends at `last`, and those before it that this disturbs. */
static bool mend(const kt_fitter *fitter, const kt_candidate_track *fit, uint32_t last) {
    int tries = 0;
    for (uint32_t key = last; key <= last;) {
        const kt_span_error error = measure_span(fitter, fit, key, HOPELESS);
        if (error.error2 <= 1) {
            key++;
            continue;
        }
        if (error.error2 > HOPELESS || ++tries > fitter->objective->mends) {
            return false;
        }
        const bool alone = is_short(fitter, fit, key);
        pull(fitter, fit, key, error);
        key -= key > 1 && !alone;
    }
    return true;
}

/* Rounds the keys in turn, and mends each span that fails. Where a joint has a key at every sample,
 * eight are measured at once. */
static bool round_keys(const kt_fitter *fitter, const kt_candidate_track *fit) {
    for (uint32_t first = 1, end = 0; first < fit->count; first = end) {
        const bool dense = !fitter->metric->inverse_limits && first + KT_LANES < fit->count &&
                           fit->at[first + KT_LANES - 1] - fit->at[first] == KT_LANES - 1;
        end = first + (dense ? (uint32_t)KT_LANES : 1);
        for (uint32_t key = first; key < end; key++) {
            if (is_free(fitter, fit, key)) {
                kt_candidate_key_round(fitter, &fit->quantization, fit->at[key],
                                       ideal_of(fitter, key),
                                       kt_candidate_key_at(fitter, fit, key));
            }
        }
        float errors2[KT_LANES];
        if (dense) {
            KT_DISPATCH(kt_metric_key_errors)
            (fitter->metric, kt_candidate_key_at(fitter, fit, first).value, fit->at[first],
             errors2);
        }
        for (uint32_t key = first; key < end; key++) {
            const bool passes = dense && errors2[key - first] <= 1 && is_short(fitter, fit, key);
            if (!passes && !mend(fitter, fit, key)) {
                return false;
            }
        }
    }
    return true;
}

bool kt_refit_values(const kt_fitter *fitter, kt_candidate_track *fit) {
    assert(fit->count >= 2 && fit->at[0] == fitter->key_samples[0] &&
           fit->at[fit->count - 1] == fitter->key_samples[fitter->key_count - 1]);
    if (!kt_fitter_ends(fitter, &fit->quantization, kt_candidate_key_at(fitter, fit, 0),
                        kt_candidate_key_at(fitter, fit, fit->count - 1))) {
        return false;
    }
    if (!fitter->refits || fit->quantization.storage == KT_STORAGE_OPAQUE) {
        return keep_values(fitter, fit);
    }
    if (fitter->width == 4) {
        solve(fitter, fit, 4);
    } else {
        solve(fitter, fit, fitter->width);
    }
    return round_keys(fitter, fit);
}

/* Whether a code leaves the one before it by one step, only to turn back, at once or after some
 * keys like it. `codes` are one axis's, from that key on, of which `left` follow. */
static bool is_peak(const int32_t *codes, ptrdiff_t width, size_t left) {
    const int64_t rise = (int64_t)codes[0] - codes[-width];
    if (llabs(rise) != 1) {
        return false;
    }
    ptrdiff_t next = 1;
    while (next < PEAK_KEYS && (size_t)next < left && codes[next * width] == codes[0]) {
        next++;
    }
    return rise * ((int64_t)codes[0] - codes[next * width]) > 0;
}

void kt_refit_flatten(const kt_fitter *fitter, const kt_candidate_track *fit) {
    const uint32_t axes = fitter->refits ? kt_quantization_axes(&fit->quantization) : 0;
    const ptrdiff_t width = (ptrdiff_t)fitter->width;
    const kt_candidate_key kept = kt_candidate_key_at(fitter, &fitter->spare, 0);
    /* The codes of seams are of another precision. */
    const uint32_t margin = 1 + fitter->seamed;
    for (uint32_t key = margin; key + margin < fit->count; key++) {
        const kt_candidate_key own = kt_candidate_key_at(fitter, fit, key);
        for (int32_t *code = own.code; code != own.code + axes; code++) {
            if (is_peak(code, width, fit->count - 1 - key) &&
                kt_quantization_contains(&fit->quantization, code[-width]) &&
                is_free(fitter, fit, key)) {
                kt_candidate_key_copy(fitter, own, kept);
                *code = code[-width];
                kt_quantization_value(&fit->quantization, own.code, own.value);
                if (measure_span(fitter, fit, key, 1).error2 > 1 ||
                    (!is_short(fitter, fit, key + 1) &&
                     measure_span(fitter, fit, key + 1, 1).error2 > 1)) {
                    kt_candidate_key_copy(fitter, kept, own);
                }
            }
        }
    }
}
