#include "anim/stage.h"

typedef struct builder {
    kt_stage *stage;
    const bool *drawn;
} builder;

static bool build_body(kt_job *job, void *context, size_t index) {
    const builder *self = context;
    const kt_mesh *mesh = &self->stage->rig->meshes[index / 2];
    return !self->drawn[index] ||
           kt_body_build(job->arena, mesh, index % 2, &self->stage->bodies[index]) ||
           kt_fail_memory(job->error);
}

/* Counts each node's links in `next`, and also stores them there once `links` is allocated. */
static void visit_links(const kt_stage *stage, size_t *next) {
    const kt_rig *rig = stage->rig;
    for (uint32_t s = 0; s < rig->surface_count; s++) {
        const kt_surface *surface = &rig->surfaces[s];
        const kt_body *body = &stage->bodies[kt_body_index(surface)];
        const bool morphs = rig->meshes[surface->mesh].morph_count > 0;
        for (uint32_t slot = 0; slot < body->slot_count + morphs; slot++) {
            const bool joint = slot < body->slot_count;
            const size_t at =
                next[joint ? surface->joints[body->slot_joints[slot]] : surface->node]++;
            if (stage->links) {
                stage->links[at] = (kt_link){s, joint ? slot : KT_NO_SLOT};
            }
        }
    }
}

static bool link_surfaces(kt_arena *arena, kt_stage *stage) {
    const size_t node_count = stage->rig->node_count;
    size_t *first = kt_alloc_zeroed(arena, node_count + 2, sizeof *first);
    if (!first) {
        return false;
    }
    visit_links(stage, first + 2);
    for (size_t node = 0; node < node_count; node++) {
        first[node + 2] += first[node + 1];
    }
    stage->first_links = first;
    stage->links = kt_alloc(arena, first[node_count + 1], sizeof *stage->links);
    if (stage->links) {
        visit_links(stage, first + 1);
    }
    return stage->links != NULL;
}

bool kt_stage_build(kt_job *job, const kt_rig *rig, kt_stage *stage) {
    const size_t body_count = 2 * (size_t)rig->mesh_count;
    *stage =
        (kt_stage){.rig = rig, .bodies = kt_alloc_zeroed(job->arena, body_count, sizeof(kt_body))};
    bool *drawn = kt_alloc_zeroed(job->arena, body_count, sizeof *drawn);
    if (!stage->bodies || !drawn || !kt_hierarchy_build(job->arena, rig, &stage->hierarchy)) {
        return kt_fail_memory(job->error);
    }
    for (size_t s = 0; s < rig->surface_count; s++) {
        drawn[kt_body_index(&rig->surfaces[s])] = true;
    }
    builder self = {stage, drawn};
    return kt_job_run(job, body_count, build_body, &self) &&
           (link_surfaces(job->arena, stage) || kt_fail_memory(job->error));
}
