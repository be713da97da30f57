/* Playing a clip pair against the real vertices: the largest errors, and where they pass the
 * limits. */
#ifndef KT_MEASURE_VERIFY_H
#define KT_MEASURE_VERIFY_H

#include "measure/clip_pair.h"
#include "measure/measurement.h"
#include "measure/pose.h"

typedef enum kt_violation_kind {
    KT_VIOLATION_POINT,   /* a point that the node moves is too far off */
    KT_VIOLATION_PLANTED, /* its origin is, while planted */
    KT_VIOLATION_MORPH,   /* its morph weights have a part in a point's error, or are too far off */
    KT_VIOLATION_NLERP    /* as the first, in players that blend quaternions by component */
} kt_violation_kind;

typedef struct kt_violation {
    kt_violation_kind kind;
    uint32_t moving_node;
    float start; /* the times between which it was seen */
    float end;
    float excess; /* error over limit */
} kt_violation;

typedef struct kt_verify_options {
    kt_measure_options measure;
    /* With `limited`, errors that rounding could put beyond their limits are violations, and nlerp
     * is checked too. */
    bool limited;
    double planted; /* the share of its tolerance that a planted node may use */
} kt_verify_options;

/* What one chunk showed. */
typedef struct kt_findings {
    kt_peak world;
    kt_peak planted;
    double weight_error;
    double weight_share;
    kt_violation *violations;
    size_t violation_count;
    /* With detail: */
    float *errors; /* by sample of the chunk */
    float *shares; /* likewise */
    kt_peak share;
    kt_peak *peaks;  /* by moving node */
    kt_peak *slides; /* by moving node, at rest */
} kt_findings;

/* The pair has been through kt_measure_scales. The arrays of `found` lie in the job's arena. */
bool kt_verify_chunk(kt_job *job, const kt_clip_pair *pair, const kt_chunk *chunk,
                     const kt_verify_options *options, kt_findings *found);

/* Raises the peaks of the clips' measurements by those of one chunk of a pair. */
void kt_findings_add(const kt_findings *found, const kt_clip_pair *pair,
                     kt_measurement *measurements);

/* What a tolerance leaves a moving node's points, once the rounding of this measurement is allowed
 * for. That is more than the tolerance if floats cannot reach it. */
double kt_verify_limit(const kt_clip_pair *pair, uint32_t moving_node, double tolerance);

/* How far a moving node's origin, posed in floats, may be from where it really is. */
static inline double kt_origin_rounding(const kt_clip_pair *pair, uint32_t moving_node) {
    return KT_ROUNDING / 16 * pair->nodes[moving_node].extent;
}

/* ---- The inner loop, which looks at every point at eight times at once */

/* One slot of the surface at hand, over one block of times. */
typedef struct kt_slot_pose {
    kt_soa_matrix delta; /* from the mesh's space */
    kt_lanes axes[3];    /* the lengths of its axes */
    kt_lanes bound;      /* on the error of all that the slot has weight on */
    kt_soa_matrix after; /* the second version's transform; only while morphing */
    kt_lanes stretch;    /* the most that it lengthens anything */
    float limit;
    bool open; /* its bound is not enough to rule its vertices out */
} kt_slot_pose;

/* A morph target that is in use. */
typedef struct kt_morph_pose {
    uint32_t target;
    kt_lanes weight;
    kt_lanes change;
    kt_lanes weight_size; /* their magnitudes */
    kt_lanes change_size;
} kt_morph_pose;

typedef struct kt_scan {
    kt_pose pose;
    const float *limits; /* by moving node, then for nodes that stay still */
    bool limited;        /* errors beyond them are noted in `excess` */
    bool find_peak;      /* if not, only points beyond their limits matter */
    kt_peak peak;
    float weight_error;
    float weight_share;
    kt_peak share;  /* with `peaks` */
    kt_peak *peaks; /* by moving node, or NULL; with these, `errors` and `shares` are exact too */
    /* For the block at hand: */
    kt_lanes times;
    kt_lanes errors;
    kt_lanes shares;
    kt_lanes *excess; /* by moving node: error over limit, where that is above 1 */
    kt_lanes *morph_excess;
    bool exceeded;
    kt_slot_pose *slots;   /* room for any surface */
    kt_morph_pose *morphs; /* likewise */
    uint32_t *leaf_morphs; /* likewise; those of `morphs` that move a leaf of its tree */
} kt_scan;

/* Looks at the first `count` times of one block of the strip that was posed last. */
KT_DECLARE_KERNEL(void, kt_scan_block, kt_scan *scan, size_t block, size_t count);

#endif
