/* Decodes values where they lie, in any spelling that Unity, .NET or YAML itself gives them. */
#include "unity/value.h"

#include <math.h>

#include "base/list.h"
#include "base/number.h"
#include "base/uri.h"

/* ---- Numbers */

/* Takes a word in any case. */
static bool take_letters(kt_yaml_span *rest, const char *lower_case) {
    const char *at = rest->start;
    for (; *lower_case; at++, lower_case++) {
        if (at == rest->end || kt_small_letter(*at) != *lower_case) {
            return false;
        }
    }
    rest->start = at;
    return true;
}

static bool take_not_finite(kt_yaml_span *rest, float *number) {
    static const char *const words[] = {"infinity", "inf", ".inf", "\xe2\x88\x9e", "nan", ".nan"};
    const float infinity =
        !take_letters(rest, "+") && take_letters(rest, "-") ? -INFINITY : INFINITY;
    for (size_t i = 0; i < KT_COUNT_OF(words); i++) {
        if (take_letters(rest, words[i])) {
            *number = i < 4 ? infinity : NAN;
            return true;
        }
    }
    return false;
}

static bool take_number(kt_yaml_span *rest, float *number, kt_yaml_span *place) {
    double value = 0;
    (void)kt_yaml_take(rest, "");
    const size_t size = kt_parse_double(rest->start, kt_yaml_span_size(*rest), &value);
    *number = (float)value;
    place->start = rest->start;
    rest->start += size;
    const bool taken = size || take_not_finite(rest, number);
    place->end = rest->start;
    return taken;
}

bool kt_value_parse_floats(kt_yaml_span value, uint32_t width, float *numbers,
                           kt_yaml_span *places) {
    assert(width >= 1 && width <= 4);
    bool fine = width == 1 ? take_number(&value, numbers, places) : kt_yaml_take(&value, "{");
    for (uint32_t c = 0; fine && width > 1 && c < width; c++) {
        fine = kt_yaml_take(&value, "") && take_letters(&value, (const char[]){"xyzw"[c], 0}) &&
               kt_yaml_take(&value, ":") && take_number(&value, &numbers[c], &places[c]) &&
               (c + 1 < width ? kt_yaml_take(&value, ",") : kt_yaml_take(&value, "}"));
    }
    return fine && value.start == value.end;
}

void kt_value_floats(const kt_yaml *yaml, const kt_yaml_entry *entry, uint32_t width,
                     float *numbers) {
    static const char *const forms[] = {"a number", "{x, y} with numbers", "{x, y, z} with numbers",
                                        "{x, y, z, w} with numbers"};
    kt_yaml_span places[4];
    if (!kt_value_parse_floats(entry->value, width, numbers, places)) {
        const size_t size = kt_yaml_span_size(entry->value);
        kt_yaml_refuse(yaml, KEYTRIM_ERROR_INVALID, entry->name.start,
                       "%.*s should be %s, not \"%.*s\"", (int)kt_yaml_span_size(entry->name),
                       entry->name.start, forms[width - 1], size < 100 ? (int)size : 100,
                       entry->value.start);
    }
}

uint32_t kt_value_bits(kt_yaml_span value) {
    double number = 0;
    (void)kt_parse_double(value.start, kt_yaml_span_size(value), &number);
    return fabs(number) < 0x1p62 ? (uint32_t)(int64_t)number : 0;
}

/* ---- Strings */

static const char *skip_blanks(const char *at, const char *end) {
    kt_yaml_span rest = {at, end};
    (void)kt_yaml_take(&rest, "");
    return rest.start;
}

static const char *read_hex(const char *at, const char *end, int count, uint32_t *code) {
    for (*code = 0; count && at < end && kt_hex_digit(*at) >= 0; count--, at++) {
        *code = *code << 4 | (uint32_t)kt_hex_digit(*at);
    }
    return at;
}

/* Decodes what follows a backslash. Unity spells characters past U+FFFF as two UTF-16 escapes. */
static const char *read_escape(const char *at, const char *end, uint32_t *code) {
    static const char letters[] = "0abtnvfreN_LP";
    static const uint32_t meanings[] = {0, 7, 8, 9, 10, 11, 12, 13, 27, 0x85, 0xa0, 0x2028, 0x2029};
    if (*at != 'x' && *at != 'u' && *at != 'U') {
        const char *letter = memchr(letters, *at, sizeof letters - 1);
        *code = letter ? meanings[letter - letters] : (uint8_t)*at;
        return at + 1;
    }
    const int wide = *at == 'u' ? 4 : 8;
    at = read_hex(at + 1, end, *at == 'x' ? 2 : wide, code);
    if (*code >> 10 == 0x36 && end - at >= 6 && at[0] == '\\' && at[1] == 'u') {
        uint32_t low = 0;
        const char *stop = read_hex(at + 2, end, 4, &low);
        if (low >> 10 == 0x37) {
            *code = 0x10000 + ((*code & 0x3ff) << 10 | (low & 0x3ff));
            return stop;
        }
    }
    return at;
}

/* Copies a run of white space. One that holds a line break folds to a space, and one that holds
 * more to all but one of them. */
static char *put_folded(char *out, kt_yaml_span blanks) {
    size_t breaks = 0;
    for (const char *at = blanks.start; at < blanks.end; at++) {
        breaks += *at == '\n';
    }
    if (!breaks) {
        return (char *)memcpy(out, blanks.start, kt_yaml_span_size(blanks)) +
               kt_yaml_span_size(blanks);
    }
    const size_t size = breaks > 1 ? breaks - 1 : 1;
    return (char *)memset(out, breaks > 1 ? '\n' : ' ', size) + size;
}

static char *put_content(char *out, const char *at, const char *end, char quote) {
    while (at < end) {
        const bool escape = quote == '"' && *at == '\\' && at + 1 < end;
        uint32_t code = 0;
        if (kt_is_blank(*at)) {
            const kt_yaml_span blanks = {at, skip_blanks(at, end)};
            out = put_folded(out, blanks);
            at = blanks.end;
        } else if (escape && (at[1] == '\r' || at[1] == '\n')) {
            at = skip_blanks(at + 1, end);
        } else if (escape || !*at) {
            at = escape ? read_escape(at + 1, end, &code) : at + 1;
            out = kt_utf8_encode(out, code);
        } else {
            *out++ = *at;
            at += quote == '\'' && *at == quote && at + 1 < end ? 2 : 1;
        }
    }
    return out;
}

const char *kt_value_string(kt_yaml_span value, kt_arena *arena) {
    const size_t size = kt_yaml_span_size(value);
    const bool quoted =
        size >= 2 && (*value.start == '"' || *value.start == '\'') && value.end[-1] == *value.start;
    /* Nothing grows more than a zero byte, which becomes the three of U+FFFD. */
    char *text = kt_alloc(arena, size + 1, 3);
    *(quoted ? put_content(text, value.start + 1, value.end - 1, *value.start)
             : put_content(text, value.start, value.end, '\0')) = '\0';
    return text;
}

int kt_value_compare(kt_yaml_span a, kt_yaml_span b) {
    for (;; a.start++, b.start++) {
        a.start = skip_blanks(a.start, a.end);
        b.start = skip_blanks(b.start, b.end);
        if (a.start == a.end || b.start == b.end) {
            return (a.start < a.end) - (b.start < b.end);
        }
        if (*a.start != *b.start) {
            return (uint8_t)*a.start - (uint8_t)*b.start;
        }
    }
}
