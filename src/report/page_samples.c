/* Playing both versions of one channel as people read them: a quaternion becomes Euler angles. */
#include <math.h>

#include "report/page_clip.h"

/* A curved track with fewer keys than this is sampled between them too, at a cost in room. */
#define SMOOTH_POINTS 120
#define DEGREES (180 / 3.14159265F)

/* ---- Times */

static float key_time(const kt_key_times *keys, uint32_t key) {
    return key < keys->count ? keys->times[key] : INFINITY;
}

/* Sets `times` and `keys`: the keys of both sides, and some times between. Where a track may jump,
 * the last of those lies just before the next key. */
static void choose_times(kt_arena *arena, const kt_channel_pair *channel, kt_samples *out) {
    bool curved = false;
    bool jumps = false;
    const uint32_t count = channel->keys[KT_BEFORE]->count;
    for (size_t side = 0; side < 2; side++) {
        const kt_track *track = &channel->tracks[side];
        curved |= track->curve || track->interpolation == KT_CUBIC ||
                  (track->path == KT_PATH_ROTATION && count < SMOOTH_POINTS / 8);
        jumps |= track->curve || track->interpolation == KT_STEP;
    }
    const size_t keys = (size_t)count + channel->keys[KT_AFTER]->count;
    const size_t parts = curved ? 2 + SMOOTH_POINTS / (keys / 2 + 3) : 1;
    const size_t room = kt_padded(keys * (parts + jumps));
    out->times = kt_alloc_zeroed(arena, room, 2 * sizeof(float));
    out->keys = out->times + room;
    uint32_t next[2] = {0, 0};
    for (float last = 0; next[KT_BEFORE] + (size_t)next[KT_AFTER] < keys;) {
        const float before = key_time(channel->keys[KT_BEFORE], next[KT_BEFORE]);
        const float after = key_time(channel->keys[KT_AFTER], next[KT_AFTER]);
        const float time = before < after ? before : after;
        for (size_t part = 1; out->count && part < parts + jumps; part++) {
            const double share = (double)part / (double)parts;
            out->times[out->count++] =
                fminf((float)(last + ((double)time - last) * share), nextafterf(time, last));
        }
        out->keys[out->count] = (float)((before == time) + 2 * (after == time));
        out->times[out->count++] = last = time;
        next[KT_BEFORE] += before == time;
        next[KT_AFTER] += after == time;
    }
    for (size_t s = out->count; s < kt_padded(out->count); s++) {
        out->times[s] = out->times[s - 1];
    }
}

/* ---- Euler angles, which are only drawn, and so may be a ten-thousandth of a degree off */

/* Three halvings bring the angle within reach of a short series. */
static inline kt_lanes degrees_of(kt_lanes y, kt_lanes x) {
    kt_lanes run = kt_abs(x) + 1e-15F;
    for (int halving = 0; halving < 3; halving++) {
        run += kt_sqrt(run * run + y * y);
    }
    const kt_lanes t = y / run;
    const kt_lanes t2 = t * t;
    const kt_lanes angle = 8 * DEGREES * t * (1.0F - t2 * (1.0F / 3 - t2 * (0.2F - t2 / 7)));
    return kt_select(kt_above(kt_splat(0), x), 180.0F - angle, angle);
}

static inline void load_unit(kt_rows rows, size_t s, kt_lanes *q) {
    kt_rows_load(rows, s, 4, q);
    const kt_lanes scale = 1.0F / kt_max(kt_sqrt(kt_lanes_dot4(q, q)), kt_splat(1e-30F));
    for (size_t c = 0; c < 4; c++) {
        q[c] *= scale;
    }
}

/* Of the second of three turns, about `axis`. At 1 or -1 the other two cannot be told apart. */
static inline kt_lanes middle_sine(const kt_lanes *q, size_t axis) {
    return 2.0F * (q[3] * q[axis] - q[(axis + 1) % 3] * q[(axis + 2) % 3]);
}

/* The middle axis of Unity's order, x, unless that turn nears a right angle and another stays
 * clearer. */
static size_t choose_middle_axis(const kt_samples *samples) {
    const float clear = 0.95F; /* 72 degrees; past it, the other two angles swing widely */
    float steepest[3] = {clear, clear, clear};
    for (size_t s = 0; s < samples->count; s += KT_LANES) {
        kt_lanes q[4];
        load_unit(samples->values[KT_BEFORE], s, q);
        for (size_t axis = 0; axis < 3; axis++) {
            const kt_lanes sine = kt_abs(middle_sine(q, axis));
            for (size_t lane = 0; lane < KT_LANES; lane++) {
                steepest[axis] = sine[lane] > steepest[axis] ? sine[lane] : steepest[axis];
            }
        }
    }
    const size_t better = steepest[1] < steepest[0] ? 1 : 0;
    return steepest[2] < steepest[better] ? 2 : better;
}

static inline void store_euler(const kt_lanes *q, size_t j, kt_rows rows, size_t s) {
    const size_t k = (j + 1) % 3;
    const size_t i = (j + 2) % 3;
    const kt_lanes sine = 2.0F * (q[3] * q[i] + q[j] * q[k]);
    const kt_lanes cosine = 1.0F - 2.0F * (q[i] * q[i] + q[j] * q[j]);
    kt_lanes angles[3];
    angles[i] = degrees_of(sine, cosine);
    angles[j] = degrees_of(middle_sine(q, j), kt_sqrt(sine * sine + cosine * cosine));
    angles[k] =
        degrees_of(2.0F * (q[3] * q[k] + q[i] * q[j]), 1.0F - 2.0F * (q[j] * q[j] + q[k] * q[k]));
    kt_rows_store(rows, s, 3, angles);
}

/* Of the angles that mean the same, the one within half a turn of `other`. */
static inline float nearest_turn(float angle, float other) {
    return fabsf(angle - other) > 180 ? angle - 360 * rintf((angle - other) / 360) : angle;
}

static void turn_to_angles(kt_samples *samples) {
    static const char *const orders[] = {"zxy", "xyz", "yzx"};
    const size_t middle = choose_middle_axis(samples);
    samples->order = orders[middle];
    samples->width = 3;
    for (size_t s = 0; s < samples->count; s += KT_LANES) {
        kt_lanes q[2][4];
        kt_lanes chords[2] = {{0}}; /* squared: to the other quaternion, and to its negative */
        for (size_t side = 0; side < 2; side++) {
            load_unit(samples->values[side], s, q[side]);
            store_euler(q[side], middle, samples->values[side], s);
        }
        for (size_t c = 0; c < 4; c++) {
            chords[0] += (q[KT_AFTER][c] - q[KT_BEFORE][c]) * (q[KT_AFTER][c] - q[KT_BEFORE][c]);
            chords[1] += (q[KT_AFTER][c] + q[KT_BEFORE][c]) * (q[KT_AFTER][c] + q[KT_BEFORE][c]);
        }
        kt_store(samples->differences + s,
                 4.0F * degrees_of(kt_sqrt(kt_min(chords[0], chords[1])),
                                   kt_sqrt(kt_max(chords[0], chords[1]))));
    }
    for (uint32_t c = 0; c < 3; c++) {
        float *before = kt_samples_row(samples, KT_BEFORE, c);
        float *after = kt_samples_row(samples, KT_AFTER, c);
        for (size_t s = 0; s < samples->count; s++) {
            before[s] = nearest_turn(before[s], s ? before[s - 1] : 0);
            after[s] = nearest_turn(after[s], before[s]);
        }
    }
}

/* ---- Values */

static void play(const kt_track *track, const kt_samples *samples, kt_rows rows) {
    if (!track->curve) {
        KT_DISPATCH(kt_sample_rows)
        (track, samples->times, samples->count, false, &(uint32_t){0}, rows);
        return;
    }
    for (size_t s = 0; s < samples->count; s++) {
        double value[KT_CURVE_WIDTH];
        kt_curve_sample(track->curve, samples->times[s], value);
        for (uint32_t c = 0; c < track->width; c++) {
            rows.floats[c * rows.stride + s] = (float)value[c];
        }
    }
}

kt_samples kt_sample_channel(kt_arena *arena, const kt_channel_pair *channel) {
    /* A side with no keys repeats the other. */
    const size_t sides[2] = {channel->keys[KT_BEFORE]->count ? KT_BEFORE : KT_AFTER,
                             channel->keys[KT_AFTER]->count ? KT_AFTER : KT_BEFORE};
    const kt_track *track = &channel->tracks[sides[0]];
    kt_samples samples = {.width = track->width};
    if (!channel->keys[sides[0]]->times || !channel->keys[sides[1]]->times || !track->width ||
        track->width != channel->tracks[sides[1]].width) {
        return samples;
    }
    choose_times(arena, channel, &samples);
    const size_t stride = kt_padded(samples.count);
    samples.differences = kt_alloc_zeroed(arena, stride, sizeof(float));
    for (size_t side = 0; side < 2; side++) {
        samples.values[side] =
            (kt_rows){kt_alloc_zeroed(arena, stride, track->width * sizeof(float)), stride};
        play(&channel->tracks[sides[side]], &samples, samples.values[side]);
    }
    if (track->width == 4 && track->path == KT_PATH_ROTATION) {
        turn_to_angles(&samples);
        return samples;
    }
    for (uint32_t c = 0; c < track->width; c++) {
        for (size_t s = 0; s < samples.count; s += KT_LANES) {
            const kt_lanes change = kt_load(kt_samples_row(&samples, KT_AFTER, c) + s) -
                                    kt_load(kt_samples_row(&samples, KT_BEFORE, c) + s);
            kt_store(samples.differences + s,
                     kt_max(kt_abs(change), kt_load(samples.differences + s)));
        }
    }
    return samples;
}
