/* Deciding which matched nodes can be compared, and how their rest poses differ. */
#include "compare/compare.h"

#include <math.h>

/* Beside a node's kt_node_facts, where `placed` comes to hold for a track in either file. */
typedef struct role {
    bool draws;   /* a mesh, which has `bounds` in the mesh's space */
    bool skinned; /* that mesh is */
    kt_bounds bounds;
    uint32_t mover; /* its nearest ancestor that is placed */
} role;

typedef struct mapper {
    kt_job *job;
    kt_file_nodes sides[2];
    role *roles[2];
    kt_pairing pairing;
    kt_node_map *map;
    kt_unmatched *unmatched;
    size_t rest_capacity;
    size_t rescaled; /* nodes whose mesh is stored in other coordinates */
} mapper;

static bool find_roles(mapper *self, int s) {
    const kt_file_nodes *own = &self->sides[s];
    const kt_rig *rig = own->rig;
    role *roles = self->roles[s] =
        kt_alloc_zeroed(self->job->arena, rig->node_count, sizeof *roles);
    kt_bounds *boxes = kt_alloc(self->job->arena, rig->mesh_count, sizeof *boxes);
    if (!roles || !boxes) {
        return kt_fail_memory(self->job->error);
    }
    for (uint32_t m = 0; m < rig->mesh_count; m++) {
        boxes[m] = KT_NO_BOUNDS;
        for (size_t v = 0; v < rig->meshes[m].vertex_count; v++) {
            kt_bounds_grow(&boxes[m], rig->meshes[m].positions + 3 * v);
        }
    }
    for (size_t i = 0; i < rig->surface_count; i++) {
        const kt_surface *surface = &rig->surfaces[i];
        role *node = &roles[surface->node];
        node->bounds = node->draws ? node->bounds : KT_NO_BOUNDS;
        node->draws = true;
        node->skinned |= surface->skinned;
        if (rig->meshes[surface->mesh].vertex_count) {
            kt_bounds_grow(&node->bounds, boxes[surface->mesh].low);
            kt_bounds_grow(&node->bounds, boxes[surface->mesh].high);
        }
    }
    for (uint32_t i = 0; i < rig->node_count; i++) {
        const uint32_t n = own->hierarchy.order[i];
        const uint32_t parent = rig->nodes[n].parent;
        const uint32_t partner = self->pairing.partners[s][n];
        own->facts[n].placed |= partner != KT_NO_MATCH && self->sides[!s].facts[partner].placed;
        roles[n].mover =
            parent == KT_NO_NODE || own->facts[parent].placed ? parent : roles[parent].mover;
    }
    return true;
}

static bool add_rest(mapper *self, uint32_t node, kt_path path, const float *value) {
    kt_node_map *map = self->map;
    kt_arena *arena = self->job->arena;
    const uint32_t width = kt_node_width(&self->sides[0].rig->nodes[node], path);
    const float *copy = kt_copy(arena, value, width, sizeof *value);
    kt_track *rests =
        copy ? kt_grow(arena, map->rests, &self->rest_capacity, map->rest_count + 1, sizeof *rests)
             : NULL;
    if (!rests) {
        return kt_fail_memory(self->job->error);
    }
    map->rests = rests;
    rests[map->rest_count++] = kt_float_track(node, path, width, 1, NULL, copy);
    return true;
}

static bool same_matrix(const kt_matrix *a, const kt_matrix *b, float share) {
    float largest = 0;
    float difference = 0;
    for (int e = 0; e < 12; e++) {
        largest = fmaxf(largest, fabsf(a->m[e]));
        difference = fmaxf(difference, fabsf(a->m[e] - b->m[e]));
    }
    return difference <= share * largest;
}

static bool add_rest_place(mapper *self, uint32_t a, uint32_t b) {
    const kt_node *first = &self->sides[0].rig->nodes[a];
    kt_node second = self->sides[1].rig->nodes[b];
    if (second.matrix) {
        if (first->matrix && same_matrix(first->matrix, second.matrix, 0)) {
            return true;
        }
        kt_matrix_decompose(second.matrix, second.translation, second.rotation, second.scale);
    }
    for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
        if ((first->matrix || !kt_same_node_value(first, &second, path)) &&
            !add_rest(self, a, path, kt_node_value(&second, path))) {
            return false;
        }
    }
    return true;
}

static bool same_box(const kt_bounds *a, const kt_bounds *b) {
    float extent = 0;
    float difference = 0;
    for (int c = 0; c < 3; c++) {
        extent = fmaxf(extent, a->high[c] - a->low[c]);
        difference =
            fmaxf(difference, fmaxf(fabsf(a->low[c] - b->low[c]), fabsf(a->high[c] - b->high[c])));
    }
    return difference <= 0.002F * extent; /* what quantizing to 10 bits would move it by */
}

/* A tool that quantizes a mesh undoes that in the transform of its node, if nothing else depends on
 * it. That transform would be wrong for the first file's vertices. */
static bool follows_own_mesh(mapper *self, uint32_t a, uint32_t b) {
    const role *first = &self->roles[0][a];
    const role *second = &self->roles[1][b];
    if (self->sides[1].facts[b].placed || self->sides[1].hierarchy.span[b] > 1 || !first->draws ||
        !second->draws) {
        return false;
    }
    const bool rescaled = !second->skinned && !same_box(&first->bounds, &second->bounds);
    self->rescaled += rescaled;
    return rescaled || second->skinned;
}

/* Either node may be KT_NO_NODE, which stands for the world. */
static bool are_partners(const mapper *self, uint32_t a, uint32_t b) {
    return a == KT_NO_NODE || b == KT_NO_NODE ? a == b : self->pairing.partners[0][a] == b;
}

static bool rest_together(const mapper *self, uint32_t a, uint32_t b) {
    const kt_matrix first = a == KT_NO_NODE ? KT_IDENTITY : self->sides[0].hierarchy.rest[a];
    const kt_matrix second = b == KT_NO_NODE ? KT_IDENTITY : self->sides[1].hierarchy.rest[b];
    return same_matrix(&first, &second, 1e-5F);
}

/* Local transforms compare only in one frame: under the same parent, or one that moves alike. */
static bool map_pair(mapper *self, uint32_t a, uint32_t b) {
    const kt_node *first = &self->sides[0].rig->nodes[a];
    const uint32_t parent = self->sides[1].rig->nodes[b].parent;
    const bool same_mover = are_partners(self, self->roles[0][a].mover, self->roles[1][b].mover);
    const bool same_frame = are_partners(self, first->parent, parent) ||
                            (same_mover && rest_together(self, first->parent, parent));
    const bool follows_mesh = follows_own_mesh(self, a, b);
    if (!same_frame && !(same_mover && !self->sides[0].facts[a].placed &&
                         (follows_mesh || rest_together(self, a, b)))) {
        self->unmatched->matters = true;
        return kt_job_list(&self->unmatched->lines,
                           "node \"%s\" has another parent in the second file", first->name);
    }
    self->map->compared[a] = true;
    self->map->placed[b] = self->map->morphed[b] = a;
    return !same_frame || follows_mesh || add_rest_place(self, a, b);
}

/* gltfpack moves each mesh to a new child of its node, and the morph weights go along. */
static bool map_weights(mapper *self, uint32_t b) {
    const kt_node *nodes = self->sides[1].rig->nodes;
    const uint32_t parent = nodes[b].parent;
    uint32_t *a = &self->map->morphed[b];
    if (self->pairing.partners[1][b] == KT_NO_MATCH && nodes[b].weight_count &&
        parent != KT_NO_NODE && !nodes[parent].weight_count) {
        *a = self->map->placed[parent];
    }
    if (*a == KT_NO_MATCH || !nodes[b].weight_count) {
        return true;
    }
    const kt_node *first = &self->sides[0].rig->nodes[*a];
    if (first->weight_count != nodes[b].weight_count) {
        *a = self->map->placed[b];
        return true;
    }
    return kt_same_node_value(first, &nodes[b], KT_PATH_WEIGHTS) ||
           add_rest(self, *a, KT_PATH_WEIGHTS, nodes[b].weights);
}

static bool list_unmatched(mapper *self, int s) {
    const kt_file_nodes *own = &self->sides[s];
    kt_job *lines = &self->unmatched->lines;
    size_t unnamed = 0;
    for (uint32_t n = 0; n < own->rig->node_count; n++) {
        if (self->pairing.partners[s][n] != KT_NO_MATCH) {
            continue;
        }
        const char *name = own->rig->nodes[n].name;
        const bool holds_weights =
            s == 1 && self->map->morphed[n] != KT_NO_MATCH && !own->facts[n].placed;
        const bool matters = own->facts[n].varies && !holds_weights;
        self->unmatched->matters |= matters;
        if (!matters && !*own->facts[n].name) {
            unnamed++;
        } else if (!kt_job_list(lines, "%snode \"%s\" is only in the %s file",
                                matters ? "animated " : "", name, kt_side_name(s))) {
            return false;
        }
    }
    return !unnamed || kt_job_list(lines, "%zu unnamed node%s only in the %s file", unnamed,
                                   unnamed == 1 ? " is" : "s are", kt_side_name(s));
}

static bool map_all(mapper *self) {
    const uint32_t count = self->sides[1].rig->node_count;
    for (uint32_t b = 0; b < count; b++) {
        const uint32_t a = self->pairing.partners[1][b];
        self->map->placed[b] = self->map->morphed[b] = KT_NO_MATCH;
        if (a != KT_NO_MATCH && !map_pair(self, a, b)) {
            return false;
        }
    }
    for (uint32_t b = 0; b < count; b++) {
        if (!map_weights(self, b)) {
            return false;
        }
    }
    return list_unmatched(self, 0) && list_unmatched(self, 1) &&
           (!self->rescaled ||
            kt_job_warn(self->job, "meshes-rescaled",
                        "the second file stores %zu mesh%s in other coordinates, so the rest pose "
                        "of the nodes that only draw them is not compared",
                        self->rescaled, self->rescaled == 1 ? "" : "es"));
}

bool kt_map_nodes(kt_job *job, const kt_scene *first, const kt_scene *second, kt_node_map *map,
                  kt_unmatched *unmatched) {
    kt_arena *arena = job->arena;
    *map = (kt_node_map){.placed = kt_alloc(arena, second->rig.node_count, sizeof *map->placed),
                         .morphed = kt_alloc(arena, second->rig.node_count, sizeof *map->morphed),
                         .compared =
                             kt_alloc_zeroed(arena, first->rig.node_count, sizeof *map->compared)};
    mapper self = {.job = job, .map = map, .unmatched = unmatched};
    if (!map->placed || !map->morphed || !map->compared) {
        return kt_fail_memory(job->error);
    }
    return kt_match_nodes(job, first, second, self.sides, &self.pairing) && find_roles(&self, 0) &&
           find_roles(&self, 1) && map_all(&self);
}
