/* Merging the nodes that do not change into those that do, and sharing the tolerance down each
 * chain. */
#include "reduce/world/joints.h"

#include "measure/verify.h"

/* A track that is thought to need this share of its keys is dense. */
#define DENSE 0.33

/* Weights share the tolerance with the joints that carry their mesh. */
#define MORPH_SHARE 0.6F
/* Every track asks for a little, however few keys it needs. */
#define LEAST_DEMAND 0.5
/* The least room of one track, and what that may add up to along the deepest chain. */
#define LEAST_ROOM 0.03F
#define CHAIN_ROOM 0.3F

typedef struct builder {
    kt_plan *plan;
    const double *limits;
    kt_matrix (*to_owner)[2]; /* by moving node and version: to its owner's space, or the world */
    uint32_t *next_merged;    /* by moving node: the next with the same owner */
    kt_virtual_vertex *candidates;
    size_t capacity;
} builder;

static void place_node(const builder *self, uint32_t n, bool varies) {
    kt_plan *plan = self->plan;
    const kt_moving_node *moving_node = &plan->pair->nodes[n];
    const bool top = moving_node->parent == KT_NONE;
    const uint32_t owner = top ? KT_NONE : plan->owners[moving_node->parent];
    const kt_track *tracks[2][3];
    for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
        const kt_track *track = tracks[KT_BEFORE][path] = moving_node->tracks[KT_BEFORE][path];
        tracks[KT_AFTER][path] = track ? &plan->base[track - plan->clip->tracks] : NULL;
    }
    kt_joint joint = {.moving_node = n, .parent = owner, .budgets = {KT_NONE, KT_NONE, KT_NONE}};
    for (int version = KT_BEFORE; version <= KT_AFTER; version++) {
        const kt_matrix local = kt_first_local(plan->pair, n, tracks[version]);
        joint.offset[version] =
            top ? kt_parent_world(plan->pair, n) : self->to_owner[moving_node->parent][version];
        self->to_owner[n][version] =
            varies ? KT_IDENTITY : kt_matrix_multiply(&joint.offset[version], &local);
    }
    plan->owners[n] = varies ? plan->joint_count : owner;
    self->next_merged[n] = KT_NONE;
    if (varies) {
        plan->joints[plan->joint_count++] = joint;
    } else if (owner != KT_NONE) {
        self->next_merged[n] = self->next_merged[plan->joints[owner].moving_node];
        self->next_merged[plan->joints[owner].moving_node] = n;
    }
}

static float distance2(const float *a, const float *b) {
    return (a[0] - b[0]) * (a[0] - b[0]) + (a[1] - b[1]) * (a[1] - b[1]) +
           (a[2] - b[2]) * (a[2] - b[2]);
}

/* The joint's own origin, then each time the merged origin farthest from those so far. */
static void pick_planted_points(const builder *self, kt_joint *joint) {
    const kt_clip_pair *pair = self->plan->pair;
    const kt_reduce_settings *settings = self->plan->shared->settings;
    for (uint32_t pick = joint->moving_node;
         pick != KT_NONE && joint->planted_count < KT_MOST_PLANTED;) {
        const float *origin = self->to_owner[pick][KT_BEFORE].m + 9;
        const double tolerance = kt_tolerance_at(pair, pick);
        joint->planted[joint->planted_count++] = (kt_planted_point){
            .point = {origin[0], origin[1], origin[2]},
            .weight = (float)(1 / kt_fit_limit(pair, pick, tolerance * settings->planted)),
            .radius = (float)(tolerance / 2 + kt_origin_rounding(pair, pick)),
            .is_joint = kt_rig_node(pair, pick)->is_joint};
        float farthest = 0;
        pick = KT_NONE;
        for (uint32_t n = self->next_merged[joint->moving_node]; n != KT_NONE;
             n = self->next_merged[n]) {
            float nearest = INFINITY;
            for (size_t i = 0; i < joint->planted_count; i++) {
                nearest = fminf(nearest, distance2(self->to_owner[n][KT_BEFORE].m + 9,
                                                   joint->planted[i].point));
            }
            pick = nearest > farthest ? n : pick;
            farthest = fmaxf(farthest, nearest);
        }
    }
}

static bool pick_virtual_vertices(kt_arena *scratch, builder *self, kt_joint *joint) {
    size_t count = 0;
    for (uint32_t n = joint->moving_node; n != KT_NONE; n = self->next_merged[n]) {
        float points[KT_NODE_POINTS][3];
        const size_t point_count = kt_node_points(self->plan, n, points);
        const float weight = (float)(1 / self->limits[n]);
        self->candidates = kt_grow(scratch, self->candidates, &self->capacity, count + point_count,
                                   sizeof *self->candidates);
        if (!self->candidates) {
            return false;
        }
        for (size_t p = 0; p < point_count; p++) {
            float at[3];
            kt_matrix_apply(&self->to_owner[n][KT_BEFORE], points[p], at);
            self->candidates[count++] =
                (kt_virtual_vertex){{at[0] * weight, at[1] * weight, at[2] * weight, weight}};
        }
    }
    joint->virtual_vertex_count = KT_DISPATCH(kt_virtual_vertices_pick)(
        &self->plan->shared->motions, self->candidates, count, joint->virtual_vertices);
    return true;
}

/* Errors seldom line up, and a track can undo much of its parent's, so shares rise more slowly
 * than demands. Square roots round the same on every platform. */
static float share_for(double demand, double whole) {
    const double eighth = sqrt(sqrt(sqrt(demand / whole)));
    return (float)(eighth * eighth * eighth);
}

/* How much of its share a joint claims from its parent. A rotation that keeps most of its keys
 * anyway cancels the parent's error for nothing. */
static float sparseness_of(const kt_plan *plan, const kt_joint *joint) {
    const uint32_t index = joint->budgets[KT_PATH_ROTATION];
    const kt_track_budget *budget = index == KT_NONE ? NULL : &plan->budgets[index];
    return budget ? (float)fmax(0, 1 - budget->demand / (DENSE * budget->track->count)) : 1;
}

/* Each track on the way from the root to a point may bring that point's error up to a share of its
 * limit, which follows the sum of the demands so far, and is 1 at the last. */
static void share_out(kt_plan *plan, double *sums) {
    for (uint32_t j = 0; j < plan->joint_count; j++) {
        kt_joint *joint = &plan->joints[j];
        const double above = joint->parent == KT_NONE ? 0 : sums[joint->parent];
        double through[3];
        sums[j] = above + 1e-3;
        for (int turn = 0; turn < 3; turn++) {
            const uint32_t budget = joint->budgets[kt_path_in_turn(turn)];
            sums[j] += budget == KT_NONE ? 0 : plan->budgets[budget].demand + LEAST_DEMAND;
            through[turn] = sums[j];
        }
        for (int turn = 0; turn < 3; turn++) {
            const uint32_t budget = joint->budgets[kt_path_in_turn(turn)];
            if (budget != KT_NONE) {
                plan->budgets[budget].share = share_for(through[turn], sums[j]);
            }
        }
        if (joint->parent != KT_NONE) {
            const float whole = 1 / share_for(above, sums[j]);
            joint->weight = 1 + (whole - 1) * sparseness_of(plan, joint);
            plan->joints[joint->parent].branches = true;
        }
    }
}

static void set_least_room(kt_plan *plan, double *depths) {
    double deepest = 1;
    for (uint32_t j = 0; j < plan->joint_count; j++) {
        depths[j] = 1 + (plan->joints[j].parent == KT_NONE ? 0 : depths[plan->joints[j].parent]);
        deepest = fmax(deepest, depths[j]);
    }
    plan->least_room = fminf(LEAST_ROOM, CHAIN_ROOM / (float)deepest);
}

static void attach_budgets(kt_plan *plan) {
    for (uint32_t b = 0; b < plan->budget_count; b++) {
        kt_track_budget *budget = &plan->budgets[b];
        budget->share = 1;
        if (budget->track->path != KT_PATH_WEIGHTS) {
            plan->joints[plan->owners[budget->moving_node]].budgets[budget->track->path] = b;
        }
        for (size_t c = 0; c < budget->morphs.carrier_count; c++) {
            budget->share =
                plan->owners[budget->morphs.carriers[c]] == KT_NONE ? budget->share : MORPH_SHARE;
        }
    }
}

bool kt_joints_build(kt_arena *arena, kt_arena *scratch, kt_plan *plan, const double *limits,
                     const kt_sensitivity *sensitivities, const bool *varies) {
    const uint32_t node_count = plan->pair->node_count;
    size_t count = 0;
    for (uint32_t n = 0; n < node_count; n++) {
        count += varies[n];
    }
    builder self = {plan,
                    limits,
                    kt_alloc(scratch, node_count, sizeof *self.to_owner),
                    kt_alloc(scratch, node_count, sizeof(uint32_t)),
                    NULL,
                    0};
    double *sums = kt_alloc(scratch, count, sizeof *sums);
    plan->owners = kt_alloc(arena, node_count, sizeof *plan->owners);
    plan->joints = kt_alloc(arena, count, sizeof *plan->joints);
    if (!self.to_owner || !self.next_merged || !sums || !plan->owners || !plan->joints) {
        return false;
    }
    for (uint32_t n = 0; n < node_count; n++) {
        place_node(&self, n, varies[n]);
    }
    for (kt_joint *joint = plan->joints; joint != plan->joints + plan->joint_count; joint++) {
        const kt_sensitivity *own = &sensitivities[joint->moving_node];
        joint->radius =
            (float)(fmax(fmax(own->reach[0], own->reach[1]), own->reach[2]) / own->tight);
        if (plan->shared->settings->planted < 1) {
            pick_planted_points(&self, joint);
        }
        if (!pick_virtual_vertices(scratch, &self, joint)) {
            return false;
        }
    }
    attach_budgets(plan);
    share_out(plan, sums);
    set_least_room(plan, sums);
    return true;
}
