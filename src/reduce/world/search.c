/* The rounds of the search, and the state of each clip between them. */
#include "reduce/world/search.h"

#include "measure/pose.h"
#include "reduce/track/finish.h"
#include "reduce/track/fit.h"
#include "reduce/world/window.h"

/* Beyond this, squared distances no longer fit a float. */
#define FARTHEST 1e15
/* A violation is tightened by its excess and a margin that doubles each round, over so many more
 * seconds each round. */
#define FIRST_MARGIN 0.03F
#define WIDENING 0.02F

typedef struct clip_search {
    kt_plan plan;
    kt_clip *result;
    kt_arena arena;     /* holds the result's arrays, and is cleared for each new version */
    kt_window *windows; /* as many as the plan says */
    bool *stale;        /* by window: it is to be solved in this round */
    bool changed;       /* the result is to be put together again */
    const char *lossless_because; /* set if the clip is not searched, or no longer */
} clip_search;

/* Falls back on the lossless result. */
static void give_up(clip_search *clip, const char *because) {
    clip->changed |= !clip->lossless_because;
    clip->lossless_because = clip->lossless_because ? clip->lossless_because : because;
    clip->plan.budget_count = 0;
    clip->plan.window_count = 0;
    clip->plan.settled = NULL;
}

static bool make_windows(kt_arena *arena, clip_search *clip) {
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

/* Plans a clip whose `result` and first three fields of the plan are set. */
static bool start(kt_job *job, clip_search *clip) {
    kt_plan *plan = &clip->plan;
    const kt_clip_pair *pair = plan->pair;
    clip->changed = true;
    plan->exact =
        kt_copy(job->arena, clip->result->tracks, clip->result->track_count, sizeof *plan->exact);
    if (pair->too_large) {
        give_up(clip, "too many nodes move for too long to measure");
    } else if (pair->unplayable) {
        give_up(clip, "one of its tracks cannot be played");
    } else if (!(pair->extent < FARTHEST)) {
        give_up(clip, "its nodes go too far to measure");
    }
    const bool started =
        plan->exact && (clip->lossless_because ||
                        (kt_plan_build(job->arena, plan) && make_windows(job->arena, clip)));
    return started || kt_fail_memory(job->error);
}

/* Results must outlive the search, so what it made is copied. What it only chose is not. */
static bool keep(clip_search *clip, size_t index, const kt_track *tracks, size_t count) {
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

/* Puts the result together from the windows. */
static bool assemble(kt_job *job, clip_search *clip) {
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

/* Marks the windows around a violation as stale and tightens them, more in each round. */
static bool tighten(kt_arena *arena, clip_search *clip, kt_violation violation, int round) {
    const kt_plan *plan = &clip->plan;
    if (!plan->window_count) {
        give_up(clip, "the tolerance could not be held");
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

/* Whether a stale window has a say in the times from `start` to `end`. */
static bool is_stale(const clip_search *clip, float start, float end) {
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

/* ---- All the clips, round by round */

/* A clip that still has violations after this many rounds stays lossless. */
enum { MOST_ROUNDS = 12 };

typedef struct search {
    kt_job *job; /* its arena is scratch */
    kt_search_context shared;
    kt_verify_options verify_options;
    size_t clip_count;
    kt_clip_pair *pairs;
    clip_search *clips;
    kt_chunk *chunks;
    kt_findings *findings; /* by chunk */
    size_t chunk_count;
    void **tasks; /* the windows or chunks of the step at hand */
} search;

static bool start_clip(kt_job *job, void *context, size_t index) {
    const search *self = context;
    return start(job, &self->clips[index]);
}

static bool solve_window(kt_job *job, void *context, size_t index) {
    const search *self = context;
    return kt_window_solve(job, self->tasks[index]);
}

static bool assemble_clip(kt_job *job, void *context, size_t index) {
    const search *self = context;
    return !self->clips[index].changed || assemble(job, &self->clips[index]);
}

static bool verify_chunk(kt_job *job, void *context, size_t index) {
    const search *self = context;
    const kt_chunk *chunk = self->tasks[index];
    return kt_verify_chunk(job, &self->pairs[chunk->pair], chunk, &self->verify_options,
                           &self->findings[chunk - self->chunks]);
}

/* Runs a step that stands for the progress between two shares of the search. */
static bool run(search *self, size_t count, kt_task_fn task, double from, double to) {
    kt_job step = kt_job_within(self->job, self->job->arena, from, to);
    return kt_job_run(&step, count, task, self);
}

/* Lists the stale windows that are pilots of long clips, or those that are not. */
static size_t list_windows(const search *self, bool pilots) {
    size_t count = 0;
    for (const clip_search *clip = self->clips; clip != self->clips + self->clip_count; clip++) {
        for (size_t w = 0; w < clip->plan.window_count; w++) {
            const kt_window *window = &clip->windows[w];
            if (clip->stale[w] && pilots == (window->pilot && clip->plan.window_count > 1)) {
                self->tasks[count++] = &clip->windows[w];
            }
        }
    }
    return count;
}

static size_t list_chunks(const search *self) {
    size_t count = 0;
    for (size_t i = 0; i < self->chunk_count; i++) {
        const kt_chunk *chunk = &self->chunks[i];
        const float *times = chunk->samples.times + chunk->first;
        if (is_stale(&self->clips[chunk->pair], times[0], times[chunk->count - 1])) {
            self->tasks[count++] = &self->chunks[i];
        }
    }
    return count;
}

/* Hands the violations of the chunks just verified to their clips. Sets `*again` if any has
 * changed. */
static bool apply_violations(const search *self, size_t verified, int round, bool *again) {
    for (clip_search *clip = self->clips; clip != self->clips + self->clip_count; clip++) {
        clip->changed = false;
        for (size_t w = 0; w < clip->plan.window_count; w++) {
            clip->stale[w] = false;
        }
    }
    *again = false;
    for (size_t i = 0; i < verified; i++) {
        const kt_chunk *chunk = self->tasks[i];
        const kt_findings *found = &self->findings[chunk - self->chunks];
        clip_search *clip = &self->clips[chunk->pair];
        if (found->violation_count && round + 1 >= MOST_ROUNDS) {
            give_up(clip, "the tolerance could not be held");
        }
        for (size_t v = 0; v < found->violation_count; v++) {
            if (!tighten(self->job->arena, clip, found->violations[v], round)) {
                return kt_fail_memory(self->job->error);
            }
        }
        *again |= clip->changed;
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
            !run(self, self->clip_count, assemble_clip, from + 0.7 * span, from + 0.7 * span)) {
            return false;
        }
        const size_t verified = list_chunks(self);
        if (!run(self, verified, verify_chunk, from + 0.7 * span, from + span) ||
            !apply_violations(self, verified, round, &again)) {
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

static bool prepare(search *self, const kt_rig *rig, const kt_clip *clips, kt_clip *results) {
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
        self->clips[c].plan =
            (kt_plan){.shared = shared, .clip = &clips[c], .pair = &self->pairs[c]};
        self->clips[c].result = &results[c];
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
        count += self->clips[c].plan.window_count;
    }
    self->findings = kt_alloc_zeroed(arena, self->chunk_count, sizeof *self->findings);
    self->tasks = kt_alloc(arena, count, sizeof(void *));
    return (self->findings && self->tasks) || kt_fail_memory(self->job->error);
}

static bool report(kt_job *job, const search *self, kt_measurement *measurements) {
    for (size_t i = 0; i < self->chunk_count; i++) {
        kt_findings_add(&self->findings[i], &measurements[self->chunks[i].pair]);
    }
    bool told = true;
    for (size_t c = 0; told && c < self->clip_count; c++) {
        const clip_search *clip = &self->clips[c];
        measurements[c].extent = self->pairs[c].extent;
        told = !clip->lossless_because ||
               kt_job_warn(job, "clip \"%s\" was only trimmed losslessly: %s",
                           clip->plan.clip->name, clip->lossless_because);
    }
    return told;
}

bool kt_search(kt_job *job, const kt_rig *rig, const kt_clip *clips, size_t clip_count,
               const kt_reduce_settings *settings, kt_clip *results, kt_measurement *measurements) {
    kt_arena scratch = kt_job_scratch(job);
    kt_job inner = kt_job_within(job, &scratch, 0, 1);
    search self = {.job = &inner,
                   .shared = {.settings = settings},
                   .verify_options = {.limited = true,
                                      .tolerance = settings->tolerance,
                                      .planted = settings->planted},
                   .clip_count = clip_count,
                   .pairs = kt_alloc(&scratch, clip_count, sizeof(kt_clip_pair)),
                   .clips = kt_alloc(&scratch, clip_count, sizeof(clip_search))};
    if (!self.pairs || !self.clips) {
        kt_arena_clear(&scratch);
        return kt_fail_memory(job->error);
    }
    for (size_t c = 0; c < clip_count; c++) {
        self.clips[c] = (clip_search){.arena = kt_job_scratch(job)};
    }
    const bool done = prepare(&self, rig, clips, results) &&
                      run(&self, clip_count, start_clip, 0.04, 0.06) && list_work(&self) &&
                      run_rounds(&self) && report(job, &self, measurements);
    for (size_t c = 0; c < clip_count; c++) {
        kt_arena_adopt(job->arena, &self.clips[c].arena);
    }
    kt_arena_clear(&scratch);
    return done;
}
