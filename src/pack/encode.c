/* Makes the choices that the stream leaves open, and runs the decoder's model over them. */
#include "pack/model.h"

#include <stdlib.h>

#include "anim/times.h"
#include "base/table.h"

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
    enum { NEAR_MOMENTS = 8 };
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
            /* Mostly the next key is the next moment, or close to it. */
            for (int step = 0;
                 orderly && step < NEAR_MOMENTS && sorted.times[next] < track->times[k]; step++) {
                next++;
            }
            moments[k] = !orderly ? own->moment_count++
                         : sorted.times[next] == track->times[k]
                             ? next
                             : (uint32_t)kt_sample_times_find(sorted, track->times[k]);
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

/* ---- Channels */

typedef struct planner {
    coder *coder;
    const kt_pack_content *content;
    clip *clips;
    uint32_t *starts;     /* each clip's first channel */
    uint32_t batch_count; /* of channels whose values are worth a thread */
} planner;

static void plan_values(kt_arena *arena, const kt_track *track, kt_unpack_channel *channel,
                        detail *own) {
    const size_t stride = channel->key_floats;
    own->kinds = kt_alloc_zeroed(arena, track->count, 1);
    channel->codes = stored_codes(arena, track, channel->form);
    if (!channel->codes || !holds_codes(channel, kt_alloc(arena, stride, sizeof(float)))) {
        kt_grid_code *codes = kt_alloc(arena, track->count, stride * sizeof *codes);
        channel->codes = codes;
        /* A few floats may be whole parts by chance, and are cheaper in the form that others
         * have. */
        if (track->count <= 2 || !find_parts(channel, codes)) {
            own->digits = split_floats(channel, codes);
        }
    }
    plan_keys(channel, own);
}

/* The first tasks plan the times of a clip each, and the others the values of a batch. */
static void plan_part(kt_job *job, void *shared, size_t task) {
    const planner *p = shared;
    const coder *c = p->coder;
    const kt_clip *clips = p->content->clips;
    if (task < p->content->clip_count) {
        plan_times(job->arena, &clips[task], &p->clips[task], c->details + p->starts[task]);
        choose_rate(&p->clips[task]);
        return;
    }
    for (size_t i = task - p->content->clip_count; i < c->channel_count; i += p->batch_count) {
        const uint32_t number = c->channels[i].clip;
        if (c->details[i].source == SOURCE_CODED) {
            plan_values(job->arena, &clips[number].tracks[i - p->starts[number]], &c->channels[i],
                        &c->details[i]);
        }
    }
}

static void predict_clip(kt_job *job, void *shared, size_t number) {
    const planner *p = shared;
    const uint32_t start = p->starts[number];
    kt_pack_predict(job->arena, &p->clips[number], p->coder->channels + start,
                    p->coder->details + start);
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

static void write_count(kt_buffer *out, uint32_t count) {
    for (; count >= 128; count >>= 7) {
        kt_buffer_append(out, &(uint8_t){(uint8_t)(count | 128)}, 1);
    }
    kt_buffer_append(out, &(uint8_t){(uint8_t)count}, 1);
}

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
    planner p = {c, content, kt_alloc_zeroed(arena, content->clip_count, sizeof *p.clips),
                 kt_alloc(arena, content->clip_count, sizeof *p.starts),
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
    kt_job_each(&planning, content->clip_count + p.batch_count, plan_part, &p);
    kt_job_each(&planning, content->clip_count, predict_clip, &p);
    const bool done = write_stream(job, &p, out, clip_bytes);
    kt_scratch_free(arena);
    return done;
}
