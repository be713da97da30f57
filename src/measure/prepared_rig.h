/* A rig made ready for posing and measuring, once for all its clips. */
#ifndef KT_MEASURE_PREPARED_RIG_H
#define KT_MEASURE_PREPARED_RIG_H

#include "measure/vertex_tree.h"

#define KT_NO_SLOT UINT32_MAX

/* A node moves a surface through one slot of its vertex tree, or through morph weights. */
typedef struct kt_link {
    uint32_t surface;
    uint32_t slot; /* KT_NO_SLOT for the weights */
} kt_link;

typedef struct kt_prepared_node {
    float reach; /* how far out, in its own space, the vertices that it carries lie */
    /* For constraints: */
    float driven_radius; /* at rest, how far the points that its rotation turns lie from their
                            pivots */
    uint8_t level;       /* it is posed after all nodes of lower levels */
    bool constrained;    /* by a constraint that can be followed */
    bool unfollowed;     /* it has or drives one that cannot */
} kt_prepared_node;

typedef struct kt_prepared_rig {
    const kt_rig *rig;
    kt_hierarchy hierarchy;
    /* Two for each mesh: as drawn without a skin, and with one. Those never drawn are empty. */
    kt_vertex_tree *trees;
    kt_prepared_node *nodes;
    bool has_constraints; /* that can be followed */
    kt_link *links;
    size_t *first_links; /* by node, and one more */
} kt_prepared_rig;

/* The result lies in the job's arena. */
void kt_rig_prepare(kt_job *job, const kt_rig *rig, kt_prepared_rig *prepared);

static inline size_t kt_vertex_tree_index(const kt_surface *surface) {
    return 2 * (size_t)surface->mesh + surface->skinned;
}

#endif
