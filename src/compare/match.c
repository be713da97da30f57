/* Pairing items by name, and nodes also by the shape of the hierarchy and the rest pose. */
#include "compare/match.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"

bool kt_pairing_start(kt_job *job, size_t first_count, size_t second_count, kt_pairing *pairing) {
    uint32_t *partners = kt_alloc(job->arena, first_count + second_count, sizeof *partners);
    if (!partners) {
        return kt_fail_memory(job->error);
    }
    for (size_t i = 0; i < first_count + second_count; i++) {
        partners[i] = KT_NO_MATCH;
    }
    *pairing = (kt_pairing){{partners, partners + first_count}};
    return true;
}

static int compare_keys(const kt_match_item *a, const kt_match_item *b) {
    if (a->traits != b->traits) {
        return a->traits < b->traits ? -1 : 1;
    }
    return strcmp(a->name, b->name);
}

static int compare_candidates(const void *left, const void *right) {
    const kt_match_item *a = left;
    const kt_match_item *b = right;
    const int order = compare_keys(a, b);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static bool is_unique(const kt_match_item *list, size_t count, size_t at) {
    return (at == 0 || compare_keys(&list[at - 1], &list[at]) != 0) &&
           (at + 1 == count || compare_keys(&list[at], &list[at + 1]) != 0);
}

void kt_pair_items(kt_match_item *const lists[2], const size_t counts[2], bool only_unique,
                   const kt_pairing *pairing) {
    if (!counts[0] || !counts[1]) {
        return;
    }
    qsort(lists[0], counts[0], sizeof **lists, compare_candidates);
    qsort(lists[1], counts[1], sizeof **lists, compare_candidates);
    for (size_t a = 0, b = 0; a < counts[0] && b < counts[1];) {
        const int order = compare_keys(&lists[0][a], &lists[1][b]);
        if (order == 0 && (!only_unique || (is_unique(lists[0], counts[0], a) &&
                                            is_unique(lists[1], counts[1], b)))) {
            pairing->partners[0][lists[0][a].index] = lists[1][b].index;
            pairing->partners[1][lists[1][b].index] = lists[0][a].index;
        }
        a += order <= 0;
        b += order >= 0;
    }
}

const char *kt_given_name(const char *name, size_t index) {
    if (name[0] != '#') {
        return name;
    }
    char numbered[24];
    (void)snprintf(numbered, sizeof numbered, "#%zu", index);
    return strcmp(name, numbered) == 0 ? "" : name;
}

/* ---- Nodes, which a tool may have renumbered, pruned or added to */

typedef struct node_links {
    const char *name;     /* empty if it has none */
    uint32_t first_child; /* in the order of their indices */
    uint32_t next_sibling;
    bool placed;     /* by some track */
    bool varies;     /* one of its tracks does */
    uint32_t moving; /* how many nodes of its subtree vary */
    uint64_t pose;   /* a hash of its world transform at rest */
} node_links;

typedef struct side {
    const kt_node *nodes;
    uint32_t count;
    node_links *links; /* one more than the nodes: the last has the roots as its children */
    kt_match_item *candidates;
} side;

typedef struct matcher {
    side sides[2];
    const kt_pairing *pairing;
    uint32_t *queue; /* matched nodes of the first side, whose children are still to match */
    size_t queued;
    bool *seen; /* whether a node has been in the queue */
} matcher;

/* What two nodes must share, besides their name, in one round of matching. */
enum { SAME_REST = 1, SAME_MOTION = 2 };

static void mark_tracks(side *self, const kt_clip *clip) {
    for (size_t t = 0; t < clip->track_count; t++) {
        const kt_track *track = &clip->tracks[t];
        if (track->node == KT_NO_NODE) {
            continue;
        }
        self->links[track->node].placed |= kt_track_places(track);
        self->links[track->node].varies = self->links[track->node].varies || kt_track_varies(track);
    }
}

/* Rounded, because tools round, and leave out values that are nearly the default. */
static uint64_t hash_rounded(const float *values, int count) {
    uint64_t hash = 0;
    for (int c = 0; c < count; c++) {
        const double rounded = floor((double)values[c] * 4096 + 0.5);
        hash = kt_hash(hash, &rounded, sizeof rounded);
    }
    return hash;
}

static bool start_side(kt_arena *arena, const kt_scene *scene, side *self) {
    const uint32_t count = scene->rig.node_count;
    *self = (side){scene->rig.nodes, count, kt_alloc(arena, (size_t)count + 1, sizeof(node_links)),
                   kt_alloc(arena, count, sizeof(kt_match_item))};
    kt_hierarchy hierarchy;
    if (!self->links || !self->candidates || !kt_hierarchy_build(arena, &scene->rig, &hierarchy)) {
        return false;
    }
    for (size_t n = 0; n <= count; n++) {
        const char *name = n < count ? kt_given_name(self->nodes[n].name, n) : "";
        self->links[n] = (node_links){.name = name, .first_child = KT_NO_NODE};
    }
    for (uint32_t n = count; n-- > 0;) {
        const uint32_t parent = self->nodes[n].parent;
        node_links *above = &self->links[parent == KT_NO_NODE ? count : parent];
        self->links[n].next_sibling = above->first_child;
        above->first_child = n;
    }
    for (size_t c = 0; c < scene->clip_count; c++) {
        mark_tracks(self, &scene->clips[c]);
    }
    for (uint32_t rank = count; rank-- > 0;) {
        const uint32_t n = hierarchy.order[rank];
        node_links *node = &self->links[n];
        node->pose = hash_rounded(hierarchy.rest[n].m, 12);
        node->moving += node->varies;
        if (self->nodes[n].parent != KT_NO_NODE) {
            self->links[self->nodes[n].parent].moving += node->moving;
        }
    }
    return true;
}

static bool same_hierarchy(const side *a, const side *b) {
    for (uint32_t n = 0; a->count == b->count && n < a->count; n++) {
        if (a->nodes[n].parent != b->nodes[n].parent || a->links[n].pose != b->links[n].pose ||
            strcmp(a->links[n].name, b->links[n].name) != 0) {
            return false;
        }
    }
    return a->count == b->count;
}

static uint64_t hash_rest(const kt_node *node) {
    return hash_rounded(node->matrix ? node->matrix->m + 9 : node->translation, 3);
}

static void enqueue(matcher *self, uint32_t node) {
    if (self->pairing->partners[0][node] != KT_NO_MATCH && !self->seen[node]) {
        self->seen[node] = true;
        self->queue[self->queued++] = node;
    }
}

static void pair_up(matcher *self, const size_t counts[2], bool only_unique) {
    kt_match_item *const lists[] = {self->sides[0].candidates, self->sides[1].candidates};
    kt_pair_items(lists, counts, only_unique, self->pairing);
    for (size_t i = 0; i < counts[0]; i++) {
        enqueue(self, lists[0][i].index);
    }
}

static void match_named(matcher *self, bool only_unique) {
    size_t counts[2] = {0, 0};
    for (int s = 0; s < 2; s++) {
        const side *own = &self->sides[s];
        for (uint32_t n = 0; n < own->count; n++) {
            if (*own->links[n].name && self->pairing->partners[s][n] == KT_NO_MATCH) {
                own->candidates[counts[s]++] = (kt_match_item){own->links[n].name, 0, n};
            }
        }
    }
    pair_up(self, counts, only_unique);
}

/* Tools add and remove still nodes above the moving ones, which changes neither where those rest
 * in the world nor how many move below them. */
static void match_moving(matcher *self) {
    size_t counts[2] = {0, 0};
    for (int s = 0; s < 2; s++) {
        const side *own = &self->sides[s];
        for (uint32_t n = 0; n < own->count; n++) {
            const node_links *node = &own->links[n];
            if (node->varies && self->pairing->partners[s][n] == KT_NO_MATCH) {
                own->candidates[counts[s]++] =
                    (kt_match_item){node->name, kt_hash_word(node->pose, node->moving), n};
            }
        }
    }
    pair_up(self, counts, true);
}

static size_t list_children(const side *own, const uint32_t *partners, uint32_t parent, int needs) {
    size_t count = 0;
    for (uint32_t n = own->links[parent].first_child; n != KT_NO_NODE;
         n = own->links[n].next_sibling) {
        const node_links *child = &own->links[n];
        /* Tools hang meshes on such nodes, which only their rest pose tells apart. */
        const bool anonymous = !*child->name && !child->placed && child->first_child == KT_NO_NODE;
        if (partners[n] == KT_NO_MATCH && (!anonymous || (needs & SAME_REST))) {
            const uint64_t rest = needs & SAME_REST ? hash_rest(&own->nodes[n]) : 0;
            const uint64_t traits = rest << 1 | ((needs & SAME_MOTION) && child->moving);
            own->candidates[count++] = (kt_match_item){child->name, traits, n};
        }
    }
    return count;
}

static void match_children(matcher *self, uint32_t first, uint32_t second) {
    static const int rounds[] = {SAME_REST | SAME_MOTION, SAME_REST, SAME_MOTION, 0};
    for (size_t r = 0; r < sizeof rounds / sizeof *rounds; r++) {
        const size_t counts[] = {
            list_children(&self->sides[0], self->pairing->partners[0], first, rounds[r]),
            list_children(&self->sides[1], self->pairing->partners[1], second, rounds[r])};
        pair_up(self, counts, false);
    }
}

/* The parents of partners are partners, if they are free and have the same name, or for want of
 * one the same rest pose. */
static void match_parents(matcher *self, uint32_t node) {
    uint32_t *const *partners = self->pairing->partners;
    const uint32_t a = self->sides[0].nodes[node].parent;
    const uint32_t b = self->sides[1].nodes[partners[0][node]].parent;
    if (a == KT_NO_NODE || b == KT_NO_NODE || partners[0][a] != KT_NO_MATCH ||
        partners[1][b] != KT_NO_MATCH) {
        return;
    }
    const node_links *first = &self->sides[0].links[a];
    const node_links *second = &self->sides[1].links[b];
    if (strcmp(first->name, second->name) == 0 && (*first->name || first->pose == second->pose)) {
        partners[0][a] = b;
        partners[1][b] = a;
        enqueue(self, a);
    }
}

/* Spreads from the queued pairs, from `done` on: up first, which is surer, and then down. */
static void spread(matcher *self, size_t done) {
    for (size_t i = done; i < self->queued; i++) {
        match_parents(self, self->queue[i]);
    }
    match_children(self, self->sides[0].count, self->sides[1].count);
    for (size_t i = done; i < self->queued; i++) {
        match_children(self, self->queue[i], self->pairing->partners[0][self->queue[i]]);
    }
}

static void match(matcher *self) {
    if (same_hierarchy(&self->sides[0], &self->sides[1])) {
        for (uint32_t n = 0; n < self->sides[0].count; n++) {
            self->pairing->partners[0][n] = self->pairing->partners[1][n] = n;
        }
        return;
    }
    match_named(self, true);
    match_moving(self);
    spread(self, 0);
    const size_t done = self->queued;
    match_named(self, false);
    spread(self, done);
}

bool kt_match_nodes(kt_job *job, const kt_scene *first, const kt_scene *second,
                    kt_pairing *pairing) {
    const uint32_t count = first->rig.node_count;
    if (!kt_pairing_start(job, count, second->rig.node_count, pairing)) {
        return false;
    }
    kt_arena scratch = kt_job_scratch(job);
    matcher self = {.pairing = pairing,
                    .queue = kt_alloc(&scratch, count, sizeof *self.queue),
                    .seen = kt_alloc_zeroed(&scratch, count, sizeof *self.seen)};
    const bool ready = self.queue && self.seen && start_side(&scratch, first, &self.sides[0]) &&
                       start_side(&scratch, second, &self.sides[1]);
    if (ready) {
        match(&self);
    }
    kt_arena_clear(&scratch);
    return ready || kt_fail_memory(job->error);
}
