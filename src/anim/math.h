/* Affine transforms, bounds and quaternion arcs, one at a time. */
#ifndef KT_ANIM_MATH_H
#define KT_ANIM_MATH_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define KT_DEGREE (3.14159265358979323846 / 180)

/* The last of some ascending times that is at or before `time`, or else the first. */
static inline uint32_t kt_times_find(const float *times, uint32_t count, double time) {
    uint32_t key = 0;
    for (uint32_t above = count; above - key > 1;) {
        const uint32_t middle = key + (above - key) / 2;
        if (times[middle] <= time) {
            key = middle;
        } else {
            above = middle;
        }
    }
    return key;
}

/* An affine transform, column by column: three axes, then the origin. */
typedef struct kt_matrix {
    float m[12];
} kt_matrix;

#define KT_IDENTITY ((kt_matrix){{1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0}})

/* Scales, then rotates, then translates. The rotation need not be unit length. */
kt_matrix kt_matrix_compose(const float *translation, const float *rotation, const float *scale);

/* The reverse, for a matrix without shear. A mirror goes into the scale of x. */
void kt_matrix_decompose(const kt_matrix *matrix, float *translation, float *rotation,
                         float *scale);

/* `b`, then `a`. */
kt_matrix kt_matrix_multiply(const kt_matrix *a, const kt_matrix *b);

/* False if the matrix flattens space. */
bool kt_matrix_invert(const kt_matrix *matrix, kt_matrix *inverse);

/* The length of the longest axis. */
float kt_matrix_scale(const kt_matrix *matrix);

/* `out` may not be `point`. */
static inline void kt_matrix_apply(const kt_matrix *matrix, const float *point, float *out) {
    const float *m = matrix->m;
    for (int r = 0; r < 3; r++) {
        out[r] = m[r] * point[0] + m[3 + r] * point[1] + m[6 + r] * point[2] + m[9 + r];
    }
}

static inline float kt_length(const float *v) {
    return (float)sqrt((double)v[0] * v[0] + (double)v[1] * v[1] + (double)v[2] * v[2]);
}

static inline float kt_distance(const float *a, const float *b) {
    return kt_length((const float[]){a[0] - b[0], a[1] - b[1], a[2] - b[2]});
}

/* The greatest magnitude among three components. */
static inline float kt_largest(const float *v) {
    const float first = fabsf(v[0]) > fabsf(v[1]) ? fabsf(v[0]) : fabsf(v[1]);
    return first > fabsf(v[2]) ? first : fabsf(v[2]);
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

/* ---- Spherical interpolation from polynomials alone, so that all platforms round it alike */

/* The squared angle of an arc short of half a turn, where the way round is in doubt. */
#define KT_WIDEST_TURN 2.0F

/* The shorter arc between two rotations. */
typedef struct kt_arc {
    double from[4]; /* unit length, as is `to`, which has the nearer of its two signs */
    double to[4];
    double angle2; /* the squared angle between the quaternions: a quarter of the turn's */
} kt_arc;

static inline double kt_quaternion_dot(const float *a, const float *b) {
    return (double)a[0] * b[0] + (double)a[1] * b[1] + (double)a[2] * b[2] + (double)a[3] * b[3];
}

/* What makes a quaternion unit length; 1 for a zero one. */
static inline double kt_quaternion_scale(const float *q) {
    const double length2 = kt_quaternion_dot(q, q);
    if (fabs(length2 - 1) < 1e-5) {
        return 1.5 - 0.5 * length2;
    }
    return length2 > 0 ? 1 / sqrt(length2) : 1;
}

/* The squared angle under a chord of squared length at most 2: the series of (2 asin(c / 2))^2. */
static inline double kt_angle2_of_chord(double chord2) {
    if (chord2 < 0.02) {
        return chord2 * (1 + chord2 * (1.0 / 12 + chord2 * (1.0 / 90 + chord2 * (1.0 / 560))));
    }
    double sum = 0;
    double term = chord2;
    for (int n = 1; n < 32 && term > 1e-10; n++) {
        sum += term;
        term *= chord2 * (n * n) / ((2 * n + 1) * (2 * n + 2));
    }
    return sum;
}

/* sin(x) / x from x squared, for x up to a quarter turn. `x2` is a number or a vector of them. */
#define KT_SINC(x2)                                                                                \
    (1.0F +                                                                                        \
     (x2) * (-1.0F / 6 +                                                                           \
             (x2) * (1.0F / 120 +                                                                  \
                     (x2) * (-1.0F / 5040 + (x2) * (1.0F / 362880 + (x2) * (-1.0F / 39916800))))))

static inline kt_arc kt_arc_between(const float *a, const float *b) {
    const double a_scale = kt_quaternion_scale(a);
    const double b_scale =
        kt_quaternion_dot(a, b) < 0 ? -kt_quaternion_scale(b) : kt_quaternion_scale(b);
    kt_arc arc;
    double chord2 = 0;
    for (int c = 0; c < 4; c++) {
        arc.from[c] = a[c] * a_scale;
        arc.to[c] = b[c] * b_scale;
        chord2 += (arc.to[c] - arc.from[c]) * (arc.to[c] - arc.from[c]);
    }
    arc.angle2 = kt_angle2_of_chord(chord2);
    return arc;
}

/* The unit quaternion a share `u` of the way along. */
static inline void kt_arc_at(const kt_arc *arc, double u, double *q) {
    const double v = 1 - u;
    const double whole = 1 / KT_SINC(arc->angle2);
    const double from = v * KT_SINC(v * v * arc->angle2) * whole;
    const double to = u * KT_SINC(u * u * arc->angle2) * whole;
    for (int c = 0; c < 4; c++) {
        q[c] = from * arc->from[c] + to * arc->to[c];
    }
}

/* About the most, in radians, by which blending components strays from an arc. */
static inline double kt_nlerp_gap(double angle2) {
    return 0.034 * angle2 * sqrt(angle2);
}

#endif
