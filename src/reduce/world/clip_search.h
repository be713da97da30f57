/* One clip on its way through the rounds of the search, with each part of it that is searched by
 * itself. */
#ifndef KT_REDUCE_WORLD_CLIP_SEARCH_H
#define KT_REDUCE_WORLD_CLIP_SEARCH_H

#include "reduce/world/window.h"

typedef struct kt_part_search {
    kt_plan plan;
    kt_window *windows; /* as many as the plan says */
    bool *stale;        /* by window: it is to be solved in this round */
    bool changed;       /* its result is to be put together and verified again */
    kt_lossless_reason given_up;
    const kt_clip_pair *listed; /* the last pair that it was found to play in */
} kt_part_search;

typedef struct kt_clip_search {
    const kt_clip *clip;
    kt_clip *result;
    kt_part_search *parts; /* one for each of its plain pairs, and so at least one */
    size_t part_count;
    uint32_t *owners; /* by track: the first part that plays it */
    kt_arena arena;   /* holds the result's arrays, and is cleared for each new version */
    double excess; /* the bytes that the result takes beyond the lossless one's; mostly negative */
    bool strict;   /* it may have none */
} kt_clip_search;

/* Plans a clip that is set as far as `part_count`, and whose plans have `shared` and `pair`. Its
 * `result` comes in lossless. */
bool kt_clip_search_start(kt_job *job, kt_clip_search *clip);

/* Puts the result together from the windows, if any part has changed. */
bool kt_clip_search_assemble(kt_job *job, kt_clip_search *clip);

/* Warns of the tracks that stayed lossless though a tolerance covers them. */
bool kt_clip_search_explain(kt_job *job, const kt_clip_search *clip);

/* Marks the windows around a violation as stale and tightens them, more in each round. The part has
 * windows. */
bool kt_part_search_tighten(kt_arena *arena, kt_part_search *part, kt_violation violation,
                            int round);

/* Whether a change has a say in the times from `start` to `end`. */
bool kt_part_search_is_stale(const kt_part_search *part, float start, float end);

/* Falls back on the lossless result, or with KT_LOSSLESS_UNTOUCHED on the original. */
void kt_part_search_give_up(kt_part_search *part, kt_lossless_reason reason);

#endif
