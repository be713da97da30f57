/* Fitting a window's tracks one by one. After a violation, only the joints that it concerns. */
#include "reduce/world/window.h"

#include <string.h>

#include "reduce/track/finish.h"

enum { FRAME_ROWS = 24, METRIC_ROWS = 4 + 5 + 9 + 9 };

typedef struct window_fit {
    kt_job *job;
    kt_window *window;
    const kt_part *part;
    kt_arena *arena;
    kt_window_rows rows;
    kt_rows frames; /* one for above the joint at hand, then those that the joints name */
    kt_shared_timelines timelines;
    uint32_t middle; /* the joint at which it is cut in halves, or 0 */
} window_fit;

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
static void add_scratch(window_fit *self) {
    const kt_sample_times samples = self->rows.samples;
    kt_rows rows = kt_rows_make(self->arena, samples.count,
                                METRIC_ROWS + KT_LOCAL_ROWS +
                                    FRAME_ROWS * (1 + (size_t)self->part->frame_count));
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
static void start_joint(window_fit *self, uint32_t j) {
    const kt_part *part = self->part;
    const kt_joint *joint = &part->joints[j];
    const kt_moving_node *node = &part->pair->nodes[joint->moving_node];
    const kt_sample_times samples = self->rows.samples;
    const size_t points = joint->planted_count + (self->window->cuts[j].count > 0) +
                          (joint->branches ? KT_PROXY_VERTICES : 0);
    kt_rows rows = kt_rows_make(self->arena, samples.count,
                                KT_LOCAL_ROWS + (node->hides ? 3U : 0) + 1 + 4 * points);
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
            kt_sample_track(
                joint->budgets[path] == KT_NONE ? &part->exact[track - part->clip->tracks] : track,
                samples, local);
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
static void fit_track(window_fit *self, uint32_t b, const kt_error_metric *metric,
                      kt_joint_rows *joint) {
    kt_window *window = self->window;
    kt_reduce_settings settings = *self->part->shared->settings;
    settings.keep_values |= joint->keeps_values;
    kt_track_budget *budget = &self->part->budgets[b];
    kt_track *keys = &window->tracks[b];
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
    kt_arena *scratch = kt_scratch(self->arena);
    kt_fitter_start(scratch, &fitter);
    if (!window->fitted || !keys->count || !kt_choose_again(&fitter, &self->timelines, keys)) {
        *keys = kt_choose(self->job->arena, &fitter, &choice, leads ? &budget->format : NULL);
        joint->changed = true;
    }
    kt_scratch_free(scratch);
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
    kt_sample_track(keys, samples, covers ? rows : scratch);
    for (size_t c = 0; !covers && c < keys->width; c++) {
        memcpy(rows.floats + c * rows.stride + first, scratch.floats + c * scratch.stride + first,
               (end - first) * sizeof(float));
    }
}

/* What morphing uses of the tolerance is taken from the joints that carry the mesh. */
static void charge_carriers(const window_fit *self, const kt_track_budget *budget,
                            const float *shares, kt_arena *scratch) {
    bool *charged = kt_alloc_zeroed(scratch, self->part->joint_count, sizeof *charged);
    for (size_t c = 0; c < budget->morphs.carriers.count; c++) {
        const uint32_t joint = self->part->owners[budget->morphs.carriers.items[c]];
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

/* Tells whether the keys changed. */
static bool fit_weights(window_fit *self, uint32_t b) {
    kt_arena *scratch = kt_scratch(self->arena);
    const kt_track_budget *budget = &self->part->budgets[b];
    const size_t width = budget->track->width;
    kt_error_metric metric = {.track = budget->track,
                              .times = self->rows.samples.times,
                              .count = self->rows.samples.count,
                              .inverse_limits = budget->morphs.inverse_limits,
                              .terms = budget->morphs.terms.items,
                              .term_count = budget->morphs.terms.count,
                              .term_scale = 1 / budget->share};
    kt_metric_start_components(scratch, &metric);
    kt_cuts_hold_weights(&self->window->cuts[self->part->joint_count + b], self->rows.samples,
                         metric.scale);
    kt_joint_rows none = {.turn_factor = 1};
    fit_track(self, b, &metric, &none);
    const kt_rows spare = kt_rows_make(scratch, metric.count, 2 * width);
    const kt_rows played = {spare.floats + width * spare.stride, spare.stride};
    memcpy(played.floats, metric.original.floats, width * played.stride * sizeof(float));
    play(self, &self->window->tracks[b], self->part->window_count == 1, spare, played);
    KT_DISPATCH(kt_metric_morphs)(&metric, played, spare.floats);
    charge_carriers(self, budget, spare.floats, scratch);
    kt_scratch_free(scratch);
    return none.changed;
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

static void fit_joint(window_fit *self, uint32_t j, kt_frame frame) {
    const kt_part *part = self->part;
    const kt_joint *joint = &part->joints[j];
    kt_joint_rows *own = &self->rows.joints[j];
    own->changed = joint->parent != KT_NONE && self->rows.joints[joint->parent].changed;
    if (!own->changed && !own->leads_to_stray) {
        return;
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
        fit_track(self, b, &self->rows.metric, own);
        if (joint->branches || turn < 2) {
            play_local(self, j, &self->window->tracks[b], part->window_count == 1);
        }
    }
    if (joint->branches) {
        pose_joint(self, j, true);
    }
}

/* The joints lie depth first. Once the ancestors of the middle one are fitted, those before it and
 * those from it on need nothing of each other, and can have a thread each. */
static void fit_half(kt_job *job, void *whole, size_t index) {
    window_fit self = *(const window_fit *)whole;
    self.job = job;
    self.arena = self.timelines.arena = kt_scratch(job->arena);
    if (index) {
        add_scratch(&self);
    }
    const uint32_t first = index ? 0 : self.middle;
    const uint32_t end = index ? self.middle : self.part->joint_count;
    for (uint32_t j = first; j < end; j++) {
        kt_job_progress(job, (double)(j - first) / (end - first));
        if (!self.rows.joints[j].above_middle) {
            fit_joint(&self, j, frame_at(self.frames, 1 + (size_t)self.part->joints[j].frame));
        }
    }
    kt_scratch_free(self.arena);
}

static void fit_above_middle(window_fit *self) {
    const kt_part *part = self->part;
    for (uint32_t j = self->middle ? part->joints[self->middle].parent : KT_NONE; j != KT_NONE;
         j = part->joints[j].parent) {
        self->rows.joints[j].above_middle = true;
    }
    for (uint32_t j = 0; j < self->middle; j++) {
        if (self->rows.joints[j].above_middle) {
            fit_joint(self, j,
                      frame_at(kt_rows_make(self->arena, self->rows.samples.count, FRAME_ROWS), 0));
        }
    }
}

void kt_window_fit(kt_job *job, kt_window *window) {
    const kt_part *part = window->part;
    kt_arena *scratch = kt_scratch(job->arena);
    window_fit self = {
        .job = job,
        .window = window,
        .part = part,
        .arena = scratch,
        .rows = {.part = part,
                 .samples = window->samples,
                 .joints = kt_alloc(scratch, part->joint_count, sizeof(kt_joint_rows))},
        .timelines = {.arena = scratch},
        .middle = window->pilot ? part->middle_joint : 0};
    add_scratch(&self);
    for (uint32_t j = 0; j < part->joint_count; j++) {
        start_joint(&self, j);
    }
    /* New weights may take more from any joint that carries their mesh. */
    bool everywhere = !window->fitted;
    for (uint32_t b = 0; b < part->budget_count && part->budgets[b].track->path == KT_PATH_WEIGHTS;
         b++) {
        everywhere |= fit_weights(&self, b);
    }
    for (uint32_t j = part->joint_count; j-- > 0;) {
        self.rows.joints[j].leads_to_stray |= everywhere;
        kt_cuts_hold_joint(scratch, &window->cuts[j], &self.rows, j);
    }
    KT_DISPATCH(kt_proxies_gather)(&self.rows);
    fit_above_middle(&self);
    kt_job_each(job, self.middle ? 2 : 1, fit_half, &self);
    kt_scratch_free(scratch);
    window->fitted = true;
}
