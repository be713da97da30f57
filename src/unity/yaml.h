/* A line scanner for the block YAML that Unity writes, which YAML libraries reject. The caller
 * follows the structure that it expects, and the rest is skipped. Bad text unwinds to
 * kt_yaml_try. */
#ifndef KT_UNITY_YAML_H
#define KT_UNITY_YAML_H

#include <string.h>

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
} kt_yaml;

/* A place in a mapping or a list, and for a mapping the entry that was read there last. */
typedef struct kt_yaml_entry {
    kt_yaml_span name;
    kt_yaml_span value; /* with the lines that it is folded onto */
    ptrdiff_t indent;
    bool has_block; /* whether one follows that has not been entered */
} kt_yaml_entry;

/* A scanner at the first line of `text`. */
kt_yaml kt_yaml_open(kt_yaml_span text, keytrim_error *error);

/* Runs `work`, and returns false if that refuses its text. Other causes of unwinding pass on. */
bool kt_yaml_try(void (*work)(void *context), void *context);

/* Sets the error, naming the line that holds `place`, and unwinds. */
_Noreturn void kt_yaml_refuse(const kt_yaml *yaml, keytrim_status status, const char *place,
                              const char *format, ...) KT_PRINTF(4, 5);

/* Moves into the next document, and gives its header line. False if there is none. */
bool kt_yaml_document(kt_yaml *yaml, kt_yaml_span *header);

/* The start of the mapping that a document or an item holds. */
static inline kt_yaml_entry kt_yaml_here(const kt_yaml *yaml) {
    return (kt_yaml_entry){.indent = yaml->indent};
}

/* The start of the mapping or list under the entry that was just read. */
kt_yaml_entry kt_yaml_enter(kt_yaml *yaml, kt_yaml_entry *entry);

/* Passes an entry's block, unless it was entered: then any line left over is an error to come. */
void kt_yaml_skip(kt_yaml *yaml, const kt_yaml_entry *entry);

/* Does that, and reads the next entry of the mapping. False at its end. */
bool kt_yaml_next(kt_yaml *yaml, kt_yaml_entry *entry);

/* Passes the dash of a list's next item, which is a mapping or a value. False at the list's end. */
bool kt_yaml_item(kt_yaml *yaml, const kt_yaml_entry *list);
kt_yaml_span kt_yaml_item_value(kt_yaml *yaml, const kt_yaml_entry *list);

typedef char kt_yaml_name[16];

/* The index of a name, which is `likely` or soon after; `count` if it is not there. */
size_t kt_yaml_find_name(kt_yaml_span name, const kt_yaml_name *names, size_t count, size_t likely);

/* Reads the mapping that an item holds, and gives the entry of each name, or one whose spans are
 * empty. It is quickest if they come in that order. `what` names the item in errors. */
void kt_yaml_fields(kt_yaml *yaml, const char *what, const kt_yaml_name *names, size_t count,
                    kt_yaml_entry *fields);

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

/* Moves the start of `rest` past white space, and past `word` if that comes next. */
static inline bool kt_yaml_take(kt_yaml_span *rest, const char *word) {
    while (rest->start < rest->end && kt_is_blank(*rest->start)) {
        rest->start++;
    }
    const size_t size = strlen(word);
    const bool found = kt_yaml_span_size(*rest) >= size && memcmp(rest->start, word, size) == 0;
    rest->start += found ? size : 0;
    return found;
}

#endif
