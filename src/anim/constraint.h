/* The rotations that VRMC_node_constraint gives a node. Each function writes a unit quaternion. */
#ifndef KT_ANIM_CONSTRAINT_H
#define KT_ANIM_CONSTRAINT_H

#include "anim/rig.h"

/* For a rotation or roll constraint, whose source has the local rotation `turned`. */
void kt_constraint_follow(const kt_node *node, const kt_node *source, const float *turned,
                          float *rotation);

/* For an aim constraint. `toward` leads from the node to its source, in the world. */
void kt_constraint_aim(const kt_node *node, const kt_matrix *parent_world, const float *toward,
                       float *rotation);

#endif
