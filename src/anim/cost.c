/* Estimates of what keys take once meshoptimizer's codec and gzip have packed them. */
#include "anim/cost.h"

/* The codec takes the differences between neighbouring items, byte by byte, in groups of this many.
 * A group of zeros is free. */
enum { GROUP = 16 };

/* By the size of a step, in eighths of a bit: about 0.6 + 1.15 log2(1 + 2 size), which fits what
 * gzip makes of the codec's output. */
const uint8_t kt_step_eighths[129] = {
    7,  19, 26, 30, 34, 36, 38, 40, 44, 45, 46, 47, 48, 49, 50, 51, 52, 52, 53, 53, 54, 54,
    55, 55, 56, 56, 57, 57, 58, 58, 59, 59, 60, 60, 60, 60, 60, 60, 60, 60, 61, 61, 61, 61,
    61, 61, 61, 61, 61, 61, 62, 62, 62, 62, 62, 62, 62, 62, 62, 62, 63, 63, 63, 63, 63, 63,
    63, 63, 63, 63, 64, 64, 64, 64, 64, 64, 64, 64, 64, 64, 65, 65, 65, 65, 65, 65, 65, 65,
    65, 65, 66, 66, 66, 66, 66, 66, 66, 66, 66, 66, 67, 67, 67, 67, 67, 67, 67, 67, 67, 67,
    68, 68, 68, 68, 68, 68, 68, 68, 68, 68, 69, 69, 69, 69, 69, 69, 69, 69, 72};

static double cost_of_data(const kt_costs *costs, const void *items, size_t count, size_t size) {
    if (!costs->compressed || !count) {
        return (double)count * (double)size;
    }
    const uint8_t *bytes = items;
    size_t eighths = 48 * size; /* the first item follows another track's last */
    for (size_t first = 1; first < count; first += GROUP) {
        const size_t length = count - first < GROUP ? count - first : GROUP;
        for (size_t byte = 0; byte < size; byte++) {
            const uint8_t *at = bytes + (first - 1) * size + byte;
            size_t group = 0;
            for (const uint8_t *last = at + length * size; at != last; at += size) {
                group += kt_step_eighths[abs((int8_t)(at[size] - at[0]))];
            }
            eighths += group > length * kt_step_eighths[0] ? group : 0;
        }
    }
    return (double)eighths / 64;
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
