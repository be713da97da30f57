/* Numbers and names as people read them in a terminal. */
#ifndef KT_BASE_FIGURE_H
#define KT_BASE_FIGURE_H

#include "base/buffer.h"

/* Returned by value, so that `kt_figure_count(n).text` can be an argument. All ASCII. */
typedef struct kt_figure {
    char text[64];
} kt_figure;

kt_figure kt_figure_count(uint64_t count);                        /* 18,096 */
kt_figure kt_figure_bytes(uint64_t bytes);                        /* 2.16 MB */
kt_figure kt_figure_length(double metres);                        /* 0.98 mm */
kt_figure kt_figure_share(double share);                          /* 0.054% */
kt_figure kt_figure_time(double seconds);                         /* 0.433 s */
kt_figure kt_figure_amount(double amount, keytrim_unit unit);     /* 0.5 deg */
kt_figure kt_figure_change(uint64_t before, uint64_t after);      /* -44%, or nothing if equal */
kt_figure kt_figure_plural(uint64_t count, const char *singular); /* 2 files */

/* How many columns `name` takes once it is printable. */
size_t kt_name_columns(const char *name);

/* What a terminal is sure to show in one line. */
enum { KT_LINE_COLUMNS = 80 };

/* Appends the words of `text`, made printable, after a space. They start no earlier than column
 * `indent`, and go on there in a new line where they do not fit. */
void kt_write_wrapped(kt_buffer *out, const char *text, size_t indent);

/* Appends lines that tell of a message about a file, and of how many others have its like. */
void kt_write_example(kt_buffer *out, const char *label, const char *file, size_t others,
                      const char *message);

/* Ends the line, without the spaces that trail it. */
void kt_write_line_end(kt_buffer *out);

#endif
