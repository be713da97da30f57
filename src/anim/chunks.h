/* The instants of many clips, in pieces that can be worked on at once. */
#ifndef KT_ANIM_CHUNKS_H
#define KT_ANIM_CHUNKS_H

#include "anim/cast.h"

typedef struct kt_chunk {
    size_t pair;
    kt_sample_times sample_times; /* the whole clip's */
    size_t first;
    size_t count;
} kt_chunk;

/* Cuts the keys of each cast into `parts`, as kt_sample_times_cut does, and those into chunks, in
 * order. Casts with no actors get none. */
bool kt_chunks_make(kt_arena *arena, const kt_clip_pair *pairs, size_t pair_count, uint32_t parts,
                    kt_chunk **chunks, size_t *chunk_count);

#endif
