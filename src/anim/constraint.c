/* Rotation, roll and aim constraints, as version 1.0 of the extension defines them. */
#include "anim/constraint.h"

#include <assert.h>

typedef struct quaternion {
    double x, y, z, w;
} quaternion;

static quaternion unit(quaternion q) {
    const double length = sqrt(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w);
    return length > 0 ? (quaternion){q.x / length, q.y / length, q.z / length, q.w / length}
                      : (quaternion){0, 0, 0, 1};
}

static quaternion load(const float *q) {
    return unit((quaternion){q[0], q[1], q[2], q[3]});
}

static quaternion inverse(quaternion q) {
    return (quaternion){-q.x, -q.y, -q.z, q.w};
}

/* `b`, then `a`. */
static quaternion multiply(quaternion a, quaternion b) {
    return (quaternion){a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
                        a.w * b.y + a.y * b.w + a.z * b.x - a.x * b.z,
                        a.w * b.z + a.z * b.w + a.x * b.y - a.y * b.x,
                        a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z};
}

/* A rotation or a direction, as seen from within the rotation `frame`. */
static quaternion within(quaternion frame, quaternion q) {
    return multiply(multiply(inverse(frame), q), frame);
}

/* The rest rotation after the constraint's share of `turn`, which is in the node's own space. */
static void blend(const kt_node *node, quaternion turn, float *rotation) {
    const quaternion end = multiply(load(node->rotation), unit(turn));
    const kt_arc arc = kt_arc_between(
        node->rotation, (const float[]){(float)end.x, (float)end.y, (float)end.z, (float)end.w});
    double q[4];
    kt_arc_at(&arc, node->constraint.weight, q);
    for (int c = 0; c < 4; c++) {
        rotation[c] = (float)q[c];
    }
}

void kt_constraint_follow(const kt_node *node, const kt_node *source, const float *turned,
                          float *rotation) {
    const kt_driven_bone *driven = node->constraint.driven;
    const quaternion given = multiply(inverse(load(source->rotation)), load(turned));
    const quaternion delta = driven ? within(load(driven->axes), given) : given;
    if (node->constraint.kind == KT_CONSTRAINT_ROTATION) {
        blend(node, delta, rotation);
        return;
    }
    assert(node->constraint.kind == KT_CONSTRAINT_ROLL);
    const float *axis = node->constraint.axis;
    const quaternion rest = load(driven ? driven->rotation : source->rotation);
    const quaternion turn = within(load(node->rotation), within(inverse(rest), delta));
    const double twist = turn.x * axis[0] + turn.y * axis[1] + turn.z * axis[2];
    blend(node, (quaternion){twist * axis[0], twist * axis[1], twist * axis[2], turn.w}, rotation);
}

void kt_constraint_aim(const kt_node *node, const kt_matrix *parent_world, const float *toward,
                       float *rotation) {
    assert(node->constraint.kind == KT_CONSTRAINT_AIM);
    float translation[3];
    float parent[4];
    float scale[3];
    kt_matrix_decompose(parent_world, translation, parent, scale);
    const float *axis = node->constraint.axis;
    const quaternion to = within(multiply(load(parent), load(node->rotation)),
                                 unit((quaternion){toward[0], toward[1], toward[2], 0}));
    /* The product of two directions turns twice as far as is needed, so it is halved. */
    quaternion turn = multiply(to, (quaternion){-axis[0], -axis[1], -axis[2], 0});
    turn.w += 1;
    blend(node, to.w > 0.5 ? to : turn, rotation);
}
