/* Hidden files, the folders for them, and the process's list of both. */
#include "cli/io/staging.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/thread.h"

static const char hidden_prefix[] = ".keytrim-";
static const char hidden_suffix[] = ".tmp";

/* The list takes no lock, since a thread that runs out of memory clears it, whatever it holds. */
static _Atomic(kt_staged *) newest;
static atomic_uint holds;

static struct {
    kt_mutex mutex; /* guards the rest */
    kt_table prepared;
    kt_texts changed; /* those, and the folder above each one that was made */
} folders;

void kt_staging_start(void) {
    kt_mutex_start(&folders.mutex);
    folders.prepared = kt_kept_table();
}

/* Files come before their folders, and those before the ones above. */
void kt_staging_clear(void) {
    for (kt_staged *file = newest; file && !holds; file = file->earlier) {
        kt_staged_discard(file);
    }
}

void kt_staging_hold(void) {
    holds++;
}

void kt_staging_let_go(void) {
    holds--;
}

/* Call it before there is anything on disk, so that nothing is there without being known. */
static kt_staged *enlist(const char *path, bool is_folder) {
    kt_staged *file = kt_kept(1, sizeof *file);
    *file = (kt_staged){.path = path, .is_folder = is_folder, .earlier = newest};
    while (!atomic_compare_exchange_weak(&newest, &file->earlier, file)) {
    }
    return file;
}

/* ---- Files */

/* Creates `hidden`, or leaves nothing. */
static int create(const char *hidden, const kt_new_file *file) {
    kt_file_status old;
    const bool replacing =
        !file->afresh && kt_system_status(file->path, &old) == 0 && old.kind == KT_KIND_FILE;
    kt_handle handle = 0;
    int code = kt_system_create(hidden, replacing ? 0600 : file->mode, &handle);
    if (code) {
        return code;
    }
    code = kt_system_write(handle, file->data, file->size);
    if (!code && replacing) {
        code = kt_system_copy_access(handle, file->path, &old);
    }
    if (!code && file->flush) {
        code = kt_system_flush(handle);
    }
    /* A network drive may tell of a full disk only now. */
    const int closing = kt_system_close(handle);
    if (code || closing) {
        kt_system_remove(hidden);
    }
    return code ? code : closing;
}

kt_staged *kt_stage(kt_new_file file, keytrim_error *error) {
    static atomic_uint serial;
    const char *folder = file.staging ? file.staging : kt_path_folder(file.path);
    kt_staged *staged = enlist(file.path, false);
    int code = EEXIST;
    while (code == EEXIST) {
        const char *name = kt_kept_text("%s%" PRIu32 "-%u%s", hidden_prefix, kt_system_process_id(),
                                        serial++, hidden_suffix);
        const char *hidden = kt_path_join(folder, name);
        code = create(hidden, &file);
        staged->hidden = code ? NULL : hidden;
    }
    return !code || kt_fail_system(error, code, "cannot write it") ? staged : NULL;
}

static int move_by_copy(const kt_staged *file) {
    const char *beside = kt_path_beside(file->path, kt_path_name(file->hidden));
    kt_contents contents;
    int code = kt_file_load(file->hidden, KT_READ_MAPPED, &contents);
    const kt_new_file copy = {file->path, contents.data, contents.size, contents.status.mode,
                              .flush = true};
    code = code ? code : create(beside, &copy);
    kt_contents_release(&contents);
    if (!code) {
        code = kt_system_rename(beside, file->path);
        kt_system_remove(code ? beside : file->hidden);
    }
    return code;
}

bool kt_staged_move(kt_staged *file, keytrim_error *error) {
    if (!file || !file->hidden) {
        return true;
    }
    int code = kt_system_rename(file->hidden, file->path);
    code = code == EXDEV ? move_by_copy(file) : code;
    file->hidden = code ? file->hidden : NULL;
    return !code || kt_fail_system(error, code, "cannot write it");
}

void kt_staged_discard(kt_staged *file) {
    if (file && file->hidden) {
        (file->is_folder ? kt_system_remove_folder : kt_system_remove)(file->hidden);
        file->hidden = NULL;
    }
}

bool kt_is_staged(const char *name, kt_kind kind) {
    return kind == KT_KIND_FILE && !strncmp(name, hidden_prefix, strlen(hidden_prefix)) &&
           kt_ends_with(name, hidden_suffix);
}

bool kt_file_write(kt_new_file file, keytrim_error *error) {
    kt_staged *staged = kt_stage(file, error);
    return staged && kt_staged_move(staged, error);
}

bool kt_stream_write(const char *path, const void *data, size_t size, keytrim_error *error) {
    const bool standard = !strcmp(path, "-");
    kt_handle handle = kt_system_stream(KT_STDOUT);
    int code = standard ? 0 : kt_system_open(path, true, &handle);
    if (!code) {
        code = kt_system_write(handle, data, size);
        const int closing = standard ? 0 : kt_system_close(handle);
        code = code ? code : closing;
    }
    return !code || kt_fail_system(error, code, "cannot write it");
}

/* ---- Folders */

/* This process has staged nothing here yet, so a file with its ID is an earlier one's, as happens
 * in containers. */
static void remove_stale(const char *folder) {
    const kt_listing staged = kt_folder_list(folder, kt_is_staged);
    for (size_t i = 0; i < staged.count; i++) {
        const char *name = staged.items[i].name;
        const uint32_t id = (uint32_t)strtoul(name + strlen(hidden_prefix), NULL, 10);
        if (id == kt_system_process_id() || !kt_system_process_lives(id)) {
            kt_system_remove(staged.items[i].path);
        }
    }
}

/* Goes up to a folder that exists, and then makes those on the way back. */
static bool prepare(const char *folder, keytrim_error *error) {
    kt_texts missing = {0};
    const char *at = folder;
    for (; kt_file_kind(at) == KT_KIND_MISSING && *kt_path_name(at); at = kt_path_folder(at)) {
        kt_add(&missing, at);
    }
    kt_add(&folders.changed, at);
    remove_stale(folder);
    while (missing.count) {
        kt_staged *made = enlist(missing.items[--missing.count], true);
        const int code = kt_system_make_folder(made->path);
        if (code && code != EEXIST) {
            return kt_fail_system(error, code, "cannot make the folder %s", made->path);
        }
        made->hidden = code ? NULL : made->path;
        kt_add(&folders.changed, made->path);
    }
    kt_table_put(&folders.prepared, folder, folder);
    return true;
}

bool kt_prepare_folder_of(const char *path, keytrim_error *error) {
    const char *folder = kt_path_folder(path);
    kt_mutex_lock(&folders.mutex);
    const bool prepared = kt_table_get(&folders.prepared, folder) || prepare(folder, error);
    kt_mutex_unlock(&folders.mutex);
    return prepared;
}

bool kt_flush_folder(const char *folder, keytrim_error *error) {
    const int code = kt_system_flush_folder(folder);
    return !code || kt_fail_system(error, code, "cannot write %s", folder);
}

bool kt_flush_prepared(keytrim_error *error) {
    bool fine = true;
    for (size_t i = 0; fine && i < folders.changed.count; i++) {
        fine = kt_flush_folder(folders.changed.items[i], error);
    }
    return fine;
}
