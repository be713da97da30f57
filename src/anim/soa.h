/* Affine transforms and interpolation at eight times at once, for kernels. */
#ifndef KT_ANIM_SOA_H
#define KT_ANIM_SOA_H

#include "anim/math.h"
#include "anim/rig.h"
#include "base/quad.h"

#define KT_UNROLL _Pragma("GCC unroll 12")

/* Laid out as kt_matrix. */
typedef struct kt_soa_matrix {
    kt_lanes m[12];
} kt_soa_matrix;

KT_INLINE kt_soa_matrix kt_soa_splat(const kt_matrix *matrix) {
    kt_soa_matrix out;
    KT_UNROLL
    for (int i = 0; i < 12; i++) {
        out.m[i] = kt_splat(matrix->m[i]);
    }
    return out;
}

/* An initializer would clear it with a string instruction, which is slow to start. */
KT_INLINE kt_soa_matrix kt_soa_zero(void) {
    return kt_soa_splat(&(const kt_matrix){{0}});
}

/* The most that three axes lengthen anything, or a little more if they are skewed. */
KT_INLINE kt_lanes kt_axes_stretch(const kt_lanes *axes) {
    const kt_lanes xy = kt_abs(kt_dot3(axes, axes + 3));
    const kt_lanes xz = kt_abs(kt_dot3(axes, axes + 6));
    const kt_lanes yz = kt_abs(kt_dot3(axes + 3, axes + 6));
    const kt_lanes most =
        kt_max(kt_dot3(axes, axes) + xy + xz, kt_dot3(axes + 3, axes + 3) + xy + yz);
    return kt_sqrt(kt_max(most, kt_dot3(axes + 6, axes + 6) + xz + yz));
}

/* Writes the three axes of a rotation, whose quaternion need not be unit length, after `scale`. */
KT_INLINE void kt_soa_axes(const kt_lanes *q, const kt_lanes *scale, kt_lanes *axes) {
    const kt_lanes k = 2.0F / kt_max(kt_dot3(q, q) + q[3] * q[3], kt_splat(1e-30F));
    const kt_lanes x = q[0] * k;
    const kt_lanes y = q[1] * k;
    const kt_lanes z = q[2] * k;
    axes[0] = (1.0F - (y * q[1] + z * q[2])) * scale[0];
    axes[1] = (x * q[1] + z * q[3]) * scale[0];
    axes[2] = (x * q[2] - y * q[3]) * scale[0];
    axes[3] = (x * q[1] - z * q[3]) * scale[1];
    axes[4] = (1.0F - (x * q[0] + z * q[2])) * scale[1];
    axes[5] = (y * q[2] + x * q[3]) * scale[1];
    axes[6] = (x * q[2] + y * q[3]) * scale[2];
    axes[7] = (y * q[2] - x * q[3]) * scale[2];
    axes[8] = (1.0F - (x * q[0] + y * q[1])) * scale[2];
}

/* Applies three axes to a direction. `out` may not be `v`. */
KT_INLINE void kt_axes_apply(const kt_lanes *axes, const kt_lanes *v, kt_lanes *out) {
    KT_UNROLL
    for (int r = 0; r < 3; r++) {
        out[r] = axes[r] * v[0] + axes[3 + r] * v[1] + axes[6 + r] * v[2];
    }
}

KT_INLINE void kt_soa_apply(const kt_soa_matrix *matrix, const float *point, kt_lanes *out) {
    const kt_lanes *m = matrix->m;
    KT_UNROLL
    for (int r = 0; r < 3; r++) {
        out[r] = m[r] * point[0] + m[3 + r] * point[1] + m[6 + r] * point[2] + m[9 + r];
    }
}

/* `b`, then the axes of `a` without its origin. */
KT_INLINE kt_soa_matrix kt_soa_multiply_axes(const kt_soa_matrix *a, const kt_soa_matrix *b) {
    kt_soa_matrix out;
    KT_UNROLL
    for (int c = 0; c < 12; c += 3) {
        kt_axes_apply(a->m, b->m + c, out.m + c);
    }
    return out;
}

/* `b`, then `a`. */
KT_INLINE kt_soa_matrix kt_soa_multiply(const kt_soa_matrix *a, const kt_soa_matrix *b) {
    kt_soa_matrix out = kt_soa_multiply_axes(a, b);
    KT_UNROLL
    for (int r = 9; r < 12; r++) {
        out.m[r] += a->m[r];
    }
    return out;
}

/* `a` plus `sign` times `b`. */
KT_INLINE kt_soa_matrix kt_soa_add(const kt_soa_matrix *a, float sign, const kt_soa_matrix *b) {
    kt_soa_matrix out;
    KT_UNROLL
    for (int i = 0; i < 12; i++) {
        out.m[i] = a->m[i] + sign * b->m[i];
    }
    return out;
}

/* A node's delta: its world transform as changed, less the original. It comes from its parent's
 * delta and original world transform, and its own local transforms, because subtracting whole world
 * transforms would lose a small delta far from the origin. */
KT_INLINE kt_soa_matrix kt_soa_delta_by(const kt_soa_matrix *parent_delta,
                                        const kt_soa_matrix *parent, const kt_soa_matrix *change,
                                        const kt_soa_matrix *is) {
    const kt_soa_matrix inherited = kt_soa_multiply(parent_delta, is);
    const kt_soa_matrix own = kt_soa_multiply_axes(parent, change);
    return kt_soa_add(&inherited, 1, &own);
}

KT_INLINE kt_soa_matrix kt_soa_delta(const kt_soa_matrix *parent_delta, const kt_soa_matrix *parent,
                                     const kt_soa_matrix *was, const kt_soa_matrix *is) {
    const kt_soa_matrix change = kt_soa_add(is, -1, was);
    return kt_soa_delta_by(parent_delta, parent, &change, is);
}

/* The played curve between two keys. */
typedef struct kt_span {
    kt_interpolation interpolation;
    uint32_t width;
    const float *a; /* the keys' values, with their tangents around them if cubic */
    const float *b;
    float start;
    float duration;
    float rate; /* 1 / duration; 0 for a span that holds `a` */
    /* For linear rotations: */
    bool turns;
    float angle2;
    float a_scale; /* what brings each end to unit length, and to the nearer sign */
    float b_scale;
} kt_span;

KT_INLINE float kt_dot4(const float *a, const float *b) {
    return kt_quad_dot(kt_quad_load(a), kt_quad_load(b));
}

/* The usual arc needs no doubles: its ends' squared lengths are within KT_USUAL_EXCESS of 1, and
 * their product is above KT_USUAL_DOT. These two series then hold, of numbers or of vectors. */
#define KT_USUAL_EXCESS 4e-3F
#define KT_USUAL_DOT 0.75F
#define KT_UNIT_SCALE(excess) (1.0F - (excess) * (0.5F - 0.375F * (excess)))
#define KT_ANGLE2(chord2)                                                                          \
    ((chord2) * (1.0F + (chord2) * (1.0F / 12 + (chord2) * (1.0F / 90))) +                         \
     (chord2) * (chord2) * ((chord2) * (chord2)) *                                                 \
         (1.0F / 560 + (chord2) * (1.0F / 3150 + (chord2) * (1.0F / 16632))))

KT_INLINE kt_quad kt_quad_unit(kt_quad turn) {
    const float excess = kt_quad_dot(turn, turn) - 1;
    if (fabsf(excess) < KT_USUAL_EXCESS) {
        return turn * KT_UNIT_SCALE(excess);
    }
    return turn * (float)kt_quaternion_scale((const float[]){turn[0], turn[1], turn[2], turn[3]});
}

KT_INLINE void kt_span_bend(kt_span *span, bool nlerp) {
    const float a_excess = kt_dot4(span->a, span->a) - 1;
    const float b_excess = kt_dot4(span->b, span->b) - 1;
    const float dot = kt_dot4(span->a, span->b);
    if (fabsf(a_excess) + fabsf(b_excess) < KT_USUAL_EXCESS && fabsf(dot) > KT_USUAL_DOT) {
        span->a_scale = KT_UNIT_SCALE(a_excess);
        span->b_scale = copysignf(KT_UNIT_SCALE(b_excess), dot);
        const float chord2 = fabsf(2 - 2 * dot * span->a_scale * span->b_scale);
        span->angle2 = nlerp ? 0 : KT_ANGLE2(chord2);
        return;
    }
    const double exact = kt_quaternion_dot(span->a, span->b);
    const double a_scale = kt_quaternion_scale(span->a);
    const double b_scale = kt_quaternion_scale(span->b) * (exact < 0 ? -1 : 1);
    span->angle2 = nlerp ? 0 : (float)kt_angle2_of_chord(fabs(2 - 2 * exact * a_scale * b_scale));
    span->a_scale = (float)a_scale;
    span->b_scale = (float)b_scale;
}

KT_INLINE kt_span kt_span_make(const kt_track *track, float start, float end, const float *a,
                               const float *b, bool nlerp) {
    const float duration = end - start;
    const bool holds = !(duration > 1e-30F) || track->interpolation == KT_STEP;
    kt_span span = {.interpolation = holds ? KT_STEP : track->interpolation,
                    .width = track->width,
                    .a = a,
                    .b = holds ? a : b,
                    .start = start,
                    .duration = duration,
                    .rate = holds ? 0 : 1 / duration};
    span.turns = track->path == KT_PATH_ROTATION && span.interpolation == KT_LINEAR;
    if (span.turns) {
        kt_span_bend(&span, nlerp);
    }
    return span;
}

/* How far through the span some times are. */
KT_INLINE kt_lanes kt_span_share(const kt_span *span, kt_lanes times) {
    return kt_min((times - span->start) * span->rate, kt_splat(1));
}

/* One component of any span but a linear rotation's. */
KT_INLINE kt_lanes kt_span_component(const kt_span *span, kt_lanes u, size_t c) {
    const float a = span->a[c];
    const float rise = span->b[c] - a;
    if (span->interpolation != KT_CUBIC) {
        return a + u * rise;
    }
    const kt_lanes v = 1.0F - u;
    const kt_lanes bulge = v * span->a[c + span->width] - u * *(span->b + c - span->width);
    return a + u * u * (3.0F - 2.0F * u) * rise + span->duration * u * v * bulge;
}

/* Under this, three terms of the sine are exact. */
#define KT_SLIGHT_ANGLE2 0.05F

KT_INLINE kt_lanes kt_lanes_sinc(kt_lanes x2, bool slight) {
    if (slight) {
        return 1.0F - x2 * (1.0F / 6 - x2 * (1.0F / 120));
    }
    return KT_SINC(x2);
}

/* A rotation, of about unit length. */
KT_INLINE void kt_span_rotation(const kt_span *span, kt_lanes u, kt_lanes *q) {
    if (!span->turns) {
        KT_UNROLL
        for (size_t c = 0; c < 4; c++) {
            q[c] = kt_span_component(span, u, c);
        }
        return;
    }
    const kt_lanes v = 1.0F - u;
    const bool slight = span->angle2 < KT_SLIGHT_ANGLE2;
    const kt_lanes from = v * span->a_scale * kt_lanes_sinc(v * v * span->angle2, slight);
    const kt_lanes to = u * span->b_scale * kt_lanes_sinc(u * u * span->angle2, slight);
    KT_UNROLL
    for (int c = 0; c < 4; c++) {
        q[c] = from * span->a[c] + to * span->b[c];
    }
}

#endif
