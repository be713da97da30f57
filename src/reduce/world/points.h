/* The few points at which a fit judges all that a node carries or morphs. */
#ifndef KT_REDUCE_WORLD_POINTS_H
#define KT_REDUCE_WORLD_POINTS_H

#include "measure/clip_pair.h"
#include "reduce/track/metric.h"

enum { KT_HULL_POINTS = 64, KT_MOST_VIRTUAL_VERTICES = 16 };

enum { KT_NODE_POINTS = 4 + KT_HULL_POINTS }; /* with its origin and shell */

/* The outermost points in as many directions, in a node's space. */
typedef struct kt_hull {
    float points[KT_HULL_POINTS][3];
    size_t count; /* of those that differ */
} kt_hull;

/* Makes one hull for each node, NULL if it carries nothing. */
KT_DECLARE_KERNEL(kt_hull **, kt_hulls_build, kt_arena *arena, const kt_prepared_rig *prepared);

/* Moves those of the points to the front that best stand for all, and returns how many. `radius`
 * tells how much a shift counts against a turn. */
KT_DECLARE_KERNEL(size_t, kt_virtual_vertices_pick, kt_virtual_vertex *points, size_t count,
                  float radius);

typedef KT_LIST(kt_morph_term) kt_morph_terms;

/* Makes the terms of each mesh, in the mesh's space. */
kt_morph_terms *kt_morph_terms_build(kt_job *job, const kt_prepared_rig *prepared);

/* How one weights track moves the world. */
typedef struct kt_morph_effect {
    kt_morph_terms terms;       /* as shares of the limit */
    float *inverse_limits;      /* by weight: 1 over how far it may stray alone */
    KT_LIST(uint32_t) carriers; /* the moving nodes that move the morphed vertices; may repeat */
} kt_morph_effect;

/* `limits` tells how far the points of each moving node may move. */
kt_morph_effect kt_morph_effect_build(kt_arena *arena, const kt_clip_pair *pair,
                                      uint32_t moving_node, const kt_morph_terms *mesh_terms,
                                      const double *limits);

#endif
