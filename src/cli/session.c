/* Feeds the library with files and options, and prints what it reports. */
#include "cli/session.h"

#include <assert.h>

#include "cli/io/path.h"
#include "cli/options/presets.h"
#include "cli/unity_files.h"

/* ---- Requests */

static kt_loaded *load(kt_request *request, keytrim_source source, const char *path,
                       unsigned reading, keytrim_error *error) {
    kt_loaded *file = path ? kt_alloc(request->arena, 1, sizeof *file) : NULL;
    kt_loaded **all = file ? kt_grow(request->arena, request->loaded, &request->loaded_capacity,
                                     request->loaded_count + 1, sizeof(kt_loaded *))
                           : NULL;
    if (!all) {
        kt_fail_memory(error);
        return NULL;
    }
    request->loaded = all;
    *file = (kt_loaded){.path = path, .source = source};
    reading |= request->copies ? KT_READ_COPY : KT_READ_MAPPED;
    if (!kt_file_read(request->arena, path, reading, &file->contents, error)) {
        return NULL;
    }
    all[request->loaded_count++] = file;
    return file;
}

const kt_contents *kt_request_read(kt_request *request, keytrim_source source, const char *path,
                                   keytrim_error *error) {
    const kt_loaded *file = load(request, source, path, KT_READ_STREAMS_TOO, error);
    return file ? &file->contents : NULL;
}

/* Puts `label` and a space before a message that begins with the rig's path. */
static bool fail_on_rig(keytrim_error *error, const char *label) {
    const keytrim_error cause = *error;
    /* A rig that cannot serve is no reason to skip a clip in silence. */
    const bool skips = cause.status == KEYTRIM_ERROR_UNSUPPORTED;
    return kt_fail(error, skips ? KEYTRIM_ERROR_ARGUMENT : cause.status, "%s %s", label,
                   cause.message);
}

/* A prefab is for Unity clips alone, and any other rig for glTF files. */
static bool choose_rigs(kt_request *request, const char *path, keytrim_error *error) {
    static const kt_contents none = {0};
    kt_session *session = request->session;
    const kt_command *command = request->command;
    const kt_contents *input = &request->loaded[0]->contents;
    const kt_contents *rig = request->rig;
    const keytrim_format format = keytrim_detect(input->data, input->size);
    const bool has_prefab = kt_prefabs_is_rig(command->rig, rig);
    request->rig = has_prefab || format == KEYTRIM_FORMAT_UNITY ? &none : rig;
    if (format != KEYTRIM_FORMAT_UNITY) {
        return true;
    }
    const bool searches = request->searches = !has_prefab && command->options.find_rigs;
    if (has_prefab) {
        request->project = kt_prefabs_read(&session->prefabs, command->rig, rig, error);
        return request->project ||
               (fail_on_rig(error, "rig") || kt_fail_at(error, "%s", command->config));
    }
    request->project = searches ? kt_prefabs_search(&session->prefabs, path, error) : NULL;
    return !searches || (request->project && (kt_unity_guid_of(request->arena, path,
                                                               session->confine, &request->guid) ||
                                              kt_fail_memory(error)));
}

static bool read_added(kt_request *request, keytrim_error *error) {
    const kt_texts *paths = &request->command->added;
    request->added = kt_alloc(request->arena, paths->count, sizeof *request->added);
    for (size_t i = 0; request->added && i < paths->count; i++) {
        const char *path = paths->items[i];
        const kt_loaded *file =
            load(request, (keytrim_source)(KEYTRIM_SOURCE_ADDED + i), path, KT_READ_COPY, error);
        if (!file) {
            return kt_fail_at(error, "--add-clips %s", path);
        }
        request->added[i] = (keytrim_added_file){path, file->contents.data, file->contents.size};
    }
    return request->added || kt_fail_memory(error);
}

bool kt_request_configure(kt_request *request, const char *path, keytrim_error *error) {
    const kt_session *session = request->session;
    kt_arena *arena = request->arena;
    const char *folder = session->config.layer_count
                             ? kt_file_resolve(arena, kt_path_folder(arena, path), error)
                             : "";
    const kt_command *command =
        folder ? kt_config_apply(arena, &session->config, session->command, path, folder, error)
               : NULL;
    if (!command) {
        return false;
    }
    request->command = command;
    request->rig = command->rig == session->command->rig
                       ? &session->rig
                       : kt_request_read(request, KEYTRIM_SOURCE_RIG, command->rig, error);
    return request->rig ? read_added(request, error) &&
                              choose_rigs(request, request->home ? request->home : path, error)
                        : kt_fail_at(error, "%s: rig %s", command->config, command->rig);
}

bool kt_request_notes(const kt_request *request, const keytrim_summary *summary, kt_texts *notes,
                      keytrim_error *error) {
    const kt_command *command = request->command;
    kt_buffer line = {.arena = request->arena};
    if (command->config) {
        kt_buffer_format(&line, "Settings from %s", command->config);
    }
    return (!line.failed && (!line.size || kt_texts_add(request->arena, notes, line.data)) &&
            (summary->format == KEYTRIM_FORMAT_UNITY || summary->comparison ||
             kt_preset_notes(request->arena, command, summary, notes))) ||
           kt_fail_memory(error);
}

static const char *buffer_key(kt_request *request, keytrim_source source, const char *path) {
    kt_buffer key = {.arena = request->arena};
    kt_buffer_format(&key, "%d %s", (int)source, path);
    return key.failed ? NULL : key.data;
}

/* The path of the file whose buffers the library asks for. */
static const char *model_of(const kt_request *request, keytrim_source source) {
    if (source >= KEYTRIM_SOURCE_ADDED) {
        return request->command->added.items[source - KEYTRIM_SOURCE_ADDED];
    }
    /* The input is read first, and then the other file of a comparison. */
    return source == KEYTRIM_SOURCE_RIG ? request->command->rig
                                        : request->loaded[source == KEYTRIM_SOURCE_OTHER]->path;
}

/* Players look beside the name that they were given. For a link, its target's folder is next. */
static const char *find_buffer(kt_arena *arena, const char *model, const char *path) {
    const char *beside = kt_path_join(arena, kt_path_folder(arena, model), path);
    if (!beside || kt_file_kind(beside) != KT_KIND_MISSING) {
        return beside;
    }
    const char *target = kt_file_resolve(arena, model, NULL);
    return target ? kt_path_join(arena, kt_path_folder(arena, target), path) : beside;
}

/* A buffer's bytes reach the output, so a model must not pass off just any file as one. Without a
 * buffer's ending, it must be binary, and lie beside the model under the model's name. */
static bool is_evident_buffer(kt_arena *arena, const char *model, const kt_loaded *file) {
    const char *real = kt_file_resolve(arena, file->path, NULL);
    if (real && kt_path_extension(real) == KT_EXTENSION_BUFFER) {
        return true;
    }
    model = kt_file_resolve(arena, model, NULL);
    const char *ending = model ? strrchr(kt_path_name(model), '.') : NULL;
    return real && ending && ending > kt_path_name(model) &&
           !strncmp(real, model, (size_t)(ending - model)) &&
           !strchr(real + (ending - model), '/') &&
           memchr(file->contents.data, 0, file->contents.size);
}

static const kt_loaded *load_new_buffer(kt_request *request, keytrim_source source,
                                        const char *name) {
    const char *confine = request->session->confine;
    const char *path = find_buffer(request->arena, model_of(request, source), name);
    if (path && confine) {
        /* One message for all, so that an upload cannot probe for files outside. */
        path = kt_file_resolve(request->arena, path, NULL);
        if (!path || !kt_path_below(confine, path)) {
            kt_error_set(&request->refusal, KEYTRIM_ERROR_IO, "outside the folder of --confine");
            return NULL;
        }
    }
    const kt_loaded *file = load(request, source, path, KT_READ_BARE_CAUSE, &request->refusal);
    if (file && !confine && !is_evident_buffer(request->arena, model_of(request, source), file)) {
        kt_error_set(&request->refusal, KEYTRIM_ERROR_IO,
                     "it, or the file that it links to, does not look like a buffer; if it is one, "
                     "end its name in .bin, or allow its folder with --confine");
        return NULL;
    }
    return file;
}

static const char *load_buffer(void *user, keytrim_source source, const char *path,
                               const void **data, size_t *size) {
    kt_request *request = user;
    if (kt_path_root_length(path)) {
        return "on Windows, that name is a drive's";
    }
    const char *key = buffer_key(request, source, path);
    const kt_loaded *file = key ? kt_table_get(&request->buffers, key) : NULL;
    if (!file) {
        file = load_new_buffer(request, source, path);
    }
    if (!file ||
        !(kt_table_put(&request->buffers, key, file) || kt_fail_memory(&request->refusal))) {
        return request->refusal.message;
    }
    *data = file->contents.data;
    *size = file->contents.size;
    return NULL;
}

const kt_loaded *kt_request_buffer(kt_request *request, const char *path) {
    const char *key = buffer_key(request, KEYTRIM_SOURCE_INPUT, path);
    return key ? kt_table_get(&request->buffers, key) : NULL;
}

static const char *name_buffer(void *user, const char *path, bool changed) {
    const kt_request *request = user;
    return kt_naming_choose(request->naming, path, changed);
}

static const char *name_image(void *user, const char *path, bool changed) {
    const kt_request *request = user;
    (void)changed;
    return kt_images_name(request->images, path);
}

static void advance(kt_session *session, double share, size_t files) {
    if (session->progress.enabled) {
        kt_mutex_lock(&session->mutex);
        kt_progress_add(&session->progress, share, files);
        kt_mutex_unlock(&session->mutex);
    }
}

static bool report_progress(void *user, double done) {
    kt_request *request = user;
    if (done > request->done) {
        advance(request->session, (done - request->done) * request->share, 0);
        request->done = done;
    }
    return !kt_system_interrupted();
}

keytrim_options kt_request_options(kt_request *request, uint32_t threads) {
    assert(request->loaded_count && request->command);
    request->buffers.arena = request->arena;
    keytrim_options options = request->command->options;
    /* A setting that fits no input is no error. The batch checks the globs of flags. */
    options.allow_unmatched = request->command->config != NULL;
    options.progress = report_progress;
    options.load_buffer = load_buffer;
    options.name_buffer = request->naming ? name_buffer : NULL;
    options.name_image = request->images ? name_image : NULL;
    options.user = request;
    options.threads = threads;
    options.rig_data = request->rig->data;
    options.rig_size = request->rig->size;
    options.rig_name = request->command->rig;
    options.added_files = request->added;
    options.added_file_count = request->command->added.count;
    options.project = request->project;
    options.guid = request->guid;
    options.find_rigs = request->searches;
    return options;
}

void kt_request_end(kt_request *request) {
    for (size_t i = 0; i < request->loaded_count; i++) {
        kt_contents_release(request->arena, &request->loaded[i]->contents);
    }
    advance(request->session, (1 - request->done) * request->share, 1);
}

/* ---- Sessions */

static bool read_rig(kt_session *session, keytrim_error *error) {
    const char *path = session->command->rig;
    /* The rig may be an input too, and Windows does not replace a file that is mapped. */
    const unsigned mode = session->command->in_place ? KT_READ_COPY : KT_READ_MAPPED;
    return !path ||
           kt_file_read(session->arena, path, KT_READ_STREAMS_TOO | mode, &session->rig, error) ||
           kt_fail_at(error, "--rig %s", path);
}

/* A prefab that cannot serve fails the command once, and not each of its clips. */
static bool check_prefab(kt_session *session, keytrim_error *error) {
    const char *path = session->command->rig;
    session->prefabs.confine = session->confine;
    return !kt_prefabs_is_rig(path, &session->rig) ||
           kt_prefabs_read(&session->prefabs, path, &session->rig, error) ||
           fail_on_rig(error, "--rig");
}

static bool find_confine(kt_session *session, keytrim_error *error) {
    const char *folder = session->command->confine;
    if (!folder) {
        return true;
    }
    if (kt_file_kind(folder) != KT_KIND_FOLDER) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "--confine %s: no such folder", folder);
    }
    session->confine = kt_file_resolve(session->arena, folder, error);
    return session->confine || kt_fail_at(error, "--confine %s", folder);
}

static bool find_report_path(kt_session *session, keytrim_error *error) {
    const char *path = session->command->report;
    if (!path || kt_file_kind(path) == KT_KIND_STREAM) {
        return true;
    }
    session->report_path = kt_file_resolve(session->arena, path, error);
    return (session->report_path && kt_file_check_place(session->report_path, error)) ||
           kt_fail_at(error, "--report %s", path);
}

static keytrim_mode mode_of(const kt_command *command) {
    if (command->action == KT_ACTION_COMPARE) {
        return KEYTRIM_MODE_COMPARE;
    }
    if (command->check) {
        return KEYTRIM_MODE_CHECK;
    }
    return command->simulate ? KEYTRIM_MODE_SIMULATE : KEYTRIM_MODE_WRITE;
}

static bool prints_details(const kt_command *command) {
    return command->verbose && !command->json;
}

static bool pipes_output(const kt_command *command) {
    return command->output && !command->simulate && !strcmp(command->output, "-");
}

bool kt_session_start(kt_session *session, kt_arena *arena, const kt_command *command,
                      size_t file_count, const kt_texts *places, keytrim_error *error) {
    *session = (kt_session){.command = command,
                            .arena = arena,
                            .threads = command->jobs ? command->jobs : kt_system_cores(),
                            .stream = pipes_output(command) ? KT_STDERR : KT_STDOUT,
                            .progress = kt_progress_make(file_count, !command->quiet)};
    kt_mutex_start(&session->mutex);
    session->prefabs =
        (kt_prefabs){.places = places,
                     .verbose = command->verbose,
                     .whole_names = kt_path_root_length(command->inputs.items[0]) > 0};
    kt_prefabs_start(&session->prefabs);
    const kt_terminal terminal = kt_system_terminal(session->stream);
    const keytrim_report_options options = {.struct_size = sizeof options,
                                            .mode = mode_of(command),
                                            .file_count = file_count,
                                            .width = terminal.columns,
                                            .unicode = terminal.unicode,
                                            .verbose = prints_details(command),
                                            .html = command->report != NULL};
    if (keytrim_options_check(&command->options, 0, error) != KEYTRIM_OK ||
        !kt_config_load(arena, command, &session->config, error)) {
        return false;
    }
    if (session->config.foreign && !command->quiet) {
        kt_complain("warning: %s belongs to another user, so it is ignored; --config takes it all "
                    "the same [settings-ignored]",
                    session->config.foreign);
    }
    return read_rig(session, error) && find_confine(session, error) &&
           check_prefab(session, error) && find_report_path(session, error) &&
           keytrim_report_create(&options, &session->report, error) == KEYTRIM_OK;
}

bool kt_session_check_formats(const kt_session *session, uint32_t formats, bool rigged,
                              keytrim_error *error) {
    const kt_command *command = session->command;
    keytrim_options options = command->options;
    options.find_rigs |= rigged;
    options.split_clips = command->split_clips ? "" : NULL;
    options.added_files = &(keytrim_added_file){"", "", 0};
    options.added_file_count = command->added.count > 0;
    if (formats && !(formats & 1U << KEYTRIM_FORMAT_UNITY) &&
        kt_prefabs_is_rig(command->rig, &session->rig)) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT,
                       "--rig %s: the rig is a Unity asset, and no input is one", command->rig);
    }
    return keytrim_options_check(&options, formats, error) == KEYTRIM_OK;
}

static bool print(kt_session *session, keytrim_rendering rendering, keytrim_error *error) {
    const char *text = NULL;
    if (keytrim_report_render(session->report, rendering, &text, NULL, error) != KEYTRIM_OK) {
        return false;
    }
    if (*text) {
        kt_progress_clear(&session->progress);
    }
    return kt_print(session->stream, text, error);
}

bool kt_session_add(kt_session *session, keytrim_report_file file, keytrim_error *error) {
    file.struct_size = sizeof file;
    kt_mutex_lock(&session->mutex);
    const bool added =
        keytrim_report_add(session->report, &file, error) == KEYTRIM_OK &&
        (!prints_details(session->command) || print(session, KEYTRIM_RENDER_DETAILS, error));
    kt_mutex_unlock(&session->mutex);
    return added;
}

static bool write_page(kt_session *session, keytrim_error *error) {
    const char *text = NULL;
    size_t size = 0;
    if (keytrim_report_render(session->report, KEYTRIM_RENDER_HTML, &text, &size, error) !=
        KEYTRIM_OK) {
        return false;
    }
    const char *path = session->report_path;
    if (!path) {
        return kt_stream_write(session->command->report, text, size, error);
    }
    const kt_new_file page = {.data = text, .size = size, .mode = 0666, .replaces = path};
    return kt_file_write(kt_path_folder(session->arena, path), path, &page, error);
}

bool kt_session_write_page(kt_session *session, keytrim_error *error) {
    const char *path = session->command->report;
    return !path || write_page(session, error) || kt_fail_at(error, "--report %s", path);
}

bool kt_session_print(kt_session *session, keytrim_error *error) {
    if (session->command->json) {
        return print(session, KEYTRIM_RENDER_JSON, error);
    }
    return session->command->quiet || print(session, KEYTRIM_RENDER_SUMMARY, error);
}

void kt_session_end(kt_session *session) {
    kt_progress_clear(&session->progress);
    keytrim_report_free(session->report);
    kt_prefabs_end(&session->prefabs);
    kt_contents_release(session->arena, &session->rig);
}
