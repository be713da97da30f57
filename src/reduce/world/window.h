/* Searching one window of a clip: every track in turn, from the root down, each against the error
 * that those above it left. */
#ifndef KT_REDUCE_WORLD_WINDOW_H
#define KT_REDUCE_WORLD_WINDOW_H

#include "reduce/world/tightening.h"

typedef struct kt_window {
    kt_plan *plan;
    kt_sample_times samples;
    kt_track *tracks; /* by budget: its keys in this window */
    bool pilot;       /* its choices set the formats that the other windows follow */
    int solves;       /* so far; after the first, tracks that still pass are kept */
    kt_tightenings tightenings;
} kt_window;

/* Sets the tracks, which lie in the job's arena. In a long clip the pilot must be solved first. */
bool kt_window_solve(kt_job *job, kt_window *window);

#endif
