/* One call of the library: its options, and the files that it reads. */
#ifndef KT_CLI_REQUEST_H
#define KT_CLI_REQUEST_H

#include "cli/naming.h"
#include "cli/session.h"

typedef struct kt_loaded {
    const char *path;
    kt_contents contents;
} kt_loaded;

/* Fill the first group of fields, and leave the rest zero. */
typedef struct kt_request {
    kt_session *session;
    kt_arena *arena;
    double share;      /* of all the session's work */
    bool copies;       /* read files so that later changes to them cannot show */
    kt_naming *naming; /* NULL if buffers keep their paths */

    const char *sources[KEYTRIM_SOURCE_RIG + 1];
    kt_loaded **loaded; /* all that was read, in order */
    size_t loaded_count;
    size_t loaded_capacity;
    kt_table buffers; /* their kt_loaded, by source and path */
    keytrim_error refusal;
    double done;
} kt_request;

/* Reads the input or the other file, whose buffers are then looked for beside `path`. */
const kt_contents *kt_request_read(kt_request *request, keytrim_source source, const char *path,
                                   keytrim_error *error);

/* Once the input is read: the command's options, with callbacks that use `request`. */
keytrim_options kt_request_options(kt_request *request, uint32_t threads);

/* The input's external buffer that the library asked for by `path`, or NULL. */
const kt_loaded *kt_request_buffer(kt_request *request, const char *path);

/* Lets go of the files, and counts the rest of the request's share as done. */
void kt_request_end(kt_request *request);

#endif
