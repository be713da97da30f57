/* Applying the options that single out nodes, clips, tracks and keys to a scene. */
#ifndef KT_RULES_TRACKS_H
#define KT_RULES_TRACKS_H

#include "anim/scene.h"
#include "rules/rules.h"

/* The tolerance in metres of the nodes and clips that no rule names, before any was spent. */
static inline double kt_general_tolerance(const keytrim_options *options, const kt_scene *scene) {
    return kt_metres(options->max_error, options->max_error_share, scene->rig.size);
}

/* Empties the clips that are to leave the file. Returns which, by clip, or NULL if none. */
const bool *kt_drop_clips(kt_job *job, kt_rules *rules, kt_scene *scene);

/* Sets the rig's size and shell, and what is left of the tolerances of its nodes and clips. A node
 * takes the last joint rule that names it, or else its parent's. */
void kt_apply_rig_rules(kt_job *job, kt_rules *rules, kt_scene *scene);

/* Sets those of the clips again, after the general tolerance or the list of clips has changed. */
void kt_apply_clip_tolerances(kt_job *job, kt_rules *rules, kt_scene *scene);

/* If a scene has no mesh, says where it is measured, unless the options chose that. */
void kt_warn_of_shell(kt_job *job, const keytrim_options *options, const kt_scene *scene);

/* Freezes the clips that were not chosen; in the others, pins keys and sets curve tolerances. */
void kt_apply_clip_rules(kt_job *job, kt_rules *rules, kt_scene *scene);

/* What the curve rules allow a track; 0 for one that poses a node or must stay exact. */
float kt_track_tolerance(kt_rules *rules, const kt_track *track);

/* The largest float that does not pass `bound`, which is not negative. */
float kt_float_below(double bound);

/* Whether any node may move under a general tolerance. */
bool kt_moves_points(const kt_scene *scene, double general);

bool kt_has_curve_tolerance(const kt_scene *scene);

/* Takes away the tolerances of nodes and clips, and with `curves` those of tracks. */
void kt_clear_tolerances(kt_scene *scene, bool curves);

/* For KEYTRIM_CONSTANTS_UNUSED: pins every track whose target some clip moves from its rest value.
 * That is guessed from the scene if `results` is NULL. If not, returns whether one of those was
 * dropped. */
bool kt_pin_used_targets(kt_arena *arena, const kt_scene *scene, const kt_clip *results);

#endif
