/* One clip on its way through the search. */
#ifndef KT_REDUCE_TAKE_H
#define KT_REDUCE_TAKE_H

#include "reduce/window.h"

typedef struct kt_take {
    kt_plan plan;
    kt_clip *result;
    kt_arena arena;     /* holds the result's arrays, and is cleared for each new version */
    kt_window *windows; /* as many as the plan says */
    bool *stale;        /* by window: it is to be solved in this round */
    bool changed;       /* the result is to be put together again */
    const char *lossless_because; /* set if the clip is not searched, or no longer */
} kt_take;

/* Plans a take whose `result` and first three fields of the plan are set. */
bool kt_take_start(kt_job *job, kt_take *take);

/* Puts the result together from the windows. */
bool kt_take_assemble(kt_job *job, kt_take *take);

/* Marks the windows around a fault as stale, and tightens them there, the more the later the round.
 */
bool kt_take_heed(kt_arena *arena, kt_take *take, kt_fault fault, int round);

/* Whether a stale window has a say in the times from `start` to `end`. */
bool kt_take_is_stale(const kt_take *take, float start, float end);

/* Falls back on the lossless result. */
void kt_take_give_up(kt_take *take, const char *because);

#endif
