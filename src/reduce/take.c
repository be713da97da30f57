#include "reduce/take.h"

#include "reduce/finish.h"
#include "reduce/piece.h"

/* Beyond this, squared distances no longer fit a float. */
#define FARTHEST 1e15
/* A fault is tightened by its excess and a margin that doubles each round, over so many more
 * seconds each round. */
#define FIRST_MARGIN 0.03F
#define WIDENING 0.02F

static bool make_windows(kt_arena *arena, kt_take *take) {
    kt_plan *plan = &take->plan;
    take->windows = kt_alloc(arena, plan->window_count, sizeof *take->windows);
    take->stale = kt_alloc(arena, plan->window_count, sizeof *take->stale);
    kt_track *pieces =
        kt_alloc_zeroed(arena, plan->window_count, plan->role_count * sizeof *pieces);
    if (!take->windows || !take->stale || !pieces) {
        return false;
    }
    for (size_t w = 0; w < plan->window_count; w++) {
        const size_t first = w * plan->window_length;
        const size_t left = plan->samples.count - first;
        const kt_instants samples = {plan->samples.times + first,
                                     left <= plan->window_length ? left : plan->window_length + 1};
        take->windows[w] = (kt_window){.plan = plan,
                                       .samples = samples,
                                       .pieces = pieces + w * plan->role_count,
                                       .pilot = w == (plan->window_count - 1) / 2};
        take->stale[w] = true;
    }
    return true;
}

bool kt_take_start(kt_job *job, kt_take *take) {
    kt_plan *plan = &take->plan;
    const kt_cast *cast = plan->cast;
    take->changed = true;
    plan->exact =
        kt_copy(job->arena, take->result->tracks, take->result->track_count, sizeof *plan->exact);
    if (cast->too_large) {
        kt_take_give_up(take, "too many nodes move for too long to measure");
    } else if (cast->unplayable) {
        kt_take_give_up(take, "one of its tracks cannot be played");
    } else if (!(cast->extent < FARTHEST)) {
        kt_take_give_up(take, "its nodes go too far to measure");
    }
    const bool started =
        plan->exact && (take->lossless_because ||
                        (kt_plan_build(job->arena, plan) && make_windows(job->arena, take)));
    return started || kt_fail_memory(job->error);
}

/* Results must outlive the search, so what it made is copied. What it only chose is not. */
static bool keep(kt_take *take, size_t index, const kt_track *pieces, size_t count) {
    const kt_plan *plan = &take->plan;
    const kt_track *original = &plan->clip->tracks[index];
    kt_track *result = &take->result->tracks[index];
    if (count == 1 &&
        (pieces->stored == plan->exact[index].stored || pieces->stored == original->stored)) {
        *result = *pieces;
        return true;
    }
    return kt_piece_join(&take->arena, pieces, count, plan->role_count,
                         !plan->setting->goal->keep_values, result);
}

bool kt_take_assemble(kt_job *job, kt_take *take) {
    const kt_plan *plan = &take->plan;
    bool kept = true;
    kt_arena_clear(&take->arena);
    for (size_t t = 0; t < plan->clip->track_count && kept; t++) {
        kept = keep(take, t, take->lossless_because ? &plan->exact[t] : &plan->base[t], 1);
    }
    for (uint32_t r = 0; r < plan->role_count && kept; r++) {
        kept = keep(take, plan->roles[r].index, &take->windows[0].pieces[r], plan->window_count);
    }
    if (!kept) {
        return kt_fail_memory(job->error);
    }
    return kt_finish_clip(job, plan->cast->stage->rig, plan->setting->goal, plan->clip,
                          plan->settled, take->result);
}

/* The window that holds a time, or the nearest. */
static size_t window_at(const kt_plan *plan, float time, bool later) {
    const size_t sample = kt_instants_find(plan->samples, time);
    const size_t window = (later || !sample ? sample : sample - 1) / plan->window_length;
    return window < plan->window_count ? window : plan->window_count - 1;
}

bool kt_take_heed(kt_arena *arena, kt_take *take, kt_fault fault, int round) {
    const kt_plan *plan = &take->plan;
    if (!plan->window_count) {
        kt_take_give_up(take, "the tolerance could not be held");
        return true;
    }
    fault.excess = fminf(fault.excess, 4) * (1 + FIRST_MARGIN * (float)(1 << round));
    fault.start -= WIDENING * (float)round;
    fault.end += WIDENING * (float)round;
    for (size_t w = window_at(plan, fault.start, false); w <= window_at(plan, fault.end, true);
         w++) {
        kt_window *window = &take->windows[w];
        window->faults = kt_grow(arena, window->faults, &window->fault_capacity,
                                 window->fault_count + 1, sizeof fault);
        if (!window->faults) {
            return false;
        }
        window->faults[window->fault_count++] = fault;
        take->stale[w] = true;
    }
    take->changed = true;
    return true;
}

bool kt_take_is_stale(const kt_take *take, float start, float end) {
    const kt_plan *plan = &take->plan;
    if (!take->changed || !plan->window_count) {
        return take->changed;
    }
    bool stale = false;
    for (size_t w = window_at(plan, start, false); w <= window_at(plan, end, true); w++) {
        stale |= take->stale[w];
    }
    return stale;
}

void kt_take_give_up(kt_take *take, const char *because) {
    take->changed |= !take->lossless_because;
    take->lossless_because = take->lossless_because ? take->lossless_because : because;
    take->plan.role_count = 0;
    take->plan.window_count = 0;
    take->plan.settled = NULL;
}
