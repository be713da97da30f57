/* The files that a command names: folders walked, wildcards expanded and duplicates left out. */
#ifndef KT_CLI_INPUTS_H
#define KT_CLI_INPUTS_H

#include "cli/options/command.h"

typedef struct kt_input {
    const char *path;     /* as it is shown and opened */
    const char *relative; /* below the folder that was named, or else the file's name */
    const char *real;     /* resolved; NULL for a stream, and if there is a cause */
    const char *home;     /* the file around which rigs are looked for, if that is another */
    const char *cause;    /* why it cannot be read, or NULL */
    bool skipped;         /* the cause is no failure */
    bool named;           /* on the command line, and not found in a folder */
    bool widened;         /* a walk takes such a file only because --include spells its ending */
    uint64_t size;
} kt_input;

typedef struct kt_inputs {
    kt_input *items; /* as named, and within a folder in the order of their names' bytes */
    size_t count;
    size_t root_count; /* how many files and folders were named */
    bool has_folder;
    kt_texts places;  /* the named folders and those of named files, resolved */
    size_t fbx_count; /* of the FBX files that walks passed */
    uint64_t fbx_bytes;
} kt_inputs;

/* Fails if a glob of --include or --exclude matches nothing. Other troubles become an input's
 * cause. `confine` is resolved, or NULL. */
bool kt_inputs_gather(const kt_command *command, const char *confine, kt_inputs *inputs,
                      keytrim_error *error);

#endif
