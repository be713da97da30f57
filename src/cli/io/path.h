/* Paths as text. */
#ifndef KT_CLI_IO_PATH_H
#define KT_CLI_IO_PATH_H

#include "cli/io/memory.h"

/* The one of `endings`, which end with NULL, that `path` has in any letter case; or NULL. */
const char *kt_path_ending(const char *path, const char *const *endings);

/* What a name says that a file is. */
typedef enum kt_extension {
    KT_EXTENSION_OTHER,
    KT_EXTENSION_GLTF,
    KT_EXTENSION_UNITY,
    KT_EXTENSION_BUFFER
} kt_extension;

kt_extension kt_path_extension(const char *path);

/* Whether a folder walk takes a file of this name. */
bool kt_path_is_animation(const char *path);

/* The ending, in lower case, of a Unity file that may hold clips among much else; or NULL. */
const char *kt_path_unity_ending(const char *path);

/* The length of the "/", "C:/" or "//server/share/" that starts an absolute path; else 0. */
size_t kt_path_root_length(const char *path);

/* The last component, within `path`. */
const char *kt_path_name(const char *path);

/* What follows `folder` in `path`, or NULL if `path` is not below it. Both are resolved. */
const char *kt_path_below(const char *folder, const char *path);

/* Whether a glob matches a file, or a folder on the way to it, from any component of `relative` on.
 * That is the end of `path` below some folder. The text is changed while this runs. */
bool kt_path_matches(const char *glob, char *path, char *relative);

/* A copy with its backslashes turned. */
char *kt_path_with_slashes(const char *path);

/* A path as the user typed it, with Windows' backslashes turned. */
const char *kt_path_from_argument(const char *argument);

/* A copy with its ASCII letters in lower case. */
char *kt_path_lower(const char *path);

/* The same where the system ignores case, and else the path itself. */
const char *kt_path_folded(const char *path);

/* All but the last component: "." if there is no other. A root is its own folder. */
const char *kt_path_folder(const char *path);

/* For climbing from a resolved folder: the next one up, and NULL at the root too. */
const char *kt_path_above(const char *folder);

/* Whether no search enters a folder of this name: it is hidden, or a tool's cache. */
bool kt_path_is_passed_over(const char *name);

/* `name` as seen from outside `folder`; `name` itself if it is absolute or `folder` is ".". */
char *kt_path_join(const char *folder, const char *name);

/* The same for the folder of `path`. */
char *kt_path_beside(const char *path, const char *name);

/* The way between two resolved folders: "." if they are one, and `to` if their roots differ. */
const char *kt_path_between(const char *from, const char *to);

#endif
