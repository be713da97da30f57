/* Tests spans against the keys that they would replace, and removes keys in passes until none
 * goes. */
#include "reduce/track/lossless.h"

#include <assert.h>
#include <string.h>

/* Copies runs of neighbouring items at once. */
static void *gather(kt_arena *arena, const void *items, size_t size, const uint32_t *keys,
                    uint32_t count) {
    char *copy = kt_alloc(arena, count, size);
    for (uint32_t k = 0, end = 0; k < count; k = end) {
        for (end = k + 1; end < count && keys[end] == keys[end - 1] + 1;) {
            end++;
        }
        memcpy(copy + k * size, (const char *)items + keys[k] * size, (end - k) * size);
    }
    return copy;
}

kt_track kt_keys_select(kt_arena *arena, const kt_track *track, const uint32_t *keys,
                        uint32_t count) {
    assert(count <= track->count && (!count || keys[count - 1] < track->count));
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
    }
    return made;
}

uint32_t kt_keys_reach(uint32_t first, uint32_t guess, uint32_t limit, kt_span_test test,
                       void *context) {
    assert(first < limit);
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

/* Baking leaves noise in the last bits, so a pass takes a key as reproduced within this share of
 * the span's size. There is no absolute epsilon: a tiny model's motion is as real as any. */
#define LAST_BITS 0x1p-21F
/* Passes repeat until one removes nothing, and their errors can add up: to so many times that. */
#define DRIFT 4
/* The share of a track's noise that one pass may use. */
#define PASS_SHARE 0.5F

/* A span that is exact under slerp is not under nlerp. Up to this squared angle between its
 * quaternions, a turn of 4.5 degrees, it strays by 2 millionths of a radian there. */
#define WIDEST_NLERP_TURN 1.5e-3F

static kt_rounding rounding_of(const kt_reduce_settings *settings, const kt_track *track,
                               float passes, float part) {
    /* Weights and properties are promised a millionth, whatever the passes add up to. */
    const bool strict = track->path == KT_PATH_WEIGHTS || track->path == KT_PATH_PROPERTY;
    const float last_bits = (strict ? LAST_BITS / 2 : LAST_BITS) * passes;
    const kt_noise noise = kt_noise_of(settings->noises, track);
    return (kt_rounding){.track = track,
                         .noise = {fminf(last_bits, noise.share * part), noise.floor * part},
                         .ceiling = track->path == KT_PATH_WEIGHTS ? 1 : INFINITY,
                         .widest_turn = settings->slerp_only ? KT_WIDEST_TURN : WIDEST_NLERP_TURN,
                         .level_only = kt_settings_level_only(settings, track)};
}

kt_rounding kt_rounding_of(const kt_reduce_settings *settings, const kt_track *track) {
    return rounding_of(settings, track, 1, PASS_SHARE);
}

KT_INLINE float larger(float a, float b) {
    return a > b ? a : b;
}

KT_INLINE float room_between(const kt_rounding *self, const float *a, const float *b,
                             size_t width) {
    float largest = 0;
    for (size_t c = 0; c < width; c++) {
        largest = larger(largest, larger(fabsf(a[c]), fabsf(b[c])));
    }
    return larger(self->noise.floor,
                  self->noise.share * (largest < self->ceiling ? largest : self->ceiling));
}

/* A run of keys, and the span that is to replace it. */
typedef struct key_run {
    const float *a;
    const float *b;
    double start;
    double rate;
    uint32_t from;
    uint32_t to;
} key_run;

KT_INLINE bool line_meets(const kt_rounding *self, const key_run *span, size_t width, bool vector) {
    const kt_track *track = self->track;
    const double room = room_between(self, span->a, span->b, width);
    const float *values = kt_key_value(track, 0);
    const size_t step = kt_key_floats(track);
    for (uint32_t i = span->from; i < span->to; i++) {
        const uint32_t key = kt_rounding_key(self, i);
        const double u = (track->times[key] - span->start) * span->rate;
        const float *value = values + key * step;
        double sum = 0;
        bool strays = false;
        for (size_t c = 0; c < width; c++) {
            const double gap =
                ((double)span->a[c] - value[c]) + u * ((double)span->b[c] - span->a[c]);
            strays |= gap * gap > room * room;
            sum += gap * gap;
        }
        if (vector ? sum > room * room : strays) {
            return false;
        }
    }
    return true;
}

static bool arc_meets(const kt_rounding *self, const key_run *span) {
    const kt_arc arc = kt_arc_between(span->a, span->b);
    bool strays = arc.angle2 > self->widest_turn;
    for (uint32_t i = span->from; i < span->to && !strays; i++) {
        const uint32_t key = kt_rounding_key(self, i);
        const float *value = kt_key_value(self->track, key);
        double q[4];
        kt_arc_at(&arc, (self->track->times[key] - span->start) * span->rate, q);
        /* Only the direction plays, so the arc's point takes the key's length and sign. */
        const double along =
            (q[0] * value[0] + q[1] * value[1]) + (q[2] * value[2] + q[3] * value[3]);
        double gap2 = 0;
        for (int c = 0; c < 4; c++) {
            gap2 += (q[c] * along - value[c]) * (q[c] * along - value[c]);
        }
        strays = !(gap2 <= (double)self->noise.share * self->noise.share * along * along);
    }
    return !strays;
}

KT_INLINE bool meets(const kt_rounding *self, const key_run *span) {
    if (self->track->path == KT_PATH_ROTATION) {
        return arc_meets(self, span);
    }
    if (self->track->path == KT_PATH_TRANSLATION) {
        return line_meets(self, span, 3, true);
    }
    return self->track->width == 3 ? line_meets(self, span, 3, false)
                                   : line_meets(self, span, self->track->width, false);
}

/* Two cubics that meet at four places are the same, so three more in each old span decide. */
static bool cubic_meets(const kt_rounding *self, uint32_t first, uint32_t last, uint32_t from,
                        uint32_t to) {
    const kt_track *track = self->track;
    const float *ends[4] = {kt_key_value(track, first), kt_key_value(track, last),
                            kt_key_value(track, from), kt_key_value(track, to)};
    const double whole = (double)track->times[last] - track->times[first];
    const double part = (double)track->times[to] - track->times[from];
    /* Between those places, and over several components, the gap may be up to twice as large. */
    const double room = larger(room_between(self, ends[0], ends[1], track->width),
                               room_between(self, ends[2], ends[3], track->width)) /
                        2;
    bool strays = false;
    for (int third = 1; third <= 3 && !strays; third++) {
        const double u =
            ((double)track->times[from] - track->times[first] + part * third / 3) / whole;
        for (uint32_t c = 0; c < track->width; c++) {
            const double is = kt_cubic_at(ends[0] + c, ends[1] + c, track->width, whole, u);
            const double was =
                kt_cubic_at(ends[2] + c, ends[3] + c, track->width, part, third / 3.0);
            strays |= fabs(is - was) > room;
        }
    }
    return !strays;
}

bool kt_rounding_spans(void *rounding, uint32_t first, uint32_t last) {
    const kt_rounding *self = rounding;
    const kt_track *track = self->track;
    const uint32_t a = kt_rounding_key(self, first);
    const uint32_t b = track->interpolation == KT_STEP ? a : kt_rounding_key(self, last);
    const float *start = kt_key_value(track, a);
    if (self->level_only && !meets(self, &(key_run){start, start, 0, 0, first + 1, last + 1})) {
        return false;
    }
    if (track->interpolation == KT_CUBIC) {
        uint32_t i = first;
        while (i < last &&
               cubic_meets(self, a, b, kt_rounding_key(self, i), kt_rounding_key(self, i + 1))) {
            i++;
        }
        return i == last;
    }
    const double rate = a == b ? 0 : 1 / ((double)track->times[b] - track->times[a]);
    return meets(self, &(key_run){kt_key_value(track, a), kt_key_value(track, b), track->times[a],
                                  rate, first + 1, last});
}

enum { MOST_PASSES = 32 };

typedef struct pass {
    kt_rounding rounding;
    kt_noise at_once; /* for a span that replaces all between two keys that must stay */
    uint32_t *kept;   /* also the rounding's keys, after the first pass */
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
    kt_rounding whole = self->rounding;
    whole.noise = self->at_once;
    if (limit > first + 1 && ((fresh && repeats(self->rounding.track, first, limit)) ||
                              kt_rounding_spans(&whole, first, limit))) {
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

static bool drifted(kt_rounding rounding, const uint32_t *kept, uint32_t count) {
    for (uint32_t k = 0; k + 1 < count; k++) {
        if (kept[k + 1] > kept[k] + 1 && !kt_rounding_spans(&rounding, kept[k], kept[k + 1])) {
            return true;
        }
    }
    return false;
}

void kt_lossless_prepare(kt_arena *arena, const kt_rig *rig, const kt_clip *clips,
                         size_t clip_count, kt_reduce_settings *settings) {
    bool needed = settings->tolerance == 0;
    for (size_t c = 0; rig->clip_tolerances && c < clip_count; c++) {
        needed |= rig->clip_tolerances[c] == 0;
    }
    for (uint32_t node = 0; node < rig->node_count; node++) {
        needed |= rig->nodes[node].tolerance == 0;
    }
    /* A second run must find the same noise, though the first has dropped tracks. */
    const bool drops = settings->constants != KEYTRIM_CONSTANTS_TWO &&
                       settings->constants != KEYTRIM_CONSTANTS_ONE;
    settings->noises = needed ? kt_noise_find(arena, rig, clips, clip_count, drops) : NULL;
}

kt_track kt_lossless_reduce(kt_arena *arena, const kt_reduce_settings *settings,
                            const kt_track *track) {
    if (track->frozen || track->count < 3) {
        return *track;
    }
    uint32_t *kept = kt_alloc(arena, track->count, sizeof *kept + sizeof(bool));
    pass self = {kt_rounding_of(settings, track), rounding_of(settings, track, DRIFT, 1).noise,
                 kept, track->count, (bool *)(kept + track->count)};
    int passes = 0;
    for (uint32_t before = 0; self.count != before && passes < MOST_PASSES; passes++) {
        before = self.count;
        run_pass(&self);
    }
    /* The last pass removed nothing. A track that the others took too far is left alone. */
    const bool sound =
        passes <= 2 || (passes < MOST_PASSES &&
                        !drifted(rounding_of(settings, track, DRIFT, 1), kept, self.count));
    const kt_track made = sound ? kt_keys_select(arena, track, kept, self.count) : *track;
    kt_release(arena, kept);
    return made;
}

bool kt_rounding_holds(kt_rounding rounding, const float *value) {
    const kt_track *track = rounding.track;
    for (size_t key = 0; track->interpolation == KT_CUBIC && key < track->count; key++) {
        const float *in = track->values + key * kt_key_floats(track);
        const float *out = in + 2 * (size_t)track->width;
        for (uint32_t c = 0; c < track->width; c++) {
            if ((key > 0 && in[c] != 0) || (key + 1 < track->count && out[c] != 0)) {
                return false;
            }
        }
    }
    return meets(&rounding, &(key_run){value, value, 0, 0, 0, track->count});
}

bool kt_lossless_holds(const kt_track *track, const float *value) {
    return kt_rounding_holds(kt_rounding_of(&(kt_reduce_settings){0}, track), value);
}

bool kt_lossless_replaces(const kt_reduce_settings *settings, const kt_track *original,
                          const float *value) {
    return kt_rounding_holds(rounding_of(settings, original, DRIFT, 1), value);
}
