/* A node's outermost vertices in fixed directions, and a greedy pick of those that err most. */
#include "reduce/world/hull.h"

#include <string.h>

#include "base/hash.h"

/* A joint answers in full for the vertices that it has this much weight on. Those with less count
 * as that much nearer to it. */
#define FULL_WEIGHT 0.4F
/* The share of the worst candidate's error that the virtual vertices must show. More needs more
 * of them; less leaves more violations to search again. */
#define COVERAGE 0.97F

enum { AXES = KT_HULL_POINTS / 2, MOTIONS = 192 };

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
    return built;
}

/* Small turns with shifts, in proportion to the size of the candidates. */
typedef struct motions {
    float turn[3][MOTIONS];
    float shift[3][MOTIONS];
} motions;

static motions make_motions(const kt_virtual_vertex *candidates, size_t count) {
    static const float SHIFTS[] = {0, 0.3F, 0.7F, 1.5F};
    float far2 = 0;
    float tight = 0;
    for (const kt_virtual_vertex *p = candidates; p != candidates + count; p++) {
        const float length2 = p->v[0] * p->v[0] + p->v[1] * p->v[1] + p->v[2] * p->v[2];
        far2 = length2 > far2 ? length2 : far2;
        tight = p->v[3] > tight ? p->v[3] : tight;
    }
    const directions around = make_directions();
    motions made;
    for (size_t i = 0; i < MOTIONS; i++) {
        const uint64_t random = kt_hash_word(1, i);
        const float shift = SHIFTS[(i + i / AXES) % 4] / tight * (random >> 40 & 1 ? 1.0F : -1.0F);
        for (size_t c = 0; c < 3; c++) {
            made.turn[c][i] = far2 > 0 ? around.axes[c][i % AXES] / sqrtf(far2) : 0;
            made.shift[c][i] = around.axes[c][(random >> 48) % AXES] * shift;
        }
    }
    return made;
}

static void errors_under(const motions *all, const kt_virtual_vertex *virtual_vertex,
                         float *errors2) {
    const float *p = virtual_vertex->v;
    for (size_t i = 0; i < MOTIONS; i++) {
        const float x = all->turn[1][i] * p[2] - all->turn[2][i] * p[1] + all->shift[0][i] * p[3];
        const float y = all->turn[2][i] * p[0] - all->turn[0][i] * p[2] + all->shift[1][i] * p[3];
        const float z = all->turn[0][i] * p[1] - all->turn[1][i] * p[0] + all->shift[2][i] * p[3];
        errors2[i] = x * x + y * y + z * z;
    }
}

/* The motion under which the least of the worst error shows, and the square of that share. */
static size_t find_missed(const float *shown2, const float *worst2, float *least2) {
    size_t missed = 0;
    *least2 = 1;
    for (size_t i = 0; i < MOTIONS; i++) {
        if (shown2[i] < *least2 * worst2[i]) {
            *least2 = shown2[i] / worst2[i];
            missed = i;
        }
    }
    return missed;
}

size_t kt_virtual_vertices_pick(const kt_virtual_vertex *candidates, size_t count,
                                kt_virtual_vertex *picked) {
    const motions all = make_motions(candidates, count);
    float errors2[MOTIONS];
    float worst2[MOTIONS] = {0};
    float shown2[MOTIONS] = {0};
    uint32_t worst[MOTIONS] = {0};
    for (uint32_t c = 0; c < count; c++) {
        errors_under(&all, &candidates[c], errors2);
        for (size_t i = 0; i < MOTIONS; i++) {
            worst[i] = errors2[i] > worst2[i] ? c : worst[i];
            worst2[i] = errors2[i] > worst2[i] ? errors2[i] : worst2[i];
        }
    }
    size_t picked_count = 0;
    float least2 = 0;
    for (size_t missed = find_missed(shown2, worst2, &least2);
         least2 < COVERAGE * COVERAGE && picked_count < KT_MOST_VIRTUAL_VERTICES;
         missed = find_missed(shown2, worst2, &least2)) {
        picked[picked_count] = candidates[worst[missed]];
        errors_under(&all, &picked[picked_count++], errors2);
        for (size_t i = 0; i < MOTIONS; i++) {
            shown2[i] = errors2[i] > shown2[i] ? errors2[i] : shown2[i];
        }
    }
    /* A round shape has more corners than that, so those picked move out to make up for it. */
    const float growth = least2 > 0.5F ? fmaxf(1, COVERAGE / sqrtf(least2)) : 1;
    for (size_t i = 0; i < 4 * picked_count; i++) {
        picked[i / 4].v[i % 4] *= growth;
    }
    return picked_count;
}
