/* Walks folders and expands wildcards, keeping to --include and --exclude. */
#include "cli/inputs.h"

#include <errno.h>

#include "base/glob.h"
#include "base/list.h"
#include "cli/io/files.h"

/* The globs of --include or of --exclude. */
typedef struct filter {
    const char *option;
    kt_texts globs;
    bool *matched;
} filter;

/* A name that a walk has found. */
typedef struct found {
    kt_folder_entry entry;
    char *relative;     /* the end of its path that lies below the folder that was named */
    const char *folder; /* resolved */
} found;

typedef struct gatherer {
    kt_inputs *inputs;
    const char *output;  /* resolved; or NULL */
    const char *confine; /* resolved; or NULL */
    bool mirrors;        /* under -o, a file with two names has two outputs */
    filter includes;
    filter excludes;
    kt_texts names; /* of the files that a filter might take, for suggestions */
    kt_table seen;  /* inputs and places */
    kt_arena *arena;
    KT_LIST(found) stack; /* the names that a walk has yet to visit */
    size_t prefix;        /* the bytes of their paths that name the folder being walked */
} gatherer;

/* ---- --include and --exclude */

static filter filter_of(const char *option, kt_texts globs) {
    return (filter){option, globs, kt_kept(globs.count, sizeof(bool))};
}

/* Asks all the globs that have `ending`, so that each can be satisfied. */
static bool matches(const filter *f, const found *at, const char *ending) {
    bool any = false;
    for (size_t i = 0; i < f->globs.count; i++) {
        const char *glob = f->globs.items[i];
        if (kt_ends_with(glob, ending) && kt_path_matches(glob, at->entry.path, at->relative)) {
            any = f->matched[i] = true;
        }
    }
    return any;
}

static bool check_matched(const filter *f, const kt_texts *names, keytrim_error *error) {
    for (size_t i = 0; i < f->globs.count; i++) {
        const char *glob = f->globs.items[i];
        if (!f->matched[i]) {
            return kt_fail(error, KEYTRIM_ERROR_NO_MATCH, "%s \"%s\" matches no file in a folder%s",
                           f->option, glob, kt_suggestion(glob, names));
        }
    }
    return true;
}

/* ---- The list of inputs */

static void add(gatherer *g, kt_input input) {
    if (!input.real || kt_first_time(&g->seen, kt_kept_text("%s//%s", input.real,
                                                            g->mirrors ? input.relative : ""))) {
        kt_add(g->inputs, input);
    }
}

static void add_refused(gatherer *g, kt_input input, const char *cause, bool skipped) {
    input.real = NULL;
    input.cause = kt_kept_text("%s", cause);
    input.skipped = skipped;
    add(g, input);
}

static void add_unreadable(gatherer *g, kt_input input, int code) {
    add_refused(g, input, kt_kept_text("cannot read it: %s", strerror(code)), false);
}

/* ---- Folders */

static void add_link(gatherer *g, kt_input input, kt_kind target) {
    keytrim_error error;
    input.real = kt_file_resolve(input.path, &error);
    if (target != KT_KIND_FILE) {
        add_refused(g, input, "a link that leads to no file", true);
    } else if (!input.real) {
        add_refused(g, input, error.message, false);
    } else if (g->confine && !kt_path_below(g->confine, input.real)) {
        add_refused(g, input, "a link that leaves the folder of --confine", false);
    } else if (kt_path_is_animation(input.real) ||
               (input.widened && kt_path_unity_ending(input.real))) {
        add(g, input);
    } else {
        /* What has nothing to trim is copied, so a link must not pass off any YAML file as a
         * clip. */
        add_refused(g, input, "a link to another kind of file: name it to have it trimmed", true);
    }
}

/* macOS leaves these beside files on foreign disks and in archives. */
static bool is_fork(const found *at) {
    return !strncmp(at->entry.name, "._", 2);
}

static void add_found(gatherer *g, const found *at, kt_input input) {
    kt_file_status status;
    const int code = kt_system_status(input.path, &status);
    input.size = status.size;
    input.real = kt_path_join(at->folder, at->entry.name);
    if (is_fork(at)) {
        add_refused(g, input, "a macOS resource fork", true);
    } else if (at->entry.kind == KT_KIND_LINK) {
        add_link(g, input, status.kind);
    } else if (code) {
        add_unreadable(g, input, code);
    } else if (status.kind != KT_KIND_FILE) {
        add_refused(g, input, "not a regular file", true);
    } else {
        add(g, input);
    }
}

static bool is_passed_over(const gatherer *g, const found *folder) {
    return kt_path_is_passed_over(folder->entry.name) ||
           (g->output && !strcmp(kt_path_join(folder->folder, folder->entry.name), g->output));
}

static void visit_file(gatherer *g, const found *at, bool excluded) {
    kt_input input = {.path = at->entry.path, .relative = at->relative};
    const char *ending = kt_path_unity_ending(input.path);
    kt_file_status model;
    if (at->entry.kind == KT_KIND_LINK && kt_file_kind(input.path) == KT_KIND_FOLDER) {
        /* Following such a link could loop, or lead to files that the user never meant. */
        if (!excluded && !is_passed_over(g, at)) {
            add_refused(g, input, "a link to a folder: name it to have it trimmed", true);
        }
    } else if (kt_ends_with(input.path, ".fbx")) {
        /* Whoever asks for these is told why they are passed over, and not that there are none. */
        matches(&g->includes, at, ".fbx");
        if (!excluded && !is_fork(at) && kt_system_status(input.path, &model) == 0) {
            g->inputs->fbx_count++;
            g->inputs->fbx_bytes += model.size;
        }
    } else if (ending) {
        input.widened = matches(&g->includes, at, ending);
        if (input.widened && !excluded) {
            add_found(g, at, input);
        }
    } else if (kt_path_is_animation(input.path)) {
        kt_add(&g->names, at->relative);
        if ((!g->includes.globs.count || matches(&g->includes, at, "")) && !excluded) {
            add_found(g, at, input);
        }
    }
}

/* Pushes a folder's names so that they come off in order. */
static void enter(gatherer *g, const char *path, const char *real, bool excluded) {
    const kt_listing listing = kt_folder_list(path, NULL);
    if (listing.code && !excluded) {
        add_unreadable(g, (kt_input){.path = path, .relative = kt_path_name(path)}, listing.code);
    }
    for (size_t i = listing.count; i--;) {
        const kt_folder_entry entry = listing.items[i];
        kt_push(g->arena, &g->stack, (found){entry, entry.path + g->prefix, real});
    }
}

static void walk(gatherer *g, const char *path, const char *real) {
    g->inputs->has_folder = true;
    g->prefix = strlen(kt_path_join(path, ""));
    enter(g, path, real, false);
    while (g->stack.count && !kt_system_interrupted()) {
        const found at = g->stack.items[--g->stack.count];
        const bool excluded = matches(&g->excludes, &at, "");
        /* An excluded folder is entered too, since a glob may be meant for a name in it. */
        if (at.entry.kind != KT_KIND_FOLDER) {
            visit_file(g, &at, excluded);
        } else if (!is_passed_over(g, &at)) {
            enter(g, at.entry.path, kt_path_join(at.folder, at.entry.name), excluded);
        }
    }
    g->stack.count = 0;
}

/* ---- Arguments */

/* `real` is NULL if the folder could not be resolved. No rig is then looked for there. */
static void add_place(gatherer *g, const char *real) {
    if (real && kt_first_time(&g->seen, real)) {
        kt_add(&g->inputs->places, real);
    }
}

static void add_named(gatherer *g, const char *path) {
    kt_file_status status = {.kind = KT_KIND_STREAM};
    const int code = strcmp(path, "-") != 0 ? kt_system_status(path, &status) : 0;
    kt_input input = {
        .path = path, .relative = kt_path_name(path), .named = true, .size = status.size};
    keytrim_error error;
    g->inputs->root_count++;
    if (code == ENOENT && g->inputs->root_count == 1 && !strpbrk(path, "./*?")) {
        add_refused(g, input, "no such file or folder, nor the command compare or undo", false);
    } else if (code) {
        add_unreadable(g, input, code);
    } else if (status.kind == KT_KIND_STREAM) {
        add(g, input);
    } else if ((input.real = kt_file_resolve(path, &error)) == NULL) {
        add_refused(g, input, error.message, false);
    } else if (status.kind == KT_KIND_FILE) {
        add_place(g, kt_file_folder(path, NULL));
        add(g, input);
    } else {
        add_place(g, input.real);
        walk(g, path, input.real);
    }
}

/* Adds to `paths` each name in `folder` that `glob` matches as it would in a shell. */
static void expand_in(const char *folder, const char *glob, kt_texts *paths) {
    if (!strpbrk(glob, "*?")) {
        if (kt_folder_has(folder, glob)) {
            kt_add(paths, kt_path_join(folder, glob));
        }
        return;
    }
    const kt_listing listing = kt_folder_list(folder, NULL);
    glob = kt_path_folded(glob);
    for (size_t i = 0; i < listing.count; i++) {
        const char *name = listing.items[i].name;
        if ((name[0] != '.' || glob[0] == '.') && kt_glob_match(glob, kt_path_folded(name))) {
            kt_add(paths, listing.items[i].path);
        }
    }
}

static kt_texts expand(const char *pattern) {
    const size_t root = kt_path_root_length(pattern);
    kt_texts paths = {0};
    kt_add(&paths, root ? kt_kept_part(pattern, root) : ".");
    for (pattern += root; *pattern; pattern += strspn(pattern, "/")) {
        const char *glob = kt_kept_part(pattern, strcspn(pattern, "/"));
        const kt_texts folders = paths;
        paths = (kt_texts){0};
        for (size_t i = 0; i < folders.count; i++) {
            expand_in(folders.items[i], glob, &paths);
        }
        pattern += strlen(glob);
    }
    return paths;
}

/* Windows' shells, and package scripts that quote them, leave wildcards to the program. */
static void add_argument(gatherer *g, const char *path) {
    const bool is_wild = strpbrk(path, "*?") && kt_file_kind(path) == KT_KIND_MISSING;
    const kt_texts paths = is_wild ? expand(path) : (kt_texts){0};
    if (!paths.count) {
        add_named(g, path);
    }
    for (size_t i = 0; i < paths.count; i++) {
        add_named(g, paths.items[i]);
    }
}

bool kt_inputs_gather(const kt_command *command, const char *confine, kt_inputs *inputs,
                      keytrim_error *error) {
    /* An output that cannot be resolved is reported by the code that goes on to use it. */
    gatherer g = {.inputs = inputs,
                  .output = command->output ? kt_file_resolve(command->output, NULL) : NULL,
                  .confine = confine,
                  .mirrors = command->output != NULL,
                  .includes = filter_of("--include", command->includes),
                  .excludes = filter_of("--exclude", command->excludes),
                  .seen = kt_kept_table(),
                  .arena = kt_kept_arena()};
    for (size_t i = 0; i < command->inputs.count; i++) {
        add_argument(&g, command->inputs.items[i]);
    }
    return check_matched(&g.includes, &g.names, error) &&
           check_matched(&g.excludes, &g.names, error);
}
