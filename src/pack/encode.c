/* Makes the choices that the stream leaves open, and runs the decoder's model over them. */
#include "pack/pack.h"

#include <assert.h>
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
static void choose_rate(clip *own) {
    static const uint32_t rates[] = {30, 24, 25, 60, 50, 120, 1000, 1200, 4800, 120000};
    uint32_t best = UINT32_MAX;
    for (size_t i = 0; i < sizeof rates / sizeof *rates; i++) {
        const uint32_t cost = rate_cost(own, rates[i]) + bit_length(rates[i]);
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
static void list_moments(kt_arena *arena, const kt_track *const *firsts, size_t count, clip *own,
                         timeline *lines) {
    kt_sample_times *runs = kt_alloc(arena, count, sizeof *runs);
    size_t run_count = 0;
    size_t odd_keys = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_orderly(firsts[i])) {
            odd_keys += firsts[i]->count;
        } else if (firsts[i]->count) {
            runs[run_count++] = (kt_sample_times){firsts[i]->times, firsts[i]->count};
        }
    }
    kt_sample_times sorted = {NULL, 0};
    if (run_count) {
        kt_sample_times_merge(arena, runs, run_count, &sorted);
    }
    own->moments = kt_alloc_zeroed(arena, sorted.count + odd_keys, sizeof *own->moments);
    for (; own->moment_count < sorted.count; own->moment_count++) {
        own->moments[own->moment_count].bits = load_bits(&sorted.times[own->moment_count]);
    }
    for (size_t i = 0; i < count; i++) {
        const kt_track *track = firsts[i];
        const bool orderly = is_orderly(track);
        uint32_t *moments = kt_alloc(arena, track->count, sizeof *moments);
        for (uint32_t k = 0, next = 0; k < track->count; k++) {
            const bool follows = orderly && sorted.times[next] == track->times[k];
            moments[k] = follows   ? next
                         : orderly ? (uint32_t)kt_sample_times_find(sorted, track->times[k])
                                   : own->moment_count++;
            next = moments[k] + 1;
            own->moments[moments[k]].bits = load_bits(&track->times[k]);
        }
        lines[i] = (timeline){.count = track->count, .moments = moments};
    }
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

static void plan_times(kt_arena *arena, const kt_clip *source, clip *own, detail *details) {
    kt_table table = {.arena = arena};
    const kt_track **firsts = kt_alloc(arena, source->track_count, sizeof(const kt_track *));
    timeline *lines = kt_alloc(arena, source->track_count, sizeof *lines);
    uint32_t *numbers = kt_alloc(arena, source->track_count, sizeof *numbers);
    own->timelines = kt_alloc_zeroed(arena, LINE_LISTED + source->track_count, sizeof *lines);
    uint32_t count = 0;
    for (size_t t = 0; t < source->track_count; t++) {
        const kt_track *track = &source->tracks[t];
        const kt_table_key key = {{0}, track->times, track->count * sizeof(float)};
        firsts[count] = track;
        details[t].timeline = kt_table_number(&table, &key, count);
        count += details[t].timeline == count;
    }
    list_moments(arena, firsts, count, own, lines);
    for (uint32_t i = 0, listed = LINE_LISTED; i < count; i++) {
        const uint32_t standard = standard_number(own, &lines[i]);
        numbers[i] = standard == LINE_NEW ? listed++ : standard;
        own->timelines[numbers[i]] = lines[i];
    }
    for (size_t t = 0; t < source->track_count; t++) {
        details[t].timeline = numbers[details[t].timeline];
    }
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

/* The track's own integers, or NULL if it has floats. */
static const kt_grid_code *stored_codes(kt_arena *arena, const kt_track *track, uint32_t form) {
    if (form <= KT_UNPACK_FLOAT) {
        return form == KT_UNPACK_GRID ? track->stored : NULL;
    }
    const size_t count = track->count * kt_key_floats(track);
    const size_t size = kt_storage_size(track->storage);
    const int32_t sign =
        form == KT_UNPACK_UNORM8 || form == KT_UNPACK_UNORM16 ? 0 : 1 << (8 * size - 1);
    const uint8_t *bytes = track->stored;
    kt_grid_code *codes = kt_alloc(arena, count, sizeof *codes);
    for (size_t i = 0; i < count; i++, bytes += size) {
        const int32_t bits = size == 1 ? bytes[0] : bytes[0] | bytes[1] << 8;
        codes[i] = (kt_grid_code){bits - 2 * (bits & sign), 0, 0};
    }
    return codes;
}

/* Whether the stream can hold the channel's codes, and plays them as its values. */
static bool holds_codes(const kt_unpack_channel *channel, float *played) {
    const kt_grid_code *codes = channel->codes;
    const size_t stride = channel->key_floats;
    const bool quaternions = turns_on_grid(channel) || channel->form == KT_UNPACK_QUATERNION;
    bool fits = !quaternions || stride == 4;
    for (size_t first = 0; fits && first < channel->key_count * stride; first += stride) {
        for (size_t i = 0; i < column_count(channel); i++) {
            const kt_grid_code number = codes[first + i];
            fits &= number.precision == codes[first].precision &&
                    abs(number.precision) <= KT_GRID_FINEST && abs(number.origin) <= MOST_ORIGIN &&
                    number.origin == (turns_on_grid(channel) ? codes[i].origin : 0);
        }
        if (fits) {
            play_key(channel, codes + first, played);
            fits = !memcmp(played, channel->values + first, stride * sizeof *played);
        }
    }
    return fits;
}

/* Finds the integers that floats were made of, if they were. */
static bool find_parts(kt_unpack_channel *channel, kt_grid_code *codes) {
    const size_t count = (size_t)channel->key_count * channel->key_floats;
    for (uint32_t form = KT_UNPACK_127THS; form < KT_UNPACK_FORM_COUNT; form++) {
        const double unit = units[form];
        size_t i = 0;
        for (; i < count && fabsf(channel->values[i]) <= 1; i++) {
            const float value = channel->values[i];
            codes[i] = (kt_grid_code){(int32_t)(value * unit + copysign(0.5, value)), 0, 0};
            if (bits_of((float)(codes[i].code / unit)) != bits_of(value)) {
                break;
            }
        }
        if (i == count) {
            channel->form = form;
            return true;
        }
    }
    return false;
}

/* Puts floats on the grid of their largest one's last digit, and returns the most digits that any
 * has, or 0 if the grid holds them all. Only normal numbers count. */
static uint32_t split_floats(kt_unpack_channel *channel, kt_grid_code *codes) {
    const size_t count = (size_t)channel->key_count * channel->key_floats;
    int top = -126;   /* every magnitude is under 2^top */
    int bottom = 128; /* every value is a multiple of 2^bottom */
    int digits = 0;
    for (size_t i = 0; i < count; i++) {
        const uint32_t bits = load_bits(&channel->values[i]);
        const int exponent = (int)(bits >> 23 & 255) - 126;
        const int own = FLOAT_DIGITS - __builtin_ctz(bits | 1U << 23);
        if (exponent > -126 && exponent < 129) {
            top = exponent > top ? exponent : top;
            bottom = exponent - own < bottom ? exponent - own : bottom;
            digits = own > digits ? own : digits;
        }
    }
    const int step = digits ? (int)clamp(top - digits, -126, 127) : 0;
    for (size_t i = 0; i < count; i++) {
        const float value = channel->values[i];
        codes[i] =
            (kt_grid_code){isnormal(value) ? (int32_t)(value * kt_grid_density(-4 * step)) : 0,
                           (int16_t)(-4 * step), 0};
    }
    channel->form = KT_UNPACK_FLOAT;
    return bottom >= step ? 0 : (uint32_t)digits;
}

static bool same_keys(const kt_unpack_channel *channel, size_t a, size_t b) {
    const size_t stride = channel->key_floats;
    return !memcmp(channel->values + a * stride, channel->values + b * stride,
                   stride * sizeof(float)) &&
           !memcmp(channel->codes + a * stride, channel->codes + b * stride,
                   stride * sizeof(kt_grid_code));
}

/* On a coarse grid keys repeat by chance, and are cheaper predicted than marked. */
static void plan_keys(const kt_unpack_channel *channel, detail *own) {
    const size_t stride = channel->key_floats;
    for (uint32_t k = 1; k < channel->key_count; k++) {
        const kt_grid_code *key = channel->codes + k * stride;
        const bool last = k + 1 == channel->key_count;
        if (last && same_keys(channel, k, 0)) {
            own->kinds[k] = KEY_LOOPS;
        } else if (channel->form != KT_UNPACK_GRID && same_keys(channel, k, k - 1)) {
            own->kinds[k] = KEY_HELD;
        } else if (key->precision != (key - stride)->precision) {
            own->kinds[k] = KEY_REGRIDS;
        }
        own->special |= !last && own->kinds[k] != KEY_CODED;
    }
}

/* ---- Predictions */

/* How many channels before it a column's guide is sought in, and how many columns of each. */
enum { NEAR_CHANNELS = 16, NEAR_COLUMNS = 64 };

/* A guide that correlates less is not tried. */
#define LEAST_LIKENESS 0.5F

/* A long column is judged by so many of its keys. */
enum { JUDGED_KEYS = 1024 };

typedef struct planner {
    coder *coder;
    const kt_pack_content *content;
    clip *clips;
    uint32_t *starts; /* each clip's first channel */
    uint32_t *links;  /* by channel: 1 + the coded one before it with the same timeline, or 0 */
    /* By channel, NULL or a row for each column: what a plain filter misses at each judged key,
     * scaled to unit length. In place of the first key, which is never missed, is that length. */
    float **shapes;
    uint32_t batch_count; /* of channels whose values are worth a thread */
} planner;

static uint32_t judged_keys(const kt_unpack_channel *channel) {
    return least(channel->key_count, JUDGED_KEYS);
}

/* About 4 log2(x), for each lane. */
static kt_quad_bits logarithms(kt_quad x) {
    return ((kt_quad_bits)x >> 21) - 4 * 127;
}

/* Sets the best filter and its level, and returns its cost in quarters of a bit. If `shape` is not
 * NULL, it gets what a plain filter misses. */
static uint32_t choose_filter(series *s, float *shape) {
    enum { PLAIN_FILTER = 3, FLOOR = 32 };
    const kt_unpack_channel *channel = s->channel;
    const bool unit = channel->path == ROTATION && s->index == 3 && channel->key_floats == 4 &&
                      channel->form != KT_UNPACK_QUATERNION;
    kt_quad weights[2][3];
    for (int filter = 0; filter < UNIT_FILTER; filter++) {
        for (int i = 0; i < 3; i++) {
            weights[filter / 4][i][filter % 4] = filters[filter][i];
        }
    }
    const kt_grid_code *number = channel->codes + s->index;
    kt_quad_bits costs[2] = {{0}};
    uint32_t best = unit ? 0 : UINT32_MAX;
    uint32_t count = 0;
    trend t = start_trend(s);
    s->how.filter = UNIT_FILTER;
    for (uint32_t k = 1; k < judged_keys(channel); k++) {
        number += channel->key_floats;
        approach(&t, s, k, number);
        const int64_t lead = guided(s, k);
        const int64_t height = 8 * (int64_t)number->code - lead;
        const float reach = (float)t.reach / (float)MOST_GAP;
        for (int half = 0; is_coded(s->kinds[k]) && half < 2; half++) {
            const kt_quad slopes = weights[half][0] * (float)t.slopes[0] +
                                   weights[half][1] * (float)t.slopes[1] +
                                   weights[half][2] * (float)t.slopes[2];
            const kt_quad misses = (float)(8 * (height - t.height)) - slopes * reach;
            costs[half] += logarithms((float)FLOOR + kt_quad_abs(misses));
            if (shape && !half) {
                shape[k] = misses[PLAIN_FILTER];
            }
        }
        if (unit && is_coded(s->kinds[k])) {
            best += (uint32_t)logarithm(
                FLOOR + llabs(64 * (int64_t)number->code - predict(&t, s, number, lead)));
        }
        count += is_coded(s->kinds[k]);
        advance(&t, k, height);
    }
    for (uint32_t filter = 0; filter < UNIT_FILTER; filter++) {
        const uint32_t cost = (uint32_t)costs[filter / 4][filter % 4];
        s->how.filter = cost < best ? filter : s->how.filter;
        best = least(best, cost);
    }
    const int64_t mean = (int64_t)kt_grid_density((int)(best / (count + !count)) + 1);
    s->how.level =
        (uint32_t)clamp(logarithm(mean > FLOOR ? mean - FLOOR / 2 : FLOOR / 2) / 2, 1, MOST_LEVEL);
    return best;
}

static bool never_changes(const series *s) {
    const size_t stride = s->channel->key_floats;
    const kt_grid_code *codes = s->channel->codes + s->index;
    for (uint32_t k = 1; k < s->channel->key_count; k++) {
        if (is_coded(s->kinds[k]) && codes[k * stride].code != codes[(k - 1) * stride].code) {
            return false;
        }
    }
    return true;
}

static float dot(const float *a, const float *b, size_t count) {
    kt_quad sum = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        sum += kt_quad_load(a + i) * kt_quad_load(b + i);
    }
    float rest = 0;
    for (; i < count; i++) {
        rest += a[i] * b[i];
    }
    return sum[0] + sum[1] + sum[2] + sum[3] + rest;
}

static void scale_shape(float *row, uint32_t count) {
    row[0] = sqrtf(dot(row + 1, row + 1, count - 1));
    const float scale = row[0] > 0 ? 1 / row[0] : 0;
    for (uint32_t k = 1; k < count; k++) {
        row[k] *= scale;
    }
}

typedef struct lead {
    column how;
    float likeness;
} lead;

/* Keeps the column of channel `index` whose shape is most like `row`. */
static void scan_channel(const planner *p, const series *s, const float *row, uint32_t index,
                         lead *best) {
    const kt_unpack_channel *other = &p->coder->channels[index];
    const uint32_t count = judged_keys(other);
    const uint32_t columns = other == s->channel ? s->index : column_count(other);
    for (uint32_t i = columns - least(columns, NEAR_COLUMNS); i < columns; i++) {
        const float *theirs = p->shapes[index] + (size_t)i * count;
        const float likeness = theirs[0] > 0 ? dot(row + 1, theirs + 1, count - 1) : 0;
        const float share =
            fabsf(likeness) > best->likeness ? 8 * likeness * row[0] / theirs[0] : 0;
        if (fabsf(share) >= 0.5F && fabsf(share) < (float)MOST_SHARE) {
            *best = (lead){{.share = (int32_t)(share + copysignf(0.5F, share)),
                            .distance = (uint32_t)(s->channel - other),
                            .guide = i},
                           fabsf(likeness)};
        }
    }
}

/* The lag at which a few of a channel's keys best repeat earlier ones, or 0 if none is close. */
static uint32_t find_period(const kt_unpack_channel *channel) {
    enum { PROBES = 6, SHORTEST = 4 };
    const size_t stride = channel->key_floats;
    const uint32_t count = judged_keys(channel);
    const uint32_t longest = count * 2 / 3;
    uint64_t best = UINT64_MAX;
    uint32_t period = 0;
    for (uint32_t lag = 1; count > 4 * PROBES && lag < longest;
         lag += lag == 1 ? SHORTEST - 1 : 1) {
        uint64_t apart = 0;
        for (uint32_t i = 0; i < PROBES && apart < best; i++) {
            const kt_grid_code *key =
                channel->codes + (count - 1 - i * (count / 3 / PROBES)) * stride;
            for (size_t j = 0; j < stride; j++) {
                apart += (uint64_t)llabs((int64_t)key[j].code - (key - lag * stride)[j].code);
            }
        }
        if (apart < best - best / 4) {
            best = apart;
            period = lag > 1 ? lag : 0;
        }
    }
    return period;
}

/* The first key at which a column changes, or the last that is judged. */
static uint32_t onset_of(const kt_unpack_channel *channel, uint32_t index) {
    const kt_grid_code *codes = channel->codes + index;
    uint32_t k = 0;
    while (k + 1 < judged_keys(channel) &&
           codes[(size_t)k * channel->key_floats].code == codes->code) {
        k++;
    }
    return k;
}

/* The column before, if this one sets out as it did but later, as morph targets do in a wave. */
static column find_echo(const series *s) {
    const kt_unpack_channel *channel = s->channel;
    if (!s->index || channel->path != WEIGHTS) {
        return (column){0};
    }
    const uint32_t own = onset_of(channel, s->index);
    const uint32_t other = onset_of(channel, s->index - 1);
    const kt_grid_code *codes = channel->codes + s->index;
    const bool echoes = own > other && codes[(size_t)own * channel->key_floats].code ==
                                           (codes - 1)[(size_t)other * channel->key_floats].code;
    return (column){.share = echoes ? 8 : 0, .guide = s->index - 1, .lag = own - other};
}

static void try_guide(series *s, column how, uint32_t *cost) {
    /* In quarters of a bit. */
    const uint32_t price = 24 + 4 * bit_length(how.distance | how.lag);
    series trial = *s;
    trial.how = how;
    const uint32_t found = how.share ? choose_filter(&trial, NULL) + price : UINT32_MAX;
    if (found < *cost) {
        *cost = found;
        *s = trial;
    }
}

/* `others` are the channels before it with the same timeline, itself first. */
static void choose_column(const planner *p, series *s, const uint32_t *others, uint32_t other_count,
                          uint32_t period) {
    float *row = p->shapes[others[0]] + (size_t)s->index * judged_keys(s->channel);
    uint32_t cost = choose_filter(s, row);
    scale_shape(row, judged_keys(s->channel));
    lead best = {.likeness = LEAST_LIKENESS};
    for (uint32_t i = 0; i < other_count; i++) {
        scan_channel(p, s, row, others[i], &best);
    }
    try_guide(s, best.how, &cost);
    try_guide(s, find_echo(s), &cost);
    if (period) {
        try_guide(s, (column){.share = 8, .guide = s->index, .lag = period}, &cost);
    }
}

static void predict_channel(const planner *p, uint32_t index) {
    const kt_unpack_channel *channel = &p->coder->channels[index];
    const detail *own = &p->coder->details[index];
    const clip *in = &p->clips[channel->clip];
    const uint32_t period = find_period(channel);
    uint32_t others[1 + NEAR_CHANNELS] = {index};
    uint32_t count = 1;
    for (uint32_t next = p->links[index];
         next && count < (channel->key_count > 3 ? 1 + NEAR_CHANNELS : 1);
         next = p->links[next - 1]) {
        others[count++] = next - 1;
    }
    for (uint32_t i = 0; i < column_count(channel); i++) {
        series s = {.channel = channel,
                    .kinds = own->kinds,
                    .places = in->timelines[own->timeline].moments,
                    .moments = in->moments,
                    .index = i};
        if (!never_changes(&s)) {
            choose_column(p, &s, others, count, period);
            own->columns[i] = s.how;
        }
    }
}

/* ---- Channels */

static void plan_values(kt_arena *arena, const planner *p, const kt_track *track, uint32_t index) {
    kt_unpack_channel *channel = &p->coder->channels[index];
    detail *own = &p->coder->details[index];
    const size_t stride = channel->key_floats;
    own->columns = kt_alloc_zeroed(arena, stride, sizeof *own->columns);
    own->kinds = kt_alloc_zeroed(arena, track->count, 1);
    p->shapes[index] = kt_alloc_zeroed(arena, judged_keys(channel), stride * sizeof(float));
    channel->codes = stored_codes(arena, track, channel->form);
    if (!channel->codes || !holds_codes(channel, kt_alloc(arena, stride, sizeof(float)))) {
        kt_grid_code *codes = kt_alloc(arena, track->count, stride * sizeof *codes);
        channel->codes = codes;
        /* A few floats may be whole parts by chance, and are cheaper in the form that others have.
         */
        if (track->count <= 2 || !find_parts(channel, codes)) {
            own->digits = split_floats(channel, codes);
        }
    }
    plan_keys(channel, own);
}

static void plan_batch(kt_job *job, void *shared, size_t batch) {
    const planner *p = shared;
    for (uint32_t i = (uint32_t)batch; i < p->coder->channel_count; i += p->batch_count) {
        const uint32_t number = p->coder->channels[i].clip;
        if (p->coder->details[i].source == SOURCE_CODED) {
            plan_values(job->arena, p, &p->content->clips[number].tracks[i - p->starts[number]], i);
        }
    }
}

/* Everything about a clip that no other clip bears on. */
static void plan_clip(kt_job *job, void *shared, size_t number) {
    const planner *p = shared;
    const kt_clip *source = &p->content->clips[number];
    const uint32_t start = p->starts[number];
    uint32_t *latest =
        kt_alloc_zeroed(job->arena, LINE_LISTED + source->track_count, sizeof *latest);
    plan_times(job->arena, source, &p->clips[number], p->coder->details + start);
    choose_rate(&p->clips[number]);
    for (uint32_t t = 0; t < source->track_count; t++) {
        const uint32_t index = start + t;
        const detail *own = &p->coder->details[index];
        if (own->source == SOURCE_CODED) {
            p->links[index] = latest[own->timeline];
            latest[own->timeline] = index + 1;
            predict_channel(p, index);
        }
    }
}

static bool rests(const coder *c, const kt_unpack_channel *channel) {
    const size_t stride = channel->key_floats;
    const float *rest = rest_of(c, channel);
    for (size_t k = 0; rest && k < channel->key_count; k++) {
        if (memcmp(channel->values + k * stride, rest, stride * sizeof *rest) != 0) {
            return false;
        }
    }
    return rest != NULL;
}

/* What a repeat must match. Integers keep their type, and two of them may play alike. */
static kt_table_key contents_of(const kt_track *track) {
    const uint32_t form = form_of(track->storage);
    const uint32_t floats = (uint32_t)kt_key_floats(track);
    const bool integers = form > KT_UNPACK_FLOAT;
    return (kt_table_key){{track->path, floats, form},
                          integers ? track->stored : track->values,
                          track->count * (integers ? track->key_size : floats * sizeof(float))};
}

/* `earlier` is the last coded track of its target, or NULL. */
static void plan_source(coder *c, kt_table *contents, uint32_t index, const kt_track *track,
                        const kt_track *earlier) {
    const kt_unpack_channel *channel = &c->channels[index];
    const kt_table_key key = contents_of(track);
    const kt_table_key other = earlier ? contents_of(earlier) : (kt_table_key){0};
    detail *own = &c->details[index];
    if (!track->count || (channel->form <= KT_UNPACK_FLOAT && rests(c, channel))) {
        own->source = SOURCE_REST;
    } else if (earlier && other.size == key.size &&
               !memcmp(other.tags, key.tags, sizeof key.tags) &&
               !memcmp(other.bytes, key.bytes, key.size)) {
        own->source = SOURCE_OWN;
    } else if (channel->key_count > 2 || channel->form != KT_UNPACK_GRID) {
        /* A constant on a grid takes fewer bits than saying where it was before. */
        const uint32_t first = kt_table_number(contents, &key, index);
        own->source = first < index ? SOURCE_ANY : SOURCE_CODED;
        own->back = index - first - 1;
    }
}

/* Lists the targets, and finds which channels need no values of their own. */
static void plan_channels(kt_arena *arena, const planner *p) {
    coder *c = p->coder;
    kt_table targets = {.arena = arena};
    kt_table contents = {.arena = arena};
    const kt_track **earlier = kt_alloc_zeroed(arena, c->channel_count, sizeof(const kt_track *));
    uint32_t target_count = 0;
    uint32_t index = 0;
    for (uint32_t i = 0; i < p->content->clip_count; i++) {
        const kt_clip *source = &p->content->clips[i];
        p->starts[i] = index;
        p->clips[i].channel_count = (uint32_t)source->track_count;
        for (size_t t = 0; t < source->track_count; t++, index++) {
            const kt_track *track = &source->tracks[t];
            assert(track->path > KT_PATH_SCALE ||
                   track->width == 3U + (track->path == KT_PATH_ROTATION));
            const kt_table_key key = {{track->node, track->path, track->width}, "", 0};
            const uint32_t aim = c->details[index].target =
                kt_table_number(&targets, &key, target_count);
            target_count += aim == target_count;
            c->targets[aim] =
                (target){.node = track->node, .path = track->path, .width = track->width};
            c->channels[index] = (kt_unpack_channel){.node = track->node,
                                                     .path = track->path,
                                                     .clip = i,
                                                     .interpolation = track->interpolation,
                                                     .key_count = track->count,
                                                     .key_floats = (uint32_t)kt_key_floats(track),
                                                     .values = track->values,
                                                     .form = form_of(track->storage)};
            plan_source(c, &contents, index, track, earlier[aim]);
            earlier[aim] = c->details[index].source == SOURCE_CODED ? track : earlier[aim];
        }
    }
}

/* ---- The stream */

static bool too_much(const kt_job *job) {
    return kt_fail(job->error, KEYTRIM_ERROR_LIMIT,
                   "animations: too many keys to pack in one file");
}

static bool write_stream(kt_job *job, const planner *p, kt_buffer *out, uint64_t *clip_bytes) {
    coder *c = p->coder;
    c->range = UINT32_MAX;
    c->load = MOST_LOAD - RECORD_LOAD * c->channel_count;
    for (uint32_t i = 0; i < p->content->clip_count; i++) {
        const size_t before = c->out->size;
        const clip last = c->clip;
        c->clip = p->clips[i];
        if (!code_clip(c, i, last.channel_count, last.rate)) {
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
    while (load > FREE_LOAD + LOAD_PER_BYTE * (uint64_t)(out->size - start)) {
        kt_buffer_append(out, "", 1);
    }
    uint8_t *stream = (uint8_t *)out->data + start;
    const uint32_t sum = checksum(stream, out->size - start);
    for (int i = 1; i < CHECKED_FROM; i++) {
        stream[i] = (uint8_t)(sum >> 8 * (i - 1));
    }
    return true;
}

bool kt_pack_encode(kt_job *job, const kt_pack_content *content, kt_buffer *out,
                    uint64_t *clip_bytes) {
    kt_arena *arena = kt_scratch(job->arena);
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
    planner p = {c,
                 content,
                 kt_alloc_zeroed(arena, content->clip_count, sizeof *p.clips),
                 kt_alloc(arena, content->clip_count, sizeof *p.starts),
                 kt_alloc(arena, count, sizeof *p.links),
                 kt_alloc_zeroed(arena, count, sizeof(float *)),
                 1 + (uint32_t)(load >> 16)};
    c->out = &bytes;
    c->nodes = content->nodes;
    c->node_count = content->node_count;
    c->channel_count = (uint32_t)count;
    c->channels = kt_alloc(arena, count, sizeof *c->channels);
    c->details = kt_alloc_zeroed(arena, count, sizeof *c->details);
    c->targets = kt_alloc(arena, count, sizeof *c->targets);
    plan_channels(arena, &p);
    kt_job planning = kt_job_within(job, arena, 0, 0);
    kt_job_each(&planning, p.batch_count, plan_batch, &p);
    kt_job_each(&planning, content->clip_count, plan_clip, &p);
    const bool done = write_stream(job, &p, out, clip_bytes);
    kt_scratch_free(arena);
    return done;
}
