/* Fits one property track by component, measures it, and tightens the limit until it passes. */
#include "reduce/property.h"

#include <assert.h>

#include "reduce/track/analyze.h"
#include "reduce/track/choose.h"

/* Samples in a curved span, and fits before the track stays lossless. More of either costs time. */
enum { MEASURED_PARTS = 8, MOST_TRIES = 4 };

/* Both tracks have keys only where the original has, so each of its spans is looked at alone. */
static kt_peak measure(const kt_track *original, const kt_track *result, float *was, float *is) {
    const bool straight = original->interpolation != KT_CUBIC && original->path != KT_PATH_ROTATION;
    const int parts = straight ? 1 : MEASURED_PARTS;
    kt_peak peak = {0};
    for (size_t key = 0; key < original->count; key++) {
        const double gap =
            key + 1 < original->count ? (double)original->times[key + 1] - original->times[key] : 0;
        for (int part = 0; part < parts; part++) {
            const double time = original->times[key] + gap * part / parts;
            kt_track_sample(original, time, was);
            kt_track_sample(result, time, is);
            const double sign =
                original->path == KT_PATH_ROTATION && kt_quaternion_dot(was, is) < 0 ? -1 : 1;
            for (size_t c = 0; c < original->width; c++) {
                kt_peak_raise(&peak, &(kt_peak){fabs(sign * is[c] - was[c]), time, 0, 0});
            }
        }
    }
    return peak;
}

static bool fit(kt_arena *arena, kt_arena *scratch, const kt_reduce_settings *settings,
                const kt_track *track, const kt_track *exact, double tolerance, kt_track *result) {
    kt_sample_times samples;
    float *inverse_limits = kt_alloc(scratch, track->width, sizeof *inverse_limits);
    if (!inverse_limits || !kt_search_times_make(scratch, &track, 1, &samples)) {
        return false;
    }
    for (size_t c = 0; c < track->width; c++) {
        inverse_limits[c] = (float)fmin(1 / tolerance, 1e18);
    }
    kt_shared_timelines timelines = {.arena = scratch};
    const kt_choice choice = {.settings = settings,
                              .sensitivity = inverse_limits[0],
                              .largest = kt_analyze_largest(track),
                              .exact = exact,
                              .timelines = &timelines};
    const kt_allowed_formats formats = kt_allowed_formats_of(settings, track, choice.largest);
    kt_error_metric metric = {.track = track,
                              .times = samples.times,
                              .count = samples.count,
                              .inverse_limits = inverse_limits};
    kt_fitter fitter = {.metric = &metric,
                        .settings = settings,
                        .seam = kt_allowed_formats_finest(&formats),
                        .widest_turn = 2};
    return kt_metric_start_components(scratch, &metric) && kt_fitter_start(scratch, &fitter) &&
           kt_choose(arena, &fitter, &choice, result, NULL);
}

bool kt_property_reduce(kt_arena *arena, const kt_reduce_settings *settings, const kt_track *track,
                        kt_track *result, kt_peak *peak) {
    assert(track->node == KT_NO_NODE && track->curve_tolerance > 0);
    /* A refitted value could leave the range that the property allows, such as a colour's. */
    kt_reduce_settings deleting = *settings;
    deleting.keep_values |= track->path == KT_PATH_PROPERTY;
    deleting.quantize &= track->path != KT_PATH_PROPERTY;
    double tolerance = 0.999 * track->curve_tolerance;
    bool done = true;
    bool passed = false;
    for (int tries = 0; done && !passed && tries < MOST_TRIES; tries++) {
        kt_arena scratch = kt_arena_make(&arena->allocator);
        float *values = kt_alloc(&scratch, track->width, 2 * sizeof *values);
        kt_track fitted;
        done = values && fit(arena, &scratch, &deleting, track, result, tolerance, &fitted);
        const kt_peak found = done ? measure(track, &fitted, values, values + track->width) : *peak;
        passed = done && found.error <= track->curve_tolerance;
        if (passed) {
            *result = fitted;
            *peak = found;
        }
        tolerance *= 0.8;
        kt_arena_clear(&scratch);
    }
    return done;
}
