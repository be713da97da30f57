#include "support/unit.h"

#include <string.h>

#include "base/hash.h"
#include "gltf/plan.h"

enum { BUFFERS = 2, LENGTH = 101 };

/* Two buffers in which each byte tells its own offset, plus 1. */
typedef struct sample {
    uint8_t bytes[LENGTH];
    kt_gltf_buffer buffers[BUFFERS];
    kt_gltf file;
    kt_layout layout;
} sample;

static void start(kt_job *job, sample *s) {
    for (size_t i = 0; i < LENGTH; i++) {
        s->bytes[i] = (uint8_t)(i + 1);
    }
    s->buffers[0] = s->buffers[1] = (kt_gltf_buffer){.bytes = {s->bytes, LENGTH}, .length = LENGTH};
    s->file = (kt_gltf){.buffers = s->buffers, .buffer_count = BUFFERS};
    s->layout = kt_layout_make(job->arena, &s->file);
}

static void write_buffer(const sample *s, uint32_t buffer, uint8_t *out) {
    const kt_byte_list pieces = kt_layout_write(&s->layout, buffer);
    assert_int_equal(pieces.size, kt_layout_size(&s->layout, buffer));
    kt_byte_list_copy(&pieces, 0, (size_t)pieces.size, out);
}

static void check_buffer(const sample *s, uint32_t buffer, const bool *goes, uint32_t granule) {
    uint8_t out[LENGTH];
    write_buffer(s, buffer, out);
    size_t run = 0;
    size_t expected_size = 0;
    for (size_t i = 0; i < LENGTH; i++) {
        if (goes[i]) {
            run++;
            continue;
        }
        expected_size += run % granule;
        run = 0;
        assert_int_equal(kt_layout_moved(&s->layout, buffer, i), expected_size);
        assert_int_equal(expected_size % granule, i % granule);
        assert_int_equal(out[expected_size++], i + 1);
    }
    assert_int_equal(kt_layout_size(&s->layout, buffer), expected_size ? expected_size : 4);
}

static void random_ranges_are_cut_as_byte_by_byte(void **state) {
    uint64_t random = 1;
    for (uint32_t round = 0; round < 500; round++) {
        sample s;
        bool goes[BUFFERS][LENGTH + 32] = {{false}};
        start(*state, &s);
        for (int i = 0; i < 14; i++) {
            random = kt_hash_word(random, round + 1);
            const uint32_t buffer = random & 1;
            const size_t from = (size_t)(random >> 8) % LENGTH;
            const size_t to = from + (size_t)(random >> 32) % 32;
            const bool dead = i < 9;
            kt_layout_mark(&s.layout, buffer, from, to, !dead);
            memset(goes[buffer] + from, dead, to - from);
        }
        const uint32_t granule = round % 2 ? 4 : 8;
        kt_layout_cut(&s.layout, granule);
        check_buffer(&s, 0, goes[0], granule);
        check_buffer(&s, 1, goes[1], granule);
    }
}

static void without_a_granule_only_the_end_is_cut(void **state) {
    sample s;
    start(*state, &s);
    kt_layout_mark(&s.layout, 0, 8, 40, false);
    kt_layout_mark(&s.layout, 0, 50, LENGTH, false);
    kt_layout_cut(&s.layout, 0);
    assert_int_equal(kt_layout_moved(&s.layout, 0, 45), 45);
    assert_int_equal(kt_layout_size(&s.layout, 0), 50);
}

static void appended_bytes_are_aligned_with_zeros(void **state) {
    sample s;
    uint8_t out[6];
    start(*state, &s);
    kt_layout_mark(&s.layout, 1, 1, LENGTH, false);
    kt_layout_cut(&s.layout, 4);
    assert_int_equal(kt_layout_append(&s.layout, 1, (kt_bytes){s.bytes + 6, 2}).offset, 4);
    assert_int_equal(kt_layout_size(&s.layout, 1), sizeof out);
    write_buffer(&s, 1, out);
    assert_memory_equal(out, ((uint8_t[]){1, 0, 0, 0, 7, 8}), sizeof out);
    assert_false(s.layout.buffers[0].edited);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        job_test(random_ranges_are_cut_as_byte_by_byte),
        job_test(without_a_granule_only_the_end_is_cut),
        job_test(appended_bytes_are_aligned_with_zeros),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
