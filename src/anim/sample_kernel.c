/* Sampling a track at eight times at once, span by span. */
#include "anim/sample.h"

#include "anim/curve.h"

#include <assert.h>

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
        sample(&known, times, count, nlerp, key, rows);
    } else if (track->interpolation == KT_LINEAR && track->width == 3) {
        known.path = KT_PATH_TRANSLATION;
        known.width = 3;
        sample(&known, times, count, nlerp, key, rows);
    } else {
        sample(track, times, count, nlerp, key, rows);
    }
}
