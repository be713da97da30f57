/* What measuring two versions of a clip yields, and the limits that it goes by. */
#ifndef KT_MEASURE_MEASUREMENT_H
#define KT_MEASURE_MEASUREMENT_H

#include "anim/rig.h"
#include "base/list.h"

/* Each interval between keys is looked at in this many parts, or more. */
#define KT_MEASURE_PARTS 4
/* What a morph weight or an expression may change by under a tolerance, however little moves. */
#define KT_WEIGHT_TOLERANCE 0.01
/* A node is at rest if it stays put for this long before and after. */
#define KT_REST_SECONDS 0.1
/* A skin's joint is on the ground within this share of the size of it. */
#define KT_GROUND_SHARE 0.03
/* What float rounding may move a point by, as a share of a clip's extent. */
#define KT_ROUNDING 4e-6

typedef struct kt_peak {
    double error;
    double time;
    uint32_t index; /* a node, or for `curve` a track; meaningless while the error is 0 */
    float limit;    /* of that point, if it is one of the world's: a vertex blends its joints' */
    const char *playback; /* "with ...", unless the clip played alone and plainly */
} kt_peak;

static inline void kt_peak_raise(kt_peak *peak, const kt_peak *other) {
    if (other->error > peak->error) {
        *peak = *other;
    }
}

typedef struct kt_measurement {
    kt_peak world;             /* over vertices, origins and shell points */
    kt_peak planted;           /* over the origins of nodes at rest, and of joints on the ground */
    kt_peak curve;             /* over tracks with no node; set by kt_reduce only */
    double planted_share;      /* the largest of those errors over its limit */
    double weight_error;       /* over morph weights and expressions */
    double weight_share;       /* the largest of those errors over its limit */
    const char *lossless_note; /* kt_reduce's first warning that some of it stayed lossless */
    double extent;             /* what KT_ROUNDING is a share of */
    /* With `detail`: */
    size_t sample_count;
    float *times;
    float *errors; /* the world error at each of those times */
    float *shares; /* likewise the largest error over its point's limit */
    kt_peak share; /* the peak of those */
    size_t node_count;
    kt_peak *nodes;  /* the peak of each node that moves, the vertices that it carries included */
    kt_peak *slides; /* for the same nodes, the peak of the origin while planted */
} kt_measurement;

typedef struct kt_measure_options {
    double tolerance; /* the general one; where it is 0, the limit is float rounding */
    double planted;   /* the share of its tolerance that a planted node may use */
    uint32_t parts;   /* 0 means KT_MEASURE_PARTS */
    bool detail;
    /* Errors that rounding could put beyond their limits are listed as violations, also those under
     * nlerp unless `slerp_only`. */
    bool limited;
    bool slerp_only;
} kt_measure_options;

typedef enum kt_violation_kind {
    KT_VIOLATION_POINT,   /* a point that the node moves is too far off */
    KT_VIOLATION_PLANTED, /* its origin is, while planted */
    KT_VIOLATION_MORPH,   /* its morph weights have a part in a point's error, or are too far off */
    KT_VIOLATION_NLERP,   /* as the first, in players that blend quaternions by component */
    KT_VIOLATION_KINDS
} kt_violation_kind;

/* The worst of one kind at one node, over a few sample times. */
typedef struct kt_violation {
    kt_violation_kind kind;
    uint32_t moving_node;
    float time;
    float start; /* the times between which it was seen */
    float end;
    float excess;   /* error over limit */
    float point[3]; /* in the node's space */
} kt_violation;

/* What one run of sample times showed. */
typedef struct kt_findings {
    kt_measurement peaks; /* with detail, by sample of the run and by moving node */
    KT_LIST(kt_violation) violations;
} kt_findings;

#endif
