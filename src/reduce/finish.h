/* The last steps for a clip, which change how its tracks are stored but not how they play. */
#ifndef KT_REDUCE_FINISH_H
#define KT_REDUCE_FINISH_H

#include "reduce/reduce.h"

/* Shrinks constant tracks, and keeps shared timelines where that is cheaper, as the goal asks.
 * Tracks marked in `settled`, which may be NULL, have had their timelines chosen already. */
bool kt_finish_clip(const kt_job *job, const kt_rig *rig, const kt_reduce_settings *settings,
                    const kt_clip *clip, const bool *settled, kt_clip *result);

#endif
