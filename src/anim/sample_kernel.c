/* Sampling a track at eight times at once: span by span, or where keys lie close, a span a lane. */
#include "anim/sample.h"

#include "anim/curve.h"

#include <assert.h>

enum { KEYS_AHEAD = 16 };

/* Writes whole vectors from `first` on; the next span overwrites what spills over. */
KT_INLINE void fill_span(const kt_track *track, const kt_span *span, const float *times,
                         size_t first, size_t end, kt_rows rows) {
    for (size_t s = first; s < end; s += KT_LANES) {
        const kt_lanes u = kt_span_share(span, kt_load(times + s));
        if (track->path == KT_PATH_ROTATION) {
            kt_lanes q[4];
            kt_span_rotation(span, u, q);
            kt_rows_store(rows, s, 4, q);
        } else {
            KT_UNROLL
            for (size_t c = 0; c < track->width; c++) {
                kt_store(rows.floats + c * rows.stride + s, kt_span_component(span, u, c));
            }
        }
    }
}

KT_INLINE void sample(const kt_track *track, const float *times, size_t count, bool nlerp,
                      uint32_t *key, kt_rows rows) {
    const uint32_t last = track->count - 1;
    const size_t whole = (count + KT_LANES - 1) / KT_LANES * KT_LANES;
    uint32_t k = *key;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (k < last && track->times[k + 1] <= times[first]) {
            k++;
        }
        const bool early = times[first] < track->times[k];
        const uint32_t next = early || k == last ? k : k + 1;
        const float until = k == last && !early ? INFINITY : track->times[next];
        for (end = first + 1; end < count && times[end] < until;) {
            end++;
        }
        const kt_span span = kt_span_make(track, track->times[k], track->times[next],
                                          kt_key_value(track, k), kt_key_value(track, next), nlerp);
        fill_span(track, &span, times, first, end == count ? whole : end, rows);
    }
    *key = k;
}

/* The usual arc of kt_span_bend and kt_span_rotation, in every lane. Fails if one is unusual. */
KT_INLINE bool turn_lanes(const kt_lanes *a, const kt_lanes *b, kt_lanes u, bool nlerp,
                          kt_lanes *q) {
    const kt_lanes a_excess = kt_lanes_dot4(a, a) - 1.0F;
    const kt_lanes b_excess = kt_lanes_dot4(b, b) - 1.0F;
    const kt_lanes dot = kt_lanes_dot4(a, b);
    if (kt_any(~(kt_above(kt_splat(KT_USUAL_EXCESS), kt_abs(a_excess) + kt_abs(b_excess)) &
                 kt_above(kt_abs(dot), kt_splat(KT_USUAL_DOT))))) {
        return false;
    }
    const kt_lanes a_scale = KT_UNIT_SCALE(a_excess);
    const kt_lanes b_scale =
        (kt_lanes)((kt_mask)KT_UNIT_SCALE(b_excess) | ((kt_mask)dot & INT32_MIN));
    const kt_lanes chord2 = kt_abs(2.0F - 2.0F * dot * a_scale * b_scale) * (nlerp ? 0.0F : 1.0F);
    const bool slight = !kt_any(kt_above(chord2, kt_splat(KT_SLIGHT_ANGLE2 / 2)));
    kt_lanes angle2 = chord2 + chord2 * chord2 * (1.0F / 12);
    if (!slight) {
        angle2 = KT_ANGLE2(chord2);
    }
    const kt_lanes v = 1.0F - u;
    const kt_lanes from = v * a_scale * kt_lanes_sinc(v * v * angle2, slight);
    const kt_lanes to = u * b_scale * kt_lanes_sinc(u * u * angle2, slight);
    KT_UNROLL
    for (size_t c = 0; c < 4; c++) {
        q[c] = from * a[c] + to * b[c];
    }
    return true;
}

/* Loads the times and values of the span that each of the first `count` times lies in, from the
 * first one's key `k` on, and returns the last one's key. Past the end, a span is the last key
 * twice. */
KT_INLINE uint32_t load_spans(const kt_track *track, const float *times, size_t count, uint32_t k,
                              kt_lanes *ends, kt_lanes *a, kt_lanes *b) {
    const size_t width = track->width;
    const uint32_t last = track->count - 1;
    const uint32_t second = k + (k < last);
    const uint32_t third = second + (second < last);
    /* A measurement looks at each span four times, so two spans are the usual case. */
    if (second == last || times[count - 1] < track->times[third]) {
        const kt_mask first = kt_above(kt_splat(track->times[second]), kt_load(times));
        ends[0] = kt_select(first, kt_splat(track->times[k]), kt_splat(track->times[second]));
        ends[1] = kt_select(first, kt_splat(track->times[second]), kt_splat(track->times[third]));
        KT_UNROLL
        for (size_t c = 0; c < width; c++) {
            const kt_lanes middle = kt_splat(track->values[second * width + c]);
            a[c] = kt_select(first, kt_splat(track->values[k * width + c]), middle);
            b[c] = kt_select(first, middle, kt_splat(track->values[third * width + c]));
        }
        return track->times[second] <= times[count - 1] ? second : k;
    }
    uint32_t keys[2][KT_LANES];
    KT_UNROLL
    for (size_t lane = 0; lane < KT_LANES; lane++) {
        while (lane < count && k < last && track->times[k + 1] <= times[lane]) {
            k++;
        }
        keys[0][lane] = k;
        keys[1][lane] = k + (k < last);
    }
    kt_gather(track->times, keys[0], 1, 1, &ends[0]);
    kt_gather(track->times, keys[1], 1, 1, &ends[1]);
    kt_gather(track->values, keys[0], width, width, a);
    kt_gather(track->values, keys[1], width, width, b);
    return k;
}

/* Samples a linear track at up to eight times. */
KT_INLINE bool sample_lanes(const kt_track *track, const float *times, size_t count, bool nlerp,
                            uint32_t *key, kt_rows rows) {
    kt_lanes ends[2];
    kt_lanes a[4];
    kt_lanes b[4];
    const uint32_t k = load_spans(track, times, count, *key, ends, a, b);
    const kt_lanes share = (kt_load(times) - ends[0]) / kt_max(ends[1] - ends[0], kt_splat(1e-30F));
    const kt_lanes u = kt_max(kt_min(share, kt_splat(1)), kt_splat(0));
    if (track->path != KT_PATH_ROTATION) {
        KT_UNROLL
        for (size_t c = 0; c < 3; c++) {
            a[c] += u * (b[c] - a[c]);
        }
    } else if (!turn_lanes(a, b, u, nlerp, a)) {
        return false;
    }
    kt_rows_store(rows, 0, track->width, a);
    *key = k;
    return true;
}

/* Copies the eight keys from `k` on, if they lie at the times, as baked ones do in a search. */
KT_INLINE bool copy_keys(const kt_track *track, const float *times, uint32_t k, kt_rows rows) {
    static const uint32_t lanes[KT_LANES] = {0, 1, 2, 3, 4, 5, 6, 7};
    if (track->count - k <= KT_LANES || track->times[k + 1] != times[1] ||
        kt_any(kt_above(kt_abs(kt_load(track->times + k) - kt_load(times)), kt_splat(0)))) {
        return false;
    }
    /* Another key follows, so a fourth float can be read in any case. */
    kt_lanes values[4];
    kt_gather(track->values + (size_t)k * track->width, lanes, track->width, 4, values);
    if (track->path == KT_PATH_ROTATION &&
        !kt_all_under(kt_abs(kt_lanes_dot4(values, values) - 1.0F), kt_splat(1e-6F),
                      kt_first_lanes(KT_LANES))) {
        return false;
    }
    kt_rows_store(rows, 0, track->width, values);
    return true;
}

KT_INLINE void sample_linear(const kt_track *track, const float *times, size_t count, bool nlerp,
                             uint32_t *key, kt_rows rows) {
    uint32_t k = *key;
    for (size_t s = 0; s < count; s += KT_LANES) {
        const kt_rows block = {rows.floats + s, rows.stride};
        const size_t left = count - s < KT_LANES ? count - s : KT_LANES;
        while (k + 1 < track->count && track->times[k + 1] <= times[s]) {
            k++;
        }
        if (left == KT_LANES && copy_keys(track, times + s, k, block)) {
            k += KT_LANES - 1;
        } else if (!sample_lanes(track, times + s, left, nlerp, &k, block)) {
            sample(track, times + s, left, nlerp, &k, block);
        }
    }
    /* A pose reads from more tracks in turn than the processor can follow by itself. */
    if (track->count - k > KEYS_AHEAD) {
        for (size_t next = k + 4; next <= k + KEYS_AHEAD; next += 4) {
            __builtin_prefetch(track->values + next * track->width);
        }
        __builtin_prefetch(track->times + k + KEYS_AHEAD);
    }
    *key = k;
}

void KT_KERNEL(kt_sample_rows)(const kt_track *track, const float *times, size_t count, bool nlerp,
                               uint32_t *key, kt_rows rows) {
    assert(*key < track->count && rows.stride >= count);
    /* The two usual kinds get copies of the loop in which the compiler knows what they are. */
    kt_track known = {.interpolation = KT_LINEAR,
                      .count = track->count,
                      .times = track->times,
                      .values = track->values};
    if (track->curve) {
        kt_curve_play(track->curve, times, (count + KT_LANES - 1) / KT_LANES * KT_LANES,
                      rows.floats, rows.stride);
    } else if (track->interpolation == KT_LINEAR && track->path == KT_PATH_ROTATION) {
        known.path = KT_PATH_ROTATION;
        known.width = 4;
        sample_linear(&known, times, count, nlerp, key, rows);
    } else if (track->interpolation == KT_LINEAR && track->width == 3) {
        known.path = KT_PATH_TRANSLATION;
        known.width = 3;
        sample_linear(&known, times, count, nlerp, key, rows);
    } else {
        sample(track, times, count, nlerp, key, rows);
    }
}
