/* The state of one trimming command. Every file is trimmed and staged under a hidden name before
 * any takes its place, so a command that is refused or interrupted leaves nothing behind. */
#ifndef KT_CLI_BATCH_H
#define KT_CLI_BATCH_H

#include "cli/images.h"
#include "cli/journal.h"
#include "cli/session.h"
#include "cli/spent.h"

typedef struct kt_read {
    const char *path;
    keytrim_source source;
    kt_file_status status;
} kt_read;

typedef struct kt_write {
    const char *path;            /* resolved */
    const char *staged;          /* NULL once it is in place, or if there is nothing to write */
    const char *staged_original; /* a copy of the file that it replaces, for undo or a failure */
    kt_change change;            /* in place */
} kt_write;

typedef struct kt_savings {
    int64_t bytes;
    int64_t keys; /* that play */
} kt_savings;

typedef struct kt_item {
    const kt_input *input;
    const char *output; /* under -o, as it is shown */
    kt_arena arena;     /* holds the rest */
    keytrim_format format;
    bool rigged; /* as its kt_request has it */
    bool changed;
    keytrim_weight weight; /* of the result */
    uint64_t droppable_bytes;
    kt_savings trial;  /* what a tolerance would save besides */
    const char *cause; /* NULL if it was trimmed */
    bool skipped;
    kt_texts warnings;
    kt_texts warning_codes;
    kt_read *reads; /* the input, then its buffers */
    size_t read_count;
    kt_write *writes; /* the buffers and clip files, then the file */
    size_t write_count;
    kt_image_set images;
    kt_spent_edit spent; /* has no `list` unless a Unity output has had a tolerance spent on it */
    keytrim_result *streamed; /* what waits to go to a pipe or a device */
} kt_item;

/* Neither text is copied. Fails if `text` is NULL, which stands for a lack of memory. */
bool kt_item_warn(kt_item *item, const char *code, const char *text, keytrim_error *error);

typedef struct kt_batch {
    const kt_command *command;
    kt_arena *arena;
    kt_session session;
    kt_inputs inputs;
    kt_item *items; /* one for each input */
    double total_size;
    kt_sharing sharing;
    kt_table spent; /* the notes of Unity clips, by digest */

    /* Under -o */
    bool to_folder;
    bool to_stream;
    kt_mutex folders_mutex; /* guards these three */
    kt_arena folders_arena;
    kt_folders folders;
    kt_images images;

    /* In place */
    kt_journal journal;
    kt_table lossy_results;
    bool flushes_each;
} kt_batch;

/* One file while it is being trimmed. */
typedef struct kt_work {
    kt_batch *batch;
    kt_item *item;
    kt_request request;
    kt_naming naming;
    const kt_contents *contents;
    kt_digest digest; /* in place: of the contents, or empty until it is needed */
    keytrim_result *result;
} kt_work;

/* Makes room for the writes of a result, and returns how many buffers it has in `*buffer_count`. */
bool kt_work_plan_writes(kt_work *work, size_t *buffer_count, keytrim_error *error);

/* Sets the `spent` of a Unity clip's options. */
bool kt_work_find_spent(const kt_work *work, keytrim_options *options, keytrim_error *error);

/* Whether the result is a Unity clip whose note must be stored; and if so, plans that for the
 * output at the resolved `path`. `list` may be NULL, for memory that ran out. */
bool kt_work_has_note(const kt_work *work);
bool kt_work_plan_note(kt_work *work, const char *list, const char *path, keytrim_error *error);

/* Stores those notes. They go before the files, since one that describes no file does no harm. */
bool kt_batch_store_notes(kt_batch *batch, keytrim_error *error);

/* Records why a file has no result. What merely cannot be trimmed is skipped, if it was not named.
 */
void kt_item_refuse(kt_item *item, const keytrim_error *error);

/* Removes the files that are still staged. */
void kt_item_discard(kt_item *item);

/* Fails a file that was reported as trimmed, and could not be put in place. */
bool kt_batch_take_back(kt_batch *batch, kt_item *item, const keytrim_error *cause,
                        keytrim_error *error);

/* Fails if two files would be written to one place, or one over a file that was read. */
bool kt_batch_check_clashes(const kt_batch *batch, keytrim_error *error);

/* Where the results of a batch go. A function that is NULL has nothing to do. */
typedef struct kt_destination {
    /* Before any file is read. */
    bool (*open)(kt_batch *batch, keytrim_error *error);
    /* On any thread, for a file that has been read: decides how it is trimmed, or refuses it. */
    bool (*prepare)(kt_work *work, keytrim_options *options, keytrim_error *error);
    /* On the same thread: writes its result under hidden names. */
    bool (*stage)(kt_work *work, keytrim_error *error);
    /* Puts all that was staged in place. A file that fails does not fail the call. */
    bool (*commit)(kt_batch *batch, keytrim_error *error);
    /* After what is still staged has been discarded, even if `open` failed. */
    void (*close)(kt_batch *batch);
} kt_destination;

extern const kt_destination kt_output;   /* -o */
extern const kt_destination kt_in_place; /* --in-place, simulated or not */

/* ---- What is told beside the library's summary (advice.c) */

/* Notes in the item what further options would save, once it is trimmed with `options`. A
 * simulation of several files tries a tolerance for that. */
void kt_advice_weigh(const kt_work *work, const keytrim_options *options);

/* To standard error. Several files get one example of each kind, unless the command is verbose. */
void kt_advice_warn(const kt_batch *batch);

/* Appends the steps that would save more, each with its figure. */
void kt_advice_steps(kt_buffer *text, const kt_batch *batch);

#endif
