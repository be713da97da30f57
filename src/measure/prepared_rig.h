#ifndef KT_MEASURE_PREPARED_RIG_H
#define KT_MEASURE_PREPARED_RIG_H

#include "anim/rig.h"

/* ---- A mesh's vertices, arranged so that most of them can be skipped when looking for the one
 * that moves furthest: grouped by the joints that move them, each group in a tree of boxes. */

typedef struct kt_box {
    float center[3];
    float half[3];
} kt_box;

/* Clusters lie in depth-first order: one that has children is followed by the first of them. */
typedef struct kt_cluster {
    kt_box box;
    uint32_t first; /* its vertices, in the body's `order` */
    uint32_t count;
    uint32_t next; /* the cluster after its subtree; at the top, that is the next group */
} kt_cluster;

typedef struct kt_vertex_tree {
    /* A slot is a joint that some vertex follows. A mesh without a skin has one. */
    uint32_t slot_count;
    uint32_t *slot_joints; /* indices into a surface's joints */
    kt_box *slot_boxes;    /* around all that each has any weight on */
    /* By vertex, `width` each: the heaviest first, then by slot, and weights of 0 last. */
    uint32_t width;
    uint32_t *slots;
    float *weights;
    uint32_t *order;       /* vertices, group by group */
    uint32_t vertex_count; /* in `order`, which leaves out those that follow nothing */
    kt_cluster *clusters;
    uint32_t cluster_count;
    uint32_t group_count;
    float *least_weights; /* by cluster, `width` each */
    float *morph_reach;   /* by cluster, for each target: its longest displacement there */
} kt_vertex_tree;

/* ---- A rig made ready for posing and measuring, once for all its clips. */

#define KT_NO_SLOT UINT32_MAX

/* A node moves a surface through one slot of its body, or through morph weights. */
typedef struct kt_link {
    uint32_t surface;
    uint32_t slot; /* KT_NO_SLOT for the weights */
} kt_link;

typedef struct kt_prepared_rig {
    const kt_rig *rig;
    kt_hierarchy hierarchy;
    /* Two for each mesh: as drawn without a skin, and with one. Those never drawn are empty. */
    kt_vertex_tree *trees;
    kt_link *links;
    size_t *first_links; /* by node, and one more */
} kt_prepared_rig;

/* The stage lies in the job's arena. */
bool kt_rig_prepare(kt_job *job, const kt_rig *rig, kt_prepared_rig *prepared);

static inline size_t kt_vertex_tree_index(const kt_surface *surface) {
    return 2 * (size_t)surface->mesh + surface->skinned;
}

#endif
