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
    kt_node_map map;
    kt_unmatched *unmatched;
    size_t rescaled; /* nodes whose mesh is stored in other coordinates */
} mapper;

void kt_unmatched_add(kt_unmatched *unmatched, bool matters, const char *format, ...) {
    keytrim_error line;
    va_list arguments;
    va_start(arguments, format);
    kt_error_vset(&line, KEYTRIM_OK, format, arguments);
    va_end(arguments);
    kt_job_warn(&(kt_job){.warnings = &unmatched->lines}, NULL, "%s", line.message);
    unmatched->matters |= matters;
}

static void find_roles(mapper *self, int s) {
    const kt_file_nodes *own = &self->sides[s];
    const kt_rig *rig = own->rig;
    role *roles = self->roles[s] =
        kt_alloc_zeroed(self->job->arena, rig->node_count, sizeof *roles);
    kt_bounds *boxes = kt_alloc(self->job->arena, rig->mesh_count, sizeof *boxes);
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
}

static void add_rest(mapper *self, uint32_t node, kt_path path, const float *value) {
    kt_arena *arena = self->job->arena;
    const uint32_t width = kt_node_width(&self->sides[0].rig->nodes[node], path);
    const float *copy = kt_copy(arena, value, width, sizeof *value);
    kt_push(arena, &self->map.rests, kt_float_track(node, path, width, 1, NULL, copy));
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

static void add_rest_place(mapper *self, uint32_t a, uint32_t b) {
    const kt_node *first = &self->sides[0].rig->nodes[a];
    kt_node second = self->sides[1].rig->nodes[b];
    if (second.matrix) {
        if (first->matrix && same_matrix(first->matrix, second.matrix, 0)) {
            return;
        }
        kt_matrix_decompose(second.matrix, second.translation, second.rotation, second.scale);
    }
    for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
        if (first->matrix || !kt_same_node_value(first, &second, path)) {
            add_rest(self, a, path, kt_node_value(&second, path));
        }
    }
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
static void map_pair(mapper *self, uint32_t a, uint32_t b) {
    const kt_node *first = &self->sides[0].rig->nodes[a];
    const uint32_t parent = self->sides[1].rig->nodes[b].parent;
    const bool same_mover = are_partners(self, self->roles[0][a].mover, self->roles[1][b].mover);
    const bool same_frame = are_partners(self, first->parent, parent) ||
                            (same_mover && rest_together(self, first->parent, parent));
    const bool follows_mesh = follows_own_mesh(self, a, b);
    if (!same_frame && !(same_mover && !self->sides[0].facts[a].placed &&
                         (follows_mesh || rest_together(self, a, b)))) {
        kt_unmatched_add(self->unmatched, true, "node \"%s\" has another parent in the second file",
                         first->name);
        return;
    }
    self->map.compared[a] = true;
    self->map.placed[b] = self->map.morphed[b] = a;
    if (same_frame && !follows_mesh) {
        add_rest_place(self, a, b);
    }
}

/* gltfpack moves each mesh to a new child of its node, and the morph weights go along. */
static void map_weights(mapper *self, uint32_t b) {
    const kt_node *nodes = self->sides[1].rig->nodes;
    const uint32_t parent = nodes[b].parent;
    uint32_t *a = &self->map.morphed[b];
    if (self->pairing.partners[1][b] == KT_NO_MATCH && nodes[b].weight_count &&
        parent != KT_NO_NODE && !nodes[parent].weight_count) {
        *a = self->map.placed[parent];
    }
    if (*a == KT_NO_MATCH || !nodes[b].weight_count) {
        return;
    }
    const kt_node *first = &self->sides[0].rig->nodes[*a];
    if (first->weight_count != nodes[b].weight_count) {
        *a = self->map.placed[b];
    } else if (!kt_same_node_value(first, &nodes[b], KT_PATH_WEIGHTS)) {
        add_rest(self, *a, KT_PATH_WEIGHTS, nodes[b].weights);
    }
}

static void list_unmatched(mapper *self, int s) {
    const kt_file_nodes *own = &self->sides[s];
    size_t unnamed = 0;
    for (uint32_t n = 0; n < own->rig->node_count; n++) {
        if (self->pairing.partners[s][n] != KT_NO_MATCH) {
            continue;
        }
        const char *name = own->rig->nodes[n].name;
        const bool holds_weights =
            s == 1 && self->map.morphed[n] != KT_NO_MATCH && !own->facts[n].placed;
        const bool matters = own->facts[n].varies && !holds_weights;
        if (!matters && !*own->facts[n].name) {
            unnamed++;
        } else {
            kt_unmatched_add(self->unmatched, matters, "%snode \"%s\" is only in the %s file",
                             matters ? "animated " : "", name, kt_side_name(s));
        }
    }
    if (unnamed) {
        kt_unmatched_add(self->unmatched, false, "%zu unnamed node%s only in the %s file", unnamed,
                         unnamed == 1 ? " is" : "s are", kt_side_name(s));
    }
}

kt_node_map kt_map_nodes(kt_job *job, const kt_scene *first, const kt_scene *second,
                         kt_unmatched *unmatched) {
    const uint32_t count = second->rig.node_count;
    mapper self = {.job = job, .unmatched = unmatched};
    self.map.placed = kt_alloc(job->arena, count, sizeof(uint32_t));
    self.map.morphed = kt_alloc(job->arena, count, sizeof(uint32_t));
    self.map.compared = kt_alloc_zeroed(job->arena, first->rig.node_count, sizeof(bool));
    kt_match_nodes(job, first, second, self.sides, &self.pairing);
    find_roles(&self, 0);
    find_roles(&self, 1);
    for (uint32_t b = 0; b < count; b++) {
        self.map.placed[b] = self.map.morphed[b] = KT_NO_MATCH;
        if (self.pairing.partners[1][b] != KT_NO_MATCH) {
            map_pair(&self, self.pairing.partners[1][b], b);
        }
    }
    for (uint32_t b = 0; b < count; b++) {
        map_weights(&self, b);
    }
    list_unmatched(&self, 0);
    list_unmatched(&self, 1);
    if (self.rescaled) {
        kt_job_warn(job, "meshes-rescaled",
                    "the second file stores %zu mesh%s in other coordinates, so the rest pose "
                    "of the nodes that only draw them is not compared",
                    self.rescaled, self.rescaled == 1 ? "" : "es");
    }
    return self.map;
}
