/* keytrim.json, which holds a project's settings: see docs/settings.md. */
#ifndef KT_CLI_CONFIG_H
#define KT_CLI_CONFIG_H

#include "cli/options/command.h"

/* All zero if no file applies. */
typedef struct kt_config {
    const char *path;               /* as it is shown */
    const char *folder;             /* resolved */
    struct kt_config_layer *layers; /* the settings at the top, then each override */
    size_t layer_count;
} kt_config;

/* Finds, reads and checks the file that applies to a command, if any. */
bool kt_config_load(kt_arena *arena, const kt_command *command, kt_config *config,
                    keytrim_error *error);

/* Checks the text of a file. Set `path` and `folder` first. The config points into `text`. */
bool kt_config_parse(kt_arena *arena, const char *text, size_t size, kt_config *config,
                     keytrim_error *error);

/* The command for the input at `path`: its flags, and the settings that they leave open. It may be
 * a copy in `arena`, whose `config` is the file's path. NULL on failure. Any thread may call it. */
const kt_command *kt_config_apply(kt_arena *arena, const kt_config *config,
                                  const kt_command *command, const char *path,
                                  keytrim_error *error);

#endif
