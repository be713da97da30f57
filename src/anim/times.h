/* The times at which a clip is looked at. */
#ifndef KT_ANIM_TIMES_H
#define KT_ANIM_TIMES_H

#include "anim/track.h"
#include "base/arena.h"

/* Ascending times. */
typedef struct kt_sample_times {
    const float *times;
    size_t count;
} kt_sample_times;

/* Every time that one of the `count` runs has, once. The runs are used up. */
void kt_sample_times_merge(kt_arena *arena, kt_sample_times *runs, size_t count,
                           kt_sample_times *merged);

/* A copy in which the last time repeats, as far as vectors may load. */
kt_sample_times kt_sample_times_pad(kt_arena *arena, kt_sample_times samples);

/* How many times kt_sample_times_cut makes. */
size_t kt_sample_times_count_cut(kt_sample_times keys, uint32_t parts);

/* Cuts each interval into `parts` or more, none longer than 1/30 s unless that takes more than 256.
 * Times that differ only by float rounding count as one. The result is padded for vector loads. */
void kt_sample_times_cut(kt_arena *arena, kt_sample_times keys, uint32_t parts,
                         kt_sample_times *cut);

/* The index of the first time at or after `time`; `count` if there is none. */
size_t kt_sample_times_find(kt_sample_times samples, float time);

#endif
