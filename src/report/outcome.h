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
    /* For a Unity clip, the rig that it erred most on, whose tracks and measurement are above, or
     * NULL. */
    const kt_rig *rig;
    /* By node: NULL, or for each morph target the farthest in metres that a weight of 1 moves a
     * vertex in the rest pose. */
    const float *const *morph_reaches;
} kt_clip_detail;

typedef enum kt_excess_kind {
    KT_EXCESS_WORLD,
    KT_EXCESS_PLANTED,
    KT_EXCESS_WEIGHT,
    KT_EXCESS_CURVE,
    KT_EXCESS_KINDS
} kt_excess_kind;

/* The error of one kind that is nearest to its limit, or furthest past; it need not be the largest.
 */
typedef struct kt_excess {
    double share; /* of its limit; none was passed unless this is above 1 */
    keytrim_peak peak;
    double allowed; /* 0 if the limit is only float rounding */
    keytrim_unit unit;
    kt_excess_kind kind;
} kt_excess;

/* What reports say of a clip beyond its summary. */
typedef struct kt_clip_remarks {
    kt_excess
        nearest; /* of any kind; only with `detail` or in a comparison is the world among them */
    const char
        *playback; /* a literal that tells how its world peak arises, if not played plainly */
} kt_clip_remarks;

typedef struct kt_outcome {
    keytrim_summary summary; /* its weights point to the two below */
    keytrim_weight before;
    keytrim_weight after;
    double planted_share; /* of a node's tolerance */
    keytrim_clip_summary *clips;
    kt_clip_remarks *remarks; /* one for each of those */
    size_t clip_count;
    const char *playback; /* that of the clip with the summary's world peak */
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

/* ---- Filling an outcome
 *
 * Names are copied into the job's arena. Details point to the rigs, curves and measurements, which
 * must last as long as the outcome. */

/* The name of the rig that a Unity clip's own curves make. */
#define KT_OWN_RIG "the clip itself"

/* Lists a rig as used, unless it is already. The name is copied into the job's arena. */
bool kt_outcome_add_rig(kt_job *job, kt_outcome *outcome, const char *name);

/* Takes one clip after another, and keeps the file's peaks up to date. */
typedef struct kt_builder {
    kt_arena *arena; /* the job's, which remembers if a name could not be copied */
    kt_outcome *outcome;
    size_t clip; /* the last that was added */
    /* How bad the peaks so far are: that clip's in the world, and the file's world, planted and
     * curve. */
    double clip_rank;
    double ranks[3];
} kt_builder;

bool kt_builder_start(kt_job *job, const keytrim_options *options, size_t clip_count,
                      kt_outcome *outcome, kt_builder *self);

/* Returns the summary, for the caller to fill in its times, keys and bytes. */
keytrim_clip_summary *kt_builder_add_clip(kt_builder *self, size_t index, const char *name);

/* Gives the last clip its worst curve, whose name lies in the job's arena. */
void kt_builder_add_curve(kt_builder *self, kt_excess curve);

/* Adds how that clip played as clip `index` of a scene, under a general tolerance. Unless `judged`,
 * nothing limits it there. Returns whether this is its worst scene so far, which its detail shows.
 */
bool kt_builder_add_world(kt_builder *self, const kt_scene *scene, size_t index,
                          const kt_clip *after, const kt_measurement *found, double tolerance,
                          bool judged);

/* Sets a clip's times and `keys_before`. */
void kt_summarize_tracks(const kt_clip *clip, keytrim_clip_summary *summary);

/* Builds the outcome's clips and peaks from a scene of tracks. Details get copies of the keys. */
bool kt_outcome_describe_scene(kt_job *job, const keytrim_options *options, const kt_scene *scene,
                               const kt_clip_versions *version, double tolerance,
                               kt_outcome *outcome);

/* The world error that 99 of 100 sampled times stay within. The measurements have detail. */
double kt_percentile_99(const kt_measurement *measurements, size_t count);

/* The same from clips of curves, and the summary's `changed`, `lossy` and `measured`. */
bool kt_curve_clips_describe(kt_job *job, const kt_curve_clip *clips, size_t count,
                             kt_outcome *outcome);

#endif
