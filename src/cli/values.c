#include "cli/values.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "cli/path.h"

typedef struct suffix {
    const char *text; /* in lower case */
    double divisor;   /* dividing makes "2mm" and "0.002m" the same double */
    keytrim_unit unit;
} suffix;

/* Reads a finite number and one of the suffixes, in any letter case. They end with a NULL text. */
static bool read_amount(const char *text, const suffix *suffixes, kt_amount *amount) {
    double number = 0;
    const size_t length = kt_parse_double(text, strlen(text), &number);
    const char *rest = text + length + strspn(text + length, " ");
    for (; length && suffixes->text; suffixes++) {
        if (strlen(rest) == strlen(suffixes->text) && kt_path_ends_with(rest, suffixes->text)) {
            /* Adding 0 turns -0 into 0. */
            *amount = (kt_amount){number / suffixes->divisor + 0.0, suffixes->unit};
            return fabs(amount->value) <= DBL_MAX;
        }
    }
    return false;
}

static bool read_plain(const char *text, double *value) {
    static const suffix none[] = {{"", 1, KEYTRIM_UNIT_ABSOLUTE}, {0}};
    kt_amount amount = {0};
    const bool read = read_amount(text, none, &amount);
    *value = amount.value;
    return read;
}

/* Only 0 may go without a unit, and then has `zero_unit`. */
static bool read_bound(const char *text, keytrim_unit zero_unit, kt_amount *amount) {
    static const suffix units[] = {
        {"mm", 1000, KEYTRIM_UNIT_METRES}, {"cm", 100, KEYTRIM_UNIT_METRES},
        {"m", 1, KEYTRIM_UNIT_METRES},     {"%", 100, KEYTRIM_UNIT_SHARE},
        {"pct", 100, KEYTRIM_UNIT_SHARE},  {"deg", 1, KEYTRIM_UNIT_DEGREES},
        {"abs", 1, KEYTRIM_UNIT_ABSOLUTE}, {0}};
    if (read_plain(text, &amount->value)) {
        amount->unit = zero_unit;
        return amount->value == 0;
    }
    return read_amount(text, units, amount) && amount->value >= 0;
}

static const char *unless_comma(const char *text, const char *expected) {
    return strchr(text, ',') ? "a number with a decimal point, not a comma" : expected;
}

const char *kt_read_distance(const char *text, kt_amount *amount) {
    if (read_bound(text, KEYTRIM_UNIT_METRES, amount) &&
        (amount->unit == KEYTRIM_UNIT_METRES || amount->unit == KEYTRIM_UNIT_SHARE)) {
        return NULL;
    }
    return unless_comma(text, "a distance with its unit: 2mm, 0.2cm, 0.002m, or 0.1% or 0.1pct of "
                              "the model's size");
}

const char *kt_read_curve_bound(const char *text, kt_amount *amount) {
    if (read_bound(text, KEYTRIM_UNIT_ABSOLUTE, amount)) {
        return NULL;
    }
    return unless_comma(text, "a bound with its unit: 1mm, 0.5deg, 1% or 1pct of each curve's "
                              "range, or 0.001abs");
}

const char *kt_read_share(const char *text, double *share) {
    static const suffix units[] = {{"", 1, KEYTRIM_UNIT_SHARE},
                                   {"%", 100, KEYTRIM_UNIT_SHARE},
                                   {"pct", 100, KEYTRIM_UNIT_SHARE},
                                   {0}};
    kt_amount amount;
    if (!read_amount(text, units, &amount) || amount.value < 0 || amount.value > 1) {
        return unless_comma(text, "a share from 0 to 1, such as 0.25");
    }
    *share = amount.value;
    return NULL;
}

const char *kt_read_slope(const char *text, double *slope) {
    const bool read = read_plain(text, slope) && *slope >= 0;
    return read ? NULL : unless_comma(text, "a slope of 0 or more, such as 0.0001");
}

const char *kt_read_time(const char *text, double *seconds) {
    static const suffix units[] = {
        {"", 1, KEYTRIM_UNIT_ABSOLUTE}, {"s", 1, KEYTRIM_UNIT_ABSOLUTE}, {0}};
    kt_amount amount;
    if (!read_amount(text + strspn(text, " "), units, &amount)) {
        return "times in seconds, such as 1.5,3 or Run=1.5,3";
    }
    *seconds = amount.value;
    return NULL;
}

const char *kt_read_bytes(const char *text, uint64_t *bytes) {
    static const struct {
        const char *text;
        double factor;
    } multiples[] = {{"", 1},         {"b", 1},        {"k", 1e3},     {"kb", 1e3},
                     {"m", 1e6},      {"mb", 1e6},     {"g", 1e9},     {"gb", 1e9},
                     {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}};
    for (size_t i = 0; i < sizeof multiples / sizeof *multiples; i++) {
        const suffix unit[] = {{multiples[i].text, 1, KEYTRIM_UNIT_ABSOLUTE}, {0}};
        kt_amount amount;
        const double size =
            read_amount(text, unit, &amount) ? round(amount.value * multiples[i].factor) : 0;
        if (size >= 1 && size <= 0x1p53) {
            *bytes = (uint64_t)size;
            return NULL;
        }
    }
    return unless_comma(text, "a size such as 4096, 200k, 1.5M or 64KiB");
}

bool kt_read_count(const char *text, uint32_t least, uint32_t *count) {
    double number = 0;
    if (text[strspn(text, "0123456789")] || !read_plain(text, &number) || number < least ||
        number > UINT32_MAX) {
        return false;
    }
    *count = (uint32_t)number;
    return true;
}

long kt_read_hex(const char *text, size_t count) {
    static const char digits[] = "0123456789abcdefABCDEF";
    long number = 0;
    for (size_t i = 0; i < count; i++) {
        const char *digit = text[i] ? strchr(digits, text[i]) : NULL;
        if (!digit) {
            return -1;
        }
        number = 16 * number + (long)(digit - digits < 16 ? digit - digits : digit - digits - 6);
    }
    return number;
}
