/* Formatting an error message into its fixed buffer. */
#include "base/error.h"

#include <stdio.h>

void kt_error_vset(keytrim_error *error, keytrim_status status, const char *format,
                   va_list arguments) {
    char text[sizeof error->message];
    (void)vsnprintf(text, sizeof text, format, arguments);
    if (error) {
        error->status = status;
        kt_text_printable(error->message, sizeof error->message, text);
    }
}

void kt_error_set(keytrim_error *error, keytrim_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kt_error_vset(error, status, format, arguments);
    va_end(arguments);
}

void kt_refuse(keytrim_error *error, keytrim_status status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kt_error_vset(error, status, format, arguments);
    va_end(arguments);
    kt_unwind(status);
}
