/* Finds the keys that are plainly needed, eight at once. Most keys of a moving track are, and this
 * is far quicker than testing each span. */
#include "reduce/track/lossless.h"

enum { BLOCK = 64 };

/* Some keys, a row for each component. Each but the last two starts a triple. */
typedef struct block {
    float times[BLOCK + KT_LANES];
    float rows[4][BLOCK + KT_LANES];
} block;

/* Eight triples of keys. `gap` leads from the middle one to the line between the others. */
typedef struct triples {
    kt_lanes first[4];
    kt_lanes middle[4];
    kt_lanes last[4];
    kt_lanes chord[4];
    kt_lanes gap[4];
} triples;

/* The last key fills up the last vector. */
KT_INLINE void fill(block *keys, const kt_track *track, size_t first, size_t count, size_t width) {
    const float *times = track->times + first;
    const float *values = track->values + first * width;
    for (size_t k = 0; k < count; k++) {
        keys->times[k] = times[k];
        for (size_t c = 0; c < width; c++) {
            keys->rows[c][k] = values[k * width + c];
        }
    }
    for (size_t k = count; (k - 2) % KT_LANES; k++) {
        keys->times[k] = keys->times[k - 1];
        for (size_t c = 0; c < width; c++) {
            keys->rows[c][k] = keys->rows[c][k - 1];
        }
    }
}

KT_INLINE triples triples_at(const block *keys, size_t at, size_t width) {
    const kt_lanes start = kt_load(keys->times + at);
    const kt_lanes u =
        (kt_load(keys->times + at + 1) - start) / (kt_load(keys->times + at + 2) - start);
    triples t;
    for (size_t c = 0; c < width; c++) {
        t.first[c] = kt_load(keys->rows[c] + at);
        t.middle[c] = kt_load(keys->rows[c] + at + 1);
        t.last[c] = kt_load(keys->rows[c] + at + 2);
        t.chord[c] = t.last[c] - t.first[c];
        t.gap[c] = (t.first[c] - t.middle[c]) + u * t.chord[c];
    }
    return t;
}

KT_INLINE kt_lanes dot4(const kt_lanes *a, const kt_lanes *b) {
    return kt_dot3(a, b) + a[3] * b[3];
}

KT_INLINE kt_mask line_bends(const triples *t, kt_noise noise) {
    const kt_lanes size2 = kt_max(kt_dot3(t->first, t->first), kt_dot3(t->last, t->last));
    return kt_above(size2, kt_splat(1e-20F)) &
           kt_above(kt_dot3(t->gap, t->gap), size2 * noise.share * noise.share * 3 +
                                                 2 * noise.floor * noise.floor +
                                                 kt_dot3(t->chord, t->chord) * 1e-12F);
}

/* The three terms of the room are for rounding, for lengths that are not quite 1, and for the arc's
 * pace, which is not the chord's. No span that nlerp plays alike needs more than the cap. */
KT_INLINE kt_mask arc_bends(const triples *t, bool wide) {
    const kt_lanes off_unit = kt_abs(dot4(t->first, t->first) - 1) +
                              kt_abs(dot4(t->middle, t->middle) - 1) +
                              kt_abs(dot4(t->last, t->last) - 1);
    const kt_lanes chord2 = dot4(t->chord, t->chord);
    const kt_lanes room2 =
        kt_min(1.6e-12F + chord2 * (1e-9F + chord2 * chord2 * 0.03F), kt_splat(wide ? 1 : 2e-11F));
    const kt_lanes along = dot4(t->gap, t->middle);
    return kt_above(kt_splat(1e-4F), off_unit) & kt_above(dot4(t->first, t->last), kt_splat(0)) &
           kt_above(dot4(t->first, t->middle), kt_splat(0)) &
           kt_above(dot4(t->gap, t->gap) - 1.001F * along * along, room2);
}

KT_INLINE void mark(const kt_rounding *rounding, size_t first, size_t end, size_t width,
                    bool *bends) {
    for (; first < end; first += BLOCK) {
        const size_t count = end - first < BLOCK ? end - first : BLOCK;
        block keys;
        int32_t found[BLOCK];
        fill(&keys, rounding->track, first, count + 2, width);
        for (size_t at = 0; at < count; at += KT_LANES) {
            const triples t = triples_at(&keys, at, width);
            *(kt_mask *)(found + at) = width == 4
                                           ? arc_bends(&t, rounding->widest_turn == KT_WIDEST_TURN)
                                           : line_bends(&t, rounding->noise);
        }
        for (size_t at = 0; at < count; at++) {
            bends[first + at] = found[at];
        }
    }
}

void KT_KERNEL(kt_mark_bends)(const kt_rounding *rounding, uint32_t first, uint32_t last,
                              bool *bends) {
    const kt_track *track = rounding->track;
    if (track->interpolation == KT_LINEAR && track->path == KT_PATH_ROTATION) {
        mark(rounding, first, last - 1, 4, bends);
    } else if (track->interpolation == KT_LINEAR && track->width == 3) {
        mark(rounding, first, last - 1, 3, bends);
    }
}
