/* From tracks to world transforms and their deltas, parents first. */
#include "measure/pose.h"

#include <assert.h>
#include <string.h>

#include "anim/constraint.h"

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

/* The world transform of any node of the rig, which if it moves is posed already. */
static kt_matrix world_at(const strip *self, uint32_t node, int version, size_t s) {
    const kt_clip_pair *pair = self->pose->pair;
    const uint32_t n = node == KT_NO_NODE ? KT_NONE : kt_clip_pair_find(pair, node);
    kt_matrix world = node == KT_NO_NODE ? KT_IDENTITY : pair->prepared->hierarchy.rest[node];
    for (size_t e = 0; n != KT_NONE && e < 12; e++) {
        const kt_node_pose *pose = &self->pose->nodes[n];
        world.m[e] = pose->world[s / KT_LANES].m[e][s % KT_LANES] +
                     (version == KT_AFTER ? pose->delta[s / KT_LANES].m[e][s % KT_LANES] : 0);
    }
    return world;
}

/* The local rotation of a constraint's source. */
static void source_rotation(const strip *self, uint32_t source, int version, size_t s,
                            float *rotation) {
    const kt_clip_pair *pair = self->pose->pair;
    const uint32_t n = kt_clip_pair_find(pair, source);
    memcpy(rotation, pair->prepared->rig->nodes[source].rotation, 4 * sizeof *rotation);
    if (n != KT_NONE && self->pose->nodes[n].rotations) {
        memcpy(rotation, self->pose->nodes[n].rotations[s][version], 4 * sizeof *rotation);
    } else if (n != KT_NONE && kt_plays(pair->nodes[n].tracks[version][KT_PATH_ROTATION])) {
        kt_track_sample(pair->nodes[n].tracks[version][KT_PATH_ROTATION], self->times[s], rotation);
    }
}

/* Replaces the rotation in a node's local rows by its constraint's. */
static void constrain(const strip *self, uint32_t n, int version, kt_rows local) {
    const kt_node *node = kt_rig_node(self->pose->pair, n);
    const uint32_t source = node->constraint.source;
    for (size_t s = 0; s < self->count; s++) {
        float *rotation = self->pose->nodes[n].rotations[s][version];
        float given[4];
        if (node->constraint.kind == KT_CONSTRAINT_AIM) {
            const kt_matrix parent = world_at(self, node->parent, version, s);
            const kt_matrix target = world_at(self, source, version, s);
            const float *at = local.floats + s;
            kt_matrix_apply(&parent, (const float[]){at[0], at[local.stride], at[2 * local.stride]},
                            given);
            for (size_t c = 0; c < 3; c++) {
                given[c] = target.m[9 + c] - given[c];
            }
            kt_constraint_aim(node, &parent, given, rotation);
        } else {
            source_rotation(self, source, version, s, given);
            kt_constraint_follow(node, &self->pose->pair->prepared->rig->nodes[source], given,
                                 rotation);
        }
        for (size_t c = 0; c < 4; c++) {
            kt_local_part(local, KT_PATH_ROTATION).floats[c * local.stride + s] = rotation[c];
        }
    }
}

/* Adds a translation at one time, in doubles, with a sign. */
static void add_translation(const kt_clip_pair *pair, uint32_t n, int version, double time,
                            double *sum) {
    const kt_track *track = pair->nodes[n].tracks[version][KT_PATH_TRANSLATION];
    const uint32_t key = kt_plays(track) ? kt_track_find(track, time) : 0;
    const float *a = kt_plays(track) ? kt_key_value(track, key) : kt_rig_node(pair, n)->translation;
    const bool between = kt_plays(track) && key + 1 < track->count && time > track->times[key] &&
                         track->interpolation != KT_STEP;
    for (size_t c = 0; c < 3; c++) {
        double value = a[c];
        if (between) {
            const float *b = kt_key_value(track, key + 1);
            const double duration = (double)track->times[key + 1] - track->times[key];
            const double u = (time - track->times[key]) / duration;
            value = track->interpolation == KT_CUBIC ? kt_cubic_at(a + c, b + c, 3, duration, u)
                                                     : value + u * (b[c] - value);
        }
        sum[c] += version == KT_AFTER ? value : -value;
    }
}

/* Far from the origin, the difference of two floats would be mostly their rounding. */
static void subtract_far(const strip *self, uint32_t n, size_t block, kt_lanes *shift) {
    const kt_moving_node *own = &self->pose->pair->nodes[n];
    for (int version = KT_BEFORE; version <= KT_AFTER; version++) {
        const kt_track *track = own->tracks[version][KT_PATH_TRANSLATION];
        if (track && track->curve) {
            return;
        }
    }
    for (size_t lane = 0; lane < KT_LANES; lane++) {
        double sum[3] = {0};
        for (int version = KT_BEFORE; version <= KT_AFTER; version++) {
            add_translation(self->pose->pair, n, version, self->times[block * KT_LANES + lane],
                            sum);
        }
        for (size_t c = 0; c < 3; c++) {
            shift[c][lane] = (float)sum[c];
        }
    }
}

/* One version of a node's local transform over the strip. */
typedef struct local_rows {
    const kt_matrix *matrix; /* if it does not change; the rest is then unused */
    const float *held[3];    /* by path; where NULL, the rows have it */
    float floats[KT_LOCAL_ROWS * (KT_STRIP + KT_LANES)];
} local_rows;

KT_INLINE kt_rows rows_of(local_rows *local) {
    return (kt_rows){local->floats, KT_STRIP + KT_LANES};
}

KT_INLINE void sample_local(const strip *self, uint32_t n, int version, local_rows *local) {
    const kt_node *node = kt_rig_node(self->pose->pair, n);
    const kt_node_pose *own = &self->pose->nodes[n];
    local->matrix = own->still[version] ? &own->locals[version] : NULL;
    for (kt_path path = KT_PATH_TRANSLATION; !local->matrix && path <= KT_PATH_SCALE; path++) {
        const kt_rows rows = kt_local_part(rows_of(local), path);
        local->held[path] = own->rotations ? NULL : own->held[version][path];
        if (!own->held[version][path]) {
            sample(self, n, version, path, rows);
        } else if (own->rotations) {
            kt_rows_fill(rows, own->held[version][path], kt_node_width(node, path), self->count);
        }
    }
    if (own->rotations && !local->matrix) {
        constrain(self, n, version, rows_of(local));
    }
}

KT_INLINE void load_part(local_rows *local, kt_path path, size_t block, kt_lanes *lanes) {
    const size_t width = path == KT_PATH_ROTATION ? 4 : 3;
    if (!local->held[path]) {
        kt_rows_load(kt_local_part(rows_of(local), path), block * KT_LANES, width, lanes);
        return;
    }
    KT_UNROLL
    for (size_t c = 0; c < width; c++) {
        lanes[c] = kt_splat(local->held[path][c]);
    }
}

KT_INLINE kt_soa_matrix local_matrix(local_rows *local, size_t block) {
    if (local->matrix) {
        return kt_soa_splat(local->matrix);
    }
    kt_soa_matrix matrix;
    kt_lanes rotation[4];
    kt_lanes scale[3];
    load_part(local, KT_PATH_ROTATION, block, rotation);
    load_part(local, KT_PATH_SCALE, block, scale);
    kt_soa_axes(rotation, scale, matrix.m);
    load_part(local, KT_PATH_TRANSLATION, block, matrix.m + 9);
    return matrix;
}

static void pose_node(const strip *self, uint32_t n) {
    const kt_pose *pose = self->pose;
    const kt_moving_node *moving_node = &pose->pair->nodes[n];
    kt_node_pose *own = &pose->nodes[n];
    local_rows local[2];
    for (int version = KT_BEFORE; version <= (pose->both ? KT_AFTER : KT_BEFORE); version++) {
        sample_local(self, n, version, &local[version]);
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
        const kt_soa_matrix was = local_matrix(&local[KT_BEFORE], b);
        own->world[b] = kt_soa_multiply(above, &was);
        if (pose->both) {
            const kt_soa_matrix is = local_matrix(&local[KT_AFTER], b);
            kt_soa_matrix change = kt_soa_add(&is, -1, &was);
            if (moving_node->far) {
                kt_lanes shift[3] = {change.m[9], change.m[10], change.m[11]};
                subtract_far(self, n, b, shift);
                change.m[9] = shift[0];
                change.m[10] = shift[1];
                change.m[11] = shift[2];
            }
            own->expression[b] = kt_abs(change.m[9]);
            own->delta[b] =
                kt_soa_delta_by(parent ? &parent->delta[b] : &no_delta, above, &change, &is);
        }
    }
}

void KT_KERNEL(kt_pose_strip)(kt_pose *pose, const float *times, size_t count) {
    assert(count <= KT_STRIP);
    const strip self = {pose, times, count, (count + KT_LANES - 1) / KT_LANES};
    const kt_clip_pair *pair = pose->pair;
    const bool ordered = pair->playback == KT_PLAYBACK_CONSTRAINED;
    for (int level = 0; level <= (ordered ? KT_CONSTRAINT_LEVELS : 0); level++) {
        for (uint32_t n = 0; n < pair->node_count; n++) {
            if (ordered ? pair->prepared->nodes[pair->nodes[n].node].level == level
                        : !pose->nodes[n].skipped) {
                pose_node(&self, n);
            }
        }
    }
}

/* ---- How large and how far out the nodes get */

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

/* ---- One node at all times, for a search that changes it */

void KT_KERNEL(kt_frame_offset)(const kt_frame *parent, const kt_matrix *offsets, size_t count,
                                const kt_frame *frame) {
    const kt_soa_matrix was = kt_soa_splat(&offsets[KT_BEFORE]);
    const kt_soa_matrix is = kt_soa_splat(&offsets[KT_AFTER]);
    for (size_t s = 0; s < count; s += KT_LANES) {
        kt_soa_matrix world = was;
        kt_soa_matrix delta = kt_soa_add(&is, -1, &was);
        if (parent) {
            const kt_soa_matrix above = kt_rows_matrix(parent->world, s);
            const kt_soa_matrix above_delta = kt_rows_matrix(parent->delta, s);
            world = kt_soa_multiply(&above, &was);
            delta = kt_soa_delta_by(&above_delta, &above, &delta, &is);
        }
        kt_rows_store(frame->world, s, 12, world.m);
        kt_rows_store(frame->delta, s, 12, delta.m);
    }
}

void KT_KERNEL(kt_frame_pose)(const kt_frame *above, const kt_rows *locals, size_t count,
                              bool with_world, const kt_frame *frame) {
    for (size_t s = 0; s < count; s += KT_LANES) {
        const kt_soa_matrix parent = kt_rows_matrix(above->world, s);
        const kt_soa_matrix parent_delta = kt_rows_matrix(above->delta, s);
        const kt_soa_matrix was = kt_local_matrix(locals[KT_BEFORE], s);
        const kt_soa_matrix is = kt_local_matrix(locals[KT_AFTER], s);
        const kt_soa_matrix delta = kt_soa_delta(&parent_delta, &parent, &was, &is);
        kt_rows_store(frame->delta, s, 12, delta.m);
        if (with_world) {
            const kt_soa_matrix world = kt_soa_multiply(&parent, &was);
            kt_rows_store(frame->world, s, 12, world.m);
        }
    }
}
