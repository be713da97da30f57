/* Estimates of what keys take once meshoptimizer's codec and gzip, or a packed stream's coder, have
 * compressed them. */
#include "anim/cost.h"

#include <math.h>

#include "base/quad.h"
#include "pack/decoder/unpack.h"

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

/* In a packed stream, the bits that say how a column is predicted; and those of a timeline, of a
 * gap in it like the one before, and of any other. */
enum { COLUMN_BITS = 6, TIMELINE_BITS = 8, STEADY_GAP_BITS = 1, GAP_BITS = 4 };

/* The bits of codes that are so far from their predictions, on the curve of kt_step_eighths. A
 * float's bits are nearly its logarithm. */
static kt_quad bits_of_misses(kt_quad misses) {
    const kt_quad sizes = 1 + 2 * kt_quad_abs(misses);
    return 0.6F + 1.15F * (__builtin_convertvector((kt_quad_bits)sizes, kt_quad) * 0x1p-23F - 127);
}

/* The stream predicts a code from the slopes before it. Four sets of weights stand for all of
 * its. */
static float bits_of_column(const kt_track *track, size_t component) {
    const kt_quad lasts = {0, 0.75F, 1.125F, 1.75F};
    const kt_quad befores = {0, 0, -0.375F, -0.875F};
    const kt_grid_code *number = (const kt_grid_code *)track->stored + component;
    const float first = bits_of_misses((kt_quad){(float)number->code})[0];
    kt_quad bits = {0};
    float slopes[2] = {0};
    bool changes = false;
    for (size_t key = 1; key < track->count; key++, number += track->width) {
        const kt_grid_code *next = number + track->width;
        /* Where the precision changes, at a seam, any choice costs about the same. */
        const float rise =
            next->precision == number->precision ? (float)(next->code - number->code) : 0;
        const float gap = track->times[key] - track->times[key - 1];
        bits += bits_of_misses(rise - gap * (lasts * slopes[0] + befores * slopes[1]));
        slopes[1] = slopes[0];
        slopes[0] = rise / gap;
        changes |= rise != 0;
    }
    const float least = fminf(fminf(bits[0], bits[1]), fminf(bits[2], bits[3]));
    return first + (changes ? COLUMN_BITS + least : 0);
}

double kt_cost_values(const kt_costs *costs, const kt_track *track) {
    if (track->storage == KT_STORAGE_GRID) {
        double bits = 0;
        for (size_t c = 0; c < track->width; c++) {
            bits += bits_of_column(track, c);
        }
        return bits / 8;
    }
    const bool integers = kt_storage_played(track->storage) != KT_STORAGE_FLOAT;
    return costs->values + (integers ? costs->normalized : 0) +
           cost_of_data(costs, track->stored, track->count, track->key_size);
}

double kt_cost_times(const kt_costs *costs, const float *times, size_t count) {
    if (!costs->packed) {
        return costs->timeline + cost_of_data(costs, times, count, sizeof *times);
    }
    double bits = TIMELINE_BITS;
    for (size_t key = 2; key < count; key++) {
        const float gap = times[key] - times[key - 1];
        bits += fabsf(gap - (times[key - 1] - times[key - 2])) < 0.01F * gap ? STEADY_GAP_BITS
                                                                             : GAP_BITS;
    }
    return bits / 8;
}
