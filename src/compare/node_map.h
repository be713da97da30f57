/* How the nodes of a second file answer to those of the first, for a comparison. */
#ifndef KT_COMPARE_NODE_MAP_H
#define KT_COMPARE_NODE_MAP_H

#include "compare/match.h"

/* What only one file of a comparison has. */
typedef struct kt_unmatched {
    kt_job lines; /* its warnings are the list */
    bool matters; /* some of it is animation, which so went unmeasured */
} kt_unmatched;

/* "first" or "second". */
static inline const char *kt_side_name(int side) {
    return side ? "second" : "first";
}

typedef struct kt_node_map {
    /* By node of the second file: the node of the first that its tracks drive, or KT_NO_MATCH. */
    uint32_t *placed;
    uint32_t *morphed; /* the same for morph weights, which move with a mesh */
    bool *compared;    /* by node of the first file */
    /* One key, without a time, for each value in which the second file's rest pose differs. */
    kt_track *rests;
    size_t rest_count;
} kt_node_map;

/* Both scenes have all their meshes. The map lies in the job's arena. */
bool kt_map_nodes(kt_job *job, const kt_scene *first, const kt_scene *second, kt_node_map *map,
                  kt_unmatched *unmatched);

#endif
