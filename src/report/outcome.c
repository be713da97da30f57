/* Building the outcome of a trim or comparison from what was measured, clip by clip. */
#include "report/outcome.h"

#include <math.h>
#include <string.h>

kt_builder kt_builder_start(kt_arena *arena, const keytrim_options *options, size_t clip_count,
                            kt_outcome *outcome) {
    outcome->summary.curve_unit = KEYTRIM_UNIT_ABSOLUTE;
    outcome->clip_count = 0;
    outcome->clips = kt_alloc(arena, clip_count, sizeof *outcome->clips);
    outcome->remarks = kt_alloc_zeroed(arena, clip_count, sizeof *outcome->remarks);
    outcome->details =
        options->detail ? kt_alloc_zeroed(arena, clip_count, sizeof *outcome->details) : NULL;
    return (kt_builder){arena, options, outcome, .ranks = {-1, -1, -1, -1}};
}

keytrim_clip_summary *kt_builder_add_clip(kt_builder *self, const char *name) {
    self->clip = self->outcome->clip_count++;
    self->clip_rank = -1;
    keytrim_clip_summary *clip = &self->outcome->clips[self->clip];
    *clip = (keytrim_clip_summary){.name = kt_copy_string(self->arena, name),
                                   .curve_unit = KEYTRIM_UNIT_ABSOLUTE};
    return clip;
}

/* ---- Errors against their limits */

kt_excess kt_node_excess(const kt_clip_detail *clip, const kt_peak *peak, kt_excess_kind kind) {
    const kt_node *node = peak->error > 0 ? &clip->rig->nodes[peak->index] : NULL;
    const double own = node && node->tolerance >= 0 ? node->tolerance : clip->tolerance;
    const double part = kind == KT_EXCESS_PLANTED ? clip->planted_share : 1;
    const double limit = clip->lossless ? 0 : part * own;
    /* A vertex blends its joints' limits, and clips that play together share the loosest. */
    const bool blended = limit > 0 && peak->error > limit && peak->limit > 1.001 * limit;
    kt_excess excess = {.allowed = blended ? peak->limit : limit, KEYTRIM_UNIT_METRES, kind};
    if (node) {
        const double most = limit > 0 ? excess.allowed : KT_ROUNDING * clip->measurement.extent;
        excess.share = most > 0 ? peak->error / most : INFINITY;
        excess.peak = (keytrim_peak){peak->error, peak->time, .target = node->name};
        excess.node = peak->index;
    }
    return excess;
}

/* Gives an error of the last clip names that last. */
static kt_excess named(const kt_builder *self, kt_excess excess) {
    excess.peak.clip = excess.peak.error > 0 ? self->outcome->clips[self->clip].name : NULL;
    excess.peak.target = kt_copy_string(self->arena, excess.peak.target);
    return excess;
}

static void note_excess(kt_builder *self, kt_excess excess) {
    kt_excess *nearest = &self->outcome->remarks[self->clip].nearest;
    kt_excess *worst = &self->outcome->excesses[excess.kind];
    /* A slide or a weight is nearly always close to its limit, and says little until it is past. */
    const bool tells =
        excess.share > 1 || excess.kind == KT_EXCESS_WORLD || excess.kind == KT_EXCESS_CURVE;
    *nearest = tells && excess.share > nearest->share ? excess : *nearest;
    *worst = excess.share > worst->share ? excess : *worst;
}

void kt_builder_add_curve(kt_builder *self, kt_excess curve) {
    keytrim_summary *summary = &self->outcome->summary;
    keytrim_clip_summary *clip = &self->outcome->clips[self->clip];
    double *rank = &self->ranks[KT_EXCESS_CURVE];
    curve.kind = KT_EXCESS_CURVE;
    curve.peak.clip = clip->name;
    clip->curve = curve.peak;
    clip->curve_unit = curve.unit;
    clip->allowed.curve = curve.allowed;
    note_excess(self, curve);
    if (curve.share > *rank || (curve.share == *rank && curve.peak.error > summary->curve.error)) {
        *rank = curve.share;
        summary->curve = curve.peak;
        summary->curve_unit = curve.unit;
        summary->allowed.curve = curve.allowed;
    }
}

/* Notes the one of the nodes' peaks that is nearest to its limit. Only the measurement knows the
 * limit of each point in each playback, and so gives the `share`. */
static void note_nodes(kt_builder *self, const kt_clip_detail *played, const kt_peak *peaks,
                       kt_excess_kind kind, double share) {
    kt_excess nearest = {.kind = kind};
    for (size_t i = 0; i < played->measurement.node_count; i++) {
        const kt_excess own = kt_node_excess(played, &peaks[i], kind);
        nearest = own.share > nearest.share ? own : nearest;
    }
    nearest.share = nearest.peak.target ? share : 0;
    note_excess(self, named(self, nearest));
}

/* ---- The world */

static bool raise_rank(double *rank, double other) {
    const bool worse = other > *rank;
    *rank = worse ? other : *rank;
    return worse;
}

bool kt_builder_add_world(kt_builder *self, const kt_scene *scene, size_t index,
                          const kt_clip *after, const kt_measurement *found, double tolerance,
                          bool judged) {
    kt_outcome *outcome = self->outcome;
    keytrim_summary *summary = &outcome->summary;
    keytrim_clip_summary *clip = &outcome->clips[self->clip];
    const double own = scene->rig.clip_tolerances ? scene->rig.clip_tolerances[index] : -1;
    const kt_clip_detail played = {.rig = &scene->rig,
                                   .clips = {scene->clips[index], *after},
                                   .measurement = *found,
                                   .tolerance = own < 0 ? tolerance : own,
                                   .planted_share = self->options->planted,
                                   .lossless = own == 0};
    const kt_excess world = named(self, kt_node_excess(&played, &found->world, KT_EXCESS_WORLD));
    const kt_excess planted =
        named(self, kt_node_excess(&played, &found->planted, KT_EXCESS_PLANTED));
    if (judged) {
        note_nodes(self, &played, found->nodes, KT_EXCESS_WORLD, found->share.error);
        note_nodes(self, &played, found->slides, KT_EXCESS_PLANTED, found->planted_share);
        note_excess(self, (kt_excess){found->weight_share,
                                      {found->weight_error, .clip = clip->name},
                                      world.allowed > 0 ? KT_WEIGHT_TOLERANCE : 0,
                                      KEYTRIM_UNIT_ABSOLUTE,
                                      .kind = KT_EXCESS_WEIGHT});
    }
    /* Rigs differ in size, and so in tolerance. */
    const double scale = tolerance > 0 ? 1 / tolerance : 1;
    if (raise_rank(&self->ranks[KT_EXCESS_WORLD], scale * world.peak.error)) {
        summary->size = scene->rig.size;
        summary->tolerance = tolerance;
        summary->world = world.peak;
        summary->allowed.world = world.peak.target ? world.allowed : tolerance;
        outcome->playback = found->world.playback;
    }
    if (raise_rank(&self->ranks[KT_EXCESS_PLANTED], scale * planted.peak.error)) {
        summary->planted = planted.peak;
        summary->allowed.planted =
            planted.peak.target ? planted.allowed : played.planted_share * tolerance;
    }
    if (!raise_rank(&self->clip_rank, scale * world.peak.error)) {
        return false;
    }
    clip->world = world.peak;
    clip->planted = planted.peak;
    clip->allowed.world = world.allowed;
    clip->allowed.planted = planted.allowed;
    outcome->remarks[self->clip].playback = found->world.playback;
    if (outcome->details) {
        outcome->details[self->clip] = played;
    }
    return true;
}

static uint64_t count_errors_from(const kt_measurement *measurements, size_t count, float level) {
    uint64_t found = 0;
    for (size_t c = 0; c < count; c++) {
        for (size_t s = 0; s < measurements[c].sample_count; s++) {
            found += measurements[c].errors[s] >= level;
        }
    }
    return found;
}

double kt_percentile_99(const kt_measurement *measurements, size_t count) {
    const uint64_t allowed = count_errors_from(measurements, count, 0) / 100;
    /* Floats that are not negative are ordered as their bits, so setting those one by one finds the
     * very sample without a sorted copy. */
    union {
        uint32_t bits;
        float value;
    } level = {0};
    for (uint32_t bit = 1U << 30; bit; bit /= 2) {
        level.bits += bit;
        level.bits -= count_errors_from(measurements, count, level.value) > allowed ? 0 : bit;
    }
    return level.value;
}

/* ---- Scenes of tracks */

void kt_summarize_tracks(const kt_clip *clip, keytrim_clip_summary *summary) {
    float start = 0;
    float end = 0;
    kt_clip_range(clip, &start, &end);
    summary->start = start;
    summary->end = end;
    summary->keys_before = kt_clip_key_count(clip);
}

static const float *copy_floats(kt_arena *arena, const float *floats, size_t count) {
    return floats ? kt_copy(arena, floats, count, sizeof *floats) : NULL;
}

/* Keys may lie in the caller's bytes, which do not last. Neighbours often share their times. */
static void copy_keys(kt_arena *arena, kt_clip *clip) {
    const kt_track *tracks = clip->tracks;
    clip->tracks = kt_copy(arena, tracks, clip->track_count, sizeof *tracks);
    for (size_t t = 0; t < clip->track_count; t++) {
        kt_track *track = &clip->tracks[t];
        const bool shared =
            t && track->times == tracks[t - 1].times && track->count == tracks[t - 1].count;
        track->times = shared ? track[-1].times : copy_floats(arena, track->times, track->count);
        track->values = copy_floats(arena, track->values, track->count * kt_key_floats(track));
        track->stored = NULL;
    }
}

void kt_outcome_describe_scene(kt_job *job, const keytrim_options *options, const kt_scene *scene,
                               const kt_clip_versions *version, double tolerance,
                               kt_outcome *outcome) {
    keytrim_summary *summary = &outcome->summary;
    kt_builder self = kt_builder_start(job->arena, options, scene->clip_count, outcome);
    /* The caller's scene may not last as long as what it points to. */
    scene = kt_copy(job->arena, scene, 1, sizeof *scene);
    float *const *reaches = outcome->details ? kt_morph_reaches(job->arena, &scene->rig) : NULL;
    summary->size = scene->rig.size;
    summary->tolerance = tolerance;
    summary->allowed = (keytrim_allowed){tolerance, options->planted * tolerance, 0};
    for (size_t c = 0; c < scene->clip_count; c++) {
        const kt_measurement *found = &version->measurements[c];
        keytrim_clip_summary *clip = kt_builder_add_clip(&self, scene->clips[c].name);
        kt_summarize_tracks(&scene->clips[c], clip);
        clip->keys_after = kt_clip_key_count(&version->clips[c]);
        (void)kt_builder_add_world(&self, scene, c, &version->clips[c], found, tolerance, true);
        if (found->curve.error > 0) {
            const kt_track *track = &scene->clips[c].tracks[found->curve.index];
            const double limit = fmaxf(found->curve.limit, track->curve_tolerance);
            kt_builder_add_curve(
                &self, (kt_excess){.share = found->curve.error / limit,
                                   .peak = {found->curve.error, found->curve.time,
                                            .target = kt_copy_string(job->arena, track->name)},
                                   .allowed = track->curve_tolerance,
                                   .unit = KEYTRIM_UNIT_ABSOLUTE});
        }
        if (outcome->details) {
            kt_clip *clips = outcome->details[c].clips;
            copy_keys(job->arena, &clips[KT_BEFORE]);
            copy_keys(job->arena, &clips[KT_AFTER]);
            outcome->details[c].channels =
                kt_channels_of_tracks(job->arena, &scene->rig, reaches, clips, summary->comparison);
        }
    }
    summary->percentile_99 =
        fmin(kt_percentile_99(version->measurements, scene->clip_count), summary->world.error);
}

void kt_outcome_add_rig(kt_job *job, kt_outcome *outcome, const char *name) {
    for (size_t i = 0; i < outcome->rig_count; i++) {
        if (strcmp(outcome->rigs[i], name) == 0) {
            return;
        }
    }
    outcome->rigs = kt_grow(job->arena, outcome->rigs, &outcome->rig_capacity,
                            outcome->rig_count + 1, sizeof *outcome->rigs);
    outcome->rigs[outcome->rig_count++] = kt_copy_string(job->arena, name);
}
