/* Finds which curves may change and which of them move the same nodes, searches each such group,
 * and has src/measure check the result. A group that errs is searched again in tighter limits. */
#include "reduce/curves/world.h"

#include <stdlib.h>

#include "measure/playbacks.h"
#include "measure/verify.h"
#include "reduce/curves/world_search.h"

/* The share of a limit that a first search may use. The rest is for peaks between its samples. */
static const float first_share = 0.98F;

/* A group that errs so many times stays lossless. */
enum { MOST_ROUNDS = 6 };

typedef struct reducer {
    const kt_curve_plan *plan;
    kt_rigged_clip *rigs;
    size_t rig_count;
    kt_world_notes *notes;
    kt_rig_playback *playbacks;
    size_t playback_count;
    bool *free;                /* by curve */
    kt_curve_search *searches; /* those that are yet to hold their limits */
    size_t search_count;
    float **errors; /* by rig, and laid out by node as a playback's limits are */
} reducer;

/* The limit at an index of a playback's `limits`. */
static double limit_at(const reducer *self, const kt_clip_pair *pair, size_t index) {
    const uint32_t n = (uint32_t)(index / 2);
    const double share = index % 2 ? self->plan->options->planted : 1;
    return kt_verify_limit(pair, n, share * kt_tolerance_at(pair, n));
}

/* ---- Playbacks */

static bool set_limits(kt_arena *arena, const reducer *self, kt_rig_playback *playback) {
    const kt_clip_pair *pair = playback->pair;
    playback->limits = kt_alloc(arena, pair->node_count, 2 * sizeof *playback->limits);
    for (size_t i = 0; playback->limits && i < 2 * (size_t)pair->node_count; i++) {
        const double tolerance = kt_tolerance_at(pair, (uint32_t)(i / 2));
        const double limit = limit_at(self, pair, i);
        const bool reached = limit <= tolerance && isfinite(pair->nodes[i / 2].extent);
        playback->limits[i] = reached || i % 2 ? first_share * (float)limit : 0;
        if (!reached && tolerance > 0 && i % 2 == 0) {
            self->notes->lossless_because = "floats are too coarse to measure so fine a tolerance";
        }
    }
    return playback->limits != NULL;
}

static bool add_playbacks(kt_job *job, reducer *self, const kt_rigged_clip *rig, size_t *capacity) {
    const kt_clip *clip = rig->scene.clips;
    const kt_measure_options options = {.tolerance = rig->tolerance};
    kt_prepared_rig *prepared = kt_alloc(job->arena, 1, sizeof *prepared);
    kt_playbacks made;
    if (!prepared) {
        return kt_fail_memory(job->error);
    }
    if (!kt_rig_prepare(job, &rig->scene.rig, prepared) ||
        !kt_playbacks_build(job, prepared, clip, clip, 1, &options, &made)) {
        return false;
    }
    for (size_t p = 0; p < made.count; p++) {
        self->notes->measured &= !made.pairs[p].too_large;
        self->playbacks = kt_grow(job->arena, self->playbacks, capacity, self->playback_count + 1,
                                  sizeof *self->playbacks);
        if (!self->playbacks) {
            return kt_fail_memory(job->error);
        }
        kt_rig_playback *added = &self->playbacks[self->playback_count++];
        *added = (kt_rig_playback){.rig = rig, .pair = &made.pairs[p]};
        if (!set_limits(job->arena, self, added)) {
            return kt_fail_memory(job->error);
        }
    }
    return true;
}

/* The free curve at one of three indices a node, or KT_NONE. */
static uint32_t free_curve(const reducer *self, const kt_rig_playback *playback, size_t index) {
    const uint32_t curve =
        kt_rig_playback_curve(playback, self->plan, (uint32_t)(index / 3), (kt_path)(index % 3));
    return curve != KT_NONE && self->free[curve] ? curve : KT_NONE;
}

/* A curve may not change if some node below it may not move, or if it carries other parts. */
static void hold_curves(const reducer *self, const kt_rig_playback *playback) {
    const kt_clip_pair *pair = playback->pair;
    for (size_t n = pair->node_count; n--;) {
        const kt_moving_node *node = &pair->nodes[n];
        const bool exact = playback->limits[2 * n] == 0;
        if (exact && node->parent != KT_NONE) {
            playback->limits[2 * (size_t)node->parent] = 0;
        }
        for (size_t i = 3 * n; (exact || node->shared) && i < 3 * n + 3; i++) {
            const uint32_t curve = free_curve(self, playback, i);
            if (curve != KT_NONE) {
                self->free[curve] = false;
            }
        }
    }
}

/* ---- Groups */

static uint32_t leader_of(uint32_t *leaders, uint32_t p) {
    while (leaders[p] != p) {
        p = leaders[p] = leaders[leaders[p]];
    }
    return p;
}

/* Returns a union-find of the playbacks that share a free curve, or NULL. One that has none gets
 * KT_NONE. */
static uint32_t *join_playbacks(kt_arena *arena, const reducer *self) {
    uint32_t *leaders = kt_alloc(arena, self->playback_count, sizeof *leaders);
    uint32_t *users = kt_alloc_zeroed(arena, self->plan->curve_count, sizeof *users);
    for (uint32_t p = 0; leaders && users && p < self->playback_count; p++) {
        leaders[p] = KT_NONE;
        for (size_t i = 0; i < 3 * (size_t)self->playbacks[p].pair->node_count; i++) {
            const uint32_t curve = free_curve(self, &self->playbacks[p], i);
            if (curve != KT_NONE) {
                leaders[p] = p;
                leaders[leader_of(leaders, users[curve] ? users[curve] - 1 : p)] = p;
                users[curve] = p + 1;
            }
        }
    }
    return users ? leaders : NULL;
}

static int compare_entries(const void *a, const void *b) {
    const uint64_t x = *(const uint64_t *)a;
    const uint64_t y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static bool make_searches(kt_arena *arena, reducer *self) {
    uint32_t *leaders = join_playbacks(arena, self);
    uint64_t *entries = kt_alloc(arena, self->playback_count, sizeof *entries);
    kt_rig_playback *sorted = kt_alloc(arena, self->playback_count, sizeof *sorted);
    kt_world_curve *curves = kt_alloc_zeroed(arena, self->plan->curve_count, sizeof *curves);
    self->searches = kt_alloc(arena, self->playback_count, sizeof *self->searches);
    if (!leaders || !entries || !sorted || !curves || !self->searches) {
        return false;
    }
    size_t count = 0;
    for (uint32_t p = 0; p < self->playback_count; p++) {
        if (leaders[p] != KT_NONE) {
            entries[count++] = (uint64_t)leader_of(leaders, p) << 32 | p;
        }
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (; end < count && entries[end] >> 32 == entries[first] >> 32; end++) {
            sorted[end] = self->playbacks[(uint32_t)entries[end]];
        }
        const kt_curve_search search = {self->plan, sorted + first, end - first, self->free,
                                        curves};
        if (kt_curve_search_is_vast(&search)) {
            self->notes->lossless_because = "too many nodes move for too long, on too few keys";
        } else {
            self->searches[self->search_count++] = search;
        }
    }
    return true;
}

static bool prepare(kt_job *job, reducer *self) {
    self->free = kt_alloc(job->arena, self->plan->curve_count, sizeof *self->free);
    self->errors = kt_alloc(job->arena, self->rig_count, sizeof *self->errors);
    if (!self->free || !self->errors) {
        return kt_fail_memory(job->error);
    }
    for (size_t r = 0, capacity = 0; r < self->rig_count; r++) {
        const kt_rigged_clip *rig = &self->rigs[r];
        self->errors[r] = kt_alloc_zeroed(job->arena, rig->scene.rig.node_count, 2 * sizeof(float));
        if (!(self->errors[r] ? add_playbacks(job, self, rig, &capacity)
                              : kt_fail_memory(job->error))) {
            return false;
        }
    }
    if (!self->notes->measured) {
        self->notes->lossless_because = "too many nodes move for too long to measure";
        return true;
    }
    for (size_t i = 0; i < self->plan->curve_count; i++) {
        const kt_curve_work *work = &self->plan->curves[i];
        self->free[i] = work->in_world && !kt_curve_is_constant(&work->before);
    }
    for (size_t p = 0; p < self->playback_count; p++) {
        hold_curves(self, &self->playbacks[p]);
    }
    return make_searches(job->arena, self) || kt_fail_memory(job->error);
}

/* ---- Rounds */

static bool run_search(kt_job *job, void *context, size_t index) {
    const reducer *self = context;
    return kt_curve_search_run(job, &self->searches[index]);
}

static bool measure(kt_job *job, const reducer *self) {
    for (size_t r = 0; r < self->rig_count; r++) {
        const kt_measurement *found = &self->rigs[r].measurement;
        if (!kt_rigged_clip_measure(job, &self->rigs[r])) {
            return false;
        }
        for (size_t i = 0; i < found->node_count; i++) {
            float *errors = self->errors[r] + 2 * (size_t)found->nodes[i].index;
            errors[0] = (float)found->nodes[i].error;
            errors[1] = (float)found->slides[i].error;
        }
    }
    return true;
}

/* Returns whether every node held its limits. Another search errs in other places, so all limits
 * shrink a little, and those that were passed shrink by as much again. */
static bool tighten(const reducer *self, const kt_curve_search *search, int round) {
    const float margin = 1 - 0.01F * (float)(1 << round);
    bool held = true;
    for (size_t p = 0; p < search->playback_count; p++) {
        const kt_rig_playback *playback = &search->playbacks[p];
        const float *errors = self->errors[playback->rig - self->rigs];
        for (size_t i = 0; i < 2 * (size_t)playback->pair->node_count; i++) {
            const double error = errors[2 * (size_t)playback->pair->nodes[i / 2].node + i % 2];
            const double limit = limit_at(self, playback->pair, i);
            playback->limits[i] *= margin * (error <= limit ? 1 : (float)fmax(limit / error, 0.1));
            held = held && error <= limit;
        }
    }
    return held;
}

static bool give_up(kt_job *job, const reducer *self, const kt_curve_search *search) {
    self->notes->lossless_because = "the tolerance could not be held";
    for (size_t p = 0; p < search->playback_count; p++) {
        for (size_t i = 0; i < 3 * (size_t)search->playbacks[p].pair->node_count; i++) {
            const uint32_t curve = free_curve(self, &search->playbacks[p], i);
            if (curve != KT_NONE &&
                !kt_curve_start(job, &self->plan->curves[curve], (kt_flat_rule){0, 0})) {
                return false;
            }
        }
    }
    return true;
}

static bool run_rounds(kt_job *job, reducer *self) {
    kt_job last = kt_job_within(job, job->arena, 1, 1);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        /* Each round is taken to be needed less often than the one before. */
        const double left = round ? 0.1 / round : 1;
        kt_job searching = kt_job_within(job, job->arena, 1 - left, 1 - 0.1 / (round + 1));
        kt_job measuring = kt_job_within(&searching, job->arena, 1, 1);
        if (!kt_job_run(&searching, self->search_count, run_search, self) ||
            !measure(&measuring, self)) {
            return false;
        }
        size_t erring = 0;
        for (size_t i = 0; i < self->search_count; i++) {
            if (!tighten(self, &self->searches[i], round)) {
                self->searches[erring++] = self->searches[i];
            }
        }
        self->search_count = erring;
        if (!erring) {
            return true;
        }
    }
    for (size_t i = 0; i < self->search_count; i++) {
        if (!give_up(job, self, &self->searches[i])) {
            return false;
        }
    }
    return measure(&last, self);
}

bool kt_curves_reduce_in_world(kt_job *job, const kt_curve_plan *plan, kt_rigged_clip *rigs,
                               size_t rig_count, kt_world_notes *notes) {
    kt_arena scratch = kt_job_scratch(job);
    kt_job preparing = kt_job_within(job, &scratch, 0, 0);
    reducer self = {.plan = plan, .rigs = rigs, .rig_count = rig_count, .notes = notes};
    *notes = (kt_world_notes){.measured = true};
    bool done = true;
    for (size_t i = 0; done && i < plan->curve_count; i++) {
        done = !plan->curves[i].in_world ||
               kt_curve_start(job, &plan->curves[i], (kt_flat_rule){0, 0});
    }
    done = done && prepare(&preparing, &self) && (!notes->measured || run_rounds(job, &self));
    kt_arena_clear(&scratch);
    return done;
}
