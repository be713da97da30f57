/* Merging the nodes that do not change into those that do, and sharing the tolerance down each
 * chain. */
#include "reduce/world/part.h"

#include <string.h>

/* A track that is thought to need this share of its keys is dense. */
#define DENSE 0.5

/* Weights share the tolerance with the joints that carry their mesh. */
#define MORPH_SHARE 0.6F

typedef struct builder {
    kt_part *part;
    uint32_t *next_merged; /* by moving node: the next with the same owner */
} builder;

static void place_node(const builder *self, uint32_t n, bool varies) {
    kt_part *part = self->part;
    const kt_moving_node *moving_node = &part->pair->nodes[n];
    const bool top = moving_node->parent == KT_NONE;
    const uint32_t owner = top ? KT_NONE : part->owners[moving_node->parent];
    const kt_track *tracks[2][3];
    for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
        const kt_track *track = tracks[KT_BEFORE][path] = moving_node->tracks[KT_BEFORE][path];
        tracks[KT_AFTER][path] = track ? &part->base[track - part->clip->tracks] : NULL;
    }
    kt_joint joint = {.moving_node = n, .parent = owner, .budgets = {KT_NONE, KT_NONE, KT_NONE}};
    for (int version = KT_BEFORE; version <= KT_AFTER; version++) {
        const kt_matrix local = kt_first_local(part->pair, n, tracks[version]);
        joint.offset[version] = top ? kt_parent_world(part->pair, n)
                                    : self->part->to_owner[moving_node->parent][version];
        self->part->to_owner[n][version] =
            varies ? KT_IDENTITY : kt_matrix_multiply(&joint.offset[version], &local);
    }
    part->owners[n] = varies ? part->joint_count : owner;
    self->next_merged[n] = KT_NONE;
    if (varies) {
        /* Only a node that was merged into the parent can lie between the two. */
        joint.is_offset =
            owner == KT_NONE || part->joints[owner].moving_node != moving_node->parent;
        part->joints[part->joint_count++] = joint;
    } else if (owner != KT_NONE) {
        self->next_merged[n] = self->next_merged[part->joints[owner].moving_node];
        self->next_merged[part->joints[owner].moving_node] = n;
    }
}

/* Of the origins that are ever planted, each time the farthest from those so far. */
static void pick_planted_points(const builder *self, kt_joint *joint) {
    kt_matrix(*to_owner)[2] = self->part->to_owner;
    for (uint32_t pick = 0; pick != KT_NONE && joint->planted_count < KT_MOST_PLANTED;) {
        float farthest = 0;
        pick = KT_NONE;
        for (uint32_t n = joint->moving_node; n != KT_NONE; n = self->next_merged[n]) {
            float nearest = INFINITY;
            for (size_t i = 0; i < joint->planted_count; i++) {
                nearest = fminf(nearest, kt_distance(to_owner[n][KT_BEFORE].m + 9,
                                                     to_owner[joint->planted[i]][KT_BEFORE].m + 9));
            }
            if (nearest > farthest && kt_is_ever_planted(self->part->pair, n)) {
                pick = n;
                farthest = nearest;
            }
        }
        joint->planted[joint->planted_count] = pick;
        joint->planted_count += pick != KT_NONE;
    }
}

static void pick_virtual_vertices(const builder *self, kt_joint *joint) {
    kt_virtual_vertex picked[KT_MOST_VIRTUAL_VERTICES + KT_NODE_POINTS];
    size_t count = 0;
    for (uint32_t n = joint->moving_node; n != KT_NONE; n = self->next_merged[n]) {
        float points[KT_NODE_POINTS][3];
        const size_t point_count = kt_node_points(self->part, n, points);
        for (size_t p = 0; p < point_count; p++) {
            picked[count++] = kt_vertex_at(self->part, n, points[p], self->part->limits[n]);
        }
        count = KT_DISPATCH(kt_virtual_vertices_pick)(picked, count, joint->radius);
    }
    memcpy(joint->virtual_vertices, picked, count * sizeof *picked);
    joint->virtual_vertex_count = count;
}

/* Errors seldom line up, and a track can undo much of its parent's, so shares rise only with the
 * root of the keys. */
static float share_for(double keys, double whole) {
    return (float)sqrt(keys / whole);
}

/* How much of its share a joint claims from its parent. A rotation that keeps most of its keys
 * anyway cancels the parent's error for nothing. */
static float sparseness_of(const kt_part *part, const kt_joint *joint) {
    const uint32_t index = joint->budgets[KT_PATH_ROTATION];
    const kt_track_budget *budget = index == KT_NONE ? NULL : &part->budgets[index];
    return budget ? (float)fmax(0, 1 - budget->needed_keys / (DENSE * budget->track->count)) : 1;
}

/* Each track on the way from the root to a point may bring that point's error up to a share of its
 * limit, which follows the sum of the keys needed so far, and is 1 at the last. */
static void share_out(kt_part *part, double *sums) {
    for (uint32_t j = 0; j < part->joint_count; j++) {
        kt_joint *joint = &part->joints[j];
        const double above = joint->parent == KT_NONE ? 0 : sums[joint->parent];
        double through[3];
        sums[j] = above + 1e-3;
        for (int turn = 0; turn < 3; turn++) {
            const uint32_t budget = joint->budgets[kt_path_in_turn(turn)];
            sums[j] += budget == KT_NONE ? 0 : part->budgets[budget].needed_keys;
            through[turn] = sums[j];
        }
        for (int turn = 0; turn < 3; turn++) {
            const uint32_t budget = joint->budgets[kt_path_in_turn(turn)];
            if (budget != KT_NONE) {
                part->budgets[budget].share = share_for(through[turn], sums[j]);
            }
        }
        if (joint->parent != KT_NONE) {
            const float whole = 1 / share_for(above, sums[j]);
            joint->weight = 1 + (whole - 1) * sparseness_of(part, joint);
        }
    }
}

/* Joints lie depth first. Each takes the other of a pair of frames from its parent, and the next
 * pair unless it is the last child. */
static void assign_frames(kt_part *part) {
    for (uint32_t j = part->joint_count; j-- > 0;) {
        kt_joint *joint = &part->joints[j];
        if (joint->parent != KT_NONE) {
            joint->frame = part->joints[joint->parent].branches ? 2 : 0;
            part->joints[joint->parent].branches = true;
        }
    }
    for (uint32_t j = 0; j < part->joint_count; j++) {
        kt_joint *joint = &part->joints[j];
        joint->frame += joint->parent == KT_NONE ? 0 : part->joints[joint->parent].frame ^ 1;
        part->frame_count = joint->frame < part->frame_count ? part->frame_count : joint->frame + 1;
    }
}

static void attach_budgets(kt_part *part) {
    for (uint32_t b = 0; b < part->budget_count; b++) {
        kt_track_budget *budget = &part->budgets[b];
        budget->share = 1;
        if (budget->track->path != KT_PATH_WEIGHTS) {
            part->joints[part->owners[budget->moving_node]].budgets[budget->track->path] = b;
        }
        for (size_t c = 0; c < budget->morphs.carriers.count; c++) {
            budget->share = part->owners[budget->morphs.carriers.items[c]] == KT_NONE
                                ? budget->share
                                : MORPH_SHARE;
        }
    }
}

void kt_joints_build(kt_arena *arena, kt_arena *scratch, kt_part *part,
                     const kt_sensitivity *sensitivities, const bool *varies) {
    const uint32_t node_count = part->pair->node_count;
    size_t count = 0;
    for (uint32_t n = 0; n < node_count; n++) {
        count += varies[n];
    }
    builder self = {.part = part, .next_merged = kt_alloc(scratch, node_count, sizeof(uint32_t))};
    double *sums = kt_alloc(scratch, count, sizeof *sums);
    part->owners = kt_alloc(arena, node_count, sizeof *part->owners);
    part->to_owner = kt_alloc(arena, node_count, sizeof *part->to_owner);
    part->joints = kt_alloc(arena, count, sizeof *part->joints);
    for (uint32_t n = 0; n < node_count; n++) {
        place_node(&self, n, varies[n]);
    }
    for (kt_joint *joint = part->joints; joint != part->joints + part->joint_count; joint++) {
        const kt_sensitivity *own = &sensitivities[joint->moving_node];
        joint->radius =
            (float)(fmax(fmax(own->reach[0], own->reach[1]), own->reach[2]) / own->tight / 4);
        if (part->shared->settings->planted < 1) {
            pick_planted_points(&self, joint);
        }
        pick_virtual_vertices(&self, joint);
    }
    assign_frames(part);
    attach_budgets(part);
    share_out(part, sums);
}
