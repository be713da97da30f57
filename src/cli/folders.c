#include "cli/folders.h"

#include <errno.h>
#include <string.h>

#include "cli/files.h"
#include "cli/path.h"

static bool make_one(kt_folders *folders, const char *path, keytrim_error *error) {
    /* Noted first, so that none is made without being known. */
    if (!kt_texts_add(folders->known.arena, &folders->made, path)) {
        return kt_fail_memory(error);
    }
    const int code = kt_system_make_folder(path);
    folders->made.count -= code != 0;
    return !code || code == EEXIST ||
           kt_fail_system(error, code, "cannot make the folder %s", path);
}

bool kt_folders_make(kt_folders *folders, const char *path, keytrim_error *error) {
    kt_arena *arena = folders->known.arena;
    if (path && kt_table_get(&folders->known, path)) {
        return true;
    }
    /* Go up to a folder that exists, and then make those on the way back. */
    const size_t first = folders->used.count;
    const char *at = path ? kt_copy_text(arena, path, strlen(path)) : NULL;
    while (kt_texts_add(arena, &folders->used, at)) {
        if (kt_file_kind(at) != KT_KIND_MISSING || !*kt_path_name(at)) {
            bool fine = true;
            for (size_t i = folders->used.count - 1; fine && i > first; i--) {
                fine = make_one(folders, folders->used.items[i - 1], error);
            }
            return fine && (kt_table_put(&folders->known, path, folders) || kt_fail_memory(error));
        }
        at = kt_path_folder(arena, at);
    }
    return kt_fail_memory(error);
}

bool kt_folders_flush(const kt_folders *folders, keytrim_error *error) {
    for (size_t i = 0; i < folders->used.count; i++) {
        const int code = kt_system_flush_folder(folders->used.items[i]);
        if (code) {
            return kt_fail_system(error, code, "cannot write %s", folders->used.items[i]);
        }
    }
    return true;
}

void kt_folders_prune(const kt_folders *folders) {
    for (size_t i = folders->made.count; i--;) {
        kt_system_remove_folder(folders->made.items[i]);
    }
}
