/* Everything that the command line asks of the operating system.
 *
 * Paths are UTF-8 and use '/'. A function that returns `int` returns 0 or an errno value, on every
 * platform. Any thread may call any function. */
#ifndef KT_CLI_IO_SYSTEM_H
#define KT_CLI_IO_SYSTEM_H

#include "cli/io/memory.h"

/* ---- The process */

/* Call first. Returns the arguments in UTF-8, up to a NULL; or NULL if the program cannot run. */
char **kt_system_start(char **arguments);

/* From now on Ctrl+C and its kin only make kt_system_interrupted true, and cut waits short. */
void kt_system_catch_interrupts(void);
bool kt_system_interrupted(void);

/* If an interrupt was caught, ends the process as it would have. */
void kt_system_pass_on_interrupt(void);

uint32_t kt_system_cores(void);
uint32_t kt_system_process_id(void);

/* False only if it is certain that no process has this ID. */
bool kt_system_process_lives(uint32_t id);

typedef keytrim_status (*kt_trim_fn)(const void *data, size_t size, const keytrim_options *options,
                                     keytrim_result **result, keytrim_error *error);

/* keytrim_trim with gltfpack before it; NULL except in the npm package. */
kt_trim_fn kt_system_gltfpack(void);

/* ---- Names */

/* Whether paths may start with a drive or a server, and be typed with backslashes. */
bool kt_system_windows_paths(void);

/* Whether names that differ only in letter case usually mean one file. */
bool kt_system_ignores_case(void);

typedef enum kt_kind {
    KT_KIND_MISSING = 0,
    KT_KIND_FILE = 1,
    KT_KIND_FOLDER = 2,
    KT_KIND_LINK = 3,
    KT_KIND_STREAM = 4 /* a pipe or a device */
} kt_kind;

typedef struct kt_file_status {
    uint64_t device;
    uint64_t inode;
    uint64_t size;
    uint64_t modified; /* in the platform's finest unit; only ever compared for equality */
    uint32_t mode;     /* permission bits, as in chmod; on Windows, 0444 or 0666 */
    uint32_t owner;
    uint32_t group;
    kt_kind kind;
} kt_file_status;

/* Follows links. On failure `*status` is all zero. */
int kt_system_status(const char *path, kt_file_status *status);

/* Whether this process may write a file, or create files in a folder. */
bool kt_system_writable(const char *path);

/* Whether a file belongs to the user of this process, or its disk knows no owners. */
bool kt_system_is_own(const char *path);

/* The absolute path of something that exists, free of links, "." and "..". */
int kt_system_real_path(const char *path, const char **real);

/* What a symbolic link holds. Fails if `path` is none, or the platform cannot tell. */
int kt_system_read_link(const char *path, const char **target);

/* Tells `visit` of each name in a folder, in any order, and maybe of "." and "..". Links are not
 * followed. */
typedef void (*kt_visit_fn)(void *user, const char *name, kt_kind kind);
int kt_system_list(const char *folder, kt_visit_fn visit, void *user);

/* Replaces `to` in one step. Gives EXDEV between file systems. */
int kt_system_rename(const char *from, const char *to);
int kt_system_remove(const char *path);

int kt_system_make_folder(const char *path);
int kt_system_remove_folder(const char *path); /* only if it is empty */

/* Puts a folder's list of names on disk, where the platform can. */
int kt_system_flush_folder(const char *path);

/* Whether the second will work: it flushes every file in `folder` at once, and maybe others. */
bool kt_system_can_flush_disk(const char *folder);
int kt_system_flush_disk(const char *folder);

/* ---- Open files */

typedef intptr_t kt_handle;

typedef enum kt_stream { KT_STDIN = 0, KT_STDOUT = 1, KT_STDERR = 2 } kt_stream;

/* A standard stream, which passes bytes unchanged. It is never closed. */
kt_handle kt_system_stream(kt_stream stream);

typedef struct kt_terminal {
    bool present;     /* whether the stream is a terminal */
    bool unicode;     /* whether it can be trusted to show UTF-8 */
    uint32_t columns; /* 0 if unknown */
} kt_terminal;

kt_terminal kt_system_terminal(kt_stream stream);

/* Opens what exists: a file or a stream to read, or a stream to write. */
int kt_system_open(const char *path, bool writing, kt_handle *handle);

/* Creates a file to write, with `mode` less the user's umask. Gives EEXIST if the name is taken. */
int kt_system_create(const char *path, uint32_t mode, kt_handle *handle);

int kt_system_handle_status(kt_handle handle, kt_file_status *status);

/* Reads up to `size` bytes; `*count` is 0 at the end. Here and in writing, an interrupt ends a
 * wait for a stream with EINTR, and never stops the transfer of a file. */
int kt_system_read(kt_handle handle, void *data, size_t size, size_t *count);

/* Writes all of the bytes. */
int kt_system_write(kt_handle handle, const void *data, size_t size);

/* Gives a new file the permissions of the one that it will replace, and its owner if allowed. */
int kt_system_copy_access(kt_handle handle, const char *path, const kt_file_status *status);

int kt_system_flush(kt_handle handle);
int kt_system_close(kt_handle handle);

/* A read-only view of a whole file that outlives the handle, or NULL if it must be read instead. */
const void *kt_system_map(kt_handle handle, size_t size);
void kt_system_unmap(const void *data, size_t size);

/* Takes a lock that ends with the process, creating its file. Gives EAGAIN after a short wait,
 * about 50 ms, if another process has it, and ENOENT if its folder is gone. */
int kt_system_lock(const char *path, kt_handle *lock);

/* Removes the lock's file too. */
void kt_system_unlock(const char *path, kt_handle lock);

#endif
