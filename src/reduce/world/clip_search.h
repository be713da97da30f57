/* One clip on its way through the rounds of the search. */
#ifndef KT_REDUCE_WORLD_CLIP_SEARCH_H
#define KT_REDUCE_WORLD_CLIP_SEARCH_H

#include "reduce/world/window.h"

typedef struct kt_clip_search {
    kt_plan plan;
    kt_clip *result;
    kt_arena arena;     /* holds the result's arrays, and is cleared for each new version */
    kt_window *windows; /* as many as the plan says */
    bool *stale;        /* by window: it is to be solved in this round */
    bool changed;       /* the result is to be put together again */
    const char *lossless_because; /* set if the clip is not searched, or no longer */
} kt_clip_search;

/* Falls back on the lossless result. */
void kt_clip_search_give_up(kt_clip_search *clip, const char *because);

/* Plans a clip whose `result` and first three fields of the plan are set. */
bool kt_clip_search_start(kt_job *job, kt_clip_search *clip);

/* Puts the result together from the windows. */
bool kt_clip_search_assemble(kt_job *job, kt_clip_search *clip);

/* Marks the windows around a violation as stale and tightens them, more in each round. */
bool kt_clip_search_tighten(kt_arena *arena, kt_clip_search *clip, kt_violation violation,
                            int round);

/* Whether a stale window has a say in the times from `start` to `end`. */
bool kt_clip_search_is_stale(const kt_clip_search *clip, float start, float end);

#endif
