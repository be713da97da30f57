#include "anim/chunks.h"

/* A chunk keeps a few numbers for each actor and instant, so large casts get short chunks. */
enum { LONGEST = 1024, SHORTEST = 32, MOST_CELLS = 1 << 18 };

bool kt_chunks_make(kt_arena *arena, const kt_cast *casts, size_t cast_count, uint32_t parts,
                    kt_chunk **chunks, size_t *chunk_count) {
    size_t capacity = 0;
    *chunks = NULL;
    *chunk_count = 0;
    for (size_t c = 0; c < cast_count; c++) {
        kt_instants instants = {0};
        if (casts[c].actor_count && !kt_instants_cut(arena, casts[c].keys, parts, &instants)) {
            return false;
        }
        size_t length = LONGEST;
        while (length > SHORTEST && casts[c].actor_count > MOST_CELLS / length) {
            length /= 2;
        }
        for (size_t first = 0; first < instants.count; first += length) {
            *chunks = kt_grow(arena, *chunks, &capacity, *chunk_count + 1, sizeof **chunks);
            if (!*chunks) {
                return false;
            }
            const size_t left = instants.count - first;
            (*chunks)[(*chunk_count)++] =
                (kt_chunk){c, instants, first, left < length ? left : length};
        }
    }
    return true;
}
