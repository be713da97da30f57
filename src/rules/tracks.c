/* Writes the matching rules into a scene, as node and track tolerances, frozen tracks and pins. */
#include "rules/tracks.h"

#include <assert.h>
#include <float.h>
#include <math.h>
#include <string.h>

#include "rules/clips.h"
#include "rules/rules.h"

/* Gives every node without a tolerance that of its nearest ancestor with one. */
static bool inherit_tolerances(kt_job *job, kt_rig *rig) {
    bool *settled = kt_alloc_zeroed(job->arena, rig->node_count, sizeof *settled);
    if (!settled) {
        return kt_fail_memory(job->error);
    }
    kt_node *nodes = rig->nodes;
    for (uint32_t n = 0; n < rig->node_count; n++) {
        uint32_t top = n;
        while (!settled[top] && nodes[top].tolerance < 0 && nodes[top].parent != KT_NO_NODE) {
            top = nodes[top].parent;
        }
        for (uint32_t below = n; below != top; below = nodes[below].parent) {
            nodes[below].tolerance = nodes[top].tolerance;
            settled[below] = true;
        }
    }
    kt_release(job->arena, settled);
    return true;
}

bool kt_apply_rig_rules(kt_job *job, kt_rules *rules, kt_scene *scene) {
    const keytrim_options *options = rules->options;
    kt_rig *rig = &scene->rig;
    if (!kt_rig_measure_size(job, rig, scene->clips, scene->clip_count, &scene->meshless)) {
        return false;
    }
    const double shell = kt_metres(options->shell, options->shell_share, rig->size);
    rig->shell = shell > 0 ? shell : rig->shell;

    for (uint32_t n = 0; n < rig->node_count; n++) {
        const keytrim_joint_rule *rule = kt_rules_joint(rules, rig->nodes[n].name);
        const double unit = rule && rule->unit == KEYTRIM_UNIT_SHARE ? rig->size : 1;
        rig->nodes[n].tolerance = rule ? rule->max_error * unit : -1;
    }
    return kt_apply_clip_tolerances(job, rules, scene) &&
           (!options->joint_rule_count || inherit_tolerances(job, rig));
}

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
    const keytrim_curve_rule *rule = kt_rules_curve(rules, KT_ROLE_OTHER, track->name);
    if (!rule || track->frozen || track->interpolation == KT_STEP || track->moves_points) {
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

static bool pin_keys(kt_job *job, kt_rules *rules, kt_clip *clip) {
    kt_pins pins;
    if (!kt_pins_start(job, rules, clip->name, &pins)) {
        return false;
    }
    for (size_t t = 0; pins.count && t < clip->track_count; t++) {
        kt_track *track = &clip->tracks[t];
        if (track->frozen) {
            continue;
        }
        uint32_t *pinned = kt_alloc(job->arena, pins.count, sizeof *pinned);
        if (!pinned) {
            return kt_fail_memory(job->error);
        }
        track->pinned = pinned;
        track->pinned_count = kt_pins_find(&pins, track->times, track->count, pinned);
    }
    return !pins.count || kt_pins_warn(job, &pins, clip->name, frame_of(clip));
}

bool kt_apply_clip_rules(kt_job *job, kt_rules *rules, kt_scene *scene) {
    for (size_t c = 0; c < scene->clip_count; c++) {
        kt_clip *clip = &scene->clips[c];
        const bool chosen = kt_rules_choose_clip(rules, clip->name);
        for (size_t t = 0; t < clip->track_count; t++) {
            kt_track *track = &clip->tracks[t];
            track->frozen = track->frozen || !chosen;
            track->curve_tolerance = chosen ? kt_track_tolerance(rules, track) : 0;
        }
        if (chosen && !pin_keys(job, rules, clip)) {
            return false;
        }
    }
    return true;
}

bool kt_has_node_tolerance(const kt_scene *scene) {
    for (size_t c = 0; scene->rig.clip_tolerances && c < scene->clip_count; c++) {
        if (scene->rig.clip_tolerances[c] > 0) {
            return true;
        }
    }
    for (uint32_t n = 0; n < scene->rig.node_count; n++) {
        if (scene->rig.nodes[n].tolerance > 0) {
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

void kt_clear_tolerances(kt_scene *scene) {
    scene->rig.clip_tolerances = NULL;
    for (uint32_t n = 0; n < scene->rig.node_count; n++) {
        scene->rig.nodes[n].tolerance = -1;
    }
    for (size_t c = 0; c < scene->clip_count; c++) {
        for (size_t t = 0; t < scene->clips[c].track_count; t++) {
            scene->clips[c].tracks[t].curve_tolerance = 0;
        }
    }
}
