/* A clip of named curves, from a Unity file or from arrays: what the options ask of each curve, and
 * what the outcome says of it. */
#ifndef KT_RULES_CURVES_H
#define KT_RULES_CURVES_H

#include "reduce/curves/rigged_clip.h"
#include "rules/rules.h"

typedef struct kt_curve_label {
    const char *section; /* any of the three may be empty */
    const char *path;
    const char *attribute;
    double muscle_degrees;       /* what 1 stands for at most in a humanoid muscle; else 0 */
    bool reached;                /* some tolerance selects it; set by kt_curve_clip_plan */
    bool unpaired;               /* in a comparison: only one file has it, so it has no group */
    const kt_curve_group *group; /* set by kt_curve_clip_plan */
} kt_curve_label;

typedef struct kt_curve_clip {
    const char *name;
    kt_curve_plan plan;
    kt_curve_label *labels; /* one for each curve of the plan */
    kt_pins pins;
    kt_rigged_clip *rigs;
    size_t rig_count;
    size_t rig_capacity;
    bool measured;                    /* on those rigs */
    const kt_curve_label *unfollowed; /* the first curve that moves a node but cannot pose it */
    const char *lossless_because;     /* why a world tolerance was not spent, or NULL */
} kt_curve_clip;

/* An empty clip with room for so many curves. */
kt_curve_clip kt_curve_clip_start(kt_arena *arena, const keytrim_options *options, const char *name,
                                  size_t room, double frame);

static inline kt_curve_work *kt_curve_clip_add(kt_curve_clip *clip, kt_curve_label label,
                                               const kt_curve *curve) {
    clip->labels[clip->plan.curve_count] = label;
    clip->plan.curves[clip->plan.curve_count].before = *curve;
    return &clip->plan.curves[clip->plan.curve_count++];
}

/* Whether the options bound anything in the world. */
bool kt_has_world_tolerance(const keytrim_options *options);

/* Plays a filled clip on one more rig, whose nodes get their tolerances. `nodes` has for each curve
 * the node that it moves, or KT_NO_NODE, and is used up. So is `unknown`, which
 * marks nodes above and below which nothing may change, as are those of curves that cannot be
 * followed. */
void kt_curve_clip_add_rig(kt_job *job, kt_rules *rules, const char *name, const kt_rig *rig,
                           uint32_t *nodes, bool *unknown, kt_curve_clip *clip);

/* Groups the curves, and gives each group the tolerance that the rules ask for. Unless `comparing`,
 * integer curves get none, and the time rules pin keys. Curves that are bounded in the world get
 * none either, nor do copies, which follow their sources. */
void kt_curve_clip_plan(kt_job *job, kt_rules *rules, bool comparing, kt_curve_clip *clip);

/* Reduces each clip, or if `comparing` only measures it. Fails as kt_measure does. */
void kt_curve_clips_run(kt_job *job, kt_curve_clip *clips, size_t count, bool comparing);

/* A curve's name in reports, in `arena`. */
const char *kt_curve_name(const kt_curve_label *label, kt_arena *arena);

/* After a clip is reduced, warns of what stayed lossless, of copies that were out of date, and of
 * pinned times that had no key. */
void kt_curve_clip_warn(kt_job *job, const kt_curve_clip *clip);

/* Says how many of the keys that stayed no tolerance selected, and which would. */
void kt_curve_clips_warn_unreached(kt_job *job, const kt_curve_clip *clips, size_t count);

#endif
