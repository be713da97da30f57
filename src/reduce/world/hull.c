/* A node's outermost vertices in fixed directions. */
#include "reduce/world/hull.h"

#include <string.h>

#include "base/hash.h"

/* A joint answers in full for the vertices that it has this much weight on. Those with less count
 * as that much nearer to it. */
#define FULL_WEIGHT 0.4F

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

static kt_hull *hull_at(kt_arena *arena, kt_hull **slot) {
    if (!*slot) {
        *slot = kt_alloc_zeroed(arena, 1, sizeof **slot);
        for (int i = 0; *slot && i < KT_HULL_POINTS; i++) {
            (*slot)->reach[i] = -INFINITY;
        }
    }
    return *slot;
}

static void add_point(const directions *around, kt_hull *hull, const float *point) {
    float along[KT_HULL_POINTS];
    int beyond = 0;
    for (int i = 0; i < AXES; i++) {
        along[i] = around->axes[0][i] * point[0] + around->axes[1][i] * point[1] +
                   around->axes[2][i] * point[2];
        along[AXES + i] = -along[i];
        beyond |= (along[i] > hull->reach[i]) | (-along[i] > hull->reach[AXES + i]);
    }
    for (int i = 0; beyond && i < KT_HULL_POINTS; i++) {
        if (along[i] > hull->reach[i]) {
            hull->reach[i] = along[i];
            memcpy(hull->points[i], point, sizeof hull->points[i]);
        }
    }
}

/* Adds a vertex, and where each of its morph targets takes it. */
static void add_vertex(const directions *around, kt_hull *hull, const kt_mesh *mesh, size_t vertex,
                       const kt_matrix *bind, float share) {
    const float *position = mesh->positions + 3 * vertex;
    for (uint32_t m = 0; m <= mesh->morph_count; m++) {
        static const float none[3];
        const float *d =
            m < mesh->morph_count && mesh->morphs[m] ? mesh->morphs[m] + 3 * vertex : none;
        if (m == mesh->morph_count || d[0] != 0 || d[1] != 0 || d[2] != 0) {
            float point[3];
            kt_matrix_apply(
                bind, (const float[3]){position[0] + d[0], position[1] + d[1], position[2] + d[2]},
                point);
            add_point(around, hull,
                      (const float[3]){point[0] * share, point[1] * share, point[2] * share});
        }
    }
}

static bool add_skinned(kt_arena *arena, const directions *around, const kt_prepared_rig *prepared,
                        const kt_surface *surface, kt_hull **hulls) {
    const kt_mesh *mesh = &prepared->rig->meshes[surface->mesh];
    const kt_vertex_tree *tree = &prepared->trees[kt_vertex_tree_index(surface)];
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        for (size_t i = v * tree->width; i < (v + 1) * tree->width && tree->weights[i] > 0; i++) {
            const uint32_t joint = tree->slot_joints[tree->slots[i]];
            kt_hull *hull = hull_at(arena, &hulls[surface->joints[joint]]);
            if (!hull) {
                return false;
            }
            const float share = tree->weights[i] / FULL_WEIGHT;
            add_vertex(around, hull, mesh, v, &surface->binds[joint], share < 1 ? share : 1);
        }
    }
    return true;
}

/* A mesh may be drawn many times, so it goes through a hull of its own, kept in `*own`. */
static bool add_rigid(kt_arena *arena, const directions *around, const kt_mesh *mesh,
                      const kt_surface *surface, kt_hull **own, kt_hull **hulls) {
    const bool known = *own != NULL;
    kt_hull *hull = hull_at(arena, &hulls[surface->joints[0]]);
    if (!hull || !hull_at(arena, own)) {
        return false;
    }
    for (size_t v = 0; !known && v < mesh->vertex_count; v++) {
        add_vertex(around, *own, mesh, v, &KT_IDENTITY, 1);
    }
    for (int i = 0; i < KT_HULL_POINTS; i++) {
        float point[3];
        kt_matrix_apply(&surface->binds[0], (*own)->points[i], point);
        add_point(around, hull, point);
    }
    return true;
}

static void drop_repeats(kt_hull *hull) {
    for (size_t i = 0; i < KT_HULL_POINTS; i++) {
        size_t same = 0;
        while (same < hull->count &&
               memcmp((const void *)hull->points[same], (const void *)hull->points[i],
                      sizeof *hull->points) != 0) {
            same++;
        }
        if (same == hull->count) {
            memmove(hull->points[hull->count++], hull->points[i], sizeof *hull->points);
        }
    }
}

bool kt_hulls_build(kt_arena *arena, const kt_prepared_rig *prepared, kt_hull ***hulls) {
    const kt_rig *rig = prepared->rig;
    const directions around = make_directions();
    *hulls = kt_alloc_zeroed(arena, (size_t)rig->node_count + rig->mesh_count, sizeof(kt_hull *));
    bool built = *hulls != NULL;
    for (size_t s = 0; built && s < rig->surface_count; s++) {
        const kt_surface *surface = &rig->surfaces[s];
        const kt_mesh *mesh = &rig->meshes[surface->mesh];
        if (surface->skinned) {
            built = add_skinned(arena, &around, prepared, surface, *hulls);
        } else if (mesh->vertex_count) {
            built = add_rigid(arena, &around, mesh, surface,
                              *hulls + rig->node_count + surface->mesh, *hulls);
        }
    }
    for (uint32_t n = 0; built && n < rig->node_count; n++) {
        if ((*hulls)[n]) {
            drop_repeats((*hulls)[n]);
        }
    }
    return built;
}

void kt_motions_make(kt_motions *motions) {
    static const float SHIFTS[] = {0, 0.3F, 0.7F, 1.5F};
    const directions around = make_directions();
    for (size_t i = 0; i < KT_MOTIONS; i++) {
        const uint64_t random = kt_hash_word(1, i);
        const float shift = SHIFTS[(i + i / AXES) % 4] * (random >> 40 & 1 ? 1.0F : -1.0F);
        for (size_t c = 0; c < 3; c++) {
            motions->turn[c][i] = around.axes[c][i % AXES];
            motions->shift[c][i] = around.axes[c][(random >> 48) % AXES] * shift;
        }
    }
}
