/* Cutting a clip into windows, joining their keys, and passing violations on to them. */
#include "reduce/world/clip_search.h"

#include "reduce/track/finish.h"

/* Beyond this, squared distances no longer fit a float. */
#define FARTHEST 1e15
/* A violation is tightened by its excess and a margin that doubles each round, over so many more
 * seconds each round. */
#define FIRST_MARGIN 0.03F
#define WIDENING 0.02F

void kt_clip_search_give_up(kt_clip_search *clip, const char *because) {
    clip->changed |= !clip->lossless_because;
    clip->lossless_because = clip->lossless_because ? clip->lossless_because : because;
    clip->plan.budget_count = 0;
    clip->plan.window_count = 0;
    clip->plan.settled = NULL;
}

static bool make_windows(kt_arena *arena, kt_clip_search *clip) {
    kt_plan *plan = &clip->plan;
    clip->windows = kt_alloc(arena, plan->window_count, sizeof *clip->windows);
    clip->stale = kt_alloc(arena, plan->window_count, sizeof *clip->stale);
    kt_track *tracks =
        kt_alloc_zeroed(arena, plan->window_count, plan->budget_count * sizeof *tracks);
    if (!clip->windows || !clip->stale || !tracks) {
        return false;
    }
    for (size_t w = 0; w < plan->window_count; w++) {
        const size_t first = w * plan->window_length;
        const size_t left = plan->samples.count - first;
        const kt_sample_times samples = {plan->samples.times + first,
                                         left <= plan->window_length ? left
                                                                     : plan->window_length + 1};
        clip->windows[w] = (kt_window){.plan = plan,
                                       .samples = samples,
                                       .tracks = tracks + w * plan->budget_count,
                                       .pilot = w == (plan->window_count - 1) / 2};
        clip->stale[w] = true;
    }
    return true;
}

bool kt_clip_search_start(kt_job *job, kt_clip_search *clip) {
    kt_plan *plan = &clip->plan;
    const kt_clip_pair *pair = plan->pair;
    clip->changed = true;
    plan->exact =
        kt_copy(job->arena, clip->result->tracks, clip->result->track_count, sizeof *plan->exact);
    if (pair->too_large) {
        kt_clip_search_give_up(clip, "too many nodes move for too long to measure");
    } else if (pair->unplayable) {
        kt_clip_search_give_up(clip, "one of its tracks cannot be played");
    } else if (!(pair->extent < FARTHEST)) {
        kt_clip_search_give_up(clip, "its nodes go too far to measure");
    }
    const bool started =
        plan->exact && (clip->lossless_because ||
                        (kt_plan_build(job->arena, plan) && make_windows(job->arena, clip)));
    return started || kt_fail_memory(job->error);
}

/* Results must outlive the search, so what it made is copied. What it only chose is not. */
static bool keep(kt_clip_search *clip, size_t index, const kt_track *tracks, size_t count) {
    const kt_plan *plan = &clip->plan;
    const kt_track *original = &plan->clip->tracks[index];
    kt_track *result = &clip->result->tracks[index];
    if (count == 1 &&
        (tracks->stored == plan->exact[index].stored || tracks->stored == original->stored)) {
        *result = *tracks;
        return true;
    }
    return kt_tracks_join(&clip->arena, tracks, count, plan->budget_count,
                          !plan->shared->settings->keep_values, result);
}

bool kt_clip_search_assemble(kt_job *job, kt_clip_search *clip) {
    const kt_plan *plan = &clip->plan;
    bool kept = true;
    kt_arena_clear(&clip->arena);
    for (size_t t = 0; t < plan->clip->track_count && kept; t++) {
        kept = keep(clip, t, clip->lossless_because ? &plan->exact[t] : &plan->base[t], 1);
    }
    for (uint32_t b = 0; b < plan->budget_count && kept; b++) {
        kept = keep(clip, plan->budgets[b].index, &clip->windows[0].tracks[b], plan->window_count);
    }
    if (!kept) {
        return kt_fail_memory(job->error);
    }
    return kt_finish_clip(job, plan->pair->prepared->rig, plan->shared->settings, plan->clip,
                          plan->settled, clip->result);
}

/* The window that holds a time, or the nearest. */
static size_t window_at(const kt_plan *plan, float time, bool later) {
    const size_t sample = kt_sample_times_find(plan->samples, time);
    const size_t window = (later || !sample ? sample : sample - 1) / plan->window_length;
    return window < plan->window_count ? window : plan->window_count - 1;
}

bool kt_clip_search_tighten(kt_arena *arena, kt_clip_search *clip, kt_violation violation,
                            int round) {
    const kt_plan *plan = &clip->plan;
    if (!plan->window_count) {
        kt_clip_search_give_up(clip, "the tolerance could not be held");
        return true;
    }
    violation.excess = fminf(violation.excess, 4) * (1 + FIRST_MARGIN * (float)(1 << round));
    violation.start -= WIDENING * (float)round;
    violation.end += WIDENING * (float)round;
    for (size_t w = window_at(plan, violation.start, false);
         w <= window_at(plan, violation.end, true); w++) {
        kt_window *window = &clip->windows[w];
        window->violations = kt_grow(arena, window->violations, &window->violation_capacity,
                                     window->violation_count + 1, sizeof violation);
        if (!window->violations) {
            return false;
        }
        window->violations[window->violation_count++] = violation;
        clip->stale[w] = true;
    }
    clip->changed = true;
    return true;
}

bool kt_clip_search_is_stale(const kt_clip_search *clip, float start, float end) {
    const kt_plan *plan = &clip->plan;
    if (!clip->changed || !plan->window_count) {
        return clip->changed;
    }
    bool stale = false;
    for (size_t w = window_at(plan, start, false); w <= window_at(plan, end, true); w++) {
        stale |= clip->stale[w];
    }
    return stale;
}
