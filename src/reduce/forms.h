/* The storage forms that a goal allows a track. */
#ifndef KT_REDUCE_FORMS_H
#define KT_REDUCE_FORMS_H

#include "reduce/lattice.h"
#include "reduce/reduce.h"

/* Cheapest first, so the last is the most exact. Filtered ones have their finest precision. */
typedef struct kt_forms {
    kt_lattice lattices[3];
    size_t count; /* at least 1 */
} kt_forms;

/* `largest` is the greatest magnitude of the track's components. */
kt_forms kt_forms_of(const kt_goal *goal, const kt_track *track, double largest);

static inline kt_lattice kt_forms_finest(const kt_forms *forms) {
    return forms->lattices[forms->count - 1];
}

/* Whether keys may take other values than the original's, rounded. */
static inline bool kt_goal_refits(const kt_goal *goal, const kt_track *track) {
    return !goal->keep_values && track->interpolation == KT_LINEAR &&
           track->storage != KT_STORAGE_OPAQUE;
}

#endif
