/* The outcome of trimmed or compared tracks, copied so that it does not refer to the input. */
#include "report/outcome.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"

/* ---- Copying */

typedef struct kt_copied {
    const void *source; /* NULL in a free slot */
    size_t size;        /* SIZE_MAX for text */
    void *copy;
} kt_copied;

static kt_copied *find_slot(const kt_copier *copier, const void *source, size_t size) {
    size_t at = (size_t)kt_hash_word(kt_hash_word(0, (uintptr_t)source), size);
    for (;; at++) {
        kt_copied *slot = &copier->slots[at & (copier->slot_count - 1)];
        if (!slot->source || (slot->source == source && slot->size == size)) {
            return slot;
        }
    }
}

static void *checked(kt_copier *copier, void *block) {
    copier->failed = copier->failed || !block;
    return block;
}

static bool make_room(kt_copier *copier) {
    if (2 * copier->used < copier->slot_count) {
        return true;
    }
    const kt_copier old = *copier;
    const size_t count = old.slot_count ? 2 * old.slot_count : 64;
    kt_copied *slots = checked(copier, kt_alloc_zeroed(old.job->arena, count, sizeof *slots));
    if (!slots) {
        return false;
    }
    copier->slots = slots;
    copier->slot_count = count;
    for (size_t i = 0; i < old.slot_count; i++) {
        if (old.slots[i].source) {
            *find_slot(copier, old.slots[i].source, old.slots[i].size) = old.slots[i];
        }
    }
    kt_release(old.job->arena, old.slots);
    return true;
}

static void *copy_once(kt_copier *copier, const void *source, size_t size) {
    if (!source || copier->failed || !make_room(copier)) {
        return NULL;
    }
    kt_copied *slot = find_slot(copier, source, size);
    if (!slot->source) {
        const size_t bytes = size == SIZE_MAX ? strlen(source) + 1 : size;
        *slot = (kt_copied){source, size,
                            checked(copier, kt_copy(copier->job->arena, source, bytes, 1))};
        copier->used++;
    }
    return slot->copy;
}

/* NULL stays NULL. */
static const char *copy_text(kt_copier *copier, const char *text) {
    return copy_once(copier, text, SIZE_MAX);
}

kt_clip kt_copier_clip(kt_copier *copier, const kt_clip *clip) {
    kt_track *tracks = checked(
        copier, kt_copy(copier->job->arena, clip->tracks, clip->track_count, sizeof *tracks));
    for (size_t t = 0; tracks && t < clip->track_count; t++) {
        kt_track *track = &tracks[t];
        const size_t key_size = kt_key_floats(track) * sizeof(float);
        track->name = copy_text(copier, track->name);
        track->times = copy_once(copier, track->times, track->count * sizeof(float));
        track->values = copy_once(copier, track->values, track->count * key_size);
        track->storage = KT_STORAGE_FLOAT;
        track->key_size = (uint32_t)key_size;
        track->stored = track->values;
        track->pinned = NULL;
        track->pinned_count = 0;
    }
    return (kt_clip){copy_text(copier, clip->name), tracks, clip->track_count};
}

static const char *const *copy_names(kt_copier *copier, const char *const *names, size_t count) {
    const size_t used = copier->used;
    const char **copies = copy_once(copier, names, count * sizeof *names);
    const bool is_new = copier->used != used;
    for (size_t i = 0; copies && is_new && i < count; i++) {
        copies[i] = copy_text(copier, copies[i]);
    }
    return copies;
}

/* The nodes alone, without meshes or surfaces. */
static const kt_rig *copy_rig(kt_copier *copier, const kt_rig *rig) {
    kt_arena *arena = copier->job->arena;
    kt_node *nodes = checked(copier, kt_copy(arena, rig->nodes, rig->node_count, sizeof *nodes));
    for (uint32_t n = 0; nodes && n < rig->node_count; n++) {
        nodes[n].name = copy_text(copier, nodes[n].name);
        nodes[n].matrix = copy_once(copier, nodes[n].matrix, sizeof(kt_matrix));
        nodes[n].weights =
            copy_once(copier, nodes[n].weights, nodes[n].weight_count * sizeof(float));
        nodes[n].weight_names = copy_names(copier, nodes[n].weight_names, nodes[n].weight_count);
    }
    const kt_rig bare = {
        .nodes = nodes, .node_count = rig->node_count, .size = rig->size, .shell = rig->shell};
    return checked(copier, kt_copy(arena, &bare, 1, sizeof bare));
}

bool kt_copier_finish(kt_copier *copier) {
    kt_release(copier->job->arena, copier->slots);
    return !copier->failed || kt_fail_memory(copier->job->error);
}

/* ---- Limits */

/* A detail that has only the clip's tolerances. */
static kt_clip_detail limits_of(const kt_scene *scene, size_t clip, double general) {
    const double own = scene->rig.clip_tolerances ? scene->rig.clip_tolerances[clip] : -1;
    return (kt_clip_detail){.tolerance = own < 0 ? general : own, .lossless = own == 0};
}

double kt_peak_limit(const kt_rig *rig, const kt_clip_detail *clip, const kt_peak *peak,
                     double share) {
    const double own = peak->error > 0 ? rig->nodes[peak->index].tolerance : -1;
    const double limit = clip->lossless ? 0 : share * (own < 0 ? clip->tolerance : own);
    /* A vertex blends its joints' limits, and clips that play together share the loosest. */
    const bool blended = limit > 0 && peak->error > limit && peak->limit > 1.001 * limit;
    return blended ? peak->limit : limit;
}

/* ---- Summaries */

/* One clip, while it is summarized. */
typedef struct measured_clip {
    kt_copier *copier;
    const kt_rig *rig;
    const kt_clip *clip;
    const kt_measurement *found;
    kt_clip_detail limits;
    double planted;
} measured_clip;

static keytrim_peak name_peak(const measured_clip *self, const kt_peak *peak, bool of_track) {
    if (!(peak->error > 0)) {
        return (keytrim_peak){0};
    }
    const char *target =
        of_track ? self->clip->tracks[peak->index].name : self->rig->nodes[peak->index].name;
    return (keytrim_peak){peak->error, peak->time, copy_text(self->copier, self->clip->name),
                          copy_text(self->copier, target)};
}

static keytrim_clip_summary summarize_clip(const measured_clip *self, const kt_clip *after) {
    const kt_measurement *found = self->found;
    float start = 0;
    float end = 0;
    kt_clip_range(self->clip, &start, &end);
    return (keytrim_clip_summary){
        .name = copy_text(self->copier, self->clip->name),
        .start = start,
        .end = end,
        .keys_before = kt_clip_key_count(self->clip),
        .keys_after = kt_clip_key_count(after),
        .world = name_peak(self, &found->world, false),
        .planted = name_peak(self, &found->planted, false),
        .curve = name_peak(self, &found->curve, true),
        .allowed = {kt_peak_limit(self->rig, &self->limits, &found->world, 1),
                    kt_peak_limit(self->rig, &self->limits, &found->planted, self->planted),
                    found->curve.error > 0 ? self->clip->tracks[found->curve.index].curve_tolerance
                                           : 0},
        .curve_unit = KEYTRIM_UNIT_ABSOLUTE};
}

static void note_node_excess(const measured_clip *self, const kt_peak *peak, double share,
                             kt_excess *excess) {
    const double allowed = kt_peak_limit(self->rig, &self->limits, peak, share);
    const double limit = allowed > 0 ? allowed : KT_ROUNDING * self->found->extent;
    if (peak->error > limit * fmax(excess->share, 1)) {
        *excess = (kt_excess){limit > 0 ? peak->error / limit : INFINITY,
                              name_peak(self, peak, false), allowed, KEYTRIM_UNIT_METRES};
    }
}

static void note_excesses(const measured_clip *self, const keytrim_clip_summary *clip,
                          kt_excess *excesses) {
    const kt_measurement *found = self->found;
    for (size_t i = 0; i < found->node_count; i++) {
        if (found->share.error > 1) {
            note_node_excess(self, &found->nodes[i], 1, &excesses[KT_EXCESS_WORLD]);
        }
        note_node_excess(self, &found->slides[i], self->planted, &excesses[KT_EXCESS_PLANTED]);
    }
    kt_excess_raise(&excesses[KT_EXCESS_WEIGHT],
                    &(kt_excess){found->weight_share,
                                 {found->weight_error, .clip = clip->name},
                                 clip->allowed.world > 0 ? KT_WEIGHT_TOLERANCE : 0,
                                 KEYTRIM_UNIT_ABSOLUTE});
    kt_excess_raise(&excesses[KT_EXCESS_CURVE],
                    &(kt_excess){clip->curve.error / (clip->allowed.curve + KT_ROUNDING),
                                 clip->curve, clip->allowed.curve, KEYTRIM_UNIT_ABSOLUTE});
}

static void raise_peak(keytrim_peak *peak, double *allowed, const keytrim_peak *other,
                       double other_allowed) {
    if (other->error > peak->error) {
        *peak = *other;
        *allowed = other_allowed;
    }
}

bool kt_summarize(kt_job *job, const kt_scene *scene, const kt_clip_versions *version,
                  double planted, kt_outcome *outcome) {
    keytrim_summary *summary = &outcome->summary;
    keytrim_allowed *allowed = &summary->allowed;
    summary->size = scene->rig.size;
    summary->curve_unit = KEYTRIM_UNIT_ABSOLUTE;
    *allowed = (keytrim_allowed){summary->tolerance, planted * summary->tolerance, 0};
    outcome->planted_share = planted;
    outcome->clip_count = scene->clip_count;
    outcome->clips = kt_alloc(job->arena, scene->clip_count, sizeof *outcome->clips);
    if (!outcome->clips) {
        return kt_fail_memory(job->error);
    }
    kt_copier copier = {.job = job};
    for (size_t c = 0; c < scene->clip_count; c++) {
        const measured_clip self = {&copier,
                                    &scene->rig,
                                    &scene->clips[c],
                                    &version->measurements[c],
                                    limits_of(scene, c, summary->tolerance),
                                    planted};
        keytrim_clip_summary *clip = &outcome->clips[c];
        *clip = summarize_clip(&self, &version->clips[c]);
        raise_peak(&summary->world, &allowed->world, &clip->world, clip->allowed.world);
        raise_peak(&summary->planted, &allowed->planted, &clip->planted, clip->allowed.planted);
        raise_peak(&summary->curve, &allowed->curve, &clip->curve, clip->allowed.curve);
        if (summary->comparison) {
            note_excesses(&self, clip, outcome->excesses);
        }
    }
    return kt_copier_finish(&copier);
}

bool kt_summarize_detail(kt_job *job, const kt_scene *scene, const kt_clip_versions *version,
                         kt_outcome *outcome) {
    outcome->details = kt_alloc(job->arena, scene->clip_count, sizeof *outcome->details);
    if (!outcome->details) {
        return kt_fail_memory(job->error);
    }
    kt_copier copier = {.job = job};
    const kt_rig *rig = copy_rig(&copier, &scene->rig);
    for (size_t c = 0; c < scene->clip_count; c++) {
        kt_clip_detail *detail = &outcome->details[c];
        *detail = limits_of(scene, c, outcome->summary.tolerance);
        detail->rig = rig;
        detail->before = kt_copier_clip(&copier, &scene->clips[c]);
        detail->after = kt_copier_clip(&copier, &version->clips[c]);
        detail->measurement = version->measurements[c];
    }
    return kt_copier_finish(&copier);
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

bool kt_outcome_add_rig(kt_job *job, kt_outcome *outcome, const char *name) {
    for (size_t i = 0; i < outcome->rig_count; i++) {
        if (strcmp(outcome->rigs[i], name) == 0) {
            return true;
        }
    }
    const char *copy = kt_copy_text(job->arena, name, strlen(name));
    const char **rigs = kt_grow(job->arena, outcome->rigs, &outcome->rig_capacity,
                                outcome->rig_count + 1, sizeof *rigs);
    if (!copy || !rigs) {
        return kt_fail_memory(job->error);
    }
    outcome->rigs = rigs;
    rigs[outcome->rig_count++] = copy;
    return true;
}
