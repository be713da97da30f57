/* Reads and rewrites the lists of spent tolerance. Their lines are sorted, so that they merge. */
#include "cli/spent.h"

#include "base/uri.h"
#include "cli/io/staging.h"

static const char list_name[] = ".keytrim-spent";
static const char heading[] = "keytrim spent 1";

const char *kt_spent_list_in(const char *folder) {
    return kt_path_join(folder, list_name);
}

const char *kt_spent_list_for(const char *clip) {
    const char *at = kt_path_folder(clip);
    while (at && !kt_folder_has(at, list_name) && !kt_folder_is_repository(at) &&
           !kt_folder_is_unity_project(at)) {
        at = kt_path_above(at);
    }
    return kt_spent_list_in(at ? at : kt_path_folder(clip));
}

/* ---- Reading */

/* The space before the note, in a line of the form "PATH DIGEST NOTE"; NULL for any other. */
static const char *end_of_digest(const char *line) {
    const char *space = strchr(line, ' ');
    return space && kt_is_digest(space + 1, ' ') ? space + 1 + KT_DIGEST_LENGTH : NULL;
}

/* Adds the lines after the heading. A list that is missing has none. */
static bool read_lines(const char *list, kt_texts *lines, keytrim_error *error) {
    if (kt_file_kind(list) == KT_KIND_MISSING) {
        return true;
    }
    kt_contents *contents = kt_kept(1, sizeof *contents);
    if (!kt_file_read(list, KT_READ_COPY, contents, error)) {
        return kt_fail_at(error, "%s", list);
    }
    char *text = (char *)contents->data + kt_bom_size(contents->data, contents->size);
    for (size_t number = 1; *text; number++) {
        char *line = text;
        text += strcspn(text, "\n");
        text += *text != '\0';
        line[strcspn(line, "\r\n")] = '\0';
        /* Two branches that each began a list bring a heading each. */
        if (!*line || !strcmp(line, heading)) {
            continue;
        }
        if (number == 1 || !end_of_digest(line)) {
            return kt_fail(error, KEYTRIM_ERROR_INVALID, "%s: line %zu: %s", list, number,
                           number == 1 ? "not a list of spent tolerance that this keytrim can read"
                                       : "expected a path, a hash and a note; after a merge "
                                         "conflict, keep the lines of both sides");
        }
        kt_add(lines, line);
    }
    return true;
}

bool kt_spent_load(const kt_inputs *inputs, kt_table *notes, keytrim_error *error) {
    kt_table seen = kt_kept_table();
    kt_texts lines = {0};
    for (size_t i = 0; i < inputs->count; i++) {
        const char *at = inputs->items[i].real;
        at = at && kt_path_extension(at) != KT_EXTENSION_GLTF ? kt_path_folder(at) : NULL;
        for (; at && kt_first_time(&seen, at); at = kt_path_above(at)) {
            if (!read_lines(kt_spent_list_in(at), &lines, error)) {
                return false;
            }
        }
    }
    for (size_t i = 0; i < lines.count; i++) {
        const char *end = end_of_digest(lines.items[i]);
        kt_table_put(notes, kt_kept_part(end - KT_DIGEST_LENGTH, KT_DIGEST_LENGTH), end + 1);
    }
    return true;
}

/* ---- Writing */

/* The lines of a list after the edits, sorted. */
static kt_texts edit_lines(kt_texts old, kt_spent_edits edits) {
    kt_table edited = kt_kept_table();
    kt_texts lines = {0};
    for (const kt_spent_edit *edit = edits.items; edit != edits.items + edits.count; edit++) {
        const char *below = kt_path_below(kt_path_folder(edit->list), edit->clip);
        kt_buffer line = kt_kept_buffer();
        kt_uri_encode(&line, below ? below : kt_path_name(edit->clip));
        kt_buffer_format(&line, " %s", edit->digest.text);
        kt_table_put(&edited, line.data, edit);
        if (edit->note) {
            kt_add(&lines, kt_kept_text("%s %s", line.data, edit->note));
        }
    }
    for (size_t i = 0; i < old.count; i++) {
        const char *line = old.items[i];
        if (!kt_table_get(&edited, kt_kept_part(line, (size_t)(end_of_digest(line) - line)))) {
            kt_add(&lines, line);
        }
    }
    kt_sort_by_text(lines.items, lines.count, sizeof *lines.items);
    return lines;
}

static bool write_lines(const char *list, kt_texts lines, keytrim_error *error) {
    if (!lines.count) {
        kt_system_remove(list);
        return true;
    }
    kt_buffer text = kt_kept_buffer();
    kt_buffer_format(&text, "%s\n", heading);
    for (size_t i = 0; i < lines.count; i++) {
        kt_buffer_format(&text, "%s\n", lines.items[i]);
    }
    return (kt_file_check_place(list, error) &&
            kt_file_write((kt_new_file){list, text.data, text.size, 0666, .flush = true}, error)) ||
           kt_fail_at(error, "%s", list);
}

/* A build may run one keytrim for each clip, all writing to one folder, so this takes a lock. */
static bool rewrite(const char *list, kt_spent_edits edits, keytrim_error *error) {
    const char *lock_path = kt_kept_text("%s.lock", list);
    kt_handle lock = 0;
    const int code = kt_file_lock(lock_path, NULL, &lock);
    if (code) {
        return kt_fail_system(error, code, "cannot write %s", list);
    }
    kt_texts old = {0};
    const bool done =
        read_lines(list, &old, error) && write_lines(list, edit_lines(old, edits), error);
    kt_system_unlock(lock_path, lock);
    return done;
}

bool kt_spent_apply(kt_spent_edits edits, keytrim_error *error) {
    kt_sort_by_text(edits.items, edits.count, sizeof *edits.items);
    bool fine = true;
    for (size_t first = 0, end = 0; fine && first < edits.count; first = end) {
        const char *list = edits.items[first].list;
        while (end < edits.count && !strcmp(edits.items[end].list, list)) {
            end++;
        }
        fine = rewrite(list, (kt_spent_edits){edits.items + first, end - first}, error);
    }
    return fine;
}
