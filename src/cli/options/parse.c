/* Reads the arguments by the table of options, and refuses those that do not go together. */
#include "cli/io/path.h"
#include "cli/options/table.h"

static bool fail_unknown(const char *name, keytrim_error *error) {
    kt_texts names = {0};
    for (size_t i = 0; i < kt_option_count; i++) {
        if (kt_options[i].name) {
            kt_add(&names, kt_options[i].name);
        }
        if (kt_options[i].alias) {
            kt_add(&names, kt_options[i].alias);
        }
    }
    return kt_fail_usage(error, "unknown option %s%s (see keytrim --help)", name,
                         kt_suggestion(name, &names));
}

/* `text` is NULL if the option came with no value. */
static bool set_option(kt_command *command, const kt_option *option, const char *text,
                       keytrim_error *error) {
    if (option->traits & KT_ONCE && command->decided[option - kt_options]) {
        return kt_fail_usage(error, "%s can be given only once", option->name);
    }
    if (option->form) {
        return kt_option_set(option, option->name, text, command, error);
    }
    kt_option_switch(option, true, command);
    return !text || kt_fail_usage(error, "%s takes no value", option->name);
}

/* Takes "--no-X" for a switch --X among the settings, which --for or keytrim.json may turn on. */
static bool take_negation(kt_command *command, const char *text) {
    for (size_t i = 0; !strncmp(text, "--no-", 5) && i < kt_option_count; i++) {
        const kt_option *option = &kt_options[i];
        if (option->traits & KT_SETTING && !option->form && !strcmp(option->name + 2, text + 5)) {
            kt_option_switch(option, false, command);
            return true;
        }
    }
    return false;
}

/* Takes the option at `*at`, and the argument after it if that is its value. */
static bool take_option(kt_command *command, size_t *at, keytrim_error *error) {
    const kt_texts *arguments = &command->arguments;
    const char *text = arguments->items[*at];
    size_t length = strcspn(text, "=");
    const char *value = text[length] ? text + length + 1 : NULL;
    if (text[1] == 'j' && text[2] >= '0' && text[2] <= '9') {
        length = 2;
        value = text + 2;
    }
    const kt_option *option = kt_option_find(text, length);
    if (!option) {
        return take_negation(command, text) || fail_unknown(kt_kept_part(text, length), error);
    }
    /* A value that looks like a long option was forgotten, unless it is joined on with "=". */
    if (option->form && !value && *at + 1 < arguments->count &&
        strncmp(arguments->items[*at + 1], "--", 2) != 0) {
        value = arguments->items[++*at];
    }
    return set_option(command, option, value, error);
}

static bool take_verb(kt_command *command, const char *text) {
    static const char *const verbs[] = {
        [KT_ACTION_COMPARE] = "compare", [KT_ACTION_UNDO] = "undo", [KT_ACTION_HELP] = "help"};
    for (kt_action action = KT_ACTION_COMPARE; action <= KT_ACTION_HELP; action++) {
        if (command->action == KT_ACTION_TRIM && !command->inputs.count &&
            !strcmp(text, verbs[action])) {
            command->action = action;
            return true;
        }
    }
    return false;
}

static bool take_arguments(kt_command *command, keytrim_error *error) {
    bool only_paths = false;
    for (size_t at = 0; at < command->arguments.count && !command->help; at++) {
        const char *text = command->arguments.items[at];
        if (!only_paths && !strcmp(text, "--")) {
            only_paths = true;
        } else if (!only_paths && text[0] == '-' && text[1]) {
            if (!take_option(command, &at, error)) {
                return false;
            }
        } else if (!*text) {
            return kt_fail_usage(error, "an argument is empty");
        } else if (only_paths || !take_verb(command, text)) {
            kt_add(&command->inputs, kt_path_from_argument(text));
        }
    }
    return true;
}

/* Sets what follows from the options that were given. */
static void derive(kt_command *command) {
    command->simulate |= !command->in_place && !command->output;
    command->options.detail = command->verbose || command->report;
    command->options.skip_gzip = !command->options.detail && !command->json;
    command->options.name_flags = true;
    kt_preset_apply(command);
    if (command->help || command->version) {
        command->action = command->help ? KT_ACTION_HELP : KT_ACTION_VERSION;
    }
}

/* ---- Options that do not go together */

static bool check_option(const kt_command *command, const kt_option *option, keytrim_error *error) {
    static const char *const actions[] = {[KT_ACTION_TRIM] = "trimming",
                                          [KT_ACTION_COMPARE] = "keytrim compare",
                                          [KT_ACTION_UNDO] = "keytrim undo"};
    const kt_action action = command->action;
    if (!(option->traits & 1U << action)) {
        return kt_fail_usage(
            error, "%s is an option of %s, not of %s", option->name,
            actions[option->traits & KT_FOR_TRIM ? KT_ACTION_TRIM : KT_ACTION_UNDO],
            actions[action]);
    }
    for (size_t i = 0; i < kt_option_count; i++) {
        if (command->decided[i] == KT_GIVEN && kt_options_clash(option, &kt_options[i])) {
            return kt_fail_usage(error, "%s and %s cannot be used together", option->name,
                                 kt_options[i].name);
        }
    }
    return command->clear || strcmp(option->name, "--keep") != 0 ||
           kt_fail_usage(error, "--keep needs --clear");
}

bool kt_command_is_lossy(const kt_command *command) {
    const keytrim_options *options = &command->options;
    bool lossy = options->max_error > 0 || options->max_error_share > 0 || options->max_size ||
                 options->max_gzip;
    for (size_t i = 0; i < options->joint_rule_count; i++) {
        lossy |= options->joint_rules[i].max_error > 0;
    }
    for (size_t i = 0; i < options->clip_rule_count; i++) {
        lossy |= options->clip_rules[i].max_error > 0;
    }
    for (size_t i = 0; i < options->curve_rule_count; i++) {
        lossy |= options->curve_rules[i].max_error > 0;
    }
    return lossy;
}

static bool check_options(const kt_command *command, keytrim_error *error) {
    for (size_t i = 0; i < kt_option_count; i++) {
        if (command->decided[i] == KT_GIVEN && !check_option(command, &kt_options[i], error)) {
            return false;
        }
    }
    return !command->check || !kt_command_is_lossy(command) ||
           kt_fail_usage(error, "--check is a lossless run: to try a tolerance, use --simulate");
}

static bool is_dash(const char *path) {
    return path && !strcmp(path, "-");
}

static bool check_inputs(const kt_command *command, keytrim_error *error) {
    const size_t count = command->inputs.count;
    size_t dashes = 0;
    for (size_t i = 0; i < count; i++) {
        dashes += is_dash(command->inputs.items[i]);
    }
    if (command->action == KT_ACTION_UNDO) {
        return !count ||
               kt_fail_usage(error, "undo takes no files: it restores all of the last run");
    }
    if (dashes + is_dash(command->rig) > 1) {
        return kt_fail_usage(error, "standard input can be read only once");
    }
    if (command->action == KT_ACTION_COMPARE) {
        return count == 2 || kt_fail_usage(error, "compare needs two files: keytrim compare A B");
    }
    if (!count) {
        return kt_fail_usage(error, "no input: name a file or a folder (see keytrim --help)");
    }
    if (command->copy_images && !command->output) {
        return kt_fail_usage(error, "--copy-images needs -o");
    }
    if (command->gltfpack && !kt_system_gltfpack()) {
        return kt_fail_usage(error,
                             "--gltfpack runs gltfpack's npm package, so it needs keytrim's: npm "
                             "install keytrim gltfpack, and then use npx keytrim");
    }
    if (dashes && command->in_place) {
        return kt_fail_usage(error, "standard input cannot be trimmed in place: use -o");
    }
    if (is_dash(command->output) && command->json && !command->simulate) {
        return kt_fail_usage(error, "--json and -o - cannot share standard output");
    }
    return true;
}

bool kt_command_parse(const char *const *arguments, size_t count, kt_command *command,
                      keytrim_error *error) {
    *command = (kt_command){.arguments = {(const char **)arguments, count}};
    keytrim_options_init(&command->options, sizeof command->options);
    if (!take_arguments(command, error)) {
        return false;
    }
    derive(command);
    return command->action >= KT_ACTION_HELP ||
           (check_options(command, error) && check_inputs(command, error));
}
