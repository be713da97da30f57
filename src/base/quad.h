/* Four floats at a time, such as one quaternion. Reading a vector that was written float by float
 * stalls the processor, so code that passes keys along does both whole. */
#ifndef KT_BASE_QUAD_H
#define KT_BASE_QUAD_H

#include "base/simd.h"

typedef float kt_quad __attribute__((vector_size(16), aligned(4), may_alias));
typedef int32_t kt_quad_bits __attribute__((vector_size(16), aligned(4), may_alias));

KT_INLINE kt_quad kt_quad_load(const float *floats) {
    return *(const kt_quad *)floats;
}

KT_INLINE void kt_quad_store(float *floats, kt_quad quad) {
    *(kt_quad *)floats = quad;
}

KT_INLINE float kt_quad_dot(kt_quad a, kt_quad b) {
    const kt_quad products = a * b;
    const kt_quad pairs = products + __builtin_shufflevector(products, products, 1, 0, 3, 2);
    return pairs[0] + pairs[2];
}

KT_INLINE kt_quad kt_quad_select(kt_quad_bits mask, kt_quad yes, kt_quad no) {
    return (kt_quad)((mask & (kt_quad_bits)yes) | (~mask & (kt_quad_bits)no));
}

KT_INLINE kt_quad kt_quad_abs(kt_quad a) {
    return (kt_quad)((kt_quad_bits)a & INT32_MAX);
}

/* `b` where either is NaN. */
KT_INLINE kt_quad kt_quad_max(kt_quad a, kt_quad b) {
#ifdef __SSE__
    return __builtin_ia32_maxps(a, b);
#else
    return kt_quad_select(a > b, a, b);
#endif
}

KT_INLINE kt_quad kt_quad_min(kt_quad a, kt_quad b) {
    return -kt_quad_max(-a, -b);
}

/* The lane of the greatest magnitude, but for the last two bits. */
KT_INLINE int32_t kt_quad_largest(kt_quad a) {
    const kt_quad_bits sizes = ((kt_quad_bits)a & (INT32_MAX - 3)) | (kt_quad_bits){0, 1, 2, 3};
    const int32_t low = sizes[0] > sizes[1] ? sizes[0] : sizes[1];
    const int32_t high = sizes[2] > sizes[3] ? sizes[2] : sizes[3];
    return (low > high ? low : high) & 3;
}

/* Lane i of the result is lane i + `by` of `a`, counted round. */
KT_INLINE kt_quad kt_quad_rotate(kt_quad a, int32_t by) {
    return (kt_quad){a[by & 3], a[(by + 1) & 3], a[(by + 2) & 3], a[(by + 3) & 3]};
}

#endif
