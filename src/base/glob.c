/* Matching globs without recursion, and suggesting the names that come nearest. */
#include "base/glob.h"

#include <string.h>

#include "base/buffer.h"

enum {
    NEAREST_COUNT = 5,
    COMPARED_BYTES = 96 /* of a glob or a name, so that ranking is linear in the names */
};

/* Reads one character and steps past it. An invalid byte equals only itself. */
static uint32_t next_character(const char **text) {
    size_t available = 1;
    while (available < 4 && (*text)[available]) {
        available++;
    }
    uint32_t character = 0;
    const size_t length = kt_utf8_decode(*text, available, &character);
    if (!length) {
        return 0x110000U + (uint8_t) * (*text)++;
    }
    *text += length;
    return character;
}

static uint32_t next_literal(const char **glob) {
    if (**glob == '\\' && (*glob)[1]) {
        ++*glob;
    }
    return next_character(glob);
}

/* Tests a character against the set that opens at `glob`. Returns what follows the set, or NULL if
 * it never closes. */
static const char *match_set(const char *glob, uint32_t character, bool *matches) {
    const bool negated = glob[1] == '!' || glob[1] == '^';
    const char *first = glob + (negated ? 2 : 1);
    bool found = false;
    for (glob = first; *glob;) {
        if (*glob == ']' && glob != first) {
            *matches = found != negated;
            return glob + 1;
        }
        const uint32_t low = next_literal(&glob);
        uint32_t high = low;
        if (*glob == '-' && glob[1] && glob[1] != ']') {
            glob++;
            high = next_literal(&glob);
        }
        found = found || (low <= character && character <= high);
    }
    return NULL;
}

/* Tests a character against the next element of a glob, which is not `*`, and steps past that. */
static bool match_element(const char **glob, uint32_t character) {
    if (**glob == '?') {
        ++*glob;
        return true;
    }
    bool matches = false;
    const char *rest = **glob == '[' ? match_set(*glob, character, &matches) : NULL;
    if (rest) {
        *glob = rest;
        return matches;
    }
    return **glob && next_literal(glob) == character;
}

bool kt_glob_match(const char *glob, const char *name) {
    /* Only the latest star ever needs to take more of the name. */
    const char *after_star = NULL;
    const char *taken = NULL;
    while (*name) {
        if (*glob == '*') {
            after_star = ++glob;
            taken = name;
        } else if (!match_element(&glob, next_character(&name))) {
            if (!after_star) {
                return false;
            }
            (void)next_character(&taken);
            glob = after_star;
            name = taken;
        }
    }
    return glob[strspn(glob, "*")] == '\0';
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* The fewest edits that make the glob match some part of the name, in any letter case (Sellers,
 * 1980). Of two names that need as many, the shorter is nearer. */
static size_t distance(const char *glob, const char *name) {
    const size_t whole = strlen(name);
    const size_t length = smaller(whole, COMPARED_BYTES);
    name += whole - length; /* long names are paths, which differ at the end */
    size_t edits[COMPARED_BYTES + 1] = {0};
    for (size_t g = 0; glob[g] && g < COMPARED_BYTES; g++) {
        const size_t gap = glob[g] == '*' ? 0 : 1;
        size_t diagonal = edits[0];
        edits[0] += gap;
        for (size_t n = 1; n <= length; n++) {
            const bool same =
                glob[g] == '?' || kt_small_letter(glob[g]) == kt_small_letter(name[n - 1]);
            const size_t replaced = diagonal + (same ? 0 : gap);
            diagonal = edits[n];
            edits[n] = smaller(replaced, smaller(edits[n], edits[n - 1]) + gap);
        }
    }
    size_t fewest = edits[0];
    for (size_t n = 1; n <= length; n++) {
        fewest = smaller(fewest, edits[n]);
    }
    return fewest * (COMPARED_BYTES + 1) + length;
}

typedef struct ranking {
    const char *names[NEAREST_COUNT + 1]; /* the last place takes what falls off the end */
    size_t distances[NEAREST_COUNT + 1];
    size_t count;
} ranking;

static void rank(ranking *best, const char *glob, const char *name) {
    for (size_t i = 0; i < best->count; i++) {
        if (strcmp(best->names[i], name) == 0) {
            return;
        }
    }
    const size_t away = distance(glob, name);
    size_t place = best->count;
    for (; place > 0 && best->distances[place - 1] > away; place--) {
        best->names[place] = best->names[place - 1];
        best->distances[place] = best->distances[place - 1];
    }
    best->names[place] = name;
    best->distances[place] = away;
    best->count = smaller(best->count + 1, NEAREST_COUNT);
}

void kt_glob_nearest(kt_buffer *buffer, const char *glob, const char *const *names, size_t count) {
    ranking best = {0};
    for (size_t i = 0; i < count; i++) {
        rank(&best, glob, names[i]);
    }
    for (size_t i = 0; i < best.count; i++) {
        kt_buffer_text(buffer, i ? ", \"" : "\"");
        kt_buffer_printable(buffer, best.names[i]);
        kt_buffer_text(buffer, "\"");
    }
}
