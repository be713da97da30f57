/* Strict JSON to spans, in one pass and without recursion. */
#include "base/json.h"

#include <string.h>

#include "base/simd.h"
#include "base/uri.h"

typedef struct parser {
    const char *at;
    const char *end;
    kt_json *next; /* where the next value goes */
    const kt_json *full;
    kt_json **open; /* the arrays and objects around `at`, outermost first */
    size_t depth;
    bool spaced;
    bool too_deep;
    bool too_many;
} parser;

/* Every value but the first follows one of four characters. Strings may hold more of them. */
static size_t most_values(const char *text, size_t length) {
    enum { BLOCK = 240 }; /* a count that fits in a byte vectorizes best */
    size_t count = 1;
    for (size_t at = 0; at < length; at += BLOCK) {
        const size_t size = length - at < BLOCK ? length - at : BLOCK;
        uint8_t found = 0;
        for (size_t i = 0; i < size; i++) {
            const char c = text[at + i];
            found = (uint8_t)(found + ((c == ',') | (c == ':') | (c == '[') | (c == '{')));
        }
        count += found;
    }
    return count;
}

/* NUL, which is valid nowhere, stands for the end. */
KT_INLINE char peek(const parser *p) {
    return (char)(p->at < p->end ? *p->at : '\0');
}

KT_INLINE bool take(parser *p, char wanted) {
    if (peek(p) != wanted) {
        return false;
    }
    p->at++;
    return true;
}

KT_INLINE void skip_space(parser *p) {
    for (char c = peek(p); (uint8_t)c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
         c = peek(p)) {
        p->spaced |= p->depth != 0;
        p->at++;
    }
}

KT_INLINE bool take_digits(parser *p) {
    const char *start = p->at;
    while ((uint8_t)(peek(p) - '0') <= 9) {
        p->at++;
    }
    return p->at > start;
}

KT_INLINE bool take_number(parser *p) {
    take(p, '-');
    if ((!take(p, '0') && !take_digits(p)) || (take(p, '.') && !take_digits(p))) {
        return false;
    }
    if (!take(p, 'e') && !take(p, 'E')) {
        return true;
    }
    if (!take(p, '+')) {
        take(p, '-');
    }
    return take_digits(p);
}

KT_INLINE bool take_word(parser *p, const char *word) {
    while (*word && take(p, *word)) {
        word++;
    }
    return !*word;
}

/* What follows a backslash. */
KT_INLINE bool take_escape(parser *p) {
    if (!take(p, 'u')) {
        return peek(p) && strchr("\"\\/bfnrt", peek(p)) && take(p, peek(p));
    }
    for (int digit = 0; digit < 4; digit++, p->at++) {
        if (kt_hex_digit(peek(p)) < 0) {
            return false;
        }
    }
    return true;
}

/* Moves to the next quote, backslash or NUL, eight bytes at a time. */
KT_INLINE void skip_plain_text(parser *p) {
    const uint64_t ones = UINT64_MAX / 255;
    for (; p->end - p->at >= 8; p->at += 8) {
        uint64_t word = 0;
        memcpy(&word, p->at, 8);
        /* Taking 1 from each byte of ASCII sets a top bit first where there was a zero. */
        const uint64_t stops =
            (((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones) | (word - ones)) & ~word &
            ones << 7;
        if (stops) {
            p->at += __builtin_ctzll(stops) / 8;
            return;
        }
    }
    while (peek(p) && peek(p) != '"' && peek(p) != '\\') {
        p->at++;
    }
}

KT_INLINE bool take_string(parser *p) {
    bool sound = take(p, '"');
    while (sound) {
        skip_plain_text(p);
        if (take(p, '"')) {
            return true;
        }
        sound = take(p, '\\') && take_escape(p);
    }
    return false;
}

KT_INLINE bool take_scalar(parser *p) {
    switch (peek(p)) {
    case '"':
        return take_string(p);
    case 't':
        return take_word(p, "true");
    case 'f':
        return take_word(p, "false");
    case 'n':
        return take_word(p, "null");
    default:
        return take_number(p);
    }
}

/* Notes that a value or a name starts after any white space. NULL if there are too many. */
KT_INLINE kt_json *begin(parser *p) {
    skip_space(p);
    if (p->next == p->full) {
        p->too_many = true;
        return NULL;
    }
    p->next->text = p->at;
    return p->next++;
}

KT_INLINE bool take_name(parser *p) {
    kt_json *name = begin(p);
    if (!name || !take_string(p)) {
        return false;
    }
    name->length = (uint32_t)(p->at - name->text);
    skip_space(p);
    return take(p, ':');
}

/* Ends `value`, and each array or object that closes after it. Stops where the next value is due,
 * or after the outermost. */
KT_INLINE bool finish(parser *p, kt_json *value) {
    for (;; value = p->open[--p->depth]) {
        value->length = (uint32_t)(p->at - value->text);
        value->span = (uint32_t)(p->next - value);
        skip_space(p);
        if (!p->depth) {
            return p->at == p->end;
        }
        const bool member = p->open[p->depth - 1]->text[0] == '{';
        if (member) {
            value[-1].span = value->span + 1;
        }
        if (take(p, ',')) {
            return !member || take_name(p);
        }
        if (!take(p, member ? '}' : ']')) {
            return false;
        }
    }
}

/* Reads from the start of one value to that of the next, which may lie within it. */
KT_INLINE bool step(parser *p) {
    kt_json *value = begin(p);
    if (!value) {
        return false;
    }
    const bool object = peek(p) == '{';
    if (object || peek(p) == '[') {
        if (p->depth == KT_JSON_MAX_DEPTH) {
            p->too_deep = true;
            return false;
        }
        p->open[p->depth++] = value;
        p->at++;
        skip_space(p);
        if (!take(p, object ? '}' : ']')) {
            return !object || take_name(p);
        }
        p->depth--;
    } else if (!take_scalar(p)) {
        return false;
    }
    return finish(p, value);
}

static bool fail_at(kt_job *job, keytrim_status status, const char *text, const char *place,
                    const char *cause) {
    size_t line = 1;
    size_t column = 1;
    for (; text < place; text++) {
        line += *text == '\n';
        column = *text == '\n' ? 1 : column + 1;
    }
    return kt_fail(job->error, status, "JSON line %zu, column %zu: %s", line, column, cause);
}

/* Why parsing stopped at `place`. Files that people write by hand often hold JavaScript. */
static const char *cause_at(const char *text, const char *place, const char *end) {
    if (place == end) {
        return "the text ends too early";
    }
    if (*place == '/' && end - place > 1 && (place[1] == '/' || place[1] == '*')) {
        return "a comment, which JSON does not allow";
    }
    const char *after = place; /* what came before the white space */
    while (after > text && (uint8_t)after[-1] <= ' ') {
        after--;
    }
    if ((*place == '}' || *place == ']') && after > text && after[-1] == ',') {
        return "a trailing comma, which JSON does not allow";
    }
    return *place == '\'' ? "single quotes, where JSON needs double ones" : "unexpected character";
}

bool kt_json_parse(kt_job *job, const char *text, size_t length, const kt_json **root,
                   bool *spaced) {
    if (length > KT_JSON_MAX_BYTES) {
        return kt_fail(job->error, KEYTRIM_ERROR_LIMIT, "JSON: more than 2 GiB of text");
    }
    const size_t most = most_values(text, length);
    const size_t room = most < KT_JSON_MAX_TOKENS ? most : KT_JSON_MAX_TOKENS;
    kt_json *values = kt_alloc(job->arena, room, sizeof *values);
    kt_json *open[KT_JSON_MAX_DEPTH];
    parser p = {
        .at = text, .end = text + length, .next = values, .full = values + room, .open = open};
    bool sound = true;
    do {
        sound = step(&p);
    } while (sound && p.depth);
    if (p.too_many) {
        return kt_fail(job->error, KEYTRIM_ERROR_LIMIT, "JSON: more than %d values",
                       KT_JSON_MAX_TOKENS);
    }
    if (p.too_deep) {
        return fail_at(job, KEYTRIM_ERROR_LIMIT, text, p.at, "nested too deeply");
    }
    if (!sound) {
        return fail_at(job, KEYTRIM_ERROR_INVALID, text, p.at, cause_at(text, p.at, p.end));
    }
    *root = values;
    *spaced = p.spaced;
    return true;
}
