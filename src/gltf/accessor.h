/* The numbers that accessors hold. */
#ifndef KT_GLTF_ACCESSOR_H
#define KT_GLTF_ACCESSOR_H

#include "gltf/document.h"

/* Why keytrim cannot read an accessor that a player may be able to, or NULL. */
const char *kt_accessor_obstacle(const kt_gltf *file, uint32_t index);

/* Sets the accessor's `floats`, `stored` and `storage`, once; they point into the input where they
 * can. It must have no obstacle. Fails if it is faulty. */
bool kt_gltf_decode(kt_job *job, kt_gltf *file, uint32_t index);

/* Turns whole numbers of the accessor's type, held as floats, into the values that are played. */
void kt_accessor_normalize(const kt_gltf_accessor *accessor, float *numbers, size_t count);

/* Its `min` and `max` as played, `width` floats each. False if it has none that make sense. */
bool kt_accessor_bounds(const kt_gltf_accessor *accessor, float *min, float *max);

bool kt_all_finite(const float *numbers, size_t count);

#endif
