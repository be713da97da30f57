/* Affine transforms and bounds, one at a time. */
#ifndef KT_ANIM_MATRIX_H
#define KT_ANIM_MATRIX_H

#include <math.h>

#include "anim/rig.h"

#define KT_IDENTITY ((kt_matrix){{1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0}})

/* Scales, then rotates, then translates. The rotation need not be unit length. */
kt_matrix kt_matrix_compose(const float *translation, const float *rotation, const float *scale);

/* The reverse, for a matrix without shear. A mirror goes into the scale of x. */
void kt_matrix_decompose(const kt_matrix *matrix, float *translation, float *rotation,
                         float *scale);

/* `b`, then `a`. */
kt_matrix kt_matrix_multiply(const kt_matrix *a, const kt_matrix *b);

/* The length of the longest axis. */
float kt_matrix_scale(const kt_matrix *matrix);

/* A node's transform when nothing animates it. */
kt_matrix kt_node_rest(const kt_node *node);

/* `out` may not be `point`. */
static inline void kt_matrix_apply(const kt_matrix *matrix, const float *point, float *out) {
    const float *m = matrix->m;
    for (int r = 0; r < 3; r++) {
        out[r] = m[r] * point[0] + m[3 + r] * point[1] + m[6 + r] * point[2] + m[9 + r];
    }
}

typedef struct kt_bounds {
    float low[3];
    float high[3];
} kt_bounds;

#define KT_NO_BOUNDS                                                                               \
    ((kt_bounds){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}})

static inline void kt_bounds_grow(kt_bounds *bounds, const float *point) {
    for (int c = 0; c < 3; c++) {
        bounds->low[c] = point[c] < bounds->low[c] ? point[c] : bounds->low[c];
        bounds->high[c] = point[c] > bounds->high[c] ? point[c] : bounds->high[c];
    }
}

#endif
