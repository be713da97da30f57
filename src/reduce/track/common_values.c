/* Sorts constants into the cells of a grid. The first to reach a cell gives its value to the rest,
 * so a constant that is alone in its cell keeps its bits. */
#include "reduce/track/common_values.h"

#include <math.h>
#include <stdlib.h>

#include "base/hash.h"
#include "reduce/track/analyze.h"

/* A cell is 2^-CELL_BITS of a value's size. Larger cells join more constants, but more of them then
 * lie too far from the common value to take it. */
enum { CELL_BITS = 12 };

typedef struct kt_common_value {
    uint64_t cell;
    size_t order;
    const float *value;
    uint32_t width;
} common_value;

/* Round numbers lie in the middle of a cell, and powers of two well within one size. */
static double cell_size(const kt_track *track, const float *value) {
    float largest = 0;
    for (size_t c = 0; c < track->width; c++) {
        largest = fmaxf(largest, fabsf(value[c]));
    }
    int exponent = 0;
    (void)frexp(largest * 1.3, &exponent);
    return ldexp(1, exponent - CELL_BITS);
}

static uint64_t cell_of(const kt_track *track, const float *value) {
    const double size = cell_size(track, value);
    uint64_t hash = kt_hash(track->path, &size, sizeof size);
    for (size_t c = 0; c < track->width; c++) {
        const int32_t index = (int32_t)floor(value[c] / size + 0.5);
        hash = kt_hash(hash, &index, sizeof index);
    }
    return hash;
}

static int compare_cells(const void *left, const void *right) {
    const common_value *a = left;
    const common_value *b = right;
    return (a->cell > b->cell) - (a->cell < b->cell);
}

static int compare_values(const void *left, const void *right) {
    const common_value *a = left;
    const common_value *b = right;
    return a->cell != b->cell ? compare_cells(a, b) : (a->order > b->order) - (a->order < b->order);
}

bool kt_common_values_find(kt_arena *arena, const kt_track *tracks, size_t count,
                           kt_common_values *common) {
    common_value *items = kt_alloc(arena, count, sizeof *items);
    if (!items) {
        return false;
    }
    size_t found = 0;
    for (const kt_track *track = tracks; track != tracks + count; track++) {
        if (track->frozen || !track->count || track->node == KT_NO_NODE) {
            continue;
        }
        const float *value = kt_key_value(track, 0);
        const double size = cell_size(track, value);
        if (kt_analyze_distance(track, value, size) <= size) {
            items[found] = (common_value){cell_of(track, value), found, value, track->width};
            found++;
        }
    }
    qsort(items, found, sizeof *items, compare_values);
    *common = (kt_common_values){items, 0};
    for (size_t i = 0; i < found; i++) {
        if (!i || items[i].cell != items[common->count - 1].cell) {
            items[common->count++] = items[i];
        }
    }
    return true;
}

const float *kt_common_value_of(const kt_common_values *common, const kt_track *track,
                                const float *value) {
    const common_value wanted = {.cell = cell_of(track, value)};
    const common_value *found =
        common->count ? bsearch(&wanted, common->items, common->count, sizeof wanted, compare_cells)
                      : NULL;
    return found && found->width == track->width ? found->value : value;
}
