#include "anim/survey.h"

#include "anim/chunks.h"
#include "anim/pose.h"

/* The greatest lengths of an actor's three world axes, and of its origin. */
typedef struct lengths {
    float most[4];
} lengths;

typedef struct survey {
    const kt_clip_pair *pairs;
    const kt_chunk *chunks;
    lengths **found; /* by chunk and actor */
} survey;

static void note_lengths(const kt_moving_node_pose *pose, size_t count, lengths *found) {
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

static bool survey_chunk(kt_job *job, void *context, size_t index) {
    const survey *self = context;
    const kt_chunk *chunk = &self->chunks[index];
    const float *times = chunk->sample_times.times + chunk->first;
    kt_pose pose = {.pair = &self->pairs[chunk->pair]};
    kt_arena scratch = kt_job_scratch(job);
    lengths *found = self->found[index] =
        kt_alloc_zeroed(job->arena, pose.pair->moving_node_count, sizeof *found);
    const bool started = found && kt_pose_start(&scratch, &pose, times[0]);
    for (size_t s = 0; started && s < chunk->count; s += KT_STRIP) {
        const size_t count = chunk->count - s < KT_STRIP ? chunk->count - s : KT_STRIP;
        KT_DISPATCH(kt_pose_strip)(&pose, times + s, count);
        for (uint32_t a = 0; a < pose.pair->moving_node_count; a++) {
            note_lengths(&pose.moving_nodes[a], count, &found[a]);
        }
    }
    kt_arena_clear(&scratch);
    return started || kt_fail_memory(job->error);
}

static void add_lengths(kt_clip_pair *pair, const lengths *found) {
    const kt_rig *rig = pair->prepared->rig;
    pair->extent = fmax(pair->extent, rig->size);
    for (uint32_t a = 0; a < pair->moving_node_count; a++) {
        kt_moving_node *moving_node = &pair->moving_nodes[a];
        const bool far = kt_moving_node_node(pair, a)->kind == KT_NODE_FAR_SIGHTED;
        const double shell = far ? fmax(rig->size, rig->shell) : rig->shell;
        for (int axis = 0; axis < 3; axis++) {
            moving_node->scales[axis] = fmaxf(moving_node->scales[axis], found[a].most[axis]);
            moving_node->shell[axis] =
                moving_node->scales[axis] > 1e-12 ? (float)(shell / moving_node->scales[axis]) : 0;
            pair->extent = isfinite(moving_node->scales[axis]) ? pair->extent : INFINITY;
        }
        pair->extent = fmax(pair->extent, found[a].most[3]);
    }
}

bool kt_measure_scales(kt_job *job, kt_clip_pair *pairs, size_t pair_count) {
    kt_arena scratch = kt_job_scratch(job);
    kt_job inner = kt_job_within(job, &scratch, 0, 1);
    kt_chunk *chunks = NULL;
    size_t count = 0;
    const bool cut = kt_chunks_make(&scratch, pairs, pair_count, 1, &chunks, &count);
    survey self = {pairs, chunks, kt_alloc(&scratch, count, sizeof(lengths *))};
    const bool done = cut && self.found ? kt_job_run(&inner, count, survey_chunk, &self)
                                        : kt_fail_memory(job->error);
    for (size_t i = 0; done && i < count; i++) {
        add_lengths(&pairs[chunks[i].pair], self.found[i]);
    }
    kt_arena_clear(&scratch);
    return done;
}
