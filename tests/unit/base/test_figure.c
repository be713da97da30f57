#include "support/unit.h"

#include "base/figure.h"

static void counts_are_grouped(void **state) {
    (void)state;
    assert_string_equal(kt_figure_count(0).text, "0");
    assert_string_equal(kt_figure_count(999).text, "999");
    assert_string_equal(kt_figure_count(18096).text, "18,096");
    assert_string_equal(kt_figure_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(kt_figure_plural(1, "key").text, "1 key");
    assert_string_equal(kt_figure_plural(1000, "key").text, "1,000 keys");
}

static void units_change_before_rounding_reaches_a_thousand(void **state) {
    (void)state;
    assert_string_equal(kt_figure_bytes(999).text, "999 B");
    assert_string_equal(kt_figure_bytes(999499).text, "999 kB");
    assert_string_equal(kt_figure_bytes(999500).text, "1 MB");
    assert_string_equal(kt_figure_length(0).text, "0 mm");
    assert_string_equal(kt_figure_length(0.00098).text, "0.98 mm");
    assert_string_equal(kt_figure_length(0.9999).text, "1 m");
    assert_string_equal(kt_figure_amount(0.5, KEYTRIM_UNIT_DEGREES).text, "0.5 deg");
    assert_string_equal(kt_figure_amount(0.5, KEYTRIM_UNIT_ABSOLUTE).text, "0.5");
    assert_string_equal(kt_figure_time(3599.43333).text, "3599.433 s");
    assert_string_equal(kt_figure_time(-0.0001).text, "0 s");
}

static void a_change_is_never_rounded_to_all_or_nothing(void **state) {
    (void)state;
    assert_string_equal(kt_figure_change(100, 100).text, "");
    assert_string_equal(kt_figure_change(100, 56).text, "-44%");
    assert_string_equal(kt_figure_change(100, 250).text, "+150%");
    assert_string_equal(kt_figure_change(1000000, 999999).text, "-0.1%");
    assert_string_equal(kt_figure_change(1000000, 2).text, "-99.9%");
    assert_string_equal(kt_figure_change(5, 0).text, "-100%");
}

static void names_are_measured_as_a_terminal_shows_them(void **state) {
    (void)state;
    assert_int_equal(kt_name_columns("hips"), 4);
    assert_int_equal(kt_name_columns("e\xcc\x81"), 1);    /* a combining accent */
    assert_int_equal(kt_name_columns("\xe8\x85\x95"), 2); /* an ideograph */
    assert_int_equal(kt_name_columns("\x1b\xff"), 8);     /* both are spelt out */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_grouped),
        cmocka_unit_test(units_change_before_rounding_reaches_a_thousand),
        cmocka_unit_test(a_change_is_never_rounded_to_all_or_nothing),
        cmocka_unit_test(names_are_measured_as_a_terminal_shows_them),

    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
