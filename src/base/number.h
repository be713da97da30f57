/* Numbers as text, the same in every locale and on every platform. */
#ifndef KT_BASE_NUMBER_H
#define KT_BASE_NUMBER_H

#include <stddef.h>

/* Room for any formatted number and its terminator. */
#define KT_NUMBER_SIZE 40

/* Reads the decimal number, such as "-.5e-3", at the start of `text`, which needs no terminator.
 * Returns how many bytes it took: 0 if there is no number. Too large a number becomes infinite. */
size_t kt_parse_double(const char *text, size_t length, double *value);

/* The shortest text that reads back as the same float. Valid JSON if `value` is finite, and else
 * "NaN", "Infinity" or "-Infinity". These two return `out`, and use an exponent only below 0.000001
 * and from 1e21 on. */
const char *kt_format_float(char out[KT_NUMBER_SIZE], float value);

/* `value` rounded to `digits` significant digits, 1 to 17, without trailing zeros. */
const char *kt_format_double(char out[KT_NUMBER_SIZE], double value, int digits);

/* The same two by value, so that `kt_float_text(x).text` can be an argument. */
typedef struct kt_number {
    char text[KT_NUMBER_SIZE];
} kt_number;

static inline kt_number kt_float_text(float value) {
    kt_number number;
    kt_format_float(number.text, value);
    return number;
}

static inline kt_number kt_double_text(double value, int digits) {
    kt_number number;
    kt_format_double(number.text, value, digits);
    return number;
}

#endif
