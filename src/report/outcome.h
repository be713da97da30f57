/* All that is known about one trimmed or compared file: what callers and reports read. */
#ifndef KT_REPORT_OUTCOME_H
#define KT_REPORT_OUTCOME_H

#include "measure/measure.h"
#include "report/channels.h"
#include "rules/curves.h"

typedef struct kt_clip_detail {
    kt_channels channels;
    double frame; /* seconds, or 0 if the file does not say */
    /* How it played on its rig: for a Unity clip the one that it erred most on, or none. */
    const kt_rig *rig;
    kt_clip clips[2];           /* by kt_side, track by track */
    kt_measurement measurement; /* with detail */
    double tolerance;           /* the clip's, for nodes that have none of their own */
    double planted_share;       /* of a node's tolerance */
    bool lossless;              /* a rule keeps it so, whatever its nodes allow */
} kt_clip_detail;

/* What reports say of a clip beyond its summary. */
typedef struct kt_clip_remarks {
    /* The error that is nearest to its limit, or furthest past; it need not be the largest. Only
     * with `detail` or in a comparison is the world among them. */
    kt_excess nearest;
    const char *playback; /* a literal: how its world peak arises, if not played plainly */
} kt_clip_remarks;

typedef struct kt_outcome {
    keytrim_summary summary; /* its weights point to the two below */
    keytrim_weight before;
    keytrim_weight after;
    keytrim_clip_summary *clips;
    kt_clip_remarks *remarks; /* one for each of those */
    kt_clip_detail *details;  /* likewise with the option `detail`, and else NULL */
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
    kt_excess excesses[KT_EXCESS_KINDS]; /* of each kind, the nearest to its limit */
    const char **rigs;                   /* the names of those that were lent or found */
    size_t rig_count;
    size_t rig_capacity;
} kt_outcome;

/* A world or planted peak of a clip, against the limit of its node. The name is the rig's own. */
kt_excess kt_node_excess(const kt_clip_detail *clip, const kt_peak *peak, kt_excess_kind kind);

/* ---- Filling an outcome
 *
 * Names are copied into the job's arena. Details point to the rigs, curves and measurements, which
 * must last as long as the outcome. */

/* The name of the rig that a Unity clip's own curves make. */
#define KT_OWN_RIG "the clip itself"

/* Lists a rig as used, unless it is already. */
void kt_outcome_add_rig(kt_job *job, kt_outcome *outcome, const char *name);

/* Sets a clip's times and `keys_before`. */
void kt_summarize_tracks(const kt_clip *clip, keytrim_clip_summary *summary);

/* Builds the outcome's clips and peaks from a scene of tracks. Details get copies of the keys. */
void kt_outcome_describe_scene(kt_job *job, const keytrim_options *options, const kt_scene *scene,
                               const kt_clip_versions *version, double tolerance,
                               kt_outcome *outcome);

/* The same from clips of curves, and the summary's `changed`, `lossy` and `measured`. */
void kt_curve_clips_describe(kt_job *job, const kt_curve_clip *clips, size_t count,
                             kt_outcome *outcome);

/* ---- What those two share. It takes one clip after another, and keeps the file's peaks. */

typedef struct kt_builder {
    kt_arena *arena;
    const keytrim_options *options;
    kt_outcome *outcome;
    size_t clip; /* the last that was added */
    /* How bad the peaks so far are: that clip's in the world, and the file's by kind. */
    double clip_rank;
    double ranks[KT_EXCESS_KINDS];
} kt_builder;

kt_builder kt_builder_start(kt_arena *arena, const keytrim_options *options, size_t clip_count,
                            kt_outcome *outcome);

/* Returns the summary, for the caller to fill in its times, keys and bytes. */
keytrim_clip_summary *kt_builder_add_clip(kt_builder *self, const char *name);

/* Gives the last clip its worst curve, whose name lies in the arena. */
void kt_builder_add_curve(kt_builder *self, kt_excess curve);

/* Adds how that clip played as clip `index` of a scene, under a general tolerance. Unless `judged`,
 * nothing limits it there. Returns whether this is its worst scene so far, which its detail
 * shows. */
bool kt_builder_add_world(kt_builder *self, const kt_scene *scene, size_t index,
                          const kt_clip *after, const kt_measurement *found, double tolerance,
                          bool judged);

/* The world error that 99 of 100 sampled times stay within. The measurements have detail. */
double kt_percentile_99(const kt_measurement *measurements, size_t count);

#endif
