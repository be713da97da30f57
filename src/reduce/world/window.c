/* Fitting a window's tracks one by one. After a violation, only the joints that it concerns. */
#include "reduce/world/window.h"

#include <assert.h>
#include <string.h>

#include "measure/pose.h"
#include "reduce/track/finish.h"

/* The share of the tolerance by which one span may play differently under nlerp. */
#define NLERP_ROOM 1.0
typedef struct solver {
    kt_job *job;
    kt_window *window;
    const kt_plan *plan;
    kt_arena arena;
    kt_pose_error pose_error;
    kt_shared_timelines timelines;
    kt_joint_state *joints;
} solver;

/* The squared angle of an arc whose nlerp error is `error`, by inverting kt_nlerp_gap. */
static float widest_turn(double error) {
    double angle2 = 2; /* short of half a turn, where the way round is in doubt */
    while (kt_nlerp_gap(angle2) > error && angle2 > 1e-6) {
        angle2 *= 0.9;
    }
    return (float)angle2;
}

static bool fit_budget(solver *self, uint32_t b, const kt_error_metric *metric,
                       kt_joint_state *state) {
    kt_window *window = self->window;
    const kt_reduce_settings *settings = self->plan->shared->settings;
    kt_track_budget *budget = &self->plan->budgets[b];
    kt_track *part = &window->tracks[b];
    kt_arena scratch = kt_job_scratch(self->job);
    kt_fitter fitter = {
        .metric = metric,
        .settings = settings,
        .seamed = self->plan->window_count > 1,
        .seam = budget->seam,
        .widest_turn = widest_turn(2 * NLERP_ROOM / (budget->sensitivity * state->turn_factor))};
    const bool leads = window->pilot && !window->solves;
    const kt_choice choice = {.settings = settings,
                              .sensitivity = budget->sensitivity,
                              .largest = budget->largest,
                              .density = budget->demand / budget->track->count,
                              .rest = kt_rest_value(self->plan->pair->prepared->rig, budget->track),
                              .exact = &self->plan->exact[budget->index],
                              .format = fitter.seamed && !leads ? &budget->format : NULL,
                              .timelines = &self->timelines};
    bool passes = false;
    bool done =
        kt_fitter_start(&scratch, &fitter) &&
        (!window->solves || !part->count ||
         kt_choose_again(&fitter, &self->timelines, part, kt_limit_to_stay(state), &passes));
    state->changed |= !passes;
    done = done && (passes || kt_choose(self->job->arena, &fitter, &choice, part,
                                        leads ? &budget->format : NULL));
    kt_arena_clear(&scratch);
    return done;
}

/* Lays a result over the rows of the original. A window of a long clip has only part of it. */
static void play(const solver *self, const kt_track *part, bool whole, kt_rows scratch,
                 kt_rows rows) {
    const kt_sample_times samples = self->window->samples;
    if (!part->count) {
        return;
    }
    const size_t first = whole ? 0 : kt_sample_times_find(samples, part->times[0]);
    const size_t end =
        whole ? samples.count : kt_sample_times_find(samples, part->times[part->count - 1]) + 1;
    uint32_t key = kt_track_find(part, samples.times[0]);
    KT_DISPATCH(kt_sample_rows)(part, samples.times, samples.count, false, &key, scratch);
    for (size_t c = 0; c < part->width; c++) {
        memcpy(rows.floats + c * rows.stride + first, scratch.floats + c * scratch.stride + first,
               (end - first) * sizeof(float));
    }
}

/* What morphing uses of the tolerance is taken from the joints that carry the mesh. */
static void charge_carriers(const solver *self, const kt_track_budget *budget, const float *shares,
                            bool *charged) {
    for (size_t c = 0; c < budget->morphs.carrier_count; c++) {
        const uint32_t joint = self->plan->owners[budget->morphs.carriers[c]];
        if (joint == KT_NONE || charged[joint]) {
            continue;
        }
        charged[joint] = true;
        float *scale = self->pose_error.joints[joint].own_scale;
        for (size_t s = 0; s < self->pose_error.count; s++) {
            const float left = 1 - fminf(shares[s] * budget->share, 0.9F);
            scale[s] = scale[s] > 1 / left ? scale[s] : 1 / left;
        }
    }
}

static bool solve_weights(solver *self, uint32_t b, kt_arena *scratch) {
    const kt_track_budget *budget = &self->plan->budgets[b];
    const kt_window *window = self->window;
    const size_t width = budget->track->width;
    kt_error_metric metric = {.track = budget->track,
                              .times = self->pose_error.times,
                              .count = self->pose_error.count,
                              .inverse_limits = budget->morphs.inverse_limits,
                              .terms = budget->morphs.terms.terms,
                              .term_count = budget->morphs.terms.count,
                              .term_scale = 1 / budget->share};
    bool *charged = kt_alloc_zeroed(scratch, self->plan->joint_count, sizeof *charged);
    kt_rows spare;
    if (!charged || !kt_metric_start_components(scratch, &metric) ||
        !kt_rows_allocate(scratch, metric.count, 2 * width, &spare)) {
        return false;
    }
    kt_tighten(&self->window->tightenings, &self->pose_error, KT_VIOLATION_MORPH,
               budget->moving_node, metric.scale);
    if (!fit_budget(self, b, &metric, &(kt_joint_state){.turn_factor = 1, .strayed = true})) {
        return false;
    }
    const kt_rows played = {spare.floats + width * spare.stride, spare.stride};
    memcpy(played.floats, metric.original.floats, width * played.stride * sizeof(float));
    play(self, &window->tracks[b], self->plan->window_count == 1, spare, played);
    KT_DISPATCH(kt_metric_morphs)(&metric, played, spare.floats);
    charge_carriers(self, budget, spare.floats, charged);
    return true;
}

/* Lays a result over a joint's local rows. A hidden joint stays shown. */
static void play_local(const solver *self, uint32_t j, const kt_track *part, bool whole) {
    const kt_joint_rows *rows = &self->pose_error.joints[j];
    const kt_rows local = kt_local_part(rows->local, part->path);
    const bool hidden = part->count && part->path == KT_PATH_SCALE && rows->keyed_scale.floats;
    if (hidden) {
        memcpy(local.floats, rows->keyed_scale.floats, 3 * local.stride * sizeof(float));
    }
    play(self, part, whole, self->pose_error.metric.target, local);
    if (hidden) {
        kt_pose_error_show(&self->pose_error, j);
    }
}

/* The tracks that are chosen later may still share those of a joint that stays as it is. */
static bool keep_timelines(solver *self, const kt_joint *joint) {
    bool done = true;
    for (kt_path path = KT_PATH_TRANSLATION; done && path <= KT_PATH_SCALE; path++) {
        done = joint->budgets[path] == KT_NONE || self->plan->window_count > 1 ||
               kt_timelines_add_track(&self->timelines, self->window->samples,
                                      &self->window->tracks[joint->budgets[path]]);
    }
    return done;
}

static bool solve_joint(solver *self, uint32_t j) {
    const kt_plan *plan = self->plan;
    const kt_joint *joint = &plan->joints[j];
    kt_pose_error *pose_error = &self->pose_error;

    kt_joint_state *state = &self->joints[j];
    state->changed = joint->parent != KT_NONE && self->joints[joint->parent].changed;
    if (!state->changed && !state->leads_to_stray) {
        return keep_timelines(self, joint);
    }
    KT_DISPATCH(kt_pose_error_enter)(pose_error, j);
    for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
        const kt_track *track = plan->pair->nodes[joint->moving_node].tracks[KT_BEFORE][path];
        if (track && joint->budgets[path] == KT_NONE) {
            play_local(self, j, &plan->base[track - plan->clip->tracks], true);
        }
    }
    for (int turn = 0; turn < 3; turn++) {
        const kt_path path = kt_path_in_turn(turn);
        const uint32_t b = joint->budgets[path];
        if (b == KT_NONE) {
            continue;
        }
        KT_DISPATCH(kt_pose_error_set_metric)(pose_error, j, &plan->budgets[b]);
        if (!fit_budget(self, b, &pose_error->metric, &self->joints[j])) {
            return false;
        }
        play_local(self, j, &self->window->tracks[b], plan->window_count == 1);
    }
    if (joint->branches) {
        KT_DISPATCH(kt_pose_error_update)(pose_error, j);
    }
    return true;
}

static void mark_planted_points(const solver *self, uint32_t j) {
    float *forced = self->pose_error.metric.left;
    memset(forced, 0, kt_padded(self->pose_error.count) * sizeof *forced);
    if (self->joints[j].slid) {
        kt_tighten(&self->window->tightenings, &self->pose_error, KT_VIOLATION_PLANTED, j, forced);
    }
    KT_DISPATCH(kt_planted_points_mark)
    (&self->pose_error, j, forced, self->pose_error.metric.target);
}

/* Solves those of the joints from `first` to before `end` that are not `skipped`. */
static bool solve_joints(solver *self, uint32_t first, uint32_t end, const bool *skipped) {
    for (uint32_t j = first; j < end; j++) {
        if (!kt_job_progress(self->job, (double)(j - first) / (end - first))) {
            return false;
        }
        if (!skipped[j] && !solve_joint(self, j)) {
            return kt_fail_memory(self->job->error);
        }
    }
    return true;
}

/* The joints lie depth first. Once the ancestors of one are solved, those before it and those from
 * it on need nothing of each other, and can have a thread each. */
typedef struct halves {
    const solver *whole;
    bool *solved; /* by joint */
} halves;

static bool solve_half(kt_job *job, void *context, size_t index) {
    const halves *both = context;
    solver self = *both->whole;
    self.job = job;
    self.arena = kt_job_scratch(job);
    self.timelines.arena = &self.arena;
    const uint32_t bounds[] = {0, self.plan->middle_joint, self.plan->joint_count};
    const bool done = kt_pose_error_add_scratch(&self.arena, &self.pose_error)
                          ? solve_joints(&self, bounds[index], bounds[index + 1], both->solved)
                          : kt_fail_memory(job->error);
    kt_arena_clear(&self.arena);
    return done;
}

static bool solve_all_joints(solver *self) {
    const kt_plan *plan = self->plan;
    halves both = {self, kt_alloc_zeroed(&self->arena, plan->joint_count, sizeof(bool))};
    if (!both.solved) {
        return kt_fail_memory(self->job->error);
    }
    if (!plan->middle_joint) {
        return solve_joints(self, 0, plan->joint_count, both.solved);
    }
    for (uint32_t j = plan->joints[plan->middle_joint].parent; j != KT_NONE;
         j = plan->joints[j].parent) {
        both.solved[j] = true;
    }
    for (uint32_t j = 0; j < plan->middle_joint; j++) {
        if (both.solved[j] && !solve_joint(self, j)) {
            return kt_fail_memory(self->job->error);
        }
    }
    return kt_job_run(self->job, 2, solve_half, &both);
}

static bool solve(solver *self) {
    const kt_plan *plan = self->plan;
    self->joints = kt_alloc_zeroed(&self->arena, plan->joint_count, sizeof *self->joints);
    if (!self->joints ||
        !kt_pose_error_start(&self->arena, plan, self->window->samples, &self->pose_error)) {
        return kt_fail_memory(self->job->error);
    }
    for (uint32_t b = 0; b < plan->budget_count && plan->budgets[b].track->path == KT_PATH_WEIGHTS;
         b++) {
        kt_arena scratch = kt_job_scratch(self->job);
        const bool solved = solve_weights(self, b, &scratch);
        kt_arena_clear(&scratch);
        if (!solved) {
            return kt_fail_memory(self->job->error);
        }
    }
    if (!KT_DISPATCH(kt_planted_points_start)(&self->arena, &self->pose_error)) {
        return kt_fail_memory(self->job->error);
    }
    kt_tightenings_apply(&self->window->tightenings, self->window->solves, &self->pose_error,
                         self->joints);
    for (uint32_t j = 0; j < plan->joint_count && plan->joints[j].planted_count; j++) {
        KT_DISPATCH(kt_pose_error_pose)(&self->pose_error, j);
        mark_planted_points(self, j);
    }
    KT_DISPATCH(kt_pose_error_gather)(&self->pose_error);
    return solve_all_joints(self);
}

bool kt_window_solve(kt_job *job, kt_window *window) {
    assert(window->samples.count > 0);
    solver self = {
        .job = job, .window = window, .plan = window->plan, .arena = kt_job_scratch(job)};
    self.timelines.arena = &self.arena;
    const bool solved = solve(&self);
    kt_arena_clear(&self.arena);
    window->solves++;
    return solved;
}
