/* Writing under -o: to a file, to a folder that mirrors the inputs, or to a stream. */
#include <string.h>

#include "cli/batch.h"
#include "cli/io/path.h"

static bool check_file_output(kt_batch *batch, keytrim_error *error) {
    const char *output = batch->command->output;
    const kt_input *input = batch->items[0].input;
    const char *real = kt_file_resolve(batch->arena, output, error);
    if (real && input->real && !strcmp(real, input->real)) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT,
                       "-o %s is the input itself: use --in-place, which can be undone", output);
    }
    if (!real || !kt_file_check_place(real, error)) {
        return kt_fail_at(error, "-o %s", output);
    }
    const char *user = NULL;
    if (kt_file_kind(real) == KT_KIND_FILE && !kt_path_is_animation(real) &&
        !kt_sharing_user(&batch->sharing, real, kt_path_folder(batch->arena, real), &user)) {
        return kt_fail_memory(error);
    }
    return !user || kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "-o %s: %s needs that file", output,
                            *user ? user : "more than one model");
}

static bool check_folder_output(const kt_batch *batch, kt_kind kind, keytrim_error *error) {
    const char *output = batch->command->output;
    const bool named_as_file = kind == KT_KIND_MISSING && kt_path_is_animation(output);
    if (named_as_file || (kind != KT_KIND_MISSING && kind != KT_KIND_FOLDER)) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT,
                       "-o %s: a folder or several files need a folder to go to", output);
    }
    for (size_t i = 0; i < batch->inputs.count; i++) {
        const kt_input *input = &batch->inputs.items[i];
        if (!input->real && !input->cause) {
            return kt_fail(error, KEYTRIM_ERROR_ARGUMENT,
                           "%s has no name to give its output: -o needs a file", input->path);
        }
    }
    return true;
}

static bool start_images(kt_batch *batch, keytrim_error *error) {
    const char *output = batch->command->output;
    batch->images =
        (kt_images){.sharing = &batch->sharing,
                    .folders = &batch->folders,
                    .root = batch->to_folder ? output : kt_path_folder(batch->arena, output),
                    .confine = batch->session.confine};
    kt_images_start(&batch->images);
    for (size_t i = 0; i < batch->inputs.count; i++) {
        kt_item *item = &batch->items[i];
        item->images = (kt_image_set){.images = &batch->images,
                                      .arena = &item->arena,
                                      .input = item->input->path,
                                      .output = item->output,
                                      .relative = batch->to_folder ? item->input->relative
                                                                   : kt_path_name(output)};
    }
    return batch->images.root || kt_fail_memory(error);
}

static bool open_output(kt_batch *batch, keytrim_error *error) {
    const char *output = batch->command->output;
    const kt_kind kind = strcmp(output, "-") != 0 ? kt_file_kind(output) : KT_KIND_STREAM;
    batch->to_folder = batch->inputs.has_folder || batch->inputs.root_count > 1 ||
                       kind == KT_KIND_FOLDER || kt_ends_with(output, "/");
    batch->to_stream = kind == KT_KIND_STREAM;
    batch->folders = kt_folders_start(&batch->folders_arena);
    kt_mutex_start(&batch->folders_mutex);
    for (size_t i = 0; i < batch->inputs.count; i++) {
        kt_item *item = &batch->items[i];
        item->output =
            batch->to_folder ? kt_path_join(batch->arena, output, item->input->relative) : output;
        if (!item->output) {
            return kt_fail_memory(error);
        }
    }
    if (batch->to_stream && (batch->command->copy_images || batch->command->split_clips)) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT,
                       "%s cannot write to a stream: -o needs a file or a folder",
                       batch->command->copy_images ? "--copy-images" : "--split-clips");
    }
    if (batch->command->copy_images && !start_images(batch, error)) {
        return false;
    }
    if (batch->to_folder) {
        return check_folder_output(batch, kind, error);
    }
    return batch->to_stream || batch->items[0].input->cause || check_file_output(batch, error);
}

/* Tells the library the way back to the images. */
static bool find_way_back(kt_work *work, keytrim_options *options, keytrim_error *error) {
    kt_arena *arena = work->request.arena;
    kt_item *item = work->item;
    const char *from = kt_file_resolve(arena, kt_path_folder(arena, item->output), error);
    if (!from) {
        return kt_fail_at(error, "%s", item->output);
    }
    const char *to = kt_file_resolve(arena, kt_path_folder(arena, item->input->path), error);
    const char *way = kt_path_between(arena, from, to);
    if (!way) {
        return to && kt_fail_memory(error);
    }
    if (!kt_path_root_length(way)) {
        options->input_folder = *way ? way : NULL;
        return true;
    }
    return item->format == KEYTRIM_FORMAT_GLB ||
           kt_item_warn(item, "images-elsewhere",
                        "the output is on another drive, so copy any image files beside it", error);
}

static bool warn_of_container(kt_item *item, keytrim_error *error) {
    const bool binary = item->format == KEYTRIM_FORMAT_GLB;
    const char *other = binary ? ".gltf" : ".glb";
    const bool misnamed =
        kt_ends_with(item->output, other) && !kt_ends_with(item->input->path, other);
    return !misnamed || kt_item_warn(item, "output-misnamed",
                                     binary ? "the output is binary like the input, so name it .glb"
                                            : "the output is JSON like the input, so name it .gltf",
                                     error);
}

static bool prepare_output(kt_work *work, keytrim_options *options, keytrim_error *error) {
    const kt_batch *batch = work->batch;
    kt_item *item = work->item;
    if (batch->to_stream || item->format == KEYTRIM_FORMAT_UNITY) {
        return true;
    }
    const bool mirrored = batch->inputs.root_count == 1 &&
                          !strcmp(kt_path_name(item->input->path), kt_path_name(item->output));
    work->naming.placement = mirrored ? KT_PLACE_MIRRORED : KT_PLACE_APART;
    work->naming.input = item->input->path;
    work->naming.output = item->output;
    return warn_of_container(item, error) && (!item->input->real || batch->command->copy_images ||
                                              find_way_back(work, options, error));
}

static bool stage_file(kt_work *work, const char *path, const void *data, size_t size,
                       keytrim_error *error) {
    kt_batch *batch = work->batch;
    kt_item *item = work->item;
    kt_write *write = &item->writes[item->write_count++];
    write->path = kt_copy_string(&item->arena, path);
    const char *folder = kt_path_folder(work->request.arena, write->path);
    kt_mutex_lock(&batch->folders_mutex);
    const bool has_folder = kt_folders_make(&batch->folders, folder, error);
    kt_mutex_unlock(&batch->folders_mutex);
    if (!has_folder || !kt_file_check_place(path, error)) {
        /* It is the output that is read-only, so this is no file to skip. */
        error->status = KEYTRIM_ERROR_IO;
        return false;
    }
    /* As with a copy, the output is no more readable than the input. */
    const kt_file_status *input = &work->contents->status;
    const uint32_t readers = input->kind == KT_KIND_FILE ? input->mode & 0444U : 0444U;
    const kt_new_file file = {
        .data = data, .size = size, .mode = 0600U | readers | readers >> 1, .replaces = path};
    write->staged = kt_file_stage(&item->arena, folder, &file, error);
    return write->staged != NULL;
}

/* A buffer or a clip takes its place before its model, so the file that it replaces may have to
 * come back. */
static bool stage_way_back(kt_work *work, keytrim_error *error) {
    kt_item *item = work->item;
    kt_write *write = &item->writes[item->write_count - 1];
    kt_arena *arena = work->request.arena;
    kt_contents old;
    if (kt_file_kind(write->path) == KT_KIND_MISSING) {
        return true;
    }
    if (!kt_file_read(arena, write->path, KT_READ_MAPPED, &old, error)) {
        return false;
    }
    const kt_new_file copy = {
        .data = old.data, .size = old.size, .mode = 0600, .replaces = write->path};
    write->staged_original =
        kt_file_stage(&item->arena, kt_path_folder(arena, write->path), &copy, error);
    kt_contents_release(arena, &old);
    return write->staged_original != NULL;
}

static bool stage_beside(kt_work *work, const char *name, const void *data, size_t size,
                         keytrim_error *error) {
    kt_arena *arena = work->request.arena;
    const char *path = kt_file_resolve(
        arena, kt_path_join(arena, kt_path_folder(arena, work->item->output), name), error);
    return (path && stage_file(work, path, data, size, error) && stage_way_back(work, error)) ||
           kt_fail_at(error, "%s", path ? path : name);
}

static bool hold_for_stream(kt_work *work, size_t buffer_count, keytrim_error *error) {
    const char *output = work->item->output;
    if (work->item->format == KEYTRIM_FORMAT_GLB && !strcmp(output, "-") &&
        kt_system_terminal(KT_STDOUT).present) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT,
                       "a binary file would garble the terminal: redirect standard output");
    }
    if (buffer_count && strcmp(output, "/dev/null") != 0 && strcmp(output, "NUL") != 0) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT,
                       "its external buffers cannot go to a stream: -o needs a file");
    }
    work->item->streamed = work->result;
    return true;
}

/* The list lies at the top of the output, so that it travels with that. */
static bool plan_note(kt_work *work, const char *path, keytrim_error *error) {
    kt_arena *arena = work->request.arena;
    const char *top = work->batch->to_folder
                          ? kt_file_resolve(arena, work->batch->command->output, error)
                          : kt_path_folder(arena, path);
    return kt_work_plan_note(work, kt_spent_list_in(arena, top), path, error);
}

static bool stage_output(kt_work *work, keytrim_error *error) {
    size_t count = 0;
    if (!kt_work_plan_writes(work, &count, error)) {
        return false;
    }
    if (work->batch->to_stream) {
        return hold_for_stream(work, count, error);
    }
    kt_mutex_lock(&work->batch->folders_mutex);
    const bool has_images = kt_images_stage(&work->item->images, error);
    kt_mutex_unlock(&work->batch->folders_mutex);
    if (!has_images) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        const keytrim_buffer *buffer = keytrim_result_buffer(work->result, i);
        if (!stage_beside(work, buffer->path, buffer->data, buffer->size, error)) {
            return false;
        }
    }
    const keytrim_clip_file *clip = NULL;
    for (size_t i = 0; (clip = keytrim_result_clip_file(work->result, i)) != NULL; i++) {
        if (!stage_beside(work, clip->name, clip->data, clip->size, error)) {
            return false;
        }
    }
    const char *path = kt_file_resolve(work->request.arena, work->item->output, error);
    if (!path || !stage_file(work, path, keytrim_result_data(work->result),
                             keytrim_result_size(work->result), error)) {
        return kt_fail_at(error, "%s", work->item->output);
    }
    return !kt_work_has_note(work) || plan_note(work, path, error);
}

static void take_back(kt_write *write) {
    if (!write->staged_original) {
        kt_system_remove(write->path);
    } else if (!kt_file_move(write->staged_original, write->path, NULL)) {
        kt_complain("%s: cannot put back what was there, which is kept as %s", write->path,
                    write->staged_original);
    }
    write->staged_original = NULL;
}

static bool commit_item(kt_item *item, keytrim_error *error) {
    if (item->streamed) {
        return kt_stream_write(item->output, keytrim_result_data(item->streamed),
                               keytrim_result_size(item->streamed), error) ||
               kt_fail_at(error, "%s", item->output);
    }
    if (!item->cause && !kt_images_commit(&item->images, error)) {
        return false;
    }
    for (size_t i = 0; i < item->write_count; i++) {
        kt_write *write = &item->writes[i];
        if (!kt_file_move(write->staged, write->path, error)) {
            /* The buffers that went before are of no use alone. */
            while (i--) {
                take_back(&item->writes[i]);
            }
            return kt_fail_at(error, "%s", write->path);
        }
        write->staged = NULL;
    }
    return true;
}

static bool commit_output(kt_batch *batch, keytrim_error *error) {
    bool fine = kt_batch_store_notes(batch, error);
    for (size_t i = 0; fine && i < batch->inputs.count; i++) {
        keytrim_error cause;
        fine = commit_item(&batch->items[i], &cause) ||
               kt_batch_take_back(batch, &batch->items[i], &cause, error);
    }
    return fine;
}

static void close_output(kt_batch *batch) {
    kt_images_end(&batch->images);
    kt_folders_prune(&batch->folders);
    kt_arena_clear(&batch->folders_arena);
}

const kt_destination kt_output = {open_output, prepare_output, stage_output, commit_output,
                                  close_output};
