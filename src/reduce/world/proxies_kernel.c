/* Picking the few points that stand for many, and carrying them up the hierarchy. */
#include "reduce/world/window.h"

#include <string.h>

/* A joint cannot afford to look at every point below it, so at each sample a few stand for
 * them all: each in turn the one that those before it cover worst. */
enum { MOST_CANDIDATES = KT_MOST_VIRTUAL_VERTICES + KT_NODE_POINTS };

/* The points below a joint reach further than its own, so of those the first few will do. */
enum { BESIDE_PROXIES = 4 };

/* Less needs more points, and more leaves more violations to fit again. A joint's own points are
 * moved out to make up for it, and so can be fewer. */
#define COVERED 0.15F
#define OWN_COVERED 0.25F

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

/* A squared distance with a candidate's index in its last bits, so that the largest tells both. */
enum { INDEX_BITS = 127 };
_Static_assert((int)MOST_CANDIDATES <= (int)INDEX_BITS, "an index must fit");

KT_INLINE kt_lanes tagged(kt_lanes distance2, kt_mask index) {
    return (kt_lanes)(((kt_mask)distance2 & ~INDEX_BITS) | index);
}

/* Which candidates were picked: in each lane, how many floats its first lies from the first's. */
typedef struct picks {
    uint32_t places[KT_MOST_VIRTUAL_VERTICES][KT_LANES];
    point points[KT_MOST_VIRTUAL_VERTICES];
    size_t count;
    float left2; /* in the first lane, the squared distance of the rest, over the longest */
} picks;

KT_INLINE point take(const point *candidates, picks *picked, size_t k) {
    point taken;
    KT_UNROLL
    for (size_t r = 0; r < 4; r++) {
        kt_gather((const float *)candidates + r * KT_LANES, picked->places[k], 1, 1, &taken.v[r]);
    }
    return picked->points[k] = taken;
}

/* Picks up to `most` points, until the rest lie within COVERED times the longest of them. A point
 * covers those between it and zero, which err less. Each lane picks for itself, unless the lanes
 * are `one_set`: they then hold different candidates, and all pick the same. */
KT_INLINE void pick(const point *points, size_t count, bool one_set, float radius2, size_t most,
                    picks *picked) {
    const kt_mask lanes = {0, 1, 2, 3, 4, 5, 6, 7};
    const kt_mask own = one_set ? lanes : (kt_mask){0};
    const int32_t step = one_set ? KT_LANES : 1;
    kt_lanes lengths2[MOST_CANDIDATES];
    kt_lanes distances2[MOST_CANDIDATES];
    /* What is less than this counts as 0, and is never picked. */
    const kt_lanes nothing = tagged(kt_splat(1e-30F), (kt_mask){0});
    kt_lanes farthest = nothing;
    for (size_t c = 0; c < count; c++) {
        distances2[c] = lengths2[c] =
            kt_dot3(points[c].v, points[c].v) + points[c].v[3] * points[c].v[3] * radius2;
        farthest = kt_max(tagged(distances2[c], own + step * (int32_t)c), farthest);
    }
    farthest = one_set ? kt_splat(kt_top(farthest)) : farthest;
    const float longest2 = farthest[0];
    const kt_lanes covered2 =
        kt_max(farthest * (one_set ? OWN_COVERED * OWN_COVERED : COVERED * COVERED), nothing);
    size_t k = 0;
    for (; k < most && kt_any(kt_above(farthest, covered2)); k++) {
        const kt_mask index = (kt_mask)farthest & INDEX_BITS;
        const kt_mask places = index / step * (int32_t)(4 * KT_LANES) + index % step + lanes - own;
        memcpy(picked->places[k], &places, sizeof places);
        const point best = take(points, picked, k);
        const kt_lanes weight = best.v[3] * radius2;
        const kt_lanes length2 = kt_dot3(best.v, best.v) + best.v[3] * weight;
        const kt_lanes unit = 1.0F / kt_max(length2, nothing);
        farthest = nothing;
        for (size_t c = 0; c < count; c++) {
            const kt_lanes along = kt_abs(kt_dot3(points[c].v, best.v) + points[c].v[3] * weight);
            const kt_lanes nearest = kt_min(along, length2);
            distances2[c] =
                kt_min(lengths2[c] - nearest * unit * (along + along - nearest), distances2[c]);
            farthest = kt_max(tagged(distances2[c], own + step * (int32_t)c), farthest);
        }
        farthest = one_set ? kt_splat(kt_top(farthest)) : farthest;
    }
    picked->count = k;
    picked->left2 = k ? farthest[0] / longest2 : 0;
}

size_t KT_KERNEL(kt_virtual_vertices_pick)(kt_virtual_vertex *points, size_t count, float radius) {
    point set[MOST_CANDIDATES / KT_LANES + 1] = {0};
    for (size_t i = 0; i < 4 * count; i++) {
        set[i / 4 / KT_LANES].v[i % 4][i / 4 % KT_LANES] = points[i / 4].v[i % 4];
    }
    picks picked;
    pick(set, (count + KT_LANES - 1) / KT_LANES, true, radius * radius, KT_MOST_VIRTUAL_VERTICES,
         &picked);
    /* A round shape has more corners than that. One that lies d from those picked errs by up to
     * d^2 / 2 more than they, so they move out by half of that. */
    const float growth = 1 + picked.left2 / 4;
    for (size_t i = 0; i < 4 * picked.count; i++) {
        points[i / 4].v[i % 4] = picked.points[i / 4].v[i % 4][0] * growth;
    }
    return picked.count;
}

/* Adds a joint's points to its parent's proxies. */
KT_INLINE void gather(const kt_window_rows *self, uint32_t j) {
    const kt_joint *joint = &self->part->joints[j];
    const float radius = self->part->joints[joint->parent].radius;
    kt_joint_rows *parent = &self->joints[joint->parent];
    const kt_rows proxies = {parent->moving.floats +
                                 4 * parent->planted_count * parent->moving.stride,
                             parent->moving.stride};
    parent->is_timed |= self->joints[j].is_timed;
    picks picked = {.count = 0};
    size_t most = 0;
    for (size_t s = 0; s < self->samples.count; s += KT_LANES) {
        point points[MOST_CANDIDATES];
        size_t count = carry_up(joint, &self->joints[j], s, points);
        for (size_t i = 0; i < parent->proxy_count; i++) {
            points[count++] = load_point(proxies, i, s);
        }
        /* Poses change slowly, so the same points will do for four blocks. */
        const bool picks_anew = parent->is_timed || s / KT_LANES % 4 == 0;
        if (count > KT_PROXY_VERTICES && picks_anew) {
            pick(points, count, false, radius * radius, KT_PROXY_VERTICES, &picked);
        }
        for (size_t k = 0; !picks_anew && k < picked.count; k++) {
            take(points, &picked, k);
        }
        const point *kept = count > KT_PROXY_VERTICES ? picked.points : points;
        count = count > KT_PROXY_VERTICES ? picked.count : count;
        most = count > most ? count : most;
        for (size_t i = 0; i < KT_PROXY_VERTICES; i++) {
            static const point none;
            kt_rows_store(proxies, 4 * i * proxies.stride + s, 4, i < count ? kept[i].v : none.v);
        }
    }
    parent->proxy_count = most;
}

void KT_KERNEL(kt_proxies_gather)(const kt_window_rows *self) {
    for (uint32_t j = self->part->joint_count; j-- > 0;) {
        if (self->part->joints[j].parent != KT_NONE) {
            gather(self, j);
        }
    }
}
