/* Common numbers take one exact multiplication or division (Clinger, "How to read floating point
 * numbers accurately", 1990). The rest go through the C library, which rounds correctly, in a form
 * without a decimal point: that is the only part of a number that a locale can change. */
#include "base/number.h"

#include <assert.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXACT_POWER = 22,     /* the largest power of ten that a double holds */
    WORD_DIGITS = 19,     /* so many digits always fit 64 bits */
    DECIDING_DIGITS = 768 /* beyond these, only whether a digit is zero can affect rounding */
};

static const double powers[EXACT_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                               1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                               1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* digits * 10^exponent */
typedef struct decimal {
    uint64_t digits;
    int exponent;
} decimal;

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_exact_power(int64_t exponent) {
    return exponent >= -EXACT_POWER && exponent <= EXACT_POWER;
}

static double scale(double value, int exponent) {
    return exponent < 0 ? value / powers[-exponent] : value * powers[exponent];
}

/* ---- Reading */

/* The whole number that the digits among `length` bytes spell, times 10^exponent. */
static double convert_long(const char *text, size_t length, int64_t exponent) {
    char plain[DECIDING_DIGITS + 32] = "0";
    size_t size = 1;
    bool inexact = false;
    for (size_t i = 0; i < length; i++) {
        if (!is_digit(text[i]) || (size == 1 && text[i] == '0')) {
            continue;
        }
        if (size <= DECIDING_DIGITS) {
            plain[size++] = text[i];
        } else {
            inexact = inexact || text[i] != '0';
            exponent++;
        }
    }
    if (inexact) {
        plain[size++] = '1';
        exponent--;
    }
    exponent = exponent < -9999 ? -9999 : exponent;
    exponent = exponent > 9999 ? 9999 : exponent;
    (void)snprintf(plain + size, sizeof plain - size, "e%d", (int)exponent);
    return strtod(plain, NULL);
}

/* Appends digits to `*digits`, which wraps around if there are too many. Returns where they end. */
static size_t read_digits(const char *text, size_t length, size_t at, uint64_t *digits) {
    uint64_t sum = *digits;
    for (; at < length && is_digit(text[at]); at++) {
        sum = sum * 10 + (uint64_t)(text[at] - '0');
    }
    *digits = sum;
    return at;
}

/* Adds a suffix such as "e-5" to `*exponent`. Returns where it ends: `start` if there is none. */
static size_t read_exponent(const char *text, size_t length, size_t start, int64_t *exponent) {
    if (start + 1 >= length || (text[start] != 'e' && text[start] != 'E')) {
        return start;
    }
    const bool negative = text[start + 1] == '-';
    const size_t first = start + (negative || text[start + 1] == '+' ? 2 : 1);
    int64_t size = 0;
    size_t at = first;
    for (; at < length && is_digit(text[at]); at++) {
        size = size < INT64_MAX / 100 ? size * 10 + (text[at] - '0') : size;
    }
    *exponent += negative ? -size : size;
    return at > first ? at : start;
}

size_t kt_parse_double(const char *text, size_t length, double *value) {
    const bool negative = length && text[0] == '-';
    const size_t start = negative || (length && text[0] == '+') ? 1 : 0;
    uint64_t digits = 0;
    size_t end = read_digits(text, length, start, &digits);
    size_t count = end - start;
    int64_t exponent = 0;
    if (end < length && text[end] == '.') {
        const size_t first = end + 1;
        end = read_digits(text, length, first, &digits);
        count += end - first;
        exponent = -(int64_t)(end - first);
    }
    if (!count) {
        return 0;
    }
    const size_t taken = read_exponent(text, length, end, &exponent);
    const bool exact = count <= WORD_DIGITS && !(digits >> 53) && is_exact_power(exponent);
    const double size = exact ? scale((double)(int64_t)digits, (int)exponent)
                              : convert_long(text + start, end - start, exponent);
    *value = negative ? -size : size;
    return taken;
}

/* ---- Writing */

/* `size`, which is finite and not negative, rounded to `count` significant digits. */
static decimal round_to_digits(double size, int count) {
    char text[64];
    (void)snprintf(text, sizeof text, "%.*e", count - 1, size);
    const char *mark = strrchr(text, 'e');
    decimal number = {0, (int)strtol(mark + 1, NULL, 10) - (count - 1)};
    for (const char *at = text; at < mark; at++) {
        if (is_digit(*at)) {
            number.digits = number.digits * 10 + (uint64_t)(*at - '0');
        }
    }
    return number;
}

/* Writes the digits of `value`, without a terminator. Returns how many there are. */
static int spell_digits(char *out, uint64_t value) {
    int count = 1;
    for (uint64_t rest = value / 10; rest; rest /= 10) {
        count++;
    }
    for (int i = count; i--; value /= 10) {
        out[i] = (char)('0' + value % 10);
    }
    return count;
}

/* Lays a number out as JavaScript does: an exponent only below 0.000001 and from 1e21 on. */
static kt_number spell(bool negative, decimal number) {
    for (; number.digits && number.digits % 10 == 0; number.digits /= 10) {
        number.exponent++;
    }
    char digits[WORD_DIGITS + 1];
    const int count = spell_digits(digits, number.digits);
    const int whole = number.digits ? count + number.exponent : 1;
    const bool plain = whole > -6 && whole <= 21;
    const int point = plain ? whole : 1;
    kt_number out;
    char *at = out.text;
    if (negative) {
        *at++ = '-';
    }
    for (int i = point > 0 ? 0 : point - 1; i < count || i < point; i++) {
        if (i == point) {
            *at++ = '.';
        }
        *at++ = (char)(i >= 0 && i < count ? digits[i] : '0');
    }
    if (!plain) {
        *at++ = 'e';
        if (whole < 0) {
            *at++ = '-';
        }
        at += spell_digits(at, (uint64_t)abs(whole - 1));
    }
    *at = '\0';
    return out;
}

static kt_number spell_not_finite(double value) {
    const kt_number infinity = value < 0 ? (kt_number){"-Infinity"} : (kt_number){"Infinity"};
    return isnan(value) ? (kt_number){"NaN"} : infinity;
}

/* Readers round to float directly or through a double. Only half way between two floats can those
 * disagree, so the neighbouring doubles must give the same float too. */
static bool reads_back(decimal number, float size) {
    char digits[WORD_DIGITS + 1];
    const double read =
        is_exact_power(number.exponent)
            ? scale((double)number.digits, number.exponent)
            : convert_long(digits, (size_t)spell_digits(digits, number.digits), number.exponent);
    return (float)(read * (1 - 0x1p-52)) == size && (float)(read * (1 + 0x1p-52)) == size;
}

static decimal shortest(float size) {
    int binary = 0;
    (void)frexp((double)size, &binary);
    /* The place of the leading digit, or the one above. */
    const int leading = (int)floor(binary * 0.30102999566398120);
    const bool quick = is_exact_power(leading) && is_exact_power(leading - 9);
    for (int count = 1;; count++) {
        const int place = leading + 1 - count;
        const decimal number = quick ? (decimal){(uint64_t)floor(scale(size, -place) + 0.5), place}
                                     : round_to_digits(size, count);
        if (count == 10 || reads_back(number, size)) {
            return number;
        }
    }
}

kt_number kt_float_text(float value) {
    return isfinite(value) ? spell(signbit(value), shortest(fabsf(value)))
                           : spell_not_finite(value);
}

kt_number kt_double_text(double value, int digits) {
    assert(digits >= 1 && digits <= 17);
    return isfinite(value) ? spell(signbit(value), round_to_digits(fabs(value), digits))
                           : spell_not_finite(value);
}
