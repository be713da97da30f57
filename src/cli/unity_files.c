/* Walks folders as Unity does, and reads .meta files only as their GUIDs are needed. */
#include "cli/unity_files.h"

#include <errno.h>
#include <string.h>

#include "cli/io/path.h"

/* ---- Projects */

static bool has_folder(kt_arena *arena, const char *folder, const char *name) {
    const char *path = kt_path_join(arena, folder, name);
    return path && kt_file_kind(path) == KT_KIND_FOLDER;
}

bool kt_unity_project_of(kt_arena *arena, const char *folder, const char **project) {
    *project = NULL;
    for (const char *below = ""; folder && strcmp(folder, below) != 0;) {
        if (has_folder(arena, folder, "ProjectSettings") && has_folder(arena, folder, "Assets")) {
            *project = folder;
            return true;
        }
        /* A partial copy of a project may lack its settings. */
        *project = strcmp(kt_path_name(below), "Assets") != 0 ? *project : folder;
        below = folder;
        folder = kt_path_folder(arena, folder);
    }
    return folder != NULL;
}

/* ---- GUIDs */

bool kt_unity_file_read(kt_arena *arena, const char *path, const char *confine,
                        kt_contents *contents, keytrim_error *error) {
    const char *real = confine ? kt_file_resolve(arena, path, NULL) : path;
    if (confine && (!real || !kt_path_below(confine, real))) {
        return kt_fail(error, KEYTRIM_ERROR_IO, "outside the folder of --confine");
    }
    return kt_file_read(arena, real, KT_READ_COPY, contents, error);
}

enum { GUID_DIGITS = 32 };

/* The digits on the line that starts with "guid:", or NULL. `text` has a terminator. */
static const char *find_guid(const char *text) {
    static const char key[] = "guid:";
    text += strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3;
    while (*text && strncmp(text, key, strlen(key)) != 0) {
        text += strcspn(text, "\r\n");
        text += strspn(text, "\r\n");
    }
    text += *text ? strlen(key) : 0;
    text += strspn(text, " \t\"'");
    return strspn(text, "0123456789abcdefABCDEF") == GUID_DIGITS ? text : NULL;
}

bool kt_unity_guid_of(kt_arena *arena, const char *path, const char *confine, const char **guid) {
    kt_arena scratch = {0};
    kt_buffer meta = {.arena = &scratch};
    kt_buffer_format(&meta, "%s.meta", path);
    kt_contents contents;
    keytrim_error error = {0};
    bool fine = !meta.failed;
    *guid = NULL;
    if (fine && kt_unity_file_read(&scratch, meta.data, confine, &contents, &error)) {
        const char *text = kt_copy_text(&scratch, contents.data, contents.size);
        const char *digits = text ? find_guid(text) : NULL;
        *guid = digits ? kt_path_lower(arena, kt_copy_text(&scratch, digits, GUID_DIGITS)) : NULL;
        fine = text && (!digits || *guid);
    }
    kt_arena_clear(&scratch);
    return fine && error.status != KEYTRIM_ERROR_MEMORY;
}

static bool index_file(kt_unity_files *files, kt_unity_file *file) {
    return kt_unity_guid_of(files->arena, file->path, files->confine, &file->guid) &&
           (!file->guid || kt_table_get(&files->by_guid, file->guid) ||
            kt_table_put(&files->by_guid, file->guid, file));
}

/* ---- Walking */

static bool role_of(const char *name, kt_unity_role *role) {
    static const char *const endings[][20] = {
        [KT_UNITY_RIGGING] = {".prefab", ".controller", ".overridecontroller"},
        [KT_UNITY_ASSET] = {".asset", ".blendtree"},
        [KT_UNITY_MODEL] = {".fbx", ".blend", ".obj", ".dae", ".3ds", ".dxf", ".max", ".ma", ".mb",
                            ".c4d", ".skp", ".glb", ".gltf", ".vrm", ".psb", ".ase", ".aseprite"}};
    for (*role = KT_UNITY_RIGGING; *role <= KT_UNITY_MODEL; ++*role) {
        for (const char *const *ending = endings[*role]; *ending; ending++) {
            if (kt_ends_with(name, *ending)) {
                return true;
            }
        }
    }
    return false;
}

static const char *shown_folder(const kt_unity_files *files, const char *folder) {
    const char *way =
        files->working ? kt_path_between(files->arena, files->working, folder) : folder;
    return way && !*way ? "." : way;
}

static bool add_file(kt_unity_files *files, const char *folder, const char *shown,
                     const char *name) {
    kt_unity_file file = {0};
    if (!role_of(name, &file.role)) {
        return true;
    }
    file.name = kt_path_join(files->arena, shown, name);
    file.path = kt_path_join(files->arena, folder, name);
    kt_unity_file *kept = kt_copy(files->arena, &file, 1, sizeof file);
    kt_unity_file **items = kt_grow(files->arena, files->items, &files->capacity, files->count + 1,
                                    sizeof(kt_unity_file *));
    if (!file.name || !file.path || !kept || !items) {
        return false;
    }
    files->items = items;
    items[files->count++] = kept;
    return file.role != KT_UNITY_RIGGING || index_file(files, kept);
}

static bool lists(const kt_folder_entry *entries, size_t count, const char *name) {
    while (count && strcmp(entries[count - 1].name, name) != 0) {
        count--;
    }
    return count > 0;
}

/* Unity imports nothing that is hidden or ends in a tilde, and has its caches beside `Assets`. */
static bool is_ignored(const char *name, bool beside_assets) {
    return name[0] == '.' || name[strlen(name) - 1] == '~' || !strcmp(name, "node_modules") ||
           (beside_assets && (!strcmp(name, "Library") || !strcmp(name, "Temp")));
}

static bool note_unlisted(kt_unity_files *files, const char *shown, int code) {
    keytrim_error error;
    kt_error_set_system(&error, code, "%s: cannot read it", shown);
    return code == ENOENT ||
           (code != ENOMEM &&
            kt_texts_add(files->arena, &files->unlisted,
                         kt_copy_text(files->arena, error.message, strlen(error.message))));
}

/* Adds a folder's files, and queues the folders in it. */
static bool visit(kt_unity_files *files, const char *folder, kt_arena *scratch, kt_texts *queue) {
    const char *shown = shown_folder(files, folder);
    if (!shown || !kt_table_put(&files->visited, folder, files)) {
        return false;
    }
    kt_folder_entry *entries = NULL;
    size_t count = 0;
    const int code = kt_folder_read(scratch, folder, &entries, &count);
    if (code) {
        return note_unlisted(files, shown, code);
    }
    const bool has_assets = lists(entries, count, "Assets");
    /* Copies of one project share their GUIDs, so their files must not be mixed. */
    if (has_assets && files->project && strcmp(folder, files->project) != 0 &&
        lists(entries, count, "ProjectSettings")) {
        return true;
    }
    bool fine = true;
    for (size_t i = 0; fine && i < count; i++) {
        const kt_folder_entry *entry = &entries[i];
        if (!is_ignored(entry->name, has_assets)) {
            fine = entry->kind == KT_KIND_FOLDER
                       ? kt_texts_add(files->arena, queue,
                                      kt_path_join(files->arena, folder, entry->name))
                       : add_file(files, folder, shown, entry->name);
        }
    }
    return fine;
}

static bool contains(const char *outer, const char *inner) {
    return strcmp(outer, inner) == 0 || kt_path_below(outer, inner);
}

bool kt_unity_files_walk(kt_unity_files *files, const char *folder) {
    if (folder && files->confine && !contains(files->confine, folder)) {
        if (!contains(folder, files->confine)) {
            return true;
        }
        folder = files->confine;
    }
    files->visited.arena = files->by_guid.arena = files->arena;
    kt_texts queue = {0};
    bool fine = kt_texts_add(files->arena, &queue, folder);
    for (size_t i = 0; fine && i < queue.count && !kt_system_interrupted(); i++) {
        kt_arena scratch = {0};
        fine = kt_table_get(&files->visited, queue.items[i]) ||
               visit(files, queue.items[i], &scratch, &queue);
        kt_arena_clear(&scratch);
    }
    return fine;
}

bool kt_unity_files_find(kt_unity_files *files, const char *guid, const kt_unity_file **file) {
    bool fine = true;
    while (fine && !(*file = kt_table_get(&files->by_guid, guid))) {
        if (files->indexed < files->count) {
            kt_unity_file *next = files->items[files->indexed++];
            fine = next->role == KT_UNITY_RIGGING || index_file(files, next);
        } else if (files->project && !files->has_packages) {
            files->has_packages = true;
            fine = kt_unity_files_walk(
                files, kt_path_join(files->arena, files->project, "Library/PackageCache"));
        } else {
            break;
        }
    }
    return fine;
}
