/* Encoding an attribute stream. Any width decodes, so each group takes the one that costs least
 * once gzip has given common bytes short codes. */
#include <string.h>

#include "base/simd.h"
#include "meshopt/meshopt.h"
#include "meshopt/stream.h"

/* The most bytes of a group and of a plane: every field a sentinel, and the headers. */
enum {
    MOST_GROUP_BYTES = KT_GROUP / 2 + KT_GROUP,
    MOST_GROUPS = KT_MOST_BLOCK / KT_GROUP,
    MOST_PLANE_BYTES = MOST_GROUPS / 4 + MOST_GROUPS * MOST_GROUP_BYTES
};

typedef struct encoder {
    const uint8_t *data;
    kt_elements elements;
    unsigned version;
    bool literal;
    uint8_t channels[KT_MESHOPT_MAX_STRIDE / 4];
    uint8_t costs[256]; /* of each byte after gzip, in eighths of a bit */
} encoder;

static uint32_t cost_of(const encoder *self, const uint8_t *bytes, size_t count) {
    uint32_t cost = 0;
    for (size_t i = 0; i < count; i++) {
        cost += self->costs[bytes[i]];
    }
    return cost;
}

/* Packs a group's fields, in which a delta too large for `width` bits is all ones. `width` is 1, 2
 * or 4. */
KT_INLINE void pack_fields(const uint8_t *deltas, unsigned width, uint8_t *out) {
    const uint8_t sentinel = (uint8_t)((1U << width) - 1);
    uint8_t fields[KT_GROUP];
    for (size_t i = 0; i < KT_GROUP; i++) {
        fields[i] = deltas[i] < sentinel ? deltas[i] : sentinel;
    }
    for (size_t half = 0; half < 2; half++) {
        uint64_t x = 0;
        memcpy(&x, fields + 8 * half, sizeof x);
        /* Neighbours join until they fill a byte, in the order of kt_group_shift. */
        for (unsigned bits = width, step = 8; bits < 8; bits *= 2, step *= 2) {
            x = width == 1 ? x | x >> (step - bits) : x << bits | x >> step;
            x &= UINT64_MAX / (UINT64_MAX >> (64 - 2 * step)) * 0xff;
        }
        for (unsigned i = 0; i < width; i++) {
            out[half * width + i] = (uint8_t)(x >> 64 / width * i);
        }
    }
}

static bool all_zero(const uint8_t *bytes, size_t count) {
    static const uint8_t zeros[KT_MOST_BLOCK];
    return memcmp(bytes, zeros, count) == 0;
}

/* `costs` are those of the deltas as whole bytes. */
KT_INLINE uint32_t cost_of_group(const encoder *self, const uint8_t *deltas, const uint8_t *costs,
                                 unsigned width) {
    const uint8_t sentinel = (uint8_t)((1U << width % 8) - 1);
    uint8_t fields[KT_GROUP / 2];
    uint16_t cost = 0;
#pragma GCC unroll 1
    for (size_t i = 0; i < KT_GROUP; i++) {
        cost = (uint16_t)(cost + (costs[i] & -(deltas[i] >= sentinel)));
    }
    if (width < 8) {
        pack_fields(deltas, width, fields);
    }
    return cost + cost_of(self, fields, 2 * width % KT_GROUP);
}

KT_INLINE size_t write_group(const uint8_t *deltas, unsigned width, uint8_t *out) {
    if (width % 8 == 0) {
        memcpy(out, deltas, KT_GROUP);
        return 2 * (size_t)width;
    }
    size_t size = 2 * (size_t)width;
    pack_fields(deltas, width, out);
    for (size_t i = 0; i < KT_GROUP; i++) {
        out[size] = deltas[i];
        size += deltas[i] >= (1U << width) - 1;
    }
    return size;
}

/* `deltas` are padded with zeros to whole groups. `mode` is a constant at each call, so that each
 * width has code of its own. */
KT_INLINE size_t write_plane(const encoder *self, const uint8_t *deltas, size_t count,
                             kt_plane_mode mode, uint8_t *out) {
    const size_t groups = (count + KT_GROUP - 1) / KT_GROUP;
    size_t size = (groups + 3) / 4;
    memset(out, 0, size);
    for (size_t g = 0; g < groups; g++, deltas += KT_GROUP) {
        if (!kt_group_width(mode, 0) && all_zero(deltas, KT_GROUP)) {
            continue;
        }
        uint8_t costs[KT_GROUP];
        for (size_t i = 0; i < KT_GROUP; i++) {
            costs[i] = self->costs[deltas[i]];
        }
        unsigned best = 3;
        uint32_t least = UINT32_MAX;
#pragma GCC unroll 4
        for (unsigned header = 0; header < 4; header++) {
            const unsigned width = kt_group_width(mode, header);
            const uint32_t cost =
                width && !self->literal ? cost_of_group(self, deltas, costs, width) : UINT32_MAX;
            best = cost < least ? header : best;
            least = cost < least ? cost : least;
        }
        out[g / 4] |= (uint8_t)(best << g % 4 * 2);
#pragma GCC unroll 4
        for (unsigned header = 0; header < 4; header++) {
            size +=
                header == best ? write_group(deltas, kt_group_width(mode, header), out + size) : 0;
        }
    }
    return size;
}

/* Version 1: writes a plane in its cheapest mode. */
static size_t write_best_plane(const encoder *self, const uint8_t *deltas, size_t count,
                               kt_plane_mode *best, uint8_t *out) {
    if (all_zero(deltas, count)) {
        *best = KT_PLANE_ZERO;
        return 0;
    }
    *best = KT_PLANE_LITERAL;
    size_t size = count;
    uint32_t least = cost_of(self, memcpy(out, deltas, size), size);
    for (kt_plane_mode mode = KT_PLANE_NARROW; !self->literal && mode <= KT_PLANE_WIDE; mode++) {
        uint8_t trial[MOST_PLANE_BYTES];
        const size_t trial_size = mode == KT_PLANE_WIDE
                                      ? write_plane(self, deltas, count, KT_PLANE_WIDE, trial)
                                      : write_plane(self, deltas, count, KT_PLANE_NARROW, trial);
        const uint32_t cost = cost_of(self, trial, trial_size);
        if (cost < least) {
            *best = mode;
            least = cost;
            size = trial_size;
            memcpy(out, trial, size);
        }
    }
    return size;
}

/* Zigzag differences of all the bytes or shorts of two words at once. */
static uint32_t deltas_between(uint32_t last, uint32_t word, unsigned channel) {
    const unsigned bits = channel == KT_CHANNEL_BYTES ? 8 : 16;
    const uint32_t tops = channel == KT_CHANNEL_BYTES ? 0x80808080 : 0x80008000;
    const uint32_t deltas = ((word | tops) - (last & ~tops)) ^ ((word ^ ~last) & tops);
    return (deltas & ~tops) << 1 ^ ((deltas & tops) >> (bits - 1)) * ((1U << bits) - 1);
}

/* The first element is its own baseline. */
static uint32_t deltas_at(const encoder *self, size_t element, size_t c, unsigned channel) {
    const uint8_t *at = self->data + element * self->elements.stride + 4 * c;
    uint32_t last = 0;
    uint32_t word = 0;
    memcpy(&last, element ? at - self->elements.stride : at, 4);
    memcpy(&word, at, 4);
    return deltas_between(last, word, channel);
}

/* Version 1: takes deltas of shorts where those have fewer bits. XOR would gain nothing on keys. */
static void choose_channels(encoder *self) {
    for (size_t c = 0; c < self->elements.stride / 4; c++) {
        uint64_t bits[2] = {0};
        for (size_t i = 1; i < self->elements.count; i++) {
            for (unsigned channel = KT_CHANNEL_BYTES; channel <= KT_CHANNEL_SHORTS; channel++) {
                for (uint32_t rest = deltas_at(self, i, c, channel); rest; rest >>= 8) {
                    bits[channel] += 31U - (unsigned)__builtin_clz((rest & 0xff) << 1 | 1);
                }
            }
        }
        self->channels[c] =
            bits[KT_CHANNEL_SHORTS] < bits[KT_CHANNEL_BYTES] ? KT_CHANNEL_SHORTS : KT_CHANNEL_BYTES;
    }
}

/* Appends the block that begins with element `first`. */
static void write_block(const encoder *self, size_t first, kt_buffer *out) {
    const size_t stride = self->elements.stride;
    const size_t left = self->elements.count - first;
    const size_t count = left < kt_block_elements(stride) ? left : kt_block_elements(stride);
    const size_t modes_at = out->size;
    kt_buffer_extend(out, self->version ? stride / 4 : 0);
    for (size_t c = 0; c < stride / 4; c++) {
        uint8_t planes[4][KT_MOST_BLOCK] = {0};
        for (size_t i = 0; i < count; i++) {
            const uint32_t deltas = deltas_at(self, first + i, c, self->channels[c]);
            for (unsigned b = 0; b < 4; b++) {
                planes[b][i] = (uint8_t)(deltas >> 8 * b);
            }
        }
        unsigned modes = 0;
        for (unsigned b = 0; b < 4; b++) {
            uint8_t bytes[MOST_PLANE_BYTES];
            kt_plane_mode mode = KT_PLANE_VERSION_0;
            kt_buffer_append(out, bytes,
                             self->version
                                 ? write_best_plane(self, planes[b], count, &mode, bytes)
                                 : write_plane(self, planes[b], count, KT_PLANE_VERSION_0, bytes));
            modes |= (unsigned)mode << 2 * b;
        }
        if (self->version) {
            out->data[modes_at + c] = (char)modes;
        }
    }
}

/* Eight times the logarithm to base 2, to within one. `number` is not 0. */
static unsigned eighths_of_log2(uint64_t number) {
    const unsigned whole = 63U - (unsigned)__builtin_clzll(number);
    return 8 * whole + (unsigned)(number << 3 >> whole & 7);
}

/* Sets the costs from how often each byte occurs in the stream that the present costs give. */
static void learn_costs(encoder *self, kt_buffer *scratch) {
    /* More blocks would take time and change few choices. */
    enum { MOST_BLOCKS = 16 };
    const size_t block = kt_block_elements(self->elements.stride);
    const size_t step = block * (1 + self->elements.count / block / MOST_BLOCKS);
    for (size_t first = 0; first < self->elements.count; first += step) {
        write_block(self, first, scratch);
    }
    /* Each byte counts as seen half a time more, and no Huffman code is shorter than a bit. */
    uint32_t counts[256] = {0};
    for (size_t i = 0; i < scratch->size; i++) {
        counts[(uint8_t)scratch->data[i]]++;
    }
    const unsigned all = eighths_of_log2(2 * (uint64_t)scratch->size + 256);
    for (size_t byte = 0; byte < 256; byte++) {
        const unsigned cost = all - eighths_of_log2(2 * (uint64_t)counts[byte] + 1);
        self->costs[byte] = (uint8_t)(cost < 8 ? 8 : cost);
    }
    scratch->size = 0;
}

void kt_meshopt_encode(const uint8_t *data, kt_elements elements, unsigned version,
                       kt_packing packing, kt_buffer *out) {
    static const uint8_t zeros[32];
    const size_t stride = elements.stride;
    assert(kt_meshopt_takes_stride(stride) && elements.count && version <= 1 && !out->size);
    encoder self = {.data = data,
                    .elements = elements,
                    .version = version,
                    .literal = packing == KT_PACK_LITERAL};
    memset(self.costs, 64, sizeof self.costs);
    if (version) {
        choose_channels(&self);
    }
    if (packing == KT_PACK_ENTROPY) {
        learn_costs(&self, out);
    }
    kt_buffer_append(out, &(uint8_t){(uint8_t)(KT_STREAM_HEADER | version)}, 1);
    for (size_t first = 0; first < elements.count; first += kt_block_elements(stride)) {
        write_block(&self, first, out);
    }
    kt_buffer_append(out, zeros,
                     kt_padded_tail_size(stride, version) - kt_tail_size(stride, version));
    kt_buffer_append(out, data, stride);
    kt_buffer_append(out, self.channels, version ? stride / 4 : 0);
}
