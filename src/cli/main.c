/* The program's entry: parses the arguments, and runs the command that they name. */
#include "cli/commands.h"

static kt_exit run(kt_arena *arena, int count, char **arguments) {
    keytrim_error error;
    kt_command command;
    if (!kt_system_start(arena, &count, &arguments) || count < 1) {
        kt_complain("cannot start");
        return KT_EXIT_FAILED;
    }
    if (!kt_command_parse(arena, (const char *const *)arguments + 1, (size_t)count - 1, &command,
                          &error)) {
        return kt_give_up(&error);
    }
    /* A command that writes nothing may as well end at once. */
    if (!command.simulate || command.report || command.action == KT_ACTION_UNDO) {
        kt_system_catch_interrupts();
    }
    switch (command.action) {
    case KT_ACTION_COMPARE:
        return kt_run_compare(arena, &command);
    case KT_ACTION_UNDO:
        return kt_run_undo(arena, &command);
    case KT_ACTION_HELP:
        return kt_run_help(arena);
    case KT_ACTION_VERSION:
        return kt_run_version();
    default:
        return kt_run_trim(arena, &command);
    }
}

int main(int count, char **arguments) {
    kt_arena arena = {0};
    const kt_exit status = run(&arena, count, arguments);
    kt_arena_clear(&arena);
    kt_system_pass_on_interrupt();
    return (int)status;
}
