/* Text from users' files, made harmless. */
#ifndef KT_BASE_TEXT_H
#define KT_BASE_TEXT_H

#include "base/buffer.h"

/* Decodes the UTF-8 character at the start of `text`. Returns its length, or 0 if it is invalid. */
size_t kt_utf8_decode(const char *text, size_t length, uint32_t *code_point);

/* Copies `text`, cut to fit, spelling invalid bytes and characters that drive a terminal or reorder
 * a line as \xNN. Doing it twice changes nothing more. `size` is at least 1. */
void kt_text_printable(char *out, size_t size, const char *text);

/* The same, uncut. */
void kt_buffer_printable(kt_buffer *buffer, const char *text);

/* Appends `text` as a quoted JSON string that is also safe in a terminal and inside an HTML script
 * element. Invalid bytes become U+FFFD. */
void kt_buffer_json_string(kt_buffer *buffer, const char *text);

#endif
