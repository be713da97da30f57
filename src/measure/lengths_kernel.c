/* How large and how far out the nodes of a pose get. */
#include "measure/pose.h"

/* Lanes whose axes depart from a rotation with one scale by more than a few percent. */
KT_INLINE kt_mask is_skewed(const kt_lanes *axes) {
    const kt_lanes x2 = kt_dot3(axes, axes);
    const kt_lanes apart = kt_abs(kt_dot3(axes + 3, axes + 3) - x2) +
                           kt_abs(kt_dot3(axes + 6, axes + 6) - x2) +
                           kt_abs(kt_dot3(axes, axes + 3)) + kt_abs(kt_dot3(axes, axes + 6)) +
                           kt_abs(kt_dot3(axes + 3, axes + 6));
    return kt_above(apart, 0.05F * x2);
}

static void note_lengths(const kt_pose *pose, uint32_t n, size_t count, kt_lengths *found) {
    const uint32_t parent = pose->pair->nodes[n].parent;
    const kt_matrix above = parent == KT_NONE ? kt_parent_world(pose->pair, n) : KT_IDENTITY;
    kt_lanes most[5] = {kt_splat(0), kt_splat(0), kt_splat(0), kt_splat(0), kt_splat(0)};
    for (size_t s = 0; s < count; s += KT_LANES) {
        const kt_lanes *world = pose->nodes[n].world[s / KT_LANES].m;
        found->skewed |= kt_any(is_skewed(world) & kt_first_lanes(count - s));
        kt_lanes bone[3];
        for (size_t r = 0; r < 3; r++) {
            bone[r] = world[9 + r] - (parent == KT_NONE
                                          ? kt_splat(above.m[9 + r])
                                          : pose->nodes[parent].world[s / KT_LANES].m[9 + r]);
        }
        KT_UNROLL
        for (size_t i = 0; i < 5; i++) {
            const kt_lanes *v = i < 4 ? world + 3 * i : bone;
            /* Overflow leaves NaN, which must count as infinite. */
            const kt_lanes length2 = kt_min(kt_dot3(v, v), kt_splat(INFINITY));
            most[i] = kt_max(kt_select(kt_first_lanes(count - s), length2, most[i]), most[i]);
        }
    }
    for (size_t i = 0; i < 5; i++) {
        const float length = sqrtf(kt_top(most[i]));
        found->most[i] = length > found->most[i] ? length : found->most[i];
    }
}

void KT_KERNEL(kt_pose_note_lengths)(const kt_pose *pose, size_t count, kt_lengths *found) {
    for (uint32_t n = 0; n < pose->pair->node_count; n++) {
        note_lengths(pose, n, count, &found[n]);
    }
}
