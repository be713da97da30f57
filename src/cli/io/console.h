/* What the user sees: results, complaints, a progress bar and the exit status. */
#ifndef KT_CLI_IO_CONSOLE_H
#define KT_CLI_IO_CONSOLE_H

#include "base/error.h"
#include "cli/io/system.h"

typedef enum kt_exit {
    KT_EXIT_DONE = 0,
    KT_EXIT_DIFFERENT = 1, /* --check or a comparison found a difference */
    KT_EXIT_FAILED = 2
} kt_exit;

/* Records an errno value as "what was tried: why it failed", and returns false. */
void kt_error_set_system(keytrim_error *error, int code, const char *format, ...) KT_PRINTF(3, 4);
#define kt_fail_system(...) (kt_error_set_system(__VA_ARGS__), false)

/* Puts "place: " before the message of a failure, and returns false. */
void kt_error_place(keytrim_error *error, const char *format, ...) KT_PRINTF(2, 3);
#define kt_fail_at(...) (kt_error_place(__VA_ARGS__), false)

#define kt_fail_usage(error, ...) kt_fail(error, KEYTRIM_ERROR_ARGUMENT, __VA_ARGS__)

/* "; nearest: " and the few of `names` that are most like `name`; "" if there are none. */
const char *kt_suggestion(const char *name, const kt_texts *names);

/* Writes text that is known to be safe. `error` may be NULL. */
bool kt_print(kt_stream stream, const char *text, keytrim_error *error);

/* Writes "keytrim: ", the message made printable, and a line end to standard error. It needs no
 * memory, so it can tell that there is none. */
void kt_complain(const char *format, ...) KT_PRINTF(1, 2);

/* Complains of a failure, unless an interrupt caused it, and returns KT_EXIT_FAILED. */
kt_exit kt_give_up(const keytrim_error *error);

/* A bar on standard error, which must be a terminal. One thread uses it at a time. */
typedef struct kt_progress {
    kt_terminal terminal; /* all zero if no bar is wanted */
    size_t file_count;
    size_t files_done;
    double done;         /* of all the work, 0 to 1 */
    unsigned drawn_step; /* `done` when last drawn, in the steps that are worth drawing */
    size_t drawn_length; /* 0 if the line is clear */
} kt_progress;

/* Adds a share of all the work, and some finished files. */
void kt_progress_add(kt_progress *progress, double share, size_t files);

/* Wipes the bar, so that something else can be printed. The next addition draws it again. */
void kt_progress_clear(kt_progress *progress);

#endif
