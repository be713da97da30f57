/* Feeds the library's report with the items of a session, and prints and writes it. */
#include "cli/session.h"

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

bool kt_session_create_report(kt_session *session, keytrim_error *error) {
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
