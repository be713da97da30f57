/* Starts a session, and keeps what becomes of its items. */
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

bool kt_session_store_notes(const kt_session *session, keytrim_error *error) {
    kt_spent_edits edits = {0};
    for (size_t i = 0; i < session->inputs.count; i++) {
        if (session->items[i].spent.list && !session->items[i].cause) {
            kt_add(&edits, session->items[i].spent);
        }
    }
    return kt_spent_apply(edits, error);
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
                         kt_session_create_report(session, error) &&
                         kt_spent_load(&session->inputs, &session->spent, error);
    return started ? session : NULL;
}
