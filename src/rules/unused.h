/* KEYTRIM_CONSTANTS_UNUSED: a track may be dropped only if its target rests in every clip. A pin on
 * its first key keeps any other. */
#ifndef KT_RULES_UNUSED_H
#define KT_RULES_UNUSED_H

#include "anim/rig.h"

/* Pins the tracks of `clips` whose target leaves its rest value in some clip. Without `results`
 * that is judged roughly, to spare a second reduction. With them it is judged exactly, and `*again`
 * tells whether they lack a track that is now pinned. */
bool kt_pin_used_targets(kt_job *job, const kt_rig *rig, kt_clip *clips, size_t clip_count,
                         const kt_clip *results, bool *again);

#endif
