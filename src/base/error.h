/* Recording why something failed. Internal functions return false after one of these calls. */
#ifndef KT_BASE_ERROR_H
#define KT_BASE_ERROR_H

#include "base/buffer.h"

/* Sets the status and the message, "place: cause", made safe for a terminal. `error` may be NULL.
 * Print floats with base/number.h: %f and %g follow the locale. */
void kt_error_set(keytrim_error *error, keytrim_status status, const char *format, ...)
    KT_PRINTF(3, 4);
void kt_error_vset(keytrim_error *error, keytrim_status status, const char *format,
                   va_list arguments) KT_PRINTF(3, 0);

/* Sets the error, and unwinds to the innermost guard. */
_Noreturn void kt_refuse(keytrim_error *error, keytrim_status status, const char *format, ...)
    KT_PRINTF(3, 4);

/* kt_error_set as an expression that is false, in a form that static analysis can follow. */
#define kt_fail(...) (kt_error_set(__VA_ARGS__), false)

/* Ends a public function: hands `own` to its caller, whose error may be NULL. */
static inline keytrim_status kt_error_return(const keytrim_error *own, keytrim_error *error) {
    if (error) {
        *error = *own;
    }
    return own->status;
}

#endif
