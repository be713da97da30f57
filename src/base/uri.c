/* Percent-encoding and base 64. */
#include "base/uri.h"

#include <string.h>

static const char base64_digits[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

int kt_hex_digit(char digit) {
    if (digit >= '0' && digit <= '9') {
        return digit - '0';
    }
    const int lower = digit | 0x20;
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

bool kt_uri_is_relative(const char *uri) {
    return uri[0] != '/' && uri[0] != '\\' && uri[strcspn(uri, ":/\\")] != ':';
}

bool kt_uri_is_data(const char *uri) {
    for (const char *letter = "data"; *letter; letter++) {
        if ((*uri++ | 0x20) != *letter) {
            return false;
        }
    }
    return *uri == ':';
}

size_t kt_uri_decode(char *uri) {
    size_t length = 0;
    for (const char *at = uri; *at; at++) {
        if (*at == '%' && kt_hex_digit(at[1]) >= 0 && kt_hex_digit(at[2]) >= 0) {
            uri[length++] = (char)(kt_hex_digit(at[1]) * 16 + kt_hex_digit(at[2]));
            at += 2;
        } else {
            uri[length++] = *at;
        }
    }
    uri[length] = '\0';
    return length;
}

size_t kt_uri_to_path(char *uri) {
    if (!kt_uri_is_relative(uri)) {
        return 0;
    }
    /* Exporters leave the mark in "take#1.bin" as it is, so only one after a dot starts a query. */
    char *mark = uri + strcspn(uri, "?#");
    const char *dot = mark;
    while (dot > uri && *dot != '.' && *dot != '/') {
        dot--;
    }
    if (*dot == '.') {
        *mark = '\0';
    }
    const size_t length = kt_uri_decode(uri);
    /* An encoded colon is part of a name, as in "take%3A1.bin", unless a slash follows it. */
    const size_t first = strcspn(uri, "/\\");
    const bool rooted = !first || (uri[first] && uri[first - 1] == ':');
    return length == strlen(uri) && !rooted ? length : 0;
}

void kt_uri_encode(kt_buffer *buffer, const char *path) {
    for (; *path; path++) {
        if ((*path != '+' && strchr(base64_digits, *path)) || strchr("-._~", *path)) {
            kt_buffer_append(buffer, path, 1);
        } else {
            kt_buffer_format(buffer, "%%%02X", (uint8_t)*path);
        }
    }
}

/* `out` may be `text`, or lie before it. Like a browser, this skips white space. */
static bool base64_decode(const char *text, char *out, size_t *size) {
    uint8_t values[256];
    memset(values, 0xff, sizeof values);
    for (uint8_t i = 0; i < 64; i++) {
        values[(uint8_t)base64_digits[i]] = i;
    }
    const char *start = out;
    uint32_t bits = 0;
    int bit_count = 0;
    for (; *text; text++) {
        const uint8_t value = values[(uint8_t)*text];
        if (value < 64) {
            bits = bits << 6 | value;
            bit_count += 6;
        } else if (!strchr("= \t\r\n", *text)) {
            return false;
        }
        if (bit_count >= 8) {
            bit_count -= 8;
            *out++ = (char)(bits >> bit_count);
        }
    }
    *size = (size_t)(out - start);
    return true;
}

bool kt_uri_decode_data(char *uri, size_t *size) {
    char *comma = strchr(uri, ',');
    if (!comma) {
        return false;
    }
    *size = kt_uri_decode(comma + 1);
    if (comma - uri >= 7 && memcmp(comma - 7, ";base64", 7) == 0) {
        return base64_decode(comma + 1, uri, size);
    }
    memmove(uri, comma + 1, *size);
    return true;
}

void kt_base64_encode(kt_buffer *buffer, const uint8_t *data, size_t size) {
    char *out = kt_buffer_extend(buffer, size < SIZE_MAX / 2 ? (size + 2) / 3 * 4 : SIZE_MAX);
    for (size_t at = 0; at < size; at += 3, out += 4) {
        const size_t count = size - at < 3 ? size - at : 3;
        uint32_t bits = 0;
        for (size_t i = 0; i < count; i++) {
            bits |= (uint32_t)data[at + i] << (16 - 8 * i);
        }
        memset(out, '=', 4);
        for (size_t i = 0; i <= count; i++) {
            out[i] = base64_digits[bits >> (18 - 6 * i) & 63];
        }
    }
}
