/* Finding the nodes, clips and tracks of one file in another, and comparing what is no distance. */
#ifndef KT_COMPARE_COMPARE_H
#define KT_COMPARE_COMPARE_H

#include "anim/scene.h"
#include "measure/measure.h"
#include "rules/rules.h"

/* ---- Pairing (match.c) */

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

/* A pairing with no pairs yet, in the job's arena. */
bool kt_pairing_start(kt_job *job, size_t first_count, size_t second_count, kt_pairing *pairing);

/* Pairs the candidates of equal name and traits. Several that are alike pair up in the order of
 * their indices, or not at all if `only_unique`. Sorts both lists. */
void kt_pair_items(kt_match_item *const lists[2], const size_t counts[2], bool only_unique,
                   const kt_pairing *pairing);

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
bool kt_match_nodes(kt_job *job, const kt_scene *first, const kt_scene *second,
                    kt_file_nodes files[2], kt_pairing *pairing);

/* ---- Which paired nodes can be compared (node_map.c) */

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

/* ---- Laying one file's clips over another's nodes (align.c) */

/* Pairs clips by name; those of one name, or of none, in order. `*partners` is by clip of `first`,
 * and KT_NO_MATCH also for those that the rules leave out. Lists the others that have no partner.
 */
bool kt_choose_pairs(kt_job *job, kt_rules *rules, const kt_scene *first, const kt_scene *second,
                     uint32_t **partners, kt_unmatched *unmatched);

/* One entry for each clip of the first file. */
typedef struct kt_alignment {
    uint32_t *partners; /* see kt_choose_pairs */
    /* That clip, playing on the first file's nodes as it does on its own. */
    kt_clip *twins;
} kt_alignment;

/* Clips are matched by name. Where only the second has a track, the first's clip gains one without
 * keys; where a node cannot be compared, the twin repeats the first's tracks. All lies in the job's
 * arena. */
bool kt_align(kt_job *job, kt_rules *rules, kt_scene *first, const kt_scene *second,
              kt_alignment *alignment, kt_unmatched *unmatched);

/* `copy` was made from `original` by another tool. Gives it the original's rig, and in place of
 * each track the one that it was made from. `*originals` has each clip's index there, or
 * KT_NO_MATCH. Fails if some motion of the original has no track in the copy. */
bool kt_restore_original(kt_job *job, const kt_scene *original, kt_scene *copy,
                         uint32_t **originals);

/* ---- Curves and intent (check.c) */

/* Sets the curve tolerances of the scene's tracks, and as each measurement's `curve` the peak that
 * is nearest to its limit. */
bool kt_check_curves(kt_job *job, kt_rules *rules, kt_scene *scene,
                     const kt_clip_versions *version);

/* Warns of the first twin that loses each kind of intent; see anim/intent.h. */
bool kt_check_intent(kt_job *job, const kt_scene *scene, const kt_clip *twins, bool holds);

#endif
