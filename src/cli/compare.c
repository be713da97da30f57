/* keytrim compare: measures two files against each other, and exits 1 if they differ too much. */
#include "cli/commands.h"
#include "cli/request.h"

static bool measure(kt_request *request, keytrim_error *error) {
    kt_session *session = request->session;
    const char *const *paths = session->command->inputs.items;
    const kt_contents *sides[2];
    for (keytrim_source side = KEYTRIM_SOURCE_INPUT; side <= KEYTRIM_SOURCE_OTHER; side++) {
        sides[side] = kt_request_read(request, side, paths[side], error);
        if (!sides[side]) {
            return kt_fail_at(error, "%s", paths[side]);
        }
    }
    if (!kt_request_configure(request, error)) {
        return false;
    }
    if (keytrim_compare(sides[0]->data, sides[0]->size, sides[1]->data, sides[1]->size,
                        &request->options, &request->result, error) != KEYTRIM_OK) {
        return kt_fail_at(error, "%s and %s", paths[0], paths[1]);
    }
    kt_request_note_matches(request);
    return kt_matches_check(session->matches, error) && kt_session_check_clashes(session, error);
}

static kt_exit tell(const kt_request *request, keytrim_error *error) {
    const kt_command *command = request->command;
    const keytrim_result *result = request->result;
    const char *warning = NULL;
    if (!command->quiet) {
        kt_prefabs_complain(request->session->prefabs);
    }
    for (size_t i = 0; !command->quiet && (warning = keytrim_result_warning(result, i)); i++) {
        kt_complain("warning: %s [%s]", warning, keytrim_result_warning_code(result, i));
    }
    if (!kt_request_report(request, error) || !kt_session_tell(request->session, "", error)) {
        return kt_give_up(error);
    }
    const bool over = command->has_tolerance && !keytrim_result_summary(result)->within_tolerance;
    return over ? KT_EXIT_DIFFERENT : KT_EXIT_DONE;
}

static kt_exit tell_failure(const kt_request *request, const keytrim_error *error) {
    kt_session *session = request->session;
    if (session->command->json && kt_session_take_back(session, request->item, error, NULL)) {
        kt_session_print(session, KEYTRIM_RENDER_JSON, NULL);
    }
    return kt_give_up(error);
}

kt_exit kt_run_compare(const kt_command *command) {
    keytrim_error error;
    kt_session *session = kt_session_start(command, &error);
    if (!session) {
        return kt_give_up(&error);
    }
    kt_request request = {.session = session, .item = session->items};
    request.item->output = command->inputs.items[1];
    const bool measured = measure(&request, &error);
    kt_progress_clear(&session->progress);
    const kt_exit status = measured ? tell(&request, &error) : tell_failure(&request, &error);
    keytrim_result_free(request.result);
    return status;
}
