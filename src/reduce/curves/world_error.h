/* How far the points of a rig stray as the curves of a clip change, and what each change of one
 * curve would do to that. Everything is rows of floats over the clip's sample times. */
#ifndef KT_REDUCE_CURVES_WORLD_ERROR_H
#define KT_REDUCE_CURVES_WORLD_ERROR_H

#include "anim/sample.h"
#include "measure/clip_pair.h"
#include "reduce/curves/hermite.h"
#include "reduce/curves/rigged_clip.h"

/* A node's translation, rotation or scale as it plays, before and after. */
typedef struct kt_channel {
    kt_rows rows[2];
    size_t step; /* from one sample to the next: 0 if it is constant, and else 1 */
} kt_channel;

/* A moving node of one rig, with the points that it carries. */
typedef struct kt_posed_node {
    const kt_channel *channels[3]; /* by path */
    uint32_t parent;               /* an earlier node, or KT_NONE */
    uint32_t end;                  /* the node after its subtree */
    kt_matrix above;               /* the world transform above a node without a parent */
    float (*points)[3];            /* in its space; the first is its origin */
    uint32_t point_count;
    size_t points_below; /* with those of its subtree */
    uint32_t
        twins[3]; /* by path: the next node that its curve drives, on another rig; or KT_NONE */
    float weight; /* 1 over the square of how far a point may stray */
    /* The same for its origin at each sample, if that is ever planted; else NULL. */
    float *origin_weights;
    /* For the samples at hand: */
    kt_soa_matrix world; /* the original's */
    kt_soa_matrix delta; /* as changed, less that */
} kt_posed_node;

typedef struct kt_world_error {
    kt_posed_node *nodes; /* of all rigs, each depth first */
    uint32_t node_count;
    kt_sample_times samples;
    /* For the curve at hand: */
    const kt_curve *curve;
    const kt_channel *channel;
    kt_path path;
    uint32_t driven; /* its first node */
    kt_rows terms;   /* the cost and its derivatives */
    /* What is kept of the posed points: slots of eight samples each, and where those start. */
    char *kept;
    size_t room; /* bytes */
    size_t slot_size;
    size_t slot_count;
    size_t *starts;
    uint32_t *chain; /* room for an index of each node */
} kt_world_error;

/* Makes an error whose nodes and samples are set the metric of a search. False if memory ran out.
 */
KT_DECLARE_KERNEL(bool, kt_world_error_start, kt_world_error *error, kt_key_search *search,
                  kt_arena *arena);

/* Turns that search to a curve, whose first node is `driven`. */
KT_DECLARE_KERNEL(void, kt_world_error_enter, kt_key_search *search, const kt_curve *curve,
                  uint32_t driven);

/* Gives the curve's channel the search's `values`. */
KT_DECLARE_KERNEL(void, kt_world_error_take, const kt_key_search *search, size_t first, size_t end);

#endif
