/* Replacing the inputs. The originals and the manifest are on disk before any file is replaced. */
#include <string.h>
#include <time.h>

#include "cli/batch.h"
#include "cli/io/path.h"
#include "cli/restore.h"

static bool open_journal(kt_batch *batch, keytrim_error *error) {
    const kt_journal_use use = batch->command->simulate ? KT_JOURNAL_READ : KT_JOURNAL_CREATE;
    batch->lossy_results.arena = batch->arena;
    if (!kt_journal_open(&batch->journal, batch->arena, use, error)) {
        return false;
    }
    batch->flushes_each = kt_journal_flushes_each(&batch->journal, batch->inputs.count);
    return kt_restore_recover(&batch->journal, error) &&
           kt_journal_find_lossy(&batch->journal, &batch->lossy_results, error);
}

static const kt_digest *input_digest(kt_work *work) {
    if (!*work->digest.text) {
        work->digest = kt_sha256(work->contents->data, work->contents->size);
    }
    return &work->digest;
}

static bool is_lossy_result(kt_work *work) {
    const kt_table *known = &work->batch->lossy_results;
    return known->count && kt_table_get(known, input_digest(work)->text);
}

/* A journal may know of a lossy result that has no note of how much was spent on it. */
static bool would_spend_again(kt_work *work) {
    const char *code = NULL;
    for (size_t i = 0; (code = keytrim_result_warning_code(work->result, i)) != NULL; i++) {
        if (!strcmp(code, "already-spent")) {
            return false;
        }
    }
    return kt_command_is_lossy(work->request.command) && is_lossy_result(work);
}

static bool prepare_in_place(kt_work *work, keytrim_options *options, keytrim_error *error) {
    const char *real = work->item->input->real;
    (void)options;
    if (!real) {
        return kt_fail(error, KEYTRIM_ERROR_IO, "only a regular file can be trimmed in place");
    }
    if (!kt_file_check_place(real, error)) {
        return false;
    }
    work->naming.placement = KT_PLACE_IN_PLACE;
    work->naming.input = work->naming.output = real;
    return true;
}

/* ---- Staging */

typedef struct bytes {
    const void *data;
    size_t size;
} bytes;

static const char *stage_bytes(kt_work *work, bytes content, uint32_t mode, const char *replaces,
                               keytrim_error *error) {
    const kt_new_file file = {.data = content.data,
                              .size = content.size,
                              .mode = mode & 0666U,
                              .replaces = replaces,
                              .flush = work->batch->flushes_each};
    return kt_file_stage(&work->item->arena, work->batch->journal.staging, &file, error);
}

/* Stages a change from `before` to `after`. Without the first, the file is new; without the second,
 * it stays. */
static bool stage_change(kt_work *work, kt_change_role role, const char *path,
                         const kt_contents *before, const bytes *after, keytrim_error *error) {
    kt_item *item = work->item;
    kt_write *write = &item->writes[item->write_count++];
    write->path = kt_copy_string(&item->arena, path);
    if (!write->path) {
        return kt_fail_memory(error);
    }
    kt_change *change = &write->change;
    change->role = role;
    change->path = kt_journal_shorten(&work->batch->journal, write->path);
    if (before) {
        change->before =
            role != KT_CHANGE_BUFFER ? *input_digest(work) : kt_sha256(before->data, before->size);
        write->staged_original = stage_bytes(work, (bytes){before->data, before->size},
                                             before->status.mode | 0600U, NULL, error);
        if (!write->staged_original) {
            return kt_fail_at(error, "its copy for undo");
        }
    }
    change->after = after ? kt_sha256(after->data, after->size) : change->before;
    if (after) {
        write->staged = stage_bytes(work, *after, item->reads[0].status.mode, path, error);
    }
    return !after || write->staged;
}

static bool warn_of_move(kt_item *item, const keytrim_buffer *buffer, keytrim_error *error) {
    kt_buffer text = {.arena = &item->arena};
    kt_buffer_format(&text, "its data is now in %s; %s stays, since other files may need it",
                     buffer->path, buffer->input_path);
    return kt_item_warn(item, "buffer-moved", text.failed ? NULL : text.data, error);
}

static bool stage_buffer(kt_work *work, const keytrim_buffer *buffer, keytrim_error *error) {
    const kt_loaded *source = kt_request_buffer(&work->request, buffer->input_path);
    if (!source) {
        return kt_fail_memory(error);
    }
    const char *from = kt_file_resolve(work->request.arena, source->path, error);
    const char *to = from ? kt_naming_place(&work->naming, buffer->path, error) : NULL;
    const bytes after = {buffer->data, buffer->size};
    if (!to || !kt_file_check_place(to, error)) {
        return false;
    }
    if (!strcmp(from, to)) {
        return stage_change(work, KT_CHANGE_BUFFER, to, &source->contents, &after, error);
    }
    /* The buffer that is left behind may look useless, so undo keeps a copy of it too. */
    return stage_change(work, KT_CHANGE_BUFFER, to, NULL, &after, error) &&
           stage_change(work, KT_CHANGE_BUFFER, from, &source->contents, NULL, error) &&
           warn_of_move(work->item, buffer, error);
}

static bool stage_in_place(kt_work *work, keytrim_error *error) {
    const keytrim_summary *summary = keytrim_result_summary(work->result);
    size_t count = 0;
    if (would_spend_again(work)) {
        work->item->skipped = true;
        return kt_fail(
            error, KEYTRIM_ERROR_UNSUPPORTED,
            "already trimmed with a tolerance, and errors would add up: undo that run first");
    }
    if (!summary->changed || work->batch->command->simulate) {
        return true;
    }
    if (!kt_work_plan_writes(work, &count, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const keytrim_buffer *buffer = keytrim_result_buffer(work->result, i);
        if (buffer->changed && !stage_buffer(work, buffer, error)) {
            return kt_fail_at(error, "%s", buffer->path);
        }
    }
    const kt_change_role role = keytrim_result_spent(work->result) || is_lossy_result(work)
                                    ? KT_CHANGE_LOSSY
                                    : KT_CHANGE_LOSSLESS;
    const bytes after = {keytrim_result_data(work->result), keytrim_result_size(work->result)};
    const char *real = work->item->input->real;
    return (!kt_work_has_note(work) ||
            kt_work_plan_note(work, kt_spent_list_for(work->request.arena, real), real, error)) &&
           stage_change(work, role, real, work->contents, &after, error);
}

/* ---- Committing */

static bool store_originals(kt_batch *batch, keytrim_error *error) {
    for (size_t i = 0; i < batch->inputs.count; i++) {
        kt_item *item = &batch->items[i];
        for (size_t w = 0; w < item->write_count; w++) {
            kt_write *write = &item->writes[w];
            const char *object =
                kt_path_join(&item->arena, batch->journal.objects, write->change.before.text);
            if (!object) {
                return kt_fail_memory(error);
            }
            if (write->staged_original && !kt_file_move(write->staged_original, object, error)) {
                return kt_fail_at(error, "%s", object);
            }
            write->staged_original = NULL;
        }
    }
    return true;
}

static bool start_manifest(kt_batch *batch, kt_manifest *run, keytrim_error *error) {
    enum { LONGEST_COMMAND = 400 };
    const kt_texts *arguments = &batch->command->arguments;
    kt_buffer command = {.arena = batch->arena};
    kt_buffer_text(&command, "keytrim");
    for (size_t i = 0; i < arguments->count; i++) {
        if (command.size > LONGEST_COMMAND) {
            kt_buffer_text(&command, " ...");
            break;
        }
        kt_buffer_format(&command, " %s", arguments->items[i]);
    }
    const time_t now = time(NULL);
    const struct tm *parts = gmtime(&now);
    char stamp[32];
    const size_t length = parts ? strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", parts) : 0;
    size_t most = 0;
    for (size_t i = 0; i < batch->inputs.count; i++) {
        most += batch->items[i].write_count;
    }
    *run = (kt_manifest){.time = kt_copy_text(batch->arena, stamp, length),
                         .command = command.data,
                         .changes = kt_alloc(batch->arena, most, sizeof *run->changes)};
    return (run->time && run->changes && !command.failed) || kt_fail_memory(error);
}

/* Lists the changes of the files that have not failed. */
static void list_changes(const kt_batch *batch, kt_manifest *run) {
    run->count = 0;
    for (size_t i = 0; i < batch->inputs.count; i++) {
        const kt_item *item = &batch->items[i];
        for (size_t w = 0; !item->cause && w < item->write_count; w++) {
            run->changes[run->count++] = item->writes[w].change;
        }
    }
}

/* An editor, or a keytrim with another journal, may have been at work meanwhile. */
static bool is_as_read(const kt_item *item, keytrim_error *error) {
    bool same = true;
    for (size_t i = 0; same && i < item->read_count; i++) {
        /* The rig or an added file may be an input too, and replaced by now. */
        same = item->reads[i].source != KEYTRIM_SOURCE_INPUT ||
               kt_file_is_unchanged(item->reads[i].path, &item->reads[i].status);
    }
    for (size_t i = 0; same && i < item->write_count; i++) {
        const kt_write *write = &item->writes[i];
        same = *write->change.before.text || kt_file_kind(write->path) == KT_KIND_MISSING;
    }
    return same || kt_fail(error, KEYTRIM_ERROR_IO,
                           "another program changed it meanwhile, so it was left alone");
}

static bool replace(kt_item *item, kt_folders *touched, keytrim_error *error) {
    for (size_t i = 0; i < item->write_count; i++) {
        kt_write *write = &item->writes[i];
        if (write->staged &&
            !(kt_folders_make(touched, kt_path_folder(&item->arena, write->path), error) &&
              kt_file_move(write->staged, write->path, error))) {
            return false;
        }
        write->staged = NULL;
    }
    return true;
}

/* Replaces one file and its buffers, or else fails the file and leaves them all as they were. */
static bool commit_item(kt_batch *batch, kt_item *item, const kt_manifest *model,
                        kt_folders *touched, keytrim_error *error) {
    keytrim_error cause;
    const bool unchanged = is_as_read(item, &cause);
    if (unchanged && replace(item, touched, &cause)) {
        return true;
    }
    if (unchanged && !kt_restore_torn(&batch->journal, model, error)) {
        /* What is staged stays, so that the next command tries again. */
        item->write_count = 0;
        return kt_fail_at(error, "%s is half replaced until keytrim undo succeeds",
                          item->input->path);
    }
    return kt_batch_take_back(batch, item, &cause, error);
}

/* Takes the files that failed off the record. */
static bool amend(kt_batch *batch, kt_manifest *run, keytrim_error *error) {
    kt_journal *journal = &batch->journal;
    const size_t recorded = run->count;
    list_changes(batch, run);
    if (run->count == recorded) {
        return true;
    }
    const bool amended = run->count ? kt_journal_record(journal, run, true, error)
                                    : kt_journal_forget(journal, journal->run_count - 1, 1, error);
    kt_journal_sweep(journal);
    return amended;
}

/* Either all of the run is on record, or none of it. */
static bool record(kt_batch *batch, const kt_manifest *run, keytrim_error *error) {
    kt_journal *journal = &batch->journal;
    const size_t earlier = journal->run_count;
    if ((batch->flushes_each || kt_journal_flush_staged(journal, error)) &&
        store_originals(batch, error) && kt_journal_record(journal, run, false, error) &&
        kt_batch_store_notes(batch, error)) {
        return true;
    }
    kt_journal_forget(journal, earlier, journal->run_count - earlier, NULL);
    kt_journal_sweep(journal);
    return false;
}

static bool commit_in_place(kt_batch *batch, keytrim_error *error) {
    kt_manifest run;
    if (!start_manifest(batch, &run, error)) {
        return false;
    }
    list_changes(batch, &run);
    if (!run.count || !record(batch, &run, error)) {
        return !run.count;
    }
    kt_folders touched = kt_folders_start(batch->arena);
    kt_manifest model = {.changes = run.changes};
    for (size_t i = 0; i < batch->inputs.count; i++) {
        kt_item *item = &batch->items[i];
        model.changes += model.count;
        model.count = item->write_count;
        if (model.count && !commit_item(batch, item, &model, &touched, error)) {
            return kt_fail_at(error, "stopped part way, which keytrim undo can take back");
        }
    }
    return kt_folders_flush(&touched, error) && amend(batch, &run, error);
}

static void close_journal(kt_batch *batch) {
    kt_journal_close(&batch->journal);
}

const kt_destination kt_in_place = {open_journal, prepare_in_place, stage_in_place, commit_in_place,
                                    close_journal};
