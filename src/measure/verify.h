/* Playing a clip pair against the real vertices: the largest errors, and where they pass the
 * limits. */
#ifndef KT_MEASURE_VERIFY_H
#define KT_MEASURE_VERIFY_H

#include "measure/pose.h"

/* Sets what a chunk has `found`, with its arrays in `arena`. */
void kt_verify_chunk(kt_arena *arena, kt_chunk *chunk);

/* What a tolerance leaves a moving node's points, once the rounding of this measurement is allowed
 * for. That is more than the tolerance if floats cannot reach it. */
double kt_verify_limit(const kt_clip_pair *pair, uint32_t moving_node, double tolerance);

/* ---- The inner loop, which looks at every point at eight times at once */

/* How far a point may move. */
typedef struct kt_limit {
    float stated;
    float held; /* beyond this it is a violation; in a search, rounding makes it a little less */
} kt_limit;

/* One slot of the surface at hand, over one block of times. */
typedef struct kt_slot_pose {
    kt_soa_matrix delta; /* from the mesh's space */
    kt_lanes axes[3];    /* the lengths of its axes */
    kt_lanes bound;      /* on the error of all that the slot has weight on */
    kt_soa_matrix after; /* the second version's transform; only while morphing */
    kt_lanes stretch;    /* the most that it lengthens anything */
    kt_limit limit;
    bool open; /* its bound is not enough to rule its vertices out */
} kt_slot_pose;

/* A morph target's weight in the first version, and what the second adds. */
typedef struct kt_morph_pose {
    kt_lanes weight;
    kt_lanes change;
} kt_morph_pose;

typedef struct kt_scan {
    kt_pose pose;
    const kt_limit *limits;         /* by moving node, then for nodes that stay still */
    const kt_limit *planted_limits; /* by moving node */
    kt_measurement *peaks;          /* NULL if only points beyond their limits matter */
    const char *playback;           /* for its peaks */
    /* For the block at hand: */
    size_t sample;   /* its first, among the pair's */
    kt_lanes errors; /* these two are exact with detail */
    kt_lanes shares;
    kt_violation (*violations)[KT_VIOLATION_KINDS]; /* by moving node; of excess 0 if none */
    bool exceeded;
    kt_slot_pose *slots;   /* room for any surface */
    kt_morph_pose *morphs; /* likewise, by target */
    uint32_t *used_morphs; /* likewise, the targets for which those are not 0 */
} kt_scan;

/* Looks at the first `count` times of one block of the strip that was posed last. */
KT_DECLARE_KERNEL(void, kt_scan_block, kt_scan *scan, size_t block, size_t count);

#endif
