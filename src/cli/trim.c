/* Trimming files and folders. */
#include <string.h>

#include "base/job.h"
#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/io/path.h"
#include "cli/matches.h"

/* What opening a file costs, in bytes of work; it also keeps shares of empty files above 0. */
enum { FILE_OVERHEAD = 4096 };

typedef struct run {
    kt_batch batch;
    const kt_destination *destination;
    kt_matches matches;
} run;

static const kt_destination nowhere = {0};

/* ---- One file */

static bool keep_warnings(kt_item *item, const keytrim_result *result, keytrim_error *error) {
    const char *text = NULL;
    for (size_t i = 0; (text = keytrim_result_warning(result, i)) != NULL; i++) {
        if (!kt_item_warn(item, keytrim_result_warning_code(result, i),
                          kt_copy_string(&item->arena, text), error)) {
            return false;
        }
    }
    return true;
}

/* A file gets threads by its share of the work, so one large file among small ones gets them all.
 */
static uint32_t threads_for(const kt_work *work) {
    const double threads = work->batch->session.threads * work->request.share + 0.75;
    return threads < 1 ? 1 : (uint32_t)threads;
}

static bool trim(run *r, kt_work *work, keytrim_error *error) {
    const kt_command *command = r->batch.command;
    kt_item *item = work->item;
    const bool alone = r->batch.inputs.count == 1;
    /* In place, it is the file itself that must stay whole, and not a link to it. */
    const char *path =
        command->in_place && item->input->real ? item->input->real : item->input->path;
    work->contents = kt_request_read(&work->request, KEYTRIM_SOURCE_INPUT, path, error);
    if (!work->contents || !kt_request_configure(&work->request, item->input->path, error)) {
        return false;
    }
    item->format = keytrim_detect(work->contents->data, work->contents->size);
    item->rigged = work->request.project != NULL;
    /* Such names are used for much besides Unity's text, such as terrain and lighting data. */
    item->skipped = item->input->widened && item->format == KEYTRIM_FORMAT_UNKNOWN;
    if (alone && item->format != KEYTRIM_FORMAT_UNKNOWN &&
        !kt_session_check_formats(&r->batch.session, 1U << item->format, item->rigged, error)) {
        return false;
    }
    keytrim_options options = kt_request_options(&work->request, threads_for(work));
    options.allow_unmatched |= !alone;
    options.split_clips =
        command->split_clips ? kt_path_name(item->output ? item->output : item->input->path) : NULL;
    if (!kt_work_find_spent(work, &options, error) ||
        (r->destination->prepare && !r->destination->prepare(work, &options, error))) {
        return false;
    }
    const kt_trim_fn call = command->gltfpack ? kt_system_gltfpack() : keytrim_trim;
    if (call(work->contents->data, work->contents->size, &options, &work->result, error) !=
        KEYTRIM_OK) {
        *error = work->naming.error.status != KEYTRIM_OK ? work->naming.error : *error;
        *error = item->images.error.status != KEYTRIM_OK ? item->images.error : *error;
        return false;
    }
    item->changed = keytrim_result_summary(work->result)->changed;
    kt_advice_weigh(work, &options);
    kt_matches_note(&r->matches, work->result, (size_t)(item - r->batch.items), item->input->path);
    return !r->destination->stage || r->destination->stage(work, error);
}

static bool report(const kt_work *work, size_t index, keytrim_error *error) {
    kt_item *item = work->item;
    keytrim_report_file file = {
        .index = index, .input = item->input->path, .cause = item->cause, .skipped = item->skipped};
    kt_texts notes = {0};
    if (!item->cause) {
        if (!kt_request_notes(&work->request, keytrim_result_summary(work->result), &notes,
                              error)) {
            return false;
        }
        file.notes = notes.items;
        file.note_count = notes.count;
        const bool replaced = work->batch->command->in_place && item->write_count;
        file.result = work->result;
        file.output = replaced ? item->input->path : item->output;
        file.warnings = item->warnings.items;
        file.warning_codes = item->warning_codes.items;
        file.warning_count = item->warnings.count;
    }
    return kt_session_add(&work->batch->session, file, error) &&
           (item->cause || keep_warnings(item, work->result, error));
}

/* Fails only if the whole batch must stop. */
static bool trim_task(kt_job *job, void *context, size_t index) {
    run *r = context;
    kt_batch *batch = &r->batch;
    kt_item *item = &batch->items[index];
    kt_arena scratch = kt_job_scratch(job);
    kt_work work = {
        .batch = batch, .item = item, .naming = {.arena = &scratch, .sharing = &batch->sharing}};
    work.request =
        (kt_request){.session = &batch->session,
                     .arena = &scratch,
                     .share = ((double)item->input->size + FILE_OVERHEAD) / batch->total_size,
                     .copies = batch->command->in_place,
                     .naming = &work.naming,
                     .images = item->images.images ? &item->images : NULL};
    keytrim_error cause;
    if (!item->cause && !trim(r, &work, &cause)) {
        kt_item_refuse(item, &cause);
        kt_item_discard(item);
    }
    const bool fine = kt_system_interrupted()
                          ? kt_fail(job->error, KEYTRIM_ERROR_CANCELLED, "interrupted")
                          : report(&work, index, job->error);
    if (work.result != item->streamed) {
        keytrim_result_free(work.result);
    }
    kt_request_end(&work.request);
    kt_arena_clear(&scratch);
    return fine;
}

/* ---- All files */

static bool make_items(kt_batch *batch, keytrim_error *error) {
    batch->items = kt_alloc(batch->arena, batch->inputs.count, sizeof *batch->items);
    if (!batch->items) {
        return kt_fail_memory(error);
    }
    for (size_t i = 0; i < batch->inputs.count; i++) {
        const kt_input *input = &batch->inputs.items[i];
        batch->items[i] =
            (kt_item){.input = input, .cause = input->cause, .skipped = input->skipped};
        batch->total_size += (double)input->size + FILE_OVERHEAD;
    }
    return true;
}

/* A file that failed or was skipped may be the one that an option was meant for, and then its own
 * cause says more. */
static bool check_formats(const kt_batch *batch, keytrim_error *error) {
    uint32_t formats = 0;
    bool rigged = false;
    for (size_t i = 0; i < batch->inputs.count; i++) {
        const kt_item *item = &batch->items[i];
        const bool unknown = item->format == KEYTRIM_FORMAT_UNKNOWN;
        if (item->cause && !item->skipped && (unknown || batch->inputs.count == 1)) {
            return true;
        }
        const bool binary = unknown && kt_path_extension(item->input->path) == KT_EXTENSION_UNITY;
        formats |= binary ? 1U << KEYTRIM_FORMAT_UNITY : (uint32_t)!unknown << item->format;
        rigged |= binary || item->rigged;
    }
    return kt_session_check_formats(&batch->session, formats, rigged, error);
}

static bool run_tasks(run *r, keytrim_error *error) {
    kt_pool pool;
    kt_job job = {.arena = r->batch.arena,
                  .error = error,
                  .pool = kt_pool_start(&pool, r->batch.session.threads)};
    const bool done = kt_job_run(&job, r->batch.inputs.count, trim_task, r);
    kt_pool_stop(job.pool);
    return done;
}

static bool trim_all(run *r, keytrim_error *error) {
    kt_batch *batch = &r->batch;
    const kt_destination *destination = r->destination;
    if (!(kt_matches_start(&r->matches, &batch->command->options) || kt_fail_memory(error)) ||
        !kt_spent_load(&batch->inputs, &batch->spent, error) ||
        (destination->open && !destination->open(batch, error)) || !run_tasks(r, error) ||
        !check_formats(batch, error) || !kt_matches_check(&r->matches, error) ||
        !kt_batch_check_clashes(batch, error)) {
        return false;
    }
    /* The last moment to stop: from here on, finishing is the quickest way to a sound state. */
    return !kt_system_interrupted() &&
           (batch->command->simulate || destination->commit(batch, error));
}

/* Tells of failures in the order of the inputs, and returns what they amount to. */
static kt_exit complain(const kt_batch *batch) {
    bool failed = false;
    bool changed = false;
    for (size_t i = 0; i < batch->inputs.count; i++) {
        const kt_item *item = &batch->items[i];
        if (item->cause && !item->skipped) {
            kt_complain("%s: %s", item->input->path, item->cause);
            failed = true;
        }
        changed |= item->changed;
    }
    if (failed) {
        return KT_EXIT_FAILED;
    }
    return changed && batch->command->check ? KT_EXIT_DIFFERENT : KT_EXIT_DONE;
}

static bool tell_next_steps(const kt_batch *batch, keytrim_error *error) {
    const kt_command *command = batch->command;
    kt_buffer text = {.arena = batch->arena};
    if (!command->quiet && !command->json && !command->check) {
        kt_advice_steps(&text, batch);
    }
    return text.failed ? kt_fail_memory(error)
                       : !text.size || kt_print(batch->session.stream, text.data, error);
}

static kt_exit trim_and_tell(run *r, keytrim_error *error) {
    kt_batch *batch = &r->batch;
    const bool done = trim_all(r, error);
    for (size_t i = 0; i < batch->inputs.count; i++) {
        kt_item_discard(&batch->items[i]);
    }
    if (r->destination->close) {
        r->destination->close(batch);
    }
    kt_progress_clear(&batch->session.progress);
    if (!done && kt_system_interrupted()) {
        kt_complain("interrupted");
        return KT_EXIT_FAILED;
    }
    if (!batch->command->quiet) {
        kt_prefabs_complain(&batch->session.prefabs);
    }
    if (done && !batch->command->quiet) {
        kt_advice_warn(batch);
    }
    const kt_exit status = complain(batch);
    const bool told = done && kt_session_print(&batch->session, error) &&
                      tell_next_steps(batch, error) &&
                      kt_session_write_page(&batch->session, error);
    return told ? status : kt_give_up(error);
}

static const kt_destination *destination_of(const kt_command *command) {
    if (command->in_place) {
        return &kt_in_place;
    }
    return command->simulate ? &nowhere : &kt_output;
}

kt_exit kt_run_trim(kt_arena *arena, const kt_command *command) {
    run r = {.batch = {.command = command, .arena = arena, .spent.arena = arena},
             .destination = destination_of(command)};
    kt_batch *batch = &r.batch;
    keytrim_error error;
    if (!kt_inputs_gather(arena, command, &batch->inputs, &error) || !make_items(batch, &error)) {
        return kt_give_up(&error);
    }
    kt_sharing_start(&batch->sharing, &batch->inputs);
    const kt_exit status = kt_session_start(&batch->session, arena, command, batch->inputs.count,
                                            &batch->inputs.places, &error)
                               ? trim_and_tell(&r, &error)
                               : kt_give_up(&error);
    kt_session_end(&batch->session);
    kt_sharing_end(&batch->sharing);
    kt_matches_end(&r.matches);
    for (size_t i = 0; i < batch->inputs.count; i++) {
        keytrim_result_free(batch->items[i].streamed);
        kt_arena_clear(&batch->items[i].arena);
    }
    return status;
}
