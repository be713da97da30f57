/* A node's outermost vertices in fixed directions. */
#include "reduce/world/points.h"

#include "anim/soa.h"

/* A joint answers in full for the vertices that it has this much weight on, as the heaviest of four
 * always has. Those with less count as that much nearer to it. */
#define FULL_WEIGHT 0.25F

enum { AXES = KT_HULL_POINTS / 2 };

typedef struct directions {
    float axes[3][AXES];
} directions;

/* A golden spiral over half the sphere. */
static directions make_directions(void) {
    const double cosine = -0.7373688780783197;
    const double sine = 0.6754902942615238;
    directions made;
    double x = 1;
    double y = 0;
    for (int i = 0; i < AXES; i++) {
        const double z = (i + 0.5) / AXES;
        made.axes[0][i] = (float)(x * sqrt(1 - z * z));
        made.axes[1][i] = (float)(y * sqrt(1 - z * z));
        made.axes[2][i] = (float)z;
        const double turned = x * cosine - y * sine;
        y = x * sine + y * cosine;
        x = turned;
    }
    return made;
}

enum { BLOCKS = KT_HULL_POINTS / KT_LANES };

/* A hull in the making: in each direction, how far it reaches and the point that does. */
typedef struct extremes {
    kt_lanes reach[BLOCKS];
    kt_lanes points[BLOCKS][3];
} extremes;

static extremes *extremes_at(kt_arena *arena, extremes **slot) {
    if (!*slot) {
        *slot = kt_alloc_zeroed(arena, 1, sizeof **slot);
        for (size_t b = 0; b < BLOCKS; b++) {
            (*slot)->reach[b] = kt_splat(-INFINITY);
        }
    }
    return *slot;
}

static void point_of(const extremes *hull, size_t direction, float *point) {
    for (size_t c = 0; c < 3; c++) {
        point[c] = hull->points[direction / KT_LANES][c][direction % KT_LANES];
    }
}

KT_INLINE void add_point(const directions *around, extremes *hull, const float *point) {
    kt_lanes along[BLOCKS];
    kt_mask beyond = {0};
    KT_UNROLL
    for (size_t b = 0; b < BLOCKS / 2; b++) {
        along[b] = kt_load(around->axes[0] + b * KT_LANES) * point[0] +
                   kt_load(around->axes[1] + b * KT_LANES) * point[1] +
                   kt_load(around->axes[2] + b * KT_LANES) * point[2];
        along[BLOCKS / 2 + b] = -along[b];
        beyond |=
            kt_above(along[b], hull->reach[b]) | kt_above(-along[b], hull->reach[BLOCKS / 2 + b]);
    }
    if (!kt_any(beyond)) {
        return;
    }
    KT_UNROLL
    for (size_t b = 0; b < BLOCKS; b++) {
        const kt_mask further = kt_above(along[b], hull->reach[b]);
        hull->reach[b] = kt_max(along[b], hull->reach[b]);
        for (size_t c = 0; c < 3; c++) {
            hull->points[b][c] = kt_select(further, kt_splat(point[c]), hull->points[b][c]);
        }
    }
}

/* Adds a vertex, and where each of its morph targets takes it. */
KT_INLINE void add_vertex(const directions *around, extremes *hull, const kt_mesh *mesh,
                          const kt_vertex_tree *tree, size_t vertex, const kt_matrix *bind,
                          float share) {
    static const float none[3];
    const float *at = mesh->positions + 3 * vertex;
    const kt_displacement *end = NULL;
    const kt_displacement *next = kt_displacements_of(tree, vertex, &end);
    for (const float *d = none; d; d = next != end ? next++->shift : NULL) {
        float point[3];
        kt_matrix_apply(bind, (const float[3]){at[0] + d[0], at[1] + d[1], at[2] + d[2]}, point);
        add_point(around, hull,
                  (const float[3]){point[0] * share, point[1] * share, point[2] * share});
    }
}

static void add_skinned(kt_arena *arena, const directions *around, const kt_prepared_rig *prepared,
                        const kt_surface *surface, extremes **hulls) {
    const kt_mesh *mesh = &prepared->rig->meshes[surface->mesh];
    const kt_vertex_tree *tree = &prepared->trees[kt_vertex_tree_index(surface)];
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        for (size_t i = v * tree->width; i < (v + 1) * tree->width && tree->weights[i] > 0; i++) {
            const uint32_t joint = tree->slot_joints[tree->slots[i]];
            extremes *hull = extremes_at(arena, &hulls[surface->joints[joint]]);
            const float share = tree->weights[i] / FULL_WEIGHT;
            add_vertex(around, hull, mesh, tree, v, &surface->binds[joint], share < 1 ? share : 1);
        }
    }
}

/* A mesh may be drawn many times, so it goes through a hull of its own, kept in `*own`. */
static void add_rigid(kt_arena *arena, const directions *around, const kt_prepared_rig *prepared,
                      const kt_surface *surface, extremes **own, extremes **hulls) {
    const kt_mesh *mesh = &prepared->rig->meshes[surface->mesh];
    const bool known = *own != NULL;
    extremes *hull = extremes_at(arena, &hulls[surface->joints[0]]);
    extremes_at(arena, own);
    for (size_t v = 0; !known && v < mesh->vertex_count; v++) {
        add_vertex(around, *own, mesh, &prepared->trees[kt_vertex_tree_index(surface)], v,
                   &KT_IDENTITY, 1);
    }
    for (size_t i = 0; i < KT_HULL_POINTS; i++) {
        float point[3];
        float bound[3];
        point_of(*own, i, point);
        kt_matrix_apply(&surface->binds[0], point, bound);
        add_point(around, hull, bound);
    }
}

static void keep_distinct(const extremes *found, kt_hull *hull) {
    hull->count = 0;
    for (size_t i = 0; i < KT_HULL_POINTS; i++) {
        float *point = hull->points[hull->count];
        point_of(found, i, point);
        bool known = false;
        for (size_t k = 0; k < hull->count; k++) {
            const float *other = hull->points[k];
            known |= (other[0] == point[0]) & (other[1] == point[1]) & (other[2] == point[2]);
        }
        hull->count += !known;
    }
}

kt_hull **KT_KERNEL(kt_hulls_build)(kt_arena *arena, const kt_prepared_rig *prepared) {
    const kt_rig *rig = prepared->rig;
    const directions around = make_directions();
    kt_arena *scratch = kt_scratch(arena);
    /* By node, then by mesh. */
    extremes **found =
        kt_alloc_zeroed(scratch, (size_t)rig->node_count + rig->mesh_count, sizeof(extremes *));
    for (size_t s = 0; s < rig->surface_count; s++) {
        const kt_surface *surface = &rig->surfaces[s];
        if (surface->skinned) {
            add_skinned(scratch, &around, prepared, surface, found);
        } else if (rig->meshes[surface->mesh].vertex_count) {
            add_rigid(scratch, &around, prepared, surface, found + rig->node_count + surface->mesh,
                      found);
        }
    }
    kt_hull **hulls = kt_alloc_zeroed(arena, rig->node_count, sizeof(kt_hull *));
    for (uint32_t n = 0; n < rig->node_count; n++) {
        if (found[n]) {
            keep_distinct(found[n], hulls[n] = kt_alloc(arena, 1, sizeof(kt_hull)));
        }
    }
    kt_scratch_free(scratch);
    return hulls;
}
