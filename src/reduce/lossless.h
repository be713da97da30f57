/* Removing the keys that interpolation reproduces to float rounding. */
#ifndef KT_REDUCE_LOSSLESS_H
#define KT_REDUCE_LOSSLESS_H

#include "anim/track.h"
#include "base/arena.h"

/* Sets `*result` to `track` less its redundant keys. The first, the last and the pinned keys stay,
 * and all keep their bits. Trimming the result again changes nothing. */
bool kt_lossless_trim(kt_arena *arena, const kt_track *track, kt_track *result);

/* Whether the track holds `value` at all times, to float rounding. */
bool kt_lossless_holds(const kt_track *track, const float *value);

#endif
