/* The command line, parsed and checked against itself. Nothing here prints or opens a file. */
#ifndef KT_CLI_OPTIONS_COMMAND_H
#define KT_CLI_OPTIONS_COMMAND_H

#include "cli/io/console.h"

typedef enum kt_action {
    KT_ACTION_TRIM,
    KT_ACTION_COMPARE,
    KT_ACTION_UNDO,
    KT_ACTION_HELP,
    KT_ACTION_VERSION
} kt_action;

enum { KT_MOST_OPTIONS = 96 };

typedef enum kt_decision { KT_UNDECIDED, KT_GIVEN, KT_TURNED_OFF } kt_decision;

/* A path is NULL if its option was not given. */
typedef struct kt_command {
    kt_action action;
    kt_texts arguments; /* all that followed the program's name */
    kt_texts inputs;
    kt_texts includes;
    kt_texts excludes;
    const char *output;
    const char *report;
    const char *rig;
    const char *confine;
    kt_texts configs;
    const char *config; /* the names of the settings files that were applied, or NULL */
    bool no_config;
    uint32_t players; /* a sum of keytrim_player */
    kt_texts added;   /* the files of --add-clips */
    bool split_clips;
    bool pack;
    bool gltfpack;
    bool copy_images;
    bool in_place;
    bool simulate; /* also when nothing says where to write */
    bool check;
    bool json;
    bool verbose;
    bool quiet;
    bool help;
    bool version;
    uint32_t jobs; /* 0 for one a core */

    bool list;
    bool force;
    bool clear;
    uint32_t keep;

    keytrim_options options;              /* without callbacks, threads or the rig's bytes */
    bool has_tolerance;                   /* one was given, if only 0 */
    kt_decision decided[KT_MOST_OPTIONS]; /* for each of the table */
} kt_command;

/* `arguments` follow the program's name. The command points into them. */
bool kt_command_parse(const char *const *arguments, size_t count, kt_command *command,
                      keytrim_error *error);

/* Whether the options have any tolerance. */
bool kt_command_is_lossy(const kt_command *command);

/* Sets the options that the players of --for allow, but for those that are decided. */
void kt_preset_apply(kt_command *command);

/* Adds the lines that a summary gives: the flags that --for chose, and what a player needs for the
 * output. */
void kt_preset_notes(const kt_command *command, const keytrim_summary *summary, kt_texts *notes);

#endif
