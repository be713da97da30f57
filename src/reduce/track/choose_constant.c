/* Replaces a track by one value: the rest value, its first, or the middle of its range. */
#include "reduce/track/choose.h"

/* A compressed constant's quantization step, as a share of the tolerance. A coarser one saves bits
 * here, and leaves less for the tracks below. */
#define CONSTANT_STEP 0.1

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
    kt_fitter ungridded = *fitter;
    ungridded.grid = 0;
    find_middle(fitter, fitter->ideals);
    for (size_t i = 0; i < sizeof values / sizeof *values && !*found; i++) {
        if (values[i]) {
            kt_candidate_key_round(&ungridded, &quantization, values[i], key);
            *found =
                passes(fitter, key.value) &&
                kt_quantization_plays_well(&quantization, track, key.value, choice->sensitivity);
        }
    }
    return !*found || kt_constant_track(arena, track, &quantization, key.value, result);
}
