/* Bytes that grow. A failure to grow is remembered, so a writer checks once, at the end. */
#ifndef KT_BASE_BUFFER_H
#define KT_BASE_BUFFER_H

#include <string.h>

#include "base/arena.h"
#include "base/error.h"

/* Start with `kt_buffer buffer = {.arena = arena}`. The arena owns `data`. */
typedef struct kt_buffer {
    kt_arena *arena;
    char *data; /* once not NULL, always followed by a terminator */
    size_t size;
    size_t capacity;
    bool failed;
} kt_buffer;

/* Makes room for `count` more bytes. */
bool kt_buffer_reserve(kt_buffer *buffer, size_t count);

/* Adds `count` bytes for the caller to fill. NULL on failure. */
static inline char *kt_buffer_extend(kt_buffer *buffer, size_t count) {
    if ((!buffer->data || buffer->failed || count >= buffer->capacity - buffer->size) &&
        !kt_buffer_reserve(buffer, count)) {
        return NULL;
    }
    char *room = buffer->data + buffer->size;
    buffer->size += count;
    room[count] = '\0';
    return room;
}

static inline void kt_buffer_append(kt_buffer *buffer, const void *bytes, size_t count) {
    char *room = kt_buffer_extend(buffer, count);
    if (room && count) {
        memcpy(room, bytes, count);
    }
}

static inline void kt_buffer_text(kt_buffer *buffer, const char *text) {
    kt_buffer_append(buffer, text, strlen(text));
}

/* Print floats with base/number.h: %f and %g follow the locale. */
void kt_buffer_format(kt_buffer *buffer, const char *format, ...) KT_PRINTF(2, 3);

#endif
