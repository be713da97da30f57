/* Scans Unity's YAML in place, a line at a time. */
#include "unity/yaml.h"

#include "unity/detect.h"

bool kt_yaml_try(void (*work)(void *context), void *context) {
    const keytrim_status status = kt_guard(work, context);
    if (status == KEYTRIM_ERROR_MEMORY || status == KEYTRIM_ERROR_CANCELLED) {
        kt_unwind(status);
    }
    return status == KEYTRIM_OK;
}

_Noreturn void kt_yaml_refuse(const kt_yaml *yaml, keytrim_status status, const char *place,
                              const char *format, ...) {
    keytrim_error cause;
    va_list arguments;
    va_start(arguments, format);
    kt_error_vset(&cause, status, format, arguments);
    va_end(arguments);
    kt_refuse(yaml->error, status, "line %zu: %s", kt_line_number(yaml->text.start, place),
              cause.message);
}

/* ---- Lines */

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

/* Moves to the next line that is not blank. */
static void advance(kt_yaml *yaml) {
    while (yaml->next < yaml->text.end) {
        yaml->line = yaml->next;
        take_rest(yaml, skip_spaces(yaml->line, yaml->text.end));
        if (yaml->body.start < yaml->body.end) {
            yaml->indent = yaml->body.start - yaml->line;
            yaml->indent -=
                !yaml->indent && kt_yaml_take(&(kt_yaml_span){yaml->line, yaml->body.end}, "--- ");
            return;
        }
    }
    yaml->line = yaml->body.start = yaml->body.end = yaml->text.end;
    yaml->indent = -1;
}

kt_yaml kt_yaml_open(kt_yaml_span text, keytrim_error *error) {
    kt_yaml yaml = {.text = text, .next = text.start, .error = error};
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

static const char *closing_quote(const kt_yaml *yaml, const char *start) {
    const char *end = yaml->text.end;
    for (const char *at = start + 1; at < end; at++) {
        const bool escapes =
            *start == '"' ? *at == '\\' : *at == '\'' && at + 1 < end && at[1] == '\'';
        if (!escapes && *at == *start) {
            return at;
        }
        at += escapes && at + 1 < end;
    }
    kt_yaml_refuse(yaml, KEYTRIM_ERROR_INVALID, start, "a quoted string does not close");
}

/* Reads the value at `start` of the current line, with the lines deeper than `indent` that continue
 * it. A quoted string runs to its closing quote, which Unity may put in column 0. */
static kt_yaml_span take_value(kt_yaml *yaml, const char *start, ptrdiff_t indent) {
    if (start < yaml->body.end && (*start == '"' || *start == '\'')) {
        take_rest(yaml, closing_quote(yaml, start));
    }
    kt_yaml_span value = {start, yaml->body.end};
    for (advance(yaml); yaml->indent > indent && value.start < value.end; advance(yaml)) {
        value.end = yaml->body.end;
    }
    return value;
}

/* ---- Mappings and lists */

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

_Noreturn static void refuse_line(const kt_yaml *yaml, const char *cause) {
    const size_t size = kt_yaml_span_size(yaml->body);
    kt_yaml_refuse(yaml, KEYTRIM_ERROR_INVALID, yaml->line, "%s: \"%.*s\"", cause,
                   size < 60 ? (int)size : 60, yaml->body.start);
}

/* Whether the current line belongs to the block at `indent`. */
static bool continues(const kt_yaml *yaml, ptrdiff_t indent) {
    if (yaml->indent >= 0 && yaml->body.start < yaml->body.end && *yaml->body.start == '\t') {
        refuse_line(yaml, "indented with a tab, which YAML forbids");
    } else if (yaml->indent > indent) {
        refuse_line(yaml, "indented too far");
    }
    return yaml->indent == indent && indent >= 0;
}

static bool in_block(const kt_yaml *yaml, const kt_yaml_entry *entry) {
    return yaml->indent > entry->indent || (yaml->indent == entry->indent && at_dash(yaml));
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

bool kt_yaml_next(kt_yaml *yaml, kt_yaml_entry *entry) {
    kt_yaml_skip(yaml, entry);
    if (!continues(yaml, entry->indent)) {
        return false;
    }
    const char *colon = find_colon(yaml);
    if (!colon || at_dash(yaml)) {
        refuse_line(yaml, "expected a name and a value");
    }
    entry->name = (kt_yaml_span){yaml->body.start, colon};
    entry->value = take_value(yaml, skip_spaces(colon + 1, yaml->body.end), entry->indent);
    entry->has_block = !kt_yaml_span_size(entry->value) && in_block(yaml, entry);
    return true;
}

kt_yaml_entry kt_yaml_enter(kt_yaml *yaml, kt_yaml_entry *entry) {
    if (kt_yaml_span_size(entry->value) && !kt_yaml_span_is(entry->value, "[]") &&
        !kt_yaml_span_is(entry->value, "{}")) {
        kt_yaml_refuse(yaml, KEYTRIM_ERROR_INVALID, entry->name.start,
                       "expected the content of %.*s on the lines below it",
                       (int)kt_yaml_span_size(entry->name), entry->name.start);
    }
    /* An empty block gets a column at which nothing will be found. */
    const kt_yaml_entry first = {.indent = entry->has_block ? yaml->indent : PTRDIFF_MAX};
    entry->has_block = false;
    return first;
}

bool kt_yaml_item(kt_yaml *yaml, const kt_yaml_entry *list) {
    if (!continues(yaml, list->indent) || !at_dash(yaml)) {
        return false;
    }
    pass_dash(yaml);
    return true;
}

kt_yaml_span kt_yaml_item_value(kt_yaml *yaml, const kt_yaml_entry *list) {
    return take_value(yaml, yaml->body.start, list->indent);
}

size_t kt_yaml_find_name(kt_yaml_span name, const kt_yaml_name *names, size_t count,
                         size_t likely) {
    const size_t size = kt_yaml_span_size(name);
    for (size_t n = 0; size && size < sizeof *names && n < count; n++) {
        const size_t i = likely + n < count ? likely + n : likely + n - count;
        if (names[i][size - 1] && !names[i][size] && memcmp(names[i], name.start, size) == 0) {
            return i;
        }
    }
    return count;
}

void kt_yaml_fields(kt_yaml *yaml, const char *what, const kt_yaml_name *names, size_t count,
                    kt_yaml_entry *fields) {
    for (size_t i = 0; i < count; i++) {
        fields[i].name = fields[i].value = (kt_yaml_span){yaml->line, yaml->line};
    }
    size_t likely = 0;
    for (kt_yaml_entry entry = kt_yaml_here(yaml); kt_yaml_next(yaml, &entry);) {
        const size_t i = kt_yaml_find_name(entry.name, names, count, likely);
        if (i == count) {
            continue;
        }
        if (kt_yaml_span_size(fields[i].name)) {
            kt_yaml_refuse(yaml, KEYTRIM_ERROR_INVALID, entry.name.start, "%s has %s twice", what,
                           names[i]);
        }
        fields[i] = entry;
        likely = i + 1;
    }
}
