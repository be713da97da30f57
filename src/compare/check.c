/* Measuring tracks that pose no node, and finding intent that was lost. */
#include "compare/compare.h"

#include <math.h>
#include <string.h>

#include "anim/intent.h"
#include "anim/noise.h"
#include "rules/tracks.h"

/* What float rounding alone may do to a curve, as a share of its largest value or of 1. */
static const double curve_rounding = 1e-6;

static bool needs_sampling(const kt_track *a, const kt_track *b) {
    return a->count && b->count &&
           (a->count != b->count || a->interpolation != b->interpolation ||
            memcmp(a->times, b->times, a->count * sizeof(float)) != 0 ||
            memcmp(a->values, b->values, a->count * kt_key_floats(a) * sizeof(float)) != 0);
}

static double curve_limit(const kt_track *track) {
    float largest = 1;
    for (size_t i = 0; i < track->count * kt_key_floats(track); i++) {
        largest = isfinite(track->values[i]) ? fmaxf(largest, fabsf(track->values[i])) : largest;
    }
    return track->curve_tolerance + curve_rounding * largest;
}

void kt_check_curves(kt_job *job, kt_rules *rules, kt_scene *scene,
                     const kt_clip_versions *version) {
    for (size_t c = 0; c < scene->clip_count; c++) {
        for (uint32_t t = 0; t < scene->clips[c].track_count; t++) {
            kt_track *track = &scene->clips[c].tracks[t];
            const kt_track *twin = &version->clips[c].tracks[t];
            track->curve_tolerance = kt_track_tolerance(rules, track);
            if (track->node != KT_NO_NODE || !needs_sampling(track, twin)) {
                continue;
            }
            float *values = kt_alloc(job->arena, track->width, 2 * sizeof *values);
            kt_peak peak = {.index = t};
            kt_measure_track(track, twin, values, &peak);
            kt_measure_track(twin, track, values, &peak);
            kt_release(job->arena, values);
            peak.limit = (float)curve_limit(track);
            kt_peak *worst = &version->measurements[c].curve;
            if (peak.error > 0 && !(peak.error * worst->limit < worst->error * peak.limit)) {
                *worst = peak;
            }
        }
    }
}

void kt_check_intent(kt_job *job, const kt_scene *scene, const kt_clip *twins, bool holds) {
    static const char *const losses[] = {
        [KT_INTENT_HOLD] = "moves during a hold",
        [KT_INTENT_ZERO] = "shows where a scale of 0 hid it",
        [KT_INTENT_RANGE] = "gets a scale of the other sign, or a weight outside 0 to 1"};
    const kt_noise *noises =
        kt_noise_find(job->arena, &scene->rig, scene->clips, scene->clip_count, false);
    unsigned told = 1U << KT_INTENT_KEPT;
    for (size_t c = 0; c < scene->clip_count; c++) {
        for (size_t t = 0; t < scene->clips[c].track_count; t++) {
            const kt_track *track = &scene->clips[c].tracks[t];
            const kt_track *twin = &twins[c].tracks[t];
            if (track->node == KT_NO_NODE || track->frozen || twin->frozen ||
                track->width != twin->width || !needs_sampling(track, twin)) {
                continue;
            }
            kt_intent_loss loss = KT_INTENT_KEPT;
            kt_intent_compare(job->arena, track, twin, holds,
                              KT_ROUNDING + 2 * kt_noise_of(noises, track).floor, &loss);
            if (!(told >> loss & 1)) {
                kt_job_warn(job, "intent-lost", "in clip \"%s\" of the second file, node \"%s\" %s",
                            scene->clips[c].name, scene->rig.nodes[track->node].name, losses[loss]);
            }
            told |= 1U << loss;
        }
    }
}
