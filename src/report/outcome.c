/* Building the outcome of a trim or comparison from what was measured, clip by clip. */
#include "report/outcome.h"

#include <math.h>
#include <string.h>

bool kt_builder_start(kt_job *job, const keytrim_options *options, size_t clip_count,
                      kt_outcome *outcome, kt_builder *self) {
    kt_arena *arena = job->arena;
    *self = (kt_builder){.arena = arena, .outcome = outcome, .ranks = {-1, -1, -1}};
    outcome->planted_share = options->planted;
    outcome->summary.curve_unit = KEYTRIM_UNIT_ABSOLUTE;
    outcome->clip_count = clip_count;
    outcome->clips = kt_alloc_zeroed(arena, clip_count, sizeof *outcome->clips);
    outcome->remarks = kt_alloc_zeroed(arena, clip_count, sizeof *outcome->remarks);
    outcome->details =
        options->detail ? kt_alloc_zeroed(arena, clip_count, sizeof *outcome->details) : NULL;
    return !arena->failed || kt_fail_memory(job->error);
}

keytrim_clip_summary *kt_builder_add_clip(kt_builder *self, size_t index, const char *name) {
    keytrim_clip_summary *clip = &self->outcome->clips[index];
    *clip = (keytrim_clip_summary){.name = kt_copy_string(self->arena, name),
                                   .curve_unit = KEYTRIM_UNIT_ABSOLUTE};
    self->clip = index;
    self->clip_rank = -1;
    return clip;
}

void kt_summarize_tracks(const kt_clip *clip, keytrim_clip_summary *summary) {
    float start = 0;
    float end = 0;
    kt_clip_range(clip, &start, &end);
    summary->start = start;
    summary->end = end;
    summary->keys_before = kt_clip_key_count(clip);
}

/* ---- Errors against their limits */

static void note_excess(kt_builder *self, kt_excess excess) {
    kt_outcome *outcome = self->outcome;
    kt_excess *nearest = &outcome->remarks[self->clip].nearest;
    kt_excess *worst = &outcome->excesses[excess.kind];
    /* A slide or a weight is nearly always close to its limit, and says little until it is past. */
    const bool tells =
        excess.share > 1 || excess.kind == KT_EXCESS_WORLD || excess.kind == KT_EXCESS_CURVE;
    *nearest = tells && excess.share > nearest->share ? excess : *nearest;
    *worst = excess.share > worst->share ? excess : *worst;
}

void kt_builder_add_curve(kt_builder *self, kt_excess curve) {
    keytrim_summary *summary = &self->outcome->summary;
    keytrim_clip_summary *clip = &self->outcome->clips[self->clip];
    curve.kind = KT_EXCESS_CURVE;
    curve.peak.clip = clip->name;
    clip->curve = curve.peak;
    clip->curve_unit = curve.unit;
    clip->allowed.curve = curve.allowed;
    note_excess(self, curve);
    if (curve.share > self->ranks[2] ||
        (curve.share == self->ranks[2] && curve.peak.error > summary->curve.error)) {
        self->ranks[2] = curve.share;
        summary->curve = curve.peak;
        summary->curve_unit = curve.unit;
        summary->allowed.curve = curve.allowed;
    }
}

double kt_peak_limit(const kt_rig *rig, const kt_clip_detail *clip, const kt_peak *peak,
                     double share) {
    const double own = peak->error > 0 ? rig->nodes[peak->index].tolerance : -1;
    const double limit = clip->lossless ? 0 : share * (own < 0 ? clip->tolerance : own);
    /* A vertex blends its joints' limits, and clips that play together share the loosest. */
    const bool blended = limit > 0 && peak->error > limit && peak->limit > 1.001 * limit;
    return blended ? peak->limit : limit;
}

/* A peak of a node, with its share of its limit. */
static kt_excess excess_of(const kt_builder *self, const kt_clip_detail *played,
                           const kt_peak *peak, kt_excess_kind kind) {
    const double share = kind == KT_EXCESS_PLANTED ? self->outcome->planted_share : 1;
    kt_excess excess = {.kind = kind,
                        .allowed = kt_peak_limit(played->rig, played, peak, share),
                        .unit = KEYTRIM_UNIT_METRES};
    if (peak->error > 0) {
        const double limit =
            excess.allowed > 0 ? excess.allowed : KT_ROUNDING * played->measurement.extent;
        excess.share = limit > 0 ? peak->error / limit : INFINITY;
        excess.peak = (keytrim_peak){peak->error, peak->time, self->outcome->clips[self->clip].name,
                                     played->rig->nodes[peak->index].name};
    }
    return excess;
}

static kt_excess named(kt_builder *self, kt_excess excess) {
    excess.peak.target = kt_copy_string(self->arena, excess.peak.target);
    return excess;
}

/* Notes the one of the nodes' peaks that is nearest to its limit. Only the measurement knows the
 * limit of each point in each playback, and so gives the `share`. */
static void note_nodes(kt_builder *self, const kt_clip_detail *played, const kt_peak *peaks,
                       kt_excess_kind kind, double share) {
    kt_excess nearest = {.kind = kind};
    for (size_t i = 0; i < played->measurement.node_count; i++) {
        const kt_excess own = excess_of(self, played, &peaks[i], kind);
        nearest = own.share > nearest.share ? own : nearest;
    }
    nearest.share = nearest.peak.target ? share : 0;
    note_excess(self, named(self, nearest));
}

static void judge(kt_builder *self, const kt_clip_detail *played) {
    const kt_measurement *found = &played->measurement;
    note_nodes(self, played, found->nodes, KT_EXCESS_WORLD, found->share.error);
    note_nodes(self, played, found->slides, KT_EXCESS_PLANTED, found->planted_share);
    const bool lossy = kt_peak_limit(played->rig, played, &found->world, 1) > 0;
    note_excess(self,
                (kt_excess){found->weight_share,
                            {found->weight_error, .clip = self->outcome->clips[self->clip].name},
                            lossy ? KT_WEIGHT_TOLERANCE : 0,
                            KEYTRIM_UNIT_ABSOLUTE,
                            KT_EXCESS_WEIGHT});
}

/* ---- The world */

bool kt_builder_add_world(kt_builder *self, const kt_scene *scene, size_t index,
                          const kt_clip *after, const kt_measurement *found, double tolerance,
                          bool judged) {
    kt_outcome *outcome = self->outcome;
    keytrim_summary *summary = &outcome->summary;
    keytrim_clip_summary *clip = &outcome->clips[self->clip];
    const double own = scene->rig.clip_tolerances ? scene->rig.clip_tolerances[index] : -1;
    const kt_clip_detail played = {.before = scene->clips[index],
                                   .after = *after,
                                   .measurement = *found,
                                   .tolerance = own < 0 ? tolerance : own,
                                   .lossless = own == 0,
                                   .rig = &scene->rig};
    if (judged) {
        judge(self, &played);
    }
    const kt_excess world = named(self, excess_of(self, &played, &found->world, KT_EXCESS_WORLD));
    const kt_excess planted =
        named(self, excess_of(self, &played, &found->planted, KT_EXCESS_PLANTED));
    /* Rigs differ in size, and so in tolerance. */
    const double scale = tolerance > 0 ? 1 / tolerance : 1;
    if (scale * world.peak.error > self->ranks[0]) {
        self->ranks[0] = scale * world.peak.error;
        summary->size = scene->rig.size;
        summary->tolerance = tolerance;
        summary->world = world.peak;
        summary->allowed.world = world.peak.target ? world.allowed : tolerance;
        outcome->playback = found->world.playback;
    }
    if (scale * planted.peak.error > self->ranks[1]) {
        self->ranks[1] = scale * planted.peak.error;
        summary->planted = planted.peak;
        summary->allowed.planted =
            planted.peak.target ? planted.allowed : outcome->planted_share * tolerance;
    }
    if (scale * world.peak.error <= self->clip_rank) {
        return false;
    }
    self->clip_rank = scale * world.peak.error;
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

/* ---- Scenes of tracks */

static const float *copy_floats(kt_arena *arena, const float *floats, size_t count) {
    return floats ? kt_copy(arena, floats, count, sizeof *floats) : NULL;
}

/* Keys may lie in the caller's bytes, which do not last. Neighbours often share their times. */
static void copy_keys(kt_arena *arena, kt_clip *clip) {
    const kt_track *tracks = clip->tracks;
    clip->tracks = kt_copy(arena, tracks, clip->track_count, sizeof *tracks);
    for (size_t t = 0; clip->tracks && t < clip->track_count; t++) {
        kt_track *track = &clip->tracks[t];
        const bool shared =
            t && track->times == tracks[t - 1].times && track->count == tracks[t - 1].count;
        track->times = shared ? track[-1].times : copy_floats(arena, track->times, track->count);
        track->values = copy_floats(arena, track->values, track->count * kt_key_floats(track));
        track->stored = NULL;
    }
}

static float farthest_of(const float *displacements, uint32_t vertex_count) {
    float farthest = 0;
    for (size_t v = 0; displacements && v < vertex_count; v++) {
        const float length = kt_length(displacements + 3 * v);
        farthest = length > farthest ? length : farthest;
    }
    return farthest;
}

/* NULL if memory runs out. */
static const float *const *find_morph_reaches(kt_arena *arena, const kt_rig *rig) {
    kt_arena scratch = kt_arena_make(&arena->allocator);
    kt_hierarchy hierarchy;
    float **reaches = kt_alloc_zeroed(arena, rig->node_count, sizeof *reaches);
    bool done = reaches && kt_hierarchy_build(&scratch, rig, &hierarchy);
    for (size_t s = 0; done && s < rig->surface_count; s++) {
        const kt_surface *surface = &rig->surfaces[s];
        const kt_mesh *mesh = &rig->meshes[surface->mesh];
        const uint32_t count = rig->nodes[surface->node].weight_count;
        if (!count || !surface->joint_count) {
            continue;
        }
        float **own = &reaches[surface->node];
        *own = *own ? *own : kt_alloc_zeroed(arena, count, sizeof **own);
        done = *own != NULL;
        /* At rest, all the joints of a skin scale it alike. */
        const kt_matrix world =
            kt_matrix_multiply(&hierarchy.rest[*surface->joints], surface->binds);
        for (uint32_t m = 0; done && m < count && m < mesh->morph_count; m++) {
            const float reach = farthest_of(mesh->morphs[m], mesh->vertex_count);
            (*own)[m] = fmaxf((*own)[m], reach * kt_matrix_scale(&world));
        }
    }
    kt_arena_clear(&scratch);
    return done ? (const float *const *)reaches : NULL;
}

bool kt_outcome_describe_scene(kt_job *job, const keytrim_options *options, const kt_scene *scene,
                               const kt_clip_versions *version, double tolerance,
                               kt_outcome *outcome) {
    keytrim_summary *summary = &outcome->summary;
    kt_builder self;
    /* The caller's scene may not last as long as what it points to. */
    const kt_scene *lasting = kt_copy(job->arena, scene, 1, sizeof *scene);
    if (!lasting || !kt_builder_start(job, options, scene->clip_count, outcome, &self)) {
        return kt_fail_memory(job->error);
    }
    const float *const *reaches =
        outcome->details ? find_morph_reaches(job->arena, &scene->rig) : NULL;
    summary->size = scene->rig.size;
    summary->tolerance = tolerance;
    summary->allowed = (keytrim_allowed){tolerance, options->planted * tolerance, 0};
    for (size_t c = 0; c < scene->clip_count; c++) {
        const kt_measurement *found = &version->measurements[c];
        keytrim_clip_summary *clip = kt_builder_add_clip(&self, c, scene->clips[c].name);
        kt_summarize_tracks(&scene->clips[c], clip);
        clip->keys_after = kt_clip_key_count(&version->clips[c]);
        (void)kt_builder_add_world(&self, lasting, c, &version->clips[c], found, tolerance, true);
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
            copy_keys(job->arena, &outcome->details[c].before);
            copy_keys(job->arena, &outcome->details[c].after);
            outcome->details[c].morph_reaches = reaches;
        }
    }
    summary->percentile_99 =
        fmin(kt_percentile_99(version->measurements, scene->clip_count), summary->world.error);
    return (!job->arena->failed && (reaches || !outcome->details)) || kt_fail_memory(job->error);
}

bool kt_outcome_add_rig(kt_job *job, kt_outcome *outcome, const char *name) {
    for (size_t i = 0; i < outcome->rig_count; i++) {
        if (strcmp(outcome->rigs[i], name) == 0) {
            return true;
        }
    }
    const char *copy = kt_copy_string(job->arena, name);
    const char **rigs = kt_grow(job->arena, outcome->rigs, &outcome->rig_capacity,
                                outcome->rig_count + 1, sizeof *rigs);
    if (!copy || !rigs) {
        return kt_fail_memory(job->error);
    }
    outcome->rigs = rigs;
    rigs[outcome->rig_count++] = copy;
    return true;
}
