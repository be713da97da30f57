/* Applying the options that single out nodes, clips, tracks and keys to a scene. */
#ifndef KT_RULES_TRACKS_H
#define KT_RULES_TRACKS_H

#include "anim/scene.h"
#include "rules/rules.h"

/* Sets the rig's size and shell, and its nodes' tolerances. A node takes the last joint rule that
 * names it, or else its parent's. */
bool kt_apply_rig_rules(kt_job *job, kt_rules *rules, kt_scene *scene);

/* Freezes the clips that were not chosen; in the others, pins keys and sets curve tolerances. */
bool kt_apply_clip_rules(kt_job *job, kt_rules *rules, kt_scene *scene);

/* What the curve rules allow a track; 0 for one that poses a node or must stay exact. */
float kt_track_tolerance(kt_rules *rules, const kt_track *track);

/* The largest float that does not pass `bound`, which is not negative. */
float kt_float_below(double bound);

/* Whether any node, or any track, has a tolerance of its own. */
bool kt_has_node_tolerance(const kt_scene *scene);
bool kt_has_curve_tolerance(const kt_scene *scene);

/* Takes those tolerances away again. */
void kt_clear_tolerances(kt_scene *scene);

#endif
