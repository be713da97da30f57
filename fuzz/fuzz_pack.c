/* The packed stream: any bytes as one, and what they decode to as clips that must survive. */
#include <stdlib.h>
#include <string.h>

#include "pack/pack.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { NODES = 64, MOST_MEMORY = 2 << 20 };

/* Hardly any mutation would get past the checksum. */
static void seal(uint8_t *stream, size_t size) {
    uint32_t hash = 2166136261U;
    for (size_t i = 5; i < size; i++) {
        hash = (hash ^ stream[i]) * 16777619U;
    }
    for (size_t i = 1; i < 5 && i < size; i++) {
        stream[i] = (uint8_t)(hash >> 8 * (i - 1));
    }
}

static bool same_clips(const kt_clip *a, const kt_clip *b) {
    bool same = a->track_count == b->track_count;
    for (size_t t = 0; same && t < a->track_count; t++) {
        const kt_track *x = &a->tracks[t];
        const kt_track *y = &b->tracks[t];
        same = x->node == y->node && x->path == y->path && x->interpolation == y->interpolation &&
               x->width == y->width && x->count == y->count &&
               (!x->count ||
                (!memcmp(x->times, y->times, x->count * sizeof(float)) &&
                 !memcmp(x->values, y->values, x->count * kt_key_floats(x) * sizeof(float))));
    }
    return same;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const kt_unpack_node nodes[NODES];
    kt_arena arena = {0};
    keytrim_error error = {0};
    kt_job job = {.arena = &arena, .error = &error};
    kt_pack_content first = {nodes, NODES, NULL, 0};
    kt_pack_content second = first;
    kt_buffer again = {.arena = &arena};
    size_t memory = 0;
    uint8_t *stream = kt_copy(&arena, data, size, 1);
    seal(stream, size);
    if (!kt_unpack_size(stream, size, &memory) && memory < MOST_MEMORY &&
        kt_pack_decode(&job, stream, size, &first)) {
        if (!kt_pack_encode(&job, &first, &again, NULL) ||
            !kt_pack_decode(&job, again.data, again.size, &second) ||
            second.clip_count != first.clip_count) {
            abort();
        }
        for (size_t c = 0; c < first.clip_count; c++) {
            if (!same_clips(&first.clips[c], &second.clips[c])) {
                abort();
            }
        }
    }
    kt_arena_clear(&arena);
    return 0;
}
