/* Splits, joins and compares paths without asking the file system. */
#include "cli/io/path.h"

#include <string.h>

#include "base/glob.h"
#include "cli/io/system.h"

static char lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

kt_extension kt_path_extension(const char *path) {
    static const struct {
        const char *ending;
        kt_extension extension;
    } known[] = {
        {".glb", KT_EXTENSION_GLTF},       {".gltf", KT_EXTENSION_GLTF},
        {".vrm", KT_EXTENSION_GLTF},       {".vrma", KT_EXTENSION_GLTF},
        {".anim", KT_EXTENSION_UNITY},     {".controller", KT_EXTENSION_UNITY},
        {".playable", KT_EXTENSION_UNITY}, {".bin", KT_EXTENSION_BUFFER},
        {".glbin", KT_EXTENSION_BUFFER},   {".glbuf", KT_EXTENSION_BUFFER},
    };
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (kt_ends_with(path, known[i].ending)) {
            return known[i].extension;
        }
    }
    return KT_EXTENSION_OTHER;
}

bool kt_path_is_animation(const char *path) {
    const kt_extension extension = kt_path_extension(path);
    return extension == KT_EXTENSION_GLTF || extension == KT_EXTENSION_UNITY;
}

const char *kt_path_unity_ending(const char *path) {
    static const char *const endings[] = {".asset", ".prefab", ".unity"};
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        if (kt_ends_with(path, endings[i])) {
            return endings[i];
        }
    }
    return NULL;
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

char *kt_path_from_argument(kt_arena *arena, const char *argument) {
    char *path = kt_copy_string(arena, argument);
    if (path && kt_system_windows_paths()) {
        for (char *at = path; (at = strchr(at, '\\')) != NULL;) {
            *at = '/';
        }
        /* The mark of a long path is put back whenever the system is called. */
        if (!strncmp(path, "//?/UNC/", 8)) {
            path[6] = '/';
            return path + 6;
        }
        return strncmp(path, "//?/", 4) ? path : path + 4;
    }
    return path;
}

char *kt_path_lower(kt_arena *arena, const char *path) {
    char *lowered = kt_copy_string(arena, path);
    for (char *at = lowered; at && *at; at++) {
        *at = lower(*at);
    }
    return lowered;
}

char *kt_path_folder(kt_arena *arena, const char *path) {
    if (!path) {
        return NULL;
    }
    const size_t root = kt_path_root_length(path);
    size_t length = (size_t)(kt_path_name(path) - path);
    while (length > root && path[length - 1] == '/') {
        length--;
    }
    return length ? kt_copy_text(arena, path, length) : kt_copy_string(arena, ".");
}

const char *kt_path_above(kt_arena *arena, const char *folder) {
    return folder && *kt_path_name(folder) ? kt_path_folder(arena, folder) : NULL;
}

bool kt_path_is_passed_over(const char *name) {
    return name[0] == '.' || !strcmp(name, "Library") || !strcmp(name, "node_modules");
}

char *kt_path_join(kt_arena *arena, const char *folder, const char *name) {
    if (!folder || !name) {
        return NULL;
    }
    if (!*folder || !strcmp(folder, ".") || kt_path_root_length(name)) {
        return kt_copy_string(arena, name);
    }
    kt_buffer joined = {.arena = arena};
    kt_buffer_reserve(&joined, strlen(folder) + strlen(name) + 1);
    kt_buffer_text(&joined, folder);
    kt_buffer_text(&joined, kt_ends_with(folder, "/") ? "" : "/");
    kt_buffer_text(&joined, name);
    return joined.failed ? NULL : joined.data;
}

static const char *next_component(const char *path) {
    path += strcspn(path, "/");
    return *path ? path + 1 : path;
}

char *kt_path_between(kt_arena *arena, const char *from, const char *to) {
    if (!from || !to) {
        return NULL;
    }
    const size_t root = kt_path_root_length(from);
    if (strncmp(from, to, root) != 0) {
        return kt_copy_string(arena, to);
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
    kt_buffer way = {.arena = arena};
    for (; *from; from = next_component(from)) {
        kt_buffer_text(&way, way.size ? "/.." : "..");
    }
    kt_buffer_text(&way, way.size && *to ? "/" : "");
    kt_buffer_text(&way, to);
    return way.failed ? NULL : way.data;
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
