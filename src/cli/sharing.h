/* Which glTF files use which external buffers. Models are read only once someone asks. */
#ifndef KT_CLI_SHARING_H
#define KT_CLI_SHARING_H

#include "base/thread.h"
#include "cli/inputs.h"
#include "cli/io/system.h"

typedef struct kt_sharing {
    const kt_inputs *inputs;
    kt_mutex mutex; /* guards the rest */
    kt_arena arena;
    bool inputs_scanned;
    bool failed;
    bool gave_up;     /* a project had too many folders to ask them all */
    kt_table scanned; /* folders and models */
    kt_table users;   /* by a file's identity: the one model that uses it, or "" for several uses */
} kt_sharing;

void kt_sharing_start(kt_sharing *sharing, const kt_inputs *inputs);

/* Sets `*user` to the resolved path of the one model that uses the existing file at `path`; to ""
 * if it has several uses, or that cannot be ruled out; and to NULL if it has none. The models asked
 * are all in the projects of the inputs, of `path` and of `folder`. Any thread may call it. Fails
 * only if memory runs out. */
bool kt_sharing_user(kt_sharing *sharing, const char *path, const char *folder, const char **user);

void kt_sharing_end(kt_sharing *sharing);

#endif
