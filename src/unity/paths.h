/* A clip's paths, followed through a prefab from the node where they start, and the rig that they
 * make there. */
#ifndef KT_UNITY_PATHS_H
#define KT_UNITY_PATHS_H

#include "anim/rig.h"
#include "unity/project.h"
#include "unity/unity.h"

typedef struct kt_clip_path {
    const char *text;
    bool placed; /* it has a position curve, which gives its bone's length */
    /* The last node that it led to, in the walk of that number: */
    uint64_t walk;
    uint32_t node;
    size_t length; /* of the text up to the next name; SIZE_MAX if it ends at that node */
} kt_clip_path;

typedef struct kt_paths {
    const kt_unity_curve *const *curves;
    size_t curve_count;
    kt_clip_path *items; /* sorted, without repeats and without the empty one */
    size_t count;
    struct kt_path_range *ranges; /* by depth: the paths that go on below the node there */
    uint64_t walks;
} kt_paths;

/* How the paths fared from one node. */
typedef struct kt_walk {
    kt_prefab_place start;
    size_t found;
    const char *unread; /* what the others may lead into, or NULL */
    float unread_scale; /* the most that the prefab enlarges that by, in its parent's space */
    double world_scale; /* likewise in the world */
} kt_walk;

/* A clip's place in a prefab: the node that its paths start from, with all above and below it.
 * The caller may change the nodes. Names last as long as the project, which a result may
 * outlive. */
typedef struct kt_bound_rig {
    const char *name; /* the prefab's; NULL if the clip is its own rig */
    kt_node *nodes;   /* parents first; finite, and without tolerances */
    uint32_t node_count;
    bool *unknown;         /* by node: neither the prefab nor the clip says where it lies */
    uint32_t *curve_nodes; /* KT_NO_NODE where the prefab has no such object */
} kt_bound_rig;

/* What a rig lacks. */
typedef struct kt_rig_gaps {
    const char *path;   /* the first that its prefab should have, or NULL */
    bool unsure;        /* some path that it lacks may have a bone of any length */
    const char *unread; /* the first thing that a joint carries and that cannot be read, or NULL */
} kt_rig_gaps;

kt_paths kt_paths_list(kt_arena *arena, const kt_unity_curve *const *curves, size_t count);

kt_walk kt_paths_walk(kt_paths *paths, kt_prefab_place start);

/* These two take the last walk. The first tells whether the clip says where each object lies that
 * was not found. */
bool kt_paths_describe_the_rest(const kt_paths *paths, const kt_walk *walk);

/* A path that was not found gets a new node if `completes`, and else none. The rig is enlarged to
 * `least_scale` in the world. */
kt_bound_rig kt_paths_bind(kt_arena *arena, const kt_paths *paths, const kt_walk *walk,
                           bool completes, double least_scale, kt_rig_gaps *gaps);

#endif
