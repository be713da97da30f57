/* Puts a clip's curves on a rig, and gives the rig's nodes their tolerances. */
#include "base/glob.h"
#include "rules/curves.h"
#include "rules/tracks.h"

bool kt_has_world_tolerance(const keytrim_options *options) {
    return options->max_error > 0 || options->max_error_share > 0 || options->max_size ||
           options->max_gzip || options->joint_rule_count || options->clip_rule_count;
}

/* Takes the node from each curve that cannot pose it, or that shares its part of the node with
 * another curve, and marks that node as unknown. */
static void screen_curves(kt_arena *arena, kt_curve_clip *clip, uint32_t node_count,
                          uint32_t *nodes, bool *unknown) {
    uint32_t(*drivers)[3] = kt_alloc_zeroed(arena, node_count, sizeof *drivers);
    for (size_t i = 0; i < clip->plan.curve_count; i++) {
        const kt_curve *curve = &clip->plan.curves[i].before;
        nodes[i] = curve->count ? nodes[i] : KT_NO_NODE;
        if (nodes[i] != KT_NO_NODE) {
            drivers[nodes[i]][kt_curve_path(curve)]++;
        }
    }
    for (size_t i = 0; i < clip->plan.curve_count; i++) {
        const kt_curve_work *work = &clip->plan.curves[i];
        /* In a comparison the second version is there already. */
        const bool poses = nodes[i] == KT_NO_NODE ||
                           (drivers[nodes[i]][kt_curve_path(&work->before)] == 1 &&
                            kt_curve_can_pose(&work->before) &&
                            (!work->after.curve.width || kt_curve_can_pose(&work->after.curve)));
        if (!poses) {
            clip->unfollowed = clip->unfollowed ? clip->unfollowed : &clip->labels[i];
            unknown[nodes[i]] = true;
            nodes[i] = KT_NO_NODE;
        }
    }
    kt_release(arena, drivers);
}

/* A jump in a camera's speed shakes the whole picture, so all that moves one stays smooth. Only its
 * name tells one that a script drives, or that no prefab shows. */
static void mark_cameras(kt_arena *arena, const kt_rigged_clip *clip) {
    const kt_rig *rig = &clip->scene.rig;
    bool *carries = kt_alloc_zeroed(arena, rig->node_count, sizeof *carries);
    for (uint32_t n = 0; n < rig->node_count; n++) {
        const char *name = rig->nodes[n].name;
        const bool camera = rig->nodes[n].kind == KT_NODE_FAR_SIGHTED ||
                            kt_glob_match("*[Cc]amera*", name) || kt_glob_match("*[Cc]am", name) ||
                            kt_glob_match("*vcam*", name);
        for (uint32_t at = n; camera && at != KT_NO_NODE && !carries[at];
             at = rig->nodes[at].parent) {
            carries[at] = true;
        }
    }
    for (size_t t = 0; t < clip->scene.clips->track_count; t++) {
        clip->works[t]->smooth |= carries[clip->scene.clips->tracks[t].node];
    }
}

/* Nothing that moves an unknown node, or lies below one, may change. These rigs have no skins, so
 * a joint, which is planted while it is on the ground, is a node below one that a curve turns. */
static void mark_subtrees(kt_arena *arena, const kt_rigged_clip *clip, bool *unknown) {
    const kt_scene *scene = &clip->scene;
    const kt_rig *rig = &scene->rig;
    bool *turns = kt_alloc_zeroed(arena, rig->node_count, sizeof *turns);
    kt_hierarchy hierarchy;
    kt_hierarchy_build(arena, rig, &hierarchy);
    for (size_t t = 0; t < scene->clips->track_count; t++) {
        turns[scene->clips->tracks[t].node] |= scene->clips->tracks[t].path == KT_PATH_ROTATION;
    }
    for (uint32_t rank = 0; rank < rig->node_count; rank++) {
        const uint32_t n = hierarchy.order[rank];
        kt_node *node = &rig->nodes[n];
        if (node->parent != KT_NO_NODE) {
            unknown[n] |= unknown[node->parent];
            node->is_joint = turns[node->parent] || rig->nodes[node->parent].is_joint;
        }
        node->tolerance = unknown[n] ? 0 : node->tolerance;
    }
}

void kt_curve_clip_add_rig(kt_job *job, kt_rules *rules, const char *name, const kt_rig *rig,
                           uint32_t *nodes, bool *unknown, kt_curve_clip *clip) {
    const keytrim_options *options = rules->options;
    clip->rigs = kt_grow(job->arena, clip->rigs, &clip->rig_capacity, clip->rig_count + 1,
                         sizeof *clip->rigs);
    kt_rigged_clip *added = &clip->rigs[clip->rig_count++];
    *added = (kt_rigged_clip){.rig_name = name, .scene = {.rig = *rig}};
    screen_curves(job->arena, clip, rig->node_count, nodes, unknown);
    kt_rigged_clip_start(job->arena, clip->name, &clip->plan, nodes, added);
    kt_apply_rig_rules(job, rules, &added->scene);
    added->tolerance =
        kt_metres(options->max_error, options->max_error_share, added->scene.rig.size);
    for (size_t t = 0; t < added->scene.clips->track_count; t++) {
        added->works[t]->in_world = kt_has_world_tolerance(options);
    }
    mark_subtrees(job->arena, added, unknown);
    mark_cameras(job->arena, added);
}
