/* Removes float noise from a translation. Baking leaves noise of the size of the whole model's last
 * bits, which is far more than the last bits of a value near 0. */
#include <assert.h>

#include "reduce/track/lossless.h"

/* How far a key is from what plays between two others. */
static double off_span(const kt_track *track, uint32_t first, uint32_t last, uint32_t key) {
    const float *times = track->times;
    const double u = track->interpolation == KT_STEP ? 0
                                                     : ((double)times[key] - times[first]) /
                                                           ((double)times[last] - times[first]);
    const float *a = kt_key_value(track, first);
    const float *b = kt_key_value(track, last);
    const float *value = kt_key_value(track, key);
    double sum = 0;
    for (size_t c = 0; c < 3; c++) {
        const double off = ((double)a[c] - value[c]) + u * ((double)b[c] - a[c]);
        sum += off * off;
    }
    return sqrt(sum);
}

static bool is_near_zero(const kt_track *track, uint32_t key, double noise) {
    const float *v = kt_key_value(track, key);
    return (double)v[0] * v[0] + (double)v[1] * v[1] + (double)v[2] * v[2] <= noise * noise / 4;
}

static bool is_inside_run(const kt_track *track, uint32_t key, double noise) {
    return is_near_zero(track, key, noise) && is_near_zero(track, key - 1, noise) &&
           is_near_zero(track, key + 1, noise);
}

/* Lists the keys that stay from `first` to before `last`, and returns how many. If all lie on one
 * line, only the first does. Else each run near 0 keeps its ends, provided that a key which stays
 * is off the line: a second run must not find the line after all. */
static uint32_t keep_between(const kt_track *track, uint32_t first, uint32_t last, double noise,
                             uint32_t *kept) {
    bool straight = true;
    bool moves = false;
    for (uint32_t key = first + 1; key < last && !moves; key++) {
        if (off_span(track, first, last, key) > noise) {
            straight = false;
            moves = !is_inside_run(track, key, noise);
        }
    }
    uint32_t count = 0;
    kept[count++] = first;
    for (uint32_t key = first + 1; key < last && !straight; key++) {
        if (!moves || !is_inside_run(track, key, noise)) {
            kept[count++] = key;
        }
    }
    return count;
}

bool kt_lossless_denoise(kt_arena *arena, const kt_track *original, double noise,
                         kt_track *result) {
    if (!(noise > 0) || original->frozen || result->count < 3 ||
        original->interpolation == KT_CUBIC) {
        return true;
    }
    assert(original->path == KT_PATH_TRANSLATION);
    uint32_t *kept = kt_alloc(arena, result->count, sizeof *kept);
    if (!kept) {
        return false;
    }
    uint32_t count = 0;
    for (uint32_t first = 0, pin = 0; first + 1 < result->count; pin++) {
        const uint32_t last = pin < original->pinned_count
                                  ? kt_track_find(result, original->times[original->pinned[pin]])
                                  : result->count - 1;
        count += last > first ? keep_between(result, first, last, noise, kept + count) : 0;
        first = last;
    }
    kept[count++] = result->count - 1;
    const bool made = kt_keys_select(arena, result, kept, count, result);
    kt_release(arena, kept);
    return made;
}
