/* Lines for the user. */
#ifndef KT_CLI_CONSOLE_H
#define KT_CLI_CONSOLE_H

#include "cli/options.h"
#include "cli/system.h"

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

#endif
