/* Finds and locks the journal, and records, reads and forgets its runs. */
#include "cli/journal.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/io/console.h"
#include "cli/io/path.h"
#include "cli/options/values.h"

static const char journal_name[] = ".keytrim";
static const char partial_prefix[] = "partial-";
static const char ignore_name[] = ".gitignore";

static bool locate(kt_journal *journal, keytrim_error *error) {
    kt_arena *arena = journal->arena;
    const char *working = kt_file_resolve(arena, ".", error);
    if (!working) {
        return kt_fail_at(error, "the working folder");
    }
    journal->project = working;
    for (const char *at = working; at; at = kt_path_above(arena, at)) {
        const char *folder = kt_path_join(arena, at, journal_name);
        if (folder && kt_file_kind(folder) == KT_KIND_FOLDER) {
            journal->project = at;
            break;
        }
    }
    journal->folder = kt_path_join(arena, journal->project, journal_name);
    journal->objects = kt_path_join(arena, journal->folder, "objects");
    journal->runs = kt_path_join(arena, journal->folder, "runs");
    journal->staging = kt_path_join(arena, journal->folder, "staging");
    journal->lock_path = kt_path_join(arena, journal->folder, "lock");
    return (journal->objects && journal->runs && journal->staging && journal->lock_path) ||
           kt_fail_memory(error);
}

static int try_lock(kt_journal *journal, bool create) {
    if (create) {
        const int code = kt_system_make_folder(journal->folder);
        journal->created |= !code;
        if (code && code != EEXIST) {
            return code;
        }
    }
    const int code = kt_system_lock(journal->lock_path, &journal->lock);
    journal->locked = !code;
    return code;
}

static bool lock(kt_journal *journal, bool create, keytrim_error *error) {
    enum { TRIES_BEFORE_NOTICE = 10, MOST_VANISHINGS = 100 };
    int code = EAGAIN;
    for (unsigned tries = 0, vanishings = 0; code == EAGAIN; tries++) {
        if (tries == TRIES_BEFORE_NOTICE) {
            kt_complain("waiting for another keytrim to finish with %s", journal->folder);
        }
        code = kt_system_interrupted() ? EINTR : try_lock(journal, create);
        /* The other process took away a journal that it had created for nothing. */
        if (code == ENOENT && create && ++vanishings < MOST_VANISHINGS) {
            code = EAGAIN;
        }
    }
    return !code || (code == ENOENT && !create) ||
           kt_fail_system(error, code, "cannot use the undo journal %s", journal->folder);
}

static bool make_contents(const kt_journal *journal, keytrim_error *error) {
    const char *const folders[] = {journal->staging, journal->objects, journal->runs};
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
        const int code = kt_system_make_folder(folders[i]);
        if (code && code != EEXIST) {
            return kt_fail_system(error, code, "cannot make %s", folders[i]);
        }
        /* Files are removed from these, so a planted link must not lead elsewhere. */
        kt_buffer target = {.arena = journal->arena};
        if (kt_system_read_link(folders[i], &target) == 0) {
            return kt_fail(error, KEYTRIM_ERROR_INVALID, "%s is a link, and must be a folder",
                           folders[i]);
        }
    }
    const char *path = kt_path_join(journal->arena, journal->folder, ignore_name);
    if (!path) {
        return kt_fail_memory(error);
    }
    const kt_new_file everything = {.data = "*\n", .size = 2, .mode = 0666};
    return kt_file_kind(path) != KT_KIND_MISSING ||
           kt_file_write(journal->staging, path, &everything, error) ||
           kt_fail_at(error, "%s", path);
}

static int by_number(const void *a, const void *b) {
    const uint32_t first = *(const uint32_t *)a;
    const uint32_t second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

static bool is_run(const char *name, uint32_t *number) {
    return name[0] != '0' && kt_read_count(name, 1, number);
}

static bool is_partial_run(const char *name) {
    return !strncmp(name, partial_prefix, strlen(partial_prefix));
}

static bool list_runs(kt_journal *journal, keytrim_error *error) {
    kt_folder_entry *entries = NULL;
    size_t count = 0;
    const int code = kt_folder_read(journal->arena, journal->runs, &entries, &count);
    if (code && code != ENOENT) {
        return kt_fail_system(error, code, "cannot read %s", journal->runs);
    }
    /* The spare place is for the run that this process may record. */
    journal->numbers = kt_alloc(journal->arena, count + 1, sizeof *journal->numbers);
    if (!journal->numbers) {
        return kt_fail_memory(error);
    }
    for (size_t i = 0; i < count; i++) {
        journal->run_count += is_run(entries[i].name, &journal->numbers[journal->run_count]);
    }
    qsort(journal->numbers, journal->run_count, sizeof *journal->numbers, by_number);
    return true;
}

bool kt_journal_open(kt_journal *journal, kt_arena *arena, kt_journal_use use,
                     keytrim_error *error) {
    *journal = (kt_journal){.arena = arena};
    return locate(journal, error) &&
           (use == KT_JOURNAL_READ || lock(journal, use == KT_JOURNAL_CREATE, error)) &&
           (!journal->locked || make_contents(journal, error)) && list_runs(journal, error);
}

void kt_journal_close(kt_journal *journal) {
    /* Another process may have recorded a run between the creation and the lock. */
    const int code =
        journal->created && journal->locked ? kt_system_remove_folder(journal->runs) : -1;
    if (!code || code == ENOENT) {
        const char *ignore = kt_path_join(journal->arena, journal->folder, ignore_name);
        kt_system_remove_folder(journal->objects);
        kt_system_remove_folder(journal->staging);
        if (ignore) {
            kt_system_remove(ignore);
        }
    }
    if (journal->locked) {
        kt_system_unlock(journal->lock_path, journal->lock);
    }
    if (journal->created) {
        kt_system_remove_folder(journal->folder);
    }
}

static const char *run_path(const kt_journal *journal, kt_arena *arena, uint32_t number) {
    char name[16];
    (void)snprintf(name, sizeof name, "%" PRIu32, number);
    return kt_path_join(arena, journal->runs, name);
}

static bool read_run(kt_arena *arena, const char *path, kt_manifest *manifest,
                     keytrim_error *error) {
    if (!path) {
        return kt_fail_memory(error);
    }
    kt_contents text;
    if (kt_file_read(arena, path, KT_READ_COPY, &text, error) &&
        kt_manifest_parse(arena, text.data, text.size, manifest, error)) {
        kt_contents_release(arena, &text);
        return true;
    }
    if (error->status == KEYTRIM_ERROR_INVALID) {
        return kt_fail(error, error->status,
                       "%s is damaged: %s; mend it, or move it away to do without that run", path,
                       error->message);
    }
    return kt_fail_at(error, "%s", path);
}

bool kt_journal_read(const kt_journal *journal, kt_arena *arena, size_t index,
                     kt_manifest *manifest, keytrim_error *error) {
    assert(index < journal->run_count);
    return read_run(arena, run_path(journal, arena, journal->numbers[index]), manifest, error);
}

static bool collect_run(const char *runs, const char *name, bool lossy_results, kt_table *digests,
                        keytrim_error *error) {
    kt_arena scratch = {0};
    kt_manifest manifest = {0};
    bool fine = read_run(&scratch, kt_path_join(&scratch, runs, name), &manifest, error);
    for (size_t i = 0; fine && i < manifest.count; i++) {
        const kt_change *change = &manifest.changes[i];
        const kt_digest *digest = lossy_results ? &change->after : &change->before;
        if (!lossy_results || change->role == KT_CHANGE_LOSSY) {
            fine = kt_table_put(digests, digest->text, digests) || kt_fail_memory(error);
        }
    }
    kt_arena_clear(&scratch);
    return fine;
}

/* Adds the lossy results of all runs in a folder to `digests`, or else their originals. */
static bool collect(const char *runs, bool lossy_results, kt_table *digests, keytrim_error *error) {
    kt_folder_entry *entries = NULL;
    size_t count = 0;
    const int code = kt_folder_read(digests->arena, runs, &entries, &count);
    bool fine = !code || code == ENOENT || kt_fail_system(error, code, "cannot read %s", runs);
    for (size_t i = 0; fine && i < count; i++) {
        uint32_t number = 0;
        fine = !(is_run(entries[i].name, &number) || is_partial_run(entries[i].name)) ||
               collect_run(runs, entries[i].name, lossy_results, digests, error);
    }
    return fine;
}

bool kt_journal_find_lossy(const kt_journal *journal, kt_table *lossy, keytrim_error *error) {
    return collect(journal->runs, true, lossy, error);
}

static bool flush(const char *folder, keytrim_error *error) {
    const int code = kt_system_flush_folder(folder);
    return !code || kt_fail_system(error, code, "cannot write %s", folder);
}

bool kt_journal_flushes_each(const kt_journal *journal, size_t count) {
    /* Flushing the disk also waits for what other programs have written. */
    enum { MOST_FLUSHED_SINGLY = 32 };
    return count <= MOST_FLUSHED_SINGLY || !kt_system_can_flush_disk(journal->staging);
}

bool kt_journal_flush_staged(const kt_journal *journal, keytrim_error *error) {
    const int code = kt_system_flush_disk(journal->staging);
    return !code || kt_fail_system(error, code, "cannot write %s", journal->staging);
}

bool kt_journal_record(kt_journal *journal, const kt_manifest *manifest, bool again,
                       keytrim_error *error) {
    assert(journal->locked && (!again || journal->run_count));
    const uint32_t last = journal->run_count ? journal->numbers[journal->run_count - 1] : 0;
    if (!again && last == UINT32_MAX) {
        return kt_fail(error, KEYTRIM_ERROR_LIMIT, "%s has no run numbers left", journal->folder);
    }
    const uint32_t number = again ? last : last + 1;
    const char *path = run_path(journal, journal->arena, number);
    kt_buffer text = {.arena = journal->arena};
    kt_manifest_format(&text, manifest);
    if (!path || text.failed) {
        return kt_fail_memory(error);
    }
    const kt_new_file file = {.data = text.data, .size = text.size, .mode = 0666, .flush = true};
    if (!flush(journal->objects, error) || !flush(journal->staging, error) ||
        !flush(journal->folder, error) || (journal->created && !flush(journal->project, error))) {
        return false;
    }
    if (!kt_file_write(journal->staging, path, &file, error)) {
        return kt_fail_at(error, "%s", path);
    }
    if (!again) {
        journal->numbers[journal->run_count++] = number;
    }
    return flush(journal->runs, error);
}

bool kt_journal_forget(kt_journal *journal, size_t index, size_t count, keytrim_error *error) {
    assert(index + count <= journal->run_count);
    uint32_t *numbers = journal->numbers + index;
    for (size_t i = 0; i < count; i++) {
        const char *path = run_path(journal, journal->arena, numbers[i]);
        const int code = path ? kt_system_remove(path) : ENOMEM;
        if (code) {
            return kt_fail_system(error, code, "cannot remove run %" PRIu32 " from %s", numbers[i],
                                  journal->runs);
        }
    }
    journal->run_count -= count;
    memmove(numbers, numbers + count, (journal->run_count - index) * sizeof *numbers);
    return !count || flush(journal->runs, error);
}

bool kt_journal_set_aside(kt_journal *journal, const kt_manifest *last, keytrim_error *error) {
    assert(journal->locked && journal->run_count);
    /* Run numbers are used again, so the name comes from the content. */
    kt_buffer text = {.arena = journal->arena};
    kt_buffer to = {.arena = journal->arena};
    kt_manifest_format(&text, last);
    kt_buffer_format(&to, "%s/%s%s", journal->runs, partial_prefix,
                     kt_sha256(text.data, text.size).text);
    const char *from = run_path(journal, journal->arena, journal->numbers[--journal->run_count]);
    if (!from || text.failed || to.failed) {
        return kt_fail_memory(error);
    }
    return (kt_file_move(from, to.data, error) || kt_fail_at(error, "%s", to.data)) &&
           flush(journal->runs, error);
}

void kt_journal_forget_partial(const kt_journal *journal) {
    kt_folder_entry *entries = NULL;
    size_t count = 0;
    kt_folder_read(journal->arena, journal->runs, &entries, &count);
    for (size_t i = 0; i < count; i++) {
        const char *path = kt_path_join(journal->arena, journal->runs, entries[i].name);
        if (is_partial_run(entries[i].name)) {
            kt_file_discard(&path);
        }
    }
}

void kt_journal_sweep(const kt_journal *journal) {
    kt_arena scratch = {0};
    kt_table needed = {.arena = &scratch};
    keytrim_error error;
    kt_folder_entry *entries = NULL;
    size_t count = 0;
    if (collect(journal->runs, false, &needed, &error)) {
        kt_folder_read(&scratch, journal->objects, &entries, &count);
    }
    for (size_t i = 0; i < count; i++) {
        const char *name = entries[i].name;
        const char *path = kt_path_join(&scratch, journal->objects, name);
        const bool is_object =
            strspn(name, "0123456789abcdef") == KT_DIGEST_LENGTH && !name[KT_DIGEST_LENGTH];
        if (path && is_object && !kt_table_get(&needed, name)) {
            kt_system_remove(path);
        }
    }
    kt_arena_clear(&scratch);
}

const char *kt_journal_shorten(const kt_journal *journal, const char *path) {
    const char *relative = kt_path_below(journal->project, path);
    return relative ? relative : path;
}
