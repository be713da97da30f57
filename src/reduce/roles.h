/* Sorting a clip's tracks into those that are searched, those that are constant at once, and those
 * that stay exact. */
#ifndef KT_REDUCE_ROLES_H
#define KT_REDUCE_ROLES_H

#include "reduce/levers.h"

/* Sets the plan's `base`, `settled` and `roles`, and `varies[actor]` where a local transform is not
 * constant. */
bool kt_roles_assign(kt_arena *arena, kt_plan *plan, const double *limits, const kt_levers *levers,
                     bool *varies);

#endif
