#include "reduce/lossless.h"

#include "anim/arc.h"
#include "reduce/keys.h"

/* Baking leaves noise in the last bits, so a key counts as reproduced within this share of its
 * largest component. There is no absolute epsilon: a tiny model's motion is as real as any. */
#define ROUNDING 0x1p-21
/* Passes repeat until one removes nothing, and their errors can add up. Beyond this many roundings
 * the track is left alone. */
#define DRIFT 4
/* A span that is exact under slerp is not under nlerp. It may stray this many radians there, which
 * allows turns of about 4.5 degrees. */
#define NLERP_ROUNDING 2e-6

enum { MOST_PASSES = 32 };

typedef struct pass {
    const kt_track *track;
    const uint32_t *keys; /* those still there; NULL for all */
    double share;
    double ceiling; /* larger components earn no more room */
} pass;

static pass pass_over(const kt_track *track, double roundings) {
    /* Weights and properties are promised a millionth, with the drift. */
    const bool strict = track->path == KT_PATH_WEIGHTS || track->path == KT_PATH_PROPERTY;
    return (pass){.track = track,
                  .share = roundings * (strict ? ROUNDING / 2 : ROUNDING),
                  .ceiling = track->path == KT_PATH_WEIGHTS ? 1 : INFINITY};
}

static inline uint32_t key_at(const pass *self, uint32_t index) {
    return self->keys ? self->keys[index] : index;
}

static inline double larger(double a, double b) {
    return a > b ? a : b;
}

static inline bool is_rounding(const pass *self, double gap, double largest) {
    return gap <= self->share * (largest < self->ceiling ? largest : self->ceiling);
}

static inline bool line_meets(const pass *self, const float *a, const float *b, double u,
                              const float *value) {
    double gap = 0;
    double largest = 0;
    for (uint32_t c = 0; c < self->track->width; c++) {
        gap = larger(gap, fabs(a[c] + u * ((double)b[c] - a[c]) - value[c]));
        largest = larger(largest, fabsf(value[c]));
    }
    return is_rounding(self, gap, largest);
}

static inline bool arc_meets(const pass *self, const kt_arc *arc, double u, const float *value) {
    /* Arcs here are so short that two terms of the sine are exact. */
    const double v = 1 - u;
    const double from = v * (1 + (1 - v * v) * arc->angle2 * (1.0 / 6));
    const double to = u * (1 + (1 - u * u) * arc->angle2 * (1.0 / 6));
    double q[4];
    double along = 0;
    double length2 = 0;
    for (int c = 0; c < 4; c++) {
        q[c] = from * arc->from[c] + to * arc->to[c];
        along += q[c] * value[c];
        length2 += q[c] * q[c];
    }
    /* Only the direction plays, so bring the arc's point to the key's length and sign. */
    along *= 2 - length2;
    double gap = 0;
    double largest = 0;
    for (int c = 0; c < 4; c++) {
        gap = larger(gap, fabs(q[c] * along - value[c]));
        largest = larger(largest, fabsf(value[c]));
    }
    return is_rounding(self, gap, largest);
}

/* Two cubics that meet at four places are the same, so three places in each piece decide. */
static bool cubic_meets(const pass *self, uint32_t first, uint32_t last, uint32_t from,
                        uint32_t to) {
    const kt_track *track = self->track;
    const double whole = (double)track->times[last] - track->times[first];
    const double piece = (double)track->times[to] - track->times[from];
    for (int third = 1; third <= 3; third++) {
        const double u =
            ((double)track->times[from] - track->times[first] + piece * third / 3) / whole;
        double gap = 0;
        double largest = 0;
        for (uint32_t c = 0; c < track->width; c++) {
            const double was =
                kt_cubic_at(kt_key_value(track, from) + c, kt_key_value(track, to) + c,
                            track->width, piece, third / 3.0);
            const double is = kt_cubic_at(kt_key_value(track, first) + c,
                                          kt_key_value(track, last) + c, track->width, whole, u);
            gap = larger(gap, fabs(is - was));
            largest = larger(largest, fabs(was));
        }
        if (!is_rounding(self, gap, largest)) {
            return false;
        }
    }
    return true;
}

static bool cubic_reproduces(const pass *self, uint32_t first, uint32_t last) {
    for (uint32_t i = first; i < last; i++) {
        if (!cubic_meets(self, key_at(self, first), key_at(self, last), key_at(self, i),
                         key_at(self, i + 1))) {
            return false;
        }
    }
    return true;
}

/* Whether the span from `a` to `b` reproduces the keys in [from, to). */
static bool meets_keys(const pass *self, const float *a, const float *b, double start, double rate,
                       uint32_t from, uint32_t to) {
    const kt_track *track = self->track;
    const bool turns = track->path == KT_PATH_ROTATION;
    kt_arc arc = {0};
    if (turns) {
        arc = kt_arc_between(a, b);
        if (kt_nlerp_gap(arc.angle2) > NLERP_ROUNDING) {
            return false;
        }
    }
    for (uint32_t i = from; i < to; i++) {
        const uint32_t key = key_at(self, i);
        const double u = (track->times[key] - start) * rate;
        const float *value = kt_key_value(track, key);
        if (!(turns ? arc_meets(self, &arc, u, value) : line_meets(self, a, b, u, value))) {
            return false;
        }
    }
    return true;
}

static bool reproduces(void *context, uint32_t first, uint32_t last) {
    const pass *self = context;
    const kt_track *track = self->track;
    if (track->interpolation == KT_CUBIC) {
        return cubic_reproduces(self, first, last);
    }
    const uint32_t a = key_at(self, first);
    const uint32_t b = track->interpolation == KT_STEP ? a : key_at(self, last);
    const double rate = a == b ? 0 : 1 / ((double)track->times[b] - track->times[a]);
    return meets_keys(self, kt_key_value(track, a), kt_key_value(track, b), track->times[a], rate,
                      first + 1, last);
}

/* Writes the keys that stay to `kept`, which may be the pass's own list, and returns how many. */
static uint32_t run_pass(pass *self, uint32_t count, uint32_t *kept) {
    const kt_track *track = self->track;
    uint32_t kept_count = 0;
    uint32_t pin = 0;
    for (uint32_t first = 0; first + 1 < count;) {
        while (pin < track->pinned_count && track->pinned[pin] <= key_at(self, first)) {
            pin++;
        }
        uint32_t limit = pin < track->pinned_count ? first + 1 : count - 1;
        while (limit + 1 < count && key_at(self, limit) < track->pinned[pin]) {
            limit++;
        }
        /* Most tracks that lose anything lose everything, which one test settles. */
        const bool straight = limit > first + 1 && reproduces(self, first, limit);
        while (first < limit) {
            const uint32_t last =
                straight ? limit : kt_keys_reach(first, 0, limit, reproduces, self);
            kept[kept_count++] = key_at(self, first);
            first = last;
        }
    }
    kept[kept_count++] = key_at(self, count - 1);
    return kept_count;
}

static bool drifted(const kt_track *track, const uint32_t *kept, uint32_t count) {
    pass check = pass_over(track, DRIFT);
    for (uint32_t k = 0; k + 1 < count; k++) {
        if (kept[k + 1] > kept[k] + 1 && !reproduces(&check, kept[k], kept[k + 1])) {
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
    uint32_t *kept = kt_alloc(arena, track->count, sizeof *kept);
    if (!kept) {
        return false;
    }
    pass self = pass_over(track, 1);
    uint32_t count = track->count;
    int passes = 0;
    for (uint32_t before = 0; count != before && passes < MOST_PASSES; passes++) {
        before = count;
        count = run_pass(&self, count, kept);
        self.keys = kept;
    }
    const bool sound = passes <= 2 || (passes < MOST_PASSES && !drifted(track, kept, count));
    const bool made = !sound || kt_keys_select(arena, track, kept, count, result);
    kt_release(arena, kept);
    return made;
}

bool kt_lossless_holds(const kt_track *track, const float *value) {
    const pass self = pass_over(track, 1);
    for (size_t key = 0; track->interpolation == KT_CUBIC && key < track->count; key++) {
        const float *in = track->values + key * kt_key_floats(track);
        const float *out = in + 2 * (size_t)track->width;
        for (uint32_t c = 0; c < track->width; c++) {
            if ((key > 0 && in[c] != 0) || (key + 1 < track->count && out[c] != 0)) {
                return false;
            }
        }
    }
    return meets_keys(&self, value, value, 0, 0, 0, track->count);
}
