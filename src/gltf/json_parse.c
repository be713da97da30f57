/* jsmn finds the tokens. Even when strict it overlooks missing commas and misspelled words, and it
 * takes quadratic time on deep or malformed text. So it gets only text whose grammar was checked.
 */
#include "gltf/json.h"

#include <assert.h>
#include <string.h>

#define JSMN_STATIC
#define JSMN_STRICT
#define JSMN_PARENT_LINKS
#include <jsmn.h>

#include "gltf/ceilings.h"

/* What may come next. */
enum { VALUE = 1, NAME = 2, COLON = 4, COMMA = 8, CLOSE = 16 };

typedef struct grammar {
    const char *at;
    const char *end;
    unsigned expected;
    bool spaced;
    size_t token_count;
    size_t depth;
    char closers[KT_GLTF_MAX_JSON_DEPTH];
} grammar;

static bool take(grammar *g, char wanted) {
    const bool found = g->at < g->end && *g->at == wanted;
    g->at += found;
    return found;
}

static bool take_digits(grammar *g) {
    const char *start = g->at;
    while (g->at < g->end && *g->at >= '0' && *g->at <= '9') {
        g->at++;
    }
    return g->at > start;
}

static bool take_number(grammar *g) {
    take(g, '-');
    if ((!take(g, '0') && !take_digits(g)) || (take(g, '.') && !take_digits(g))) {
        return false;
    }
    if (!take(g, 'e') && !take(g, 'E')) {
        return true;
    }
    if (!take(g, '+')) {
        take(g, '-');
    }
    return take_digits(g);
}

static bool take_word(grammar *g, const char *word) {
    while (*word && take(g, *word)) {
        word++;
    }
    return !*word;
}

/* jsmn checks the escapes. */
static bool take_string(grammar *g) {
    const char *at = g->at + 1;
    while (at < g->end && *at != '"' && *at) {
        at += *at == '\\' && at + 1 < g->end ? 2 : 1;
    }
    g->at = at;
    return take(g, '"');
}

static void end_value(grammar *g) {
    g->expected = g->depth ? COMMA | CLOSE : 0;
}

static bool take_value(grammar *g) {
    const char first = *g->at;
    g->token_count++;
    if (first == '{' || first == '[') {
        if (g->depth == KT_GLTF_MAX_JSON_DEPTH) {
            g->depth++;
            return false;
        }
        g->closers[g->depth++] = first == '{' ? '}' : ']';
        g->expected = CLOSE | (first == '{' ? NAME : VALUE);
        return take(g, first);
    }
    end_value(g);
    switch (first) {
    case '"':
        return take_string(g);
    case 't':
        return take_word(g, "true");
    case 'f':
        return take_word(g, "false");
    case 'n':
        return take_word(g, "null");
    default:
        return take_number(g);
    }
}

static bool take_next(grammar *g) {
    const char next = *g->at;
    if (next == '"' && (g->expected & NAME)) {
        g->token_count++;
        g->expected = COLON;
        return take_string(g);
    }
    if (next == ':' && (g->expected & COLON)) {
        g->expected = VALUE;
    } else if (next == ',' && (g->expected & COMMA)) {
        g->expected = g->closers[g->depth - 1] == '}' ? NAME : VALUE;
    } else if ((g->expected & CLOSE) && next == g->closers[g->depth - 1]) {
        g->depth--;
        end_value(g);
    } else if (next == ' ' || next == '\n' || next == '\r' || next == '\t') {
        g->spaced = g->spaced || g->depth;
    } else {
        return (g->expected & VALUE) && take_value(g);
    }
    g->at++;
    return true;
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

static bool check_grammar(kt_job *job, grammar *g) {
    const char *text = g->at;
    bool sound = true;
    while (sound && g->at < g->end) {
        sound = take_next(g);
    }
    if (g->depth > KT_GLTF_MAX_JSON_DEPTH) {
        return fail_at(job, KEYTRIM_ERROR_LIMIT, text, g->at, "nested too deeply");
    }
    if (!sound || g->expected) {
        return fail_at(job, KEYTRIM_ERROR_INVALID, text, g->at,
                       g->at < g->end ? "unexpected character" : "the text ends too early");
    }
    return g->token_count <= KT_GLTF_MAX_JSON_TOKENS ||
           kt_fail(job->error, KEYTRIM_ERROR_LIMIT, "JSON: more than %d values",
                   KT_GLTF_MAX_JSON_TOKENS);
}

/* Turns jsmn's tokens into ours where they lie, which halves the memory of a large document. */
static const kt_json *convert(const char *text, jsmntok_t *tokens, size_t count) {
    static_assert(sizeof(kt_json) <= sizeof(jsmntok_t), "a value must fit in its token's place");
    /* The parent links have done their work, and now hold the spans. */
    for (size_t i = count; i--;) {
        int span = 1;
        for (int child = 0; child < tokens[i].size; child++) {
            span += tokens[i + (size_t)span].parent;
        }
        tokens[i].parent = span;
    }
    char *values = (char *)tokens;
    for (size_t i = 0; i < count; i++) {
        const jsmntok_t token = tokens[i];
        const int quote = token.type == JSMN_STRING;
        const kt_json value = {text + token.start - quote,
                               (uint32_t)(token.end - token.start + 2 * quote),
                               (uint32_t)token.parent};
        memcpy(values + i * sizeof value, &value, sizeof value);
    }
    return (const kt_json *)values;
}

bool kt_json_parse(kt_job *job, const char *text, size_t length, const kt_json **root,
                   bool *spaced) {
    if (length > KT_GLTF_MAX_JSON_BYTES) {
        return kt_fail(job->error, KEYTRIM_ERROR_LIMIT, "JSON: more than 2 GiB of text");
    }
    grammar g = {.at = text, .end = text + length, .expected = VALUE};
    if (!check_grammar(job, &g)) {
        return false;
    }
    jsmntok_t *tokens = kt_alloc(job->arena, g.token_count, sizeof *tokens);
    if (!tokens) {
        return kt_fail_memory(job->error);
    }
    jsmn_parser parser;
    jsmn_init(&parser);
    if (jsmn_parse(&parser, text, length, tokens, (unsigned)g.token_count) != (int)g.token_count) {
        return fail_at(job, KEYTRIM_ERROR_INVALID, text, text + parser.pos, "malformed value");
    }
    *root = convert(text, tokens, g.token_count);
    *spaced = g.spaced;
    return true;
}
