/* Decoding meshopt's QUATERNION filter. The library's own is not used: its versions and instruction
 * sets round differently, and results must not. This is the arithmetic of its current WebAssembly
 * decoder, which players run. */
#ifndef KT_ANIM_QUATERNION_FILTER_H
#define KT_ANIM_QUATERNION_FILTER_H

#include <math.h>

#include "base/quad.h"

/* `last` holds the component left out, in two bits, and above them what stands for 1. */
KT_INLINE kt_quad kt_quaternion_unfilter(float x, float y, float z, int32_t last) {
    /* Adding and taking away this much rounds to the nearest integer, ties to even. */
    const float snap = 12582912.0F;
    const float one = (float)(last | 3);
    const float rest = 2 * (one * one) - (x * x + (y * y + z * z));
    const kt_quad parts = {sqrtf(rest > 0 ? rest : 0), x, y, z};
    const kt_quad shorts = (parts * (32767.0F / sqrtf(2.0F) / one) + snap) - snap;
    const kt_quad least = {-32767, -32767, -32767, -32767};
    return kt_quad_rotate(kt_quad_select(shorts < least, least, shorts) / 32767.0F, 4 - (last & 3));
}

#endif
