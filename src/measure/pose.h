/* Posing the moving nodes of a clip pair, a strip of sample times at once. */
#ifndef KT_MEASURE_POSE_H
#define KT_MEASURE_POSE_H

#include "anim/sample.h"
#include "measure/clip_pair.h"

#define KT_STRIP_BLOCKS ((size_t)4)
#define KT_STRIP (KT_STRIP_BLOCKS * KT_LANES)

typedef struct kt_node_pose {
    kt_soa_matrix world[KT_STRIP_BLOCKS]; /* as the first version plays */
    kt_soa_matrix delta[KT_STRIP_BLOCKS]; /* the second version's, less that */
    uint32_t keys[2][KT_NODE_PATHS];      /* where each track was last sampled */
    const float *held[2][3];              /* by version and path: the value, unless it changes */
    bool still[2];                        /* by version: its local transform is always this one */
    kt_matrix locals[2];
    bool skipped;          /* nobody asks for it, or any node below it, in the next strip */
    uint32_t weight_count; /* 0 unless a track animates its weights */
    kt_rows weights[2];
    kt_lanes expression[KT_STRIP_BLOCKS]; /* how far the two versions' local x are apart */
    float (*rotations)[2][4];             /* of a constrained node: by sample and version */
} kt_node_pose;

typedef struct kt_pose {
    const kt_clip_pair *pair;
    bool both;  /* if not, there are no deltas or weights */
    bool nlerp; /* blend quaternions by component, as some players do */
    kt_node_pose *nodes;
} kt_pose;

/* Prepares `pose`, whose first three fields are set, for strips within some times. */
void kt_pose_start(kt_arena *arena, kt_pose *pose, kt_sample_times samples);

/* Poses at up to KT_STRIP times, which are padded, and later than those of the last call. */
KT_DECLARE_KERNEL(void, kt_pose_strip, kt_pose *pose, const float *times, size_t count);

/* The greatest lengths of a node's three world axes, of its origin, and of the way there from
 * its parent. */
typedef struct kt_lengths {
    float most[5];
    bool skewed;
} kt_lengths;

/* Raises the lengths of each moving node by those in the strip that was posed last. */
KT_DECLARE_KERNEL(void, kt_pose_note_lengths, const kt_pose *pose, size_t count, kt_lengths *found);

/* Sets the `planted` bits of a pair's nodes, for the samples of one chunk. The first time is at the
 * coarse samples, and with `lengths`, which it raises: it then sets the bits generously, and spares
 * the second time the nodes that cannot be planted. */
KT_DECLARE_KERNEL(void, kt_planted_find, kt_arena *arena, const kt_chunk *chunk,
                  kt_lengths *lengths);

/* Plays the first version of each pair, for the fields that say so. */
void kt_measure_scales(kt_job *job, kt_clip_pair *pairs, size_t pair_count);

/* A node's place over some times, as 12 rows each: its original world transform, and its delta. */
typedef struct kt_frame {
    kt_rows world;
    kt_rows delta;
} kt_frame;

/* Fills a frame that lies at constant offsets, by version, from its parent or else the world. */
KT_DECLARE_KERNEL(void, kt_frame_offset, const kt_frame *parent, const kt_matrix *offsets,
                  size_t count, const kt_frame *frame);

/* Fills a frame from the one above it and its local rows, by version. Only nodes below it need its
 * `world`. */
KT_DECLARE_KERNEL(void, kt_frame_pose, const kt_frame *above, const kt_rows *locals, size_t count,
                  bool with_world, const kt_frame *frame);

#endif
