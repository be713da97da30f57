/* Decodes the stream of KEYTRIM_animation (docs/packed-format.md) to plain arrays. This file and
 * unpack.c compile alone as C99. They allocate nothing, keep no state, and are safe on any bytes.
 * Floats must be rounded as IEEE 754 says, so compile with neither fast math nor x87 registers. */
#ifndef KT_PACK_DECODER_UNPACK_H
#define KT_PACK_DECODER_UNPACK_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kt_unpack_status {
    KT_UNPACK_OK,
    KT_UNPACK_CORRUPT, /* cut short, altered, or no such stream */
    KT_UNPACK_NEWER,   /* of a later version than this decoder */
    KT_UNPACK_NO_NODE, /* it animates a node that the caller does not have */
    KT_UNPACK_NO_ROOM  /* less memory than kt_unpack_size asked for */
} kt_unpack_status;

/* A node's own transform in the glTF file, or glTF's defaults. Resting channels repeat it. */
typedef struct kt_unpack_node {
    float translation[3];
    float rotation[4];
    float scale[3];
} kt_unpack_node;

/* How a channel's numbers were stored. */
typedef enum kt_unpack_form {
    KT_UNPACK_GRID,
    KT_UNPACK_FLOAT,
    KT_UNPACK_SNORM8,
    KT_UNPACK_UNORM8,
    KT_UNPACK_SNORM16,
    KT_UNPACK_UNORM16,
    KT_UNPACK_QUATERNION, /* the four integers of meshopt's filter */
    /* Floats that are whole numbers of these parts, as tools make of the integers above. */
    KT_UNPACK_127THS,
    KT_UNPACK_255THS,
    KT_UNPACK_32767THS,
    KT_UNPACK_65535THS,
    KT_UNPACK_FORM_COUNT
} kt_unpack_form;

/* One stored number. On a grid it stands for code / kt_grid_density(precision). */
typedef struct kt_grid_code {
    int32_t code;
    int16_t precision;
    int16_t origin; /* of a rotation's parameter, in 64ths */
} kt_grid_code;

typedef struct kt_unpack_channel {
    uint32_t clip;          /* never decreases */
    uint32_t node;          /* UINT32_MAX if only the JSON names the target */
    uint32_t path;          /* 0 translation, 1 rotation, 2 scale, 3 weights, 4 another */
    uint32_t interpolation; /* 0 LINEAR, 1 STEP, 2 CUBICSPLINE */
    uint32_t key_count;
    uint32_t key_floats; /* for CUBICSPLINE, both tangents included */
    const float *times;  /* channels may share these */
    const float *values; /* key_count * key_floats, as glTF plays them; may be shared too */

    /* Only for packing the channel again: one code for each value, or NULL if it rests. */
    uint32_t form;
    const kt_grid_code *codes;
} kt_unpack_channel;

typedef struct kt_unpacked {
    uint32_t clip_count;
    uint32_t channel_count;
    const kt_unpack_channel *channels;
} kt_unpacked;

/* Checks the stream's version and checksum, and sets the bytes of memory that decoding needs: at
 * most 16 MiB plus 1,024 times `size`, and under 2 GiB. */
kt_unpack_status kt_unpack_size(const void *stream, size_t size, size_t *memory_size);

/* Decodes into `memory`, which must be aligned as malloc's is. The result points into it alone. */
kt_unpack_status kt_unpack(const void *stream, size_t size, const kt_unpack_node *nodes,
                           size_t node_count, void *memory, size_t memory_size,
                           kt_unpacked *result);

/* ---- The grid's arithmetic, which an encoder must share to the bit */

enum { KT_GRID_FINEST = 511 }; /* the greatest magnitude of a precision */

/* Codes in one unit: 2^(precision / 4) at whole octaves, and evenly spaced between them. */
static inline double kt_grid_density(int precision) {
    const unsigned raised = (unsigned)(precision + 4 * 1023);
    union {
        uint64_t bits;
        double number;
    } density;
    density.bits = (uint64_t)raised << 50;
    return density.number;
}

/* The unit quaternion whose stereographic parameters are `p`, about the one whose are `a`. */
static inline void kt_grid_rotation(const double *a, const double *p, float *q) {
    const double aa = a[0] * a[0] + a[1] * a[1] + a[2] * a[2];
    const double pp = p[0] * p[0] + p[1] * p[1] + p[2] * p[2];
    const double scale = 1 / ((1 + aa) * (1 + pp));
    const double aw = 1 - aa;
    const double pw = 1 - pp;
    q[0] = (float)((2 * (aw * p[0] + pw * a[0]) + 4 * (a[1] * p[2] - a[2] * p[1])) * scale);
    q[1] = (float)((2 * (aw * p[1] + pw * a[1]) + 4 * (a[2] * p[0] - a[0] * p[2])) * scale);
    q[2] = (float)((2 * (aw * p[2] + pw * a[2]) + 4 * (a[0] * p[1] - a[1] * p[0])) * scale);
    q[3] = (float)((aw * pw - 4 * (a[0] * p[0] + a[1] * p[1] + a[2] * p[2])) * scale);
}

#ifdef __cplusplus
}
#endif

#endif
