/* Composing, decomposing and multiplying affine transforms. */
#include "anim/math.h"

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

void kt_matrix_decompose(const kt_matrix *matrix, float *translation, float *rotation,
                         float *scale) {
    double m[9];
    for (int a = 0; a < 3; a++) {
        const float *axis = &matrix->m[(size_t)a * 3];
        const double length =
            sqrt((double)axis[0] * axis[0] + (double)axis[1] * axis[1] + (double)axis[2] * axis[2]);
        for (int r = 0; r < 3; r++) {
            m[3 * a + r] = length > 0 ? axis[r] / length : r == a;
        }
        scale[a] = (float)length;
        translation[a] = matrix->m[9 + a];
    }
    if (m[0] * (m[4] * m[8] - m[5] * m[7]) + m[1] * (m[5] * m[6] - m[3] * m[8]) +
            m[2] * (m[3] * m[7] - m[4] * m[6]) <
        0) {
        scale[0] = -scale[0];
        for (int r = 0; r < 3; r++) {
            m[r] = -m[r];
        }
    }
    /* Row i is the quaternion times four of its component i; the longest is the most precise. */
    const double rows[4][4] = {
        {1 + m[0] - m[4] - m[8], m[1] + m[3], m[2] + m[6], m[5] - m[7]},
        {m[1] + m[3], 1 - m[0] + m[4] - m[8], m[5] + m[7], m[6] - m[2]},
        {m[2] + m[6], m[5] + m[7], 1 - m[0] - m[4] + m[8], m[1] - m[3]},
        {m[5] - m[7], m[6] - m[2], m[1] - m[3], 1 + m[0] + m[4] + m[8]},
    };
    int best = 0;
    for (int i = 1; i < 4; i++) {
        best = rows[i][i] > rows[best][best] ? i : best;
    }
    for (int c = 0; c < 4; c++) {
        rotation[c] = (float)(rows[best][c] / (2 * sqrt(rows[best][best])));
    }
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

bool kt_matrix_invert(const kt_matrix *matrix, kt_matrix *inverse) {
    const float *m = matrix->m;
    double rows[3][3]; /* each is the cross product of the other two axes */
    for (size_t r = 0; r < 3; r++) {
        const float *a = m + (r + 1) % 3 * 3;
        const float *b = m + (r + 2) % 3 * 3;
        for (size_t c = 0; c < 3; c++) {
            rows[r][c] =
                (double)a[(c + 1) % 3] * b[(c + 2) % 3] - (double)a[(c + 2) % 3] * b[(c + 1) % 3];
        }
    }
    const double volume = rows[0][0] * m[0] + rows[0][1] * m[1] + rows[0][2] * m[2];
    if (!isnormal((float)volume)) {
        return false;
    }
    for (size_t r = 0; r < 3; r++) {
        for (size_t c = 0; c < 3; c++) {
            inverse->m[3 * c + r] = (float)(rows[r][c] / volume);
        }
        inverse->m[9 + r] =
            (float)(-(rows[r][0] * m[9] + rows[r][1] * m[10] + rows[r][2] * m[11]) / volume);
    }
    return true;
}

float kt_matrix_scale(const kt_matrix *matrix) {
    double longest = 0;
    for (const float *axis = matrix->m; axis < matrix->m + 9; axis += 3) {
        longest = fmax(longest, (double)axis[0] * axis[0] + (double)axis[1] * axis[1] +
                                    (double)axis[2] * axis[2]);
    }
    return (float)sqrt(longest);
}
