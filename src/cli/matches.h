/* Whether each glob of the options, such as those of --clip and --joint, matched in some file. */
#ifndef KT_CLI_MATCHES_H
#define KT_CLI_MATCHES_H

#include "keytrim.h"

/* One thread uses it at a time. */
typedef struct kt_matches kt_matches;

kt_matches *kt_matches_start(const keytrim_options *options);

/* Notes the result of the file at `index`. */
void kt_matches_note(kt_matches *matches, const keytrim_result *result, size_t index,
                     const char *name);

/* Fails if a glob matched in none of the files, with the nearest names. */
bool kt_matches_check(kt_matches *matches, keytrim_error *error);

#endif
