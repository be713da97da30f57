/* What must hold between the files of a session, and between them and its options. */
#include "cli/session.h"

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
