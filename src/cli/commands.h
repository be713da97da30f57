/* The things that keytrim does. Each prints its own results and failures. */
#ifndef KT_CLI_COMMANDS_H
#define KT_CLI_COMMANDS_H

#include "cli/options/command.h"

kt_exit kt_run_trim(const kt_command *command);
kt_exit kt_run_compare(const kt_command *command);
kt_exit kt_run_undo(const kt_command *command);

#endif
