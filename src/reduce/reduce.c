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
    kt_prepared_rig prepared; /* for a search, in `scratch` */
    kt_arena *scratch;
} reduction;

/* The times at which the result will be measured, so that the fit can miss none. */
static kt_sample_times make_times(kt_arena *arena, const kt_track *track) {
    const size_t parts = kt_measured_parts(track);
    if (parts == 1) {
        return kt_search_times_make(arena, &track, 1);
    }
    float *times = kt_alloc_zeroed(arena, kt_padded(parts * track->count), sizeof *times);
    size_t count = 0;
    for (size_t i = 0; i <= parts * (track->count - 1); i++) {
        const float *key = track->times + i / parts;
        const double share = (double)(i % parts) / (double)parts;
        times[count] = share > 0 ? (float)(key[0] + ((double)key[1] - key[0]) * share) : key[0];
        count += !count || times[count] > times[count - 1];
    }
    return (kt_sample_times){times, count};
}

/* Replaces `*result`, the lossless form of a track that poses no node, by a fit that is measured to
 * be within its `curve_tolerance`. */
static void reduce_property(kt_arena *arena, kt_reduce_settings settings, const kt_track *track,
                            kt_track *result, kt_peak *peak) {
    /* A refitted value could leave the range that the property allows, such as a colour's. */
    settings.keep_values |= track->path == KT_PATH_PROPERTY;
    settings.quantize &= track->path != KT_PATH_PROPERTY;
    kt_arena *scratch = kt_scratch(arena);
    float *inverse_limits = kt_alloc(scratch, track->width, sizeof *inverse_limits);
    for (size_t c = 0; c < track->width; c++) {
        inverse_limits[c] = (float)fmin(1 / (KT_FIT_SHARE * track->curve_tolerance), 1e18);
    }
    const kt_choice choice = {.settings = &settings,
                              .sensitivity = inverse_limits[0],
                              .largest = kt_analyze_largest(track),
                              .exact = result,
                              .timelines = &(kt_shared_timelines){.arena = scratch}};
    const kt_allowed_formats formats = kt_allowed_formats_of(&settings, track, choice.largest);
    const kt_sample_times samples = make_times(scratch, track);
    kt_error_metric metric = {.track = track,
                              .times = samples.times,
                              .count = samples.count,
                              .inverse_limits = inverse_limits};
    kt_fitter fitter = {.metric = &metric,
                        .settings = &settings,
                        .seam = kt_allowed_formats_finest(&formats),
                        .widest_turn = KT_WIDEST_TURN};
    kt_metric_start_components(scratch, &metric);
    kt_fitter_start(scratch, &fitter);
    const kt_track fitted = kt_choose(arena, &fitter, &choice, NULL);
    kt_peak found = {0};
    kt_measure_track(track, &fitted, kt_alloc(scratch, track->width, 2 * sizeof(float)), &found);
    if (found.error <= track->curve_tolerance) {
        *result = fitted;
        *peak = found;
    }
    kt_scratch_free(scratch);
}

/* Most tracks are too short to be a task of their own. */
static void trim_batch(kt_job *job, void *context, size_t index) {
    const reduction *self = context;
    const uint64_t count = self->track_count;
    for (uint64_t t = count * index / self->batch_count;
         t < count * (index + 1) / self->batch_count; t++) {
        const kt_track original = self->tracks[t];
        self->tracks[t] = kt_lossless_reduce(job->arena, self->settings, &original);
        if (original.node == KT_NO_NODE && original.curve_tolerance > 0 && !original.frozen &&
            original.count > 2) {
            reduce_property(job->arena, *self->settings, &original, &self->tracks[t],
                            &self->peaks[t]);
        }
    }
}

/* The lossless forms, or the rig that a search needs. Neither needs the other. */
static void prepare(kt_job *job, void *context, size_t index) {
    reduction *self = context;
    if (index == 0) {
        kt_job_each(job, self->batch_count, trim_batch, self);
    } else {
        self->scratch = kt_scratch(job->arena);
        kt_job preparing = kt_job_within(job, self->scratch, 0, 0);
        kt_rig_prepare(&preparing, self->rig, &self->prepared);
    }
}

static void finish_clip(kt_job *job, void *context, size_t index) {
    const reduction *self = context;
    kt_finish_clip(job->arena, self->rig, self->settings, &self->clips[index], NULL,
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

void kt_reduce(kt_job *job, const kt_rig *rig, const kt_clip *clips, size_t clip_count,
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
    kt_lossless_prepare(job->arena, rig, clips, clip_count, &own);
    for (size_t c = 0, at = 0; c < clip_count; c++) {
        results[c] = (kt_clip){clips[c].name, self.tracks + at, clips[c].track_count};
        measurements[c] = (kt_measurement){0};
        for (size_t t = 0; t < clips[c].track_count; t++) {
            self.tracks[at++] = clips[c].tracks[t];
        }
    }
    kt_job trimming = kt_job_within(job, job->arena, 0, searches ? 0 : 0.9);
    kt_job finishing = kt_job_within(job, job->arena, 0.9, 1);
    kt_job_each(&trimming, searches ? 2 : 1, prepare, &self);
    if (searches) {
        kt_search(job, &self.prepared, clips, clip_count, &own, results, measurements);
        kt_scratch_free(self.scratch);
    } else {
        kt_job_each(&finishing, clip_count, finish_clip, &self);
    }
    add_curve_peaks(&self, clip_count, measurements);
}
