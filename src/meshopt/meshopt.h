/* The attribute codec of EXT_ and KHR_meshopt_compression, in versions 0 and 1.
 *
 * meshoptimizer's own encoder makes a stream short before gzip, and its bytes change from release
 * to release. This one can make it short after gzip, and is the same in every package. */
#ifndef KT_MESHOPT_MESHOPT_H
#define KT_MESHOPT_MESHOPT_H

#include "base/buffer.h"

/* `count` elements of `stride` bytes each. */
typedef struct kt_elements {
    size_t count;
    size_t stride;
} kt_elements;

enum { KT_MESHOPT_MAX_STRIDE = 256 };

static inline bool kt_meshopt_takes_stride(size_t stride) {
    return stride && stride % 4 == 0 && stride <= KT_MESHOPT_MAX_STRIDE;
}

/* The version that a stream says it has; above 1 if it is none that is known. */
unsigned kt_meshopt_version(const uint8_t *stream, size_t size);

/* Fills `out`, unless the stream is damaged. The codec must take the stride. */
bool kt_meshopt_decode(const uint8_t *stream, size_t size, kt_elements elements, uint8_t *out);

/* How the width of each group of deltas is chosen. */
typedef enum kt_packing {
    KT_PACK_SHORTEST, /* fewest bytes before gzip */
    KT_PACK_ENTROPY,  /* fewest bits once common bytes have short codes */
    KT_PACK_LITERAL   /* whole bytes, in which gzip finds a motion that repeats at any distance */
} kt_packing;

/* Encodes at least one element into an empty buffer. The codec must take the stride. */
void kt_meshopt_encode(const uint8_t *data, kt_elements elements, unsigned version,
                       kt_packing packing, kt_buffer *out);

#endif
