/* Measuring casts: the largest errors, and where they pass the limits. */
#ifndef KT_ANIM_AUDIT_H
#define KT_ANIM_AUDIT_H

#include "anim/chunks.h"
#include "anim/measure.h"

typedef enum kt_fault_kind {
    KT_FAULT_POINT,   /* a point that the actor moves is too far off */
    KT_FAULT_PLANTED, /* its origin is, while at rest */
    KT_FAULT_MORPH,   /* its morph weights have a part in a point's error, or are too far off */
    KT_FAULT_NLERP    /* as the first, in players that blend quaternions by component */
} kt_fault_kind;

typedef struct kt_fault {
    kt_fault_kind kind;
    uint32_t actor;
    float start; /* the times between which it was seen */
    float end;
    float excess; /* error over limit */
} kt_fault;

typedef struct kt_audit_options {
    kt_measure_options measure;
    /* With `limited`, errors beyond these are faults, and nlerp is checked too. A node's rest
     * radius is then half its tolerance. */
    bool limited;
    double tolerance;
    double planted;
} kt_audit_options;

/* What one chunk showed. */
typedef struct kt_audit {
    kt_peak world;
    kt_peak planted;
    double weight_error;
    kt_fault *faults;
    size_t fault_count;
    /* With detail: */
    float *errors;         /* by instant of the chunk */
    kt_peak *actor_peaks;  /* by actor */
    kt_peak *actor_slides; /* by actor, at rest */
} kt_audit;

/* The cast must have been surveyed. The arrays of `audit` lie in the job's arena. */
bool kt_audit_chunk(kt_job *job, const kt_cast *cast, const kt_chunk *chunk,
                    const kt_audit_options *options, kt_audit *audit);

/* Raises the peaks of a clip's measurement by those of one of its chunks. */
void kt_audit_add(const kt_audit *audit, kt_measurement *measurement);

/* What a tolerance leaves once the rounding of this measurement is allowed for. */
double kt_audit_limit(const kt_cast *cast, double tolerance);

#endif
