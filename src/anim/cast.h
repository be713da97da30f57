/* The part of a rig that one clip moves, with two versions of the clip's tracks. */
#ifndef KT_ANIM_CAST_H
#define KT_ANIM_CAST_H

#include "anim/instants.h"
#include "anim/stage.h"

#define KT_NO_ACTOR UINT32_MAX

enum { KT_BEFORE, KT_AFTER };
enum { KT_NODE_PATHS = KT_PATH_WEIGHTS + 1 };

/* A node that is animated, or below one that is. */
typedef struct kt_actor {
    uint32_t node;
    uint32_t parent; /* an earlier actor, or KT_NO_ACTOR */
    /* By version and path. One that is NULL or has no keys leaves the rest value. */
    const kt_track *tracks[2][KT_NODE_PATHS];
    /* From kt_survey: */
    float scales[3]; /* the most that the clip stretches each axis in the world */
    float shell[3];  /* how far along each local axis its shell point lies */
} kt_actor;

typedef struct kt_cast_surface {
    const kt_surface *surface;
    const kt_mesh *mesh;
    const kt_body *body;
    uint32_t *actors; /* by slot; KT_NO_ACTOR for a joint that stays still */
    uint32_t morpher; /* the actor of the surface's own node, or KT_NO_ACTOR */
} kt_cast_surface;

typedef struct kt_cast {
    const kt_stage *stage;
    kt_actor *actors; /* depth first */
    uint32_t actor_count;
    kt_cast_surface *surfaces;
    size_t surface_count;
    kt_instants keys; /* of all the tracks that pose a node */
    bool unplayable;  /* such a track was left out, as it cannot be sampled */
    bool too_large;   /* measuring it would pass the budget, so it has no actors */
    double extent; /* from kt_survey: the size, or the farthest actor's distance if that is more */
} kt_cast;

/* How much posing a file with these clips may ask for, in nodes times instants. It grows with the
 * keys, so only a small file that implies a vast amount of work can pass it. */
double kt_cast_budget(const kt_clip *clips, size_t count);

/* Takes the clip's share from `*budget`. The cast points to the tracks of both clips, so those of
 * `after` may change later, to other keys at the same times. */
bool kt_cast_build(kt_arena *arena, const kt_stage *stage, const kt_clip *before,
                   const kt_clip *after, double *budget, kt_cast *cast);

/* The actor of a node, or KT_NO_ACTOR. */
uint32_t kt_cast_find(const kt_cast *cast, uint32_t node);

static inline const kt_node *kt_actor_node(const kt_cast *cast, uint32_t actor) {
    return &cast->stage->rig->nodes[cast->actors[actor].node];
}

static inline bool kt_plays(const kt_track *track) {
    return track && track->count;
}

/* Whether tracks by path animate a node's transform. */
static inline bool kt_poses(const kt_track *const *tracks) {
    return kt_plays(tracks[KT_PATH_TRANSLATION]) || kt_plays(tracks[KT_PATH_ROTATION]) ||
           kt_plays(tracks[KT_PATH_SCALE]);
}

/* The world transform above an actor whose parent is none. */
kt_matrix kt_cast_anchor(const kt_cast *cast, uint32_t actor);

/* How far an actor may move, when the general tolerance is this. */
double kt_actor_tolerance(const kt_cast *cast, uint32_t actor, double tolerance);

#endif
