/* The codec against itself, and in version 0 against the reference library. The tests of the
 * program hold version 1 against a newer release of that. */
#include <meshoptimizer.h>
#include <string.h>

#include "meshopt/meshopt.h"
#include "support/unit.h"

static const kt_elements shapes[] = {{1, 4}, {15, 8}, {17, 12}, {256, 4}, {700, 8}, {70, 256}};

/* Shorts that walk at speeds from none to noise, so that every width and mode turns up. */
static uint8_t *walk(kt_arena *arena, kt_elements shape) {
    const size_t width = shape.stride / 2;
    uint16_t *shorts = kt_alloc(arena, shape.count, shape.stride);
    uint32_t random = 1;
    for (size_t i = 0; i < shape.count * width; i++) {
        random = random * 1664525 + 1013904223;
        const uint32_t speed = (1U << (i % width * 3 + i / width / 40) % 17) - 1;
        shorts[i] =
            (uint16_t)((i < width ? 250 : shorts[i - width]) + (random >> 16 & speed) - speed / 2);
    }
    return (uint8_t *)shorts;
}

static kt_buffer encoded(kt_arena *arena, const uint8_t *data, kt_elements shape, unsigned version,
                         kt_packing packing) {
    kt_buffer stream = {.arena = arena};
    kt_meshopt_encode(data, shape, version, packing, &stream);
    assert_int_equal(kt_meshopt_version((const uint8_t *)stream.data, stream.size), version);
    return stream;
}

static void every_packing_decodes(void **state) {
    kt_arena *arena = ((kt_job *)*state)->arena;
    for (const kt_elements *shape = shapes; shape != shapes + COUNT_OF(shapes); shape++) {
        const uint8_t *data = walk(arena, *shape);
        for (unsigned variant = 0; variant < 6; variant++) {
            const kt_buffer stream =
                encoded(arena, data, *shape, variant % 2, (kt_packing)(variant / 2));
            const uint8_t *bytes = (const uint8_t *)stream.data;
            uint8_t *out = kt_alloc_zeroed(arena, shape->count, shape->stride);
            assert_true(kt_meshopt_decode(bytes, stream.size, *shape, out));
            assert_memory_equal(out, data, shape->count * shape->stride);
            if (variant % 2 == 0) {
                memset(out, 0, shape->count * shape->stride);
                assert_int_equal(meshopt_decodeVertexBuffer(out, shape->count, shape->stride, bytes,
                                                            stream.size),
                                 0);
                assert_memory_equal(out, data, shape->count * shape->stride);
            }
        }
    }
}

static void the_reference_encoder_is_read_and_matched(void **state) {
    kt_arena *arena = ((kt_job *)*state)->arena;
    meshopt_encodeVertexVersion(0);
    for (const kt_elements *shape = shapes; shape != shapes + COUNT_OF(shapes); shape++) {
        const uint8_t *data = walk(arena, *shape);
        size_t size = meshopt_encodeVertexBufferBound(shape->count, shape->stride);
        uint8_t *stream = kt_alloc(arena, size, 1);
        uint8_t *out = kt_alloc(arena, shape->count, shape->stride);
        size = meshopt_encodeVertexBuffer(stream, size, data, shape->count, shape->stride);
        assert_true(kt_meshopt_decode(stream, size, *shape, out));
        assert_memory_equal(out, data, shape->count * shape->stride);
        assert_int_equal(encoded(arena, data, *shape, 0, KT_PACK_SHORTEST).size, size);
    }
}

static void a_stream_of_any_other_length_is_refused(void **state) {
    kt_arena *arena = ((kt_job *)*state)->arena;
    const kt_elements shape = {100, 8};
    uint8_t *data = walk(arena, shape);
    for (unsigned version = 0; version <= 1; version++) {
        const kt_buffer stream = encoded(arena, data, shape, version, KT_PACK_ENTROPY);
        for (size_t size = 0; size <= stream.size + 1; size++) {
            const uint8_t *exact = kt_copy(arena, stream.data, size, 1);
            uint8_t out[800];
            assert_int_equal(kt_meshopt_decode(exact, size, shape, out), size == stream.size);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        job_test(every_packing_decodes),
        job_test(the_reference_encoder_is_read_and_matched),
        job_test(a_stream_of_any_other_length_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
