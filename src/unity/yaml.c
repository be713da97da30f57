#include "unity/yaml.h"

#include <stdarg.h>
#include <stdio.h>

#include "unity/explain.h"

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

/* The colon that ends the current line's field name, or NULL if it is no field. */
static const char *find_colon(const kt_yaml *yaml) {
    const char *start = yaml->body.start;
    const char *colon = memchr(start, ':', kt_yaml_span_size(yaml->body));
    const bool is_field = colon && (colon + 1 == yaml->body.end || colon[1] == ' ') &&
                          *start != '{' && *start != '"' && *start != '\'';
    return is_field ? colon : NULL;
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

static bool in_block(const kt_yaml *yaml, const kt_yaml_entry *field) {
    return yaml->indent > field->indent || (yaml->indent == field->indent && at_dash(yaml));
}

bool kt_yaml_field(kt_yaml *yaml, ptrdiff_t indent, kt_yaml_entry *field) {
    if (!continues(yaml, indent)) {
        return false;
    }
    const char *colon = find_colon(yaml);
    if (!colon || at_dash(yaml)) {
        fail_line(yaml, "expected a name and a value");
        return false;
    }
    field->name = (kt_yaml_span){yaml->body.start, colon};
    field->indent = indent;
    field->value = take_value(yaml, skip_spaces(colon + 1, yaml->body.end), indent);
    field->has_block = !kt_yaml_span_size(field->value) && in_block(yaml, field);
    return !yaml->failed;
}

void kt_yaml_skip(kt_yaml *yaml, const kt_yaml_entry *field) {
    while (field->has_block && in_block(yaml, field)) {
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

ptrdiff_t kt_yaml_enter(kt_yaml *yaml, kt_yaml_entry *field) {
    if (kt_yaml_span_size(field->value) && !kt_yaml_span_is(field->value, "[]") &&
        !kt_yaml_span_is(field->value, "{}")) {
        kt_yaml_fail(yaml, field->name.start, "expected the content of %.*s on the lines below it",
                     (int)kt_yaml_span_size(field->name), field->name.start);
    }
    const ptrdiff_t indent = field->has_block ? yaml->indent : PTRDIFF_MAX;
    field->has_block = false;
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
