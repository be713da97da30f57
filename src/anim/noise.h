/* How far a translation may change before any point moves by more than float rounding. */
#ifndef KT_ANIM_NOISE_H
#define KT_ANIM_NOISE_H

#include "anim/rig.h"

/* By node, a distance in its parent's space. If every translation of a hierarchy strays by this
 * much at once, in any of the clips, no point moves by over 3 millionths of the rig's size. NULL if
 * memory runs out. */
const double *kt_noise_floors(kt_arena *arena, const kt_rig *rig, const kt_clip *clips,
                              size_t clip_count);

/* A track's floor among those; 0 unless it is a node's translation. */
static inline double kt_noise_floor(const double *floors, const kt_track *track) {
    return track->path == KT_PATH_TRANSLATION && track->node != KT_NO_NODE ? floors[track->node]
                                                                           : 0;
}

#endif
