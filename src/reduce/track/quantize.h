/* The storage formats that a track may take, and the values that each holds at one precision. */
#ifndef KT_REDUCE_TRACK_QUANTIZE_H
#define KT_REDUCE_TRACK_QUANTIZE_H

#include "anim/track.h"
#include "reduce/track/settings.h"

/* A value's code is `width` integers. Neighbouring codes are neighbouring values, except that the
 * code of a float is its bits, and that a quaternion's last is the component left out. */
typedef struct kt_quantization {
    kt_storage storage; /* KT_STORAGE_OPAQUE: only the track's own keys, coded by index */
    uint32_t width;
    /* Of a filtered format, neighbours are about 2^-precision apart. A grid counts quarters of
     * those. */
    int precision;
    /* For grids: */
    bool turns;
    int16_t origin[3]; /* of a rotation */
} kt_quantization;

enum { KT_COARSEST_QUATERNION = 3, KT_FINEST_QUATERNION = 15 };

/* Steps of precision that halve the distance between values. */
static inline int kt_quantization_octave(const kt_quantization *quantization) {
    return quantization->storage == KT_STORAGE_GRID ? 4 : 1;
}

/* If it is a grid of rotations, puts its origin near `value`, which may be NULL. A hinge then
 * changes one parameter alone, and a joint at rest has codes near 0. */
void kt_quantization_center(kt_quantization *quantization, const float *value);

/* The code nearest to `ideal`. */
void kt_quantization_round(const kt_quantization *quantization, const float *ideal, int32_t *code);

/* The value that a player decodes. */
void kt_quantization_value(const kt_quantization *quantization, const int32_t *code, float *value);

/* Writes `width` components of the storage's size. */
void kt_quantization_store(const kt_quantization *quantization, const int32_t *code, void *stored);

/* How many of a code's integers can be stepped, and how far from zero. */
uint32_t kt_quantization_axes(const kt_quantization *quantization);
bool kt_quantization_contains(const kt_quantization *quantization, int32_t integer);

/* The distance between neighbouring values; 0 for floats. */
double kt_quantization_step(const kt_quantization *quantization);

/* The precision of a filtered format with a step of at most `step`, if it can hold `largest`. */
int kt_quantization_precision(kt_storage storage, double step, double largest);

/* The same for values of this path, within what players need. */
int kt_quantization_usable_precision(const kt_quantization *quantization, kt_path path, double step,
                                     double largest);

/* Whether a quantized value is one that the validator and every player take well.
 * `sensitivity` is the share of the tolerance that a deviation of 1 uses. */
bool kt_quantization_plays_well(const kt_reduce_settings *settings,
                                const kt_quantization *quantization, const kt_track *track,
                                const float *value, double sensitivity);

static inline bool kt_quantization_is_filtered(const kt_quantization *quantization) {
    return quantization->storage != kt_storage_played(quantization->storage);
}

/* Cheapest first, so the last is the most exact. Filtered ones have their finest precision. */
typedef struct kt_allowed_formats {
    kt_quantization quantizations[3];
    size_t count; /* at least 1 */
} kt_allowed_formats;

/* `largest` is the greatest magnitude of the track's components. */
kt_allowed_formats kt_allowed_formats_of(const kt_reduce_settings *settings, const kt_track *track,
                                         double largest);

static inline kt_quantization kt_allowed_formats_finest(const kt_allowed_formats *formats) {
    return formats->quantizations[formats->count - 1];
}

/* Whether keys may take other values than the original's, rounded. */
static inline bool kt_settings_refit(const kt_reduce_settings *settings, const kt_track *track) {
    return !settings->keep_values && track->interpolation == KT_LINEAR &&
           track->storage != KT_STORAGE_OPAQUE;
}

#endif
