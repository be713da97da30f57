#include "reduce/world/search.h"

#include "measure/pose.h"
#include "reduce/track/finish.h"
#include "reduce/track/fit.h"

/* ---- One clip on its way through the search */

/* Beyond this, squared distances no longer fit a float. */
#define FARTHEST 1e15
/* A fault is tightened by its excess and a margin that doubles each round, over so many more
 * seconds each round. */
#define FIRST_MARGIN 0.03F
#define WIDENING 0.02F

static bool make_windows(kt_arena *arena, kt_clip_search *clip_search) {
    kt_plan *plan = &clip_search->plan;
    clip_search->windows = kt_alloc(arena, plan->window_count, sizeof *clip_search->windows);
    clip_search->stale = kt_alloc(arena, plan->window_count, sizeof *clip_search->stale);
    kt_track *pieces =
        kt_alloc_zeroed(arena, plan->window_count, plan->budget_count * sizeof *pieces);
    if (!clip_search->windows || !clip_search->stale || !pieces) {
        return false;
    }
    for (size_t w = 0; w < plan->window_count; w++) {
        const size_t first = w * plan->window_length;
        const size_t left = plan->samples.count - first;
        const kt_sample_times samples = {plan->samples.times + first,
                                         left <= plan->window_length ? left
                                                                     : plan->window_length + 1};
        clip_search->windows[w] = (kt_window){.plan = plan,
                                              .samples = samples,
                                              .pieces = pieces + w * plan->budget_count,
                                              .pilot = w == (plan->window_count - 1) / 2};
        clip_search->stale[w] = true;
    }
    return true;
}

bool kt_clip_search_start(kt_job *job, kt_clip_search *clip_search) {
    kt_plan *plan = &clip_search->plan;
    const kt_clip_pair *pair = plan->pair;
    clip_search->changed = true;
    plan->exact = kt_copy(job->arena, clip_search->result->tracks, clip_search->result->track_count,
                          sizeof *plan->exact);
    if (pair->too_large) {
        kt_clip_search_give_up(clip_search, "too many nodes move for too long to measure");
    } else if (pair->unplayable) {
        kt_clip_search_give_up(clip_search, "one of its tracks cannot be played");
    } else if (!(pair->extent < FARTHEST)) {
        kt_clip_search_give_up(clip_search, "its nodes go too far to measure");
    }
    const bool started =
        plan->exact && (clip_search->lossless_because ||
                        (kt_plan_build(job->arena, plan) && make_windows(job->arena, clip_search)));
    return started || kt_fail_memory(job->error);
}

/* Results must outlive the search, so what it made is copied. What it only chose is not. */
static bool keep(kt_clip_search *clip_search, size_t index, const kt_track *pieces, size_t count) {
    const kt_plan *plan = &clip_search->plan;
    const kt_track *original = &plan->clip->tracks[index];
    kt_track *result = &clip_search->result->tracks[index];
    if (count == 1 &&
        (pieces->stored == plan->exact[index].stored || pieces->stored == original->stored)) {
        *result = *pieces;
        return true;
    }
    return kt_tracks_join(&clip_search->arena, pieces, count, plan->budget_count,
                          !plan->shared->settings->keep_values, result);
}

bool kt_clip_search_assemble(kt_job *job, kt_clip_search *clip_search) {
    const kt_plan *plan = &clip_search->plan;
    bool kept = true;
    kt_arena_clear(&clip_search->arena);
    for (size_t t = 0; t < plan->clip->track_count && kept; t++) {
        kept = keep(clip_search, t,
                    clip_search->lossless_because ? &plan->exact[t] : &plan->base[t], 1);
    }
    for (uint32_t r = 0; r < plan->budget_count && kept; r++) {
        kept = keep(clip_search, plan->budgets[r].index, &clip_search->windows[0].pieces[r],
                    plan->window_count);
    }
    if (!kept) {
        return kt_fail_memory(job->error);
    }
    return kt_finish_clip(job, plan->pair->prepared->rig, plan->shared->settings, plan->clip,
                          plan->settled, clip_search->result);
}

/* The window that holds a time, or the nearest. */
static size_t window_at(const kt_plan *plan, float time, bool later) {
    const size_t sample = kt_sample_times_find(plan->samples, time);
    const size_t window = (later || !sample ? sample : sample - 1) / plan->window_length;
    return window < plan->window_count ? window : plan->window_count - 1;
}

bool kt_clip_search_tighten(kt_arena *arena, kt_clip_search *clip_search, kt_violation violation,
                            int round) {
    const kt_plan *plan = &clip_search->plan;
    if (!plan->window_count) {
        kt_clip_search_give_up(clip_search, "the tolerance could not be held");
        return true;
    }
    violation.excess = fminf(violation.excess, 4) * (1 + FIRST_MARGIN * (float)(1 << round));
    violation.start -= WIDENING * (float)round;
    violation.end += WIDENING * (float)round;
    for (size_t w = window_at(plan, violation.start, false);
         w <= window_at(plan, violation.end, true); w++) {
        kt_window *window = &clip_search->windows[w];
        window->violations = kt_grow(arena, window->violations, &window->violation_capacity,
                                     window->violation_count + 1, sizeof violation);
        if (!window->violations) {
            return false;
        }
        window->violations[window->violation_count++] = violation;
        clip_search->stale[w] = true;
    }
    clip_search->changed = true;
    return true;
}

/* Whether a stale window has a say in the times from `start` to `end`. */
static bool clip_search_is_stale(const kt_clip_search *clip_search, float start, float end) {
    const kt_plan *plan = &clip_search->plan;
    if (!clip_search->changed || !plan->window_count) {
        return clip_search->changed;
    }
    bool stale = false;
    for (size_t w = window_at(plan, start, false); w <= window_at(plan, end, true); w++) {
        stale |= clip_search->stale[w];
    }
    return stale;
}

void kt_clip_search_give_up(kt_clip_search *clip_search, const char *because) {
    clip_search->changed |= !clip_search->lossless_because;
    clip_search->lossless_because =
        clip_search->lossless_because ? clip_search->lossless_because : because;
    clip_search->plan.budget_count = 0;
    clip_search->plan.window_count = 0;
    clip_search->plan.settled = NULL;
}

/* ---- Spending a world-space tolerance */

/* A clip that still has faults after this many rounds stays lossless. */
enum { MOST_ROUNDS = 12 };

typedef struct search {
    kt_job *job; /* its arena is scratch */
    kt_search_context shared;
    kt_verify_options verification_options;
    size_t clip_count;
    kt_clip_pair *pairs;
    kt_clip_search *clip_searches;
    kt_chunk *chunks;
    kt_verification *verifications; /* by chunk */
    size_t chunk_count;
    void **tasks; /* the windows or chunks of the step at hand */
} search;

static bool start_take(kt_job *job, void *context, size_t index) {
    const search *self = context;
    return kt_clip_search_start(job, &self->clip_searches[index]);
}

static bool solve_window(kt_job *job, void *context, size_t index) {
    const search *self = context;
    return kt_window_solve(job, self->tasks[index]);
}

static bool assemble_take(kt_job *job, void *context, size_t index) {
    const search *self = context;
    return !self->clip_searches[index].changed ||
           kt_clip_search_assemble(job, &self->clip_searches[index]);
}

static bool verification_chunk(kt_job *job, void *context, size_t index) {
    const search *self = context;
    const kt_chunk *chunk = self->tasks[index];
    return kt_verify_chunk(job, &self->pairs[chunk->pair], chunk, &self->verification_options,
                           &self->verifications[chunk - self->chunks]);
}

/* Runs a step that stands for the progress between two shares of the search. */
static bool run(search *self, size_t count, kt_task_fn task, double from, double to) {
    kt_job step = kt_job_within(self->job, self->job->arena, from, to);
    return kt_job_run(&step, count, task, self);
}

/* Lists the stale windows that are pilots of long clips, or those that are not. */
static size_t list_windows(const search *self, bool pilots) {
    size_t count = 0;
    for (const kt_clip_search *clip_search = self->clip_searches;
         clip_search != self->clip_searches + self->clip_count; clip_search++) {
        for (size_t w = 0; w < clip_search->plan.window_count; w++) {
            const kt_window *window = &clip_search->windows[w];
            if (clip_search->stale[w] &&
                pilots == (window->pilot && clip_search->plan.window_count > 1)) {
                self->tasks[count++] = &clip_search->windows[w];
            }
        }
    }
    return count;
}

static size_t list_chunks(const search *self) {
    size_t count = 0;
    for (size_t i = 0; i < self->chunk_count; i++) {
        const kt_chunk *chunk = &self->chunks[i];
        const float *times = chunk->sample_times.times + chunk->first;
        if (clip_search_is_stale(&self->clip_searches[chunk->pair], times[0],
                                 times[chunk->count - 1])) {
            self->tasks[count++] = &self->chunks[i];
        }
    }
    return count;
}

/* Hands the faults of the chunks just audited to their takes. Sets `*again` if any has changed. */
static bool heed_violations(const search *self, size_t audited, int round, bool *again) {
    for (kt_clip_search *clip_search = self->clip_searches;
         clip_search != self->clip_searches + self->clip_count; clip_search++) {
        clip_search->changed = false;
        for (size_t w = 0; w < clip_search->plan.window_count; w++) {
            clip_search->stale[w] = false;
        }
    }
    *again = false;
    for (size_t i = 0; i < audited; i++) {
        const kt_chunk *chunk = self->tasks[i];
        const kt_verification *verification = &self->verifications[chunk - self->chunks];
        kt_clip_search *clip_search = &self->clip_searches[chunk->pair];
        if (verification->violation_count && round + 1 >= MOST_ROUNDS) {
            kt_clip_search_give_up(clip_search, "the tolerance could not be held");
        }
        for (size_t f = 0; f < verification->violation_count; f++) {
            if (!kt_clip_search_tighten(self->job->arena, clip_search, verification->violations[f],
                                        round)) {
                return kt_fail_memory(self->job->error);
            }
        }
        *again |= clip_search->changed;
    }
    return true;
}

static bool run_rounds(search *self) {
    bool again = true;
    for (int round = 0; again; round++) {
        /* Each round is taken to be a quarter of the one before. */
        const double span = 0.7 / (double)(1 << 2 * round);
        const double from = 1 - span * 4 / 3;
        if (!run(self, list_windows(self, true), solve_window, from, from + 0.05 * span) ||
            !run(self, list_windows(self, false), solve_window, from + 0.05 * span,
                 from + 0.7 * span) ||
            !run(self, self->clip_count, assemble_take, from + 0.7 * span, from + 0.7 * span)) {
            return false;
        }
        const size_t audited = list_chunks(self);
        if (!run(self, audited, verification_chunk, from + 0.7 * span, from + span) ||
            !heed_violations(self, audited, round, &again)) {
            return false;
        }
    }
    return true;
}

static bool morphs_anything(const kt_clip *clips, size_t clip_count) {
    bool morphs = false;
    for (size_t c = 0; c < clip_count; c++) {
        for (size_t t = 0; t < clips[c].track_count; t++) {
            morphs |= clips[c].tracks[t].path == KT_PATH_WEIGHTS;
        }
    }
    return morphs;
}

static bool set_prepared(search *self, const kt_rig *rig, const kt_clip *clips, kt_clip *results) {
    kt_job step = kt_job_within(self->job, self->job->arena, 0, 0);
    kt_search_context *shared = &self->shared;
    if (!kt_rig_prepare(&step, rig, &shared->prepared) ||
        (morphs_anything(clips, self->clip_count) &&
         !kt_morph_terms_build(&step, rig, &shared->morph_terms))) {
        return false;
    }
    bool built = kt_hulls_build(step.arena, &shared->prepared, &shared->hulls);
    double budget = kt_clip_pair_budget(clips, self->clip_count);
    for (size_t c = 0; built && c < self->clip_count; c++) {
        built = kt_clip_pair_build(step.arena, &shared->prepared, &clips[c], &results[c], &budget,
                                   &self->pairs[c]);
        self->clip_searches[c].plan =
            (kt_plan){.shared = shared, .clip = &clips[c], .pair = &self->pairs[c]};
        self->clip_searches[c].result = &results[c];
    }
    step = kt_job_within(self->job, self->job->arena, 0, 0.04);
    return built ? kt_measure_scales(&step, self->pairs, self->clip_count)
                 : kt_fail_memory(step.error);
}

static bool list_work(search *self) {
    kt_arena *arena = self->job->arena;
    if (!kt_chunks_make(arena, self->pairs, self->clip_count, KT_MEASURE_PARTS, &self->chunks,
                        &self->chunk_count)) {
        return kt_fail_memory(self->job->error);
    }
    size_t count = self->chunk_count;
    for (size_t c = 0; c < self->clip_count; c++) {
        count += self->clip_searches[c].plan.window_count;
    }
    self->verifications = kt_alloc_zeroed(arena, self->chunk_count, sizeof *self->verifications);
    self->tasks = kt_alloc(arena, count, sizeof(void *));
    return (self->verifications && self->tasks) || kt_fail_memory(self->job->error);
}

static bool report(kt_job *job, const search *self, kt_measurement *measurements) {
    for (size_t i = 0; i < self->chunk_count; i++) {
        kt_verification_add(&self->verifications[i], &measurements[self->chunks[i].pair]);
    }
    bool told = true;
    for (size_t c = 0; told && c < self->clip_count; c++) {
        const kt_clip_search *clip_search = &self->clip_searches[c];
        measurements[c].extent = self->pairs[c].extent;
        told = !clip_search->lossless_because ||
               kt_job_warn(job, "clip \"%s\" was only trimmed losslessly: %s",
                           clip_search->plan.clip->name, clip_search->lossless_because);
    }
    return told;
}

bool kt_search(kt_job *job, const kt_rig *rig, const kt_clip *clips, size_t clip_count,
               const kt_reduce_settings *settings, kt_clip *results, kt_measurement *measurements) {
    kt_arena scratch = kt_job_scratch(job);
    kt_job inner = kt_job_within(job, &scratch, 0, 1);
    search self = {.job = &inner,
                   .shared = {.settings = settings},
                   .verification_options = {.limited = true,
                                            .tolerance = settings->tolerance,
                                            .planted = settings->planted},
                   .clip_count = clip_count,
                   .pairs = kt_alloc(&scratch, clip_count, sizeof(kt_clip_pair)),
                   .clip_searches = kt_alloc(&scratch, clip_count, sizeof(kt_clip_search))};
    if (!self.pairs || !self.clip_searches) {
        kt_arena_clear(&scratch);
        return kt_fail_memory(job->error);
    }
    for (size_t c = 0; c < clip_count; c++) {
        self.clip_searches[c] = (kt_clip_search){.arena = kt_job_scratch(job)};
    }
    const bool done = set_prepared(&self, rig, clips, results) &&
                      run(&self, clip_count, start_take, 0.04, 0.06) && list_work(&self) &&
                      run_rounds(&self) && report(job, &self, measurements);
    for (size_t c = 0; c < clip_count; c++) {
        kt_arena_adopt(job->arena, &self.clip_searches[c].arena);
    }
    kt_arena_clear(&scratch);
    return done;
}
