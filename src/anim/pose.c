#include "anim/pose.h"

/* Both versions get as many rows as the wider needs, filled with the rest weights. */
static bool start_weights(kt_arena *arena, const kt_moving_node *moving_node, const kt_node *node,
                          kt_moving_node_pose *pose) {
    for (int version = KT_BEFORE; version <= KT_AFTER; version++) {
        const kt_track *track = moving_node->tracks[version][KT_PATH_WEIGHTS];
        if (kt_plays(track)) {
            const uint32_t count =
                track->width > node->weight_count ? track->width : node->weight_count;
            pose->weight_count = count > pose->weight_count ? count : pose->weight_count;
        }
    }
    for (int version = KT_BEFORE; version <= KT_AFTER && pose->weight_count; version++) {
        const size_t stride = kt_padded(KT_STRIP);
        pose->weights[version] =
            (kt_rows){kt_alloc_zeroed(arena, pose->weight_count, stride * sizeof(float)), stride};
        if (!pose->weights[version].floats) {
            return false;
        }
        kt_rows_fill(pose->weights[version], node->weights, node->weight_count, KT_STRIP);
    }
    return true;
}

bool kt_pose_start(kt_arena *arena, kt_pose *pose, float time) {
    const kt_clip_pair *pair = pose->pair;
    pose->moving_nodes = kt_alloc(arena, pair->moving_node_count, sizeof *pose->moving_nodes);
    for (uint32_t a = 0; pose->moving_nodes && a < pair->moving_node_count; a++) {
        kt_moving_node_pose *own = &pose->moving_nodes[a];
        for (int version = KT_BEFORE; version <= (pose->both ? KT_AFTER : KT_BEFORE); version++) {
            for (int path = 0; path < KT_NODE_PATHS; path++) {
                const kt_track *track = pair->moving_nodes[a].tracks[version][path];
                own->keys[version][path] = kt_plays(track) ? kt_track_find(track, time) : 0;
            }
        }
        own->weight_count = 0;
        if (pose->both &&
            !start_weights(arena, &pair->moving_nodes[a], kt_moving_node_node(pair, a), own)) {
            return false;
        }
    }
    return pose->moving_nodes != NULL;
}
