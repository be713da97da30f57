/* KHR_draco_mesh_compression through libdraco. Only a build that defines KT_HAS_DRACO has it. */
#ifndef KT_GLTF_DRACO_H
#define KT_GLTF_DRACO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A decoded mesh. libdraco takes no allocator, so it lies outside any arena. */
struct kt_draco;

/* NULL if the data is damaged, or memory ran out. */
struct kt_draco *kt_draco_decode(const uint8_t *data, size_t size, uint32_t *vertex_count);

/* Writes `width` floats a vertex, integers unscaled. False if the mesh has no attribute of that id
 * and width. */
bool kt_draco_attribute(const struct kt_draco *draco, uint32_t id, uint32_t width, float *out);

/* Accepts NULL. */
void kt_draco_free(struct kt_draco *draco);

#ifdef __cplusplus
}
#endif

#endif
