/* Sorting a clip's tracks into those that are searched, those that are constant at once, and those
 * that stay exact. */
#ifndef KT_REDUCE_ROLES_H
#define KT_REDUCE_ROLES_H

#include "reduce/levers.h"

/* Sets the plan's `base`, `settled` and `budgets`, and `varies[actor]` where a local transform is
 * not constant. */
bool kt_budgets_assign(kt_arena *arena, kt_plan *plan, const double *limits,
                       const kt_sensitivities *sensitivities, bool *varies);

#endif
