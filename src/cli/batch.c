/* What -o and --in-place share: planning writes, failing a file, and finding writes that clash. */
#include "cli/batch.h"

#include <string.h>

#include "cli/io/path.h"

bool kt_work_plan_writes(kt_work *work, size_t *buffer_count, keytrim_error *error) {
    kt_item *item = work->item;
    *buffer_count = 0;
    while (keytrim_result_buffer(work->result, *buffer_count)) {
        ++*buffer_count;
    }
    size_t clip_count = 0;
    while (keytrim_result_clip_file(work->result, clip_count)) {
        clip_count++;
    }
    /* In place, a buffer that moves to a new name takes two. */
    item->writes =
        kt_alloc_zeroed(&item->arena, 2 * *buffer_count + clip_count + 1, sizeof *item->writes);
    item->reads = kt_alloc(&item->arena, work->request.loaded_count, sizeof *item->reads);
    for (size_t i = 0; item->reads && i < work->request.loaded_count; i++) {
        const kt_loaded *file = work->request.loaded[i];
        item->reads[item->read_count++] = (kt_read){kt_copy_string(&item->arena, file->path),
                                                    file->source, file->contents.status};
    }
    return !item->arena.failed || kt_fail_memory(error);
}

bool kt_work_find_spent(const kt_work *work, keytrim_options *options, keytrim_error *error) {
    kt_digest digest;
    if (work->item->format != KEYTRIM_FORMAT_UNITY || !work->batch->spent.count) {
        return true;
    }
    if (!kt_spent_digest(work->contents->data, work->contents->size, &digest, error)) {
        return false;
    }
    options->spent = kt_table_get(&work->batch->spent, digest.text);
    return true;
}

bool kt_work_has_note(const kt_work *work) {
    return work->item->format == KEYTRIM_FORMAT_UNITY && keytrim_result_spent(work->result);
}

bool kt_work_plan_note(kt_work *work, const char *list, const char *path, keytrim_error *error) {
    kt_arena *arena = &work->item->arena;
    const char *note = keytrim_result_spent(work->result);
    kt_spent_edit *edit = &work->item->spent;
    *edit = (kt_spent_edit){.list = kt_copy_string(arena, list),
                            .clip = kt_copy_string(arena, path),
                            .note = kt_copy_string(arena, note)};
    if (!edit->list || !edit->clip || !edit->note) {
        return kt_fail_memory(error);
    }
    return (kt_file_check_place(list, error) || kt_fail_at(error, "%s", list)) &&
           kt_spent_digest(keytrim_result_data(work->result), keytrim_result_size(work->result),
                           &edit->digest, error);
}

bool kt_batch_store_notes(kt_batch *batch, keytrim_error *error) {
    kt_spent_edit *edits = kt_alloc(batch->arena, batch->inputs.count, sizeof *edits);
    size_t count = 0;
    for (size_t i = 0; edits && i < batch->inputs.count; i++) {
        edits[count] = batch->items[i].spent;
        count += edits[count].list && !batch->items[i].cause;
    }
    return edits ? kt_spent_apply(edits, count, error) : kt_fail_memory(error);
}

void kt_item_refuse(kt_item *item, const keytrim_error *error) {
    const char *cause = kt_copy_string(&item->arena, error->message);
    item->cause = cause ? cause : "out of memory";
    item->skipped |= error->status == KEYTRIM_ERROR_UNSUPPORTED && !item->input->named;
}

void kt_item_discard(kt_item *item) {
    for (size_t i = 0; i < item->write_count; i++) {
        kt_file_discard(&item->writes[i].staged);
        kt_file_discard(&item->writes[i].staged_original);
    }
    item->write_count = 0;
}

bool kt_batch_take_back(kt_batch *batch, kt_item *item, const keytrim_error *cause,
                        keytrim_error *error) {
    kt_item_refuse(item, cause);
    const keytrim_report_file file = {.index = (size_t)(item - batch->items),
                                      .input = item->input->path,
                                      .cause = item->cause,
                                      .skipped = item->skipped};
    return kt_session_add(&batch->session, file, error);
}

typedef struct clashes {
    kt_table read;    /* paths, by identity */
    kt_table written; /* what writes there, by path */
    keytrim_error *error;
} clashes;

static bool note_read(clashes *c, const char *path, const kt_file_status *status) {
    return status->kind != KT_KIND_FILE ||
           kt_table_put(&c->read, kt_identity_of(status).text, path) || kt_fail_memory(c->error);
}

static bool note_reads(clashes *c, const kt_item *item) {
    kt_file_status status = {0};
    if (!item->read_count && item->input->real) {
        kt_system_status(item->input->real, &status);
    }
    bool fine = note_read(c, item->input->path, &status);
    for (size_t i = 0; fine && i < item->read_count; i++) {
        fine = note_read(c, item->reads[i].path, &item->reads[i].status);
    }
    return fine;
}

/* `writer` is an input or an option. Its write may replace a file that was read only in place. */
static bool note_write(clashes *c, const char *path, const char *writer, bool in_place) {
    kt_file_status status;
    const char *read = !in_place && kt_system_status(path, &status) == 0
                           ? kt_table_get(&c->read, kt_identity_of(&status).text)
                           : NULL;
    if (read) {
        return kt_fail(c->error, KEYTRIM_ERROR_ARGUMENT,
                       "the output would overwrite the input %s: name another, or use --in-place, "
                       "which can be undone",
                       read);
    }
    const char *key = kt_system_ignores_case() ? kt_path_lower(c->written.arena, path) : path;
    const char *other = key ? kt_table_get(&c->written, key) : NULL;
    if (other) {
        return kt_fail(c->error, KEYTRIM_ERROR_ARGUMENT, "%s and %s would both be written to %s",
                       other, writer, path);
    }
    return kt_table_put(&c->written, key, writer) || kt_fail_memory(c->error);
}

static bool note_writes(clashes *c, const kt_item *item, bool in_place) {
    bool fine = true;
    for (size_t i = 0; fine && i < item->write_count; i++) {
        fine = !item->writes[i].staged ||
               note_write(c, item->writes[i].path, item->input->path, in_place);
    }
    return fine;
}

bool kt_batch_check_clashes(const kt_batch *batch, keytrim_error *error) {
    const kt_command *command = batch->command;
    const char *page = batch->session.report_path;
    if (command->simulate && !page) {
        return true;
    }
    kt_arena scratch = {0};
    clashes c = {.read.arena = &scratch, .written.arena = &scratch, .error = error};
    bool fine = note_read(&c, command->rig, &batch->session.rig.status);
    for (size_t i = 0; fine && i < batch->inputs.count; i++) {
        fine = note_reads(&c, &batch->items[i]);
    }
    for (size_t i = 0; fine && i < batch->inputs.count; i++) {
        fine = note_writes(&c, &batch->items[i], command->in_place);
    }
    fine = fine && (!page || note_write(&c, page, "--report", false));
    kt_arena_clear(&scratch);
    return fine;
}

bool kt_item_warn(kt_item *item, const char *code, const char *text, keytrim_error *error) {
    return (text && kt_texts_add(&item->arena, &item->warning_codes, code) &&
            kt_texts_add(&item->arena, &item->warnings, text)) ||
           kt_fail_memory(error);
}
