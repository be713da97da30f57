/* Searches models for their URIs, and notes which model uses each file. */
#include "cli/sharing.h"

#include <errno.h>

#include "base/json.h"
#include "base/uri.h"
#include "cli/io/files.h"
#include "cli/io/path.h"

enum { GLB_JSON_LENGTH_AT = 12, GLB_JSON_AT = 20 };

/* The text of the string that `quoted` spans, as it stands if it is not valid JSON. */
static const char *unescape(kt_arena *arena, const char *quoted, size_t length) {
    kt_job job = {.arena = arena};
    const kt_json *string = NULL;
    bool spaced = false;
    return kt_json_parse(&job, quoted, length, &string, &spaced)
               ? kt_json_string(arena, string)
               : kt_copy_text(arena, quoted + 1, length - 1 - (length > 1));
}

/* The quote that ends the string whose text starts at `start`, or `end`. */
static const char *string_end(const char *start, const char *end) {
    for (const char *at = start; (at = memchr(at, '"', (size_t)(end - at))) != NULL; at++) {
        const char *escapes = at;
        while (escapes > start && escapes[-1] == '\\') {
            escapes--;
        }
        if ((at - escapes) % 2 == 0) {
            return at;
        }
    }
    return end;
}

static size_t glb_json_length(const uint8_t *bytes, size_t size) {
    const uint8_t *at = bytes + GLB_JSON_LENGTH_AT;
    const size_t length = at[0] | (size_t)at[1] << 8 | (size_t)at[2] << 16 | (size_t)at[3] << 24;
    return length < size - GLB_JSON_AT ? length : size - GLB_JSON_AT;
}

bool kt_uris_find(kt_arena *arena, const void *data, size_t size, kt_texts *uris) {
    const char *at = data;
    if (size >= GLB_JSON_AT && keytrim_detect(data, size) == KEYTRIM_FORMAT_GLB) {
        at += GLB_JSON_AT;
        size = glb_json_length(data, size);
    }
    const char *end = at + size;
    bool after_key = false;
    while (at < end && (at = memchr(at, '"', (size_t)(end - at))) != NULL) {
        const char *start = at + 1;
        at = string_end(start, end);
        const bool embedded = at - start >= 5 && !memcmp(start, "data:", 5);
        const size_t length = (size_t)(at - start) + 1 + (at < end);
        if (after_key && !embedded &&
            !kt_texts_add(arena, uris, unescape(arena, start - 1, length))) {
            return false;
        }
        after_key = at - start == 3 && !memcmp(start, "uri", 3);
        at += at < end;
    }
    return true;
}

char *kt_uri_path(kt_arena *arena, const char *uri) {
    char *path = kt_copy_text(arena, uri, strcspn(uri, "?#"));
    if (path) {
        for (char *at = path; (at = strchr(at, '\\')) != NULL;) {
            *at = '/';
        }
        kt_uri_decode(path);
    }
    return path;
}

void kt_sharing_start(kt_sharing *sharing, const kt_inputs *inputs) {
    *sharing = (kt_sharing){.inputs = inputs};
    sharing->scanned.arena = sharing->users.arena = &sharing->arena;
    kt_mutex_start(&sharing->mutex);
}

/* Resolves a folder or a model, unless it is out of reach or was scanned before. */
static const char *first_visit(kt_sharing *sharing, const char *path) {
    if (path && kt_table_get(&sharing->scanned, path)) {
        return NULL;
    }
    keytrim_error error = {0};
    const char *real = kt_file_resolve(&sharing->arena, path, &error);
    const bool fresh = real && !kt_table_get(&sharing->scanned, real);
    sharing->failed |=
        real ? !kt_table_put(&sharing->scanned, real, real) : error.status == KEYTRIM_ERROR_MEMORY;
    return fresh ? real : NULL;
}

/* Returns whether the file exists. */
static bool note_use(kt_sharing *sharing, const char *model, const char *path) {
    kt_file_status status;
    sharing->failed |= !path;
    if (!path || kt_system_status(path, &status) != 0) {
        return false;
    }
    const kt_identity identity = kt_identity_of(&status);
    const bool used = kt_table_get(&sharing->users, identity.text) != NULL;
    sharing->failed |= !kt_table_put(&sharing->users, identity.text, used ? "" : model);
    return true;
}

static void scan_model(kt_sharing *sharing, const char *path) {
    const char *model = first_visit(sharing, path);
    kt_arena scratch = {0};
    kt_contents contents = {0};
    keytrim_error error = {0};
    kt_texts uris = {0};
    if (model && kt_file_read(&scratch, model, KT_READ_MAPPED, &contents, &error)) {
        sharing->failed |= !kt_uris_find(&scratch, contents.data, contents.size, &uris);
    }
    sharing->failed |= error.status == KEYTRIM_ERROR_MEMORY;
    for (size_t i = 0; i < uris.count; i++) {
        const char *folder = kt_path_folder(&scratch, model);
        const char *decoded = kt_uri_path(&scratch, uris.items[i]);
        /* On Windows, even to ask about an absolute path may call a server. */
        if (decoded && kt_path_root_length(decoded)) {
            continue;
        }
        /* Some exporters do not encode a "%" or a "#" in a name. */
        if (!note_use(sharing, model, kt_path_join(&scratch, folder, decoded))) {
            note_use(sharing, model, kt_path_join(&scratch, folder, uris.items[i]));
        }
    }
    kt_contents_release(&scratch, &contents);
    kt_arena_clear(&scratch);
}

static void scan_folder(kt_sharing *sharing, const char *path) {
    const char *folder = first_visit(sharing, path);
    kt_arena scratch = {0};
    kt_folder_entry *entries = NULL;
    size_t count = 0;
    sharing->failed |= folder && kt_folder_read(&scratch, folder, &entries, &count) == ENOMEM;
    for (size_t i = 0; i < count; i++) {
        if (kt_path_extension(entries[i].name) == KT_EXTENSION_GLTF) {
            scan_model(sharing, kt_path_join(&scratch, folder, entries[i].name));
        }
    }
    kt_arena_clear(&scratch);
}

static void scan_inputs(kt_sharing *sharing) {
    const kt_inputs *inputs = sharing->inputs;
    for (size_t i = 0; i < inputs->count; i++) {
        const char *real = inputs->items[i].real;
        if (real && kt_path_extension(real) != KT_EXTENSION_UNITY) {
            scan_model(sharing, real);
            scan_folder(sharing, kt_path_folder(&sharing->arena, real));
        }
    }
    for (size_t i = 0; i < inputs->filtered.count; i++) {
        scan_model(sharing, inputs->filtered.items[i]);
    }
    sharing->inputs_scanned = true;
}

bool kt_sharing_user(kt_sharing *sharing, const char *path, const char *folder, const char **user) {
    kt_file_status status;
    kt_system_status(path, &status);
    kt_mutex_lock(&sharing->mutex);
    if (!sharing->inputs_scanned) {
        scan_inputs(sharing);
    }
    scan_folder(sharing, folder);
    scan_folder(sharing, kt_path_folder(&sharing->arena, path));
    *user = kt_table_get(&sharing->users, kt_identity_of(&status).text);
    const bool known = !sharing->failed;
    kt_mutex_unlock(&sharing->mutex);
    return known;
}

void kt_sharing_end(kt_sharing *sharing) {
    kt_arena_clear(&sharing->arena);
}
