#include "measure/measure.h"

#include <math.h>
#include <string.h>

#include "measure/pose.h"
#include "measure/verify.h"

typedef struct measurer {
    kt_verify_options options;
    kt_clip_pair *pairs;
    kt_chunk *chunks;
    size_t chunk_count;
    kt_verification *verifications;
} measurer;

static bool verification_chunk(kt_job *job, void *context, size_t index) {
    const measurer *self = context;
    const kt_chunk *chunk = &self->chunks[index];
    return kt_verify_chunk(job, &self->pairs[chunk->pair], chunk, &self->options,
                           &self->verifications[index]);
}

static bool add_detail(kt_arena *arena, const kt_clip_pair *pair, const kt_chunk *chunk,
                       const kt_verification *verification, kt_measurement *measurement) {
    if (chunk->first == 0) {
        measurement->sample_count = chunk->sample_times.count;
        measurement->times =
            kt_copy(arena, chunk->sample_times.times, chunk->sample_times.count, sizeof(float));
        measurement->errors = kt_alloc(arena, chunk->sample_times.count, sizeof(float));
        measurement->node_count = pair->moving_node_count;
        measurement->nodes = kt_alloc_zeroed(arena, pair->moving_node_count, sizeof(kt_peak));
        measurement->slides = kt_alloc_zeroed(arena, pair->moving_node_count, sizeof(kt_peak));
    }
    if (!measurement->times || !measurement->errors || !measurement->nodes ||
        !measurement->slides) {
        return false;
    }
    memcpy(measurement->errors + chunk->first, verification->errors, chunk->count * sizeof(float));
    for (uint32_t a = 0; a < pair->moving_node_count; a++) {
        kt_peak_raise(&measurement->nodes[a], &verification->moving_node_peaks[a]);
        kt_peak_raise(&measurement->slides[a], &verification->moving_node_slides[a]);
        measurement->nodes[a].index = pair->moving_nodes[a].node;
    }
    return true;
}

static bool build_pairs(kt_job *job, const kt_prepared_rig *prepared, const kt_clip *before,
                        const kt_clip *after, size_t clip_count, kt_clip_pair *pairs) {
    double budget =
        fmax(kt_clip_pair_budget(before, clip_count), kt_clip_pair_budget(after, clip_count));
    for (size_t c = 0; c < clip_count; c++) {
        if (!kt_clip_pair_build(job->arena, prepared, &before[c], &after[c], &budget, &pairs[c])) {
            return kt_fail_memory(job->error);
        }
        if (pairs[c].too_large) {
            return kt_fail(job->error, KEYTRIM_ERROR_LIMIT,
                           "clip \"%s\": too many nodes move for too long to measure",
                           before[c].name);
        }
    }
    return true;
}

/* Everything lies in the job's arena. */
static bool verification_clips(kt_job *job, const kt_rig *rig, const kt_clip *before,
                               const kt_clip *after, size_t clip_count, measurer *self) {
    kt_job preparing = kt_job_within(job, job->arena, 0, 0);
    kt_job surveying = kt_job_within(job, job->arena, 0, 0.1);
    kt_job auditing = kt_job_within(job, job->arena, 0.1, 1);
    kt_prepared_rig *prepared = kt_alloc(job->arena, 1, sizeof *prepared);
    self->pairs = kt_alloc(job->arena, clip_count, sizeof *self->pairs);
    if (!prepared || !self->pairs) {
        return kt_fail_memory(job->error);
    }
    if (!kt_rig_prepare(&preparing, rig, prepared) ||
        !build_pairs(job, prepared, before, after, clip_count, self->pairs) ||
        !kt_measure_scales(&surveying, self->pairs, clip_count)) {
        return false;
    }
    if (kt_chunks_make(job->arena, self->pairs, clip_count, KT_MEASURE_PARTS, &self->chunks,
                       &self->chunk_count)) {
        self->verifications = kt_alloc(job->arena, self->chunk_count, sizeof *self->verifications);
    }
    return self->verifications ? kt_job_run(&auditing, self->chunk_count, verification_chunk, self)
                               : kt_fail_memory(job->error);
}

bool kt_measure(kt_job *job, const kt_rig *rig, const kt_clip *before, const kt_clip *after,
                size_t clip_count, const kt_measure_options *options,
                kt_measurement *measurements) {
    kt_arena scratch = kt_job_scratch(job);
    kt_job inner = kt_job_within(job, &scratch, 0, 1);
    measurer self = {.options = {.measure = *options}};
    bool done = verification_clips(&inner, rig, before, after, clip_count, &self);
    for (size_t c = 0; c < clip_count; c++) {
        measurements[c] = (kt_measurement){0};
    }
    for (size_t i = 0; done && i < self.chunk_count; i++) {
        const kt_chunk *chunk = &self.chunks[i];
        kt_measurement *measurement = &measurements[chunk->pair];
        kt_verification_add(&self.verifications[i], measurement);
        measurement->extent = self.pairs[chunk->pair].extent;
        done = !options->detail ||
               add_detail(job->arena, &self.pairs[chunk->pair], chunk, &self.verifications[i],
                          measurement) ||
               kt_fail_memory(job->error);
    }
    kt_arena_clear(&scratch);
    return done;
}

/* Without a tolerance, rest is judged as under this share of the size. */
static const double usual_share = 0.001;

bool kt_clip_versions_start(kt_job *job, const kt_scene *scene, kt_clip_versions *version) {
    version->clips = kt_alloc_zeroed(job->arena, scene->clip_count, sizeof(kt_clip));
    version->measurements = kt_alloc_zeroed(job->arena, scene->clip_count, sizeof(kt_measurement));
    return (version->clips && version->measurements) || kt_fail_memory(job->error);
}

bool kt_measure_scene(kt_job *job, const kt_scene *scene, const kt_clip *clips, double tolerance,
                      kt_measurement *measurements) {
    const kt_measure_options options = {
        .rest_radius = (tolerance > 0 ? tolerance : usual_share * scene->rig.size) / 2,
        .detail = true};
    return kt_measure(job, &scene->rig, scene->clips, clips, scene->clip_count, &options,
                      measurements);
}
