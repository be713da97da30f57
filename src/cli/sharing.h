/* Which glTF files use which external buffers. Models are read only once someone asks. */
#ifndef KT_CLI_SHARING_H
#define KT_CLI_SHARING_H

#include "base/thread.h"
#include "cli/inputs.h"
#include "cli/io/system.h"

/* Adds the value of each "uri" but for embedded data. It searches and does not parse, so it serves
 * for files that the library would refuse; to find one too many only spares a file. Fails only if
 * memory runs out. */
bool kt_uris_find(kt_arena *arena, const void *data, size_t size, kt_texts *uris);

/* The path that a relative URI stands for, or NULL if memory ran out. */
char *kt_uri_path(kt_arena *arena, const char *uri);

typedef struct kt_sharing {
    const kt_inputs *inputs;
    kt_mutex mutex; /* guards the rest */
    kt_arena arena;
    bool inputs_scanned;
    bool failed;
    kt_table scanned; /* folders and models */
    kt_table users;   /* by a file's identity: the one model that uses it, or "" for several uses */
} kt_sharing;

void kt_sharing_start(kt_sharing *sharing, const kt_inputs *inputs);

/* Sets `*user` to the resolved path of the one model that uses the existing file at `path`; to ""
 * if it has several uses; and to NULL if it has none. The models asked are the inputs, those that
 * were filtered out, and those beside an input, beside `path` or in `folder`. Any thread may call
 * it. Fails only if memory runs out. */
bool kt_sharing_user(kt_sharing *sharing, const char *path, const char *folder, const char **user);

void kt_sharing_end(kt_sharing *sharing);

#endif
