/* Virtual vertices: the few points at which the search judges all that a node carries. */
#ifndef KT_REDUCE_WORLD_VIRTUAL_VERTICES_H
#define KT_REDUCE_WORLD_VIRTUAL_VERTICES_H

#include "reduce/track/metric.h"

enum { KT_MOST_VIRTUAL_VERTICES = 16, KT_MOTIONS = 192 };

/* Turns with shifts, for points within 1 of the origin. */
typedef struct kt_motions {
    float turn[3][KT_MOTIONS];
    float shift[3][KT_MOTIONS];
} kt_motions;

/* Picks up to KT_MOST_VIRTUAL_VERTICES of the candidates, so that under any of the motions one of
 * them errs about as much as the worst candidate. Returns how many. */
KT_DECLARE_KERNEL(size_t, kt_virtual_vertices_pick, const kt_motions *motions,
                  const kt_virtual_vertex *candidates, size_t count, kt_virtual_vertex *picked);

#endif
