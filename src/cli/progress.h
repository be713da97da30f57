/* A progress bar on standard error, drawn only if that is a terminal. One thread uses it at a time.
 */
#ifndef KT_CLI_PROGRESS_H
#define KT_CLI_PROGRESS_H

#include "keytrim.h"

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
