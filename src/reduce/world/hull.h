/* Virtual vertices: the few points at which the search judges all that a node carries. */
#ifndef KT_REDUCE_WORLD_HULL_H
#define KT_REDUCE_WORLD_HULL_H

#include "measure/prepared_rig.h"
#include "reduce/track/metric.h"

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

#endif
