/* The rounds of the search, over all the clips at once. */
#include "reduce/world/search.h"

#include "reduce/world/clip_search.h"

/* A clip that still has violations after this many rounds stays lossless. */
enum { MOST_ROUNDS = 12 };

typedef struct search {
    kt_job *job; /* its arena is scratch */
    kt_search_context shared;
    kt_verify_options verify_options;
    size_t clip_count;
    kt_clip_pair *pairs;
    kt_clip_search *clips;
    kt_chunk *chunks;
    kt_findings *findings; /* by chunk */
    size_t chunk_count;
    void **tasks; /* the windows or chunks of the step at hand */
} search;

static bool start_clip(kt_job *job, void *context, size_t index) {
    const search *self = context;
    return kt_clip_search_start(job, &self->clips[index]);
}

static bool solve_window(kt_job *job, void *context, size_t index) {
    const search *self = context;
    return kt_window_solve(job, self->tasks[index]);
}

static bool assemble_clip(kt_job *job, void *context, size_t index) {
    const search *self = context;
    return !self->clips[index].changed || kt_clip_search_assemble(job, &self->clips[index]);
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
    for (const kt_clip_search *clip = self->clips; clip != self->clips + self->clip_count; clip++) {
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
        if (kt_clip_search_is_stale(&self->clips[chunk->pair], times[0], times[chunk->count - 1])) {
            self->tasks[count++] = &self->chunks[i];
        }
    }
    return count;
}

/* Hands the violations of the chunks just verified to their clips. Sets `*again` if any has
 * changed. */
static bool apply_violations(const search *self, size_t verified, int round, bool *again) {
    for (kt_clip_search *clip = self->clips; clip != self->clips + self->clip_count; clip++) {
        clip->changed = false;
        for (size_t w = 0; w < clip->plan.window_count; w++) {
            clip->stale[w] = false;
        }
    }
    *again = false;
    for (size_t i = 0; i < verified; i++) {
        const kt_chunk *chunk = self->tasks[i];
        const kt_findings *found = &self->findings[chunk - self->chunks];
        kt_clip_search *clip = &self->clips[chunk->pair];
        if (found->violation_count && round + 1 >= MOST_ROUNDS) {
            kt_clip_search_give_up(clip, "the tolerance could not be held");
        }
        for (size_t v = 0; v < found->violation_count; v++) {
            if (!kt_clip_search_tighten(self->job->arena, clip, found->violations[v], round)) {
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
        const kt_clip_search *clip = &self->clips[c];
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
                   .clips = kt_alloc(&scratch, clip_count, sizeof(kt_clip_search))};
    if (!self.pairs || !self.clips) {
        kt_arena_clear(&scratch);
        return kt_fail_memory(job->error);
    }
    for (size_t c = 0; c < clip_count; c++) {
        self.clips[c] = (kt_clip_search){.arena = kt_job_scratch(job)};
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
