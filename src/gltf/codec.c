/* Compressing and decompressing buffer views with meshoptimizer. */
#include "gltf/codec.h"

#include <math.h>
#include <meshoptimizer.h>
#include <string.h>

/* Since 1.0 the library reads codec version 1, and writes it unless told otherwise. */
#define KT_MESHOPT_HAS_VERSION_1 (MESHOPTIMIZER_VERSION >= 1000)

const char *kt_codec_obstacle(kt_bytes packed, kt_filter filter) {
    if (filter == KT_FILTER_OTHER) {
        return "it is compressed with a mode or filter that keytrim does not decode";
    }
    if (!KT_MESHOPT_HAS_VERSION_1 && packed.size && packed.data[0] == 0xa1) {
        return "it uses meshopt codec version 1, which needs a build with meshoptimizer 1.0";
    }
    return NULL;
}

/* The library asserts these. */
static bool suits(kt_filter filter, uint32_t stride) {
    return stride && stride % 4 == 0 && stride <= KT_CODEC_MAX_STRIDE &&
           (filter != KT_FILTER_QUATERNION || stride == 8) &&
           (filter != KT_FILTER_OCTAHEDRAL || stride <= 8);
}

bool kt_codec_decode(kt_job *job, const kt_gltf *file, uint32_t index, uint8_t *out) {
    const kt_gltf_view *view = &file->views[index];
    const kt_bytes packed = kt_view_bytes(file, view);
    const uint32_t stride = view->packed_stride;
    return (suits(view->filter, stride) &&
            meshopt_decodeVertexBuffer(out, (size_t)view->range.length / stride, stride,
                                       packed.data, packed.size) == 0) ||
           kt_fail(job->error, KEYTRIM_ERROR_INVALID,
                   "bufferViews[%u]: the compressed data is damaged", index);
}

bool kt_codec_encode(kt_job *job, kt_bytes data, uint32_t stride, kt_bytes *packed) {
    assert(suits(KT_FILTER_NONE, stride) && data.size % stride == 0);
    const size_t count = data.size / stride;
    const size_t room = meshopt_encodeVertexBufferBound(count, stride);
    uint8_t *out = kt_alloc(job->arena, room, 1);
    if (!out) {
        return kt_fail_memory(job->error);
    }
    packed->data = out;
#if KT_MESHOPT_HAS_VERSION_1
    packed->size = meshopt_encodeVertexBufferLevel(out, room, data.data, count, stride, 2, 0);
#else
    packed->size = meshopt_encodeVertexBuffer(out, room, data.data, count, stride);
#endif
    return true;
}

/* The library's own filters round differently from one processor to the next. */
void kt_codec_unfilter(kt_filter filter, uint32_t stride, uint8_t *data, size_t size) {
    float floats[4];
    if (filter == KT_FILTER_QUATERNION) {
        for (size_t at = 0; at < size; at += 8) {
            int16_t shorts[4];
            kt_storage_decode(KT_STORAGE_QUATERNION, data + at, 4, floats);
            for (int c = 0; c < 4; c++) {
                shorts[c] = (int16_t)lrintf(floats[c] * INT16_MAX);
            }
            memcpy(data + at, shorts, sizeof shorts);
        }
    } else if (filter == KT_FILTER_EXPONENTIAL) {
        for (size_t at = 0; at < size; at += 4) {
            kt_storage_decode(KT_STORAGE_EXPONENTIAL, data + at, 1, floats);
            memcpy(data + at, floats, 4);
        }
    } else if (filter == KT_FILTER_OCTAHEDRAL) {
        /* Meant for normals: no known tool stores keys or positions so. */
        meshopt_decodeFilterOct(data, size / stride, stride);
    }
}

kt_filter kt_filter_of(kt_storage storage) {
    if (storage == KT_STORAGE_QUATERNION) {
        return KT_FILTER_QUATERNION;
    }
    return storage == KT_STORAGE_EXPONENTIAL ? KT_FILTER_EXPONENTIAL : KT_FILTER_NONE;
}
