/* A node's outermost vertices in fixed directions, and a greedy pick among them: each time the
 * worst candidate under the motion that those so far show least. */
#include "reduce/world/points.h"

#include "anim/soa.h"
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

enum { BLOCKS = KT_HULL_POINTS / KT_LANES };

/* A hull in the making: in each direction, how far it reaches and the point that does. */
typedef struct extremes {
    kt_lanes reach[BLOCKS];
    kt_lanes points[BLOCKS][3];
} extremes;

static extremes *extremes_at(kt_arena *arena, extremes **slot) {
    if (!*slot) {
        *slot = kt_alloc_zeroed(arena, 1, sizeof **slot);
        for (size_t b = 0; *slot && b < BLOCKS; b++) {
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
                          size_t vertex, const kt_matrix *bind, float share) {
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
                        const kt_surface *surface, extremes **hulls) {
    const kt_mesh *mesh = &prepared->rig->meshes[surface->mesh];
    const kt_vertex_tree *tree = &prepared->trees[kt_vertex_tree_index(surface)];
    for (size_t v = 0; v < mesh->vertex_count; v++) {
        for (size_t i = v * tree->width; i < (v + 1) * tree->width && tree->weights[i] > 0; i++) {
            const uint32_t joint = tree->slot_joints[tree->slots[i]];
            extremes *hull = extremes_at(arena, &hulls[surface->joints[joint]]);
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
                      const kt_surface *surface, extremes **own, extremes **hulls) {
    const bool known = *own != NULL;
    extremes *hull = extremes_at(arena, &hulls[surface->joints[0]]);
    if (!hull || !extremes_at(arena, own)) {
        return false;
    }
    for (size_t v = 0; !known && v < mesh->vertex_count; v++) {
        add_vertex(around, *own, mesh, v, &KT_IDENTITY, 1);
    }
    for (size_t i = 0; i < KT_HULL_POINTS; i++) {
        float point[3];
        float bound[3];
        point_of(*own, i, point);
        kt_matrix_apply(&surface->binds[0], point, bound);
        add_point(around, hull, bound);
    }
    return true;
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

bool KT_KERNEL(kt_hulls_build)(kt_arena *arena, const kt_prepared_rig *prepared, kt_hull ***hulls) {
    const kt_rig *rig = prepared->rig;
    const directions around = make_directions();
    kt_arena scratch = kt_arena_make(&arena->allocator);
    /* By node, then by mesh. */
    extremes **found =
        kt_alloc_zeroed(&scratch, (size_t)rig->node_count + rig->mesh_count, sizeof(extremes *));
    *hulls = kt_alloc_zeroed(arena, rig->node_count, sizeof(kt_hull *));
    bool built = found && *hulls;
    for (size_t s = 0; built && s < rig->surface_count; s++) {
        const kt_surface *surface = &rig->surfaces[s];
        const kt_mesh *mesh = &rig->meshes[surface->mesh];
        if (surface->skinned) {
            built = add_skinned(&scratch, &around, prepared, surface, found);
        } else if (mesh->vertex_count) {
            built = add_rigid(&scratch, &around, mesh, surface,
                              found + rig->node_count + surface->mesh, found);
        }
    }
    for (uint32_t n = 0; built && n < rig->node_count; n++) {
        kt_hull *hull = (*hulls)[n] = found[n] ? kt_alloc(arena, 1, sizeof *hull) : NULL;
        built = hull || !found[n];
        if (hull) {
            keep_distinct(found[n], hull);
        }
    }
    kt_arena_clear(&scratch);
    return built;
}

void KT_KERNEL(kt_motions_make)(kt_motions *motions) {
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

/* ---- Virtual vertices */

/* The share of the worst candidate's error that the virtual vertices must show. More needs more
 * of them; less leaves more violations to search again. */
#define COVERAGE 0.97F

enum { MOTION_BLOCKS = KT_MOTIONS / KT_LANES };

typedef struct picker {
    const kt_motions *motions;
    float turn_scale; /* these two bring the motions into proportion with the candidates */
    float shift_scale;
    kt_lanes worst2[MOTION_BLOCKS];
    kt_lanes worst[MOTION_BLOCKS]; /* the candidates that have those errors */
    kt_lanes shown2[MOTION_BLOCKS];
} picker;

/* Eight motions: three turns, then three shifts. */
KT_INLINE void load_motions(const picker *self, size_t block, kt_lanes *motions) {
    KT_UNROLL
    for (size_t c = 0; c < 3; c++) {
        motions[c] = kt_load(self->motions->turn[c] + block * KT_LANES) * self->turn_scale;
        motions[3 + c] = kt_load(self->motions->shift[c] + block * KT_LANES) * self->shift_scale;
    }
}

KT_INLINE kt_lanes error2_under(const kt_lanes *m, const float *p) {
    const kt_lanes shift[3] = {m[1] * p[2] - m[2] * p[1] + m[3] * p[3],
                               m[2] * p[0] - m[0] * p[2] + m[4] * p[3],
                               m[0] * p[1] - m[1] * p[0] + m[5] * p[3]};
    return kt_dot3(shift, shift);
}

static void find_worst(picker *self, const kt_virtual_vertex *candidates, size_t count) {
    float far2 = 0;
    float tight = 0;
    for (const kt_virtual_vertex *p = candidates; p != candidates + count; p++) {
        const float length2 = p->v[0] * p->v[0] + p->v[1] * p->v[1] + p->v[2] * p->v[2];
        far2 = length2 > far2 ? length2 : far2;
        tight = p->v[3] > tight ? p->v[3] : tight;
    }
    self->turn_scale = far2 > 0 ? 1 / sqrtf(far2) : 0;
    self->shift_scale = 1 / tight;
    for (size_t b = 0; b < MOTION_BLOCKS; b++) {
        kt_lanes motions[6];
        kt_lanes worst2 = {0};
        kt_lanes worst = {0};
        kt_lanes index = {0};
        load_motions(self, b, motions);
        for (size_t c = 0; c < count; c++) {
            const kt_lanes error2 = error2_under(motions, candidates[c].v);
            worst = kt_select(kt_above(error2, worst2), index, worst);
            worst2 = kt_max(error2, worst2);
            index += 1.0F;
        }
        self->worst2[b] = worst2;
        self->worst[b] = worst;
        self->shown2[b] = kt_splat(0);
    }
}

/* The worst candidate under the motion that shows least, and the square of the share that shows. */
static size_t find_missed(const picker *self, float *least2) {
    kt_lanes missed = {0};
    kt_lanes candidates = {0};
    for (size_t b = 0; b < MOTION_BLOCKS; b++) {
        /* NaN, where nothing moves, is never above. */
        const kt_lanes unseen = 1.0F - self->shown2[b] / self->worst2[b];
        candidates = kt_select(kt_above(unseen, missed), self->worst[b], candidates);
        missed = kt_max(unseen, missed);
    }
    const size_t lane = kt_top_lane(missed);
    *least2 = 1 - missed[lane];
    return (size_t)candidates[lane];
}

size_t KT_KERNEL(kt_virtual_vertices_pick)(const kt_motions *motions,
                                           const kt_virtual_vertex *candidates, size_t count,
                                           kt_virtual_vertex *picked) {
    picker self;
    self.motions = motions;
    find_worst(&self, candidates, count);
    size_t picked_count = 0;
    float least2 = 0;
    for (size_t missed = find_missed(&self, &least2);
         least2 < COVERAGE * COVERAGE && picked_count < KT_MOST_VIRTUAL_VERTICES;
         missed = find_missed(&self, &least2)) {
        picked[picked_count++] = candidates[missed];
        for (size_t b = 0; b < MOTION_BLOCKS; b++) {
            kt_lanes block[6];
            load_motions(&self, b, block);
            self.shown2[b] = kt_max(error2_under(block, candidates[missed].v), self.shown2[b]);
        }
    }
    /* A round shape has more corners than that, so those picked move out to make up for it. */
    const float growth = least2 > 0.5F ? fmaxf(1, COVERAGE / sqrtf(least2)) : 1;
    for (size_t i = 0; i < 4 * picked_count; i++) {
        picked[i / 4].v[i % 4] *= growth;
    }
    return picked_count;
}
