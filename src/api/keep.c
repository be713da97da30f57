#include "api/keep.h"

#include <string.h>

#include "base/hash.h"

typedef struct kt_kept {
    const void *source; /* NULL in a free slot */
    size_t size;        /* SIZE_MAX for text */
    const void *copy;
} kt_kept;

static kt_kept *find_slot(const kt_keeper *keeper, const void *source, size_t size) {
    size_t at = (size_t)kt_hash_word(kt_hash_word(0, (uintptr_t)source), size);
    for (;; at++) {
        kt_kept *slot = &keeper->slots[at & (keeper->slot_count - 1)];
        if (!slot->source || (slot->source == source && slot->size == size)) {
            return slot;
        }
    }
}

static void *checked(kt_keeper *keeper, void *block) {
    keeper->failed = keeper->failed || !block;
    return block;
}

static bool make_room(kt_keeper *keeper) {
    if (2 * keeper->used < keeper->slot_count) {
        return true;
    }
    const kt_keeper old = *keeper;
    const size_t count = old.slot_count ? 2 * old.slot_count : 64;
    kt_kept *slots = checked(keeper, kt_alloc_zeroed(old.job->arena, count, sizeof *slots));
    if (!slots) {
        return false;
    }
    keeper->slots = slots;
    keeper->slot_count = count;
    for (size_t i = 0; i < old.slot_count; i++) {
        if (old.slots[i].source) {
            *find_slot(keeper, old.slots[i].source, old.slots[i].size) = old.slots[i];
        }
    }
    kt_release(old.job->arena, old.slots);
    return true;
}

static const void *keep(kt_keeper *keeper, const void *source, size_t size) {
    if (!source || keeper->failed || !make_room(keeper)) {
        return NULL;
    }
    kt_kept *slot = find_slot(keeper, source, size);
    if (!slot->source) {
        const size_t bytes = size == SIZE_MAX ? strlen(source) + 1 : size;
        *slot =
            (kt_kept){source, size, checked(keeper, kt_copy(keeper->job->arena, source, bytes, 1))};
        keeper->used++;
    }
    return slot->copy;
}

const char *kt_keep_text(kt_keeper *keeper, const char *text) {
    return keep(keeper, text, SIZE_MAX);
}

kt_clip kt_keep_clip(kt_keeper *keeper, const kt_clip *clip) {
    kt_track *tracks = checked(
        keeper, kt_copy(keeper->job->arena, clip->tracks, clip->track_count, sizeof *tracks));
    for (size_t t = 0; tracks && t < clip->track_count; t++) {
        kt_track *track = &tracks[t];
        const size_t key_size = kt_key_floats(track) * sizeof(float);
        track->name = kt_keep_text(keeper, track->name);
        track->times = keep(keeper, track->times, track->count * sizeof(float));
        track->values = keep(keeper, track->values, track->count * key_size);
        track->storage = KT_STORAGE_FLOAT;
        track->key_size = (uint32_t)key_size;
        track->stored = track->values;
        track->pinned = NULL;
        track->pinned_count = 0;
    }
    return (kt_clip){kt_keep_text(keeper, clip->name), tracks, clip->track_count};
}

const kt_rig *kt_keep_rig(kt_keeper *keeper, const kt_rig *rig) {
    kt_arena *arena = keeper->job->arena;
    kt_node *nodes = checked(keeper, kt_copy(arena, rig->nodes, rig->node_count, sizeof *nodes));
    for (uint32_t n = 0; nodes && n < rig->node_count; n++) {
        nodes[n].name = kt_keep_text(keeper, nodes[n].name);
        nodes[n].matrix = keep(keeper, nodes[n].matrix, sizeof(kt_matrix));
        nodes[n].weights = keep(keeper, nodes[n].weights, nodes[n].weight_count * sizeof(float));
    }
    const kt_rig bare = {
        .nodes = nodes, .node_count = rig->node_count, .size = rig->size, .shell = rig->shell};
    return checked(keeper, kt_copy(arena, &bare, 1, sizeof bare));
}

bool kt_keeper_finish(kt_keeper *keeper) {
    kt_release(keeper->job->arena, keeper->slots);
    return !keeper->failed || kt_fail_memory(keeper->job->error);
}
