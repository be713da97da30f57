/* Starts a session, checks its files against each other, and reports on them. */
#include "cli/session.h"

#include "cli/unity_files.h"

/* What opening a file costs, in bytes of work; it also keeps shares of empty files above 0. */
enum { FILE_OVERHEAD = 4096 };

void kt_item_warn(kt_item *item, const char *code, const char *text) {
    kt_add(&item->warning_codes, code);
    kt_add(&item->warnings, text);
}

void kt_item_refuse(kt_item *item, const keytrim_error *error) {
    item->cause = kt_kept_text("%s", error->message);
    item->skipped |= error->status == KEYTRIM_ERROR_UNSUPPORTED && !item->input->named;
    for (; item->writes.count; item->writes.count--) {
        kt_staged_discard(item->writes.items[item->writes.count - 1].file);
        kt_staged_discard(item->writes.items[item->writes.count - 1].original);
    }
    item->changes.count = item->images.count = 0;
}

/* ---- Starting */

static bool find_confine(kt_session *session, keytrim_error *error) {
    const char *folder = session->command->confine;
    if (folder && kt_file_kind(folder) != KT_KIND_FOLDER) {
        return kt_fail_usage(error, "--confine %s: no such folder", folder);
    }
    return !folder || (session->confine = kt_file_resolve(folder, error)) != NULL ||
           kt_fail_at(error, "--confine %s", folder);
}

/* A comparison has one item. One of two Unity files is often a copy from elsewhere, so rigs are
 * looked for around the first, unless only the second has a .meta file. */
static void pair_inputs(kt_session *session) {
    const char *const *paths = session->command->inputs.items;
    const char *home = paths[!kt_unity_guid_of(paths[0], NULL) && kt_unity_guid_of(paths[1], NULL)];
    const char *folder = kt_file_kind(home) == KT_KIND_FILE ? kt_file_folder(home, NULL) : NULL;
    kt_add(&session->inputs, (kt_input){.path = paths[0], .home = home, .named = true});
    if (folder) {
        kt_add(&session->inputs.places, folder);
    }
}

static bool find_items(kt_session *session, keytrim_error *error) {
    kt_inputs *inputs = &session->inputs;
    if (session->command->action == KT_ACTION_COMPARE) {
        pair_inputs(session);
    } else if (!kt_inputs_gather(session->command, session->confine, inputs, error)) {
        return false;
    }
    session->items = kt_kept(inputs->count, sizeof *session->items);
    for (size_t i = 0; i < inputs->count; i++) {
        const kt_input *input = &inputs->items[i];
        session->items[i] = (kt_item){input, .cause = input->cause, .skipped = input->skipped};
        session->total_size += (double)input->size + FILE_OVERHEAD;
    }
    session->progress.file_count = inputs->count;
    session->prefabs = kt_prefabs_start(session->command, inputs, session->confine);
    session->sharing = kt_sharing_start(inputs);
    return true;
}

double kt_session_share(const kt_session *session, const kt_item *item) {
    return ((double)item->input->size + FILE_OVERHEAD) / session->total_size;
}

/* A prefab that cannot serve fails the command once, and not each of its clips. */
static bool read_rig(kt_session *session, keytrim_error *error) {
    const char *path = session->command->rig;
    /* The rig may be an input too, and Windows does not replace a file that is mapped. */
    const unsigned mode = session->command->in_place ? KT_READ_COPY : KT_READ_MAPPED;
    if (path && !kt_file_read(path, KT_READ_STREAMS_TOO | mode, &session->rig, error)) {
        return kt_fail_at(error, "--rig %s", path);
    }
    return !kt_prefabs_is_rig(path, &session->rig) ||
           kt_prefabs_read(session->prefabs, "--rig", path, &session->rig, error);
}

static bool find_report_path(kt_session *session, keytrim_error *error) {
    const char *path = session->command->report;
    if (!path || kt_file_kind(path) == KT_KIND_STREAM) {
        return true;
    }
    session->report_path = kt_file_resolve(path, error);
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

static bool create_report(kt_session *session, keytrim_error *error) {
    const kt_terminal terminal = kt_system_terminal(session->stream);
    const keytrim_report_options options = {.struct_size = sizeof options,
                                            .mode = mode_of(session->command),
                                            .file_count = session->inputs.count,
                                            .width = terminal.columns,
                                            .unicode = terminal.unicode,
                                            .verbose = prints_details(session->command),
                                            .html = session->command->report != NULL};
    return keytrim_report_create(&options, &session->report, error) == KEYTRIM_OK;
}

kt_session *kt_session_start(const kt_command *command, keytrim_error *error) {
    const bool pipes = command->output && !command->simulate && !strcmp(command->output, "-");
    kt_session *session = kt_kept(1, sizeof *session);
    *session = (kt_session){.command = command,
                            .threads = command->jobs ? command->jobs : kt_system_cores(),
                            .stream = pipes ? KT_STDERR : KT_STDOUT,
                            .spent = kt_kept_table(),
                            .matches = kt_matches_start(&command->options),
                            .progress.terminal =
                                command->quiet ? (kt_terminal){0} : kt_system_terminal(KT_STDERR)};
    kt_mutex_start(&session->mutex);
    const bool started = find_confine(session, error) && find_items(session, error) &&
                         keytrim_options_check(&command->options, 0, error) == KEYTRIM_OK &&
                         kt_config_load(command, &session->config, error) &&
                         read_rig(session, error) && find_report_path(session, error) &&
                         create_report(session, error) &&
                         kt_spent_load(&session->inputs, &session->spent, error);
    return started ? session : NULL;
}

/* ---- Checks */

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
        return kt_fail_usage(error, "--rig %s: the rig is a Unity asset, and no input is one",
                             command->rig);
    }
    return keytrim_options_check(&options, formats, error) == KEYTRIM_OK;
}

static void note_read(kt_table *read, const char *path, const kt_file_status *status) {
    if (status->kind == KT_KIND_FILE) {
        kt_table_put(read, kt_identity_of(status).text, path);
    }
}

/* The paths of all inputs and what was read for them, by identity. */
static kt_table files_read(const kt_session *session) {
    kt_table read = kt_kept_table();
    note_read(&read, session->command->rig, &session->rig.status);
    for (size_t i = 0; i < session->inputs.count; i++) {
        const kt_item *item = &session->items[i];
        if (!item->loaded.count && item->input->real) {
            kt_table_put(&read, kt_identity_at(item->input->real).text, item->input->path);
        }
        for (size_t at = 0; at < item->loaded.count; at++) {
            const kt_loaded *file = item->loaded.items[at];
            note_read(&read, file->path, &file->contents.status);
        }
    }
    return read;
}

/* `writer` is an input or an option. */
static bool claim(kt_table *written, const char *path, const char *writer, keytrim_error *error) {
    const char *key = kt_path_folded(path);
    const char *other = kt_table_get(written, key);
    kt_table_put(written, key, writer);
    return !other ||
           kt_fail_usage(error, "%s and %s would both be written to %s", other, writer, path);
}

bool kt_session_check_clashes(const kt_session *session, keytrim_error *error) {
    const kt_command *command = session->command;
    const char *page = session->report_path;
    if (command->simulate && !page) {
        return true;
    }
    const kt_table read = files_read(session);
    kt_table written = kt_kept_table();
    for (size_t i = 0; i < session->inputs.count; i++) {
        const kt_item *item = &session->items[i];
        for (size_t w = 0; w < item->writes.count; w++) {
            const kt_staged *file = item->writes.items[w].file;
            const char *input = file && !command->in_place
                                    ? kt_table_get(&read, kt_identity_at(file->path).text)
                                    : NULL;
            if (input) {
                return kt_fail_usage(error,
                                     "the output would overwrite the input %s: name another, or "
                                     "use --in-place, which can be undone",
                                     input);
            }
            if (file && !claim(&written, file->path, item->input->path, error)) {
                return false;
            }
        }
    }
    const char *input = page ? kt_table_get(&read, kt_identity_at(page).text) : NULL;
    return input ? kt_fail_usage(error, "--report %s would overwrite the input %s", command->report,
                                 input)
                 : !page || claim(&written, page, "--report", error);
}

bool kt_session_store_notes(const kt_session *session, keytrim_error *error) {
    kt_spent_edits edits = {0};
    for (size_t i = 0; i < session->inputs.count; i++) {
        if (session->items[i].spent.list && !session->items[i].cause) {
            kt_add(&edits, session->items[i].spent);
        }
    }
    return kt_spent_apply(edits, error);
}

/* ---- The report */

bool kt_session_print(kt_session *session, keytrim_rendering rendering, keytrim_error *error) {
    const char *text = NULL;
    if (keytrim_report_render(session->report, rendering, &text, NULL, error) != KEYTRIM_OK) {
        return false;
    }
    if (*text) {
        kt_progress_clear(&session->progress);
    }
    return kt_print(session->stream, text, error);
}

bool kt_session_report(kt_session *session, const kt_item *item, const keytrim_result *result,
                       kt_texts notes, keytrim_error *error) {
    const bool shows_output = result || session->command->action == KT_ACTION_COMPARE;
    const keytrim_report_file file = {.struct_size = sizeof file,
                                      .index = (size_t)(item - session->items),
                                      .input = item->input->path,
                                      .output = shows_output ? item->output : NULL,
                                      .result = result,
                                      .cause = item->cause,
                                      .skipped = item->skipped,
                                      .warnings = item->warnings.items,
                                      .warning_codes = item->warning_codes.items,
                                      .warning_count = result ? item->warnings.count : 0,
                                      .notes = notes.items,
                                      .note_count = notes.count};
    kt_mutex_lock(&session->mutex);
    const bool added = keytrim_report_add(session->report, &file, error) == KEYTRIM_OK &&
                       (!prints_details(session->command) ||
                        kt_session_print(session, KEYTRIM_RENDER_DETAILS, error));
    kt_mutex_unlock(&session->mutex);
    return added;
}

bool kt_session_take_back(kt_session *session, kt_item *item, const keytrim_error *cause,
                          keytrim_error *error) {
    kt_item_refuse(item, cause);
    return kt_session_report(session, item, NULL, (kt_texts){0}, error);
}

static bool write_page(kt_session *session, keytrim_error *error) {
    kt_new_file page = {.path = session->report_path, .mode = 0666};
    const char *text = NULL;
    if (keytrim_report_render(session->report, KEYTRIM_RENDER_HTML, &text, &page.size, error) !=
        KEYTRIM_OK) {
        return false;
    }
    page.data = text;
    return page.path ? kt_file_write(page, error)
                     : kt_stream_write(session->command->report, text, page.size, error);
}

bool kt_session_tell(kt_session *session, const char *more, keytrim_error *error) {
    const kt_command *command = session->command;
    const bool printed =
        command->json
            ? kt_session_print(session, KEYTRIM_RENDER_JSON, error)
            : command->quiet || (kt_session_print(session, KEYTRIM_RENDER_SUMMARY, error) &&
                                 kt_print(session->stream, more, error));
    return printed && (!command->report || write_page(session, error) ||
                       kt_fail_at(error, "--report %s", command->report));
}
