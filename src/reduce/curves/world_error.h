/* How far the points of a rig stray as the curves of a clip change, and what each change of one
 * curve would do to that. Everything is rows of floats over the clip's sample times. */
#ifndef KT_REDUCE_CURVES_WORLD_ERROR_H
#define KT_REDUCE_CURVES_WORLD_ERROR_H

#include "anim/sample.h"
#include "reduce/curves/hermite.h"
#include "reduce/curves/rigged_clip.h"

/* A node's translation, rotation or scale as it plays, before and after. */
typedef struct kt_channel {
    kt_rows rows[2];
    size_t step; /* from one sample to the next: 0 if it is constant, and else 1 */
} kt_channel;

/* A moving node of one rig, with the points that it carries. Those of a rig lie depth first. */
typedef struct kt_posed_node {
    kt_channel channels[3];       /* by path */
    struct kt_posed_node *parent; /* or NULL */
    struct kt_posed_node *end;    /* of its subtree */
    kt_matrix above;              /* the world transform above a node without a parent */
    float (*points)[3];           /* in its space; the first is its origin */
    uint32_t point_count;
    size_t points_below; /* with those of its subtree */
    float weight;        /* 1 over the square of how far a point may stray */
    /* The same for its origin at each sample, if that is ever planted; else NULL. */
    float *origin_weights;
    uint32_t wave;         /* the last that changes it, from 1 */
    uint32_t subtree_wave; /* the last that changes it or a node below */
                           /* For the samples at hand, in the driven joint's space: */

    kt_soa_matrix world; /* the original's */
    kt_soa_matrix delta; /* as changed, less that */
} kt_posed_node;

/* A curve that may change. */
typedef struct kt_world_curve {
    kt_curve_work *work;
    /* During a search: */
    kt_hermite_curve fitted;
    KT_LIST(kt_posed_node *) joints; /* that it drives, which share the rows of its channel */
} kt_world_curve;

/* Completes a search that has its times, for one curve. Searches may run at once where no joint of
 * one lies at or below a joint of another. */
KT_DECLARE_KERNEL(void, kt_world_error_start, kt_key_search *search, const kt_world_curve *curve,
                  kt_arena *arena);

/* Gives the curve's channel the search's `values`. */
KT_DECLARE_KERNEL(void, kt_world_error_take, const kt_key_search *search, size_t first, size_t end);

/* ---- The search (world_search.c) */

/* One way in which some of a clip's curves play on one of its rigs. */
typedef struct kt_rig_playback {
    kt_rigged_clip *rig;
    kt_clip_pair *pair;
    kt_world_curve *(*curves)[3]; /* by moving node and path; NULL where nothing may change */
} kt_rig_playback;

/* Playbacks that share curves, and so are searched together. */
typedef struct kt_world_group {
    KT_LIST(kt_rig_playback) playbacks;
    KT_LIST(kt_world_curve *) curves; /* from the root down */
    const keytrim_options *options;
    double share;          /* of each limit that may be used */
    kt_sample_times peaks; /* of the violations so far, at which it looks too */
    kt_arena *arena;       /* holds the curves' lists of keys */
} kt_world_group;

/* Sets the `after` of a group's curves, in the job's arena, within their limits. */
void kt_world_search(kt_job *job, const kt_world_group *group);

/* After that, changes them where one of the `peaks` is over its limit. */
void kt_world_mend(kt_job *job, const kt_world_group *group);

#endif
