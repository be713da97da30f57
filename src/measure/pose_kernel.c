/* From tracks to world transforms and their deltas, parents first. */
#include "measure/pose.h"

#include <assert.h>

typedef struct strip {
    kt_pose *pose;
    const float *times;
    size_t count;
    size_t blocks;
} strip;

static void sample(const strip *self, uint32_t moving_node, int version, kt_path path,
                   kt_rows rows) {
    KT_KERNEL(kt_sample_rows)
    (self->pose->pair->nodes[moving_node].tracks[version][path], self->times, self->count,
     self->pose->nlerp, &self->pose->nodes[moving_node].keys[version][path], rows);
}

static void pose_local(const strip *self, uint32_t moving_node, int version, kt_soa_matrix *local) {
    const kt_track *const *tracks = self->pose->pair->nodes[moving_node].tracks[version];
    const kt_node *node = kt_rig_node(self->pose->pair, moving_node);
    if (node->matrix && !kt_poses(tracks)) {
        for (size_t b = 0; b < self->blocks; b++) {
            local[b] = kt_soa_splat(node->matrix);
        }
        return;
    }
    float floats[KT_LOCAL_ROWS * (KT_STRIP + KT_LANES)];
    const kt_rows rows = {floats, KT_STRIP + KT_LANES};
    for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
        if (kt_plays(tracks[path])) {
            sample(self, moving_node, version, path, kt_local_part(rows, path));
        } else {
            kt_rows_fill(kt_local_part(rows, path), kt_node_value(node, path),
                         kt_node_width(node, path), self->count);
        }
    }
    for (size_t b = 0; b < self->blocks; b++) {
        local[b] = kt_local_matrix(rows, b * KT_LANES);
    }
}

static void pose_node(const strip *self, uint32_t n) {
    const kt_pose *pose = self->pose;
    const kt_moving_node *moving_node = &pose->pair->nodes[n];
    kt_node_pose *own = &pose->nodes[n];
    kt_soa_matrix local[2][KT_STRIP_BLOCKS];
    for (int version = KT_BEFORE; version <= (pose->both ? KT_AFTER : KT_BEFORE); version++) {
        pose_local(self, n, version, local[version]);
        if (own->weight_count && kt_plays(moving_node->tracks[version][KT_PATH_WEIGHTS])) {
            sample(self, n, version, KT_PATH_WEIGHTS, own->weights[version]);
        }
    }
    const kt_node_pose *parent =
        moving_node->parent == KT_NONE ? NULL : &pose->nodes[moving_node->parent];
    static const kt_soa_matrix no_delta;
    kt_soa_matrix parent_world;
    if (!parent) {
        const kt_matrix matrix = kt_parent_world(pose->pair, n);
        parent_world = kt_soa_splat(&matrix);
    }
    for (size_t b = 0; b < self->blocks; b++) {
        const kt_soa_matrix *above = parent ? &parent->world[b] : &parent_world;
        own->world[b] = kt_soa_multiply(above, &local[KT_BEFORE][b]);
        if (pose->both) {
            own->delta[b] = kt_soa_delta(parent ? &parent->delta[b] : &no_delta, above,
                                         &local[KT_BEFORE][b], &local[KT_AFTER][b]);
        }
    }
}

void KT_KERNEL(kt_pose_strip)(kt_pose *pose, const float *times, size_t count) {
    assert(count <= KT_STRIP);
    const strip self = {pose, times, count, (count + KT_LANES - 1) / KT_LANES};
    for (uint32_t n = 0; n < pose->pair->node_count; n++) {
        pose_node(&self, n);
    }
}
