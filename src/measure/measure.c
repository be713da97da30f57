/* Measuring whole clips: pair them up, verify every chunk, and gather the peaks. */
#include "measure/measure.h"

#include <math.h>

#include "base/list.h"
#include "measure/verify.h"

/* All that a chunk shows counts for one clip: of several that play together, the one that moves its
 * worst point. */
static uint32_t clip_of(const kt_chunk *chunk) {
    return kt_clip_pair_blame(chunk->pair, chunk->found.peaks.world.index);
}

static void add_peaks(const kt_chunk *chunk, kt_measurement *own) {
    const kt_measurement *found = &chunk->found.peaks;
    kt_peak_raise(&own->world, &found->world);
    kt_peak_raise(&own->planted, &found->planted);
    kt_peak_raise(&own->share, &found->share);
    own->planted_share = fmax(own->planted_share, found->planted_share);
    own->extent = fmax(own->extent, chunk->pair->extent);
    /* Weights are the same however the clip is played. */
    if (kt_clip_pair_is_plain(chunk->pair)) {
        own->weight_error = fmax(own->weight_error, found->weight_error);
        own->weight_share = fmax(own->weight_share, found->weight_share);
    }
}

/* A clip in several parts shows its errors at so many even times. */
enum { EVEN_SAMPLES = 2048 };

/* Makes the times of a clip's errors, from its first pair. */
static void start_series(kt_arena *arena, const kt_clip *clip, const kt_clip_pair *pair,
                         kt_measurement *own) {
    float start = 0;
    float end = 0;
    kt_clip_range(clip, &start, &end);
    own->sample_count = pair->partial ? EVEN_SAMPLES : pair->samples.count;
    own->times = kt_alloc(arena, own->sample_count, sizeof(float));
    own->errors = kt_alloc_zeroed(arena, own->sample_count, sizeof(float));
    own->shares = kt_alloc_zeroed(arena, own->sample_count, sizeof(float));
    for (size_t s = 0; s < own->sample_count; s++) {
        own->times[s] =
            pair->partial ? (float)(start + ((double)end - start) * (double)s / (EVEN_SAMPLES - 1))
                          : pair->samples.times[s];
    }
}

/* Each sample of the chunk stands for the clip's times up to its next one. */
static void raise_series(const kt_chunk *chunk, kt_measurement *own) {
    const kt_measurement *found = &chunk->found.peaks;
    const float *times = chunk->pair->samples.times + chunk->first;
    size_t at = kt_sample_times_find((kt_sample_times){own->times, own->sample_count}, times[0]);
    for (size_t s = 0; own->times && s < found->sample_count; s++) {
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

/* A moving node's peaks in one chunk. */
typedef struct node_peaks {
    uint64_t order; /* its clip in the upper half, then its rank */
    kt_peak peak;
    kt_peak slide;
    size_t place; /* of its chunk, so that the first of equal errors wins */
} node_peaks;

static int compare_peaks(const void *left, const void *right) {
    const node_peaks *a = left;
    const node_peaks *b = right;
    return a->order != b->order ? KT_ORDER(a->order, b->order) : KT_ORDER(a->place, b->place);
}

static void add_node_peaks(kt_arena *arena, const kt_playbacks *playbacks,
                           kt_measurement *measurements) {
    KT_LIST(node_peaks) all = {0};
    for (size_t i = 0; i < playbacks->chunk_count; i++) {
        const kt_chunk *chunk = &playbacks->chunks[i];
        const uint64_t clip = clip_of(chunk);
        for (uint32_t n = 0; n < chunk->found.peaks.node_count; n++) {
            const uint32_t node = chunk->pair->nodes[n].node;
            node_peaks own = {clip << 32 | chunk->pair->prepared->hierarchy.rank[node],
                              chunk->found.peaks.nodes[n], chunk->found.peaks.slides[n], i};
            own.peak.index = node;
            kt_push(arena, &all, own);
        }
    }
    if (!all.count) {
        return;
    }
    node_peaks *list = all.items;
    size_t distinct = 0;
    qsort(list, all.count, sizeof *list, compare_peaks);
    for (size_t i = 0; i < all.count; i++) {
        if (!distinct || list[i].order != list[distinct - 1].order) {
            list[distinct++] = list[i];
        }
        kt_peak_raise(&list[distinct - 1].peak, &list[i].peak);
        kt_peak_raise(&list[distinct - 1].slide, &list[i].slide);
    }
    kt_peak *peaks = kt_alloc(arena, distinct, 2 * sizeof *peaks);
    for (size_t i = distinct; i-- > 0;) {
        kt_measurement *own = &measurements[list[i].order >> 32];
        *(own->nodes = peaks + i) = list[i].peak;
        *(own->slides = peaks + distinct + i) = list[i].slide;
        own->node_count++;
    }
    kt_release(arena, list);
}

void kt_playbacks_gather(kt_job *job, const kt_playbacks *playbacks, const kt_clip *before,
                         size_t clip_count, kt_measurement *measurements) {
    for (size_t c = 0; c < clip_count; c++) {
        measurements[c] = (kt_measurement){0};
    }
    for (size_t i = 0; i < playbacks->chunk_count; i++) {
        const kt_chunk *chunk = &playbacks->chunks[i];
        const kt_clip_pair *pair = chunk->pair;
        kt_measurement *own = &measurements[clip_of(chunk)];
        add_peaks(chunk, own);
        if (pair->options.detail && !own->times && kt_clip_pair_is_plain(pair)) {
            start_series(job->arena, &before[pair->clip], pair, own);
        }
        raise_series(chunk, own);
    }
    add_node_peaks(job->arena, playbacks, measurements);
}

/* ---- A comparison */

static void verify_chunk(kt_job *job, void *chunks, size_t index) {
    kt_verify_chunk(job->arena, (kt_chunk *)chunks + index);
}

static void verify_planted_anew(kt_job *job, void *chunks, size_t index) {
    KT_DISPATCH(kt_planted_find)(job->arena, (kt_chunk *)chunks + index, NULL);
    verify_chunk(job, chunks, index);
}

/* A looser tolerance counts more nodes as at rest, and so might fail what a tighter one passes. A
 * pair with too long a slide is therefore measured again, with rest judged as under the tightest
 * tolerance that its points meet. */
static void judge_slides_again(kt_job *job, const kt_clip_pair *pair) {
    bool slides = false;
    for (size_t i = 0; i < pair->chunk_count; i++) {
        slides |= pair->options.detail && pair->chunks[i].found.peaks.planted_share > 1;
    }
    double general = 0;
    for (int pass = 0; slides && pass < 2; pass++) {
        for (uint32_t n = 0; n < pair->node_count; n++) {
            const bool ruled = kt_rig_node(pair, n)->tolerance >= 0;
            double met = ruled ? 0 : general;
            for (size_t i = 0; i < pair->chunk_count; i++) {
                met = fmax(met, pair->chunks[i].found.peaks.nodes[n].error);
            }
            general = ruled ? general : met;
            if (pass && kt_tolerance_at(pair, n) > 0) {
                pair->nodes[n].rest_radius = fminf(pair->nodes[n].rest_radius, (float)met / 2);
            }
        }
    }
    kt_job_each(job, slides ? pair->chunk_count : 0, verify_planted_anew, pair->chunks);
}

void kt_measure(kt_job *job, const kt_rig *rig, const kt_clip *before, const kt_clip *after,
                size_t clip_count, const kt_measure_options *options,
                kt_measurement *measurements) {
    kt_arena *scratch = kt_scratch(job->arena);
    kt_job preparing = kt_job_within(job, scratch, 0, 0);
    kt_job pairing = kt_job_within(job, scratch, 0, 0.2);
    kt_job verifying = kt_job_within(job, scratch, 0.2, 1);
    kt_job judging = kt_job_within(job, scratch, 1, 1);
    kt_prepared_rig prepared;
    kt_playbacks playbacks;
    kt_rig_prepare(&preparing, rig, &prepared);
    kt_playbacks_build(&pairing, &prepared, before, after, clip_count, options, &playbacks);
    for (size_t p = 0; p < playbacks.count; p++) {
        const kt_clip_pair *pair = &playbacks.pairs[p];
        if (pair->too_large && pair->clip == KT_NONE) {
            kt_refuse(job->error, KEYTRIM_ERROR_LIMIT,
                      "too many nodes move for too long to measure the clips together");
        }
        if (pair->too_large) {
            kt_refuse(job->error, KEYTRIM_ERROR_LIMIT,
                      "clip \"%s\": too many nodes move for too long to measure",
                      before[pair->clip].name);
        }
    }
    kt_job_each(&verifying, playbacks.chunk_count, verify_chunk, playbacks.chunks);
    for (size_t p = 0; p < playbacks.count; p++) {
        judge_slides_again(&judging, &playbacks.pairs[p]);
    }
    kt_playbacks_gather(job, &playbacks, before, clip_count, measurements);
    kt_scratch_free(scratch);
}

/* ---- A track that poses no node */

/* A curved span is looked at in this many parts. */
enum { TRACK_PARTS = 8 };

/* A number is infinitely far from what is none. */
static double difference(double a, double b) {
    if (isfinite(a) && isfinite(b)) {
        return fabs(a - b);
    }
    return isfinite(a) || isfinite(b) ? INFINITY : 0;
}

uint32_t kt_measured_parts(const kt_track *track) {
    return track->interpolation == KT_CUBIC || track->path == KT_PATH_ROTATION ? TRACK_PARTS : 1;
}

void kt_measure_track(const kt_track *a, const kt_track *b, float *values, kt_peak *peak) {
    const bool straight = a->interpolation == b->interpolation && kt_measured_parts(a) == 1;
    float *theirs = values + a->width;
    for (uint32_t key = 0; key < a->count; key++) {
        const double span = key + 1 < a->count ? (double)a->times[key + 1] - a->times[key] : 0;
        for (int part = 0; part < (span > 0 && !straight ? TRACK_PARTS : 1); part++) {
            const double time = a->times[key] + (part ? span * part / TRACK_PARTS : 0);
            kt_track_sample(a, time, values);
            kt_track_sample(b, time, theirs);
            const double sign =
                a->path == KT_PATH_ROTATION && kt_quaternion_dot(values, theirs) < 0 ? -1 : 1;
            for (uint32_t c = 0; c < a->width && isfinite(time); c++) {
                kt_peak_raise(peak, &(kt_peak){.error = difference(values[c], sign * theirs[c]),
                                               .time = time,
                                               .index = peak->index});
            }
        }
    }
}

void kt_clip_versions_start(kt_job *job, const kt_scene *scene, kt_clip_versions *version) {
    version->clips = kt_alloc_zeroed(job->arena, scene->clip_count, sizeof(kt_clip));
    version->measurements = kt_alloc_zeroed(job->arena, scene->clip_count, sizeof(kt_measurement));
}
