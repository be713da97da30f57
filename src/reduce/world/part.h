/* The search of one part of a clip: which tracks take part, what each may spend, and at which
 * points and times that is judged. */
#ifndef KT_REDUCE_WORLD_PART_H
#define KT_REDUCE_WORLD_PART_H

#include "reduce/rounds/rounds.h"
#include "reduce/track/choose.h"
#include "reduce/world/points.h"

enum { KT_MOST_PLANTED = 3 };

/* A clip of up to so many samples is searched whole. A longer one goes in windows, which bound the
 * memory and run in parallel, but cannot share sparse timelines. */
enum { KT_LONGEST_WHOLE = 4096 };

/* What all the clips of a file share. */
typedef struct kt_search_context {
    const kt_reduce_settings *settings;
    const kt_prepared_rig *prepared;
    kt_hull **hulls;
    kt_morph_terms *morph_terms;
} kt_search_context;

/* A track whose keys are searched for. */
typedef struct kt_track_budget {
    const kt_track *track;
    size_t index; /* in the clip */
    uint32_t moving_node;
    double sensitivity; /* see kt_choice */
    double largest;     /* likewise */
    double needed_keys; /* an estimate, by which the tolerance is shared out */
    bool varies;        /* it is not constant, even if it is settled */
    float share;        /* of what its joint may use */
    kt_quantization seam;
    kt_track_format format;
    kt_morph_effect morphs; /* for weights */
} kt_track_budget;

/* A node whose local transform changes over the clip, with those below it that do not. */
typedef struct kt_joint {
    uint32_t moving_node;
    uint32_t parent;     /* an earlier joint, or KT_NONE */
    kt_matrix offset[2]; /* by version: from above its node to the parent's space, or the world */
    bool is_offset;      /* if not, it has a parent and both are the identity */
    uint32_t budgets[3]; /* by path, or KT_NONE */
    kt_virtual_vertex virtual_vertices[KT_MOST_VIRTUAL_VERTICES];
    size_t virtual_vertex_count;
    uint32_t planted[KT_MOST_PLANTED]; /* moving nodes whose origins stand for all that are */
    size_t planted_count;
    uint32_t frame; /* which of a fit's frames it may use, as no joint above needs that any more */
    bool branches;  /* it has joints below it */
    float radius;   /* a turn counts like a shift of this length, in its own space */
    float weight;   /* what its points, and those from below, count for with the parent */
} kt_joint;

/* Why a track is not searched. */
typedef enum kt_lossless_reason {
    KT_SEARCHED,
    KT_LOSSLESS_ASKED,     /* it moves a node whose tolerance is 0 */
    KT_LOSSLESS_NO_LARGER, /* its clip takes no more bytes that way */
    KT_LOSSLESS_TOO_LARGE,
    KT_LOSSLESS_UNPLAYABLE,
    KT_LOSSLESS_OVERFLOW,
    KT_LOSSLESS_CONSTRAINT,
    KT_LOSSLESS_CARRIER,
    KT_LOSSLESS_HIDDEN,
    KT_LOSSLESS_FLOATS,
    KT_LOSSLESS_NOT_HELD,
    /* With these, even what a lossless run counts as rounding is too much: `base` is final. */
    KT_LOSSLESS_FAR,
    KT_LOSSLESS_UNTOUCHED,
    KT_LOSSLESS_REASONS
} kt_lossless_reason;

/* How strongly a moving node's tracks move the points at and below it. */
typedef struct kt_sensitivity {
    double tight;    /* 1 over the lowest limit in its subtree */
    double reach[3]; /* along its own axes: the most that a point's distance over its limit gets */
    double of[3];    /* by path: the share of a limit that a deviation of 1 can use */
    uint32_t height; /* the nodes on the longest way down, less itself */
    kt_lossless_reason lossless; /* why its tracks may not be searched, for its subtree's sake */
} kt_sensitivity;

/* The nodes and tracks of one plain pair. */
typedef struct kt_part {
    const kt_search_context *shared;
    const kt_clip *clip;
    const kt_clip_pair *pair;
    /* By track of the clip, and shared with its other parts: */
    kt_track *exact; /* its lossless form */
    kt_track *base;  /* its result unless it has a budget */
    bool *settled;   /* it was looked at here, and is not just lossless */
    kt_lossless_reason *reasons;
    kt_track_budget *budgets; /* the weights first, then joint by joint */
    uint32_t budget_count;
    kt_joint *joints;
    uint32_t joint_count;
    uint32_t frame_count;
    uint32_t depth;        /* of its longest chain of nodes */
    uint32_t middle_joint; /* where a large clip's joints are cut in two halves, or 0 */
    /* By moving node: */
    double *limits;   /* how far its points may move in a fit; one more for those that stay still */
    uint32_t *owners; /* the joint that it is or is merged into, or KT_NONE */
    kt_matrix (*to_owner)[2]; /* by version: to that joint's space, or the world */
    kt_sample_times samples;
    size_t window_length; /* in intervals between samples; neighbouring windows share a sample */
    size_t window_count;
    struct kt_window *windows;
    bool stale;   /* the next fit will change its result */
    bool changed; /* the last one did */
    kt_lossless_reason given_up;
} kt_part;

/* The order in which a joint's tracks are fitted. */
static inline kt_path kt_path_in_turn(int turn) {
    return turn == 0 ? KT_PATH_SCALE : turn == 1 ? KT_PATH_TRANSLATION : KT_PATH_ROTATION;
}

/* A moving node's point in the space of its joint, over a limit. */
static inline kt_virtual_vertex kt_vertex_at(const kt_part *part, uint32_t moving_node,
                                             const float *point, double limit) {
    const float weight = (float)(1 / limit);
    float at[3];
    kt_matrix_apply(&part->to_owner[moving_node][KT_BEFORE], point, at);
    return (kt_virtual_vertex){{at[0] * weight, at[1] * weight, at[2] * weight, weight}};
}

/* Fills a part that is set as far as `reasons`, and those arrays for its own tracks, up to its
 * `window_count`. */
void kt_part_start(kt_job *job, kt_part *part);

/* Fills the part's `limits`, and the sensitivities of its moving nodes, which start zeroed. */
void kt_sensitivities_find(kt_part *part, kt_sensitivity *sensitivities);

/* Makes a joint of each node that `varies`, in a part that has its budgets. */
void kt_joints_build(kt_arena *arena, kt_arena *scratch, kt_part *part,
                     const kt_sensitivity *sensitivities, const bool *varies);

/* A node's own points, in its space: its origin, its shell and its hull. Returns how many. */
size_t kt_node_points(const kt_part *part, uint32_t moving_node, float (*points)[3]);

/* A node's local transform at the first keys of its tracks, any of which may be NULL. */
kt_matrix kt_first_local(const kt_clip_pair *pair, uint32_t moving_node,
                         const kt_track *const *tracks);

#endif
