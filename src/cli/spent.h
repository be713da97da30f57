/* The lists of what tolerance Unity clips have had spent on them, which a clip has no place for. A
 * list is committed with its project, and knows a clip by its content: see docs/undo.md. */
#ifndef KT_CLI_SPENT_H
#define KT_CLI_SPENT_H

#include "cli/inputs.h"
#include "cli/sha256.h"

/* A line to add to a list, or to take off it. Paths are resolved. */
typedef struct kt_spent_edit {
    const char *list;
    const char *clip; /* below the list's folder */
    kt_digest digest;
    const char *note; /* as keytrim_result_spent gave it; NULL takes the line off */
} kt_spent_edit;

typedef struct kt_spent_edits {
    kt_spent_edit *items;
    size_t count;
} kt_spent_edits;

/* Fills `notes`, by kt_sha256_of_text, from every list in or above the folder of an input. */
bool kt_spent_load(const kt_inputs *inputs, kt_table *notes, keytrim_error *error);

/* The path of the list in a resolved folder, and of the one for a clip in its project. */
const char *kt_spent_list_in(const char *folder);
const char *kt_spent_list_for(const char *clip);

/* Reorders `edits`, and rewrites each list once. One that is left empty is removed. */
bool kt_spent_apply(kt_spent_edits edits, keytrim_error *error);

#endif
