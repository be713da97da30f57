/* The joints of a plan, with their points and their shares of the tolerance. */
#ifndef KT_REDUCE_JOINTS_H
#define KT_REDUCE_JOINTS_H

#include "reduce/levers.h"

/* Makes a joint of each actor that `varies`, in a plan that has its roles. */
bool kt_joints_build(kt_arena *arena, kt_arena *scratch, kt_plan *plan, const double *limits,
                     const kt_sensitivities *sensitivities, const bool *varies);

#endif
