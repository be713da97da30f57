/* Every way in which a player may play a file's clips, as a list of clip pairs: each clip alone,
 * the clips that share no channel all at once, and both again with hidden parts shown and with
 * constraints. Parts that move on their own key times get a pair each. */
#ifndef KT_MEASURE_PLAYBACKS_H
#define KT_MEASURE_PLAYBACKS_H

#include "measure/clip_pair.h"

typedef struct kt_playbacks {
    kt_clip_pair *pairs; /* clip by clip, the plain ones first; then those of clips together */
    size_t count;
    kt_chunk *chunks; /* pair by pair */
    size_t chunk_count;
} kt_playbacks;

/* The pairs lie in the job's arena, with their scales, chunks and planted bits. The work that they
 * may ask for grows with the keys, so only a small file that implies a vast amount has any too
 * large. */
void kt_playbacks_build(kt_job *job, const kt_prepared_rig *prepared, const kt_clip *before,
                        const kt_clip *after, size_t clip_count, const kt_measure_options *options,
                        kt_playbacks *playbacks);

#endif
