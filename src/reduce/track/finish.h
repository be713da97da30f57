/* The last steps for a clip, which change how its tracks are stored but not how they play. */
#ifndef KT_REDUCE_TRACK_FINISH_H
#define KT_REDUCE_TRACK_FINISH_H

#include "anim/rig.h"
#include "reduce/track/settings.h"

/* The value that plays when the track is gone, or NULL if dropping it would change more. */
const float *kt_rest_value(const kt_rig *rig, const kt_track *track);

/* Shrinks constant tracks, and keeps shared timelines where that is cheaper, as the settings ask.
 * Tracks marked in `settled`, which may be NULL, have had their timelines chosen already. */
void kt_finish_clip(kt_arena *arena, const kt_rig *rig, const kt_reduce_settings *settings,
                    const kt_clip *clip, const bool *settled, kt_clip *result);

/* About the bytes of a finished clip, with each timeline counted once. */
double kt_clip_cost(kt_arena *arena, const kt_costs *costs, const kt_clip *clip);

#endif
