/* How trimming and comparing call the library. A session holds what all calls of one command share:
 * the rigs, the limit on reading, the progress bar and the report. A request is one call. */
#ifndef KT_CLI_SESSION_H
#define KT_CLI_SESSION_H

#include "cli/images.h"
#include "cli/io/console.h"
#include "cli/io/files.h"
#include "cli/naming.h"
#include "cli/options/config.h"
#include "cli/prefabs.h"

typedef struct kt_session {
    const kt_command *command;
    kt_arena *arena;
    uint32_t threads;
    kt_config config;
    kt_contents rig;         /* that of --rig */
    const char *confine;     /* resolved; or NULL */
    const char *report_path; /* resolved; or NULL */
    kt_stream stream;        /* where results are printed */
    kt_prefabs prefabs;

    kt_mutex mutex; /* guards the rest */
    keytrim_report *report;
    kt_progress progress;
} kt_session;

/* `places` are the resolved folders where rigs are looked for, and must last. Call kt_session_end
 * afterwards, even if this fails. */
bool kt_session_start(kt_session *session, kt_arena *arena, const kt_command *command,
                      size_t file_count, const kt_texts *places, keytrim_error *error);

/* Fails if a flag suits none of `formats`, a sum of `1 << keytrim_format`. `rigged` tells whether
 * some Unity clip has a prefab, or one is looked for. */
bool kt_session_check_formats(const kt_session *session, uint32_t formats, bool rigged,
                              keytrim_error *error);

/* Any thread may call it. Adding a file again, with a cause, takes back its success. */
bool kt_session_add(kt_session *session, keytrim_report_file file, keytrim_error *error);

/* Prints the summary or the JSON, unless asked to be quiet. */
bool kt_session_print(kt_session *session, keytrim_error *error);

/* Does nothing without --report. */
bool kt_session_write_page(kt_session *session, keytrim_error *error);

void kt_session_end(kt_session *session);

typedef struct kt_loaded {
    const char *path;
    keytrim_source source;
    kt_contents contents;
} kt_loaded;

/* Fill the first group of fields, and leave the rest zero. */
typedef struct kt_request {
    kt_session *session;
    kt_arena *arena;
    double share;         /* of all the session's work */
    bool copies;          /* read files so that later changes to them cannot show */
    kt_naming *naming;    /* NULL if buffers keep their paths */
    kt_image_set *images; /* NULL unless they are copied */
    const char *home;     /* the file around which rigs are looked for; NULL for the input */

    const kt_command *command; /* with the settings for this input, once it is configured */
    const kt_contents *rig;    /* empty if it is not for glTF, or the input is not */
    const keytrim_project *project;
    bool searches; /* among the prefabs of `project` */
    const char *guid;
    keytrim_added_file *added;
    kt_loaded **loaded; /* all that was read, in order */
    size_t loaded_count;
    size_t loaded_capacity;
    kt_table buffers; /* their kt_loaded, by source and path */
    keytrim_error refusal;
    double done;
} kt_request;

/* Sets `command` for the input that is shown as `path`, and reads the rigs that it needs. Call it
 * once the input is read. */
bool kt_request_configure(kt_request *request, const char *path, keytrim_error *error);

/* The lines that the summary gives about the settings. Fails only if memory runs out. */
bool kt_request_notes(const kt_request *request, const keytrim_summary *summary, kt_texts *notes,
                      keytrim_error *error);

/* Reads the input or the other file, whose buffers are then looked for beside `path`. */
const kt_contents *kt_request_read(kt_request *request, keytrim_source source, const char *path,
                                   keytrim_error *error);

/* Once it is configured: the command's options, with callbacks that use `request`. */
keytrim_options kt_request_options(kt_request *request, uint32_t threads);

/* The input's external buffer that the library asked for by `path`, or NULL. */
const kt_loaded *kt_request_buffer(kt_request *request, const char *path);

/* Lets go of the files, and counts the rest of the request's share as done. */
void kt_request_end(kt_request *request);

#endif
