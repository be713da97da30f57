/* Trimming files and folders. */
#include "base/job.h"
#include "cli/commands.h"
#include "cli/request.h"

/* NULL for a simulation that asks nothing about where files go. */
static const kt_destination *destination_of(const kt_command *command) {
    if (command->in_place) {
        return &kt_in_place;
    }
    return command->simulate ? NULL : &kt_output;
}

/* ---- One file */

static bool trim(kt_request *request, keytrim_error *error) {
    const kt_command *command = request->session->command;
    const kt_destination *destination = destination_of(command);
    kt_item *item = request->item;
    /* In place, it is the file itself that must stay whole, and not a link to it. */
    const char *path =
        command->in_place && item->input->real ? item->input->real : item->input->path;
    if (!kt_request_read(request, KEYTRIM_SOURCE_INPUT, path, error) ||
        !kt_request_configure(request, error)) {
        return false;
    }
    /* Such names are used for much besides Unity's text, such as terrain and lighting data. */
    item->skipped = item->input->widened && item->format == KEYTRIM_FORMAT_UNKNOWN;
    request->options.split_clips =
        command->split_clips ? kt_path_name(item->output ? item->output : path) : NULL;
    if (destination && !destination->prepare(request, error)) {
        return false;
    }
    const kt_trim_fn call = command->gltfpack ? kt_system_gltfpack() : keytrim_trim;
    if (call(request->input->data, request->input->size, &request->options, &request->result,
             error) != KEYTRIM_OK) {
        *error = request->unnamed.status != KEYTRIM_OK ? request->unnamed : *error;
        return false;
    }
    item->changed = keytrim_result_summary(request->result)->changed;
    kt_advice_weigh(request);
    kt_request_note_matches(request);
    return !destination || destination->stage(request, error);
}

/* Unwinds only if the whole session must stop. */
static void trim_task(kt_job *job, void *context, size_t index) {
    kt_session *session = context;
    kt_request request = {.session = session, .item = &session->items[index]};
    keytrim_error cause;
    if (!request.item->cause && !trim(&request, &cause)) {
        kt_item_refuse(request.item, &cause);
    }
    const bool fine = kt_system_interrupted()
                          ? kt_fail(job->error, KEYTRIM_ERROR_CANCELLED, "interrupted")
                          : kt_request_report(&request, job->error);
    kt_request_end(&request);
    kt_require(job, fine);
}

static bool trim_each(void *context) {
    kt_job *job = context;
    kt_session *session = job->user;
    kt_job_each(job, session->inputs.count, trim_task, session);
    return true;
}

/* ---- All files */

/* A file that failed or was skipped may be the one that an option was meant for, and then its own
 * cause says more. */
static bool check_formats(const kt_session *session, keytrim_error *error) {
    uint32_t formats = 0;
    bool rigged = false;
    for (size_t i = 0; i < session->inputs.count; i++) {
        const kt_item *item = &session->items[i];
        const bool unknown = item->format == KEYTRIM_FORMAT_UNKNOWN;
        if (item->cause && !item->skipped && (unknown || session->inputs.count == 1)) {
            return true;
        }
        const bool binary = unknown && kt_path_extension(item->input->path) == KT_EXTENSION_UNITY;
        formats |= binary ? 1U << KEYTRIM_FORMAT_UNITY : (uint32_t)!unknown << item->format;
        rigged |= binary || item->rigged;
    }
    return kt_session_check_formats(session, formats, rigged, error);
}

static bool trim_all(kt_session *session, keytrim_error *error) {
    const kt_destination *destination = destination_of(session->command);
    if (destination && !destination->open(session, error)) {
        return false;
    }
    kt_pool pool;
    kt_job job = {.arena = kt_kept_arena(),
                  .error = error,
                  .pool = kt_pool_start(&pool, session->threads),
                  .user = session};
    const bool staged = kt_try(trim_each, &job, error);
    kt_pool_stop(job.pool);
    if (!staged || !check_formats(session, error) || !kt_matches_check(session->matches, error) ||
        !kt_session_check_clashes(session, error)) {
        return false;
    }
    /* The last moment to stop: from here on, finishing is the quickest way to a sound state. */
    return !kt_system_interrupted() &&
           (!destination || session->command->simulate || destination->commit(session, error));
}

/* Tells of failures in the order of the inputs, and returns what they amount to. */
static kt_exit complain(const kt_session *session) {
    bool failed = false;
    bool changed = false;
    for (size_t i = 0; i < session->inputs.count; i++) {
        const kt_item *item = &session->items[i];
        if (item->cause && !item->skipped) {
            kt_complain("%s: %s", item->input->path, item->cause);
            failed = true;
        }
        changed |= item->changed;
    }
    if (failed) {
        return KT_EXIT_FAILED;
    }
    return changed && session->command->check ? KT_EXIT_DIFFERENT : KT_EXIT_DONE;
}

kt_exit kt_run_trim(const kt_command *command) {
    keytrim_error error;
    kt_session *session = kt_session_start(command, &error);
    if (!session) {
        return kt_give_up(&error);
    }
    const bool done = trim_all(session, &error);
    kt_staging_clear();
    kt_journal_close(&session->journal);
    kt_progress_clear(&session->progress);
    if (!done && kt_system_interrupted()) {
        kt_complain("interrupted");
        return KT_EXIT_FAILED;
    }
    if (!command->quiet) {
        kt_prefabs_complain(session->prefabs);
    }
    if (done && !command->quiet) {
        kt_advice_warn(session);
    }
    const kt_exit status = complain(session);
    return done && kt_session_tell(session, command->check ? "" : kt_advice_steps(session), &error)
               ? status
               : kt_give_up(&error);
}
