/* Estimates of what keys take once meshoptimizer's codec and gzip have packed them. */
#include "anim/cost.h"

#include <stdlib.h>

/* The codec takes the differences between neighbouring items, byte by byte, in groups of this many.
 * A group of zeros is free. */
enum { GROUP = 16 };

/* 0.6 + 1.15 log2(1 + 2 |step|) bits fit what gzip makes of the codec's output. In eighths: */
#define EIGHTHS(n)                                                                                 \
    ((n) < 4    ? ((n) < 2 ? 7 + 12 * (n) : 18 + 4 * (n))                                          \
     : (n) < 8  ? 26 + 2 * (n)                                                                     \
     : (n) < 16 ? 36 + (n)                                                                         \
     : (n) < 32 ? 44 + (n) / 2                                                                     \
                : 57 + (n) / 10)
#define FOUR(n) EIGHTHS(n), EIGHTHS((n) + 1), EIGHTHS((n) + 2), EIGHTHS((n) + 3)
#define SIXTEEN(n) FOUR(n), FOUR((n) + 4), FOUR((n) + 8), FOUR((n) + 12)
#define SIXTY_FOUR(n) SIXTEEN(n), SIXTEEN((n) + 16), SIXTEEN((n) + 32), SIXTEEN((n) + 48)
static const uint8_t eighths[129] = {SIXTY_FOUR(0), SIXTY_FOUR(64), 72};

float kt_cost_step(int32_t step) {
    const int32_t size = abs(step);
    return (float)eighths[size < 128 ? size : 128] / 8;
}

static double cost_of_data(const kt_costs *costs, const void *items, size_t count, size_t size) {
    if (!costs->compressed || !count) {
        return (double)count * (double)size;
    }
    const uint8_t *bytes = items;
    double bits = 6.0 * (double)size; /* the first item follows another track's last */
    for (size_t first = 1; first < count; first += GROUP) {
        const size_t end = first + GROUP < count ? first + GROUP : count;
        for (size_t byte = 0; byte < size; byte++) {
            unsigned group = 0;
            unsigned any = 0;
            for (size_t at = first * size + byte; at < end * size; at += size) {
                const uint8_t delta = (uint8_t)(bytes[at] - bytes[at - size]);
                group += eighths[abs((int8_t)delta)];
                any |= delta;
            }
            bits += any ? group / 8.0 : 0;
        }
    }
    return bits / 8;
}

double kt_cost_values(const kt_costs *costs, kt_storage storage, const void *keys, size_t count,
                      size_t size) {
    const bool integers = kt_storage_played(storage) != KT_STORAGE_FLOAT;
    return costs->values + (integers ? costs->normalized : 0) +
           cost_of_data(costs, keys, count, size);
}

double kt_cost_times(const kt_costs *costs, const float *times, size_t count) {
    return costs->timeline + cost_of_data(costs, times, count, sizeof *times);
}
