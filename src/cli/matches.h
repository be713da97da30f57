/* Whether each glob of the options, such as those of --clip and --joint, matched in some file. */
#ifndef KT_CLI_MATCHES_H
#define KT_CLI_MATCHES_H

#include "base/thread.h"
#include "cli/io/collections.h"
#include "cli/io/system.h"

typedef struct kt_matches {
    const keytrim_options *options;
    kt_mutex mutex; /* guards the rest */
    kt_arena arena;
    struct kt_match *rules;
    size_t count;
    kt_table known; /* the clips of all files, while a glob over clips is unmatched */
    kt_texts clips;
} kt_matches;

/* Fails only if memory runs out. Call kt_matches_end afterwards. */
bool kt_matches_start(kt_matches *matches, const keytrim_options *options);

/* Notes the result of the file at `index`. Any thread may call it. `name` must last. */
void kt_matches_note(kt_matches *matches, const keytrim_result *result, size_t index,
                     const char *name);

/* Fails if a glob matched in none of the files, with the nearest names. */
bool kt_matches_check(kt_matches *matches, keytrim_error *error);

/* Accepts all zero. */
void kt_matches_end(kt_matches *matches);

#endif
