/* Picking the few points that stand for many, and carrying them up the hierarchy. */
#include "reduce/world/window.h"

/* A joint cannot afford to look at every point below it, so at each sample a few stand for
 * them all: each in turn the one that those before it cover worst. */
enum { MOST_CANDIDATES = KT_MOST_VIRTUAL_VERTICES + KT_NODE_POINTS };

/* The points below a joint reach further than its own, so of those the first few will do. */
enum { BESIDE_PROXIES = 4 };

/* Less needs more points, and more leaves more violations to fit again. */
#define COVERED 0.15F

/* A virtual vertex at eight samples. */
typedef struct point {
    kt_lanes v[4];
} point;

KT_INLINE point load_point(kt_rows moving, size_t index, size_t s) {
    point loaded;
    kt_rows_load(moving, 4 * index * moving.stride + s, 4, loaded.v);
    return loaded;
}

KT_INLINE point carry(const kt_soa_matrix *matrix, point own, kt_lanes scale) {
    point carried;
    kt_axes_apply(matrix->m, own.v, carried.v);
    KT_UNROLL
    for (size_t r = 0; r < 3; r++) {
        carried.v[r] = (carried.v[r] + matrix->m[9 + r] * own.v[3]) * scale;
    }
    carried.v[3] = own.v[3] * scale;
    return carried;
}

/* A joint's points in its parent's space. Returns how many. */
KT_INLINE size_t carry_up(const kt_joint *joint, const kt_joint_rows *rows, size_t s,
                          point *points) {
    kt_soa_matrix matrix = kt_local_matrix(rows->local, s);
    if (joint->is_offset) {
        const kt_soa_matrix offset = kt_soa_splat(&joint->offset[KT_BEFORE]);
        matrix = kt_soa_multiply(&offset, &matrix);
    }
    const kt_lanes own_scale = kt_load(rows->own_scale + s) * joint->weight;
    size_t count = 0;
    const size_t own = rows->proxy_count && joint->virtual_vertex_count > BESIDE_PROXIES
                           ? rows->stray_count + BESIDE_PROXIES
                           : rows->vertex_count;
    for (const kt_virtual_vertex *p = rows->vertices; p != rows->vertices + own; p++) {
        points[count++] = carry(
            &matrix,
            (point){{kt_splat(p->v[0]), kt_splat(p->v[1]), kt_splat(p->v[2]), kt_splat(p->v[3])}},
            own_scale);
    }
    for (size_t i = 0; i < rows->planted_count + rows->proxy_count; i++) {
        points[count++] = carry(&matrix, load_point(rows->moving, i, s), kt_splat(joint->weight));
    }
    return count;
}

/* In each lane, the first of the largest distances offered so far. */
typedef struct farthest {
    kt_lanes distance2;
    kt_lanes index;
    kt_lanes offered;
} farthest;

KT_INLINE void offer(farthest *self, kt_lanes distance2) {
    self->index = kt_select(kt_above(distance2, self->distance2), self->offered, self->index);
    self->distance2 = kt_max(distance2, self->distance2);
    self->offered += 1.0F;
}

/* Moves up to `most` points to the front, until the rest lie within COVERED times the longest of
 * them, and returns how many. A point covers those between it and zero, which err less. */
KT_INLINE size_t pick(point *points, size_t count, float radius2, size_t most) {
    kt_lanes lengths2[MOST_CANDIDATES];
    kt_lanes distances2[MOST_CANDIDATES];
    point picked[KT_MOST_VIRTUAL_VERTICES];
    farthest next = {0};
    for (size_t c = 0; c < count; c++) {
        distances2[c] = lengths2[c] =
            kt_dot3(points[c].v, points[c].v) + points[c].v[3] * points[c].v[3] * radius2;
        offer(&next, distances2[c]);
    }
    const kt_lanes covered2 = next.distance2 * (COVERED * COVERED);
    size_t k = 0;
    for (; k < most && kt_any(kt_above(next.distance2, covered2)); k++) {
        /* Lane i of a point's first coordinate is so many floats from the first point's. */
        const kt_lanes places =
            next.index * (float)(4 * KT_LANES) + (kt_lanes){0, 1, 2, 3, 4, 5, 6, 7};
        const float *floats = (const float *)points;
        uint32_t items[KT_LANES];
        for (size_t lane = 0; lane < KT_LANES; lane++) {
            items[lane] = (uint32_t)(int32_t)places[lane];
        }
        point *best = &picked[k];
        KT_UNROLL
        for (size_t r = 0; r < 4; r++) {
            kt_gather(floats + r * KT_LANES, items, 1, 1, &best->v[r]);
        }
        const kt_lanes weight = best->v[3] * radius2;
        const kt_lanes length2 = kt_dot3(best->v, best->v) + best->v[3] * weight;
        const kt_lanes unit = 1.0F / kt_max(length2, kt_splat(1e-30F));
        next = (farthest){0};
        for (size_t c = 0; c < count && k + 1 < most; c++) {
            const kt_lanes along = kt_abs(kt_dot3(points[c].v, best->v) + points[c].v[3] * weight);
            const kt_lanes share = kt_min(along * unit, kt_splat(1));
            distances2[c] =
                kt_min(lengths2[c] - share * (along + along - share * length2), distances2[c]);
            offer(&next, distances2[c]);
        }
    }
    for (size_t i = 0; i < k; i++) {
        points[i] = picked[i];
    }
    return k;
}

size_t KT_KERNEL(kt_virtual_vertices_pick)(kt_virtual_vertex *points, size_t count, float radius) {
    point spread[MOST_CANDIDATES];
    for (size_t i = 0; i < 4 * count; i++) {
        spread[i / 4].v[i % 4] = kt_splat(points[i / 4].v[i % 4]);
    }
    count = pick(spread, count, radius * radius, KT_MOST_VIRTUAL_VERTICES);
    for (size_t i = 0; i < 4 * count; i++) {
        points[i / 4].v[i % 4] = spread[i / 4].v[i % 4][0];
    }
    return count;
}

void KT_KERNEL(kt_proxies_gather)(const kt_window_rows *self) {
    for (uint32_t j = self->part->joint_count; j-- > 0;) {
        const kt_joint *joint = &self->part->joints[j];
        if (joint->parent == KT_NONE) {
            continue;
        }
        /* How much a shift counts against a turn. */
        const float radius = self->part->joints[joint->parent].radius;
        kt_joint_rows *parent = &self->joints[joint->parent];
        size_t most = 0;
        for (size_t s = 0; s < self->samples.count; s += KT_LANES) {
            point points[MOST_CANDIDATES];
            size_t count = carry_up(joint, &self->joints[j], s, points);
            for (size_t i = 0; i < parent->proxy_count; i++) {
                points[count++] = load_point(parent->moving, parent->planted_count + i, s);
            }
            count = pick(points, count, radius * radius, KT_PROXY_VERTICES);
            most = count > most ? count : most;
            for (size_t i = 0; i < 4 * (size_t)KT_PROXY_VERTICES; i++) {
                kt_store(parent->moving.floats + (4 * parent->planted_count + i) * parent->moving.stride + s,
                         i / 4 < count ? points[i / 4].v[i % 4] : kt_splat(0));
            }
        }
        parent->proxy_count = most;
    }
}
