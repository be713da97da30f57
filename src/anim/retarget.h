/* Playing one humanoid's clips on another, as VRM players do: each bone of the model turns away
 * from its rest pose as the animation's bone does from its own, and the hips move in proportion to
 * their height. */
#ifndef KT_ANIM_RETARGET_H
#define KT_ANIM_RETARGET_H

#include "anim/rig.h"

/* VRM names 55. */
enum { KT_MOST_HUMANOID_BONES = 64 };

typedef struct kt_humanoid_bone {
    const char *name; /* as in VRM 1: "hips", "leftUpperArm" */
    uint32_t node;
} kt_humanoid_bone;

typedef struct kt_humanoid {
    kt_humanoid_bone *bones;
    size_t count;      /* 0 for a file that is no humanoid */
    bool is_animation; /* it is meant to play on other humanoids */
    bool faces_back;   /* towards -z, as in VRM 0 */
} kt_humanoid;

/* One rig on which the animation's tracks, as they are, move the model. */
typedef struct kt_retargeting {
    kt_rig rig;
    /* By node of the animation, the node of `rig` for its rotation track, and for its others. A
     * track that players do not carry over gets a node that moves no vertex. */
    uint32_t *turned;
    uint32_t *moved;
    size_t matched; /* bones that both have */
} kt_retargeting;

/* All lies in `arena`. */
void kt_retarget(kt_arena *arena, const kt_rig *animation, const kt_humanoid *from,
                 const kt_rig *model, const kt_humanoid *to, kt_retargeting *result);

#endif
