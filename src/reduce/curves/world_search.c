/* A tolerance is not divided among the curves beforehand. They are visited from the root down, many
 * times, and a key goes if it adds less than a price to the cost of the error. The price rises with
 * each pass, so the cheapest keys of the whole clip go first. */
#include "reduce/curves/world_search.h"

#include <stdlib.h>

/* The parts that each interval between keys is looked at in. With fewer, more peaks are missed, and
 * more searches have to be repeated. */
static const uint32_t fit_parts = 8;

/* More passes at closer prices save a few keys, and time goes with their number. */
static const int passes = 9;
static const double first_price = 4;
static const double price_rise = 4;

/* Memory goes with nodes times key times, and time with the depth of the nodes too. Both may grow
 * with the keys, so only a small clip that implies a vast amount of work can pass these. */
static const double free_cells = 1 << 20;
static const double cells_per_key = 64;
static const double work_per_cell = 64;

/* A free curve, and one node that it moves. */
typedef struct driver {
    uint32_t curve;
    uint32_t node;
    uint32_t depth; /* of the curve's first node */
} driver;

typedef struct searcher {
    const kt_curve_search *search;
    kt_key_search keys;
    driver *drivers; /* by depth, and those of one curve together */
    size_t driver_count;
    uint32_t *chain; /* room for an index of each node */
} searcher;

bool kt_curve_search_is_vast(const kt_curve_search *search) {
    bool vast = false;
    for (size_t p = 0; !vast && p < search->playback_count; p++) {
        const kt_clip_pair *pair = search->playbacks[p].pair;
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

/* ---- Starting */

static int compare_curves(const void *left, const void *right) {
    const driver *a = left;
    const driver *b = right;
    return a->curve != b->curve ? (a->curve > b->curve) - (a->curve < b->curve)
                                : (a->node > b->node) - (a->node < b->node);
}

static int compare_depths(const void *left, const void *right) {
    const driver *a = left;
    const driver *b = right;
    return a->depth != b->depth ? (a->depth > b->depth) - (a->depth < b->depth)
                                : compare_curves(a, b);
}

/* Lists and sorts the drivers. Returns the most that one curve has. */
static size_t list_drivers(searcher *self) {
    const kt_curve_search *search = self->search;
    uint32_t *depths = self->chain;
    for (uint32_t p = 0, node = 0; p < search->playback_count; p++) {
        const kt_clip_pair *pair = search->playbacks[p].pair;
        for (uint32_t n = 0; n < pair->node_count; n++, node++) {
            depths[n] = pair->nodes[n].parent == KT_NONE ? 0 : depths[pair->nodes[n].parent] + 1;
            for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
                const uint32_t curve =
                    kt_rig_playback_curve(&search->playbacks[p], search->plan, n, path);
                if (curve != KT_NONE && search->free[curve]) {
                    self->drivers[self->driver_count++] = (driver){curve, node, depths[n]};
                }
            }
        }
    }
    driver *drivers = self->drivers;
    size_t most = 0;
    qsort(drivers, self->driver_count, sizeof *drivers, compare_curves);
    for (size_t i = 0, first = 0; i < self->driver_count; i++) {
        first = drivers[i].curve == drivers[first].curve ? first : i;
        drivers[i].depth = drivers[first].depth;
        most = i - first + 1 > most ? i - first + 1 : most;
    }
    qsort(drivers, self->driver_count, sizeof *drivers, compare_depths);
    return most;
}

/* Starts the free curves anew from their lossless keys, in the job's arena. */
static bool start_curves(kt_job *job, kt_arena *scratch, const searcher *self) {
    for (size_t i = 0; i < self->driver_count; i++) {
        const uint32_t index = self->drivers[i].curve;
        kt_curve_work *work = &self->search->plan->curves[index];
        if ((!i || self->drivers[i - 1].curve != index) &&
            !(kt_curve_start(job, work, (kt_flat_rule){0, 0}) &&
              kt_world_curve_start(&self->search->curves[index], &work->after, scratch))) {
            return false;
        }
    }
    return true;
}

static bool find_times(kt_arena *arena, searcher *self) {
    const kt_curve_search *search = self->search;
    kt_sample_times *runs =
        kt_alloc(arena, search->playback_count + self->driver_count, sizeof *runs);
    if (!runs) {
        return false;
    }
    kt_sample_times *own = runs + search->playback_count;
    for (size_t p = 0; p < search->playback_count; p++) {
        runs[p] = search->playbacks[p].pair->keys;
    }
    for (size_t i = 0; i < self->driver_count; i++) {
        const kt_curve *curve = &search->plan->curves[self->drivers[i].curve].before;
        own[i] = (kt_sample_times){curve->times, curve->count};
    }
    kt_sample_times looked_at;
    return kt_sample_times_merge(arena, own, self->driver_count, &self->keys.key_times) &&
           kt_sample_times_merge(arena, runs, search->playback_count, &looked_at) &&
           kt_sample_times_cut(arena, looked_at, fit_parts, &self->keys.error.samples);
}

static bool start(kt_job *job, kt_arena *scratch, searcher *self) {
    const kt_curve_search *search = self->search;
    kt_world_error *error = &self->keys.error;
    size_t count = 0;
    for (size_t p = 0; p < search->playback_count; p++) {
        count += search->playbacks[p].pair->node_count;
    }
    error->nodes = kt_alloc(scratch, count, sizeof *error->nodes);
    self->drivers = kt_alloc(scratch, count, 3 * sizeof *self->drivers);
    self->chain = kt_alloc(scratch, count, sizeof *self->chain);
    if (!error->nodes || !self->drivers || !self->chain) {
        return false;
    }
    const size_t most = list_drivers(self);
    bool started = start_curves(job, scratch, self) && find_times(scratch, self);
    for (size_t p = 0; started && p < search->playback_count; p++) {
        started =
            kt_world_nodes_add(scratch, &search->playbacks[p], search->plan, search->curves, error);
    }
    const size_t stride = kt_padded(error->samples.count);
    float *rows = kt_alloc_zeroed(scratch, most * KT_ABOVE_ROWS, stride * sizeof *rows);
    error->driven = kt_alloc(scratch, most, sizeof *error->driven);
    started = started && rows && error->driven;
    for (size_t i = 0; started && i < most; i++) {
        error->driven[i].above = (kt_rows){rows + i * KT_ABOVE_ROWS * stride, stride};
    }
    return started && kt_key_search_start(&self->keys, scratch);
}

/* ---- Passes */

/* Points the error at the nodes of the curve whose drivers begin at `first`. */
static kt_world_curve *take_curve(searcher *self, size_t first) {
    kt_world_error *error = &self->keys.error;
    const uint32_t index = self->drivers[first].curve;
    error->path = kt_curve_path(&self->search->plan->curves[index].before);
    error->driven_count = 0;
    for (size_t i = first; i < self->driver_count && self->drivers[i].curve == index; i++) {
        error->driven[error->driven_count++].node = self->drivers[i].node;
    }
    return &self->search->curves[index];
}

static bool run_passes(kt_job *job, searcher *self) {
    kt_world_error *error = &self->keys.error;
    double price = first_price;
    for (int pass = 0; pass < passes; pass++) {
        for (size_t i = 0; i < self->driver_count; i += error->driven_count) {
            kt_world_curve *curve = take_curve(self, i);
            if (curve->count > 1) {
                KT_DISPATCH(kt_world_error_enter)(error, self->chain);
                kt_world_curve_reduce(&self->keys, curve, price);
            }
            if (!kt_job_progress(job, (pass + (double)i / (double)self->driver_count) / passes)) {
                return false;
            }
        }
        price *= price_rise;
    }
    return true;
}

/* A curve that lost no key is changed only if others need it to be. */
static bool finish_curves(searcher *self, kt_arena *arena) {
    kt_world_error *error = &self->keys.error;
    for (size_t i = 0; i < self->driver_count; i += error->driven_count) {
        const kt_world_curve *curve = take_curve(self, i);
        kt_curve_edit *edit = &self->search->plan->curves[self->drivers[i].curve].after;
        if (curve->count == edit->curve.count) {
            KT_DISPATCH(kt_world_error_enter)(error, self->chain);
            if (kt_world_curve_restore(&self->keys, curve)) {
                continue;
            }
        }
        if (!kt_world_curve_finish(curve, edit, arena)) {
            return false;
        }
    }
    return true;
}

bool kt_curve_search_run(kt_job *job, const kt_curve_search *search) {
    kt_arena scratch = kt_job_scratch(job);
    searcher self = {.search = search, .keys = {.options = search->plan->options}};
    const bool done = (start(job, &scratch, &self) || kt_fail_memory(job->error)) &&
                      run_passes(job, &self) &&
                      (finish_curves(&self, job->arena) || kt_fail_memory(job->error));
    kt_arena_clear(&scratch);
    return done;
}
