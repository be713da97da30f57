/* A first look at a track's values. */
#ifndef KT_REDUCE_PROFILE_H
#define KT_REDUCE_PROFILE_H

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

#endif
