/* Puts a copy of each of the animation's bones above the model's, between two fixed transforms that
 * cancel it at rest. The first gives it the axes that it has in the animation. */
#include "anim/retarget.h"

#include <string.h>

typedef struct retargeter {
    const kt_rig *animation;
    kt_hierarchy from;
    kt_hierarchy to;
    kt_matrix resize; /* from the animation's world to the model's */
    kt_arena *arena;
    kt_retargeting *result;
} retargeter;

static uint32_t node_of(const kt_humanoid *humanoid, const char *bone) {
    for (size_t i = 0; i < humanoid->count; i++) {
        if (strcmp(humanoid->bones[i].name, bone) == 0) {
            return humanoid->bones[i].node;
        }
    }
    return KT_NO_NODE;
}

static kt_matrix world_of(const kt_hierarchy *hierarchy, uint32_t node) {
    return node == KT_NO_NODE ? KT_IDENTITY : hierarchy->rest[node];
}

static kt_matrix resize_between(const retargeter *self, const kt_humanoid *from,
                                const kt_humanoid *to) {
    const float ratio = world_of(&self->to, node_of(to, "hips")).m[10] /
                        world_of(&self->from, node_of(from, "hips")).m[10];
    const float up = isnormal(ratio) ? fabsf(ratio) : 1;
    const float across = from->faces_back == to->faces_back ? up : -up;
    return (kt_matrix){{across, 0, 0, 0, up, 0, 0, 0, across}};
}

/* The local transform that places a node at `world` below `parent`. NULL if there is none. */
static const kt_matrix *local_below(retargeter *self, const kt_matrix *parent,
                                    const kt_matrix *world) {
    kt_matrix inverse;
    if (!kt_matrix_invert(parent, &inverse)) {
        return NULL;
    }
    const kt_matrix local = kt_matrix_multiply(&inverse, world);
    return kt_copy(self->arena, &local, 1, sizeof local);
}

/* Has the constraints that follow the rotation of the model's `bone` follow its `driver`. */
static void pass_constraints(retargeter *self, uint32_t bone, uint32_t driver) {
    const kt_rig *rig = &self->result->rig;
    kt_driven_bone *driven = kt_alloc(self->arena, 1, sizeof *driven);
    float translation[3];
    float scale[3];
    kt_matrix_decompose(rig->nodes[bone].matrix, translation, driven->axes, scale);
    memcpy(driven->rotation, rig->nodes[bone].rotation, sizeof driven->rotation);
    for (uint32_t n = 0; n < rig->node_count; n++) {
        kt_constraint *constraint = &rig->nodes[n].constraint;
        if (constraint->kind && constraint->source == bone) {
            constraint->source = driver;
            constraint->driven = driven;
        }
    }
}

/* Makes node `source` of the animation drive node `target` of the model. */
static void drive(retargeter *self, uint32_t source, uint32_t target, bool moves) {
    kt_rig *rig = &self->result->rig;
    kt_node *bone = &rig->nodes[target];
    const kt_node *driver = &self->animation->nodes[source];
    const kt_matrix above = world_of(&self->from, driver->parent);
    kt_matrix frame = kt_matrix_multiply(&self->resize, &above);
    kt_matrix placed = kt_matrix_multiply(&self->resize, &self->from.rest[source]);
    for (int c = 9; c < 12; c++) {
        frame.m[c] += self->to.rest[target].m[c] - placed.m[c];
        placed.m[c] = self->to.rest[target].m[c];
    }
    const kt_matrix parent = world_of(&self->to, bone->parent);
    const kt_matrix *before = local_below(self, &parent, &frame);
    const kt_matrix *after = local_below(self, &placed, &self->to.rest[target]);
    if (!before || !after) {
        return;
    }
    const uint32_t added = rig->node_count;
    rig->node_count += 2;
    rig->nodes[added] = (kt_node){.name = bone->name,
                                  .parent = bone->parent,
                                  .rotation = {0, 0, 0, 1},
                                  .scale = {1, 1, 1},
                                  .matrix = before,
                                  .tolerance = -1};
    rig->nodes[added + 1] = *driver;
    rig->nodes[added + 1].parent = added;
    rig->nodes[added + 1].constraint = (kt_constraint){0};
    bone->parent = added + 1;
    bone->matrix = after;
    pass_constraints(self, target, added + 1);
    self->result->turned[source] = added + 1;
    self->result->moved[source] = moves ? added + 1 : self->result->moved[source];
    self->result->matched++;
}

void kt_retarget(kt_arena *arena, const kt_rig *animation, const kt_humanoid *from,
                 const kt_rig *model, const kt_humanoid *to, kt_retargeting *result) {
    const uint32_t lent = model->node_count;
    *result = (kt_retargeting){.rig = *model,
                               .turned = kt_alloc(arena, animation->node_count, sizeof(uint32_t)),
                               .moved = kt_alloc(arena, animation->node_count, sizeof(uint32_t))};
    kt_node *nodes = result->rig.nodes =
        kt_alloc(arena, (size_t)lent + animation->node_count + 2 * from->count, sizeof *nodes);
    retargeter self = {.animation = animation, .arena = arena, .result = result};
    kt_hierarchy_build(arena, animation, &self.from);
    kt_hierarchy_build(arena, model, &self.to);
    memcpy(nodes, model->nodes, lent * sizeof *nodes);
    for (uint32_t n = 0; n < animation->node_count; n++) {
        kt_node *node = &nodes[result->rig.node_count++];
        *node = animation->nodes[n];
        node->parent += node->parent == KT_NO_NODE ? 0 : lent;
        node->constraint.source += lent;
        result->turned[n] = result->moved[n] = lent + n;
    }
    self.resize = resize_between(&self, from, to);
    for (size_t b = 0; b < from->count; b++) {
        const kt_humanoid_bone *bone = &from->bones[b];
        const uint32_t target = node_of(to, bone->name);
        /* A broken file may name a node twice. */
        if (target != KT_NO_NODE && nodes[target].parent == model->nodes[target].parent) {
            drive(&self, bone->node, target, strcmp(bone->name, "hips") == 0);
        }
    }
}
