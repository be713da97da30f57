/* One value for constant tracks that differ only by noise, so that they can share it. */
#ifndef KT_REDUCE_TRACK_COMMON_VALUES_H
#define KT_REDUCE_TRACK_COMMON_VALUES_H

#include "anim/track.h"
#include "base/arena.h"

typedef struct kt_common_values {
    struct kt_common_value *items;
    size_t count;
} kt_common_values;

/* Collects the values of the constant ones among `tracks`, whose keys must outlast the result. */
bool kt_common_values_find(kt_arena *arena, const kt_track *tracks, size_t count,
                           kt_common_values *common);

/* The value of the first constant track that is about the same as one of `track`'s kind, or else
 * that. */
const float *kt_common_value_of(const kt_common_values *common, const kt_track *track,
                                const float *value);

#endif
