/* Replacing the inputs. The originals and the manifest are on disk before any file is replaced. */
#include <time.h>

#include "cli/request.h"

static bool open_journal(kt_session *session, keytrim_error *error) {
    kt_journal *journal = &session->journal;
    const kt_journal_use use = session->command->simulate ? KT_JOURNAL_READ : KT_JOURNAL_CREATE;
    if (!kt_journal_open(journal, use, error) || !kt_restore_recover(journal, error)) {
        return false;
    }
    kt_journal_expect(journal, session->inputs.count);
    session->lossy_results = kt_kept_table();
    return kt_journal_collect(journal, true, &session->lossy_results, error);
}

static bool prepare_in_place(kt_request *request, keytrim_error *error) {
    const char *real = request->item->input->real;
    if (!real) {
        return kt_fail(error, KEYTRIM_ERROR_IO, "only a regular file can be trimmed in place");
    }
    kt_naming_start(request, KT_PLACE_IN_PLACE, real);
    return kt_file_check_place(real, error);
}

static const kt_digest *input_digest(kt_request *request) {
    if (!*request->digest.text) {
        request->digest = kt_sha256(request->input->data, request->input->size);
    }
    return &request->digest;
}

static bool is_lossy_result(kt_request *request) {
    const kt_table *known = &request->session->lossy_results;
    return known->count && kt_table_get(known, input_digest(request)->text);
}

/* A journal may know of a lossy result that has no note of how much was spent on it. */
static bool would_spend_again(kt_request *request) {
    const char *code = NULL;
    for (size_t i = 0; (code = keytrim_result_warning_code(request->result, i)) != NULL; i++) {
        if (!strcmp(code, "already-spent")) {
            return false;
        }
    }
    return kt_command_is_lossy(request->command) && is_lossy_result(request);
}

/* ---- Staging */

/* Stages a change from `before` to `after`. Without the first, the file is new; without the second,
 * it stays. */
static bool stage_change(kt_request *request, kt_change_role role, const char *path,
                         const kt_contents *before, const kt_contents *after,
                         keytrim_error *error) {
    const kt_journal *journal = &request->session->journal;
    const char *below = kt_path_below(journal->project, path);
    kt_change change = {.role = role, .path = below ? below : path};
    kt_write write = {0};
    if (before) {
        change.before = before == request->input ? *input_digest(request)
                                                 : kt_sha256(before->data, before->size);
        kt_new_file copy =
            kt_journal_file(journal, kt_path_join(journal->objects, change.before.text), before);
        copy.mode |= 0600U;
        write.original = kt_stage(copy, error);
        if (!write.original) {
            return kt_fail_at(error, "its copy for undo");
        }
    }
    change.after = after ? kt_sha256(after->data, after->size) : change.before;
    write.file = after ? kt_stage(kt_journal_file(journal, path, after), error) : NULL;
    kt_add(&request->item->changes, change);
    kt_add(&request->item->writes, write);
    return !after || write.file;
}

static bool stage_buffer(kt_request *request, const keytrim_buffer *buffer, keytrim_error *error) {
    const kt_loaded *source = kt_request_buffer(request, buffer->input_path);
    assert(source);
    const char *from = kt_file_resolve(source->path, error);
    const char *to =
        from ? kt_file_resolve(kt_path_beside(request->item->input->real, buffer->path), error)
             : NULL;
    const kt_contents after = {buffer->data, buffer->size, .status = request->input->status};
    if (!to || !kt_file_check_place(to, error)) {
        return false;
    }
    if (!strcmp(from, to)) {
        return stage_change(request, KT_CHANGE_BUFFER, to, &source->contents, &after, error);
    }
    kt_item_warn(request->item, "buffer-moved",
                 kt_kept_text("its data is now in %s; %s stays, since other files may need it",
                              buffer->path, buffer->input_path));
    /* The buffer that is left behind may look useless, so undo keeps a copy of it too. */
    return stage_change(request, KT_CHANGE_BUFFER, to, NULL, &after, error) &&
           stage_change(request, KT_CHANGE_BUFFER, from, &source->contents, NULL, error);
}

static bool stage_in_place(kt_request *request, keytrim_error *error) {
    const keytrim_result *result = request->result;
    kt_item *item = request->item;
    if (would_spend_again(request)) {
        item->skipped = true;
        return kt_fail(
            error, KEYTRIM_ERROR_UNSUPPORTED,
            "already trimmed with a tolerance, and errors would add up: undo that run first");
    }
    if (!item->changed || request->command->simulate) {
        return true;
    }
    const keytrim_buffer *buffer = NULL;
    for (size_t i = 0; (buffer = keytrim_result_buffer(result, i)) != NULL; i++) {
        if (buffer->changed && !stage_buffer(request, buffer, error)) {
            return kt_fail_at(error, "%s", buffer->path);
        }
    }
    const kt_change_role role = keytrim_result_spent(result) || is_lossy_result(request)
                                    ? KT_CHANGE_LOSSY
                                    : KT_CHANGE_LOSSLESS;
    const kt_contents after = {keytrim_result_data(result), keytrim_result_size(result),
                               .status = request->input->status};
    item->output = item->input->path;
    return kt_request_plan_note(request, NULL, item->input->real, error) &&
           stage_change(request, role, item->input->real, request->input, &after, error);
}

/* ---- Committing */

static const char *command_line(const kt_texts *arguments) {
    enum { LONGEST = 400 };
    kt_buffer line = kt_kept_buffer();
    kt_buffer_text(&line, "keytrim");
    size_t told = 0;
    while (told < arguments->count && line.size <= LONGEST) {
        kt_buffer_format(&line, " %s", arguments->items[told++]);
    }
    kt_buffer_text(&line, told < arguments->count ? " ..." : "");
    return line.data;
}

static const char *time_stamp(void) {
    const struct tm *parts = gmtime(&(time_t){time(NULL)});
    char stamp[32];
    return kt_kept_part(stamp,
                        parts ? strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%SZ", parts) : 0);
}

/* Those of the files that have not failed. */
static kt_changes all_changes(const kt_session *session) {
    kt_changes changes = {0};
    for (size_t i = 0; i < session->inputs.count; i++) {
        for (size_t at = 0; at < session->items[i].changes.count; at++) {
            kt_add(&changes, session->items[i].changes.items[at]);
        }
    }
    return changes;
}

static bool store_originals(const kt_session *session, keytrim_error *error) {
    for (size_t i = 0; i < session->inputs.count; i++) {
        for (size_t w = 0; w < session->items[i].writes.count; w++) {
            kt_staged *original = session->items[i].writes.items[w].original;
            if (!kt_staged_move(original, error)) {
                return kt_fail_at(error, "%s", original->path);
            }
        }
    }
    return true;
}

/* Either all of the run is on record, or none of it. */
static bool record(kt_session *session, const kt_manifest *run, keytrim_error *error) {
    kt_journal *journal = &session->journal;
    const size_t earlier = journal->run_count;
    if (kt_journal_flush_staged(journal, error) && store_originals(session, error) &&
        kt_journal_record(journal, run, false, error) && kt_session_store_notes(session, error)) {
        return true;
    }
    kt_journal_forget(journal, earlier, journal->run_count, NULL);
    kt_journal_sweep(journal);
    return false;
}

/* An editor, or a keytrim with another journal, may have been at work meanwhile. */
static bool is_as_read(const kt_item *item, keytrim_error *error) {
    bool same = true;
    for (size_t i = 0; same && i < item->loaded.count; i++) {
        const kt_loaded *file = item->loaded.items[i];
        /* The rig or an added file may be an input too, and replaced by now. */
        same = file->source != KEYTRIM_SOURCE_INPUT ||
               kt_file_is_unchanged(file->path, &file->contents.status);
    }
    for (size_t i = 0; same && i < item->writes.count; i++) {
        const kt_write *write = &item->writes.items[i];
        same = write->original || kt_file_kind(write->file->path) == KT_KIND_MISSING;
    }
    return same || kt_fail(error, KEYTRIM_ERROR_IO,
                           "another program changed it meanwhile, so it was left alone");
}

/* Replaces one file and its buffers, or else fails the file and leaves them all as they were. */
static bool commit_item(kt_session *session, kt_item *item, keytrim_error *error) {
    keytrim_error cause;
    const bool unchanged = is_as_read(item, &cause);
    bool replaced = unchanged;
    for (size_t i = 0; replaced && i < item->writes.count; i++) {
        kt_staged *file = item->writes.items[i].file;
        replaced =
            !file || (kt_prepare_folder_of(file->path, &cause) && kt_staged_move(file, &cause));
    }
    if (unchanged && !replaced && !kt_restore_torn(&session->journal, item->changes, error)) {
        return kt_fail_at(error, "%s is half replaced until keytrim undo succeeds",
                          item->input->path);
    }
    return replaced || kt_session_take_back(session, item, &cause, error);
}

/* Takes the files that failed off the record. */
static bool amend(kt_session *session, kt_manifest run, keytrim_error *error) {
    kt_journal *journal = &session->journal;
    const size_t recorded = run.changes.count;
    run.changes = all_changes(session);
    if (run.changes.count == recorded) {
        return true;
    }
    const bool amended = run.changes.count ? kt_journal_record(journal, &run, true, error)
                                           : kt_journal_forget(journal, journal->run_count - 1,
                                                               journal->run_count, error);
    kt_journal_sweep(journal);
    return amended;
}

static bool commit_in_place(kt_session *session, keytrim_error *error) {
    const kt_manifest run = {time_stamp(), command_line(&session->command->arguments),
                             all_changes(session)};
    if (!run.changes.count || !record(session, &run, error)) {
        return !run.changes.count;
    }
    /* If this stops part way, what is staged stays, so that the next command mends that. */
    kt_staging_hold();
    for (size_t i = 0; i < session->inputs.count; i++) {
        kt_item *item = &session->items[i];
        if (item->writes.count && !commit_item(session, item, error)) {
            return kt_fail_at(error, "stopped part way, which keytrim undo can take back");
        }
    }
    kt_staging_let_go();
    return kt_flush_prepared(error) && amend(session, run, error);
}

const kt_destination kt_in_place = {open_journal, prepare_in_place, stage_in_place,
                                    commit_in_place};
