/* Putting originals back from a locked journal. */
#ifndef KT_CLI_RESTORE_H
#define KT_CLI_RESTORE_H

#include "cli/journal.h"

/* Takes back all the changes of a run. Unless forced, it does nothing if a file has changed since,
 * is read-only or has lost its original. Forced, it first saves a changed file in the journal, and
 * counts in `*left` the models that it cannot restore. It tells of each on standard error. After a
 * failure, or a crash, it can be called again. */
bool kt_restore_run(const kt_journal *journal, const kt_manifest *run, bool force, uint32_t threads,
                    size_t *left, keytrim_error *error);

/* Takes back the changes to each model of which only some files were replaced, since a .gltf and
 * its buffers cannot change in one step. */
bool kt_restore_torn(const kt_journal *journal, const kt_manifest *run, keytrim_error *error);

/* Staged files in the journal mean that a run or an undo was cut short. If there are any, mends the
 * last run's torn models, and then removes what was left over. */
bool kt_restore_recover(const kt_journal *journal, keytrim_error *error);

#endif
