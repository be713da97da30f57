/* The few vertices that stand for all that a node carries. */
#ifndef KT_REDUCE_HULL_H
#define KT_REDUCE_HULL_H

#include "anim/stage.h"
#include "reduce/gauge.h"

enum { KT_HULL_POINTS = 64, KT_MOST_PROBES = 16 };

/* The outermost points in as many directions, in a node's space. */
typedef struct kt_hull {
    float points[KT_HULL_POINTS][3];
    float reach[KT_HULL_POINTS];
} kt_hull;

/* Makes one hull for each node, NULL if it carries nothing. */
bool kt_hulls_build(kt_arena *arena, const kt_stage *stage, kt_hull ***hulls);

/* Picks up to KT_MOST_PROBES of the candidates, so that under any small motion one of them errs
 * about as much as the worst candidate. Returns how many. */
size_t kt_probes_pick(const kt_probe *candidates, size_t count, kt_probe *picked);

#endif
