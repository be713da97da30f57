/* A quick bound on what blending quaternions by component adds to an error. */
#ifndef KT_MEASURE_NLERP_H
#define KT_MEASURE_NLERP_H

#include "measure/clip_pair.h"

/* Sets `*bound` to how much further apart the two versions' points may be under nlerp than under
 * slerp, between two times; INFINITY if it cannot tell. The pair has been through
 * kt_measure_scales. `keys`, by moving node and version, starts as zeros and spares later times a
 * search. Fails only if memory runs out. */
bool kt_nlerp_bound(kt_arena *scratch, const kt_clip_pair *pair, float start, float end,
                    uint32_t (*keys)[2], double *bound);

#endif
