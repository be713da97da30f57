/* All that is known about one trimmed or compared file: what the reports are made from. */
#ifndef KT_REPORT_OUTCOME_H
#define KT_REPORT_OUTCOME_H

#include "anim/curve.h"
#include "anim/measure.h"

/* One Unity curve, before and after. */
typedef struct kt_curve_detail {
    const char *name; /* section, path and attribute */
    kt_curve before;
    kt_curve after;
    keytrim_unit unit; /* of the errors and the tolerance: metres, degrees or absolute */
    double error;      /* the largest measured */
    double error_time;
    /* For each key of `before`, the largest error from there to the next key; NULL if all are 0. */
    const float *errors;
    double tolerance; /* 0 is lossless */
    const char *note; /* why equal-valued keys stayed, or NULL */
} kt_curve_detail;

typedef struct kt_clip_detail {
    /* glTF. Track i of `after` answers to track i of `before`, whose nodes are those of the rig.
     * One with no keys is dropped, or only in the other file. */
    kt_clip before;
    kt_clip after;
    kt_measurement measurement; /* with detail */
    /* Unity */
    const kt_curve_detail *curves;
    size_t curve_count;
} kt_clip_detail;

typedef struct kt_outcome {
    keytrim_summary summary; /* its weights point to the two below */
    keytrim_weight before;
    keytrim_weight after;
    double planted_tolerance; /* metres that a resting joint may move */
    const char *curve_unit;   /* of `summary.curve`: "m", "deg", or NULL for the curve's own */
    double curve_tolerance;   /* that curve's, in the same unit; 0 if it has none */
    keytrim_clip_summary *clips;
    size_t clip_count;
    const char *const *warnings;
    size_t warning_count;
    const char *const *unmatched;
    size_t unmatched_count;
    /* Only with the option `detail`, and else NULL. */
    const kt_rig *rig;       /* glTF; the nodes alone, without meshes or surfaces */
    kt_clip_detail *details; /* one for each of `clips` */
} kt_outcome;

#endif
