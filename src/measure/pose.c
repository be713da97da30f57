/* Setting up a pose, and playing a clip once to find how large and how far out its nodes get. */
#include "measure/pose.h"

/* Both versions get as many rows as the wider needs, filled with the rest weights. */
static void start_weights(kt_arena *arena, const kt_moving_node *moving_node, const kt_node *node,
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
        kt_rows_fill(pose->weights[version], node->weights, node->weight_count, KT_STRIP);
    }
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

void kt_pose_start(kt_arena *arena, kt_pose *pose, kt_sample_times samples) {
    const kt_clip_pair *pair = pose->pair;
    pose->nodes = kt_alloc(arena, pair->node_count, sizeof *pose->nodes);
    for (uint32_t n = 0; n < pair->node_count; n++) {
        kt_node_pose *own = &pose->nodes[n];
        own->skipped = false;
        own->weight_count = 0;
        own->rotations = NULL;
        if (pair->playback == KT_PLAYBACK_CONSTRAINED &&
            pair->prepared->nodes[pair->nodes[n].node].constrained) {
            own->rotations = kt_alloc(arena, KT_STRIP, sizeof *own->rotations);
        }
        for (int version = KT_BEFORE; version <= (pose->both ? KT_AFTER : KT_BEFORE); version++) {
            start_tracks(pair, n, version, samples, own);
        }
        if (pose->both) {
            start_weights(arena, &pair->nodes[n], kt_rig_node(pair, n), own);
        }
    }
}

typedef struct scale_search {
    const kt_chunk *chunks;
    kt_lengths **found; /* by chunk and moving node */
} scale_search;

static void measure_chunk(kt_job *job, void *context, size_t index) {
    const scale_search *self = context;
    const kt_chunk *chunk = &self->chunks[index];
    self->found[index] = kt_alloc_zeroed(job->arena, chunk->pair->node_count, sizeof(kt_lengths));
    KT_DISPATCH(kt_planted_find)(job->arena, chunk, self->found[index]);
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

static void derive_lengths(kt_arena *scratch, kt_clip_pair *pair) {
    const kt_rig *rig = pair->prepared->rig;
    /* By node: the length of the chain down to its origin, and whether it or a node above it turns
     * or scales. */
    struct {
        float length;
        bool turns;
    } *chains = kt_alloc_zeroed(scratch, pair->node_count, sizeof *chains);
    pair->extent = rig->size;
    pair->coarse_samples = pair->samples;
    for (uint32_t n = 0; n < pair->node_count; n++) {
        kt_moving_node *own = &pair->nodes[n];
        own->may_be_planted = own->planted;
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
}

void kt_measure_scales(kt_job *job, kt_clip_pair *pairs, size_t pair_count) {
    kt_job inner = kt_job_within(job, kt_scratch(job->arena), 0, 1);
    size_t count = 0;
    scale_search self = {.chunks = kt_chunks_make(job->arena, pairs, pair_count, 1, &count)};
    self.found = kt_alloc(inner.arena, count, sizeof(kt_lengths *));
    kt_job_each(&inner, count, measure_chunk, &self);
    for (size_t i = 0; i < count; i++) {
        add_lengths(self.chunks[i].pair, self.found[i]);
    }
    for (size_t p = 0; p < pair_count; p++) {
        derive_lengths(inner.arena, &pairs[p]);
    }
    kt_scratch_free(inner.arena);
}
