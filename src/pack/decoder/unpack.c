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
#else
#define sqrt __builtin_sqrt
#endif

#ifndef TUNE
#define TUNE(i, x) (x)
#define TALLY(c, field, p)
#endif

enum { VERSION = 1, CHECKED_FROM = 5 };

/* A stream's load counts what decoding it makes, and so bounds both memory and time. */
enum { RECORD_LOAD = 16, FREE_LOAD = 1 << 20, LOAD_PER_BYTE = 64, MOST_LOAD = 1 << 27 };
enum { BYTES_PER_LOAD = 12 };

enum { ROTATION = 1, WEIGHTS = 3, PATH_COUNT = 5, CUBIC = 2 };
enum { SOURCE_CODED, SOURCE_REST, SOURCE_OWN, SOURCE_ANY, MOST_OWN = 16 };
enum { KEY_CODED, KEY_HELD, KEY_LOOPS, KEY_REGRIDS };
enum { MOST_ORIGIN = 1024, MOST_LEVEL = 79, MOST_SHARE = 32 };
enum { LINE_NEW, LINE_ALL, LINE_ENDS, LINE_FIRST, LINE_LISTED };

typedef enum field {
    CHANNELS,
    MOMENTS,
    RATE,
    TICK,
    ULPS,
    NEW_TARGET,
    SKIP,
    PATH,
    NODE,
    WIDTH,
    INTERPOLATION,
    SOURCE,
    BACK,
    TIMELINE,
    KEYS,
    GAP,
    FORM,
    PRECISION,
    ORIGIN,
    KEY,
    FIRST,
    LEVEL,
    FILTER,
    SHARE,
    DISTANCE,
    COLUMN,
    LAG,
    RESIDUAL,
    DIGITS,
    SAME,
    EXPONENT,
    MANTISSA,
    FIELD_COUNT
} field;

enum { SLOTS = 4, CONTEXTS = 16, NODES = 24, SIGN_NODE = 23, LENGTH_NODES = 16 };
enum { LOGIT_UNIT = 64, MOST_LOGIT = 12 * LOGIT_UNIT - 1 };

/* The weights of the three slopes before a key, in eighths. */
static const int8_t filters[][3] = {{0, 0, 0},   {3, 1, 0},   {4, 3, 0},    {6, 0, 0},
                                    {7, 2, -2},  {9, -3, 0},  {11, -2, -2}, {13, -6, 0},
                                    {15, -8, 0}, {20, -17, 5}};
enum { UNIT_FILTER = sizeof filters / sizeof *filters };

/* The code that stands for 1, by form. */
static const uint16_t units[] = {0, 0, 127, 255, 32767, 65535, 0};

typedef struct weight {
    int32_t logit;     /* in 65,536ths of a bit */
    int32_t certainty; /* how much it has seen, which slows its learning */
} weight;

/* One of a clip's distinct times. */
typedef struct moment {
    uint32_t bits;
    uint32_t tick;
    int16_t surprise; /* how much harder than usual columns have been to predict here */
    int16_t latest;   /* the same, for the last of them */
} moment;

typedef struct timeline {
    uint32_t count;
    uint32_t *moments;
    float *times;
} timeline;

/* How a column is predicted. */
typedef struct column {
    uint32_t level; /* 0 if it never changes; else a logarithm of its usual residual */
    uint32_t filter;
    int32_t share;     /* of the guide, in eighths; 0 if it has none */
    uint32_t distance; /* how many channels back the guide lies */
    uint32_t guide;
    uint32_t lag;
    uint32_t digits;
} column;

/* What the model knows of a channel beyond what callers see. */
typedef struct detail {
    uint32_t target;
    uint32_t source;
    uint32_t back;
    uint32_t timeline;
    uint32_t earlier; /* 1 + the coded channel of its target before it, or 0 */
    uint8_t *keys;
    column *columns; /* an encoder's choices */
} detail;

typedef struct target {
    uint32_t node;
    uint32_t path;
    uint32_t width;
    uint32_t latest; /* 1 + its latest channel, or 0 */
    uint32_t coded;  /* 1 + its latest coded channel, or 0 */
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
    int16_t precisions[PATH_COUNT];

    uint16_t chances[2 * MOST_LOGIT + 1];
    weight weights[FIELD_COUNT][SLOTS][CONTEXTS][NODES];
} coder;

/* ---- Arithmetic */

static int32_t signed_of(uint32_t x) {
    return x > INT32_MAX ? -(int32_t)~x - 1 : (int32_t)x;
}

static uint32_t magnitude_of(int32_t x) {
    return x < 0 ? 0 - (uint32_t)x : (uint32_t)x;
}

static int64_t clamp(int64_t x, int64_t low, int64_t high) {
    return x < low ? low : x > high ? high : x;
}

static uint32_t least(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

/* x / 2^shift, rounded down. */
static int64_t shift_down(int64_t x, unsigned shift) {
    return x < 0 ? ~(~x >> shift) : x >> shift;
}

/* 4 log2(x) for x of 1 to 2^53, rounded down: the inverse of kt_grid_density. */
static int logarithm(int64_t x) {
    union {
        double number;
        uint64_t bits;
    } as;
    as.number = (double)x;
    return (int)(as.bits >> 50) - 4 * 1023;
}

static unsigned bit_length(uint32_t x) {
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

/* By bytes, since a signalling NaN may not survive a floating-point register. */
static void copy(void *to, const void *from, size_t size) {
    for (size_t i = 0; i < size; i++) {
        ((uint8_t *)to)[i] = ((const uint8_t *)from)[i];
    }
}

static uint32_t load_bits(const float *number) {
    uint32_t bits = 0;
    copy(&bits, number, sizeof bits);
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

static void shift_byte(coder *c) {
    c->low = (uint32_t)(c->low << 8) | (c->next < c->end ? *c->next++ : 0U);
}

static void clear(void *block, size_t size) {
    for (size_t i = 0; i < size; i++) {
        ((uint8_t *)block)[i] = 0;
    }
}

/* Zeroed memory, which `spend` has paid for. An encoder has `given` there already. */
static void *take(coder *c, const void *given, size_t size) {
    uint8_t *block = c->memory;
    (void)given;
    clear(block, size);
    c->memory += (size + 7) / 8 * 8;
    return block;
}
#endif

static inline void narrow(coder *c, uint32_t start, uint32_t size) {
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
        TALLY(c, -1, 1.0 / (1 << part));
        narrow(c, bits * size, size);
        result = result << part | bits;
    }
    return result;
}

/* The weights of one number: for each of its contexts, a row with a weight for each node. */
typedef struct context {
    weight *rows[SLOTS];
} context;

static inline context context_of(coder *c, field kind, uint32_t a, uint32_t b, uint32_t d,
                                 uint32_t e) {
    const uint32_t values[SLOTS] = {a, b, d, e};
    context made;
    TALLY(c, (int)kind, 1);
    for (int slot = 0; slot < SLOTS; slot++) {
        made.rows[slot] = c->weights[kind][slot][least(values[slot], CONTEXTS - 1)];
    }
    return made;
}

/* Logistic regression, learning by Newton's steps. */
static bool code_bit(coder *c, const context *in, unsigned node, bool bit) {
    int32_t sum = 0;
    for (int slot = 0; slot < SLOTS; slot++) {
        sum += in->rows[slot][node].logit;
    }
    const int32_t chance =
        c->chances[clamp(shift_down(sum, 10), -MOST_LOGIT, MOST_LOGIT) + MOST_LOGIT];
    const uint32_t split = (c->range >> 16) * (uint32_t)chance;
    bit = ENCODING ? bit : c->low < split;
    TALLY(c, -1, (bit ? chance : 65536 - chance) / 65536.0);
    narrow(c, bit ? 0 : split, bit ? split : c->range - split);
    const int32_t error = ((bit ? 65536 : 0) - chance) * TUNE(0, 8) * 256;
    const int32_t news = chance * (65536 - chance) >> 20;
    for (int slot = 0; slot < SLOTS; slot++) {
        weight *w = &in->rows[slot][node];
        w->certainty = (int32_t)least((uint32_t)(w->certainty + news), TUNE(1, 256) * 1024);
        w->logit = (int32_t)clamp(w->logit + error / (w->certainty + TUNE(2, 16) * 256), -(1 << 20),
                                  1 << 20);
    }
    return bit;
}

static void start_model(coder *c) {
    for (int logit = 0; logit <= MOST_LOGIT; logit++) {
        const int odds = (LOGIT_UNIT + logit % LOGIT_UNIT) << logit / LOGIT_UNIT;
        const int against = 65536 * LOGIT_UNIT / (LOGIT_UNIT + odds);
        c->chances[MOST_LOGIT - logit] = (uint16_t)against;
        c->chances[MOST_LOGIT + logit] = (uint16_t)(65536 - against);
    }
    c->range = UINT32_MAX;
}

/* Its length in unary, and then its bits. */
static uint32_t code_gamma(coder *c, const context *in, uint32_t x) {
    const unsigned wanted = bit_length(x);
    unsigned length = 0;
    while (length < 32 && code_bit(c, in, least(length, LENGTH_NODES - 1), length < wanted)) {
        length++;
    }
    uint32_t result = length > 0;
    for (; length > 1 && result < 2; length--) {
        result = 2 * result +
                 code_bit(c, in, LENGTH_NODES + least(length - 2, 6), x >> (length - 2) & 1);
    }
    return length > 1 ? result << (length - 1) | code_raw(c, length - 1, x) : result;
}

/* Besides `a` and `b`, a field has its own last value as a context. */
static uint32_t code_number(coder *c, field kind, uint32_t a, uint32_t b, uint32_t x) {
    const context in = context_of(c, kind, 0, c->last[kind], a, b);
    return c->last[kind] = code_gamma(c, &in, x);
}

/* The difference from `expected`, modulo 2^32. */
static uint32_t code_near(coder *c, field kind, uint32_t a, uint32_t b, uint32_t expected,
                          uint32_t x) {
    const uint32_t ahead = x - expected;
    const uint32_t folded = code_number(c, kind, a, b, ahead << 1 ^ (0 - (ahead >> 31)));
    return expected + (folded >> 1 ^ (0 - (folded & 1)));
}

/* ---- Times */

static uint32_t bits_of_tick(uint32_t tick, uint32_t rate) {
    return bits_of((float)((double)tick / rate));
}

static bool code_moments(coder *c, uint32_t last_rate) {
    clip *own = &c->clip;
    own->moment_count = code_number(c, MOMENTS, 0, 0, own->moment_count);
    own->rate = code_near(c, RATE, 0, 0, last_rate, own->rate);
    if (!require(c, own->rate > 0) || !spend(c, own->moment_count)) {
        return false;
    }
    own->moments = take(c, own->moments, own->moment_count * sizeof *own->moments);
    uint32_t tick = 0;
    uint32_t step = 0;
    for (uint32_t i = 0; i < own->moment_count; i++) {
        moment *at = &own->moments[i];
        at->tick = code_near(c, TICK, least(i, 2), 0, tick + step, at->tick);
        step = i ? at->tick - tick : 0;
        tick = at->tick;
        at->bits = code_near(c, ULPS, bit_length(tick), 0, bits_of_tick(tick, own->rate), at->bits);
    }
    return true;
}

/* Makes timeline `number` at its first use. */
static bool make_timeline(coder *c, uint32_t number, timeline *line) {
    const uint32_t moments = c->clip.moment_count;
    const uint32_t counts[] = {0, moments, 2, 1};
    line->count = number < LINE_LISTED ? counts[number]
                                       : code_number(c, KEYS, bit_length(moments), 0, line->count);
    if (!require(c, line->count <= moments) || !spend(c, line->count)) {
        return false;
    }
    line->moments = take(c, line->moments, line->count * sizeof *line->moments);
    line->times = take(c, line->times, line->count * sizeof *line->times);
    uint32_t next = 0;
    for (uint32_t k = 0; k < line->count; k++) {
        const uint32_t left = line->count - k;
        const uint32_t spare = moments - next - left;
        uint32_t gap = number == LINE_ENDS && k ? spare : 0;
        if (number >= LINE_LISTED && spare) {
            const uint32_t pace =
                k ? 1 + (uint32_t)logarithm(1 + (int64_t)spare * 2 / left) / 2 : 0;
            gap = line->moments[k] - next;
            gap = left > 1 ? code_number(c, GAP, pace, 0, gap)
                           : spare - code_number(c, GAP, 0, 1, spare - gap);
        }
        if (!require(c, gap <= spare)) {
            return false;
        }
        next += gap;
        line->moments[k] = next;
        if (!ENCODING) {
            copy(&line->times[k], &c->clip.moments[next].bits, sizeof(float));
        }
        next++;
    }
    return true;
}

static const timeline *code_timeline(coder *c, detail *own, uint32_t before) {
    const uint32_t wanted = own->timeline == c->timeline_count ? LINE_NEW : own->timeline;
    const uint32_t number = code_number(c, TIMELINE, own->source, before, wanted);
    if (!require(c, number < c->timeline_count)) {
        return NULL;
    }
    own->timeline = number == LINE_NEW ? c->timeline_count++ : number;
    timeline *line = &c->clip.timelines[own->timeline];
    const uint32_t bit = number < LINE_LISTED ? 1U << number : 0;
    const bool made = number != LINE_NEW && (!bit || c->clip.timelines[0].count & bit);
    c->clip.timelines[0].count |= bit;
    return made || make_timeline(c, own->timeline, line) ? line : NULL;
}

/* ---- Columns */

/* A code as it would be at another precision. */
static int32_t code_at(const kt_grid_code *number, int precision) {
    if (number->precision == precision) {
        return number->code;
    }
    const double scaled =
        number->code * kt_grid_density(precision) / kt_grid_density(number->precision);
    return scaled > -1e9 && scaled < 1e9 ? (int32_t)scaled : 0;
}

/* One column of a channel, with what predicts it. */
typedef struct series {
    const kt_unpack_channel *channel;
    const timeline *line;
    moment *moments;
    uint32_t index;
    column how;
    const kt_unpack_channel *guide; /* NULL if it has none */
} series;

/* Where in the guide's arrays key `k` finds its like. A channel that loops is read round. */
static size_t guide_place(const series *s, uint32_t k) {
    const uint32_t period = s->guide->key_count - 1;
    const uint32_t lag = s->how.lag;
    const uint32_t key = k >= lag ? k - lag : s->guide == s->channel ? 0 : k + period - lag;
    return (size_t)least(key, period) * s->guide->key_floats + s->how.guide;
}

/* In eighths of a code. */
static int64_t guided(const series *s, uint32_t k) {
    return s->guide ? (int64_t)s->how.share * s->guide->codes[guide_place(s, k)].code : 0;
}

static uint32_t gap_before(const series *s, uint32_t k) {
    const uint32_t gap =
        s->moments[s->line->moments[k]].tick - s->moments[s->line->moments[k - 1]].tick;
    return (uint32_t)clamp(gap, 1, 1 << 16);
}

/* The last of a quaternion's four codes, given the others. */
static int64_t unit_rest(const kt_unpack_channel *channel, const kt_grid_code *last) {
    const double unit =
        units[channel->form] ? units[channel->form] : kt_grid_density(last->precision);
    double rest = unit * unit;
    for (int i = 1; i <= 3; i++) {
        rest -= (double)last[-i].code * last[-i].code;
    }
    return rest > 0 && rest < 1e18 ? (int64_t)(64 * sqrt(rest)) : 0;
}

/* What key `k` is predicted from, in eighths of a code. */
typedef struct history {
    int64_t base;
    int64_t steps[3]; /* the three slopes before it, times its own gap */
} history;

static history history_of(const series *s, uint32_t k) {
    const size_t stride = s->channel->key_floats;
    const kt_grid_code *codes = s->channel->codes + s->index;
    const int precision = codes[k * stride].precision;
    const int64_t gap = gap_before(s, k);
    int64_t later = 8 * (int64_t)code_at(&codes[(k - 1) * stride], precision) - guided(s, k - 1);
    history past = {later + guided(s, k), {0, 0, 0}};
    for (uint32_t i = 0; i < 3 && i + 2 <= k; i++) {
        const uint32_t j = k - 2 - i;
        const int64_t value = 8 * (int64_t)code_at(&codes[j * stride], precision) - guided(s, j);
        const int64_t span = gap_before(s, j + 1);
        past.steps[i] =
            span == gap ? later - value : (later - value) * clamp(gap, 0, TUNE(3, 3) * span) / span;
        later = value;
    }
    for (uint32_t i = k > 1 ? k - 1 : 3; i < 3; i++) {
        past.steps[i] = past.steps[i - 1];
    }
    return past;
}

/* In 64ths of a code. */
static inline int64_t predict(const series *s, uint32_t filter, const history *past, uint32_t k) {
    if (filter == UNIT_FILTER) {
        const int64_t rest = unit_rest(
            s->channel, &s->channel->codes[(size_t)k * s->channel->key_floats + s->index]);
        return past->base + past->steps[0] < 0 ? -rest : rest;
    }
    const int8_t *weights = filters[filter];
    return 8 * past->base + weights[0] * past->steps[0] + weights[1] * past->steps[1] +
           weights[2] * past->steps[2];
}

static uint32_t bucket(int x) {
    return (uint32_t)clamp(x + CONTEXTS / 2, 0, CONTEXTS - 1);
}

static void code_residuals(coder *c, const series *s, const uint8_t *keys, kt_grid_code *codes) {
    const size_t stride = s->channel->key_floats;
    const int64_t usual = (int64_t)kt_grid_density(2 * (int)s->how.level);
    int64_t recent = usual; /* both in 64ths of a code */
    uint32_t turn = 0;
    for (uint32_t k = 1; k < s->channel->key_count; k++) {
        int32_t *code = &codes[k * stride].code;
        if (keys[k] == KEY_HELD || keys[k] == KEY_LOOPS || !s->how.level) {
            *code = code_at(&codes[keys[k] == KEY_LOOPS ? 0 : (k - 1) * stride],
                            codes[k * stride].precision);
            continue;
        }
        const history past = history_of(s, k);
        const int64_t exact = predict(s, s->how.filter, &past, k);
        const int64_t nearest = shift_down(exact + 32, 6);
        const int fraction = (int)(exact - 64 * nearest);
        moment *at = &s->moments[s->line->moments[k]];
        const int expected =
            logarithm(TUNE(4, 4) + (TUNE(5, 5) * recent + (8 - TUNE(5, 5)) * usual) / 8);
        const int size = (int)clamp(
            expected + (at->surprise * TUNE(6, 4) / 16 + at->latest * TUNE(7, 2)) / 8, 8, 150);
        const unsigned shift = size < 32 ? 0 : (unsigned)(size - 28) / 4;
        const int64_t speed = past.steps[0] < 0 ? -past.steps[0] : past.steps[0];
        const uint32_t lean = (uint32_t)(fraction < 0 ? -fraction : fraction) / 9;
        const context in =
            context_of(c, RESIDUAL, (uint32_t)(size - 4 * (int)shift) / 2,
                       shift ? 15 : lean + 4 * (uint32_t)clamp((size - 16) / 4, 0, 2),
                       bucket((logarithm(1 + 8 * speed) - size) / 3), bucket(at->latest / 2));
        const int32_t residual = signed_of((uint32_t)*code - (uint32_t)nearest);
        uint32_t magnitude = magnitude_of(residual);
        magnitude = code_gamma(c, &in, magnitude >> shift) << shift;
        magnitude |= code_raw(c, shift, magnitude_of(residual));
        bool below = false;
        if (magnitude) {
            const context sign = context_of(
                c, RESIDUAL, turn, shift ? 8 : (uint32_t)(fraction + 32) / 8,
                (past.steps[0] > 0) + 2U * (past.steps[0] < 0) + 3 * least(magnitude - 1, 2), 0);
            below = code_bit(c, &sign, SIGN_NODE, residual < 0);
        }
        *code = signed_of((uint32_t)nearest + (below ? 0 - magnitude : magnitude));
        turn = turn % 3 * 3 + (magnitude ? 1U + below : 0);
        const int64_t miss = 64 * (int64_t)magnitude;
        recent += (miss - recent) * TUNE(8, 5) / 16;
        at->latest = (int16_t)clamp(
            logarithm(miss + 32) - logarithm((int64_t)kt_grid_density(expected) + 32), -12, 12);
        at->surprise = (int16_t)(at->surprise + (16 * at->latest - at->surprise) / TUNE(9, 6));
    }
}

/* The bits of a float that its code leaves open. */
static uint32_t code_float(coder *c, const series *s, uint32_t k, const kt_unpack_channel *like,
                           size_t place) {
    const size_t own = (size_t)k * s->channel->key_floats + s->index;
    const kt_grid_code *number = &s->channel->codes[own];
    const uint32_t bits = load_bits(&s->channel->values[own]);
    const uint32_t magnitude = magnitude_of(number->code);
    const uint32_t coarse = bits_of((float)(number->code / kt_grid_density(number->precision)));
    const unsigned length = bit_length(magnitude);
    if (magnitude && length >= s->how.digits) {
        return coarse;
    }
    const uint32_t other = like ? load_bits(&like->values[place]) : 0;
    if (!like || magnitude_of(like->codes[place].code) == magnitude) {
        const uint32_t guess = magnitude ? (other & INT32_MAX) | (coarse & 1U << 31) : other;
        if (code_number(c, SAME, !magnitude, !other, bits == guess)) {
            return guess;
        }
    }
    if (magnitude) {
        const unsigned unused = 24 - s->how.digits;
        return coarse + (code_raw(c, s->how.digits - length, (bits - coarse) >> unused) << unused);
    }
    const uint32_t sign = code_raw(c, 1, bits >> 31);
    const uint32_t exponent =
        code_near(c, EXPONENT, !(other << 1), 0, other >> 23 & 255, bits >> 23 & 255);
    const uint32_t mantissa =
        code_number(c, MANTISSA, !exponent, 0, (bits & 0x7fffff) != 0) ? code_raw(c, 23, bits) : 0;
    return sign << 31 | (exponent & 255) << 23 | mantissa;
}

static void code_floats(coder *c, series *s, const uint8_t *keys,
                        const kt_unpack_channel *earlier) {
    const size_t stride = s->channel->key_floats;
    float *values = (float *)s->channel->values + s->index;
    s->how.digits = 24 - code_number(c, DIGITS, 0, 0, 24 - s->how.digits);
    for (uint32_t k = 0; require(c, s->how.digits <= 24) && k < s->channel->key_count; k++) {
        uint32_t bits = 0;
        if (keys[k] == KEY_HELD || keys[k] == KEY_LOOPS) {
            bits = load_bits(&values[keys[k] == KEY_HELD ? (k - 1) * stride : 0]);
        } else if (!k) {
            bits = code_float(c, s, k, earlier, s->index);
        } else if (s->guide) {
            bits = code_float(c, s, k, s->guide, guide_place(s, k));
        } else {
            bits = code_float(c, s, k, s->channel, (k - 1) * stride + s->index);
        }
        if (!ENCODING) {
            copy(&values[k * stride], &bits, sizeof bits);
        }
    }
}

static bool code_guide(coder *c, series *s) {
    column *how = &s->how;
    how->share = signed_of(code_near(c, SHARE, s->index, 0, 0, (uint32_t)how->share));
    if (!how->share) {
        return true;
    }
    how->distance = code_number(c, DISTANCE, s->index, 0, how->distance);
    how->guide = code_near(c, COLUMN, s->index, !how->distance, s->index, how->guide);
    const bool itself = !how->distance && how->guide == s->index;
    how->lag = code_number(c, LAG, itself, 0, how->lag);
    if (!require(c, magnitude_of(how->share) <= MOST_SHARE && how->distance <= c->index)) {
        return false;
    }
    s->guide = s->channel - how->distance;
    return require(c, s->guide->codes && how->lag < s->guide->key_count &&
                          (how->distance ? how->guide < s->guide->key_floats
                                         : how->guide < s->index + (how->lag > 0)));
}

/* `earlier` is the target's last coded channel, if it has the same form. */
static bool code_column(coder *c, series *s, const detail *own, const kt_unpack_channel *earlier,
                        bool moves) {
    const kt_unpack_channel *channel = s->channel;
    kt_grid_code *codes = (kt_grid_code *)channel->codes + s->index;
    column *how = &s->how;
    const int32_t expected = earlier ? code_at(&earlier->codes[s->index], codes->precision) : 0;
    codes->code = signed_of(
        code_near(c, FIRST, 2 * channel->path + moves,
                  (earlier != NULL) + 2 * (s->index ? 1 + bit_length(c->last[FIRST]) / 2 : 0),
                  (uint32_t)expected, (uint32_t)codes->code));
    if (moves) {
        how->level = code_number(c, LEVEL, 3 * channel->path + least(s->index, 2), 0, how->level);
    }
    if (how->level) {
        how->filter =
            code_number(c, FILTER, how->level, bit_length(channel->key_count), how->filter);
        if (!require(c, how->level <= MOST_LEVEL &&
                            how->filter < (uint32_t)UNIT_FILTER + (s->index >= 3)) ||
            !code_guide(c, s)) {
            return false;
        }
    }
    code_residuals(c, s, own->keys, codes);
    if (channel->form == KT_UNPACK_FLOAT) {
        code_floats(c, s, own->keys, earlier);
    }
    return !c->status;
}

/* ---- Channels */

static bool turns_on_grid(const kt_unpack_channel *channel) {
    return channel->form == KT_UNPACK_GRID && channel->path == ROTATION;
}

static uint32_t column_count(const kt_unpack_channel *channel) {
    return turns_on_grid(channel) ? 3 : channel->key_floats;
}

/* `like` is the key whose grid is expected, or NULL. */
static void code_grid(coder *c, const kt_unpack_channel *channel, kt_grid_code *key,
                      const kt_grid_code *like) {
    const bool first = key == channel->codes;
    int16_t *last = &c->precisions[channel->path];
    for (uint32_t i = 0; i < column_count(channel); i++) {
        const int expected =
            !like ? *last : like[i].precision + (i ? *last - like[i - 1].precision : 0);
        const int32_t precision =
            signed_of(code_near(c, PRECISION, least(i, 2) + 3U * (like != NULL) + 6U * first,
                                channel->path + 5U * (channel->key_count > 2), (uint32_t)expected,
                                (uint32_t)key[i].precision));
        int32_t origin = like ? like[i].origin : 0;
        if (first && turns_on_grid(channel)) {
            origin = signed_of(
                code_near(c, ORIGIN, like != NULL, i, (uint32_t)origin, (uint32_t)key[i].origin));
        }
        if (require(c, magnitude_of(precision) <= KT_GRID_FINEST &&
                           magnitude_of(origin) <= MOST_ORIGIN)) {
            *last = key[i].precision = (int16_t)precision;
            key[i].origin = (int16_t)origin;
        }
    }
}

/* Codes the kind and the grid of each key. Returns whether any but the first has codes. */
static bool code_keys(coder *c, const kt_unpack_channel *channel, uint8_t *keys,
                      const kt_unpack_channel *earlier) {
    const size_t stride = channel->key_floats;
    const bool gridded = channel->form <= KT_UNPACK_FLOAT;
    kt_grid_code *key = (kt_grid_code *)channel->codes;
    uint32_t seen = 0;
    if (gridded) {
        code_grid(c, channel, key, earlier ? earlier->codes : NULL);
    }
    const bool plain = channel->key_count > 2 && code_number(c, KEY, 15, 15, !keys[0]);
    keys[0] = KEY_CODED;
    for (uint32_t k = 1; k < channel->key_count; k++) {
        const bool last = k + 1 == channel->key_count;
        const uint32_t kind =
            plain && !last ? KEY_CODED
                           : code_number(c, KEY, last ? 1 + least(k, 2) : 0, seen & 3, keys[k]);
        if (!require(c, kind < (uint32_t)KEY_REGRIDS + gridded)) {
            return false;
        }
        keys[k] = (uint8_t)kind;
        seen |= 1U << kind;
        key += stride;
        const kt_grid_code *like = kind == KEY_LOOPS ? channel->codes : key - stride;
        if (kind == KEY_REGRIDS) {
            code_grid(c, channel, key, like);
        } else if (!ENCODING) {
            copy(key, like, stride * sizeof *key);
        }
    }
    return seen & (1 << KEY_CODED | 1 << KEY_REGRIDS);
}

/* meshopt's quaternion filter, to the bit as its WebAssembly decoder has it. */
static void play_quaternion(const kt_grid_code *key, float *value) {
    const float one = (float)(key[3].code | 3);
    const float x = (float)key[0].code;
    const float y = (float)key[1].code;
    const float z = (float)key[2].code;
    const float rest = 2 * (one * one) - (x * x + (y * y + z * z));
    const float parts[4] = {(float)sqrt(rest > 0 ? rest : 0), x, y, z};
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
    if (channel->form == KT_UNPACK_QUATERNION) {
        play_quaternion(key, value);
    } else if (turns_on_grid(channel)) {
        double origin[3];
        double parameters[3];
        for (int i = 0; i < 3; i++) {
            origin[i] = key[i].origin / 64.0;
            parameters[i] = key[i].code / kt_grid_density(key[i].precision);
        }
        kt_grid_rotation(origin, parameters, value);
    } else {
        const int32_t unit = units[channel->form];
        for (uint32_t i = 0; i < channel->key_floats; i++) {
            value[i] = !unit ? (float)(key[i].code / kt_grid_density(key[i].precision))
                       : key[i].code < -unit ? -1
                                             : (float)key[i].code / (float)unit;
        }
    }
}

static bool code_values(coder *c, kt_unpack_channel *channel, detail *own, const timeline *line) {
    const size_t stride = channel->key_floats;
    const size_t count = channel->key_count * stride;
    channel->form = code_number(c, FORM, channel->path, 0, channel->form);
    const bool quaternions = turns_on_grid(channel) || channel->form == KT_UNPACK_QUATERNION;
    if (!require(c,
                 count && channel->form <= KT_UNPACK_QUATERNION && (!quaternions || stride == 4))) {
        return false;
    }
    float *values = take(c, channel->values, count * sizeof *values);
    channel->values = values;
    channel->codes = take(c, channel->codes, count * sizeof *channel->codes);
    own->keys = take(c, own->keys, channel->key_count);
    const kt_unpack_channel *earlier = own->earlier ? &c->channels[own->earlier - 1] : NULL;
    if (earlier && (earlier->form != channel->form || earlier->key_floats != stride)) {
        earlier = NULL;
    }
    const bool moves = code_keys(c, channel, own->keys, earlier);
    for (uint32_t i = 0; !c->status && i < column_count(channel); i++) {
        series s = {channel, line, c->clip.moments, i, {0, 0, 0, 0, 0, 0, 0}, NULL};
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
    uint8_t *values = take(c, NULL, channel->key_count * size);
    for (size_t k = 0; k < channel->key_count; k++) {
        copy(values + k * size, rest, size);
    }
    channel->values = (const float *)(void *)values;
    channel->form = KT_UNPACK_FLOAT;
    return true;
}

static bool code_repeat(coder *c, kt_unpack_channel *channel, detail *own) {
    own->back = code_number(c, BACK, own->source, channel->path, own->back);
    uint32_t found = own->source == SOURCE_OWN ? own->earlier : c->index - own->back;
    if (!require(c, own->back < (own->source == SOURCE_OWN ? MOST_OWN : c->index))) {
        return false;
    }
    for (uint32_t i = 0; own->source == SOURCE_OWN && found && i < own->back; i++) {
        found = c->details[found - 1].earlier;
    }
    const kt_unpack_channel *source = found ? &c->channels[found - 1] : NULL;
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
    const uint32_t before = c->index ? own[-1].target : 0;
    if (!code_number(c, NEW_TARGET, before + 1 == count, 0, own->target == count)) {
        const uint32_t skip =
            code_number(c, SKIP, 0, 0, count ? (own->target + count - before - 1) % count : 0);
        if (!require(c, skip < count)) {
            return NULL;
        }
        own->target = (before + 1 + skip) % count;
        return &c->targets[own->target];
    }
    own->target = c->target_count++;
    target *made = &c->targets[count];
    const target *last = count ? made - 1 : NULL;
    made->path = code_number(c, PATH, count > 1 ? last[-1].path : 0, 0, made->path);
    made->node =
        code_near(c, NODE, made->path, last ? last->path : 0, last ? last->node : 0, made->node);
    made->width = made->path < WEIGHTS ? 3 + (made->path == ROTATION)
                                       : code_number(c, WIDTH, 0, 0, made->width);
    if (require(c, made->path < PATH_COUNT && made->width && made->width <= MOST_LOAD) &&
        made->node != UINT32_MAX && made->node >= c->node_count) {
        c->status = KT_UNPACK_NO_NODE;
    }
    return c->status ? NULL : made;
}

static bool code_channel(coder *c) {
    kt_unpack_channel *channel = &c->channels[c->index];
    detail *own = &c->details[c->index];
    target *aim = code_target(c, own);
    if (!aim) {
        return false;
    }
    const detail *was = aim->latest ? &c->details[aim->latest - 1] : NULL;
    own->source =
        code_number(c, SOURCE, was ? 1 + was->source : 0,
                    aim->path + 5 * (c->index > 2 ? least(own[-3].source, 2) : 0), own->source);
    channel->interpolation =
        code_number(c, INTERPOLATION, was ? 1 + c->channels[aim->latest - 1].interpolation : 0,
                    own->source, channel->interpolation);
    if (!require(c, own->source <= SOURCE_ANY && channel->interpolation <= CUBIC)) {
        return false;
    }
    const timeline *line = code_timeline(c, own, was ? least(was->timeline, LINE_LISTED) : 0);
    channel->node = aim->node;
    channel->path = aim->path;
    channel->key_floats = aim->width * (channel->interpolation == CUBIC ? 3 : 1);
    if (!line || !spend(c, line->count * (channel->key_floats + (uint64_t)1))) {
        return false;
    }
    channel->key_count = line->count;
    channel->times = line->times;
    own->earlier = aim->coded;
    aim->latest = c->index + 1;
    if (own->source == SOURCE_CODED) {
        aim->coded = aim->latest;
        return code_values(c, channel, own, line);
    }
    return own->source == SOURCE_REST ? code_rest(c, channel) : code_repeat(c, channel, own);
}

/* An encoder has set `c->clip`. */
static bool code_clip(coder *c, uint32_t number, clip last) {
    clip *own = &c->clip;
    own->channel_count = code_near(c, CHANNELS, 0, 0, last.channel_count, own->channel_count);
    if (!require(c, own->channel_count <= c->channel_count - c->index) || !spend(c, RECORD_LOAD) ||
        !code_moments(c, last.rate)) {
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
    clear(memory, sizeof *c);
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
    start_model(c);
    for (int i = 0; i < 4; i++) {
        shift_byte(c);
    }
    for (uint32_t i = 0; i < head.clip_count && !c->status; i++) {
        code_clip(c, i, c->clip);
    }
    if (require(c, c->index == head.channel_count && !c->load)) {
        result->clip_count = head.clip_count;
        result->channel_count = head.channel_count;
        result->channels = c->channels;
    }
    return c->status;
}

#endif
