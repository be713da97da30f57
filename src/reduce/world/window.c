/* Fitting a window's tracks one by one. After a violation, only the joints that it concerns. */
#include "reduce/world/window.h"

#include <assert.h>
#include <string.h>

#include "reduce/track/finish.h"

/* No constraint tightens a limit by more, so that squared errors still fit a float. */
#define TIGHTEST 1e4F

/* A span that cannot pass is kept all the same, and may start from a refitted value that no tighter
 * limit moves. So after this many strays, a joint and those above it only lose keys. */
enum { STRAYS_TO_KEEP_VALUES = 4 };

enum { FRAME_ROWS = 24, METRIC_ROWS = 4 + 5 + 9 + 9 };

typedef struct window_fit {
    kt_job *job;
    kt_window *window;
    const kt_part *part;
    kt_arena arena;
    kt_window_rows rows;
    kt_rows frames; /* one for above the joint at hand, then those that the joints name */
    kt_shared_timelines timelines;
} window_fit;

/* ---- Constraints */

static bool add_time(kt_arena *arena, kt_window *window, float time) {
    const size_t count = window->samples.count;
    const size_t at = kt_sample_times_find(window->samples, time);
    if (at == 0 || at == count || window->samples.times[at] == time) {
        return true;
    }
    float *times = kt_grow(arena, window->own_times, &window->time_capacity, kt_padded(count + 1),
                           sizeof *times);
    if (!times) {
        return false;
    }
    if (!window->own_times) {
        memcpy(times, window->samples.times, count * sizeof *times);
    }
    memmove(times + at + 1, times + at, (count - at) * sizeof *times);
    times[at] = time;
    for (size_t s = count + 1; s < kt_padded(count + 1); s++) {
        times[s] = times[count];
    }
    window->samples = (kt_sample_times){window->own_times = times, count + 1};
    return true;
}

/* Where a violation's cuts are kept, or KT_NONE if no track of the window has a say in it. */
static uint32_t owner_of(const kt_part *part, const kt_violation *violation) {
    if (violation->kind != KT_VIOLATION_MORPH) {
        return part->owners[violation->moving_node];
    }
    for (uint32_t b = 0; b < part->budget_count && part->budgets[b].track->path == KT_PATH_WEIGHTS;
         b++) {
        if (part->budgets[b].moving_node == violation->moving_node) {
            return part->joint_count + b;
        }
    }
    return KT_NONE;
}

bool kt_window_constrain(kt_arena *arena, kt_window *window, const kt_violation *violation) {
    const kt_part *part = window->part;
    const uint32_t owner = owner_of(part, violation);
    window->stale = true;
    if (owner == KT_NONE) {
        return true;
    }
    kt_cuts *cuts = &window->cuts[owner];
    cuts->items = kt_grow(arena, cuts->items, &cuts->capacity, cuts->count + 1, sizeof *violation);
    if (cuts->items) {
        /* What plays at a time is up to the keys on either side. */
        const kt_sample_times keys = part->pair->keys;
        const size_t first = kt_sample_times_find(keys, violation->start);
        const size_t last = kt_sample_times_find(keys, nextafterf(violation->end, INFINITY));
        kt_violation *cut = &cuts->items[cuts->count++];
        *cut = *violation;
        cut->start = keys.times[first - (first > 0)];
        cut->end = keys.times[last - (last == keys.count)];
        cuts->fresh[cut->kind] = fmaxf(cuts->fresh[cut->kind], cut->excess);
        cut->excess = fminf(cut->excess * fmaxf(cuts->factors[cut->kind], 1), TIGHTEST);
    }
    return cuts->items && add_time(arena, window, violation->time);
}

/* The samples that a cut covers. Returns their end. */
static size_t samples_around(kt_sample_times samples, const kt_violation *cut, size_t *first) {
    *first = kt_sample_times_find(samples, cut->start);
    const size_t last = kt_sample_times_find(samples, cut->end);
    return last + (last < samples.count);
}

/* Takes in the violations since the last fit, and tells whether there are any. What strays again
 * has a cause that the fit cannot see, such as a clip that plays beside it, and so is tightened at
 * all times: once more for each time that it has strayed. So is an arc under nlerp, from the first.
 */
static bool take_fresh(kt_cuts *cuts) {
    bool any = false;
    for (int kind = 0; kind < KT_VIOLATION_KINDS; kind++) {
        const int times = cuts->strayed + (kind == KT_VIOLATION_NLERP);
        cuts->factors[kind] = fmaxf(cuts->factors[kind], 1);
        for (int i = 0; cuts->fresh[kind] > 0 && i < times; i++) {
            cuts->factors[kind] = fminf(cuts->factors[kind] * cuts->fresh[kind], TIGHTEST);
        }
        any |= cuts->fresh[kind] > 0;
        cuts->fresh[kind] = 0;
    }
    cuts->strayed += any;
    return any;
}

/* Fills a row with how much tighter the cuts of one kind make the limits. */
static void tighten(kt_sample_times samples, const kt_cuts *cuts, kt_violation_kind kind,
                    float *row) {
    kt_rows_fill((kt_rows){row, 0}, &cuts->factors[kind], 1, samples.count);
    for (size_t i = 0; i < cuts->count; i++) {
        const kt_violation *cut = &cuts->items[i];
        size_t s = 0;
        for (const size_t end = cut->kind == kind ? samples_around(samples, cut, &s) : 0; s < end;
             s++) {
            row[s] = fmaxf(row[s], cut->excess);
        }
    }
}

static kt_virtual_vertex planted_vertex(const kt_part *part, uint32_t moving_node) {
    return kt_vertex_at(
        part, moving_node, (const float[3]){0},
        kt_fit_limit(part->pair, moving_node, kt_planted_tolerance_at(part->pair, moving_node)));
}

/* The points that strayed last come before the joint's own. */
static bool add_strays(window_fit *self, uint32_t j, const kt_cuts *cuts) {
    const kt_part *part = self->part;
    kt_joint_rows *rows = &self->rows.joints[j];
    kt_virtual_vertex *all =
        kt_alloc(&self->arena, KT_MOST_STRAYS + rows->vertex_count, sizeof *all);
    for (size_t i = cuts->count; all && i-- > 0 && rows->stray_count < KT_MOST_STRAYS;) {
        const kt_violation *cut = &cuts->items[i];
        const kt_virtual_vertex stray =
            kt_vertex_at(part, cut->moving_node, cut->point, part->limits[cut->moving_node]);
        bool known = cut->kind != KT_VIOLATION_POINT;
        for (size_t k = 0; k < rows->stray_count; k++) {
            known |= kt_distance(all[k].v, stray.v) == 0;
        }
        all[rows->stray_count] = stray;
        rows->stray_count += !known;
    }
    if (all) {
        memcpy(all + rows->stray_count, rows->vertices, rows->vertex_count * sizeof *all);
        rows->vertices = all;
        rows->vertex_count += rows->stray_count;
    }
    return all != NULL;
}

static void put_vertex(kt_rows rows, size_t s, kt_virtual_vertex vertex, float factor) {
    for (size_t r = 0; r < 4; r++) {
        rows.floats[r * rows.stride + s] = vertex.v[r] * factor;
    }
}

/* Gives four rows to each origin that is planted in the window, and to those that slid. */
static void add_planted_points(const window_fit *self, uint32_t j, const kt_cuts *cuts,
                               float *factors) {
    const kt_part *part = self->part;
    const kt_joint *joint = &part->joints[j];
    const kt_sample_times samples = self->rows.samples;
    kt_joint_rows *rows = &self->rows.joints[j];
    kt_rows next = rows->moving;
    for (size_t i = 0; i < joint->planted_count; i++) {
        memset(factors, 0, samples.count * sizeof *factors);
        if (kt_planted_fill(part->pair, joint->planted[i], samples, 1, factors)) {
            const kt_virtual_vertex origin = planted_vertex(part, joint->planted[i]);
            for (size_t s = 0; s < samples.count; s++) {
                put_vertex(next, s, origin, factors[s] * cuts->factors[KT_VIOLATION_PLANTED]);
            }
            next.floats += 4 * next.stride;
            rows->planted_count++;
        }
    }
    bool slid = false;
    for (size_t i = 0; i < cuts->count; i++) {
        const kt_violation *cut = &cuts->items[i];
        if (cut->kind != KT_VIOLATION_PLANTED) {
            continue;
        }
        if (!slid) {
            tighten(samples, cuts, KT_VIOLATION_PLANTED, factors);
            kt_rows_fill(next, (const float[4]){0}, 4, samples.count);
        }
        slid = true;
        size_t s = 0;
        for (const size_t end = samples_around(samples, cut, &s); s < end; s++) {
            put_vertex(next, s, planted_vertex(part, cut->moving_node), factors[s]);
        }
    }
    rows->planted_count += slid;
}

/* Sets what a joint is held to, once those below it have theirs. */
static bool constrain_joint(window_fit *self, uint32_t j, bool everywhere) {
    const kt_sample_times samples = self->rows.samples;
    const uint32_t parent = self->part->joints[j].parent;
    kt_joint_rows *rows = &self->rows.joints[j];
    kt_cuts *cuts = &self->window->cuts[j];
    float *factors = self->rows.metric.slope;
    rows->leads_to_stray |= take_fresh(cuts) || everywhere;
    rows->turn_factor = fmaxf(rows->turn_factor, cuts->factors[KT_VIOLATION_NLERP]);
    rows->keeps_values |= cuts->strayed >= STRAYS_TO_KEEP_VALUES;
    add_planted_points(self, j, cuts, factors);
    rows->is_timed = rows->planted_count || cuts->count;
    if (cuts->count) {
        tighten(samples, cuts, KT_VIOLATION_POINT, factors);
        for (size_t s = 0; s < samples.count; s++) {
            rows->own_scale[s] *= factors[s];
        }
    }
    if (parent != KT_NONE) {
        kt_joint_rows *above = &self->rows.joints[parent];
        above->turn_factor = fmaxf(above->turn_factor, rows->turn_factor);
        above->keeps_values |= rows->keeps_values;
        above->leads_to_stray |= rows->leads_to_stray;
    }
    return !cuts->count || add_strays(self, j, cuts);
}

/* ---- Rows */

static kt_rows next_rows(kt_rows *rows, size_t count) {
    const kt_rows taken = *rows;
    rows->floats += count * rows->stride;
    return taken;
}

static kt_frame frame_at(kt_rows frames, size_t index) {
    next_rows(&frames, index * FRAME_ROWS);
    const kt_rows world = next_rows(&frames, FRAME_ROWS / 2);
    return (kt_frame){world, frames};
}

/* Makes the rows that one thread works in. */
static bool add_scratch(window_fit *self) {
    const kt_sample_times samples = self->rows.samples;
    kt_rows rows;
    if (!kt_rows_allocate(&self->arena, samples.count,
                          METRIC_ROWS + KT_LOCAL_ROWS +
                              FRAME_ROWS * (1 + (size_t)self->part->frame_count),
                          &rows)) {
        return false;
    }
    kt_error_metric *metric = &self->rows.metric;
    *metric = (kt_error_metric){
        .times = samples.times, .count = samples.count, .target = next_rows(&rows, 4)};
    metric->weight = next_rows(&rows, 1).floats;
    metric->scale = next_rows(&rows, 1).floats;
    metric->slope = next_rows(&rows, 1).floats;
    metric->left = next_rows(&rows, 1).floats;
    metric->own_radius = next_rows(&rows, 1).floats;
    metric->parent = next_rows(&rows, 9);
    metric->axes = next_rows(&rows, 9);
    self->rows.played = next_rows(&rows, KT_LOCAL_ROWS);
    self->frames = rows;
    self->timelines.arena = &self->arena;
    return true;
}

static void sample(kt_sample_times samples, const kt_track *track, kt_rows rows) {
    uint32_t key = kt_track_find(track, samples.times[0]);
    KT_DISPATCH(kt_sample_rows)(track, samples.times, samples.count, false, &key, rows);
}

/* Raises the scale in some local rows of a hidden joint by what it takes to show the original. */
static void show(const window_fit *self, uint32_t j, kt_rows local) {
    const float *shown =
        kt_shown_scale(kt_rig_node(self->part->pair, self->part->joints[j].moving_node));
    for (size_t c = 0; c < 3; c++) {
        const float *keyed = self->rows.joints[j].keyed_scale.floats + c * local.stride;
        float *scale = kt_local_part(local, KT_PATH_SCALE).floats + c * local.stride;
        for (size_t s = 0; s < self->rows.samples.count; s++) {
            if (fabsf(keyed[s]) < fabsf(shown[c])) {
                scale[s] = (scale[s] - keyed[s]) +
                           (keyed[s] == 0 ? shown[c] : copysignf(shown[c], keyed[s]));
            }
        }
    }
}

/* Makes a joint's rows, and samples the original into them. */
static bool start_joint(window_fit *self, uint32_t j) {
    const kt_part *part = self->part;
    const kt_joint *joint = &part->joints[j];
    const kt_moving_node *node = &part->pair->nodes[joint->moving_node];
    const kt_sample_times samples = self->rows.samples;
    const size_t points = joint->planted_count + (self->window->cuts[j].count > 0) +
                          (joint->branches ? KT_PROXY_VERTICES : 0);
    kt_rows rows;
    if (!kt_rows_allocate(&self->arena, samples.count,
                          KT_LOCAL_ROWS + (node->hides ? 3U : 0) + 1 + 4 * points, &rows)) {
        return false;
    }
    kt_joint_rows *own = &self->rows.joints[j];
    *own = (kt_joint_rows){.local = next_rows(&rows, KT_LOCAL_ROWS),
                           .vertices = joint->virtual_vertices,
                           .vertex_count = joint->virtual_vertex_count,
                           .turn_factor = 1};
    for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
        const kt_track *track = node->tracks[KT_BEFORE][path];
        const kt_rows local = kt_local_part(own->local, path);
        if (!track) {
            kt_rows_fill(local, kt_untracked_value(part->pair, joint->moving_node, path),
                         path == KT_PATH_ROTATION ? 4 : 3, samples.count);
        } else {
            /* The lossless form plays the same, and is often far shorter. */
            sample(samples,
                   joint->budgets[path] == KT_NONE ? &part->exact[track - part->clip->tracks]
                                                   : track,
                   local);
        }
    }
    if (node->hides) {
        own->keyed_scale = next_rows(&rows, 3);
        memcpy(own->keyed_scale.floats, kt_local_part(own->local, KT_PATH_SCALE).floats,
               3 * rows.stride * sizeof(float));
        show(self, j, own->local);
    }
    kt_rows_fill(rows, (const float[]){1}, 1, samples.count);
    own->own_scale = next_rows(&rows, 1).floats;
    own->moving = rows;
    return true;
}

/* ---- Tracks */

/* The squared angle of an arc whose nlerp error is `error`, by inverting kt_nlerp_gap. */
static float widest_turn(double error) {
    double angle2 = KT_WIDEST_TURN;
    while (kt_nlerp_gap(angle2) > error && angle2 > 1e-6) {
        angle2 *= 0.9;
    }
    return (float)angle2;
}

/* Sets `joint->changed` unless the track's keys from the last fit still pass. */
static bool fit_track(window_fit *self, uint32_t b, const kt_error_metric *metric,
                      kt_joint_rows *joint) {
    kt_window *window = self->window;
    kt_reduce_settings settings = *self->part->shared->settings;
    settings.keep_values |= joint->keeps_values;
    kt_track_budget *budget = &self->part->budgets[b];
    kt_track *keys = &window->tracks[b];
    kt_arena scratch = kt_job_scratch(self->job);
    /* Under nlerp one span may play differently by the tolerance. A quaternion holds half the
     * angle. */
    const double nlerp_room =
        settings.slerp_only ? INFINITY : 2 / (budget->sensitivity * joint->turn_factor);
    kt_fitter fitter = {.metric = metric,
                        .settings = &settings,
                        .seamed = self->part->window_count > 1,
                        .seam = budget->seam,
                        .widest_turn = widest_turn(nlerp_room)};
    const bool leads = window->pilot && !window->fitted;
    const kt_choice choice = {.settings = &settings,
                              .sensitivity = budget->sensitivity,
                              .largest = budget->largest,
                              .density = budget->needed_keys / budget->track->count,
                              .rest = kt_rest_value(self->part->pair->prepared->rig, budget->track),
                              .exact = &self->part->exact[budget->index],
                              .format = fitter.seamed && !leads ? &budget->format : NULL,
                              .timelines = &self->timelines};
    bool passes = false;
    bool done = kt_fitter_start(&scratch, &fitter) &&
                (!window->fitted || !keys->count ||
                 kt_choose_again(&fitter, &self->timelines, keys, 1, &passes));
    joint->changed |= !passes;
    done = done && (passes || kt_choose(self->job->arena, &fitter, &choice, keys,
                                        leads ? &budget->format : NULL));
    kt_arena_clear(&scratch);
    return done;
}

/* Lays a result over the rows of the original. A window of a long clip has only part of it. */
static void play(const window_fit *self, const kt_track *keys, bool whole, kt_rows scratch,
                 kt_rows rows) {
    const kt_sample_times samples = self->rows.samples;
    if (!keys->count) {
        return;
    }
    const size_t first = whole ? 0 : kt_sample_times_find(samples, keys->times[0]);
    const size_t end =
        whole ? samples.count : kt_sample_times_find(samples, keys->times[keys->count - 1]) + 1;
    const bool covers = end - first == samples.count;
    sample(samples, keys, covers ? rows : scratch);
    for (size_t c = 0; !covers && c < keys->width; c++) {
        memcpy(rows.floats + c * rows.stride + first, scratch.floats + c * scratch.stride + first,
               (end - first) * sizeof(float));
    }
}

/* What morphing uses of the tolerance is taken from the joints that carry the mesh. */
static void charge_carriers(const window_fit *self, const kt_track_budget *budget,
                            const float *shares, bool *charged) {
    for (size_t c = 0; c < budget->morphs.carrier_count; c++) {
        const uint32_t joint = self->part->owners[budget->morphs.carriers[c]];
        if (joint == KT_NONE || charged[joint]) {
            continue;
        }
        charged[joint] = true;
        float *scale = self->rows.joints[joint].own_scale;
        for (size_t s = 0; s < self->rows.samples.count; s++) {
            const float left = 1 - fminf(shares[s] * budget->share, 0.9F);
            scale[s] = scale[s] > 1 / left ? scale[s] : 1 / left;
        }
    }
}

static bool fit_weights(window_fit *self, uint32_t b, kt_arena *scratch, bool *changed) {
    const kt_track_budget *budget = &self->part->budgets[b];
    const size_t width = budget->track->width;
    kt_error_metric metric = {.track = budget->track,
                              .times = self->rows.samples.times,
                              .count = self->rows.samples.count,
                              .inverse_limits = budget->morphs.inverse_limits,
                              .terms = budget->morphs.terms.terms,
                              .term_count = budget->morphs.terms.count,
                              .term_scale = 1 / budget->share};
    bool *charged = kt_alloc_zeroed(scratch, self->part->joint_count, sizeof *charged);
    kt_rows spare;
    if (!charged || !kt_metric_start_components(scratch, &metric) ||
        !kt_rows_allocate(scratch, metric.count, 2 * width, &spare)) {
        return false;
    }
    kt_cuts *cuts = &self->window->cuts[self->part->joint_count + b];
    take_fresh(cuts);
    tighten(self->rows.samples, cuts, KT_VIOLATION_MORPH, metric.scale);
    kt_joint_rows none = {.turn_factor = 1};
    if (!fit_track(self, b, &metric, &none)) {
        return false;
    }
    *changed |= none.changed;
    const kt_rows played = {spare.floats + width * spare.stride, spare.stride};
    memcpy(played.floats, metric.original.floats, width * played.stride * sizeof(float));
    play(self, &self->window->tracks[b], self->part->window_count == 1, spare, played);
    KT_DISPATCH(kt_metric_morphs)(&metric, played, spare.floats);
    charge_carriers(self, budget, spare.floats, charged);
    return true;
}

/* ---- Joints */

/* Lays a result over the local rows of the joint at hand. A hidden joint stays shown. */
static void play_local(const window_fit *self, uint32_t j, const kt_track *keys, bool whole) {
    const kt_rows keyed = self->rows.joints[j].keyed_scale;
    const kt_rows local = kt_local_part(self->rows.played, keys->path);
    const bool hidden = keys->count && keys->path == KT_PATH_SCALE && keyed.floats;
    if (hidden) {
        memcpy(local.floats, keyed.floats, 3 * local.stride * sizeof(float));
    }
    play(self, keys, whole, self->rows.metric.target, local);
    if (hidden) {
        show(self, j, self->rows.played);
    }
}

static void pose_joint(const window_fit *self, uint32_t j, bool with_world) {
    const kt_joint_rows *own = &self->rows.joints[j];
    KT_DISPATCH(kt_frame_pose)
    (&self->rows.above, (const kt_rows[]){own->local, self->rows.played}, self->rows.samples.count,
     with_world, &own->frame);
}

/* Starts on a joint whose parent is finished, with the tracks that have no budget laid over it. */
static void enter_joint(window_fit *self, uint32_t j) {
    const kt_part *part = self->part;
    const kt_joint *joint = &part->joints[j];
    kt_window_rows *rows = &self->rows;
    const kt_frame *parent = joint->parent == KT_NONE ? NULL : &rows->joints[joint->parent].frame;
    rows->above = parent && !joint->is_offset ? *parent : frame_at(self->frames, 0);
    if (joint->is_offset) {
        KT_DISPATCH(kt_frame_offset)(parent, joint->offset, rows->samples.count, &rows->above);
    }
    memcpy(rows->played.floats, rows->joints[j].local.floats,
           KT_LOCAL_ROWS * rows->played.stride * sizeof(float));
    for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
        const kt_track *track = part->pair->nodes[joint->moving_node].tracks[KT_BEFORE][path];
        if (track && joint->budgets[path] == KT_NONE) {
            play_local(self, j, &part->base[track - part->clip->tracks], true);
        }
    }
}

static bool fit_joint(window_fit *self, uint32_t j, kt_frame frame) {
    const kt_part *part = self->part;
    const kt_joint *joint = &part->joints[j];
    kt_joint_rows *own = &self->rows.joints[j];
    own->changed = joint->parent != KT_NONE && self->rows.joints[joint->parent].changed;
    if (!own->changed && !own->leads_to_stray) {
        return true;
    }
    own->frame = frame;
    enter_joint(self, j);
    for (int turn = 0; turn < 3; turn++) {
        const uint32_t b = joint->budgets[kt_path_in_turn(turn)];
        if (b == KT_NONE) {
            continue;
        }
        pose_joint(self, j, false);
        KT_DISPATCH(kt_metric_aim)(&self->rows, j, &part->budgets[b]);
        if (!fit_track(self, b, &self->rows.metric, own)) {
            return false;
        }
        if (joint->branches || turn < 2) {
            play_local(self, j, &self->window->tracks[b], part->window_count == 1);
        }
    }
    if (joint->branches) {
        pose_joint(self, j, true);
    }
    return true;
}

/* The joints lie depth first. Once the ancestors of the middle one are fitted, those before it and
 * those from it on need nothing of each other, and can have a thread each. */
typedef struct halves {
    const window_fit *whole;
    bool *shared; /* by joint: it is such an ancestor */
} halves;

static bool fit_half(kt_job *job, void *context, size_t index) {
    const halves *both = context;
    window_fit self = *both->whole;
    self.job = job;
    self.arena = kt_job_scratch(job);
    self.timelines.arena = &self.arena;
    const uint32_t first = index ? 0 : self.part->middle_joint;
    const uint32_t end = index ? self.part->middle_joint : self.part->joint_count;
    bool done = !index || add_scratch(&self) || kt_fail_memory(job->error);
    for (uint32_t j = first; done && j < end; j++) {
        const kt_frame frame = frame_at(self.frames, 1 + (size_t)self.part->joints[j].frame);
        done = kt_job_progress(job, (double)(j - first) / (end - first)) &&
               (both->shared[j] || fit_joint(&self, j, frame) || kt_fail_memory(job->error));
    }
    kt_arena_clear(&self.arena);
    return done;
}

static bool fit_shared_joints(window_fit *self, bool *shared) {
    const kt_part *part = self->part;
    for (uint32_t j = part->middle_joint ? part->joints[part->middle_joint].parent : KT_NONE;
         j != KT_NONE; j = part->joints[j].parent) {
        shared[j] = true;
    }
    bool done = true;
    for (uint32_t j = 0; done && j < part->middle_joint; j++) {
        kt_rows frame;
        done = !shared[j] ||
               (kt_rows_allocate(&self->arena, self->rows.samples.count, FRAME_ROWS, &frame) &&
                fit_joint(self, j, frame_at(frame, 0)));
    }
    return done;
}

/* Fits the weights, and sets all that the joints are held to. */
static bool start(window_fit *self) {
    const kt_part *part = self->part;
    self->rows.joints = kt_alloc(&self->arena, part->joint_count, sizeof *self->rows.joints);
    bool done = self->rows.joints && add_scratch(self);
    for (uint32_t j = 0; done && j < part->joint_count; j++) {
        done = start_joint(self, j);
    }
    /* New weights may take more from any joint that carries their mesh. */
    bool everywhere = !self->window->fitted;
    for (uint32_t b = 0;
         done && b < part->budget_count && part->budgets[b].track->path == KT_PATH_WEIGHTS; b++) {
        kt_arena scratch = kt_job_scratch(self->job);
        done = fit_weights(self, b, &scratch, &everywhere);
        kt_arena_clear(&scratch);
    }
    for (uint32_t j = part->joint_count; done && j-- > 0;) {
        done = constrain_joint(self, j, everywhere);
    }
    if (done) {
        KT_DISPATCH(kt_proxies_gather)(&self->rows);
    }
    return done;
}

bool kt_window_fit(kt_job *job, kt_window *window) {
    assert(window->samples.count > 0);
    const kt_part *part = window->part;
    window_fit self = {.job = job,
                       .window = window,
                       .part = part,
                       .arena = kt_job_scratch(job),
                       .rows = {.part = part, .samples = window->samples}};
    halves both = {&self, kt_alloc_zeroed(&self.arena, part->joint_count, sizeof(bool))};
    const bool done = both.shared && start(&self) && fit_shared_joints(&self, both.shared)
                          ? kt_job_run(job, part->middle_joint ? 2 : 1, fit_half, &both)
                          : kt_fail_memory(job->error);
    kt_arena_clear(&self.arena);
    window->fitted = true;
    return done;
}
