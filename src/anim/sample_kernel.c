/* Sampling a track at eight times at once: span by span, or if it is linear, eight spans at
 * once. */
#include "anim/sample.h"

#include "anim/curve.h"

#include <assert.h>

enum { KEYS_AHEAD = 16 };

static const uint32_t IN_TURN[KT_LANES] = {0, 1, 2, 3, 4, 5, 6, 7};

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
        for (end = times[count - 1] < until ? count : first + 1;
             end < count && times[end] < until;) {
            end++;
        }
        const kt_span span = kt_span_make(track, track->times[k], track->times[next],
                                          kt_key_value(track, k), kt_key_value(track, next), nlerp);
        fill_span(track, &span, times, first, end == count ? whole : end, rows);
    }
    *key = k;
}

/* Eight spans of a linear track that follow each other, one a lane. Past the end, a span is the
 * last key twice. */
typedef struct span_lanes {
    kt_lanes start;
    kt_lanes rate;
    kt_lanes a[4]; /* rotations are of unit length, and of the nearer sign */
    kt_lanes b[4];
    kt_lanes angle2;
    float end; /* of the last */
    bool usual;
    bool slight;
} span_lanes;

/* The usual arc of kt_span_bend, in every lane. */
KT_INLINE void bend_spans(span_lanes *spans, bool nlerp) {
    const kt_lanes a_excess = kt_lanes_dot4(spans->a, spans->a) - 1.0F;
    const kt_lanes b_excess = kt_lanes_dot4(spans->b, spans->b) - 1.0F;
    const kt_lanes dot = kt_lanes_dot4(spans->a, spans->b);
    spans->usual =
        !kt_any(~(kt_above(kt_splat(KT_USUAL_EXCESS), kt_abs(a_excess) + kt_abs(b_excess)) &
                  kt_above(kt_abs(dot), kt_splat(KT_USUAL_DOT))));
    const kt_lanes a_scale = KT_UNIT_SCALE(a_excess);
    const kt_lanes b_scale =
        (kt_lanes)((kt_mask)KT_UNIT_SCALE(b_excess) | ((kt_mask)dot & INT32_MIN));
    const kt_lanes chord2 = kt_abs(2.0F - 2.0F * dot * a_scale * b_scale) * (nlerp ? 0.0F : 1.0F);
    spans->slight = !kt_any(kt_above(chord2, kt_splat(KT_SLIGHT_ANGLE2 / 2)));
    spans->angle2 = chord2 + chord2 * chord2 * (1.0F / 12);
    if (!spans->slight) {
        spans->angle2 = KT_ANGLE2(chord2);
    }
    KT_UNROLL
    for (size_t c = 0; c < 4; c++) {
        spans->a[c] *= a_scale;
        spans->b[c] *= b_scale;
    }
}

KT_INLINE void load_spans(const kt_track *track, uint32_t k, bool nlerp, span_lanes *spans) {
    const size_t width = track->width;
    const uint32_t left = track->count - 1 - k;
    const float *times = track->times + k;
    const float *values = track->values + k * width;
    kt_lanes ends;
    if (left > KT_LANES) {
        /* Another key follows, so a fourth float can be read in any case. */
        spans->start = kt_load(times);
        ends = kt_load(times + 1);
        kt_gather(values, IN_TURN, width, 4, spans->a);
        kt_gather(values + width, IN_TURN, width, 4, spans->b);
    } else {
        uint32_t keys[KT_LANES + 1];
        for (uint32_t i = 0; i <= KT_LANES; i++) {
            keys[i] = i < left ? i : left;
        }
        kt_gather(times, keys, 1, 1, &spans->start);
        kt_gather(times, keys + 1, 1, 1, &ends);
        kt_gather(values, keys, width, width, spans->a);
        kt_gather(values, keys + 1, width, width, spans->b);
    }
    spans->rate = 1.0F / kt_max(ends - spans->start, kt_splat(1e-30F));
    spans->end = left < KT_LANES ? INFINITY : times[KT_LANES];
    spans->usual = true;
    if (track->path == KT_PATH_ROTATION) {
        bend_spans(spans, nlerp);
    }
}

/* Samples the spans at eight times, and returns the span of each. */
KT_INLINE kt_mask play_spans(const kt_track *track, const span_lanes *spans, kt_lanes times,
                             kt_rows rows) {
    kt_mask own = {7, 7, 7, 7, 7, 7, 7, 7};
    KT_UNROLL
    for (size_t i = 1; i < KT_LANES; i++) {
        own += kt_above(kt_splat(spans->start[i]), times);
    }
    const kt_lanes share = (times - kt_permute(spans->start, own)) * kt_permute(spans->rate, own);
    const kt_lanes u = kt_max(kt_min(share, kt_splat(1)), kt_splat(0));
    if (track->path != KT_PATH_ROTATION) {
        KT_UNROLL
        for (size_t c = 0; c < 3; c++) {
            kt_store(rows.floats + c * rows.stride,
                     kt_permute(spans->a[c], own) + u * kt_permute(spans->b[c] - spans->a[c], own));
        }
        return own;
    }
    const kt_lanes v = 1.0F - u;
    const kt_lanes angle2 = kt_permute(spans->angle2, own);
    const kt_lanes from = v * kt_lanes_sinc(v * v * angle2, spans->slight);
    const kt_lanes to = u * kt_lanes_sinc(u * u * angle2, spans->slight);
    KT_UNROLL
    for (size_t c = 0; c < 4; c++) {
        kt_store(rows.floats + c * rows.stride,
                 from * kt_permute(spans->a[c], own) + to * kt_permute(spans->b[c], own));
    }
    return own;
}

/* Copies the eight keys from `k` on, if they lie at the times, as baked ones do in a search. */
KT_INLINE bool copy_keys(const kt_track *track, const float *times, uint32_t k, kt_rows rows) {
    if (track->count - k <= KT_LANES || track->times[k + 1] != times[1] ||
        kt_any(kt_above(kt_abs(kt_load(track->times + k) - kt_load(times)), kt_splat(0)))) {
        return false;
    }
    kt_lanes values[4];
    kt_gather(track->values + (size_t)k * track->width, IN_TURN, track->width, 4, values);
    if (track->path == KT_PATH_ROTATION &&
        !kt_all_under(kt_abs(kt_lanes_dot4(values, values) - 1.0F), kt_splat(1e-6F),
                      kt_first_lanes(KT_LANES))) {
        return false;
    }
    kt_rows_store(rows, 0, track->width, values);
    return true;
}

/* A pose reads from more tracks in turn than the processor can follow by itself. */
KT_INLINE void prefetch_keys(const kt_track *track, uint32_t k) {
    if (track->count - k > KEYS_AHEAD) {
        for (size_t next = k + 4; next <= k + KEYS_AHEAD; next += 4) {
            __builtin_prefetch(track->values + next * track->width);
        }
        __builtin_prefetch(track->times + k + KEYS_AHEAD);
    }
}

KT_INLINE void sample_linear(const kt_track *track, const float *times, size_t count, bool nlerp,
                             uint32_t *key, kt_rows rows) {
    uint32_t k = *key;
    for (size_t s = 0; s < count;) {
        while (k + 1 < track->count && track->times[k + 1] <= times[s]) {
            k++;
        }
        const size_t first = s;
        const kt_rows block = {rows.floats + s, rows.stride};
        if (count - s >= KT_LANES && copy_keys(track, times + s, k, block)) {
            k += KT_LANES - 1;
            s += KT_LANES;
            continue;
        }
        if (track->count - k <= 2) {
            sample(track, times + s, count - s, nlerp, &k, block);
            break;
        }
        span_lanes spans;
        load_spans(track, k, nlerp, &spans);
        kt_mask own = {0};
        for (; spans.usual && s < count &&
               times[(s + KT_LANES < count ? s + KT_LANES : count) - 1] < spans.end;
             s += KT_LANES) {
            own = play_spans(track, &spans, kt_load(times + s),
                             (kt_rows){rows.floats + s, rows.stride});
        }
        k += (uint32_t)(s <= count ? own[KT_LANES - 1] : own[0]);
        k = k < track->count ? k : track->count - 1;
        if (s == first) {
            sample(track, times + s, count - s < KT_LANES ? count - s : KT_LANES, nlerp, &k, block);
            s += KT_LANES;
        }
    }
    prefetch_keys(track, k);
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
