/* Measuring whole clips: pair them up, verify every chunk, and gather the peaks. */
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
    kt_findings *findings;
} measurer;

static bool verify_chunk(kt_job *job, void *context, size_t index) {
    const measurer *self = context;
    const kt_chunk *chunk = &self->chunks[index];
    return kt_verify_chunk(job, &self->pairs[chunk->pair], chunk, &self->options,
                           &self->findings[index]);
}

static bool add_detail(kt_arena *arena, const kt_clip_pair *pair, const kt_chunk *chunk,
                       const kt_findings *found, kt_measurement *measurement) {
    if (chunk->first == 0) {
        measurement->sample_count = chunk->samples.count;
        measurement->times =
            kt_copy(arena, chunk->samples.times, chunk->samples.count, sizeof(float));
        measurement->errors = kt_alloc(arena, chunk->samples.count, sizeof(float));
        measurement->node_count = pair->node_count;
        measurement->nodes = kt_alloc_zeroed(arena, pair->node_count, sizeof(kt_peak));
        measurement->slides = kt_alloc_zeroed(arena, pair->node_count, sizeof(kt_peak));
    }
    if (!measurement->times || !measurement->errors || !measurement->nodes ||
        !measurement->slides) {
        return false;
    }
    memcpy(measurement->errors + chunk->first, found->errors, chunk->count * sizeof(float));
    for (uint32_t n = 0; n < pair->node_count; n++) {
        kt_peak_raise(&measurement->nodes[n], &found->peaks[n]);
        kt_peak_raise(&measurement->slides[n], &found->slides[n]);
        measurement->nodes[n].index = pair->nodes[n].node;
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
static bool verify_clips(kt_job *job, const kt_rig *rig, const kt_clip *before,
                         const kt_clip *after, size_t clip_count, measurer *self) {
    kt_job preparing = kt_job_within(job, job->arena, 0, 0);
    kt_job scaling = kt_job_within(job, job->arena, 0, 0.1);
    kt_job verifying = kt_job_within(job, job->arena, 0.1, 1);
    kt_prepared_rig *prepared = kt_alloc(job->arena, 1, sizeof *prepared);
    self->pairs = kt_alloc(job->arena, clip_count, sizeof *self->pairs);
    if (!prepared || !self->pairs) {
        return kt_fail_memory(job->error);
    }
    if (!kt_rig_prepare(&preparing, rig, prepared) ||
        !build_pairs(job, prepared, before, after, clip_count, self->pairs) ||
        !kt_measure_scales(&scaling, self->pairs, clip_count)) {
        return false;
    }
    if (kt_chunks_make(job->arena, self->pairs, clip_count, KT_MEASURE_PARTS, &self->chunks,
                       &self->chunk_count)) {
        self->findings = kt_alloc(job->arena, self->chunk_count, sizeof *self->findings);
    }
    return self->findings ? kt_job_run(&verifying, self->chunk_count, verify_chunk, self)
                          : kt_fail_memory(job->error);
}

bool kt_measure(kt_job *job, const kt_rig *rig, const kt_clip *before, const kt_clip *after,
                size_t clip_count, const kt_measure_options *options,
                kt_measurement *measurements) {
    kt_arena scratch = kt_job_scratch(job);
    kt_job inner = kt_job_within(job, &scratch, 0, 1);
    measurer self = {.options = {.measure = *options}};
    bool done = verify_clips(&inner, rig, before, after, clip_count, &self);
    for (size_t c = 0; c < clip_count; c++) {
        measurements[c] = (kt_measurement){0};
    }
    for (size_t i = 0; done && i < self.chunk_count; i++) {
        const kt_chunk *chunk = &self.chunks[i];
        kt_measurement *measurement = &measurements[chunk->pair];
        kt_findings_add(&self.findings[i], measurement);
        measurement->extent = self.pairs[chunk->pair].extent;
        done = !options->detail ||
               add_detail(job->arena, &self.pairs[chunk->pair], chunk, &self.findings[i],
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
