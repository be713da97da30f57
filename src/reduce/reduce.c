/* Trims every track losslessly, then hands the clips to the world-space search if there is a
 * tolerance. */
#include "reduce/reduce.h"

#include "anim/noise.h"
#include "reduce/property.h"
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
    kt_track *tracks;     /* the results' tracks, clip after clip */
    kt_peak *peaks;       /* likewise, of those with a curve tolerance */
    const double *floors; /* by node; NULL before a search, which removes noise by itself */
    size_t track_count;
    size_t batch_count;
} reduction;

static bool trim_track(kt_job *job, const reduction *self, size_t index) {
    const kt_track original = self->tracks[index];
    const bool lossy = original.node == KT_NO_NODE && original.curve_tolerance > 0 &&
                       !original.frozen && original.count > 2;
    kt_track *result = &self->tracks[index];
    const double noise = self->floors ? kt_noise_floor(self->floors, &original) : 0;
    const bool trimmed = kt_lossless_trim(job->arena, &original, result) &&
                         kt_lossless_denoise(job->arena, &original, noise, result) &&
                         (!lossy || kt_property_reduce(job->arena, self->settings, &original,
                                                       result, &self->peaks[index]));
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

static bool search(kt_job *job, const reduction *self, size_t clip_count,
                   kt_measurement *measurements) {
    kt_reduce_settings settings = *self->settings;
    if (settings.dedup &&
        !kt_common_values_find(job->arena, self->tracks, self->track_count, &settings.common)) {
        return kt_fail_memory(job->error);
    }
    return kt_search(job, self->rig, self->clips, clip_count, &settings, self->results,
                     measurements);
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
                kt_peak_raise(&measurements[c].curve,
                              &(kt_peak){self->peaks[at].error, self->peaks[at].time, t, 0});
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
    reduction self = {.rig = rig,
                      .settings = settings,
                      .clips = clips,
                      .results = results,
                      .tracks = kt_alloc(job->arena, track_count, sizeof(kt_track)),
                      .peaks = kt_alloc_zeroed(job->arena, track_count, sizeof(kt_peak)),
                      .floors =
                          searches ? NULL : kt_noise_floors(job->arena, rig, clips, clip_count),
                      .track_count = track_count,
                      .batch_count = batches < track_count ? (size_t)batches : track_count};
    if (!self.tracks || !self.peaks || (!searches && !self.floors)) {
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
    done = done && (searches ? search(job, &self, clip_count, measurements)
                             : kt_job_run(job, clip_count, finish_clip, &self));
    job->progress_start = start;
    job->progress_span = span;
    if (done) {
        add_curve_peaks(&self, clip_count, measurements);
    }
    return done;
}
