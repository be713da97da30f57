/* Searches models for their URIs, and notes which model uses each file. */
#include "cli/sharing.h"

#include <errno.h>

#include "base/json.h"
#include "base/uri.h"
#include "cli/io/files.h"
#include "cli/io/path.h"

enum { GLB_JSON_LENGTH_AT = 12, GLB_JSON_AT = 20 };

/* Listing this many takes about a second. */
enum { MOST_PROJECT_FOLDERS = 50000, MOST_NEARBY_FOLDERS = 1000 };

/* NULL if the model is broken, and so needs no file. */
static const kt_json *parse_model(kt_job *job, const kt_contents *contents) {
    const uint8_t *text = contents->data;
    size_t size = contents->size;
    size_t start = size >= 3 && !memcmp(text, "\xef\xbb\xbf", 3) ? 3 : 0;
    if (size >= GLB_JSON_AT && keytrim_detect(text, size) == KEYTRIM_FORMAT_GLB) {
        const uint8_t *at = text + GLB_JSON_LENGTH_AT;
        const size_t length =
            at[0] | (size_t)at[1] << 8 | (size_t)at[2] << 16 | (size_t)at[3] << 24;
        start = GLB_JSON_AT;
        size = length < size - start ? start + length : size;
    }
    /* Some exporters pad with zeros. */
    while (size > start && !text[size - 1]) {
        size--;
    }
    const kt_json *root = NULL;
    bool spaced = false;
    return kt_json_parse(job, (const char *)text + start, size - start, &root, &spaced) ? root
                                                                                        : NULL;
}

void kt_sharing_start(kt_sharing *sharing, const kt_inputs *inputs) {
    *sharing = (kt_sharing){.inputs = inputs};
    sharing->scanned.arena = sharing->users.arena = &sharing->arena;
    kt_mutex_start(&sharing->mutex);
}

static bool is_first_visit(kt_sharing *sharing, const char *real) {
    const bool fresh = real && !kt_table_get(&sharing->scanned, real);
    sharing->failed |= fresh && !kt_table_put(&sharing->scanned, real, sharing);
    return fresh;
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

static void note_uri(kt_sharing *sharing, kt_arena *arena, const char *model, const char *uri) {
    char *path = uri ? kt_copy_text(arena, uri, strcspn(uri, "?#")) : NULL;
    sharing->failed |= !path;
    /* On Windows, even to ask about an absolute path may call a server. */
    if (!path || !kt_uri_to_path(path)) {
        return;
    }
    for (char *at = path; (at = strchr(at, '\\')) != NULL;) {
        *at = '/';
    }
    const char *folder = kt_path_folder(arena, model);
    /* Some exporters do not encode a "%" or a "#" in a name. */
    if (!note_use(sharing, model, kt_path_join(arena, folder, path))) {
        note_use(sharing, model, kt_path_join(arena, folder, uri));
    }
}

static void scan_model(kt_sharing *sharing, const char *path) {
    kt_arena scratch = {0};
    keytrim_error error = {0};
    kt_job job = {.arena = &scratch, .error = &error};
    kt_contents contents = {0};
    const char *model = kt_file_resolve(&sharing->arena, path, &error);
    const kt_json *root = is_first_visit(sharing, model) &&
                                  kt_file_read(&scratch, model, KT_READ_MAPPED, &contents, &error)
                              ? parse_model(&job, &contents)
                              : NULL;
    sharing->failed |= error.status == KEYTRIM_ERROR_MEMORY;
    /* Extensions have URIs too, and to find one too many only spares a file. */
    for (uint32_t i = 1; root && i < root->span; i++) {
        if (kt_json_is_string(&root[i]) && kt_json_equals(&root[i - 1], "uri") &&
            strncmp(root[i].text, "\"data:", strlen("\"data:")) != 0) {
            note_uri(sharing, &scratch, model, kt_json_string(&scratch, &root[i]));
        }
    }
    kt_contents_release(&scratch, &contents);
    kt_arena_clear(&scratch);
}

/* Scans below a resolved folder, the nearest folders first. Returns whether it came to an end. */
static bool scan_tree(kt_sharing *sharing, const char *top, size_t most_folders) {
    kt_arena scratch = {0};
    kt_texts folders = {0};
    sharing->failed |= !kt_texts_add(&scratch, &folders, top);
    size_t done = 0;
    for (; done < folders.count && done < most_folders && !kt_system_interrupted(); done++) {
        kt_folder_entry *entries = NULL;
        size_t count = 0;
        const char *folder = folders.items[done];
        sharing->failed |= kt_folder_read(&scratch, folder, &entries, &count) == ENOMEM;
        for (const kt_folder_entry *entry = entries; count--; entry++) {
            if (entry->kind == KT_KIND_FOLDER && !kt_path_is_passed_over(entry->name)) {
                sharing->failed |=
                    !kt_texts_add(&scratch, &folders, kt_path_join(&scratch, folder, entry->name));
            } else if (kt_path_extension(entry->name) == KT_EXTENSION_GLTF) {
                scan_model(sharing, kt_path_join(&scratch, folder, entry->name));
            }
        }
    }
    const bool whole = done == folders.count;
    kt_arena_clear(&scratch);
    return whole;
}

/* A folder's project is its repository. Outside any, it is the working folder if that holds it, or
 * else the folder itself; and since that is a guess, the folders beside it are tried too. */
static void scan_project(kt_sharing *sharing, const char *given) {
    kt_arena *arena = &sharing->arena;
    const char *place = kt_file_resolve(arena, given, NULL);
    if (!place || kt_table_get(&sharing->scanned, place)) {
        return;
    }
    const char *repository = place;
    while (repository && !kt_folder_is_repository(repository)) {
        repository = kt_path_above(arena, repository);
    }
    const char *working = kt_file_resolve(arena, ".", NULL);
    const char *guess =
        working && *kt_path_name(working) && kt_path_below(working, place) ? working : place;
    const char *top = repository ? repository : guess;
    if (is_first_visit(sharing, top)) {
        sharing->gave_up |= !scan_tree(sharing, top, MOST_PROJECT_FOLDERS);
        if (!repository) {
            scan_tree(sharing, kt_path_folder(arena, top), MOST_NEARBY_FOLDERS);
        }
    }
    /* It may lie in a folder that searches pass over. */
    if (is_first_visit(sharing, place)) {
        sharing->gave_up |= !scan_tree(sharing, place, MOST_PROJECT_FOLDERS);
    }
}

static void scan_inputs(kt_sharing *sharing) {
    const kt_inputs *inputs = sharing->inputs;
    for (size_t i = 0; i < inputs->count; i++) {
        const char *real = inputs->items[i].real;
        if (real && kt_path_extension(real) != KT_EXTENSION_UNITY) {
            scan_model(sharing, real);
        }
    }
    for (size_t i = 0; i < inputs->places.count; i++) {
        scan_project(sharing, inputs->places.items[i]);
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
    scan_project(sharing, folder);
    scan_project(sharing, kt_path_folder(&sharing->arena, path));
    *user = kt_table_get(&sharing->users, kt_identity_of(&status).text);
    *user = *user && sharing->gave_up ? "" : *user;
    const bool known = !sharing->failed;
    kt_mutex_unlock(&sharing->mutex);
    return known;
}

void kt_sharing_end(kt_sharing *sharing) {
    kt_arena_clear(&sharing->arena);
}
