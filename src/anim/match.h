/* Finding the same node, clip or curve in another file, where it may have another index. */
#ifndef KT_ANIM_MATCH_H
#define KT_ANIM_MATCH_H

#include "anim/scene.h"

#define KT_NO_MATCH UINT32_MAX

/* For each item of either side, its index on the other side, or KT_NO_MATCH. */
typedef struct kt_pairing {
    uint32_t *partners[2];
} kt_pairing;

typedef struct kt_match_item {
    const char *name;
    uint64_t traits; /* whatever else must be equal, or a hash of it */
    uint32_t index;
} kt_match_item;

/* The name and traits of item `index` of a list. One without a name gets no partner. */
typedef kt_match_item (*kt_describe_fn)(kt_arena *arena, const void *list, uint32_t index);

/* Pairs the items of equal name and traits; several that are alike in order. All lies in the job's
 * arena. */
kt_pairing kt_pair_lists(kt_job *job, kt_describe_fn describe, const void *const lists[2],
                         const size_t counts[2]);

/* A node's or clip's name in its file: empty if it is known only by its index, as "#3". */
const char *kt_given_name(const char *name, size_t index);

/* What matching finds out about a node. */
typedef struct kt_node_facts {
    const char *name; /* empty if it has none */
    bool placed;      /* a track moves, turns or scales it */
    bool varies;      /* one of its tracks does more than hold a value */
    uint32_t moving;  /* how many nodes of its subtree vary */
    uint64_t pose;    /* a hash of its world transform at rest */
} kt_node_facts;

typedef struct kt_file_nodes {
    const kt_rig *rig;
    kt_hierarchy hierarchy;
    kt_node_facts *facts;
} kt_file_nodes;

/* Partners have the same name. Where names repeat or are missing, the rest pose, the shape of the
 * hierarchy and then the order decide. Fills `files` too. All lies in the job's arena. */
void kt_match_nodes(kt_job *job, const kt_scene *first, const kt_scene *second,
                    kt_file_nodes files[2], kt_pairing *pairing);

#endif
