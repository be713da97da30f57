/* The state of one command that trims or compares: its files, and all that they share. Every file
 * is trimmed and staged before any takes its place, so a command that is refused or interrupted
 * leaves nothing behind. */
#ifndef KT_CLI_SESSION_H
#define KT_CLI_SESSION_H

#include "base/thread.h"
#include "cli/journal.h"
#include "cli/matches.h"
#include "cli/options/config.h"
#include "cli/prefabs.h"
#include "cli/sharing.h"
#include "cli/spent.h"

typedef struct kt_loaded {
    const char *path;
    keytrim_source source;
    kt_contents contents; /* only the status outlasts the request */
} kt_loaded;

/* Either may be NULL. */
typedef struct kt_write {
    kt_staged *file;
    kt_staged *original; /* a copy of the file that it replaces, for undo or a failure */
} kt_write;

/* What a result weighs, and what more could be saved. */
typedef struct kt_prospects {
    uint64_t bytes;
    uint64_t keys; /* that play */
    uint64_t droppable_bytes;
    int64_t trial_bytes; /* by a tolerance */
    int64_t trial_keys;
} kt_prospects;

/* What becomes of one input. */
typedef struct kt_item {
    const kt_input *input;
    const char *output; /* under -o, as it is shown; or the second file of a comparison */
    const char *cause;  /* NULL if it has a result */
    bool skipped;
    keytrim_format format;
    bool rigged; /* it is a Unity clip that has a prefab, or one is looked for */
    bool changed;
    kt_prospects prospects;
    kt_texts warnings;
    kt_texts warning_codes;
    struct {
        kt_loaded **items; /* in order: the input comes first */
        size_t count;
    } loaded;
    struct {
        kt_write *items; /* the buffers and clip files, then the file */
        size_t count;
    } writes;
    struct {
        kt_staged **items; /* which other models may share */
        size_t count;
    } images;
    kt_changes changes;  /* in place: one for each write */
    kt_spent_edit spent; /* has no `list` unless a Unity output has had a tolerance spent on it */
    keytrim_result *streamed; /* what waits to go to a pipe or a device */
} kt_item;

void kt_item_warn(kt_item *item, const char *code, const char *text);

/* Records why a file has no result, and discards what it has staged. What merely cannot be trimmed
 * is skipped, if it was not named. */
void kt_item_refuse(kt_item *item, const keytrim_error *error);

typedef struct kt_session {
    const kt_command *command;
    uint32_t threads;
    kt_stream stream;        /* where results are printed */
    const char *confine;     /* resolved; or NULL */
    const char *report_path; /* resolved; or NULL */
    kt_config config;
    kt_contents rig; /* that of --rig */
    kt_inputs inputs;
    kt_item *items; /* one for each input */
    double total_size;
    kt_table spent; /* the notes of Unity clips, by digest */
    kt_prefabs *prefabs;
    kt_sharing *sharing;

    /* Under -o */
    bool to_folder;
    const char *top; /* that folder, resolved */
    bool to_stream;
    struct kt_images *images; /* NULL unless they are copied */

    /* In place */
    kt_journal journal;
    kt_table lossy_results;

    kt_mutex mutex; /* guards the rest */
    kt_matches *matches;
    keytrim_report *report;
    kt_progress progress;
} kt_session;

/* Finds the inputs, and reads and checks what they share. Returns NULL on failure. */
kt_session *kt_session_start(const kt_command *command, keytrim_error *error);

/* A file's share of all the work. */
double kt_session_share(const kt_session *session, const kt_item *item);

/* Stores the notes of spent tolerance. They go before the files, since one that describes no file
 * does no harm. */
bool kt_session_store_notes(const kt_session *session, keytrim_error *error);

/* ---- Checks (checks.c) */

/* Fails if a flag suits none of `formats`, a sum of `1 << keytrim_format`. `rigged` tells whether
 * some Unity clip is. */
bool kt_session_check_formats(const kt_session *session, uint32_t formats, bool rigged,
                              keytrim_error *error);

/* Fails if two files would be written to one place, or one over a file that was read. */
bool kt_session_check_clashes(const kt_session *session, keytrim_error *error);

/* ---- The report (reporting.c) */

bool kt_session_create_report(kt_session *session, keytrim_error *error);

/* Adds a file to the report, with its result and notes or else its cause. Any thread may call
 * it. */
bool kt_session_report(kt_session *session, const kt_item *item, const keytrim_result *result,
                       kt_texts notes, keytrim_error *error);

/* Fails a file that was reported as trimmed, and could not be put in place. */
bool kt_session_take_back(kt_session *session, kt_item *item, const keytrim_error *cause,
                          keytrim_error *error);

/* Prints the JSON, or unless asked to be quiet the summary and `more`; and writes any page. */
bool kt_session_tell(kt_session *session, const char *more, keytrim_error *error);

/* Prints one rendering of the report. */
bool kt_session_print(kt_session *session, keytrim_rendering rendering, keytrim_error *error);

#endif
