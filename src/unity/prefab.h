/* A prefab as Unity would instantiate it: one hierarchy in its rest pose, with nested prefabs
 * copied in and their overrides applied. */
#ifndef KT_UNITY_PREFAB_H
#define KT_UNITY_PREFAB_H

#include "anim/track.h"
#include "unity/objects.h"

/* The limits of docs/limits.md. */
enum { KT_PREFAB_NODES = 1 << 18, KT_PREFAB_DEPTH = 1000 };

/* A list of controllers and clips, whose tail may be shared. Some GUIDs are empty. */
typedef struct kt_played {
    kt_guid guid;
    const struct kt_played *next;
    size_t length;
} kt_played;

enum { KT_PLAYERS = KT_OBJECT_ANIMATION + 1 };

typedef struct kt_prefab_node {
    const char *name; /* NULL only for an unread node whose name is not known */
    const kt_transform *transform;
    /* Set on the root of an instance whose source cannot be read, and on all that is attached below
     * it, since nothing is known of where those lie: what that source is, as a phrase. */
    const char *unread;
    const kt_played *played[KT_PLAYERS]; /* by its Animator and its Animation; NULL without one */
    float position[3];                   /* the transform's, or where its anchors put it */
    uint32_t parent;                     /* KT_NO_NODE for a root */
    uint32_t span; /* the nodes of its subtree, which follow it in the array */
    uint16_t depth;
    bool has_camera;
    /* A hash of all that decides how far a clip's errors carry if its paths start here: the nodes
     * below, and the scales above. Where the node stands and which way it faces are left out. */
    uint64_t rig_hash;
} kt_prefab_node;

typedef struct kt_prefab {
    kt_prefab_node *nodes; /* depth first, children in Unity's order */
    uint32_t node_count;
    struct kt_prefab_id *ids; /* by which the files that nest this one name its parts */
    size_t id_count;
    uint32_t first_unread; /* a node, or KT_NO_NODE */
    uint64_t cost;         /* of nesting it: its nodes, IDs and what its Animators play */
} kt_prefab;

/* One node at the origin. It stands for a file that cannot be read, if `unread` describes one. */
const kt_prefab *kt_prefab_bare(kt_arena *arena, const char *unread);

/* The result lies in `arena`. It points into the instances' sources, and not into the objects or
 * their text. NULL, with the error of the objects' scanner set, if they make no hierarchy. */
const kt_prefab *kt_prefab_build(kt_arena *arena, const kt_objects *objects);

#endif
