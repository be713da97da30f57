/* Compressing and decompressing buffer views, and undoing their filters. */
#include "gltf/accessor.h"

#include <math.h>
#include <string.h>

#include "base/gzip.h"

static bool suits(kt_filter filter, uint32_t stride) {
    return kt_meshopt_takes_stride(stride) && (filter != KT_FILTER_QUATERNION || stride == 8) &&
           (filter != KT_FILTER_OCTAHEDRAL || stride <= 8);
}

unsigned kt_codec_version(const kt_gltf *file, const kt_gltf_view *view) {
    const kt_bytes packed = kt_view_bytes(file, view);
    return kt_view_is_packed(view) && kt_meshopt_version(packed.data, packed.size) == 1;
}

bool kt_codec_decode(kt_job *job, const kt_gltf *file, uint32_t index, uint8_t *out) {
    const kt_gltf_view *view = &file->views[index];
    const kt_bytes packed = kt_view_bytes(file, view);
    const uint32_t stride = view->packed_stride;
    return (suits(view->filter, stride) &&
            kt_meshopt_decode(packed.data, packed.size,
                              (kt_elements){(size_t)view->range.length / stride, stride}, out)) ||
           kt_fail(job->error, KEYTRIM_ERROR_INVALID,
                   "bufferViews[%u]: the compressed data is damaged", index);
}

static bool encode(kt_job *job, kt_bytes data, const kt_codec *codec, kt_packing packing,
                   kt_bytes *packed) {
    kt_buffer out = {.arena = job->arena};
    kt_meshopt_encode(data.data, (kt_elements){data.size / codec->stride, codec->stride},
                      codec->version, packing, &out);
    *packed = (kt_bytes){(const uint8_t *)out.data, out.size};
    return !out.failed || kt_fail_memory(job->error);
}

/* Part of a view, packed in the two ways that may be shortest after gzip. */
typedef struct trials {
    kt_bytes data;
    const kt_codec *codec;
    kt_bytes packed[2];
    uint64_t gzipped[2];
} trials;

static const kt_packing TRIED[2] = {KT_PACK_ENTROPY, KT_PACK_LITERAL};

static bool try_packing(kt_job *job, void *context, size_t index) {
    trials *self = context;
    kt_bytes *packed = &self->packed[index];
    if (!encode(job, self->data, self->codec, TRIED[index], packed)) {
        return false;
    }
    self->gzipped[index] = kt_gzip_size(job->arena, packed->data, packed->size);
    return self->gzipped[index] || kt_fail_memory(job->error);
}

bool kt_codec_encode(kt_job *job, kt_bytes data, const kt_codec *codec, kt_bytes *packed) {
    assert(suits(KT_FILTER_NONE, codec->stride) && data.size % codec->stride == 0);
    if (codec->shortest) {
        return encode(job, data, codec, KT_PACK_SHORTEST, packed);
    }
    /* A larger trial would choose better for few views, and take time from all. A byte after gzip
     * counts as so many before it, so that a stream does not double for a gain that nobody sees. */
    enum { TRIAL_BYTES = 16 << 10, GZIP_WEIGHT = 32 };
    const size_t count = data.size / codec->stride;
    const size_t tried = data.size < TRIAL_BYTES ? count : TRIAL_BYTES / codec->stride;
    trials both = {.data = {data.data + (count - tried) / 2 * codec->stride, tried * codec->stride},
                   .codec = codec};
    if (!kt_job_run(job, 2, try_packing, &both)) {
        return false;
    }
    const size_t best = GZIP_WEIGHT * both.gzipped[1] + both.packed[1].size <
                        GZIP_WEIGHT * both.gzipped[0] + both.packed[0].size;
    *packed = both.packed[best];
    return tried == count || encode(job, data, codec, TRIED[best], packed);
}

/* Meant for normals, in four signed integers of `size` bytes. The third holds what stands for 1. */
static void unfold_octahedron(uint8_t *element, size_t size) {
    const kt_storage storage = size == 1 ? KT_STORAGE_SNORM8 : KT_STORAGE_SNORM16;
    float v[3];
    kt_storage_decode(storage, element, 3, v);
    v[2] -= fabsf(v[0]) + fabsf(v[1]);
    v[0] += v[0] < 0 ? -fminf(v[2], 0) : fminf(v[2], 0);
    v[1] += v[1] < 0 ? -fminf(v[2], 0) : fminf(v[2], 0);
    const float length = sqrtf(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
    for (size_t c = 0; length > 0 && c < 3; c++) {
        const int16_t integer = (int16_t)lroundf(v[c] / length * (size == 1 ? 127.0F : 32767.0F));
        memcpy(element + c * size, &integer, size);
    }
}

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
        for (size_t at = 0; at < size; at += stride) {
            unfold_octahedron(data + at, stride / 4);
        }
    }
}

kt_filter kt_filter_of(kt_storage storage) {
    if (storage == KT_STORAGE_QUATERNION) {
        return KT_FILTER_QUATERNION;
    }
    return storage == KT_STORAGE_EXPONENTIAL ? KT_FILTER_EXPONENTIAL : KT_FILTER_NONE;
}
