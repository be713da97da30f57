/* The values that one storage form can hold at one precision. */
#ifndef KT_REDUCE_LATTICE_H
#define KT_REDUCE_LATTICE_H

#include "anim/track.h"

/* A value's code is `width` integers. Neighbouring codes are neighbouring values, except that the
 * code of a float is its bits, and that a quaternion's last is the component left out. */
typedef struct kt_lattice {
    kt_storage
        storage; /* KT_STORAGE_OPAQUE: only the track's own keys, whose code is their index */
    uint32_t width;
    int precision; /* for the filtered forms: neighbours are about 2^-precision apart */
} kt_lattice;

enum { KT_COARSEST_QUATERNION = 3, KT_FINEST_QUATERNION = 15 };

/* The code nearest to `ideal`. */
void kt_lattice_round(const kt_lattice *lattice, const float *ideal, int32_t *code);

/* The value that a player decodes. */
void kt_lattice_value(const kt_lattice *lattice, const int32_t *code, float *value);

/* Writes `width` components of the storage's size. */
void kt_lattice_store(const kt_lattice *lattice, const int32_t *code, void *stored);

/* How many of a code's integers can be stepped, and how far from zero. */
uint32_t kt_lattice_axes(const kt_lattice *lattice);
bool kt_lattice_contains(const kt_lattice *lattice, int32_t integer);

/* The distance between neighbouring values; 0 for floats. */
double kt_lattice_step(const kt_lattice *lattice);

/* The precision of a filtered form whose step is at most `step`, as far as it can hold `largest`.
 */
int kt_lattice_precision(kt_storage storage, double step, double largest);

/* The same for values of this path, within what players need. */
int kt_lattice_usable_precision(const kt_lattice *lattice, kt_path path, double step,
                                double largest);

/* Whether a value on the lattice is one that the validator and every player take well. `lever` is
 * the share of the tolerance that a deviation of 1 uses. */
bool kt_lattice_plays_well(const kt_lattice *lattice, const kt_track *track, const float *value,
                           double lever);

static inline bool kt_lattice_is_filtered(const kt_lattice *lattice) {
    return lattice->storage != kt_storage_played(lattice->storage);
}

#endif
