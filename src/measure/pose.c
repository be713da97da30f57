/* Setting up a pose, and playing a clip once to find how large and how far out its nodes get. */
#include "measure/pose.h"

/* Both versions get as many rows as the wider needs, filled with the rest weights. */
static bool start_weights(kt_arena *arena, const kt_moving_node *moving_node, const kt_node *node,
                          kt_node_pose *pose) {
    for (int version = KT_BEFORE; version <= KT_AFTER; version++) {
        const kt_track *track = moving_node->tracks[version][KT_PATH_WEIGHTS];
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
    const kt_clip_pair *pair = pose->pair;
    pose->nodes = kt_alloc(arena, pair->node_count, sizeof *pose->nodes);
    for (uint32_t n = 0; pose->nodes && n < pair->node_count; n++) {
        kt_node_pose *own = &pose->nodes[n];
        for (int version = KT_BEFORE; version <= (pose->both ? KT_AFTER : KT_BEFORE); version++) {
            for (int path = 0; path < KT_NODE_PATHS; path++) {
                const kt_track *track = pair->nodes[n].tracks[version][path];
                own->keys[version][path] = kt_plays(track) ? kt_track_find(track, time) : 0;
            }
        }
        own->weight_count = 0;
        if (pose->both && !start_weights(arena, &pair->nodes[n], kt_rig_node(pair, n), own)) {
            return false;
        }
    }
    return pose->nodes != NULL;
}

/* The greatest lengths of a node's three world axes, and of its origin. */
typedef struct lengths {
    float most[4];
} lengths;

typedef struct scale_search {
    const kt_clip_pair *pairs;
    const kt_chunk *chunks;
    lengths **found; /* by chunk and moving node */
} scale_search;

static void note_lengths(const kt_node_pose *pose, size_t count, lengths *found) {
    for (size_t column = 0; column < 4; column++) {
        kt_lanes most = {0};
        for (size_t s = 0; s < count; s += KT_LANES) {
            const kt_lanes *axis = pose->world[s / KT_LANES].m + 3 * column;
            /* Overflow leaves NaN, which must count as infinite. */
            const kt_lanes length2 = kt_min(kt_dot3(axis, axis), kt_splat(INFINITY));
            most = kt_max(kt_select(kt_first_lanes(count - s), length2, most), most);
        }
        const float length = sqrtf(most[kt_top_lane(most)]);
        found->most[column] = length > found->most[column] ? length : found->most[column];
    }
}

static bool measure_chunk(kt_job *job, void *context, size_t index) {
    const scale_search *self = context;
    const kt_chunk *chunk = &self->chunks[index];
    const float *times = chunk->samples.times + chunk->first;
    kt_pose pose = {.pair = &self->pairs[chunk->pair]};
    kt_arena scratch = kt_job_scratch(job);
    lengths *found = self->found[index] =
        kt_alloc_zeroed(job->arena, pose.pair->node_count, sizeof *found);
    const bool started = found && kt_pose_start(&scratch, &pose, times[0]);
    for (size_t s = 0; started && s < chunk->count; s += KT_STRIP) {
        const size_t count = chunk->count - s < KT_STRIP ? chunk->count - s : KT_STRIP;
        KT_DISPATCH(kt_pose_strip)(&pose, times + s, count);
        for (uint32_t n = 0; n < pose.pair->node_count; n++) {
            note_lengths(&pose.nodes[n], count, &found[n]);
        }
    }
    kt_arena_clear(&scratch);
    return started || kt_fail_memory(job->error);
}

static void add_lengths(kt_clip_pair *pair, const lengths *found) {
    const kt_rig *rig = pair->prepared->rig;
    pair->extent = fmax(pair->extent, rig->size);
    for (uint32_t n = 0; n < pair->node_count; n++) {
        kt_moving_node *moving_node = &pair->nodes[n];
        const bool far = kt_rig_node(pair, n)->kind == KT_NODE_FAR_SIGHTED;
        const double shell = far ? fmax(rig->size, rig->shell) : rig->shell;
        for (int axis = 0; axis < 3; axis++) {
            moving_node->scales[axis] = fmaxf(moving_node->scales[axis], found[n].most[axis]);
            moving_node->shell[axis] =
                moving_node->scales[axis] > 1e-12 ? (float)(shell / moving_node->scales[axis]) : 0;
            pair->extent = isfinite(moving_node->scales[axis]) ? pair->extent : INFINITY;
        }
        pair->extent = fmax(pair->extent, found[n].most[3]);
    }
}

bool kt_measure_scales(kt_job *job, kt_clip_pair *pairs, size_t pair_count) {
    kt_arena scratch = kt_job_scratch(job);
    kt_job inner = kt_job_within(job, &scratch, 0, 1);
    kt_chunk *chunks = NULL;
    size_t count = 0;
    const bool cut = kt_chunks_make(&scratch, pairs, pair_count, 1, &chunks, &count);
    scale_search self = {pairs, chunks, kt_alloc(&scratch, count, sizeof(lengths *))};
    const bool done = cut && self.found ? kt_job_run(&inner, count, measure_chunk, &self)
                                        : kt_fail_memory(job->error);
    for (size_t i = 0; done && i < count; i++) {
        add_lengths(&pairs[chunks[i].pair], self.found[i]);
    }
    kt_arena_clear(&scratch);
    return done;
}
