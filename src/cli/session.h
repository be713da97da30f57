/* What all the library calls of one command share: the rig, the limit on reading, the progress bar
 * and the report. */
#ifndef KT_CLI_SESSION_H
#define KT_CLI_SESSION_H

#include "cli/files.h"
#include "cli/options.h"
#include "cli/progress.h"

typedef struct kt_session {
    const kt_command *command;
    kt_arena *arena;
    uint32_t threads;
    kt_contents rig;
    const char *confine;     /* resolved; or NULL */
    const char *report_path; /* resolved; or NULL */
    kt_stream stream;        /* where results are printed */

    kt_mutex mutex; /* guards the rest */
    keytrim_report *report;
    kt_progress progress;
} kt_session;

/* Call kt_session_end afterwards, even if this fails. */
bool kt_session_start(kt_session *session, kt_arena *arena, const kt_command *command,
                      size_t file_count, keytrim_error *error);

/* Any thread may call these two. Adding a file again, with a cause, takes back its success. */
void kt_session_advance(kt_session *session, double share, size_t files);
bool kt_session_add(kt_session *session, keytrim_report_file file, keytrim_error *error);

/* Prints the summary or the JSON, unless asked to be quiet. */
bool kt_session_print(kt_session *session, keytrim_error *error);

/* Does nothing without --report. */
bool kt_session_write_page(kt_session *session, keytrim_error *error);

void kt_session_end(kt_session *session);

#endif
