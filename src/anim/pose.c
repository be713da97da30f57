#include "anim/pose.h"

/* Both versions get as many rows as the wider needs, filled with the rest weights. */
static bool start_weights(kt_arena *arena, const kt_actor *actor, const kt_node *node,
                          kt_actor_pose *pose) {
    for (int version = KT_BEFORE; version <= KT_AFTER; version++) {
        const kt_track *track = actor->tracks[version][KT_PATH_WEIGHTS];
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
    const kt_cast *cast = pose->cast;
    pose->actors = kt_alloc(arena, cast->actor_count, sizeof *pose->actors);
    for (uint32_t a = 0; pose->actors && a < cast->actor_count; a++) {
        kt_actor_pose *own = &pose->actors[a];
        for (int version = KT_BEFORE; version <= (pose->both ? KT_AFTER : KT_BEFORE); version++) {
            for (int path = 0; path < KT_NODE_PATHS; path++) {
                const kt_track *track = cast->actors[a].tracks[version][path];
                own->keys[version][path] = kt_plays(track) ? kt_track_find(track, time) : 0;
            }
        }
        own->weight_count = 0;
        if (pose->both && !start_weights(arena, &cast->actors[a], kt_actor_node(cast, a), own)) {
            return false;
        }
    }
    return pose->actors != NULL;
}
