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

typedef struct kt_prepared_rig {
    const kt_rig *rig;
    kt_hierarchy hierarchy;
    /* Two for each mesh: as drawn without a skin, and with one. Those never drawn are empty. */
    kt_vertex_tree *trees;
    kt_link *links;
    size_t *first_links; /* by node, and one more */
} kt_prepared_rig;

/* The result lies in the job's arena. */
bool kt_rig_prepare(kt_job *job, const kt_rig *rig, kt_prepared_rig *prepared);

static inline size_t kt_vertex_tree_index(const kt_surface *surface) {
    return 2 * (size_t)surface->mesh + surface->skinned;
}

#endif
