/* Building the vertex trees of a rig, linking each node to the surfaces that it moves, and putting
 * its constraints in order. */
#include "measure/prepared_rig.h"

typedef struct builder {
    kt_prepared_rig *prepared;
    const bool *drawn;
} builder;

static void build_tree(kt_job *job, void *context, size_t index) {
    const builder *self = context;
    if (self->drawn[index]) {
        self->prepared->trees[index] =
            kt_vertex_tree_build(job->arena, &self->prepared->rig->meshes[index / 2], index % 2);
    }
}

/* Counts each node's links in `next`, and also stores them there once `links` is allocated. */
static void visit_links(const kt_prepared_rig *prepared, size_t *next) {
    const kt_rig *rig = prepared->rig;
    for (uint32_t s = 0; s < rig->surface_count; s++) {
        const kt_surface *surface = &rig->surfaces[s];
        const kt_vertex_tree *tree = &prepared->trees[kt_vertex_tree_index(surface)];
        const bool morphs = rig->meshes[surface->mesh].morph_count > 0;
        for (uint32_t slot = 0; slot < tree->slot_count + morphs; slot++) {
            const bool joint = slot < tree->slot_count;
            const size_t at =
                next[joint ? surface->joints[tree->slot_joints[slot]] : surface->node]++;
            if (prepared->links) {
                prepared->links[at] = (kt_link){s, joint ? slot : KT_NO_SLOT};
            }
        }
    }
}

static void link_surfaces(kt_arena *arena, kt_prepared_rig *prepared) {
    const size_t node_count = prepared->rig->node_count;
    size_t *first = kt_alloc_zeroed(arena, node_count + 2, sizeof *first);
    visit_links(prepared, first + 2);
    for (size_t node = 0; node < node_count; node++) {
        first[node + 2] += first[node + 1];
    }
    prepared->first_links = first;
    prepared->links = kt_alloc(arena, first[node_count + 1], sizeof *prepared->links);
    visit_links(prepared, first + 1);
}

static void find_reaches(const kt_prepared_rig *prepared) {
    const kt_rig *rig = prepared->rig;
    for (size_t s = 0; s < rig->surface_count; s++) {
        const kt_surface *surface = &rig->surfaces[s];
        const kt_vertex_tree *tree = &prepared->trees[kt_vertex_tree_index(surface)];
        for (uint32_t slot = 0; slot < tree->slot_count; slot++) {
            const uint32_t joint = tree->slot_joints[slot];
            float center[3];
            kt_matrix_apply(&surface->binds[joint], tree->slot_boxes[slot].center, center);
            const float half = kt_length(tree->slot_boxes[slot].half);
            float *reach = &prepared->nodes[surface->joints[joint]].reach;
            *reach =
                fmaxf(*reach, kt_length(center) + half * kt_matrix_scale(&surface->binds[joint]));
        }
    }
}

/* Nodes that depend on each other in a circle end at the last level, and are not followed. */
static void order_constraints(kt_prepared_rig *prepared) {
    const kt_rig *rig = prepared->rig;
    kt_prepared_node *nodes = prepared->nodes;
    for (int pass = 0; pass <= 2 * KT_CONSTRAINT_LEVELS; pass++) {
        for (uint32_t i = 0; i < rig->node_count; i++) {
            const kt_node *node = &rig->nodes[prepared->hierarchy.order[i]];
            const kt_constraint *constraint = &node->constraint;
            kt_prepared_node *own = &nodes[prepared->hierarchy.order[i]];
            own->level = node->parent == KT_NO_NODE ? 0 : nodes[node->parent].level;
            if (!constraint->kind) {
                continue;
            }
            kt_prepared_node *source = &nodes[constraint->source];
            const bool waits = constraint->kind == KT_CONSTRAINT_AIM ||
                               rig->nodes[constraint->source].constraint.kind;
            if (waits && source->level >= own->level) {
                own->level = (uint8_t)(source->level + (source->level < KT_CONSTRAINT_LEVELS));
            }
            own->constrained = constraint->kind != KT_CONSTRAINT_UNKNOWN && !node->matrix &&
                               own->level < KT_CONSTRAINT_LEVELS;
            own->unfollowed |= !own->constrained;
            source->unfollowed |= own->unfollowed;
        }
    }
}

static void prepare_constraints(kt_arena *arena, kt_prepared_rig *prepared) {
    const kt_rig *rig = prepared->rig;
    bool any = false;
    for (uint32_t n = 0; n < rig->node_count; n++) {
        any |= rig->nodes[n].constraint.kind != KT_CONSTRAINT_NONE;
    }
    if (!any) {
        return;
    }
    float *radii = kt_alloc_zeroed(arena, rig->node_count, sizeof *radii);
    order_constraints(prepared);
    for (uint32_t i = rig->node_count; i-- > 0;) {
        const uint32_t n = prepared->hierarchy.order[i];
        const kt_node *node = &rig->nodes[n];
        const kt_matrix *rest = &prepared->hierarchy.rest[n];
        radii[n] = fmaxf(radii[n], prepared->nodes[n].reach * kt_matrix_scale(rest));
        if (node->parent != KT_NO_NODE) {
            const float bone =
                kt_distance(rest->m + 9, prepared->hierarchy.rest[node->parent].m + 9);
            radii[node->parent] = fmaxf(radii[node->parent], bone + radii[n]);
        }
        prepared->has_constraints |= prepared->nodes[n].constrained;
        if (prepared->nodes[n].constrained && node->constraint.kind != KT_CONSTRAINT_AIM) {
            float *driven = &prepared->nodes[node->constraint.source].driven_radius;
            *driven = fmaxf(*driven, node->constraint.weight * radii[n]);
        }
    }
}

void kt_rig_prepare(kt_job *job, const kt_rig *rig, kt_prepared_rig *prepared) {
    const size_t tree_count = 2 * (size_t)rig->mesh_count;
    *prepared = (kt_prepared_rig){
        .rig = rig,
        .trees = kt_alloc_zeroed(job->arena, tree_count, sizeof(kt_vertex_tree)),
        .nodes = kt_alloc_zeroed(job->arena, rig->node_count, sizeof(kt_prepared_node))};
    bool *drawn = kt_alloc_zeroed(job->arena, tree_count, sizeof *drawn);
    kt_hierarchy_build(job->arena, rig, &prepared->hierarchy);
    for (size_t s = 0; s < rig->surface_count; s++) {
        drawn[kt_vertex_tree_index(&rig->surfaces[s])] = true;
    }
    kt_job_each(job, tree_count, build_tree, &(builder){prepared, drawn});
    find_reaches(prepared);
    link_surfaces(job->arena, prepared);
    prepare_constraints(job->arena, prepared);
}
