/* Small files for the tests of the public API. Their bytes lie in the arena that is passed. */
#ifndef KT_TESTS_SAMPLES_H
#define KT_TESTS_SAMPLES_H

#include "base/buffer.h"

/* A skinned limb of the nodes "hip" and "knee", with a morph target. Clip "walk" turns both joints
 * and holds a translation; clip "blush" drives the morph weight and a material's roughness. Every
 * track has `keys` keys, 30 a second. */
kt_buffer sample_glb(kt_arena *arena, unsigned keys);

/* The same as JSON. `*binary` is the buffer that it names "limb.bin". */
kt_buffer sample_gltf(kt_arena *arena, unsigned keys, kt_buffer *binary);

/* A Unity clip "walk" with a constant curve "m_Enabled" and a curved one, "m_Intensity". */
kt_buffer sample_unity(kt_arena *arena, unsigned keys);

#endif
