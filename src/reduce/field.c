#include "reduce/field.h"

#include "anim/pose.h"

enum {
    MOVING_ROWS = 4 * (KT_MOST_ANCHORS + KT_STAND_INS),
    JOINT_ROWS = KT_LOCAL_ROWS + 12 + 12 + 1 + MOVING_ROWS,
    SHARED_ROWS = 3 * 12 + 4 + 3 + 9 + 9
};

static kt_rows take(kt_rows *rows, size_t count) {
    const kt_rows taken = *rows;
    rows->floats += count * rows->stride;
    return taken;
}

static void sample_original(const kt_field *field, const kt_joint *joint, kt_rows local) {
    const kt_plan *plan = field->plan;
    for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
        const kt_track *track = plan->cast->actors[joint->actor].tracks[KT_BEFORE][path];
        if (!track) {
            kt_rows_fill(kt_local_part(local, path),
                         kt_node_part(kt_actor_node(plan->cast, joint->actor), path),
                         kt_part_width(path), field->count);
            continue;
        }
        /* The lossless form plays the same, and is often far shorter. */
        track = joint->roles[path] == KT_NONE ? &plan->exact[track - plan->clip->tracks] : track;
        uint32_t key = kt_track_find(track, field->times[0]);
        KT_DISPATCH(kt_sample_rows)
        (track, field->times, field->count, false, &key, kt_local_part(local, path));
    }
}

bool kt_field_start(kt_arena *arena, const kt_plan *plan, kt_instants window, kt_field *field) {
    kt_rows rows;
    *field = (kt_field){.plan = plan,
                        .times = window.times,
                        .count = window.count,
                        .joints = kt_alloc(arena, plan->joint_count, sizeof *field->joints)};
    if (!field->joints || !kt_rows_allocate(arena, window.count, SHARED_ROWS, &rows)) {
        return false;
    }
    field->was = take(&rows, 12);
    field->above = take(&rows, 12);
    field->above_gap = take(&rows, 12);
    kt_gauge *gauge = &field->gauge;
    *gauge = (kt_gauge){.times = window.times, .count = window.count, .target = take(&rows, 4)};
    gauge->stress = take(&rows, 1).floats;
    gauge->scale = take(&rows, 1).floats;
    gauge->used = take(&rows, 1).floats;
    gauge->parent = take(&rows, 9);
    gauge->axes = take(&rows, 9);

    for (uint32_t j = 0; j < plan->joint_count; j++) {
        const kt_joint *joint = &plan->joints[j];
        const size_t unused =
            4 * (KT_MOST_ANCHORS - joint->anchor_count + (joint->branches ? 0 : KT_STAND_INS));
        if (!kt_rows_allocate(arena, window.count, JOINT_ROWS - unused, &rows)) {
            return false;
        }
        kt_joint_rows *own = &field->joints[j];
        *own = (kt_joint_rows){.local = take(&rows, KT_LOCAL_ROWS)};
        own->world = take(&rows, 12);
        own->gap = take(&rows, 12);
        kt_rows_fill(rows, (const float[]){1}, 1, window.count);
        own->own_scale = take(&rows, 1).floats;
        own->moving = rows;
        sample_original(field, joint, own->local);
    }
    return true;
}
