/* Picking the vertices that morph most, and scaling their displacements to shares of the limit. */
#include "reduce/world/points.h"

#include "base/hash.h"

/* Each pattern gives every target a weight of 1, -1 or 0, and names the vertex that it moves
 * most. */
enum { PATTERNS = 48 };

typedef struct builder {
    const kt_prepared_rig *prepared;
    kt_morph_terms *terms;
} builder;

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

static void find_watched(const kt_mesh *mesh, const kt_vertex_tree *tree, const float *signs,
                         uint32_t *watched) {
    float most[PATTERNS] = {0};
    for (uint32_t v = 0; v < mesh->vertex_count; v++) {
        float shift[3][PATTERNS] = {{0}};
        const kt_displacement *end = NULL;
        for (const kt_displacement *d = kt_displacements_of(tree, v, &end); d != end; d++) {
            for (size_t c = 0; c < 3; c++) {
                for (size_t p = 0; p < PATTERNS; p++) {
                    shift[c][p] += signs[(size_t)d->target * PATTERNS + p] * d->shift[c];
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

static void build_terms(kt_job *job, void *context, size_t index) {
    const builder *self = context;
    const kt_mesh *mesh = &self->prepared->rig->meshes[index];
    /* Either tree of a mesh that is drawn will do. */
    const kt_vertex_tree *tree = &self->prepared->trees[2 * index];
    tree += !tree->displacements;
    kt_morph_terms *made = &self->terms[index];
    if (!tree->displacements || !mesh->vertex_count) {
        return;
    }
    float *signs = kt_alloc(job->arena, mesh->morph_count, PATTERNS * sizeof *signs);
    uint32_t watched[PATTERNS] = {0};
    make_patterns(mesh->morph_count, signs);
    find_watched(mesh, tree, signs, watched);
    kt_release(job->arena, signs);
    for (size_t p = 0; p < PATTERNS; p++) {
        size_t first = 0;
        while (watched[first] != watched[p]) {
            first++;
        }
        const kt_displacement *end = NULL;
        for (const kt_displacement *d = kt_displacements_of(tree, watched[p], &end);
             first == p && d != end; d++) {
            kt_push(
                job->arena, made,
                (kt_morph_term){d->target, {d->shift[0], d->shift[1], d->shift[2]}, d + 1 == end});
        }
    }
}

kt_morph_terms *kt_morph_terms_build(kt_job *job, const kt_prepared_rig *prepared) {
    builder self = {prepared,
                    kt_alloc_zeroed(job->arena, prepared->rig->mesh_count, sizeof *self.terms)};
    kt_job_each(job, prepared->rig->mesh_count, build_terms, &self);
    return self.terms;
}

typedef struct assembly {
    kt_arena *arena;
    const kt_clip_pair *pair;
    uint32_t width;
    const double *limits;
    kt_morph_effect effect;
    double
        sensitivity; /* the share of the limit that a displacement of 1 in the mesh at hand uses */
} assembly;

static void add_carrier(assembly *self, const kt_surface *surface, uint32_t joint) {
    const kt_clip_pair *pair = self->pair;
    const uint32_t node = surface->joints[joint];
    const uint32_t moving_node = kt_clip_pair_find(pair, node);
    const bool moves = moving_node != KT_NONE;
    const double scale = moves ? kt_largest(pair->nodes[moving_node].scales)
                               : kt_matrix_scale(&pair->prepared->hierarchy.rest[node]);
    self->sensitivity =
        fmax(self->sensitivity, scale * kt_matrix_scale(&surface->binds[joint]) /
                                    self->limits[moves ? moving_node : pair->node_count]);
    const size_t count = self->effect.carriers.count;
    if (moves && !(count && self->effect.carriers.items[count - 1] == moving_node)) {
        kt_push(self->arena, &self->effect.carriers, moving_node);
    }
}

/* Raises the inverse limits and the sensitivity for the groups of one surface that morph. */
static void add_groups(assembly *self, const kt_surface *surface) {
    const kt_vertex_tree *tree = &self->pair->prepared->trees[kt_vertex_tree_index(surface)];
    const size_t targets = self->pair->prepared->rig->meshes[surface->mesh].morph_count;
    float *inverse_limits = self->effect.inverse_limits;
    for (uint32_t g = 0; g < tree->group_count; g++) {
        const kt_vertex_group *group = &tree->groups[g];
        const float *reach = tree->morph_reach + group->root * targets;
        bool morphs = false;
        for (size_t m = 0; m < targets; m++) {
            morphs |= reach[m] > 0;
        }
        for (size_t i = 0; morphs && i < group->width; i++) {
            add_carrier(self, surface, tree->slot_joints[group->slots[i]]);
        }
        for (size_t m = 0; m < targets && m < self->width; m++) {
            inverse_limits[m] = fmaxf(inverse_limits[m], (float)(reach[m] * self->sensitivity));
        }
    }
}

static void add_terms(assembly *self, const kt_morph_terms *terms) {
    for (size_t i = 0; i < terms->count; i++) {
        kt_morph_term term = terms->items[i];
        const bool animated = term.target < self->width;
        for (int c = 0; c < 3; c++) {
            term.shift[c] = animated ? (float)(term.shift[c] * self->sensitivity) : 0;
        }
        term.target = animated ? term.target : 0;
        kt_push(self->arena, &self->effect.terms, term);
    }
    self->sensitivity = 0;
}

kt_morph_effect kt_morph_effect_build(kt_arena *arena, const kt_clip_pair *pair,
                                      uint32_t moving_node, const kt_morph_terms *mesh_terms,
                                      const double *limits) {
    const kt_prepared_rig *prepared = pair->prepared;
    const uint32_t node = pair->nodes[moving_node].node;
    const uint32_t width = pair->nodes[moving_node].tracks[KT_BEFORE][KT_PATH_WEIGHTS]->width;
    assembly self = {
        arena, pair, width, limits, {.inverse_limits = kt_alloc(arena, width, sizeof(float))}, 0};
    for (size_t m = 0; m < width; m++) {
        self.effect.inverse_limits[m] = (float)(1.002 / KT_WEIGHT_TOLERANCE);
    }
    /* The instances of a mesh follow one another, and share its terms. */
    uint32_t mesh = KT_NONE;
    for (size_t l = prepared->first_links[node]; l < prepared->first_links[node + 1]; l++) {
        const kt_surface *surface = &prepared->rig->surfaces[prepared->links[l].surface];
        if (prepared->links[l].slot != KT_NO_SLOT) {
            continue;
        }
        if (mesh != surface->mesh && mesh != KT_NONE) {
            add_terms(&self, &mesh_terms[mesh]);
        }
        mesh = surface->mesh;
        add_groups(&self, surface);
    }
    if (mesh != KT_NONE) {
        add_terms(&self, &mesh_terms[mesh]);
    }
    return self.effect;
}
