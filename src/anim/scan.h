/* Looking at every point of a cast over one chunk of time: the inner part of measuring. */
#ifndef KT_ANIM_SCAN_H
#define KT_ANIM_SCAN_H

#include "anim/measure.h"
#include "anim/pose.h"

/* One slot of the surface at hand, over one block of times. */
typedef struct kt_slot_pose {
    kt_soa_matrix delta; /* from the mesh's space */
    kt_lanes axes[3];    /* the lengths of its axes */
    kt_lanes bound;      /* on the error of all that the slot has weight on */
    kt_soa_matrix after; /* the second version's transform; only while morphing */
    kt_lanes stretch;    /* the most that it lengthens anything */
    float limit;
} kt_slot_pose;

/* A morph target that is in use. */
typedef struct kt_morph_pose {
    uint32_t target;
    kt_lanes weight;
    kt_lanes change;
} kt_morph_pose;

typedef struct kt_scan {
    kt_pose pose;
    const float *limits; /* by actor, then for nodes that stay still; infinite if there is none */
    bool find_peak;      /* if not, only points beyond their limits matter */
    kt_peak peak;
    float weight_error;
    kt_peak *moving_node_peaks; /* by actor, or NULL; with these, `errors` are exact too */
    /* For the block at hand: */
    kt_lanes times;
    kt_lanes errors;
    kt_lanes *excess; /* by actor: error over limit, where that is above 1 */
    kt_lanes *morph_excess;
    bool exceeded;
    kt_slot_pose *slots;   /* room for any surface */
    kt_morph_pose *morphs; /* likewise */
} kt_scan;

/* Looks at the first `count` times of one block of the strip that was posed last. */
KT_DECLARE_KERNEL(void, kt_scan_block, kt_scan *scan, size_t block, size_t count);

#endif
