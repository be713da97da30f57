/* Candidate keys for one track over one window of samples, and the tools that fit and test them. */
#ifndef KT_REDUCE_TRACK_FIT_H
#define KT_REDUCE_TRACK_FIT_H

#include <string.h>

#include "anim/intent.h"
#include "reduce/track/metric.h"
#include "reduce/track/quantize.h"

#define KT_NO_KEY UINT32_MAX

/* Where a key's code and value are kept. A cubic value has its tangents around it. */
typedef struct kt_candidate_key {
    int32_t *code;
    float *value;
} kt_candidate_key;

/* Keys on trial, all of one quantization. There is room for one at every sample. */
typedef struct kt_candidate_track {
    kt_quantization quantization;
    uint32_t count;
    uint32_t *at; /* their samples */
    int32_t *codes;
    float *values;
} kt_candidate_track;

typedef struct kt_fitter {
    const kt_error_metric *metric;
    const kt_reduce_settings *settings;
    const kt_objective *objective;
    const kt_track *track;
    kt_span_error (*measure)(const kt_error_metric *, const kt_span *, size_t, size_t, float);
    size_t width;
    size_t floats;   /* in a key */
    bool level_only; /* see kt_settings_level_only */
    bool refits;     /* if not, a key's value is the original's, rounded */
    /* Whether the end keys are seams, which the next window must find as it expects: they are then
     * the original's values on `seam`. If not, they also play before and after the track. */
    bool seamed;
    kt_quantization seam;
    bool gridded;      /* refitted floats are rounded as the objective asks */
    float sensitivity; /* stands in for the metric's slope */
    float widest_turn; /* the squared angle of the longest arc that may replace others */

    uint32_t first_key; /* the original keys in the window */
    uint32_t key_count;
    uint32_t *key_samples;
    uint32_t *sample_keys;    /* by sample: an index into `key_samples`, or KT_NO_KEY */
    float *targets;           /* by sample, with rotations of unit length and steady sign */
    double *sums;             /* running sums for least squares */
    kt_candidate_track spare; /* room for a few keys */
    float *ideals;            /* room for a value at every sample */
    double *work;
    float *one_value; /* room for it */
    kt_intent intent;
    kt_arena *arena;
} kt_fitter;

/* Prepares a fitter whose `metric`, `settings`, `seamed`, `seam` and `widest_turn` are set. */
void kt_fitter_start(kt_arena *arena, kt_fitter *fitter);

kt_candidate_track kt_candidate_make(const kt_fitter *fitter, size_t capacity);
void kt_candidate_copy(const kt_fitter *fitter, const kt_candidate_track *from,
                       kt_candidate_track *to);

static inline kt_candidate_key kt_candidate_key_at(const kt_fitter *fitter,
                                                   const kt_candidate_track *fit, size_t index) {
    return (kt_candidate_key){fit->codes + index * fitter->width,
                              fit->values + index * fitter->floats};
}

static inline void kt_candidate_key_copy(const kt_fitter *fitter, kt_candidate_key from,
                                         kt_candidate_key to) {
    if (fitter->floats == 4) {
        memcpy(to.code, from.code, 4 * sizeof *to.code);
        memcpy(to.value, from.value, 4 * sizeof *to.value);
        return;
    }
    for (size_t c = 0; c < fitter->width; c++) {
        to.code[c] = from.code[c];
    }
    for (size_t c = 0; c < fitter->floats; c++) {
        to.value[c] = from.value[c];
    }
}

/* Sets the key at a sample to the quantized value nearest to `ideal`. A rotation is first brought
 * to unit length, and a scale or a weight into its range. */
void kt_candidate_key_round(const kt_fitter *fitter, const kt_quantization *quantization,
                            uint32_t sample, const float *ideal, kt_candidate_key key);

/* Sets a key to the original key at a sample, quantized. A hold may cross a seam, so in a seamed
 * window its keys take the quantization `seam`. */
void kt_candidate_key_keep(const kt_fitter *fitter, const kt_quantization *quantization,
                           uint32_t sample, kt_candidate_key key);

/* Sets the first and last key. They stay where the original has them, so that clips
 * still join and loops still close. Fails if the quantization is too coarse for that. */
bool kt_fitter_ends(const kt_fitter *fitter, const kt_quantization *quantization,
                    kt_candidate_key first, kt_candidate_key last);

static inline bool kt_fitter_loses_intent(const kt_fitter *fitter, size_t from, const float *a,
                                          size_t to, const float *b) {
    return (fitter->intent.lows || kt_intent_holds(&fitter->intent, from, to)) &&
           kt_intent_test(&fitter->intent, from, a, to, b);
}

/* Measures the span between two keys, as kt_metric_span_error does. The error is infinite if the
 * span loses the track's intent. */
kt_span_error kt_fitter_span_error(const kt_fitter *fitter, uint32_t from, const float *a,
                                   uint32_t to, const float *b, float enough);

/* Whether a span has no sample but its end, and so passes if that key does. */
static inline bool kt_fitter_is_short(const kt_fitter *fitter, uint32_t from, const float *a,
                                      uint32_t to, const float *b) {
    return to == from + 1 && fitter->track->interpolation == KT_LINEAR &&
           (fitter->track->path != KT_PATH_ROTATION ||
            4 * (1 - fabsf(kt_dot4(a, b))) < fitter->widest_turn) &&
           !kt_fitter_loses_intent(fitter, from, a, to, b);
}

/* Measures one value held over the samples from `first` to before `end`. */
float kt_fitter_constant_error2(const kt_fitter *fitter, const float *value, size_t first,
                                size_t end);

/* Over the samples after `from` up to `to`, with u rising to 1 and v = 1 - u: the weighted sums of
 * vv, uv and uu, and by component those of v and u times the target. */
typedef struct kt_moments {
    double vv;
    double uv;
    double uu;
    double *v_target;
    double *u_target;
} kt_moments;

/* Fills moments whose two arrays are set. */
void kt_fitter_moments(const kt_fitter *fitter, uint32_t from, uint32_t to, kt_moments *moments);

/* The target at a sample, less what the span between two keys plays there. */
void kt_fitter_residual(const kt_fitter *fitter, uint32_t from, const float *a, uint32_t to,
                        const float *b, uint32_t sample, double *residual);

/* By how much of the residual at its worst sample a span that failed should be pulled, when its two
 * ends have these shares in that sample. It overshoots, or the next worst would fail in turn. */
static inline double kt_pull_needed(kt_span_error error, double at_start, double at_end) {
    return 1.3 * (1 - 0.95 / sqrtf(error.error2)) / (at_start * at_start + at_end * at_end + 1e-3);
}

/* -1 if a rotation's sign is the opposite of the target's at a sample, and else 1. */
static inline double kt_fitter_sign(const kt_fitter *fitter, uint32_t sample, const float *value) {
    return fitter->track->path == KT_PATH_ROTATION
               ? copysignf(1, kt_dot4(value, fitter->targets + 4 * (size_t)sample))
               : 1;
}

/* How far through the span between two samples a third is. */
static inline double kt_fitter_share(const kt_fitter *fitter, uint32_t from, uint32_t to,
                                     uint32_t sample) {
    const float *times = fitter->metric->times;
    return ((double)times[sample] - times[from]) / ((double)times[to] - times[from]);
}

/* ---- Where the keys go: decimate.c */

/* Room for searches with one fitter. */
typedef struct kt_decimator {
    kt_candidate_track keys; /* two for each step */
    struct kt_decimate_step *steps;
} kt_decimator;

kt_decimator kt_decimator_make(const kt_fitter *fitter);

/* Finds few keys, among the times of the original's, that pass under `fit->quantization`. Where
 * even the next key is too far off, it fails, unless `insist` is set: then that key stays as near
 * the original as it can, and verification has the last word. */
bool kt_decimate(const kt_fitter *fitter, const kt_decimator *decimator, bool insist,
                 kt_candidate_track *fit);

/* ---- The values of keys whose times are given: refit.c */

/* Sets the values of `fit`, whose quantization, count and samples are set, and which starts and
 * ends with the original. Fails if it finds none that pass. */
bool kt_refit_values(const kt_fitter *fitter, kt_candidate_track *fit);

/* Lowers the small peaks in the codes of a fit that passes, which a coder then takes in fewer bits,
 * as far as it still passes. */
void kt_refit_flatten(const kt_fitter *fitter, const kt_candidate_track *fit);

/* ---- From candidates to tracks: emit.c */

/* Bytes in one key of a track so quantized. */
size_t kt_quantized_key_size(const kt_track *track, const kt_quantization *quantization);

/* Writes a fit's keys as they are stored. */
void kt_candidate_store(const kt_fitter *fitter, const kt_candidate_track *fit, void *stored);

kt_track kt_track_from_candidate(kt_arena *arena, const kt_fitter *fitter,
                                 const kt_candidate_track *fit);

/* A track that holds `value`, quantized, at the first and last time of `track`. */
kt_track kt_constant_track(kt_arena *arena, const kt_track *track, kt_quantization quantization,
                           const float *value);

/* Joins `count` parts of one storage, `stride` tracks apart. Where two meet in one key, the
 * later's is left out. With `realign`, rotations take the sign nearer to the key before. */
kt_track kt_tracks_join(kt_arena *arena, const kt_track *parts, size_t count, size_t stride,
                        bool realign);

#endif
