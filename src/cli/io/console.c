/* Words failures, and writes lines and the progress bar to the standard streams. */
#include "cli/io/console.h"

#include <errno.h>
#include <stdio.h>

#include "base/glob.h"

void kt_error_set_system(keytrim_error *error, int code, const char *format, ...) {
    char what[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(what, sizeof what, format, arguments);
    va_end(arguments);
    kt_error_set(error, code == ENOMEM ? KEYTRIM_ERROR_MEMORY : KEYTRIM_ERROR_IO, "%s%s%s", what,
                 *what ? ": " : "", strerror(code));
}

void kt_error_place(keytrim_error *error, const char *format, ...) {
    char place[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    kt_error_set(error, error->status, "%s: %s", place, error->message);
}

const char *kt_suggestion(const char *name, const kt_texts *names) {
    kt_buffer nearest = kt_kept_buffer();
    kt_glob_nearest(&nearest, name, names->items, names->count);
    return nearest.size ? kt_kept_text("; nearest: %s", nearest.data) : "";
}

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

enum { BAR_CELLS = 30, STEPS = 500, LINE_SIZE = 96 };

void kt_progress_add(kt_progress *progress, double share, size_t files) {
    progress->done += share;
    progress->files_done += files;
    const unsigned step = progress->done < 1 ? (unsigned)(progress->done * STEPS) : STEPS;
    if (step == progress->drawn_step && progress->drawn_length) {
        return;
    }
    char bar[BAR_CELLS + 1] = {0};
    memset(bar, '.', BAR_CELLS);
    memset(bar, '#', step * BAR_CELLS / STEPS);
    char count[48] = "";
    if (progress->file_count > 1) {
        (void)snprintf(count, sizeof count, "  %zu of %zu files", progress->files_done,
                       progress->file_count);
    }
    char line[LINE_SIZE];
    (void)snprintf(line, sizeof line, "\r[%s] %3u%%%s", bar, step * 100 / STEPS, count);
    /* A line that wraps cannot be drawn over. */
    const uint32_t columns = progress->terminal.columns;
    if (columns && columns < sizeof line) {
        line[columns] = '\0';
    }
    kt_print(KT_STDERR, line, NULL);
    progress->drawn_step = step;
    progress->drawn_length = strlen(line);
}

void kt_progress_clear(kt_progress *progress) {
    if (progress->drawn_length) {
        char line[LINE_SIZE + 2];
        (void)snprintf(line, sizeof line, "\r%*s\r", (int)progress->drawn_length - 1, "");
        kt_print(KT_STDERR, line, NULL);
        progress->drawn_length = 0;
    }
}
