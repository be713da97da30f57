/* Whether each glob of --clip, --joint, --curve-tolerance and --keep-times matched in some file. */
#ifndef KT_CLI_MATCHES_H
#define KT_CLI_MATCHES_H

#include "cli/system.h"

typedef struct kt_matches {
    kt_mutex mutex;
    struct kt_match *rules;
    size_t count;
} kt_matches;

/* Fails only if memory runs out. */
bool kt_matches_start(kt_matches *matches, kt_arena *arena, const keytrim_options *options);

/* Notes the result of the file at `index`. Any thread may call it. `name` must last. */
void kt_matches_note(kt_matches *matches, const keytrim_result *result, size_t index,
                     const char *name);

/* Fails if a glob matched in none of the files, with what one of them had instead. */
bool kt_matches_check(const kt_matches *matches, keytrim_error *error);

#endif
