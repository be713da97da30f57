/* Rounds values to integer codes, stores and decodes those, and lists the formats allowed. */
#include "reduce/track/quantize.h"

#include <string.h>

#include "anim/math.h"
#include "anim/quaternion_filter.h"
#include "pack/decoder/unpack.h"

/* Some players do not normalize quaternions, so one stored as floats is rounded no further than
 * this, and the validator wants the squared length of any within this of 1. */
#define COARSEST_FLOAT_TURN 0x1p-15
#define MOST_STRETCH 0.015

#define ROOT_TWO 1.41421356237309505

enum { MANTISSA_BITS = 23, EXPONENT_RANGE = 100 };

static int32_t greatest(const kt_quantization *quantization) {
    switch (quantization->storage) {
    case KT_STORAGE_SNORM8:
        return INT8_MAX;
    case KT_STORAGE_UNORM8:
        return UINT8_MAX;
    case KT_STORAGE_SNORM16:
        return INT16_MAX;
    case KT_STORAGE_UNORM16:
        return UINT16_MAX;
    case KT_STORAGE_QUATERNION:
        return (1 << quantization->precision) - 1;
    default:
        return (1 << MANTISSA_BITS) - 1;
    }
}

static int32_t least(const kt_quantization *quantization) {
    const bool positive =
        quantization->storage == KT_STORAGE_UNORM8 || quantization->storage == KT_STORAGE_UNORM16;
    return positive ? 0 : -greatest(quantization);
}

static double power_of_two(int exponent) {
    const uint64_t bits = (uint64_t)(exponent + 1023) << 52;
    double power = 0;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* Integers in one unit of value. */
static double density(const kt_quantization *quantization) {
    if (quantization->storage == KT_STORAGE_GRID) {
        return kt_grid_density(quantization->precision);
    }
    if (quantization->storage == KT_STORAGE_EXPONENTIAL) {
        return power_of_two(quantization->precision);
    }
    return greatest(quantization) * (quantization->storage == KT_STORAGE_QUATERNION ? ROOT_TWO : 1);
}

/* Halves round away from zero, and NaN becomes `low`. */
KT_INLINE kt_quad_bits nearest(kt_quad x, int32_t low, int32_t high) {
    const kt_quad none = {0};
    x = kt_quad_select(x > (float)low, x, (float)low - none);
    x = kt_quad_select(x < (float)high, x, (float)high - none);
    const kt_quad_bits half = ((kt_quad_bits)x & INT32_MIN) | (kt_quad_bits)(0.5F - none);
    return __builtin_convertvector(x + (kt_quad)half, kt_quad_bits);
}

/* The reverse of kt_grid_rotation: the stereographic parameters of the shorter turn from the
 * origin. */
static kt_quad parameters_of(const int16_t *origin, const float *turn) {
    const kt_quad a = (kt_quad){origin[0], origin[1], origin[2], 0} / 64;
    const kt_quad q = kt_quad_load(turn);
    const float w = (1 - kt_quad_dot(a, a)) / 2;
    const kt_quad cross =
        __builtin_shufflevector(a, a, 1, 2, 0, 3) * __builtin_shufflevector(q, q, 2, 0, 1, 3) -
        __builtin_shufflevector(a, a, 2, 0, 1, 3) * __builtin_shufflevector(q, q, 1, 2, 0, 3);
    const float along = w * q[3] + kt_quad_dot(a, q);
    const float length = (1 - w) * sqrtf(kt_quad_dot(q, q));
    return (w * q - q[3] * a - cross) / (along + copysignf(length, along));
}

void kt_quantization_center(kt_quantization *quantization, const float *value) {
    if (quantization->turns && value) {
        const kt_quad_bits origin =
            nearest(parameters_of((const int16_t[3]){0}, value) * 64, -64, 64);
        for (int c = 0; c < 3; c++) {
            quantization->origin[c] = (int16_t)origin[c];
        }
    }
}

void kt_quantization_round(const kt_quantization *quantization, const float *ideal, int32_t *code) {
    if (quantization->storage == KT_STORAGE_FLOAT) {
        memcpy(code, ideal, quantization->width * sizeof *code);
        return;
    }
    const int32_t low = least(quantization);
    const int32_t high = greatest(quantization);
    const float scale = (float)density(quantization);
    if (quantization->turns) {
        *(kt_quad_bits *)code =
            nearest(parameters_of(quantization->origin, ideal) * scale, low, high);
        code[3] = 0;
        return;
    }
    if (quantization->storage == KT_STORAGE_QUATERNION) {
        const kt_quad turn = kt_quad_load(ideal);
        const int32_t largest = kt_quad_largest(turn);
        const float length2 = kt_quad_dot(turn, turn);
        const float unit =
            fabsf(length2 - 1) < 1e-5F ? scale : scale * (float)kt_quaternion_scale(ideal);
        const kt_quad_bits parts =
            nearest(kt_quad_rotate(turn, largest + 1) * copysignf(unit, ideal[largest]), low, high);
        *(kt_quad_bits *)code = (kt_quad_bits){parts[0], parts[1], parts[2], largest};
        return;
    }
    uint32_t c = 0;
    for (; c + 4 <= quantization->width; c += 4) {
        *(kt_quad_bits *)(code + c) = nearest(kt_quad_load(ideal + c) * scale, low, high);
    }
    for (; c < quantization->width; c++) {
        code[c] = nearest((kt_quad){ideal[c] * scale}, low, high)[0];
    }
}

/* The last integer of a filtered quaternion, as it is stored. */
static int32_t quaternion_last(const kt_quantization *quantization, const int32_t *code) {
    return code[3] | (greatest(quantization) & ~3);
}

void kt_quantization_store(const kt_quantization *quantization, const int32_t *code, void *stored) {
    if (quantization->storage == KT_STORAGE_QUATERNION) {
        const int16_t shorts[4] = {(int16_t)code[0], (int16_t)code[1], (int16_t)code[2],
                                   (int16_t)quaternion_last(quantization, code)};
        memcpy(stored, shorts, sizeof shorts);
        return;
    }
    if (quantization->storage == KT_STORAGE_GRID) {
        for (size_t c = 0; c < quantization->width; c++) {
            const kt_grid_code number = {code[c], (int16_t)quantization->precision,
                                         (int16_t)(c < 3 ? quantization->origin[c] : 0)};
            ((kt_grid_code *)stored)[c] =
                c < kt_quantization_axes(quantization) ? number : (kt_grid_code){0};
        }
        return;
    }
    const size_t size = kt_storage_size(quantization->storage);
    uint8_t *bytes = stored;
    for (size_t c = 0; c < quantization->width; c++, bytes += size) {
        uint32_t word = (uint32_t)code[c];
        if (quantization->storage == KT_STORAGE_EXPONENTIAL) {
            word = (word & 0xffffff) | (uint32_t)-quantization->precision << 24;
        }
        if (size == 4) {
            memcpy(bytes, &word, 4);
        } else if (size == 2) {
            memcpy(bytes, &(uint16_t){(uint16_t)word}, 2);
        } else {
            *bytes = (uint8_t)word;
        }
    }
}

void kt_quantization_value(const kt_quantization *quantization, const int32_t *code, float *value) {
    if (quantization->storage == KT_STORAGE_FLOAT) {
        memcpy(value, code, quantization->width * sizeof *value);
    } else if (quantization->turns) {
        const int16_t *origin = quantization->origin;
        const double scale = density(quantization);
        kt_grid_rotation((const double[]){origin[0] / 64.0, origin[1] / 64.0, origin[2] / 64.0},
                         (const double[]){code[0] / scale, code[1] / scale, code[2] / scale},
                         value);
    } else if (quantization->storage == KT_STORAGE_QUATERNION) {
        kt_quad_store(value, kt_quaternion_unfilter((float)code[0], (float)code[1], (float)code[2],
                                                    quaternion_last(quantization, code)));
    } else {
        const float scale = (float)density(quantization);
        uint32_t c = 0;
        for (; c + 4 <= quantization->width; c += 4) {
            kt_quad_store(value + c,
                          __builtin_convertvector(*(const kt_quad_bits *)(code + c), kt_quad) /
                              scale);
        }
        for (; c < quantization->width; c++) {
            value[c] = (float)code[c] / scale;
        }
    }
}

uint32_t kt_quantization_axes(const kt_quantization *quantization) {
    if (quantization->storage == KT_STORAGE_FLOAT || quantization->storage == KT_STORAGE_OPAQUE) {
        return 0;
    }
    return quantization->storage == KT_STORAGE_QUATERNION || quantization->turns
               ? 3
               : quantization->width;
}

bool kt_quantization_contains(const kt_quantization *quantization, int32_t integer) {
    return integer >= least(quantization) && integer <= greatest(quantization);
}

double kt_quantization_step(const kt_quantization *quantization) {
    return kt_quantization_axes(quantization)
               ? (quantization->turns ? 2 : 1) / density(quantization)
               : 0;
}

static int clamp(int x, int low, int high) {
    return x < low ? low : x > high ? high : x;
}

/* The least e for which x < 2^e. */
static int exponent_of(double x) {
    int exponent = 0;
    (void)frexp(fmax(fmin(x, 1e60), 1e-60), &exponent);
    return exponent;
}

int kt_quantization_precision(kt_storage storage, double step, double largest) {
    if (storage == KT_STORAGE_QUATERNION) {
        return clamp(1 - exponent_of(step * ROOT_TWO), KT_COARSEST_QUATERNION,
                     KT_FINEST_QUATERNION);
    }
    const int wanted = 1 - exponent_of(step);
    const int finest = MANTISSA_BITS - exponent_of(largest * 1.01);
    return (storage == KT_STORAGE_GRID ? 4 : 1) *
           clamp(wanted < finest ? wanted : finest, -EXPONENT_RANGE, EXPONENT_RANGE);
}

int kt_quantization_usable_precision(const kt_quantization *quantization, kt_path path, double step,
                                     double largest) {
    if (quantization->turns) {
        /* A parameter is at most 1, and moves its quaternion by up to twice as much. */
        return kt_quantization_precision(KT_STORAGE_GRID, step / 2, 1);
    }
    const bool float_turn =
        path == KT_PATH_ROTATION && quantization->storage == KT_STORAGE_EXPONENTIAL;
    return kt_quantization_precision(quantization->storage,
                                     float_turn ? fmin(step, COARSEST_FLOAT_TURN) : step, largest);
}

bool kt_quantization_plays_well(const kt_reduce_settings *settings,
                                const kt_quantization *quantization, const kt_track *track,
                                const float *value, double sensitivity) {
    const bool watched = quantization->storage == KT_STORAGE_SNORM8 ||
                         (quantization->storage == KT_STORAGE_SNORM16 && settings->unit_rotations);
    if (track->path != KT_PATH_ROTATION || !watched) {
        return true;
    }
    /* Integers leave a quaternion off unit length. Where it is not normalized that stretches the
     * turn, which is held to a share of the tolerance unless the input did it already. */
    const double share = settings->unit_rotations ? 0.1 : 0.5;
    const double excess = fabs(kt_quaternion_dot(value, value) - 1);
    const double stretch = excess * sqrt(fabs(1.0 - value[3] * value[3])) * sensitivity;
    return excess <= MOST_STRETCH && (stretch <= share || track->storage == quantization->storage);
}

static void add(kt_allowed_formats *formats, const kt_track *track, kt_storage storage,
                int precision) {
    formats->quantizations[formats->count++] =
        (kt_quantization){.storage = storage,
                          .width = track->width,
                          .precision = precision,
                          .turns = storage == KT_STORAGE_GRID && track->path == KT_PATH_ROTATION};
}

/* The integer forms that a rotation or a weight may take in place of its own, and then that. */
static void add_integers(kt_allowed_formats *formats, const kt_reduce_settings *settings,
                         const kt_track *track, double largest) {
    const bool turns = track->path == KT_PATH_ROTATION;
    const bool unit = turns && settings->unit_rotations;
    if (kt_storage_played(track->storage) == KT_STORAGE_FLOAT && largest < 1.01) {
        if (settings->minimize == KEYTRIM_MINIMIZE_BYTES && !unit) {
            add(formats, track, turns ? KT_STORAGE_SNORM8 : KT_STORAGE_UNORM8, 0);
        }
        add(formats, track, KT_STORAGE_SNORM16, 0);
    }
    const kt_storage played = kt_storage_played(track->storage);
    add(formats, track, unit && played == KT_STORAGE_SNORM8 ? KT_STORAGE_SNORM16 : played, 0);
}

kt_allowed_formats kt_allowed_formats_of(const kt_reduce_settings *settings, const kt_track *track,
                                         double largest) {
    const bool turns = track->path == KT_PATH_ROTATION;
    const bool compressed = settings->costs.compressed;
    const bool retypes = settings->quantize && (turns || track->path == KT_PATH_WEIGHTS);
    const bool rounds = !settings->keep_values || retypes || (settings->quantize && compressed);
    const kt_storage played = kt_storage_played(track->storage);
    kt_allowed_formats formats = {0};
    if (!rounds || track->interpolation == KT_CUBIC || played == KT_STORAGE_OPAQUE) {
        add(&formats, track, KT_STORAGE_OPAQUE, 0);
        return formats;
    }
    if (settings->costs.packed) {
        add(&formats, track, KT_STORAGE_GRID,
            kt_quantization_precision(KT_STORAGE_GRID, 0, turns ? 1 : largest));
        return formats;
    }
    if (compressed && turns && (retypes || played == KT_STORAGE_SNORM16)) {
        add(&formats, track, KT_STORAGE_QUATERNION, KT_FINEST_QUATERNION);
    }
    if (compressed && (retypes || played == KT_STORAGE_FLOAT)) {
        add(&formats, track, KT_STORAGE_EXPONENTIAL,
            kt_quantization_precision(KT_STORAGE_EXPONENTIAL, 0, largest));
    }
    if (!formats.count && retypes) {
        add_integers(&formats, settings, track, largest);
    } else if (!formats.count) {
        add(&formats, track, played, 0);
    }
    return formats;
}
