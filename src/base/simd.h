/* Eight floats at a time.
 *
 * Each *_kernel.c is compiled once for any processor and, on x86-64, once more for AVX2. Both do
 * the same IEEE operations in the same order, so they give the same bytes. */
#ifndef KT_BASE_SIMD_H
#define KT_BASE_SIMD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* KT_KERNEL names a definition, KT_DECLARE_KERNEL declares both, and KT_DISPATCH picks one. */
#ifdef KT_COMPILING_AVX2
#include <immintrin.h>
#define KT_KERNEL(name) name##_avx2
#else
#define KT_KERNEL(name) name##_portable
#endif

#define KT_DECLARE_KERNEL(type, name, ...)                                                         \
    type name##_portable(__VA_ARGS__);                                                             \
    type name##_avx2(__VA_ARGS__)

#ifdef KT_HAS_AVX2
#define KT_DISPATCH(name) (__builtin_cpu_supports("avx2") ? name##_avx2 : name##_portable)
#else
#define KT_DISPATCH(name) name##_portable
#endif

/* With a sanitizer's checks in every inlined copy, a kernel would take a minute to compile. */
#ifdef KT_SANITIZED
#define KT_INLINE static inline
#else
#define KT_INLINE static inline __attribute__((always_inline))
#endif

#define KT_LANES ((size_t)8)

/* These need no more alignment than a float. */
typedef float kt_lanes __attribute__((vector_size(32), aligned(4), may_alias));
typedef int32_t kt_mask __attribute__((vector_size(32), aligned(4), may_alias));

#ifdef __wasm_simd128__
/* WebAssembly's vectors hold four floats, and Clang finds few of its instructions by itself. */
#include <wasm_simd128.h>

KT_INLINE v128_t kt_low(kt_lanes a) {
    return (v128_t)__builtin_shufflevector(a, a, 0, 1, 2, 3);
}

KT_INLINE v128_t kt_high(kt_lanes a) {
    return (v128_t)__builtin_shufflevector(a, a, 4, 5, 6, 7);
}

KT_INLINE kt_lanes kt_join(v128_t low, v128_t high) {
    return (kt_lanes)__builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7);
}
#endif

/* Room for `count` floats that are read and written a whole vector at a time, from any start. */
KT_INLINE size_t kt_padded(size_t count) {
    return (count + 2 * KT_LANES - 1) / KT_LANES * KT_LANES;
}

KT_INLINE kt_lanes kt_splat(float x) {
    return (kt_lanes){x, x, x, x, x, x, x, x};
}

KT_INLINE kt_lanes kt_load(const float *floats) {
    return *(const kt_lanes *)floats;
}

KT_INLINE void kt_store(float *floats, kt_lanes lanes) {
    *(kt_lanes *)floats = lanes;
}

/* Lane i of `out[c]` becomes `floats[items[i] * stride + c]`, for each c under `width`. */
KT_INLINE void kt_gather(const float *floats, const uint32_t *items, size_t stride, size_t width,
                         kt_lanes *out) {
    const float *p[KT_LANES];
    for (size_t lane = 0; lane < KT_LANES; lane++) {
        p[lane] = floats + items[lane] * stride;
    }
#ifdef KT_COMPILING_AVX2
    if (width == 4) {
        __m256 rows[4];
        for (size_t r = 0; r < 4; r++) {
            rows[r] = _mm256_loadu2_m128(p[4 + r], p[r]);
        }
        const __m256 xy[2] = {_mm256_unpacklo_ps(rows[0], rows[1]),
                              _mm256_unpacklo_ps(rows[2], rows[3])};
        const __m256 zw[2] = {_mm256_unpackhi_ps(rows[0], rows[1]),
                              _mm256_unpackhi_ps(rows[2], rows[3])};
        out[0] = _mm256_shuffle_ps(xy[0], xy[1], 0x44);
        out[1] = _mm256_shuffle_ps(xy[0], xy[1], 0xee);
        out[2] = _mm256_shuffle_ps(zw[0], zw[1], 0x44);
        out[3] = _mm256_shuffle_ps(zw[0], zw[1], 0xee);
        return;
    }
#else
    typedef float four __attribute__((vector_size(16), aligned(4), may_alias));
    for (size_t half = 0; width == 4 && half < 2; half++) {
        const four rows[4] = {*(const four *)p[4 * half], *(const four *)p[4 * half + 1],
                              *(const four *)p[4 * half + 2], *(const four *)p[4 * half + 3]};
        const four xy[2] = {__builtin_shufflevector(rows[0], rows[1], 0, 4, 1, 5),
                            __builtin_shufflevector(rows[2], rows[3], 0, 4, 1, 5)};
        const four zw[2] = {__builtin_shufflevector(rows[0], rows[1], 2, 6, 3, 7),
                            __builtin_shufflevector(rows[2], rows[3], 2, 6, 3, 7)};
        ((four *)&out[0])[half] = __builtin_shufflevector(xy[0], xy[1], 0, 1, 4, 5);
        ((four *)&out[1])[half] = __builtin_shufflevector(xy[0], xy[1], 2, 3, 6, 7);
        ((four *)&out[2])[half] = __builtin_shufflevector(zw[0], zw[1], 0, 1, 4, 5);
        ((four *)&out[3])[half] = __builtin_shufflevector(zw[0], zw[1], 2, 3, 6, 7);
    }
    if (width == 4) {
        return;
    }
#endif
    for (size_t c = 0; c < width; c++) {
        out[c] = (kt_lanes){p[0][c], p[1][c], p[2][c], p[3][c], p[4][c], p[5][c], p[6][c], p[7][c]};
    }
}

/* Lane i of the result is lane `from[i]` of `a`. */
KT_INLINE kt_lanes kt_permute(kt_lanes a, kt_mask from) {
#ifdef KT_COMPILING_AVX2
    return _mm256_permutevar8x32_ps(a, (__m256i)from);
#elif defined(__wasm_simd128__)
    /* A byte whose index is past the half's end becomes 0. */
    const kt_lanes low = (kt_lanes)(from * 0x04040404 + 0x03020100);
    const kt_lanes high = (kt_lanes)((kt_mask)low ^ 0x10101010);
    return kt_join(wasm_i8x16_swizzle(kt_low(a), kt_low(low)) |
                       wasm_i8x16_swizzle(kt_high(a), kt_low(high)),
                   wasm_i8x16_swizzle(kt_low(a), kt_high(low)) |
                       wasm_i8x16_swizzle(kt_high(a), kt_high(high)));
#else
    return (kt_lanes){a[from[0]], a[from[1]], a[from[2]], a[from[3]],
                      a[from[4]], a[from[5]], a[from[6]], a[from[7]]};
#endif
}

/* All bits set in the lanes where `a` is greater, which NaN never is. */
KT_INLINE kt_mask kt_above(kt_lanes a, kt_lanes b) {
#if defined(KT_COMPILING_AVX2) || defined(__clang__)
    return a > b;
#else
    /* GCC compares vectors wider than the processor's one float at a time. */
    typedef float half __attribute__((vector_size(16)));
    typedef int32_t half_mask __attribute__((vector_size(16)));
    const union {
        kt_lanes whole;
        half halves[2];
    } x = {a}, y = {b};
    const union {
        half_mask halves[2];
        kt_mask whole;
    } mask = {{x.halves[0] > y.halves[0], x.halves[1] > y.halves[1]}};
    return mask.whole;
#endif
}

KT_INLINE kt_lanes kt_select(kt_mask mask, kt_lanes yes, kt_lanes no) {
#ifdef KT_COMPILING_AVX2
    return _mm256_blendv_ps(no, yes, (__m256)mask);
#else
    return (kt_lanes)((mask & (kt_mask)yes) | (~mask & (kt_mask)no));
#endif
}

/* `b` where either is NaN. */
KT_INLINE kt_lanes kt_max(kt_lanes a, kt_lanes b) {
#ifdef KT_COMPILING_AVX2
    return _mm256_max_ps(a, b);
#elif defined(__wasm_simd128__)
    return kt_join(wasm_f32x4_pmax(kt_low(b), kt_low(a)), wasm_f32x4_pmax(kt_high(b), kt_high(a)));
#else
    return kt_select(kt_above(a, b), a, b);
#endif
}

/* As many lanes as one register holds. A loop that keeps a whole matrix in registers takes
 * these. */
#ifdef KT_COMPILING_AVX2
typedef kt_lanes kt_register;
#else
typedef float kt_register __attribute__((vector_size(16), aligned(4), may_alias));
#endif
#define KT_REGISTER_LANES (sizeof(kt_register) / sizeof(float))

KT_INLINE kt_register kt_register_load(const void *floats, size_t first) {
    return *(const kt_register *)((const float *)floats + first);
}

/* As kt_max. */
KT_INLINE kt_register kt_register_max(kt_register a, kt_register b) {
#ifdef KT_COMPILING_AVX2
    return kt_max(a, b);
#elif defined(__wasm_simd128__)
    return (kt_register)wasm_f32x4_pmax((v128_t)b, (v128_t)a);
#else
    typedef int32_t mask __attribute__((vector_size(16)));
    const mask above = a > b;
    return (kt_register)((above & (mask)a) | (~above & (mask)b));
#endif
}

KT_INLINE kt_lanes kt_min(kt_lanes a, kt_lanes b) {
#ifdef KT_COMPILING_AVX2
    return _mm256_min_ps(a, b);
#elif defined(__wasm_simd128__)
    return kt_join(wasm_f32x4_pmin(kt_low(b), kt_low(a)), wasm_f32x4_pmin(kt_high(b), kt_high(a)));
#else
    return kt_select(kt_above(b, a), a, b);
#endif
}

KT_INLINE kt_lanes kt_abs(kt_lanes a) {
    return (kt_lanes)((kt_mask)a & INT32_MAX);
}

KT_INLINE kt_lanes kt_sqrt(kt_lanes a) {
#ifdef KT_COMPILING_AVX2
    return _mm256_sqrt_ps(a);
#elif defined(__wasm_simd128__)
    return kt_join(wasm_f32x4_sqrt(kt_low(a)), wasm_f32x4_sqrt(kt_high(a)));
#else
    for (size_t i = 0; i < KT_LANES; i++) {
        a[i] = __builtin_sqrtf(a[i]);
    }
    return a;
#endif
}

KT_INLINE bool kt_any(kt_mask mask) {
#ifdef KT_COMPILING_AVX2
    return _mm256_movemask_ps((__m256)mask) != 0;
#elif defined(__wasm_simd128__)
    return wasm_v128_any_true(wasm_v128_or(kt_low((kt_lanes)mask), kt_high((kt_lanes)mask)));
#else
    return (mask[0] | mask[1] | mask[2] | mask[3] | mask[4] | mask[5] | mask[6] | mask[7]) != 0;
#endif
}

/* The largest of the lanes, none of which is NaN. */
KT_INLINE float kt_top(kt_lanes a) {
    a = kt_max(a, (kt_lanes){a[4], a[5], a[6], a[7], a[0], a[1], a[2], a[3]});
    a = kt_max(a, (kt_lanes){a[2], a[3], a[0], a[1], a[6], a[7], a[4], a[5]});
    return a[0] > a[1] ? a[0] : a[1];
}

/* The first of the lanes that hold the largest value. */
KT_INLINE size_t kt_top_lane(kt_lanes a) {
    size_t top = 0;
    for (size_t i = 1; i < KT_LANES; i++) {
        top = a[i] > a[top] ? i : top;
    }
    return top;
}

/* Selects the first `count` lanes, or all. */
KT_INLINE kt_mask kt_first_lanes(size_t count) {
    static const int32_t edge[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    return *(const kt_mask *)(edge + (count < KT_LANES ? KT_LANES - count : 0));
}

KT_INLINE kt_lanes kt_dot3(const kt_lanes *a, const kt_lanes *b) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

KT_INLINE kt_lanes kt_lanes_dot4(const kt_lanes *a, const kt_lanes *b) {
    return (a[0] * b[0] + a[1] * b[1]) + (a[2] * b[2] + a[3] * b[3]);
}

/* Whether `a` is under `b` in all the `valid` lanes, which NaN never is. */
KT_INLINE bool kt_all_under(kt_lanes a, kt_lanes b, kt_mask valid) {
    return !kt_any(~kt_above(b, a) & valid);
}

#endif
