/* How far tracks may change before any point moves by more than float rounding. */
#ifndef KT_ANIM_NOISE_H
#define KT_ANIM_NOISE_H

#include "anim/rig.h"

/* A value may stray by the greater of these. Translations and rotations are measured as vectors,
 * and the others by component. */
typedef struct kt_noise {
    float share; /* of its size */
    float floor; /* in its own unit; 0 unless it is a translation */
} kt_noise;

/* By node and path. If every track strays by its noise at once, in any of the clips, no point moves
 * by over 4 millionths of the rig's size, or of the farthest moving node's distance from the
 * origin. With `all_nodes` the result is the same whichever tracks exist. */
const kt_noise *kt_noise_find(kt_arena *arena, const kt_rig *rig, const kt_clip *clips,
                              size_t clip_count, bool all_nodes);

/* A track's among those, which may be NULL. One that moves no point has no limit. */
static inline kt_noise kt_noise_of(const kt_noise *noises, const kt_track *track) {
    return noises && track->node != KT_NO_NODE && track->path != KT_PATH_PROPERTY
               ? noises[(size_t)track->node * KT_PATH_PROPERTY + track->path]
               : (kt_noise){1, 0};
}

#endif
