/* Searching one window of a clip: every track in turn, from the root down, each against the error
 * that those above it left. */
#ifndef KT_REDUCE_WORLD_WINDOW_H
#define KT_REDUCE_WORLD_WINDOW_H

#include "measure/verify.h"
#include "reduce/world/plan.h"

/* What the verifying pass found after so many fits. Here `excess` is by how much to tighten. */
typedef struct kt_tightening {
    kt_violation violation;
    int solves;
} kt_tightening;

typedef struct kt_window {
    kt_plan *plan;
    kt_sample_times samples;
    kt_track *tracks;           /* by budget: its keys in this window */
    bool pilot;                 /* its choices set the formats that the other windows follow */
    int solves;                 /* so far; after the first, tracks that still pass are kept */
    kt_tightening *tightenings; /* oldest first */
    size_t tightening_count;
    size_t tightening_capacity;
} kt_window;

/* Sets the tracks, which lie in the job's arena. In a long clip the pilot must be solved first. */
bool kt_window_solve(kt_job *job, kt_window *window);

#endif
