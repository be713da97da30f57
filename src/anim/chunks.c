#include "anim/chunks.h"

/* A chunk keeps a few numbers for each actor and instant, so large casts get short chunks. */
enum { LONGEST = 1024, SHORTEST = 32, MOST_CELLS = 1 << 18 };

bool kt_chunks_make(kt_arena *arena, const kt_clip_pair *pairs, size_t pair_count, uint32_t parts,
                    kt_chunk **chunks, size_t *chunk_count) {
    size_t capacity = 0;
    *chunks = NULL;
    *chunk_count = 0;
    for (size_t c = 0; c < pair_count; c++) {
        kt_sample_times sample_times = {0};
        if (pairs[c].moving_node_count &&
            !kt_sample_times_cut(arena, pairs[c].keys, parts, &sample_times)) {
            return false;
        }
        size_t length = LONGEST;
        while (length > SHORTEST && pairs[c].moving_node_count > MOST_CELLS / length) {
            length /= 2;
        }
        for (size_t first = 0; first < sample_times.count; first += length) {
            *chunks = kt_grow(arena, *chunks, &capacity, *chunk_count + 1, sizeof **chunks);
            if (!*chunks) {
                return false;
            }
            const size_t left = sample_times.count - first;
            (*chunks)[(*chunk_count)++] =
                (kt_chunk){c, sample_times, first, left < length ? left : length};
        }
    }
    return true;
}
