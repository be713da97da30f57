#ifndef KT_CLI_BUFFERS_H
#define KT_CLI_BUFFERS_H

#include "cli/inputs.h"
#include "cli/options.h"
#include "cli/system.h"
#include "cli/table.h"

/* ---- The files that a glTF file may refer to. This is a search and no parser, so that it serves
 * for files that the library would refuse; to find one too many only spares a file. */

/* Adds the value of each "uri" but for embedded data. Fails only if memory runs out. */
bool kt_uris_find(kt_arena *arena, const void *data, size_t size, kt_texts *uris);

/* The path that a relative URI stands for, or NULL if memory ran out. */
char *kt_uri_path(kt_arena *arena, const char *uri);

/* ---- Which glTF files use which external buffers. Models are read only once someone asks. */

typedef struct kt_sharing {
    const kt_inputs *inputs;
    kt_mutex mutex; /* guards the rest */
    kt_arena arena;
    bool inputs_scanned;
    bool failed;
    kt_table scanned; /* folders and models */
    kt_table users;   /* by a file's identity: the one model that uses it, or "" for several uses */
} kt_sharing;

void kt_sharing_start(kt_sharing *sharing, const kt_inputs *inputs);

/* Sets `*user` to the resolved path of the one model that uses the existing file at `path`; to ""
 * if it has several uses; and to NULL if it has none. The models asked are the inputs, those that
 * were filtered out, and those beside an input, beside `path` or in `folder`. Any thread may call
 * it. Fails only if memory runs out. */
bool kt_sharing_user(kt_sharing *sharing, const char *path, const char *folder, const char **user);

void kt_sharing_end(kt_sharing *sharing);

/* ---- Where the external buffers of an output go. A buffer keeps its path where that harms no
 * other file, and otherwise is named after the output. It is never put outside the output's folder.
 */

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
