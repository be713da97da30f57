/* Planning the search of one part of a clip. */
#ifndef KT_REDUCE_WORLD_PLANNER_H
#define KT_REDUCE_WORLD_PLANNER_H

#include "reduce/world/plan.h"

/* Fills a plan that is set as far as `reasons`, and those arrays for its own tracks. */
bool kt_plan_build(kt_arena *arena, kt_plan *plan);

#endif
