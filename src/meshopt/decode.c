/* Decoding an attribute stream, which may be damaged or hostile. */
#include <string.h>

#include "meshopt/meshopt.h"
#include "meshopt/stream.h"

typedef struct reader {
    const uint8_t *at;
    const uint8_t *end; /* where the padding of the tail begins */
} reader;

/* The next bytes, or NULL if there are too few. */
static const uint8_t *take(reader *in, size_t count) {
    if (count > (size_t)(in->end - in->at)) {
        return NULL;
    }
    in->at += count;
    return in->at - count;
}

static bool read_bytes(reader *in, size_t count, uint8_t *deltas) {
    const uint8_t *bytes = take(in, count);
    return bytes && memcpy(deltas, bytes, count);
}

/* A field of all ones stands for a whole byte, which follows the group's fields. */
static bool read_group(reader *in, unsigned width, uint8_t *deltas) {
    if (width == 0) {
        return memset(deltas, 0, KT_GROUP);
    }
    if (width == 8) {
        return read_bytes(in, KT_GROUP, deltas);
    }
    const uint8_t *fields = take(in, width * KT_GROUP / 8);
    const unsigned sentinel = (1U << width) - 1;
    for (unsigned i = 0; fields && i < KT_GROUP; i++) {
        deltas[i] =
            (uint8_t)((unsigned)fields[i * width / 8] >> kt_group_shift(width, i) & sentinel);
        if (deltas[i] == sentinel && !read_bytes(in, 1, &deltas[i])) {
            return false;
        }
    }
    return fields;
}

static bool read_plane(reader *in, kt_plane_mode mode, size_t count, uint8_t *deltas) {
    if (mode == KT_PLANE_ZERO) {
        return memset(deltas, 0, count);
    }
    if (mode == KT_PLANE_LITERAL) {
        return read_bytes(in, count, deltas);
    }
    const size_t groups = (count + KT_GROUP - 1) / KT_GROUP;
    const uint8_t *headers = take(in, (groups + 3) / 4);
    for (size_t g = 0; headers && g < groups; g++) {
        const unsigned width = kt_group_width(mode, headers[g / 4] >> g % 4 * 2 & 3);
        if (!read_group(in, width, deltas + g * KT_GROUP)) {
            return false;
        }
    }
    return headers;
}

/* Adds zigzag deltas to all the bytes or shorts of a word at once. `tops` are their highest
 * bits. */
static uint32_t add_deltas(uint32_t last, uint32_t zigzag, uint32_t tops, unsigned bits) {
    const uint32_t signs = zigzag & tops >> (bits - 1);
    const uint32_t deltas = (zigzag >> 1 & ~tops) ^ signs * ((1U << bits) - 1);
    return ((last & ~tops) + (deltas & ~tops)) ^ ((last ^ deltas) & tops);
}

static uint32_t next_word(uint32_t last, uint32_t deltas, uint8_t channel) {
    switch (channel) {
    case KT_CHANNEL_BYTES:
        return add_deltas(last, deltas, 0x80808080, 8);
    case KT_CHANNEL_SHORTS:
        return add_deltas(last, deltas, 0x80008000, 16);
    default:
        return last ^ kt_rotate_left(deltas, 32U - (channel >> 4));
    }
}

/* `channels` is NULL in version 0. `last` is the element before the block. */
static bool read_block(reader *in, const uint8_t *channels, const uint8_t *last, kt_elements block,
                       uint8_t *out) {
    const uint8_t *modes = take(in, channels ? block.stride / 4 : 0);
    for (size_t c = 0; modes && c < block.stride / 4; c++) {
        uint8_t planes[4][KT_MOST_BLOCK];
        for (unsigned b = 0; b < 4; b++) {
            const kt_plane_mode mode =
                channels ? (kt_plane_mode)(modes[c] >> 2 * b & 3) : KT_PLANE_VERSION_0;
            if (!read_plane(in, mode, block.count, planes[b])) {
                return false;
            }
        }
        uint32_t word = 0;
        memcpy(&word, last + 4 * c, 4);
        for (size_t i = 0; i < block.count; i++) {
            const uint32_t deltas = planes[0][i] | (uint32_t)planes[1][i] << 8 |
                                    (uint32_t)planes[2][i] << 16 | (uint32_t)planes[3][i] << 24;
            word = next_word(word, deltas, channels ? channels[c] : KT_CHANNEL_BYTES);
            memcpy(out + i * block.stride + 4 * c, &word, 4);
        }
    }
    return modes;
}

unsigned kt_meshopt_version(const uint8_t *stream, size_t size) {
    return size ? stream[0] ^ (unsigned)KT_STREAM_HEADER : UINT8_MAX;
}

bool kt_meshopt_decode(const uint8_t *stream, size_t size, kt_elements elements, uint8_t *out) {
    const size_t stride = elements.stride;
    assert(kt_meshopt_takes_stride(stride));
    const unsigned version = kt_meshopt_version(stream, size);
    if (version > 1 || size <= kt_padded_tail_size(stride, version)) {
        return false;
    }
    reader in = {stream + 1, stream + size - kt_padded_tail_size(stride, version)};
    const uint8_t *baseline = stream + size - kt_tail_size(stride, version);
    const uint8_t *channels = version ? baseline + stride : NULL;
    for (size_t c = 0; channels && c < stride / 4; c++) {
        if (channels[c] > KT_CHANNEL_SHORTS && (channels[c] & 15) != KT_CHANNEL_XOR) {
            return false;
        }
    }
    const size_t most = kt_block_elements(stride);
    for (size_t first = 0; first < elements.count; first += most) {
        const size_t left = elements.count - first;
        uint8_t *block = out + first * stride;
        if (!read_block(&in, channels, first ? block - stride : baseline,
                        (kt_elements){left < most ? left : most, stride}, block)) {
            return false;
        }
    }
    return in.at == in.end;
}
