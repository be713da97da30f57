#include "reduce/pool.h"

#include <string.h>

static const uint32_t STRIDES[] = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32};
#define STRIDE_COUNT (sizeof STRIDES / sizeof *STRIDES)

bool kt_shared_timelines_has(const kt_shared_timelines *pool, const uint32_t *at, uint32_t count) {
    bool found = count < 3;
    for (size_t i = 0; i < pool->count && !found; i++) {
        found = pool->lines[i].count == count && !memcmp(pool->lines[i].at, at, count * sizeof *at);
    }
    return found;
}

bool kt_shared_timelines_add(kt_shared_timelines *pool, const uint32_t *at, uint32_t count) {
    if (pool->count == KT_MOST_SHARED_TIMELINES || kt_shared_timelines_has(pool, at, count)) {
        return true;
    }
    const uint32_t *copy = kt_copy(pool->arena, at, count, sizeof *at);
    if (!copy) {
        return false;
    }
    size_t place = pool->count++;
    for (; place > 0 && pool->lines[place - 1].count > count; place--) {
        pool->lines[place] = pool->lines[place - 1];
    }
    pool->lines[place] = (kt_timeline){copy, count};
    return true;
}

size_t kt_shared_timelines_offers(const kt_shared_timelines *pool) {
    return STRIDE_COUNT + pool->count;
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

bool kt_shared_timelines_offer(const kt_shared_timelines *pool, const kt_fitter *fitter,
                               size_t offer, kt_candidate_track *fit) {
    /* A sparse timeline that passes in one window of a long clip would fail in another. */
    if (offer > 0 && fitter->seamed) {
        return false;
    }
    if (offer >= STRIDE_COUNT) {
        const kt_timeline *line = &pool->lines[offer - STRIDE_COUNT];
        fit->count = line->count;
        memcpy(fit->at, line->at, line->count * sizeof *line->at);
        return suits(fitter, fit) && fit->count < fitter->key_count;
    }
    fit->count = 0;
    for (uint32_t key = 0; key + 1 < fitter->key_count; key += STRIDES[offer]) {
        fit->at[fit->count++] = fitter->key_samples[key];
    }
    fit->at[fit->count++] = fitter->key_samples[fitter->key_count - 1];
    return offer == 0 ||
           (!kt_shared_timelines_has(pool, fit->at, fit->count) && suits(fitter, fit));
}
