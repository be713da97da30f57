/* Writes lines and the progress bar to the standard streams. */
#include "cli/io/console.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"
#include "cli/io/files.h"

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

kt_progress kt_progress_make(size_t file_count, bool wanted) {
    const kt_terminal terminal = kt_system_terminal(KT_STDERR);
    return (kt_progress){.enabled = wanted && terminal.present,
                         .columns = terminal.columns ? terminal.columns : 80,
                         .file_count = file_count};
}

static void draw(kt_progress *progress, unsigned step) {
    char bar[BAR_CELLS + 1] = {0};
    memset(bar, '.', BAR_CELLS);
    memset(bar, '#', step * BAR_CELLS / STEPS);
    char files[48] = "";
    if (progress->file_count > 1) {
        (void)snprintf(files, sizeof files, "  %zu of %zu files", progress->files_done,
                       progress->file_count);
    }
    char line[LINE_SIZE];
    (void)snprintf(line, sizeof line, "\r[%s] %3u%%%s", bar, step * 100 / STEPS, files);
    /* A line that wraps cannot be drawn over. */
    if (progress->columns < sizeof line) {
        line[progress->columns] = '\0';
    }
    kt_print(KT_STDERR, line, NULL);
    progress->drawn_step = step;
    progress->drawn_length = strlen(line);
}

void kt_progress_add(kt_progress *progress, double share, size_t files) {
    progress->done += share;
    progress->files_done += files;
    const unsigned step = progress->done < 1 ? (unsigned)(progress->done * STEPS) : STEPS;
    if (progress->enabled && (step != progress->drawn_step || !progress->drawn_length)) {
        draw(progress, step);
    }
}

void kt_progress_clear(kt_progress *progress) {
    if (progress->drawn_length) {
        char line[LINE_SIZE + 2];
        (void)snprintf(line, sizeof line, "\r%*s\r", (int)progress->drawn_length - 1, "");
        kt_print(KT_STDERR, line, NULL);
        progress->drawn_length = 0;
    }
}
