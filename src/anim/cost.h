/* What keys cost, in bytes as shipped. */
#ifndef KT_ANIM_COST_H
#define KT_ANIM_COST_H

#include <stdlib.h>

#include "anim/track.h"

/* What a format charges besides the keys themselves, in bytes as shipped. */
typedef struct kt_costs {
    /* Keys are delta-coded and gzipped, and may take the filtered forms of anim/track.h. */
    bool compressed;
    bool packed;      /* compressed, but by the packed stream's coder, and on grids */
    float channel;    /* for a track to exist at all */
    float values;     /* to describe an array of values that no other track has */
    float timeline;   /* to describe an array of times that no other track has */
    float normalized; /* more, if those values are integers */
} kt_costs;

/* A track's stored keys, with their description. Unless they are compressed, only their count, size
 * and storage are read. */
double kt_cost_values(const kt_costs *costs, const kt_track *track);

/* A timeline with its description. */
double kt_cost_times(const kt_costs *costs, const float *times, size_t count);

extern const uint8_t kt_step_eighths[129];

/* About the bits that an integer takes, compressed, when it is `step` from the one before. */
static inline float kt_cost_step(int32_t step) {
    const int32_t size = abs(step);
    return (float)kt_step_eighths[size < 128 ? size : 128] / 8;
}

#endif
