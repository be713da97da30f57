#include "reduce/lossless.h"

#include <string.h>

#include "reduce/bends.h"
#include "reduce/keys.h"

/* Passes repeat until one removes nothing, and their errors can add up. Beyond this many roundings
 * the track is left alone. */
#define DRIFT 4

enum { MOST_PASSES = 32 };

typedef struct pass {
    kt_rounding rounding;
    uint32_t *kept; /* also the rounding's keys, after the first pass */
    uint32_t count;
    /* By index: the next key is known to be needed. It is a bend, or the last pass found it needed
     * and then kept the one after it too, so that this pass would find the same. */
    bool *tried;
} pass;

static void keep(pass *self, uint32_t index, bool next_stays) {
    if (self->count && !next_stays) {
        self->tried[self->count - 1] = false;
    }
    self->tried[self->count] = next_stays;
    self->kept[self->count++] = kt_rounding_key(&self->rounding, index);
}

/* Keeps the keys from `first` on for as long as their next is known to be needed, up to `limit`.
 * Returns where that ends. */
static uint32_t keep_tried(pass *self, uint32_t first, uint32_t limit) {
    const bool *stop = memchr(self->tried + first, false, limit - first);
    const uint32_t count = stop ? (uint32_t)(stop - self->tried) - first : limit - first;
    uint32_t *kept = self->kept + self->count;
    if (self->rounding.keys) {
        memmove(kept, self->kept + first, count * sizeof *kept);
    } else {
        for (uint32_t k = 0; k < count; k++) {
            kept[k] = first + k;
        }
    }
    memset(self->tried + self->count, true, count);
    self->count += count;
    return first + count;
}

/* Whether the track's keys from `first` to `last` have the same bits, and nothing moves between. */
static bool repeats(const kt_track *track, uint32_t first, uint32_t last) {
    return track->interpolation != KT_CUBIC &&
           memcmp(kt_key_value(track, first), kt_key_value(track, first + 1),
                  (size_t)(last - first) * track->width * sizeof(float)) == 0;
}

/* Between two keys that must stay. Keys are written behind where they are read. */
static void run_between(pass *self, uint32_t first, uint32_t limit) {
    /* Most tracks that lose anything lose everything, which one test settles. */
    const bool fresh = !self->rounding.keys;
    if (limit > first + 1 && ((fresh && repeats(self->rounding.track, first, limit)) ||
                              kt_rounding_spans(&self->rounding, first, limit))) {
        keep(self, first, false);
        return;
    }
    if (fresh) {
        memset(self->tried + first, false, limit - first);
        KT_DISPATCH(kt_mark_bends)(&self->rounding, first, limit, self->tried);
    }
    while (first < limit) {
        if (self->tried[first]) {
            first = keep_tried(self, first, limit);
        } else {
            const uint32_t last =
                kt_keys_reach(first, 0, limit, kt_rounding_spans, &self->rounding);
            keep(self, first, last == first + 1);
            first = last;
        }
    }
}

static void run_pass(pass *self) {
    const kt_track *track = self->rounding.track;
    const uint32_t last = self->count - 1;
    self->count = 0;
    for (uint32_t first = 0, pin = 0; first < last;) {
        while (pin < track->pinned_count &&
               track->pinned[pin] <= kt_rounding_key(&self->rounding, first)) {
            pin++;
        }
        uint32_t limit = pin < track->pinned_count ? first + 1 : last;
        while (limit < last && kt_rounding_key(&self->rounding, limit) < track->pinned[pin]) {
            limit++;
        }
        run_between(self, first, limit);
        first = limit;
    }
    keep(self, last, true);
    self->rounding.keys = self->kept;
}

static bool drifted(const kt_track *track, const uint32_t *kept, uint32_t count) {
    kt_rounding rounding = kt_rounding_of(track, DRIFT);
    for (uint32_t k = 0; k + 1 < count; k++) {
        if (kept[k + 1] > kept[k] + 1 && !kt_rounding_spans(&rounding, kept[k], kept[k + 1])) {
            return true;
        }
    }
    return false;
}

bool kt_lossless_trim(kt_arena *arena, const kt_track *track, kt_track *result) {
    *result = *track;
    if (track->frozen || track->count < 3) {
        return true;
    }
    uint32_t *kept = kt_alloc(arena, track->count, sizeof *kept + sizeof(bool));
    if (!kept) {
        return false;
    }
    pass self = {kt_rounding_of(track, 1), kept, track->count, (bool *)(kept + track->count)};
    int passes = 0;
    for (uint32_t before = 0; self.count != before && passes < MOST_PASSES; passes++) {
        before = self.count;
        run_pass(&self);
    }
    /* Each pass but the last, which removed nothing, adds at most one rounding. */
    const bool sound =
        passes - 1 <= DRIFT || (passes < MOST_PASSES && !drifted(track, kept, self.count));
    const bool made = !sound || kt_keys_select(arena, track, kept, self.count, result);
    kt_release(arena, kept);
    return made;
}

bool kt_lossless_holds(const kt_track *track, const float *value) {
    for (size_t key = 0; track->interpolation == KT_CUBIC && key < track->count; key++) {
        const float *in = track->values + key * kt_key_floats(track);
        const float *out = in + 2 * (size_t)track->width;
        for (uint32_t c = 0; c < track->width; c++) {
            if ((key > 0 && in[c] != 0) || (key + 1 < track->count && out[c] != 0)) {
                return false;
            }
        }
    }
    const kt_rounding rounding = kt_rounding_of(track, 1);
    return kt_rounding_holds(&rounding, value);
}
