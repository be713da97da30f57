/* The prefabs and controllers of a Unity project, each read once, and the two indices by which a
 * clip finds its rigs: who plays an asset, and where a name occurs. */
#ifndef KT_UNITY_PROJECT_H
#define KT_UNITY_PROJECT_H

#include "base/table.h"
#include "unity/prefab.h"

/* A prefab that the caller added. */
typedef struct kt_added_prefab {
    const char *name;
    const kt_prefab *prefab;
    size_t order; /* of adding */
    const struct kt_added_prefab *next;
} kt_added_prefab;

/* A node of such a prefab, in a list. */
typedef struct kt_prefab_place {
    const kt_added_prefab *added;
    uint32_t node;
    const struct kt_prefab_place *next;
} kt_prefab_place;

static inline const kt_prefab_node *kt_node_at(const kt_prefab_place *place) {
    return &place->added->prefab->nodes[place->node];
}

typedef struct kt_prefab_places {
    const kt_prefab_place *first;
    size_t count;
} kt_prefab_places;

/* A controller that refers to an asset, in a list. */
typedef struct kt_referrer {
    const struct kt_asset_users *controller;
    bool overrides; /* the asset is its base */
    const struct kt_referrer *next;
} kt_referrer;

/* What plays a clip, a blend tree or a controller. */
typedef struct kt_asset_users {
    kt_guid guid;
    const kt_referrer *referrers;
    const kt_prefab_place *animators; /* one for each `rig_hash` */
    kt_table replaced;                /* of an override controller: the GUIDs of its base's clips */
    const char *unmeasured;           /* why a file that refers to it could not be read, or NULL */
} kt_asset_users;

struct keytrim_project {
    kt_arena *arena;                /* owns the project itself, and all that it points to */
    const kt_added_prefab *prefabs; /* the last one first */
    kt_table users;                 /* kt_asset_users, by GUID */
    /* kt_prefab_places, by what follows the last slash of a node's name. Of prefabs that are alike
     * only the first is here. */
    kt_table names;
    bool slashes;         /* whether any of those names has one */
    size_t failure_count; /* of the assets that could not be added */
    const char *first_failure;
    bool has_opaque;    /* one of those is no text, so that it may play any clip */
    bool out_of_memory; /* adding one unwound, so it is incomplete, and only fit to be freed */

    kt_table files;   /* those that were read, by GUID */
    kt_table indexed; /* what the indices hold, to keep repeats out */
    uint64_t allowance;
};

keytrim_project *kt_project_make(kt_arena *arena);

/* As keytrim_project_add, for an asset whose fields were checked. `guid` may be empty. It unwinds
 * if memory runs out. */
bool kt_project_add(keytrim_project *project, const keytrim_asset *asset, const kt_guid *guid,
                    keytrim_load_asset_fn load, void *user, keytrim_error *error);

/* What follows the last slash of a name or a path. */
static inline const char *kt_last_step(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

#endif
