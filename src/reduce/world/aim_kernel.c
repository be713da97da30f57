/* Setting a track's error metric up, with the values that best cancel the error above it. */
#include "reduce/world/window.h"

/* Keeps a twist about a thin limb from being used to no end. */
#define DAMPING 0.02F

/* Error up to this much of a track's share is left alone: the original is smoother than any
 * correction, and where it repeats itself its codes then do too. */
#define HARMLESS 0.3F

/* Sets the metric's parent and own axes, and `own` to the joint's local ones. */
KT_INLINE void find_axes(const kt_window_rows *self, kt_path path, size_t s, kt_soa_matrix *parent,
                         kt_soa_matrix *own) {
    const kt_soa_matrix above = kt_rows_matrix(self->above.world, s);
    const kt_soa_matrix above_delta = kt_rows_matrix(self->above.delta, s);
    *parent = kt_soa_add(&above, 1, &above_delta);
    kt_lanes parts[KT_LOCAL_ROWS];
    kt_rows_load(self->played, s, KT_LOCAL_ROWS, parts);
    const kt_lanes ones[3] = {kt_splat(1), kt_splat(1), kt_splat(1)};
    *own = kt_soa_zero();
    kt_soa_axes(parts + 3, path == KT_PATH_SCALE ? ones : parts + 7, own->m);
    kt_rows_store(self->metric.parent, s, 9, parent->m);
    if (path != KT_PATH_TRANSLATION) {
        const kt_soa_matrix axes = kt_soa_multiply_axes(parent, own);
        kt_rows_store(self->metric.axes, s, 9, axes.m);
    }
}

/* How the joint's delta changes with each of the three ways in which the track can deviate: along
 * the axes above it, about them, or along its own. Only the columns that change are set. */
KT_INLINE void find_bases(kt_path path, const kt_soa_matrix *parent, const kt_soa_matrix *own,
                          kt_soa_matrix *bases) {
    const kt_soa_matrix axes = kt_soa_multiply_axes(parent, own);
    KT_UNROLL
    for (size_t i = 0; i < 3; i++) {
        const size_t next = (i + 1) % 3;
        const size_t last = (i + 2) % 3;
        KT_UNROLL
        for (size_t e = 0; e < 9; e++) {
            const size_t r = e % 3;
            if (path == KT_PATH_TRANSLATION) {
                bases[i].m[9 + r] = parent->m[3 * i + r];
            } else if (path == KT_PATH_SCALE) {
                bases[i].m[e] = e / 3 == i ? axes.m[e] : kt_splat(0);
            } else {
                bases[i].m[e] = parent->m[3 * last + r] * own->m[e - r + next] -
                                parent->m[3 * next + r] * own->m[e - r + last];
            }
        }
    }
}

/* The sums of products of the virtual vertices' coordinates. */
typedef struct spread {
    kt_lanes m[4][4];
} spread;

static spread spread_of_fixed(const kt_error_metric *metric) {
    float sums[16] = {0};
    for (const kt_virtual_vertex *p = metric->virtual_vertices;
         p != metric->virtual_vertices + metric->virtual_vertex_count; p++) {
        for (size_t i = 0; i < 16; i++) {
            sums[i] += p->v[i / 4] * p->v[i % 4];
        }
    }
    spread lanes;
    for (size_t i = 0; i < 16; i++) {
        lanes.m[i / 4][i % 4] = kt_splat(sums[i]);
    }
    return lanes;
}

KT_INLINE spread spread_at(const kt_error_metric *metric, const spread *fixed, size_t s) {
    const kt_lanes scale = kt_load(metric->own_scale + s);
    spread sums;
    for (size_t i = 0; i < 16; i++) {
        sums.m[i / 4][i % 4] = fixed->m[i / 4][i % 4] * scale * scale;
    }
    for (size_t k = 0; k < metric->moving_count; k++) {
        kt_lanes p[4];
        kt_rows_load(metric->moving, 4 * k * metric->moving.stride + s, 4, p);
        KT_UNROLL
        for (size_t i = 0; i < 4; i++) {
            KT_UNROLL
            for (size_t c = i; c < 4; c++) {
                sums.m[i][c] += p[i] * p[c];
            }
        }
    }
    for (size_t i = 1; i < 4; i++) {
        for (size_t c = 0; c < i; c++) {
            sums.m[i][c] = sums.m[c][i];
        }
    }
    return sums;
}

/* The sum of the products of two matrices' entries, over the columns that a path changes. */
KT_INLINE kt_lanes inner(kt_path path, const kt_soa_matrix *a, const kt_soa_matrix *b) {
    if (path == KT_PATH_TRANSLATION) {
        return kt_dot3(a->m + 9, b->m + 9);
    }
    return (kt_dot3(a->m, b->m) + kt_dot3(a->m + 3, b->m + 3)) + kt_dot3(a->m + 6, b->m + 6);
}

/* The deviation that best cancels `delta` at the virtual vertices, by least squares. */
KT_INLINE void find_correction(kt_path path, const kt_soa_matrix *bases, const spread *sums,
                               const kt_soa_matrix *delta, kt_lanes *correction) {
    const size_t first = path == KT_PATH_TRANSLATION ? 9 : 0;
    const size_t end = path == KT_PATH_TRANSLATION ? 12 : 9;
    kt_soa_matrix weighted;
    KT_UNROLL
    for (size_t e = first; e < end; e++) {
        const kt_lanes *d = delta->m + e % 3;
        const kt_lanes *column = sums->m[e / 3];
        weighted.m[e] =
            (d[0] * column[0] + d[3] * column[1]) + (d[6] * column[2] + d[9] * column[3]);
    }
    kt_lanes g[3];
    for (size_t i = 0; i < 3; i++) {
        g[i] = inner(path, &weighted, &bases[i]);
    }
    kt_lanes h[3][3];
    KT_UNROLL
    for (size_t i = 0; i < 3; i++) {
        KT_UNROLL
        for (size_t e = first; e < end; e++) {
            const kt_lanes *b = bases[i].m + e % 3;
            const kt_lanes *column = sums->m[e / 3];
            weighted.m[e] = path == KT_PATH_TRANSLATION
                                ? b[9] * column[3]
                                : b[0] * column[0] + b[3] * column[1] + b[6] * column[2];
        }
        KT_UNROLL
        for (size_t k = 0; k <= i; k++) {
            h[i][k] = h[k][i] = inner(path, &weighted, &bases[k]);
        }
    }
    const kt_lanes trace =
        kt_min(kt_max(h[0][0] + h[1][1] + h[2][2], kt_splat(1e-20F)), kt_splat(1e30F));
    const kt_lanes unit = 1.0F / trace;
    for (size_t i = 0; i < 3; i++) {
        g[i] *= unit;
        for (size_t k = 0; k < 3; k++) {
            h[i][k] = h[i][k] * unit + (i == k ? DAMPING : 0);
        }
    }
    kt_lanes adjugate[3][3];
    for (size_t i = 0; i < 3; i++) {
        for (size_t k = 0; k < 3; k++) {
            adjugate[i][k] = h[(i + 1) % 3][(k + 1) % 3] * h[(i + 2) % 3][(k + 2) % 3] -
                             h[(i + 1) % 3][(k + 2) % 3] * h[(i + 2) % 3][(k + 1) % 3];
        }
    }
    const kt_lanes scale = -1.0F / kt_dot3(h[0], adjugate[0]);
    for (size_t i = 0; i < 3; i++) {
        const kt_lanes step = kt_dot3(adjugate[i], g) * scale;
        correction[i] = kt_select(kt_above(kt_splat(1e30F), kt_abs(step)), step, kt_splat(0));
    }
}

KT_INLINE void apply_correction(kt_path path, const kt_lanes *correction, kt_lanes *value) {
    if (path != KT_PATH_ROTATION) {
        for (size_t c = 0; c < 3; c++) {
            value[c] += correction[c];
        }
        return;
    }
    const kt_lanes q[4] = {value[0], value[1], value[2], value[3]};
    for (size_t c = 0; c < 3; c++) {
        value[c] += 0.5F * (correction[c] * q[3] + correction[(c + 1) % 3] * q[(c + 2) % 3] -
                            correction[(c + 2) % 3] * q[(c + 1) % 3]);
    }
    value[3] -= 0.5F * kt_dot3(correction, q);
}

/* A figure for each kind of virtual vertex: the largest among those of that kind. */
typedef struct by_kind {
    kt_lanes fixed;
    kt_lanes all;
} by_kind;

KT_INLINE by_kind errors_under(const kt_error_metric *metric, const kt_soa_matrix *delta,
                               size_t s) {
    const kt_lanes fixed2 = kt_metric_error2(metric, true, delta, s, KT_LANES);
    const kt_lanes moving2 = kt_metric_error2(metric, false, delta, s, KT_LANES);
    return (by_kind){kt_sqrt(fixed2), kt_sqrt(kt_max(fixed2, moving2))};
}

KT_INLINE kt_lanes arm2(kt_path path, const kt_lanes *scale, const kt_lanes *p) {
    if (path == KT_PATH_TRANSLATION) {
        return p[3] * p[3];
    }
    if (path == KT_PATH_SCALE) {
        return kt_dot3(p, p);
    }
    const kt_lanes arm[3] = {p[0] * scale[0], p[1] * scale[1], p[2] * scale[2]};
    return kt_dot3(arm, arm);
}

/* The most error that a deviation of 1 adds. */
KT_INLINE by_kind slopes_of(const kt_error_metric *metric, kt_path path, kt_lanes stretch,
                            size_t s) {
    kt_lanes scale[3];
    kt_rows_load(metric->local_scale, s, 3, scale);
    kt_lanes fixed2 = {0};
    for (size_t i = 0; i < metric->virtual_vertex_count; i++) {
        const float *v = metric->virtual_vertices[i].v;
        const kt_lanes p[4] = {kt_splat(v[0]), kt_splat(v[1]), kt_splat(v[2]), kt_splat(v[3])};
        fixed2 = kt_max(fixed2, arm2(path, scale, p));
    }
    const kt_lanes fixed = kt_sqrt(fixed2) * kt_load(metric->own_scale + s);
    kt_lanes all2 = fixed * fixed;
    for (size_t i = 0; i < metric->moving_count; i++) {
        kt_lanes p[4];
        kt_rows_load(metric->moving, 4 * i * metric->moving.stride + s, 4, p);
        all2 = kt_max(all2, arm2(path, scale, p));
    }
    /* A quaternion holds half the angle. */
    stretch *= path == KT_PATH_ROTATION ? 2.0F : 1.0F;
    return (by_kind){fixed * stretch, kt_sqrt(all2) * stretch};
}

/* Moves `value` from the original by as much of the correction as is needed, where that helps.
 * Returns the errors that it then has. */
KT_INLINE by_kind correct(const kt_error_metric *metric, kt_path path, const kt_lanes *correction,
                          by_kind used, size_t s, kt_lanes *value) {
    kt_lanes moved[4] = {value[0], value[1], value[2], value[3]};
    apply_correction(path, correction, moved);
    const kt_soa_matrix delta = kt_rows_matrix(metric->delta, s);
    const kt_soa_matrix change = kt_metric_change(metric, path, moved, s);
    const kt_soa_matrix corrected = kt_soa_add(&delta, 1, &change);
    const by_kind left = errors_under(metric, &corrected, s);
    /* Least squares can help most points and still harm the worst. */
    const kt_mask helps = kt_above(used.all, left.all);
    for (size_t c = 0; c < 4; c++) {
        value[c] = kt_select(helps, moved[c], value[c]);
    }
    return (by_kind){kt_select(helps, left.fixed, used.fixed),
                     kt_select(helps, left.all, used.all)};
}

KT_INLINE void store_target(const kt_error_metric *metric, kt_path path, kt_lanes *value,
                            size_t s) {
    if (path == KT_PATH_ROTATION) {
        const kt_lanes unit = 1.0F / kt_sqrt(kt_max(kt_lanes_dot4(value, value), kt_splat(1e-30F)));
        for (size_t c = 0; c < 4; c++) {
            value[c] *= unit;
        }
    }
    kt_rows_store(metric->target, s, path == KT_PATH_ROTATION ? 4 : 3, value);
}

KT_INLINE void aim(const kt_window_rows *self, kt_path path, float share) {
    const kt_error_metric *metric = &self->metric;
    const spread fixed = spread_of_fixed(metric);
    for (size_t s = 0; s < self->samples.count; s += KT_LANES) {
        kt_soa_matrix parent;
        kt_soa_matrix own;
        kt_lanes value[4] = {0};
        /* These rows were made long ago, and are more than the processor follows by itself. */
        for (size_t r = 0; r < 4 * metric->moving_count; r++) {
            __builtin_prefetch(metric->moving.floats + r * metric->moving.stride + s +
                               2 * KT_LANES);
        }
        find_axes(self, path, s, &parent, &own);
        kt_rows_load(metric->original, s, path == KT_PATH_ROTATION ? 4 : 3, value);
        const kt_soa_matrix delta = kt_rows_matrix(metric->delta, s);
        const by_kind slopes = slopes_of(metric, path, kt_axes_stretch(parent.m), s);
        const by_kind used = errors_under(metric, &delta, s);
        const kt_lanes needed =
            kt_max(1.0F - HARMLESS * share / kt_max(used.all, kt_splat(1e-6F)), kt_splat(0));
        by_kind left = used;
        if (kt_any(kt_above(needed, kt_splat(0)))) {
            kt_soa_matrix bases[3];
            kt_lanes correction[3];
            const spread sums = spread_at(metric, &fixed, s);
            find_bases(path, &parent, &own, bases);
            find_correction(path, bases, &sums, &delta, correction);
            for (size_t c = 0; c < 3; c++) {
                correction[c] *= needed;
            }
            left = correct(metric, path, correction, used, s, value);
        }
        kt_store(metric->weight + s,
                 kt_min(kt_max(slopes.all * slopes.all, kt_splat(1e-20F)), kt_splat(1e30F)));
        store_target(metric, path, value, s);

        /* Where the tracks above took more than their share, this one still gets a little room.
         * Past the limit it must win back what it can, and the rounds see to the rest. */
        const kt_lanes ceiling = kt_max(left.all, kt_splat(1));
        const kt_lanes limit =
            kt_max(kt_min(used.all + (float)(1 - KT_FIT_SHARE), ceiling), kt_splat(share));
        const kt_lanes scale = 1.0F / limit;
        const kt_lanes alone = kt_metric_deviation(metric, path, value, s) * slopes.all;
        kt_store(metric->scale + s, scale);
        kt_store(metric->slope + s, slopes.all * scale);
        kt_store(metric->left + s, kt_max(left.all * scale, 1.0F - (1.0F - alone) * scale));
        kt_store(metric->own_radius + s, (limit - left.fixed) / slopes.fixed);
    }
}

void KT_KERNEL(kt_metric_aim)(kt_window_rows *self, uint32_t j, const kt_track_budget *budget) {
    const kt_joint_rows *rows = &self->joints[j];
    kt_error_metric *metric = &self->metric;
    metric->track = budget->track;
    const bool keyed = budget->track->path == KT_PATH_SCALE && rows->keyed_scale.floats;
    metric->original = keyed ? rows->keyed_scale : kt_local_part(rows->local, budget->track->path);
    metric->local_scale = kt_local_part(self->played, KT_PATH_SCALE);
    metric->delta = rows->frame.delta;
    metric->virtual_vertices = rows->vertices;
    metric->virtual_vertex_count = rows->vertex_count;
    metric->own_scale = rows->own_scale;
    metric->moving = rows->moving;
    metric->moving_count = rows->planted_count + rows->proxy_count;

    if (budget->track->path == KT_PATH_ROTATION) {
        aim(self, KT_PATH_ROTATION, budget->share);
    } else if (budget->track->path == KT_PATH_TRANSLATION) {
        aim(self, KT_PATH_TRANSLATION, budget->share);
    } else {
        aim(self, KT_PATH_SCALE, budget->share);
    }
}
