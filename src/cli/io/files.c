/* Whole files and folders, over the calls of system.h. */
#include "cli/io/files.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/io/path.h"

enum {
    LEAST_MAPPED = 128 * 1024, /* below this, copying costs less than setting up a view */
    STREAM_CHUNK = 64 * 1024,
    MOST_LINKS = 40
};

/* The library takes no more, and a stream may never end. */
static const uint64_t largest_file = (uint64_t)4 << 30;

static const char staged_prefix[] = ".keytrim-";
static const char staged_suffix[] = ".tmp";

void kt_error_set_system(keytrim_error *error, int code, const char *format, ...) {
    char what[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    kt_error_set(error, code == ENOMEM ? KEYTRIM_ERROR_MEMORY : KEYTRIM_ERROR_IO, "%s%s%s", what,
                 *what ? ": " : "", strerror(code));
}

void kt_error_place(keytrim_error *error, const char *format, ...) {
    char place[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    kt_error_set(error, error->status, "%s: %s", place, error->message);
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

bool kt_file_is_unchanged(const char *path, const kt_file_status *seen) {
    kt_file_status now;
    kt_system_status(path, &now);
    return !strcmp(kt_identity_of(&now).text, kt_identity_of(seen).text);
}

static bool check_folder(const char *folder, keytrim_error *error) {
    if (kt_file_kind(folder) != KT_KIND_FOLDER) {
        return kt_fail(error, KEYTRIM_ERROR_IO, "its folder does not exist");
    }
    return kt_system_writable(folder) ||
           kt_fail(error, KEYTRIM_ERROR_UNSUPPORTED, "its folder is read-only");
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
    kt_arena scratch = {0};
    const char *folder = kt_path_folder(&scratch, path);
    const bool usable = folder ? check_folder(folder, error) : kt_fail_memory(error);
    kt_arena_clear(&scratch);
    return usable;
}

/* Moves one step from a `*head` that does not exist toward one that does: along a link that leads
 * nowhere yet, or else up, putting the name before `*tail`. */
static int step_back(kt_arena *arena, const char **head, const char **tail, unsigned *links) {
    const char *name = kt_path_name(*head);
    const char *folder = kt_path_folder(arena, *head);
    kt_buffer target = {.arena = arena};
    if (!folder) {
        return ENOMEM;
    }
    if (kt_system_read_link(*head, &target) == 0) {
        *head = kt_path_join(arena, folder, target.data);
        return ++*links > MOST_LINKS ? ELOOP : 0;
    }
    if (!strcmp(name, "..") || !strcmp(folder, *head)) {
        return ENOENT;
    }
    *head = folder;
    if (*name && strcmp(name, ".") != 0) {
        *tail = **tail ? kt_path_join(arena, name, *tail) : name;
    }
    return target.failed ? ENOMEM : 0;
}

char *kt_file_resolve(kt_arena *arena, const char *path, keytrim_error *error) {
    const char *tail = "";
    unsigned links = 0;
    int code = 0;
    while (!code && path && tail) {
        kt_buffer real = {.arena = arena};
        code = kt_system_real_path(path, &real);
        if (!code) {
            char *whole = *tail ? kt_path_join(arena, real.data, tail) : real.data;
            if (whole) {
                return whole;
            }
            break;
        }
        if (code == ENOENT) {
            code = step_back(arena, &path, &tail, &links);
        }
    }
    kt_error_set_system(error, code ? code : ENOMEM, "cannot reach it");
    return NULL;
}

bool kt_folder_has(const char *folder, const char *name) {
    kt_arena scratch = {0};
    const char *path = kt_path_join(&scratch, folder, name);
    const bool found = path && kt_file_kind(path) != KT_KIND_MISSING;
    kt_arena_clear(&scratch);
    return found;
}

bool kt_folder_is_repository(const char *folder) {
    return kt_folder_has(folder, ".git") || kt_folder_has(folder, ".hg") ||
           kt_folder_has(folder, ".svn") || kt_folder_has(folder, ".plastic");
}

typedef struct listing {
    kt_arena *arena;
    kt_folder_entry *entries;
    size_t count;
    size_t capacity;
    bool failed;
} listing;

static bool add_entry(void *user, const char *name, kt_kind kind) {
    listing *list = user;
    const char *copy = kt_copy_string(list->arena, name);
    kt_folder_entry *entries = copy ? kt_grow(list->arena, list->entries, &list->capacity,
                                              list->count + 1, sizeof *entries)
                                    : NULL;
    list->failed = !entries;
    if (entries) {
        list->entries = entries;
        entries[list->count++] = (kt_folder_entry){.name = copy, .kind = kind};
    }
    return !list->failed;
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const kt_folder_entry *)a)->name, ((const kt_folder_entry *)b)->name);
}

int kt_folder_read(kt_arena *arena, const char *folder, kt_folder_entry **entries, size_t *count) {
    listing list = {.arena = arena};
    int code = folder ? kt_system_list(folder, add_entry, &list) : ENOMEM;
    code = list.failed ? ENOMEM : code;
    *entries = list.entries;
    *count = code ? 0 : list.count;
    if (*count) {
        qsort(list.entries, list.count, sizeof *list.entries, by_name);
    }
    return code;
}

/* Reads to the end, whatever size the file claimed. */
static int read_all(kt_arena *arena, kt_handle handle, kt_contents *contents) {
    kt_buffer bytes = {.arena = arena};
    /* The spare byte lets the read that finds the end do without growing. */
    kt_buffer_reserve(&bytes, (size_t)contents->status.size + 1);
    int code = 0;
    for (size_t count = 1; count && !code; bytes.size += count) {
        count = 0;
        const bool full = bytes.size + 1 == bytes.capacity;
        if (bytes.size > largest_file) {
            code = EFBIG;
        } else if (bytes.failed || (full && !kt_buffer_reserve(&bytes, STREAM_CHUNK))) {
            code = ENOMEM;
        } else {
            code = kt_system_read(handle, bytes.data + bytes.size, bytes.capacity - bytes.size - 1,
                                  &count);
        }
    }
    contents->data = bytes.data;
    contents->size = bytes.size;
    return code;
}

static int read_handle(kt_arena *arena, kt_handle handle, bool may_map, kt_contents *contents) {
    const int code = kt_system_handle_status(handle, &contents->status);
    if (code) {
        return code;
    }
    const uint64_t size = contents->status.size;
    if (size > largest_file || size >= PTRDIFF_MAX) {
        return EFBIG;
    }
    if (may_map && contents->status.kind == KT_KIND_FILE && size >= LEAST_MAPPED) {
        contents->data = kt_system_map(handle, (size_t)size);
        contents->size = (size_t)size;
        contents->mapped = contents->data != NULL;
    }
    return contents->mapped ? 0 : read_all(arena, handle, contents);
}

static int read_path(kt_arena *arena, const char *path, bool may_map, kt_contents *contents) {
    kt_handle handle = 0;
    int code = kt_system_open(path, false, &handle);
    if (!code) {
        code = read_handle(arena, handle, may_map, contents);
        kt_system_close(handle);
    }
    return code;
}

bool kt_file_read(kt_arena *arena, const char *path, unsigned reading, kt_contents *contents,
                  keytrim_error *error) {
    *contents = (kt_contents){0};
    const bool streams = reading & KT_READ_STREAMS_TOO;
    kt_file_status status;
    /* Opening a pipe would wait for a writer, and a device may never end. */
    if (!streams && kt_system_status(path, &status) == 0 && status.kind != KT_KIND_FILE) {
        return kt_fail(error, KEYTRIM_ERROR_IO, "not a regular file");
    }
    const int code = streams && !strcmp(path, "-")
                         ? read_handle(arena, kt_system_stream(KT_STDIN), false, contents)
                         : read_path(arena, path, reading & KT_READ_MAPPED, contents);
    if (code) {
        kt_contents_release(arena, contents);
        return kt_fail_system(error, code, "%s",
                              reading & KT_READ_BARE_CAUSE ? "" : "cannot read it");
    }
    return true;
}

void kt_contents_release(kt_arena *arena, kt_contents *contents) {
    if (contents->mapped) {
        kt_system_unmap(contents->data, contents->size);
    } else {
        kt_release(arena, (void *)contents->data);
    }
    contents->data = NULL;
    contents->mapped = false;
}

/* Creates `path`, or leaves nothing. */
static int write_new(const char *path, const kt_new_file *file) {
    kt_file_status old;
    const bool replacing =
        file->replaces && kt_system_status(file->replaces, &old) == 0 && old.kind == KT_KIND_FILE;
    kt_handle handle = 0;
    int code = kt_system_create(path, replacing ? 0600 : file->mode, &handle);
    if (code) {
        return code;
    }
    code = kt_system_write(handle, file->data, file->size);
    if (!code && replacing) {
        code = kt_system_copy_access(handle, file->replaces, &old);
    }
    if (!code && file->flush) {
        code = kt_system_flush(handle);
    }
    /* A network drive may tell of a full disk only now. */
    const int closing = kt_system_close(handle);
    if (code || closing) {
        kt_system_remove(path);
    }
    return code ? code : closing;
}

char *kt_file_stage(kt_arena *arena, const char *folder, const kt_new_file *file,
                    keytrim_error *error) {
    static atomic_uint serial;
    char *path = NULL;
    int code = EEXIST;
    while (code == EEXIST) {
        char name[48];
        (void)snprintf(name, sizeof name, "%s%" PRIu32 "-%u%s", staged_prefix,
                       kt_system_process_id(), atomic_fetch_add(&serial, 1), staged_suffix);
        path = kt_path_join(arena, folder, name);
        code = path ? write_new(path, file) : ENOMEM;
    }
    if (code) {
        kt_error_set_system(error, code, "cannot write it");
        return NULL;
    }
    return path;
}

void kt_file_discard(const char **staged) {
    if (*staged) {
        kt_system_remove(*staged);
        *staged = NULL;
    }
}

bool kt_file_is_staged(const char *name) {
    return !strncmp(name, staged_prefix, strlen(staged_prefix)) &&
           kt_ends_with(name, staged_suffix);
}

static int move_by_copy(kt_arena *arena, const char *staged, const char *path) {
    const char *beside = kt_path_join(arena, kt_path_folder(arena, path), kt_path_name(staged));
    kt_contents contents = {0};
    int code = beside ? read_path(arena, staged, true, &contents) : ENOMEM;
    const kt_new_file copy = {.data = contents.data,
                              .size = contents.size,
                              .mode = contents.status.mode,
                              .replaces = path,
                              .flush = true};
    code = code ? code : write_new(beside, &copy);
    kt_contents_release(arena, &contents);
    if (!code) {
        code = kt_system_rename(beside, path);
        kt_system_remove(code ? beside : staged);
    }
    return code;
}

bool kt_file_move(const char *staged, const char *path, keytrim_error *error) {
    int code = kt_system_rename(staged, path);
    if (code == EXDEV) {
        kt_arena scratch = {0};
        code = move_by_copy(&scratch, staged, path);
        kt_arena_clear(&scratch);
    }
    return !code || kt_fail_system(error, code, "cannot write it");
}

bool kt_file_write(const char *folder, const char *path, const kt_new_file *file,
                   keytrim_error *error) {
    kt_arena scratch = {0};
    const char *staged = kt_file_stage(&scratch, folder, file, error);
    const bool written = staged && kt_file_move(staged, path, error);
    if (!written) {
        kt_file_discard(&staged);
    }
    kt_arena_clear(&scratch);
    return written;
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

/* ---- Making folders */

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

/* This process has staged nothing here yet, so a file with its ID is an earlier one's, as happens
 * in containers. */
static bool remove_if_stale(void *folder, const char *name, kt_kind kind) {
    if (kind == KT_KIND_FILE && kt_file_is_staged(name)) {
        const uint32_t id = (uint32_t)strtoul(name + strlen(staged_prefix), NULL, 10);
        kt_arena scratch = {0};
        const char *path = kt_path_join(&scratch, folder, name);
        if (id == kt_system_process_id() || !kt_system_process_lives(id)) {
            kt_file_discard(&path);
        }
        kt_arena_clear(&scratch);
    }
    return true;
}

bool kt_folders_make(kt_folders *folders, const char *path, keytrim_error *error) {
    kt_arena *arena = folders->known.arena;
    if (path && kt_table_get(&folders->known, path)) {
        return true;
    }
    /* Go up to a folder that exists, and then make those on the way back. */
    const size_t first = folders->used.count;
    const char *at = kt_copy_string(arena, path);
    while (kt_texts_add(arena, &folders->used, at)) {
        if (kt_file_kind(at) != KT_KIND_MISSING || !*kt_path_name(at)) {
            bool fine = true;
            kt_system_list(path, remove_if_stale, (void *)path);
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
