/* The linear fitter's side of the rounds. Each clip is fitted as it plays alone, and verified in
 * every way that it may be played. */
#include "reduce/world/search.h"

#include "base/table.h"
#include "reduce/track/finish.h"

/* One clip, or all that play together, with every pair in which they play. No group needs anything
 * of another. */
typedef struct clip_group {
    kt_clip_search *all; /* the file's clips */
    KT_LIST(kt_clip_search *) clips;
    KT_LIST(kt_clip_pair *) pairs;
    double work; /* in nodes times samples */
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
    double lossless_cost; /* of the file, if kt_weighs_bytes */
} search;

/* ---- Fitting */

static void start_clip(kt_job *job, void *clips, size_t index) {
    kt_clip_search_start(job, ((kt_clip_search **)clips)[index]);
}

static void fit_window(kt_job *job, void *windows, size_t index) {
    kt_window_fit(job, ((kt_window **)windows)[index]);
}

static void assemble_clip(kt_job *job, void *clips, size_t index) {
    kt_clip_search_assemble(job, ((kt_clip_search **)clips)[index]);
}

/* The pilots of long clips come before the other stale windows. */
static void fit(kt_job *job, void *context) {
    const clip_group *group = context;
    KT_LIST(kt_window *) stale[2] = {0};
    for (size_t c = 0; c < group->clips.count; c++) {
        const kt_clip_search *clip = group->clips.items[c];
        for (const kt_part *part = clip->parts.items; part != clip->parts.items + clip->parts.count;
             part++) {
            for (size_t w = 0; w < part->window_count; w++) {
                kt_window *window = &part->windows[w];
                const bool leads = window->pilot && !window->fitted && part->window_count > 1;
                if (window->stale) {
                    kt_push(job->arena, &stale[!leads], window);
                }
            }
        }
    }
    kt_job leading = kt_job_within(job, job->arena, 0, 0.05);
    kt_job following = kt_job_within(job, job->arena, 0.05, 1);
    kt_job assembling = kt_job_within(job, job->arena, 1, 1);
    kt_job_each(&leading, stale[0].count, fit_window, (void *)stale[0].items);
    kt_job_each(&following, stale[1].count, fit_window, (void *)stale[1].items);
    kt_job_each(&assembling, group->clips.count, assemble_clip, (void *)group->clips.items);
}

/* The part that may change one of a moving node's tracks, or NULL. */
static kt_part *part_of(const clip_group *group, const kt_moving_node *node, size_t path) {
    const kt_track *track = node->tracks[KT_BEFORE][path];
    if (!kt_plays(track) || track->frozen) {
        return NULL;
    }
    const kt_clip_search *clip = &group->all[node->clips[path]];
    const uint32_t owner = clip->owners[track - clip->clip->tracks];
    return owner == KT_NONE ? NULL : &clip->parts.items[owner];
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

typedef KT_LIST(cause) cause_list;

static void add_cause(kt_arena *arena, cause_list *list, cause added) {
    for (size_t i = list->count; i-- > 0;) {
        if (list->items[i].node == added.node && list->items[i].part == added.part) {
            return;
        }
    }
    kt_push(arena, list, added);
}

/* Adds the parts that play at and above a node, and the sources of the constraints there. */
static void add_causes(kt_arena *arena, const clip_group *group, const kt_clip_pair *pair,
                       uint32_t node, cause_list *list) {
    for (uint32_t n = kt_clip_pair_find(pair, node); n != KT_NONE; n = pair->nodes[n].parent) {
        const size_t paths = pair->nodes[n].node == node ? KT_NODE_PATHS : KT_PATH_WEIGHTS;
        for (size_t path = 0; path < paths; path++) {
            kt_part *part = part_of(group, &pair->nodes[n], path);
            if (part && kt_clip_pair_find(part->pair, node) != KT_NONE) {
                add_cause(arena, list, (cause){node, part});
            }
        }
        if (pair->playback == KT_PLAYBACK_CONSTRAINED &&
            pair->prepared->nodes[pair->nodes[n].node].constrained) {
            add_cause(arena, list, (cause){kt_rig_node(pair, n)->constraint.source, NULL});
        }
    }
}

/* A constraint's source has no say in where the point is, so its own points are held tighter. */
static void constrain_cause(kt_arena *arena, cause own, uint32_t strayed, kt_violation violation) {
    violation.moving_node = kt_clip_pair_find(own.part->pair, own.node);
    if (own.node != strayed) {
        violation.kind = violation.kind == KT_VIOLATION_NLERP ? violation.kind : KT_VIOLATION_POINT;
        violation.point[0] = violation.point[1] = violation.point[2] = 0;
    }
    kt_part_constrain(arena, own.part, &violation);
}

/* Where no part that caused a violation has anything left to fit, they give up step by step. */
static bool constrain(kt_job *job, void *context, const kt_clip_pair *pair,
                      const kt_violation *violation, bool give_up) {
    const uint32_t node = pair->nodes[violation->moving_node].node;
    cause_list list = {0};
    add_cause(job->arena, &list, (cause){node, NULL});
    bool hopeful = false;
    bool again = false;
    for (size_t i = 0; i < list.count; i++) {
        const cause own = list.items[i];
        if (!own.part) {
            add_causes(job->arena, context, pair, own.node, &list);
        }
        hopeful |= own.part && (own.part->window_count || own.part->stale);
    }
    for (size_t i = 0; i < list.count; i++) {
        kt_part *part = list.items[i].part;
        if (part && part->window_count && !give_up) {
            constrain_cause(job->arena, list.items[i], node, *violation);
        } else if (part && (part->window_count || (!hopeful && !part->stale &&
                                                   part->given_up != KT_LOSSLESS_UNTOUCHED))) {
            kt_part_give_up(part, part->given_up ? KT_LOSSLESS_UNTOUCHED : KT_LOSSLESS_NOT_HELD);
        }
        again |= part && part->stale;
    }
    kt_release(job->arena, list.items);
    return again;
}

static void run_rounds(kt_job *job, clip_group *group) {
    kt_rounds_run(job, group->pairs.items, group->pairs.count,
                  &(kt_round_steps){group, fit, changed, constrain});
}

static void search_group(kt_job *job, void *context, size_t index) {
    clip_group *group = (clip_group *)context + index;
    kt_job starting = kt_job_within(job, job->arena, 0, 0.02);
    kt_job searching = kt_job_within(job, job->arena, 0.02, 1);
    kt_job_each(&starting, group->clips.count, start_clip, (void *)group->clips.items);
    run_rounds(&searching, group);
}

/* Makes each clip that takes more than its `most_growth` take its lossless form. */
static void drop_excess(kt_job *job, void *context, size_t index) {
    clip_group *group = (clip_group *)context + index;
    bool any = false;
    for (size_t c = 0; c < group->clips.count; c++) {
        kt_clip_search *clip = group->clips.items[c];
        any |= clip->parts.items->stale = kt_clip_search_is_in_vain(clip);
    }
    if (any) {
        run_rounds(job, group);
    }
}

/* About the bytes of a version of all the clips, less what they share. */
static double weigh_file(kt_arena *arena, const search *self, const kt_clip *clips) {
    const kt_reduce_settings *settings = self->shared.settings;
    kt_arena *scratch = kt_scratch(arena);
    kt_table values = {.arena = scratch};
    KT_LIST(kt_track) all = {0};
    for (size_t c = 0; c < self->clip_count; c++) {
        for (size_t t = 0; t < clips[c].track_count; t++) {
            kt_track track = clips[c].tracks[t];
            if (settings->dedup && track.stored) {
                const kt_table_key key = {.bytes = track.stored,
                                          .size = (size_t)track.count * track.key_size};
                const uint32_t own = (uint32_t)all.count;
                track.sharers = kt_table_number(&values, &key, own) == own ? 0 : UINT32_MAX;
            }
            kt_push(scratch, &all, track);
        }
    }
    const double cost =
        kt_clip_cost(scratch, &settings->costs, &(kt_clip){"", all.items, all.count});
    kt_scratch_free(scratch);
    return cost;
}

/* A tolerance never makes a file larger than it is without. If it would, the clips that grew stay
 * lossless, and if that is not enough, as where they repeat each other's tracks, all do. */
static void hold_to_lossless_size(kt_job *job, const search *self) {
    double apart = 0;
    double lossless = self->lossless_cost;
    for (size_t c = 0; c < self->clip_count; c++) {
        apart += self->clips[c].costs[KT_AFTER];
        lossless += self->clips[c].restored;
    }
    const bool may_grow = apart > lossless || self->shared.settings->dedup;
    for (int step = 0;
         may_grow && step < 2 && weigh_file(job->arena, self, self->results) > lossless; step++) {
        for (size_t c = 0; c < self->clip_count; c++) {
            self->clips[c].most_growth = step ? 0 : 1;
        }
        kt_job_each(job, self->group_count, drop_excess, self->groups);
    }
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

static void weigh_lossless(kt_job *job, search *self) {
    kt_arena *scratch = kt_scratch(job->arena);
    kt_clip *clips = kt_alloc(scratch, self->clip_count, sizeof *clips);
    for (size_t c = 0; c < self->clip_count; c++) {
        clips[c] =
            kt_clip_search_weigh(scratch, &self->shared, &self->clips[c], self->results[c].tracks);
    }
    self->lossless_cost = weigh_file(scratch, self, clips);
    kt_scratch_free(scratch);
}

/* The playbacks, the points that the fit will look at, or the sizes to beat. None needs another. */
static void prepare(kt_job *job, void *context, size_t index) {
    search *self = context;
    kt_search_context *shared = &self->shared;
    if (index == 0) {
        const kt_measure_options options = {.tolerance = shared->settings->tolerance,
                                            .planted = shared->settings->planted,
                                            .detail = shared->settings->detail,
                                            .limited = true,
                                            .slerp_only = shared->settings->slerp_only};
        kt_playbacks_build(job, shared->prepared, self->originals, self->results, self->clip_count,
                           &options, &self->playbacks);
    } else if (index == 1) {
        shared->morph_terms = morphs_anything(self->originals, self->clip_count)
                                  ? kt_morph_terms_build(job, shared->prepared)
                                  : NULL;
        shared->hulls = KT_DISPATCH(kt_hulls_build)(job->arena, shared->prepared);
    } else {
        weigh_lossless(job, self);
    }
}

/* A clip that cannot be measured in some way in which it may be played is not searched. */
static void list_parts(kt_arena *arena, const search *self) {
    for (size_t i = 0; i < self->playbacks.count; i++) {
        const kt_clip_pair *pair = &self->playbacks.pairs[i];
        if (kt_clip_pair_is_plain(pair)) {
            kt_push(arena, &self->clips[pair->clip].parts,
                    (kt_part){.shared = &self->shared,
                              .pair = pair,
                              .given_up = pair->too_large ? KT_LOSSLESS_TOO_LARGE : KT_SEARCHED});
            continue;
        }
        const size_t end = pair->clip == KT_NONE ? self->clip_count : pair->clip + 1;
        for (size_t c = pair->clip == KT_NONE ? 0 : pair->clip; pair->too_large && c < end; c++) {
            for (size_t p = 0; p < self->clips[c].parts.count; p++) {
                self->clips[c].parts.items[p].given_up = KT_LOSSLESS_TOO_LARGE;
            }
        }
    }
}

static int compare_work(const void *a, const void *b) {
    return KT_ORDER(((const clip_group *)b)->work, ((const clip_group *)a)->work);
}

static void mark_together(const kt_clip_pair *pair, bool *together) {
    for (size_t i = 0; pair->clip == KT_NONE && i < (size_t)pair->node_count * KT_NODE_PATHS; i++) {
        const kt_moving_node *node = &pair->nodes[i / KT_NODE_PATHS];
        if (kt_plays(node->tracks[KT_BEFORE][i % KT_NODE_PATHS])) {
            together[node->clips[i % KT_NODE_PATHS]] = true;
        }
    }
}

/* The clips that play together are one group, and each of the others is its own. The largest come
 * first, so that no thread is left alone with one at the end. */
static void make_groups(kt_arena *arena, search *self) {
    bool *together = kt_alloc_zeroed(arena, self->clip_count, sizeof *together);
    for (size_t p = 0; p < self->playbacks.count; p++) {
        mark_together(&self->playbacks.pairs[p], together);
    }
    self->groups = kt_alloc_zeroed(arena, self->clip_count + 1, sizeof *self->groups);
    for (size_t p = 0; p < self->playbacks.count; p++) {
        kt_clip_pair *pair = &self->playbacks.pairs[p];
        clip_group *group =
            &self->groups[pair->clip == KT_NONE || together[pair->clip] ? 0 : pair->clip + 1];
        self->group_count += !group->all;
        group->all = self->clips;
        group->work += 1 + (double)pair->node_count * (double)pair->samples.count;
        kt_push(arena, &group->pairs, pair);
        if (pair->clip != KT_NONE && self->clips[pair->clip].parts.items->pair == pair) {
            kt_push(arena, &group->clips, &self->clips[pair->clip]);
        }
    }
    qsort(self->groups, self->clip_count + 1, sizeof *self->groups, compare_work);
}

void kt_search(kt_job *job, const kt_prepared_rig *prepared, const kt_clip *clips,
               size_t clip_count, const kt_reduce_settings *settings, kt_clip *results,
               kt_measurement *measurements) {
    kt_arena *scratch = kt_scratch(job->arena);
    kt_job pairing = kt_job_within(job, scratch, 0, 0.1);
    kt_job searching = kt_job_within(job, scratch, 0.1, 1);
    kt_job mending = kt_job_within(job, scratch, 1, 1);
    search self = {.shared = {.settings = settings, .prepared = prepared},
                   .originals = clips,
                   .results = results,
                   .clips = kt_alloc(scratch, clip_count, sizeof(kt_clip_search)),
                   .clip_count = clip_count};
    for (size_t c = 0; c < clip_count; c++) {
        self.clips[c] = (kt_clip_search){
            .clip = &clips[c], .result = &results[c], .arena = kt_scratch(job->arena)};
    }
    kt_job_each(&pairing, kt_weighs_bytes(settings) ? 3 : 2, prepare, &self);
    list_parts(scratch, &self);
    make_groups(scratch, &self);
    kt_job_each(&searching, self.group_count, search_group, self.groups);
    if (kt_weighs_bytes(settings)) {
        hold_to_lossless_size(&mending, &self);
    }
    kt_playbacks_gather(job, &self.playbacks, clips, clip_count, measurements);
    for (size_t c = 0; c < clip_count; c++) {
        measurements[c].lossless_note = kt_clip_search_explain(job, &self.clips[c]);
    }
    kt_scratch_free(scratch);
}
