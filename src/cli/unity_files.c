/* Walks folders as Unity does, and reads .meta files only as their GUIDs are needed. */
#include "cli/unity_files.h"

#include <errno.h>

const char *kt_unity_project_of(const char *folder) {
    const char *project = "";
    for (const char *below = ""; folder; below = folder, folder = kt_path_above(folder)) {
        if (kt_folder_is_unity_project(folder)) {
            return folder;
        }
        /* A partial copy of a project may lack its settings. */
        project = strcmp(kt_path_name(below), "Assets") != 0 ? project : folder;
    }
    return project;
}

/* ---- GUIDs */

/* The digits on the line that starts with "guid:", or NULL. */
static const char *find_guid(const char *text) {
    enum { DIGITS = 32 };
    static const char key[] = "guid:";
    while (*text && strncmp(text, key, strlen(key)) != 0) {
        text += strcspn(text, "\r\n");
        text += strspn(text, "\r\n");
    }
    text += *text ? strlen(key) : 0;
    text += strspn(text, " \t\"'");
    return strspn(text, "0123456789abcdefABCDEF") == DIGITS
               ? kt_path_lower(kt_kept_part(text, DIGITS))
               : NULL;
}

const char *kt_unity_guid_of(const char *path, const char *confine) {
    const char *meta = kt_file_confine(kt_kept_text("%s.meta", path), confine, NULL);
    kt_contents text;
    if (!meta || !kt_file_read(meta, KT_READ_VITAL, &text, NULL)) {
        return NULL;
    }
    const char *guid = find_guid(text.data + kt_bom_size(text.data, text.size));
    kt_contents_release(&text);
    return guid;
}

static void index_file(kt_unity_files *files, kt_unity_file *file) {
    file->guid = kt_unity_guid_of(file->path, files->confine);
    if (file->guid && !kt_table_get(&files->by_guid, file->guid)) {
        kt_table_put(&files->by_guid, file->guid, file);
    }
}

/* ---- Walking */

static kt_unity_role role_of(const char *name) {
    static const char *const endings[][20] = {
        [KT_UNITY_RIGGING] = {".prefab", ".controller", ".overridecontroller"},
        [KT_UNITY_ASSET] = {".asset", ".blendtree"},
        [KT_UNITY_MODEL] = {".fbx", ".blend", ".obj", ".dae", ".3ds", ".dxf", ".max", ".ma", ".mb",
                            ".c4d", ".skp", ".glb", ".gltf", ".vrm", ".psb", ".ase", ".aseprite"}};
    kt_unity_role role = KT_UNITY_MODEL;
    while (role != KT_UNITY_OTHER && !kt_path_ending(name, endings[role])) {
        role--;
    }
    return role;
}

/* Unity imports nothing that is hidden or ends in a tilde. */
static bool matters(const char *name, kt_kind kind) {
    return name[0] != '.' && !kt_ends_with(name, "~") && strcmp(name, "node_modules") != 0 &&
           (kind == KT_KIND_FOLDER || role_of(name) != KT_UNITY_OTHER);
}

/* Unity has these beside `Assets`. */
static bool is_cache(const char *folder, const char *name) {
    return (!strcmp(name, "Library") || !strcmp(name, "Temp")) && kt_folder_has(folder, "Assets");
}

/* Adds a folder's files, and queues the folders in it. */
static void visit(kt_unity_files *files, const char *folder, kt_texts *queue) {
    /* Copies of one project share their GUIDs, so their files must not be mixed. */
    if (files->project && strcmp(folder, files->project) != 0 &&
        kt_folder_is_unity_project(folder)) {
        return;
    }
    const char *shown = files->working ? kt_path_between(files->working, folder) : folder;
    const kt_listing listing = kt_folder_list(folder, matters);
    if (listing.code && listing.code != ENOENT) {
        kt_add(&files->unlisted,
               kt_kept_text("%s: cannot read it: %s", shown, strerror(listing.code)));
    }
    for (size_t i = 0; i < listing.count; i++) {
        const kt_folder_entry *entry = &listing.items[i];
        if (entry->kind != KT_KIND_FOLDER) {
            kt_unity_file *file = kt_kept(1, sizeof *file);
            *file = (kt_unity_file){kt_path_join(shown, entry->name), entry->path,
                                    role_of(entry->name), NULL};
            kt_add(files, file);
            if (file->role == KT_UNITY_RIGGING) {
                index_file(files, file);
            }
        } else if (!is_cache(folder, entry->name)) {
            kt_add(queue, entry->path);
        }
    }
}

static bool contains(const char *outer, const char *inner) {
    return strcmp(outer, inner) == 0 || kt_path_below(outer, inner);
}

void kt_unity_files_walk(kt_unity_files *files, const char *folder) {
    kt_texts queue = {0};
    if (!files->confine || contains(files->confine, folder)) {
        kt_add(&queue, folder);
    } else if (contains(folder, files->confine)) {
        kt_add(&queue, files->confine);
    }
    for (size_t i = 0; i < queue.count && !kt_system_interrupted(); i++) {
        if (kt_first_time(&files->visited, queue.items[i])) {
            visit(files, queue.items[i], &queue);
        }
    }
}

const kt_unity_file *kt_unity_files_find(kt_unity_files *files, const char *guid) {
    const kt_unity_file *file = NULL;
    while ((file = kt_table_get(&files->by_guid, guid)) == NULL) {
        if (files->indexed < files->count) {
            kt_unity_file *next = files->items[files->indexed++];
            if (next->role != KT_UNITY_RIGGING) {
                index_file(files, next);
            }
        } else if (files->project && !files->has_packages) {
            files->has_packages = true;
            kt_unity_files_walk(files, kt_path_join(files->project, "Library/PackageCache"));
        } else {
            break;
        }
    }
    return file;
}
