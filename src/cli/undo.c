/* keytrim undo: takes back the last run in place, or lists or clears the journal's runs. */
#include "cli/commands.h"
#include "cli/journal.h"

static const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

static size_t count_trimmed(const kt_manifest *run, bool lossy_only) {
    size_t count = 0;
    for (size_t i = 0; i < run->changes.count; i++) {
        const kt_change_role role = run->changes.items[i].role;
        count += role == KT_CHANGE_LOSSY || (role == KT_CHANGE_LOSSLESS && !lossy_only);
    }
    return count;
}

static void append_json(kt_buffer *text, const char *number, const kt_manifest *run) {
    kt_buffer_format(text, "%s{\"run\":%s,\"time\":", text->size ? "," : "", number);
    kt_buffer_json_string(text, run->time);
    kt_buffer_text(text, ",\"command\":");
    kt_buffer_json_string(text, run->command);
    kt_buffer_format(text, ",\"lossy\":%s,\"files\":[",
                     count_trimmed(run, true) ? "true" : "false");
    for (size_t i = 0; i < run->changes.count; i++) {
        kt_buffer_text(text, i ? "," : "");
        kt_buffer_json_string(text, run->changes.items[i].path);
    }
    kt_buffer_text(text, "]}");
}

static void append_run(kt_buffer *text, const kt_command *command, const char *number,
                       const kt_manifest *run) {
    if (command->json) {
        append_json(text, number, run);
        return;
    }
    const size_t files = count_trimmed(run, false);
    kt_buffer_format(text, "%s %s of ", command->list ? "Run" : "Undid run", number);
    kt_buffer_printable(text, run->time);
    kt_buffer_format(text, ", %zu file%s, %s: ", files, plural(files),
                     count_trimmed(run, true) ? "lossy" : "lossless");
    kt_buffer_printable(text, run->command);
    for (size_t i = 0; command->verbose && i < run->changes.count; i++) {
        kt_buffer_text(text, "\n    ");
        kt_buffer_printable(text, run->changes.items[i].path);
    }
    kt_buffer_text(text, "\n");
}

/* A run that cannot be read is complained of, and the rest are still listed. */
static bool list_runs(const kt_journal *journal, const kt_command *command, kt_buffer *text) {
    bool all_read = true;
    for (size_t i = journal->run_count; i--;) {
        kt_arena scratch = kt_passing_arena();
        kt_manifest run;
        keytrim_error error;
        if (kt_journal_read(journal, &scratch, i, &run, &error)) {
            append_run(text, command, journal->manifests.items[i].name, &run);
        } else {
            kt_complain("%s", error.message);
            all_read = false;
        }
        kt_arena_clear(&scratch);
    }
    if (!journal->run_count && !command->json) {
        kt_buffer_text(text, "No runs to undo.\n");
    }
    return all_read;
}

static bool clear_runs(kt_journal *journal, const kt_command *command, kt_buffer *text,
                       keytrim_error *error) {
    const size_t count =
        journal->run_count > command->keep ? journal->run_count - command->keep : 0;
    /* Clearing is the way out of a damaged journal, so only a sound one must be recovered. */
    if ((!kt_restore_recover(journal, error) && error->status != KEYTRIM_ERROR_INVALID) ||
        !kt_journal_forget(journal, 0, count, error) ||
        !kt_journal_forget(journal, journal->run_count, journal->manifests.count, error)) {
        return false;
    }
    kt_journal_sweep(journal);
    if (!command->json) {
        kt_buffer_format(text, "Cleared %zu run%s; %zu can still be undone.\n", count,
                         plural(count), journal->run_count);
    }
    return true;
}

static bool undo_last(kt_journal *journal, const kt_command *command, kt_buffer *text, size_t *left,
                      keytrim_error *error) {
    /* Recovery fails too if an original is lost, which is what --force must get past. */
    if (!kt_restore_recover(journal, error) &&
        !(command->force && error->status == KEYTRIM_ERROR_INVALID)) {
        return false;
    }
    if (!journal->run_count || !journal->locked) {
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT,
                       "nothing to undo: no --in-place run is recorded in %s", journal->folder);
    }
    const size_t last = journal->run_count - 1;
    const char *number = journal->manifests.items[last].name;
    const uint32_t threads = command->jobs ? command->jobs : kt_system_cores();
    kt_manifest run;
    if (!kt_journal_read(journal, kt_kept_arena(), last, &run, error) ||
        !kt_restore_run(journal, run.changes, command->force, threads, left, error) ||
        !(*left ? kt_journal_set_aside(journal, &run, error)
                : kt_journal_forget(journal, last, last + 1, error))) {
        return false;
    }
    kt_journal_sweep(journal);
    if (*left) {
        kt_complain("%zu file%s could not be restored, and the rest of the run was", *left,
                    plural(*left));
    }
    append_run(text, command, number, &run);
    return true;
}

kt_exit kt_run_undo(const kt_command *command) {
    kt_journal journal;
    keytrim_error error;
    kt_buffer text = kt_kept_buffer();
    size_t left = 0;
    bool done =
        kt_journal_open(&journal, command->list ? KT_JOURNAL_READ : KT_JOURNAL_WRITE, &error);
    if (done && !command->list) {
        done = command->clear ? clear_runs(&journal, command, &text, &error)
                              : undo_last(&journal, command, &text, &left, &error);
    }
    const bool lists = command->list || (command->clear && command->json);
    const bool all_read = !done || !lists || list_runs(&journal, command, &text);
    kt_staging_clear();
    kt_journal_close(&journal);
    const char *told = command->json ? kt_kept_text("{\"runs\":[%s]}\n", text.data) : text.data;
    if (!done || ((command->json || !command->quiet) && !kt_print(KT_STDOUT, told, &error))) {
        return kt_give_up(&error);
    }
    return all_read && !left ? KT_EXIT_DONE : KT_EXIT_FAILED;
}
