/* Measuring whole clips: pair them up, verify every chunk, and gather the peaks. */
#include "measure/measure.h"

#include <math.h>
#include <stdlib.h>

#include "measure/playbacks.h"
#include "measure/verify.h"

typedef struct measurer {
    kt_verify_options options;
    kt_prepared_rig prepared;
    kt_playbacks playbacks;
    kt_chunk *chunks;
    size_t chunk_count;
    kt_findings *findings;
} measurer;

static bool verify_chunk(kt_job *job, void *context, size_t index) {
    const measurer *self = context;
    const kt_chunk *chunk = &self->chunks[index];
    return kt_verify_chunk(job, &self->playbacks.pairs[chunk->pair], chunk, &self->options,
                           &self->findings[index]);
}

/* A clip in several parts shows its errors at so many even times. */
enum { EVEN_SAMPLES = 2048 };

/* Makes the times of a clip's errors, from the first chunk of its first pair. */
static bool start_series(kt_arena *arena, const kt_clip *clip, const kt_clip_pair *pair,
                         const kt_chunk *chunk, kt_measurement *own) {
    float start = 0;
    float end = 0;
    kt_clip_range(clip, &start, &end);
    own->sample_count = pair->partial ? EVEN_SAMPLES : chunk->samples.count;
    own->times = kt_alloc(arena, own->sample_count, sizeof(float));
    own->errors = kt_alloc_zeroed(arena, own->sample_count, sizeof(float));
    own->shares = kt_alloc_zeroed(arena, own->sample_count, sizeof(float));
    for (size_t s = 0; own->times && s < own->sample_count; s++) {
        own->times[s] =
            pair->partial ? (float)(start + ((double)end - start) * (double)s / (EVEN_SAMPLES - 1))
                          : chunk->samples.times[s];
    }
    return own->times && own->errors && own->shares;
}

/* Each sample of the chunk stands for the clip's times up to its next one. */
static void raise_series(const kt_chunk *chunk, const kt_findings *found, kt_measurement *own) {
    const float *times = chunk->samples.times + chunk->first;
    size_t at = kt_sample_times_find((kt_sample_times){own->times, own->sample_count}, times[0]);
    for (size_t s = 0; own->times && s < chunk->count; s++) {
        while (at < own->sample_count && own->times[at] < times[s]) {
            at++;
        }
        size_t i = at < own->sample_count ? at : own->sample_count - 1;
        do {
            own->errors[i] = fmaxf(own->errors[i], found->errors[s]);
            own->shares[i] = fmaxf(own->shares[i], found->shares[s]);
        } while (++i < own->sample_count && own->times[i] < times[s + 1]);
    }
}

/* A moving node's peaks in one pair. */
typedef struct node_peaks {
    uint64_t order; /* its clip in the upper half, then its rank */
    kt_peak peak;
    kt_peak slide;
} node_peaks;

static int compare_peaks(const void *left, const void *right) {
    const node_peaks *a = left;
    const node_peaks *b = right;
    if (a->order != b->order) {
        return a->order < b->order ? -1 : 1;
    }
    /* Equal errors go by time, so that the order of sorting does not show. */
    if (a->peak.time != b->peak.time) {
        return a->peak.time < b->peak.time ? -1 : 1;
    }
    return (a->slide.time > b->slide.time) - (a->slide.time < b->slide.time);
}

/* Writes an entry for each node of each pair that has chunks, and returns how many. */
static size_t list_node_peaks(const measurer *self, node_peaks *list) {
    size_t count = 0;
    for (size_t i = 0; i < self->chunk_count; i++) {
        const kt_clip_pair *pair = &self->playbacks.pairs[self->chunks[i].pair];
        for (uint32_t n = 0; !self->chunks[i].first && n < pair->node_count; n++) {
            const uint32_t node = pair->nodes[n].node;
            list[count++] = (node_peaks){.order = (uint64_t)kt_clip_pair_blame(pair, node) << 32 |
                                                  self->prepared.hierarchy.rank[node]};
        }
        node_peaks *own = list + count - pair->node_count;
        for (uint32_t n = 0; n < pair->node_count; n++) {
            kt_peak_raise(&own[n].peak, &self->findings[i].peaks[n]);
            kt_peak_raise(&own[n].slide, &self->findings[i].slides[n]);
        }
    }
    return count;
}

static bool add_node_peaks(kt_arena *arena, kt_arena *scratch, const measurer *self,
                           kt_measurement *measurements) {
    size_t count = 0;
    for (size_t p = 0; p < self->playbacks.count; p++) {
        count += self->playbacks.pairs[p].node_count;
    }
    node_peaks *list = kt_alloc(scratch, count, sizeof *list);
    kt_peak *peaks = kt_alloc_zeroed(arena, count, 2 * sizeof *peaks);
    if (!list || !peaks) {
        return false;
    }
    count = list_node_peaks(self, list);
    qsort(list, count, sizeof *list, compare_peaks);
    for (size_t i = 0; i < count; i++) {
        kt_measurement *own = &measurements[list[i].order >> 32];
        if (!own->node_count) {
            own->nodes = peaks + i;
            own->slides = peaks + count + i;
        }
        own->node_count += !i || list[i].order != list[i - 1].order;
        kt_peak_raise(&own->nodes[own->node_count - 1], &list[i].peak);
        kt_peak_raise(&own->slides[own->node_count - 1], &list[i].slide);
        own->nodes[own->node_count - 1].index =
            self->prepared.hierarchy.order[(uint32_t)list[i].order];
    }
    return true;
}

static bool add_detail(kt_arena *arena, kt_arena *scratch, const measurer *self,
                       const kt_clip *clips, kt_measurement *measurements) {
    for (size_t i = 0; i < self->chunk_count; i++) {
        const kt_chunk *chunk = &self->chunks[i];
        const kt_clip_pair *pair = &self->playbacks.pairs[chunk->pair];
        kt_measurement *own =
            &measurements[kt_clip_pair_blame(pair, self->findings[i].world.index)];
        if (!own->times && kt_clip_pair_is_plain(pair) &&
            !start_series(arena, &clips[pair->clip], pair, chunk, own)) {
            return false;
        }
        raise_series(chunk, &self->findings[i], own);
    }
    return add_node_peaks(arena, scratch, self, measurements);
}

/* Everything lies in the job's arena. */
static bool verify_clips(kt_job *job, const kt_rig *rig, const kt_clip *before,
                         const kt_clip *after, size_t clip_count, measurer *self) {
    const kt_measure_options *options = &self->options.measure;
    kt_job preparing = kt_job_within(job, job->arena, 0, 0);
    kt_job pairing = kt_job_within(job, job->arena, 0, 0.1);
    kt_job verifying = kt_job_within(job, job->arena, 0.1, 1);
    if (!kt_rig_prepare(&preparing, rig, &self->prepared) ||
        !kt_playbacks_build(&pairing, &self->prepared, before, after, clip_count, options,
                            &self->playbacks)) {
        return false;
    }
    for (size_t p = 0; p < self->playbacks.count; p++) {
        const kt_clip_pair *pair = &self->playbacks.pairs[p];
        if (pair->too_large && pair->clip == KT_NONE) {
            return kt_fail(job->error, KEYTRIM_ERROR_LIMIT,
                           "too many nodes move for too long to measure the clips together");
        }
        if (pair->too_large) {
            return kt_fail(job->error, KEYTRIM_ERROR_LIMIT,
                           "clip \"%s\": too many nodes move for too long to measure",
                           before[pair->clip].name);
        }
    }
    if (kt_chunks_make(job->arena, self->playbacks.pairs, self->playbacks.count,
                       options->parts ? options->parts : KT_MEASURE_PARTS, &self->chunks,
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
        kt_findings_add(&self.findings[i], &self.playbacks.pairs[self.chunks[i].pair],
                        measurements);
    }
    done = done &&
           (!options->detail || add_detail(job->arena, &scratch, &self, before, measurements) ||
            kt_fail_memory(job->error));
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
        .tolerance = tolerance, .rest_radius = usual_share * scene->rig.size / 2, .detail = true};
    return kt_measure(job, &scene->rig, scene->clips, clips, scene->clip_count, &options,
                      measurements);
}
