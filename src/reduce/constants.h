/* Constant tracks: two keys, one, or none. */
#ifndef KT_REDUCE_CONSTANTS_H
#define KT_REDUCE_CONSTANTS_H

#include "reduce/reduce.h"

/* The value that plays when the track is gone, or NULL if dropping it would change more than that.
 */
const float *kt_rest_value(const kt_rig *rig, const kt_track *track);

/* Cuts the constant tracks of `results` to one key, or drops those at rest, as `mode` allows.
 * Whatever it takes to keep the clip's start and end, and the originals' pinned keys, stays. */
bool kt_constants_shrink(kt_arena *scratch, const kt_rig *rig, keytrim_constants mode,
                         const kt_clip *originals, kt_clip *results);

#endif
