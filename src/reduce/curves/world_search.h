/* One search for the keys that some curves need in the world. */
#ifndef KT_REDUCE_CURVES_WORLD_SEARCH_H
#define KT_REDUCE_CURVES_WORLD_SEARCH_H

#include "reduce/curves/world_nodes.h"

/* Playbacks that share curves, and so are searched together. */
typedef struct kt_curve_search {
    const kt_curve_plan *plan;
    const kt_rig_playback *playbacks;
    size_t playback_count;
    const bool *free;       /* by curve of the plan: whether it may change */
    kt_world_curve *curves; /* room for each; a search uses those of its own free curves */
} kt_curve_search;

/* Whether the search would take far more time or memory than its keys account for. */
bool kt_curve_search_is_vast(const kt_curve_search *search);

/* Sets the `after` of the free curves, in the job's arena, within the playbacks' limits. */
bool kt_curve_search_run(kt_job *job, const kt_curve_search *search);

#endif
