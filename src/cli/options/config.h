/* keytrim.json, which holds a project's settings: see docs/command-line.md. */
#ifndef KT_CLI_CONFIG_H
#define KT_CLI_CONFIG_H

#include "cli/options/command.h"

/* All zero if no file applies. */
typedef struct kt_config {
    const char *names; /* of the files, as they are shown */
    /* For each file, the settings at its top and then each override. */
    struct kt_config_layer *items;
    size_t count;
} kt_config;

/* Finds, reads and checks the files that apply to a command, if any. */
bool kt_config_load(const kt_command *command, kt_config *config, keytrim_error *error);

/* Checks the text of a file in the resolved `folder`, and adds it. The config points into both. */
bool kt_config_parse(const char *text, size_t size, const char *folder, kt_config *config,
                     keytrim_error *error);

/* The command for the input at `path`, which lies in the resolved `folder`: its flags, and the
 * settings that they leave open. It may be a copy, whose `config` names the files. Any thread may
 * call it. */
const kt_command *kt_config_apply(const kt_config *config, const kt_command *command,
                                  const char *path, const char *folder);

#endif
