/* The error metric of one track: the share of the tolerance that a span between two keys uses. */
#ifndef KT_REDUCE_TRACK_METRIC_H
#define KT_REDUCE_TRACK_METRIC_H

#include "anim/sample.h"

/* A point in a joint's space, as (x, y, z, 1) over the distance that it may move. A change of
 * transform applied to it gives the share of that distance which is used. */
typedef struct kt_virtual_vertex {
    float v[4];
} kt_virtual_vertex;

/* How one morph target displaces one vertex. */
typedef struct kt_morph_term {
    uint32_t target;
    float shift[3];
    bool last; /* of its vertex */
} kt_morph_term;

/* All rows are over the samples of one window. */
typedef struct kt_error_metric {
    const kt_track *track;
    const float *times;
    size_t count;
    kt_rows original; /* the track as it was */
    kt_rows target;   /* the values that leave most room, given what was changed before */
    float *weight;    /* how much a deviation counts, for least squares */
    float *scale;     /* multiplies every error */
    float *slope;     /* the most error that a deviation of 1 adds; NULL if known only per track */

    /* A joint's translation, rotation or scale. */
    kt_rows delta;       /* 12: changed less original world transform, before this track changes */
    kt_rows parent;      /* 9: the world axes above the joint, as changed */
    kt_rows axes;        /* 9: the joint's own; for a scale, without it */
    kt_rows local_scale; /* 3: the joint's local scale */
    float *left;         /* at least the error of `target`, which has unit length if a rotation */
    float *own_radius;   /* how far from `target` the virtual vertices are sure to pass */
    const kt_virtual_vertex *virtual_vertices; /* fixed to the joint */
    size_t virtual_vertex_count;
    const float *own_scale; /* multiplies their errors */
    kt_rows moving;         /* 4 for each virtual vertex that moves against the joint */
    size_t moving_count;

    /* Any other track. */
    const float *inverse_limits; /* by component: 1 over how far it may stray */
    const kt_morph_term *terms;
    size_t term_count;
    float term_scale;
    kt_lanes *deviations; /* room for `width` */
} kt_error_metric;

/* `count` rows over so many samples. */
kt_rows kt_rows_make(kt_arena *arena, size_t sample_count, size_t count);

/* Makes the rows of a metric whose track, times, inverse limits and terms are set. */
void kt_metric_start_components(kt_arena *arena, kt_error_metric *metric);

typedef struct kt_span_error {
    float error2;    /* the squared share; at most 1 is allowed */
    uint32_t sample; /* where it is largest, if that is above 1 */
} kt_span_error;

/* Measures the span over the samples from `first` to before `end`. It may stop early, with too low
 * an error, once that is above `enough`. An error within both that and 1 is only an estimate. */
KT_DECLARE_KERNEL(kt_span_error, kt_metric_span_error, const kt_error_metric *metric,
                  const kt_span *span, size_t first, size_t end, float enough);

/* Measures a joint's eight keys that lie on the samples from `first` on. Sets `errors2` as if each
 * were a span. `values` has room for a ninth. */
KT_DECLARE_KERNEL(void, kt_metric_key_errors, const kt_error_metric *metric, const float *values,
                  size_t first, float *errors2);

/* Sets `shares[s]` to the error that the morph terms have when the weights are `played`. */
KT_DECLARE_KERNEL(void, kt_metric_morphs, const kt_error_metric *metric, kt_rows played,
                  float *shares);

KT_INLINE kt_register kt_shift2(const kt_register *m, kt_register x, kt_register y, kt_register z,
                                kt_register w) {
    kt_register shift[3];
    KT_UNROLL
    for (int r = 0; r < 3; r++) {
        shift[r] = (m[r] * x + m[3 + r] * y) + (m[6 + r] * z + m[9 + r] * w);
    }
    return shift[0] * shift[0] + shift[1] * shift[1] + shift[2] * shift[2];
}

/* The squared error under a delta, at the samples from `s` on, of the virtual vertices that are
 * fixed to the joint or of those that move. Lanes past the first `count` may be left 0. */
KT_INLINE kt_lanes kt_metric_error2(const kt_error_metric *metric, bool fixed,
                                    const kt_soa_matrix *delta, size_t s, size_t count) {
    const size_t stride = metric->moving.stride;
    kt_lanes errors2 = {0};
    for (size_t lane = 0; lane < KT_LANES && lane < count; lane += KT_REGISTER_LANES) {
        kt_register m[12];
        KT_UNROLL
        for (size_t i = 0; i < 12; i++) {
            m[i] = kt_register_load(&delta->m[i], lane);
        }
        const kt_register none = {0};
        kt_register most = none;
        for (const kt_virtual_vertex *p = metric->virtual_vertices;
             fixed && p != metric->virtual_vertices + metric->virtual_vertex_count; p++) {
            /* Taking away nothing spreads a number over the lanes. */
            most = kt_register_max(
                most, kt_shift2(m, p->v[0] - none, p->v[1] - none, p->v[2] - none, p->v[3] - none));
        }
        for (size_t i = 0; !fixed && i < metric->moving_count; i++) {
            const float *p = metric->moving.floats + 4 * i * stride + s + lane;
            most = kt_register_max(
                most, kt_shift2(m, kt_register_load(p, 0), kt_register_load(p, stride),
                                kt_register_load(p, 2 * stride), kt_register_load(p, 3 * stride)));
        }
        *(kt_register *)((float *)&errors2 + lane) = most;
    }
    if (fixed) {
        errors2 *= kt_load(metric->own_scale + s) * kt_load(metric->own_scale + s);
    }
    return errors2;
}

/* How far a value is from the one in `rows`, squared. Of rotations it is at least the sine of the
 * angle between the quaternions, times the length of the one in `rows`. */
KT_INLINE kt_lanes kt_metric_distance2(kt_rows rows, kt_path path, const kt_lanes *value,
                                       size_t s) {
    kt_lanes own[4];
    if (path != KT_PATH_ROTATION) {
        kt_rows_load(rows, s, 3, own);
        const kt_lanes gap[3] = {own[0] - value[0], own[1] - value[1], own[2] - value[2]};
        return kt_dot3(gap, gap);
    }
    kt_rows_load(rows, s, 4, own);
    const kt_lanes along = kt_lanes_dot4(own, value) * (2.0F - kt_lanes_dot4(value, value));
    const kt_lanes gap[4] = {own[0] - along * value[0], own[1] - along * value[1],
                             own[2] - along * value[2], own[3] - along * value[3]};
    return kt_lanes_dot4(gap, gap);
}

/* Likewise from the original, whatever its length. */
KT_INLINE kt_lanes kt_metric_deviation(const kt_error_metric *metric, kt_path path,
                                       const kt_lanes *value, size_t s) {
    const kt_lanes distance2 = kt_metric_distance2(metric->original, path, value, s);
    if (path != KT_PATH_ROTATION) {
        return kt_sqrt(distance2);
    }
    kt_lanes original[4];
    kt_rows_load(metric->original, s, 4, original);
    return kt_sqrt(distance2 / kt_lanes_dot4(original, original));
}

/* What a joint's delta gains when its track plays `value` in place of the original. */
KT_INLINE kt_soa_matrix kt_metric_change(const kt_error_metric *metric, kt_path path,
                                         const kt_lanes *value, size_t s) {
    kt_soa_matrix change = kt_soa_zero();
    kt_lanes parent[9];
    kt_lanes axes[9];
    kt_lanes part[3];
    if (path == KT_PATH_ROTATION) {
        kt_lanes turned[9];
        kt_rows_load(metric->local_scale, s, 3, part);
        kt_soa_axes(value, part, turned);
        kt_rows_load(metric->parent, s, 9, parent);
        kt_rows_load(metric->axes, s, 9, axes);
        KT_UNROLL
        for (int c = 0; c < 9; c += 3) {
            kt_axes_apply(parent, turned + c, change.m + c);
        }
        KT_UNROLL
        for (int i = 0; i < 9; i++) {
            change.m[i] -= axes[i];
        }
        return change;
    }
    kt_rows_load(metric->original, s, 3, part);
    const kt_lanes deviation[3] = {value[0] - part[0], value[1] - part[1], value[2] - part[2]};
    if (path == KT_PATH_TRANSLATION) {
        kt_rows_load(metric->parent, s, 9, parent);
        kt_axes_apply(parent, deviation, change.m + 9);
    } else {
        kt_rows_load(metric->axes, s, 9, axes);
        KT_UNROLL
        for (int i = 0; i < 9; i++) {
            change.m[i] = axes[i] * deviation[i / 3];
        }
    }
    return change;
}

#endif
