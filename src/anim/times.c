/* Merging the key times of many tracks, and subdividing them into sample times. */
#include "anim/times.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "base/simd.h"

enum { MOST_CUTS = 256 }; /* of one interval: bounds the work that two far keys can ask for */

static kt_sample_times merge_two(kt_arena *arena, kt_sample_times a, kt_sample_times b) {
    float *times = kt_alloc(arena, a.count + b.count, sizeof *times);
    size_t count = 0;
    for (size_t i = 0, j = 0; i < a.count || j < b.count;) {
        const bool from_a = j == b.count || (i < a.count && a.times[i] <= b.times[j]);
        const float time = from_a ? a.times[i++] : b.times[j++];
        if (!count || time > times[count - 1]) {
            times[count++] = time;
        }
    }
    return (kt_sample_times){times, count};
}

static bool contains(kt_sample_times whole, kt_sample_times part) {
    if (part.times == whole.times || !memcmp(part.times, whole.times, part.count * sizeof(float))) {
        return true;
    }
    for (size_t i = 0, at = 0; i < part.count; i++, at++) {
        const bool next = at < whole.count && whole.times[at] == part.times[i];
        at = next ? at : kt_sample_times_find(whole, part.times[i]);
        if (at == whole.count || whole.times[at] != part.times[i]) {
            return false;
        }
    }
    return true;
}

/* In a baked clip the longest run has every time. Returns how many runs are left. */
static size_t drop_contained(kt_sample_times *runs, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (runs[i].count > runs[0].count) {
            const kt_sample_times shorter = runs[0];
            runs[0] = runs[i];
            runs[i] = shorter;
        }
    }
    size_t left = count ? 1 : 0;
    for (size_t i = 1; i < count; i++) {
        runs[left] = runs[i];
        left += runs[i].count && !contains(runs[0], runs[i]);
    }
    return left;
}

void kt_sample_times_merge(kt_arena *arena, kt_sample_times *runs, size_t count,
                           kt_sample_times *merged) {
    count = drop_contained(runs, count);
    /* Pairwise, so that no time is copied more than log(count) times. */
    kt_arena *scratch = kt_scratch(arena);
    for (size_t step = 1; step < count; step *= 2) {
        for (size_t i = 0; i + step < count; i += 2 * step) {
            runs[i] = merge_two(scratch, runs[i], runs[i + step]);
        }
    }
    *merged = merge_two(arena, count ? runs[0] : (kt_sample_times){0}, (kt_sample_times){0});
    kt_scratch_free(scratch);
}

static kt_sample_times padded(float *times, size_t count) {
    for (size_t i = count; i < kt_padded(count); i++) {
        times[i] = count ? times[count - 1] : 0;
    }
    return (kt_sample_times){times, count};
}

kt_sample_times kt_sample_times_pad(kt_arena *arena, kt_sample_times samples) {
    float *times = kt_alloc(arena, kt_padded(samples.count), sizeof *times);
    for (size_t i = 0; i < samples.count; i++) {
        times[i] = samples.times[i];
    }
    return padded(times, samples.count);
}

static uint32_t cuts_after(kt_sample_times keys, size_t i, uint32_t parts) {
    if (i + 1 == keys.count) {
        return 1;
    }
    const double interval = (double)keys.times[i + 1] - keys.times[i];
    if (interval <= 1e-3) {
        return interval >= 1e-5;
    }
    return (uint32_t)fmin(MOST_CUTS, fmax(parts, ceil(interval * 30 - 0.01)));
}

size_t kt_sample_times_count_cut(kt_sample_times keys, uint32_t parts) {
    assert(parts > 0);
    uint64_t count = 0;
    for (size_t i = 0; i < keys.count; i++) {
        count += cuts_after(keys, i, parts);
    }
    return count < SIZE_MAX / 8 ? (size_t)count : SIZE_MAX / 8;
}

void kt_sample_times_cut(kt_arena *arena, kt_sample_times keys, uint32_t parts,
                         kt_sample_times *cut) {
    const size_t room = kt_padded(kt_sample_times_count_cut(keys, parts));
    float *times = kt_alloc(arena, room, sizeof *times);
    size_t count = 0;
    for (size_t i = 0; i < keys.count; i++) {
        const uint32_t cuts = cuts_after(keys, i, parts);
        const double interval = cuts > 1 ? (double)keys.times[i + 1] - keys.times[i] : 0;
        for (uint32_t c = 0; c < cuts; c++) {
            times[count++] = (float)(keys.times[i] + interval * c / cuts);
        }
    }
    *cut = padded(times, count);
}

size_t kt_sample_times_find(kt_sample_times samples, float time) {
    size_t low = 0;
    for (size_t high = samples.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (samples.times[middle] < time) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}
