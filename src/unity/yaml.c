/* Scans Unity's YAML in place, a line at a time, and decodes its numbers and strings. */
#include "unity/yaml.h"

#include <assert.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/number.h"
#include "base/uri.h"
#include "unity/detect.h"

static void stop(kt_yaml *yaml) {
    yaml->line = yaml->next = yaml->text.end;
    yaml->body = (kt_yaml_span){yaml->text.end, yaml->text.end};
    yaml->indent = -1;
}

void kt_yaml_abandon(kt_yaml *yaml) {
    yaml->failed = true;
    stop(yaml);
}

void kt_yaml_fail(kt_yaml *yaml, const char *place, const char *format, ...) {
    if (!yaml->failed) {
        char cause[256];
        va_list arguments;
        va_start(arguments, format);
        (void)vsnprintf(cause, sizeof cause, format, arguments);
        va_end(arguments);
        const size_t line = kt_line_number(yaml->text.start, (size_t)(place - yaml->text.start));
        kt_error_set(yaml->error, KEYTRIM_ERROR_INVALID, "line %zu: %s", line, cause);
    }
    kt_yaml_abandon(yaml);
}

void kt_yaml_fail_memory(kt_yaml *yaml) {
    if (!yaml->failed) {
        (void)kt_fail_memory(yaml->error);
    }
    kt_yaml_abandon(yaml);
}

static const char *skip_spaces(const char *at, const char *end) {
    while (end - at >= 4 && memcmp(at, "    ", 4) == 0) {
        at += 4;
    }
    while (at < end && *at == ' ') {
        at++;
    }
    return at;
}

/* Makes the rest of the line from `at` the body. */
static void take_rest(kt_yaml *yaml, const char *at) {
    const char *newline =
        at < yaml->text.end ? memchr(at, '\n', (size_t)(yaml->text.end - at)) : NULL;
    const char *end = newline ? newline : yaml->text.end;
    yaml->next = newline ? newline + 1 : end;
    while (end > at && kt_is_blank(end[-1])) {
        end--;
    }
    yaml->body = (kt_yaml_span){at, end};
}

static bool is_header(kt_yaml_span body) {
    return kt_yaml_span_size(body) >= 4 && memcmp(body.start, "--- ", 4) == 0;
}

/* Moves to the next line that is not blank. */
static void advance(kt_yaml *yaml) {
    while (yaml->next < yaml->text.end) {
        yaml->line = yaml->next;
        take_rest(yaml, skip_spaces(yaml->line, yaml->text.end));
        if (yaml->body.start < yaml->body.end) {
            yaml->indent = yaml->body.start - yaml->line;
            yaml->indent -= !yaml->indent && is_header(yaml->body);
            return;
        }
    }
    stop(yaml);
}

kt_yaml kt_yaml_at(kt_yaml_span text, const char *line, keytrim_error *error) {
    kt_yaml yaml = {.text = text, .next = line, .error = error};
    advance(&yaml);
    return yaml;
}

bool kt_yaml_document(kt_yaml *yaml, kt_yaml_span *header) {
    while (yaml->indent >= 0) {
        advance(yaml);
    }
    *header = yaml->body;
    advance(yaml);
    return header->start < header->end;
}

/* Where the quoted string at `start` closes, or NULL. */
static const char *closing_quote(const char *start, const char *end) {
    const char quote = *start;
    for (const char *at = start + 1; at < end; at++) {
        const bool escapes =
            quote == '"' ? *at == '\\' : *at == '\'' && at + 1 < end && at[1] == '\'';
        if (!escapes && *at == quote) {
            return at;
        }
        at += escapes && at + 1 < end;
    }
    return NULL;
}

/* Reads the value at `start` of the current line, with the lines deeper than `indent` that continue
 * it. A quoted string runs to its closing quote, which Unity may put in column 0. */
static kt_yaml_span take_value(kt_yaml *yaml, const char *start, ptrdiff_t indent) {
    if (start < yaml->body.end && (*start == '"' || *start == '\'')) {
        const char *quote = closing_quote(start, yaml->text.end);
        if (!quote) {
            kt_yaml_fail(yaml, start, "a quoted string does not close");
            return (kt_yaml_span){start, start};
        }
        take_rest(yaml, quote);
    }
    kt_yaml_span value = {start, yaml->body.end};
    for (advance(yaml); yaml->indent > indent && value.start < value.end; advance(yaml)) {
        value.end = yaml->body.end;
    }
    return value;
}

static bool at_dash(const kt_yaml *yaml) {
    const char *at = yaml->body.start;
    return at < yaml->body.end && at[0] == '-' && (at + 1 == yaml->body.end || at[1] == ' ');
}

static void pass_dash(kt_yaml *yaml) {
    yaml->body.start = skip_spaces(yaml->body.start + 1, yaml->body.end);
    yaml->indent = yaml->body.start - yaml->line;
}

/* The colon that ends the current line's entry name, or NULL if it is no entry. */
static const char *find_colon(const kt_yaml *yaml) {
    const char *start = yaml->body.start;
    const char *colon = memchr(start, ':', kt_yaml_span_size(yaml->body));
    const bool is_entry = colon && (colon + 1 == yaml->body.end || colon[1] == ' ') &&
                          *start != '{' && *start != '"' && *start != '\'';
    return is_entry ? colon : NULL;
}

static void fail_line(kt_yaml *yaml, const char *cause) {
    const size_t size = kt_yaml_span_size(yaml->body);
    kt_yaml_fail(yaml, yaml->line, "%s: \"%.*s\"", cause, size < 60 ? (int)size : 60,
                 yaml->body.start);
}

/* Whether the current line belongs to the block at `indent`. */
static bool continues(kt_yaml *yaml, ptrdiff_t indent) {
    if (yaml->indent >= 0 && yaml->body.start < yaml->body.end && *yaml->body.start == '\t') {
        fail_line(yaml, "indented with a tab, which YAML forbids");
    } else if (yaml->indent > indent) {
        fail_line(yaml, "indented too far");
    }
    return yaml->indent == indent && indent >= 0;
}

static bool in_block(const kt_yaml *yaml, const kt_yaml_entry *entry) {
    return yaml->indent > entry->indent || (yaml->indent == entry->indent && at_dash(yaml));
}

bool kt_yaml_next(kt_yaml *yaml, ptrdiff_t indent, kt_yaml_entry *entry) {
    if (!continues(yaml, indent)) {
        return false;
    }
    const char *colon = find_colon(yaml);
    if (!colon || at_dash(yaml)) {
        fail_line(yaml, "expected a name and a value");
        return false;
    }
    entry->name = (kt_yaml_span){yaml->body.start, colon};
    entry->indent = indent;
    entry->value = take_value(yaml, skip_spaces(colon + 1, yaml->body.end), indent);
    entry->has_block = !kt_yaml_span_size(entry->value) && in_block(yaml, entry);
    return !yaml->failed;
}

void kt_yaml_skip(kt_yaml *yaml, const kt_yaml_entry *entry) {
    while (entry->has_block && in_block(yaml, entry)) {
        ptrdiff_t indent = yaml->indent;
        while (at_dash(yaml)) {
            indent = yaml->indent;
            pass_dash(yaml);
        }
        const char *colon = find_colon(yaml);
        (void)take_value(yaml, colon ? skip_spaces(colon + 1, yaml->body.end) : yaml->body.start,
                         colon ? yaml->indent : indent);
    }
}

ptrdiff_t kt_yaml_enter(kt_yaml *yaml, kt_yaml_entry *entry) {
    if (kt_yaml_span_size(entry->value) && !kt_yaml_span_is(entry->value, "[]") &&
        !kt_yaml_span_is(entry->value, "{}")) {
        kt_yaml_fail(yaml, entry->name.start, "expected the content of %.*s on the lines below it",
                     (int)kt_yaml_span_size(entry->name), entry->name.start);
    }
    const ptrdiff_t indent = entry->has_block ? yaml->indent : PTRDIFF_MAX;
    entry->has_block = false;
    return indent;
}

bool kt_yaml_item(kt_yaml *yaml, ptrdiff_t indent) {
    if (!continues(yaml, indent) || !at_dash(yaml)) {
        return false;
    }
    pass_dash(yaml);
    return true;
}

kt_yaml_span kt_yaml_item_value(kt_yaml *yaml, ptrdiff_t indent) {
    return take_value(yaml, yaml->body.start, indent);
}

/* ---- Numbers. Each reader returns where it stopped, or NULL if it failed or was given NULL. */

static const char *skip_blanks(const char *at, const char *end) {
    while (at < end && kt_is_blank(*at)) {
        at++;
    }
    return at;
}

static const char *read_word(const char *at, const char *end, const char *lower_case) {
    for (; *lower_case; at++, lower_case++) {
        if (at == end || kt_small_letter(*at) != *lower_case) {
            return NULL;
        }
    }
    return at;
}

/* Unity's spellings, .NET's and YAML's own. */
static const char *read_not_finite(const char *at, const char *end, float *number) {
    static const char *const words[] = {"infinity", "inf", ".inf", "\xe2\x88\x9e", "nan", ".nan"};
    const bool negative = at < end && *at == '-';
    at += negative || (at < end && *at == '+');
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        const char *stop = read_word(at, end, words[i]);
        if (stop) {
            const float infinity = negative ? -INFINITY : INFINITY;
            *number = i < 4 ? infinity : NAN;
            return stop;
        }
    }
    return NULL;
}

static const char *read_number(const char *at, const char *end, float *number,
                               kt_yaml_span *place) {
    if (!at) {
        return NULL;
    }
    double value = 0;
    const size_t size = kt_parse_double(at, (size_t)(end - at), &value);
    *number = (float)value;
    *place = (kt_yaml_span){at, size ? at + size : read_not_finite(at, end, number)};
    return place->end;
}

static const char *read_mark(const char *at, const char *end, char mark) {
    at = at ? skip_blanks(at, end) : NULL;
    return at && at < end && *at == mark ? skip_blanks(at + 1, end) : NULL;
}

void kt_value_floats(kt_yaml *yaml, const kt_yaml_entry *entry, uint32_t width, float *numbers,
                     kt_yaml_span *places) {
    const char *at = entry->value.start;
    const char *end = entry->value.end;
    kt_yaml_span unwanted;
    assert(width >= 1 && width <= 4);
    for (uint32_t c = 0; c < width; c++) {
        if (width > 1) {
            at = read_mark(read_mark(read_mark(at, end, c ? ',' : '{'), end, "xyzw"[c]), end, ':');
        }
        at = read_number(at, end, &numbers[c], places ? &places[c] : &unwanted);
    }
    if ((width > 1 ? read_mark(at, end, '}') : at) != end) {
        const size_t size = kt_yaml_span_size(entry->value);
        static const char *const forms[] = {"a number", "{x, y} with numbers",
                                            "{x, y, z} with numbers", "{x, y, z, w} with numbers"};
        kt_yaml_fail(yaml, entry->name.start, "%.*s should be %s, not \"%.*s\"",
                     (int)kt_yaml_span_size(entry->name), entry->name.start, forms[width - 1],
                     size < 100 ? (int)size : 100, entry->value.start);
    }
}

uint32_t kt_value_bits(kt_yaml_span value) {
    double number = 0;
    (void)kt_parse_double(value.start, kt_yaml_span_size(value), &number);
    return fabs(number) < 0x1p62 ? (uint32_t)(int64_t)number : 0;
}

/* ---- Strings */

static char *put_utf8(char *out, uint32_t code) {
    const bool valid = code && code <= 0x10ffff && (code < 0xd800 || code > 0xdfff);
    code = valid ? code : 0xfffd;
    const int trailing = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    *out++ = (char)(leads[trailing] | code >> 6 * trailing);
    for (int i = trailing; i--;) {
        *out++ = (char)(0x80 | (code >> 6 * i & 0x3f));
    }
    return out;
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
            out = put_utf8(out, code);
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
    if (text) {
        *(quoted ? put_content(text, value.start + 1, value.end - 1, *value.start)
                 : put_content(text, value.start, value.end, '\0')) = '\0';
    }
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
