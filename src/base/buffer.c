#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

bool kt_buffer_reserve(kt_buffer *buffer, size_t count) {
    char *data = NULL;
    if (!buffer->failed && count < SIZE_MAX - buffer->size) {
        data = kt_grow(buffer->arena, buffer->data, &buffer->capacity, buffer->size + count + 1, 1);
    }
    if (!data) {
        buffer->failed = true;
        return false;
    }
    buffer->data = data;
    data[buffer->size] = '\0';
    return true;
}

void kt_buffer_format(kt_buffer *buffer, const char *format, ...) {
    char text[256];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        buffer->failed = true;
    } else if ((size_t)length < sizeof text) {
        kt_buffer_append(buffer, text, (size_t)length);
    } else {
        char *room = kt_buffer_extend(buffer, (size_t)length);
        if (room) {
            va_start(arguments, format);
            (void)vsnprintf(room, (size_t)length + 1, format, arguments);
            va_end(arguments);
        }
    }
}
