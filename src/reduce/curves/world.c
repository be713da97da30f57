/* Finds which curves may change and which of them move the same nodes, and takes each such group
 * through the rounds. A tolerance is not divided among the curves beforehand. They are visited from
 * the root down, a few times, and a key goes if it adds less than a price to the cost of the error.
 * The price rises with each pass, so the cheapest keys of the whole clip go first. */
#include <string.h>

#include "measure/verify.h"
#include "reduce/curves/world_error.h"
#include "reduce/rounds/rounds.h"

/* The parts that a first search looks at each interval between keys in. With fewer, more peaks are
 * missed, and more searches have to be repeated. */
static const uint32_t first_parts = 4;

/* More passes at closer prices save a few keys, and time goes with their number. */
static const int passes = 4;
static const double first_price = 8;
static const double price_rise = 20;

/* Memory goes with nodes times key times, and time with the depth of the nodes too. Both may grow
 * with the keys, so only a small clip that implies a vast amount of work can pass these. */
static const double free_cells = 1 << 20;
static const double cells_per_key = 64;
static const double work_per_cell = 64;

/* One way in which some of a clip's curves play on one of its rigs. */
typedef struct rig_playback {
    kt_rigged_clip *rig;
    kt_clip_pair *pair;
    /* By moving node: how far the search may move its points, and its origin while that is planted.
     * 0 if it may not move. */
    float (*limits)[2];
    struct rig_playback *next; /* of those that share curves, and so are searched together */
} rig_playback;

/* What the searches of a clip keep of one curve of its plan. */
typedef struct world_curve {
    kt_curve_work *work;
    bool free; /* it may change */
    kt_hermite_curve fitted;
    kt_channel channel;
    uint32_t driven; /* the first of the posed nodes that it drives */
} world_curve;

typedef struct reducer reducer;

/* Playbacks that share curves. */
typedef struct group {
    const reducer *clip;
    rig_playback *playbacks;
    size_t count;
    bool searched;
    uint32_t parts;
    float excess; /* the worst since the last search */
    const char *lossless_because;
} group;

typedef struct kt_world_notes {
    bool measured;
    const char *lossless_because;
} kt_world_notes;

struct reducer {
    const kt_curve_plan *plan;
    kt_world_notes *notes;
    world_curve *curves; /* as in the plan */
    rig_playback *playbacks;
    size_t playback_count;
    group *groups; /* by the playback that leads each */
};

typedef struct searcher {
    const rig_playback *playbacks;
    world_curve *curves;
    world_curve **order; /* the free ones, from the root down */
    size_t count;
    uint32_t parts;
    bool keeps_values;
    kt_key_search keys;
    kt_world_error error;
} searcher;

/* The free curve that gives a part of a moving node, or NULL. `curves` are as in the plan. */
static world_curve *free_curve(world_curve *curves, const rig_playback *playback,
                               uint32_t moving_node, kt_path path) {
    const kt_track *track = playback->pair->nodes[moving_node].tracks[KT_BEFORE][path];
    const kt_rigged_clip *rig = playback->rig;
    world_curve *curve =
        track ? &curves[rig->works[track - rig->scene.clips->tracks] - curves->work] : NULL;
    return curve && curve->free ? curve : NULL;
}

/* Whether a search would take far more time or memory than its keys account for. */
static bool is_vast(const rig_playback *playbacks) {
    bool vast = false;
    for (; !vast && playbacks; playbacks = playbacks->next) {
        const kt_clip_pair *pair = playbacks->pair;
        const uint32_t *spans = pair->prepared->hierarchy.span;
        double keys = 0;
        double posed = 0;
        for (size_t i = 0; i < 3 * (size_t)pair->node_count; i++) {
            const kt_moving_node *own = &pair->nodes[i / 3];
            const kt_track *track = own->tracks[KT_BEFORE][i % 3];
            if (track && track->count > 1 && !own->shared) {
                keys += track->count;
                posed += spans[own->node];
            }
        }
        const double times = (double)kt_sample_times_count_cut(pair->keys, 1);
        const double allowed = free_cells + cells_per_key * keys;
        vast = times * pair->node_count > allowed || times * posed > work_per_cell * allowed;
    }
    return vast;
}

/* ---- Nodes */

static bool fill_channel(kt_arena *arena, kt_sample_times samples, const kt_clip_pair *pair,
                         uint32_t moving_node, kt_path path, kt_channel *channel) {
    const kt_track *track = pair->nodes[moving_node].tracks[KT_BEFORE][path];
    const size_t width = kt_node_width(kt_rig_node(pair, moving_node), path);
    const bool varies = track && !kt_curve_is_constant(track->curve);
    const size_t stride = varies ? kt_padded(samples.count) : KT_LANES;
    float *floats = kt_alloc_zeroed(arena, stride, (varies ? 2 : 1) * width * sizeof *floats);
    if (!floats) {
        return false;
    }
    *channel = (kt_channel){{{floats, stride}, {floats, stride}}, varies};
    if (varies) {
        KT_DISPATCH(kt_sample_rows)
        (track, samples.times, samples.count, false, &(uint32_t){0}, channel->rows[KT_BEFORE]);
        channel->rows[KT_AFTER].floats =
            memcpy(floats + width * stride, floats, width * stride * sizeof *floats);
    } else {
        kt_rows_fill(channel->rows[KT_BEFORE],
                     track ? track->values : kt_untracked_value(pair, moving_node, path), width, 1);
    }
    return true;
}

/* A node's origin, its shell, and the corners of a box around each mesh that it carries. */
static bool list_points(kt_arena *arena, const kt_clip_pair *pair, uint32_t moving_node,
                        kt_posed_node *node) {
    const kt_prepared_rig *prepared = pair->prepared;
    const kt_moving_node *own = &pair->nodes[moving_node];
    const size_t *links = prepared->first_links + own->node;
    node->points = kt_alloc_zeroed(arena, 4 + 8 * (links[1] - links[0]), sizeof *node->points);
    if (!node->points) {
        return false;
    }
    for (int axis = 0; axis < 3; axis++) {
        node->points[1 + axis][axis] = own->shell[axis];
    }
    node->point_count = 4;
    for (size_t l = links[0]; l < links[1]; l++) {
        const kt_link *link = &prepared->links[l];
        const kt_surface *surface = &prepared->rig->surfaces[link->surface];
        const kt_box *box = prepared->trees[kt_vertex_tree_index(surface)].slot_boxes;
        for (int corner = 0; link->slot != KT_NO_SLOT && corner < 8; corner++) {
            float point[3];
            for (int c = 0; c < 3; c++) {
                point[c] = box->center[c] + (corner >> c & 1 ? box->half[c] : -box->half[c]);
            }
            kt_matrix_apply(surface->binds, point, node->points[node->point_count++]);
        }
    }
    return true;
}

static float weight_of(float limit) {
    return limit > 0 ? 1 / (limit * limit) : 0;
}

static bool weigh_points(kt_arena *arena, const rig_playback *playback, uint32_t moving_node,
                         kt_sample_times samples, kt_posed_node *node) {
    const float planted = weight_of(playback->limits[moving_node][1]);
    node->weight = weight_of(playback->limits[moving_node][0]);
    if (planted <= node->weight || !kt_is_ever_planted(playback->pair, moving_node)) {
        return true;
    }
    float *row = node->origin_weights = kt_alloc(arena, kt_padded(samples.count), sizeof *row);
    if (row) {
        kt_rows_fill((kt_rows){row, 0}, &node->weight, 1, kt_padded(samples.count));
        (void)kt_planted_fill(playback->pair, moving_node, samples, planted, row);
    }
    return row != NULL;
}

static bool add_nodes(kt_arena *arena, searcher *self, const rig_playback *playback) {
    const kt_clip_pair *pair = playback->pair;
    const kt_sample_times samples = self->error.samples;
    const uint32_t first = self->error.node_count;
    kt_posed_node *nodes = self->error.nodes + first;
    self->error.node_count += pair->node_count;
    for (uint32_t n = 0; n < pair->node_count; n++) {
        const uint32_t parent = pair->nodes[n].parent;
        nodes[n].parent = parent == KT_NONE ? KT_NONE : first + parent;
        nodes[n].end = first + n + 1;
        nodes[n].above = parent == KT_NONE ? kt_parent_world(pair, n) : KT_IDENTITY;
        for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
            world_curve *curve = free_curve(self->curves, playback, n, path);
            kt_channel *channel =
                curve ? &curve->channel : kt_alloc_zeroed(arena, 1, sizeof *channel);
            if (!channel ||
                !(channel->rows->floats || fill_channel(arena, samples, pair, n, path, channel))) {
                return false;
            }
            nodes[n].channels[path] = channel;
        }
        if (!list_points(arena, pair, n, &nodes[n]) ||
            !weigh_points(arena, playback, n, samples, &nodes[n])) {
            return false;
        }
    }
    for (uint32_t n = pair->node_count; n--;) {
        const uint32_t parent = pair->nodes[n].parent;
        nodes[n].points_below += nodes[n].point_count;
        if (parent != KT_NONE) {
            nodes[parent].end = nodes[parent].end < nodes[n].end ? nodes[n].end : nodes[parent].end;
            nodes[parent].points_below += nodes[n].points_below;
        }
    }
    return true;
}

/* ---- Starting */

/* Lists the free curves, each with the nodes that it drives, in the order in which they will be
 * posed. */
static void list_curves(searcher *self) {
    uint32_t node = 0;
    for (const rig_playback *playback = self->playbacks; playback; playback = playback->next) {
        for (uint32_t n = 0; n < playback->pair->node_count; n++, node++) {
            for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
                world_curve *curve = free_curve(self->curves, playback, n, path);
                if (curve && !curve->fitted.start) {
                    curve->fitted.start = &curve->work->after;
                    curve->driven = KT_NONE;
                    self->order[self->count++] = curve;
                }
                if (curve) {
                    self->error.nodes[node].twins[path] = curve->driven;
                    curve->driven = node;
                }
            }
        }
    }
}

/* Starts the free curves from their lossless keys, in the job's arena, and finds the times. */
static bool start_curves(kt_job *job, kt_arena *scratch, searcher *self, size_t playback_count) {
    kt_sample_times *runs = kt_alloc(scratch, self->count + playback_count, sizeof *runs);
    for (size_t i = 0; i < self->count; i++) {
        kt_curve_work *work = self->order[i]->work;
        kt_hermite_curve *curve = &self->order[i]->fitted;
        curve->smooth = work->smooth;
        curve->deletes_only = self->keeps_values;
        if (!runs || !kt_curve_start(job, work, (kt_flat_rule){0, 0}) ||
            !kt_shape_find(&work->after, scratch, &curve->shape) ||
            !kt_hermite_start(curve, scratch)) {
            return false;
        }
        runs[i] = (kt_sample_times){work->before.times, work->before.count};
    }
    kt_sample_times *posed = runs + self->count;
    for (const rig_playback *playback = self->playbacks; playback; playback = playback->next) {
        *posed++ = playback->pair->keys;
    }
    kt_sample_times looked_at;
    return kt_sample_times_merge(scratch, runs, self->count, &self->keys.key_times) &&
           kt_sample_times_merge(scratch, runs + self->count, playback_count, &looked_at) &&
           kt_sample_times_cut(scratch, looked_at, self->parts, &self->error.samples);
}

static bool start(kt_job *job, kt_arena *scratch, searcher *self, size_t playback_count) {
    kt_world_error *error = &self->error;
    size_t count = 0;
    for (const rig_playback *playback = self->playbacks; playback; playback = playback->next) {
        count += playback->pair->node_count;
    }
    error->nodes = kt_alloc_zeroed(scratch, count, sizeof *error->nodes);
    self->order = (world_curve **)kt_alloc(scratch, count, 3 * sizeof(world_curve *));
    if (!error->nodes || !self->order) {
        return false;
    }
    list_curves(self);
    bool started = start_curves(job, scratch, self, playback_count);
    for (const rig_playback *at = self->playbacks; started && at; at = at->next) {
        started = add_nodes(scratch, self, at);
    }
    return started && KT_DISPATCH(kt_world_error_start)(error, &self->keys, scratch);
}

/* ---- Passes */

/* A curve that has lost too few keys gets them back, which is safe as no other has changed since.
 * After the last price, the keys that stay lose what corners they can. */
static void visit_curve(searcher *self, kt_hermite_curve *curve, double price, bool last) {
    if (!last) {
        kt_hermite_reduce(&self->keys, curve, price);
    }
    if (!curve->deletes_only && !kt_hermite_is_worth_rewriting(curve)) {
        (void)kt_hermite_start(curve, NULL);
    } else if (!curve->deletes_only && last) {
        kt_hermite_smooth(&self->keys, curve);
    }
    kt_hermite_play(&self->keys, curve);
    KT_DISPATCH(kt_world_error_take)(&self->keys, 0, self->keys.count);
}

static bool run_passes(kt_job *job, searcher *self) {
    double price = first_price;
    for (int pass = 0; pass <= passes; pass++) {
        for (size_t i = 0; i < self->count; i++) {
            if (self->order[i]->fitted.count > 1) {
                KT_DISPATCH(kt_world_error_enter)
                (&self->keys, &self->order[i]->work->before, self->order[i]->driven);
                visit_curve(self, &self->order[i]->fitted, price, pass == passes);
            }
            if (!kt_job_progress(job, (pass + (double)i / (double)self->count) / (passes + 1))) {
                return false;
            }
        }
        price *= price_rise;
    }
    return true;
}

/* Sets the `after` of a group's free curves, in the job's arena, within their limits. */
static bool search(kt_job *job, const group *joined) {
    const keytrim_options *options = joined->clip->plan->options;
    kt_arena scratch = kt_job_scratch(job);
    searcher self = {.playbacks = joined->playbacks,
                     .curves = joined->clip->curves,
                     .parts = joined->parts,
                     .keeps_values = options->keep_values,
                     .keys.keeps_last_keys = options->keep_last_keys};
    bool done = (start(job, &scratch, &self, joined->count) || kt_fail_memory(job->error)) &&
                run_passes(job, &self);
    for (size_t i = 0; i < self.count; i++) {
        world_curve *curve = self.order[i];
        done = done && (kt_hermite_finish(&curve->fitted, &curve->work->after, job->arena) ||
                        kt_fail_memory(job->error));
        *curve = (world_curve){.work = curve->work, .free = true};
    }
    kt_arena_clear(&scratch);
    return done;
}

/* ---- Playbacks */

/* A curve may not change if some node below it may not move, or if it carries other parts. */
static void set_limits(const reducer *self, const rig_playback *playback) {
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
            world_curve *curve = free_curve(self->curves, playback, n, path);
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
        self->playbacks[self->playback_count] = (rig_playback){rig, pair, limits, NULL};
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
            const world_curve *curve =
                free_curve(self->curves, &self->playbacks[p], i / 3, (kt_path)(i % 3));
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
 * elsewhere, and so takes twice the times, up to the measurement's. Only rounding is then left. */
static void tighten(group *self) {
    const bool saw_all = self->parts >= self->playbacks->pair->options.parts;
    for (const rig_playback *at = self->playbacks; saw_all && at; at = at->next) {
        for (size_t i = 0; i < 2 * (size_t)at->pair->node_count; i++) {
            at->limits[i / 2][i % 2] /= fminf(self->excess, 2);
        }
    }
    self->parts = self->parts ? self->parts << !saw_all : first_parts;
    self->excess = 1;
}

/* Searches anew, or goes back to the lossless keys, and hands the curves to the pairs' tracks. */
static bool fit(kt_job *job, void *context) {
    group *self = context;
    world_curve *curves = self->clip->curves;
    tighten(self);
    bool done = !self->searched || search(job, self);
    for (const rig_playback *at = self->playbacks; at; at = at->next) {
        for (uint32_t i = 0; done && i < 3 * at->pair->node_count; i++) {
            const world_curve *curve = free_curve(curves, at, i / 3, (kt_path)(i % 3));
            const kt_track *track = at->pair->nodes[i / 3].tracks[KT_AFTER][i % 3];
            done = !curve ||
                   ((self->searched || kt_curve_start(job, curve->work, (kt_flat_rule){0, 0})) &&
                    (kt_rigged_clip_renew(job->arena, at->rig,
                                          (size_t)(track - at->rig->after.tracks)),
                     true));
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
    for (const rig_playback *at = self->playbacks; at; at = at->next) {
        pairs[count++] = at->pair;
    }
    if (self->searched && count && is_vast(self->playbacks)) {
        self->searched = false;
        self->lossless_because = "too many nodes move for too long, on too few keys";
    }
    const kt_round_steps steps = {.context = self, .fit = fit, .constrain = constrain};
    return !count || kt_rounds_run(job, pairs, count, &steps);
}

bool kt_curves_reduce_in_world(kt_job *job, const kt_curve_plan *plan, kt_rigged_clip *rigs,
                               size_t rig_count, const char **lossless_because) {
    kt_world_notes own;
    kt_world_notes *notes = &own;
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
        self.curves[i] = (world_curve){
            .work = work, .free = work->in_world && !kt_curve_is_constant(&work->before)};
        done = !work->in_world || kt_curve_start(job, work, (kt_flat_rule){0, 0});
    }
    for (size_t r = 0, capacity = 0; done && r < rig_count; r++) {
        kt_rigged_clip_play_after(job->arena, &rigs[r]);
        done = add_playbacks(&preparing, &self, &rigs[r], &made[r], &capacity);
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
    *lossless_because = notes->lossless_because;
    return notes->measured;
}
