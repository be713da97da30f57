/* Looking up members, numbers and strings in parsed JSON. */
#include "base/json.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "base/simd.h"
#include "base/uri.h"

/* kt_json_after, without a look at the text. */
static const kt_json *next_in(const kt_json *parent, const kt_json *child) {
    return child + child->span < parent + parent->span ? child + child->span : NULL;
}

uint32_t kt_json_count(const kt_json *array) {
    uint32_t count = 0;
    for (const kt_json *item = kt_json_first_item(array); item; item = next_in(array, item)) {
        count++;
    }
    return count;
}

kt_json_items kt_json_list(kt_arena *arena, const kt_json *array) {
    kt_json_items list = {kt_alloc(arena, kt_json_count(array), sizeof(const kt_json *)), 0};
    for (const kt_json *item = kt_json_first_item(array); item; item = next_in(array, item)) {
        list.items[list.count++] = item;
    }
    return list;
}

/* Reads the escape at `*at`, which the parser has checked, as one UTF-16 unit. */
static uint32_t take_escape(const char **at) {
    static const char letters[] = "bfnrt";
    const char letter = (*at)[1];
    *at += 2;
    if (letter != 'u') {
        const char *found = strchr(letters, letter);
        return (uint8_t)(found ? "\b\f\n\r\t"[found - letters] : letter);
    }
    uint32_t unit = 0;
    for (int digit = 0; digit < 4; digit++) {
        unit = unit << 4 | (uint32_t)kt_hex_digit(*(*at)++);
    }
    return unit;
}

/* Whether the rest of a string, from `at` to its closing quote, spells `text`. */
static bool spells(const char *at, const char *text) {
    for (; *text && *at != '"'; text++) {
        if ((*at == '\\' ? take_escape(&at) : (uint8_t)*at++) != (uint8_t)*text) {
            return false;
        }
    }
    return !*text && *at == '"';
}

/* The same, and quick up to the first escape: this is the reader's busiest loop. */
KT_INLINE bool spells_plainly(const char *at, const char *text) {
    for (; *at == *text; at++) {
        text++;
    }
    return *text ? *at == '\\' && spells(at, text) : *at == '"';
}

KT_INLINE size_t choose(const char *at, const char *const *choices) {
    const char first = *at;
    size_t i = 0;
    while (choices[i] &&
           !((first == *choices[i] || first == '\\') && spells_plainly(at, choices[i]))) {
        i++;
    }
    return i;
}

bool kt_json_equals(const kt_json *value, const char *text) {
    assert(*text && !strpbrk(text, "\"\\"));
    return kt_json_is_string(value) && spells_plainly(value->text + 1, text);
}

size_t kt_json_choose(const kt_json *value, const char *const *choices) {
    return choose(kt_json_is_string(value) ? value->text + 1 : "\"", choices);
}

bool kt_json_same(const kt_json *a, const kt_json *b) {
    return a && b ? a->length == b->length && memcmp(a->text, b->text, a->length) == 0 : a == b;
}

const kt_json *kt_json_get(const kt_json *object, const char *name) {
    const kt_json *value = NULL;
    for (const kt_json *key = kt_json_first_name(object); key; key = next_in(object, key)) {
        value = spells_plainly(key->text + 1, name) ? key + 1 : value;
    }
    return value && value->text[0] != 'n' ? value : NULL;
}

bool kt_json_pick(const kt_json *object, const char *const *names, const kt_json **values) {
    for (size_t i = 0; names[i]; i++) {
        values[i] = NULL;
    }
    bool others = false;
    for (const kt_json *name = kt_json_first_name(object); name; name = next_in(object, name)) {
        const size_t i = choose(name->text + 1, names);
        if (names[i]) {
            values[i] = name[1].text[0] == 'n' ? NULL : name + 1;
        } else {
            others = true;
        }
    }
    return others;
}

bool kt_json_uint(const kt_json *value, uint32_t *number) {
    if (!value) {
        return false;
    }
    uint32_t whole = 0;
    uint32_t digits = 0;
    while (digits < value->length && digits < 9 && (uint8_t)(value->text[digits] - '0') <= 9) {
        whole = whole * 10 + (uint32_t)(value->text[digits++] - '0');
    }
    if (digits < value->length) {
        double real = -1;
        if (!kt_parse_double(value->text, value->length, &real) || real < 0 || real > UINT32_MAX ||
            real != floor(real)) {
            return false;
        }
        whole = (uint32_t)real;
    }
    *number = whole;
    return true;
}

bool kt_json_float(const kt_json *value, float *number) {
    double real = 0;
    if (!value || (value->text[0] != 'n' && !kt_parse_double(value->text, value->length, &real)) ||
        fabs(real) > FLT_MAX) {
        return false;
    }
    *number = (float)real;
    return true;
}

bool kt_json_floats(const kt_json *array, float *numbers, size_t count) {
    const kt_json *item = kt_json_first_item(array);
    for (size_t i = 0; i < count; i++, item = next_in(array, item)) {
        if (!kt_json_float(item, &numbers[i])) {
            return false;
        }
    }
    return kt_json_is_array(array) && !item;
}

/* Reads one escape, or the two of a surrogate pair. */
static uint32_t take_code_point(const char **at) {
    const uint32_t unit = take_escape(at);
    if ((unit & 0xfc00) == 0xd800 && **at == '\\') {
        const char *after = *at;
        const uint32_t low = take_escape(&after);
        if ((low & 0xfc00) == 0xdc00) {
            *at = after;
            return 0x10000 + ((unit & 0x3ff) << 10 | (low & 0x3ff));
        }
    }
    return unit;
}

char *kt_json_string(kt_arena *arena, const kt_json *value) {
    if (!kt_json_is_string(value)) {
        return kt_copy_text(arena, "", 0);
    }
    /* No escape is shorter than what it stands for. */
    char *text = kt_alloc(arena, value->length, 1);
    char *out = text;
    for (const char *at = value->text + 1; *at != '"';) {
        if (*at == '\\') {
            out = kt_utf8_encode(out, take_code_point(&at));
        } else {
            *out++ = *at++;
        }
    }
    *out = '\0';
    return text;
}

size_t kt_json_minify(char *text, size_t length) {
    size_t kept = 0;
    bool quoted = false;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '\\') {
            text[kept++] = text[i++];
        } else if (text[i] == '"') {
            quoted = !quoted;
        }
        const bool stays = quoted || (uint8_t)text[i] > ' ';
        text[kept] = text[i];
        kept += stays;
    }
    return kept;
}

void kt_json_copy_others(kt_buffer *buffer, const kt_json *object, const char *const *names) {
    for (const kt_json *name = kt_json_first_name(object); name; name = next_in(object, name)) {
        if (!names[kt_json_choose(name, names)]) {
            kt_buffer_text(buffer, ",");
            kt_buffer_append(buffer, name->text, (size_t)(kt_json_end(name + 1) - name->text));
        }
    }
}

void kt_json_enclose(kt_buffer *buffer, size_t start, const char *brackets) {
    const bool any = buffer->size > start;
    if (any) {
        buffer->data[start] = brackets[0];
    }
    kt_buffer_text(buffer, brackets + any);
}

bool kt_json_enclose_any(kt_buffer *buffer, size_t before, size_t start, const char *brackets) {
    const bool any = buffer->size > start;
    buffer->size = any ? buffer->size : before;
    kt_json_enclose(buffer, start, any ? brackets : "");
    return any;
}
