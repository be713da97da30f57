/* Walks folders and expands wildcards, keeping to --include and --exclude. */
#include "cli/inputs.h"

#include <errno.h>
#include <string.h>

#include "base/glob.h"
#include "cli/io/collections.h"
#include "cli/io/files.h"
#include "cli/io/path.h"

/* ---- --include and --exclude */

typedef struct path_filter {
    kt_arena *arena;
    const kt_command *command;
    bool *matched;  /* for each include, then for each exclude */
    kt_texts names; /* of the files asked about, for suggestions */
} path_filter;

static bool matches_any(const kt_texts *globs, bool *matched, char *path, char *relative) {
    bool any = false;
    for (size_t i = 0; i < globs->count; i++) {
        if (kt_path_matches(globs->items[i], path, relative)) {
            any = matched[i] = true;
        }
    }
    return any;
}

/* In these two, `relative` is the end of `path` that lies below the folder that was named. The path
 * is changed while they run. Ask the first about every name, so that any may satisfy its glob. */
static bool path_filter_excludes(path_filter *filter, char *path, char *relative) {
    const kt_command *command = filter->command;
    return matches_any(&command->excludes, filter->matched + command->includes.count, path,
                       relative);
}

static bool path_filter_includes(path_filter *filter, char *path, char *relative) {
    const kt_command *command = filter->command;
    if (command->includes.count + command->excludes.count) {
        /* Without memory, a suggestion is lost and no more. */
        kt_texts_add(filter->arena, &filter->names, relative);
    }
    return !command->includes.count ||
           matches_any(&command->includes, filter->matched, path, relative);
}

/* Whether a glob of --include asks for a file by its `ending`, which may be NULL. */
static bool path_filter_spells(path_filter *filter, const char *ending, char *path,
                               char *relative) {
    const kt_texts *globs = &filter->command->includes;
    bool any = false;
    for (size_t i = 0; ending && i < globs->count; i++) {
        if (kt_ends_with(globs->items[i], ending) &&
            kt_path_matches(globs->items[i], path, relative)) {
            any = filter->matched[i] = true;
        }
    }
    return any;
}

/* Fails if a glob has matched nothing. */
static bool path_filter_check(const path_filter *filter, keytrim_error *error) {
    const kt_texts *includes = &filter->command->includes;
    const kt_texts *excludes = &filter->command->excludes;
    for (size_t i = 0; i < includes->count + excludes->count; i++) {
        if (!filter->matched[i]) {
            const bool include = i < includes->count;
            const char *glob = include ? includes->items[i] : excludes->items[i - includes->count];
            kt_buffer nearest = {.arena = filter->arena};
            kt_glob_nearest(&nearest, glob, filter->names.items, filter->names.count);
            return kt_fail(error, KEYTRIM_ERROR_NO_MATCH,
                           "%s \"%s\" matches no file in a folder%s%s",
                           include ? "--include" : "--exclude", glob,
                           nearest.size ? "; nearest: " : "", nearest.size ? nearest.data : "");
        }
    }
    return true;
}

/* ---- The list of inputs */

/* The functions here return false only if memory ran out: other troubles become an input's cause.
 */
typedef struct gatherer {
    kt_arena *arena;
    const kt_command *command;
    kt_inputs *inputs;
    path_filter filter;
    kt_table seen;
    kt_table places;
    const char *output;  /* resolved; or NULL */
    const char *confine; /* resolved; or NULL */
} gatherer;

/* A name that the walk has yet to visit. */
typedef struct pending {
    char *path;
    const char *real; /* with every link resolved but the name itself */
    kt_kind kind;
} pending;

typedef struct walk {
    pending *stack;
    size_t count;
    size_t capacity;
    size_t prefix; /* the bytes of each path that name the folder being walked */
} walk;

static bool add(gatherer *g, kt_input input) {
    if (input.real) {
        /* Under -o, a file with two names has two outputs. */
        kt_buffer key = {.arena = g->arena};
        kt_buffer_format(&key, "%s//%s", input.real, g->command->output ? input.relative : "");
        if (!key.failed && kt_table_get(&g->seen, key.data)) {
            return true;
        }
        if (key.failed || !kt_table_put(&g->seen, key.data, g)) {
            return false;
        }
        kt_release(g->arena, key.data);
    }
    kt_inputs *inputs = g->inputs;
    kt_input *items =
        kt_grow(g->arena, inputs->items, &inputs->capacity, inputs->count + 1, sizeof *items);
    if (items) {
        inputs->items = items;
        items[inputs->count++] = input;
    }
    return items != NULL;
}

static bool add_refused(gatherer *g, kt_input input, const char *cause, bool skipped) {
    input.real = NULL;
    input.cause = kt_copy_string(g->arena, cause);
    input.skipped = skipped;
    return input.cause && add(g, input);
}

static bool add_unreadable(gatherer *g, kt_input input, int code) {
    keytrim_error error;
    kt_error_set_system(&error, code, "cannot read it");
    return code != ENOMEM && add_refused(g, input, error.message, false);
}

/* ---- Folders */

static bool add_link(gatherer *g, kt_input input, const kt_file_status *target) {
    if (target->kind != KT_KIND_FILE) {
        return add_refused(g, input, "a link that leads to no file", true);
    }
    keytrim_error error;
    input.real = kt_file_resolve(g->arena, input.path, &error);
    if (!input.real) {
        return add_refused(g, input, error.message, false);
    }
    if (g->confine && !kt_path_below(g->confine, input.real)) {
        return add_refused(g, input, "a link that leaves the folder of --confine", false);
    }
    /* What has nothing to trim is copied, so a link must not pass off any YAML file as a clip. */
    if (!kt_path_is_animation(input.real) && !(input.widened && kt_path_unity_ending(input.real))) {
        return add_refused(g, input, "a link to another kind of file: name it to have it trimmed",
                           true);
    }
    return add(g, input);
}

static bool is_passed_over(const gatherer *g, const pending *folder) {
    return kt_path_is_passed_over(kt_path_name(folder->path)) ||
           (g->output && !strcmp(folder->real, g->output));
}

static bool visit_file(gatherer *g, const pending *at, char *relative, bool excluded) {
    kt_input input = {.path = at->path, .relative = relative, .real = at->real};
    /* Following such a link could loop, or lead to files that the user never meant. */
    if (at->kind == KT_KIND_LINK && kt_file_kind(at->path) == KT_KIND_FOLDER) {
        return excluded || is_passed_over(g, at) ||
               add_refused(g, input, "a link to a folder: name it to have it trimmed", true);
    }
    const bool is_fork = !strncmp(kt_path_name(at->path), "._", 2);
    if (kt_ends_with(at->path, ".fbx")) {
        /* Whoever asks for these is told why they are passed over, and not that there are none. */
        path_filter_spells(&g->filter, ".fbx", at->path, relative);
        kt_file_status model;
        if (!excluded && !is_fork && kt_system_status(at->path, &model) == 0) {
            g->inputs->fbx_count++;
            g->inputs->fbx_bytes += model.size;
        }
        return true;
    }
    input.widened =
        path_filter_spells(&g->filter, kt_path_unity_ending(at->path), at->path, relative);
    if (!input.widened && !kt_path_is_animation(at->path)) {
        return true;
    }
    if (!(input.widened || path_filter_includes(&g->filter, at->path, relative)) || excluded) {
        return true;
    }
    /* macOS leaves these beside files on foreign disks and in archives. */
    if (is_fork) {
        return add_refused(g, input, "a macOS resource fork", true);
    }
    kt_file_status status;
    const int code = kt_system_status(at->path, &status);
    input.size = status.size;
    if (at->kind == KT_KIND_LINK) {
        return add_link(g, input, &status);
    }
    if (code) {
        return add_unreadable(g, input, code);
    }
    return status.kind == KT_KIND_FILE ? add(g, input)
                                       : add_refused(g, input, "not a regular file", true);
}

/* Pushes a folder's names so that they come off in order. */
static bool enter(gatherer *g, walk *w, const pending *folder, bool excluded) {
    kt_folder_entry *entries = NULL;
    size_t count = 0;
    const int code = kt_folder_read(g->arena, folder->path, &entries, &count);
    if (code) {
        const kt_input input = {.path = folder->path, .relative = kt_path_name(folder->path)};
        return (excluded && code != ENOMEM) || add_unreadable(g, input, code);
    }
    pending *stack = kt_grow(g->arena, w->stack, &w->capacity, w->count + count, sizeof *stack);
    w->stack = stack;
    while (stack && count--) {
        const pending next = {.path = kt_path_join(g->arena, folder->path, entries[count].name),
                              .real = kt_path_join(g->arena, folder->real, entries[count].name),
                              .kind = entries[count].kind};
        if (!next.path || !next.real) {
            return false;
        }
        stack[w->count++] = next;
    }
    return stack != NULL;
}

static bool walk_folder(gatherer *g, const pending *root) {
    const char *start = kt_path_join(g->arena, root->path, "");
    walk w = {.prefix = start ? strlen(start) : 0};
    g->inputs->has_folder = true;
    bool fine = start && enter(g, &w, root, false);
    while (fine && w.count && !kt_system_interrupted()) {
        const pending at = w.stack[--w.count];
        char *relative = at.path + w.prefix;
        const bool excluded = path_filter_excludes(&g->filter, at.path, relative);
        /* An excluded folder is entered too, since a glob may be meant for a name in it. */
        if (at.kind != KT_KIND_FOLDER) {
            fine = visit_file(g, &at, relative, excluded);
        } else if (!is_passed_over(g, &at)) {
            fine = enter(g, &w, &at, excluded);
        }
    }
    return fine;
}

/* ---- Arguments */

/* `real` is NULL if the folder could not be resolved. No rig is then looked for there. */
static bool add_place(gatherer *g, const char *real) {
    return !real || kt_table_get(&g->places, real) ||
           (kt_table_put(&g->places, real, g) && kt_texts_add(g->arena, &g->inputs->places, real));
}

static bool add_named(gatherer *g, const char *path) {
    kt_input input = {.path = path, .relative = kt_path_name(path), .named = true};
    kt_file_status status = {.kind = KT_KIND_STREAM};
    const int code = strcmp(path, "-") != 0 ? kt_system_status(path, &status) : 0;
    g->inputs->root_count++;
    if (code == ENOENT && g->inputs->root_count == 1 && !strpbrk(path, "./*?")) {
        return add_refused(g, input, "no such file or folder, nor the command compare or undo",
                           false);
    }
    if (code) {
        return add_unreadable(g, input, code);
    }
    if (status.kind == KT_KIND_STREAM) {
        return add(g, input);
    }
    keytrim_error error;
    input.real = kt_file_resolve(g->arena, path, &error);
    input.size = status.size;
    if (!input.real) {
        return add_refused(g, input, error.message, false);
    }
    if (status.kind == KT_KIND_FILE) {
        return add_place(g, kt_file_resolve(g->arena, kt_path_folder(g->arena, path), NULL)) &&
               add(g, input);
    }
    const pending root = {.path = kt_copy_string(g->arena, path), .real = input.real};
    return add_place(g, input.real) && walk_folder(g, &root);
}

/* Adds to `found` each name in `folder` that `glob` matches as it would in a shell. */
static bool expand_in(kt_arena *arena, const char *folder, const char *glob, kt_texts *found) {
    if (!strpbrk(glob, "*?")) {
        const char *path = kt_path_join(arena, folder, glob);
        return path && (kt_file_kind(path) == KT_KIND_MISSING || kt_texts_add(arena, found, path));
    }
    kt_folder_entry *entries = NULL;
    size_t count = 0;
    bool fine = kt_folder_read(arena, folder, &entries, &count) != ENOMEM;
    glob = kt_system_ignores_case() ? kt_path_lower(arena, glob) : glob;
    for (size_t i = 0; fine && i < count; i++) {
        const char *name = entries[i].name;
        const char *compared = kt_system_ignores_case() ? kt_path_lower(arena, name) : name;
        fine = glob && compared;
        if (fine && (name[0] != '.' || glob[0] == '.') && kt_glob_match(glob, compared)) {
            fine = kt_texts_add(arena, found, kt_path_join(arena, folder, name));
        }
    }
    return fine;
}

static bool expand(kt_arena *arena, const char *pattern, kt_texts *found) {
    const size_t root = kt_path_root_length(pattern);
    bool fine = kt_texts_add(arena, found, root ? kt_copy_text(arena, pattern, root) : ".");
    for (pattern += root; fine && *pattern; pattern += strspn(pattern, "/")) {
        const size_t length = strcspn(pattern, "/");
        const char *glob = kt_copy_text(arena, pattern, length);
        const kt_texts folders = *found;
        *found = (kt_texts){0};
        for (size_t i = 0; fine && i < folders.count; i++) {
            fine = glob && expand_in(arena, folders.items[i], glob, found);
        }
        pattern += length;
    }
    return fine;
}

/* Windows' shells, and package scripts that quote them, leave wildcards to the program. */
static bool add_argument(gatherer *g, const char *path) {
    kt_texts found = {0};
    if (strpbrk(path, "*?") && kt_file_kind(path) == KT_KIND_MISSING &&
        !expand(g->arena, path, &found)) {
        return false;
    }
    bool fine = found.count || add_named(g, path);
    for (size_t i = 0; fine && i < found.count; i++) {
        fine = add_named(g, found.items[i]);
    }
    return fine;
}

/* One that cannot be resolved is reported by the code that goes on to use it. */
static bool resolve_option(kt_arena *arena, const char *path, const char **real) {
    keytrim_error error = {0};
    *real = path ? kt_file_resolve(arena, path, &error) : NULL;
    return error.status != KEYTRIM_ERROR_MEMORY;
}

bool kt_inputs_gather(kt_arena *arena, const kt_command *command, kt_inputs *inputs,
                      keytrim_error *error) {
    *inputs = (kt_inputs){0};
    gatherer g = {.arena = arena,
                  .command = command,
                  .inputs = inputs,
                  .seen.arena = arena,
                  .places.arena = arena};
    const size_t globs = command->includes.count + command->excludes.count;
    g.filter =
        (path_filter){arena, command, .matched = kt_alloc_zeroed(arena, globs, sizeof(bool))};
    bool fine = g.filter.matched && resolve_option(arena, command->output, &g.output) &&
                resolve_option(arena, command->confine, &g.confine);
    for (size_t i = 0; fine && i < command->inputs.count; i++) {
        fine = add_argument(&g, command->inputs.items[i]);
    }
    return fine ? path_filter_check(&g.filter, error) : kt_fail_memory(error);
}
