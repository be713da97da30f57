/* Cutting a clip into windows, joining their keys, and passing violations on to them. */
#include "reduce/world/search.h"

#include <assert.h>

#include "reduce/track/finish.h"

/* Beyond this, squared distances no longer fit a float. */
#define FARTHEST 1e15
/* A result may be so many times as large as the lossless one, if other clips make up for it. Its
 * rounded values still gzip far better. */
#define MOST_GROWTH 1.05

void kt_part_give_up(kt_part *part, kt_lossless_reason reason) {
    part->stale = true;
    part->given_up = reason;
    part->budget_count = 0;
    part->window_count = 0;
    for (size_t i = 0; i < (size_t)part->pair->node_count * KT_NODE_PATHS; i++) {
        const kt_moving_node *node = &part->pair->nodes[i / KT_NODE_PATHS];
        const kt_track *track = node->tracks[KT_BEFORE][i % KT_NODE_PATHS];
        if (track && !node->shared) {
            const size_t t = (size_t)(track - part->clip->tracks);
            part->base[t] = reason == KT_LOSSLESS_UNTOUCHED ? *track : part->exact[t];
            part->settled[t] = false;
            part->reasons[t] =
                part->reasons[t] && reason != KT_LOSSLESS_UNTOUCHED ? part->reasons[t] : reason;
        }
    }
}

static void make_windows(kt_arena *arena, kt_part *part) {
    part->windows = kt_alloc(arena, part->window_count, sizeof *part->windows);
    const size_t cut_count = (size_t)part->joint_count + part->budget_count;
    kt_track *tracks =
        kt_alloc_zeroed(arena, part->window_count, part->budget_count * sizeof *tracks);
    kt_cuts *cuts = kt_alloc_zeroed(arena, part->window_count, cut_count * sizeof *cuts);
    for (size_t w = 0; w < part->window_count; w++) {
        const size_t first = w * part->window_length;
        const size_t left = part->samples.count - first;
        const kt_sample_times samples = {part->samples.times + first,
                                         left <= part->window_length ? left
                                                                     : part->window_length + 1};
        part->windows[w] = (kt_window){.part = part,
                                       .samples = samples,
                                       .tracks = tracks + w * part->budget_count,
                                       .pilot = w == (part->window_count - 1) / 2,
                                       .stale = true,
                                       .cuts = cuts + w * cut_count};
    }
}

static void start_part(kt_job *job, kt_clip_search *clip, uint32_t index) {
    kt_part *part = &clip->parts.items[index];
    const kt_clip_pair *pair = part->pair;
    for (size_t i = 0; i < (size_t)pair->node_count * KT_NODE_PATHS; i++) {
        const kt_track *track = pair->nodes[i / KT_NODE_PATHS].tracks[KT_BEFORE][i % KT_NODE_PATHS];
        if (track && clip->owners[track - clip->clip->tracks] == KT_NONE) {
            clip->owners[track - clip->clip->tracks] = index;
        }
    }
    if (pair->lossless || part->given_up || !(pair->extent < FARTHEST)) {
        kt_part_give_up(part, pair->lossless   ? KT_LOSSLESS_ASKED
                              : part->given_up ? part->given_up
                                               : KT_LOSSLESS_OVERFLOW);
    } else {
        kt_part_start(job, part);
        make_windows(job->arena, part);
    }
}

kt_clip kt_clip_search_weigh(kt_arena *arena, const kt_search_context *shared, kt_clip_search *clip,
                             const kt_track *tracks) {
    kt_clip lossless = *clip->result;
    lossless.tracks = kt_copy(arena, tracks, lossless.track_count, sizeof *tracks);
    kt_finish_clip(arena, shared->prepared->rig, shared->settings, clip->clip, NULL, &lossless);
    clip->costs[KT_BEFORE] = kt_clip_cost(arena, &shared->settings->costs, &lossless);
    return lossless;
}

void kt_clip_search_start(kt_job *job, kt_clip_search *clip) {
    const kt_search_context *shared = clip->parts.items->shared;
    const size_t count = clip->result->track_count;
    kt_part part = {.shared = shared,
                    .clip = clip->clip,
                    .exact = kt_copy(job->arena, clip->result->tracks, count, sizeof(kt_track)),
                    .base = kt_copy(job->arena, clip->result->tracks, count, sizeof(kt_track)),
                    .settled = kt_alloc_zeroed(job->arena, count, sizeof(bool)),
                    .reasons = kt_alloc_zeroed(job->arena, count, sizeof(kt_lossless_reason)),
                    .stale = true};
    clip->owners = kt_alloc(job->arena, count, sizeof *clip->owners);
    for (size_t t = 0; t < count; t++) {
        clip->owners[t] = KT_NONE;
    }
    bool too_large = false;
    for (uint32_t p = 0; p < clip->parts.count; p++) {
        part.pair = clip->parts.items[p].pair;
        part.given_up = clip->parts.items[p].given_up;
        clip->parts.items[p] = part;
        too_large |= part.pair->too_large;
        start_part(job, clip, p);
    }
    bool restored = false;
    for (size_t t = 0; t < count; t++) {
        restored |= part.exact[t].count != clip->result->tracks[t].count;
        /* A pair that is too large lists no tracks. */
        if (too_large && clip->owners[t] == KT_NONE && clip->clip->tracks[t].node != KT_NO_NODE) {
            part.reasons[t] = KT_LOSSLESS_TOO_LARGE;
        }
    }
    if (restored && kt_weighs_bytes(shared->settings)) {
        const double before = clip->costs[KT_BEFORE];
        (void)kt_clip_search_weigh(job->arena, shared, clip, part.exact);
        clip->restored = clip->costs[KT_BEFORE] - before;
    }
    clip->most_growth = kt_settings_count_keys(shared->settings) ? 1 : MOST_GROWTH;
}

/* Results must outlive the search, so what it made is copied. What it only chose is not. */
static kt_track kept(kt_arena *arena, const kt_part *part, size_t index, const kt_track *tracks,
                     size_t count) {
    const bool chosen = count == 1 && (tracks->stored == part->exact[index].stored ||
                                       tracks->stored == part->clip->tracks[index].stored);
    return chosen ? *tracks
                  : kt_tracks_join(arena, tracks, count, part->budget_count,
                                   !part->shared->settings->keep_values);
}

typedef struct joining {
    const kt_part *part;
    kt_track *results;
} joining;

static void join_windows(kt_job *job, void *context, size_t budget) {
    const joining *self = context;
    const kt_part *part = self->part;
    const size_t index = part->budgets[budget].index;
    self->results[index] =
        kept(job->arena, part, index, &part->windows->tracks[budget], part->window_count);
}

static void put_together(kt_job *job, kt_clip_search *clip, bool searched) {
    const kt_part *first = clip->parts.items;
    const kt_reduce_settings *settings = first->shared->settings;
    kt_arena_clear(clip->arena);
    for (size_t t = 0; t < clip->clip->track_count; t++) {
        clip->result->tracks[t] = kept(clip->arena, first, t, &first->base[t], 1);
    }
    for (const kt_part *part = first; part != first + clip->parts.count; part++) {
        kt_job joiner = kt_job_within(job, clip->arena, 0, 0);
        joiner.pool = part->window_count > 1 ? job->pool : NULL;
        kt_job_each(&joiner, part->budget_count, join_windows,
                    &(joining){part, clip->result->tracks});
    }
    kt_finish_clip(clip->arena, first->shared->prepared->rig, settings, clip->clip,
                   searched ? first->settled : NULL, clip->result);
    for (size_t t = 0; t < clip->clip->track_count; t++) {
        if (first->reasons[t] >= KT_LOSSLESS_FAR) {
            clip->result->tracks[t] = first->base[t];
        }
    }
    if (kt_weighs_bytes(settings)) {
        clip->costs[KT_AFTER] = kt_clip_cost(clip->arena, &settings->costs, clip->result);
    }
}

void kt_clip_search_assemble(kt_job *job, kt_clip_search *clip) {
    kt_part *const parts = clip->parts.items;
    bool stale = false;
    bool searched = false;
    for (size_t p = 0; p < clip->parts.count; p++) {
        stale |= parts[p].stale;
        searched |= !parts[p].given_up;
    }
    if (stale) {
        put_together(job, clip, searched);
    }
    /* Tracks choose one by one, so together they may pay for more timelines than they save in
     * keys. */
    const bool in_vain = stale && searched && kt_clip_search_is_in_vain(clip);
    for (kt_part *part = parts; part != parts + clip->parts.count; part++) {
        if (in_vain && !part->given_up) {
            kt_part_give_up(part, KT_LOSSLESS_NO_LARGER);
        }
        part->changed = part->stale;
        part->stale = false;
        for (size_t w = 0; w < part->window_count; w++) {
            part->windows[w].changed = part->windows[w].stale;
            part->windows[w].stale = false;
        }
    }
    if (in_vain) {
        put_together(job, clip, false);
    }
}

static const char *explain(kt_job *job, const kt_part *part, kt_lossless_reason reason) {
    static const char *const paths[] = {"translation", "rotation", "scale", "weights"};
    static const char *const causes[KT_LOSSLESS_REASONS] = {
        [KT_LOSSLESS_TOO_LARGE] = "too many nodes move for too long to measure",
        [KT_LOSSLESS_UNPLAYABLE] = "a track on the same chain of nodes cannot be played",
        [KT_LOSSLESS_OVERFLOW] = "its nodes go too far to measure",
        [KT_LOSSLESS_CONSTRAINT] = "it moves a node constraint that keytrim cannot follow",
        [KT_LOSSLESS_CARRIER] = "it carries many parts that each move on their own key times",
        [KT_LOSSLESS_HIDDEN] = "it keeps a part hidden throughout",
        [KT_LOSSLESS_FLOATS] =
            "floats cannot reach the tolerance at this size, and rounding may pass it",
        [KT_LOSSLESS_NOT_HELD] = "the tolerance could not be held",
        [KT_LOSSLESS_FAR] = "floats cannot reach the tolerance so far from the origin",
        [KT_LOSSLESS_UNTOUCHED] = "floats cannot reach the tolerance, so no key was removed"};
    const kt_track *named = NULL;
    size_t count = 0;
    bool whole = true;
    for (size_t t = 0; t < part->clip->track_count; t++) {
        const kt_track *track = &part->clip->tracks[t];
        if (track->node == KT_NO_NODE || track->frozen) {
            continue;
        }
        whole &= part->reasons[t] == reason;
        /* A track of two keys has lost nothing. */
        if (part->reasons[t] == reason &&
            (part->base[t].count > 2 || reason == KT_LOSSLESS_FLOATS)) {
            named = count++ ? named : track;
        }
    }
    if (!count) {
        return NULL;
    }
    const char *clip = part->clip->name;
    const char *node = part->shared->prepared->rig->nodes[named->node].name;
    if (whole) {
        return kt_sprintf(job->arena, "clip \"%s\" was only trimmed losslessly: %s", clip,
                          causes[reason]);
    }
    return count == 1
               ? kt_sprintf(job->arena, "in clip \"%s\", the %s of node \"%s\" stayed lossless: %s",
                            clip, paths[named->path], node, causes[reason])
               : kt_sprintf(job->arena,
                            "in clip \"%s\", %zu tracks stayed lossless, such as the %s of node "
                            "\"%s\": %s",
                            clip, count, paths[named->path], node, causes[reason]);
}

const char *kt_clip_search_explain(kt_job *job, const kt_clip_search *clip) {
    const char *first = NULL;
    for (kt_lossless_reason reason = KT_LOSSLESS_TOO_LARGE; reason < KT_LOSSLESS_REASONS;
         reason++) {
        const char *told = explain(job, clip->parts.items, reason);
        if (told) {
            kt_job_warn(job, "stays-lossless", "%s", told);
        }
        first = first ? first : told;
    }
    return first;
}

/* The window that holds a time, or the nearest. */
static size_t window_at(const kt_part *part, float time, bool later) {
    const size_t sample = kt_sample_times_find(part->samples, time);
    const size_t window = (later || !sample ? sample : sample - 1) / part->window_length;
    return window < part->window_count ? window : part->window_count - 1;
}

void kt_part_constrain(kt_arena *arena, kt_part *part, const kt_violation *violation) {
    assert(part->window_count);
    for (size_t w = window_at(part, violation->start, false);
         w <= window_at(part, violation->end, true); w++) {
        kt_window_constrain(arena, &part->windows[w], violation);
    }
    part->stale = true;
}

bool kt_part_has_changed(const kt_part *part, float start, float end) {
    if (!part->changed || !part->window_count) {
        return part->changed;
    }
    bool changed = false;
    for (size_t w = window_at(part, start, false); w <= window_at(part, end, true); w++) {
        changed |= part->windows[w].changed;
    }
    return changed;
}
