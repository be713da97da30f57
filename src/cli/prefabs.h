/* The prefabs of --rig and --find-rigs. They are read when a clip first needs them, and then shared
 * by all the clips of a command. */
#ifndef KT_CLI_PREFABS_H
#define KT_CLI_PREFABS_H

#include "base/thread.h"
#include "cli/io/files.h"

typedef struct kt_prefabs {
    const kt_texts *places; /* resolved: the folders that were named, and those of named files */
    const char *confine;    /* resolved; or NULL */
    bool whole_names;       /* show absolute paths, as the user did */
    bool verbose;

    kt_mutex mutex; /* guards the rest */
    kt_arena arena;
    kt_table project_of;       /* by folder: its Unity project, or "" */
    kt_table named;            /* by the path of --rig */
    kt_table searched;         /* by Unity project */
    struct kt_prefab_set *all; /* what those two hold, in a list */
    kt_texts left_out;         /* why a search could not read some files, each after its name */
} kt_prefabs;

/* Call it once the first group of fields is filled, and the rest zero. */
void kt_prefabs_start(kt_prefabs *prefabs);

/* Whether the file of --rig is meant for Unity clips, even if it cannot serve. */
bool kt_prefabs_is_rig(const char *path, const kt_contents *contents);

/* Any thread may call these two. They return NULL on failure. The first reads one prefab with all
 * that it nests, and a message begins with its path. The second reads all that the clip at `path`
 * may play on. */
const keytrim_project *kt_prefabs_read(kt_prefabs *prefabs, const char *path,
                                       const kt_contents *contents, keytrim_error *error);
const keytrim_project *kt_prefabs_search(kt_prefabs *prefabs, const char *path,
                                         keytrim_error *error);

/* Warns of the files that searches left out. */
void kt_prefabs_complain(kt_prefabs *prefabs);

void kt_prefabs_end(kt_prefabs *prefabs);

#endif
