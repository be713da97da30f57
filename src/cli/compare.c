/* keytrim compare: measures two files against each other, and exits 1 if they differ too much. */
#include "cli/commands.h"
#include "cli/io/path.h"
#include "cli/matches.h"
#include "cli/session.h"
#include "cli/unity_files.h"

static const kt_contents *read_side(kt_request *request, keytrim_source source,
                                    keytrim_error *error) {
    const char *path = request->session->command->inputs.items[source];
    const kt_contents *contents = kt_request_read(request, source, path, error);
    if (!contents) {
        kt_error_place(error, "%s", path);
    }
    return contents;
}

static bool spares_inputs(const kt_request *request, keytrim_error *error) {
    const kt_session *session = request->session;
    const char *page = session->report_path;
    bool spared = !page || !session->rig.data || !kt_file_is_unchanged(page, &session->rig.status);
    for (size_t i = 0; page && spared && i < request->loaded_count; i++) {
        spared = !kt_file_is_unchanged(page, &request->loaded[i]->contents.status);
    }
    return spared || kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "--report %s would overwrite an input",
                             session->command->report);
}

/* Those of the flags, which the library leaves unchecked along with those of a settings file. */
static bool check_globs(const kt_command *command, const keytrim_result *result,
                        keytrim_error *error) {
    kt_matches matches;
    const bool started = kt_matches_start(&matches, &command->options) || kt_fail_memory(error);
    if (started) {
        kt_matches_note(&matches, result, 0, command->inputs.items[0]);
    }
    const bool matched = started && kt_matches_check(&matches, error);
    kt_matches_end(&matches);
    return matched;
}

static bool measure(kt_request *request, keytrim_result **result, keytrim_error *error) {
    const kt_command *command = request->session->command;
    const kt_contents *first = read_side(request, KEYTRIM_SOURCE_INPUT, error);
    const kt_contents *second = first ? read_side(request, KEYTRIM_SOURCE_OTHER, error) : NULL;
    if (!second || !kt_request_configure(request, command->inputs.items[0], error)) {
        return false;
    }
    const keytrim_format format = keytrim_detect(first->data, first->size);
    if (format != KEYTRIM_FORMAT_UNKNOWN &&
        !kt_session_check_formats(request->session, 1U << format, request->project != NULL,
                                  error)) {
        return false;
    }
    const keytrim_options options = kt_request_options(request, request->session->threads);
    if (keytrim_compare(first->data, first->size, second->data, second->size, &options, result,
                        error) != KEYTRIM_OK) {
        return kt_fail_at(error, "%s and %s", command->inputs.items[0], command->inputs.items[1]);
    }
    return check_globs(command, *result, error) && spares_inputs(request, error);
}

static kt_exit tell(const kt_request *request, const keytrim_result *result, keytrim_error *error) {
    kt_session *session = request->session;
    const kt_command *command = request->command;
    const char *warning = NULL;
    if (!command->quiet) {
        kt_prefabs_complain(&session->prefabs);
    }
    for (size_t i = 0; !command->quiet && (warning = keytrim_result_warning(result, i)); i++) {
        kt_complain("warning: %s [%s]", warning, keytrim_result_warning_code(result, i));
    }
    kt_texts notes = {0};
    if (!kt_request_notes(request, keytrim_result_summary(result), &notes, error)) {
        return kt_give_up(error);
    }
    const keytrim_report_file file = {.input = command->inputs.items[0],
                                      .output = command->inputs.items[1],
                                      .result = result,
                                      .notes = notes.items,
                                      .note_count = notes.count};
    if (!kt_session_add(session, file, error) || !kt_session_print(session, error) ||
        !kt_session_write_page(session, error)) {
        return kt_give_up(error);
    }
    const bool over = command->has_tolerance && !keytrim_result_summary(result)->within_tolerance;
    return over ? KT_EXIT_DIFFERENT : KT_EXIT_DONE;
}

static kt_exit tell_failure(kt_session *session, const keytrim_error *error) {
    const kt_command *command = session->command;
    const keytrim_report_file file = {.input = command->inputs.items[0],
                                      .output = command->inputs.items[1],
                                      .cause = error->message};
    keytrim_error unheard;
    if (command->json && session->report && kt_session_add(session, file, &unheard)) {
        kt_session_print(session, &unheard);
    }
    return kt_give_up(error);
}

/* One of two Unity files is often a copy from elsewhere. Rigs are looked for around the first,
 * unless only the second has a .meta file. Fails only if memory runs out. */
static bool find_home(kt_request *request, const kt_command *command, kt_texts *places) {
    kt_arena *arena = request->arena;
    const char *const *paths = command->inputs.items;
    const char *guids[2];
    if (!kt_unity_guid_of(arena, paths[0], NULL, &guids[0]) ||
        !kt_unity_guid_of(arena, paths[1], NULL, &guids[1])) {
        return false;
    }
    const char *home = request->home = paths[!guids[0] && guids[1]];
    const char *folder = kt_file_kind(home) == KT_KIND_FILE
                             ? kt_file_resolve(arena, kt_path_folder(arena, home), NULL)
                             : NULL;
    return !folder || kt_texts_add(arena, places, folder);
}

kt_exit kt_run_compare(kt_arena *arena, const kt_command *command) {
    kt_session session;
    kt_request request = {.session = &session, .arena = arena, .share = 1};
    keytrim_result *result = NULL;
    keytrim_error error;
    kt_texts places = {0};
    if (!find_home(&request, command, &places)) {
        (void)kt_fail_memory(&error);
        return kt_give_up(&error);
    }
    const bool measured = kt_session_start(&session, arena, command, 1, &places, &error) &&
                          measure(&request, &result, &error);
    kt_request_end(&request);
    kt_progress_clear(&session.progress);
    const kt_exit status =
        measured ? tell(&request, result, &error) : tell_failure(&session, &error);
    keytrim_result_free(result);
    kt_session_end(&session);
    return status;
}
