/* The numbers that accessors hold. */
#ifndef KT_GLTF_ACCESSOR_H
#define KT_GLTF_ACCESSOR_H

#include "gltf/document.h"
#include "meshopt/meshopt.h"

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

/* ---- Views under EXT_ and KHR_meshopt_compression, in codec.c */

/* 1 for a view that is compressed in version 1 of the codec, and else 0. */
unsigned kt_codec_version(const kt_gltf *file, const kt_gltf_view *view);

/* Fails with KEYTRIM_ERROR_INVALID if the data of the view of that index is damaged, or its stride
 * does not suit the codec or the filter. `out` has room for all of it. */
bool kt_codec_decode(kt_job *job, const kt_gltf *file, uint32_t index, uint8_t *out);

typedef struct kt_codec {
    uint32_t stride;
    unsigned version; /* 1 needs the KHR extension */
    bool shortest;    /* before gzip, and not after it */
} kt_codec;

/* `data` is a whole number of strides. */
bool kt_codec_encode(kt_job *job, kt_bytes data, const kt_codec *codec, kt_bytes *packed);

/* Applies a filter in place, as a player does after decoding. */
void kt_codec_unfilter(kt_filter filter, uint32_t stride, uint8_t *data, size_t size);

/* The filter that plays a storage. */
kt_filter kt_filter_of(kt_storage storage);

#endif
