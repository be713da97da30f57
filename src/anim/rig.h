/* What tracks move: a forest of nodes, and the meshes drawn with them. */
#ifndef KT_ANIM_RIG_H
#define KT_ANIM_RIG_H

#include "anim/math.h"
#include "anim/track.h"
#include "base/job.h"

typedef enum kt_node_kind {
    KT_NODE_PLAIN,
    KT_NODE_FAR_SIGHTED, /* a camera, light or gaze: its shell lies the whole size away */
    KT_NODE_EXPRESSION   /* its translation is a weight from 0 to 1, not a place */
} kt_node_kind;

typedef enum kt_constraint_kind {
    KT_CONSTRAINT_NONE,
    KT_CONSTRAINT_ROTATION, /* turns as the source has turned from its rest pose */
    KT_CONSTRAINT_ROLL,     /* likewise, but only about `axis` */
    KT_CONSTRAINT_AIM,      /* points `axis` at the source */
    KT_CONSTRAINT_UNKNOWN
} kt_constraint_kind;

/* Constraints are followed through chains of fewer than this many. */
enum { KT_CONSTRAINT_LEVELS = 16 };

/* A bone that is turned by another skeleton's, which stands in for it as a constraint's source. */
typedef struct kt_driven_bone {
    float axes[4];     /* the bone's, as a rotation from those of its stand-in */
    float rotation[4]; /* its local rotation at rest */
} kt_driven_bone;

/* Another node that sets a node's rotation, in players that know VRMC_node_constraint. */
typedef struct kt_constraint {
    kt_constraint_kind kind;
    uint32_t source;
    float axis[3];                /* unit length, in the node's space */
    float weight;                 /* from 0, the rest pose, to 1 */
    const kt_driven_bone *driven; /* NULL, or the bone for which `source` stands in */
} kt_constraint;

typedef struct kt_node {
    const char *name; /* never NULL: "#3" for the node of that index if it has none */
    uint32_t parent;  /* KT_NO_NODE for a root; any order, but no cycles */
    kt_node_kind kind;
    float translation[3];
    float rotation[4];
    float scale[3];
    const kt_matrix *matrix; /* if set, replaces those three in clips that animate none of them */
    const float *weights;    /* the rest weights of its morph targets */
    const char *const *weight_names; /* their names; it and each of them may be NULL */
    uint32_t weight_count;
    double tolerance; /* metres, for this node alone; negative means the general one */
    kt_constraint constraint;
    bool is_joint; /* of a skin, and so planted while it is on the ground */
    /* From kt_rig_measure_size: */
    bool hidden;          /* it rests at a scale near 0 */
    float shown_scale[3]; /* `scale`, or for a hidden node the largest that any clip gives it */
} kt_node;

/* The vertices of one primitive. All numbers are finite. */
typedef struct kt_mesh {
    uint32_t vertex_count;
    const float *positions; /* 3 a vertex */
    /* For skinning: this many joints and weights a vertex, or 0. A vertex's weights sum to 1, or
     * are all 0 if it is to be ignored. */
    uint32_t influence_count;
    const uint16_t *joints;
    const float *weights;
    uint32_t morph_count;
    const float *const *morphs; /* per target, 3 floats a vertex, or NULL */
} kt_mesh;

/* A mesh as drawn by one node, or by one instance of it. */
typedef struct kt_surface {
    uint32_t node; /* whose morph weights apply */
    uint32_t mesh;
    bool skinned; /* if not, it has one joint, which carries every vertex */
    /* More than any joint that the mesh gives a weight. Surfaces of one skin share the arrays. */
    uint32_t joint_count;
    const uint32_t *joints; /* nodes */
    const kt_matrix *binds; /* per joint, from the mesh's space to that node's */
} kt_surface;

typedef struct kt_rig {
    kt_node *nodes;
    uint32_t node_count;
    kt_mesh *meshes;
    uint32_t mesh_count;
    kt_surface *surfaces; /* those that no clip moves may be left out */
    size_t surface_count;
    /* Beside the nodes' own tolerances: NULL, or by clip its own in metres. Negative means the
     * general one, and 0 keeps the clip lossless whatever its nodes allow. */
    double *clip_tolerances;
    double *clip_spent; /* with those: the metres that earlier runs may have moved each clip */
    double size;        /* see kt_rig_measure_size */
    double ground;      /* the height at which the box that gives the size ends below */
    double shell;       /* metres from a node to its shell points, at its largest scale in a clip */
} kt_rig;

/* A scale under this share of a node's usual one hides it. */
#define KT_HIDDEN_SHARE 0.1F

/* A node's transform when nothing animates it. */
kt_matrix kt_node_rest(const kt_node *node);

/* The scale at which a node is measured when no track scales it: another clip may show it. */
static inline const float *kt_shown_scale(const kt_node *node) {
    return node->hidden ? node->shown_scale : node->scale;
}

/* Finds the hidden nodes, and sets `size` and `ground` from the rest-pose box, with those shown,
 * around the surfaces that the clips move, or around the nodes that they move if there are none.
 * The size is its longest side, or 1 if it is a point. Sets `shell` to its default: a fiftieth of
 * the size, or a fifth if there are no such surfaces, as `*meshless` tells. */
void kt_rig_measure_size(kt_job *job, kt_rig *rig, const kt_clip *clips, size_t clip_count,
                         bool *meshless);

/* A rig's nodes in depth-first order, so that every subtree is one range. */
typedef struct kt_hierarchy {
    uint32_t *order; /* nodes, parents first */
    /* By node: */
    uint32_t *rank;  /* its place in `order` */
    uint32_t *span;  /* how many nodes its subtree has, itself included */
    kt_matrix *rest; /* its world transform at rest, with hidden nodes shown */
} kt_hierarchy;

/* Extends `moves`, by node, to all that are below a marked node or constrained to one. `order`
 * lists the nodes parents first. */
void kt_spread_motion(const kt_rig *rig, const uint32_t *order, bool *moves);

void kt_hierarchy_build(kt_arena *arena, const kt_rig *rig, kt_hierarchy *hierarchy);

#endif
