/* The state of one window's search: for every joint and sample, the delta between its world
 * transform as changed so far and the original, and the points that this delta moves. Everything is
 * rows of floats over time, so that eight samples are one vector. */
#ifndef KT_REDUCE_WORLD_POSE_ERROR_H
#define KT_REDUCE_WORLD_POSE_ERROR_H

#include "reduce/world/plan.h"

/* How many points stand for all that is below a joint. More miss less, and slow every test. */
enum { KT_PROXY_VERTICES = 8 };

typedef struct kt_joint_rows {
    kt_rows local;       /* the original's, until each track is fitted */
    kt_rows keyed_scale; /* 3, if its track hides it: the original's, which `local` has as shown */
    /* These two last only until its last child has been entered. */
    kt_rows world; /* 12: the original's */
    kt_rows delta; /* 12 */
    float *own_scale;
    kt_rows moving;       /* 4 for each planted point, then each proxy vertex */
    size_t planted_count; /* of those that are ever at rest */
    size_t proxy_count;
} kt_joint_rows;

typedef struct kt_pose_error {
    const kt_plan *plan;
    const float *times;
    size_t count;
    kt_joint_rows *joints;
    uint32_t *rest_starts; /* by sample: between which two a node must stay to be at rest */
    uint32_t *rest_ends;
    /* For the joint at hand: */
    kt_rows was;            /* 12: its original local transform */
    kt_rows above;          /* 12: the original world transform above it */
    kt_rows above_delta;    /* 12 */
    kt_error_metric metric; /* with rows of its own for `target` to `used` */
} kt_pose_error;

/* Makes the rows, and samples the original. */
bool kt_pose_error_start(kt_arena *arena, const kt_plan *plan, kt_sample_times window,
                         kt_pose_error *pose_error);

/* Makes new rows for the joint at hand, so that a copy can work on other joints at the same time.
 */
bool kt_pose_error_add_scratch(kt_arena *arena, kt_pose_error *pose_error);

/* Raises the scale in a hidden joint's local rows, as played, by what it takes to show the
 * original. */
void kt_pose_error_show(const kt_pose_error *self, uint32_t j);

/* Fills the world rows of a joint whose parent's are filled. */
KT_DECLARE_KERNEL(void, kt_pose_error_pose, const kt_pose_error *pose_error, uint32_t joint);

/* From the leaves up, picks each joint's proxy vertices. Planted points and own scales must be
 * final. */
KT_DECLARE_KERNEL(void, kt_pose_error_gather, const kt_pose_error *pose_error);

/* Starts on a joint whose parent is finished, before its local rows change. */
KT_DECLARE_KERNEL(void, kt_pose_error_enter, const kt_pose_error *pose_error, uint32_t joint);

/* Updates the delta of the joint at hand from its local rows. */
KT_DECLARE_KERNEL(void, kt_pose_error_update, const kt_pose_error *pose_error, uint32_t joint);

/* Settles the joint at hand, and sets the error metric up for one of its tracks. */
KT_DECLARE_KERNEL(void, kt_pose_error_set_metric, kt_pose_error *pose_error, uint32_t joint,
                  const kt_track_budget *budget);

/* Prepares for the next. Fails if memory runs out. */
KT_DECLARE_KERNEL(bool, kt_planted_points_start, kt_arena *arena, kt_pose_error *self);

/* Fills the rows of a joint's planted points, once it is posed. Samples at which `forced` is above
 * 0 count as at rest, and that much more strictly. `scratch` is three rows. */
KT_DECLARE_KERNEL(void, kt_planted_points_mark, const kt_pose_error *self, uint32_t j,
                  const float *forced, kt_rows scratch);

#endif
