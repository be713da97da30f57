/* One search for the keys that some curves need in the world. */
#ifndef KT_REDUCE_CURVES_WORLD_SEARCH_H
#define KT_REDUCE_CURVES_WORLD_SEARCH_H

#include "reduce/curves/rigged_clip.h"
#include "reduce/curves/world_error.h"

/* One way in which some of a clip's curves play on one of its rigs. */
typedef struct kt_rig_playback {
    kt_rigged_clip *rig;
    kt_clip_pair *pair;
    /* By moving node: how far the search may move its points, and its origin while that is planted.
     * 0 if it may not move. */
    float (*limits)[2];
    struct kt_rig_playback *next; /* of those that share curves, and so are searched together */
} kt_rig_playback;

/* What the searches of a clip keep of one curve of its plan. */
typedef struct kt_world_curve {
    kt_curve_work *work;
    bool free; /* it may change */
    kt_hermite_curve fitted;
    kt_channel channel;
    uint32_t first_node; /* of the posed nodes that it drives */
    uint32_t last_node;
} kt_world_curve;

/* The free curve that gives a part of a moving node, or NULL. `curves` are as in the plan. */
kt_world_curve *kt_free_curve(kt_world_curve *curves, const kt_rig_playback *playback,
                              uint32_t moving_node, kt_path path);

/* Whether a search would take far more time or memory than its keys account for. */
bool kt_curve_search_is_vast(const kt_rig_playback *playbacks);

/* Sets the `after` of the playbacks' free curves, in the job's arena, within their limits. It looks
 * at each interval between keys in `parts`. */
bool kt_curve_search_run(kt_job *job, const keytrim_options *options, uint32_t parts,
                         const kt_rig_playback *playbacks, kt_world_curve *curves);

#endif
