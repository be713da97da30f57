/* What measuring two versions of a clip yields, and the limits that it goes by. */
#ifndef KT_MEASURE_MEASUREMENT_H
#define KT_MEASURE_MEASUREMENT_H

#include "anim/rig.h"

/* Each interval between keys is looked at in this many parts, or more. */
#define KT_MEASURE_PARTS 4
/* What a morph weight may change by under a tolerance, however little that moves the mesh. */
#define KT_WEIGHT_TOLERANCE 0.01
/* A node is at rest if it stays put for this long before and after. */
#define KT_REST_SECONDS 0.1
/* What float rounding may move a point by, as a share of a clip's extent. */
#define KT_ROUNDING 4e-6

typedef struct kt_peak {
    double error;
    double time;
    uint32_t index; /* a node, or for `curve` a track; meaningless while the error is 0 */
} kt_peak;

static inline void kt_peak_raise(kt_peak *peak, const kt_peak *other) {
    if (other->error > peak->error) {
        *peak = *other;
    }
}

typedef struct kt_measurement {
    kt_peak world;   /* over vertices, origins and shell points */
    kt_peak planted; /* over the origins of nodes at rest */
    kt_peak curve;   /* over tracks with no node; set by kt_reduce only */
    double weight_error;
    double extent; /* what KT_ROUNDING is a share of; set by kt_measure only */
    /* With `detail`: */
    size_t sample_count;
    float *times;
    float *errors; /* the world error at each of those times */
    size_t node_count;
    kt_peak *nodes;  /* the peak of each node that moves, the vertices that it carries included */
    kt_peak *slides; /* for the same nodes, the peak of the origin while at rest */
} kt_measurement;

typedef struct kt_measure_options {
    /* A node is at rest while `before` holds its origin within this distance for 0.1 s either way,
     * or within half its own tolerance if it has one. */
    double rest_radius;
    bool detail;
} kt_measure_options;

#endif
