/* Carrying world transforms and their deltas down the hierarchy. */
#include "reduce/world/pose_error.h"

/* The original world transform above a joint's node. */
KT_INLINE kt_soa_matrix above_of(const kt_pose_error *self, const kt_joint *joint, size_t s) {
    const kt_soa_matrix offset = kt_soa_splat(&joint->offset[KT_BEFORE]);
    if (joint->parent == KT_NONE) {
        return offset;
    }
    const kt_soa_matrix parent = kt_rows_matrix(self->joints[joint->parent].world, s);
    return kt_soa_multiply(&parent, &offset);
}

void KT_KERNEL(kt_pose_error_pose)(const kt_pose_error *self, uint32_t j) {
    for (size_t s = 0; s < self->count; s += KT_LANES) {
        const kt_soa_matrix above = above_of(self, &self->plan->joints[j], s);
        const kt_soa_matrix local = kt_local_matrix(self->joints[j].local, s);
        const kt_soa_matrix world = kt_soa_multiply(&above, &local);
        kt_rows_store(self->joints[j].world, s, 12, world.m);
    }
}

void KT_KERNEL(kt_pose_error_enter)(const kt_pose_error *self, uint32_t j) {
    const kt_joint *joint = &self->plan->joints[j];
    const kt_soa_matrix offset = kt_soa_splat(&joint->offset[KT_BEFORE]);
    const kt_soa_matrix changed = kt_soa_splat(&joint->offset[KT_AFTER]);
    for (size_t s = 0; s < self->count; s += KT_LANES) {
        kt_soa_matrix delta = kt_soa_add(&changed, -1, &offset);
        if (joint->parent != KT_NONE) {
            const kt_soa_matrix parent = kt_rows_matrix(self->joints[joint->parent].world, s);
            const kt_soa_matrix parent_delta = kt_rows_matrix(self->joints[joint->parent].delta, s);
            delta = kt_soa_delta(&parent_delta, &parent, &offset, &changed);
        }
        const kt_soa_matrix above = above_of(self, joint, s);
        const kt_soa_matrix was = kt_local_matrix(self->joints[j].local, s);
        kt_rows_store(self->above_delta, s, 12, delta.m);
        kt_rows_store(self->above, s, 12, above.m);
        kt_rows_store(self->was, s, 12, was.m);
        if (joint->branches) {
            const kt_soa_matrix world = kt_soa_multiply(&above, &was);
            kt_rows_store(self->joints[j].world, s, 12, world.m);
        }
    }
}

void KT_KERNEL(kt_pose_error_update)(const kt_pose_error *self, uint32_t j) {
    for (size_t s = 0; s < self->count; s += KT_LANES) {
        const kt_soa_matrix above = kt_rows_matrix(self->above, s);
        const kt_soa_matrix above_delta = kt_rows_matrix(self->above_delta, s);
        const kt_soa_matrix was = kt_rows_matrix(self->was, s);
        const kt_soa_matrix is = kt_local_matrix(self->joints[j].local, s);
        const kt_soa_matrix delta = kt_soa_delta(&above_delta, &above, &was, &is);
        kt_rows_store(self->joints[j].delta, s, 12, delta.m);
    }
}
