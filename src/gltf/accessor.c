/* Decoding accessors, be they strided, sparse, normalized or compressed. */
#include "gltf/document.h"

#include <math.h>
#include <string.h>

#include "meshopt/meshopt.h"

unsigned kt_codec_version(const kt_gltf *file, const kt_gltf_view *view) {
    const kt_bytes packed = kt_view_bytes(file, view);
    return kt_view_is_packed(view) && kt_meshopt_version(packed.data, packed.size) == 1;
}

kt_filter kt_filter_of(kt_storage storage) {
    if (storage == KT_STORAGE_QUATERNION) {
        return KT_FILTER_QUATERNION;
    }
    return storage == KT_STORAGE_EXPONENTIAL ? KT_FILTER_EXPONENTIAL : KT_FILTER_NONE;
}

kt_bytes kt_unfiltered(kt_arena *arena, kt_filter filter, kt_bytes bytes) {
    if (filter == KT_FILTER_NONE) {
        return bytes;
    }
    void *played = kt_alloc(arena, bytes.size, 1);
    if (played && filter == KT_FILTER_EXPONENTIAL) {
        kt_storage_decode(KT_STORAGE_EXPONENTIAL, bytes.data, bytes.size / 4, played);
    }
    for (size_t key = 0; played && filter == KT_FILTER_QUATERNION && key < bytes.size / 8; key++) {
        float floats[4];
        kt_storage_decode(KT_STORAGE_QUATERNION, bytes.data + 8 * key, 4, floats);
        for (size_t c = 0; c < 4; c++) {
            ((int16_t *)played)[4 * key + c] = (int16_t)lrintf(floats[c] * INT16_MAX);
        }
    }
    return (kt_bytes){played, bytes.size};
}

const char *kt_accessor_obstacle(const kt_gltf *file, uint32_t index) {
    const kt_gltf_accessor *accessor = &file->accessors[index];
    if (accessor->fault || accessor->loose) {
        return NULL;
    }
    const char *obstacle = accessor->padded ? "it holds matrices of small integers" : NULL;
    for (int part = 0; part < KT_PART_COUNT && !obstacle; part++) {
        if (accessor->parts[part].owner == KT_NONE) {
            continue;
        }
        const kt_gltf_view *view = &file->views[accessor->parts[part].owner];
        if (!kt_view_bytes(file, view).data) {
            obstacle = "an unknown extension holds its data";
        } else if (view->filter == KT_FILTER_OTHER) {
            obstacle = "it is compressed with a mode or filter that keytrim does not decode";
        }
    }
    return obstacle;
}

static bool unpack(kt_job *job, kt_gltf *file, uint32_t index) {
    kt_gltf_view *view = &file->views[index];
    if (view->unpacked) {
        return true;
    }
    uint8_t *bytes = kt_gltf_alloc(job, file, view->range.length, 1, "bufferViews", index);
    if (!bytes) {
        return false;
    }
    const kt_bytes packed = kt_view_bytes(file, view);
    const size_t size = (size_t)view->range.length;
    const uint32_t stride = view->packed_stride;
    if (!kt_meshopt_takes_stride(stride) || (view->filter == KT_FILTER_QUATERNION && stride != 8) ||
        !kt_meshopt_decode(packed.data, packed.size, (kt_elements){size / stride, stride}, bytes)) {
        return kt_fail(job->error, KEYTRIM_ERROR_INVALID,
                       "bufferViews[%u]: the compressed data is damaged", index);
    }
    view->unpacked = bytes;
    return true;
}

/* The start of an accessor's part, as a player sees it. NULL on failure. */
static const uint8_t *find_part(kt_job *job, kt_gltf *file, const kt_extent *part) {
    kt_gltf_view *view = &file->views[part->owner];
    if (!kt_view_is_packed(view)) {
        return kt_view_bytes(file, view).data + part->offset;
    }
    if (!view->unfiltered && unpack(job, file, part->owner)) {
        const kt_bytes bytes = {view->unpacked, (size_t)view->range.length};
        view->unfiltered = kt_unfiltered(job->arena, view->filter, bytes).data;
        if (!view->unfiltered) {
            kt_fail_memory(job->error);
        }
    }
    return view->unfiltered ? view->unfiltered + part->offset : NULL;
}

/* glTF is little-endian, as is every platform that keytrim runs on. */
static int64_t read_integer(kt_component component, const uint8_t *bytes, size_t index) {
    uint16_t half = 0;
    uint32_t word = 0;
    switch (component) {
    case KT_BYTE:
        return bytes[index] - (bytes[index] & 0x80) * 2;
    case KT_UNSIGNED_BYTE:
        return bytes[index];
    case KT_SHORT:
    case KT_UNSIGNED_SHORT:
        memcpy(&half, bytes + 2 * index, sizeof half);
        return component == KT_SHORT ? half - (half & 0x8000) * 2 : half;
    default:
        memcpy(&word, bytes + 4 * index, sizeof word);
        return word;
    }
}

static bool apply_sparse(kt_job *job, kt_gltf *file, uint32_t index, uint8_t *elements) {
    const kt_gltf_accessor *accessor = &file->accessors[index];
    const uint8_t *places = find_part(job, file, &accessor->parts[KT_PART_SPARSE_INDICES]);
    const uint8_t *values =
        places ? find_part(job, file, &accessor->parts[KT_PART_SPARSE_VALUES]) : NULL;
    const size_t size = accessor->size;
    if (!values || !kt_gltf_spend(job, file, KT_ALLOW_MEMORY,
                                  (uint64_t)accessor->sparse_count * size, "accessors", index)) {
        return false;
    }
    for (size_t i = 0; i < accessor->sparse_count; i++) {
        const int64_t place = read_integer(accessor->sparse_component, places, i);
        if (place < 0 || place >= accessor->count) {
            return kt_fail(job->error, KEYTRIM_ERROR_INVALID,
                           "accessors[%u]: a sparse index is out of range", index);
        }
        memcpy(elements + (size_t)place * size, values + i * size, size);
    }
    return true;
}

/* The view, if the elements lie in it side by side with nothing to replace; else NULL. */
static const kt_gltf_view *tight_view(const kt_gltf *file, const kt_gltf_accessor *accessor) {
    const kt_extent *dense = &accessor->parts[KT_PART_DENSE];
    const bool tight = dense->owner != KT_NONE && !accessor->sparse_count &&
                       dense->length == (uint64_t)accessor->count * accessor->size;
    return tight ? &file->views[dense->owner] : NULL;
}

/* The elements, tightly packed and aligned. NULL on failure. */
static const uint8_t *gather(kt_job *job, kt_gltf *file, uint32_t index) {
    const kt_gltf_accessor *accessor = &file->accessors[index];
    const kt_extent *dense = &accessor->parts[KT_PART_DENSE];
    const uint8_t *source = dense->owner == KT_NONE ? NULL : find_part(job, file, dense);
    if (dense->owner != KT_NONE && !source) {
        return NULL;
    }
    if (tight_view(file, accessor) &&
        (uintptr_t)source % kt_component_size(accessor->component) == 0) {
        return source;
    }
    const size_t size = accessor->size;
    uint8_t *elements = kt_gltf_alloc(job, file, accessor->count, size, "accessors", index);
    if (!elements) {
        return NULL;
    }
    if (source) {
        const size_t stride = file->views[dense->owner].stride;
        for (size_t i = 0; i < accessor->count; i++) {
            memcpy(elements + i * size, source + i * (stride ? stride : size), size);
        }
    }
    return !accessor->sparse_count || apply_sparse(job, file, index, elements) ? elements : NULL;
}

/* Filtering decoded values again would change them, so keys keep their filtered form. */
static kt_storage storage_of(const kt_gltf *file, const kt_gltf_accessor *accessor) {
    static const kt_storage normalized[] = {KT_STORAGE_SNORM8, KT_STORAGE_UNORM8,
                                            KT_STORAGE_SNORM16, KT_STORAGE_UNORM16};
    const kt_gltf_view *view = tight_view(file, accessor);
    const kt_filter filter = view ? view->filter : KT_FILTER_NONE;
    const uint64_t offset = accessor->parts[KT_PART_DENSE].offset;
    if (accessor->component == KT_FLOAT) {
        return filter == KT_FILTER_EXPONENTIAL && offset % 4 == 0 ? KT_STORAGE_EXPONENTIAL
                                                                  : KT_STORAGE_FLOAT;
    }
    if (!accessor->normalized || accessor->component == KT_UNSIGNED_INT) {
        return KT_STORAGE_OPAQUE;
    }
    const bool quaternions = filter == KT_FILTER_QUATERNION && accessor->component == KT_SHORT &&
                             accessor->width == 4 && offset % 8 == 0;
    return quaternions ? KT_STORAGE_QUATERNION : normalized[accessor->component - KT_BYTE];
}

static bool convert(kt_job *job, kt_gltf *file, uint32_t index) {
    kt_gltf_accessor *accessor = &file->accessors[index];
    if (accessor->storage == KT_STORAGE_FLOAT) {
        accessor->floats = accessor->stored;
        return true;
    }
    const uint64_t count = (uint64_t)accessor->count * accessor->width;
    float *floats = kt_gltf_alloc(job, file, count, sizeof *floats, "accessors", index);
    if (!floats) {
        return false;
    }
    if (accessor->storage == KT_STORAGE_OPAQUE) {
        for (size_t i = 0; i < count; i++) {
            floats[i] = (float)read_integer(accessor->component, accessor->stored, i);
        }
    } else {
        kt_storage_decode(accessor->storage, accessor->stored, (size_t)count, floats);
    }
    accessor->floats = floats;
    return true;
}

bool kt_gltf_decode(kt_job *job, kt_gltf *file, uint32_t index) {
    assert(index < file->accessor_count && !kt_accessor_obstacle(file, index));
    kt_gltf_accessor *accessor = &file->accessors[index];
    if (accessor->floats) {
        return true;
    }
    if (accessor->fault) {
        return kt_fail(job->error, KEYTRIM_ERROR_INVALID, "accessors[%u]: %s", index,
                       accessor->fault);
    }
    const kt_extent *dense = &accessor->parts[KT_PART_DENSE];
    accessor->storage = storage_of(file, accessor);
    if (kt_filter_of(accessor->storage) == KT_FILTER_NONE) {
        accessor->stored = gather(job, file, index);
    } else if (unpack(job, file, dense->owner)) {
        accessor->stored = file->views[dense->owner].unpacked + dense->offset;
    }
    return accessor->stored && convert(job, file, index);
}

void kt_accessor_normalize(const kt_gltf_accessor *accessor, float *numbers, size_t count) {
    static const float units[] = {INT8_MAX, UINT8_MAX, INT16_MAX, UINT16_MAX};
    if (accessor->normalized && accessor->component >= KT_BYTE &&
        accessor->component <= KT_UNSIGNED_SHORT) {
        for (size_t i = 0; i < count; i++) {
            numbers[i] = fmaxf(numbers[i] / units[accessor->component - KT_BYTE], -1);
        }
    }
}

bool kt_accessor_bounds(const kt_gltf_accessor *accessor, float *min, float *max) {
    if (accessor->fault ||
        !kt_json_floats(kt_json_get(accessor->json, "min"), min, accessor->width) ||
        !kt_json_floats(kt_json_get(accessor->json, "max"), max, accessor->width)) {
        return false;
    }
    kt_accessor_normalize(accessor, min, accessor->width);
    kt_accessor_normalize(accessor, max, accessor->width);
    return true;
}

bool kt_all_finite(const float *numbers, size_t count) {
    /* With no early exit, the loop vectorizes. */
    int finite = 1;
    for (size_t i = 0; i < count; i++) {
        finite &= fabsf(numbers[i]) < INFINITY;
    }
    return finite;
}
