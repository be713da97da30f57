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
    const kt_matrix *matrix =
        kt_poses(pair->nodes[n].tracks[version]) ? NULL : kt_rig_node(pair, n)->matrix;
    const float *const *held = pose->held[version];
    pose->still[version] = matrix || (held[0] && held[1] && held[2] && !pose->rotations);
    if (pose->still[version]) {
        pose->locals[version] = matrix ? *matrix : kt_matrix_compose(held[0], held[1], held[2]);
    }
}

bool kt_pose_start(kt_arena *arena, kt_pose *pose, kt_sample_times samples) {
    const kt_clip_pair *pair = pose->pair;
    pose->nodes = kt_alloc(arena, pair->node_count, sizeof *pose->nodes);
    for (uint32_t n = 0; pose->nodes && n < pair->node_count; n++) {
        kt_node_pose *own = &pose->nodes[n];
        own->skipped = false;
        own->weight_count = 0;
        own->rotations = NULL;
        if (pair->playback == KT_PLAYBACK_CONSTRAINED &&
            pair->prepared->nodes[pair->nodes[n].node].constrained) {
            own->rotations = kt_alloc(arena, KT_STRIP, sizeof *own->rotations);
            if (!own->rotations) {
                return false;
            }
        }
        for (int version = KT_BEFORE; version <= (pose->both ? KT_AFTER : KT_BEFORE); version++) {
            start_tracks(pair, n, version, samples, own);
        }
        if (pose->both && !start_weights(arena, &pair->nodes[n], kt_rig_node(pair, n), own)) {
            return false;
        }
    }
    return pose->nodes != NULL;
}

typedef struct scale_search {
    const kt_chunk *chunks;
    kt_lengths **found; /* by chunk and moving node */
} scale_search;

static bool measure_chunk(kt_job *job, void *context, size_t index) {
    const scale_search *self = context;
    const kt_chunk *chunk = &self->chunks[index];
    kt_lengths *found = self->found[index] =
        kt_alloc_zeroed(job->arena, chunk->pair->node_count, sizeof *found);
    return found ? KT_DISPATCH(kt_planted_find)(job, chunk, found) : kt_fail_memory(job->error);
}

static void add_lengths(kt_clip_pair *pair, const kt_lengths *found) {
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
    /* By node: the length of the chain down to its origin, and whether it or a node above it turns
     * or scales. */
    struct {
        float length;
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
        chains[n].length +=
            chains[n].turns || (plays[KT_PATH_TRANSLATION] && !own->far) ? own->bone : 0;
        chains[n].turns |= plays[KT_PATH_ROTATION] || plays[KT_PATH_SCALE];
        const float reach = pair->prepared->nodes[own->node].reach * kt_largest(own->scales);
        own->chain_length = chains[n].length + (chains[n].turns ? fmaxf(reach, (float)shell) : 0);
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
    const bool cut = kt_chunks_make(job->arena, pairs, pair_count, 1, &chunks, &count);
    scale_search self = {chunks, kt_alloc(&scratch, count, sizeof(kt_lengths *))};
    bool done = cut && self.found ? kt_job_run(&inner, count, measure_chunk, &self)
                                  : kt_fail_memory(job->error);
    for (size_t i = 0; done && i < count; i++) {
        add_lengths(chunks[i].pair, self.found[i]);
    }
    for (size_t p = 0; done && p < pair_count; p++) {
        pairs[p].coarse_samples = pairs[p].samples;
        for (uint32_t n = 0; n < pairs[p].node_count; n++) {
            pairs[p].nodes[n].may_be_planted = pairs[p].nodes[n].planted;
        }
        done = derive_lengths(&scratch, &pairs[p]) || kt_fail_memory(job->error);
    }
    kt_arena_clear(&scratch);
    return done;
}
