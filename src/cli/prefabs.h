/* The prefabs of --rig and --find-rigs. They are read when a clip first needs them, and then shared
 * by all the clips of a command. */
#ifndef KT_CLI_PREFABS_H
#define KT_CLI_PREFABS_H

#include "cli/inputs.h"
#include "cli/io/files.h"

typedef struct kt_prefabs kt_prefabs;

/* `confine` is resolved, or NULL. */
kt_prefabs *kt_prefabs_start(const kt_command *command, const kt_inputs *inputs,
                             const char *confine);

/* Whether the file of --rig is meant for Unity clips, even if it cannot serve. */
bool kt_prefabs_is_rig(const char *path, const kt_contents *contents);

/* Reads the prefab at `path` with all that it nests; or without its `contents`, all that the clip
 * at `path` may play on. Returns NULL if the prefab cannot serve, and the message then begins with
 * `label` and its path. Any thread may call it. */
const keytrim_project *kt_prefabs_read(kt_prefabs *prefabs, const char *label, const char *path,
                                       const kt_contents *contents, keytrim_error *error);

/* Warns of the files that searches left out. */
void kt_prefabs_complain(kt_prefabs *prefabs);

#endif
