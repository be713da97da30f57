/* The most that the glTF reader takes on. docs/limits.md tells users the same. */
#ifndef KT_GLTF_LIMITS_H
#define KT_GLTF_LIMITS_H

#include <stdint.h>

/* Of a file, of a buffer, and of any offset or count in JSON. GLB can say no more. */
#define KT_GLTF_MAX_BYTES UINT32_MAX
#define KT_GLTF_MAX_BUFFERS 65536
#define KT_GLTF_MAX_JOINTS 65536
/* Numbers in one value: the morph targets of a mesh, in effect. */
#define KT_GLTF_MAX_WIDTH (1U << 20)
/* JOINTS_n and WEIGHTS_n pairs of a primitive. */
#define KT_GLTF_MAX_JOINT_SETS 16

/* Sharing, compression and accessors of zeros let a few bytes stand for much work. So each kind of
 * work has an allowance: a base, and a share for every byte of the file and its buffers. */

/* Bytes of memory for what is parsed, decoded or copied. */
#define KT_GLTF_MEMORY_BASE (256U << 20)
#define KT_GLTF_MEMORY_PER_BYTE 64
/* Numbers in all tracks, a shared one counting each time. */
#define KT_GLTF_NUMBERS_BASE 32000000
#define KT_GLTF_NUMBERS_PER_BYTE 16
/* Vertices, morph targets and joints of all that is drawn, each instance counting. */
#define KT_GLTF_DRAWN_BASE 100000000
#define KT_GLTF_DRAWN_PER_BYTE 64

#endif
