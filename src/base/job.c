/* Progress and warnings. */
#include "base/job.h"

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

void kt_job_warn(kt_job *job, const char *code, const char *format, ...) {
    keytrim_error line;
    va_list arguments;
    va_start(arguments, format);
    kt_error_vset(&line, KEYTRIM_OK, format, arguments);
    va_end(arguments);
    kt_warnings *list = job->warnings;
    if (list) {
        const char *subject = list->subject ? list->subject : "";
        kt_push(list->arena, list,
                (kt_warning){code, kt_sprintf(list->arena, "%s%s", subject, line.message)});
    }
}
