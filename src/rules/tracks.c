/* Writes the matching rules into a scene, as node and track tolerances, frozen tracks and pins. */
#include "rules/tracks.h"

#include <float.h>
#include <math.h>

#include "base/number.h"

const bool *kt_drop_clips(kt_job *job, kt_rules *rules, kt_scene *scene) {
    bool *dropped = kt_alloc(job->arena, scene->clip_count, sizeof *dropped);
    bool any = false;
    kt_rules_allow_drops(job, rules, scene->clips, scene->clip_count);
    for (size_t c = 0; c < scene->clip_count; c++) {
        any |= dropped[c] = kt_rules_drop_clip(rules, scene->clips[c].name);
        scene->clips[c].track_count = dropped[c] ? 0 : scene->clips[c].track_count;
    }
    return any ? dropped : NULL;
}

/* ---- Tolerances in the world */

static double metres_of(const keytrim_joint_rule *rule, const kt_rig *rig) {
    return rule->max_error * (rule->unit == KEYTRIM_UNIT_SHARE ? rig->size : 1);
}

/* NULL if the rules leave the clip out. */
static kt_clip_spending *spending_of(kt_rules *rules, const kt_clip *clip) {
    return kt_rules_choose_clip(rules, clip->name) ? kt_spent_on(&rules->spent, clip->name) : NULL;
}

void kt_apply_clip_tolerances(kt_job *job, kt_rules *rules, kt_scene *scene) {
    const keytrim_options *options = rules->options;
    double *tolerances = kt_alloc(job->arena, scene->clip_count, 2 * sizeof *tolerances);
    scene->rig.clip_spent = tolerances + scene->clip_count;
    double joints = 0;
    for (size_t i = 0; i < options->joint_rule_count; i++) {
        if (rules->lists[KEYTRIM_RULES_JOINT].states[i].matched) {
            joints = fmax(joints, metres_of(&options->joint_rules[i], &scene->rig));
        }
    }
    for (size_t c = 0; c < scene->clip_count; c++) {
        const keytrim_clip_rule *rule = kt_rules_clip(rules, scene->clips[c].name);
        const double asked =
            rule ? metres_of(rule, &scene->rig) : kt_general_tolerance(options, scene);
        kt_clip_spending *clip = spending_of(rules, &scene->clips[c]);
        tolerances[c] = rule ? asked : -1;
        if (rules->spent.noted && (asked > 0 || !clip)) {
            tolerances[c] =
                clip ? kt_spent_left(&rules->spent, KT_SPENT_WORLD, asked, clip->before) : 0;
        }
        scene->rig.clip_spent[c] = clip ? clip->before : 0;
        if (clip) {
            clip->asked = fmax(clip->asked, tolerances[c] == 0 ? asked : fmax(asked, joints));
        }
    }
    scene->rig.clip_tolerances = options->clip_rule_count || rules->spent.noted ? tolerances : NULL;
}

/* Gives every node without a tolerance that of its nearest ancestor with one. */
static void inherit_tolerances(kt_arena *arena, kt_rig *rig) {
    kt_hierarchy hierarchy;
    kt_hierarchy_build(arena, rig, &hierarchy);
    for (uint32_t rank = 0; rank < rig->node_count; rank++) {
        kt_node *node = &rig->nodes[hierarchy.order[rank]];
        if (node->tolerance < 0 && node->parent != KT_NO_NODE) {
            node->tolerance = rig->nodes[node->parent].tolerance;
        }
    }
}

void kt_apply_rig_rules(kt_job *job, kt_rules *rules, kt_scene *scene) {
    const keytrim_options *options = rules->options;
    kt_rig *rig = &scene->rig;
    kt_rig_measure_size(job, rig, scene->clips, scene->clip_count, &scene->meshless);
    const double shell = kt_metres(options->shell, options->shell_share, rig->size);
    rig->shell = shell > 0 ? shell : rig->shell;

    /* A node has one tolerance for all clips, so it gets the least that any has left. */
    double before = 0;
    for (size_t c = 0; c < scene->clip_count; c++) {
        const kt_clip_spending *clip = spending_of(rules, &scene->clips[c]);
        before = clip ? fmax(before, clip->before) : before;
    }
    for (uint32_t n = 0; n < rig->node_count; n++) {
        const keytrim_joint_rule *rule = kt_rules_joint(rules, rig->nodes[n].name);
        rig->nodes[n].tolerance =
            rule ? kt_spent_left(&rules->spent, KT_SPENT_WORLD, metres_of(rule, rig), before) : -1;
    }
    if (options->joint_rule_count) {
        inherit_tolerances(job->arena, rig);
    }
    kt_apply_clip_tolerances(job, rules, scene);
}

void kt_warn_of_shell(kt_job *job, const keytrim_options *options, const kt_scene *scene) {
    if (scene->meshless && kt_scene_has_node_tracks(scene) &&
        !(options->shell > 0 || options->shell_share > 0)) {
        kt_job_warn(job, "no-mesh",
                    "the clips move no mesh, so the error is measured at shell points %s m from "
                    "each node; give the model as --rig, or set --shell",
                    kt_double_text(scene->rig.shell, 3).text);
    }
}

/* ---- Tracks */

float kt_float_below(double bound) {
    assert(bound >= 0);
    const float nearest = (float)fmin(bound, FLT_MAX);
    return nearest > bound ? nextafterf(nearest, 0) : nearest;
}

/* The largest range of any component. */
static double range_of(const kt_track *track) {
    double range = 0;
    for (uint32_t c = 0; c < track->width; c++) {
        float low = INFINITY;
        float high = -INFINITY;
        for (uint32_t key = 0; key < track->count; key++) {
            low = fminf(low, kt_key_value(track, key)[c]);
            high = fmaxf(high, kt_key_value(track, key)[c]);
        }
        range = fmax(range, (double)high - low);
    }
    return range;
}

float kt_track_tolerance(kt_rules *rules, const kt_track *track) {
    if (track->path != KT_PATH_PROPERTY || !track->name) {
        return 0;
    }
    const keytrim_curve_rule *rule = kt_rules_placed_curve(rules, KT_ROLE_OTHER, NULL, track->name);
    if (track->frozen || track->interpolation == KT_STEP || track->moves_points ||
        !kt_rules_take(rules, rule, KT_ROLE_OTHER)) {
        return 0;
    }
    const double unit = rule->unit == KEYTRIM_UNIT_SHARE ? range_of(track) : 1;
    return kt_float_below(rule->max_error * unit);
}

/* A clip's frame is the mean spacing of the keys in its densest track. */
static double frame_of(const kt_clip *clip) {
    double frame = INFINITY;
    for (size_t t = 0; t < clip->track_count; t++) {
        const kt_track *track = &clip->tracks[t];
        if (!track->frozen && track->count > 1) {
            const double length = (double)track->times[track->count - 1] - track->times[0];
            frame = fmin(frame, length / (track->count - 1));
        }
    }
    /* Sparse keys tell nothing of the frame rate, and no usual one is under 24 a second. */
    return fmin(frame, 1.0 / 24);
}

static void pin_keys(kt_job *job, kt_rules *rules, kt_clip *clip) {
    kt_pins pins;
    kt_pins_start(job, rules, clip->name, &pins);
    for (size_t t = 0; pins.count && t < clip->track_count; t++) {
        kt_track *track = &clip->tracks[t];
        if (!track->frozen) {
            uint32_t *pinned = kt_alloc(job->arena, pins.count, sizeof *pinned);
            track->pinned = pinned;
            track->pinned_count = kt_pins_find(&pins, track->times, track->count, pinned);
        }
    }
    kt_pins_warn(job, &pins, clip->name, frame_of(clip));
}

void kt_apply_clip_rules(kt_job *job, kt_rules *rules, kt_scene *scene) {
    for (size_t c = 0; c < scene->clip_count; c++) {
        kt_clip *clip = &scene->clips[c];
        const bool chosen = kt_rules_choose_clip(rules, clip->name);
        for (size_t t = 0; t < clip->track_count; t++) {
            kt_track *track = &clip->tracks[t];
            track->frozen = track->frozen || !chosen;
            track->curve_tolerance = chosen ? kt_track_tolerance(rules, track) : 0;
        }
        if (chosen) {
            pin_keys(job, rules, clip);
        }
    }
}

bool kt_moves_points(const kt_scene *scene, double general) {
    bool moves = general > 0;
    for (uint32_t n = 0; !moves && n < scene->rig.node_count; n++) {
        moves = scene->rig.nodes[n].tolerance > 0;
    }
    for (size_t c = 0; c < scene->clip_count; c++) {
        const double own = scene->rig.clip_tolerances ? scene->rig.clip_tolerances[c] : -1;
        if (own > 0 || (own < 0 && moves)) {
            return true;
        }
    }
    return false;
}

bool kt_has_curve_tolerance(const kt_scene *scene) {
    for (size_t c = 0; c < scene->clip_count; c++) {
        for (size_t t = 0; t < scene->clips[c].track_count; t++) {
            if (scene->clips[c].tracks[t].curve_tolerance > 0) {
                return true;
            }
        }
    }
    return false;
}

void kt_clear_tolerances(kt_scene *scene, bool curves) {
    scene->rig.clip_tolerances = NULL;
    for (uint32_t n = 0; n < scene->rig.node_count; n++) {
        scene->rig.nodes[n].tolerance = -1;
    }
    for (size_t c = 0; curves && c < scene->clip_count; c++) {
        for (size_t t = 0; t < scene->clips[c].track_count; t++) {
            scene->clips[c].tracks[t].curve_tolerance = 0;
        }
    }
}
