/* Finding the nodes and surfaces that a clip moves, and cutting its sample times into chunks. */
#include "measure/clip_pair.h"

#include <assert.h>
#include <stdlib.h>

#include "measure/measurement.h"

/* In nodes times samples. More admits odder files, and lets a small one take longer. */
#define FREE_WORK 1e8
#define WORK_PER_KEY 1000.0
/* Setting a node up costs about as much as posing it this many times. */
#define SETUP_SAMPLES 128.0

double kt_clip_pair_budget(const kt_clip *clips, size_t count) {
    double keys = 0;
    for (size_t c = 0; c < count; c++) {
        for (size_t t = 0; t < clips[c].track_count; t++) {
            keys += clips[c].tracks[t].count / (clips[c].tracks[t].sharers + 1.0);
        }
    }
    return FREE_WORK + WORK_PER_KEY * keys;
}

static bool is_playable(const kt_track *track) {
    if (!track->frozen) {
        return true;
    }
    bool playable = track->count && track->times && track->values;
    for (size_t key = 0; playable && key < track->count; key++) {
        const float *value = kt_key_value(track, key);
        playable = isfinite(track->times[key]) &&
                   (!key || track->times[key] >= track->times[key - 1]) &&
                   (track->path != KT_PATH_ROTATION || kt_quaternion_dot(value, value) > 0);
    }
    for (size_t i = 0; playable && i < track->count * kt_key_floats(track); i++) {
        playable = isfinite(track->values[i]);
    }
    return playable;
}

typedef struct listed_track {
    const kt_track *track;
    int version;
} listed_track;

/* The tracks of both versions that pose a node. */
typedef struct track_list {
    listed_track *tracks;
    uint32_t *ranks; /* of the tracks' nodes, sorted */
    size_t count;
} track_list;

static int compare_numbers(const void *a, const void *b) {
    const uint32_t x = *(const uint32_t *)a;
    const uint32_t y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

static bool list_tracks(kt_arena *arena, kt_arena *scratch, const kt_clip *const *clips,
                        kt_clip_pair *pair, track_list *self) {
    const size_t most = clips[KT_BEFORE]->track_count + clips[KT_AFTER]->track_count;
    kt_sample_times *runs = kt_alloc(scratch, most, sizeof *runs);
    *self = (track_list){kt_alloc(scratch, most, sizeof(listed_track)),
                         kt_alloc(scratch, most, sizeof(uint32_t)), 0};
    if (!runs || !self->tracks || !self->ranks) {
        return false;
    }
    size_t run_count = 0;
    for (int version = KT_BEFORE; version <= KT_AFTER; version++) {
        for (size_t t = 0; t < clips[version]->track_count; t++) {
            const kt_track *track = &clips[version]->tracks[t];
            if (track->node >= pair->prepared->rig->node_count || track->path == KT_PATH_PROPERTY) {
                continue;
            }
            if (!is_playable(track)) {
                pair->unplayable = true;
                continue;
            }
            if (track->count) {
                runs[run_count++] = (kt_sample_times){track->times, track->count};
            }
            self->ranks[self->count] = pair->prepared->hierarchy.rank[track->node];
            self->tracks[self->count++] = (listed_track){track, version};
        }
    }
    qsort(self->ranks, self->count, sizeof *self->ranks, compare_numbers);
    return kt_sample_times_merge(arena, runs, run_count, &pair->keys);
}

/* Counts the moving nodes and their links, and lists the nodes too if there is room for them. */
static size_t visit_nodes(const track_list *self, kt_clip_pair *pair) {
    const kt_prepared_rig *prepared = pair->prepared;
    size_t links = 0;
    pair->node_count = 0;
    for (uint32_t i = 0, covered = 0; i < self->count; i++) {
        uint32_t rank = self->ranks[i];
        if (rank < covered) {
            continue;
        }
        const uint32_t root = pair->node_count;
        covered = rank + prepared->hierarchy.span[prepared->hierarchy.order[rank]];
        for (; rank < covered; rank++, pair->node_count++) {
            const uint32_t node = prepared->hierarchy.order[rank];
            links += prepared->first_links[node + 1] - prepared->first_links[node];
            if (pair->nodes) {
                const uint32_t parent = prepared->rig->nodes[node].parent;
                const bool top = pair->node_count == root;
                pair->nodes[pair->node_count] = (kt_moving_node){
                    .node = node,
                    .parent =
                        top ? KT_NONE : root + prepared->hierarchy.rank[parent] - self->ranks[i]};
            }
        }
    }
    return links;
}

static bool add_surface(kt_arena *arena, kt_clip_pair *pair, const kt_surface *surface) {
    const kt_vertex_tree *tree = &pair->prepared->trees[kt_vertex_tree_index(surface)];
    uint32_t *nodes = kt_alloc(arena, tree->slot_count, sizeof *nodes);
    for (uint32_t slot = 0; nodes && slot < tree->slot_count; slot++) {
        nodes[slot] = kt_clip_pair_find(pair, surface->joints[tree->slot_joints[slot]]);
    }
    pair->surfaces[pair->surface_count++] =
        (kt_moving_surface){surface, &pair->prepared->rig->meshes[surface->mesh], tree, nodes,
                            kt_clip_pair_find(pair, surface->node)};
    return nodes != NULL;
}

static bool find_surfaces(kt_arena *arena, kt_arena *scratch, size_t link_count,
                          kt_clip_pair *pair) {
    const kt_prepared_rig *prepared = pair->prepared;
    uint32_t *linked = kt_alloc(scratch, link_count, sizeof *linked);
    if (!linked) {
        return false;
    }
    size_t count = 0;
    for (const kt_moving_node *moving_node = pair->nodes;
         moving_node != pair->nodes + pair->node_count; moving_node++) {
        for (size_t l = prepared->first_links[moving_node->node];
             l < prepared->first_links[moving_node->node + 1]; l++) {
            linked[count++] = prepared->links[l].surface;
        }
    }
    qsort(linked, count, sizeof *linked, compare_numbers);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        if (!distinct || linked[i] != linked[distinct - 1]) {
            linked[distinct++] = linked[i];
        }
    }
    pair->surfaces = kt_alloc(arena, distinct, sizeof *pair->surfaces);
    bool found = pair->surfaces != NULL;
    for (size_t i = 0; found && i < distinct; i++) {
        found = add_surface(arena, pair, &prepared->rig->surfaces[linked[i]]);
    }
    return found;
}

static double count_animated(const track_list *self) {
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++) {
        count += !i || self->ranks[i] != self->ranks[i - 1];
    }
    return (double)count;
}

static bool build(kt_arena *arena, kt_arena *scratch, const kt_clip *const *clips, double *budget,
                  kt_clip_pair *pair) {
    track_list self;
    if (*budget < 0) {
        pair->too_large = true;
        return true;
    }
    if (!list_tracks(arena, scratch, clips, pair, &self)) {
        return false;
    }
    const size_t link_count = visit_nodes(&self, pair);
    /* Keys too close to be cut apart are still fitted one by one, and a node with tracks is both
     * fitted and posed. */
    const double samples = fmax((double)kt_sample_times_count_cut(pair->keys, KT_MEASURE_PARTS),
                                (double)pair->keys.count * KT_MEASURE_PARTS);
    const double nodes = pair->node_count + (double)link_count + count_animated(&self);
    const double work = nodes * (samples + SETUP_SAMPLES);
    if (work > *budget) {
        *budget -= nodes * SETUP_SAMPLES;
        *pair = (kt_clip_pair){.prepared = pair->prepared, .too_large = true};
        return true;
    }
    *budget -= work;
    pair->nodes = kt_alloc(arena, pair->node_count, sizeof *pair->nodes);
    if (!pair->nodes) {
        return false;
    }
    visit_nodes(&self, pair);
    for (const listed_track *p = self.tracks; p != self.tracks + self.count; p++) {
        pair->nodes[kt_clip_pair_find(pair, p->track->node)].tracks[p->version][p->track->path] =
            p->track;
    }
    return find_surfaces(arena, scratch, link_count, pair);
}

bool kt_clip_pair_build(kt_arena *arena, const kt_prepared_rig *prepared, const kt_clip *before,
                        const kt_clip *after, double *budget, kt_clip_pair *pair) {
    const kt_clip *const clips[] = {before, after};
    kt_arena scratch = kt_arena_make(&arena->allocator);
    *pair = (kt_clip_pair){.prepared = prepared};
    const bool built = build(arena, &scratch, clips, budget, pair);
    kt_arena_clear(&scratch);
    return built;
}

uint32_t kt_clip_pair_find(const kt_clip_pair *pair, uint32_t node) {
    const uint32_t *ranks = pair->prepared->hierarchy.rank;
    uint32_t low = 0;
    for (uint32_t high = pair->node_count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (ranks[pair->nodes[middle].node] < ranks[node]) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < pair->node_count && pair->nodes[low].node == node ? low : KT_NONE;
}

kt_matrix kt_parent_world(const kt_clip_pair *pair, uint32_t moving_node) {
    assert(pair->nodes[moving_node].parent == KT_NONE);
    const uint32_t parent = kt_rig_node(pair, moving_node)->parent;
    return parent == KT_NO_NODE ? KT_IDENTITY : pair->prepared->hierarchy.rest[parent];
}

double kt_tolerance_at(const kt_clip_pair *pair, uint32_t moving_node, double tolerance) {
    const kt_node *node = kt_rig_node(pair, moving_node);
    const double own = node->tolerance < 0 ? tolerance : node->tolerance;
    return node->kind == KT_NODE_EXPRESSION ? fmin(own, KT_WEIGHT_TOLERANCE) : own;
}

/* A chunk keeps a few numbers for each node and sample, so large rigs get short chunks. */
enum { LONGEST = 1024, SHORTEST = 32, MOST_CELLS = 1 << 18 };

bool kt_chunks_make(kt_arena *arena, const kt_clip_pair *pairs, size_t pair_count, uint32_t parts,
                    kt_chunk **chunks, size_t *chunk_count) {
    size_t capacity = 0;
    *chunks = NULL;
    *chunk_count = 0;
    for (size_t c = 0; c < pair_count; c++) {
        kt_sample_times samples = {0};
        if (pairs[c].node_count && !kt_sample_times_cut(arena, pairs[c].keys, parts, &samples)) {
            return false;
        }
        size_t length = LONGEST;
        while (length > SHORTEST && pairs[c].node_count > MOST_CELLS / length) {
            length /= 2;
        }
        for (size_t first = 0; first < samples.count; first += length) {
            *chunks = kt_grow(arena, *chunks, &capacity, *chunk_count + 1, sizeof **chunks);
            if (!*chunks) {
                return false;
            }
            const size_t left = samples.count - first;
            (*chunks)[(*chunk_count)++] =
                (kt_chunk){c, samples, first, left < length ? left : length};
        }
    }
    return true;
}
