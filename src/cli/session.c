#include "cli/session.h"

#include <string.h>

#include "cli/console.h"
#include "cli/path.h"

static bool read_rig(kt_session *session, keytrim_error *error) {
    const char *path = session->command->rig;
    return !path ||
           kt_file_read(session->arena, path, KT_READ_STREAMS_TOO | KT_READ_MAPPED, &session->rig,
                        error) ||
           kt_fail_at(error, "--rig %s", path);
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
                      size_t file_count, keytrim_error *error) {
    *session = (kt_session){.command = command,
                            .arena = arena,
                            .threads = command->jobs ? command->jobs : kt_system_cores(),
                            .stream = pipes_output(command) ? KT_STDERR : KT_STDOUT,
                            .progress = kt_progress_make(file_count, !command->quiet)};
    kt_mutex_start(&session->mutex);
    const kt_terminal terminal = kt_system_terminal(session->stream);
    const keytrim_report_options options = {.struct_size = sizeof options,
                                            .mode = mode_of(command),
                                            .file_count = file_count,
                                            .width = terminal.columns,
                                            .unicode = terminal.unicode,
                                            .verbose = prints_details(command),
                                            .html = command->report != NULL};
    return read_rig(session, error) && find_confine(session, error) &&
           find_report_path(session, error) &&
           keytrim_report_create(&options, &session->report, error) == KEYTRIM_OK;
}

void kt_session_advance(kt_session *session, double share, size_t files) {
    if (session->progress.enabled) {
        kt_mutex_lock(&session->mutex);
        kt_progress_add(&session->progress, share, files);
        kt_mutex_unlock(&session->mutex);
    }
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
    kt_contents_release(session->arena, &session->rig);
}
