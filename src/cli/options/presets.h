/* --for: the settings that suit some players, and what a user of each must know. */
#ifndef KT_CLI_PRESETS_H
#define KT_CLI_PRESETS_H

#include "cli/options/command.h"

/* Sets the options that the command's players allow, but for those that are decided. */
void kt_preset_apply(kt_command *command);

/* Adds the lines that a summary gives under --for: the flags chosen, and what each player then
 * needs. Fails only if memory runs out. */
bool kt_preset_notes(kt_arena *arena, const kt_command *command, kt_texts *notes);

#endif
