/* The linear fitter's side of the rounds. Each clip is fitted as it plays alone, and verified in
 * every way that it may be played. */
#include "reduce/world/search.h"

#include <stdlib.h>

#include "base/table.h"
#include "reduce/track/finish.h"

/* One clip, or all that play together, with every pair in which they play. No group needs anything
 * of another. */
typedef struct clip_group {
    kt_clip_search *all; /* the file's clips */
    kt_clip_search **clips;
    size_t clip_count;
    kt_clip_pair **pairs;
    size_t pair_count;
    double work;         /* in nodes times samples */
    kt_window **windows; /* those to fit in the step at hand */
    size_t window_capacity;
} clip_group;

typedef struct search {
    kt_search_context shared;
    kt_playbacks playbacks;
    const kt_clip *originals;
    const kt_clip *results;
    kt_clip_search *clips;
    size_t clip_count;
    clip_group *groups;
    size_t group_count;
} search;

/* ---- Fitting */

static bool start_clip(kt_job *job, void *context, size_t index) {
    const clip_group *group = context;
    return kt_clip_search_start(job, group->clips[index]);
}

static bool fit_window(kt_job *job, void *context, size_t index) {
    const clip_group *group = context;
    return kt_window_fit(job, group->windows[index]);
}

static bool assemble_clip(kt_job *job, void *context, size_t index) {
    const clip_group *group = context;
    kt_clip_search *clip = group->clips[index];
    const bool assembled = kt_clip_search_assemble(job, clip);
    for (kt_part *part = clip->parts; part != clip->parts + clip->part_count; part++) {
        part->changed = part->stale;
        part->stale = false;
        for (size_t w = 0; w < part->window_count; w++) {
            part->windows[w].changed = part->windows[w].stale;
            part->windows[w].stale = false;
        }
    }
    return assembled;
}

/* Fits the stale windows that are pilots of long clips, or those that are not. */
static bool fit_windows(kt_job *job, clip_group *group, bool pilots) {
    size_t count = 0;
    for (size_t c = 0; c < group->clip_count; c++) {
        const kt_clip_search *clip = group->clips[c];
        for (kt_part *part = clip->parts; part != clip->parts + clip->part_count; part++) {
            group->windows = kt_grow(job->arena, (void *)group->windows, &group->window_capacity,
                                     count + part->window_count, sizeof(kt_window *));
            if (!group->windows) {
                return kt_fail_memory(job->error);
            }
            for (size_t w = 0; w < part->window_count; w++) {
                kt_window *window = group->windows[count] = &part->windows[w];
                count += window->stale &&
                         pilots == (window->pilot && !window->fitted && part->window_count > 1);
            }
        }
    }
    return kt_job_run(job, count, fit_window, group);
}

static bool fit(kt_job *job, void *context) {
    clip_group *group = context;
    kt_job leading = kt_job_within(job, job->arena, 0, 0.05);
    kt_job following = kt_job_within(job, job->arena, 0.05, 1);
    kt_job assembling = kt_job_within(job, job->arena, 1, 1);
    return fit_windows(&leading, group, true) && fit_windows(&following, group, false) &&
           kt_job_run(&assembling, group->clip_count, assemble_clip, group);
}

/* The part that may change one of a moving node's tracks, or NULL. */
static kt_part *part_of(const clip_group *group, const kt_moving_node *node, size_t path) {
    const kt_track *track = node->tracks[KT_BEFORE][path];
    if (!kt_plays(track) || track->frozen) {
        return NULL;
    }
    const kt_clip_search *clip = &group->all[node->clips[path]];
    const uint32_t owner = clip->owners[track - clip->clip->tracks];
    return owner == KT_NONE ? NULL : &clip->parts[owner];
}

static bool changed(void *context, const kt_clip_pair *pair, float start, float end) {
    const kt_part *last = NULL;
    for (size_t i = 0; i < (size_t)pair->node_count * KT_NODE_PATHS; i++) {
        const kt_part *part = part_of(context, &pair->nodes[i / KT_NODE_PATHS], i % KT_NODE_PATHS);
        if (part && part != last && kt_part_has_changed(part, start, end)) {
            return true;
        }
        last = part ? part : last;
    }
    return false;
}

/* ---- From a violation to the parts that caused it */

/* A node that is to be held tighter, and a part that moves it. */
typedef struct cause {
    uint32_t node;
    kt_part *part; /* NULL for a node whose parts are yet to be found */
} cause;

typedef struct cause_list {
    kt_arena arena;
    cause *items;
    size_t count;
    size_t capacity;
} cause_list;

static bool add_cause(cause_list *list, cause added) {
    for (size_t i = list->count; i-- > 0;) {
        if (list->items[i].node == added.node && list->items[i].part == added.part) {
            return true;
        }
    }
    list->items =
        kt_grow(&list->arena, list->items, &list->capacity, list->count + 1, sizeof added);
    if (list->items) {
        list->items[list->count++] = added;
    }
    return list->items != NULL;
}

/* Adds the parts that play at and above a node, and the sources of the constraints there. */
static bool add_causes(const clip_group *group, const kt_clip_pair *pair, uint32_t node,
                       cause_list *list) {
    bool added = true;
    for (uint32_t n = kt_clip_pair_find(pair, node); added && n != KT_NONE;
         n = pair->nodes[n].parent) {
        const size_t paths = pair->nodes[n].node == node ? KT_NODE_PATHS : KT_PATH_WEIGHTS;
        for (size_t path = 0; added && path < paths; path++) {
            kt_part *part = part_of(group, &pair->nodes[n], path);
            added = !part || kt_clip_pair_find(part->pair, node) == KT_NONE ||
                    add_cause(list, (cause){node, part});
        }
        if (pair->playback == KT_PLAYBACK_CONSTRAINED &&
            pair->prepared->nodes[pair->nodes[n].node].constrained) {
            added =
                added && add_cause(list, (cause){kt_rig_node(pair, n)->constraint.source, NULL});
        }
    }
    return added;
}

/* A constraint's source has no say in where the point is, so its own points are held tighter. */
static bool constrain_cause(kt_arena *arena, cause own, uint32_t strayed, kt_violation violation) {
    violation.moving_node = kt_clip_pair_find(own.part->pair, own.node);
    if (own.node != strayed) {
        violation.kind = violation.kind == KT_VIOLATION_NLERP ? violation.kind : KT_VIOLATION_POINT;
        violation.point[0] = violation.point[1] = violation.point[2] = 0;
    }
    return kt_part_constrain(arena, own.part, &violation);
}

/* Where no part that caused a violation has anything left to fit, they give up step by step. */
static bool constrain(kt_job *job, void *context, const kt_clip_pair *pair,
                      const kt_violation *violation, bool give_up, bool *again) {
    const uint32_t node = pair->nodes[violation->moving_node].node;
    cause_list list = {.arena = kt_job_scratch(job)};
    bool done = add_cause(&list, (cause){node, NULL});
    bool hopeful = false;
    for (size_t i = 0; done && i < list.count; i++) {
        const cause own = list.items[i];
        done = own.part || add_causes(context, pair, own.node, &list);
        hopeful |= own.part && (own.part->window_count || own.part->stale);
    }
    for (size_t i = 0; done && i < list.count; i++) {
        kt_part *part = list.items[i].part;
        if (part && part->window_count && !give_up) {
            done = constrain_cause(job->arena, list.items[i], node, *violation);
        } else if (part && (part->window_count || (!hopeful && !part->stale &&
                                                   part->given_up != KT_LOSSLESS_UNTOUCHED))) {
            kt_part_give_up(part, part->given_up ? KT_LOSSLESS_UNTOUCHED : KT_LOSSLESS_NOT_HELD);
        }
        *again |= part && part->stale;
    }
    kt_arena_clear(&list.arena);
    return done || kt_fail_memory(job->error);
}

static bool run_rounds(kt_job *job, clip_group *group) {
    group->windows = NULL;
    group->window_capacity = 0;
    return kt_rounds_run(job, group->pairs, group->pair_count,
                         &(kt_round_steps){group, fit, changed, constrain});
}

static bool search_group(kt_job *job, void *context, size_t index) {
    clip_group *group = (clip_group *)context + index;
    kt_job starting = kt_job_within(job, job->arena, 0, 0.02);
    kt_job searching = kt_job_within(job, job->arena, 0.02, 1);
    return kt_job_run(&starting, group->clip_count, start_clip, group) &&
           run_rounds(&searching, group);
}

/* Makes each clip that takes more than its `most_excess` take its lossless form. */
static bool drop_excess(kt_job *job, void *context, size_t index) {
    clip_group *group = (clip_group *)context + index;
    bool any = false;
    for (size_t c = 0; c < group->clip_count; c++) {
        kt_clip_search *clip = group->clips[c];
        any |= clip->parts[0].stale = clip->excess > clip->most_excess;
    }
    return !any || run_rounds(job, group);
}

/* About the bytes of all the results, or of their lossless forms, less what clips share. */
static bool weigh_file(kt_job *job, const search *self, bool lossless, double *cost) {
    kt_arena scratch = kt_job_scratch(job);
    kt_table values = {.arena = &scratch};
    kt_clip all = {0};
    size_t room = 0;
    for (size_t c = 0; c < self->clip_count; c++) {
        room += self->originals[c].track_count;
    }
    all.tracks = kt_alloc(&scratch, room, sizeof *all.tracks);
    for (size_t c = 0; all.tracks && c < self->clip_count; c++) {
        const kt_clip *clip = lossless ? &self->clips[c].lossless : &self->results[c];
        for (size_t t = 0; t < clip->track_count; t++) {
            kt_track *track = &all.tracks[all.track_count];
            *track = clip->tracks[t];
            if (self->shared.settings->dedup && track->stored) {
                const kt_table_key key = {.bytes = track->stored,
                                          .size = (size_t)track->count * track->key_size};
                const uint32_t own = (uint32_t)all.track_count;
                track->sharers = kt_table_number(&values, &key, own) == own ? 0 : UINT32_MAX;
            }
            all.track_count++;
        }
    }
    const bool done = all.tracks && !values.failed
                          ? kt_clip_cost(job, self->shared.settings, &all, cost)
                          : kt_fail_memory(job->error);
    kt_arena_clear(&scratch);
    return done;
}

/* A tolerance never makes a file larger than it is without. If it would, the clips that grew stay
 * lossless, and if that is not enough, as where they repeat each other's tracks, all do. */
static bool search_groups(kt_job *job, const search *self) {
    kt_job searching = kt_job_within(job, job->arena, 0.1, 1);
    kt_job mending = kt_job_within(job, job->arena, 1, 1);
    double costs[2] = {0};
    bool done = kt_job_run(&searching, self->group_count, search_group, self->groups);
    if (!done || !kt_weighs_bytes(self->shared.settings)) {
        return done;
    }
    done = weigh_file(job, self, true, &costs[KT_BEFORE]);
    for (int step = 0; done && step < 2; step++) {
        done = weigh_file(job, self, false, &costs[KT_AFTER]);
        if (costs[KT_AFTER] <= costs[KT_BEFORE]) {
            break;
        }
        for (size_t c = 0; c < self->clip_count; c++) {
            self->clips[c].most_excess = step ? -1 : 0;
        }
        done = done && kt_job_run(&mending, self->group_count, drop_excess, self->groups);
    }
    return done;
}

/* ---- Preparing */

static bool morphs_anything(const kt_clip *clips, size_t clip_count) {
    bool morphs = false;
    for (size_t c = 0; c < clip_count; c++) {
        for (size_t t = 0; t < clips[c].track_count; t++) {
            morphs |= clips[c].tracks[t].path == KT_PATH_WEIGHTS;
        }
    }
    return morphs;
}

/* The playbacks, or the points that the fit will look at. Neither needs the other. */
static bool prepare_half(kt_job *job, void *context, size_t index) {
    search *self = context;
    kt_search_context *shared = &self->shared;
    if (index == 0) {
        const kt_measure_options options = {.tolerance = shared->settings->tolerance,
                                            .planted = shared->settings->planted,
                                            .detail = shared->settings->detail,
                                            .limited = true,
                                            .slerp_only = shared->settings->slerp_only};
        return kt_playbacks_build(job, &shared->prepared, self->originals, self->results,
                                  self->clip_count, &options, &self->playbacks);
    }
    return (!morphs_anything(self->originals, self->clip_count) ||
            kt_morph_terms_build(job, &shared->prepared, &shared->morph_terms)) &&
           (KT_DISPATCH(kt_hulls_build)(job->arena, &shared->prepared, &shared->hulls) ||
            kt_fail_memory(job->error));
}

/* A clip that cannot be measured in some way in which it may be played is not searched. */
static void list_parts(const search *self, kt_part *parts) {
    size_t count = 0;
    for (size_t i = 0; i < self->playbacks.count; i++) {
        const kt_clip_pair *pair = &self->playbacks.pairs[i];
        kt_clip_search *clip = pair->clip == KT_NONE ? NULL : &self->clips[pair->clip];
        if (clip && pair->playback == KT_PLAYBACK_PLAIN) {
            clip->parts = clip->part_count++ ? clip->parts : parts + count;
            parts[count++] =
                (kt_part){.shared = &self->shared,
                          .pair = pair,
                          .given_up = pair->too_large ? KT_LOSSLESS_TOO_LARGE : KT_SEARCHED};
        } else if (pair->too_large) {
            for (size_t p = clip ? count - clip->part_count : 0; p < count; p++) {
                parts[p].given_up = KT_LOSSLESS_TOO_LARGE;
            }
        }
    }
}

static int compare_work(const void *left, const void *right) {
    const clip_group *a = left;
    const clip_group *b = right;
    return (a->work < b->work) - (a->work > b->work);
}

static void mark_together(const kt_clip_pair *pair, bool *together) {
    for (size_t i = 0; pair->clip == KT_NONE && i < (size_t)pair->node_count * KT_NODE_PATHS; i++) {
        const kt_moving_node *node = &pair->nodes[i / KT_NODE_PATHS];
        if (kt_plays(node->tracks[KT_BEFORE][i % KT_NODE_PATHS])) {
            together[node->clips[i % KT_NODE_PATHS]] = true;
        }
    }
}

/* Lists the clips that play together as one group, or each of the others as its own. `next` has
 * room for their members. */
static void list_groups(search *self, const bool *together, bool wanted, clip_group *next) {
    clip_group *group = NULL;
    for (size_t p = 0; p < self->playbacks.count; p++) {
        kt_clip_pair *pair = &self->playbacks.pairs[p];
        if (wanted != (pair->clip == KT_NONE || together[pair->clip])) {
            continue;
        }
        const bool opens = pair->clip != KT_NONE && self->clips[pair->clip].parts->pair == pair;
        if (!group || (opens && !wanted)) {
            group = &self->groups[self->group_count++];
            *group = *next;
        }
        if (opens) {
            *next->clips++ = &self->clips[pair->clip];
            group->clip_count++;
        }
        *next->pairs++ = pair;
        group->pair_count++;
        group->work += (double)pair->node_count * (double)pair->samples.count;
    }
}

/* The largest come first, so that no thread is left alone with one at the end. */
static bool make_groups(kt_arena *arena, search *self) {
    const size_t pair_count = self->playbacks.count;
    kt_part *parts = kt_alloc(arena, pair_count, sizeof *parts);
    bool *together = kt_alloc_zeroed(arena, self->clip_count, sizeof *together);
    clip_group next = {.all = self->clips,
                       .clips = kt_alloc(arena, self->clip_count, sizeof(kt_clip_search *)),
                       .pairs = kt_alloc(arena, pair_count, sizeof(kt_clip_pair *))};
    self->groups = kt_alloc(arena, self->clip_count + 1, sizeof *self->groups);
    if (!parts || !together || !next.clips || !next.pairs || !self->groups) {
        return false;
    }
    list_parts(self, parts);
    for (size_t p = 0; p < pair_count; p++) {
        mark_together(&self->playbacks.pairs[p], together);
    }
    list_groups(self, together, true, &next);
    list_groups(self, together, false, &next);
    qsort(self->groups, self->group_count, sizeof *self->groups, compare_work);
    return true;
}

static bool report(kt_job *job, const search *self, kt_measurement *measurements) {
    bool done =
        kt_playbacks_gather(job, &self->playbacks, self->originals, self->clip_count, measurements);
    for (size_t c = 0; done && c < self->clip_count; c++) {
        measurements[c].lossless_note = kt_clip_search_explain(job, &self->clips[c]);
    }
    return done;
}

bool kt_search(kt_job *job, const kt_rig *rig, const kt_clip *clips, size_t clip_count,
               const kt_reduce_settings *settings, kt_clip *results, kt_measurement *measurements) {
    kt_arena scratch = kt_job_scratch(job);
    kt_job preparing = kt_job_within(job, &scratch, 0, 0);
    kt_job pairing = kt_job_within(job, &scratch, 0, 0.1);
    kt_job searching = kt_job_within(job, &scratch, 0, 1);
    search self = {.shared = {.settings = settings},
                   .originals = clips,
                   .results = results,
                   .clips = kt_alloc(&scratch, clip_count, sizeof(kt_clip_search)),
                   .clip_count = clip_count};
    if (!self.clips) {
        return kt_fail_memory(job->error);
    }
    for (size_t c = 0; c < clip_count; c++) {
        self.clips[c] = (kt_clip_search){
            .clip = &clips[c], .result = &results[c], .arena = kt_job_scratch(job)};
    }
    const bool done = kt_rig_prepare(&preparing, rig, &self.shared.prepared) &&
                      kt_job_run(&pairing, 2, prepare_half, &self) &&
                      (make_groups(&scratch, &self) || kt_fail_memory(job->error)) &&
                      search_groups(&searching, &self) && report(job, &self, measurements);
    for (size_t c = 0; c < clip_count; c++) {
        kt_arena_adopt(job->arena, &self.clips[c].arena);
    }
    kt_arena_clear(&scratch);
    return done;
}
