/* Choosing for each column the filter and the guide that predict it best. */
#include "pack/model.h"

#include <stdlib.h>

#include "base/quad.h"

/* How many channels before it a column's guide is sought in, and how many columns of each. */
enum { NEAR_CHANNELS = 16, NEAR_COLUMNS = 64 };

/* A guide that correlates less is not tried. */
#define LEAST_LIKENESS 0.5F

/* A long column is judged by so many of its keys. */
enum { JUDGED_KEYS = 1024 };

/* A coded channel whose columns have been judged. */
typedef struct judged {
    const kt_unpack_channel *channel;
    const struct judged *earlier; /* the one before it with the same timeline, or NULL */
    /* A row for each column: what a plain filter misses at each judged key, scaled to unit length.
     * In place of the first key, which is never missed, is that length. */
    float *shapes;
} judged;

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

/* Keeps the column of a channel whose shape is most like `row`. */
static void scan_channel(const series *s, const float *row, const judged *near, lead *best) {
    const kt_unpack_channel *other = near->channel;
    const uint32_t count = judged_keys(other);
    const uint32_t columns = other == s->channel ? s->index : column_count(other);
    for (uint32_t i = columns - least(columns, NEAR_COLUMNS); i < columns; i++) {
        const float *theirs = near->shapes + (size_t)i * count;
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

static void choose_column(series *s, const judged *own, uint32_t period) {
    float *row = own->shapes + (size_t)s->index * judged_keys(s->channel);
    uint32_t cost = choose_filter(s, row);
    scale_shape(row, judged_keys(s->channel));
    lead best = {.likeness = LEAST_LIKENESS};
    const uint32_t reach = s->channel->key_count > 3 ? NEAR_CHANNELS : 0;
    for (uint32_t i = 0; own && i <= reach; i++, own = own->earlier) {
        scan_channel(s, row, own, &best);
    }
    try_guide(s, best.how, &cost);
    try_guide(s, find_echo(s), &cost);
    if (period) {
        try_guide(s, (column){.share = 8, .guide = s->index, .lag = period}, &cost);
    }
}

void kt_pack_predict(kt_arena *arena, const clip *in, const kt_unpack_channel *channels,
                     detail *details) {
    judged *all = kt_alloc(arena, in->channel_count, sizeof *all);
    const judged **latest =
        kt_alloc_zeroed(arena, LINE_LISTED + in->channel_count, sizeof(const judged *));
    for (uint32_t t = 0; t < in->channel_count; t++) {
        const kt_unpack_channel *channel = &channels[t];
        detail *own = &details[t];
        if (own->source != SOURCE_CODED) {
            continue;
        }
        const uint32_t period = find_period(channel);
        all[t] = (judged){
            channel, latest[own->timeline],
            kt_alloc_zeroed(arena, judged_keys(channel), channel->key_floats * sizeof(float))};
        latest[own->timeline] = &all[t];
        own->columns = kt_alloc_zeroed(arena, channel->key_floats, sizeof *own->columns);
        for (uint32_t i = 0; i < column_count(channel); i++) {
            series s = {.channel = channel,
                        .kinds = own->kinds,
                        .places = in->timelines[own->timeline].moments,
                        .moments = in->moments,
                        .index = i};
            if (!never_changes(&s)) {
                choose_column(&s, &all[t], period);
                own->columns[i] = s.how;
            }
        }
    }
}
