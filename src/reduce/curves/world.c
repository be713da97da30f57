/* Finds which curves may change and which of them move the same nodes, and takes each such group
 * through the rounds. */
#include "measure/verify.h"
#include "reduce/curves/world_error.h"
#include "reduce/rounds/rounds.h"

/* Memory goes with nodes times key times, and time with the depth of the nodes too. Both may grow
 * with the keys, so only a small clip that implies a vast amount of work can pass these. */
static const double free_cells = 1 << 20;
static const double cells_per_key = 64;
static const double work_per_cell = 64;

typedef struct group {
    kt_world_group world;
    KT_LIST(float) missed; /* the times of this round's violations that the fit did not look at */
    float
        excess; /* the worst of the others, or 0. It starts at 1, which calls for a first search. */
    const char *lossless_because; /* once it is given up */
} group;

typedef struct reducer {
    kt_arena *scratch;
    const kt_curve_plan *plan;
    kt_world_curve *curves; /* as in the plan; without a `work` if it may not change */
    KT_LIST(kt_rig_playback) playbacks;
    group *groups; /* by the playback that leads each */
    bool too_large;
    const char *lossless_because;
} reducer;

/* ---- Playbacks */

/* A curve may not change if some node below it may not move, or if it carries other parts. */
static void add_playback(reducer *self, kt_rigged_clip *rig, kt_clip_pair *pair) {
    kt_world_curve *(*curves)[3] = kt_alloc_zeroed(self->scratch, pair->node_count, sizeof *curves);
    bool *exact = kt_alloc_zeroed(self->scratch, pair->node_count, sizeof *exact);
    for (uint32_t n = pair->node_count; n--;) {
        const kt_moving_node *node = &pair->nodes[n];
        const double tolerance = kt_tolerance_at(pair, n);
        const bool reached =
            kt_verify_limit(pair, n, tolerance) <= tolerance && isfinite(node->extent);
        if (!reached && tolerance > 0) {
            self->lossless_because = "floats are too coarse to measure so fine a tolerance";
        }
        exact[n] |= !reached || tolerance == 0;
        if (node->parent != KT_NONE) {
            exact[node->parent] |= exact[n];
        }
        for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
            const kt_track *track = node->tracks[KT_BEFORE][path];
            if (track) {
                curves[n][path] = &self->curves[rig->works[track - rig->scene.clips->tracks] -
                                                self->plan->curves];
                curves[n][path]->work = exact[n] || node->shared ? NULL : curves[n][path]->work;
            }
        }
    }
    self->too_large |= pair->too_large;
    kt_push(self->scratch, &self->playbacks, (kt_rig_playback){rig, pair, curves});
}

static uint32_t leader_of(uint32_t *leaders, uint32_t p) {
    while (leaders[p] != p) {
        p = leaders[p] = leaders[leaders[p]];
    }
    return p;
}

static void make_groups(reducer *self) {
    const size_t count = self->playbacks.count;
    uint32_t *leaders = kt_alloc(self->scratch, count, sizeof *leaders);
    /* By curve: 1 more than the first playback that has it. */
    uint32_t *users = kt_alloc_zeroed(self->scratch, self->plan->curve_count, sizeof *users);
    KT_LIST(kt_world_curve *) order = {0};
    for (uint32_t p = 0; p < count; p++) {
        const kt_rig_playback *playback = &self->playbacks.items[p];
        leaders[p] = p;
        for (size_t i = 0; i < 3 * (size_t)playback->pair->node_count; i++) {
            kt_world_curve **curve = &playback->curves[i / 3][i % 3];
            *curve = *curve && (*curve)->work ? *curve : NULL;
            if (*curve && users[*curve - self->curves]) {
                leaders[leader_of(leaders, users[*curve - self->curves] - 1)] = p;
            } else if (*curve) {
                users[*curve - self->curves] = p + 1;
                kt_push(self->scratch, &order, *curve);
            }
        }
    }
    self->groups = kt_alloc_zeroed(self->scratch, count, sizeof *self->groups);
    for (uint32_t p = 0; p < count; p++) {
        kt_push(self->scratch, &self->groups[leader_of(leaders, p)].world.playbacks,
                self->playbacks.items[p]);
    }
    for (size_t i = 0; i < order.count; i++) {
        group *joined = &self->groups[leader_of(leaders, users[order.items[i] - self->curves] - 1)];
        kt_push(self->scratch, &joined->world.curves, order.items[i]);
    }
}

/* Whether a search would take far more time or memory than the keys account for. */
static bool is_vast(const kt_clip_pair *pair) {
    double keys = 0;
    double posed = 0;
    for (size_t i = 0; i < 3 * (size_t)pair->node_count; i++) {
        const kt_moving_node *own = &pair->nodes[i / 3];
        const kt_track *track = own->tracks[KT_BEFORE][i % 3];
        if (track && track->count > 1 && !own->shared) {
            keys += track->count;
            posed += pair->prepared->hierarchy.span[own->node];
        }
    }
    const double times = (double)kt_sample_times_count_cut(pair->keys, 1);
    const double allowed = free_cells + cells_per_key * keys;
    return times * pair->node_count > allowed || times * posed > work_per_cell * allowed;
}

/* ---- Rounds */

/* Mends the curves, searches anew or goes back to the lossless keys, and hands the curves to the
 * pairs' tracks. The fit sees every point, so a violation is a peak between its times, and becomes
 * one of them. If one outlasts that, the search starts again within tighter limits. */
static void fit(kt_job *job, void *context) {
    group *self = context;
    kt_world_group *world = &self->world;
    if (self->missed.count) {
        qsort(self->missed.items, self->missed.count, sizeof(float), kt_order_floats);
        kt_sample_times both[] = {world->peaks, {self->missed.items, self->missed.count}};
        kt_sample_times_merge(job->arena, both, 2, &world->peaks);
    }
    const bool searches = world->curves.count && !self->lossless_because;
    if (searches && self->excess > 0) {
        world->share /= fminf(self->excess, 2);
        kt_world_search(job, world);
    } else if (searches) {
        kt_world_mend(job, world);
    }
    self->excess = 0;
    self->missed.count = 0;
    for (size_t i = 0; self->lossless_because && i < world->curves.count; i++) {
        kt_curve_start(job->arena, world->curves.items[i]->work, KT_EXACTLY_FLAT);
    }
    for (size_t p = 0; p < world->playbacks.count; p++) {
        const kt_rig_playback *at = &world->playbacks.items[p];
        for (size_t i = 0; i < 3 * (size_t)at->pair->node_count; i++) {
            if (at->curves[i / 3][i % 3]) {
                const kt_track *track = at->pair->nodes[i / 3].tracks[KT_AFTER][i % 3];
                kt_rigged_clip_renew(job->arena, at->rig, (size_t)(track - at->rig->after.tracks));
            }
        }
    }
}

static bool constrain(kt_job *job, void *context, const kt_clip_pair *pair,
                      const kt_violation *violation, bool give_up) {
    group *self = context;
    (void)pair;
    const kt_sample_times peaks = self->world.peaks;
    if (peaks.count &&
        bsearch(&violation->time, peaks.times, peaks.count, sizeof(float), kt_order_floats)) {
        self->excess = fmaxf(self->excess, violation->excess);
    } else {
        kt_push(job->arena, &self->missed, violation->time);
    }
    const bool searches = self->world.curves.count && !self->lossless_because;
    if (searches && give_up) {
        self->lossless_because = "the tolerance could not be held";
    }
    return searches;
}

static void run_group(kt_job *job, void *context, size_t index) {
    const reducer *clip = context;
    group *self = &clip->groups[index];
    const size_t count = self->world.playbacks.count;
    kt_clip_pair **pairs = kt_alloc(job->arena, count, sizeof(kt_clip_pair *));
    for (size_t p = 0; p < count; p++) {
        pairs[p] = self->world.playbacks.items[p].pair;
        if (self->world.curves.count && is_vast(pairs[p])) {
            self->lossless_because = "too many nodes move for too long, on too few keys";
        }
    }
    self->world.options = clip->plan->options;
    self->excess = 1;
    self->world.share = 1;
    self->world.arena = kt_scratch(job->arena);
    if (count) {
        kt_rounds_run(job, pairs, count, &(kt_round_steps){self, fit, .constrain = constrain});
    }
    kt_scratch_free(self->world.arena);
}

bool kt_curves_reduce_in_world(kt_job *job, const kt_curve_plan *plan, kt_rigged_clip *rigs,
                               size_t rig_count, const char **lossless_because) {
    reducer self = {kt_scratch(job->arena), .plan = plan};
    kt_job preparing = kt_job_within(job, self.scratch, 0, 0);
    kt_job ending = kt_job_within(job, job->arena, 1, 1);
    self.curves = kt_alloc_zeroed(self.scratch, plan->curve_count, sizeof *self.curves);
    for (size_t i = 0; i < plan->curve_count; i++) {
        kt_curve_work *work = &plan->curves[i];
        if (work->in_world) {
            kt_curve_start(job->arena, work, KT_EXACTLY_FLAT);
            self.curves[i].work = kt_curve_is_constant(&work->before) ? NULL : work;
        }
    }
    kt_prepared_rig *prepared = kt_alloc(self.scratch, rig_count, sizeof *prepared);
    kt_playbacks *made = kt_alloc(self.scratch, rig_count, sizeof *made);
    for (size_t r = 0; r < rig_count; r++) {
        kt_rigged_clip *rig = &rigs[r];
        kt_measure_options options = kt_rigged_clip_options(rig, plan->options);
        options.limited = true;
        kt_rigged_clip_play_after(job->arena, rig);
        kt_rig_prepare(&preparing, &rig->scene.rig, &prepared[r]);
        kt_playbacks_build(&preparing, &prepared[r], rig->scene.clips, &rig->after, 1, &options,
                           &made[r]);
        for (size_t p = 0; p < made[r].count; p++) {
            add_playback(&self, rig, &made[r].pairs[p]);
        }
    }
    *lossless_because =
        self.too_large ? "too many nodes move for too long to measure" : self.lossless_because;
    if (!self.too_large) {
        make_groups(&self);
        kt_job_each(job, self.playbacks.count, run_group, &self);
        for (size_t p = 0; p < self.playbacks.count; p++) {
            const char *cause = self.groups[p].lossless_because;
            *lossless_because = cause ? cause : *lossless_because;
        }
        for (size_t r = 0; r < rig_count; r++) {
            kt_playbacks_gather(&ending, &made[r], rigs[r].scene.clips, 1, &rigs[r].measurement);
        }
    }
    kt_scratch_free(self.scratch);
    return !self.too_large;
}
