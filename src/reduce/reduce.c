/* Trims every track losslessly, fits those that pose no node, then hands the clips to the
 * world-space search if there is a tolerance. */
#include "reduce/reduce.h"

#include "reduce/rounds/rounds.h"
#include "reduce/track/analyze.h"
#include "reduce/track/choose.h"
#include "reduce/track/finish.h"
#include "reduce/track/lossless.h"
#include "reduce/world/search.h"

/* So many keys are worth a thread. */
enum { KEYS_TO_TRIM = 8192 };

typedef struct reduction {
    const kt_rig *rig;
    const kt_reduce_settings *settings;
    const kt_clip *clips;
    kt_clip *results;
    kt_track *tracks; /* the results' tracks, clip after clip */
    kt_peak *peaks;   /* likewise, of those with a curve tolerance */
    size_t track_count;
    size_t batch_count;
} reduction;

/* The times at which the result will be measured, so that the fit can miss none. */
static bool make_times(kt_arena *arena, const kt_track *track, kt_sample_times *samples) {
    const size_t parts = kt_measured_parts(track);
    if (parts == 1) {
        return kt_search_times_make(arena, &track, 1, samples);
    }
    float *times = kt_alloc_zeroed(arena, kt_padded(parts * track->count), sizeof *times);
    size_t count = 0;
    for (size_t i = 0; times && i <= parts * (track->count - 1); i++) {
        const float *key = track->times + i / parts;
        const double share = (double)(i % parts) / (double)parts;
        times[count] = share > 0 ? (float)(key[0] + ((double)key[1] - key[0]) * share) : key[0];
        count += !count || times[count] > times[count - 1];
    }
    *samples = (kt_sample_times){times, count};
    return times != NULL;
}

static bool fit_components(kt_arena *arena, kt_arena *scratch, const kt_reduce_settings *settings,
                           const kt_track *track, const kt_track *exact, kt_track *result) {
    kt_sample_times samples;
    float *inverse_limits = kt_alloc(scratch, track->width, sizeof *inverse_limits);
    if (!inverse_limits || !make_times(scratch, track, &samples)) {
        return false;
    }
    for (size_t c = 0; c < track->width; c++) {
        inverse_limits[c] = (float)fmin(1 / (KT_FIT_SHARE * track->curve_tolerance), 1e18);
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
                        .widest_turn = KT_WIDEST_TURN};
    return kt_metric_start_components(scratch, &metric) && kt_fitter_start(scratch, &fitter) &&
           kt_choose(arena, &fitter, &choice, result, NULL);
}

/* Replaces `*result`, the lossless form of a track that poses no node, by a fit that is measured to
 * be within its `curve_tolerance`. */
static bool reduce_property(kt_arena *arena, kt_reduce_settings settings, const kt_track *track,
                            kt_track *result, kt_peak *peak) {
    /* A refitted value could leave the range that the property allows, such as a colour's. */
    settings.keep_values |= track->path == KT_PATH_PROPERTY;
    settings.quantize &= track->path != KT_PATH_PROPERTY;
    kt_arena scratch = kt_arena_make(&arena->allocator);
    float *values = kt_alloc(&scratch, track->width, 2 * sizeof *values);
    kt_track fitted;
    kt_peak found = {0};
    const bool done = values && fit_components(arena, &scratch, &settings, track, result, &fitted);
    if (done) {
        kt_measure_track(track, &fitted, values, &found);
    }
    if (done && found.error <= track->curve_tolerance) {
        *result = fitted;
        *peak = found;
    }
    kt_arena_clear(&scratch);
    return done;
}

static bool trim_track(kt_job *job, const reduction *self, size_t index) {
    const kt_track original = self->tracks[index];
    const bool lossy = original.node == KT_NO_NODE && original.curve_tolerance > 0 &&
                       !original.frozen && original.count > 2;
    kt_track *result = &self->tracks[index];
    const bool trimmed = kt_lossless_reduce(job->arena, self->settings, &original, result) &&
                         (!lossy || reduce_property(job->arena, *self->settings, &original, result,
                                                    &self->peaks[index]));
    return trimmed || kt_fail_memory(job->error);
}

/* Most tracks are too short to be a task of their own. */
static bool trim_batch(kt_job *job, void *context, size_t index) {
    const reduction *self = context;
    const uint64_t count = self->track_count;
    bool done = true;
    for (uint64_t t = count * index / self->batch_count;
         done && t < count * (index + 1) / self->batch_count; t++) {
        done = trim_track(job, self, (size_t)t);
    }
    return done;
}

static bool finish_clip(kt_job *job, void *context, size_t index) {
    const reduction *self = context;
    return kt_finish_clip(job, self->rig, self->settings, &self->clips[index], NULL,
                          &self->results[index]);
}

static bool has_tolerance(const kt_rig *rig, size_t clip_count,
                          const kt_reduce_settings *settings) {
    bool found = settings->tolerance > 0;
    for (size_t c = 0; rig->clip_tolerances && c < clip_count && !found; c++) {
        found = rig->clip_tolerances[c] > 0;
    }
    for (uint32_t node = 0; node < rig->node_count && !found; node++) {
        found = rig->nodes[node].tolerance > 0;
    }
    return found;
}

/* A track that went back to its original has no error after all. */
static void add_curve_peaks(const reduction *self, size_t clip_count,
                            kt_measurement *measurements) {
    for (size_t c = 0, at = 0; c < clip_count; c++) {
        for (uint32_t t = 0; t < self->clips[c].track_count; t++, at++) {
            if (!kt_track_unchanged(&self->clips[c].tracks[t], &self->tracks[at])) {
                self->peaks[at].index = t;
                kt_peak_raise(&measurements[c].curve, &self->peaks[at]);
            }
        }
    }
}

bool kt_reduce(kt_job *job, const kt_rig *rig, const kt_clip *clips, size_t clip_count,
               const kt_reduce_settings *settings, kt_clip *results, kt_measurement *measurements) {
    const bool searches = has_tolerance(rig, clip_count, settings);
    size_t track_count = 0;
    uint64_t key_count = 0;
    for (size_t c = 0; c < clip_count; c++) {
        track_count += clips[c].track_count;
        key_count += kt_clip_key_count(&clips[c]);
    }
    const uint64_t batches = 1 + key_count / KEYS_TO_TRIM;
    kt_reduce_settings own = *settings;
    reduction self = {.rig = rig,
                      .settings = &own,
                      .clips = clips,
                      .results = results,
                      .tracks = kt_alloc(job->arena, track_count, sizeof(kt_track)),
                      .peaks = kt_alloc_zeroed(job->arena, track_count, sizeof(kt_peak)),
                      .track_count = track_count,
                      .batch_count = batches < track_count ? (size_t)batches : track_count};
    if (!self.tracks || !self.peaks ||
        !kt_lossless_prepare(job->arena, rig, clips, clip_count, &own)) {
        return kt_fail_memory(job->error);
    }
    for (size_t c = 0, at = 0; c < clip_count; c++) {
        results[c] = (kt_clip){clips[c].name, self.tracks + at, clips[c].track_count};
        measurements[c] = (kt_measurement){0};
        for (size_t t = 0; t < clips[c].track_count; t++) {
            self.tracks[at++] = clips[c].tracks[t];
        }
    }
    const double start = job->progress_start;
    const double span = job->progress_span;
    job->progress_span = span * (searches ? 0.03 : 0.9);
    bool done = kt_job_run(job, self.batch_count, trim_batch, &self);
    job->progress_start = start + job->progress_span;
    job->progress_span = span - job->progress_span;
    done = done && (searches ? kt_search(job, rig, clips, clip_count, &own, results, measurements)
                             : kt_job_run(job, clip_count, finish_clip, &self));
    job->progress_start = start;
    job->progress_span = span;
    if (done) {
        add_curve_peaks(&self, clip_count, measurements);
    }
    return done;
}
