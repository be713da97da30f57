/* --for: the settings that suit some players, and what a user of each must know. */
#ifndef KT_CLI_PRESETS_H
#define KT_CLI_PRESETS_H

#include "cli/options/command.h"

/* Sets the options that the command's players allow, but for those that are decided. */
void kt_preset_apply(kt_command *command);

/* Adds the lines that a summary gives: the flags that --for chose, and what a player needs for the
 * output. Fails only if memory runs out. */
bool kt_preset_notes(kt_arena *arena, const kt_command *command, const keytrim_summary *summary,
                     kt_texts *notes);

#endif
