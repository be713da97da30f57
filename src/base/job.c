/* Progress and warnings. */
#include "base/job.h"

void kt_job_progress(kt_job *job, double done) {
    assert(done >= 0 && done <= 1);
    /* Only the calling thread may ask. The others learn of it from the pool. */
    if ((job->pool && atomic_load(&job->pool->cancelled)) ||
        (job->progress &&
         !job->progress(job->user, job->progress_start + done * job->progress_span))) {
        if (job->pool) {
            atomic_store(&job->pool->cancelled, true);
        }
        kt_unwind(KEYTRIM_ERROR_CANCELLED);
    }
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
