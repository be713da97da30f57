/* Replaces a track by one value: the rest value, or its first. */
#include "reduce/track/choose.h"

#include <string.h>

#include "reduce/track/analyze.h"
#include "reduce/track/lossless.h"

/* A compressed constant's quantization step, as a share of the tolerance. A coarser one saves bits
 * here, and leaves less for the tracks below. */
#define CONSTANT_STEP 0.1

static bool passes(const kt_fitter *fitter, const float *value) {
    return kt_fitter_constant_error2(fitter, value, 0, fitter->metric->count) <= 1;
}

static bool rest_is_free(const kt_track *track, const kt_choice *choice) {
    return choice->rest && (choice->settings->constants == KEYTRIM_CONSTANTS_DROP ||
                            (choice->settings->costs.packed && track->path != KT_PATH_WEIGHTS));
}

static kt_quantization floats_of(const kt_track *track) {
    return (kt_quantization){.storage = KT_STORAGE_FLOAT, .width = track->width};
}

static bool ends_where_it_starts(const kt_track *track) {
    return !memcmp((const void *)kt_key_value(track, 0),
                   (const void *)kt_key_value(track, track->count - 1),
                   track->width * sizeof(float));
}

static bool is_at_rest(const kt_track *track, const kt_choice *choice, const float *value) {
    return choice->rest &&
           kt_analyze_apart(track, value, choice->rest) * choice->sensitivity <= KT_QUIET;
}

/* Sets the precision whose step uses this share of the tolerance. A scale near 0 stays above it. */
static void set_step(const kt_track *track, const kt_choice *choice, double share,
                     kt_quantization *quantization) {
    const double step = fmin(share / choice->sensitivity,
                             track->path == KT_PATH_SCALE ? choice->largest / 256 : INFINITY);
    quantization->precision =
        kt_quantization_usable_precision(quantization, track->path, step, choice->largest);
}

/* Where equal values are stored once, constants that differ only by noise become equal: to the rest
 * value, and on a grid that is too fine to matter. */
static const float *shared_value(const kt_track *track, const kt_choice *choice, const float *own,
                                 float *shared) {
    if (!choice->settings->dedup || track->width > 4) {
        return own;
    }
    kt_quantization grid = {.storage = KT_STORAGE_EXPONENTIAL, .width = track->width};
    set_step(track, choice, 2 * KT_QUIET, &grid);
    int32_t code[4];
    kt_quantization_round(&grid, is_at_rest(track, choice, own) ? choice->rest : own, code);
    kt_quantization_value(&grid, code, shared);
    return shared;
}

/* The cheapest compressed form whose step uses at most `share` of the tolerance, or else the
 * finest. */
static kt_quantization quantization_of(const kt_track *track, const kt_choice *choice,
                                       double share) {
    const kt_allowed_formats formats =
        kt_allowed_formats_of(choice->settings, track, choice->largest);
    const bool first_will_do =
        choice->settings->costs.compressed &&
        kt_quantization_step(formats.quantizations) * choice->sensitivity < CONSTANT_STEP;
    kt_quantization quantization =
        first_will_do ? formats.quantizations[0] : kt_allowed_formats_finest(&formats);
    set_step(track, choice, share, &quantization);
    kt_quantization_center(&quantization, choice->rest);
    return quantization;
}

bool kt_choose_constant(kt_arena *arena, const kt_fitter *fitter, const kt_choice *choice,
                        kt_track *result) {
    const kt_reduce_settings *settings = choice->settings;
    const kt_track *track = fitter->track;
    if (fitter->seamed || !fitter->refits || track->pinned_count) {
        return false;
    }
    if (rest_is_free(track, choice) && passes(fitter, choice->rest)) {
        *result = kt_constant_track(arena, track, floats_of(track), choice->rest);
        return true;
    }
    const kt_quantization quantization = quantization_of(track, choice, CONSTANT_STEP);
    const float *value = kt_key_value(track, 0);
    if (quantization.storage != KT_STORAGE_FLOAT || settings->constants != KEYTRIM_CONSTANTS_TWO) {
        const kt_candidate_key key = kt_candidate_key_at(fitter, &fitter->spare, 0);
        kt_candidate_key_round(fitter, &quantization, 0,
                               shared_value(track, choice, value, fitter->ideals), key);
        value = key.value;
    } else if (!ends_where_it_starts(track)) {
        return false; /* the ends keep their bits, and the search finds the line between them */
    }
    if (!passes(fitter, value) ||
        !kt_quantization_plays_well(settings, &quantization, track, value, choice->sensitivity)) {
        return false;
    }
    *result = kt_constant_track(arena, track, quantization, value);
    return true;
}

static kt_track make_quiet(kt_arena *arena, const kt_track *track, const kt_choice *choice) {
    const kt_reduce_settings *settings = choice->settings;
    const bool copies = settings->keep_values || track->interpolation == KT_CUBIC ||
                        track->storage == KT_STORAGE_OPAQUE;
    const bool reshapes = settings->dedup || settings->costs.compressed ||
                          settings->constants != KEYTRIM_CONSTANTS_TWO;
    if (copies || !reshapes) {
        return choice->exact->count <= 2
                   ? *choice->exact
                   : kt_keys_select(arena, track, (const uint32_t[]){0, track->count - 1}, 2);
    }
    if (rest_is_free(track, choice) && is_at_rest(track, choice, kt_key_value(track, 0))) {
        return kt_constant_track(arena, track, floats_of(track), choice->rest);
    }
    /* Only the verifier measures this rounding, and a planted joint has less room. */
    return kt_constant_track(arena, track,
                             quantization_of(track, choice, CONSTANT_STEP / 2 * settings->planted),
                             shared_value(track, choice, kt_key_value(track, 0), (float[4]){0}));
}

bool kt_choose_quiet(kt_arena *arena, const kt_track *track, const kt_choice *choice,
                     kt_track *result) {
    if (track->pinned_count || kt_settings_level_only(choice->settings, track)) {
        return !track->pinned_count;
    }
    const kt_track made = make_quiet(arena, track, choice);
    kt_intent_loss loss = KT_INTENT_KEPT;
    kt_intent_compare(arena, result->count > 2 ? track : result, &made,
                      kt_settings_keep_holds(choice->settings), 0, &loss);
    *result = loss ? *result : made;
    return !loss;
}
