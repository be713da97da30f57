/* The program's entry: parses the arguments, and runs the command that they name, or the help. */
#include "base/figure.h"
#include "cli/commands.h"
#include "cli/options/table.h"

enum { TEXT_COLUMN = 26 };

static const char usage[] =
    "keytrim removes the keyframes that an animation does not need, from glTF files\n"
    "and Unity clips, and measures that the motion stayed put.\n"
    "\n"
    "Usage:\n"
    "  keytrim FILE_OR_FOLDER... [-o PATH | --in-place] [OPTIONS]\n"
    "  keytrim compare A B [OPTIONS]\n"
    "  keytrim undo [--force | --list | --clear [--keep N]]\n"
    "\n"
    "Examples:\n"
    "  keytrim hero.glb                                say what would go; write nothing\n"
    "  keytrim hero.glb -o small.glb                   lossless\n"
    "  keytrim hero.glb -o small.glb --tolerance 1mm   nothing strays more than 1 mm\n"
    "  keytrim hero.glb -o web.glb --tolerance 0.1% --for three\n"
    "  keytrim Assets --in-place                       every clip and model below it\n"
    "  keytrim Assets --in-place --curve-tolerance 1mm --curve-tolerance 0.5deg\n"
    "  keytrim undo                                    take the last --in-place back\n"
    "  keytrim compare hero.glb small.glb              how far apart do they move?\n";

static void append_option(kt_buffer *text, const kt_option *option) {
    const bool alias_first = option->alias && option->alias[1] != '-';
    const char *second = alias_first ? option->name : option->alias;
    const size_t line = text->size;
    kt_buffer_format(text, "  %s%s%s%s%s", alias_first ? option->alias : option->name,
                     second ? ", " : "", second ? second : "", option->form ? " " : "",
                     option->form ? option->form : "");
    if (text->size - line + 2 > TEXT_COLUMN) {
        kt_buffer_text(text, "\n");
    }
    kt_write_wrapped(text, option->help, TEXT_COLUMN);
    if (option->traits & KT_REPEATS) {
        kt_buffer_text(text, ";");
        kt_write_wrapped(text, "repeatable", TEXT_COLUMN);
    }
    kt_buffer_text(text, "\n");
}

static kt_exit run_help(kt_arena *arena) {
    kt_buffer text = {.arena = arena};
    kt_buffer_text(&text, usage);
    for (size_t i = 0; i < kt_option_count; i++) {
        if (kt_options[i].name) {
            append_option(&text, &kt_options[i]);
        } else {
            kt_buffer_format(&text, "\n%s:\n", kt_options[i].help);
        }
    }
    kt_buffer_text(&text, "\nExit status: 0 done; 1 --check or compare found a difference; 2 bad "
                          "usage, or an\ninput failed.\n");
    keytrim_error error;
    const bool printed =
        text.failed ? kt_fail_memory(&error) : kt_print(KT_STDOUT, text.data, &error);
    return printed ? KT_EXIT_DONE : kt_give_up(&error);
}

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
        return run_help(arena);
    case KT_ACTION_VERSION:
        return kt_print(KT_STDOUT, "keytrim " KEYTRIM_VERSION "\n", &error) ? KT_EXIT_DONE
                                                                            : kt_give_up(&error);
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
