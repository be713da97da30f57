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

static void start_tracks(const kt_clip_pair *pair, uint32_t n, int version, kt_sample_times samples,
                         kt_node_pose *pose) {
    for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_WEIGHTS; path++) {
        const kt_track *track = pair->nodes[n].tracks[version][path];
        pose->keys[version][path] = kt_plays(track) ? kt_track_find(track, samples.times[0]) : 0;
        if (path != KT_PATH_WEIGHTS) {
            pose->held[version][path] = kt_plays(track)
                                            ? kt_track_held(track, pose->keys[version][path],
                                                            samples.times[samples.count - 1])
                                            : kt_untracked_value(pair, n, path);
        }
    }
}

bool kt_pose_start(kt_arena *arena, kt_pose *pose, kt_sample_times samples) {
    const kt_clip_pair *pair = pose->pair;
    pose->nodes = kt_alloc(arena, pair->node_count, sizeof *pose->nodes);
    for (uint32_t n = 0; pose->nodes && n < pair->node_count; n++) {
        kt_node_pose *own = &pose->nodes[n];
        for (int version = KT_BEFORE; version <= (pose->both ? KT_AFTER : KT_BEFORE); version++) {
            start_tracks(pair, n, version, samples, own);
        }
        own->weight_count = 0;
        own->rotations = NULL;
        if (pair->playback == KT_PLAYBACK_CONSTRAINED &&
            pair->prepared->nodes[pair->nodes[n].node].constrained) {
            own->rotations = kt_alloc(arena, KT_STRIP, sizeof *own->rotations);
            if (!own->rotations) {
                return false;
            }
        }
        if (pose->both && !start_weights(arena, &pair->nodes[n], kt_rig_node(pair, n), own)) {
            return false;
        }
    }
    return pose->nodes != NULL;
}

/* The greatest lengths of a node's three world axes, of its origin, and of the way there from
 * its parent. */
typedef struct lengths {
    float most[5];
    bool skewed;
} lengths;

typedef struct scale_search {
    const kt_clip_pair *pairs;
    const kt_chunk *chunks;
    lengths **found; /* by chunk and moving node */
} scale_search;

/* Lanes whose axes depart from a rotation with one scale by more than a few percent. */
KT_INLINE kt_mask is_skewed(const kt_lanes *axes) {
    const kt_lanes x2 = kt_dot3(axes, axes);
    const kt_lanes apart = kt_abs(kt_dot3(axes + 3, axes + 3) - x2) +
                           kt_abs(kt_dot3(axes + 6, axes + 6) - x2) +
                           kt_abs(kt_dot3(axes, axes + 3)) + kt_abs(kt_dot3(axes, axes + 6)) +
                           kt_abs(kt_dot3(axes + 3, axes + 6));
    return kt_above(apart, 0.05F * x2);
}

static void note_lengths(const kt_pose *pose, uint32_t n, size_t count, lengths *found) {
    const uint32_t parent = pose->pair->nodes[n].parent;
    const kt_matrix above = parent == KT_NONE ? kt_parent_world(pose->pair, n) : KT_IDENTITY;
    kt_lanes most[5] = {0};
    for (size_t s = 0; s < count; s += KT_LANES) {
        const kt_lanes *world = pose->nodes[n].world[s / KT_LANES].m;
        found->skewed |= kt_any(is_skewed(world) & kt_first_lanes(count - s));
        kt_lanes bone[3];
        for (size_t r = 0; r < 3; r++) {
            bone[r] = world[9 + r] - (parent == KT_NONE
                                          ? kt_splat(above.m[9 + r])
                                          : pose->nodes[parent].world[s / KT_LANES].m[9 + r]);
        }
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

static bool measure_chunk(kt_job *job, void *context, size_t index) {
    const scale_search *self = context;
    const kt_chunk *chunk = &self->chunks[index];
    const float *times = chunk->samples.times + chunk->first;
    kt_pose pose = {.pair = &self->pairs[chunk->pair]};
    kt_arena scratch = kt_job_scratch(job);
    lengths *found = self->found[index] =
        kt_alloc_zeroed(job->arena, pose.pair->node_count, sizeof *found);
    const bool started =
        found && kt_pose_start(&scratch, &pose, (kt_sample_times){times, chunk->count});
    for (size_t s = 0; started && s < chunk->count; s += KT_STRIP) {
        const size_t count = chunk->count - s < KT_STRIP ? chunk->count - s : KT_STRIP;
        KT_DISPATCH(kt_pose_strip)(&pose, times + s, count);
        for (uint32_t n = 0; n < pose.pair->node_count; n++) {
            note_lengths(&pose, n, count, &found[n]);
        }
    }
    kt_arena_clear(&scratch);
    return started || kt_fail_memory(job->error);
}

static void add_lengths(kt_clip_pair *pair, const lengths *found) {
    for (uint32_t n = 0; n < pair->node_count; n++) {
        kt_moving_node *own = &pair->nodes[n];
        for (int axis = 0; axis < 3; axis++) {
            own->scales[axis] = fmaxf(own->scales[axis], found[n].most[axis]);
        }
        own->extent = fmaxf(own->extent, found[n].most[3]);
        own->skewed |= found[n].skewed;
        own->bone = fmaxf(own->bone, found[n].most[4]);
    }
}

/* A translation of more than this many tolerances is subtracted in doubles, which is slower. */
#define FAR_TOLERANCES 4000

static bool derive_lengths(kt_arena *scratch, kt_clip_pair *pair) {
    const kt_rig *rig = pair->prepared->rig;
    /* By node: the lever down to its origin, and whether it or a node above it turns or scales. */
    struct {
        float lever;
        bool turns;
    } *chains = kt_alloc_zeroed(scratch, pair->node_count, sizeof *chains);
    pair->extent = rig->size;
    for (uint32_t n = 0; chains && n < pair->node_count; n++) {
        kt_moving_node *own = &pair->nodes[n];
        bool plays[3];
        for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
            plays[path] =
                kt_plays(own->tracks[KT_BEFORE][path]) || kt_plays(own->tracks[KT_AFTER][path]);
        }
        const double shell = kt_shell_distance(pair, n);
        for (int axis = 0; axis < 3; axis++) {
            own->shell[axis] = own->scales[axis] > 1e-12 ? (float)(shell / own->scales[axis]) : 0;
        }
        if (own->parent != KT_NONE) {
            chains[n] = chains[own->parent];
            own->extent = fmaxf(own->extent, pair->nodes[own->parent].extent);
        }
        const double tolerance = kt_tolerance_at(pair, n);
        own->far =
            plays[KT_PATH_TRANSLATION] && tolerance > 0 && own->bone > FAR_TOLERANCES * tolerance;
        chains[n].lever +=
            chains[n].turns || (plays[KT_PATH_TRANSLATION] && !own->far) ? own->bone : 0;
        chains[n].turns |= plays[KT_PATH_ROTATION] || plays[KT_PATH_SCALE];
        const float reach = pair->prepared->nodes[own->node].reach * kt_largest(own->scales);
        own->lever = chains[n].lever + (chains[n].turns ? fmaxf(reach, (float)shell) : 0);
        own->extent =
            isfinite(kt_largest(own->scales)) ? fmaxf(own->extent, (float)rig->size) : INFINITY;
        pair->extent = fmax(pair->extent, own->extent);
    }
    return chains != NULL;
}

bool kt_measure_scales(kt_job *job, kt_clip_pair *pairs, size_t pair_count) {
    kt_arena scratch = kt_job_scratch(job);
    kt_job inner = kt_job_within(job, &scratch, 0, 1);
    kt_chunk *chunks = NULL;
    size_t count = 0;
    const bool cut = kt_chunks_make(&scratch, pairs, pair_count, 1, &chunks, &count);
    scale_search self = {pairs, chunks, kt_alloc(&scratch, count, sizeof(lengths *))};
    bool done = cut && self.found ? kt_job_run(&inner, count, measure_chunk, &self)
                                  : kt_fail_memory(job->error);
    for (size_t i = 0; done && i < count; i++) {
        add_lengths(&pairs[chunks[i].pair], self.found[i]);
    }
    for (size_t p = 0; done && p < pair_count; p++) {
        done = derive_lengths(&scratch, &pairs[p]) || kt_fail_memory(job->error);
    }
    kt_arena_clear(&scratch);
    return done;
}
