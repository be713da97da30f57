/* Finding which clips play together, which scale tracks hide a node, and which parts of a rig move
 * independently of each other. */
#include "measure/playbacks.h"

#include "base/list.h"
#include "base/table.h"
#include "measure/pose.h"

/* In nodes times samples. More admits odder files, and lets a small one take longer. */
#define FREE_WORK 1e8
#define WORK_PER_KEY 1000.0
/* Parts are split off if posing them all at each other's key times is this many times the work,
 * and enough to matter. Split parts no longer share timelines. */
#define SPLIT_GAIN 16.0
#define SPLIT_WORK 1e5
/* Without a tolerance, rest is judged as under this share of the size. */
#define USUAL_SHARE 0.001

/* A node with so many animated children is a carrier, which stays lossless so that they can be
 * split. It and those above it are posed again with each part, which limits their number. */
enum { CARRIED_PARTS = 16, MOST_SHARED = 64 };

typedef struct builder {
    kt_arena *arena;
    const kt_prepared_rig *prepared;
    const kt_clip *before;
    const kt_clip *after;
    const kt_measure_options *options;
    double budget;
    KT_LIST(kt_clip_pair) made;
} builder;

static double budget_of(const kt_clip *clips, size_t count) {
    double keys = 0;
    for (size_t c = 0; c < count; c++) {
        for (size_t t = 0; t < clips[c].track_count; t++) {
            keys += clips[c].tracks[t].count / (clips[c].tracks[t].sharers + 1.0);
        }
    }
    return FREE_WORK + WORK_PER_KEY * keys;
}

/* ---- Hidden parts */

/* The least and the most that a node's scale track makes of any axis, over its shown scale. */
static void scale_range(const kt_clip_pair *pair, uint32_t n, float *least, float *most) {
    /* A search starts from the lossless form, which is often far shorter. */
    const kt_track *track =
        pair->nodes[n].tracks[pair->options.limited ? KT_AFTER : KT_BEFORE][KT_PATH_SCALE];
    const float *shown = kt_shown_scale(kt_rig_node(pair, n));
    *least = *most = 1;
    float lows[3];
    float highs[3];
    if (!kt_plays(track)) {
        return;
    }
    kt_track_magnitudes(track, lows, highs);
    for (size_t c = 0; c < 3; c++) {
        if (shown[c] != 0) {
            *least = fminf(*least, lows[c] / fabsf(shown[c]));
            *most = fmaxf(*most, highs[c] / fabsf(shown[c]));
        }
    }
}

/* Whether a node's scale leaves its rest value far, while its parent's keeps their product near
 * what it is at rest. */
static bool cancels_parent(const kt_clip_pair *pair, uint32_t n) {
    const uint32_t parent = pair->nodes[n].parent;
    const kt_track *own = pair->nodes[n].tracks[KT_BEFORE][KT_PATH_SCALE];
    const kt_track *above = pair->nodes[parent].tracks[KT_BEFORE][KT_PATH_SCALE];
    bool leaves = false;
    for (size_t key = 0; kt_plays(own) && kt_plays(above) && key < own->count; key++) {
        float outer[3];
        kt_track_sample(above, own->times[key], outer);
        for (size_t c = 0; c < 3; c++) {
            const float ratio = kt_key_value(own, key)[c] / kt_rig_node(pair, n)->scale[c];
            const float product = ratio * outer[c] / kt_rig_node(pair, parent)->scale[c];
            if (!(product > 0.5F && product < 2)) {
                return false;
            }
            leaves |= ratio < 0.25F || ratio > 4;
        }
    }
    return leaves;
}

/* A node that shrinks while its parent or child grows as much hides nothing. */
static void mark_hiding(kt_arena *scratch, kt_clip_pair *pair) {
    float *least = kt_alloc(scratch, pair->node_count, sizeof *least);
    for (uint32_t n = 0; n < pair->node_count; n++) {
        const uint32_t parent = pair->nodes[n].parent;
        float most = 1;
        scale_range(pair, n, &least[n], &most);
        pair->nodes[n].hides = least[n] < KT_HIDDEN_SHARE;
        if (parent != KT_NONE && least[parent] * most > 0.5F) {
            pair->nodes[parent].hides = false;
        }
        if (parent != KT_NONE && (pair->nodes[n].hides || pair->nodes[parent].hides) &&
            cancels_parent(pair, n)) {
            pair->nodes[n].hides = pair->nodes[parent].hides = false;
        }
    }
}

static void raise_scales(const kt_clip_pair *shown, kt_clip_pair *plain) {
    for (size_t i = 0; i < 3 * (size_t)shown->node_count; i++) {
        float *scale = &plain->nodes[i / 3].scales[i % 3];
        *scale = fmaxf(*scale, shown->nodes[i / 3].scales[i % 3]);
    }
}

/* ---- The list */

/* Whether the pair shows anything that those of its clips, played plainly and alone, do not. */
static bool is_needed(const kt_clip_pair *pair) {
    bool several = false;
    bool constrained = false;
    uint32_t clip = KT_NONE;
    for (const kt_moving_node *own = pair->nodes; own != pair->nodes + pair->node_count; own++) {
        constrained |= pair->prepared->nodes[own->node].constrained;
        for (int path = 0; path < KT_NODE_PATHS; path++) {
            if (kt_plays(own->tracks[KT_BEFORE][path])) {
                several |= clip != KT_NONE && clip != own->clips[path];
                clip = own->clips[path];
            }
        }
    }
    return (several || pair->clip != KT_NONE) &&
           (pair->playback != KT_PLAYBACK_CONSTRAINED || (constrained && pair->keys.count));
}

static void add_pair(builder *self, kt_clip_pair pair) {
    if (pair.too_large || is_needed(&pair)) {
        kt_clip_pair_charge(&pair, &self->budget);
        kt_push(self->arena, &self->made, pair);
    }
}

/* Adds a pair again without its hiding tracks, if it has any. */
static void add_shown(builder *self, size_t plain) {
    kt_clip_pair pair = self->made.items[plain];
    for (uint32_t n = 0; n < pair.node_count; n++) {
        if (pair.nodes[n].hides && pair.playback != KT_PLAYBACK_SHOWN) {
            pair.playback = KT_PLAYBACK_SHOWN;
            pair.plain = plain;
            pair.nodes = kt_copy(self->arena, pair.nodes, pair.node_count, sizeof *pair.nodes);
        }
        if (pair.nodes[n].hides) {
            pair.nodes[n].tracks[KT_BEFORE][KT_PATH_SCALE] = NULL;
            pair.nodes[n].tracks[KT_AFTER][KT_PATH_SCALE] = NULL;
        }
    }
    if (pair.playback == KT_PLAYBACK_SHOWN) {
        add_pair(self, pair);
    }
}

/* ---- Independent parts */

static uint32_t most_keys(const kt_moving_node *node) {
    uint32_t most = 0;
    for (int i = 0; i < 2 * KT_NODE_PATHS; i++) {
        const kt_track *track = node->tracks[i % 2][i / 2];
        most = track && track->count > most ? track->count : most;
    }
    return most;
}

static bool has_own_times(const kt_clip_pair *pair) {
    double keys = 0;
    double longest = 0;
    double animated = 0;
    for (uint32_t n = 0; n < pair->node_count; n++) {
        const double count = most_keys(&pair->nodes[n]);
        keys += count;
        longest = fmax(longest, count);
        animated += count > 0;
    }
    const double times = (double)pair->keys.count;
    return times > 2 * longest && animated * times > fmax(SPLIT_GAIN * keys, SPLIT_WORK);
}

/* By moving node, for a union-find. */
typedef struct part_link {
    uint32_t leader;
    uint32_t animated_children;
    bool animated; /* it is, or a node below it */
    bool tied;     /* a surface or a constraint ties it, or a node above it, to another node */
} part_link;

static uint32_t leader_of(part_link *links, uint32_t n) {
    while (links[n].leader != n) {
        n = links[n].leader = links[links[n].leader].leader;
    }
    return n;
}

static void tie(part_link *links, uint32_t a, uint32_t b) {
    if (a != KT_NONE && b != KT_NONE && a != b) {
        links[a].tied = links[b].tied = true;
        const uint32_t leader = leader_of(links, a);
        links[leader_of(links, b)].leader = leader;
    }
}

static void tie_surfaces_and_constraints(const kt_clip_pair *pair, part_link *links) {
    for (size_t s = 0; s < pair->surface_count; s++) {
        const kt_moving_surface *surface = &pair->surfaces[s];
        uint32_t first = surface->mesh->morph_count ? surface->weights_node : KT_NONE;
        for (uint32_t slot = 0; slot < surface->tree->slot_count; slot++) {
            first = first == KT_NONE ? surface->nodes[slot] : first;
            tie(links, first, surface->nodes[slot]);
        }
    }
    for (uint32_t n = 0; n < pair->node_count; n++) {
        const kt_constraint *constraint = &kt_rig_node(pair, n)->constraint;
        if (constraint->kind) {
            tie(links, n, kt_clip_pair_find(pair, constraint->source));
        }
    }
}

/* Marks the carriers and the nodes above them as shared, unless they are too many. */
static void find_carriers(kt_clip_pair *pair, part_link *links) {
    kt_moving_node *nodes = pair->nodes;
    uint32_t count = 0;
    for (uint32_t n = 0; n < pair->node_count; n++) {
        links[n].tied |= nodes[n].parent != KT_NONE && links[nodes[n].parent].tied;
    }
    for (uint32_t n = pair->node_count; n-- > 0;) {
        nodes[n].shared |= links[n].animated_children >= CARRIED_PARTS && !links[n].tied;
        links[n].animated |= most_keys(&nodes[n]) > 0;
        count += nodes[n].shared;
        if (nodes[n].parent != KT_NONE) {
            nodes[nodes[n].parent].shared |= nodes[n].shared;
            links[nodes[n].parent].animated |= links[n].animated;
            links[nodes[n].parent].animated_children += links[n].animated;
        }
    }
    for (uint32_t n = 0; count > MOST_SHARED && n < pair->node_count; n++) {
        nodes[n].shared = false;
    }
}

/* Sets each entry to a node's part, in the upper half, and the node. The shared nodes are part
 * 0. */
static void find_parts(kt_arena *scratch, kt_clip_pair *pair, uint64_t *entries) {
    part_link *links = kt_alloc(scratch, pair->node_count, sizeof *links);
    for (uint32_t n = 0; n < pair->node_count; n++) {
        links[n] = (part_link){.leader = n};
    }
    tie_surfaces_and_constraints(pair, links);
    if (has_own_times(pair)) {
        find_carriers(pair, links);
    }
    for (uint32_t n = 0; n < pair->node_count; n++) {
        const uint32_t parent = pair->nodes[n].parent;
        tie(links, parent == KT_NONE || pair->nodes[parent].shared ? n : parent, n);
    }
    for (uint32_t n = 0; n < pair->node_count; n++) {
        entries[n] = (pair->nodes[n].shared ? 0 : (leader_of(links, n) + 1ULL) << 32) | n;
    }
    kt_sort_by_word(entries, pair->node_count, sizeof *entries);
}

static void add_parts(builder *self, kt_arena *scratch, kt_clip_pair *whole) {
    uint64_t *entries = kt_alloc(scratch, whole->node_count, sizeof *entries);
    uint32_t *members = kt_alloc(scratch, whole->node_count, sizeof *members);
    find_parts(scratch, whole, entries);
    uint32_t shared = 0;
    for (uint32_t first = 0, end = 0; first < whole->node_count; first = end) {
        const uint64_t part = entries[first] >> 32;
        uint32_t count = 0;
        uint32_t s = 0;
        for (; end < whole->node_count && entries[end] >> 32 == part; end++) {
            while (s < shared && (uint32_t)entries[s] < (uint32_t)entries[end]) {
                members[count++] = (uint32_t)entries[s++];
            }
            members[count++] = (uint32_t)entries[end];
        }
        shared = part ? shared : end;
        add_pair(self, kt_clip_pair_select(self->arena, whole, members, count, !part));
    }
}

/* ---- Clips alone and together */

static void add_playback(builder *self, kt_clip_pair pair, const uint32_t *chosen, size_t count) {
    kt_arena *scratch = kt_scratch(self->arena);
    kt_clip_pair_build(self->arena, self->before, self->after, chosen, count, &self->budget, &pair);
    if (pair.playback == KT_PLAYBACK_PLAIN) {
        mark_hiding(scratch, &pair);
    }
    if (!pair.too_large && (count > 1 || has_own_times(&pair))) {
        add_parts(self, scratch, &pair);
    } else {
        add_pair(self, pair);
    }
    kt_scratch_free(scratch);
}

/* Clips that play together are held to the loosest of their tolerances. */
static void set_tolerance(const builder *self, kt_clip_pair *pair) {
    const double *owns = self->prepared->rig->clip_tolerances;
    const double *spent = self->prepared->rig->clip_spent;
    if (!owns) {
        pair->tolerance = self->options->tolerance;
        return;
    }
    pair->lossless = true;
    for (size_t i = 0; i < (size_t)pair->node_count * KT_NODE_PATHS; i++) {
        const kt_moving_node *node = &pair->nodes[i / KT_NODE_PATHS];
        if (pair->clip != KT_NONE || kt_plays(node->tracks[KT_BEFORE][i % KT_NODE_PATHS])) {
            const uint32_t clip =
                pair->clip != KT_NONE ? pair->clip : node->clips[i % KT_NODE_PATHS];
            const double own = owns[clip];
            pair->spent = fmax(pair->spent, spent ? spent[clip] : 0);
            pair->tolerance = fmax(pair->tolerance, own < 0 ? self->options->tolerance : own);
            pair->lossless &= own == 0;
        }
    }
}

static void set_rest_radii(const kt_clip_pair *pair) {
    for (uint32_t n = 0; n < pair->node_count; n++) {
        const double own = kt_tolerance_at(pair, n);
        /* What rests in the source may since have been moved by `spent`, at either of two times. */
        const double whole = own > 0 ? own + pair->spent : USUAL_SHARE * pair->prepared->rig->size;
        pair->nodes[n].rest_radius = (float)(whole / 2 + 2 * pair->spent);
    }
}

static void add_clips(builder *self, const uint32_t *chosen, size_t count) {
    const size_t first = self->made.count;
    kt_clip_pair pair = {.prepared = self->prepared,
                         .options = *self->options,
                         .clip = count == 1 ? *chosen : KT_NONE};
    add_playback(self, pair, chosen, count);
    for (size_t i = first, end = self->made.count; i < end; i++) {
        add_shown(self, i);
    }
    if (self->prepared->has_constraints) {
        pair.playback = KT_PLAYBACK_CONSTRAINED;
        add_playback(self, pair, chosen, count);
    }
}

/* Adds the clips that share no channel with any other, as Blender exports one for each object. */
static void add_together(builder *self, kt_arena *scratch, size_t clip_count) {
    const uint32_t node_count = self->prepared->rig->node_count;
    uint32_t *users = kt_alloc_zeroed(scratch, node_count, KT_NODE_PATHS * sizeof *users);
    bool *shares = kt_alloc_zeroed(scratch, clip_count, sizeof *shares);
    uint32_t *chosen = kt_alloc(scratch, clip_count, sizeof *chosen);
    for (uint32_t c = 0; c < clip_count; c++) {
        for (size_t t = 0; t < self->before[c].track_count; t++) {
            const kt_track *track = &self->before[c].tracks[t];
            if (track->count && track->node < node_count && track->path != KT_PATH_PROPERTY) {
                uint32_t *user = &users[(size_t)track->node * KT_NODE_PATHS + track->path];
                if (*user && *user != c + 1) {
                    shares[c] = shares[*user - 1] = true;
                }
                *user = c + 1;
            }
        }
    }
    size_t count = 0;
    for (uint32_t c = 0; c < clip_count; c++) {
        chosen[count] = c;
        count += !shares[c];
    }
    if (count > 1) {
        add_clips(self, chosen, count);
    }
}

static void find_planted(kt_job *job, void *chunks, size_t index) {
    KT_DISPATCH(kt_planted_find)(job->arena, (kt_chunk *)chunks + index, NULL);
}

void kt_playbacks_build(kt_job *job, const kt_prepared_rig *prepared, const kt_clip *before,
                        const kt_clip *after, size_t clip_count, const kt_measure_options *options,
                        kt_playbacks *playbacks) {
    builder self = {.arena = job->arena,
                    .prepared = prepared,
                    .before = before,
                    .after = after,
                    .options = options,
                    .budget = fmax(budget_of(before, clip_count), budget_of(after, clip_count))};
    for (uint32_t c = 0; c < clip_count; c++) {
        add_clips(&self, &c, 1);
    }
    add_together(&self, job->arena, clip_count);
    kt_clip_pair *pairs = self.made.items;
    *playbacks = (kt_playbacks){.pairs = pairs, .count = self.made.count};
    assert(pairs || !playbacks->count);
    for (size_t i = 0; i < playbacks->count; i++) {
        set_tolerance(&self, &pairs[i]);
        set_rest_radii(&pairs[i]);
    }
    kt_job scaling = kt_job_within(job, job->arena, 0, 0.25);
    kt_job planting = kt_job_within(job, job->arena, 0.25, 1);
    kt_measure_scales(&scaling, pairs, playbacks->count);
    for (size_t i = 0; i < playbacks->count; i++) {
        if (pairs[i].playback == KT_PLAYBACK_SHOWN) {
            raise_scales(&pairs[i], &pairs[pairs[i].plain]);
        }
    }
    playbacks->chunks =
        kt_chunks_make(job->arena, pairs, playbacks->count,
                       options->parts ? options->parts : KT_MEASURE_PARTS, &playbacks->chunk_count);
    kt_job_each(&planting, playbacks->chunk_count, find_planted, playbacks->chunks);
}
