/* Fitting and verifying some clips in turn, until no way to play them shows a violation. */
#ifndef KT_REDUCE_WORLD_ROUNDS_H
#define KT_REDUCE_WORLD_ROUNDS_H

#include "measure/playbacks.h"
#include "reduce/world/clip_search.h"

/* A file's search. */
typedef struct kt_file_search {
    kt_search_context shared;
    kt_verify_options verify_options;
    kt_playbacks playbacks;
    kt_clip_search *clips;
    size_t clip_count;
    kt_chunk *chunks;      /* pair by pair */
    kt_findings *findings; /* by chunk */
    size_t chunk_count;
} kt_file_search;

/* One clip, or all that play together, with every chunk in which they play. No group needs anything
 * of another. */
typedef struct kt_clip_group {
    kt_clip_search **clips;
    size_t clip_count;
    const kt_chunk **chunks;
    size_t chunk_count;
} kt_clip_group;

/* Leaves the results in the group's clips, and what they showed in the file's findings. */
bool kt_rounds_run(kt_job *job, const kt_file_search *file, const kt_clip_group *group);

/* After that, makes each clip that takes more bytes than its lossless form take that form. */
bool kt_rounds_drop_excess(kt_job *job, const kt_file_search *file, const kt_clip_group *group);

#endif
