#include "cli/progress.h"

#include <stdio.h>
#include <string.h>

#include "cli/console.h"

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
