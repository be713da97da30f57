/* Pairing items by name, and nodes also by the shape of the hierarchy and the rest pose. */
#include "anim/match.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "base/list.h"

static kt_pairing start_pairing(kt_arena *arena, size_t first_count, size_t second_count) {
    uint32_t *partners = kt_alloc(arena, first_count + second_count, sizeof *partners);
    memset(partners, 0xff, (first_count + second_count) * sizeof *partners); /* KT_NO_MATCH */
    return (kt_pairing){{partners, partners + first_count}};
}

static int compare_keys(const kt_match_item *a, const kt_match_item *b) {
    return a->traits != b->traits ? KT_ORDER(a->traits, b->traits) : strcmp(a->name, b->name);
}

static int compare_candidates(const void *left, const void *right) {
    const kt_match_item *a = left;
    const kt_match_item *b = right;
    const int order = compare_keys(a, b);
    return order ? order : KT_ORDER(a->index, b->index);
}

static bool is_unique(const kt_match_item *list, size_t count, size_t at) {
    return (at == 0 || compare_keys(&list[at - 1], &list[at]) != 0) &&
           (at + 1 == count || compare_keys(&list[at], &list[at + 1]) != 0);
}

/* Those that are alike pair up in the order of their indices, or not at all if `only_unique`. */
static void pair_items(kt_match_item *const lists[2], const size_t counts[2], bool only_unique,
                       uint32_t *const partners[2]) {
    qsort(lists[0], counts[0], sizeof **lists, compare_candidates);
    qsort(lists[1], counts[1], sizeof **lists, compare_candidates);
    for (size_t a = 0, b = 0; a < counts[0] && b < counts[1];) {
        const int order = compare_keys(&lists[0][a], &lists[1][b]);
        if (order == 0 && (!only_unique || (is_unique(lists[0], counts[0], a) &&
                                            is_unique(lists[1], counts[1], b)))) {
            partners[0][lists[0][a].index] = lists[1][b].index;
            partners[1][lists[1][b].index] = lists[0][a].index;
        }
        a += order <= 0;
        b += order >= 0;
    }
}

kt_pairing kt_pair_lists(kt_job *job, kt_describe_fn describe, const void *const lists[2],
                         const size_t counts[2]) {
    kt_match_item *items[2];
    size_t named[2] = {0, 0};
    for (int s = 0; s < 2; s++) {
        items[s] = kt_alloc(job->arena, counts[s], sizeof(kt_match_item));
        for (uint32_t i = 0; i < counts[s]; i++) {
            items[s][named[s]] = describe(job->arena, lists[s], i);
            named[s] += items[s][named[s]].name != NULL;
        }
    }
    const kt_pairing pairing = start_pairing(job->arena, counts[0], counts[1]);
    pair_items(items, named, false, pairing.partners);
    return pairing;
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

typedef struct matcher {
    const kt_file_nodes *files;
    kt_match_item *candidates[2]; /* by file: room for all its nodes */
    uint32_t *const *partners;
    uint32_t *queue; /* matched nodes of the first file, whose children are still to match */
    size_t queued;
} matcher;

/* Rounded, because tools round, and leave out values that are nearly the default. */
static uint64_t hash_rounded(const float *values, int count) {
    uint64_t hash = 0;
    for (int c = 0; c < count; c++) {
        const double rounded = floor((double)values[c] * 4096 + 0.5);
        hash = kt_hash(hash, &rounded, sizeof rounded);
    }
    return hash;
}

static void find_facts(kt_arena *arena, const kt_scene *scene, kt_file_nodes *file) {
    const kt_rig *rig = file->rig = &scene->rig;
    file->facts = kt_alloc_zeroed(arena, rig->node_count, sizeof *file->facts);
    kt_hierarchy_build(arena, rig, &file->hierarchy);
    for (size_t c = 0; c < scene->clip_count; c++) {
        for (size_t t = 0; t < scene->clips[c].track_count; t++) {
            const kt_track *track = &scene->clips[c].tracks[t];
            if (track->node != KT_NO_NODE) {
                kt_node_facts *node = &file->facts[track->node];
                node->placed |= kt_track_places(track);
                node->varies = node->varies || kt_track_varies(track);
            }
        }
    }
    for (uint32_t rank = rig->node_count; rank-- > 0;) {
        const uint32_t n = file->hierarchy.order[rank];
        kt_node_facts *node = &file->facts[n];
        node->name = kt_given_name(rig->nodes[n].name, n);
        node->pose = hash_rounded(file->hierarchy.rest[n].m, 12);
        node->moving += node->varies;
        if (rig->nodes[n].parent != KT_NO_NODE) {
            file->facts[rig->nodes[n].parent].moving += node->moving;
        }
    }
}

/* Splitting clips makes names distinct: node 7 becomes "node7", or "Arm_node7" if it was "Arm". */
static bool is_renamed(const char *old, const char *name, uint32_t node) {
    char ending[24];
    (void)snprintf(ending, sizeof ending, "%snode%u", *old ? "_" : "", node);
    return strncmp(name, old, strlen(old)) == 0 &&
           strncmp(name + strlen(old), ending, strlen(ending)) == 0;
}

static bool same_hierarchy(const kt_file_nodes *a, const kt_file_nodes *b) {
    bool same = a->rig->node_count == b->rig->node_count;
    for (uint32_t n = 0; same && n < a->rig->node_count; n++) {
        const char *first = a->facts[n].name;
        const char *second = b->facts[n].name;
        same = a->rig->nodes[n].parent == b->rig->nodes[n].parent &&
               a->facts[n].pose == b->facts[n].pose &&
               (strcmp(first, second) == 0 || is_renamed(first, second, n) ||
                is_renamed(second, first, n));
    }
    return same;
}

/* The candidates are free. */
static void pair_up(matcher *self, const size_t counts[2], bool only_unique) {
    pair_items(self->candidates, counts, only_unique, self->partners);
    for (size_t i = 0; i < counts[0]; i++) {
        if (self->partners[0][self->candidates[0][i].index] != KT_NO_MATCH) {
            self->queue[self->queued++] = self->candidates[0][i].index;
        }
    }
}

/* Pairs free nodes wherever they are: named ones, or else those that move. Tools add and remove
 * still nodes above these, which changes neither where they rest in the world nor how many move
 * below. */
static void match_anywhere(matcher *self, bool moving, bool only_unique) {
    size_t counts[2] = {0, 0};
    for (int s = 0; s < 2; s++) {
        for (uint32_t n = 0; n < self->files[s].rig->node_count; n++) {
            const kt_node_facts *node = &self->files[s].facts[n];
            if ((moving ? node->varies : *node->name != '\0') &&
                self->partners[s][n] == KT_NO_MATCH) {
                self->candidates[s][counts[s]++] = (kt_match_item){
                    node->name, moving ? kt_hash_word(node->pose, node->moving) : 0, n};
            }
        }
    }
    pair_up(self, counts, only_unique);
}

/* What two siblings must share, besides their name, in one round of matching. */
enum { SAME_REST = 1, SAME_MOTION = 2, SAME_POSE = 4 };

/* The children of KT_NO_NODE are the roots. */
static size_t list_children(const matcher *self, int s, uint32_t parent, int needs) {
    const kt_file_nodes *file = &self->files[s];
    const kt_hierarchy *tree = &file->hierarchy;
    const uint32_t first = parent == KT_NO_NODE ? 0 : tree->rank[parent] + 1;
    const uint32_t end =
        parent == KT_NO_NODE ? file->rig->node_count : first - 1 + tree->span[parent];
    size_t count = 0;
    for (uint32_t rank = first; rank < end; rank += tree->span[tree->order[rank]]) {
        const uint32_t n = tree->order[rank];
        const kt_node *node = &file->rig->nodes[n];
        const kt_node_facts *child = &file->facts[n];
        /* Tools hang meshes on such nodes, which only their rest pose tells apart. */
        const bool anonymous = !*child->name && !child->placed && tree->span[n] == 1;
        if (self->partners[s][n] == KT_NO_MATCH && (!anonymous || (needs & SAME_REST))) {
            const uint64_t rest =
                needs & SAME_REST
                    ? hash_rounded(node->matrix ? node->matrix->m + 9 : node->translation, 3)
                    : 0;
            const uint64_t place = needs & SAME_POSE ? kt_hash_word(rest, child->pose) : rest;
            self->candidates[s][count++] = (kt_match_item){
                child->name, place << 1 | ((needs & SAME_MOTION) && child->moving), n};
        }
    }
    return count;
}

static void match_children(matcher *self, uint32_t first, uint32_t second) {
    static const int rounds[] = {SAME_POSE | SAME_REST | SAME_MOTION, SAME_REST | SAME_MOTION,
                                 SAME_REST, SAME_MOTION, 0};
    for (size_t r = 0; r < sizeof rounds / sizeof *rounds; r++) {
        const size_t counts[] = {list_children(self, 0, first, rounds[r]),
                                 list_children(self, 1, second, rounds[r])};
        pair_up(self, counts, false);
    }
}

/* The parents of partners are partners, if they are free and have the same name, or for want of
 * one the same rest pose. */
static void match_parents(matcher *self, uint32_t node) {
    uint32_t *const *partners = self->partners;
    const uint32_t a = self->files[0].rig->nodes[node].parent;
    const uint32_t b = self->files[1].rig->nodes[partners[0][node]].parent;
    if (a == KT_NO_NODE || b == KT_NO_NODE || partners[0][a] != KT_NO_MATCH ||
        partners[1][b] != KT_NO_MATCH) {
        return;
    }
    const kt_node_facts *first = &self->files[0].facts[a];
    const kt_node_facts *second = &self->files[1].facts[b];
    if (strcmp(first->name, second->name) == 0 && (*first->name || first->pose == second->pose)) {
        partners[0][a] = b;
        partners[1][b] = a;
        self->queue[self->queued++] = a;
    }
}

/* Spreads from the queued pairs, from `done` on: up first, which is surer, and then down. */
static void spread(matcher *self, size_t done) {
    for (size_t i = done; i < self->queued; i++) {
        match_parents(self, self->queue[i]);
    }
    match_children(self, KT_NO_NODE, KT_NO_NODE);
    for (size_t i = done; i < self->queued; i++) {
        match_children(self, self->queue[i], self->partners[0][self->queue[i]]);
    }
}

void kt_match_nodes(kt_job *job, const kt_scene *first, const kt_scene *second,
                    kt_file_nodes files[2], kt_pairing *pairing) {
    kt_arena *arena = job->arena;
    const uint32_t count = first->rig.node_count;
    matcher self = {.files = files,
                    .candidates = {kt_alloc(arena, count, sizeof(kt_match_item)),
                                   kt_alloc(arena, second->rig.node_count, sizeof(kt_match_item))},
                    .partners = pairing->partners,
                    .queue = kt_alloc(arena, count, sizeof *self.queue)};
    find_facts(arena, first, &files[0]);
    find_facts(arena, second, &files[1]);
    *pairing = start_pairing(arena, count, second->rig.node_count);
    if (same_hierarchy(&files[0], &files[1])) {
        for (uint32_t n = 0; n < count; n++) {
            pairing->partners[0][n] = pairing->partners[1][n] = n;
        }
        return;
    }
    match_anywhere(&self, false, true);
    match_anywhere(&self, true, true);
    spread(&self, 0);
    const size_t done = self.queued;
    match_anywhere(&self, false, false);
    spread(&self, done);
}
