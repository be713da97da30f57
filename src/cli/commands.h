/* The things that keytrim does. Each prints its own results and failures. */
#ifndef KT_CLI_COMMANDS_H
#define KT_CLI_COMMANDS_H

#include "cli/io/console.h"
#include "cli/options/command.h"

kt_exit kt_run_trim(kt_arena *arena, const kt_command *command);
kt_exit kt_run_compare(kt_arena *arena, const kt_command *command);
kt_exit kt_run_undo(kt_arena *arena, const kt_command *command);

#endif
