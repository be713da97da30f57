#include "support/unit.h"

#include <string.h>

#include "gltf/byte_list.h"

static void neighbours_become_one_piece(void **state) {
    static const char text[] = "keyframes";
    const kt_job *job = *state;
    kt_byte_list pieces = {.arena = job->arena};
    kt_byte_list_add(&pieces, kt_bytes_at(text + 3, 2));
    kt_byte_list_add(&pieces, kt_bytes_at(NULL, 0));
    kt_byte_list_add(&pieces, kt_bytes_at(text + 5, 3));
    kt_byte_list_add(&pieces, kt_bytes_at("", 1));
    kt_byte_list_add(&pieces, kt_bytes_at(text, 3));
    assert_int_equal(pieces.count, 3);
    assert_int_equal(pieces.size, 9);
    for (size_t from = 0; from <= 9; from++) {
        uint8_t out[9];
        kt_byte_list_copy(&pieces, from, 9 - from, out);
        assert_memory_equal(out, &"frame\0key"[from], 9 - from);
    }
}

static void pieces_join_in_order(void **state) {
    enum { PERIOD = 251, PIECE = 100003, COUNT = 130 };
    kt_job *job = *state;
    uint8_t *pattern = kt_alloc(job->arena, PIECE + PERIOD, 1);
    for (size_t i = 0; i < PIECE + PERIOD; i++) {
        pattern[i] = (uint8_t)(i % PERIOD);
    }
    kt_byte_list pieces = {.arena = job->arena};
    for (size_t i = 0; i < COUNT; i++) {
        kt_byte_list_add(&pieces, kt_bytes_at(pattern + i, PIECE));
    }
    const uint8_t *out = kt_byte_list_join(job, &pieces);
    assert_non_null(out);
    for (size_t i = 0; i < COUNT; i++) {
        assert_true(memcmp(out + i * PIECE, pattern + i, PIECE) == 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        job_test(neighbours_become_one_piece),
        job_test(pieces_join_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
