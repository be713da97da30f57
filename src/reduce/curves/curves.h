/* Trimming all the Hermite and reference curves of one clip. */
#ifndef KT_REDUCE_CURVES_CURVES_H
#define KT_REDUCE_CURVES_CURVES_H

#include "base/job.h"
#include "measure/curve_error.h"
#include "reduce/curves/flat_keys.h"

/* A clip may hold several copies of its motion, each of which must keep its own length. */
enum { KT_CURVE_COPIES = 3 };

typedef struct kt_curve_work {
    kt_curve before;
    uint8_t copies;   /* one bit for each copy that it belongs to */
    uint32_t *pinned; /* keys that must stay */
    uint32_t pinned_count;
    float fixed_until; /* no tolerance changes the keys up to then, as before a copy has begun */
    bool smooth;       /* in the world too, none of its keys may get a corner */
    bool in_world;     /* it drives a rig under a world tolerance: see world.h */

    /* An editor's copy of a curve that plays. */
    struct kt_curve_work *source;
    uint32_t axis; /* the source's component, or for a quaternion maybe one of its Euler angles */
    struct kt_curve_work *angles[3]; /* of a quaternion: the Euler copies that can be derived */
    bool has_copies;                 /* of a source: some component of it has one */
    bool stale;                      /* it is no copy after all, as it plays otherwise */
    bool follows;                    /* the source has a tolerance, so the copy is made from it */
    double slack; /* how far it may then be from its own keys; 0 if only the source is bounded */

    kt_curve_edit after;
    bool derived;     /* `after` was made from the source's */
    uint32_t spare;   /* keys at the end of `after` that only the clip's length keeps */
    unsigned reasons; /* why keys stayed that repeat a value: KT_STAYS_SLOPE and its like */
    float *errors;    /* with `detail`: see kt_curve_pair.errors; NULL if none were measured */
} kt_curve_work;

static inline bool kt_is_angle_copy(const kt_curve_work *work) {
    return work->source && work->source->before.kind == KEYTRIM_CURVE_QUATERNION &&
           work->before.kind == KEYTRIM_CURVE_EULER;
}

/* Curves that share one bound. Several must all be playable, and a quaternion must be whole. */
typedef struct kt_curve_group {
    kt_curve_work *members[KT_CURVE_WIDTH]; /* placed as in a kt_curve_pair */
    kt_curve_metric metric;
    double tolerance; /* 0 for the lossless rules alone */
    kt_curve_peak peak;
} kt_curve_group;

typedef struct kt_curve_plan {
    kt_curve_work *curves;
    size_t curve_count;
    kt_curve_group *groups; /* each curve is in one */
    size_t group_count;
    double frame;  /* seconds */
    double length; /* the time up to which curves that wrap are measured past their keys */
    bool lossless; /* no tolerance is spent */
    const keytrim_options *options; /* flat_slope, keep_last_keys, keep_values and detail */
} kt_curve_plan;

/* Starts a curve's `after`, and applies the rules for middle keys. */
void kt_curve_start(kt_arena *arena, kt_curve_work *work, kt_flat_rule rule);

/* Sets each curve's `after`, in the job's arena, and measures each group's `peak`. Unless the plan
 * is lossless, curves that are `in_world` have theirs already, and only lose last keys. */
void kt_curves_reduce(kt_job *job, kt_curve_plan *plan);

/* Only measures, for curves whose `after.curve` came from elsewhere. Unordered curves that differ
 * are infinitely far apart. Those that are `in_world` or `derived` are passed over. */
void kt_curves_measure(kt_job *job, kt_curve_plan *plan);

#endif
