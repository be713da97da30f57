/* Whole files and folders, over the calls of system.h. */
#include "cli/io/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/thread.h"

enum {
    LEAST_MAPPED = 128 * 1024, /* below this, copying costs less than setting up a view */
    STREAM_CHUNK = 64 * 1024,
    MOST_LINKS = 40
};

/* The library takes no more, and a stream may never end. */
static const uint64_t largest_file = (uint64_t)4 << 30;

/* Resolving asks about every component, which over many small files would take a fifth of a run. */
static struct {
    kt_mutex mutex;
    kt_table resolved; /* by the folder as it was spelled */
} folders;

void kt_files_start(void) {
    kt_mutex_start(&folders.mutex);
    folders.resolved = kt_kept_table();
}

kt_kind kt_file_kind(const char *path) {
    kt_file_status status;
    kt_system_status(path, &status);
    return status.kind;
}

kt_identity kt_identity_of(const kt_file_status *status) {
    kt_identity identity;
    (void)snprintf(identity.text, sizeof identity.text,
                   "%" PRIx64 " %" PRIx64 " %" PRIx64 " %" PRIx64, status->device, status->inode,
                   status->size, status->modified);
    return identity;
}

kt_identity kt_identity_at(const char *path) {
    kt_file_status status;
    kt_system_status(path, &status);
    return kt_identity_of(&status);
}

bool kt_file_is_unchanged(const char *path, const kt_file_status *seen) {
    return !strcmp(kt_identity_at(path).text, kt_identity_of(seen).text);
}

bool kt_file_check_place(const char *path, keytrim_error *error) {
    kt_file_status status;
    const bool exists = kt_system_status(path, &status) == 0;
    if (exists && status.kind != KT_KIND_FILE) {
        return kt_fail(error, KEYTRIM_ERROR_IO, "not a regular file");
    }
    /* Root may write anything, but the mode still says what the user wants. */
    if (exists && !(status.mode & 0222U && kt_system_writable(path))) {
        return kt_fail(error, KEYTRIM_ERROR_UNSUPPORTED,
                       "read-only: make it writable, or check it out");
    }
    const char *folder = kt_path_folder(path);
    if (!exists && kt_file_kind(folder) != KT_KIND_FOLDER) {
        return kt_fail(error, KEYTRIM_ERROR_IO, "its folder does not exist");
    }
    return kt_system_writable(folder) ||
           kt_fail(error, KEYTRIM_ERROR_UNSUPPORTED, "its folder is read-only");
}

/* From a path that does not exist, this steps toward one that does: along a link that leads nowhere
 * yet, or else up, putting the name before `tail`. */
static const char *resolve(const char *path, keytrim_error *error) {
    const char *tail = "";
    const char *found = NULL;
    unsigned links = 0;
    int code = 0;
    while ((code = kt_system_real_path(path, &found)) == ENOENT && links <= MOST_LINKS) {
        const char *name = kt_path_name(path);
        const char *folder = kt_path_folder(path);
        if (kt_system_read_link(path, &found) == 0) {
            path = kt_path_join(folder, found);
            links++;
        } else if (!strcmp(name, "..") || !strcmp(folder, path)) {
            break;
        } else {
            path = folder;
            tail = *tail ? kt_kept_text("%s/%s", name, tail) : name + !strcmp(name, ".");
        }
    }
    if (code) {
        kt_error_set_system(error, links > MOST_LINKS ? ELOOP : code, "cannot reach it");
        return NULL;
    }
    return *tail ? kt_path_join(found, tail) : found;
}

const char *kt_file_folder(const char *path, keytrim_error *error) {
    const char *folder = kt_path_folder(path);
    kt_mutex_lock(&folders.mutex);
    const char *real = kt_table_get(&folders.resolved, folder);
    if (!real && (real = resolve(folder, error)) != NULL) {
        kt_table_put(&folders.resolved, folder, real);
    }
    kt_mutex_unlock(&folders.mutex);
    return real;
}

const char *kt_file_resolve(const char *path, keytrim_error *error) {
    const char *name = kt_path_name(path);
    const char *target = NULL;
    const bool is_new = *name && *name != '.' && kt_system_read_link(path, &target) == ENOENT;
    const char *real = is_new ? kt_file_folder(path, error) : resolve(path, error);
    return real && is_new ? kt_path_join(real, name) : real;
}

const char *kt_file_confine(const char *path, const char *confine, keytrim_error *error) {
    const char *real = confine ? kt_file_resolve(path, NULL) : path;
    /* One message for all, so that an upload cannot probe for files outside. */
    if (confine && !(real && kt_path_below(confine, real))) {
        kt_error_set(error, KEYTRIM_ERROR_IO, "outside the folder of --confine");
        return NULL;
    }
    return real;
}

/* ---- Folders */

bool kt_folder_has(const char *folder, const char *name) {
    return kt_file_kind(kt_path_join(folder, name)) != KT_KIND_MISSING;
}

bool kt_folder_is_repository(const char *folder) {
    return kt_folder_has(folder, ".git") || kt_folder_has(folder, ".hg") ||
           kt_folder_has(folder, ".svn") || kt_folder_has(folder, ".plastic");
}

bool kt_folder_is_unity_project(const char *folder) {
    return kt_folder_has(folder, "ProjectSettings") && kt_folder_has(folder, "Assets");
}

typedef struct lister {
    const char *folder;
    bool (*wanted)(const char *name, kt_kind kind);
    kt_listing listing;
} lister;

static void add_entry(void *user, const char *name, kt_kind kind) {
    lister *l = user;
    if (strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
        (!l->wanted || l->wanted(name, kind))) {
        char *path = kt_path_join(l->folder, name);
        kt_add(&l->listing, (kt_folder_entry){path + strlen(path) - strlen(name), path, kind});
    }
}

kt_listing kt_folder_list(const char *folder, bool (*wanted)(const char *name, kt_kind kind)) {
    lister l = {.folder = folder, .wanted = wanted};
    const int code = kt_system_list(folder, add_entry, &l);
    if (code == ENOMEM) {
        kt_out_of_memory();
    }
    kt_sort_by_text(l.listing.items, l.listing.count, sizeof *l.listing.items);
    return code ? (kt_listing){.code = code} : l.listing;
}

/* ---- Reading */

/* Reads to the end, whatever size the file claimed. */
static int read_all(kt_handle handle, kt_contents *contents) {
    /* The spare byte lets the read that finds the end do without growing. */
    uint64_t room = contents->status.size + 1;
    for (; contents->size <= largest_file; room = 2 * room + STREAM_CHUNK) {
        room = room <= largest_file ? room : largest_file + 1;
        char *data = room < PTRDIFF_MAX ? realloc((void *)contents->data, (size_t)room) : NULL;
        if (!data) {
            return ENOMEM;
        }
        contents->data = data;
        for (size_t count = 0; contents->size < room; contents->size += count) {
            const int code = contents->status.kind == KT_KIND_STREAM && kt_system_interrupted()
                                 ? EINTR
                                 : kt_system_read(handle, data + contents->size,
                                                  (size_t)room - contents->size, &count);
            if (code || !count) {
                data[contents->size] = '\0';
                return code;
            }
        }
    }
    return EFBIG;
}

static int read_handle(kt_handle handle, bool may_map, kt_contents *contents) {
    const int code = kt_system_handle_status(handle, &contents->status);
    const uint64_t size = contents->status.size;
    if (code || size > largest_file || size >= PTRDIFF_MAX) {
        return code ? code : EFBIG;
    }
    if (may_map && contents->status.kind == KT_KIND_FILE && size >= LEAST_MAPPED) {
        contents->data = kt_system_map(handle, (size_t)size);
        contents->mapped = contents->data != NULL;
        contents->size = contents->mapped ? (size_t)size : 0;
    }
    return contents->mapped ? 0 : read_all(handle, contents);
}

int kt_file_load(const char *path, unsigned reading, kt_contents *contents) {
    *contents = (kt_contents){0};
    kt_handle handle = 0;
    int code = 0;
    if (reading & KT_READ_STREAMS_TOO && !strcmp(path, "-")) {
        code = read_handle(kt_system_stream(KT_STDIN), false, contents);
    } else if ((code = kt_system_open(path, false, &handle)) == 0) {
        code = read_handle(handle, reading & KT_READ_MAPPED, contents);
        kt_system_close(handle);
    }
    if (code == ENOMEM && reading & KT_READ_VITAL) {
        kt_out_of_memory();
    }
    if (code) {
        kt_contents_release(contents);
    }
    return code;
}

bool kt_file_read(const char *path, unsigned reading, kt_contents *contents, keytrim_error *error) {
    /* Opening a pipe would wait for a writer, and a device may never end. */
    if (!(reading & KT_READ_STREAMS_TOO) && kt_file_kind(path) > KT_KIND_FILE) {
        *contents = (kt_contents){0};
        return kt_fail(error, KEYTRIM_ERROR_IO, "not a regular file");
    }
    const int code = kt_file_load(path, reading, contents);
    return !code ||
           kt_fail_system(error, code, "%s", reading & KT_READ_BARE_CAUSE ? "" : "cannot read it");
}

void kt_contents_release(kt_contents *contents) {
    if (contents->mapped) {
        kt_system_unmap(contents->data, contents->size);
    } else {
        free((void *)contents->data);
    }
    contents->data = NULL;
    contents->mapped = false;
}

int kt_file_lock(const char *path, const char *guarded, kt_handle *lock) {
    enum { TRIES_BEFORE_NOTICE = 10 };
    int code = kt_system_lock(path, lock);
    for (unsigned tries = 1; code == EAGAIN; tries++) {
        if (guarded && tries == TRIES_BEFORE_NOTICE) {
            kt_complain("waiting for another keytrim to finish with %s", guarded);
        }
        code = kt_system_interrupted() ? EINTR : kt_system_lock(path, lock);
    }
    return code;
}
