/* Feeds the library with the files and options of one call. */
#include "cli/request.h"

#include "cli/unity_files.h"

static const kt_loaded *load(kt_request *request, keytrim_source source, const char *path,
                             unsigned reading, keytrim_error *error) {
    kt_loaded *file = kt_kept(1, sizeof *file);
    *file = (kt_loaded){.path = path, .source = source};
    /* In place, a later change to a file must not show in what is kept as its original. */
    reading |= request->session->command->in_place ? KT_READ_COPY : KT_READ_MAPPED;
    if (!kt_file_read(path, reading, &file->contents, error)) {
        return NULL;
    }
    kt_add(&request->item->loaded, file);
    return file;
}

const kt_contents *kt_request_read(kt_request *request, keytrim_source source, const char *path,
                                   keytrim_error *error) {
    const kt_loaded *file = load(request, source, path, KT_READ_STREAMS_TOO, error);
    return file ? &file->contents : NULL;
}

/* ---- External buffers */

/* The path of the file whose buffers the library asks for. */
static const char *model_of(const kt_request *request, keytrim_source source) {
    if (source >= KEYTRIM_SOURCE_ADDED) {
        return request->command->added.items[source - KEYTRIM_SOURCE_ADDED];
    }
    /* The input is read first, and then the other file of a comparison. */
    return source == KEYTRIM_SOURCE_RIG
               ? request->command->rig
               : request->item->loaded.items[source == KEYTRIM_SOURCE_OTHER]->path;
}

/* Players look beside the name that they were given. For a link, its target's folder is next. */
static const char *find_buffer(const char *model, const char *name) {
    const char *beside = kt_path_beside(model, name);
    const char *target =
        kt_file_kind(beside) == KT_KIND_MISSING ? kt_file_resolve(model, NULL) : NULL;
    return target ? kt_path_beside(target, name) : beside;
}

/* A buffer's bytes reach the output, so a model must not pass off just any file as one. Without a
 * buffer's ending, it must be binary, and lie beside the model under the model's name. */
static bool is_evident_buffer(const char *model, const kt_loaded *file) {
    const char *real = kt_file_resolve(file->path, NULL);
    if (real && kt_path_extension(real) == KT_EXTENSION_BUFFER) {
        return true;
    }
    model = kt_file_resolve(model, NULL);
    const char *ending = model ? strrchr(kt_path_name(model), '.') : NULL;
    return real && ending && ending > kt_path_name(model) &&
           !strncmp(real, model, (size_t)(ending - model)) &&
           !strchr(real + (ending - model), '/') &&
           memchr(file->contents.data, 0, file->contents.size);
}

static const char *buffer_key(keytrim_source source, const char *name) {
    return kt_kept_text("%d %s", (int)source, name);
}

static const char *load_buffer(void *user, keytrim_source source, const char *name,
                               const void **data, size_t *size) {
    kt_request *request = user;
    if (kt_path_root_length(name)) {
        return "on Windows, that name is a drive's";
    }
    const char *key = buffer_key(source, name);
    const kt_loaded *file = kt_table_get(&request->buffers, key);
    if (!file) {
        const char *confine = request->session->confine;
        const char *model = model_of(request, source);
        keytrim_error error;
        const char *path = kt_file_confine(find_buffer(model, name), confine, &error);
        file = path ? load(request, source, path, KT_READ_BARE_CAUSE, &error) : NULL;
        if (!file) {
            return kt_kept_text("%s", error.message);
        }
        if (!confine && !is_evident_buffer(model, file)) {
            return "it, or the file that it links to, does not look like a buffer; if it is one, "
                   "end its name in .bin, or allow its folder with --confine";
        }
        kt_table_put(&request->buffers, key, file);
    }
    *data = file->contents.data;
    *size = file->contents.size;
    return NULL;
}

const kt_loaded *kt_request_buffer(const kt_request *request, const char *path) {
    return kt_table_get(&request->buffers, buffer_key(KEYTRIM_SOURCE_INPUT, path));
}

/* ---- Options */

static void advance(kt_request *request, double done, size_t files) {
    kt_session *session = request->session;
    if (session->progress.terminal.present && (files || done > request->done)) {
        const double share = (done - request->done) * kt_session_share(session, request->item);
        request->done = done;
        kt_mutex_lock(&session->mutex);
        kt_progress_add(&session->progress, share, files);
        kt_mutex_unlock(&session->mutex);
    }
}

static bool report_progress(void *user, double done) {
    advance(user, done, 0);
    return !kt_system_interrupted();
}

static bool read_added(kt_request *request, keytrim_error *error) {
    const kt_texts *paths = &request->command->added;
    keytrim_added_file *added = kt_kept(paths->count, sizeof *added);
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        const kt_loaded *file =
            load(request, (keytrim_source)(KEYTRIM_SOURCE_ADDED + i), path, KT_READ_COPY, error);
        if (!file) {
            return kt_fail_at(error, "--add-clips %s", path);
        }
        added[i] = (keytrim_added_file){path, file->contents.data, file->contents.size};
    }
    request->options.added_files = added;
    request->options.added_file_count = paths->count;
    return true;
}

/* A prefab is for Unity clips alone, and any other rig for glTF files. */
static bool choose_rigs(kt_request *request, keytrim_error *error) {
    kt_session *session = request->session;
    const kt_command *command = request->command;
    keytrim_options *options = &request->options;
    const kt_contents *rig =
        command->rig == session->command->rig
            ? &session->rig
            : kt_request_read(request, KEYTRIM_SOURCE_RIG, command->rig, error);
    if (!rig) {
        return kt_fail_at(error, "%s: rig %s", command->config, command->rig);
    }
    const bool unity = request->item->format == KEYTRIM_FORMAT_UNITY;
    const bool is_prefab = kt_prefabs_is_rig(command->rig, rig);
    options->rig_name = command->rig;
    options->find_rigs &= unity && !is_prefab;
    if (unity && is_prefab) {
        options->project = kt_prefabs_read(session->prefabs, "rig", command->rig, rig, error);
        return options->project || kt_fail_at(error, "%s", command->config);
    }
    if (options->find_rigs) {
        const kt_input *input = request->item->input;
        const char *home = input->home ? input->home : input->path;
        options->project = kt_prefabs_read(session->prefabs, NULL, home, NULL, error);
        options->guid = kt_unity_guid_of(home, session->confine);
    } else if (!unity && !is_prefab) {
        options->rig_data = rig->data;
        options->rig_size = rig->size;
    }
    return true;
}

bool kt_request_configure(kt_request *request, keytrim_error *error) {
    const kt_session *session = request->session;
    kt_item *item = request->item;
    const char *folder = session->config.count ? kt_file_folder(item->input->path, error) : "";
    if (!folder) {
        return false;
    }
    const bool alone = session->inputs.count == 1;
    const kt_contents *input = request->input = &item->loaded.items[0]->contents;
    item->format = keytrim_detect(input->data, input->size);
    request->command =
        kt_config_apply(&session->config, session->command, item->input->path, folder);
    request->buffers = kt_kept_table();
    keytrim_options *options = &request->options;
    *options = request->command->options;
    /* A setting that fits no input is no error. The session checks the globs of flags. */
    options->allow_unmatched = request->command->config || !alone;
    options->progress = report_progress;
    options->load_buffer = load_buffer;
    options->user = request;
    /* By its share of the work, so that one large file among small ones gets them all. */
    const double threads = session->threads * kt_session_share(session, item) + 0.75;
    options->threads = threads < 1 ? 1 : (uint32_t)threads;
    if (item->format == KEYTRIM_FORMAT_UNITY && session->spent.count) {
        options->spent =
            kt_table_get(&session->spent, kt_sha256_of_text(input->data, input->size).text);
    }
    if (!choose_rigs(request, error) || !read_added(request, error)) {
        return false;
    }
    item->rigged = options->project != NULL;
    return !alone || item->format == KEYTRIM_FORMAT_UNKNOWN ||
           kt_session_check_formats(session, 1U << item->format, item->rigged, error);
}

/* ---- Results */

void kt_request_note_matches(const kt_request *request) {
    kt_session *session = request->session;
    kt_mutex_lock(&session->mutex);
    kt_matches_note(session->matches, request->result, (size_t)(request->item - session->items),
                    request->item->input->path);
    kt_mutex_unlock(&session->mutex);
}

bool kt_request_plan_note(const kt_request *request, const char *top, const char *path,
                          keytrim_error *error) {
    const keytrim_result *result = request->result;
    const char *note = keytrim_result_spent(result);
    if (request->item->format != KEYTRIM_FORMAT_UNITY || !note) {
        return true;
    }
    const char *list = top ? kt_spent_list_in(top) : kt_spent_list_for(path);
    request->item->spent = (kt_spent_edit){
        list, path, kt_sha256_of_text(keytrim_result_data(result), keytrim_result_size(result)),
        kt_kept_text("%s", note)};
    return kt_file_check_place(list, error) || kt_fail_at(error, "%s", list);
}

bool kt_request_report(const kt_request *request, keytrim_error *error) {
    kt_item *item = request->item;
    kt_texts notes = {0};
    if (item->cause) {
        return kt_session_report(request->session, item, NULL, notes, error);
    }
    const keytrim_result *result = request->result;
    const keytrim_summary *summary = keytrim_result_summary(result);
    if (request->command->config) {
        kt_add(&notes, kt_kept_text("Settings from %s", request->command->config));
    }
    if (summary->format != KEYTRIM_FORMAT_UNITY && !summary->comparison) {
        kt_preset_notes(request->command, summary, &notes);
    }
    const bool reported = kt_session_report(request->session, item, result, notes, error);
    const char *text = NULL;
    for (size_t i = 0; (text = keytrim_result_warning(result, i)) != NULL; i++) {
        kt_item_warn(item, keytrim_result_warning_code(result, i), kt_kept_text("%s", text));
    }
    return reported;
}

void kt_request_end(kt_request *request) {
    kt_item *item = request->item;
    for (size_t i = 0; i < item->loaded.count; i++) {
        kt_contents_release(&item->loaded.items[i]->contents);
    }
    if (request->result != item->streamed) {
        keytrim_result_free(request->result);
    }
    advance(request, 1, 1);
}
