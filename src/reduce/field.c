#include "reduce/field.h"

#include "anim/pose.h"

enum {
    MOVING_ROWS = 4 * (KT_MOST_PLANTED_POINTS + KT_PROXY_VERTICES),
    JOINT_ROWS = KT_LOCAL_ROWS + 12 + 12 + 1 + MOVING_ROWS,
    SHARED_ROWS = 3 * 12 + 4 + 3 + 9 + 9
};

static kt_rows clip_search(kt_rows *rows, size_t count) {
    const kt_rows taken = *rows;
    rows->floats += count * rows->stride;
    return taken;
}

static void sample_original(const kt_pose_error *pose_error, const kt_joint *joint, kt_rows local) {
    const kt_plan *plan = pose_error->plan;
    for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
        const kt_track *track =
            plan->pair->moving_nodes[joint->moving_node].tracks[KT_BEFORE][path];
        if (!track) {
            kt_rows_fill(kt_local_part(local, path),
                         kt_node_part(kt_moving_node_node(plan->pair, joint->moving_node), path),
                         kt_part_width(path), pose_error->count);
            continue;
        }
        /* The lossless form plays the same, and is often far shorter. */
        track = joint->budgets[path] == KT_NONE ? &plan->exact[track - plan->clip->tracks] : track;
        uint32_t key = kt_track_find(track, pose_error->times[0]);
        KT_DISPATCH(kt_sample_rows)
        (track, pose_error->times, pose_error->count, false, &key, kt_local_part(local, path));
    }
}

bool kt_pose_error_start(kt_arena *arena, const kt_plan *plan, kt_sample_times window,
                         kt_pose_error *pose_error) {
    kt_rows rows;
    *pose_error =
        (kt_pose_error){.plan = plan,
                        .times = window.times,
                        .count = window.count,
                        .joints = kt_alloc(arena, plan->joint_count, sizeof *pose_error->joints)};
    if (!pose_error->joints || !kt_rows_allocate(arena, window.count, SHARED_ROWS, &rows)) {
        return false;
    }
    pose_error->was = clip_search(&rows, 12);
    pose_error->above = clip_search(&rows, 12);
    pose_error->above_delta = clip_search(&rows, 12);
    kt_error_metric *metric = &pose_error->metric;
    *metric = (kt_error_metric){
        .times = window.times, .count = window.count, .target = clip_search(&rows, 4)};
    metric->stress = clip_search(&rows, 1).floats;
    metric->scale = clip_search(&rows, 1).floats;
    metric->used = clip_search(&rows, 1).floats;
    metric->parent = clip_search(&rows, 9);
    metric->axes = clip_search(&rows, 9);

    for (uint32_t j = 0; j < plan->joint_count; j++) {
        const kt_joint *joint = &plan->joints[j];
        const size_t unused = 4 * (KT_MOST_PLANTED_POINTS - joint->planted_point_count +
                                   (joint->branches ? 0 : KT_PROXY_VERTICES));
        if (!kt_rows_allocate(arena, window.count, JOINT_ROWS - unused, &rows)) {
            return false;
        }
        kt_joint_rows *own = &pose_error->joints[j];
        *own = (kt_joint_rows){.local = clip_search(&rows, KT_LOCAL_ROWS)};
        own->world = clip_search(&rows, 12);
        own->delta = clip_search(&rows, 12);
        kt_rows_fill(rows, (const float[]){1}, 1, window.count);
        own->own_scale = clip_search(&rows, 1).floats;
        own->moving = rows;
        sample_original(pose_error, joint, own->local);
    }
    return true;
}
