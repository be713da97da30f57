#include "cli/filter.h"

#include <string.h>

#include "base/glob.h"

bool kt_path_filter_start(kt_path_filter *filter, kt_arena *arena, const kt_command *command) {
    const size_t count = command->includes.count + command->excludes.count;
    *filter = (kt_path_filter){
        .arena = arena, .command = command, .matched = kt_alloc_zeroed(arena, count, sizeof(bool))};
    return filter->matched != NULL;
}

static bool matches(const char *glob, const char *text) {
    return !strcmp(glob, text) || kt_glob_match(glob, text);
}

/* Whether the glob matches `relative` from one of its components on, or the path as it was typed.
 * The second is for globs with a slash: "*walk*" is not about the folders above. */
static bool matches_ending(const char *glob, const char *path, const char *relative) {
    for (const char *start = relative; start; start = start ? start + 1 : NULL) {
        if (matches(glob, start)) {
            return true;
        }
        start = strchr(start, '/');
    }
    return strchr(glob, '/') && matches(glob, path);
}

/* The same, for the file or for any folder on the way to it. */
static bool matches_path(const char *glob, char *path, char *relative) {
    /* Walked paths do not start with "./", and "**" may stand for no folder at all. */
    glob += strncmp(glob, "./", 2) ? 0 : 2;
    glob += strncmp(glob, "**/", 3) ? 0 : 3;
    path += strncmp(path, "./", 2) ? 0 : 2;
    const bool ends_in_slash = *glob && glob[strlen(glob) - 1] == '/';
    bool found = matches_ending(glob, path, relative);
    for (char *slash = relative; !found && (slash = strchr(slash, '/')) != NULL; slash++) {
        char *end = slash + ends_in_slash;
        const char kept = *end;
        *end = '\0';
        found = matches_ending(glob, path, relative);
        *end = kept;
    }
    return found;
}

static bool matches_any(const kt_texts *globs, bool *matched, char *path, char *relative) {
    bool any = false;
    for (size_t i = 0; i < globs->count; i++) {
        if (matches_path(globs->items[i], path, relative)) {
            any = matched[i] = true;
        }
    }
    return any;
}

bool kt_path_filter_excludes(kt_path_filter *filter, char *path, char *relative) {
    const kt_command *command = filter->command;
    return matches_any(&command->excludes, filter->matched + command->includes.count, path,
                       relative);
}

bool kt_path_filter_includes(kt_path_filter *filter, char *path, char *relative) {
    const kt_command *command = filter->command;
    if (command->includes.count + command->excludes.count) {
        /* Without memory, a suggestion is lost and no more. */
        kt_texts_add(filter->arena, &filter->names, relative);
    }
    return !command->includes.count ||
           matches_any(&command->includes, filter->matched, path, relative);
}

bool kt_path_filter_check(const kt_path_filter *filter, keytrim_error *error) {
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
