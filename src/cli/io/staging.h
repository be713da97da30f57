/* Writing. A file is staged under a hidden name, and then takes its place in one step. The process
 * has one list of all that it stages, and of the folders made for that, so however a command ends,
 * nothing is left half way. Any thread may stage. A message leaves out the file's path. */
#ifndef KT_CLI_IO_STAGING_H
#define KT_CLI_IO_STAGING_H

#include "cli/io/files.h"

void kt_staging_start(void);

/* Removes what is still staged, and the folders that were made and have stayed empty. */
void kt_staging_clear(void);

/* Until each hold has been let go, clearing does nothing: staged files are how the journal tells
 * that a command was cut short. */
void kt_staging_hold(void);
void kt_staging_let_go(void);

typedef struct kt_new_file {
    const char *path; /* resolved */
    const void *data;
    size_t size;
    uint32_t mode;       /* before the umask; a file that it replaces passes on its own instead */
    bool flush;          /* whether it must be on disk before the call returns */
    bool afresh;         /* it takes nothing from a file that it replaces */
    const char *staging; /* the folder where it waits; NULL for that of `path` */
} kt_new_file;

typedef struct kt_staged {
    const char *path;
    const char *hidden; /* NULL once it has moved or gone */
    bool is_folder;
    struct kt_staged *earlier;
} kt_staged;

/* On failure returns NULL, and leaves nothing. */
kt_staged *kt_stage(kt_new_file file, keytrim_error *error);

/* These two do nothing for NULL, or a second time. From another file system, a file moves by way of
 * a copy beside its place, which has the same hidden name. */
bool kt_staged_move(kt_staged *file, keytrim_error *error);
void kt_staged_discard(kt_staged *file);

/* Whether an entry of a folder is a staged file, of any process. */
bool kt_is_staged(const char *name, kt_kind kind);

/* Stages a file and moves it. */
bool kt_file_write(kt_new_file file, keytrim_error *error);

/* Writes to a pipe or a device that exists, or to standard output for "-". */
bool kt_stream_write(const char *path, const void *data, size_t size, keytrim_error *error);

/* Makes what is missing of the folder of a resolved path. The first time, it removes what killed
 * runs have left staged there. */
bool kt_prepare_folder_of(const char *path, keytrim_error *error);

/* Put on disk the names in one folder, and in all that were prepared. */
bool kt_flush_folder(const char *folder, keytrim_error *error);
bool kt_flush_prepared(keytrim_error *error);

#endif
