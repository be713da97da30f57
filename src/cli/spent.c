/* Reads and rewrites the lists of spent tolerance. Their lines are sorted, so that they merge. */
#include "cli/spent.h"

#include <errno.h>
#include <stdlib.h>

#include "base/uri.h"
#include "cli/io/files.h"
#include "cli/io/path.h"

static const char list_name[] = ".keytrim-spent";
static const char heading[] = "keytrim spent 1";

static size_t mark_length(const char *text, size_t size) {
    return size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;
}

bool kt_spent_digest(const void *data, size_t size, kt_digest *digest, keytrim_error *error) {
    kt_arena scratch = {0};
    char *text = kt_copy(&scratch, data, size, 1);
    if (!text) {
        return kt_fail_memory(error);
    }
    size_t length = 0;
    for (size_t at = mark_length(text, size); at < size; at++) {
        text[length] = text[at];
        length += text[at] != '\r';
    }
    *digest = kt_sha256(text, length);
    kt_arena_clear(&scratch);
    return true;
}

const char *kt_spent_list_in(kt_arena *arena, const char *folder) {
    return kt_path_join(arena, folder, list_name);
}

const char *kt_spent_list_for(kt_arena *arena, const char *clip) {
    const char *folder = kt_path_folder(arena, clip);
    for (const char *at = folder; at; at = kt_path_above(arena, at)) {
        if (kt_folder_has(at, list_name) || kt_folder_is_repository(at) ||
            (kt_folder_has(at, "Assets") && kt_folder_has(at, "ProjectSettings"))) {
            return kt_spent_list_in(arena, at);
        }
    }
    return kt_spent_list_in(arena, folder);
}

/* ---- Reading */

/* Within a line of the form "PATH DIGEST NOTE"; NULL for any other. */
static const char *digest_in(const char *line) {
    const char *space = strchr(line, ' ');
    return space && strspn(space + 1, "0123456789abcdef") == KT_DIGEST_LENGTH &&
                   space[1 + KT_DIGEST_LENGTH] == ' '
               ? space + 1
               : NULL;
}

/* Adds the lines after the heading. A list that is missing has none. */
static bool read_lines(kt_arena *arena, const char *list, kt_texts *lines, keytrim_error *error) {
    kt_contents contents;
    if (kt_file_kind(list) == KT_KIND_MISSING) {
        return true;
    }
    if (!kt_file_read(arena, list, KT_READ_COPY, &contents, error)) {
        return kt_fail_at(error, "%s", list);
    }
    char *text = kt_copy_text(arena, contents.data, contents.size);
    if (!text) {
        return kt_fail_memory(error);
    }
    text += mark_length(text, contents.size);
    for (size_t number = 1; *text; number++) {
        char *line = text;
        text += strcspn(text, "\n");
        text += *text != '\0';
        line[strcspn(line, "\r\n")] = '\0';
        /* Two branches that each began a list bring a heading each. */
        if (!*line || !strcmp(line, heading)) {
            continue;
        }
        if (number == 1 || !digest_in(line)) {
            return kt_fail(error, KEYTRIM_ERROR_INVALID, "%s: line %zu: %s", list, number,
                           number == 1 ? "not a list of spent tolerance that this keytrim can read"
                                       : "expected a path, a hash and a note; after a merge "
                                         "conflict, keep the lines of both sides");
        }
        if (!kt_texts_add(arena, lines, line)) {
            return kt_fail_memory(error);
        }
    }
    return true;
}

static bool load_list(const char *list, kt_table *notes, keytrim_error *error) {
    kt_texts lines = {0};
    bool fine = list ? read_lines(notes->arena, list, &lines, error) : kt_fail_memory(error);
    for (size_t i = 0; fine && i < lines.count; i++) {
        const char *at = digest_in(lines.items[i]);
        kt_digest digest = {0};
        memcpy(digest.text, at, KT_DIGEST_LENGTH);
        fine = kt_table_put(notes, digest.text, at + KT_DIGEST_LENGTH + 1) || kt_fail_memory(error);
    }
    return fine;
}

bool kt_spent_load(const kt_inputs *inputs, kt_table *notes, keytrim_error *error) {
    kt_arena scratch = {0};
    kt_table seen = {.arena = &scratch};
    bool fine = true;
    for (size_t i = 0; fine && i < inputs->count; i++) {
        const char *at = inputs->items[i].real;
        at = at && kt_path_extension(at) != KT_EXTENSION_GLTF ? at : NULL;
        while (fine && (at = kt_path_above(&scratch, at)) != NULL && !kt_table_get(&seen, at)) {
            fine = (kt_table_put(&seen, at, at) || kt_fail_memory(error)) &&
                   load_list(kt_spent_list_in(&scratch, at), notes, error);
        }
    }
    kt_arena_clear(&scratch);
    return fine;
}

/* ---- Writing */

/* The lines of the list after the edits, in no order and maybe repeated. */
static bool edit_lines(kt_arena *arena, const char *folder, const kt_spent_edit *edits,
                       size_t count, kt_texts *lines, keytrim_error *error) {
    kt_table edited = {.arena = arena};
    kt_texts old = {0};
    if (!read_lines(arena, edits->list, &old, error)) {
        return false;
    }
    bool fine = true;
    for (const kt_spent_edit *edit = edits; fine && edit != edits + count; edit++) {
        const char *below = kt_path_below(folder, edit->clip);
        kt_buffer line = {.arena = arena};
        kt_uri_encode(&line, below ? below : kt_path_name(edit->clip));
        kt_buffer_format(&line, " %s", edit->digest.text);
        fine = !line.failed && kt_table_put(&edited, line.data, edit);
        if (fine && edit->note) {
            kt_buffer_format(&line, " %s", edit->note);
            fine = !line.failed && kt_texts_add(arena, lines, line.data);
        }
    }
    for (size_t i = 0; fine && i < old.count; i++) {
        const char *line = old.items[i];
        const char *key =
            kt_copy_text(arena, line, (size_t)(digest_in(line) - line) + KT_DIGEST_LENGTH);
        fine = key && (kt_table_get(&edited, key) || kt_texts_add(arena, lines, line));
    }
    return fine || kt_fail_memory(error);
}

static bool rewrite(kt_arena *arena, const char *folder, const kt_spent_edit *edits, size_t count,
                    keytrim_error *error) {
    kt_texts lines = {0};
    if (!edit_lines(arena, folder, edits, count, &lines, error)) {
        return false;
    }
    if (!lines.count) {
        kt_system_remove(edits->list);
        return true;
    }
    kt_texts_sort(&lines);
    kt_buffer text = {.arena = arena};
    kt_buffer_format(&text, "%s\n", heading);
    for (size_t i = 0; i < lines.count; i++) {
        kt_buffer_format(&text, "%s\n", lines.items[i]);
    }
    const kt_new_file file = {
        .data = text.data, .size = text.size, .mode = 0666, .replaces = edits->list, .flush = true};
    return text.failed ? kt_fail_memory(error)
                       : (kt_file_check_place(edits->list, error) &&
                          kt_file_write(folder, edits->list, &file, error)) ||
                             kt_fail_at(error, "%s", edits->list);
}

/* A build may run one keytrim for each clip, all writing to one folder. */
static bool rewrite_locked(const kt_spent_edit *edits, size_t count, keytrim_error *error) {
    kt_arena scratch = {0};
    const char *folder = kt_path_folder(&scratch, edits->list);
    const char *path = kt_path_join(&scratch, folder, ".keytrim-spent.lock");
    kt_handle lock = 0;
    int code = path ? EAGAIN : ENOMEM;
    while (code == EAGAIN) {
        code = kt_system_lock(path, &lock);
    }
    const bool done = code ? kt_fail_system(error, code, "cannot write %s", edits->list)
                           : rewrite(&scratch, folder, edits, count, error);
    if (!code) {
        kt_system_unlock(path, lock);
    }
    kt_arena_clear(&scratch);
    return done;
}

static int by_list(const void *a, const void *b) {
    return strcmp(((const kt_spent_edit *)a)->list, ((const kt_spent_edit *)b)->list);
}

bool kt_spent_apply(kt_spent_edit *edits, size_t count, keytrim_error *error) {
    qsort(edits, count, sizeof *edits, by_list);
    bool fine = true;
    for (size_t first = 0, end = 0; fine && first < count; first = end) {
        while (end < count && !by_list(&edits[first], &edits[end])) {
            end++;
        }
        fine = rewrite_locked(edits + first, end - first, error);
    }
    return fine;
}
