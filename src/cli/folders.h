/* The folders that files are put in: made where missing, and flushed or taken away afterwards. */
#ifndef KT_CLI_FOLDERS_H
#define KT_CLI_FOLDERS_H

#include "cli/options.h"
#include "cli/table.h"

typedef struct kt_folders {
    kt_table known;
    kt_texts used; /* with the folder above each one that was made */
    kt_texts made; /* outer ones first */
} kt_folders;

static inline kt_folders kt_folders_start(kt_arena *arena) {
    return (kt_folders){.known.arena = arena};
}

/* Notes a resolved folder as used, and makes what is missing of it. `path` may be NULL, for memory
 * that ran out. */
bool kt_folders_make(kt_folders *folders, const char *path, keytrim_error *error);

/* Puts the names in every used folder on disk. */
bool kt_folders_flush(const kt_folders *folders, keytrim_error *error);

/* Removes the folders that were made and have stayed empty. */
void kt_folders_prune(const kt_folders *folders);

#endif
