/* Copying names, tracks and nodes into a result, which must not refer to the input. */
#ifndef KT_API_KEEP_H
#define KT_API_KEEP_H

#include "anim/rig.h"

/* Copies each array once, so that what was shared stays shared. A failure is remembered, and
 * reported by kt_keeper_finish. Start with `kt_keeper keeper = {.job = job}`. */
typedef struct kt_keeper {
    kt_job *job; /* its arena takes the copies */
    struct kt_kept *slots;
    size_t slot_count;
    size_t used;
    bool failed;
} kt_keeper;

/* NULL stays NULL. */
const char *kt_keep_text(kt_keeper *keeper, const char *text);

/* The tracks keep their times and values as played; `stored` becomes `values`. */
kt_clip kt_keep_clip(kt_keeper *keeper, const kt_clip *clip);

/* The nodes alone, without meshes or surfaces. */
const kt_rig *kt_keep_rig(kt_keeper *keeper, const kt_rig *rig);

bool kt_keeper_finish(kt_keeper *keeper);

#endif
