#include "cli/console.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "cli/files.h"

bool kt_print(kt_stream stream, const char *text, keytrim_error *error) {
    const int code = kt_system_write(kt_system_stream(stream), text, strlen(text));
    /* A reader that has seen enough, as `head` does, is no failure. */
    return !code || code == EPIPE || kt_fail_system(error, code, "cannot print the result");
}

void kt_complain(const char *format, ...) {
    char text[4096] = "keytrim: ";
    const size_t start = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text + start, sizeof text - start, format, arguments);
    va_end(arguments);

    char line[sizeof text + 1];
    kt_text_printable(line, sizeof line - 1, text);
    memcpy(line + strlen(line), "\n", 2);
    kt_print(KT_STDERR, line, NULL);
}

kt_exit kt_give_up(const keytrim_error *error) {
    if (!kt_system_interrupted()) {
        kt_complain("%s", error->message);
    }
    return KT_EXIT_FAILED;
}
