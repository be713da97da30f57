/* How far the points of a rig stray as the curves of a clip change, and what each change of one
 * curve would do to that. Everything is rows of floats over the clip's sample times. */
#ifndef KT_REDUCE_CURVES_WORLD_ERROR_H
#define KT_REDUCE_CURVES_WORLD_ERROR_H

#include "anim/sample.h"
#include "measure/clip_pair.h"
#include "reduce/curves/hermite.h"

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
    float weight; /* 1 over the square of how far a point may stray */
    /* The same for its origin at each sample, if that is ever planted; else NULL. */
    float *origin_weights;
    /* For the samples at hand: */
    kt_soa_matrix world; /* the original's */
    kt_soa_matrix delta; /* as changed, less that */
} kt_posed_node;

/* The rows of a kt_world_error's `terms`, summed over the points.
 * The derivatives are by a shift along, a turn about, or a scaling of the three local axes. */
enum {
    KT_TERM_COST = 0,
    KT_TERM_GRADIENT = 1, /* 3 rows: half the first derivatives */
    KT_TERM_HESSIAN = 4,  /* 6 rows: half the second ones, xx, yx, yy, zx, zy, zz */
    KT_TERM_ROWS = 10,
    KT_ABOVE_ROWS = 24 /* a world transform and its delta */
};

/* One node that a curve drives. A curve has one on each rig. */
typedef struct kt_driven_node {
    uint32_t node;
    kt_rows above; /* KT_ABOVE_ROWS: what its parent does */
} kt_driven_node;

typedef struct kt_world_error {
    kt_posed_node *nodes; /* of all rigs, each depth first */
    uint32_t node_count;
    kt_sample_times samples;
    /* For the curve at hand: */
    const kt_curve *curve;
    const kt_channel *channel;
    kt_path path;
    kt_driven_node *driven;
    size_t driven_count;
    kt_rows terms;
} kt_world_error;

/* Makes an error whose samples are set the metric of a search. False if memory ran out. */
bool kt_world_error_start(kt_world_error *error, size_t most_driven, kt_key_search *search,
                          kt_arena *arena);

/* Gives the channel of that search's curve its `values`. */
void kt_world_error_take(const kt_key_search *search, size_t first, size_t end);

/* Fills the `above` rows of the driven nodes. `chain` has room for an index of each node. */
KT_DECLARE_KERNEL(void, kt_world_error_enter, const kt_world_error *error, uint32_t *chain);

/* Poses the driven nodes' subtrees at the samples from `first` to before `end`, and fills the terms
 * there. Returns the largest squared share of a limit, but may stop once that is over `enough`. */
KT_DECLARE_KERNEL(float, kt_world_error_measure, const kt_world_error *error, size_t first,
                  size_t end, float enough);

/* Whether the points stay within their limits there if no other curve has changed, as when an
 * avatar mask plays this one alone. */
KT_DECLARE_KERNEL(bool, kt_world_error_holds_alone, const kt_world_error *error, size_t first,
                  size_t end);

#endif
