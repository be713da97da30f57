/* Thinning, at every count and focus around the least room. */
#include "support/unit.h"

#include "report/series.h"

enum { MOST_COUNT = 120 };

static void check_thinning(size_t count, size_t most, size_t focus) {
    kt_arena arena = {0};
    kt_buffer text = {.arena = &arena};
    kt_writer json = {.out = &text};
    float times[MOST_COUNT] = {0};
    float row[MOST_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        times[i] = (float)i;
        row[i] = (float)(i * 37 % 101);
    }
    const kt_thinning thinning = kt_write_times(&json, times, count, most, (double)focus);
    const float *edges = kt_thin(&arena, thinning, row);
    assert_in_range(thinning.count, kt_smaller(count, most / 2), kt_smaller(count, most + 2));
    assert_int_equal(thinning.starts[0], 0);
    assert_int_equal(thinning.starts[thinning.count - 1], count - 1);
    assert_int_equal(strstr(text.data, "whole") != NULL, count > most);
    for (size_t i = 0; i < thinning.count; i++) {
        assert_true(thinning.starts[i] < thinning.starts[i + 1]);
        for (size_t at = thinning.starts[i]; at < thinning.starts[i + 1]; at++) {
            assert_true(edges[i] <= row[at] && row[at] <= edges[thinning.count + i]);
            assert_true(at != focus || edges[i] == edges[thinning.count + i]);
        }
    }
    kt_arena_clear(&arena);
}

static void thinning_fits_and_keeps_the_peaks_the_ends_and_the_focus(void **state) {
    (void)state;
    for (size_t count = 1; count <= MOST_COUNT; count++) {
        for (size_t focus = 0; focus < count; focus++) {
            check_thinning(count, KT_LEAST_SAMPLES + (count + focus) % 5, focus);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(thinning_fits_and_keeps_the_peaks_the_ends_and_the_focus),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
