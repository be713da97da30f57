/* Sampling a track at eight times at once: span by span, or where keys lie close, a span a lane. */
#include "anim/sample.h"

#include "anim/curve.h"

#include <assert.h>
#include <string.h>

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
    const kt_lanes a2 = (a[0] * a[0] + a[1] * a[1]) + (a[2] * a[2] + a[3] * a[3]);
    const kt_lanes b2 = (b[0] * b[0] + b[1] * b[1]) + (b[2] * b[2] + b[3] * b[3]);
    const kt_lanes dot = (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3]);
    if (kt_any(~(kt_above(kt_splat(4e-4F), kt_abs(a2 - 1.0F) + kt_abs(b2 - 1.0F)) &
                 kt_above(kt_abs(dot), kt_splat(0.99F))))) {
        return false;
    }
    const kt_lanes a_scale = 1.5F - 0.5F * a2;
    const kt_lanes b_size = 1.5F - 0.5F * b2;
    const kt_lanes b_scale = kt_select(kt_above(dot, kt_splat(0)), b_size, -b_size);
    const kt_lanes chord2 = kt_abs(2.0F - 2.0F * dot * a_scale * b_scale);
    const kt_lanes angle2 = (chord2 + chord2 * chord2 * (1.0F / 12)) * (nlerp ? 0.0F : 1.0F);
    const kt_lanes v = 1.0F - u;
    const kt_lanes u2 = u * u * angle2;
    const kt_lanes v2 = v * v * angle2;
    /* On so short an arc, three terms of the sine are exact. */
    const kt_lanes from = v * a_scale * (1.0F - v2 * (1.0F / 6 - v2 * (1.0F / 120)));
    const kt_lanes to = u * b_scale * (1.0F - u2 * (1.0F / 6 - u2 * (1.0F / 120)));
    KT_UNROLL
    for (size_t c = 0; c < 4; c++) {
        q[c] = from * a[c] + to * b[c];
    }
    return true;
}

/* Loads the times and values of the span that each of eight times lies in, from key `k` on, and
 * returns the last one's key. The times end before the track does. */
KT_INLINE uint32_t load_spans(const kt_track *track, const float *times, uint32_t k, kt_lanes *ends,
                              kt_lanes *a, kt_lanes *b) {
    const size_t width = track->width;
    while (track->times[k + 1] <= times[0]) {
        k++;
    }
    /* A measurement looks at each span four times, so two spans are the usual case. */
    if (k + 2 < track->count && times[KT_LANES - 1] < track->times[k + 2]) {
        const kt_mask first = kt_above(kt_splat(track->times[k + 1]), kt_load(times));
        const float *values = track->values + k * width;
        ends[0] = kt_select(first, kt_splat(track->times[k]), kt_splat(track->times[k + 1]));
        ends[1] = kt_select(first, kt_splat(track->times[k + 1]), kt_splat(track->times[k + 2]));
        KT_UNROLL
        for (size_t c = 0; c < width; c++) {
            a[c] = kt_select(first, kt_splat(values[c]), kt_splat(values[width + c]));
            b[c] = kt_select(first, kt_splat(values[width + c]), kt_splat(values[2 * width + c]));
        }
        return k + (track->times[k + 1] <= times[KT_LANES - 1]);
    }
    uint32_t keys[KT_LANES];
    KT_UNROLL
    for (size_t lane = 0; lane < KT_LANES; lane++) {
        while (track->times[k + 1] <= times[lane]) {
            k++;
        }
        keys[lane] = k;
    }
    kt_gather(track->times, keys, 1, 2, ends);
    kt_gather(track->values, keys, width, width, a);
    kt_gather(track->values + width, keys, width, width, b);
    return k;
}

/* Samples a linear track at eight times that lie from key `*key` to before the last. */
KT_INLINE bool sample_lanes(const kt_track *track, const float *times, bool nlerp, uint32_t *key,
                            kt_rows rows) {
    kt_lanes ends[2];
    kt_lanes a[4];
    kt_lanes b[4];
    const uint32_t k = load_spans(track, times, *key, ends, a, b);
    const kt_lanes rate = 1.0F / kt_max(ends[1] - ends[0], kt_splat(1e-30F));
    const kt_lanes u = kt_min((kt_load(times) - ends[0]) * rate, kt_splat(1));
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

KT_INLINE void sample_linear(const kt_track *track, const float *times, size_t count, bool nlerp,
                             uint32_t *key, kt_rows rows) {
    uint32_t last = *key;
    while (last + 1 < track->count && track->times[last] <= times[count - 1]) {
        last++;
    }
    const float *first = track->values + (size_t)*key * track->width;
    if (track->path != KT_PATH_ROTATION &&
        !memcmp((const void *)first, (const void *)(first + track->width),
                (size_t)(last - *key) * track->width * sizeof *first)) {
        kt_rows_fill(rows, first, track->width, count);
        *key = last - (last > *key);
        return;
    }
    if ((last - *key) * KT_LANES < count) {
        sample(track, times, count, nlerp, key, rows);
        return;
    }
    const float end = track->times[track->count - 1];
    for (size_t s = 0; s < count; s += KT_LANES) {
        const kt_rows block = {rows.floats + s, rows.stride};
        const size_t left = count - s < KT_LANES ? count - s : KT_LANES;
        if (left < KT_LANES || times[s] < track->times[*key] || times[s + KT_LANES - 1] >= end ||
            !sample_lanes(track, times + s, nlerp, key, block)) {
            sample(track, times + s, left, nlerp, key, block);
        }
    }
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
