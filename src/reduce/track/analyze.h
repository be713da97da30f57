/* What the search must know of tracks before it starts: rough sizes, and where to sample. */
#ifndef KT_REDUCE_TRACK_ANALYZE_H
#define KT_REDUCE_TRACK_ANALYZE_H

#include "anim/times.h"
#include "anim/track.h"

/* The largest magnitude of a component. */
double kt_analyze_largest(const kt_track *track);

/* About the farthest that the track gets from `value`, or any distance that it reaches beyond
 * `enough`. Rotations are compared as unit quaternions. */
double kt_analyze_distance(const kt_track *track, const float *value, double enough);

/* The same between two values. */
double kt_analyze_apart(const kt_track *track, const float *a, const float *b);

/* About how many keys the track needs to stay within 1 / `sensitivity`. */
double kt_analyze_keys(const kt_track *track, double sensitivity);

/* No gap between keys is cut into more. */
enum { KT_MOST_PARTS = 16 };

/* Every key time of the tracks, and more between them where error can peak there: under fast turns,
 * along cubic and long spans, and just before each step. The result is padded for vector loads. */
kt_sample_times kt_search_times_make(kt_arena *arena, const kt_track *const *tracks, size_t count);

#endif
