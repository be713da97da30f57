/* The record of one run in place, and its stored form: see docs/undo.md. */
#ifndef KT_CLI_MANIFEST_H
#define KT_CLI_MANIFEST_H

#include "base/error.h"
#include "cli/sha256.h"

typedef enum kt_change_role {
    KT_CHANGE_LOSSLESS, /* a trimmed file */
    KT_CHANGE_LOSSY,    /* one on which this run or an earlier one spent a tolerance */
    KT_CHANGE_BUFFER    /* an external buffer of the next trimmed file */
} kt_change_role;

typedef struct kt_change {
    kt_change_role role;
    kt_digest before; /* empty if the run created the file */
    kt_digest after;  /* the same as `before` for a buffer that only the original needs */
    const char *path; /* below the folder that holds the journal, or else absolute */
} kt_change;

/* In the order in which they are made. */
typedef struct kt_changes {
    kt_change *items;
    size_t count;
} kt_changes;

typedef struct kt_manifest {
    const char *time; /* "2026-01-31T09:30:00Z" */
    const char *command;
    kt_changes changes;
} kt_manifest;

const char *kt_manifest_format(const kt_manifest *manifest);

/* The manifest lies in `arena`, and does not refer to `text`. */
bool kt_manifest_parse(kt_arena *arena, const char *text, size_t size, kt_manifest *manifest,
                       keytrim_error *error);

#endif
