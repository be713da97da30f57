/* The .keytrim folder, which holds what undo needs: see docs/undo.md. */
#ifndef KT_CLI_JOURNAL_H
#define KT_CLI_JOURNAL_H

#include "cli/io/files.h"
#include "cli/manifest.h"

typedef enum kt_journal_use {
    KT_JOURNAL_READ,  /* takes no lock and writes nothing */
    KT_JOURNAL_WRITE, /* waits for the lock */
    KT_JOURNAL_CREATE /* the same, and makes a journal if there is none */
} kt_journal_use;

/* All paths are absolute. */
typedef struct kt_journal {
    kt_arena *arena;
    const char *project; /* the folder that holds the journal */
    const char *folder;
    const char *objects;
    const char *runs;
    const char *staging;
    const char *lock_path;
    uint32_t *numbers; /* of its runs, oldest first */
    size_t run_count;
    bool created;
    bool locked;
    kt_handle lock;
} kt_journal;

/* Finds the nearest journal at or above the working folder. One that does not exist has no runs.
 * Call kt_journal_close afterwards, even if this fails. */
bool kt_journal_open(kt_journal *journal, kt_arena *arena, kt_journal_use use,
                     keytrim_error *error);

/* Lets go of the lock, and removes a journal that was created for nothing. Accepts all zero. */
void kt_journal_close(kt_journal *journal);

/* Whether each of `count` staged files must be flushed as it is written. If not, they are flushed
 * all at once by kt_journal_flush_staged, which is many times faster. */
bool kt_journal_flushes_each(const kt_journal *journal, size_t count);
bool kt_journal_flush_staged(const kt_journal *journal, keytrim_error *error);

/* Reads the run at `index` of `numbers`. */
bool kt_journal_read(const kt_journal *journal, kt_arena *arena, size_t index,
                     kt_manifest *manifest, keytrim_error *error);

/* Adds to `lossy` the digest of every lossy result of its runs. */
bool kt_journal_find_lossy(const kt_journal *journal, kt_table *lossy, keytrim_error *error);

/* Makes a run the last, or with `again` replaces the last. When it returns, the run and the objects
 * that were put in place before it are on disk. */
bool kt_journal_record(kt_journal *journal, const kt_manifest *manifest, bool again,
                       keytrim_error *error);

/* Forgets `count` runs from `index` on. */
bool kt_journal_forget(kt_journal *journal, size_t index, size_t count, keytrim_error *error);

/* Takes the last run, which could be undone only in part, off the list. Its originals stay, and its
 * lossy results stay known, until the second of these is called. */
bool kt_journal_set_aside(kt_journal *journal, const kt_manifest *last, keytrim_error *error);
void kt_journal_forget_partial(const kt_journal *journal);

/* Removes the objects that no run needs. If a run cannot be read, all stay. */
void kt_journal_sweep(const kt_journal *journal);

/* The form that a manifest has of a resolved path. Joining it to `project` gives that back. */
const char *kt_journal_shorten(const kt_journal *journal, const char *path);

#endif
