#include "api/summary.h"

#include <math.h>
#include <string.h>

#include "api/keep.h"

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

static keytrim_peak name_peak(kt_keeper *keeper, kt_peak peak, const char *clip,
                              const char *target) {
    return (keytrim_peak){peak.error, peak.time, clip, kt_keep_text(keeper, target)};
}

static keytrim_clip_summary summarize_clip(kt_keeper *keeper, const kt_scene *scene,
                                           const kt_clip_versions *version, size_t index) {
    const kt_clip *clip = &scene->clips[index];
    const kt_measurement *found = &version->measurements[index];
    const kt_node *nodes = scene->rig.nodes;
    float start = 0;
    float end = 0;
    kt_clip_range(clip, &start, &end);
    keytrim_clip_summary summary = {.name = kt_keep_text(keeper, clip->name),
                                    .start = start,
                                    .end = end,
                                    .keys_before = kt_clip_key_count(clip),
                                    .keys_after = kt_clip_key_count(&version->clips[index])};
    if (found->world.error > 0) {
        summary.world =
            name_peak(keeper, found->world, summary.name, nodes[found->world.index].name);
    }
    if (found->planted.error > 0) {
        summary.planted =
            name_peak(keeper, found->planted, summary.name, nodes[found->planted.index].name);
    }
    if (found->curve.error > 0) {
        summary.curve =
            name_peak(keeper, found->curve, summary.name, clip->tracks[found->curve.index].name);
    }
    return summary;
}

static bool raise_peak(keytrim_peak *peak, const keytrim_peak *other) {
    const bool higher = other->error > peak->error;
    *peak = higher ? *other : *peak;
    return higher;
}

bool kt_summarize(kt_job *job, const kt_scene *scene, const kt_clip_versions *version,
                  double planted, kt_outcome *outcome) {
    keytrim_summary *summary = &outcome->summary;
    summary->size = scene->rig.size;
    outcome->planted_tolerance = planted * summary->tolerance;
    outcome->clip_count = scene->clip_count;
    outcome->clips = kt_alloc(job->arena, scene->clip_count, sizeof *outcome->clips);
    if (!outcome->clips) {
        return kt_fail_memory(job->error);
    }
    kt_keeper keeper = {.job = job};
    for (size_t c = 0; c < scene->clip_count; c++) {
        keytrim_clip_summary *clip = &outcome->clips[c];
        *clip = summarize_clip(&keeper, scene, version, c);
        raise_peak(&summary->world, &clip->world);
        if (raise_peak(&summary->planted, &clip->planted)) {
            const uint32_t node = version->measurements[c].planted.index;
            outcome->planted_tolerance =
                planted * kt_node_tolerance(scene, node, summary->tolerance);
        }
        if (raise_peak(&summary->curve, &clip->curve)) {
            const uint32_t track = version->measurements[c].curve.index;
            outcome->curve_tolerance = scene->clips[c].tracks[track].curve_tolerance;
        }
    }
    return kt_keeper_finish(&keeper);
}

bool kt_summarize_detail(kt_job *job, const kt_scene *scene, const kt_clip_versions *version,
                         kt_outcome *outcome) {
    outcome->details = kt_alloc(job->arena, scene->clip_count, sizeof *outcome->details);
    if (!outcome->details) {
        return kt_fail_memory(job->error);
    }
    kt_keeper keeper = {.job = job};
    outcome->rig = kt_keep_rig(&keeper, &scene->rig);
    for (size_t c = 0; c < scene->clip_count; c++) {
        outcome->details[c] = (kt_clip_detail){.before = kt_keep_clip(&keeper, &scene->clips[c]),
                                               .after = kt_keep_clip(&keeper, &version->clips[c]),
                                               .measurement = version->measurements[c]};
    }
    return kt_keeper_finish(&keeper);
}

static uint64_t count_errors_above(const kt_measurement *measurements, size_t count, float level) {
    uint64_t above = 0;
    for (size_t c = 0; c < count; c++) {
        for (size_t s = 0; s < measurements[c].sample_count; s++) {
            above += measurements[c].errors[s] > level;
        }
    }
    return above;
}

static float float_of(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

double kt_percentile_99(const kt_measurement *measurements, size_t count) {
    const uint64_t allowed = count_errors_above(measurements, count, -1) / 100;
    /* Floats that are not negative are ordered as their bits, so bisection finds the very sample
     * without a sorted copy. */
    uint32_t low = 0;
    uint32_t high = 0x7f800000; /* infinity */
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (count_errors_above(measurements, count, float_of(middle)) <= allowed) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return float_of(low);
}
