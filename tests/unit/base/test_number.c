#include "support/unit.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "base/number.h"

static void assert_reads_like_strtod(const char *text) {
    char *end = NULL;
    const double expected = strtod(text, &end);
    double value = 0;
    assert_int_equal(kt_parse_double(text, strlen(text), &value), end - text);
    assert_memory_equal(&value, &expected, sizeof value);
}

static void reads_every_spelling(void **state) {
    (void)state;
    static const char *const texts[] = {"0",
                                        "-0",
                                        "+1",
                                        "1.",
                                        ".0166666675",
                                        "-.5e-3",
                                        "1.5e-05",
                                        "1E+2",
                                        "1e",
                                        "1e+",
                                        "2.5mm",
                                        "1.2.3",
                                        "1e23",
                                        "1e999",
                                        "-1e-999",
                                        "4.9e-324",
                                        "0e99999999999999999999999",
                                        "1e99999999999999999999999",
                                        "9007199254740993",
                                        "18446744073709551617",
                                        "1.7976931348623157e308",
                                        "0.000000000000000000000000000000000000000000001"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_reads_like_strtod(texts[i]);
    }
}

static void takes_nothing_from_other_text(void **state) {
    (void)state;
    static const char *const texts[] = {"", "-", ".", "-.", "e5", " 1", "NaN", "Infinity", "--1"};
    double value = 0;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_int_equal(kt_parse_double(texts[i], strlen(texts[i]), &value), 0);
    }
}

static void stops_at_the_given_length(void **state) {
    (void)state;
    double value = 0;
    assert_int_equal(kt_parse_double("12e34", 3, &value), 2);
    assert_true(value == 12);
}

static void a_far_digit_breaks_a_tie(void **state) {
    (void)state;
    char text[2048];
    (void)snprintf(text, sizeof text, "9007199254740993.%01500d", 0);
    assert_reads_like_strtod(text);
    (void)snprintf(text, sizeof text, "9007199254740993.%01500d", 1);
    assert_reads_like_strtod(text);
    (void)snprintf(text, sizeof text, "0.%01500de1500", 7);
    assert_reads_like_strtod(text);
}

static void writes_known_numbers(void **state) {
    (void)state;
    static const struct {
        float value;
        const char *text;
    } cases[] = {{0.0F, "0"},
                 {-0.0F, "-0"},
                 {0.1F, "0.1"},
                 {1200.0F, "1200"},
                 {-1.5F, "-1.5"},
                 {1 / 3.0F, "0.33333334"},
                 {1e-6F, "0.000001"},
                 {1.5e-7F, "1.5e-7"},
                 {1e21F, "1e21"},
                 {FLT_MAX, "3.4028235e38"},
                 {1e-45F, "1e-45"},
                 {NAN, "NaN"},
                 {-INFINITY, "-Infinity"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(kt_float_text(cases[i].value).text, cases[i].text);
    }
    assert_string_equal(kt_double_text(0, 3).text, "0");
    assert_string_equal(kt_double_text(0.99996, 4).text, "1");
    assert_string_equal(kt_double_text(123456, 2).text, "120000");
    assert_string_equal(kt_double_text(0.1, 17).text, "0.10000000000000001");
    assert_string_equal(kt_double_text(-DBL_MAX, 17).text, "-1.7976931348623157e308");
    assert_string_equal(kt_double_text(INFINITY, 3).text, "Infinity");
}

static void assert_round_trip(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    if (isfinite(value)) {
        const kt_number shortest = kt_float_text(value);
        assert_true(strtof(shortest.text, NULL) == value);
        assert_true((float)strtod(shortest.text, NULL) == value);
        assert_reads_like_strtod(shortest.text);
        const kt_number third = kt_double_text(value / 3.0, 17);
        assert_true(strtod(third.text, NULL) == value / 3.0);
        assert_reads_like_strtod(third.text);
    }
}

static void floats_read_back_directly_and_through_a_double(void **state) {
    (void)state;
    /* 7.038531e-26 is the first of these as a float, and the second by way of a double. */
    assert_round_trip(0x15ae43fd);
    assert_round_trip(0x15ae43fe);
    for (uint32_t i = 0; i < 20000; i++) {
        assert_round_trip((uint32_t)kt_hash_word(1, i));
        assert_round_trip(i << 23);
    }
}

static void ignores_a_decimal_comma(void **state) {
    (void)state;
    if (!setlocale(LC_ALL, "de_DE.UTF-8")) {
        skip();
    }
    double value = 0;
    const size_t taken = kt_parse_double("1.25e-30", 8, &value);
    const kt_number written = kt_double_text(value, 5);
    assert_non_null(setlocale(LC_ALL, "C"));
    assert_int_equal(taken, 8);
    assert_string_equal(written.text, "1.25e-30");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_spelling),
        cmocka_unit_test(takes_nothing_from_other_text),
        cmocka_unit_test(stops_at_the_given_length),
        cmocka_unit_test(a_far_digit_breaks_a_tie),
        cmocka_unit_test(writes_known_numbers),
        cmocka_unit_test(floats_read_back_directly_and_through_a_double),
        cmocka_unit_test(ignores_a_decimal_comma),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
