#include "reduce/profile.h"

#include "anim/arc.h"

double kt_analyze_largest(const kt_track *track) {
    float largest = 0;
    for (size_t key = 0; key < track->count; key++) {
        for (const float *c = kt_key_value(track, key);
             c != kt_key_value(track, key) + track->width; c++) {
            largest = fabsf(*c) > largest ? fabsf(*c) : largest;
        }
    }
    return largest;
}

/* The squared distance of `value` from the point a share `u` of the way from `a` to `b`. */
static inline double apart2(const kt_track *track, const float *value, const float *a,
                            const float *b, double u) {
    double own = 1;
    double from = 1 - u;
    double to = u;
    if (track->path == KT_PATH_ROTATION) {
        own = kt_quaternion_scale(value);
        from *= kt_quaternion_dot(value, a) < 0 ? -kt_quaternion_scale(a) : kt_quaternion_scale(a);
        to *= kt_quaternion_dot(value, b) < 0 ? -kt_quaternion_scale(b) : kt_quaternion_scale(b);
    }
    double sum = 0;
    for (size_t c = 0; c < track->width; c++) {
        const double gap = from * a[c] + to * b[c] - own * value[c];
        sum += gap * gap;
    }
    return sum;
}

double kt_analyze_apart(const kt_track *track, const float *a, const float *b) {
    return sqrt(apart2(track, a, b, b, 0));
}

double kt_analyze_distance(const kt_track *track, const float *value, double enough) {
    double most2 = 0;
    double bulge = 0;
    for (size_t key = 0; key < track->count && most2 <= enough * enough; key++) {
        const float *own = kt_key_value(track, key);
        const double gap2 = apart2(track, own, value, value, 0);
        most2 = gap2 > most2 ? gap2 : most2;
        for (size_t c = 0;
             track->interpolation == KT_CUBIC && key + 1 < track->count && c < track->width; c++) {
            const double slopes =
                fabsf(own[c + track->width]) + fabsf(own[c + 2 * (size_t)track->width]);
            bulge = fmax(bulge, slopes * (track->times[key + 1] - track->times[key]) / 3);
        }
    }
    return sqrt(most2) + bulge;
}

double kt_analyze_keys(const kt_track *track, double sensitivity) {
    /* A long track is sampled. */
    const size_t step = 1 + track->count / 1024;
    double keys = 0;
    for (size_t key = 1; key + 1 < track->count; key += step) {
        const float *times = track->times + key;
        const double u = ((double)times[0] - times[-1]) / ((double)times[1] - times[-1]);
        const double sag2 = apart2(track, kt_key_value(track, key), kt_key_value(track, key - 1),
                                   kt_key_value(track, key + 1), u);
        /* A span's error grows with the square of its length. */
        const double share = sqrt(sqrt(sag2) * sensitivity) / 2;
        keys += share < 1 ? share : 1;
    }
    return keys * (double)step;
}
