/* The storage forms that a goal allows a track. */
#ifndef KT_REDUCE_FORMS_H
#define KT_REDUCE_FORMS_H

#include "reduce/lattice.h"
#include "reduce/reduce.h"

/* Cheapest first, so the last is the most exact. Filtered ones have their finest precision. */
typedef struct kt_allowed_formats {
    kt_quantization quantizations[3];
    size_t count; /* at least 1 */
} kt_allowed_formats;

/* `largest` is the greatest magnitude of the track's components. */
kt_allowed_formats kt_allowed_formats_of(const kt_reduce_settings *settings, const kt_track *track,
                                         double largest);

static inline kt_quantization kt_allowed_formats_finest(const kt_allowed_formats *forms) {
    return forms->quantizations[forms->count - 1];
}

/* Whether keys may take other values than the original's, rounded. */
static inline bool kt_settings_refit(const kt_reduce_settings *settings, const kt_track *track) {
    return !settings->keep_values && track->interpolation == KT_LINEAR &&
           track->storage != KT_STORAGE_OPAQUE;
}

#endif
