/* Rounding numbers for a terminal, and lining up names there. */
#include "base/figure.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/number.h"

static kt_figure rounded(const char *sign, double value, int digits, const char *unit) {
    kt_figure figure;
    (void)snprintf(figure.text, sizeof figure.text, "%s%s%s", sign,
                   kt_double_text(value, digits).text, unit);
    return figure;
}

kt_figure kt_figure_count(uint64_t count) {
    char digits[24];
    const int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    kt_figure figure = {{0}};
    for (int i = 0, used = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0) {
            figure.text[used++] = ',';
        }
        figure.text[used++] = digits[i];
    }
    return figure;
}

kt_figure kt_figure_bytes(uint64_t bytes) {
    static const char *const units[] = {" B", " kB", " MB", " GB", " TB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < sizeof units / sizeof *units; unit++) {
        value /= 1000;
    }
    return rounded("", value, 3, units[unit]);
}

kt_figure kt_figure_length(double metres) {
    return metres < 0.9995 ? rounded("", metres * 1000, 3, " mm") : rounded("", metres, 3, " m");
}

kt_figure kt_figure_share(double share) {
    return rounded("", share * 100, 3, "%");
}

kt_figure kt_figure_time(double seconds) {
    return rounded("", round(seconds * 1000) / 1000 + 0.0, 10, " s");
}

kt_figure kt_figure_amount(double amount, keytrim_unit unit) {
    return unit == KEYTRIM_UNIT_METRES
               ? kt_figure_length(amount)
               : rounded("", amount, 3, unit == KEYTRIM_UNIT_DEGREES ? " deg" : "");
}

kt_figure kt_figure_change(uint64_t before, uint64_t after) {
    if (before == after || !before) {
        return (kt_figure){""};
    }
    const double percent = fabs((double)after / (double)before - 1) * 100;
    /* Rounding must not say that nothing changed, or that nothing is left. */
    const bool nearly_all = after && after < before && percent > 99;
    const double shown = nearly_all    ? fmin(round(percent * 10), 999) / 10
                         : percent < 1 ? fmax(round(percent * 10), 1) / 10
                                       : round(percent);
    return rounded(after < before ? "-" : "+", shown, 6, "%");
}

kt_figure kt_figure_plural(uint64_t count, const char *singular) {
    kt_figure figure = kt_figure_count(count);
    const size_t used = strlen(figure.text);
    (void)snprintf(figure.text + used, sizeof figure.text - used, " %s%s", singular,
                   count == 1 ? "" : "s");
    return figure;
}

/* Enough of Unicode's widths to line up accents, East Asian scripts and emoji. */
static size_t character_columns(uint32_t c) {
    static const struct {
        uint32_t first, last, columns;
    } ranges[] = {{0x300, 0x36f, 0},     {0x1100, 0x115f, 2},  {0x200b, 0x200f, 0},
                  {0x3099, 0x309a, 0},   {0x2e80, 0xa4cf, 2},  {0xac00, 0xd7a3, 2},
                  {0xf900, 0xfaff, 2},   {0xfe00, 0xfe0f, 0},  {0xff01, 0xff60, 2},
                  {0x1f300, 0x1faff, 2}, {0x20000, 0x3ffff, 2}};
    for (size_t i = 0; c >= ranges[0].first && i < sizeof ranges / sizeof *ranges; i++) {
        if (c >= ranges[i].first && c <= ranges[i].last) {
            return ranges[i].columns;
        }
    }
    return 1;
}

size_t kt_name_columns(const char *name) {
    char printable[1024]; /* a name that this cuts is wider than any column */
    kt_text_printable(printable, sizeof printable, name);
    size_t columns = 0;
    for (size_t at = 0, length = strlen(printable); at < length;) {
        uint32_t c = 0;
        at += kt_utf8_decode(printable + at, length - at, &c);
        columns += character_columns(c);
    }
    return columns;
}

void kt_write_line_end(kt_buffer *out) {
    while (out->size && out->data[out->size - 1] == ' ') {
        out->size--;
    }
    kt_buffer_text(out, "\n");
}

void kt_write_wrapped(kt_buffer *out, const char *text, size_t indent) {
    size_t column = 0;
    while (column < out->size && out->data[out->size - 1 - column] != '\n') {
        column++;
    }
    for (size_t length = 0; *text; text += length + (text[length] != '\0')) {
        length = strcspn(text, " ");
        char *word = kt_copy_text(out->arena, text, length);
        const size_t width = kt_name_columns(word);
        if (column > indent && column + 1 + width > KT_LINE_COLUMNS) {
            kt_write_line_end(out);
            column = 0;
        }
        const size_t gap = column < indent ? indent - column : 1;
        kt_buffer_format(out, "%*s", (int)gap, "");
        kt_buffer_printable(out, word);
        kt_release(out->arena, word);
        column += gap + width;
    }
}

void kt_write_example(kt_buffer *out, const char *label, const char *file, size_t others,
                      const char *message) {
    kt_buffer_text(out, label);
    kt_write_wrapped(out, file, 2);
    if (others) {
        kt_write_wrapped(out, "and", 2);
        kt_write_wrapped(out, kt_figure_plural(others, "other file").text, 2);
    }
    kt_write_line_end(out);
    kt_write_wrapped(out, message, 2);
    kt_write_line_end(out);
}
