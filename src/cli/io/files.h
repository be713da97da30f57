/* Reading and writing whole files, and making the folders for them. A message leaves out the path,
 * since the caller knows better what to call the file. */
#ifndef KT_CLI_IO_FILES_H
#define KT_CLI_IO_FILES_H

#include "base/error.h"
#include "cli/io/collections.h"
#include "cli/io/system.h"

/* Records an errno value as "what was tried: why it failed", and returns false. */
void kt_error_set_system(keytrim_error *error, int code, const char *format, ...) KT_PRINTF(3, 4);
#define kt_fail_system(...) (kt_error_set_system(__VA_ARGS__), false)

/* Puts "place: " before the message of a failure, and returns false. */
void kt_error_place(keytrim_error *error, const char *format, ...) KT_PRINTF(2, 3);
#define kt_fail_at(...) (kt_error_place(__VA_ARGS__), false)

/* What `path` leads to. */
kt_kind kt_file_kind(const char *path);

/* Text that is the same for every name of one file, and changes when the file does. */
typedef struct kt_identity {
    char text[4 * 17];
} kt_identity;

kt_identity kt_identity_of(const kt_file_status *status);

/* Whether `path` is still the file that `seen` describes, or is still missing. */
bool kt_file_is_unchanged(const char *path, const kt_file_status *seen);

/* Fails unless a file can be put at the resolved `path`: its folder exists and may be written, and
 * so may the file that is there. If they are read-only, the status is KEYTRIM_ERROR_UNSUPPORTED. */
bool kt_file_check_place(const char *path, keytrim_error *error);

/* The absolute path, free of links, that writing to `path` would reach. It need not exist yet.
 * Returns NULL on failure. `path` may be NULL, for memory that ran out. */
char *kt_file_resolve(kt_arena *arena, const char *path, keytrim_error *error);

/* Whether `folder` has an entry of this name, of any kind. */
bool kt_folder_has(const char *folder, const char *name);

/* Whether a folder is the top of a working copy, which no search for a project's files passes. */
bool kt_folder_is_repository(const char *folder);

typedef struct kt_folder_entry {
    const char *name;
    kt_kind kind;
} kt_folder_entry;

/* Lists a folder in the order of the names' bytes. Returns 0 or an errno value. */
int kt_folder_read(kt_arena *arena, const char *folder, kt_folder_entry **entries, size_t *count);

typedef enum kt_read_mode {
    KT_READ_COPY = 0,        /* the bytes stay the same whatever happens to the file */
    KT_READ_MAPPED = 1,      /* a large file may be mapped, which is faster */
    KT_READ_STREAMS_TOO = 2, /* a pipe or a device will do, and "-" is standard input */
    KT_READ_BARE_CAUSE = 4   /* a message leaves out "cannot read it", which the caller says */
} kt_read_mode;

typedef struct kt_contents {
    const void *data;
    size_t size;
    kt_file_status status; /* from just before it was read */
    bool mapped;
} kt_contents;

/* `reading` is a sum of kt_read_mode. After success, call kt_contents_release. */
bool kt_file_read(kt_arena *arena, const char *path, unsigned reading, kt_contents *contents,
                  keytrim_error *error);

/* Accepts contents that are all zero. */
void kt_contents_release(kt_arena *arena, kt_contents *contents);

typedef struct kt_new_file {
    const void *data;
    size_t size;
    uint32_t mode;        /* before the umask, unless it replaces a file */
    const char *replaces; /* the path that it is meant for, whose permissions it takes; or NULL */
    bool flush;           /* whether it must be on disk before the call returns */
} kt_new_file;

/* Writes a file under a new hidden name in `folder`, and returns its path. On failure returns NULL
 * and leaves nothing. */
char *kt_file_stage(kt_arena *arena, const char *folder, const kt_new_file *file,
                    keytrim_error *error);

/* Removes the file at `*staged`, if that is not NULL, and makes it NULL. */
void kt_file_discard(const char **staged);

/* Whether kt_file_stage chose this name. */
bool kt_file_is_staged(const char *name);

/* Puts a staged file at `path` in one step. From another file system it goes by way of a copy
 * beside `path`, which has the staged file's name. */
bool kt_file_move(const char *staged, const char *path, keytrim_error *error);

/* Stages a file in `folder`, then moves it to `path`. */
bool kt_file_write(const char *folder, const char *path, const kt_new_file *file,
                   keytrim_error *error);

/* Writes to a pipe or a device that exists, or to standard output for "-". */
bool kt_stream_write(const char *path, const void *data, size_t size, keytrim_error *error);

/* The folders that files are put in: made where missing, and flushed or taken away afterwards. */
typedef struct kt_folders {
    kt_table known;
    kt_texts used; /* with the folder above each one that was made */
    kt_texts made; /* outer ones first */
} kt_folders;

static inline kt_folders kt_folders_start(kt_arena *arena) {
    return (kt_folders){.known.arena = arena};
}

/* Notes a resolved folder as used, and makes what is missing of it. The first time, it removes what
 * killed runs have left staged there. `path` may be NULL, for memory that ran out. */
bool kt_folders_make(kt_folders *folders, const char *path, keytrim_error *error);

/* Puts the names in every used folder on disk. */
bool kt_folders_flush(const kt_folders *folders, keytrim_error *error);

/* Removes the folders that were made and have stayed empty. */
void kt_folders_prune(const kt_folders *folders);

#endif
