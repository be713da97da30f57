#ifndef KT_COMPARE_ALIGN_H
#define KT_COMPARE_ALIGN_H

#include "anim/scene.h"
#include "compare/match.h"
#include "rules/rules.h"

/* ---- How the nodes of a second file answer to those of the first, for a comparison. */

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

/* ---- Laying a second file's clips over the first file's nodes, track by track. */

/* One entry for each clip of the first file. */
typedef struct kt_alignment {
    /* The clip of the second file that it is compared with; KT_NO_MATCH if there is none, or the
     * clip globs leave it out. */
    uint32_t *partners;
    /* That clip, playing on the first file's nodes as it does on its own. */
    kt_clip *twins;
} kt_alignment;

/* Clips are matched by name. Where only the second has a track, the first's clip gains one without
 * keys; where a node cannot be compared, the twin repeats the first's tracks. All lies in the job's
 * arena. */
bool kt_align(kt_job *job, kt_rules *rules, kt_scene *first, const kt_scene *second,
              kt_alignment *alignment, kt_unmatched *unmatched);

#endif
