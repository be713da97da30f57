#include "anim/track.h"

#include "anim/arc.h"

uint32_t kt_times_find(const float *times, uint32_t count, double time) {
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

uint32_t kt_track_find(const kt_track *track, double time) {
    return kt_times_find(track->times, track->count, time);
}

static void interpolate(const kt_track *track, uint32_t key, double duration, double u,
                        float *value) {
    const float *a = kt_key_value(track, key);
    const float *b = kt_key_value(track, key + 1);
    if (track->interpolation == KT_LINEAR && track->path == KT_PATH_ROTATION) {
        const kt_arc arc = kt_arc_between(a, b);
        double q[4];
        kt_arc_at(&arc, u, q);
        for (int c = 0; c < 4; c++) {
            value[c] = (float)q[c];
        }
        return;
    }
    for (uint32_t c = 0; c < track->width; c++) {
        value[c] = (float)(track->interpolation == KT_CUBIC
                               ? kt_cubic_at(a + c, b + c, track->width, duration, u)
                               : a[c] + u * ((double)b[c] - a[c]));
    }
}

void kt_track_sample(const kt_track *track, double time, float *value) {
    const uint32_t key = kt_track_find(track, time);
    const double duration =
        key + 1 < track->count ? (double)track->times[key + 1] - track->times[key] : 0;
    if (duration > 0 && time > track->times[key] && track->interpolation != KT_STEP) {
        interpolate(track, key, duration, (time - track->times[key]) / duration, value);
    } else {
        for (uint32_t c = 0; c < track->width; c++) {
            value[c] = kt_key_value(track, key)[c];
        }
    }
    if (track->path == KT_PATH_ROTATION) {
        const double scale = kt_quaternion_scale(value);
        for (int c = 0; c < 4; c++) {
            value[c] = (float)(value[c] * scale);
        }
    }
}

uint64_t kt_clip_key_count(const kt_clip *clip) {
    uint64_t keys = 0;
    for (size_t t = 0; t < clip->track_count; t++) {
        keys += clip->tracks[t].count;
    }
    return keys;
}

void kt_clip_range(const kt_clip *clip, float *start, float *end) {
    *start = INFINITY;
    *end = -INFINITY;
    for (size_t t = 0; t < clip->track_count; t++) {
        const kt_track *track = &clip->tracks[t];
        if (track->count && track->times) {
            *start = fminf(*start, track->times[0]);
            *end = fmaxf(*end, track->times[track->count - 1]);
        }
    }
    if (!isfinite(*start) || !isfinite(*end)) {
        *start = *end = 0;
    }
}
