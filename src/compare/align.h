/* Laying a second file's clips over the first file's nodes, track by track. */
#ifndef KT_COMPARE_ALIGN_H
#define KT_COMPARE_ALIGN_H

#include "compare/node_map.h"
#include "rules/rules.h"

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

#endif
