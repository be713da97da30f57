#include "anim/cast.h"

#include <stdlib.h>

#include "anim/arc.h"
#include "anim/matrix.h"
#include "anim/measure.h"

#define FREE_WORK 1e8
#define WORK_PER_KEY 1000.0
/* Setting an actor up costs about as much as posing it this many times. */
#define LEAST_INSTANTS 128.0

double kt_cast_budget(const kt_clip *clips, size_t count) {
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

typedef struct part {
    const kt_track *track;
    int version;
} part;

/* What building a cast starts from. */
typedef struct script {
    part *parts;
    uint32_t *ranks; /* of the parts' nodes, sorted */
    size_t count;
} script;

static int compare_numbers(const void *a, const void *b) {
    const uint32_t x = *(const uint32_t *)a;
    const uint32_t y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

static bool read_script(kt_arena *arena, kt_arena *scratch, const kt_clip *const *clips,
                        kt_cast *cast, script *self) {
    const size_t most = clips[KT_BEFORE]->track_count + clips[KT_AFTER]->track_count;
    kt_instants *runs = kt_alloc(scratch, most, sizeof *runs);
    *self = (script){kt_alloc(scratch, most, sizeof(part)),
                     kt_alloc(scratch, most, sizeof(uint32_t)), 0};
    if (!runs || !self->parts || !self->ranks) {
        return false;
    }
    size_t run_count = 0;
    for (int version = KT_BEFORE; version <= KT_AFTER; version++) {
        for (size_t t = 0; t < clips[version]->track_count; t++) {
            const kt_track *track = &clips[version]->tracks[t];
            if (track->node >= cast->stage->rig->node_count || track->path == KT_PATH_PROPERTY) {
                continue;
            }
            if (!is_playable(track)) {
                cast->unplayable = true;
                continue;
            }
            if (track->count) {
                runs[run_count++] = (kt_instants){track->times, track->count};
            }
            self->ranks[self->count] = cast->stage->hierarchy.rank[track->node];
            self->parts[self->count++] = (part){track, version};
        }
    }
    qsort(self->ranks, self->count, sizeof *self->ranks, compare_numbers);
    return kt_instants_merge(arena, runs, run_count, &cast->keys);
}

/* Counts the actors and their links, and lists the actors too if there is room for them. */
static size_t visit_actors(const script *self, kt_cast *cast) {
    const kt_stage *stage = cast->stage;
    size_t links = 0;
    cast->actor_count = 0;
    for (uint32_t i = 0, covered = 0; i < self->count; i++) {
        uint32_t rank = self->ranks[i];
        if (rank < covered) {
            continue;
        }
        const uint32_t root = cast->actor_count;
        covered = rank + stage->hierarchy.span[stage->hierarchy.order[rank]];
        for (; rank < covered; rank++, cast->actor_count++) {
            const uint32_t node = stage->hierarchy.order[rank];
            links += stage->first_links[node + 1] - stage->first_links[node];
            if (cast->actors) {
                const uint32_t parent = stage->rig->nodes[node].parent;
                const bool top = cast->actor_count == root;
                cast->actors[cast->actor_count] = (kt_actor){
                    .node = node,
                    .parent =
                        top ? KT_NO_ACTOR : root + stage->hierarchy.rank[parent] - self->ranks[i]};
            }
        }
    }
    return links;
}

static bool add_surface(kt_arena *arena, kt_cast *cast, const kt_surface *surface) {
    const kt_body *body = &cast->stage->bodies[kt_body_index(surface)];
    uint32_t *actors = kt_alloc(arena, body->slot_count, sizeof *actors);
    for (uint32_t slot = 0; actors && slot < body->slot_count; slot++) {
        actors[slot] = kt_cast_find(cast, surface->joints[body->slot_joints[slot]]);
    }
    cast->surfaces[cast->surface_count++] =
        (kt_cast_surface){surface, &cast->stage->rig->meshes[surface->mesh], body, actors,
                          kt_cast_find(cast, surface->node)};
    return actors != NULL;
}

static bool find_surfaces(kt_arena *arena, kt_arena *scratch, size_t link_count, kt_cast *cast) {
    const kt_stage *stage = cast->stage;
    uint32_t *linked = kt_alloc(scratch, link_count, sizeof *linked);
    if (!linked) {
        return false;
    }
    size_t count = 0;
    for (const kt_actor *actor = cast->actors; actor != cast->actors + cast->actor_count; actor++) {
        for (size_t l = stage->first_links[actor->node]; l < stage->first_links[actor->node + 1];
             l++) {
            linked[count++] = stage->links[l].surface;
        }
    }
    qsort(linked, count, sizeof *linked, compare_numbers);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        if (!distinct || linked[i] != linked[distinct - 1]) {
            linked[distinct++] = linked[i];
        }
    }
    cast->surfaces = kt_alloc(arena, distinct, sizeof *cast->surfaces);
    bool found = cast->surfaces != NULL;
    for (size_t i = 0; found && i < distinct; i++) {
        found = add_surface(arena, cast, &stage->rig->surfaces[linked[i]]);
    }
    return found;
}

static double count_animated(const script *self) {
    size_t count = 0;
    for (size_t i = 0; i < self->count; i++) {
        count += !i || self->ranks[i] != self->ranks[i - 1];
    }
    return (double)count;
}

static bool build(kt_arena *arena, kt_arena *scratch, const kt_clip *const *clips, double *budget,
                  kt_cast *cast) {
    script self;
    if (*budget < 0) {
        cast->too_large = true;
        return true;
    }
    if (!read_script(arena, scratch, clips, cast, &self)) {
        return false;
    }
    const size_t link_count = visit_actors(&self, cast);
    /* Keys too close to be cut apart are still fitted one by one, and a node with tracks is both
     * fitted and posed. */
    const double instants = fmax((double)kt_instants_count_cut(cast->keys, KT_MEASURE_PARTS),
                                 (double)cast->keys.count * KT_MEASURE_PARTS);
    const double nodes = cast->actor_count + (double)link_count + count_animated(&self);
    const double work = nodes * (instants + LEAST_INSTANTS);
    if (work > *budget) {
        *budget -= nodes * LEAST_INSTANTS;
        *cast = (kt_cast){.stage = cast->stage, .too_large = true};
        return true;
    }
    *budget -= work;
    cast->actors = kt_alloc(arena, cast->actor_count, sizeof *cast->actors);
    if (!cast->actors) {
        return false;
    }
    visit_actors(&self, cast);
    for (const part *p = self.parts; p != self.parts + self.count; p++) {
        cast->actors[kt_cast_find(cast, p->track->node)].tracks[p->version][p->track->path] =
            p->track;
    }
    return find_surfaces(arena, scratch, link_count, cast);
}

bool kt_cast_build(kt_arena *arena, const kt_stage *stage, const kt_clip *before,
                   const kt_clip *after, double *budget, kt_cast *cast) {
    const kt_clip *const clips[] = {before, after};
    kt_arena scratch = kt_arena_make(&arena->allocator);
    *cast = (kt_cast){.stage = stage};
    const bool built = build(arena, &scratch, clips, budget, cast);
    kt_arena_clear(&scratch);
    return built;
}

uint32_t kt_cast_find(const kt_cast *cast, uint32_t node) {
    const uint32_t *ranks = cast->stage->hierarchy.rank;
    uint32_t low = 0;
    for (uint32_t high = cast->actor_count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (ranks[cast->actors[middle].node] < ranks[node]) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low < cast->actor_count && cast->actors[low].node == node ? low : KT_NO_ACTOR;
}

kt_matrix kt_cast_anchor(const kt_cast *cast, uint32_t actor) {
    const uint32_t parent = kt_actor_node(cast, actor)->parent;
    return parent == KT_NO_NODE ? KT_IDENTITY : cast->stage->hierarchy.rest[parent];
}

double kt_actor_tolerance(const kt_cast *cast, uint32_t actor, double tolerance) {
    const kt_node *node = kt_actor_node(cast, actor);
    const double own = node->tolerance < 0 ? tolerance : node->tolerance;
    return node->kind == KT_NODE_EXPRESSION ? fmin(own, KT_WEIGHT_TOLERANCE) : own;
}
