/* The layout of an attribute stream, which the encoder and the decoder share. Appendix A of
 * KHR_meshopt_compression defines it.
 *
 * Elements go in blocks. Within a block each byte position has a plane of deltas from the element
 * before, and each group of 16 deltas is packed at a width of its own. */
#ifndef KT_MESHOPT_STREAM_H
#define KT_MESHOPT_STREAM_H

#include <stddef.h>
#include <stdint.h>

enum { KT_STREAM_HEADER = 0xa0, KT_GROUP = 16, KT_MOST_BLOCK = 256 };

/* How a plane is stored. Version 1 names one of the first four for each, and version 0 has only the
 * last. */
typedef enum kt_plane_mode {
    KT_PLANE_NARROW,
    KT_PLANE_WIDE,
    KT_PLANE_ZERO,
    KT_PLANE_LITERAL,
    KT_PLANE_VERSION_0
} kt_plane_mode;

/* How the deltas of four neighbouring bytes, a channel, are taken. Version 0 has only the first.
 * The last keeps a rotation in the high four bits. */
enum { KT_CHANNEL_BYTES, KT_CHANNEL_SHORTS, KT_CHANNEL_XOR };

/* The bits of each delta in a group whose two header bits are `header`. */
static inline unsigned kt_group_width(kt_plane_mode mode, unsigned header) {
    static const uint8_t widths[][4] = {[KT_PLANE_NARROW] = {0, 1, 2, 4},
                                        [KT_PLANE_WIDE] = {1, 2, 4, 8},
                                        [KT_PLANE_VERSION_0] = {0, 2, 4, 8}};
    return widths[mode][header];
}

/* Where delta `index` lies in its byte. Single bits run upwards, and wider fields downwards. */
static inline unsigned kt_group_shift(unsigned width, unsigned index) {
    return width == 1 ? index % 8 : 8 - width - index * width % 8;
}

static inline size_t kt_block_elements(size_t stride) {
    const size_t most = 8192 / stride / KT_GROUP * KT_GROUP;
    return most < KT_MOST_BLOCK ? most : KT_MOST_BLOCK;
}

/* The stream ends with the element before the first and, in version 1, the channels' modes. */
static inline size_t kt_tail_size(size_t stride, unsigned version) {
    return stride + (version ? stride / 4 : 0);
}

/* Zeros come before the tail, so that decoders can read ahead. */
static inline size_t kt_padded_tail_size(size_t stride, unsigned version) {
    const size_t least = version ? 24 : 32;
    return kt_tail_size(stride, version) > least ? kt_tail_size(stride, version) : least;
}

static inline uint32_t kt_rotate_left(uint32_t word, unsigned bits) {
    return word << (bits & 31) | word >> (-bits & 31);
}

#endif
