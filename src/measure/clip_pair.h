/* The part of a rig that some tracks move when played at once, with two versions of those
 * tracks. */
#ifndef KT_MEASURE_CLIP_PAIR_H
#define KT_MEASURE_CLIP_PAIR_H

#include "anim/scene.h"
#include "anim/times.h"
#include "measure/measurement.h"
#include "measure/prepared_rig.h"

enum { KT_NODE_PATHS = KT_PATH_WEIGHTS + 1 };

/* A node that is animated, or below one that is. */
typedef struct kt_moving_node {
    uint32_t node;
    uint32_t parent; /* an earlier moving node, or KT_NONE */
    /* By version and path. One that is NULL or has no keys leaves the rest value. */
    const kt_track *tracks[2][KT_NODE_PATHS];
    uint32_t clips[KT_NODE_PATHS]; /* that those tracks belong to */
    bool shared;     /* it carries other parts of the same clip, and is in their pairs too */
    bool hides;      /* its scale track goes near 0 */
    bool unplayable; /* one of its tracks was left out, as it cannot be sampled */
    /* From kt_measure_scales: */
    bool far;        /* floats are too coarse to take the difference of its translations */
    bool skewed;     /* at some time its world axes are not of one length, or not at right angles */
    float scales[3]; /* the most that each axis is stretched in the world, also when shown */
    float shell[3];  /* how far along each local axis its shell point lies */
    float bone;      /* the farthest that it gets from its parent, in the world */
    float chain_length; /* the longest length through which rounding reaches its points */
    float extent;       /* the size, or how far out it or a node above it gets */
    const uint8_t *may_be_planted; /* a bit for each of the pair's coarse samples */
    uint8_t *planted;              /* from kt_planted_find: likewise for its samples */
    float rest_radius;             /* how far its origin may wander and still be at rest */
} kt_moving_node;

typedef struct kt_moving_surface {
    const kt_surface *surface;
    const kt_mesh *mesh;
    const kt_vertex_tree *tree;
    uint32_t *nodes;       /* by slot, its moving node; KT_NONE for a joint that stays still */
    uint32_t weights_node; /* the surface's own node as a moving one, or KT_NONE */
} kt_moving_surface;

/* How a player may play the tracks. */
typedef enum kt_playback {
    KT_PLAYBACK_PLAIN,
    KT_PLAYBACK_SHOWN,      /* without the scale tracks that hide nodes */
    KT_PLAYBACK_CONSTRAINED /* with the rig's constraints */
} kt_playback;

typedef struct kt_clip_pair {
    const kt_prepared_rig *prepared;
    kt_measure_options options;
    kt_playback playback;
    uint32_t clip;         /* KT_NONE for several that play together */
    double tolerance;      /* metres, for the nodes that have none of their own */
    double spent;          /* metres that the first version may be from its own source */
    bool lossless;         /* those that have one may not move either */
    size_t plain;          /* for one that is shown, the index of the pair that it was made from */
    bool partial;          /* it is one of several parts, each on its own key times */
    kt_moving_node *nodes; /* depth first */
    uint32_t node_count;
    kt_moving_surface *surfaces;
    size_t surface_count;
    kt_sample_times keys;           /* of all the tracks that pose a node */
    bool too_large;                 /* measuring it would pass the budget, so it has no nodes */
    double extent;                  /* from kt_measure_scales: the largest of its nodes' */
    kt_sample_times coarse_samples; /* likewise: about its keys */
    struct kt_chunk *chunks;        /* the times at which it is measured */
    size_t chunk_count;
    kt_sample_times samples; /* all of those */
} kt_clip_pair;

/* Sets the nodes, surfaces and keys of a pair whose first four fields are set, from the clips that
 * `chosen` lists. It points to their tracks, so those of `after` may change later, to other keys at
 * the same times. `*budget` is as for kt_clip_pair_charge. */
void kt_clip_pair_build(kt_arena *arena, const kt_clip *before, const kt_clip *after,
                        const uint32_t *chosen, size_t chosen_count, double *budget,
                        kt_clip_pair *pair);

/* A pair of some of the nodes of `whole`. `members` ascend, and have the parent of each. The
 * surfaces are those that its shared nodes move if `carrier`, and else those that the others do. */
kt_clip_pair kt_clip_pair_select(kt_arena *arena, const kt_clip_pair *whole,
                                 const uint32_t *members, uint32_t count, bool carrier);

/* Takes what posing the pair costs, in nodes times samples, from `*budget`, or finds it too
 * large. */
void kt_clip_pair_charge(kt_clip_pair *pair, double *budget);

/* Whether it plays one clip as the file has it. Every track that poses a node is in such a pair. */
static inline bool kt_clip_pair_is_plain(const kt_clip_pair *pair) {
    return pair->playback == KT_PLAYBACK_PLAIN && pair->clip != KT_NONE;
}

/* The clip that answers for a node of the rig: the nearest above it, if several play together. */
uint32_t kt_clip_pair_blame(const kt_clip_pair *pair, uint32_t node);

/* The index among the moving nodes of a node of the rig, or KT_NONE. */
uint32_t kt_clip_pair_find(const kt_clip_pair *pair, uint32_t node);

static inline const kt_node *kt_rig_node(const kt_clip_pair *pair, uint32_t moving_node) {
    return &pair->prepared->rig->nodes[pair->nodes[moving_node].node];
}

static inline bool kt_plays(const kt_track *track) {
    return track && track->count;
}

/* Whether tracks by path animate a node's transform. */
static inline bool kt_poses(const kt_track *const *tracks) {
    return kt_plays(tracks[KT_PATH_TRANSLATION]) || kt_plays(tracks[KT_PATH_ROTATION]) ||
           kt_plays(tracks[KT_PATH_SCALE]);
}

/* The world transform above a moving node whose parent stays still. */
kt_matrix kt_parent_world(const kt_clip_pair *pair, uint32_t moving_node);

/* A moving node's value where a version has no track for it. */
const float *kt_untracked_value(const kt_clip_pair *pair, uint32_t moving_node, kt_path path);

/* How far a moving node's shell points lie from it in the world, at its largest scale. */
static inline double kt_shell_distance(const kt_clip_pair *pair, uint32_t moving_node) {
    const kt_rig *rig = pair->prepared->rig;
    return kt_rig_node(pair, moving_node)->kind == KT_NODE_FAR_SIGHTED ? fmax(rig->size, rig->shell)
                                                                       : rig->shell;
}

/* How far a moving node may move; `node_count` stands for those that stay still. 0 is lossless. */
double kt_tolerance_at(const kt_clip_pair *pair, uint32_t moving_node);

/* How far that node's origin may move while it is planted. Earlier runs may not have found it so,
 * and all that they spent is taken from its share of the whole. */
static inline double kt_planted_tolerance_at(const kt_clip_pair *pair, uint32_t moving_node) {
    const double share = pair->options.planted;
    return fmax(share * kt_tolerance_at(pair, moving_node) - (1 - share) * pair->spent, 0);
}

bool kt_is_ever_planted(const kt_clip_pair *pair, uint32_t moving_node);

/* Sets `row[s]` to `value` at each of `times` that is next to one at which the origin is planted,
 * and tells whether there is any. */
bool kt_planted_fill(const kt_clip_pair *pair, uint32_t moving_node, kt_sample_times times,
                     float value, float *row);

/* A run of one pair's sample times. Chunks can be worked on at once. */
typedef struct kt_chunk {
    kt_clip_pair *pair;
    size_t first; /* a multiple of KT_LANES */
    size_t count;
    bool stale; /* `found` does not tell of the tracks as they are now */
    kt_findings found;
} kt_chunk;

/* Sets the `samples` of each pair to its keys cut into `parts`, as kt_sample_times_cut does, and
 * cuts those into chunks, in order. Pairs that move nothing get none. Each node gets room for its
 * `planted` bits. */
kt_chunk *kt_chunks_make(kt_arena *arena, kt_clip_pair *pairs, size_t pair_count, uint32_t parts,
                         size_t *chunk_count);

#endif
