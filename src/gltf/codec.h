/* Buffer views under EXT_ and KHR_meshopt_compression. */
#ifndef KT_GLTF_CODEC_H
#define KT_GLTF_CODEC_H

#include "gltf/document.h"
#include "meshopt/meshopt.h"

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
