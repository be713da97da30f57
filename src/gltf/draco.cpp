#include "gltf/draco.h"

#include <exception>
#include <memory>

#include <draco/compression/decode.h>

struct kt_draco {
    std::unique_ptr<draco::PointCloud> points;
};

static kt_draco *decode(const uint8_t *data, size_t size, uint32_t *vertex_count) {
    draco::DecoderBuffer buffer;
    buffer.Init(reinterpret_cast<const char *>(data), size);
    auto decoded = draco::Decoder().DecodePointCloudFromBuffer(&buffer);
    if (!decoded.ok()) {
        return nullptr;
    }
    *vertex_count = decoded.value()->num_points();
    return new kt_draco{std::move(decoded).value()};
}

kt_draco *kt_draco_decode(const uint8_t *data, size_t size, uint32_t *vertex_count) {
#ifdef __cpp_exceptions
    try {
        return decode(data, size, vertex_count);
    } catch (const std::exception &) {
        return nullptr;
    }
#else
    return decode(data, size, vertex_count);
#endif
}

bool kt_draco_attribute(const kt_draco *draco, uint32_t id, uint32_t width, float *out) {
    const int32_t index = draco->points->GetAttributeIdByUniqueId(id);
    draco::PointAttribute *attribute = index < 0 ? nullptr : draco->points->attribute(index);
    if (attribute == nullptr || static_cast<uint32_t>(attribute->num_components()) != width) {
        return false;
    }
    attribute->set_normalized(false);
    for (draco::PointIndex i(0); i < draco->points->num_points(); ++i, out += width) {
        const draco::AttributeValueIndex value = attribute->mapped_index(i);
        if (value.value() >= attribute->size() || !attribute->ConvertValue(value, out)) {
            return false;
        }
    }
    return true;
}

void kt_draco_free(kt_draco *draco) {
    delete draco;
}
