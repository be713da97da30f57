/* Growing buffers, and escaping text for terminals, JSON and HTML. */
#include "base/buffer.h"

#include <stdio.h>
#include <string.h>

/* ---- Bytes that grow */

void kt_buffer_reserve(kt_buffer *buffer, size_t count) {
    const size_t needed = count < SIZE_MAX - buffer->size ? buffer->size + count + 1 : SIZE_MAX;
    buffer->data = kt_grow(buffer->arena, buffer->data, &buffer->capacity, needed, 1);
    buffer->data[buffer->size] = '\0';
}

void kt_buffer_vformat(kt_buffer *buffer, const char *format, va_list arguments) {
    char text[256];
    va_list again;
    va_copy(again, arguments);
    const size_t count =
        (size_t)vsnprintf(text, sizeof text, format, arguments); /* -1 cannot fit */
    char *room = kt_buffer_extend(buffer, count);
    if (count < sizeof text) {
        memcpy(room, text, count);
    } else {
        (void)vsnprintf(room, count + 1, format, again);
    }
    va_end(again);
}

void kt_buffer_format(kt_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kt_buffer_vformat(buffer, format, arguments);
    va_end(arguments);
}

char *kt_sprintf(kt_arena *arena, const char *format, ...) {
    kt_buffer text = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    kt_buffer_vformat(&text, format, arguments);
    va_end(arguments);
    return text.data;
}

/* ---- Text from users' files, made harmless */

size_t kt_utf8_decode(const char *text, size_t length, uint32_t *code_point) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *bytes = (const uint8_t *)text;
    if (!length) {
        return 0;
    }
    if (bytes[0] < 0x80) {
        *code_point = bytes[0];
        return 1;
    }
    const size_t count = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || count > length) {
        return 0;
    }
    uint32_t value = bytes[0] & (0x7fU >> count);
    for (size_t i = 1; i < count; i++) {
        if ((bytes[i] & 0xc0) != 0x80) {
            return 0;
        }
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    *code_point = value;
    const bool surrogate = value >= 0xd800 && value < 0xe000;
    return value < least[count] || value > 0x10ffff || surrogate ? 0 : count;
}

char *kt_utf8_encode(char *out, uint32_t code_point) {
    static const uint8_t marks[] = {0, 0xc0, 0xe0, 0xf0};
    const bool surrogate = code_point >= 0xd800 && code_point < 0xe000;
    const uint32_t c = !code_point || surrogate || code_point > 0x10ffff ? 0xfffd : code_point;
    int following = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
    *out++ = (char)(marks[following] | c >> 6 * following);
    while (following--) {
        *out++ = (char)(0x80 | (c >> 6 * following & 0x3f));
    }
    return out;
}

/* Control characters, line separators and the bidirectional overrides. */
static bool is_unsafe(uint32_t c) {
    return c < 0x20 || (c >= 0x7f && c < 0xa0) || (c >= 0x2028 && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069);
}

/* Spells the next character into `piece`, and returns how many bytes of `text` that covers. */
static size_t next_printable(const char *text, size_t length, char piece[5]) {
    uint32_t c = 0;
    const size_t count = kt_utf8_decode(text, length, &c);
    if (!count || is_unsafe(c)) {
        (void)snprintf(piece, 5, "\\x%02x", (uint8_t)text[0]);
        return 1;
    }
    memcpy(piece, text, count);
    piece[count] = '\0';
    return count;
}

void kt_text_printable(char *out, size_t size, const char *text) {
    assert(size >= 1);
    size_t used = 0;
    for (size_t at = 0, length = strlen(text); at < length;) {
        char piece[5];
        at += next_printable(text + at, length - at, piece);
        const size_t count = strlen(piece);
        if (used + count >= size) {
            break;
        }
        memcpy(out + used, piece, count + 1);
        used += count;
    }
    out[used] = '\0';
}

void kt_buffer_printable(kt_buffer *buffer, const char *text) {
    for (size_t at = 0, length = strlen(text); at < length;) {
        char piece[5];
        at += next_printable(text + at, length - at, piece);
        kt_buffer_text(buffer, piece);
    }
}

void kt_buffer_json_string(kt_buffer *buffer, const char *text) {
    kt_buffer_text(buffer, "\"");
    for (size_t at = 0, length = strlen(text); at < length;) {
        uint32_t c = 0;
        const size_t count = kt_utf8_decode(text + at, length - at, &c);
        if (!count) {
            kt_buffer_text(buffer, "\\ufffd");
        } else if (c == '"' || c == '\\') {
            kt_buffer_format(buffer, "\\%c", (int)c);
        } else if (c == '<' || is_unsafe(c)) {
            kt_buffer_format(buffer, "\\u%04x", (unsigned)c);
        } else {
            kt_buffer_append(buffer, text + at, count);
        }
        at += count ? count : 1;
    }
    kt_buffer_text(buffer, "\"");
}

bool kt_ends_with(const char *text, const char *ending) {
    size_t length = strlen(text);
    size_t rest = strlen(ending);
    while (rest && length && kt_small_letter(text[--length]) == kt_small_letter(ending[rest - 1])) {
        rest--;
    }
    return !rest;
}
