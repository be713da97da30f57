/* Measuring casts: the largest errors, and where they pass the limits. */
#ifndef KT_ANIM_AUDIT_H
#define KT_ANIM_AUDIT_H

#include "anim/chunks.h"
#include "anim/measure.h"

typedef enum kt_violation_kind {
    KT_VIOLATION_POINT,   /* a point that the actor moves is too far off */
    KT_VIOLATION_PLANTED, /* its origin is, while at rest */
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
    /* With `limited`, errors beyond these are faults, and nlerp is checked too. A node's rest
     * radius is then half its tolerance. */
    bool limited;
    double tolerance;
    double planted;
} kt_verify_options;

/* What one chunk showed. */
typedef struct kt_verification {
    kt_peak world;
    kt_peak planted;
    double weight_error;
    kt_violation *violations;
    size_t violation_count;
    /* With detail: */
    float *errors;               /* by instant of the chunk */
    kt_peak *moving_node_peaks;  /* by actor */
    kt_peak *moving_node_slides; /* by actor, at rest */
} kt_verification;

/* The cast must have been surveyed. The arrays of `verification` lie in the job's arena. */
bool kt_verify_chunk(kt_job *job, const kt_clip_pair *pair, const kt_chunk *chunk,
                     const kt_verify_options *options, kt_verification *verification);

/* Raises the peaks of a clip's measurement by those of one of its chunks. */
void kt_verification_add(const kt_verification *verification, kt_measurement *measurement);

/* What a tolerance leaves once the rounding of this measurement is allowed for. */
double kt_verify_limit(const kt_clip_pair *pair, double tolerance);

#endif
