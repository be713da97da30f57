/* Laying out a window's rows, and sampling the original into them. */
#include "reduce/world/pose_error.h"

enum {
    MOVING_ROWS = 4 * (KT_MOST_PLANTED + KT_PROXY_VERTICES),
    JOINT_ROWS = KT_LOCAL_ROWS + 1 + MOVING_ROWS,
    SHARED_ROWS = 3 * 12 + 4 + 5 + 9 + 9
};

static kt_rows next_rows(kt_rows *rows, size_t count) {
    const kt_rows taken = *rows;
    rows->floats += count * rows->stride;
    return taken;
}

static void sample_original(const kt_pose_error *self, const kt_joint *joint, kt_rows local) {
    const kt_plan *plan = self->plan;
    const kt_node *node = kt_rig_node(plan->pair, joint->moving_node);
    for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
        const kt_track *track = plan->pair->nodes[joint->moving_node].tracks[KT_BEFORE][path];
        if (!track) {
            kt_rows_fill(kt_local_part(local, path),
                         kt_untracked_value(plan->pair, joint->moving_node, path),
                         kt_node_width(node, path), self->count);
            continue;
        }
        /* The lossless form plays the same, and is often far shorter. */
        track = joint->budgets[path] == KT_NONE ? &plan->exact[track - plan->clip->tracks] : track;
        uint32_t key = kt_track_find(track, self->times[0]);
        KT_DISPATCH(kt_sample_rows)
        (track, self->times, self->count, false, &key, kt_local_part(local, path));
    }
}

void kt_pose_error_show(const kt_pose_error *self, uint32_t j) {
    const kt_joint_rows *rows = &self->joints[j];
    const float *shown =
        kt_shown_scale(kt_rig_node(self->plan->pair, self->plan->joints[j].moving_node));
    for (size_t c = 0; c < 3; c++) {
        const float *keyed = rows->keyed_scale.floats + c * rows->local.stride;
        float *scale = kt_local_part(rows->local, KT_PATH_SCALE).floats + c * rows->local.stride;
        for (size_t s = 0; s < self->count; s++) {
            if (fabsf(keyed[s]) < fabsf(shown[c])) {
                scale[s] = (scale[s] - keyed[s]) +
                           (keyed[s] == 0 ? shown[c] : copysignf(shown[c], keyed[s]));
            }
        }
    }
}

bool kt_pose_error_add_scratch(kt_arena *arena, kt_pose_error *self) {
    kt_rows rows;
    if (!kt_rows_allocate(arena, self->count, SHARED_ROWS, &rows)) {
        return false;
    }
    self->was = next_rows(&rows, 12);
    self->above = next_rows(&rows, 12);
    self->above_delta = next_rows(&rows, 12);
    kt_error_metric *metric = &self->metric;
    *metric = (kt_error_metric){
        .times = self->times, .count = self->count, .target = next_rows(&rows, 4)};
    metric->weight = next_rows(&rows, 1).floats;
    metric->scale = next_rows(&rows, 1).floats;
    metric->slope = next_rows(&rows, 1).floats;
    metric->left = next_rows(&rows, 1).floats;
    metric->own_radius = next_rows(&rows, 1).floats;
    metric->parent = next_rows(&rows, 9);
    metric->axes = next_rows(&rows, 9);
    return true;
}

bool kt_pose_error_start(kt_arena *arena, const kt_plan *plan, kt_sample_times window,
                         kt_pose_error *self) {
    kt_rows rows;
    *self = (kt_pose_error){.plan = plan,
                            .times = window.times,
                            .count = window.count,
                            .joints = kt_alloc(arena, plan->joint_count, sizeof *self->joints)};
    kt_rows frames;
    if (!self->joints || !kt_pose_error_add_scratch(arena, self) ||
        !kt_rows_allocate(arena, window.count, 24 * (size_t)plan->frame_count, &frames)) {
        return false;
    }
    for (uint32_t j = 0; j < plan->joint_count; j++) {
        const kt_joint *joint = &plan->joints[j];
        const size_t unused = 4 * (KT_MOST_PLANTED - joint->planted_count +
                                   (joint->branches ? 0 : KT_PROXY_VERTICES));
        if (!kt_rows_allocate(arena, window.count, JOINT_ROWS - unused, &rows)) {
            return false;
        }
        kt_joint_rows *own = &self->joints[j];
        *own = (kt_joint_rows){.local = next_rows(&rows, KT_LOCAL_ROWS)};
        kt_rows frame = {frames.floats + 24 * (size_t)joint->frame * frames.stride, frames.stride};
        own->world = next_rows(&frame, 12);
        own->delta = frame;
        kt_rows_fill(rows, (const float[]){1}, 1, window.count);
        own->own_scale = next_rows(&rows, 1).floats;
        own->moving = rows;
        sample_original(self, joint, own->local);
        if (plan->pair->nodes[joint->moving_node].hides) {
            const float *scale = kt_local_part(own->local, KT_PATH_SCALE).floats;
            own->keyed_scale =
                (kt_rows){kt_copy(arena, scale, 3 * rows.stride, sizeof *scale), rows.stride};
            if (!own->keyed_scale.floats) {
                return false;
            }
            kt_pose_error_show(self, j);
        }
    }
    return true;
}
