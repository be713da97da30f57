/* Fitting one window of a clip: every track in turn, from the root down, each against the error
 * that those above it left. Everything is rows of floats over time, so that eight samples are one
 * vector. */
#ifndef KT_REDUCE_WORLD_WINDOW_H
#define KT_REDUCE_WORLD_WINDOW_H

#include "measure/pose.h"
#include "reduce/world/part.h"

/* The violations that one joint, or one track of weights, is held to. Oldest first. */
typedef struct kt_cuts {
    kt_violation *items;
    size_t count;
    size_t capacity;
    float fresh[KT_VIOLATION_KINDS];   /* the largest excess since the last fit, or 0 */
    float factors[KT_VIOLATION_KINDS]; /* how much tighter it is held at all times */
    int strayed;                       /* after how many fits */
} kt_cuts;

typedef struct kt_window {
    kt_part *part;
    kt_sample_times samples; /* the part's, and the times of violations */
    kt_track *tracks;        /* by budget: its keys in this window */
    bool pilot;              /* its choices set the formats that the other windows follow */
    bool fitted;             /* from then on, tracks that still pass are kept */
    bool stale;              /* these two are as for the part */
    bool changed;
    kt_cuts *cuts;    /* by joint, then by budget */
    float *own_times; /* what `samples` points to once a time is added */
} kt_window;

/* Sets the tracks, which lie in the job's arena. In a long clip the pilot must be fitted first. */
void kt_window_fit(kt_job *job, kt_window *window);

/* Adds a violation at one of the part's moving nodes to the constraints of the next fit. */
void kt_window_constrain(kt_arena *arena, kt_window *window, const kt_violation *violation);

/* ---- A fit in progress */

/* How many points stand for all that is below a joint, and how many of those that strayed join its
 * own. More miss less, and slow every test. */
enum { KT_PROXY_VERTICES = 8, KT_MOST_STRAYS = 8 };

typedef struct kt_joint_rows {
    kt_rows local;       /* the original's */
    kt_rows keyed_scale; /* 3, if its track hides it: the original's, which `local` has as shown */
    kt_frame frame;      /* lasts only until its last child is fitted */
    const kt_virtual_vertex *vertices; /* those that strayed, then the joint's */
    size_t vertex_count;
    size_t stray_count;
    float *own_scale;     /* multiplies their errors */
    kt_rows moving;       /* 4 for each planted point, then each proxy vertex */
    size_t planted_count; /* at most one more than the joint has */
    size_t proxy_count;
    float turn_factor;   /* how much tighter its arcs are held under nlerp */
    bool is_timed;       /* what its points, or those below, count for changes over time */
    bool keeps_values;   /* it or one below has strayed so often that refitting is in the way */
    bool leads_to_stray; /* it or one below has new constraints */
    bool above_middle;   /* it is an ancestor of the part's middle joint */
    bool changed;        /* in this fit, a track at or above it has new keys */
} kt_joint_rows;

typedef struct kt_window_rows {
    const kt_part *part;
    kt_sample_times samples;
    kt_joint_rows *joints;
    /* For the joint at hand: */
    kt_rows played; /* its local rows as fitted so far */
    kt_frame above;
    kt_error_metric metric; /* with rows of its own for `target` to `own_radius` */
} kt_window_rows;

/* Sets what a joint is held to, once those below it have theirs. Uses the metric's rows. */
void kt_cuts_hold_joint(kt_arena *arena, kt_cuts *cuts, const kt_window_rows *self, uint32_t j);

/* Fills a row with how much tighter a track of weights is held. */
void kt_cuts_hold_weights(kt_cuts *cuts, kt_sample_times samples, float *scale);

/* From the leaves up, picks each joint's proxy vertices. All else in their rows must be final. */
KT_DECLARE_KERNEL(void, kt_proxies_gather, const kt_window_rows *rows);

/* Sets the error metric up for a track of the joint at hand, whose delta is up to date. */
KT_DECLARE_KERNEL(void, kt_metric_aim, kt_window_rows *rows, uint32_t joint,
                  const kt_track_budget *budget);

#endif
