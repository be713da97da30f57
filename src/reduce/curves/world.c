/* Finds which curves may change and which of them move the same nodes, and takes each such group
 * through the rounds. */
#include "reduce/curves/rigged_clip.h"

#include "measure/verify.h"
#include "reduce/curves/world_search.h"
#include "reduce/rounds/rounds.h"

/* The parts that a first search looks at each interval between keys in. With fewer, more peaks are
 * missed, and more searches have to be repeated. */
static const uint32_t first_parts = 8;

typedef struct reducer reducer;

/* Playbacks that share curves. */
typedef struct group {
    const reducer *clip;
    kt_rig_playback *playbacks;
    size_t count;
    bool searched;
    uint32_t parts;
    float excess; /* the worst since the last search */
    const char *lossless_because;
} group;

struct reducer {
    const kt_curve_plan *plan;
    kt_world_notes *notes;
    kt_world_curve *curves; /* as in the plan */
    kt_rig_playback *playbacks;
    size_t playback_count;
    group *groups; /* by the playback that leads each */
};

/* ---- Playbacks */

/* A curve may not change if some node below it may not move, or if it carries other parts. */
static void set_limits(const reducer *self, const kt_rig_playback *playback) {
    const kt_clip_pair *pair = playback->pair;
    for (uint32_t n = 0; n < pair->node_count; n++) {
        const double tolerance = kt_tolerance_at(pair, n);
        const bool reached =
            kt_verify_limit(pair, n, tolerance) <= tolerance && isfinite(pair->nodes[n].extent);
        playback->limits[n][0] = reached ? (float)kt_fit_limit(pair, n, tolerance) : 0;
        playback->limits[n][1] = (float)kt_fit_limit(pair, n, kt_planted_tolerance_at(pair, n));
        if (!reached && tolerance > 0) {
            self->notes->lossless_because = "floats are too coarse to measure so fine a tolerance";
        }
    }
    for (uint32_t n = pair->node_count; n--;) {
        const kt_moving_node *node = &pair->nodes[n];
        const bool exact = playback->limits[n][0] == 0;
        if (exact && node->parent != KT_NONE) {
            playback->limits[node->parent][0] = 0;
        }
        for (kt_path path = KT_PATH_TRANSLATION; (exact || node->shared) && path <= KT_PATH_SCALE;
             path++) {
            kt_world_curve *curve = kt_free_curve(self->curves, playback, n, path);
            if (curve) {
                curve->free = false;
            }
        }
    }
}

static bool add_playbacks(kt_job *job, reducer *self, kt_rigged_clip *rig, kt_playbacks *made,
                          size_t *capacity) {
    kt_measure_options options = kt_rigged_clip_options(rig, self->plan->options);
    options.limited = true;
    kt_prepared_rig *prepared = kt_alloc(job->arena, 1, sizeof *prepared);
    if (!(prepared ? kt_rig_prepare(job, &rig->scene.rig, prepared) : kt_fail_memory(job->error)) ||
        !kt_playbacks_build(job, prepared, rig->scene.clips, &rig->after, 1, &options, made)) {
        return false;
    }
    for (kt_clip_pair *pair = made->pairs; pair != made->pairs + made->count; pair++) {
        float(*limits)[2] = kt_alloc(job->arena, pair->node_count, sizeof *limits);
        self->playbacks = kt_grow(job->arena, self->playbacks, capacity, self->playback_count + 1,
                                  sizeof *self->playbacks);
        if (!self->playbacks || !limits) {
            return kt_fail_memory(job->error);
        }
        self->notes->measured &= !pair->too_large;
        self->playbacks[self->playback_count] = (kt_rig_playback){rig, pair, limits, NULL};
        set_limits(self, &self->playbacks[self->playback_count++]);
    }
    return true;
}

/* ---- Groups */

static uint32_t leader_of(uint32_t *leaders, uint32_t p) {
    while (leaders[p] != p) {
        p = leaders[p] = leaders[leaders[p]];
    }
    return p;
}

static bool make_groups(kt_job *job, reducer *self) {
    uint32_t *leaders = kt_alloc(job->arena, self->playback_count, sizeof *leaders);
    uint32_t *users = kt_alloc_zeroed(job->arena, self->plan->curve_count, sizeof *users);
    self->groups = kt_alloc_zeroed(job->arena, self->playback_count, sizeof *self->groups);
    if (!leaders || !users || !self->groups) {
        return kt_fail_memory(job->error);
    }
    for (uint32_t p = 0; p < self->playback_count; p++) {
        leaders[p] = p;
        for (uint32_t i = 0; i < 3 * self->playbacks[p].pair->node_count; i++) {
            const kt_world_curve *curve =
                kt_free_curve(self->curves, &self->playbacks[p], i / 3, (kt_path)(i % 3));
            if (curve) {
                uint32_t *user = &users[curve - self->curves];
                leaders[leader_of(leaders, *user ? *user - 1 : p)] = p;
                *user = p + 1;
                self->groups[p].searched = true;
            }
        }
    }
    for (uint32_t p = (uint32_t)self->playback_count; p--;) {
        group *joined = &self->groups[leader_of(leaders, p)];
        joined->clip = self;
        self->playbacks[p].next = joined->playbacks;
        joined->playbacks = &self->playbacks[p];
        joined->count++;
    }
    return true;
}

/* ---- Rounds */

/* The fit sees every point, so a violation is a peak between its times. A new search has its peaks
 * elsewhere, and so takes all the measurement's times. Only rounding can then be left. */
static void tighten(group *self) {
    const bool saw_all = self->parts == self->playbacks->pair->options.parts;
    for (const kt_rig_playback *at = self->playbacks; saw_all && at; at = at->next) {
        for (size_t i = 0; i < 2 * (size_t)at->pair->node_count; i++) {
            at->limits[i / 2][i % 2] /= fminf(self->excess, 2);
        }
    }
    self->parts = self->parts ? self->playbacks->pair->options.parts : first_parts;
    self->excess = 1;
}

/* Searches anew, or goes back to the lossless keys, and hands the curves to the pairs' tracks. */
static bool fit(kt_job *job, void *context) {
    group *self = context;
    kt_world_curve *curves = self->clip->curves;
    tighten(self);
    bool done = !self->searched || kt_curve_search_run(job, self->clip->plan->options, self->parts,
                                                       self->playbacks, curves);
    for (const kt_rig_playback *at = self->playbacks; at; at = at->next) {
        for (uint32_t i = 0; done && i < 3 * at->pair->node_count; i++) {
            const kt_world_curve *curve = kt_free_curve(curves, at, i / 3, (kt_path)(i % 3));
            const kt_track *track = at->pair->nodes[i / 3].tracks[KT_AFTER][i % 3];
            done = !curve ||
                   ((self->searched || kt_curve_start(job, curve->work, (kt_flat_rule){0, 0})) &&
                    kt_rigged_clip_renew(job, at->rig, (size_t)(track - at->rig->after.tracks)));
        }
    }
    return done;
}

static bool constrain(kt_job *job, void *context, const kt_clip_pair *pair,
                      const kt_violation *violation, bool give_up, bool *again) {
    group *self = context;
    (void)job;
    (void)pair;
    self->excess = fmaxf(self->excess, violation->excess);
    *again |= self->searched;
    if (give_up && self->searched) {
        self->searched = false;
        self->lossless_because = "the tolerance could not be held";
    }
    return true;
}

static bool run_group(kt_job *job, void *context, size_t index) {
    group *self = &((reducer *)context)->groups[index];
    kt_clip_pair **pairs =
        (kt_clip_pair **)kt_alloc(job->arena, self->count, sizeof(kt_clip_pair *));
    if (!pairs) {
        return kt_fail_memory(job->error);
    }
    size_t count = 0;
    for (const kt_rig_playback *at = self->playbacks; at; at = at->next) {
        pairs[count++] = at->pair;
    }
    if (self->searched && count && kt_curve_search_is_vast(self->playbacks)) {
        self->searched = false;
        self->lossless_because = "too many nodes move for too long, on too few keys";
    }
    const kt_round_steps steps = {.context = self, .fit = fit, .constrain = constrain};
    return !count || kt_rounds_run(job, pairs, count, &steps);
}

bool kt_curves_reduce_in_world(kt_job *job, const kt_curve_plan *plan, kt_rigged_clip *rigs,
                               size_t rig_count, kt_world_notes *notes) {
    kt_arena scratch = kt_job_scratch(job);
    kt_job preparing = kt_job_within(job, &scratch, 0, 0);
    kt_job ending = kt_job_within(job, job->arena, 1, 1);
    kt_playbacks *made = kt_alloc(&scratch, rig_count, sizeof *made);
    reducer self = {.plan = plan,
                    .notes = notes,
                    .curves = kt_alloc(&scratch, plan->curve_count, sizeof *self.curves)};
    *notes = (kt_world_notes){.measured = true};
    bool done = (made && self.curves) || kt_fail_memory(job->error);
    for (size_t i = 0; done && i < plan->curve_count; i++) {
        kt_curve_work *work = &plan->curves[i];
        self.curves[i] = (kt_world_curve){
            .work = work, .free = work->in_world && !kt_curve_is_constant(&work->before)};
        done = !work->in_world || kt_curve_start(job, work, (kt_flat_rule){0, 0});
    }
    for (size_t r = 0, capacity = 0; done && r < rig_count; r++) {
        done = kt_rigged_clip_play_after(job, &rigs[r]) &&
               add_playbacks(&preparing, &self, &rigs[r], &made[r], &capacity);
    }
    if (!notes->measured) {
        notes->lossless_because = "too many nodes move for too long to measure";
        self.playback_count = rig_count = 0;
    }
    done = done && make_groups(&preparing, &self) &&
           kt_job_run(job, self.playback_count, run_group, &self);
    for (size_t p = 0; done && p < self.playback_count; p++) {
        const char *cause = self.groups[p].lossless_because;
        notes->lossless_because = cause ? cause : notes->lossless_because;
    }
    for (size_t r = 0; done && r < rig_count; r++) {
        done = kt_playbacks_gather(&ending, &made[r], rigs[r].scene.clips, 1, &rigs[r].measurement);
    }
    kt_arena_clear(&scratch);
    return done;
}
