/* Collects the timelines in use, and lists those that one more track could take. */
#include "reduce/track/timelines.h"

#include <string.h>

static const uint32_t STRIDES[] = {1, 2, 4, 8, 16};
#define STRIDE_COUNT (sizeof STRIDES / sizeof *STRIDES)

bool kt_timelines_have(const kt_shared_timelines *shared, const uint32_t *at, uint32_t count) {
    bool found = count < 3;
    for (size_t i = 0; i < shared->count && !found; i++) {
        found =
            shared->lines[i].count == count && !memcmp(shared->lines[i].at, at, count * sizeof *at);
    }
    return found;
}

void kt_timeline_locate(kt_sample_times samples, const kt_track *track, uint32_t *at) {
    for (uint32_t k = 0, s = 0; k < track->count; k++) {
        while (s + 1 < samples.count && samples.times[s] < track->times[k]) {
            s++;
        }
        at[k] = s;
    }
}

bool kt_timelines_add_track(kt_shared_timelines *shared, kt_sample_times samples,
                            const kt_track *track) {
    if (shared->count == KT_MOST_SHARED_TIMELINES) {
        return true;
    }
    uint32_t *at = kt_alloc(shared->arena, track->count, sizeof *at);
    if (!at) {
        return false;
    }
    kt_timeline_locate(samples, track, at);
    if (kt_timelines_have(shared, at, track->count)) {
        kt_release(shared->arena, at);
        return true;
    }
    size_t place = shared->count++;
    for (; place > 0 && shared->lines[place - 1].count > track->count; place--) {
        shared->lines[place] = shared->lines[place - 1];
    }
    shared->lines[place] = (kt_timeline){at, track->count};
    return true;
}

size_t kt_timelines_option_count(const kt_shared_timelines *shared) {
    return STRIDE_COUNT + shared->count;
}

/* Whether the samples start and end with the original, are no more, and hold its pinned keys. */
static bool suits(const kt_fitter *fitter, const kt_candidate_track *fit) {
    const uint32_t *keys = fitter->key_samples;
    if (fit->count > fitter->key_count || fit->at[0] != keys[0] ||
        fit->at[fit->count - 1] != keys[fitter->key_count - 1]) {
        return false;
    }
    for (uint32_t pin = 0, k = 0; pin < fitter->track->pinned_count; pin++) {
        const uint32_t key = fitter->track->pinned[pin] - fitter->first_key;
        while (key < fitter->key_count && fit->at[k] < keys[key]) {
            k++;
        }
        if (key < fitter->key_count && fit->at[k] != keys[key]) {
            return false;
        }
    }
    return true;
}

bool kt_timelines_option(const kt_shared_timelines *shared, const kt_fitter *fitter, size_t option,
                         kt_candidate_track *fit) {
    /* A sparse timeline that passes in one window of a long clip would fail in another. */
    if (option > 0 && fitter->seamed) {
        return false;
    }
    if (option >= STRIDE_COUNT) {
        const kt_timeline *line = &shared->lines[option - STRIDE_COUNT];
        fit->count = line->count;
        memcpy(fit->at, line->at, line->count * sizeof *line->at);
        return suits(fitter, fit) && fit->count < fitter->key_count;
    }
    fit->count = 0;
    for (uint32_t key = 0; key + 1 < fitter->key_count; key += STRIDES[option]) {
        fit->at[fit->count++] = fitter->key_samples[key];
    }
    fit->at[fit->count++] = fitter->key_samples[fitter->key_count - 1];
    return option == 0 || (!kt_timelines_have(shared, fit->at, fit->count) && suits(fitter, fit));
}
