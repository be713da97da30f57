/* A line scanner for the block YAML that Unity writes, which YAML libraries reject.
 * The caller follows the structure that it expects, and skips the rest. After a failure the scanner
 * behaves as if the text had ended, so the caller checks `failed` once. */
#ifndef KT_UNITY_YAML_H
#define KT_UNITY_YAML_H

#include <string.h>

#include "base/arena.h"
#include "base/error.h"

typedef struct kt_yaml_span {
    const char *start;
    const char *end;
} kt_yaml_span;

typedef struct kt_yaml {
    kt_yaml_span text;
    const char *line;  /* where the current line starts */
    kt_yaml_span body; /* what is still unread of it, without the white space around */
    const char *next;  /* where the line after it starts */
    ptrdiff_t indent;  /* the column of `body`; -1 at the end of a document */
    keytrim_error *error;
    bool failed;
} kt_yaml;

typedef struct kt_yaml_entry {
    kt_yaml_span name;
    kt_yaml_span value; /* with the lines that it is folded onto */
    ptrdiff_t indent;
    bool has_block; /* whether one follows that has not been entered */
} kt_yaml_entry;

/* A scanner at the line that starts at `line`, within `text`. */
kt_yaml kt_yaml_at(kt_yaml_span text, const char *line, keytrim_error *error);

/* Records an invalid file, naming the line that holds `place`. Only the first failure counts. */
void kt_yaml_fail(kt_yaml *yaml, const char *place, const char *format, ...) KT_PRINTF(3, 4);
void kt_yaml_fail_memory(kt_yaml *yaml);

/* Fails with an error that is already recorded. */
void kt_yaml_abandon(kt_yaml *yaml);

/* Moves into the next document, and gives its header line. False if there is none. */
bool kt_yaml_document(kt_yaml *yaml, kt_yaml_span *header);

/* Reads the next entry of the mapping at `indent`. False at the mapping's end. */
bool kt_yaml_next(kt_yaml *yaml, ptrdiff_t indent, kt_yaml_entry *entry);

/* Passes an entry's block, unless it was entered: then any line left over is an error to come. */
void kt_yaml_skip(kt_yaml *yaml, const kt_yaml_entry *entry);

/* The indent of the mapping or list under an entry that was just read. If that is empty, a column
 * at which nothing will be found. */
ptrdiff_t kt_yaml_enter(kt_yaml *yaml, kt_yaml_entry *entry);

/* Passes the dash of the next item of the list at `indent`. False at the list's end. The item is
 * then a mapping at `yaml->indent`, or a value. */
bool kt_yaml_item(kt_yaml *yaml, ptrdiff_t indent);
kt_yaml_span kt_yaml_item_value(kt_yaml *yaml, ptrdiff_t indent);

static inline size_t kt_yaml_span_size(kt_yaml_span span) {
    return (size_t)(span.end - span.start);
}

static inline bool kt_yaml_span_is(kt_yaml_span span, const char *text) {
    const size_t size = strlen(text);
    return kt_yaml_span_size(span) == size && memcmp(span.start, text, size) == 0;
}

static inline bool kt_is_blank(char c) {
    return c == ' ' || c == '\r' || c == '\n' || c == '\t';
}

/* For bsearch, among items that begin with a file ID or a hash. */
static inline int kt_compare_ids(const void *left, const void *right) {
    const uint64_t a = *(const uint64_t *)left;
    const uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* ---- Values: numbers, vectors, strings and object references */

/* Reads a number, or for a `width` of 2 to 4 a vector such as {x: 1, y: 2, z: 3}; anything else
 * fails the scanner. `places`, unless NULL, receives where each number is spelled. */
void kt_value_floats(kt_yaml *yaml, const kt_yaml_entry *entry, uint32_t width, float *numbers,
                     kt_yaml_span *places);

/* The low 32 bits of a whole number; 0 for a value that is none. */
uint32_t kt_value_bits(kt_yaml_span value);

/* A plain or quoted string, unfolded and unescaped, as UTF-8. NULL if memory ran out. */
const char *kt_value_string(kt_yaml_span value, kt_arena *arena);

/* Orders two values as strcmp does, whatever white space they hold. */
int kt_value_compare(kt_yaml_span a, kt_yaml_span b);

#endif
