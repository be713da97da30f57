/* Laying a second file's clips over the first file's nodes, track by track. */
#ifndef KT_COMPARE_ALIGN_H
#define KT_COMPARE_ALIGN_H

#include "compare/node_map.h"
#include "rules/rules.h"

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
