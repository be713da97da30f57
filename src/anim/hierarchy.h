/* A rig's nodes in depth-first order, so that every subtree is one range. */
#ifndef KT_ANIM_HIERARCHY_H
#define KT_ANIM_HIERARCHY_H

#include "anim/rig.h"

typedef struct kt_hierarchy {
    uint32_t *order; /* nodes, parents first */
    /* By node: */
    uint32_t *rank;  /* its place in `order` */
    uint32_t *span;  /* how many nodes its subtree has, itself included */
    kt_matrix *rest; /* its world transform at rest */
} kt_hierarchy;

bool kt_hierarchy_build(kt_arena *arena, const kt_rig *rig, kt_hierarchy *hierarchy);

#endif
