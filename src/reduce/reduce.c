#include "reduce/reduce.h"

#include "reduce/constants.h"
#include "reduce/lossless.h"
#include "reduce/timelines.h"

typedef struct reduction {
    const kt_rig *rig;
    const kt_goal *goal;
    const kt_clip *clips;
    kt_clip *results;
    kt_track *tracks; /* the results' tracks, clip after clip */
} reduction;

static bool trim_track(kt_job *job, void *context, size_t index) {
    const reduction *self = context;
    const kt_track original = self->tracks[index];
    return kt_lossless_trim(job->arena, &original, &self->tracks[index]) ||
           kt_fail_memory(job->error);
}

static bool finish_clip(kt_job *job, void *context, size_t index) {
    const reduction *self = context;
    const kt_goal *goal = self->goal;
    kt_clip *result = &self->results[index];
    kt_arena scratch = kt_job_scratch(job);
    const bool done = kt_constants_shrink(&scratch, self->rig, goal->constants, result) &&
                      (goal->minimize == KEYTRIM_MINIMIZE_KEYS ||
                       kt_timelines_keep_shared(&scratch, &goal->prices, &self->clips[index], NULL,
                                                result->tracks));
    kt_arena_clear(&scratch);
    return done || kt_fail_memory(job->error);
}

bool kt_reduce(kt_job *job, const kt_rig *rig, const kt_clip *clips, size_t clip_count,
               const kt_goal *goal, kt_clip *results, kt_measurement *measurements) {
    size_t track_count = 0;
    for (size_t c = 0; c < clip_count; c++) {
        track_count += clips[c].track_count;
    }
    reduction self = {rig, goal, clips, results,
                      kt_alloc(job->arena, track_count, sizeof(kt_track))};
    if (!self.tracks) {
        return kt_fail_memory(job->error);
    }
    for (size_t c = 0, at = 0; c < clip_count; c++) {
        results[c] = (kt_clip){clips[c].name, self.tracks + at, clips[c].track_count};
        measurements[c] = (kt_measurement){0};
        for (size_t t = 0; t < clips[c].track_count; t++) {
            self.tracks[at++] = clips[c].tracks[t];
        }
    }
    return kt_job_run(job, track_count, trim_track, &self) &&
           kt_job_run(job, clip_count, finish_clip, &self);
}
