#include "anim/matrix.h"

#include "anim/arc.h"

kt_matrix kt_matrix_compose(const float *translation, const float *rotation, const float *scale) {
    const double unit = kt_quaternion_scale(rotation);
    const double x = rotation[0] * unit;
    const double y = rotation[1] * unit;
    const double z = rotation[2] * unit;
    const double w = rotation[3] * unit;
    const double axes[9] = {
        1 - 2 * (y * y + z * z), 2 * (x * y + z * w),     2 * (x * z - y * w),
        2 * (x * y - z * w),     1 - 2 * (x * x + z * z), 2 * (y * z + x * w),
        2 * (x * z + y * w),     2 * (y * z - x * w),     1 - 2 * (x * x + y * y),
    };
    kt_matrix out;
    for (int i = 0; i < 12; i++) {
        out.m[i] = i < 9 ? (float)(axes[i] * scale[i / 3]) : translation[i - 9];
    }
    return out;
}

kt_matrix kt_matrix_multiply(const kt_matrix *a, const kt_matrix *b) {
    kt_matrix out;
    for (int c = 0; c < 12; c += 3) {
        for (int r = 0; r < 3; r++) {
            out.m[c + r] = (float)((double)a->m[r] * b->m[c] + (double)a->m[3 + r] * b->m[c + 1] +
                                   (double)a->m[6 + r] * b->m[c + 2] + (c == 9 ? a->m[9 + r] : 0));
        }
    }
    return out;
}

float kt_matrix_scale(const kt_matrix *matrix) {
    double longest = 0;
    for (const float *axis = matrix->m; axis < matrix->m + 9; axis += 3) {
        longest = fmax(longest, (double)axis[0] * axis[0] + (double)axis[1] * axis[1] +
                                    (double)axis[2] * axis[2]);
    }
    return (float)sqrt(longest);
}

kt_matrix kt_node_rest(const kt_node *node) {
    return node->matrix ? *node->matrix
                        : kt_matrix_compose(node->translation, node->rotation, node->scale);
}
