#include "reduce/keys.h"

#include <string.h>

/* Copies runs of neighbouring items at once. */
static void *gather(kt_arena *arena, const void *items, size_t size, const uint32_t *keys,
                    uint32_t count) {
    char *copy = kt_alloc(arena, count, size);
    for (uint32_t k = 0, end = 0; copy && k < count; k = end) {
        for (end = k + 1; end < count && keys[end] == keys[end - 1] + 1;) {
            end++;
        }
        memcpy(copy + k * size, (const char *)items + keys[k] * size, (end - k) * size);
    }
    return copy;
}

bool kt_keys_select(kt_arena *arena, const kt_track *track, const uint32_t *keys, uint32_t count,
                    kt_track *result) {
    kt_track made = *track;
    if (count != track->count) {
        made.count = count;
        made.pinned = NULL;
        made.pinned_count = 0;
        made.times = gather(arena, track->times, sizeof(float), keys, count);
        made.values =
            gather(arena, track->values, kt_key_floats(track) * sizeof(float), keys, count);
        made.stored = track->stored == track->values
                          ? made.values
                          : gather(arena, track->stored, track->key_size, keys, count);
        if (!made.times || !made.values || !made.stored) {
            return false;
        }
    }
    *result = made;
    return true;
}

uint32_t kt_keys_reach(uint32_t first, uint32_t guess, uint32_t limit, kt_span_test test,
                       void *context) {
    uint32_t reached = first + 1;
    uint32_t missed = limit + 1;
    uint32_t next = guess > reached ? guess : reached + 1;
    for (uint32_t step = 1; reached + 1 < missed; step *= 2) {
        next = next < limit ? next : limit;
        if (test(context, first, next)) {
            reached = next;
        } else {
            missed = next;
        }
        const uint32_t half = (missed - reached) / 2;
        next = missed > limit || step < half ? reached + step : reached + half;
        step = step < UINT32_MAX / 4 ? step : UINT32_MAX / 4;
    }
    return reached;
}
