/* The packed stream's model, in the order and the words of docs/packed-format.md. It is written
 * once for both directions: each field is `x = code_...(coder, x)`, which a decoder reads and an
 * encoder writes. keytrim's encoder defines KT_ENCODING and includes this file. */

/* A fused multiply-add rounds differently, and every platform must get the same floats. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off")
#elif defined(_MSC_VER) && !defined(__clang__)
#pragma fp_contract(off)
#else
#pragma STDC FP_CONTRACT OFF
#endif

#ifndef KT_ENCODING
#include "unpack.h"
#endif

#include <stdbool.h>

#if __STDC_HOSTED__
#include <math.h>
#include <string.h>
#else
#define memcpy __builtin_memcpy
#define memset __builtin_memset
#define sqrt __builtin_sqrt
#define sqrtf __builtin_sqrtf
#endif

/* A browser optimizes a function only between calls, so the decoder must not become one. */
#ifdef __GNUC__
#define NEVER_INLINE __attribute__((noinline))
#define ALWAYS_INLINE inline __attribute__((always_inline))
#else
#define NEVER_INLINE
#define ALWAYS_INLINE inline
#endif

enum { VERSION = 1, CHECKED_FROM = 5 };

/* A stream's load counts what decoding it makes, and so bounds both memory and time. */
enum { RECORD_LOAD = 16, FREE_LOAD = 1 << 20, LOAD_PER_BYTE = 64, MOST_LOAD = 1 << 27 };
enum { BYTES_PER_LOAD = 12 };

enum { ROTATION = 1, WEIGHTS = 3, PATH_COUNT = 5, CUBIC = 2 };
enum { SOURCE_CODED, SOURCE_REST, SOURCE_OWN, SOURCE_ANY };
enum { KEY_CODED, KEY_REGRIDS, KEY_HELD, KEY_LOOPS };
enum { LINE_NEW, LINE_ALL, LINE_ENDS, LINE_FIRST, LINE_LISTED };
enum { MOST_ORIGIN = 1024, MOST_LEVEL = 70, MOST_SHARE = 32, MOST_GAP = 4096, FLOAT_DIGITS = 24 };

/* clang-format off */
typedef enum field {
    CHANNELS, MOMENTS, RATE, TICK, ULPS,
    NEW, SKIP, PATH, NODE, WIDTH,
    SOURCE, BACK, INTERPOLATION, TIMELINE, KEYS, GAP,
    FORM, PRECISION, ORIGIN, DIGITS, SPECIAL, KIND,
    FIRST, LEVEL, FILTER, SHARE, DISTANCE, COLUMN, LAG, MISS, SIGN,
    SAME, EXPONENT,
    FIELD_COUNT
} field;
/* clang-format on */

enum { FAST_STEP = 4 * 8 * MOST_GAP }; /* four codes, in the unit of a slope times its reach */

enum { CONTEXTS = 16, RECALLS = 4, LENGTH_BITS = 24, MOST_SEEN = 64 };

/* The weights of the three slopes before a key, in eighths. */
static const int8_t filters[][3] = {{0, 0, 0},    {4, 0, -1},  {4, 3, 0},    {7, -1, 0}, {8, 1, -2},
                                    {11, -3, -1}, {13, -7, 1}, {19, -16, 5}, {8, 0, 0}};
enum { UNIT_FILTER = 8 }; /* gives only the sign of what a quaternion's length leaves */

/* The code that stands for 1, by form. */
static const uint16_t units[] = {0, 0, 127, 255, 32767, 65535, 0, 127, 255, 32767, 65535};

/* What is known of one bit. All zero is an even chance. */
typedef struct odds {
    int16_t lean; /* the chance of a 1, less a half, in 65,536ths */
    int16_t seen; /* how often it was coded, which slows its learning */
} odds;

/* One of a clip's distinct times. */
typedef struct moment {
    uint32_t bits;
    uint32_t tick;
    int32_t surprise; /* how much harder than expected columns have been to predict here */
} moment;

typedef struct timeline {
    uint32_t count;
    bool made; /* at its first use */
    uint32_t *moments;
    float *times;
} timeline;

/* How a column is predicted. */
typedef struct column {
    uint32_t level; /* 0 if it never changes; else a logarithm of its usual miss */
    uint32_t filter;
    int32_t share;     /* of its guide, in eighths; 0 if it has none */
    uint32_t distance; /* how many channels back the guide lies */
    uint32_t guide;    /* which column it is there */
    uint32_t lag;      /* in keys */
} column;

/* What the model knows of a channel beyond what callers see. */
typedef struct detail {
    uint32_t target;
    uint32_t source;
    uint32_t back;
    uint32_t timeline;
    uint32_t digits;
    bool special;    /* some key between its ends is more than coded */
    uint8_t *kinds;  /* of its keys */
    column *columns; /* an encoder's choices */
} detail;

typedef struct target {
    uint32_t node;
    uint32_t path;
    uint32_t width;
    uint32_t source;                  /* of its latest channel */
    const kt_unpack_channel *earlier; /* its latest coded channel, or NULL */
} target;

typedef struct clip {
    uint32_t channel_count;
    uint32_t rate;
    uint32_t moment_count;
    moment *moments;
    timeline *timelines; /* by number, from LINE_ALL */
} clip;

typedef struct coder {
    uint32_t range;
    uint64_t low; /* a decoder keeps the code's distance above it */
    const uint8_t *next;
    const uint8_t *end;
    struct kt_buffer *out;
    kt_unpack_status status;
    uint8_t *memory;
    uint32_t load; /* what is left of it */

    const kt_unpack_node *nodes;
    size_t node_count;
    kt_unpack_channel *channels;
    detail *details;
    target *targets;
    uint32_t channel_count;
    uint32_t target_count;
    uint32_t index; /* of the channel being coded */
    clip clip;
    uint32_t timeline_count;
    uint32_t last[FIELD_COUNT];
    int precision; /* the latest */

    /* For each field and context, a row: the bits of a number's length, then its second bit. */
    odds rows[FIELD_COUNT][CONTEXTS][RECALLS][2 * LENGTH_BITS];
} coder;

/* ---- Arithmetic */

static ALWAYS_INLINE int32_t signed_of(uint32_t x) {
    return x > INT32_MAX ? -(int32_t)~x - 1 : (int32_t)x;
}

static ALWAYS_INLINE uint32_t magnitude_of(int32_t x) {
    return x < 0 ? 0 - (uint32_t)x : (uint32_t)x;
}

static ALWAYS_INLINE int clamp(int x, int low, int high) {
    return x < low ? low : x > high ? high : x;
}

static ALWAYS_INLINE uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

/* 4 log2(x) for x of 1 to 2^53, rounded down: the inverse of kt_grid_density. */
static ALWAYS_INLINE int logarithm(int64_t x) {
    union {
        double number;
        uint64_t bits;
    } as;
    as.number = (double)x;
    return (int)(as.bits >> 50) - 4 * 1023;
}

static ALWAYS_INLINE unsigned bit_length(uint32_t x) {
    return (unsigned)logarithm(2 * (int64_t)x + 1) / 4;
}

typedef union word {
    float number;
    uint32_t bits;
} word;

static uint32_t bits_of(float number) {
    word as;
    as.number = number;
    return as.bits;
}

/* A signalling NaN may not survive a floating-point register. */
static uint32_t load_bits(const float *number) {
    uint32_t bits = 0;
    memcpy(&bits, number, sizeof bits);
    return bits;
}

static uint32_t checksum(const uint8_t *bytes, size_t size) {
    uint32_t hash = 2166136261U;
    for (size_t i = CHECKED_FROM; i < size; i++) {
        hash = (hash ^ bytes[i]) * 16777619U;
    }
    return hash;
}

/* ---- Bits and numbers */

static bool require(coder *c, bool condition) {
    if (!condition && !c->status) {
        c->status = KT_UNPACK_CORRUPT;
    }
    return !c->status;
}

static bool spend(coder *c, uint64_t load) {
    c->load -= require(c, load <= c->load) ? (uint32_t)load : 0;
    return !c->status;
}

#ifdef KT_ENCODING
enum { ENCODING = 1 };
static void shift_byte(coder *c);

static void *take(coder *c, const void *given, size_t size) {
    (void)c;
    (void)size;
    return (void *)given;
}
#else
enum { ENCODING = 0 };

static ALWAYS_INLINE void shift_byte(coder *c) {
    c->low = (uint32_t)(c->low << 8) | (c->next < c->end ? *c->next++ : 0U);
}

/* Zeroed memory, which `spend` has paid for. An encoder has `given` there already. */
static void *take(coder *c, const void *given, size_t size) {
    uint8_t *block = c->memory;
    (void)given;
    memset(block, 0, size);
    c->memory += (size + 7) / 8 * 8;
    return block;
}
#endif

static ALWAYS_INLINE void narrow(coder *c, uint32_t start, uint32_t size) {
    c->low = ENCODING ? c->low + start : c->low - start;
    for (c->range = size; c->range < 1U << 24; c->range <<= 8) {
        shift_byte(c);
    }
}

static uint32_t code_raw(coder *c, unsigned count, uint32_t x) {
    uint32_t result = 0;
    while (count) {
        const unsigned part = least(count, 12);
        const uint32_t size = c->range >> part;
        count -= part;
        const uint32_t bits =
            (ENCODING ? x >> count : (uint32_t)c->low / size) & ((1U << part) - 1);
        narrow(c, bits * size, size);
        result = result << part | bits;
    }
    return result;
}

static ALWAYS_INLINE bool code_bit(coder *c, odds *known, bool bit) {
    const int32_t chance = 32768 + known->lean;
    const uint32_t split = (c->range >> 16) * (uint32_t)chance;
    bit = ENCODING ? bit : c->low < split;
    /* Rounding toward zero keeps the chance off 0 and 1. */
    known->lean = (int16_t)(known->lean + (bit * 65536 - chance) / (known->seen + 2));
    known->seen = (int16_t)(known->seen + (known->seen < MOST_SEEN));
    narrow(c, bit ? 0 : split, bit ? split : c->range - split);
    return bit;
}

/* Its length in unary, and then its bits. */
static uint32_t code_gamma(coder *c, odds *row, uint32_t x) {
    const unsigned wanted = bit_length(x);
    unsigned length = 0;
    while (length < 32 && code_bit(c, &row[least(length, LENGTH_BITS - 1)], length < wanted)) {
        length++;
    }
    if (length < 2) {
        return length;
    }
    const unsigned rest = length - 2;
    const bool second =
        code_bit(c, &row[LENGTH_BITS + least(rest, LENGTH_BITS - 1)], x >> rest & 1);
    return (2U + second) << rest | (rest ? code_raw(c, rest, x) : 0);
}

/* Besides `a`, a field has its own last value as a context. */
static uint32_t code_number(coder *c, field kind, uint32_t a, uint32_t x) {
    odds *row = c->rows[kind][least(a, CONTEXTS - 1)][least(c->last[kind], RECALLS - 1)];
    return c->last[kind] = code_gamma(c, row, x);
}

/* The difference from `expected`, modulo 2^32. */
static uint32_t code_near(coder *c, field kind, uint32_t a, uint32_t expected, uint32_t x) {
    const uint32_t ahead = x - expected;
    const uint32_t folded = code_number(c, kind, a, ahead << 1 ^ (0 - (ahead >> 31)));
    return expected + (folded >> 1 ^ (0 - (folded & 1)));
}

/* The same for a signed number, whose magnitude is at most `most`. */
static int32_t code_signed(coder *c, field kind, uint32_t a, int32_t expected, int32_t x,
                           uint32_t most) {
    x = signed_of(code_near(c, kind, a, (uint32_t)expected, (uint32_t)x));
    return require(c, magnitude_of(x) <= most) ? x : 0;
}

/* ---- Times */

static uint32_t bits_of_tick(uint32_t tick, uint32_t rate) {
    return bits_of((float)((double)tick / rate));
}

static bool code_moments(coder *c, uint32_t last_rate) {
    clip *own = &c->clip;
    own->moment_count = code_number(c, MOMENTS, 0, own->moment_count);
    own->rate = code_near(c, RATE, 0, last_rate, own->rate);
    if (!require(c, own->rate > 0) || !spend(c, own->moment_count)) {
        return false;
    }
    own->moments = take(c, own->moments, own->moment_count * sizeof *own->moments);
    uint32_t tick = 0;
    uint32_t step = 0;
    for (uint32_t i = 0; i < own->moment_count; i++) {
        moment *at = &own->moments[i];
        at->tick = code_near(c, TICK, least(i, 2), tick + step, at->tick);
        step = at->tick - tick;
        tick = at->tick;
        at->bits = code_near(c, ULPS, bit_length(tick), bits_of_tick(tick, own->rate), at->bits);
    }
    return true;
}

static bool make_timeline(coder *c, uint32_t number, timeline *line) {
    const uint32_t moments = c->clip.moment_count;
    line->count = number == LINE_NEW   ? code_number(c, KEYS, bit_length(moments), line->count)
                  : number == LINE_ALL ? moments
                                       : LINE_LISTED - number;
    if (!require(c, line->count <= moments) || !spend(c, line->count)) {
        return false;
    }
    line->moments = take(c, line->moments, line->count * sizeof *line->moments);
    line->times = take(c, line->times, line->count * sizeof *line->times);
    uint32_t spare = moments - line->count; /* the moments that it has yet to skip */
    for (uint32_t k = 0, next = 0; k < line->count; k++, next++) {
        const uint32_t left = line->count - k;
        uint32_t gap = k && left == 1 ? spare : 0;
        if (number == LINE_NEW && spare) {
            const uint32_t wanted = line->moments[k] - next;
            gap = !k || left > 1
                      ? code_number(c, GAP, k ? 1 + bit_length(4 * spare / left) : 0, wanted)
                      : spare - code_number(c, GAP, 0, spare - wanted);
        }
        if (!require(c, gap <= spare)) {
            return false;
        }
        spare -= gap;
        line->moments[k] = next += gap;
        if (!ENCODING) {
            memcpy(&line->times[k], &c->clip.moments[next].bits, sizeof(float));
        }
    }
    return true;
}

static const timeline *code_timeline(coder *c, detail *own) {
    const uint32_t wanted = own->timeline == c->timeline_count ? LINE_NEW : own->timeline;
    const uint32_t number = code_number(c, TIMELINE, own->source, wanted);
    if (!require(c, number < c->timeline_count)) {
        return NULL;
    }
    own->timeline = number == LINE_NEW ? c->timeline_count++ : number;
    timeline *line = &c->clip.timelines[own->timeline];
    const bool ready = line->made || make_timeline(c, number, line);
    line->made = true;
    return ready ? line : NULL;
}

/* ---- Columns */

static ALWAYS_INLINE bool is_coded(uint32_t kind) {
    return kind < KEY_HELD;
}

/* A number of one precision as it would be at another. */
static int64_t rescale(int64_t x, int from, int to) {
    const double scaled = (double)x * kt_grid_density(to) / kt_grid_density(from);
    return scaled > -1e12 && scaled < 1e12 ? (int64_t)scaled : 0;
}

/* One column of a channel. */
typedef struct series {
    const kt_unpack_channel *channel;
    const uint8_t *kinds;
    const uint32_t *places; /* of its keys among the moments */
    moment *moments;
    uint32_t index;
    column how;
} series;

/* Where a column has been, less its guide's share. */
typedef struct trend {
    int64_t height;    /* of the latest key, in eighths of a code */
    int64_t slopes[3]; /* up to it, the latest first, in those for MOST_GAP ticks */
    uint32_t tick;     /* of the latest key */
    uint32_t gap;      /* from there to the next */
    uint32_t reach;    /* the part of that over which slopes are trusted */
} trend;

/* Where in its guide's arrays key `k` has its like. */
static ALWAYS_INLINE size_t guide_place(const series *s, uint32_t k) {
    const kt_unpack_channel *guide = s->channel - s->how.distance;
    return (size_t)least(k - least(k, s->how.lag), guide->key_count - 1) * guide->key_floats +
           s->how.guide;
}

static ALWAYS_INLINE int64_t guided(const series *s, uint32_t k) {
    const kt_unpack_channel *guide = s->channel - s->how.distance;
    return s->how.share ? (int64_t)s->how.share * guide->codes[guide_place(s, k)].code : 0;
}

static ALWAYS_INLINE trend start_trend(const series *s) {
    const trend made = {8 * (int64_t)s->channel->codes[s->index].code - guided(s, 0),
                        {0, 0, 0},
                        s->moments[s->places[0]].tick,
                        0,
                        0};
    return made;
}

/* Prepares to predict key `k`, which is `number`. */
static ALWAYS_INLINE void approach(trend *t, const series *s, uint32_t k,
                                   const kt_grid_code *number) {
    const uint32_t tick = s->moments[s->places[k]].tick;
    const uint32_t gap = least(tick - t->tick + (tick == t->tick), MOST_GAP);
    t->reach = least(gap, 3 * t->gap);
    t->gap = gap;
    t->tick = tick;
    if (s->kinds[k] == KEY_REGRIDS) {
        const int from = (number - s->channel->key_floats)->precision;
        t->height = rescale(t->height, from, number->precision);
        t->slopes[0] = t->slopes[1] = t->slopes[2] = rescale(t->slopes[0], from, number->precision);
    }
}

static ALWAYS_INLINE void advance(trend *t, uint32_t k, int64_t height) {
    /* Only a hostile stream rises so far that this wraps. */
    const int64_t rise = (int64_t)signed_of((uint32_t)(height - t->height)) * MOST_GAP;
    const int64_t slope = t->gap == 1 ? rise : rise / t->gap;
    t->slopes[2] = k > 1 ? t->slopes[1] : slope;
    t->slopes[1] = k > 1 ? t->slopes[0] : slope;
    t->slopes[0] = slope;
    t->height = height;
}

/* The magnitude of a quaternion's last code, given the others, in 64ths. */
static int64_t unit_rest(const kt_unpack_channel *channel, const kt_grid_code *last) {
    const double unit =
        units[channel->form] ? units[channel->form] : kt_grid_density(last->precision);
    double rest = unit * unit;
    for (int i = 1; i <= 3; i++) {
        rest -= (double)last[-i].code * last[-i].code;
    }
    return rest > 0 && rest < 1e18 ? (int64_t)(64 * sqrt(rest)) : 0;
}

/* In 64ths of a code. `lead` is the key's share of its guide. */
static ALWAYS_INLINE int64_t predict(const trend *t, const series *s, const kt_grid_code *number,
                                     int64_t lead) {
    const int8_t *weights = filters[s->how.filter];
    const int64_t slope =
        weights[0] * t->slopes[0] + weights[1] * t->slopes[1] + weights[2] * t->slopes[2];
    const int64_t guess = 8 * (t->height + lead) + slope * t->reach / MOST_GAP;
    return s->how.filter != UNIT_FILTER ? guess
                                        : (guess < 0 ? -1 : 1) * unit_rest(s->channel, number);
}

/* Codes a number that is expected to miss `guess` by about 2^(size / 4), both in 64ths. */
static ALWAYS_INLINE int32_t code_miss(coder *c, const trend *t, int64_t guess, uint32_t size,
                                       int32_t code) {
    const uint32_t nearest = (uint32_t)((uint64_t)(guess + 32) >> 6);
    const unsigned shift = size < 32 ? 0 : size / 4 - 7;
    const int64_t step = t->slopes[0] * t->reach;
    const bool fast = (step < 0 ? -step : step) >> shift >= FAST_STEP;
    const int32_t miss = signed_of((uint32_t)code - nearest);
    odds *row = c->rows[MISS][size / 2 - 2 * shift][(step != 0) + fast];
    uint32_t magnitude = code_gamma(c, row, magnitude_of(miss) >> shift) << shift;
    if (shift) {
        magnitude |= code_raw(c, shift, magnitude_of(miss));
    }
    row = c->rows[SIGN][c->last[SIGN]][(step > 0) + 2 * (step < 0)];
    const bool below = magnitude && code_bit(c, &row[(uint64_t)guess >> 5 & 1], miss < 0);
    c->last[SIGN] = (magnitude > 0) + (uint32_t)below;
    return signed_of(nearest + (below ? 0 - magnitude : magnitude));
}

static NEVER_INLINE void code_codes(coder *c, const series *s, kt_grid_code *first) {
    const size_t stride = s->channel->key_floats;
    const int64_t usual = (int64_t)kt_grid_density(2 * (int)s->how.level);
    int64_t recent = usual; /* both are misses, in 64ths of a code */
    kt_grid_code *number = first;
    trend t = start_trend(s);
    for (uint32_t k = 1; k < s->channel->key_count; k++) {
        const int64_t lead = guided(s, k);
        number += stride;
        approach(&t, s, k, number);
        if (s->how.level && is_coded(s->kinds[k])) {
            const int64_t guess = predict(&t, s, number, lead);
            int32_t *surprise = &s->moments[s->places[k]].surprise;
            const int expected = logarithm(8 + (recent + 3 * usual) / 4);
            const int32_t code = code_miss(
                c, &t, guess, (uint32_t)clamp(expected + *surprise / 16, 0, 148), number->code);
            if (!ENCODING) {
                number->code = code;
            }
            const int64_t off = 64 * (int64_t)number->code - guess;
            const int64_t miss = off < 0 ? -off : off;
            recent = (recent + miss) / 2;
            *surprise += 2 * clamp(logarithm(miss + 32) - expected, -12, 12) - *surprise / 8;
        } else if (!ENCODING) {
            number->code = (s->kinds[k] == KEY_LOOPS ? first : number - stride)->code;
        }
        advance(&t, k, 8 * (int64_t)number->code - lead);
    }
}

/* The bits of a float that its code leaves open. It may repeat number `place` of `like`. */
static uint32_t code_float(coder *c, const kt_grid_code *number, uint32_t digits,
                           const kt_unpack_channel *like, size_t place, uint32_t bits) {
    const uint32_t magnitude = magnitude_of(number->code);
    const uint32_t coarse = bits_of((float)(number->code / kt_grid_density(number->precision)));
    const unsigned length = bit_length(magnitude);
    if (magnitude && length >= digits) {
        return coarse;
    }
    const uint32_t other = like ? load_bits(&like->values[place]) : 0;
    const uint32_t guess = magnitude ? (other & INT32_MAX) | (coarse & 1U << 31) : other;
    if ((like ? magnitude_of(like->codes[place].code) : 0) == magnitude &&
        code_number(c, SAME, !magnitude + (uint32_t)!other, bits == guess)) {
        return guess;
    }
    if (magnitude) {
        const unsigned unused = FLOAT_DIGITS - digits;
        return coarse + (code_raw(c, digits - length, (bits - coarse) >> unused) << unused);
    }
    const uint32_t exponent =
        code_number(c, EXPONENT, !other, bits << 1 ? 1 + (bits >> 23 & 255) : 0);
    const uint32_t sign = code_raw(c, 1, bits >> 31) << 31;
    return exponent ? sign | ((exponent - 1) & 255) << 23 | code_raw(c, 23, bits) : sign;
}

static void code_floats(coder *c, const series *s, const detail *own,
                        const kt_unpack_channel *earlier) {
    const kt_unpack_channel *channel = s->channel;
    const size_t stride = channel->key_floats;
    float *values = (float *)channel->values;
    for (size_t k = 0, i = s->index; k < channel->key_count; k++, i += stride) {
        const kt_unpack_channel *like = !k ? earlier : channel - s->how.distance;
        const size_t place = !k ? i : s->how.share ? guide_place(s, (uint32_t)k) : i - stride;
        const uint32_t bits = own->kinds[k] == KEY_HELD ? load_bits(&values[i - stride])
                              : own->kinds[k] == KEY_LOOPS
                                  ? load_bits(&values[s->index])
                                  : code_float(c, &channel->codes[i], own->digits, like, place,
                                               load_bits(&values[i]));
        if (!ENCODING) {
            memcpy(&values[i], &bits, sizeof bits);
        }
    }
}

static bool code_prediction(coder *c, series *s) {
    column *how = &s->how;
    how->filter = code_number(c, FILTER, how->level, how->filter);
    how->share = code_signed(c, SHARE, s->index, 0, how->share, MOST_SHARE);
    if (how->share) {
        how->distance = code_number(c, DISTANCE, s->index, how->distance);
        how->guide = code_near(c, COLUMN, s->index + 4U * !how->distance, s->index, how->guide);
        how->lag = code_number(c, LAG, how->guide == s->index && !how->distance, how->lag);
    }
    if (!require(c, how->level <= MOST_LEVEL && how->distance <= c->index &&
                        how->filter < (uint32_t)UNIT_FILTER + (s->index == 3))) {
        return false;
    }
    const kt_unpack_channel *guide = s->channel - how->distance;
    const uint32_t known = how->distance ? guide->key_floats : s->index + (how->lag > 0);
    return require(c, !how->share || (guide->codes && how->guide < known));
}

/* `earlier` is the target's last coded channel, if its form and width are the same. */
static void code_column(coder *c, series *s, const detail *own, const kt_unpack_channel *earlier,
                        bool moves) {
    const kt_unpack_channel *channel = s->channel;
    kt_grid_code *first = (kt_grid_code *)channel->codes + s->index;
    const kt_grid_code *like = earlier ? &earlier->codes[s->index] : NULL;
    const int64_t expected = like ? rescale(like->code, like->precision, first->precision) : 0;
    const uint32_t code =
        code_near(c, FIRST, (like != NULL) + 2U * moves + 4 * least(channel->path, WEIGHTS),
                  (uint32_t)expected, (uint32_t)first->code);
    if (!ENCODING) {
        first->code = signed_of(code);
    }
    if (moves) {
        s->how.level = code_number(c, LEVEL, 3 * channel->path + least(s->index, 2), s->how.level);
    }
    if (s->how.level && !code_prediction(c, s)) {
        return;
    }
    if (!ENCODING || s->how.level) {
        code_codes(c, s, first);
    }
    if (channel->form == KT_UNPACK_FLOAT) {
        code_floats(c, s, own, earlier);
    }
}

/* ---- Channels */

static bool turns_on_grid(const kt_unpack_channel *channel) {
    return channel->form == KT_UNPACK_GRID && channel->path == ROTATION;
}

static uint32_t column_count(const kt_unpack_channel *channel) {
    return turns_on_grid(channel) ? 3 : channel->key_floats;
}

static void code_origin(coder *c, kt_grid_code *first, const kt_unpack_channel *earlier) {
    for (uint32_t i = 0; i < 3; i++) {
        const int32_t origin =
            code_signed(c, ORIGIN, earlier ? 3 : i, earlier ? earlier->codes[i].origin : 0,
                        first[i].origin, MOST_ORIGIN);
        if (!ENCODING) {
            first[i].origin = (int16_t)origin;
        }
    }
}

/* Codes the kind and the grid of each key. Returns whether any after the first has codes. */
static bool code_keys(coder *c, const kt_unpack_channel *channel, detail *own,
                      const kt_unpack_channel *earlier) {
    kt_grid_code *const first = (kt_grid_code *)channel->codes;
    own->special = channel->key_count > 2 && code_number(c, SPECIAL, 0, own->special);
    int precision = earlier ? earlier->codes->precision : c->precision;
    bool moves = false;
    for (uint32_t k = 0; k < channel->key_count; k++) {
        kt_grid_code *key = first + (size_t)k * channel->key_floats;
        const bool last = k + 1 == channel->key_count;
        const uint32_t kind = !k ? KEY_REGRIDS
                              : last || own->special
                                  ? code_number(c, KIND, last ? least(k, 2) : 0, own->kinds[k])
                                  : KEY_CODED;
        own->kinds[k] = (uint8_t)(require(c, kind <= KEY_LOOPS) ? kind : KEY_CODED);
        moves |= k && is_coded(kind);
        if (kind == KEY_REGRIDS) {
            precision =
                code_signed(c, PRECISION, k ? 15 : 2 * channel->path + (channel->key_count > 2),
                            precision, key->precision, KT_GRID_FINEST);
        } else if (kind == KEY_LOOPS) {
            precision = first->precision;
        }
        for (uint32_t i = 0; !ENCODING && i < column_count(channel); i++) {
            key[i].precision = (int16_t)precision;
            key[i].origin = first[i].origin;
        }
    }
    c->precision = precision;
    return moves;
}

/* meshopt's quaternion filter, to the bit as its WebAssembly decoder has it. */
static void play_quaternion(const kt_grid_code *key, float *value) {
    const float one = (float)(key[3].code | 3);
    const float x = (float)key[0].code;
    const float y = (float)key[1].code;
    const float z = (float)key[2].code;
    const float rest = 2 * (one * one) - (x * x + (y * y + z * z));
    const float parts[4] = {sqrtf(rest > 0 ? rest : 0), x, y, z};
    const float scale = 32767.0F / 1.41421354F / one;
    for (uint32_t i = 0; i < 4; i++) {
        /* Adding and taking away this much rounds to the nearest integer, ties to even. */
        const float raised = parts[i] * scale + 12582912.0F;
        const float rounded = raised - 12582912.0F;
        value[(i + (uint32_t)key[3].code) % 4] = rounded < -32767 ? -1 : rounded / 32767;
    }
}

/* The values of a key that is not stored as floats. */
static void play_key(const kt_unpack_channel *channel, const kt_grid_code *key, float *value) {
    const int32_t unit = units[channel->form];
    const double density = unit ? unit : kt_grid_density(key->precision);
    if (channel->form == KT_UNPACK_QUATERNION) {
        play_quaternion(key, value);
    } else if (turns_on_grid(channel)) {
        double origin[3];
        double parameters[3];
        for (int i = 0; i < 3; i++) {
            origin[i] = key[i].origin / 64.0;
            parameters[i] = key[i].code / density;
        }
        kt_grid_rotation(origin, parameters, value);
    } else {
        for (uint32_t i = 0; i < channel->key_floats; i++) {
            value[i] = unit && key[i].code < -unit ? -1 : (float)(key[i].code / density);
        }
    }
}

static bool code_values(coder *c, kt_unpack_channel *channel, detail *own, const timeline *line,
                        const kt_unpack_channel *earlier) {
    const size_t stride = channel->key_floats;
    const size_t count = channel->key_count * stride;
    channel->form = code_number(c, FORM, channel->path, channel->form);
    if (channel->form == KT_UNPACK_FLOAT) {
        own->digits = FLOAT_DIGITS - code_number(c, DIGITS, 0, FLOAT_DIGITS - own->digits);
    }
    const bool quaternions = turns_on_grid(channel) || channel->form == KT_UNPACK_QUATERNION;
    if (!require(c, count && channel->form < KT_UNPACK_FORM_COUNT && own->digits <= FLOAT_DIGITS &&
                        (!quaternions || stride == 4))) {
        return false;
    }
    float *values = take(c, channel->values, count * sizeof *values);
    channel->values = values;
    channel->codes = take(c, channel->codes, count * sizeof *channel->codes);
    own->kinds = take(c, own->kinds, channel->key_count);
    if (earlier && (earlier->form != channel->form || earlier->key_floats != stride)) {
        earlier = NULL;
    }
    if (turns_on_grid(channel)) {
        code_origin(c, (kt_grid_code *)channel->codes, earlier);
    }
    const bool moves = code_keys(c, channel, own, earlier);
    for (uint32_t i = 0; !c->status && i < column_count(channel); i++) {
        series s = {.channel = channel,
                    .kinds = own->kinds,
                    .places = line->moments,
                    .moments = c->clip.moments,
                    .index = i};
        if (ENCODING) {
            s.how = own->columns[i];
        }
        code_column(c, &s, own, earlier, moves);
    }
    for (size_t i = 0; !ENCODING && channel->form != KT_UNPACK_FLOAT && i < count; i += stride) {
        play_key(channel, channel->codes + i, values + i);
    }
    return !c->status;
}

static const float *rest_of(const coder *c, const kt_unpack_channel *channel) {
    if (channel->node == UINT32_MAX || channel->path >= WEIGHTS ||
        channel->interpolation == CUBIC) {
        return NULL;
    }
    const kt_unpack_node *node = &c->nodes[channel->node];
    return !channel->path              ? node->translation
           : channel->path == ROTATION ? node->rotation
                                       : node->scale;
}

static bool code_rest(coder *c, kt_unpack_channel *channel) {
    const size_t size = channel->key_floats * sizeof(float);
    const float *rest = rest_of(c, channel);
    if (!require(c, rest || !channel->key_count) || ENCODING) {
        return !c->status;
    }
    void *values = take(c, NULL, channel->key_count * size);
    for (size_t k = 0; k < channel->key_count; k++) {
        memcpy((uint8_t *)values + k * size, rest, size);
    }
    channel->values = values;
    channel->form = KT_UNPACK_FLOAT;
    return true;
}

static bool code_repeat(coder *c, kt_unpack_channel *channel, detail *own,
                        const kt_unpack_channel *source) {
    if (own->source == SOURCE_ANY) {
        own->back = code_number(c, BACK, 0, own->back);
        source = own->back < c->index ? channel - own->back - 1 : NULL;
    }
    if (!require(c, source && source->path == channel->path &&
                        source->key_count == channel->key_count &&
                        source->key_floats == channel->key_floats)) {
        return false;
    }
    channel->form = source->form;
    channel->values = source->values;
    channel->codes = source->codes;
    return true;
}

static target *code_target(coder *c, detail *own) {
    const uint32_t count = c->target_count;
    const uint32_t next = c->index ? own[-1].target + 1 : 0;
    if (!code_number(c, NEW, next == count, own->target == count)) {
        const uint32_t skip =
            code_number(c, SKIP, 0, count ? (own->target + count - next) % count : 0);
        own->target = require(c, skip < count) ? (next + skip) % count : 0;
        return c->status ? NULL : &c->targets[own->target];
    }
    own->target = c->target_count++;
    target *made = &c->targets[count];
    made->path = code_number(c, PATH, 0, made->path);
    made->node = code_near(c, NODE, made->path, count ? made[-1].node : 0, made->node);
    made->width = made->path < WEIGHTS ? 3U + (made->path == ROTATION)
                                       : code_number(c, WIDTH, 0, made->width);
    if (require(c, made->path < PATH_COUNT && made->width && made->width <= MOST_LOAD) &&
        made->node != UINT32_MAX && made->node >= c->node_count) {
        c->status = KT_UNPACK_NO_NODE;
    }
    return c->status ? NULL : made;
}

static NEVER_INLINE bool code_channel(coder *c) {
    kt_unpack_channel *channel = &c->channels[c->index];
    detail *own = &c->details[c->index];
    target *aim = code_target(c, own);
    if (!aim) {
        return false;
    }
    aim->source = own->source =
        code_number(c, SOURCE, 4 * least(aim->path, WEIGHTS) + aim->source, own->source);
    channel->interpolation = code_number(c, INTERPOLATION, own->source, channel->interpolation);
    channel->node = aim->node;
    channel->path = aim->path;
    channel->key_floats = aim->width * (channel->interpolation == CUBIC ? 3 : 1);
    const timeline *line = code_timeline(c, own);
    if (!require(c, line && own->source <= SOURCE_ANY && channel->interpolation <= CUBIC) ||
        !spend(c, line->count * (channel->key_floats + (uint64_t)1))) {
        return false;
    }
    channel->key_count = line->count;
    channel->times = line->times;
    const kt_unpack_channel *earlier = aim->earlier;
    if (own->source == SOURCE_CODED) {
        aim->earlier = channel;
        return code_values(c, channel, own, line, earlier);
    }
    return own->source == SOURCE_REST ? code_rest(c, channel)
                                      : code_repeat(c, channel, own, earlier);
}

/* An encoder has set `c->clip`. */
static bool code_clip(coder *c, uint32_t number, uint32_t last_count, uint32_t last_rate) {
    clip *own = &c->clip;
    own->channel_count = code_near(c, CHANNELS, 0, last_count, own->channel_count);
    if (!require(c, own->channel_count <= c->channel_count - c->index) || !spend(c, RECORD_LOAD) ||
        !code_moments(c, last_rate)) {
        return false;
    }
    own->timelines = take(c, own->timelines, (LINE_LISTED + own->channel_count) * sizeof(timeline));
    c->timeline_count = LINE_LISTED;
    for (uint32_t i = 0; i < own->channel_count; i++, c->index++) {
        c->channels[c->index].clip = number;
        if (!code_channel(c)) {
            return false;
        }
    }
    return true;
}

#ifndef KT_ENCODING

typedef struct header {
    uint32_t clip_count;
    uint32_t channel_count;
    uint32_t load;
    size_t size;
} header;

/* Past the stream's end it gives more than any count may be. */
static uint32_t read_count(const uint8_t *bytes, size_t size, size_t *at) {
    uint32_t count = 0;
    for (unsigned shift = 0; shift < 28 && *at < size; shift += 7) {
        const uint32_t byte = bytes[(*at)++];
        count |= (byte & 127) << shift;
        if (byte < 128) {
            return count;
        }
    }
    return UINT32_MAX;
}

static kt_unpack_status read_header(const uint8_t *bytes, size_t size, header *head) {
    uint32_t sum = 0;
    for (size_t i = 1; i < CHECKED_FROM && i < size; i++) {
        sum |= (uint32_t)bytes[i] << 8 * (i - 1);
    }
    if (size <= CHECKED_FROM || !bytes[0] || sum != checksum(bytes, size)) {
        return KT_UNPACK_CORRUPT;
    }
    if (bytes[0] > VERSION) {
        return KT_UNPACK_NEWER;
    }
    head->size = CHECKED_FROM;
    head->clip_count = read_count(bytes, size, &head->size);
    head->channel_count = read_count(bytes, size, &head->size);
    head->load = read_count(bytes, size, &head->size);
    const uint64_t records = (uint64_t)head->clip_count + head->channel_count;
    return head->load <= MOST_LOAD && head->load <= FREE_LOAD + LOAD_PER_BYTE * (uint64_t)size &&
                   records * RECORD_LOAD <= head->load
               ? KT_UNPACK_OK
               : KT_UNPACK_CORRUPT;
}

static size_t memory_of(const header *head) {
    return sizeof(coder) + 64 + (size_t)head->load * BYTES_PER_LOAD;
}

kt_unpack_status kt_unpack_size(const void *stream, size_t size, size_t *memory_size) {
    header head;
    const kt_unpack_status status = read_header(stream, size, &head);
    *memory_size = status ? 0 : memory_of(&head);
    return status;
}

kt_unpack_status kt_unpack(const void *stream, size_t size, const kt_unpack_node *nodes,
                           size_t node_count, void *memory, size_t memory_size,
                           kt_unpacked *result) {
    header head;
    const kt_unpack_status status = read_header(stream, size, &head);
    if (status || memory_size < memory_of(&head)) {
        return status ? status : KT_UNPACK_NO_ROOM;
    }
    coder *c = memory;
    memset(memory, 0, sizeof *c);
    c->memory = (uint8_t *)(c + 1);
    c->next = (const uint8_t *)stream + head.size;
    c->end = (const uint8_t *)stream + size;
    c->nodes = nodes;
    c->node_count = node_count;
    c->load = head.load - RECORD_LOAD * head.channel_count;
    c->channel_count = head.channel_count;
    c->channels = take(c, NULL, head.channel_count * sizeof *c->channels);
    c->details = take(c, NULL, head.channel_count * sizeof *c->details);
    c->targets = take(c, NULL, head.channel_count * sizeof *c->targets);
    c->range = UINT32_MAX;
    for (int i = 0; i < 4; i++) {
        shift_byte(c);
    }
    for (uint32_t i = 0; i < head.clip_count && !c->status; i++) {
        code_clip(c, i, c->clip.channel_count, c->clip.rate);
    }
    if (require(c, c->index == head.channel_count && !c->load)) {
        result->clip_count = head.clip_count;
        result->channel_count = head.channel_count;
        result->channels = c->channels;
    }
    return c->status;
}

#endif
