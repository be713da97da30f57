#ifndef KT_REDUCE_WORLD_POINTS_H
#define KT_REDUCE_WORLD_POINTS_H

#include "measure/clip_pair.h"
#include "measure/prepared_rig.h"
#include "reduce/track/metric.h"

/* ---- The few vertices that stand for all that a node carries. */

enum { KT_HULL_POINTS = 64, KT_MOST_VIRTUAL_VERTICES = 16 };

/* The outermost points in as many directions, in a node's space. */
typedef struct kt_hull {
    float points[KT_HULL_POINTS][3];
    float reach[KT_HULL_POINTS];
} kt_hull;

/* Makes one hull for each node, NULL if it carries nothing. */
bool kt_hulls_build(kt_arena *arena, const kt_prepared_rig *prepared, kt_hull ***hulls);

/* Picks up to KT_MOST_VIRTUAL_VERTICES of the candidates, so that under any small motion one of
 * them errs about as much as the worst candidate. Returns how many. */
size_t kt_virtual_vertices_pick(const kt_virtual_vertex *candidates, size_t count,
                                kt_virtual_vertex *picked);

/* ---- What a change of morph weights does to the few vertices where it shows most. */

typedef struct kt_morph_terms {
    kt_morph_term *terms;
    size_t count;
} kt_morph_terms;

/* Makes the terms of each mesh, in the mesh's space. */
bool kt_morph_terms_build(kt_job *job, const kt_rig *rig, kt_morph_terms **terms);

/* How one weights track moves the world. */
typedef struct kt_morph_effect {
    kt_morph_terms terms; /* as shares of the limit */
    float *boxes;         /* by weight: 1 over how far it may stray alone */
    uint32_t *carriers;   /* the actors that move the morphed vertices; may repeat */
    size_t carrier_count;
} kt_morph_effect;

/* `limits` tells how far the points of each actor may move. */
bool kt_morph_effect_build(kt_arena *arena, const kt_clip_pair *pair, uint32_t moving_node,
                           const kt_morph_terms *mesh_terms, const double *limits,
                           kt_morph_effect *effect);

#endif
