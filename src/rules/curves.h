/* A clip of named curves, from a Unity file or from arrays: what the options ask of each curve, and
 * what the outcome says of it. */
#ifndef KT_RULES_CURVES_H
#define KT_RULES_CURVES_H

#include "reduce/curves/curves.h"
#include "rules/rules.h"

typedef struct kt_curve_label {
    const char *section; /* any of the three may be empty */
    const char *path;
    const char *attribute;
    bool unpaired;               /* in a comparison: only one file has it, so it has no group */
    const kt_curve_group *group; /* set by kt_curve_clip_plan */
} kt_curve_label;

typedef struct kt_curve_clip {
    const char *name;
    kt_curve_plan plan;
    kt_curve_label *labels; /* one for each curve of the plan */
    kt_pins pins;
} kt_curve_clip;

/* A clip of `count` zeroed curves and labels, in the job's arena, for the caller to fill. */
bool kt_curve_clip_start(kt_job *job, const keytrim_options *options, const char *name,
                         size_t count, double frame, kt_curve_clip *clip);

/* Groups the curves, and gives each group the tolerance that the rules ask for. Unless `comparing`,
 * integer curves get none, and the time rules pin keys. */
bool kt_curve_clip_plan(kt_job *job, kt_rules *rules, bool comparing, kt_curve_clip *clip);

/* Runs kt_curves_reduce or kt_curves_measure on each clip. */
bool kt_curve_clips_run(kt_job *job, kt_curve_clip *clips, size_t count,
                        bool (*work)(kt_job *, kt_curve_plan *));

/* Warns of unordered curves, and of pinned times that had no key, after a clip is reduced. */
bool kt_curve_clip_warn(kt_job *job, const kt_curve_clip *clip);

#endif
