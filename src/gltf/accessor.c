/* Decoding accessors, be they strided, sparse, normalized or compressed. */
#include "gltf/read.h"

#include <math.h>

#include "meshopt/meshopt.h"

uint32_t kt_component_size(kt_component component) {
    static const uint8_t sizes[] = {1, 1, 2, 2, 0, 4, 4};
    return component >= KT_BYTE && component <= KT_FLOAT ? sizes[component - KT_BYTE] : 0;
}

kt_component kt_component_of(kt_storage storage) {
    static const kt_component normalized[] = {KT_BYTE, KT_UNSIGNED_BYTE, KT_SHORT,
                                              KT_UNSIGNED_SHORT};
    const kt_storage played = kt_storage_played(storage);
    return played >= KT_STORAGE_SNORM8 && played <= KT_STORAGE_UNORM16
               ? normalized[played - KT_STORAGE_SNORM8]
               : KT_FLOAT;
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
    if (filter == KT_FILTER_EXPONENTIAL) {
        kt_storage_decode(KT_STORAGE_EXPONENTIAL, bytes.data, bytes.size / 4, played);
    }
    for (size_t key = 0; filter == KT_FILTER_QUATERNION && key < bytes.size / 8; key++) {
        float floats[4];
        kt_storage_decode(KT_STORAGE_QUATERNION, bytes.data + 8 * key, 4, floats);
        for (size_t c = 0; c < 4; c++) {
            ((int16_t *)played)[4 * key + c] = (int16_t)lrintf(floats[c] * INT16_MAX);
        }
    }
    return (kt_bytes){played, bytes.size};
}

static const uint8_t *decompress(kt_reader *r, uint32_t index) {
    kt_gltf_view *view = &r->file->views[index];
    if (view->decompressed) {
        return view->decompressed;
    }
    uint8_t *bytes = kt_read_alloc(r, view->range.length, 1);
    const uint32_t stride = view->codec_stride;
    if (!kt_meshopt_takes_stride(stride) || (view->filter == KT_FILTER_QUATERNION && stride != 8) ||
        !kt_meshopt_decode(view->bytes.data, view->bytes.size,
                           (kt_elements){(size_t)view->range.length / stride, stride}, bytes)) {
        kt_read_invalid(r, "bufferViews[%u]: the compressed data is damaged", index);
    }
    return view->decompressed = bytes;
}

/* The start of an accessor's part, as a player sees it. */
static const uint8_t *find_part(kt_reader *r, const kt_extent *part) {
    kt_gltf_view *view = &r->file->views[part->owner];
    if (view->compressed && !view->unfiltered) {
        const kt_bytes bytes = kt_bytes_at(decompress(r, part->owner), view->range.length);
        view->unfiltered = kt_unfiltered(r->arena, view->filter, bytes).data;
    }
    return (view->compressed ? view->unfiltered : view->bytes.data) + part->offset;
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

static void apply_sparse(kt_reader *r, const kt_gltf_accessor *accessor, uint8_t *elements) {
    const uint8_t *places = find_part(r, &accessor->parts[accessor->dense]);
    const uint8_t *values = find_part(r, &accessor->parts[accessor->dense + 1]);
    const size_t size = kt_element_size(accessor);
    kt_read_spend(r, KT_ALLOW_MEMORY, (uint64_t)accessor->sparse_count * size);
    for (size_t i = 0; i < accessor->sparse_count; i++) {
        const int64_t place = read_integer(accessor->sparse_component, places, i);
        if (place < 0 || place >= accessor->count) {
            kt_read_invalid(r, "accessors[%td]: a sparse index is out of range",
                            accessor - r->file->accessors);
        }
        memcpy(elements + (size_t)place * size, values + i * size, size);
    }
}

/* Whether the elements lie in their view side by side, with nothing to replace. */
static bool is_tight(const kt_gltf_accessor *accessor) {
    return accessor->dense && !accessor->sparse_count &&
           accessor->parts->length == (uint64_t)accessor->count * kt_element_size(accessor);
}

/* The elements, tightly packed and aligned. */
static const uint8_t *gather(kt_reader *r, const kt_gltf_accessor *accessor) {
    const uint8_t *source = accessor->dense ? find_part(r, accessor->parts) : NULL;
    if (is_tight(accessor) && (uintptr_t)source % kt_component_size(accessor->component) == 0) {
        return source;
    }
    const size_t size = kt_element_size(accessor);
    const size_t stride = source ? r->file->views[accessor->parts->owner].stride : 0;
    uint8_t *elements = kt_read_alloc(r, accessor->count, size);
    for (size_t i = 0; source && i < accessor->count; i++) {
        memcpy(elements + i * size, source + i * (stride ? stride : size), size);
    }
    if (accessor->sparse_count) {
        apply_sparse(r, accessor, elements);
    }
    return elements;
}

/* Filtering decoded values again would change them, so keys keep their filtered form. */
static kt_storage storage_of(const kt_gltf *file, const kt_gltf_accessor *accessor) {
    static const kt_storage normalized[] = {KT_STORAGE_SNORM8, KT_STORAGE_UNORM8,
                                            KT_STORAGE_SNORM16, KT_STORAGE_UNORM16};
    const kt_filter filter =
        is_tight(accessor) ? file->views[accessor->parts->owner].filter : KT_FILTER_NONE;
    const uint64_t offset = accessor->dense ? accessor->parts->offset : 0;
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

static const float *convert(kt_reader *r, const kt_gltf_accessor *accessor) {
    const uint64_t count = (uint64_t)accessor->count * accessor->width;
    float *floats = kt_read_alloc(r, count, sizeof *floats);
    if (accessor->storage == KT_STORAGE_OPAQUE) {
        for (size_t i = 0; i < count; i++) {
            floats[i] = (float)read_integer(accessor->component, accessor->stored, i);
        }
    } else {
        kt_storage_decode(accessor->storage, accessor->stored, (size_t)count, floats);
    }
    return floats;
}

void kt_gltf_decode(kt_reader *r, kt_gltf_accessor *accessor) {
    assert(!accessor->obstacle);
    if (accessor->floats) {
        return;
    }
    if (accessor->fault) {
        kt_read_invalid(r, "accessors[%td]: %s", accessor - r->file->accessors, accessor->fault);
    }
    accessor->storage = storage_of(r->file, accessor);
    accessor->stored = kt_filter_of(accessor->storage) == KT_FILTER_NONE
                           ? gather(r, accessor)
                           : decompress(r, accessor->parts->owner) + accessor->parts->offset;
    accessor->floats =
        accessor->storage == KT_STORAGE_FLOAT ? accessor->stored : convert(r, accessor);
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
