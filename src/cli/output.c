/* Writing under -o: to a file, to a folder that mirrors the inputs, or to a stream. */
#include "cli/request.h"

static bool check_file_output(const kt_session *session, keytrim_error *error) {
    const char *output = session->command->output;
    const kt_input *input = session->items[0].input;
    const char *real = kt_file_resolve(output, error);
    if (real && input->real && !strcmp(real, input->real)) {
        return kt_fail_usage(
            error, "-o %s is the input itself: use --in-place, which can be undone", output);
    }
    if (!real || !kt_file_check_place(real, error)) {
        return kt_fail_at(error, "-o %s", output);
    }
    const char *user = !kt_path_is_animation(real) && kt_file_kind(real) == KT_KIND_FILE
                           ? kt_sharing_user(session->sharing, real, kt_path_folder(real))
                           : NULL;
    return !user || kt_fail_usage(error, "-o %s: %s needs that file", output,
                                  *user ? user : "more than one model");
}

static bool check_folder_output(const kt_session *session, kt_kind kind, keytrim_error *error) {
    const char *output = session->command->output;
    if (kind == KT_KIND_MISSING ? kt_path_is_animation(output) : kind != KT_KIND_FOLDER) {
        return kt_fail_usage(error, "-o %s: a folder or several files need a folder to go to",
                             output);
    }
    for (size_t i = 0; i < session->inputs.count; i++) {
        const kt_input *input = &session->inputs.items[i];
        if (!input->real && !input->cause) {
            return kt_fail_usage(error, "%s has no name to give its output: -o needs a file",
                                 input->path);
        }
    }
    return true;
}

static bool open_output(kt_session *session, keytrim_error *error) {
    const kt_command *command = session->command;
    const char *output = command->output;
    const kt_kind kind = strcmp(output, "-") != 0 ? kt_file_kind(output) : KT_KIND_STREAM;
    session->to_folder = session->inputs.has_folder || session->inputs.root_count > 1 ||
                         kind == KT_KIND_FOLDER || kt_ends_with(output, "/");
    session->to_stream = kind == KT_KIND_STREAM;
    for (size_t i = 0; i < session->inputs.count; i++) {
        kt_item *item = &session->items[i];
        item->output = session->to_folder ? kt_path_join(output, item->input->relative) : output;
    }
    if (session->to_stream && (command->copy_images || command->split_clips)) {
        return kt_fail_usage(error, "%s cannot write to a stream: -o needs a file or a folder",
                             command->copy_images ? "--copy-images" : "--split-clips");
    }
    if (command->copy_images) {
        kt_images_start(session);
    }
    if (session->to_folder) {
        session->top = kt_file_resolve(output, NULL);
        return check_folder_output(session, kind, error);
    }
    return session->to_stream || session->items[0].cause || check_file_output(session, error);
}

/* Tells the library the way back to the images. */
static bool find_way_back(kt_request *request, keytrim_error *error) {
    kt_item *item = request->item;
    const char *from = kt_file_folder(item->output, error);
    if (!from) {
        return kt_fail_at(error, "%s", item->output);
    }
    const char *to = kt_file_folder(item->input->path, error);
    if (!to) {
        return false;
    }
    const char *way = kt_path_between(from, to);
    if (!kt_path_root_length(way)) {
        request->options.input_folder = strcmp(way, ".") != 0 ? way : NULL;
    } else if (item->format != KEYTRIM_FORMAT_GLB) {
        kt_item_warn(item, "images-elsewhere",
                     "the output is on another drive, so copy any image files beside it");
    }
    return true;
}

static bool prepare_output(kt_request *request, keytrim_error *error) {
    const kt_session *session = request->session;
    kt_item *item = request->item;
    if (session->to_stream || item->format == KEYTRIM_FORMAT_UNITY) {
        return true;
    }
    const bool binary = item->format == KEYTRIM_FORMAT_GLB;
    const char *other = binary ? ".gltf" : ".glb";
    if (kt_ends_with(item->output, other) && !kt_ends_with(item->input->path, other)) {
        kt_item_warn(item, "output-misnamed",
                     binary ? "the output is binary like the input, so name it .glb"
                            : "the output is JSON like the input, so name it .gltf");
    }
    const bool mirrored = session->inputs.root_count == 1 &&
                          !strcmp(kt_path_name(item->input->path), kt_path_name(item->output));
    kt_naming_start(request, mirrored ? KT_PLACE_MIRRORED : KT_PLACE_APART, item->output);
    request->options.name_image = session->images ? kt_images_name : NULL;
    return session->images || !item->input->real || find_way_back(request, error);
}

/* ---- Staging */

static kt_write *stage_file(kt_request *request, const char *path, const void *data, size_t size,
                            keytrim_error *error) {
    if (!kt_prepare_folder_of(path, error) || !kt_file_check_place(path, error)) {
        /* It is the output that is read-only, so this is no file to skip. */
        error->status = KEYTRIM_ERROR_IO;
        return NULL;
    }
    /* As with a copy, the output is no more readable than the input. */
    const kt_file_status *input = &request->input->status;
    const uint32_t readers = input->kind == KT_KIND_FILE ? input->mode & 0444U : 0444U;
    kt_staged *file =
        kt_stage((kt_new_file){path, data, size, .mode = 0600U | readers | readers >> 1}, error);
    kt_add(&request->item->writes, (kt_write){.file = file});
    return file ? &request->item->writes.items[request->item->writes.count - 1] : NULL;
}

/* A buffer or a clip takes its place before its model, so the file that it replaces may have to
 * come back. */
static bool stage_beside(kt_request *request, const char *name, const void *data, size_t size,
                         keytrim_error *error) {
    const char *path = kt_file_resolve(kt_path_beside(request->item->output, name), error);
    kt_write *write = path ? stage_file(request, path, data, size, error) : NULL;
    if (write && kt_file_kind(path) == KT_KIND_MISSING) {
        return true;
    }
    kt_contents old;
    if (write && kt_file_read(path, KT_READ_MAPPED, &old, error)) {
        write->original = kt_stage((kt_new_file){path, old.data, old.size, .mode = 0600}, error);
        kt_contents_release(&old);
    }
    return (write && write->original) || kt_fail_at(error, "%s", path ? path : name);
}

static bool hold_for_stream(kt_request *request, keytrim_error *error) {
    kt_item *item = request->item;
    if (item->format == KEYTRIM_FORMAT_GLB && !strcmp(item->output, "-") &&
        kt_system_terminal(KT_STDOUT).present) {
        return kt_fail_usage(error,
                             "a binary file would garble the terminal: redirect standard output");
    }
    if (keytrim_result_buffer(request->result, 0) && strcmp(item->output, "/dev/null") != 0 &&
        strcmp(item->output, "NUL") != 0) {
        return kt_fail_usage(error, "its external buffers cannot go to a stream: -o needs a file");
    }
    item->streamed = request->result;
    return true;
}

static bool stage_output(kt_request *request, keytrim_error *error) {
    const kt_session *session = request->session;
    const keytrim_result *result = request->result;
    if (session->to_stream) {
        return hold_for_stream(request, error);
    }
    const keytrim_buffer *buffer = NULL;
    for (size_t i = 0; (buffer = keytrim_result_buffer(result, i)) != NULL; i++) {
        if (!stage_beside(request, buffer->path, buffer->data, buffer->size, error)) {
            return false;
        }
    }
    const keytrim_clip_file *clip = NULL;
    for (size_t i = 0; (clip = keytrim_result_clip_file(result, i)) != NULL; i++) {
        if (!stage_beside(request, clip->name, clip->data, clip->size, error)) {
            return false;
        }
    }
    const char *path = kt_file_resolve(request->item->output, error);
    if (!path || !stage_file(request, path, keytrim_result_data(result),
                             keytrim_result_size(result), error)) {
        return kt_fail_at(error, "%s", request->item->output);
    }
    /* The list of notes lies at the top of the output, so that it travels with that. */
    return kt_request_plan_note(request, session->top ? session->top : kt_path_folder(path), path,
                                error);
}

/* ---- Committing */

static void take_back(const kt_write *write) {
    if (!write->original) {
        kt_system_remove(write->file->path);
    } else if (!kt_staged_move(write->original, NULL)) {
        kt_complain("%s: cannot put back what was there, which is kept as %s", write->file->path,
                    write->original->hidden);
        write->original->hidden = NULL;
    }
}

static bool commit_item(const kt_item *item, keytrim_error *error) {
    if (item->streamed) {
        return kt_stream_write(item->output, keytrim_result_data(item->streamed),
                               keytrim_result_size(item->streamed), error) ||
               kt_fail_at(error, "%s", item->output);
    }
    for (size_t i = 0; i < item->images.count; i++) {
        if (!kt_staged_move(item->images.items[i], error)) {
            return kt_fail_at(error, "%s", item->images.items[i]->path);
        }
    }
    for (size_t i = 0; i < item->writes.count; i++) {
        kt_staged *file = item->writes.items[i].file;
        if (!kt_staged_move(file, error)) {
            /* The buffers that went before are of no use alone. */
            while (i--) {
                take_back(&item->writes.items[i]);
            }
            return kt_fail_at(error, "%s", file->path);
        }
    }
    return true;
}

static bool commit_output(kt_session *session, keytrim_error *error) {
    bool fine = kt_session_store_notes(session, error);
    for (size_t i = 0; fine && i < session->inputs.count; i++) {
        keytrim_error cause;
        fine = commit_item(&session->items[i], &cause) ||
               kt_session_take_back(session, &session->items[i], &cause, error);
    }
    return fine;
}

const kt_destination kt_output = {open_output, prepare_output, stage_output, commit_output};
