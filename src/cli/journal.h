/* The .keytrim folder, which holds what undo needs: see docs/undo.md. */
#ifndef KT_CLI_JOURNAL_H
#define KT_CLI_JOURNAL_H

#include "cli/io/staging.h"
#include "cli/manifest.h"

typedef enum kt_journal_use {
    KT_JOURNAL_READ,  /* takes no lock and writes nothing */
    KT_JOURNAL_WRITE, /* waits for the lock */
    KT_JOURNAL_CREATE /* the same, and makes a journal if there is none */
} kt_journal_use;

/* All paths are absolute. */
typedef struct kt_journal {
    const char *project; /* the folder that holds the journal */
    const char *folder;
    const char *objects;
    const char *runs;
    const char *staging;
    const char *lock_path;
    kt_listing manifests; /* its runs, oldest first, and then those that were undone in part */
    size_t run_count;
    bool flushes_together; /* what is staged until kt_journal_flush_staged */
    bool created;
    bool locked;
    kt_handle lock;
} kt_journal;

/* Finds the nearest journal at or above the working folder. One that does not exist has no runs.
 * Call kt_journal_close afterwards, even if this fails. */
bool kt_journal_open(kt_journal *journal, kt_journal_use use, keytrim_error *error);

/* Lets go of the lock, and removes a journal that was created for nothing. Accepts all zero. Clear
 * what is staged first. */
void kt_journal_close(kt_journal *journal);

/* Call these before and after staging `count` files, which are then on disk. Many are flushed
 * together, which is many times faster than each as it is written. */
void kt_journal_expect(kt_journal *journal, size_t count);
bool kt_journal_flush_staged(kt_journal *journal, keytrim_error *error);

/* A file that is staged in the journal, with the data and the mode of `contents`. */
kt_new_file kt_journal_file(const kt_journal *journal, const char *path,
                            const kt_contents *contents);

/* Reads the one at `index` of `manifests`. */
bool kt_journal_read(const kt_journal *journal, kt_arena *arena, size_t index,
                     kt_manifest *manifest, keytrim_error *error);

/* Adds to `digests` those of all lossy results of its runs, or else those of all originals. */
bool kt_journal_collect(const kt_journal *journal, bool lossy_results, kt_table *digests,
                        keytrim_error *error);

/* Makes a run the last, or with `again` replaces the last. When it returns, the run and the objects
 * that were put in place before it are on disk. */
bool kt_journal_record(kt_journal *journal, const kt_manifest *manifest, bool again,
                       keytrim_error *error);

/* Forgets the manifests from `first` up to `end`. */
bool kt_journal_forget(kt_journal *journal, size_t first, size_t end, keytrim_error *error);

/* Takes the last run, which could be undone only in part, off the list. Its originals stay, and its
 * lossy results stay known. */
bool kt_journal_set_aside(kt_journal *journal, const kt_manifest *last, keytrim_error *error);

/* Removes the objects that no run needs. If a run cannot be read, all stay. */
void kt_journal_sweep(kt_journal *journal);

/* ---- Putting originals back from a locked journal (restore.c) */

/* Takes back all the changes of a run. Unless forced, it does nothing if a file has changed since,
 * is read-only or has lost its original. Forced, it first saves a changed file in the journal, and
 * counts in `*left` the models that it cannot restore. It tells of each on standard error. After a
 * failure, or a crash, it can be called again. */
bool kt_restore_run(kt_journal *journal, kt_changes changes, bool force, uint32_t threads,
                    size_t *left, keytrim_error *error);

/* Takes back the changes to one model if only some of them were made, since a .gltf and its buffers
 * cannot change in one step. */
bool kt_restore_torn(kt_journal *journal, kt_changes model, keytrim_error *error);

/* Staged files in the journal mean that a run or an undo was cut short. If there are any, mends the
 * last run's torn models, and then removes what was left over. */
bool kt_restore_recover(kt_journal *journal, keytrim_error *error);

#endif
