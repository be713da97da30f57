/* Progress and warnings. */
#include "base/job.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/buffer.h"

bool kt_job_progress(kt_job *job, double done) {
    assert(job->error && done >= 0 && done <= 1);
    /* Only the calling thread may ask. The others learn of it from the pool. */
    const bool cancelled =
        (job->pool && atomic_load(&job->pool->cancelled)) ||
        (job->progress &&
         !job->progress(job->user, job->progress_start + done * job->progress_span));
    if (cancelled && job->pool) {
        atomic_store(&job->pool->cancelled, true);
    }
    if (cancelled && kt_is_guarded()) {
        kt_unwind(KEYTRIM_ERROR_CANCELLED);
    }
    return !cancelled || kt_fail(job->error, KEYTRIM_ERROR_CANCELLED, "cancelled");
}

bool kt_job_warn(kt_job *job, const char *code, const char *format, ...) {
    char text[sizeof job->error->message];
    char printable[sizeof text];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    kt_text_printable(printable, sizeof printable, text);

    const char *copy = kt_copy_text(job->arena, printable, strlen(printable));
    kt_warning *warnings = copy ? kt_grow(job->arena, job->warnings, &job->warning_capacity,
                                          job->warning_count + 1, sizeof *warnings)
                                : NULL;
    if (!warnings) {
        return kt_fail_memory(job->error);
    }
    job->warnings = warnings;
    warnings[job->warning_count++] = (kt_warning){code, copy};
    return true;
}
