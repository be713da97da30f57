/* Formatting an error message into its fixed buffer. */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void kt_error_set(keytrim_error *error, keytrim_status status, const char *format, ...) {
    if (!error) {
        return;
    }
    char text[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    error->status = status;
    kt_text_printable(error->message, sizeof error->message, text);
}
