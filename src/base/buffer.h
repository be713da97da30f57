/* Bytes that grow, and text from users' files made harmless as it is appended. */
#ifndef KT_BASE_BUFFER_H
#define KT_BASE_BUFFER_H

#include <stdarg.h>
#include <string.h>

#include "base/arena.h"

#ifdef __MINGW32__
#define KT_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#else
#define KT_PRINTF(text, first) __attribute__((format(printf, text, first)))
#endif

/* Start with `kt_buffer buffer = {.arena = arena}`. The arena owns `data`. */
typedef struct kt_buffer {
    kt_arena *arena;
    char *data; /* once not NULL, always followed by a terminator */
    size_t size;
    size_t capacity;
} kt_buffer;

/* Makes room for `count` more bytes. */
void kt_buffer_reserve(kt_buffer *buffer, size_t count);

/* Adds `count` bytes for the caller to fill. */
static inline char *kt_buffer_extend(kt_buffer *buffer, size_t count) {
    if (!buffer->data || count >= buffer->capacity - buffer->size) {
        kt_buffer_reserve(buffer, count);
    }
    char *room = buffer->data + buffer->size;
    buffer->size += count;
    room[count] = '\0';
    return room;
}

static inline void kt_buffer_append(kt_buffer *buffer, const void *bytes, size_t count) {
    char *room = kt_buffer_extend(buffer, count);
    if (count) {
        memcpy(room, bytes, count);
    }
}

static inline void kt_buffer_text(kt_buffer *buffer, const char *text) {
    kt_buffer_append(buffer, text, strlen(text));
}

/* Print floats with base/number.h: %f and %g follow the locale. */
void kt_buffer_format(kt_buffer *buffer, const char *format, ...) KT_PRINTF(2, 3);
void kt_buffer_vformat(kt_buffer *buffer, const char *format, va_list arguments) KT_PRINTF(2, 0);

/* The same as a string in the arena. */
char *kt_sprintf(kt_arena *arena, const char *format, ...) KT_PRINTF(2, 3);

/* The length of the UTF-8 byte order mark that some editors put first: 3, or 0 if there is none. */
static inline size_t kt_bom_size(const void *text, size_t size) {
    return size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

/* As tolower in the C locale. */
static inline char kt_small_letter(char letter) {
    return (char)(letter >= 'A' && letter <= 'Z' ? letter | 0x20 : letter);
}

/* Whether `text` ends with `ending`, in any case of ASCII. */
bool kt_ends_with(const char *text, const char *ending);

/* ---- Text from users' files, made harmless */

/* Decodes the UTF-8 character at the start of `text`. Returns its length, or 0 if it is invalid. */
size_t kt_utf8_decode(const char *text, size_t length, uint32_t *code_point);

/* Writes up to 4 bytes, and returns their end. 0 and what is no character become U+FFFD. */
char *kt_utf8_encode(char *out, uint32_t code_point);

/* Copies `text`, cut to fit, spelling invalid bytes and characters that drive a terminal or reorder
 * a line as \xNN. Doing it twice changes nothing more. `size` is at least 1. */
void kt_text_printable(char *out, size_t size, const char *text);

/* The same, uncut. */
void kt_buffer_printable(kt_buffer *buffer, const char *text);

/* Appends `text` as a quoted JSON string that is also safe in a terminal and inside an HTML script
 * element. Invalid bytes become U+FFFD. */
void kt_buffer_json_string(kt_buffer *buffer, const char *text);

#endif
