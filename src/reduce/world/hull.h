/* The outermost of the vertices that each node carries, from which virtual vertices are picked. */
#ifndef KT_REDUCE_WORLD_HULL_H
#define KT_REDUCE_WORLD_HULL_H

#include "measure/prepared_rig.h"
#include "reduce/world/virtual_vertices.h"

enum { KT_HULL_POINTS = 64 };

/* The outermost points in as many directions, in a node's space. */
typedef struct kt_hull {
    float points[KT_HULL_POINTS][3];
    size_t count; /* of those that differ */
} kt_hull;

/* Makes one hull for each node, NULL if it carries nothing. */
KT_DECLARE_KERNEL(bool, kt_hulls_build, kt_arena *arena, const kt_prepared_rig *prepared,
                  kt_hull ***hulls);

/* Motions in the same directions. */
KT_DECLARE_KERNEL(void, kt_motions_make, kt_motions *motions);

#endif
