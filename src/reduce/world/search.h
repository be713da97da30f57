#ifndef KT_REDUCE_WORLD_SEARCH_H
#define KT_REDUCE_WORLD_SEARCH_H

#include "measure/measurement.h"
#include "reduce/track/settings.h"
#include "reduce/world/window.h"

/* ---- One clip on its way through the search. */

typedef struct kt_clip_search {
    kt_plan plan;
    kt_clip *result;
    kt_arena arena;     /* holds the result's arrays, and is cleared for each new version */
    kt_window *windows; /* as many as the plan says */
    bool *stale;        /* by window: it is to be solved in this round */
    bool changed;       /* the result is to be put together again */
    const char *lossless_because; /* set if the clip is not searched, or no longer */
} kt_clip_search;

/* Plans a take whose `result` and first three fields of the plan are set. */
bool kt_clip_search_start(kt_job *job, kt_clip_search *clip_search);

/* Puts the result together from the windows. */
bool kt_clip_search_assemble(kt_job *job, kt_clip_search *clip_search);

/* Marks the windows around a fault as stale, and tightens them there, the more the later the round.
 */
bool kt_clip_search_tighten(kt_arena *arena, kt_clip_search *clip_search, kt_violation violation,
                            int round);

/* Falls back on the lossless result. */
void kt_clip_search_give_up(kt_clip_search *clip_search, const char *because);

/* ---- Spending a world-space tolerance: plan each clip, search its windows, verify the result, and
 * search again where that finds a fault. */

/* `results` come in lossless, not yet finished. They leave as kt_reduce promises. */
bool kt_search(kt_job *job, const kt_rig *rig, const kt_clip *clips, size_t clip_count,
               const kt_reduce_settings *settings, kt_clip *results, kt_measurement *measurements);

#endif
