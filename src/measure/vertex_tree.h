/* A mesh's vertices, arranged so that most of them can be skipped when looking for the one that
 * moves furthest: grouped by the joints that move them, each group in a tree of boxes. */
#ifndef KT_MEASURE_VERTEX_TREE_H
#define KT_MEASURE_VERTEX_TREE_H

#include "anim/rig.h"

typedef struct kt_box {
    float center[3];
    float half[3];
} kt_box;

/* Clusters lie in depth-first order: one that has children is followed by the first of them. */
typedef struct kt_cluster {
    kt_box box;
    uint32_t first; /* its vertices, in the tree's `order` */
    uint32_t count;
    uint32_t next; /* the cluster after its subtree; at the top, that is the next group */
} kt_cluster;

/* The vertices that follow the same slots. */
typedef struct kt_vertex_group {
    const uint32_t *slots;
    uint32_t width;
    uint32_t root; /* its cluster */
} kt_vertex_group;

/* What one morph target does to one vertex, unless that is nothing. */
typedef struct kt_displacement {
    uint32_t target;
    float shift[3];
} kt_displacement;

typedef struct kt_vertex_tree {
    /* A slot is a joint that some vertex follows. A mesh without a skin has one. */
    uint32_t slot_count;
    uint32_t *slot_joints; /* indices into a surface's joints */
    kt_box *slot_boxes;    /* around all that each has any weight on */
    /* By vertex, `width` each: the heaviest first, then by slot, and weights of 0 last. */
    uint32_t width;
    uint32_t *slots;
    float *weights;
    uint32_t *order; /* the vertices that follow anything, group by group */
    kt_cluster *clusters;
    uint32_t cluster_count;
    kt_vertex_group *groups;
    uint32_t group_count;
    float *least_weights; /* by cluster, `width` each */
    float *morph_reach;   /* by cluster, for each target: its longest displacement there */
    kt_displacement *displacements; /* vertex by vertex, so that each one's lie together */
    size_t *first_displacements;    /* by vertex, and one more; NULL without morph targets */
} kt_vertex_tree;

/* A vertex's displacements. Sets `*end` to the one after its last. */
static inline const kt_displacement *kt_displacements_of(const kt_vertex_tree *tree, size_t vertex,
                                                         const kt_displacement **end) {
    const size_t *first = tree->first_displacements;
    *end = first ? tree->displacements + first[vertex + 1] : NULL;
    return first ? tree->displacements + first[vertex] : NULL;
}

kt_vertex_tree kt_vertex_tree_build(kt_arena *arena, const kt_mesh *mesh, bool skinned);

#endif
