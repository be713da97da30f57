/* Laying out a window's rows, and finding when its nodes are at rest and must stay put. */
#include "reduce/world/pose_error.h"

#include "measure/measurement.h"

enum {
    MOVING_ROWS = 4 * (KT_MOST_PLANTED + KT_PROXY_VERTICES),
    JOINT_ROWS = KT_LOCAL_ROWS + 12 + 12 + 1 + MOVING_ROWS,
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
    if (!self->joints || !kt_pose_error_add_scratch(arena, self)) {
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
        own->world = next_rows(&rows, 12);
        own->delta = next_rows(&rows, 12);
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

/* The fit must find at rest whatever the verifying pass will, from fewer samples. So it looks less
 * far in time, allows more wandering, and takes in the samples next to those that it finds. */
#define REST_SECONDS (0.8 * KT_REST_SECONDS)
#define WANDERING 1.1F

static void locate(const kt_pose_error *self, kt_rows world, const float *point, kt_rows places) {
    for (size_t r = 0; r < 3; r++) {
        const float *m = world.floats + r * world.stride;
        float *place = places.floats + r * places.stride;
        for (size_t s = 0; s < self->count; s++) {
            place[s] = m[s] * point[0] + m[3 * world.stride + s] * point[1] +
                       m[6 * world.stride + s] * point[2] + m[9 * world.stride + s];
        }
    }
}

/* Across a longer interval it may go further. */
static bool stays(const kt_pose_error *self, kt_rows places, size_t from, size_t to, float radius) {
    const float seconds = fabsf(self->times[to] - self->times[from]);
    const float reach = seconds > REST_SECONDS ? radius * seconds / (float)REST_SECONDS : radius;
    float distance2 = 0;
    for (const float *row = places.floats; row != places.floats + 3 * places.stride;
         row += places.stride) {
        distance2 += (row[to] - row[from]) * (row[to] - row[from]);
    }
    return distance2 <= reach * reach;
}

/* Writes the point's weight where it is planted, and else 0. Returns whether it ever is. */
static bool weigh(const kt_pose_error *self, const kt_planted_point *point, kt_rows places,
                  const float *forced, float *weights) {
    const float *times = self->times;
    const float radius = WANDERING * point->radius;
    const float *heights = places.floats + places.stride;
    const kt_rig *rig = self->plan->pair->prepared->rig;
    const double band = KT_GROUND_SHARE * rig->size + point->radius;
    bool any = false;
    for (size_t s = 0; s < self->count; s++) {
        weights[s] = point->weight * forced[s];
        any |= forced[s] > 0;
    }
    for (size_t s = 0, early = 0, late = 0; s < self->count; s++) {
        while (early + 1 < s && times[s] - times[early] > REST_SECONDS) {
            early++;
        }
        while (late + 1 < self->count &&
               (late <= s || times[late + 1] - times[s] <= REST_SECONDS)) {
            late++;
        }
        if ((point->is_joint && fabs(heights[s] - rig->ground) <= band) ||
            (stays(self, places, s, early, radius) && stays(self, places, s, late, radius))) {
            for (size_t near = s - (s > 0); near <= s + 1 && near < self->count; near++) {
                weights[near] = weights[near] > point->weight ? weights[near] : point->weight;
            }
            any = true;
        }
    }
    return any;
}

void kt_planted_points_mark(const kt_pose_error *self, uint32_t j, const float *forced,
                            kt_rows scratch) {
    const kt_joint *joint = &self->plan->joints[j];
    kt_joint_rows *rows = &self->joints[j];
    for (const kt_planted_point *point = joint->planted;
         point != joint->planted + joint->planted_count; point++) {
        float *first = rows->moving.floats + 4 * rows->planted_count * rows->moving.stride;
        float *weights = first + 3 * rows->moving.stride;
        locate(self, rows->world, point->point, scratch);
        if (!weigh(self, point, scratch, forced, weights)) {
            continue;
        }
        for (size_t r = 0; r < 3; r++) {
            for (size_t s = 0; s < self->count; s++) {
                first[r * rows->moving.stride + s] = point->point[r] * weights[s];
            }
        }
        rows->planted_count++;
    }
}
