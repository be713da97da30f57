#include "cli/options.h"

#include <string.h>

#include "base/glob.h"
#include "cli/path.h"
#include "cli/values.h"

typedef enum flag_id {
    OUTPUT,
    IN_PLACE,
    SIMULATE,
    CHECK,
    INCLUDE,
    EXCLUDE,
    CLIP,
    CONFINE,
    JSON,
    REPORT,
    VERBOSE,
    QUIET,
    JOBS,
    HELP,
    VERSION,
    TOLERANCE,
    MAX_SIZE,
    PLANTED,
    JOINT,
    RIG,
    SHELL,
    MINIMIZE,
    CONSTANTS,
    QUANTIZE,
    DEDUP,
    MESHOPT,
    CURVE_TOLERANCE,
    KEEP_VALUES,
    KEEP_TIMES,
    KEEP_LAST_KEYS,
    FLAT_SLOPE,
    LIST,
    FORCE,
    CLEAR,
    KEEP,
    FLAG_COUNT
} flag_id;

/* The actions that take a flag, and the only format that has it. */
enum {
    TRIM = 1 << KT_ACTION_TRIM,
    COMPARE = 1 << KT_ACTION_COMPARE,
    UNDO = 1 << KT_ACTION_UNDO,
    ALL = TRIM | COMPARE | UNDO,
    GLTF = 1 << 8,
    UNITY = 1 << 9
};

typedef struct flag {
    const char *name;
    const char *value; /* what the help calls its value; NULL if it takes none */
    unsigned uses;
    const char *alias;
} flag;

static const flag flags[FLAG_COUNT] = {
    [OUTPUT] = {"-o", "PATH", TRIM, "--output"},
    [IN_PLACE] = {"--in-place", NULL, TRIM, NULL},
    [SIMULATE] = {"--simulate", NULL, TRIM, "--dry-run"},
    [CHECK] = {"--check", NULL, TRIM, NULL},
    [INCLUDE] = {"--include", "GLOB", TRIM, NULL},
    [EXCLUDE] = {"--exclude", "GLOB", TRIM, NULL},
    [CLIP] = {"--clip", "GLOB", TRIM | COMPARE, NULL},
    [CONFINE] = {"--confine", "FOLDER", TRIM | COMPARE, NULL},
    [JSON] = {"--json", NULL, ALL, NULL},
    [REPORT] = {"--report", "FILE.html", TRIM | COMPARE, NULL},
    [VERBOSE] = {"-v", NULL, ALL, "--verbose"},
    [QUIET] = {"-q", NULL, ALL, "--quiet"},
    [JOBS] = {"--jobs", "N", ALL, "-j"},
    [HELP] = {"--help", NULL, ALL, "-h"},
    [VERSION] = {"--version", NULL, ALL, NULL},
    [TOLERANCE] = {"--tolerance", "D", TRIM | COMPARE | GLTF, NULL},
    [MAX_SIZE] = {"--max-size", "BYTES", TRIM | GLTF, NULL},
    [PLANTED] = {"--planted", "SHARE", TRIM | COMPARE | GLTF, NULL},
    [JOINT] = {"--joint", "GLOB=D", TRIM | COMPARE | GLTF, NULL},
    [RIG] = {"--rig", "FILE", TRIM | COMPARE | GLTF, NULL},
    [SHELL] = {"--shell", "D", TRIM | COMPARE | GLTF, NULL},
    [MINIMIZE] = {"--minimize", "bytes|keys", TRIM | GLTF, NULL},
    [CONSTANTS] = {"--constants", "two|one|drop", TRIM | GLTF, NULL},
    [QUANTIZE] = {"--quantize", NULL, TRIM | GLTF, NULL},
    [DEDUP] = {"--dedup", NULL, TRIM | GLTF, NULL},
    [MESHOPT] = {"--meshopt", NULL, TRIM | GLTF, NULL},
    [CURVE_TOLERANCE] = {"--curve-tolerance", "[WHAT=]X", TRIM | COMPARE, NULL},
    [KEEP_VALUES] = {"--keep-values", NULL, TRIM, NULL},
    [KEEP_TIMES] = {"--keep-times", "[CLIP=]T,T,...", TRIM, NULL},
    [KEEP_LAST_KEYS] = {"--keep-last-keys", NULL, TRIM | UNITY, NULL},
    [FLAT_SLOPE] = {"--flat-slope", "X", TRIM | UNITY, NULL},
    [LIST] = {"--list", NULL, UNDO, NULL},
    [FORCE] = {"--force", NULL, UNDO, NULL},
    [CLEAR] = {"--clear", NULL, UNDO, NULL},
    [KEEP] = {"--keep", "N", UNDO, NULL},
};

static const flag_id exclusive[][2] = {
    {OUTPUT, IN_PLACE}, {CHECK, OUTPUT}, {CHECK, IN_PLACE}, {TOLERANCE, MAX_SIZE},
    {VERBOSE, QUIET},   {LIST, FORCE},   {LIST, CLEAR},     {FORCE, CLEAR},
};

typedef struct parser {
    kt_arena *arena;
    kt_command *command;
    keytrim_error *error;
    bool given[FLAG_COUNT];
    kt_texts clips;
    /* The rules, as the bytes of their arrays. */
    kt_buffer joint_rules;
    kt_buffer curve_rules;
    kt_buffer time_rules;
    bool out_of_memory;
} parser;

bool kt_texts_add(kt_arena *arena, kt_texts *texts, const char *text) {
    const char **items =
        text ? kt_grow(arena, texts->items, &texts->capacity, texts->count + 1, sizeof *items)
             : NULL;
    if (items) {
        texts->items = items;
        items[texts->count++] = text;
    }
    return items != NULL;
}

/* ---- Values. These return NULL or what they expected, as those of values.h do. */

static const char *kept(parser *p, const char *copy) {
    p->out_of_memory |= !copy;
    return copy ? copy : "";
}

static const char *add_text(parser *p, kt_texts *texts, const char *text) {
    p->out_of_memory |= !kt_texts_add(p->arena, texts, text);
    return NULL;
}

static const char *set_path(parser *p, const char **path, const char *text) {
    *path = kept(p, kt_path_from_argument(p->arena, text));
    return NULL;
}

static const char *set_distance(const char *text, double *metres, double *share) {
    kt_amount amount = {0};
    const char *expected = kt_read_distance(text, &amount);
    *metres = amount.unit == KEYTRIM_UNIT_METRES ? amount.value : 0;
    *share = amount.unit == KEYTRIM_UNIT_SHARE ? amount.value : 0;
    return expected;
}

/* Cuts "GLOB=" from `*text` and returns GLOB, or NULL if there is none. Names may hold "=" too. */
static const char *take_selector(parser *p, const char **text) {
    const char *start = *text;
    const char *equals = strrchr(start, '=');
    if (!equals || equals == start) {
        return NULL;
    }
    *text = equals + 1;
    return kept(p, kt_copy_text(p->arena, start, (size_t)(equals - start)));
}

static const char *add_joint_rule(parser *p, const char *text) {
    const char *glob = take_selector(p, &text);
    if (!glob) {
        return "GLOB=D, such as '*Hand=0.2mm'";
    }
    kt_amount amount = {0};
    const char *expected = kt_read_distance(text, &amount);
    const keytrim_joint_rule rule = {glob, amount.value, amount.unit};
    kt_buffer_append(&p->joint_rules, &rule, sizeof rule);
    return expected;
}

static const char *add_curve_rule(parser *p, const char *text) {
    const char *what = take_selector(p, &text);
    kt_amount amount = {0};
    const char *expected = kt_read_curve_bound(text, &amount);
    const keytrim_curve_rule rule = {what, amount.value, amount.unit};
    kt_buffer_append(&p->curve_rules, &rule, sizeof rule);
    return expected;
}

static const char *add_time_rules(parser *p, const char *text) {
    keytrim_time_rule rule = {.clip = take_selector(p, &text)};
    const char *expected = NULL;
    for (bool more = true; more && !expected;) {
        const size_t length = strcspn(text, ",");
        expected = kt_read_time(kept(p, kt_copy_text(p->arena, text, length)), &rule.time);
        kt_buffer_append(&p->time_rules, &rule, sizeof rule);
        more = text[length] != '\0';
        text += length + more;
    }
    return expected;
}

/* Finds `text` among the flag's choices, which are listed in the order of their enum. */
static const char *choose(flag_id id, const char *text, unsigned *index) {
    const char *choice = flags[id].value;
    for (*index = 0; *choice; ++*index) {
        const size_t length = strcspn(choice, "|");
        if (length == strlen(text) && !strncmp(choice, text, length)) {
            return NULL;
        }
        choice += length + (choice[length] != '\0');
    }
    return flags[id].value;
}

static const char *set_library_value(parser *p, flag_id id, const char *text) {
    keytrim_options *options = &p->command->options;
    const char *expected = NULL;
    unsigned index = 0;
    switch (id) {
    case TOLERANCE:
        return set_distance(text, &options->max_error, &options->max_error_share);
    case SHELL:
        expected = set_distance(text, &options->shell, &options->shell_share);
        return expected || options->shell + options->shell_share > 0 ? expected : "more than 0";
    case MAX_SIZE:
        return kt_read_bytes(text, &options->max_size);
    case PLANTED:
        return kt_read_share(text, &options->planted);
    case FLAT_SLOPE:
        return kt_read_slope(text, &options->flat_slope);
    case MINIMIZE:
        expected = choose(id, text, &index);
        options->minimize = (keytrim_minimize)index;
        return expected;
    case CONSTANTS:
        expected = choose(id, text, &index);
        options->constants = (keytrim_constants)index;
        return expected;
    case JOINT:
        return add_joint_rule(p, text);
    case CURVE_TOLERANCE:
        return add_curve_rule(p, text);
    case KEEP_TIMES:
        return add_time_rules(p, text);
    default:
        return add_text(p, &p->clips, text);
    }
}

static const char *set_value(parser *p, flag_id id, const char *text) {
    kt_command *command = p->command;
    switch (id) {
    case OUTPUT:
        return set_path(p, &command->output, strcmp(text, "/dev/stdout") != 0 ? text : "-");
    case RIG:
        return set_path(p, &command->rig, text);
    case CONFINE:
        return set_path(p, &command->confine, text);
    case REPORT:
        /* "--report a.glb b.glb" must not turn a.glb into a web page. */
        if (kt_path_extension(text) != KT_EXTENSION_OTHER || !strcmp(text, "-")) {
            return "the name of a page to write, such as report.html";
        }
        return set_path(p, &command->report, text);
    case INCLUDE:
        return add_text(p, &command->includes, kt_path_from_argument(p->arena, text));
    case EXCLUDE:
        return add_text(p, &command->excludes, kt_path_from_argument(p->arena, text));
    case JOBS:
        return kt_read_count(text, 1, &command->jobs) ? NULL : "a number of threads, 1 or more";
    case KEEP:
        return kt_read_count(text, 0, &command->keep) ? NULL : "a number of runs";
    default:
        return set_library_value(p, id, text);
    }
}

/* ---- Arguments */

#define fail_usage(p, ...) kt_fail((p)->error, KEYTRIM_ERROR_ARGUMENT, __VA_ARGS__)

static bool is_named(const char *name, const char *text, size_t length) {
    return name && strlen(name) == length && !strncmp(name, text, length);
}

static bool fail_unknown(parser *p, const char *text, size_t length) {
    const char *names[2 * FLAG_COUNT];
    size_t count = 0;
    for (size_t id = 0; id < FLAG_COUNT; id++) {
        names[count++] = flags[id].name;
        names[count] = flags[id].alias;
        count += flags[id].alias != NULL;
    }
    const char *name = kept(p, kt_copy_text(p->arena, text, length));
    kt_buffer nearest = {.arena = p->arena};
    kt_glob_nearest(&nearest, name, names, count);
    return fail_usage(p, "unknown option %s; nearest: %s (see keytrim --help)", name,
                      nearest.size ? nearest.data : "none");
}

/* Takes the option at `*at`, and the argument after it if that is its value. */
static bool take_option(parser *p, size_t *at) {
    const kt_texts *arguments = &p->command->arguments;
    const char *text = arguments->items[*at];
    size_t length = strcspn(text, "=");
    const char *value = text[length] ? text + length + 1 : NULL;
    if (text[1] == 'j' && text[2] >= '0' && text[2] <= '9') {
        length = 2;
        value = text + 2;
    }
    size_t id = 0;
    while (!is_named(flags[id].name, text, length) && !is_named(flags[id].alias, text, length)) {
        if (++id == FLAG_COUNT) {
            return fail_unknown(p, text, length);
        }
    }
    const flag *found = &flags[id];
    p->given[id] = true;
    if (!found->value) {
        return !value || fail_usage(p, "%s takes no value", found->name);
    }
    /* A value that looks like a long option was forgotten, unless it is joined on with "=". */
    if (!value && *at + 1 < arguments->count && strncmp(arguments->items[*at + 1], "--", 2) != 0) {
        value = arguments->items[++*at];
    }
    if (!value || !*value) {
        return fail_usage(p, "%s needs a value: %s %s", found->name, found->name, found->value);
    }
    const char *expected = set_value(p, (flag_id)id, value);
    return !expected || fail_usage(p, "%s %s: expected %s", found->name, value, expected);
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

static bool take_arguments(parser *p) {
    kt_command *command = p->command;
    bool only_paths = false;
    for (size_t at = 0; at < command->arguments.count && !p->given[HELP]; at++) {
        const char *text = command->arguments.items[at];
        if (!only_paths && !strcmp(text, "--")) {
            only_paths = true;
        } else if (!only_paths && text[0] == '-' && text[1]) {
            if (!take_option(p, &at)) {
                return false;
            }
        } else if (!*text) {
            return fail_usage(p, "an argument is empty");
        } else if (only_paths || !take_verb(command, text)) {
            add_text(p, &command->inputs, kt_path_from_argument(p->arena, text));
        }
    }
    return true;
}

static void set_switches(const parser *p) {
    kt_command *command = p->command;
    keytrim_options *options = &command->options;
    const bool *given = p->given;
    command->in_place = given[IN_PLACE];
    command->simulate = given[SIMULATE] || !(given[IN_PLACE] || given[OUTPUT]);
    command->check = given[CHECK];
    command->json = given[JSON];
    command->verbose = given[VERBOSE];
    command->quiet = given[QUIET];
    command->list = given[LIST];
    command->force = given[FORCE];
    command->clear = given[CLEAR];
    command->has_tolerance = given[TOLERANCE] || given[JOINT] || given[CURVE_TOLERANCE];
    options->quantize = given[QUANTIZE];
    options->dedup = given[DEDUP];
    options->meshopt = given[MESHOPT];
    options->keep_values = given[KEEP_VALUES];
    options->keep_last_keys = given[KEEP_LAST_KEYS];
    options->detail = given[VERBOSE] || given[REPORT];
    options->exact_gzip = options->detail || given[JSON];
    for (size_t id = FLAG_COUNT; id--;) {
        if (given[id] && flags[id].uses & (GLTF | UNITY)) {
            *(flags[id].uses & GLTF ? &command->gltf_flag : &command->unity_flag) = flags[id].name;
        }
    }
}

static bool set_rules(const parser *p) {
    keytrim_options *options = &p->command->options;
    options->clip_globs = p->clips.items;
    options->clip_glob_count = p->clips.count;
    options->joint_rules = (const void *)p->joint_rules.data;
    options->joint_rule_count = p->joint_rules.size / sizeof *options->joint_rules;
    options->curve_rules = (const void *)p->curve_rules.data;
    options->curve_rule_count = p->curve_rules.size / sizeof *options->curve_rules;
    options->time_rules = (const void *)p->time_rules.data;
    options->time_rule_count = p->time_rules.size / sizeof *options->time_rules;
    return !p->joint_rules.failed && !p->curve_rules.failed && !p->time_rules.failed;
}

/* ---- Options that do not go together */

static bool check_flags(parser *p) {
    static const char *const actions[] = {[KT_ACTION_TRIM] = "trimming",
                                          [KT_ACTION_COMPARE] = "keytrim compare",
                                          [KT_ACTION_UNDO] = "keytrim undo"};
    const kt_action action = p->command->action;
    for (size_t id = 0; id < FLAG_COUNT; id++) {
        if (p->given[id] && !(flags[id].uses & 1U << action)) {
            return fail_usage(p, "%s is an option of %s, not of %s", flags[id].name,
                              actions[flags[id].uses & TRIM ? KT_ACTION_TRIM : KT_ACTION_UNDO],
                              actions[action]);
        }
    }
    for (size_t i = 0; i < sizeof exclusive / sizeof *exclusive; i++) {
        if (p->given[exclusive[i][0]] && p->given[exclusive[i][1]]) {
            return fail_usage(p, "%s and %s cannot be used together", flags[exclusive[i][0]].name,
                              flags[exclusive[i][1]].name);
        }
    }
    if (p->given[KEEP] && !p->given[CLEAR]) {
        return fail_usage(p, "--keep needs --clear");
    }
    if (p->given[CHECK] && kt_command_is_lossy(p->command, KEYTRIM_FORMAT_GLB)) {
        return fail_usage(p, "--check is a lossless run: to try a tolerance, use --simulate");
    }
    return true;
}

static bool is_dash(const char *path) {
    return path && !strcmp(path, "-");
}

static bool check_inputs(parser *p) {
    const kt_command *command = p->command;
    const size_t count = command->inputs.count;
    size_t dashes = 0;
    for (size_t i = 0; i < count; i++) {
        dashes += is_dash(command->inputs.items[i]);
    }
    if (command->action == KT_ACTION_UNDO) {
        return !count || fail_usage(p, "undo takes no files: it restores all of the last run");
    }
    if (dashes + is_dash(command->rig) > 1) {
        return fail_usage(p, "standard input can be read only once");
    }
    if (command->action == KT_ACTION_COMPARE) {
        return count == 2 || fail_usage(p, "compare needs two files: keytrim compare A B");
    }
    if (!count) {
        return fail_usage(p, "no input: name a file or a folder (see keytrim --help)");
    }
    if (dashes && command->in_place) {
        return fail_usage(p, "standard input cannot be trimmed in place: use -o");
    }
    if (is_dash(command->output) && command->json && !command->simulate) {
        return fail_usage(p, "--json and -o - cannot share standard output");
    }
    return true;
}

bool kt_command_parse(kt_arena *arena, const char *const *arguments, size_t count,
                      kt_command *command, keytrim_error *error) {
    *command = (kt_command){0};
    keytrim_options_init(&command->options, sizeof command->options);
    const kt_buffer empty = {.arena = arena};
    parser p = {.arena = arena,
                .command = command,
                .error = error,
                .joint_rules = empty,
                .curve_rules = empty,
                .time_rules = empty};
    for (size_t i = 0; i < count; i++) {
        add_text(&p, &command->arguments, arguments[i]);
    }
    const bool taken = take_arguments(&p);
    if (p.out_of_memory || !set_rules(&p)) {
        return kt_fail_memory(error);
    }
    if (!taken) {
        return false;
    }
    set_switches(&p);
    if (p.given[HELP] || p.given[VERSION]) {
        command->action = p.given[HELP] ? KT_ACTION_HELP : KT_ACTION_VERSION;
    }
    return command->action >= KT_ACTION_HELP || (check_flags(&p) && check_inputs(&p));
}

bool kt_command_is_lossy(const kt_command *command, keytrim_format format) {
    const keytrim_options *options = &command->options;
    bool spatial = options->max_error > 0 || options->max_error_share > 0 || options->max_size;
    for (size_t i = 0; i < options->joint_rule_count; i++) {
        spatial |= options->joint_rules[i].max_error > 0;
    }
    bool curves = false;
    for (size_t i = 0; i < options->curve_rule_count; i++) {
        curves |= options->curve_rules[i].max_error > 0;
    }
    return curves || (spatial && format != KEYTRIM_FORMAT_UNITY);
}

bool kt_command_check_formats(const kt_command *command, bool has_gltf, bool has_unity,
                              keytrim_error *error) {
    if (command->gltf_flag && !has_gltf) {
        const bool mistaken = has_unity && command->gltf_flag == flags[TOLERANCE].name;
        return kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "%s is for glTF files, and no input is one%s",
                       command->gltf_flag, mistaken ? ": Unity clips take --curve-tolerance" : "");
    }
    return !command->unity_flag || has_unity ||
           kt_fail(error, KEYTRIM_ERROR_ARGUMENT, "%s is for Unity clips, and no input is one",
                   command->unity_flag);
}
