#include "anim/pose.h"

#include "anim/matrix.h"

typedef struct strip {
    kt_pose *pose;
    const float *times;
    size_t count;
    size_t blocks;
} strip;

static void sample(const strip *self, uint32_t actor, int version, kt_path path, kt_rows rows) {
    KT_KERNEL(kt_sample_rows)
    (self->pose->cast->actors[actor].tracks[version][path], self->times, self->count,
     self->pose->nlerp, &self->pose->actors[actor].keys[version][path], rows);
}

static void pose_local(const strip *self, uint32_t actor, int version, kt_frames *local) {
    const kt_track *const *tracks = self->pose->cast->actors[actor].tracks[version];
    const kt_node *node = kt_actor_node(self->pose->cast, actor);
    if (node->matrix && !kt_poses(tracks)) {
        for (size_t b = 0; b < self->blocks; b++) {
            local[b] = kt_frames_of(node->matrix);
        }
        return;
    }
    float floats[KT_LOCAL_ROWS * (KT_STRIP + KT_LANES)];
    const kt_rows rows = {floats, KT_STRIP + KT_LANES};
    for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
        if (kt_plays(tracks[path])) {
            sample(self, actor, version, path, kt_local_part(rows, path));
        } else {
            kt_rows_fill(kt_local_part(rows, path), kt_node_part(node, path), kt_part_width(path),
                         self->count);
        }
    }
    for (size_t b = 0; b < self->blocks; b++) {
        local[b] = kt_local_frames(rows, b * KT_LANES);
    }
}

static void pose_actor(const strip *self, uint32_t a) {
    const kt_pose *pose = self->pose;
    const kt_actor *actor = &pose->cast->actors[a];
    kt_actor_pose *own = &pose->actors[a];
    kt_frames local[2][KT_STRIP_BLOCKS];
    for (int version = KT_BEFORE; version <= (pose->both ? KT_AFTER : KT_BEFORE); version++) {
        pose_local(self, a, version, local[version]);
        if (own->weight_count && kt_plays(actor->tracks[version][KT_PATH_WEIGHTS])) {
            sample(self, a, version, KT_PATH_WEIGHTS, own->weights[version]);
        }
    }
    const kt_actor_pose *parent =
        actor->parent == KT_NO_ACTOR ? NULL : &pose->actors[actor->parent];
    static const kt_frames no_gap;
    kt_frames anchor;
    if (!parent) {
        const kt_matrix matrix = kt_cast_anchor(pose->cast, a);
        anchor = kt_frames_of(&matrix);
    }
    for (size_t b = 0; b < self->blocks; b++) {
        const kt_frames *above = parent ? &parent->world[b] : &anchor;
        own->world[b] = kt_frames_multiply(above, &local[KT_BEFORE][b]);
        if (pose->both) {
            own->gap[b] = kt_frames_gap(parent ? &parent->gap[b] : &no_gap, above,
                                        &local[KT_BEFORE][b], &local[KT_AFTER][b]);
        }
    }
}

void KT_KERNEL(kt_pose_strip)(kt_pose *pose, const float *times, size_t count) {
    const strip self = {pose, times, count, (count + KT_LANES - 1) / KT_LANES};
    for (uint32_t a = 0; a < pose->cast->actor_count; a++) {
        pose_actor(&self, a);
    }
}
