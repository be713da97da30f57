/* Tracks for which one value will do. */
#ifndef KT_REDUCE_HELD_H
#define KT_REDUCE_HELD_H

#include "reduce/choose.h"

/* Sets `*found`, and then `*piece` too, if the gauge allows a constant. Fails only if memory runs
 * out. */
bool kt_choose_constant(kt_arena *arena, const kt_fitter *fitter, const kt_choice *choice,
                        kt_track *piece, bool *found);

#endif
