#include "reduce/world/points.h"

#include <string.h>

#include "anim/math.h"
#include "base/hash.h"
#include "measure/measurement.h"

/* ---- The few vertices that stand for all that a node carries */

/* A joint answers in full for the vertices that it has this much weight on. Those with less count
 * as that much nearer to it. */
#define FULL_WEIGHT 0.12F
/* The share of the worst candidate's error that the probes must show. */
#define COVERAGE 0.99F

enum { AXES = KT_HULL_POINTS / 2, MOTIONS = 192 };

typedef struct compass {
    float axes[3][AXES];
} compass;

/* A golden spiral over half the sphere. */
static compass make_compass(void) {
    const double cosine = -0.7373688780783197;
    const double sine = 0.6754902942615238;
    compass made;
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

static void add_point(const compass *rose, kt_hull *hull, const float *point) {
    float along[KT_HULL_POINTS];
    int beyond = 0;
    for (int i = 0; i < AXES; i++) {
        along[i] =
            rose->axes[0][i] * point[0] + rose->axes[1][i] * point[1] + rose->axes[2][i] * point[2];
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
static void add_vertex(const compass *rose, kt_hull *hull, const kt_mesh *mesh, size_t vertex,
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
            add_point(rose, hull,
                      (const float[3]){point[0] * share, point[1] * share, point[2] * share});
        }
    }
}

static bool add_skinned(kt_arena *arena, const compass *rose, const kt_prepared_rig *prepared,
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
            add_vertex(rose, hull, mesh, v, &surface->binds[joint], share < 1 ? share : 1);
        }
    }
    return true;
}

/* A mesh may be drawn many times, so it goes through a hull of its own, kept in `*own`. */
static bool add_rigid(kt_arena *arena, const compass *rose, const kt_mesh *mesh,
                      const kt_surface *surface, kt_hull **own, kt_hull **hulls) {
    const bool known = *own != NULL;
    kt_hull *hull = hull_at(arena, &hulls[surface->joints[0]]);
    if (!hull || !hull_at(arena, own)) {
        return false;
    }
    for (size_t v = 0; !known && v < mesh->vertex_count; v++) {
        add_vertex(rose, *own, mesh, v, &KT_IDENTITY, 1);
    }
    for (int i = 0; i < KT_HULL_POINTS; i++) {
        float point[3];
        kt_matrix_apply(&surface->binds[0], (*own)->points[i], point);
        add_point(rose, hull, point);
    }
    return true;
}

bool kt_hulls_build(kt_arena *arena, const kt_prepared_rig *prepared, kt_hull ***hulls) {
    const kt_rig *rig = prepared->rig;
    const compass rose = make_compass();
    *hulls = kt_alloc_zeroed(arena, (size_t)rig->node_count + rig->mesh_count, sizeof(kt_hull *));
    bool built = *hulls != NULL;
    for (size_t s = 0; built && s < rig->surface_count; s++) {
        const kt_surface *surface = &rig->surfaces[s];
        const kt_mesh *mesh = &rig->meshes[surface->mesh];
        if (surface->skinned) {
            built = add_skinned(arena, &rose, prepared, surface, *hulls);
        } else if (mesh->vertex_count) {
            built = add_rigid(arena, &rose, mesh, surface, *hulls + rig->node_count + surface->mesh,
                              *hulls);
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
    const compass rose = make_compass();
    motions made;
    for (size_t i = 0; i < MOTIONS; i++) {
        const uint64_t random = kt_hash_word(1, i);
        const float shift = SHIFTS[(i + i / AXES) % 4] / tight * (random >> 40 & 1 ? 1.0F : -1.0F);
        for (size_t c = 0; c < 3; c++) {
            made.turn[c][i] = far2 > 0 ? rose.axes[c][i % AXES] / sqrtf(far2) : 0;
            made.shift[c][i] = rose.axes[c][(random >> 48) % AXES] * shift;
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

/* ---- What a change of morph weights does to the few vertices where it shows most */

/* Each pattern gives every target a weight of 1, -1 or 0, and names the vertex that it moves most.
 */
enum { PATTERNS = 48 };

typedef struct builder {
    const kt_rig *rig;
    kt_morph_terms *terms;
} builder;

static const float *displacement(const kt_mesh *mesh, size_t target, size_t vertex) {
    const float *d = mesh->morphs[target] ? mesh->morphs[target] + 3 * vertex : NULL;
    return d && (d[0] != 0 || d[1] != 0 || d[2] != 0) ? d : NULL;
}

/* The first half of the patterns take the targets in turn, and the rest take all of them. */
static void make_patterns(size_t target_count, float *signs) {
    for (size_t m = 0; m < target_count; m++) {
        const uint64_t random = kt_hash_word(kt_hash_word(1, m), m);
        for (size_t p = 0; p < PATTERNS; p++) {
            const bool used = p >= PATTERNS / 2 || m % (PATTERNS / 2) == p;
            signs[m * PATTERNS + p] = used ? (random >> p & 1 ? 1.0F : -1.0F) : 0;
        }
    }
}

static void find_watched(const kt_mesh *mesh, const float *signs, uint32_t *watched) {
    float most[PATTERNS] = {0};
    for (uint32_t v = 0; v < mesh->vertex_count; v++) {
        float shift[3][PATTERNS] = {{0}};
        for (size_t m = 0; m < mesh->morph_count; m++) {
            const float *d = displacement(mesh, m, v);
            for (size_t c = 0; d && c < 3; c++) {
                for (size_t p = 0; p < PATTERNS; p++) {
                    shift[c][p] += signs[m * PATTERNS + p] * d[c];
                }
            }
        }
        for (size_t p = 0; p < PATTERNS; p++) {
            const float length2 =
                shift[0][p] * shift[0][p] + shift[1][p] * shift[1][p] + shift[2][p] * shift[2][p];
            watched[p] = length2 > most[p] ? v : watched[p];
            most[p] = length2 > most[p] ? length2 : most[p];
        }
    }
}

static bool build_terms(kt_job *job, void *context, size_t index) {
    const builder *self = context;
    const kt_mesh *mesh = &self->rig->meshes[index];
    kt_morph_terms *made = &self->terms[index];
    if (!mesh->morph_count || !mesh->vertex_count) {
        return true;
    }
    float *signs = kt_alloc(job->arena, mesh->morph_count, PATTERNS * sizeof *signs);
    made->terms = kt_alloc(job->arena, mesh->morph_count, PATTERNS * sizeof *made->terms);
    if (!signs || !made->terms) {
        return kt_fail_memory(job->error);
    }
    uint32_t watched[PATTERNS] = {0};
    make_patterns(mesh->morph_count, signs);
    find_watched(mesh, signs, watched);
    kt_release(job->arena, signs);
    for (size_t p = 0; p < PATTERNS; p++) {
        size_t first = 0;
        while (watched[first] != watched[p]) {
            first++;
        }
        for (uint32_t m = 0; first == p && m < mesh->morph_count; m++) {
            const float *d = displacement(mesh, m, watched[p]);
            if (d) {
                made->terms[made->count++] = (kt_morph_term){m, {d[0], d[1], d[2]}, false};
            }
        }
        if (made->count) {
            made->terms[made->count - 1].last = true;
        }
    }
    return true;
}

bool kt_morph_terms_build(kt_job *job, const kt_rig *rig, kt_morph_terms **terms) {
    builder self = {rig, kt_alloc_zeroed(job->arena, rig->mesh_count, sizeof **terms)};
    *terms = self.terms;
    return self.terms ? kt_job_run(job, rig->mesh_count, build_terms, &self)
                      : kt_fail_memory(job->error);
}

typedef struct assembly {
    kt_arena *arena;
    const kt_clip_pair *pair;
    uint32_t width;
    const double *limits;
    kt_morph_effect *effect;
    size_t term_capacity;
    size_t carrier_capacity;
} assembly;

/* The share of the limit that a displacement of 1 uses when this joint carries it. */
static bool add_carrier(assembly *self, const kt_surface *surface, uint32_t joint,
                        double *sensitivity) {
    const kt_clip_pair *pair = self->pair;
    kt_morph_effect *effect = self->effect;
    const uint32_t node = surface->joints[joint];
    const uint32_t moving_node = kt_clip_pair_find(pair, node);
    const float *scales =
        moving_node == KT_NO_MOVING_NODE ? NULL : pair->moving_nodes[moving_node].scales;
    const double scale = scales ? fmaxf(fmaxf(scales[0], scales[1]), scales[2])
                                : kt_matrix_scale(&pair->prepared->hierarchy.rest[node]);
    *sensitivity =
        fmax(*sensitivity, scale * kt_matrix_scale(&surface->binds[joint]) /
                               self->limits[scales ? moving_node : pair->moving_node_count]);
    if (!scales ||
        (effect->carrier_count && effect->carriers[effect->carrier_count - 1] == moving_node)) {
        return true;
    }
    effect->carriers = kt_grow(self->arena, effect->carriers, &self->carrier_capacity,
                               effect->carrier_count + 1, sizeof moving_node);
    if (effect->carriers) {
        effect->carriers[effect->carrier_count++] = moving_node;
    }
    return effect->carriers != NULL;
}

/* Raises the boxes and `*lever` for the groups of one surface that morph. */
static bool add_groups(assembly *self, const kt_surface *surface, double *sensitivity) {
    const kt_vertex_tree *tree = &self->pair->prepared->trees[kt_vertex_tree_index(surface)];
    const size_t targets = self->pair->prepared->rig->meshes[surface->mesh].morph_count;
    for (uint32_t root = 0; root < tree->cluster_count; root = tree->clusters[root].next) {
        const float *reach = tree->morph_reach + root * targets;
        const size_t first = (size_t)tree->order[tree->clusters[root].first] * tree->width;
        bool morphs = false;
        for (size_t m = 0; m < targets; m++) {
            morphs |= reach[m] > 0;
        }
        for (size_t i = first; morphs && i < first + tree->width && tree->weights[i] > 0; i++) {
            if (!add_carrier(self, surface, tree->slot_joints[tree->slots[i]], sensitivity)) {
                return false;
            }
        }
        for (size_t m = 0; m < targets && m < self->width; m++) {
            self->effect->boxes[m] =
                fmaxf(self->effect->boxes[m], (float)(reach[m] * *sensitivity));
        }
    }
    return true;
}

static bool add_terms(assembly *self, const kt_morph_terms *terms, double sensitivity) {
    kt_morph_terms *all = &self->effect->terms;
    all->terms = kt_grow(self->arena, all->terms, &self->term_capacity, all->count + terms->count,
                         sizeof *all->terms);
    for (size_t i = 0; all->terms && i < terms->count; i++) {
        kt_morph_term term = terms->terms[i];
        const bool animated = term.target < self->width;
        for (int c = 0; c < 3; c++) {
            term.shift[c] = animated ? (float)(term.shift[c] * sensitivity) : 0;
        }
        term.target = animated ? term.target : 0;
        all->terms[all->count++] = term;
    }
    return all->terms != NULL;
}

bool kt_morph_effect_build(kt_arena *arena, const kt_clip_pair *pair, uint32_t moving_node,
                           const kt_morph_terms *mesh_terms, const double *limits,
                           kt_morph_effect *effect) {
    const kt_prepared_rig *prepared = pair->prepared;
    const uint32_t node = pair->moving_nodes[moving_node].node;
    assembly self = {
        arena,  pair,   pair->moving_nodes[moving_node].tracks[KT_BEFORE][KT_PATH_WEIGHTS]->width,
        limits, effect, 0,
        0};
    *effect = (kt_morph_effect){.boxes = kt_alloc(arena, self.width, sizeof(float))};
    for (size_t m = 0; effect->boxes && m < self.width; m++) {
        effect->boxes[m] = (float)(1.002 / KT_WEIGHT_TOLERANCE);
    }
    bool built = effect->boxes != NULL;
    /* The instances of a mesh follow one another, and share its terms. */
    uint32_t mesh = UINT32_MAX;
    double sensitivity = 0;
    for (size_t l = prepared->first_links[node]; built && l < prepared->first_links[node + 1];
         l++) {
        const kt_surface *surface = &prepared->rig->surfaces[prepared->links[l].surface];
        if (prepared->links[l].slot != KT_NO_SLOT) {
            continue;
        }
        if (mesh != surface->mesh && mesh != UINT32_MAX) {
            built = add_terms(&self, &mesh_terms[mesh], sensitivity);
            sensitivity = 0;
        }
        mesh = surface->mesh;
        built = built && add_groups(&self, surface, &sensitivity);
    }
    return built && (mesh == UINT32_MAX || add_terms(&self, &mesh_terms[mesh], sensitivity));
}
