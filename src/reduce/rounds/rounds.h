/* The one loop of every search in the world: fit, verify, and turn each violation into a constraint
 * on the next fit, until there is none. */
#ifndef KT_REDUCE_ROUNDS_ROUNDS_H
#define KT_REDUCE_ROUNDS_ROUNDS_H

#include "measure/measure.h"

/* A fit looks at fewer points and times than the measurement, and so uses this much of each limit.
 * More saves keys, and costs rounds. */
#define KT_FIT_SHARE 0.98

/* What a tolerance leaves a moving node's points in a fit. */
double kt_fit_limit(const kt_clip_pair *pair, uint32_t moving_node, double tolerance);

/* What differs between fitters. */
typedef struct kt_round_steps {
    void *context;
    /* Fits all that is new or has new constraints, into the tracks that the pairs point to. */
    void (*fit)(kt_job *job, void *context);
    /* Whether that changed what a pair plays between two times. NULL if it always may have. */
    bool (*changed)(void *context, const kt_clip_pair *pair, float start, float end);
    /* Holds what plays in a pair to a violation's point and time, `excess` times as tightly. With
     * `give_up`, makes it lossless instead. Returns whether the next fit will change anything. */
    bool (*constrain)(kt_job *job, void *context, const kt_clip_pair *pair,
                      const kt_violation *violation, bool give_up);
} kt_round_steps;

/* The pairs are `limited`, and may be of several rigs. What their chunks have found at the end lies
 * in the job's arena. */
void kt_rounds_run(kt_job *job, kt_clip_pair *const *pairs, size_t pair_count,
                   const kt_round_steps *steps);

#endif
