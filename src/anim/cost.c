/* Estimates of what keys take once meshoptimizer's codec and gzip have packed them. */
#include "anim/cost.h"

/* The codec takes the differences between neighbouring items, byte by byte, in groups of this many.
 * A group of zeros is free. */
enum { GROUP = 16 };

float kt_cost_step(int32_t step) {
    /* 0.6 + 1.15 log2(1 + 2 |delta|) fits what gzip makes of the codec's output. */
    static const float near[] = {0.9F, 2.42F, 3.27F, 3.83F, 4.25F, 4.58F, 4.86F, 5.09F};
    const int32_t size = step < 0 ? -step : step;
    if (size < 8) {
        return near[size];
    }
    if (size < 32) {
        return size < 16 ? 4.5F + 0.125F * (float)size : 5.5F + 0.0625F * (float)size;
    }
    return size < 128 ? 7.1F + 0.0125F * (float)size : 9;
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
            float group = 0;
            unsigned any = 0;
            for (size_t at = first * size + byte; at < end * size; at += size) {
                const uint8_t delta = (uint8_t)(bytes[at] - bytes[at - size]);
                group += kt_cost_step((int8_t)delta);
                any |= delta;
            }
            bits += any ? group : 0;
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
