/* Where the external buffers of an output go. A buffer keeps its path where that harms no other
 * file, and otherwise is named after the output. It is never put outside the output's folder. */
#ifndef KT_CLI_NAMING_H
#define KT_CLI_NAMING_H

#include "cli/sharing.h"

typedef enum kt_placement {
    KT_PLACE_NOWHERE = 0, /* no buffer is written, so all keep their paths */
    KT_PLACE_IN_PLACE,
    KT_PLACE_MIRRORED, /* under the input's name, among outputs that lie as their inputs do */
    KT_PLACE_APART
} kt_placement;

/* Fill the first group of fields, and leave the rest zero. */
typedef struct kt_naming {
    kt_arena *arena;
    kt_sharing *sharing;
    kt_placement placement;
    const char *input;  /* its buffers lie relative to this */
    const char *output; /* and the output's to this */

    const char *folder; /* the output's, resolved */
    const char *real_output;
    kt_table chosen; /* by path, for buffers that changed and those that did not */
    kt_table taken;  /* resolved paths */
    unsigned serial;
    keytrim_error error; /* why kt_naming_choose returned NULL */
} kt_naming;

/* As a keytrim_name_fn. */
const char *kt_naming_choose(kt_naming *naming, const char *path, bool changed);

/* The resolved path of a name that was chosen, or NULL if memory ran out. */
const char *kt_naming_place(kt_naming *naming, const char *name, keytrim_error *error);

#endif
