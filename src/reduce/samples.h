/* The times at which a fit is judged. */
#ifndef KT_REDUCE_SAMPLES_H
#define KT_REDUCE_SAMPLES_H

#include "anim/instants.h"

/* No gap between keys is cut into more. */
enum { KT_MOST_PARTS = 16 };

/* Every key time of the tracks, and more between them where error can peak there: under fast turns,
 * along cubic and long spans, and just before each step. The result is padded for vector loads. */
bool kt_samples_make(kt_arena *arena, const kt_track *const *tracks, size_t count,
                     kt_sample_times *samples);

#endif
