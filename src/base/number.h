/* Numbers as text, the same in every locale and on every platform. */
#ifndef KT_BASE_NUMBER_H
#define KT_BASE_NUMBER_H

#include <stddef.h>

/* Reads the decimal number, such as "-.5e-3", at the start of `text`, which needs no terminator.
 * Returns how many bytes it took: 0 if there is no number. Too large a number becomes infinite. */
size_t kt_parse_double(const char *text, size_t length, double *value);

/* Returned by value, so that `kt_float_text(x).text` can be an argument. Valid JSON if the number
 * is finite, and else "NaN", "Infinity" or "-Infinity". */
typedef struct kt_number {
    char text[40];
} kt_number;

/* The shortest text that reads back as the same float. */
kt_number kt_float_text(float value);

/* `value` rounded to `digits` significant digits, 1 to 17, without trailing zeros. */
kt_number kt_double_text(double value, int digits);

#endif
