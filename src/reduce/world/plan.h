/* How one part of a clip is to be searched: which tracks take part, what each may spend, and at
 * which points and times that is judged. */
#ifndef KT_REDUCE_WORLD_PLAN_H
#define KT_REDUCE_WORLD_PLAN_H

#include "reduce/track/choose.h"
#include "reduce/world/hull.h"
#include "reduce/world/morphs.h"

enum { KT_MOST_PLANTED = 3 };

/* A clip of up to so many samples is searched whole. A longer one goes in windows, which bound the
 * memory and run in parallel, but cannot share sparse timelines. */
enum { KT_LONGEST_WHOLE = 4096 };

/* What all the clips of a file share. */
typedef struct kt_search_context {
    const kt_reduce_settings *settings;
    kt_prepared_rig prepared;
    kt_hull **hulls;
    kt_motions motions;
    kt_morph_terms *morph_terms;
} kt_search_context;

/* A track whose keys are searched for. */
typedef struct kt_track_budget {
    const kt_track *track;
    size_t index; /* in the clip */
    uint32_t moving_node;
    double sensitivity; /* see kt_choice */
    double largest;     /* likewise */
    double demand;      /* how much it gains from a larger share of the tolerance */
    float share;        /* of what its joint may use */
    kt_quantization seam;
    kt_track_format format;
    kt_morph_effect morphs; /* for weights */
} kt_track_budget;

/* The origin of a node, which may be found planted. */
typedef struct kt_planted_point {
    float point[3];
    float weight;  /* 1 over how far it may move then */
    float radius;  /* how far it may wander and still be at rest */
    bool is_joint; /* it is planted on the ground too */
} kt_planted_point;

/* A node whose local transform changes over the clip, with those below it that do not. */
typedef struct kt_joint {
    uint32_t moving_node;
    uint32_t parent;     /* an earlier joint, or KT_NONE */
    kt_matrix offset[2]; /* by version: from above its node to the parent's space, or the world */
    uint32_t budgets[3]; /* by path, or KT_NONE */
    kt_virtual_vertex virtual_vertices[KT_MOST_VIRTUAL_VERTICES];
    size_t virtual_vertex_count;
    kt_planted_point planted[KT_MOST_PLANTED];
    size_t planted_count;
    uint32_t frame; /* which of the plan's frames holds its world transform and delta */
    bool branches;  /* it has joints below it */
    float radius;   /* about how far its points reach, in its own space */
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

typedef struct kt_plan {
    const kt_search_context *shared;
    const kt_clip *clip;
    const kt_clip_pair *pair;
    /* By track of the clip, and shared with the plans of its other parts: */
    kt_track *exact; /* its lossless form */
    kt_track *base;  /* its result unless it has a budget */
    bool *settled;   /* it was looked at here, and is not just lossless */
    kt_lossless_reason *reasons;
    kt_track_budget *budgets; /* the weights first, then joint by joint */
    uint32_t budget_count;
    kt_joint *joints;
    uint32_t joint_count;
    uint32_t frame_count;
    uint32_t middle_joint; /* where a large clip's joints are cut in two halves, or 0 */
    uint32_t *owners;      /* by moving node: the joint that it is or is merged into, or KT_NONE */
    float least_room;      /* the share that a track may add, whatever those above it have used */
    kt_sample_times samples;
    size_t window_length; /* in intervals between samples; neighbouring windows share a sample */
    size_t window_count;
} kt_plan;

/* The order in which a joint's tracks are fitted. */
static inline kt_path kt_path_in_turn(int turn) {
    return turn == 0 ? KT_PATH_SCALE : turn == 1 ? KT_PATH_TRANSLATION : KT_PATH_ROTATION;
}

#endif
