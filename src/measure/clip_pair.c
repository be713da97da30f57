/* Finding the nodes and surfaces that a clip moves, and cutting its sample times into chunks. */
#include "measure/clip_pair.h"

#include <assert.h>

#include "base/list.h"
#include "base/simd.h"

/* Setting a node up costs about as much as posing it this many times. */
#define SETUP_SAMPLES 128.0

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

/* A track of either version that poses a node. */
typedef struct listed_track {
    uint32_t rank; /* of that node */
    uint32_t clip;
    int version;
    const kt_track *track; /* NULL for a node that a constraint moves */
} listed_track;

typedef KT_LIST(listed_track) track_list;

static track_list list_tracks(kt_arena *scratch, const kt_clip *const *clips,
                              const uint32_t *chosen, size_t chosen_count,
                              const kt_clip_pair *pair) {
    const kt_prepared_rig *prepared = pair->prepared;
    const uint32_t *ranks = prepared->hierarchy.rank;
    track_list list = {0};
    for (size_t i = 0; i < 2 * chosen_count; i++) {
        const kt_clip *clip = &clips[i % 2][chosen[i / 2]];
        for (size_t t = 0; t < clip->track_count; t++) {
            const kt_track *track = &clip->tracks[t];
            if (track->node < prepared->rig->node_count && track->path != KT_PATH_PROPERTY) {
                kt_push(scratch, &list,
                        (listed_track){ranks[track->node], chosen[i / 2], (int)(i % 2), track});
            }
        }
    }
    for (uint32_t node = 0;
         pair->playback == KT_PLAYBACK_CONSTRAINED && node < prepared->rig->node_count; node++) {
        if (prepared->nodes[node].constrained) {
            kt_push(scratch, &list, (listed_track){.rank = ranks[node]});
        }
    }
    return list;
}

/* Sorts numbers, and leaves each once. Returns how many those are. */
static size_t sort_distinct(uint32_t *numbers, size_t count) {
    size_t distinct = 0;
    qsort(numbers, count, sizeof *numbers, kt_order_uint32s);
    for (size_t i = 0; i < count; i++) {
        numbers[distinct] = numbers[i];
        distinct += !distinct || numbers[i] != numbers[distinct - 1];
    }
    return distinct;
}

/* Lists the nodes at and below those of the tracks. */
static void find_nodes(kt_arena *arena, kt_arena *scratch, const track_list *list,
                       kt_clip_pair *pair) {
    const kt_hierarchy *hierarchy = &pair->prepared->hierarchy;
    uint32_t *tops = kt_alloc(scratch, list->count, sizeof *tops);
    for (size_t i = 0; i < list->count; i++) {
        tops[i] = list->items[i].rank;
    }
    const size_t top_count = sort_distinct(tops, list->count);
    KT_LIST(kt_moving_node) nodes = {0};
    for (uint32_t i = 0, rank = 0; i < top_count; i++) {
        const uint32_t top = tops[i];
        const uint32_t first = (uint32_t)nodes.count;
        for (rank = rank > top ? rank : top; rank < top + hierarchy->span[hierarchy->order[top]];
             rank++) {
            const uint32_t node = hierarchy->order[rank];
            const uint32_t parent = pair->prepared->rig->nodes[node].parent;
            kt_push(scratch, &nodes,
                    (kt_moving_node){
                        .node = node,
                        .parent = rank == top ? KT_NONE : first + hierarchy->rank[parent] - top});
        }
    }
    pair->nodes = kt_copy(arena, nodes.items, nodes.count, sizeof *nodes.items);
    pair->node_count = (uint32_t)nodes.count;
}

static void merge_keys(kt_arena *arena, kt_arena *scratch, kt_clip_pair *pair) {
    kt_sample_times *runs = kt_alloc(scratch, pair->node_count, sizeof *runs * 2 * KT_NODE_PATHS);
    size_t count = 0;
    for (uint32_t n = 0; n < pair->node_count; n++) {
        for (int i = 0; i < 2 * KT_NODE_PATHS; i++) {
            const kt_track *track = pair->nodes[n].tracks[i % 2][i / 2];
            /* A search keeps to the first version's times. */
            if (kt_plays(track) && (i % 2 == KT_BEFORE || !pair->options.limited)) {
                runs[count++] = (kt_sample_times){track->times, track->count};
            }
        }
    }
    kt_sample_times_merge(arena, runs, count, &pair->keys);
}

/* Those that the nodes move which are shared, or those which are not. */
static void find_surfaces(kt_arena *arena, kt_arena *scratch, bool shared, kt_clip_pair *pair) {
    const kt_prepared_rig *prepared = pair->prepared;
    KT_LIST(uint32_t) linked = {0};
    for (uint32_t n = 0; n < pair->node_count; n++) {
        const size_t *first = &prepared->first_links[pair->nodes[n].node];
        for (size_t l = first[0]; pair->nodes[n].shared == shared && l < first[1]; l++) {
            kt_push(scratch, &linked, prepared->links[l].surface);
        }
    }
    pair->surface_count = linked.count ? sort_distinct(linked.items, linked.count) : 0;
    pair->surfaces = kt_alloc(arena, pair->surface_count, sizeof *pair->surfaces);
    for (size_t s = 0; s < pair->surface_count; s++) {
        const kt_surface *surface = &prepared->rig->surfaces[linked.items[s]];
        const kt_vertex_tree *tree = &prepared->trees[kt_vertex_tree_index(surface)];
        uint32_t *nodes = kt_alloc(arena, tree->slot_count, sizeof *nodes);
        for (uint32_t slot = 0; slot < tree->slot_count; slot++) {
            nodes[slot] = kt_clip_pair_find(pair, surface->joints[tree->slot_joints[slot]]);
        }
        pair->surfaces[s] =
            (kt_moving_surface){surface, &prepared->rig->meshes[surface->mesh], tree, nodes,
                                kt_clip_pair_find(pair, surface->node)};
    }
}

static void refuse(kt_clip_pair *pair) {
    pair->too_large = true;
    pair->node_count = 0;
    pair->surface_count = 0;
}

static void attach(const listed_track *listed, kt_clip_pair *pair) {
    const kt_track *track = listed->track;
    kt_moving_node *node = &pair->nodes[kt_clip_pair_find(pair, track->node)];
    if (listed->version == KT_BEFORE && track->count) {
        node->clips[track->path] = listed->clip;
    } else if (kt_plays(node->tracks[KT_BEFORE][track->path]) &&
               node->clips[track->path] != listed->clip) {
        return; /* a comparison's rest pose, under a channel of another clip */
    }
    const bool playable = is_playable(track);
    node->unplayable |= !playable;
    node->tracks[listed->version][track->path] = playable ? track : NULL;
}

void kt_clip_pair_build(kt_arena *arena, const kt_clip *before, const kt_clip *after,
                        const uint32_t *chosen, size_t chosen_count, double *budget,
                        kt_clip_pair *pair) {
    if (*budget < 0) {
        refuse(pair);
        return;
    }
    kt_arena *scratch = kt_scratch(arena);
    const track_list list =
        list_tracks(scratch, (const kt_clip *[]){before, after}, chosen, chosen_count, pair);
    find_nodes(arena, scratch, &list, pair);
    for (size_t i = 0; i < list.count && list.items[i].track; i++) {
        attach(&list.items[i], pair);
    }
    *budget -= pair->node_count * SETUP_SAMPLES;
    if (*budget < 0) {
        refuse(pair);
    }
    merge_keys(arena, scratch, pair);
    find_surfaces(arena, scratch, false, pair);
    kt_scratch_free(scratch);
}

kt_clip_pair kt_clip_pair_select(kt_arena *arena, const kt_clip_pair *whole,
                                 const uint32_t *members, uint32_t count, bool carrier) {
    kt_clip_pair pair = *whole;
    pair.partial = true;
    pair.nodes = kt_alloc(arena, count, sizeof *pair.nodes);
    for (pair.node_count = 0; pair.node_count < count; pair.node_count++) {
        kt_moving_node node = whole->nodes[members[pair.node_count]];
        if (node.parent != KT_NONE) {
            node.parent = kt_clip_pair_find(&pair, whole->nodes[node.parent].node);
            assert(node.parent != KT_NONE);
        }
        pair.nodes[pair.node_count] = node;
    }
    kt_arena *scratch = kt_scratch(arena);
    merge_keys(arena, scratch, &pair);
    find_surfaces(arena, scratch, carrier, &pair);
    kt_scratch_free(scratch);
    return pair;
}

void kt_clip_pair_charge(kt_clip_pair *pair, double *budget) {
    /* Keys too close to be cut apart are still fitted one by one, and a node with tracks is both
     * fitted and posed. */
    const double samples = fmax((double)kt_sample_times_count_cut(pair->keys, KT_MEASURE_PARTS),
                                (double)pair->keys.count * KT_MEASURE_PARTS);
    double nodes = 0;
    for (uint32_t n = 0; n < pair->node_count; n++) {
        nodes += 1 + kt_poses(pair->nodes[n].tracks[KT_BEFORE]);
    }
    for (size_t s = 0; s < pair->surface_count; s++) {
        nodes += pair->surfaces[s].tree->slot_count;
    }
    const double work = nodes * (samples + SETUP_SAMPLES);
    if (work > *budget) {
        *budget -= nodes * SETUP_SAMPLES;
        refuse(pair);
    } else {
        *budget -= work;
    }
}

uint32_t kt_clip_pair_blame(const kt_clip_pair *pair, uint32_t node) {
    if (pair->clip != KT_NONE) {
        return pair->clip;
    }
    /* A node that only a constraint moves has no clip above it; any that plays will do. */
    uint32_t next = 0;
    for (uint32_t n = kt_clip_pair_find(pair, node);; n = pair->nodes[n].parent) {
        n = n == KT_NONE ? next++ : n;
        assert(n < pair->node_count);
        for (int path = 0; path < KT_NODE_PATHS; path++) {
            if (kt_plays(pair->nodes[n].tracks[KT_BEFORE][path])) {
                return pair->nodes[n].clips[path];
            }
        }
    }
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

const float *kt_untracked_value(const kt_clip_pair *pair, uint32_t moving_node, kt_path path) {
    const kt_moving_node *own = &pair->nodes[moving_node];
    /* A version that has dropped the other's scale track plays the file's own scale. */
    const bool shown = path == KT_PATH_SCALE && !kt_plays(own->tracks[KT_BEFORE][path]) &&
                       !kt_plays(own->tracks[KT_AFTER][path]);
    const kt_node *node = kt_rig_node(pair, moving_node);
    return shown ? kt_shown_scale(node) : kt_node_value(node, path);
}

double kt_tolerance_at(const kt_clip_pair *pair, uint32_t moving_node) {
    const double own =
        moving_node < pair->node_count ? kt_rig_node(pair, moving_node)->tolerance : -1;
    return own < 0 || pair->lossless ? pair->tolerance : own;
}

/* A chunk keeps a few numbers for each node and sample, so large rigs get short chunks. */
enum { LONGEST = 512, SHORTEST = 32, MOST_CELLS = 1 << 18 };

static size_t chunk_length(const kt_clip_pair *pair) {
    size_t length = LONGEST;
    while (length > SHORTEST && pair->node_count > MOST_CELLS / length) {
        length /= 2;
    }
    return length;
}

kt_chunk *kt_chunks_make(kt_arena *arena, kt_clip_pair *pairs, size_t pair_count, uint32_t parts,
                         size_t *chunk_count) {
    *chunk_count = 0;
    for (size_t p = 0; p < pair_count; p++) {
        kt_clip_pair *pair = &pairs[p];
        kt_sample_times_cut(arena, pair->node_count ? pair->keys : (kt_sample_times){0}, parts,
                            &pair->samples);
        const size_t bytes = (pair->samples.count + KT_LANES - 1) / KT_LANES;
        uint8_t *bits = kt_alloc(arena, pair->node_count, bytes);
        for (uint32_t n = 0; n < pair->node_count; n++) {
            pair->nodes[n].planted = bits + n * bytes;
        }
        pair->chunk_count = (pair->samples.count + chunk_length(pair) - 1) / chunk_length(pair);
        *chunk_count += pair->chunk_count;
    }
    kt_chunk *chunks = kt_alloc(arena, *chunk_count, sizeof *chunks);
    for (size_t p = 0, next = 0; p < pair_count; p++) {
        const size_t length = chunk_length(&pairs[p]);
        pairs[p].chunks = chunks + next;
        for (size_t first = 0; first < pairs[p].samples.count; first += length) {
            const size_t left = pairs[p].samples.count - first;
            chunks[next++] = (kt_chunk){
                .pair = &pairs[p], .first = first, .count = left < length ? left : length};
        }
    }
    return chunks;
}

/* ---- Reading the planted bits */

bool kt_is_ever_planted(const kt_clip_pair *pair, uint32_t moving_node) {
    bool ever = false;
    for (size_t s = 0; !ever && s < pair->samples.count; s += KT_LANES) {
        ever = pair->nodes[moving_node].planted[s / KT_LANES];
    }
    return ever;
}

bool kt_planted_fill(const kt_clip_pair *pair, uint32_t moving_node, kt_sample_times times,
                     float value, float *row) {
    const uint8_t *bits = pair->nodes[moving_node].planted;
    const float *own = pair->samples.times;
    bool any = false;
    size_t next = 0; /* the first of `times` at or after the planted sample */
    for (size_t s = kt_sample_times_find(pair->samples, times.times[0]);
         s < pair->samples.count && own[s] <= times.times[times.count - 1]; s++) {
        if (!bits[s / KT_LANES]) {
            s |= KT_LANES - 1;
        } else if (bits[s / KT_LANES] >> s % KT_LANES & 1) {
            while (times.times[next] < own[s]) {
                next++;
            }
            row[next] = row[next - (times.times[next] > own[s])] = value;
            any = true;
        }
    }
    return any;
}
