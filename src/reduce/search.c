#include "reduce/search.h"

#include "anim/survey.h"
#include "reduce/take.h"

/* A clip that still has faults after this many rounds stays lossless. */
enum { MOST_ROUNDS = 12 };

typedef struct search {
    kt_job *job; /* its arena is scratch */
    kt_setting setting;
    kt_audit_options audit_options;
    size_t clip_count;
    kt_cast *casts;
    kt_take *takes;
    kt_chunk *chunks;
    kt_audit *audits; /* by chunk */
    size_t chunk_count;
    void **tasks; /* the windows or chunks of the step at hand */
} search;

static bool start_take(kt_job *job, void *context, size_t index) {
    const search *self = context;
    return kt_take_start(job, &self->takes[index]);
}

static bool solve_window(kt_job *job, void *context, size_t index) {
    const search *self = context;
    return kt_window_solve(job, self->tasks[index]);
}

static bool assemble_take(kt_job *job, void *context, size_t index) {
    const search *self = context;
    return !self->takes[index].changed || kt_take_assemble(job, &self->takes[index]);
}

static bool audit_chunk(kt_job *job, void *context, size_t index) {
    const search *self = context;
    const kt_chunk *chunk = self->tasks[index];
    return kt_audit_chunk(job, &self->casts[chunk->cast], chunk, &self->audit_options,
                          &self->audits[chunk - self->chunks]);
}

/* Runs a step that stands for the progress between two shares of the search. */
static bool run(search *self, size_t count, kt_task_fn task, double from, double to) {
    kt_job step = kt_job_within(self->job, self->job->arena, from, to);
    return kt_job_run(&step, count, task, self);
}

/* Lists the stale windows that are pilots of long clips, or those that are not. */
static size_t list_windows(const search *self, bool pilots) {
    size_t count = 0;
    for (const kt_take *take = self->takes; take != self->takes + self->clip_count; take++) {
        for (size_t w = 0; w < take->plan.window_count; w++) {
            const kt_window *window = &take->windows[w];
            if (take->stale[w] && pilots == (window->pilot && take->plan.window_count > 1)) {
                self->tasks[count++] = &take->windows[w];
            }
        }
    }
    return count;
}

static size_t list_chunks(const search *self) {
    size_t count = 0;
    for (size_t i = 0; i < self->chunk_count; i++) {
        const kt_chunk *chunk = &self->chunks[i];
        const float *times = chunk->instants.times + chunk->first;
        if (kt_take_is_stale(&self->takes[chunk->cast], times[0], times[chunk->count - 1])) {
            self->tasks[count++] = &self->chunks[i];
        }
    }
    return count;
}

/* Hands the faults of the chunks just audited to their takes. Sets `*again` if any has changed. */
static bool heed_faults(const search *self, size_t audited, int round, bool *again) {
    for (kt_take *take = self->takes; take != self->takes + self->clip_count; take++) {
        take->changed = false;
        for (size_t w = 0; w < take->plan.window_count; w++) {
            take->stale[w] = false;
        }
    }
    *again = false;
    for (size_t i = 0; i < audited; i++) {
        const kt_chunk *chunk = self->tasks[i];
        const kt_audit *audit = &self->audits[chunk - self->chunks];
        kt_take *take = &self->takes[chunk->cast];
        if (audit->fault_count && round + 1 >= MOST_ROUNDS) {
            kt_take_give_up(take, "the tolerance could not be held");
        }
        for (size_t f = 0; f < audit->fault_count; f++) {
            if (!kt_take_heed(self->job->arena, take, audit->faults[f], round)) {
                return kt_fail_memory(self->job->error);
            }
        }
        *again |= take->changed;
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
        if (!run(self, audited, audit_chunk, from + 0.7 * span, from + span) ||
            !heed_faults(self, audited, round, &again)) {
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

static bool set_stage(search *self, const kt_rig *rig, const kt_clip *clips, kt_clip *results) {
    kt_job step = kt_job_within(self->job, self->job->arena, 0, 0);
    kt_setting *setting = &self->setting;
    if (!kt_stage_build(&step, rig, &setting->stage) ||
        (morphs_anything(clips, self->clip_count) &&
         !kt_morph_terms_build(&step, rig, &setting->morph_terms))) {
        return false;
    }
    bool built = kt_hulls_build(step.arena, &setting->stage, &setting->hulls);
    double budget = kt_cast_budget(clips, self->clip_count);
    for (size_t c = 0; built && c < self->clip_count; c++) {
        built = kt_cast_build(step.arena, &setting->stage, &clips[c], &results[c], &budget,
                              &self->casts[c]);
        self->takes[c].plan =
            (kt_plan){.setting = setting, .clip = &clips[c], .cast = &self->casts[c]};
        self->takes[c].result = &results[c];
    }
    step = kt_job_within(self->job, self->job->arena, 0, 0.04);
    return built ? kt_survey(&step, self->casts, self->clip_count) : kt_fail_memory(step.error);
}

static bool list_work(search *self) {
    kt_arena *arena = self->job->arena;
    if (!kt_chunks_make(arena, self->casts, self->clip_count, KT_MEASURE_PARTS, &self->chunks,
                        &self->chunk_count)) {
        return kt_fail_memory(self->job->error);
    }
    size_t count = self->chunk_count;
    for (size_t c = 0; c < self->clip_count; c++) {
        count += self->takes[c].plan.window_count;
    }
    self->audits = kt_alloc_zeroed(arena, self->chunk_count, sizeof *self->audits);
    self->tasks = kt_alloc(arena, count, sizeof(void *));
    return (self->audits && self->tasks) || kt_fail_memory(self->job->error);
}

static bool report(kt_job *job, const search *self, kt_measurement *measurements) {
    for (size_t i = 0; i < self->chunk_count; i++) {
        kt_audit_add(&self->audits[i], &measurements[self->chunks[i].cast]);
    }
    bool told = true;
    for (size_t c = 0; told && c < self->clip_count; c++) {
        const kt_take *take = &self->takes[c];
        measurements[c].extent = self->casts[c].extent;
        told = !take->lossless_because ||
               kt_job_warn(job, "clip \"%s\" was only trimmed losslessly: %s",
                           take->plan.clip->name, take->lossless_because);
    }
    return told;
}

bool kt_search(kt_job *job, const kt_rig *rig, const kt_clip *clips, size_t clip_count,
               const kt_goal *goal, kt_clip *results, kt_measurement *measurements) {
    kt_arena scratch = kt_job_scratch(job);
    kt_job inner = kt_job_within(job, &scratch, 0, 1);
    search self = {
        .job = &inner,
        .setting = {.goal = goal},
        .audit_options = {.limited = true, .tolerance = goal->tolerance, .planted = goal->planted},
        .clip_count = clip_count,
        .casts = kt_alloc(&scratch, clip_count, sizeof(kt_cast)),
        .takes = kt_alloc(&scratch, clip_count, sizeof(kt_take))};
    if (!self.casts || !self.takes) {
        kt_arena_clear(&scratch);
        return kt_fail_memory(job->error);
    }
    for (size_t c = 0; c < clip_count; c++) {
        self.takes[c] = (kt_take){.arena = kt_job_scratch(job)};
    }
    const bool done = set_stage(&self, rig, clips, results) &&
                      run(&self, clip_count, start_take, 0.04, 0.06) && list_work(&self) &&
                      run_rounds(&self) && report(job, &self, measurements);
    for (size_t c = 0; c < clip_count; c++) {
        kt_arena_adopt(job->arena, &self.takes[c].arena);
    }
    kt_arena_clear(&scratch);
    return done;
}
