/* The packed stream: every bit comes back, what should be free is, and damage is an error. */
#include "pack/pack.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "anim/scene.h"
#include "support/unit.h"

enum { NODES = 3, MOST_TRACKS = 24 };

static const kt_unpack_node nodes[NODES] = {{{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}},
                                            {{0.1F, 0.2F, 0.3F}, {0.6F, 0, 0, 0.8F}, {2, 2, 2}},
                                            {{0, 1, 0}, {0, 0, 0, 1}, {1, 1, 1}}};

static uint32_t random_below(uint64_t *seed, uint32_t limit) {
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*seed >> 32) * limit >> 32);
}

/* Frames with gaps, or now and then any bits. */
static const float *random_times(kt_arena *arena, uint64_t *seed, uint32_t count) {
    float *times = kt_alloc(arena, count, sizeof *times);
    const uint32_t kind = random_below(seed, 6);
    for (uint32_t k = 0, frame = 0; k < count; k++) {
        const uint32_t bits = random_below(seed, UINT32_MAX);
        times[k] = (float)frame / (kind == 1 ? 29.97F : 30);
        frame += 1 + (kind == 2 ? random_below(seed, 9) : 0);
        if (!kind) {
            memcpy(&times[k], &bits, sizeof bits);
        }
    }
    return times;
}

/* Waves that are alike across columns and tracks, with holds and a loop. */
static double wave(uint32_t shape, uint32_t key, uint32_t count, uint32_t column) {
    const uint32_t at = key + 1 == count && shape % 2 ? 0
                        : shape % 3 || key < 9        ? key
                                                      : key / 4 * 4;
    return sin((double)(at % 17) * 0.37 + (column & ~1U) * 0.5) * (column % 3 ? 0.4 : -0.2);
}

static void fill_grid(kt_track *track, uint64_t *seed, kt_grid_code *codes, float *values) {
    const uint32_t shape = random_below(seed, 6);
    const bool turns = track->path == KT_PATH_ROTATION;
    const size_t width = track->width;
    int precision = (int)random_below(seed, 80) - 8;
    for (uint32_t k = 0; k < track->count; k++) {
        double origin[3];
        double parameters[3];
        precision += random_below(seed, 12) ? 0 : (int)random_below(seed, 9) - 4;
        for (uint32_t c = 0; c < (turns ? 3 : width); c++) {
            const double density = kt_grid_density(precision);
            const kt_grid_code number = {(int32_t)(wave(shape, k, track->count, c) * density),
                                         (int16_t)precision, (int16_t)(turns ? 20 * c - shape : 0)};
            codes[k * width + c] = number;
            parameters[c % 3] = number.code / density;
            origin[c % 3] = number.origin / 64.0;
            values[k * width + c] = (float)parameters[c % 3];
        }
        if (turns) {
            kt_grid_rotation(origin, parameters, values + 4 * (size_t)k);
        }
    }
}

static void fill_stored(const kt_track *track, uint64_t *seed, uint8_t *stored) {
    static const uint32_t odd[] = {0x80000000, 0x7fc00001, 0xff800001, 0x7f800000, 1,
                                   0x807fffff, 0x00800000, 0x7f7fffff, 0x8080};
    const uint32_t shape = random_below(seed, 6);
    const uint32_t noise = random_below(seed, 4);
    const size_t size = kt_storage_size(track->storage);
    const size_t floats = kt_key_floats(track);
    for (size_t i = 0; i < track->count * floats; i++) {
        const float value =
            (float)wave(shape, (uint32_t)(i / floats), track->count, (uint32_t)(i % floats));
        uint32_t bits = (uint32_t)(int32_t)(value * (size == 1 ? 127.0F : 2047.0F));
        if (size == 4) {
            memcpy(&bits, &value, sizeof bits);
            bits &= shape == 4 ? ~0xfffU : ~0U;
        }
        if (noise && !random_below(seed, noise * noise)) {
            bits = noise == 1 ? random_below(seed, UINT32_MAX)
                              : odd[random_below(seed, COUNT_OF(odd))];
        }
        if (track->storage == KT_STORAGE_QUATERNION) {
            bits = i % 4 == 3 ? 2044 | (bits & 3) : (uint32_t)(int32_t)(value * 2047);
        }
        memcpy(stored + i * size, &bits, size);
    }
}

static kt_track random_track(kt_arena *arena, uint64_t *seed, const kt_track *before) {
    static const kt_storage storages[] = {KT_PACK_STORAGES, KT_STORAGE_GRID, KT_STORAGE_FLOAT};
    static const uint32_t counts[] = {0, 1, 2, 3, 5, 30, 30, 30, 70};
    kt_track track = {.path = (kt_path)random_below(seed, 5),
                      .interpolation = (kt_interpolation)random_below(seed, 3),
                      .count = counts[random_below(seed, COUNT_OF(counts))],
                      .storage = storages[random_below(seed, COUNT_OF(storages))]};
    track.node = track.path == KT_PATH_PROPERTY ? KT_NO_NODE : random_below(seed, NODES);
    track.width = track.path > KT_PATH_SCALE ? 1 + random_below(seed, 7) : 3 + track.path % 2;
    track.times = before && before->count == track.count && random_below(seed, 4)
                      ? before->times
                      : random_times(arena, seed, track.count);
    if (track.storage == KT_STORAGE_GRID || track.storage == KT_STORAGE_QUATERNION) {
        track.interpolation = (kt_interpolation)(track.interpolation % 2);
        track.storage = track.width == 4 ? track.storage : KT_STORAGE_GRID;
    }
    const size_t count = track.count * kt_key_floats(&track);
    void *stored = kt_alloc_zeroed(arena, count, sizeof(kt_grid_code));
    float *values = kt_alloc(arena, count, sizeof *values);
    if (track.storage == KT_STORAGE_GRID) {
        fill_grid(&track, seed, stored, values);
    } else {
        fill_stored(&track, seed, stored);
        kt_storage_decode(track.storage, stored, count, values);
    }
    track.key_size = (uint32_t)(kt_key_floats(&track) * kt_storage_size(track.storage));
    track.stored = stored;
    track.values = values;
    return track;
}

static kt_pack_content random_content(kt_arena *arena, uint64_t seed) {
    kt_pack_content content = {nodes, NODES, NULL, random_below(&seed, 5)};
    content.clips = kt_alloc(arena, content.clip_count, sizeof *content.clips);
    for (size_t c = 0; c < content.clip_count; c++) {
        kt_clip *clip = &content.clips[c];
        *clip = (kt_clip){"", kt_alloc(arena, MOST_TRACKS, sizeof(kt_track)),
                          random_below(&seed, MOST_TRACKS)};
        for (size_t t = 0; t < clip->track_count; t++) {
            const bool repeats = c && t < clip[-1].track_count && !random_below(&seed, 3);
            clip->tracks[t] = repeats ? clip[-1].tracks[t]
                                      : random_track(arena, &seed, t ? &clip->tracks[t - 1] : NULL);
        }
    }
    return content;
}

static kt_buffer encoded(kt_job *job, const kt_pack_content *content) {
    kt_buffer stream = {.arena = job->arena};
    assert_true(kt_pack_encode(job, content, &stream, NULL));
    return stream;
}

static void assert_same_track(const kt_track *a, const kt_track *b) {
    assert_int_equal(a->node, b->node);
    assert_int_equal(a->path, b->path);
    assert_int_equal(a->interpolation, b->interpolation);
    assert_int_equal(a->width, b->width);
    assert_int_equal(a->count, b->count);
    assert_memory_equal(a->times, b->times, a->count * sizeof(float));
    assert_memory_equal(a->values, b->values, a->count * kt_key_floats(a) * sizeof(float));
    /* A track that holds its node's value comes back as floats. */
    if (a->count > 1 && memcmp(a->values, a->values + kt_key_floats(a),
                               (a->count - 1) * kt_key_floats(a) * sizeof(float)) != 0) {
        assert_int_equal(a->storage, b->storage);
        assert_int_equal(a->key_size, b->key_size);
    }
}

/* Returns the size of the stream. */
static size_t assert_survives(kt_job *job, const kt_pack_content *content) {
    const kt_buffer stream = encoded(job, content);
    kt_pack_content back = {content->nodes, content->node_count, NULL, 0};
    assert_true(kt_pack_decode(job, stream.data, stream.size, &back));
    assert_int_equal(back.clip_count, content->clip_count);
    for (size_t c = 0; c < back.clip_count; c++) {
        assert_int_equal(back.clips[c].track_count, content->clips[c].track_count);
        for (size_t t = 0; t < back.clips[c].track_count; t++) {
            assert_same_track(&content->clips[c].tracks[t], &back.clips[c].tracks[t]);
        }
    }
    assert_true(encoded(job, &back).size <= stream.size + 8);
    return stream.size;
}

static void every_bit_survives(void **state) {
    kt_job *job = *state;
    for (uint64_t seed = 0; seed < 150; seed++) {
        const kt_pack_content content = random_content(job->arena, seed);
        assert_survives(job, &content);
        kt_arena_clear(job->arena);
    }
}

static void resting_channels_are_next_to_free(void **state) {
    enum { CLIPS = 100, TRACKS = 3 * NODES };
    static const float times[] = {0, 1};
    kt_job *job = *state;
    kt_track tracks[TRACKS];
    kt_clip clips[CLIPS];
    float values[TRACKS][8];
    for (uint32_t t = 0; t < TRACKS; t++) {
        const kt_unpack_node *node = &nodes[t / 3];
        const float *const rests[] = {node->translation, node->rotation, node->scale};
        const uint32_t width = t % 3 == KT_PATH_ROTATION ? 4 : 3;
        for (uint32_t i = 0; i < 2 * width; i++) {
            values[t][i] = rests[t % 3][i % width];
        }
        tracks[t] = kt_float_track(t / 3, (kt_path)(t % 3), width, 2, times, values[t]);
    }
    for (size_t c = 0; c < CLIPS; c++) {
        clips[c] = (kt_clip){"", tracks, TRACKS};
    }
    const size_t all = assert_survives(job, &(kt_pack_content){nodes, NODES, clips, CLIPS});
    for (size_t c = 0; c < CLIPS; c++) {
        clips[c].track_count = 1;
    }
    const size_t one = assert_survives(job, &(kt_pack_content){nodes, NODES, clips, CLIPS});
    assert_in_range(8 * (all - one), 1, CLIPS * (TRACKS - 1) / 2);
}

/* Noise that was bytes once, in one column and some keys later in the next. */
static void floats_cost_only_what_is_new_in_them(void **state) {
    enum { KEYS = 200, LAG = 7 };
    kt_job *job = *state;
    float times[KEYS];
    float values[2 * KEYS] = {0};
    uint64_t seed = 1;
    for (size_t k = 0; k < KEYS; k++) {
        times[k] = (float)k / 30;
        values[2 * k] = k ? (float)random_below(&seed, 256) / 255 : 0;
        values[2 * k + 1] = k < LAG ? 0 : values[2 * (k - LAG)];
    }
    kt_track track = kt_float_track(0, KT_PATH_WEIGHTS, 2, KEYS, times, values);
    const kt_pack_content content = {nodes, NODES, &(kt_clip){"", &track, 1}, 1};
    assert_in_range(assert_survives(job, &content), KEYS, 3 * KEYS / 2);
}

static void a_long_still_track_is_padded_to_its_load(void **state) {
    enum { KEYS = 4000, WIDTH = 400 };
    kt_job *job = *state;
    float *times = kt_alloc(job->arena, KEYS, sizeof *times);
    for (int k = 0; k < KEYS; k++) {
        times[k] = (float)k / 30;
    }
    kt_track track = kt_float_track(0, KT_PATH_WEIGHTS, WIDTH, KEYS, times,
                                    kt_alloc_zeroed(job->arena, KEYS, WIDTH * sizeof(float)));
    const size_t size =
        assert_survives(job, &(kt_pack_content){nodes, NODES, &(kt_clip){"", &track, 1}, 1});
    assert_true(size * 64 + (1 << 20) >= (size_t)KEYS * WIDTH);
}

/* ---- Damage */

static void seal(uint8_t *stream, size_t size) {
    uint32_t hash = 2166136261U;
    for (size_t i = 5; i < size; i++) {
        hash = (hash ^ stream[i]) * 16777619U;
    }
    for (size_t i = 1; i < 5 && i < size; i++) {
        stream[i] = (uint8_t)(hash >> 8 * (i - 1));
    }
}

/* Decodes from and into blocks of the exact size, where a sanitizer sees any byte too many. */
static kt_unpack_status try_stream(const void *bytes, size_t size, bool sealed, size_t node_count) {
    uint8_t *stream = malloc(size + !size);
    size_t room = 0;
    kt_unpacked result;
    memcpy(stream, bytes, size);
    if (sealed) {
        seal(stream, size);
    }
    kt_unpack_status status = kt_unpack_size(stream, size, &room);
    void *memory = malloc(room + !room);
    if (!status) {
        status = kt_unpack(stream, size, nodes, node_count, memory, room, &result);
    }
    free(memory);
    free(stream);
    assert_true(room <= (16 << 20) + 1024 * size);
    return status;
}

static kt_buffer small_stream(kt_job *job) {
    for (uint64_t seed = 0;; seed++) {
        const kt_pack_content content = random_content(job->arena, seed);
        const kt_buffer stream = encoded(job, &content);
        if (content.clip_count > 1 && stream.size > 500 && stream.size < 1200) {
            return stream;
        }
    }
}

/* With its checksum mended a damaged stream may pass, but must do no harm. */
static void every_prefix_and_altered_byte_is_refused(void **state) {
    const kt_buffer stream = small_stream(*state);
    assert_int_equal(try_stream(stream.data, stream.size, true, NODES), KT_UNPACK_OK);
    for (size_t i = 0; i < stream.size; i++) {
        assert_int_equal(try_stream(stream.data, i, false, NODES), KT_UNPACK_CORRUPT);
        try_stream(stream.data, i, true, NODES);
        ((uint8_t *)stream.data)[i] ^= (uint8_t)(1 << i % 8);
        assert_int_equal(try_stream(stream.data, stream.size, false, NODES), KT_UNPACK_CORRUPT);
        try_stream(stream.data, stream.size, true, NODES);
        ((uint8_t *)stream.data)[i] ^= (uint8_t)(1 << i % 8);
    }
}

static void each_refusal_has_its_own_status(void **state) {
    const kt_buffer stream = small_stream(*state);
    const uint8_t greedy[] = {1, 0, 0, 0, 0, 1, 1, 0x80, 0x80, 0x80, 0x20, 0};
    kt_unpacked result;
    assert_int_equal(try_stream(greedy, sizeof greedy, true, NODES), KT_UNPACK_CORRUPT);
    assert_int_equal(try_stream(stream.data, stream.size, false, 0), KT_UNPACK_NO_NODE);
    assert_int_equal(kt_unpack(stream.data, stream.size, nodes, NODES, NULL, 0, &result),
                     KT_UNPACK_NO_ROOM);
    stream.data[0]++;
    assert_int_equal(try_stream(stream.data, stream.size, false, NODES), KT_UNPACK_NEWER);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        job_test(every_bit_survives),
        job_test(resting_channels_are_next_to_free),
        job_test(floats_cost_only_what_is_new_in_them),
        job_test(a_long_still_track_is_padded_to_its_load),
        job_test(every_prefix_and_altered_byte_is_refused),
        job_test(each_refusal_has_its_own_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
