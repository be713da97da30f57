/* Finding the nodes, clips and tracks of one file in another, and comparing what is no distance. */
#ifndef KT_COMPARE_COMPARE_H
#define KT_COMPARE_COMPARE_H

#include "anim/match.h"
#include "base/list.h"
#include "measure/measure.h"
#include "rules/rules.h"

/* ---- Which paired nodes can be compared (node_map.c) */

/* What only one file of a comparison has. */
typedef struct kt_unmatched {
    kt_warnings lines; /* without codes */
    bool matters;      /* some of it is animation, which so went unmeasured */
} kt_unmatched;

/* Adds a line, made printable. */
void kt_unmatched_add(kt_unmatched *unmatched, bool matters, const char *format, ...)
    KT_PRINTF(3, 4);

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
    KT_LIST(kt_track) rests;
} kt_node_map;

/* Both scenes have all their meshes. The map lies in the job's arena. */
kt_node_map kt_map_nodes(kt_job *job, const kt_scene *first, const kt_scene *second,
                         kt_unmatched *unmatched);

/* ---- Laying one file's clips over another's nodes (align.c) */

/* Pairs clips by name; those of one name, or of none, in order. The result is by clip of `first`,
 * and KT_NO_MATCH also for those that the rules leave out. Lists the others that have no
 * partner. */
uint32_t *kt_choose_pairs(kt_job *job, kt_rules *rules, const kt_scene *first,
                          const kt_scene *second, kt_unmatched *unmatched);

/* One entry for each clip of the first file. */
typedef struct kt_alignment {
    uint32_t *partners; /* see kt_choose_pairs */
    /* That clip, playing on the first file's nodes as it does on its own. */
    kt_clip *twins;
} kt_alignment;

/* Clips are matched by name. Where only the second has a track, the first's clip gains one without
 * keys; where a node cannot be compared, the twin repeats the first's tracks. All lies in the job's
 * arena. */
kt_alignment kt_align(kt_job *job, kt_rules *rules, kt_scene *first, const kt_scene *second,
                      kt_unmatched *unmatched);

/* `copy` was made from `original` by another tool. Gives it the original's rig, and in place of
 * each track the one that it was made from. Returns each clip's index there, or
 * KT_NO_MATCH. Refuses if some motion of the original has no track in the copy. */
uint32_t *kt_restore_original(kt_job *job, const kt_scene *original, kt_scene *copy);

/* ---- Curves and intent (check.c) */

/* Sets the curve tolerances of the scene's tracks, and as each measurement's `curve` the peak that
 * is nearest to its limit. */
void kt_check_curves(kt_job *job, kt_rules *rules, kt_scene *scene,
                     const kt_clip_versions *version);

/* Warns of the first twin that loses each kind of intent; see anim/intent.h. */
void kt_check_intent(kt_job *job, const kt_scene *scene, const kt_clip *twins, bool holds);

#endif
