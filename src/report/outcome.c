/* The outcome of trimmed or compared tracks, copied so that it does not refer to the input. */
#include "report/outcome.h"

#include <math.h>
#include <string.h>

#include "base/hash.h"

/* ---- Copying */

typedef struct kt_copied {
    const void *source; /* NULL in a free slot */
    size_t size;        /* SIZE_MAX for text */
    const void *copy;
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

static const void *copy_once(kt_copier *copier, const void *source, size_t size) {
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

/* The nodes alone, without meshes or surfaces. */
static const kt_rig *copy_rig(kt_copier *copier, const kt_rig *rig) {
    kt_arena *arena = copier->job->arena;
    kt_node *nodes = checked(copier, kt_copy(arena, rig->nodes, rig->node_count, sizeof *nodes));
    for (uint32_t n = 0; nodes && n < rig->node_count; n++) {
        nodes[n].name = copy_text(copier, nodes[n].name);
        nodes[n].matrix = copy_once(copier, nodes[n].matrix, sizeof(kt_matrix));
        nodes[n].weights =
            copy_once(copier, nodes[n].weights, nodes[n].weight_count * sizeof(float));
    }
    const kt_rig bare = {
        .nodes = nodes, .node_count = rig->node_count, .size = rig->size, .shell = rig->shell};
    return checked(copier, kt_copy(arena, &bare, 1, sizeof bare));
}

bool kt_copier_finish(kt_copier *copier) {
    kt_release(copier->job->arena, copier->slots);
    return !copier->failed || kt_fail_memory(copier->job->error);
}

/* ---- Summaries */

static keytrim_peak name_peak(kt_copier *copier, kt_peak peak, const char *clip,
                              const char *target) {
    return (keytrim_peak){peak.error, peak.time, clip, copy_text(copier, target)};
}

static keytrim_clip_summary summarize_clip(kt_copier *copier, const kt_scene *scene,
                                           const kt_clip_versions *version, size_t index) {
    const kt_clip *clip = &scene->clips[index];
    const kt_measurement *found = &version->measurements[index];
    const kt_node *nodes = scene->rig.nodes;
    float start = 0;
    float end = 0;
    kt_clip_range(clip, &start, &end);
    keytrim_clip_summary summary = {.name = copy_text(copier, clip->name),
                                    .start = start,
                                    .end = end,
                                    .keys_before = kt_clip_key_count(clip),
                                    .keys_after = kt_clip_key_count(&version->clips[index])};
    if (found->world.error > 0) {
        summary.world =
            name_peak(copier, found->world, summary.name, nodes[found->world.index].name);
    }
    if (found->planted.error > 0) {
        summary.planted =
            name_peak(copier, found->planted, summary.name, nodes[found->planted.index].name);
    }
    if (found->curve.error > 0) {
        summary.curve =
            name_peak(copier, found->curve, summary.name, clip->tracks[found->curve.index].name);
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
    kt_copier copier = {.job = job};
    for (size_t c = 0; c < scene->clip_count; c++) {
        keytrim_clip_summary *clip = &outcome->clips[c];
        *clip = summarize_clip(&copier, scene, version, c);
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
    return kt_copier_finish(&copier);
}

bool kt_summarize_detail(kt_job *job, const kt_scene *scene, const kt_clip_versions *version,
                         kt_outcome *outcome) {
    outcome->details = kt_alloc(job->arena, scene->clip_count, sizeof *outcome->details);
    if (!outcome->details) {
        return kt_fail_memory(job->error);
    }
    kt_copier copier = {.job = job};
    outcome->rig = copy_rig(&copier, &scene->rig);
    for (size_t c = 0; c < scene->clip_count; c++) {
        outcome->details[c] = (kt_clip_detail){.before = kt_copier_clip(&copier, &scene->clips[c]),
                                               .after = kt_copier_clip(&copier, &version->clips[c]),
                                               .measurement = version->measurements[c]};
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
