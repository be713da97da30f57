/* A Unity project on disk: where it starts, and the files that rigs are read from, by their GUIDs.
 * Unity keeps a file's GUID in a .meta file beside it. */
#ifndef KT_CLI_UNITY_FILES_H
#define KT_CLI_UNITY_FILES_H

#include "cli/io/files.h"

typedef enum kt_unity_role {
    KT_UNITY_OTHER,
    KT_UNITY_RIGGING, /* a prefab or a controller, which a search reads */
    KT_UNITY_ASSET,   /* may be a blend tree; read only if a controller names it */
    KT_UNITY_MODEL    /* Unity makes objects of it as it imports it; never read */
} kt_unity_role;

typedef struct kt_unity_file {
    const char *name; /* as it is shown */
    const char *path; /* resolved, but for its last component */
    kt_unity_role role;
    const char *guid; /* NULL if it has none, or its .meta file has not been read yet */
} kt_unity_file;

/* Fill the first group of fields, and leave the rest zero. All paths are resolved. */
typedef struct kt_unity_files {
    const char *confine; /* nothing outside it is read; or NULL */
    const char *working; /* names are shown from here; NULL shows them whole */
    const char *project; /* other Unity projects are passed over; NULL takes all */
    kt_table visited;
    kt_table by_guid; /* of two files with one GUID, the first */

    kt_unity_file **items; /* in the order of the walk */
    size_t count;
    kt_texts unlisted; /* why folders could not be listed, each after its name */
    size_t indexed;    /* the GUIDs of the items below this are all known */
    bool has_packages;
} kt_unity_files;

/* The folder above `Assets` of the project that a resolved folder lies in, or "". */
const char *kt_unity_project_of(const char *folder);

/* That of the file at `path`, or NULL if no .meta file gives one. */
const char *kt_unity_guid_of(const char *path, const char *confine);

/* Adds the files below a folder, unless they have been added. A folder may be missing. */
void kt_unity_files_walk(kt_unity_files *files, const char *folder);

/* The one with this GUID, or NULL. If it must, this adds the files of the project's downloaded
 * packages. */
const kt_unity_file *kt_unity_files_find(kt_unity_files *files, const char *guid);

#endif
