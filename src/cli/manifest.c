/* Writes and parses the lines of a manifest. */
#include "cli/manifest.h"

#include "base/uri.h"
#include "cli/io/path.h"

static const char *const roles[] = {[KT_CHANGE_LOSSLESS] = "lossless ",
                                    [KT_CHANGE_LOSSY] = "lossy ",
                                    [KT_CHANGE_BUFFER] = "buffer "};

static void append_line(kt_buffer *text, const char *start, const char *rest) {
    kt_buffer_text(text, start);
    for (; *rest; rest++) {
        const unsigned char byte = (unsigned char)*rest;
        if (byte < 0x20 || byte == 0x7f || byte == '%') {
            kt_buffer_format(text, "%%%02X", byte);
        } else {
            kt_buffer_append(text, rest, 1);
        }
    }
    kt_buffer_text(text, "\n");
}

const char *kt_manifest_format(const kt_manifest *manifest) {
    kt_buffer text = kt_kept_buffer();
    append_line(&text, "keytrim journal ", "1");
    append_line(&text, "time ", manifest->time);
    append_line(&text, "command ", manifest->command);
    for (size_t i = 0; i < manifest->changes.count; i++) {
        const kt_change *change = &manifest->changes.items[i];
        kt_buffer_format(&text, "%s%s %s", roles[change->role],
                         *change->before.text ? change->before.text : "-", change->after.text);
        append_line(&text, " ", change->path);
    }
    append_line(&text, "end", "");
    return text.data;
}

typedef struct reader {
    char *rest; /* a copy of the text, which is cut and decoded where it lies */
    char *line;
    size_t number;
    keytrim_error *error;
} reader;

static bool fail_line(const reader *r, const char *cause) {
    return kt_fail(r->error, KEYTRIM_ERROR_INVALID, "line %zu: %s", r->number, cause);
}

static bool next_line(reader *r) {
    char *end = strchr(r->rest, '\n');
    r->number++;
    if (!end) {
        return fail_line(r, "cut short");
    }
    r->line = r->rest;
    r->rest = end + 1;
    end -= end > r->line && end[-1] == '\r';
    *end = '\0';
    return true;
}

static bool take(reader *r, const char *start) {
    const bool found = !strncmp(r->line, start, strlen(start));
    r->line += found ? strlen(start) : 0;
    return found;
}

static bool take_rest(reader *r, const char **text) {
    for (const char *at = r->line; (at = strchr(at, '%')) != NULL; at++) {
        if (kt_hex_digit(at[1]) < 0 || kt_hex_digit(at[2]) < 0 || !strncmp(at, "%00", 3)) {
            return fail_line(r, "a bad escape");
        }
    }
    kt_uri_decode(r->line);
    *text = r->line;
    return true;
}

static bool take_digest(reader *r, kt_digest *digest) {
    if (!kt_is_digest(r->line, ' ')) {
        return fail_line(r, "not a SHA-256 hash");
    }
    memcpy(digest->text, r->line, KT_DIGEST_LENGTH);
    r->line += KT_DIGEST_LENGTH + 1;
    return true;
}

static bool is_plain_path(const char *path) {
    for (const char *at = path + kt_path_root_length(path);; at++) {
        const size_t length = strcspn(at, "/");
        if (length <= 2 && !strncmp(at, "..", length)) {
            return false;
        }
        at += length;
        if (!*at) {
            return true;
        }
    }
}

static bool take_change(reader *r, kt_change *change) {
    *change = (kt_change){.role = KT_CHANGE_LOSSLESS};
    while (!take(r, roles[change->role])) {
        if (change->role++ == KT_CHANGE_BUFFER) {
            return fail_line(r, "expected lossless, lossy, buffer or end");
        }
    }
    const bool created = change->role == KT_CHANGE_BUFFER && take(r, "- ");
    return (created || take_digest(r, &change->before)) && take_digest(r, &change->after) &&
           take_rest(r, &change->path) &&
           (is_plain_path(change->path) || fail_line(r, "a path with an empty, . or .. part"));
}

static bool take_field(reader *r, const char *start, const char *missing, const char **text) {
    return next_line(r) && (take(r, start) || fail_line(r, missing)) && take_rest(r, text);
}

static bool take_header(reader *r, kt_manifest *manifest) {
    const char *version = NULL;
    if (!take_field(r, "keytrim journal ", "not a keytrim journal", &version)) {
        return false;
    }
    if (strcmp(version, "1") != 0) {
        return kt_fail(r->error, KEYTRIM_ERROR_UNSUPPORTED,
                       "journal version %.20s needs a newer keytrim than " KEYTRIM_VERSION,
                       version);
    }
    return take_field(r, "time ", "expected the time", &manifest->time) &&
           take_field(r, "command ", "expected the command", &manifest->command);
}

bool kt_manifest_parse(kt_arena *arena, const char *text, size_t size, kt_manifest *manifest,
                       keytrim_error *error) {
    reader r = {.rest = kt_copy_text(arena, text, size), .error = error};
    const char *end = r.rest + size;
    /* The line of each change holds a digest. */
    kt_changes *changes = &manifest->changes;
    *changes =
        (kt_changes){.items = kt_alloc(arena, size / KT_DIGEST_LENGTH + 1, sizeof(kt_change))};
    bool fine = take_header(&r, manifest) && next_line(&r);
    while (fine && strcmp(r.line, "end") != 0) {
        fine = take_change(&r, &changes->items[changes->count++]) && next_line(&r);
    }
    if (fine && (!changes->count || changes->items[changes->count - 1].role == KT_CHANGE_BUFFER)) {
        return fail_line(&r, "a trimmed file is missing");
    }
    return fine && (r.rest == end || fail_line(&r, "text follows the end"));
}
