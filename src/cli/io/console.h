/* What the user sees: results, complaints, a progress bar and the exit status. */
#ifndef KT_CLI_IO_CONSOLE_H
#define KT_CLI_IO_CONSOLE_H

#include "cli/io/system.h"

typedef enum kt_exit {
    KT_EXIT_DONE = 0,
    KT_EXIT_DIFFERENT = 1, /* --check or a comparison found a difference */
    KT_EXIT_FAILED = 2
} kt_exit;

/* Writes text that is known to be safe. `error` may be NULL. */
bool kt_print(kt_stream stream, const char *text, keytrim_error *error);

/* Writes "keytrim: ", the message made printable, and a line end to standard error. It needs no
 * memory, so it can tell that there is none. */
void kt_complain(const char *format, ...) KT_PRINTF(1, 2);

/* Complains of a failure, unless an interrupt caused it, and returns KT_EXIT_FAILED. */
kt_exit kt_give_up(const keytrim_error *error);

/* The "s" of a plural. */
static inline const char *kt_plural(size_t count) {
    return count == 1 ? "" : "s";
}

/* A bar on standard error, drawn only if that is a terminal. One thread uses it at a time. */
typedef struct kt_progress {
    bool enabled;
    uint32_t columns;
    size_t file_count;
    size_t files_done;
    double done;         /* of all the work, 0 to 1 */
    unsigned drawn_step; /* `done` when last drawn, in the steps that are worth drawing */
    size_t drawn_length; /* 0 if the line is clear */
} kt_progress;

kt_progress kt_progress_make(size_t file_count, bool wanted);

/* Adds a share of all the work, and some finished files. */
void kt_progress_add(kt_progress *progress, double share, size_t files);

/* Wipes the bar, so that something else can be printed. The next addition draws it again. */
void kt_progress_clear(kt_progress *progress);

#endif
