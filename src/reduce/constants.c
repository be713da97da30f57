#include "reduce/constants.h"

#include <stdlib.h>

#include "reduce/lossless.h"

const float *kt_rest_value(const kt_rig *rig, const kt_track *track) {
    if (track->node >= rig->node_count || rig->nodes[track->node].matrix) {
        return NULL;
    }
    const kt_node *node = &rig->nodes[track->node];
    switch (track->path) {
    case KT_PATH_TRANSLATION:
        return node->translation;
    case KT_PATH_ROTATION:
        return node->rotation;
    case KT_PATH_SCALE:
        return node->scale;
    case KT_PATH_WEIGHTS:
        return node->weight_count == track->width ? node->weights : NULL;
    default:
        return NULL;
    }
}

/* How many keys the track needs if nothing else is considered. */
static uint32_t keys_needed(const kt_rig *rig, keytrim_constants mode, const kt_track *original,
                            const kt_track *track) {
    if (track->frozen || !track->count || track->count > 2 ||
        !kt_lossless_holds(track, kt_key_value(track, 0))) {
        return track->count;
    }
    const float *rest = mode == KEYTRIM_CONSTANTS_DROP ? kt_rest_value(rig, track) : NULL;
    /* The key that would stay decides, as it would in a second run. */
    kt_track first = *track;
    first.count = 1;
    if (rest && !original->pinned_count && kt_lossless_holds(&first, rest)) {
        return 0;
    }
    const bool pins_last =
        original->pinned_count && original->pinned[original->pinned_count - 1] > 0;
    return track->interpolation == KT_CUBIC || pins_last ? track->count : 1;
}

static int compare_targets(const void *a, const void *b) {
    const uint64_t x = *(const uint64_t *)a;
    const uint64_t y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

/* Dropping the later of two tracks on one target would bring the earlier to life. */
static bool has_doubles(const kt_clip *clip, uint64_t *targets) {
    size_t count = 0;
    for (const kt_track *track = clip->tracks; track != clip->tracks + clip->track_count; track++) {
        if (track->node != KT_NO_NODE) {
            targets[count++] = (uint64_t)track->node << 8 | track->path;
        }
    }
    qsort(targets, count, sizeof *targets, compare_targets);
    for (size_t i = 1; i < count; i++) {
        if (targets[i] == targets[i - 1]) {
            return true;
        }
    }
    return false;
}

/* Leaves one track whole if no other that keeps its keys reaches `time`. Some players ignore the
 * time of a lone key, so those do not count. */
static void hold(const kt_clip *clip, uint32_t *needed, float time) {
    size_t holder = SIZE_MAX;
    for (size_t t = 0; t < clip->track_count; t++) {
        const kt_track *track = &clip->tracks[t];
        if (!track->count || !track->times ||
            (track->times[0] != time && track->times[track->count - 1] != time)) {
            continue;
        }
        if (needed[t] == track->count) {
            return;
        }
        holder = holder == SIZE_MAX || needed[t] > needed[holder] ? t : holder;
    }
    if (holder != SIZE_MAX) {
        needed[holder] = clip->tracks[holder].count;
    }
}

bool kt_constants_shrink(kt_arena *scratch, const kt_rig *rig, keytrim_constants mode,
                         const kt_clip *originals, kt_clip *results) {
    if (mode == KEYTRIM_CONSTANTS_TWO) {
        return true;
    }
    uint32_t *needed = kt_alloc(scratch, results->track_count, sizeof *needed);
    uint64_t *targets = kt_alloc(scratch, results->track_count, sizeof *targets);
    if (!needed || !targets) {
        return false;
    }
    if (mode == KEYTRIM_CONSTANTS_DROP && has_doubles(results, targets)) {
        mode = KEYTRIM_CONSTANTS_ONE;
    }
    for (size_t t = 0; t < results->track_count; t++) {
        needed[t] = keys_needed(rig, mode, &originals->tracks[t], &results->tracks[t]);
    }
    float start = 0;
    float end = 0;
    kt_clip_range(results, &start, &end);
    hold(results, needed, end);
    hold(results, needed, start);
    for (size_t t = 0; t < results->track_count; t++) {
        results->tracks[t].count = needed[t];
    }
    return true;
}
