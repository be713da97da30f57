/* Unity's editor keeps a copy of each curve that plays, one component at a time, and rebuilds the
 * curve from it at the next edit. These keep the two the same. */
#ifndef KT_REDUCE_CURVES_COPIES_H
#define KT_REDUCE_CURVES_COPIES_H

#include "anim/curve.h"
#include "anim/times.h"

/* How far a copy may be from its source: two bulges of the lossless rules, which trim them
 * apart. */
#define KT_COPY_ROUNDING 2e-4

/* All curves here are playable. */

/* Gives `copy`, an edit of `original`, the keys of one component of `source`. It lasts at least as
 * long as it did. */
void kt_copy_derive(const kt_curve_edit *source, uint32_t axis, const kt_curve *original,
                    kt_curve_edit *copy, kt_arena *arena);

/* Makes the Euler angles of an edit of the quaternions `original`, key for key, as near as they can
 * be to the three curves of `angles`. Returns no keys if they cannot follow it: at a
 * step, a weight or a gimbal lock, or where one of their holds would move. */
kt_curve_edit kt_copy_to_euler(const kt_curve_edit *quaternions, const kt_curve *original,
                               const kt_curve_edit *const angles[3], kt_arena *arena);

/* A curve like `whole`, with a key at each of `times`, among which are all those
 * of its parts. Each part is a scalar, or a vector of which it takes that one component. */
kt_curve_edit kt_copy_join(const kt_curve_edit *parts, kt_curve whole, kt_sample_times times,
                           kt_arena *arena);

/* Whether `copy` has the values of its source at its own keys and between them, up to rounding. A
 * copy in Euler angles is held against the quaternions at its keys alone. */
bool kt_copy_agrees(const kt_curve *source, uint32_t axis, const kt_curve *copy);
bool kt_copy_euler_agrees(const kt_curve *quaternions, const kt_curve *const angles[3]);

#endif
