/* Finds and locks the journal, and records, reads and forgets its runs. */
#include "cli/journal.h"

#include <errno.h>

#include "base/list.h"

static const char journal_name[] = ".keytrim";
static const char partial_prefix[] = "partial-";
static const char ignore_name[] = ".gitignore";

static bool locate(kt_journal *journal, keytrim_error *error) {
    const char *working = kt_file_resolve(".", error);
    if (!working) {
        return kt_fail_at(error, "the working folder");
    }
    const char *at = working;
    while (at && kt_file_kind(kt_path_join(at, journal_name)) != KT_KIND_FOLDER) {
        at = kt_path_above(at);
    }
    const char *folder = kt_path_join(at ? at : working, journal_name);
    *journal = (kt_journal){.project = kt_path_folder(folder),
                            .folder = folder,
                            .objects = kt_path_join(folder, "objects"),
                            .runs = kt_path_join(folder, "runs"),
                            .staging = kt_path_join(folder, "staging"),
                            .lock_path = kt_path_join(folder, "lock")};
    return true;
}

/* Another process may take away a journal that it has created for nothing, so this tries again. */
static bool lock(kt_journal *journal, bool create, keytrim_error *error) {
    enum { MOST_VANISHINGS = 100 };
    int code = ENOENT;
    for (unsigned tries = create ? MOST_VANISHINGS : 1; code == ENOENT && tries; tries--) {
        code = create ? kt_system_make_folder(journal->folder) : EEXIST;
        journal->created |= !code;
        if (!code || code == EEXIST) {
            code = kt_file_lock(journal->lock_path, journal->folder, &journal->lock);
        }
    }
    journal->locked = !code;
    return !code || (code == ENOENT && !create) ||
           kt_fail_system(error, code, "cannot use the undo journal %s", journal->folder);
}

static bool make_contents(const kt_journal *journal, keytrim_error *error) {
    const char *const folders[] = {journal->staging, journal->objects, journal->runs};
    for (size_t i = 0; i < KT_COUNT_OF(folders); i++) {
        const int code = kt_system_make_folder(folders[i]);
        if (code && code != EEXIST) {
            return kt_fail_system(error, code, "cannot make %s", folders[i]);
        }
        /* Files are removed from these, so a planted link must not lead elsewhere. */
        const char *target = NULL;
        if (kt_system_read_link(folders[i], &target) == 0) {
            return kt_fail(error, KEYTRIM_ERROR_INVALID, "%s is a link, and must be a folder",
                           folders[i]);
        }
    }
    const char *path = kt_path_join(journal->folder, ignore_name);
    const kt_new_file everything = {path, "*\n", 2, 0666, .staging = journal->staging};
    return kt_file_kind(path) != KT_KIND_MISSING || kt_file_write(everything, error) ||
           kt_fail_at(error, "%s", path);
}

/* 0 for a name that is no run's. */
static uint32_t number_of(const char *name) {
    const unsigned long long number = strtoull(name, NULL, 10);
    return *name != '0' && !name[strspn(name, "0123456789")] && number <= UINT32_MAX
               ? (uint32_t)number
               : 0;
}

static bool is_manifest(const char *name, kt_kind kind) {
    (void)kind;
    return number_of(name) || !strncmp(name, partial_prefix, strlen(partial_prefix));
}

/* What has no number comes last. */
static int by_number(const void *a, const void *b) {
    return KT_ORDER(number_of(((const kt_folder_entry *)a)->name) - 1,
                    number_of(((const kt_folder_entry *)b)->name) - 1);
}

static bool list_runs(kt_journal *journal, keytrim_error *error) {
    const kt_listing found = kt_folder_list(journal->runs, is_manifest);
    if (found.code && found.code != ENOENT) {
        return kt_fail_system(error, found.code, "cannot read %s", journal->runs);
    }
    if (found.count) {
        qsort(found.items, found.count, sizeof *found.items, by_number);
    }
    journal->manifests = found;
    journal->run_count = 0;
    for (size_t i = 0; i < found.count; i++) {
        journal->run_count += number_of(found.items[i].name) > 0;
    }
    return true;
}

bool kt_journal_open(kt_journal *journal, kt_journal_use use, keytrim_error *error) {
    *journal = (kt_journal){0};
    return locate(journal, error) &&
           (use == KT_JOURNAL_READ || lock(journal, use == KT_JOURNAL_CREATE, error)) &&
           (!journal->locked || make_contents(journal, error)) && list_runs(journal, error);
}

void kt_journal_close(kt_journal *journal) {
    /* Another process may have recorded a run between the creation and the lock. */
    const int code =
        journal->created && journal->locked ? kt_system_remove_folder(journal->runs) : -1;
    if (!code || code == ENOENT) {
        kt_system_remove_folder(journal->objects);
        kt_system_remove_folder(journal->staging);
        kt_system_remove(kt_path_join(journal->folder, ignore_name));
    }
    if (journal->locked) {
        kt_system_unlock(journal->lock_path, journal->lock);
    }
    if (journal->created) {
        kt_system_remove_folder(journal->folder);
    }
}

/* ---- Reading */

bool kt_journal_read(const kt_journal *journal, kt_arena *arena, size_t index,
                     kt_manifest *manifest, keytrim_error *error) {
    assert(index < journal->manifests.count);
    const char *path = journal->manifests.items[index].path;
    kt_contents text;
    const bool read = kt_file_read(path, KT_READ_COPY, &text, error) &&
                      kt_manifest_parse(arena, text.data, text.size, manifest, error);
    kt_contents_release(&text);
    if (!read && error->status == KEYTRIM_ERROR_INVALID) {
        return kt_fail(error, error->status,
                       "%s is damaged: %s; mend it, or move it away to do without that run", path,
                       error->message);
    }
    return read || kt_fail_at(error, "%s", path);
}

bool kt_journal_collect(const kt_journal *journal, bool lossy_results, kt_table *digests,
                        keytrim_error *error) {
    bool fine = true;
    for (size_t index = 0; fine && index < journal->manifests.count; index++) {
        kt_arena scratch = kt_passing_arena();
        kt_manifest run;
        fine = kt_journal_read(journal, &scratch, index, &run, error);
        for (size_t i = 0; fine && i < run.changes.count; i++) {
            const kt_change *change = &run.changes.items[i];
            if (!lossy_results || change->role == KT_CHANGE_LOSSY) {
                kt_first_time(digests, (lossy_results ? &change->after : &change->before)->text);
            }
        }
        kt_arena_clear(&scratch);
    }
    return fine;
}

/* ---- Writing */

void kt_journal_expect(kt_journal *journal, size_t count) {
    /* Flushing the disk also waits for what other programs have written. */
    enum { MOST_FLUSHED_SINGLY = 32 };
    journal->flushes_together =
        count > MOST_FLUSHED_SINGLY && kt_system_can_flush_disk(journal->staging);
}

bool kt_journal_flush_staged(kt_journal *journal, keytrim_error *error) {
    const int code = journal->flushes_together ? kt_system_flush_disk(journal->staging) : 0;
    journal->flushes_together = false;
    return !code || kt_fail_system(error, code, "cannot write %s", journal->staging);
}

kt_new_file kt_journal_file(const kt_journal *journal, const char *path,
                            const kt_contents *contents) {
    /* A journal may come with a download, so a link in it must not lend its target's mode. */
    return (kt_new_file){path,
                         contents->data,
                         contents->size,
                         contents->status.mode & 0666U,
                         .flush = !journal->flushes_together,
                         .afresh = kt_path_below(journal->folder, path),
                         .staging = journal->staging};
}

/* After a change to the runs. */
static bool settle(kt_journal *journal, keytrim_error *error) {
    return list_runs(journal, error) && kt_flush_folder(journal->runs, error);
}

bool kt_journal_record(kt_journal *journal, const kt_manifest *manifest, bool again,
                       keytrim_error *error) {
    assert(journal->locked && (!again || journal->run_count));
    const size_t count = journal->run_count;
    const unsigned long last = count ? number_of(journal->manifests.items[count - 1].name) : 0;
    if (!again && last == UINT32_MAX) {
        return kt_fail(error, KEYTRIM_ERROR_LIMIT, "%s has no run numbers left", journal->folder);
    }
    const char *path = kt_kept_text("%s/%lu", journal->runs, again ? last : last + 1);
    const char *text = kt_manifest_format(manifest);
    const kt_contents file = {text, strlen(text), .status.mode = 0666};
    return kt_flush_folder(journal->objects, error) && kt_flush_folder(journal->staging, error) &&
           kt_flush_folder(journal->folder, error) &&
           (!journal->created || kt_flush_folder(journal->project, error)) &&
           (kt_file_write(kt_journal_file(journal, path, &file), error) ||
            kt_fail_at(error, "%s", path)) &&
           settle(journal, error);
}

bool kt_journal_forget(kt_journal *journal, size_t first, size_t end, keytrim_error *error) {
    assert(end <= journal->manifests.count);
    for (size_t i = first; i < end; i++) {
        const kt_folder_entry *run = &journal->manifests.items[i];
        const int code = kt_system_remove(run->path);
        if (code) {
            return kt_fail_system(error, code, "cannot remove run %s from %s", run->name,
                                  journal->runs);
        }
    }
    return first == end || settle(journal, error);
}

bool kt_journal_set_aside(kt_journal *journal, const kt_manifest *last, keytrim_error *error) {
    assert(journal->locked && journal->run_count);
    /* Run numbers are used again, so the name comes from the content. */
    const char *text = kt_manifest_format(last);
    const char *path =
        kt_kept_text("%s/%s%s", journal->runs, partial_prefix, kt_sha256(text, strlen(text)).text);
    const int code = kt_system_rename(journal->manifests.items[journal->run_count - 1].path, path);
    return code ? kt_fail_system(error, code, "%s: cannot write it", path) : settle(journal, error);
}

void kt_journal_sweep(kt_journal *journal) {
    kt_table needed = kt_kept_table();
    keytrim_error error;
    if (!journal->locked || !list_runs(journal, &error) ||
        !kt_journal_collect(journal, false, &needed, &error)) {
        return;
    }
    const kt_listing objects = kt_folder_list(journal->objects, NULL);
    for (size_t i = 0; i < objects.count; i++) {
        const kt_folder_entry *object = &objects.items[i];
        if (kt_is_digest(object->name, '\0') && !kt_table_get(&needed, object->name)) {
            kt_system_remove(object->path);
        }
    }
}
