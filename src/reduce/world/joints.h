/* The joints of a plan, with their points and their shares of the tolerance. */
#ifndef KT_REDUCE_WORLD_JOINTS_H
#define KT_REDUCE_WORLD_JOINTS_H

#include "reduce/world/sensitivity.h"

/* Makes a joint of each node that `varies`, in a plan that has its budgets. */
bool kt_joints_build(kt_arena *arena, kt_arena *scratch, kt_plan *plan, const double *limits,
                     const kt_sensitivity *sensitivities, const bool *varies);

#endif
