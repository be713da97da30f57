/* Replaces a track by one value: the rest value, its first, or the middle of its range. */
#include "reduce/track/choose.h"

#include "reduce/track/analyze.h"
#include "reduce/track/lossless.h"

/* A compressed constant's quantization step, as a share of the tolerance. A coarser one saves bits
 * here, and leaves less for the tracks below. */
#define CONSTANT_STEP 0.1
/* Rounding a quiet track may use this share, as the fit allows for it. */
#define ROUNDED (1.0 / 16)
/* A quiet track that is this near the rest pose is searched, in case it can become that. */
#define NEAR_REST 0.7
/* Quiet tracks are rounded to this share of their size, so that those which differ by noise become
 * the same. */
#define QUIET_STEP 0x1p-14

static bool passes(const kt_fitter *fitter, const float *value) {
    return kt_fitter_constant_error(fitter, value, 0, fitter->metric->count).error2 <= 1;
}

static void find_middle(const kt_fitter *fitter, float *middle) {
    for (size_t c = 0; c < fitter->width; c++) {
        float low = INFINITY;
        float high = -INFINITY;
        for (size_t s = 0; s < fitter->metric->count; s++) {
            const float target = fitter->targets[s * fitter->width + c];
            low = target < low ? target : low;
            high = target > high ? target : high;
        }
        middle[c] = low / 2 + high / 2;
    }
}

bool kt_choose_constant(kt_arena *arena, const kt_fitter *fitter, const kt_choice *choice,
                        kt_track *result, bool *found) {
    const kt_reduce_settings *settings = choice->settings;
    const kt_track *track = fitter->track;
    *found = false;
    if (fitter->seamed || !fitter->refits || track->pinned_count) {
        return true;
    }
    if (choice->rest && settings->constants == KEYTRIM_CONSTANTS_DROP &&
        passes(fitter, choice->rest)) {
        *found = true;
        return kt_constant_track(arena, track,
                                 &(kt_quantization){KT_STORAGE_FLOAT, track->width, 0},
                                 choice->rest, result);
    }
    const kt_allowed_formats formats = kt_allowed_formats_of(settings, track, choice->largest);
    kt_quantization quantization = kt_allowed_formats_finest(&formats);
    if (settings->costs.compressed) {
        quantization = formats.quantizations[0];
        quantization.precision = kt_quantization_usable_precision(
            &quantization, track->path, CONSTANT_STEP / choice->sensitivity, choice->largest);
    }
    /* Other clips are likely to hold the rest value too, and can then share it. */
    const float *values[] = {settings->dedup ? choice->rest : NULL, kt_key_value(track, 0),
                             fitter->ideals};
    const kt_candidate_key key = kt_candidate_key_at(fitter, &fitter->spare, 0);
    find_middle(fitter, fitter->ideals);
    for (size_t i = 0; i < sizeof values / sizeof *values && !*found; i++) {
        if (values[i]) {
            kt_candidate_key_round(fitter, &quantization, values[i], key);
            *found =
                passes(fitter, key.value) &&
                kt_quantization_plays_well(&quantization, track, key.value, choice->sensitivity);
        }
    }
    return !*found || kt_constant_track(arena, track, &quantization, key.value, result);
}

/* The same in every clip where possible, so that they can share a value. */
static kt_quantization quiet_quantization(const kt_track *track, const kt_choice *choice) {
    const kt_allowed_formats allowed =
        kt_allowed_formats_of(choice->settings, track, choice->largest);
    const bool first_will_do =
        choice->settings->costs.compressed &&
        kt_quantization_step(allowed.quantizations) * choice->sensitivity < ROUNDED;
    kt_quantization quantization =
        first_will_do ? allowed.quantizations[0] : kt_allowed_formats_finest(&allowed);
    if (quantization.storage == KT_STORAGE_EXPONENTIAL) {
        quantization.precision = kt_quantization_usable_precision(
            &quantization, track->path,
            fmin(choice->largest * QUIET_STEP, ROUNDED / 4 / choice->sensitivity), choice->largest);
    }
    return quantization;
}

static bool make_constant(kt_arena *arena, const kt_track *track, const kt_choice *choice,
                          const float *rest, kt_track *result) {
    if (rest && choice->settings->constants == KEYTRIM_CONSTANTS_DROP) {
        return kt_constant_track(
            arena, track, &(kt_quantization){KT_STORAGE_FLOAT, track->width, 0}, rest, result);
    }
    const kt_quantization quantization = quiet_quantization(track, choice);
    const float *value = rest ? rest : kt_key_value(track, 0);
    float rounded[4];
    if (choice->settings->dedup && quantization.storage == KT_STORAGE_FLOAT && track->width <= 4) {
        const double step =
            fmin(choice->largest * QUIET_STEP / 16, ROUNDED / 16 / choice->sensitivity);
        const kt_quantization grid = {
            KT_STORAGE_EXPONENTIAL, track->width,
            kt_quantization_precision(KT_STORAGE_EXPONENTIAL, step, choice->largest)};
        int32_t code[4];
        kt_quantization_round(&grid, value, code);
        kt_quantization_value(&grid, code, rounded);
        value = rounded;
    }
    return kt_constant_track(arena, track, &quantization, value, result);
}

bool kt_choose_quiet(kt_arena *arena, const kt_track *track, const kt_choice *choice,
                     kt_track *result, bool *found) {
    const kt_reduce_settings *settings = choice->settings;
    const bool copies = settings->keep_values || track->interpolation == KT_CUBIC ||
                        track->storage == KT_STORAGE_OPAQUE;
    const bool reshapes = settings->dedup || settings->costs.compressed ||
                          settings->constants != KEYTRIM_CONSTANTS_TWO;
    *found = !track->pinned_count;
    if (!*found || (result->count <= 2 && (copies || !reshapes))) {
        return true;
    }
    if (copies) {
        return kt_keys_select(arena, track, (const uint32_t[]){0, track->count - 1}, 2, result);
    }
    const bool wants_rest = settings->dedup || settings->constants == KEYTRIM_CONSTANTS_DROP;
    const float *rest = wants_rest ? choice->rest : NULL;
    const double from_rest =
        rest ? kt_analyze_apart(track, kt_key_value(track, 0), rest) * choice->sensitivity
             : INFINITY;
    *found = from_rest <= KT_QUIET || from_rest > NEAR_REST;
    return !*found ||
           make_constant(arena, track, choice, from_rest <= KT_QUIET ? rest : NULL, result);
}
