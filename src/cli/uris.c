#include "cli/uris.h"

#include <string.h>

#include "base/buffer.h"
#include "cli/values.h"

enum { GLB_JSON_LENGTH_AT = 12, GLB_JSON_AT = 20 };

static void append_utf8(kt_buffer *text, uint32_t c) {
    static const uint8_t lead[] = {0, 0xc0, 0xe0, 0xf0};
    const unsigned more = (unsigned)((c >= 0x80) + (c >= 0x800) + (c >= 0x10000));
    uint8_t bytes[4] = {(uint8_t)(lead[more] | c >> 6 * more)};
    for (unsigned i = 1; i <= more; i++) {
        bytes[i] = (uint8_t)(0x80 | (c >> 6 * (more - i) & 0x3f));
    }
    kt_buffer_append(text, bytes, more + 1);
}

/* The code unit that a "\u" escape at `at` spells, or -1. */
static long code_unit(const char *at, const char *end) {
    return end - at >= 6 && at[0] == '\\' && at[1] == 'u' ? kt_read_hex(at + 2, 4) : -1;
}

static const char *unescape(kt_arena *arena, const char *at, const char *end) {
    kt_buffer text = {.arena = arena};
    kt_buffer_reserve(&text, (size_t)(end - at));
    while (at < end) {
        long c = code_unit(at, end);
        if (c < 0) {
            at += *at == '\\' && at + 1 < end;
            kt_buffer_append(&text, at++, 1);
            continue;
        }
        at += 6;
        const long low = code_unit(at, end);
        if (c >> 10 == 0x36 && low >= 0 && low >> 10 == 0x37) {
            c = 0x10000 + ((c & 0x3ff) << 10) + (low & 0x3ff);
            at += 6;
        }
        append_utf8(&text, (uint32_t)c);
    }
    return text.failed ? NULL : text.data;
}

/* The quote that ends the string whose text starts at `start`, or `end`. */
static const char *string_end(const char *start, const char *end) {
    for (const char *at = start; (at = memchr(at, '"', (size_t)(end - at))) != NULL; at++) {
        const char *escapes = at;
        while (escapes > start && escapes[-1] == '\\') {
            escapes--;
        }
        if ((at - escapes) % 2 == 0) {
            return at;
        }
    }
    return end;
}

static size_t glb_json_length(const uint8_t *bytes, size_t size) {
    const uint8_t *at = bytes + GLB_JSON_LENGTH_AT;
    const size_t length = at[0] | (size_t)at[1] << 8 | (size_t)at[2] << 16 | (size_t)at[3] << 24;
    return length < size - GLB_JSON_AT ? length : size - GLB_JSON_AT;
}

bool kt_uris_find(kt_arena *arena, const void *data, size_t size, kt_texts *uris) {
    const char *at = data;
    if (size >= GLB_JSON_AT && keytrim_detect(data, size) == KEYTRIM_FORMAT_GLB) {
        at += GLB_JSON_AT;
        size = glb_json_length(data, size);
    }
    const char *end = at + size;
    bool after_key = false;
    while (at < end && (at = memchr(at, '"', (size_t)(end - at))) != NULL) {
        const char *start = at + 1;
        at = string_end(start, end);
        const bool embedded = at - start >= 5 && !memcmp(start, "data:", 5);
        if (after_key && !embedded && !kt_texts_add(arena, uris, unescape(arena, start, at))) {
            return false;
        }
        after_key = at - start == 3 && !memcmp(start, "uri", 3);
        at += at < end;
    }
    return true;
}

char *kt_uri_path(kt_arena *arena, const char *uri) {
    const size_t length = strcspn(uri, "?#");
    char *path = kt_copy_text(arena, uri, length);
    if (!path) {
        return NULL;
    }
    char *out = path;
    for (size_t at = 0; at < length; at++) {
        const long escaped = uri[at] == '%' ? kt_read_hex(uri + at + 1, 2) : -1;
        const char plain = (char)(uri[at] == '\\' ? '/' : uri[at]);
        *out++ = (char)(escaped > 0 ? escaped : plain);
        at += escaped > 0 ? 2 : 0;
    }
    *out = '\0';
    return path;
}
