/* Finds the prefabs that a Unity clip plays on, and the node that each of its paths drives. */
#ifndef KT_UNITY_FIND_RIGS_H
#define KT_UNITY_FIND_RIGS_H

#include "unity/paths.h"

/* The most rigs that one clip is measured on. Each costs about as much as another clip. */
enum { KT_MOST_RIGS = 256 };

/* Where one call of the library looks for rigs. */
typedef struct kt_rig_source {
    const keytrim_project *project; /* NULL if the options give no prefab */
    bool search;  /* the prefabs are candidates, and not rigs that the caller chose */
    kt_guid guid; /* of the file that holds the clips; may be empty */
} kt_rig_source;

typedef struct kt_found_rigs {
    kt_bound_rig *rigs; /* no two alike but for where they stand and face */
    size_t count;
    /* If there are none: why, and what to do, without the clip's name. NULL if no rig was asked
     * for. */
    const char *reason;
} kt_found_rigs;

/* `curves` are those of the clip that move a Transform: at least one, and each with keys.
 * Warns on `job` of what the rigs that it found lack: paths, and parts that cannot be read. */
kt_found_rigs kt_find_rigs(kt_job *job, const kt_rig_source *source, const char *clip,
                           const kt_unity_curve *const *curves, size_t curve_count);

#endif
