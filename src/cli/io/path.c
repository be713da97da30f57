/* Splits, joins and compares paths without asking the file system. */
#include "cli/io/path.h"

#include "base/glob.h"
#include "cli/io/system.h"

const char *kt_path_ending(const char *path, const char *const *endings) {
    while (*endings && !kt_ends_with(path, *endings)) {
        endings++;
    }
    return *endings;
}

kt_extension kt_path_extension(const char *path) {
    static const char *const endings[][5] = {
        [KT_EXTENSION_GLTF] = {".glb", ".gltf", ".vrm", ".vrma"},
        [KT_EXTENSION_UNITY] = {".anim", ".controller", ".playable"},
        [KT_EXTENSION_BUFFER] = {".bin", ".glbin", ".glbuf"}};
    kt_extension extension = KT_EXTENSION_BUFFER;
    while (extension != KT_EXTENSION_OTHER && !kt_path_ending(path, endings[extension])) {
        extension--;
    }
    return extension;
}

bool kt_path_is_animation(const char *path) {
    const kt_extension extension = kt_path_extension(path);
    return extension == KT_EXTENSION_GLTF || extension == KT_EXTENSION_UNITY;
}

const char *kt_path_unity_ending(const char *path) {
    return kt_path_ending(path, (const char *const[]){".asset", ".prefab", ".unity", NULL});
}

size_t kt_path_root_length(const char *path) {
    const bool windows = kt_system_windows_paths();
    if (windows && path[0] && path[1] == ':') {
        return path[2] == '/' ? 3 : 2;
    }
    if (windows && path[0] == '/' && path[1] == '/') {
        const char *share = strchr(path + 2, '/');
        const char *end = share ? strchr(share + 1, '/') : NULL;
        return end ? (size_t)(end - path) + 1 : strlen(path);
    }
    return path[0] == '/';
}

const char *kt_path_name(const char *path) {
    const char *rest = path + kt_path_root_length(path);
    const char *slash = strrchr(rest, '/');
    return slash ? slash + 1 : rest;
}

const char *kt_path_below(const char *folder, const char *path) {
    const size_t length = strlen(folder);
    if (!length || strncmp(folder, path, length) != 0) {
        return NULL;
    }
    if (folder[length - 1] == '/') {
        return path[length] ? path + length : NULL;
    }
    return path[length] == '/' ? path + length + 1 : NULL;
}

char *kt_path_with_slashes(const char *path) {
    char *copy = kt_kept_text("%s", path);
    for (char *at = copy; (at = strchr(at, '\\')) != NULL;) {
        *at = '/';
    }
    return copy;
}

const char *kt_path_from_argument(const char *argument) {
    if (!kt_system_windows_paths()) {
        return argument;
    }
    const char *path = kt_path_with_slashes(argument);
    /* The mark of a long path is put back whenever the system is called. */
    if (!strncmp(path, "//?/UNC/", 8)) {
        return kt_kept_text("//%s", path + 8);
    }
    return strncmp(path, "//?/", 4) ? path : path + 4;
}

char *kt_path_lower(const char *path) {
    char *lowered = kt_kept_text("%s", path);
    for (char *at = lowered; *at; at++) {
        *at = kt_small_letter(*at);
    }
    return lowered;
}

const char *kt_path_folded(const char *path) {
    return kt_system_ignores_case() ? kt_path_lower(path) : path;
}

const char *kt_path_folder(const char *path) {
    const size_t root = kt_path_root_length(path);
    size_t length = (size_t)(kt_path_name(path) - path);
    while (length > root && path[length - 1] == '/') {
        length--;
    }
    return length ? kt_kept_part(path, length) : ".";
}

const char *kt_path_above(const char *folder) {
    return *kt_path_name(folder) ? kt_path_folder(folder) : NULL;
}

bool kt_path_is_passed_over(const char *name) {
    return name[0] == '.' || !strcmp(name, "Library") || !strcmp(name, "node_modules");
}

char *kt_path_join(const char *folder, const char *name) {
    const size_t start = !strcmp(folder, ".") || kt_path_root_length(name) ? 0 : strlen(folder);
    const size_t length = strlen(name);
    const bool needs_slash = start && folder[start - 1] != '/';
    char *path = memcpy(kt_kept(start + length + 2, 1), folder, start);
    path[start] = '/';
    memcpy(path + start + needs_slash, name, length + 1);
    return path;
}

char *kt_path_beside(const char *path, const char *name) {
    return kt_path_join(kt_path_folder(path), name);
}

static const char *next_component(const char *path) {
    path += strcspn(path, "/");
    return *path ? path + 1 : path;
}

const char *kt_path_between(const char *from, const char *to) {
    const size_t root = kt_path_root_length(from);
    if (strncmp(from, to, root) != 0) {
        return to;
    }
    from += root;
    to += root;
    for (size_t length = 0; (length = strcspn(from, "/")) > 0;) {
        if (length != strcspn(to, "/") || strncmp(from, to, length) != 0) {
            break;
        }
        from = next_component(from);
        to = next_component(to);
    }
    for (; *from; from = next_component(from)) {
        to = *to ? kt_path_join("..", to) : "..";
    }
    return *to ? to : ".";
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

bool kt_path_matches(const char *glob, char *path, char *relative) {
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
