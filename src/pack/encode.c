/* Makes the choices that the stream leaves open, and runs the decoder's model over them. */
#include "pack/pack.h"

#include <stdlib.h>
#include <string.h>

#include "anim/times.h"
#include "base/quad.h"
#include "base/table.h"

#define KT_ENCODING
#include "pack/decoder/unpack.c" /* NOLINT(bugprone-suspicious-include) */

/* ---- Output */

static void carry(coder *c) {
    for (size_t i = c->out->size; c->low >> 32 && i-- > 0;) {
        if (++((uint8_t *)c->out->data)[i]) {
            break;
        }
    }
    c->low &= UINT32_MAX;
}

static void shift_byte(coder *c) {
    carry(c);
    kt_buffer_append(c->out, &(uint8_t){(uint8_t)(c->low >> 24)}, 1);
    c->low = c->low << 8 & UINT32_MAX;
}

static void write_count(kt_buffer *out, uint32_t count) {
    for (; count >= 128; count >>= 7) {
        kt_buffer_append(out, &(uint8_t){(uint8_t)(count | 128)}, 1);
    }
    kt_buffer_append(out, &(uint8_t){(uint8_t)count}, 1);
}

/* ---- Times */

/* Whether the times can share a sorted table, where equal numbers must have equal bits. */
static bool is_orderly(const kt_track *track) {
    bool orderly = true;
    for (uint32_t k = 0; k < track->count; k++) {
        const uint32_t bits = load_bits(&track->times[k]);
        orderly &= bits < 0x7f800000 && (!k || bits > load_bits(&track->times[k - 1]));
    }
    return orderly;
}

static uint32_t tick_of(uint32_t bits, uint32_t rate) {
    const double ticks = (double)(word){.bits = bits}.number * rate;
    return ticks >= 0 && ticks < 4e9 ? (uint32_t)(ticks + 0.5) : 0;
}

/* About the bits that the first of a clip's times take at a rate. */
static uint32_t rate_cost(const clip *own, uint32_t rate) {
    uint32_t cost = 0;
    uint32_t tick = 0;
    uint32_t step = 0;
    for (uint32_t i = 0; i < least(own->moment_count, 256); i++) {
        const uint32_t bits = own->moments[i].bits;
        const uint32_t next = tick_of(bits, rate);
        cost += bit_length(magnitude_of(signed_of(next - tick - step))) +
                bit_length(magnitude_of(signed_of(bits - bits_of_tick(next, rate))));
        step = next - tick;
        tick = next;
    }
    return cost;
}

/* The last rates are multiples of film's and television's, for clips that start between frames. */
static void choose_rate(clip *own, uint32_t last_rate) {
    const uint32_t rates[] = {last_rate, 24, 25, 30, 50, 60, 120, 1000, 1200, 4800, 120000};
    uint32_t best = UINT32_MAX;
    for (size_t i = !last_rate; i < sizeof rates / sizeof *rates; i++) {
        const uint32_t cost = rate_cost(own, rates[i]) + (i ? bit_length(rates[i]) : 0);
        if (cost < best) {
            best = cost;
            own->rate = rates[i];
        }
    }
    for (uint32_t i = 0; i < own->moment_count; i++) {
        own->moments[i].tick = tick_of(own->moments[i].bits, own->rate);
    }
}

/* Lists the clip's moments: those of its orderly timelines, sorted, and then each other one's.
 * `firsts` are the first tracks that have each timeline. */
static bool list_moments(kt_arena *arena, const kt_track *const *firsts, size_t count, clip *own,
                         timeline *lines) {
    kt_sample_times *runs = kt_alloc(arena, count, sizeof *runs);
    size_t run_count = 0;
    size_t odd_keys = 0;
    for (size_t i = 0; runs && i < count; i++) {
        if (!is_orderly(firsts[i])) {
            odd_keys += firsts[i]->count;
        } else if (firsts[i]->count) {
            runs[run_count++] = (kt_sample_times){firsts[i]->times, firsts[i]->count};
        }
    }
    kt_sample_times sorted = {NULL, 0};
    if (!runs || (run_count && !kt_sample_times_merge(arena, runs, run_count, &sorted))) {
        return false;
    }
    own->moments = kt_alloc_zeroed(arena, sorted.count + odd_keys, sizeof *own->moments);
    for (; own->moments && own->moment_count < sorted.count; own->moment_count++) {
        own->moments[own->moment_count].bits = load_bits(&sorted.times[own->moment_count]);
    }
    for (size_t i = 0; own->moments && i < count; i++) {
        const kt_track *track = firsts[i];
        const bool orderly = is_orderly(track);
        uint32_t *moments = kt_alloc(arena, track->count, sizeof *moments);
        if (!moments) {
            return false;
        }
        for (uint32_t k = 0; k < track->count; k++) {
            moments[k] = orderly ? (uint32_t)kt_sample_times_find(sorted, track->times[k])
                                 : own->moment_count++;
            own->moments[moments[k]].bits = load_bits(&track->times[k]);
        }
        lines[i] = (timeline){track->count, moments, NULL};
    }
    return own->moments != NULL;
}

static uint32_t standard_number(const clip *own, const timeline *line) {
    if (!line->count || line->moments[0]) {
        return LINE_NEW;
    }
    if (line->count == 2 && line->moments[1] + 1 == own->moment_count) {
        return LINE_ENDS;
    }
    return line->count == 1 ? LINE_FIRST : line->count == own->moment_count ? LINE_ALL : LINE_NEW;
}

static bool plan_times(kt_arena *arena, const kt_clip *source, clip *own, detail *details) {
    kt_table table = {.arena = arena};
    const kt_track **firsts = kt_alloc(arena, source->track_count, sizeof(const kt_track *));
    timeline *lines = kt_alloc(arena, source->track_count, sizeof *lines);
    uint32_t *numbers = kt_alloc(arena, source->track_count, sizeof *numbers);
    own->timelines = kt_alloc_zeroed(arena, LINE_LISTED + source->track_count, sizeof *lines);
    if (!firsts || !lines || !numbers || !own->timelines) {
        return false;
    }
    uint32_t count = 0;
    for (size_t t = 0; t < source->track_count; t++) {
        const kt_track *track = &source->tracks[t];
        const kt_table_key key = {{0}, track->times, track->count * sizeof(float)};
        firsts[count] = track;
        details[t].timeline = kt_table_number(&table, &key, count);
        count += details[t].timeline == count;
    }
    if (table.failed || !list_moments(arena, firsts, count, own, lines)) {
        return false;
    }
    for (uint32_t i = 0, listed = LINE_LISTED; i < count; i++) {
        const uint32_t standard = standard_number(own, &lines[i]);
        numbers[i] = standard == LINE_NEW ? listed++ : standard;
        own->timelines[numbers[i]] = lines[i];
    }
    for (size_t t = 0; t < source->track_count; t++) {
        details[t].timeline = numbers[details[t].timeline];
    }
    return true;
}

/* ---- Codes */

static const kt_storage storages[] = {KT_PACK_STORAGES};

static uint32_t form_of(kt_storage storage) {
    for (uint32_t form = 0; form <= KT_UNPACK_QUATERNION; form++) {
        if (storages[form] == storage) {
            return form;
        }
    }
    return KT_UNPACK_FLOAT;
}

static kt_grid_code stored_code(const kt_track *track, size_t i) {
    const uint8_t *bytes = track->stored;
    kt_grid_code number = {0, 0, 0};
    uint16_t half = 0;
    switch (track->storage) {
    case KT_STORAGE_GRID:
        memcpy(&number, bytes + i * sizeof number, sizeof number);
        break;
    case KT_STORAGE_SNORM8:
    case KT_STORAGE_UNORM8:
        number.code = bytes[i] - (track->storage == KT_STORAGE_SNORM8 ? (bytes[i] & 128) * 2 : 0);
        break;
    default:
        memcpy(&half, bytes + i * sizeof half, sizeof half);
        number.code = half - (track->storage == KT_STORAGE_UNORM16 ? 0 : (half & 32768) * 2);
    }
    return number;
}

/* Takes the track's own integers, if the stream can hold them and plays them as its values. */
static bool take_codes(const kt_track *track, kt_unpack_channel *channel, kt_grid_code *codes,
                       float *played) {
    const size_t stride = channel->key_floats;
    channel->form = form_of(track->storage);
    const bool quaternions = turns_on_grid(channel) || channel->form == KT_UNPACK_QUATERNION;
    bool fits = channel->form != KT_UNPACK_FLOAT && (!quaternions || stride == 4);
    for (size_t first = 0; fits && first < track->count * stride; first += stride) {
        for (size_t i = 0; i < column_count(channel); i++) {
            const kt_grid_code number = codes[first + i] = stored_code(track, first + i);
            fits &= abs(number.precision) <= KT_GRID_FINEST && abs(number.origin) <= MOST_ORIGIN &&
                    number.origin == (turns_on_grid(channel) ? codes[i].origin : 0);
        }
        if (fits) {
            play_key(channel, codes + first, played);
            fits = !memcmp(played, track->values + first, stride * sizeof *played);
        }
    }
    return fits;
}

/* What a column of floats needs, as powers of two. Only normal numbers count. */
typedef struct span {
    int top;    /* every magnitude is under this */
    int bottom; /* every value is a multiple of this */
    int digits; /* the most significant bits of any */
} span;

static span span_of(const float *values, size_t count, size_t stride) {
    span found = {-126, 127, 1};
    for (size_t k = 0; k < count; k++) {
        const uint32_t bits = load_bits(&values[k * stride]);
        const int exponent = (int)(bits >> 23 & 255) - 126;
        const int digits = 24 - __builtin_ctz(bits | 1U << 23);
        if (exponent > -126 && exponent < 129) {
            found.top = exponent > found.top ? exponent : found.top;
            found.bottom = exponent - digits < found.bottom ? exponent - digits : found.bottom;
            found.digits = digits > found.digits ? digits : found.digits;
        }
    }
    return found;
}

/* Puts each column of floats on the grid of its largest value's last digit. The four of a rotation
 * share one, so that the last can follow from the others. */
static void split_floats(kt_unpack_channel *channel, kt_grid_code *codes, column *columns) {
    const size_t stride = channel->key_floats;
    const size_t count = channel->key_count;
    const bool shared = channel->path == ROTATION && stride == 4;
    channel->form = KT_UNPACK_FLOAT;
    for (size_t i = 0; i < stride; i++) {
        const span needs = shared ? span_of(channel->values, 4 * count, 1)
                                  : span_of(channel->values + i, count, stride);
        const int step = (int)clamp(needs.top - needs.digits, -126, 127);
        const int16_t precision = (int16_t)(needs.bottom == 127 ? 0 : -4 * step);
        columns[i].digits = needs.bottom >= step ? 0 : (uint32_t)needs.digits;
        for (size_t k = 0; k < count; k++) {
            const float value = channel->values[k * stride + i];
            const int32_t code =
                isnormal(value) ? (int32_t)(value * kt_grid_density(precision)) : 0;
            codes[k * stride + i] = (kt_grid_code){code, precision, 0};
        }
    }
}

static bool same_keys(const kt_unpack_channel *channel, size_t a, size_t b) {
    const size_t stride = channel->key_floats;
    return !memcmp(channel->values + a * stride, channel->values + b * stride,
                   stride * sizeof(float)) &&
           !memcmp(channel->codes + a * stride, channel->codes + b * stride,
                   stride * sizeof(kt_grid_code));
}

/* Whether a key that repeats the one before would surprise the predictor. */
static bool stops_dead(const kt_unpack_channel *channel, const uint8_t *keys, uint32_t k) {
    const size_t stride = channel->key_floats;
    const kt_grid_code *key = channel->codes + (k - 1) * stride;
    int64_t speed = 0;
    for (size_t i = 0; k > 1 && i < stride; i++) {
        speed += llabs((int64_t)key[i].code - (key - stride)[i].code);
    }
    return channel->form == KT_UNPACK_FLOAT || keys[k - 1] == KEY_HELD || speed > TUNE(10, 6) ||
           channel->key_count == 2;
}

/* The first key's kind says whether any between the ends is more than coded. */
static void plan_keys(const kt_unpack_channel *channel, uint8_t *keys) {
    const size_t stride = channel->key_floats;
    bool special = false;
    keys[0] = KEY_CODED;
    for (uint32_t k = 1; k < channel->key_count; k++) {
        const kt_grid_code *key = channel->codes + k * stride;
        const bool last = k + 1 == channel->key_count;
        keys[k] = KEY_CODED;
        for (size_t i = 0; i < stride; i++) {
            keys[k] = key[i].precision != (key - stride)[i].precision ? KEY_REGRIDS : keys[k];
        }
        if (last && same_keys(channel, k, 0)) {
            keys[k] = KEY_LOOPS;
        } else if (same_keys(channel, k, k - 1) && stops_dead(channel, keys, k)) {
            keys[k] = KEY_HELD;
        }
        special |= !last && keys[k] != KEY_CODED;
    }
    keys[0] = special;
}

/* ---- Predictions */

typedef struct planner {
    coder *coder;
    const kt_pack_content *content;
    clip *clips;
    uint32_t *starts; /* each clip's first channel */
    /* By channel: for each column a row of `padded` residuals of unit length, or NULL. */
    float **shapes;
} planner;

static size_t padded(uint32_t count) {
    return ((size_t)count + 3) / 4 * 4;
}

static bool is_coded(const uint8_t *keys, uint32_t k) {
    return keys[k] == KEY_CODED || keys[k] == KEY_REGRIDS;
}

static int64_t miss_of(const series *s, uint32_t filter, const history *past, uint32_t k) {
    const kt_grid_code *number = &s->channel->codes[(size_t)k * s->channel->key_floats + s->index];
    return 64 * (int64_t)number->code - predict(s, filter, past, k);
}

/* Sets the best filter and its level, and returns its cost in quarters of a bit. */
static uint64_t choose_filter(series *s, const uint8_t *keys) {
    const kt_unpack_channel *channel = s->channel;
    const bool unit = channel->path == ROTATION && s->index == 3 && channel->key_floats == 4 &&
                      channel->form != KT_UNPACK_QUATERNION;
    const uint32_t filter_count = UNIT_FILTER + (uint32_t)(unit && !s->guide);
    uint64_t costs[UNIT_FILTER + 1] = {0};
    uint64_t count = 0;
    for (uint32_t k = 1; k < channel->key_count; k++) {
        if (is_coded(keys, k)) {
            const history past = history_of(s, k);
            for (uint32_t filter = 0; filter < filter_count; filter++) {
                costs[filter] +=
                    (uint64_t)logarithm(TUNE(11, 32) + llabs(miss_of(s, filter, &past, k)));
            }
            count++;
        }
    }
    s->how.filter = 0;
    for (uint32_t filter = 1; filter < filter_count; filter++) {
        s->how.filter = costs[filter] < costs[s->how.filter] ? filter : s->how.filter;
    }
    const int64_t mean =
        (int64_t)kt_grid_density((int)(costs[s->how.filter] / (count + !count)) + 1);
    s->how.level =
        (uint32_t)clamp(logarithm(clamp(mean - TUNE(12, 32), 1, INT64_MAX)) / 2, 1, MOST_LEVEL);
    return costs[s->how.filter];
}

static bool never_changes(const series *s, const uint8_t *keys) {
    const size_t stride = s->channel->key_floats;
    const kt_grid_code *codes = s->channel->codes + s->index;
    for (uint32_t k = 1; k < s->channel->key_count; k++) {
        const kt_grid_code *number = &codes[k * stride];
        if (is_coded(keys, k) && number->code != code_at(number - stride, number->precision)) {
            return false;
        }
    }
    return true;
}

/* Sets a row to the column's changes of slope, scaled to unit length. Its first number, which no
 * key needs, is that length. */
static void make_shape(const series *s, float *row) {
    double sum = 0;
    for (uint32_t k = 1; k < s->channel->key_count; k++) {
        const history past = history_of(s, k);
        row[k] = (float)miss_of(s, TUNE(13, 3), &past, k);
        sum += (double)row[k] * row[k];
    }
    const float scale = sum > 0 ? (float)(1 / sqrt(sum)) : 0;
    for (uint32_t k = 1; k < s->channel->key_count; k++) {
        row[k] *= scale;
    }
    row[0] = (float)sqrt(sum);
}

static float dot(const float *a, const float *b, size_t count) {
    kt_quad sum = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        sum += kt_quad_load(a + i) * kt_quad_load(b + i);
    }
    for (; i < count; i++) {
        sum[0] += a[i] * b[i];
    }
    return sum[0] + sum[1] + sum[2] + sum[3];
}

typedef struct lead {
    column how;
    float likeness;
} lead;

/* Keeps the column of `index` that is most like `row`, when that is `lag` keys behind it. */
static void scan_channel(const planner *p, const series *s, const float *row, uint32_t index,
                         uint32_t lag, lead *best) {
    const kt_unpack_channel *other = &p->coder->channels[index];
    const uint32_t count = s->channel->key_count;
    if (!p->shapes[index] || other->key_count != count) {
        return;
    }
    const uint32_t columns = other == s->channel ? s->index : column_count(other);
    for (uint32_t i = columns > 64 ? columns - 64 : 0; i < columns; i++) {
        const float *theirs = p->shapes[index] + i * padded(count);
        if (theirs[0] > 0) {
            const float likeness = dot(row + 1 + lag, theirs + 1, count - 1 - lag) +
                                   dot(row + 1, theirs + count - lag, lag);
            const float share = 8 * likeness * row[0] / theirs[0];
            if (fabsf(likeness) > best->likeness && fabsf(share) >= 0.5F &&
                fabsf(share) < (float)MOST_SHARE) {
                best->likeness = fabsf(likeness);
                best->how.share = (int32_t)(share + copysignf(0.5F, share));
                best->how.distance = (uint32_t)(s->channel - other);
                best->how.guide = i;
                best->how.lag = lag;
            }
        }
    }
}

/* The lag at which a channel best repeats itself around two of its keys, or 0. */
static uint32_t find_period(const kt_unpack_channel *channel) {
    enum { WINDOW = 6, SHORTEST = 4, LONGEST = 4096 };
    const size_t stride = channel->key_floats;
    const uint32_t count = channel->key_count;
    uint64_t best = UINT64_MAX;
    uint32_t period = 0;
    for (uint32_t lag = SHORTEST; count > 4 * WINDOW && lag < least(count * 2 / 3, LONGEST);
         lag++) {
        uint64_t apart = 0;
        for (uint32_t i = 0; i < WINDOW && apart < best; i++) {
            const kt_grid_code *key =
                channel->codes + (count - 1 - i * (count / 3 / WINDOW)) * stride;
            for (size_t j = 0; j < stride; j++) {
                apart += (uint64_t)llabs((int64_t)key[j].code - (key - lag * stride)[j].code);
            }
        }
        if (apart < best - best / 4) {
            best = apart;
            period = lag;
        }
    }
    return period;
}

static void try_guide(series *s, const uint8_t *keys, column how, uint64_t *cost) {
    series trial = *s;
    how.digits = s->how.digits;
    trial.how = how;
    trial.guide = s->channel - how.distance;
    const uint64_t price = (uint64_t)TUNE(14, 24) + TUNE(15, 6) * bit_length(how.distance) +
                           TUNE(16, 4) * bit_length(how.lag);
    const uint64_t found = how.share ? choose_filter(&trial, keys) + price : UINT64_MAX;
    if (found < *cost) {
        *cost = found;
        *s = trial;
    }
}

static void choose_column(const planner *p, series *s, uint32_t period) {
    const uint32_t index = (uint32_t)(s->channel - p->coder->channels);
    const detail *own = &p->coder->details[index];
    const uint32_t count = s->channel->key_count;
    if (never_changes(s, own->keys)) {
        return;
    }
    uint64_t cost = choose_filter(s, own->keys);
    if (!p->shapes[index]) {
        return;
    }
    const float *row = p->shapes[index] + s->index * padded(count);
    const uint32_t start = p->starts[s->channel->clip];
    lead near = {.likeness = TUNE(17, 50) / 100.0F};
    scan_channel(p, s, row, index, 0, &near);
    lead far = near;
    for (uint32_t i = index, seen = 0;
         i-- > start && seen < (uint32_t)TUNE(18, 32) && index - i < 512;) {
        if (p->coder->details[i].timeline == own->timeline && p->shapes[i]) {
            seen++;
            scan_channel(p, s, row, i, 0, &far);
            if (TUNE(19, 1) && own->keys[count - 1] == KEY_LOOPS) {
                scan_channel(p, s, row, i, count / 2, &far);
            }
        }
    }
    for (uint32_t i = own->earlier, seen = 0; i && seen < (uint32_t)TUNE(20, 16);
         i = p->coder->details[i - 1].earlier, seen++) {
        scan_channel(p, s, row, i - 1, 0, &far);
    }
    try_guide(s, own->keys, near.how, &cost);
    if (far.how.distance) {
        try_guide(s, own->keys, far.how, &cost);
    }
    if (period) {
        try_guide(s, own->keys, (column){.share = 8, .guide = s->index, .lag = period}, &cost);
    }
}

static series series_of(const planner *p, uint32_t index, uint32_t i) {
    const kt_unpack_channel *channel = &p->coder->channels[index];
    const detail *own = &p->coder->details[index];
    const clip *in = &p->clips[channel->clip];
    return (series){channel, &in->timelines[own->timeline], in->moments, i, own->columns[i], NULL};
}

static bool predict_channel(kt_job *job, void *shared, size_t index) {
    const planner *p = shared;
    const kt_unpack_channel *channel = &p->coder->channels[index];
    const detail *own = &p->coder->details[index];
    (void)job;
    const uint32_t period = own->source == SOURCE_CODED ? find_period(channel) : 0;
    for (uint32_t i = 0; own->source == SOURCE_CODED && i < column_count(channel); i++) {
        series s = series_of(p, (uint32_t)index, i);
        choose_column(p, &s, period);
        own->columns[i] = s.how;
    }
    return true;
}

/* ---- Channels */

static bool plan_values(kt_arena *arena, const planner *p, const kt_track *track, uint32_t index) {
    kt_unpack_channel *channel = &p->coder->channels[index];
    detail *own = &p->coder->details[index];
    const uint32_t count = channel->key_count;
    kt_grid_code *codes = kt_alloc_zeroed(arena, count, channel->key_floats * sizeof *codes);
    float *played = kt_alloc(arena, channel->key_floats, sizeof *played);
    own->columns = kt_alloc_zeroed(arena, channel->key_floats, sizeof *own->columns);
    own->keys = kt_alloc(arena, count, 1);
    if (!codes || !played || !own->columns || !own->keys) {
        return false;
    }
    channel->codes = codes;
    if (!take_codes(track, channel, codes, played)) {
        split_floats(channel, codes, own->columns);
    }
    plan_keys(channel, own->keys);
    if (count < 4) {
        return true;
    }
    p->shapes[index] = kt_alloc(arena, padded(count), channel->key_floats * sizeof(float));
    for (uint32_t i = 0; p->shapes[index] && i < column_count(channel); i++) {
        const series s = series_of(p, index, i);
        make_shape(&s, p->shapes[index] + i * padded(count));
    }
    return p->shapes[index] != NULL;
}

static bool rests(const coder *c, const kt_unpack_channel *channel) {
    const float *rest = rest_of(c, channel);
    for (size_t k = 0; rest && k < channel->key_count; k++) {
        if (memcmp(channel->values + k * channel->key_floats, rest,
                   channel->key_floats * sizeof *rest) != 0) {
            return false;
        }
    }
    return rest || !channel->key_count;
}

/* Finds an earlier channel with the same values, by preference one of the same target. */
static void plan_source(coder *c, kt_table *contents, uint32_t index, kt_storage storage) {
    kt_unpack_channel *channel = &c->channels[index];
    detail *own = &c->details[index];
    const kt_table_key key = {{channel->path, channel->key_floats, storage},
                              channel->values,
                              (size_t)channel->key_count * channel->key_floats * sizeof(float)};
    if (rests(c, channel)) {
        own->source = SOURCE_REST;
        return;
    }
    uint32_t found = own->earlier;
    for (; found && own->back < MOST_OWN; own->back++, found = c->details[found - 1].earlier) {
        const kt_unpack_channel *other = &c->channels[found - 1];
        if (other->key_count == channel->key_count && other->key_floats == channel->key_floats &&
            storages[other->form] == storage && !memcmp(other->values, key.bytes, key.size)) {
            own->source = SOURCE_OWN;
            return;
        }
    }
    const uint32_t first = kt_table_number(contents, &key, index);
    const bool worthwhile = channel->key_count > 2 || storage != KT_STORAGE_GRID;
    own->source = first < index && worthwhile ? SOURCE_ANY : SOURCE_CODED;
    own->back = index - first - 1;
}

static bool plan_channels(kt_arena *arena, planner *p) {
    coder *c = p->coder;
    kt_table targets = {.arena = arena};
    kt_table contents = {.arena = arena};
    uint32_t *coded = kt_alloc_zeroed(arena, c->channel_count, sizeof *coded);
    uint32_t target_count = 0;
    uint32_t index = 0;
    for (uint32_t i = 0; coded && i < p->content->clip_count; i++) {
        const kt_clip *source = &p->content->clips[i];
        p->starts[i] = index;
        p->clips[i].channel_count = (uint32_t)source->track_count;
        if (!plan_times(arena, source, &p->clips[i], c->details + index)) {
            return false;
        }
        choose_rate(&p->clips[i], i ? p->clips[i - 1].rate : 0);
        for (const kt_track *track = source->tracks; index < p->starts[i] + source->track_count;
             track++, index++) {
            detail *own = &c->details[index];
            const kt_table_key key = {{track->node, track->path, track->width}, "", 0};
            own->target = kt_table_number(&targets, &key, target_count);
            target_count += own->target == target_count;
            c->targets[own->target] = (target){track->node, track->path, track->width, 0, 0};
            c->channels[index] = (kt_unpack_channel){i,
                                                     track->node,
                                                     track->path,
                                                     track->interpolation,
                                                     track->count,
                                                     (uint32_t)kt_key_floats(track),
                                                     track->times,
                                                     track->values,
                                                     KT_UNPACK_FLOAT,
                                                     NULL};
            own->earlier = coded[own->target];
            plan_source(c, &contents, index, storages[form_of(track->storage)]);
            if (own->source == SOURCE_CODED) {
                coded[own->target] = index + 1;
                if (!plan_values(arena, p, track, index)) {
                    return false;
                }
            }
        }
    }
    return coded && !targets.failed && !contents.failed;
}

/* ---- The stream */

static bool too_much(const kt_job *job) {
    return kt_fail(job->error, KEYTRIM_ERROR_LIMIT,
                   "animations: too many keys to pack in one file");
}

static bool write_stream(kt_job *job, const planner *p, kt_buffer *out, uint64_t *clip_bytes) {
    coder *c = p->coder;
    start_model(c);
    c->load = MOST_LOAD - RECORD_LOAD * c->channel_count;
    for (uint32_t i = 0; i < p->content->clip_count; i++) {
        const size_t before = c->out->size;
        const clip last = c->clip;
        c->clip = p->clips[i];
        if (!code_clip(c, i, last)) {
            return too_much(job);
        }
        if (clip_bytes) {
            clip_bytes[i] = c->out->size - before;
        }
    }
    /* A decoder reads zeros past the end, so one more byte is enough. */
    c->low = (c->low + 0xffffff) & ~(uint64_t)0xffffff;
    shift_byte(c);

    const size_t start = out->size;
    const uint32_t load = MOST_LOAD - c->load;
    kt_buffer_append(out, (uint8_t[CHECKED_FROM]){VERSION}, CHECKED_FROM);
    write_count(out, (uint32_t)p->content->clip_count);
    write_count(out, c->channel_count);
    write_count(out, load);
    kt_buffer_append(out, c->out->data, c->out->size);
    /* Zeros, which gzip removes, vouch for a load that few bytes describe. */
    while (!out->failed && load > FREE_LOAD + LOAD_PER_BYTE * (uint64_t)(out->size - start)) {
        kt_buffer_append(out, "", 1);
    }
    if (out->failed || c->out->failed) {
        return kt_fail_memory(job->error);
    }
    uint8_t *stream = (uint8_t *)out->data + start;
    const uint32_t sum = checksum(stream, out->size - start);
    for (int i = 1; i < CHECKED_FROM; i++) {
        stream[i] = (uint8_t)(sum >> 8 * (i - 1));
    }
    return true;
}

static bool encode(kt_job *job, const kt_pack_content *content, kt_buffer *out,
                   uint64_t *clip_bytes) {
    kt_arena *arena = job->arena;
    size_t count = 0;
    uint64_t load = 0;
    for (size_t i = 0; i < content->clip_count; i++) {
        const kt_clip *source = &content->clips[i];
        count += source->track_count;
        for (size_t t = 0; t < source->track_count; t++) {
            load +=
                RECORD_LOAD + source->tracks[t].count * (uint64_t)kt_key_floats(&source->tracks[t]);
        }
    }
    if (load > MOST_LOAD) {
        return too_much(job);
    }
    kt_buffer bytes = {.arena = arena};
    coder *c = kt_alloc_zeroed(arena, 1, sizeof *c);
    planner p = {c, content, kt_alloc_zeroed(arena, content->clip_count, sizeof *p.clips),
                 kt_alloc(arena, content->clip_count, sizeof *p.starts),
                 kt_alloc_zeroed(arena, count, sizeof(float *))};
    if (!c || !p.clips || !p.starts || !p.shapes) {
        return kt_fail_memory(job->error);
    }
    c->out = &bytes;
    c->nodes = content->nodes;
    c->node_count = content->node_count;
    c->channel_count = (uint32_t)count;
    c->channels = kt_alloc(arena, count, sizeof *c->channels);
    c->details = kt_alloc_zeroed(arena, count, sizeof *c->details);
    c->targets = kt_alloc(arena, count, sizeof *c->targets);
    if (!c->channels || !c->details || !c->targets || !plan_channels(arena, &p)) {
        return kt_fail_memory(job->error);
    }
    return kt_job_run(job, count, predict_channel, &p) && write_stream(job, &p, out, clip_bytes);
}

bool kt_pack_encode(kt_job *job, const kt_pack_content *content, kt_buffer *out,
                    uint64_t *clip_bytes) {
    kt_arena scratch = kt_job_scratch(job);
    kt_job within = kt_job_within(job, &scratch, 0, 0);
    const bool done = encode(&within, content, out, clip_bytes);
    kt_arena_clear(&scratch);
    return done;
}
