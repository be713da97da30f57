/* Building the vertex trees of a rig, and linking each node to the surfaces that it moves. */
#include "measure/prepared_rig.h"

typedef struct builder {
    kt_prepared_rig *prepared;
    const bool *drawn;
} builder;

static bool build_tree(kt_job *job, void *context, size_t index) {
    const builder *self = context;
    const kt_mesh *mesh = &self->prepared->rig->meshes[index / 2];
    return !self->drawn[index] ||
           kt_vertex_tree_build(job->arena, mesh, index % 2, &self->prepared->trees[index]) ||
           kt_fail_memory(job->error);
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

static bool link_surfaces(kt_arena *arena, kt_prepared_rig *prepared) {
    const size_t node_count = prepared->rig->node_count;
    size_t *first = kt_alloc_zeroed(arena, node_count + 2, sizeof *first);
    if (!first) {
        return false;
    }
    visit_links(prepared, first + 2);
    for (size_t node = 0; node < node_count; node++) {
        first[node + 2] += first[node + 1];
    }
    prepared->first_links = first;
    prepared->links = kt_alloc(arena, first[node_count + 1], sizeof *prepared->links);
    if (prepared->links) {
        visit_links(prepared, first + 1);
    }
    return prepared->links != NULL;
}

bool kt_rig_prepare(kt_job *job, const kt_rig *rig, kt_prepared_rig *prepared) {
    const size_t tree_count = 2 * (size_t)rig->mesh_count;
    *prepared = (kt_prepared_rig){
        .rig = rig, .trees = kt_alloc_zeroed(job->arena, tree_count, sizeof(kt_vertex_tree))};
    bool *drawn = kt_alloc_zeroed(job->arena, tree_count, sizeof *drawn);
    if (!prepared->trees || !drawn || !kt_hierarchy_build(job->arena, rig, &prepared->hierarchy)) {
        return kt_fail_memory(job->error);
    }
    for (size_t s = 0; s < rig->surface_count; s++) {
        drawn[kt_vertex_tree_index(&rig->surfaces[s])] = true;
    }
    builder self = {prepared, drawn};
    return kt_job_run(job, tree_count, build_tree, &self) &&
           (link_surfaces(job->arena, prepared) || kt_fail_memory(job->error));
}
