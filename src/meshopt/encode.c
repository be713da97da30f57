/* Encoding an attribute stream. Any width decodes, so each group takes the one that costs least
 * once gzip has given common bytes short codes. */
#include <string.h>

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

/* `width` is 1, 2 or 4, and a constant at each call, so that the loop unrolls. */
static inline size_t write_fields(const uint8_t *deltas, unsigned width, uint8_t *out) {
    const unsigned sentinel = (1U << width) - 1;
    uint8_t fields[KT_GROUP / 2] = {0};
    size_t size = width * KT_GROUP / 8;
#pragma GCC unroll 16
    for (unsigned i = 0; i < KT_GROUP; i++) {
        const uint8_t delta = deltas[i];
        const unsigned field = delta < sentinel ? delta : sentinel;
        fields[i * width / 8] |= (uint8_t)(field << kt_group_shift(width, i));
        out[size] = delta;
        size += delta >= sentinel;
    }
    memcpy(out, fields, width * KT_GROUP / 8);
    return size;
}

static size_t write_group(const uint8_t *deltas, unsigned width, uint8_t *out) {
    switch (width) {
    case 0:
        return 0;
    case 1:
        return write_fields(deltas, 1, out);
    case 2:
        return write_fields(deltas, 2, out);
    case 4:
        return write_fields(deltas, 4, out);
    default:
        memcpy(out, deltas, KT_GROUP);
        return KT_GROUP;
    }
}

static bool all_zero(const uint8_t *bytes, size_t count) {
    static const uint8_t zeros[KT_MOST_BLOCK];
    return memcmp(bytes, zeros, count) == 0;
}

/* `deltas` are padded with zeros to whole groups. */
static size_t write_plane(const encoder *self, const uint8_t *deltas, size_t count,
                          kt_plane_mode mode, uint8_t *out) {
    const size_t groups = (count + KT_GROUP - 1) / KT_GROUP;
    size_t size = (groups + 3) / 4;
    memset(out, 0, size);
    for (size_t g = 0; g < groups; g++, deltas += KT_GROUP) {
        unsigned best = self->literal && !all_zero(deltas, KT_GROUP) ? 3 : 0;
        uint32_t least = self->literal ? 0 : UINT32_MAX;
        for (unsigned header = 0; header < 4 && least; header++) {
            const unsigned width = kt_group_width(mode, header);
            const uint32_t cost =
                width ? cost_of(self, out + size, write_group(deltas, width, out + size))
                : all_zero(deltas, KT_GROUP) ? 0
                                             : UINT32_MAX;
            best = cost < least ? header : best;
            least = cost < least ? cost : least;
        }
        out[g / 4] |= (uint8_t)(best << g % 4 * 2);
        size += write_group(deltas, kt_group_width(mode, best), out + size);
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
        const size_t trial_size = write_plane(self, deltas, count, mode, trial);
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
    if (!kt_buffer_extend(out, self->version ? stride / 4 : 0)) {
        return;
    }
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
                             self->version ? write_best_plane(self, planes[b], count, &mode, bytes)
                                           : write_plane(self, planes[b], count, mode, bytes));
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
