#include "anim/measure.h"

#include <math.h>
#include <string.h>

#include "anim/audit.h"
#include "anim/survey.h"

typedef struct measurer {
    kt_audit_options options;
    kt_cast *casts;
    kt_chunk *chunks;
    size_t chunk_count;
    kt_audit *audits;
} measurer;

static bool audit_chunk(kt_job *job, void *context, size_t index) {
    const measurer *self = context;
    const kt_chunk *chunk = &self->chunks[index];
    return kt_audit_chunk(job, &self->casts[chunk->cast], chunk, &self->options,
                          &self->audits[index]);
}

static bool add_detail(kt_arena *arena, const kt_cast *cast, const kt_chunk *chunk,
                       const kt_audit *audit, kt_measurement *measurement) {
    if (chunk->first == 0) {
        measurement->sample_count = chunk->instants.count;
        measurement->times =
            kt_copy(arena, chunk->instants.times, chunk->instants.count, sizeof(float));
        measurement->errors = kt_alloc(arena, chunk->instants.count, sizeof(float));
        measurement->node_count = cast->actor_count;
        measurement->nodes = kt_alloc_zeroed(arena, cast->actor_count, sizeof(kt_peak));
        measurement->slides = kt_alloc_zeroed(arena, cast->actor_count, sizeof(kt_peak));
    }
    if (!measurement->times || !measurement->errors || !measurement->nodes ||
        !measurement->slides) {
        return false;
    }
    memcpy(measurement->errors + chunk->first, audit->errors, chunk->count * sizeof(float));
    for (uint32_t a = 0; a < cast->actor_count; a++) {
        kt_peak_raise(&measurement->nodes[a], &audit->actor_peaks[a]);
        kt_peak_raise(&measurement->slides[a], &audit->actor_slides[a]);
        measurement->nodes[a].index = cast->actors[a].node;
    }
    return true;
}

static bool build_casts(kt_job *job, const kt_stage *stage, const kt_clip *before,
                        const kt_clip *after, size_t clip_count, kt_cast *casts) {
    double budget = fmax(kt_cast_budget(before, clip_count), kt_cast_budget(after, clip_count));
    for (size_t c = 0; c < clip_count; c++) {
        if (!kt_cast_build(job->arena, stage, &before[c], &after[c], &budget, &casts[c])) {
            return kt_fail_memory(job->error);
        }
        if (casts[c].too_large) {
            return kt_fail(job->error, KEYTRIM_ERROR_LIMIT,
                           "clip \"%s\": too many nodes move for too long to measure",
                           before[c].name);
        }
    }
    return true;
}

/* Everything lies in the job's arena. */
static bool audit_clips(kt_job *job, const kt_rig *rig, const kt_clip *before, const kt_clip *after,
                        size_t clip_count, measurer *self) {
    kt_job preparing = kt_job_within(job, job->arena, 0, 0);
    kt_job surveying = kt_job_within(job, job->arena, 0, 0.1);
    kt_job auditing = kt_job_within(job, job->arena, 0.1, 1);
    kt_stage *stage = kt_alloc(job->arena, 1, sizeof *stage);
    self->casts = kt_alloc(job->arena, clip_count, sizeof *self->casts);
    if (!stage || !self->casts) {
        return kt_fail_memory(job->error);
    }
    if (!kt_stage_build(&preparing, rig, stage) ||
        !build_casts(job, stage, before, after, clip_count, self->casts) ||
        !kt_survey(&surveying, self->casts, clip_count)) {
        return false;
    }
    if (kt_chunks_make(job->arena, self->casts, clip_count, KT_MEASURE_PARTS, &self->chunks,
                       &self->chunk_count)) {
        self->audits = kt_alloc(job->arena, self->chunk_count, sizeof *self->audits);
    }
    return self->audits ? kt_job_run(&auditing, self->chunk_count, audit_chunk, self)
                        : kt_fail_memory(job->error);
}

bool kt_measure(kt_job *job, const kt_rig *rig, const kt_clip *before, const kt_clip *after,
                size_t clip_count, const kt_measure_options *options,
                kt_measurement *measurements) {
    kt_arena scratch = kt_job_scratch(job);
    kt_job inner = kt_job_within(job, &scratch, 0, 1);
    measurer self = {.options = {.measure = *options}};
    bool done = audit_clips(&inner, rig, before, after, clip_count, &self);
    for (size_t c = 0; c < clip_count; c++) {
        measurements[c] = (kt_measurement){0};
    }
    for (size_t i = 0; done && i < self.chunk_count; i++) {
        const kt_chunk *chunk = &self.chunks[i];
        kt_measurement *measurement = &measurements[chunk->cast];
        kt_audit_add(&self.audits[i], measurement);
        measurement->extent = self.casts[chunk->cast].extent;
        done =
            !options->detail ||
            add_detail(job->arena, &self.casts[chunk->cast], chunk, &self.audits[i], measurement) ||
            kt_fail_memory(job->error);
    }
    kt_arena_clear(&scratch);
    return done;
}
