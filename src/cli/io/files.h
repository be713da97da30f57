/* Asking about files and folders, and reading them whole. A message leaves out the path, since the
 * caller knows better what to call the file. */
#ifndef KT_CLI_IO_FILES_H
#define KT_CLI_IO_FILES_H

#include "cli/io/console.h"
#include "cli/io/path.h"

void kt_files_start(void);

/* What `path` leads to. */
kt_kind kt_file_kind(const char *path);

/* Text that is the same for every name of one file, and changes when the file does. */
typedef struct kt_identity {
    char text[4 * 17];
} kt_identity;

kt_identity kt_identity_of(const kt_file_status *status);
kt_identity kt_identity_at(const char *path); /* all missing files have the same */

/* Whether `path` is still the file that `seen` describes, or is still missing. */
bool kt_file_is_unchanged(const char *path, const kt_file_status *seen);

/* Fails unless a file can be put at the resolved `path`: its folder exists and may be written, and
 * so may the file that is there. If they are read-only, the status is KEYTRIM_ERROR_UNSUPPORTED. */
bool kt_file_check_place(const char *path, keytrim_error *error);

/* The absolute path, free of links, that writing to `path` would reach. It need not exist yet.
 * These three return NULL on failure. */
const char *kt_file_resolve(const char *path, keytrim_error *error);

/* The folder of `path`, resolved. */
const char *kt_file_folder(const char *path, keytrim_error *error);

/* `path` resolved, which must lie below the resolved `confine`; or if that is NULL, as it is. */
const char *kt_file_confine(const char *path, const char *confine, keytrim_error *error);

/* Whether `folder` has an entry of this name, of any kind. */
bool kt_folder_has(const char *folder, const char *name);

/* Whether a folder is the top of a working copy, which no search for a project's files passes. */
bool kt_folder_is_repository(const char *folder);
bool kt_folder_is_unity_project(const char *folder);

typedef struct kt_folder_entry {
    const char *name;
    char *path; /* the folder as it was given, and the name */
    kt_kind kind;
} kt_folder_entry;

typedef struct kt_listing {
    kt_folder_entry *items; /* in the order of the names' bytes; none after a failure */
    size_t count;
    int code; /* 0 or an errno value */
} kt_listing;

/* The entries of a folder that are `wanted`, or all if that is NULL. */
kt_listing kt_folder_list(const char *folder, bool (*wanted)(const char *name, kt_kind kind));

typedef enum kt_read_mode {
    KT_READ_COPY = 0,        /* the bytes stay the same whatever happens to the file */
    KT_READ_MAPPED = 1,      /* a large file may be mapped, which is faster */
    KT_READ_STREAMS_TOO = 2, /* a pipe or a device will do, and "-" is standard input */
    KT_READ_BARE_CAUSE = 4,  /* a message leaves out "cannot read it", which the caller says */
    KT_READ_VITAL = 8 /* a lack of memory ends the program, which must not go on without the file */
} kt_read_mode;

typedef struct kt_contents {
    const char *data; /* a copy is followed by a terminator */
    size_t size;
    kt_file_status status; /* from just before it was read */
    bool mapped;
} kt_contents;

/* `reading` is a sum of kt_read_mode. After success, call kt_contents_release. */
bool kt_file_read(const char *path, unsigned reading, kt_contents *contents, keytrim_error *error);

/* The same for a file that is known to be regular. Returns 0 or an errno value. */
int kt_file_load(const char *path, unsigned reading, kt_contents *contents);

/* Lets go of the data. Accepts contents that have none. */
void kt_contents_release(kt_contents *contents);

/* As kt_system_lock, but it waits until it is interrupted. If that takes long it says so, unless
 * the name of what is `guarded` is NULL. */
int kt_file_lock(const char *path, const char *guarded, kt_handle *lock);

#endif
