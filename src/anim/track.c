/* Decoding stored keys, and sampling a track at one time. */
#include "anim/track.h"

#include <assert.h>
#include <math.h>
#include <string.h>

#include "anim/curve.h"
#include "anim/math.h"
#include "anim/quaternion_filter.h"
#include "pack/decoder/unpack.h"

size_t kt_storage_size(kt_storage storage) {
    if (storage == KT_STORAGE_GRID) {
        return sizeof(kt_grid_code);
    }
    switch (kt_storage_played(storage)) {
    case KT_STORAGE_FLOAT:
        return 4;
    case KT_STORAGE_SNORM16:
    case KT_STORAGE_UNORM16:
        return 2;
    case KT_STORAGE_SNORM8:
    case KT_STORAGE_UNORM8:
        return 1;
    default:
        return 0;
    }
}

kt_storage kt_storage_played(kt_storage storage) {
    if (storage == KT_STORAGE_QUATERNION) {
        return KT_STORAGE_SNORM16;
    }
    return storage == KT_STORAGE_EXPONENTIAL || storage == KT_STORAGE_GRID ? KT_STORAGE_FLOAT
                                                                           : storage;
}

static float signed_unit(float code, float one) {
    return code < -one ? -1.0F : code / one;
}

static void decode_quaternion(const uint8_t *bytes, float *value) {
    int16_t code[4];
    memcpy(code, bytes, sizeof code);
    kt_quad_store(value, kt_quaternion_unfilter(code[0], code[1], code[2], code[3]));
}

static float decode_exponential(const uint8_t *bytes) {
    uint32_t word = 0;
    memcpy(&word, bytes, sizeof word);
    const int32_t mantissa = (int32_t)(word & 0x7fffff) - (int32_t)(word & 0x800000);
    const uint32_t power_bits = (((word >> 24) + 127) & 0xff) << 23;
    float power = 0;
    memcpy(&power, &power_bits, sizeof power);
    return power * (float)mantissa;
}

static float decode_component(kt_storage storage, const uint8_t *bytes) {
    uint16_t word = 0;
    switch (storage) {
    case KT_STORAGE_SNORM8:
        return signed_unit((float)(int8_t)bytes[0], 127);
    case KT_STORAGE_UNORM8:
        return (float)bytes[0] / 255;
    case KT_STORAGE_SNORM16:
        memcpy(&word, bytes, sizeof word);
        return signed_unit((float)(int16_t)word, 32767);
    case KT_STORAGE_UNORM16:
        memcpy(&word, bytes, sizeof word);
        return (float)word / 65535;
    case KT_STORAGE_EXPONENTIAL:
        return decode_exponential(bytes);
    default:
        return 0;
    }
}

void kt_storage_decode(kt_storage storage, const void *stored, size_t count, float *values) {
    assert(storage != KT_STORAGE_GRID && (storage != KT_STORAGE_QUATERNION || count % 4 == 0));
    const uint8_t *bytes = stored;
    if (storage == KT_STORAGE_FLOAT) {
        memcpy(values, stored, count * sizeof *values);
    } else if (storage == KT_STORAGE_QUATERNION) {
        for (size_t i = 0; i + 4 <= count; i += 4) {
            decode_quaternion(bytes + 2 * i, values + i);
        }
    } else {
        const size_t size = kt_storage_size(storage);
        for (size_t i = 0; i < count; i++) {
            values[i] = decode_component(storage, bytes + size * i);
        }
    }
}

uint32_t kt_track_find(const kt_track *track, double time) {
    /* Baked keys are evenly spaced, and a search through a long track misses the cache often. */
    const float *times = track->times;
    const uint32_t last = track->count - 1;
    if (track->count > 2 && time > times[0] && time < times[last]) {
        const uint32_t near =
            (uint32_t)((time - times[0]) / ((double)times[last] - times[0]) * (last - 1));
        const uint32_t key = near + (times[near + 1] <= time);
        if (times[key] <= time && time < times[key + 1]) {
            return key;
        }
    }
    return kt_times_find(times, track->count, time);
}

void kt_track_magnitudes(const kt_track *track, float *least, float *most) {
    kt_quad low = {INFINITY, INFINITY, INFINITY, INFINITY};
    kt_quad high = {0};
    for (size_t key = 0; key < track->count; key++) {
        const float *value = kt_key_value(track, key);
        /* Only after the last key is there no fourth float to read. */
        const kt_quad own =
            key + 1 < track->count ? kt_quad_load(value) : (kt_quad){value[0], value[1], value[2]};
        const kt_quad size = kt_quad_abs(own);
        low = kt_quad_min(size, low);
        high = kt_quad_max(size, high);
    }
    for (int c = 0; c < 3; c++) {
        least[c] = low[c];
        most[c] = high[c];
    }
}

const float *kt_track_held(const kt_track *track, uint32_t key, float end) {
    if (track->curve || track->interpolation == KT_CUBIC) {
        return NULL;
    }
    const float *value = kt_key_value(track, key);
    for (; key + 1 < track->count && track->times[key] <= end; key++) {
        const float *next = kt_key_value(track, key + 1);
        for (size_t c = 0; c < track->width; c++) {
            if (next[c] != value[c]) {
                return NULL;
            }
        }
    }
    return value;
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
    assert(track->count > 0);
    const uint32_t key = kt_track_find(track, time);
    const double duration =
        key + 1 < track->count ? (double)track->times[key + 1] - track->times[key] : 0;
    if (track->curve) {
        kt_curve_play(track->curve, &(float){(float)time}, 1, value, 1);
    } else if (duration > 0 && time > track->times[key] && track->interpolation != KT_STEP) {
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
        keys += clip->tracks[t].derived ? 0 : clip->tracks[t].count;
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
