/* The part of a rig that one clip moves, with two versions of the clip's tracks. */
#ifndef KT_MEASURE_CLIP_PAIR_H
#define KT_MEASURE_CLIP_PAIR_H

#include "anim/scene.h"
#include "anim/times.h"
#include "measure/prepared_rig.h"

enum { KT_NODE_PATHS = KT_PATH_WEIGHTS + 1 };

/* A node that is animated, or below one that is. */
typedef struct kt_moving_node {
    uint32_t node;
    uint32_t parent; /* an earlier moving node, or KT_NONE */
    /* By version and path. One that is NULL or has no keys leaves the rest value. */
    const kt_track *tracks[2][KT_NODE_PATHS];
    /* From kt_measure_scales: */
    float scales[3]; /* the most that the clip stretches each axis in the world */
    float shell[3];  /* how far along each local axis its shell point lies */
} kt_moving_node;

typedef struct kt_moving_surface {
    const kt_surface *surface;
    const kt_mesh *mesh;
    const kt_vertex_tree *tree;
    uint32_t *nodes;       /* by slot, its moving node; KT_NONE for a joint that stays still */
    uint32_t weights_node; /* the surface's own node as a moving one, or KT_NONE */
} kt_moving_surface;

typedef struct kt_clip_pair {
    const kt_prepared_rig *prepared;
    kt_moving_node *nodes; /* depth first */
    uint32_t node_count;
    kt_moving_surface *surfaces;
    size_t surface_count;
    kt_sample_times keys; /* of all the tracks that pose a node */
    bool unplayable;      /* such a track was left out, as it cannot be sampled */
    bool too_large;       /* measuring it would pass the budget, so it has no nodes */
    double extent;        /* from kt_measure_scales: the size, or how far out a node gets */
} kt_clip_pair;

/* How much posing a file with these clips may ask for, in nodes times samples. It grows with the
 * keys, so only a small file that implies a vast amount of work can pass it. */
double kt_clip_pair_budget(const kt_clip *clips, size_t count);

/* Takes the clip's share from `*budget`. The pair points to the tracks of both clips, so those of
 * `after` may change later, to other keys at the same times. */
bool kt_clip_pair_build(kt_arena *arena, const kt_prepared_rig *prepared, const kt_clip *before,
                        const kt_clip *after, double *budget, kt_clip_pair *pair);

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

/* How far a moving node may move, when the general tolerance is this. */
double kt_tolerance_at(const kt_clip_pair *pair, uint32_t moving_node, double tolerance);

/* A run of one clip's sample times. Chunks can be worked on at once. */
typedef struct kt_chunk {
    size_t pair;
    kt_sample_times samples; /* the whole clip's */
    size_t first;
    size_t count;
} kt_chunk;

/* Cuts the keys of each pair into `parts`, as kt_sample_times_cut does, and those into chunks, in
 * order. Pairs that move nothing get none. */
bool kt_chunks_make(kt_arena *arena, const kt_clip_pair *pairs, size_t pair_count, uint32_t parts,
                    kt_chunk **chunks, size_t *chunk_count);

#endif
