#include "compare/align.h"

#include <math.h>
#include <string.h>

#include "anim/math.h"
#include "anim/rig.h"
#include "compare/match.h"

/* ---- How the nodes of a second file answer to those of the first, for a comparison */

typedef struct box {
    float low[3];
    float high[3];
} box;

typedef struct facts {
    bool placed;  /* a track, in either file, moves, turns or scales it */
    bool varies;  /* one of its own tracks does */
    bool draws;   /* a mesh, which has `bounds` in the mesh's space */
    bool skinned; /* that mesh is */
    box bounds;
    uint32_t anchor; /* its nearest ancestor that is placed */
} facts;

typedef struct file_nodes {
    const kt_rig *rig;
    kt_hierarchy hierarchy;
    facts *nodes;
} file_nodes;

typedef struct mapper {
    kt_job *job;
    file_nodes sides[2];
    kt_pairing pairing;
    kt_node_map *map;
    kt_unmatched *unmatched;
    size_t rest_capacity;
    size_t rescaled; /* nodes whose mesh is stored in other coordinates */
} mapper;

static const box empty_box = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

static void grow(box *bounds, const float *low, const float *high) {
    for (int c = 0; c < 3; c++) {
        bounds->low[c] = fminf(bounds->low[c], low[c]);
        bounds->high[c] = fmaxf(bounds->high[c], high[c]);
    }
}

static void note_meshes(file_nodes *self, box *boxes) {
    const kt_rig *rig = self->rig;
    for (uint32_t m = 0; m < rig->mesh_count; m++) {
        boxes[m] = empty_box;
        for (size_t v = 0; v < rig->meshes[m].vertex_count; v++) {
            const float *position = rig->meshes[m].positions + 3 * v;
            grow(&boxes[m], position, position);
        }
    }
    for (size_t s = 0; s < rig->surface_count; s++) {
        const kt_surface *surface = &rig->surfaces[s];
        facts *node = &self->nodes[surface->node];
        node->bounds = node->draws ? node->bounds : empty_box;
        node->draws = true;
        node->skinned |= surface->skinned;
        grow(&node->bounds, boxes[surface->mesh].low, boxes[surface->mesh].high);
    }
}

static bool start_side(kt_arena *arena, const kt_scene *scene, file_nodes *self) {
    self->rig = &scene->rig;
    self->nodes = kt_alloc_zeroed(arena, scene->rig.node_count, sizeof *self->nodes);
    box *boxes = kt_alloc(arena, scene->rig.mesh_count, sizeof *boxes);
    if (!self->nodes || !boxes || !kt_hierarchy_build(arena, self->rig, &self->hierarchy)) {
        return false;
    }
    note_meshes(self, boxes);
    for (size_t c = 0; c < scene->clip_count; c++) {
        for (size_t t = 0; t < scene->clips[c].track_count; t++) {
            const kt_track *track = &scene->clips[c].tracks[t];
            if (track->node != KT_NO_NODE) {
                facts *node = &self->nodes[track->node];
                node->placed |= kt_track_places(track);
                node->varies = node->varies || kt_track_varies(track);
            }
        }
    }
    return true;
}

static void find_anchors(mapper *self, int s) {
    const file_nodes *own = &self->sides[s];
    for (uint32_t i = 0; i < own->rig->node_count; i++) {
        const uint32_t n = own->hierarchy.order[i];
        const uint32_t parent = own->rig->nodes[n].parent;
        const uint32_t partner = self->pairing.partners[s][n];
        own->nodes[n].placed |= partner != KT_NO_MATCH && self->sides[!s].nodes[partner].placed;
        own->nodes[n].anchor =
            parent == KT_NO_NODE || own->nodes[parent].placed ? parent : own->nodes[parent].anchor;
    }
}

static bool add_rest(mapper *self, uint32_t node, kt_path path, const float *value) {
    kt_node_map *map = self->map;
    kt_arena *arena = self->job->arena;
    const uint32_t width = kt_node_width(&self->sides[0].rig->nodes[node], path);
    const float *copy = kt_copy(arena, value, width, sizeof *value);
    kt_track *rests =
        copy ? kt_grow(arena, map->rests, &self->rest_capacity, map->rest_count + 1, sizeof *rests)
             : NULL;
    if (!rests) {
        return kt_fail_memory(self->job->error);
    }
    map->rests = rests;
    rests[map->rest_count++] = kt_float_track(node, path, width, 1, NULL, copy);
    return true;
}

static bool same_matrix(const kt_matrix *a, const kt_matrix *b, float share) {
    float largest = 0;
    float gap = 0;
    for (int e = 0; e < 12; e++) {
        largest = fmaxf(largest, fabsf(a->m[e]));
        gap = fmaxf(gap, fabsf(a->m[e] - b->m[e]));
    }
    return gap <= share * largest;
}

static bool add_rest_place(mapper *self, uint32_t a, uint32_t b) {
    const kt_node *first = &self->sides[0].rig->nodes[a];
    kt_node second = self->sides[1].rig->nodes[b];
    if (second.matrix) {
        if (first->matrix && same_matrix(first->matrix, second.matrix, 0)) {
            return true;
        }
        kt_matrix_decompose(second.matrix, second.translation, second.rotation, second.scale);
    }
    for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
        if ((first->matrix || !kt_same_node_value(first, &second, path)) &&
            !add_rest(self, a, path, kt_node_value(&second, path))) {
            return false;
        }
    }
    return true;
}

static bool same_box(const box *a, const box *b) {
    float extent = 0;
    float gap = 0;
    for (int c = 0; c < 3; c++) {
        extent = fmaxf(extent, a->high[c] - a->low[c]);
        gap = fmaxf(gap, fmaxf(fabsf(a->low[c] - b->low[c]), fabsf(a->high[c] - b->high[c])));
    }
    return gap <= 0.002F * extent; /* what quantizing to 10 bits would move it by */
}

/* A tool that quantizes a mesh undoes that in the transform of its node, if nothing else depends on
 * it. That transform would be wrong for the first file's vertices. */
static bool follows_own_mesh(mapper *self, uint32_t a, uint32_t b) {
    const facts *first = &self->sides[0].nodes[a];
    const facts *second = &self->sides[1].nodes[b];
    if (second->placed || self->sides[1].hierarchy.span[b] > 1 || !first->draws || !second->draws) {
        return false;
    }
    const bool rescaled = !second->skinned && !same_box(&first->bounds, &second->bounds);
    self->rescaled += rescaled;
    return rescaled || second->skinned;
}

/* Either node may be KT_NO_NODE, which stands for the world. */
static bool are_partners(const mapper *self, uint32_t a, uint32_t b) {
    return a == KT_NO_NODE || b == KT_NO_NODE ? a == b : self->pairing.partners[0][a] == b;
}

static bool rest_together(const mapper *self, uint32_t a, uint32_t b) {
    const kt_matrix first = a == KT_NO_NODE ? KT_IDENTITY : self->sides[0].hierarchy.rest[a];
    const kt_matrix second = b == KT_NO_NODE ? KT_IDENTITY : self->sides[1].hierarchy.rest[b];
    return same_matrix(&first, &second, 1e-5F);
}

/* Local transforms compare only in one frame: under the same parent, or one that moves alike. */
static bool map_pair(mapper *self, uint32_t a, uint32_t b) {
    const kt_node *first = &self->sides[0].rig->nodes[a];
    const uint32_t parent = self->sides[1].rig->nodes[b].parent;
    const facts *about = &self->sides[0].nodes[a];
    const bool anchored = are_partners(self, about->anchor, self->sides[1].nodes[b].anchor);
    const bool same_frame = are_partners(self, first->parent, parent) ||
                            (anchored && rest_together(self, first->parent, parent));
    const bool follows_mesh = follows_own_mesh(self, a, b);
    if (!same_frame &&
        !(anchored && !about->placed && (follows_mesh || rest_together(self, a, b)))) {
        self->unmatched->matters = true;
        return kt_job_warn(&self->unmatched->lines,
                           "node \"%s\" has another parent in the second file", first->name);
    }
    self->map->compared[a] = true;
    self->map->placed[b] = self->map->morphed[b] = a;
    return !same_frame || follows_mesh || add_rest_place(self, a, b);
}

/* gltfpack moves each mesh to a new child of its node, and the morph weights go along. */
static bool map_weights(mapper *self, uint32_t b) {
    const kt_node *nodes = self->sides[1].rig->nodes;
    const uint32_t parent = nodes[b].parent;
    uint32_t *a = &self->map->morphed[b];
    if (self->pairing.partners[1][b] == KT_NO_MATCH && nodes[b].weight_count &&
        parent != KT_NO_NODE && !nodes[parent].weight_count) {
        *a = self->map->placed[parent];
    }
    if (*a == KT_NO_MATCH || !nodes[b].weight_count) {
        return true;
    }
    const kt_node *first = &self->sides[0].rig->nodes[*a];
    if (first->weight_count != nodes[b].weight_count) {
        *a = self->map->placed[b];
        return true;
    }
    return kt_same_node_value(first, &nodes[b], KT_PATH_WEIGHTS) ||
           add_rest(self, *a, KT_PATH_WEIGHTS, nodes[b].weights);
}

static bool list_loners(mapper *self, int s) {
    const file_nodes *own = &self->sides[s];
    kt_job *lines = &self->unmatched->lines;
    size_t unnamed = 0;
    for (uint32_t n = 0; n < own->rig->node_count; n++) {
        if (self->pairing.partners[s][n] != KT_NO_MATCH) {
            continue;
        }
        const char *name = own->rig->nodes[n].name;
        const bool holds_weights =
            s == 1 && self->map->morphed[n] != KT_NO_MATCH && !own->nodes[n].placed;
        const bool matters = own->nodes[n].varies && !holds_weights;
        self->unmatched->matters |= matters;
        if (!matters && !*kt_given_name(name, n)) {
            unnamed++;
        } else if (!kt_job_warn(lines, "%snode \"%s\" is only in the %s file",
                                matters ? "animated " : "", name, kt_side_name(s))) {
            return false;
        }
    }
    return !unnamed || kt_job_warn(lines, "%zu unnamed node%s only in the %s file", unnamed,
                                   unnamed == 1 ? " is" : "s are", kt_side_name(s));
}

static bool map_all(mapper *self) {
    const uint32_t count = self->sides[1].rig->node_count;
    find_anchors(self, 0);
    find_anchors(self, 1);
    for (uint32_t b = 0; b < count; b++) {
        const uint32_t a = self->pairing.partners[1][b];
        self->map->placed[b] = self->map->morphed[b] = KT_NO_MATCH;
        if (a != KT_NO_MATCH && !map_pair(self, a, b)) {
            return false;
        }
    }
    for (uint32_t b = 0; b < count; b++) {
        if (!map_weights(self, b)) {
            return false;
        }
    }
    return list_loners(self, 0) && list_loners(self, 1) &&
           (!self->rescaled ||
            kt_job_warn(self->job,
                        "the second file stores %zu mesh%s in other coordinates, so the rest pose "
                        "of the nodes that only draw them is not compared",
                        self->rescaled, self->rescaled == 1 ? "" : "es"));
}

/* Both scenes have all their meshes. The map lies in the job's arena. */
static bool map_nodes(kt_job *job, const kt_scene *first, const kt_scene *second, kt_node_map *map,
                      kt_unmatched *unmatched) {
    kt_arena *arena = job->arena;
    *map = (kt_node_map){.placed = kt_alloc(arena, second->rig.node_count, sizeof *map->placed),
                         .morphed = kt_alloc(arena, second->rig.node_count, sizeof *map->morphed),
                         .compared =
                             kt_alloc_zeroed(arena, first->rig.node_count, sizeof *map->compared)};
    mapper self = {.job = job, .map = map, .unmatched = unmatched};
    if (!map->placed || !map->morphed || !map->compared ||
        !start_side(arena, first, &self.sides[0]) || !start_side(arena, second, &self.sides[1])) {
        return kt_fail_memory(job->error);
    }
    return kt_match_nodes(job, first, second, &self.pairing) && map_all(&self);
}

/* ---- Laying a second file's clips over the first file's nodes, track by track */

enum {
    NODE_PATHS = KT_PATH_WEIGHTS + 1,
    MOST_REST_TRACKS = 2000000 /* every clip repeats them, so small files could ask for many */
};

typedef struct aligner {
    kt_job *job;
    kt_unmatched *unmatched;
    kt_node_map map;
    /* By node and path: the number, from 1, of the track that plays there in the current clip. */
    size_t *slots;
    kt_clip *clip;
    kt_clip *twin;
} aligner;

static kt_track without_keys(const kt_track *track) {
    kt_track empty = kt_float_track(track->node, track->path, track->width, 0, NULL, NULL);
    empty.name = track->name;
    return empty;
}

/* Adds a pair of tracks without keys, and returns its number. */
static size_t add_pair(aligner *self, const kt_track *like) {
    const size_t at = self->clip->track_count;
    self->clip->tracks[at] = self->twin->tracks[at] = without_keys(like);
    return self->clip->track_count = self->twin->track_count = at + 1;
}

static size_t *slot_of(const aligner *self, const kt_track *track) {
    return &self->slots[(size_t)track->node * NODE_PATHS + track->path];
}

static void place(aligner *self, const kt_track *track) {
    size_t *slot = slot_of(self, track);
    *slot = *slot ? *slot : add_pair(self, track);
    self->twin->tracks[*slot - 1] = *track;
}

/* The second file's rest pose goes first, and its tracks over that. */
static void align_node_tracks(aligner *self, const kt_clip *other, const float *start) {
    kt_clip *clip = self->clip;
    for (size_t t = 0; t < clip->track_count; t++) {
        const kt_track *track = &clip->tracks[t];
        const bool poses = track->node != KT_NO_NODE;
        const bool repeated = poses && !self->map.compared[track->node];
        self->twin->tracks[t] = repeated ? *track : without_keys(track);
        if (poses) {
            *slot_of(self, track) = t + 1;
        }
    }
    for (size_t r = 0; r < self->map.rest_count; r++) {
        kt_track rest = self->map.rests[r];
        rest.times = start;
        place(self, &rest);
    }
    for (size_t t = 0; t < other->track_count; t++) {
        kt_track track = other->tracks[t];
        const uint32_t *nodes =
            track.path == KT_PATH_WEIGHTS ? self->map.morphed : self->map.placed;
        if (track.count && track.node != KT_NO_NODE && nodes[track.node] != KT_NO_MATCH) {
            track.node = nodes[track.node];
            place(self, &track);
        }
    }
    for (size_t t = 0; t < clip->track_count; t++) {
        if (clip->tracks[t].node != KT_NO_NODE) {
            *slot_of(self, &clip->tracks[t]) = 0;
        }
    }
}

/* Pairs the tracks that pose no node by what they animate. */
static bool pair_curves(kt_job *job, const kt_clip *const clips[2], kt_pairing *pairing) {
    kt_match_item *lists[2];
    size_t counts[2] = {0, 0};
    for (int s = 0; s < 2; s++) {
        lists[s] = kt_alloc(job->arena, clips[s]->track_count, sizeof(kt_match_item));
        if (!lists[s]) {
            return kt_fail_memory(job->error);
        }
        for (uint32_t t = 0; t < clips[s]->track_count; t++) {
            const kt_track *track = &clips[s]->tracks[t];
            if (track->node == KT_NO_NODE) {
                lists[s][counts[s]++] = (kt_match_item){track->name, track->width, t};
            }
        }
    }
    if (!kt_pairing_start(job, clips[0]->track_count, clips[1]->track_count, pairing)) {
        return false;
    }
    kt_pair_items(lists, counts, false, pairing);
    return true;
}

static bool align_curves(aligner *self, const kt_clip *own, const kt_clip *other) {
    const kt_clip *const clips[] = {own, other};
    kt_pairing pairing;
    if (!pair_curves(self->job, clips, &pairing)) {
        return false;
    }
    for (int s = 0; s < 2; s++) {
        for (size_t t = 0; t < clips[s]->track_count; t++) {
            const kt_track *track = &clips[s]->tracks[t];
            const uint32_t partner = pairing.partners[s][t];
            if (track->node != KT_NO_NODE) {
                continue;
            }
            if (s == 1) {
                self->twin->tracks[partner == KT_NO_MATCH ? add_pair(self, track) - 1 : partner] =
                    *track;
            }
            self->unmatched->matters |= partner == KT_NO_MATCH;
            if (partner == KT_NO_MATCH &&
                !kt_job_warn(&self->unmatched->lines,
                             "channel \"%s\" of clip \"%s\" is only in the %s file", track->name,
                             own->name, kt_side_name(s))) {
                return false;
            }
        }
    }
    return true;
}

static bool align_clip(aligner *self, kt_clip *clip, const kt_clip *other, kt_clip *twin) {
    const kt_clip own = *clip;
    const size_t room = own.track_count + other->track_count + self->map.rest_count;
    kt_track *tracks = kt_alloc(self->job->arena, room, 2 * sizeof *tracks);
    float *range = kt_alloc(self->job->arena, 2, sizeof *range);
    if (!tracks || !range) {
        return kt_fail_memory(self->job->error);
    }
    for (size_t t = 0; t < own.track_count; t++) {
        tracks[t] = own.tracks[t];
    }
    clip->tracks = tracks;
    *twin = (kt_clip){other->name, tracks + room, own.track_count};
    self->clip = clip;
    self->twin = twin;
    kt_clip_range(&own, &range[0], &range[1]);
    align_node_tracks(self, other, &range[0]);
    return align_curves(self, &own, other);
}

/* Clips of one name, or of none, pair up in order. */
static bool pair_clips(kt_job *job, const kt_scene *const scenes[2], kt_pairing *pairing) {
    kt_match_item *lists[2];
    const size_t counts[] = {scenes[0]->clip_count, scenes[1]->clip_count};
    for (int s = 0; s < 2; s++) {
        lists[s] = kt_alloc(job->arena, counts[s], sizeof(kt_match_item));
        if (!lists[s]) {
            return kt_fail_memory(job->error);
        }
        for (uint32_t c = 0; c < counts[s]; c++) {
            lists[s][c] = (kt_match_item){kt_given_name(scenes[s]->clips[c].name, c), 0, c};
        }
    }
    if (!kt_pairing_start(job, counts[0], counts[1], pairing)) {
        return false;
    }
    kt_pair_items(lists, counts, false, pairing);
    return true;
}

/* Lists the chosen clips of one side that have no partner, and unpairs the others. */
static bool choose_clips(kt_rules *rules, const kt_scene *scene, int side, uint32_t *partners,
                         kt_unmatched *unmatched) {
    for (size_t c = 0; c < scene->clip_count; c++) {
        const char *name = scene->clips[c].name;
        if (!kt_rules_choose_clip(rules, name)) {
            partners[c] = KT_NO_MATCH;
        } else if (partners[c] == KT_NO_MATCH) {
            unmatched->matters = true;
            if (!kt_job_warn(&unmatched->lines, "clip \"%s\" is only in the %s file", name,
                             kt_side_name(side))) {
                return false;
            }
        }
    }
    return true;
}

bool kt_align(kt_job *job, kt_rules *rules, kt_scene *first, const kt_scene *second,
              kt_alignment *alignment, kt_unmatched *unmatched) {
    const kt_scene *const scenes[] = {first, second};
    aligner self = {
        .job = job,
        .unmatched = unmatched,
        .slots = kt_alloc_zeroed(job->arena, first->rig.node_count, NODE_PATHS * sizeof(size_t))};
    alignment->twins = kt_alloc_zeroed(job->arena, first->clip_count, sizeof(kt_clip));
    if (!self.slots || !alignment->twins) {
        return kt_fail_memory(job->error);
    }
    kt_pairing pairing;
    if (!pair_clips(job, scenes, &pairing) ||
        !choose_clips(rules, first, 0, pairing.partners[0], unmatched) ||
        !choose_clips(rules, second, 1, pairing.partners[1], unmatched) ||
        !map_nodes(job, first, second, &self.map, unmatched)) {
        return false;
    }
    if ((uint64_t)self.map.rest_count * first->clip_count > MOST_REST_TRACKS) {
        return kt_fail(job->error, KEYTRIM_ERROR_LIMIT,
                       "the rest poses differ in %zu values, too many to compare for %zu clips",
                       self.map.rest_count, first->clip_count);
    }
    alignment->partners = pairing.partners[0];
    for (size_t c = 0; c < first->clip_count; c++) {
        const uint32_t partner = alignment->partners[c];
        if (partner != KT_NO_MATCH &&
            !align_clip(&self, &first->clips[c], &second->clips[partner], &alignment->twins[c])) {
            return false;
        }
    }
    return true;
}
