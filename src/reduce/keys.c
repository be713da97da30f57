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

static bool gather_values(kt_arena *arena, const kt_track *track, const uint32_t *keys,
                          kt_track *made) {
    made->values =
        gather(arena, track->values, kt_key_floats(track) * sizeof(float), keys, made->count);
    made->stored = track->stored == track->values
                       ? made->values
                       : gather(arena, track->stored, track->key_size, keys, made->count);
    return made->values && made->stored;
}

bool kt_keys_select_times(kt_arena *arena, const kt_track *track, const uint32_t *keys,
                          uint32_t count, kt_track *result) {
    *result = *track;
    if (count == track->count) {
        return true;
    }
    result->count = count;
    result->pinned = NULL;
    result->pinned_count = 0;
    result->stored = result->values = NULL;
    result->times = gather(arena, track->times, sizeof(float), keys, count);
    return result->times;
}

bool kt_keys_select(kt_arena *arena, const kt_track *track, const uint32_t *keys, uint32_t count,
                    kt_track *result) {
    kt_track made;
    if (!kt_keys_select_times(arena, track, keys, count, &made) ||
        (count != track->count && !gather_values(arena, track, keys, &made))) {
        return false;
    }
    *result = made;
    return true;
}

bool kt_keys_complete(kt_arena *arena, const kt_track *track, kt_track *result) {
    if (result->values) {
        return true;
    }
    uint32_t *keys = kt_alloc(arena, result->count, sizeof *keys);
    for (uint32_t k = 0, key = 0; keys && k < result->count; key++) {
        keys[k] = key;
        k += track->times[key] == result->times[k];
    }
    const bool done = keys && gather_values(arena, track, keys, result);
    kt_release(arena, keys);
    return done;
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
