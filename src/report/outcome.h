/* All that is known about one trimmed or compared file: what callers and reports read. */
#ifndef KT_REPORT_OUTCOME_H
#define KT_REPORT_OUTCOME_H

#include "anim/scene.h"
#include "measure/measure.h"
#include "rules/curves.h"

/* One Unity curve, before and after. */
typedef struct kt_curve_detail {
    const char *name; /* section, path and attribute */
    const char *path;
    const char *attribute;
    uint32_t node; /* of the clip's rig that it moves, or KT_NO_NODE */
    bool is_copy;  /* an editor curve that repeats one that plays */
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
    double tolerance;           /* the clip's, for nodes that have none of their own */
    bool lossless;              /* a rule keeps it so, whatever its nodes allow */
    /* Unity */
    kt_curve_detail *curves;
    size_t curve_count;
    double frame; /* seconds, or 0 if the file does not say */
    /* The nodes alone, without meshes or surfaces. For a Unity clip it is the rig that it erred
     * most on, whose tracks and measurement are above, or NULL. */
    const kt_rig *rig;
    const float *const *morph_reaches; /* by node: see kt_morph_reaches */
} kt_clip_detail;

typedef enum kt_excess_kind {
    KT_EXCESS_WORLD,
    KT_EXCESS_PLANTED,
    KT_EXCESS_WEIGHT,
    KT_EXCESS_CURVE,
    KT_EXCESS_KINDS
} kt_excess_kind;

/* The error of one kind that is furthest past its limit, which need not be the largest. */
typedef struct kt_excess {
    double share; /* of its limit; none was passed unless this is above 1 */
    keytrim_peak peak;
    double allowed; /* 0 if the limit is only float rounding */
    keytrim_unit unit;
} kt_excess;

static inline void kt_excess_raise(kt_excess *excess, const kt_excess *other) {
    *excess = other->share > excess->share ? *other : *excess;
}

typedef struct kt_outcome {
    keytrim_summary summary; /* its weights point to the two below */
    keytrim_weight before;
    keytrim_weight after;
    double planted_share; /* of a node's tolerance */
    keytrim_clip_summary *clips;
    size_t clip_count;
    const keytrim_clip_file *clip_files;
    size_t clip_file_count;
    const kt_warning *warnings;
    size_t warning_count;
    const kt_warning *unmatched;
    size_t unmatched_count;
    /* Why a comparison may fail. */
    bool unmatched_matters; /* some of that is animation */
    bool nothing_matched;
    kt_excess excesses[KT_EXCESS_KINDS];
    const char **rigs; /* the names of those that were lent or found */
    size_t rig_count;
    size_t rig_capacity;
    /* Only with the option `detail`, and else NULL. */
    kt_clip_detail *details; /* one for each of `clips` */
} kt_outcome;

/* The limit of a world or planted peak in a clip, of which it may use `share`; 0 if it has none. */
double kt_peak_limit(const kt_rig *rig, const kt_clip_detail *clip, const kt_peak *peak,
                     double share);

/* ---- Copying names, tracks and nodes into a result, which must not refer to the input. */

/* Copies each array once, so that what was shared stays shared. A failure is remembered, and
 * reported by kt_copier_finish. Start with `kt_copier copier = {.job = job}`. */
typedef struct kt_copier {
    kt_job *job; /* its arena takes the copies */
    struct kt_copied *slots;
    size_t slot_count;
    size_t used;
    bool failed;
} kt_copier;

/* The tracks keep their times and values as played; `stored` becomes `values`. */
kt_clip kt_copier_clip(kt_copier *copier, const kt_clip *clip);

bool kt_copier_finish(kt_copier *copier);

/* ---- Filling an outcome */

/* The name of the rig that a Unity clip's own curves make. */
#define KT_OWN_RIG "the clip itself"

/* Lists a rig as used, unless it is already. The name is copied into the job's arena. */
bool kt_outcome_add_rig(kt_job *job, kt_outcome *outcome, const char *name);

/* Sets the size, the clips, the peaks and what those were allowed, from `summary.tolerance` and the
 * `planted` share. All is copied into the job's arena. */
bool kt_summarize(kt_job *job, const kt_scene *scene, const kt_clip_versions *version,
                  double planted, kt_outcome *outcome);

/* Sets the rig and the details. The arrays of the measurements must be in the job's arena. */
bool kt_summarize_detail(kt_job *job, const kt_scene *scene, const kt_clip_versions *version,
                         kt_outcome *outcome);

/* The world error that 99 of 100 sampled times stay within. The measurements have detail. */
double kt_percentile_99(const kt_measurement *measurements, size_t count);

/* Sets the outcome's clips and peak, and its summary's `changed`, `lossy` and `within_tolerance`.
 * Names are copied into the job's arena, but details point to the clips' curves. */
bool kt_curve_clips_describe(kt_job *job, const kt_curve_clip *clips, size_t count,
                             kt_outcome *outcome);

#endif
