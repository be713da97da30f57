/* The program's entry: parses the arguments, and runs the command that they name, or the help. */
#include <stdlib.h>

#include "base/figure.h"
#include "cli/commands.h"
#include "cli/io/staging.h"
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

static const char *help(void) {
    kt_buffer text = kt_kept_buffer();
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
    return text.data;
}

static kt_exit run(char **arguments) {
    size_t count = 0;
    while (arguments[count + 1]) {
        count++;
    }
    keytrim_error error;
    kt_command command;
    if (!kt_command_parse((const char *const *)arguments + 1, count, &command, &error)) {
        return kt_give_up(&error);
    }
    /* A command that writes nothing may as well end at once. */
    if (!command.simulate || command.report || command.action == KT_ACTION_UNDO) {
        kt_system_catch_interrupts();
    }
    switch (command.action) {
    case KT_ACTION_TRIM:
        return kt_run_trim(&command);
    case KT_ACTION_COMPARE:
        return kt_run_compare(&command);
    case KT_ACTION_UNDO:
        return kt_run_undo(&command);
    default: {
        const char *text =
            command.action == KT_ACTION_HELP ? help() : "keytrim " KEYTRIM_VERSION "\n";
        return kt_print(KT_STDOUT, text, &error) ? KT_EXIT_DONE : kt_give_up(&error);
    }
    }
}

/* The run ends as a kill would end it, which leaves each file whole, but it tidies up. */
static void end_without_memory(void) {
    kt_staging_clear();
    kt_complain("out of memory");
    _Exit(KT_EXIT_FAILED);
}

int main(int count, char **arguments) {
    kt_last_resort = end_without_memory;
    arguments = kt_system_start(arguments);
    if (!arguments || count < 1) {
        kt_complain("cannot start");
        return KT_EXIT_FAILED;
    }
    kt_files_start();
    kt_staging_start();
    const kt_exit status = run(arguments);
    kt_staging_clear();
    kt_system_pass_on_interrupt();
    return (int)status;
}
