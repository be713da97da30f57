/* The attribute codec and the filters of meshoptimizer. */
#ifndef KT_GLTF_CODEC_H
#define KT_GLTF_CODEC_H

#include "gltf/document.h"

enum { KT_CODEC_MAX_STRIDE = 256 };

/* Why this build cannot decode a compressed view that may well be sound, or NULL. */
const char *kt_codec_obstacle(kt_bytes packed, kt_filter filter);

/* Fails with KEYTRIM_ERROR_INVALID if the data of the view of that index is damaged, or its stride
 * does not suit the codec or the filter. `out` has room for all of it. */
bool kt_codec_decode(kt_job *job, const kt_gltf *file, uint32_t index, uint8_t *out);

/* Encodes in version 0, which both extensions allow. `data` is a whole number of strides. */
bool kt_codec_encode(kt_job *job, kt_bytes data, uint32_t stride, kt_bytes *packed);

/* Applies a filter in place, as a player does after decoding. */
void kt_codec_unfilter(kt_filter filter, uint32_t stride, uint8_t *data, size_t size);

/* The filter that plays a storage. */
kt_filter kt_filter_of(kt_storage storage);

#endif
