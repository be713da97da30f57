/* A tolerance is not divided among the curves beforehand. They are visited from the root down, many
 * times, and a key goes if it adds less than a price to the cost of the error. The price rises with
 * each pass, so the cheapest keys of the whole clip go first. */
#include "reduce/curves/world_search.h"

#include <string.h>

#include "measure/planted.h"

/* More passes at closer prices save a few keys, and time goes with their number. */
static const int passes = 9;
static const double first_price = 4;
static const double price_rise = 4;

/* Memory goes with nodes times key times, and time with the depth of the nodes too. Both may grow
 * with the keys, so only a small clip that implies a vast amount of work can pass these. */
static const double free_cells = 1 << 20;
static const double cells_per_key = 64;
static const double work_per_cell = 64;

typedef struct searcher {
    const kt_rig_playback *playbacks;
    kt_world_curve *curves;
    kt_world_curve **order; /* the free ones, from the root down */
    size_t count;
    uint32_t parts;
    bool keeps_values;
    kt_key_search keys;
    kt_world_error error;
    uint32_t (*twins)[3]; /* by posed node and path: the next that its curve drives, or KT_NONE */
    uint32_t *chain;      /* room for an index of each node */
} searcher;

kt_world_curve *kt_free_curve(kt_world_curve *curves, const kt_rig_playback *playback,
                              uint32_t moving_node, kt_path path) {
    const kt_track *track = playback->pair->nodes[moving_node].tracks[KT_BEFORE][path];
    const kt_rigged_clip *rig = playback->rig;
    kt_world_curve *curve =
        track ? &curves[rig->works[track - rig->scene.clips->tracks] - curves->work] : NULL;
    return curve && curve->free ? curve : NULL;
}

bool kt_curve_search_is_vast(const kt_rig_playback *playbacks) {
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

static bool weigh_points(kt_arena *arena, const kt_rig_playback *playback, uint32_t moving_node,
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

static bool add_nodes(kt_arena *arena, searcher *self, const kt_rig_playback *playback) {
    const kt_clip_pair *pair = playback->pair;
    const kt_sample_times samples = self->error.samples;
    const uint32_t first = self->error.node_count;
    kt_posed_node *nodes = self->error.nodes + first;
    self->error.node_count += pair->node_count;
    for (uint32_t n = 0; n < pair->node_count; n++) {
        const uint32_t parent = pair->nodes[n].parent;
        nodes[n] =
            (kt_posed_node){.parent = parent == KT_NONE ? KT_NONE : first + parent,
                            .end = first + n + 1,
                            .above = parent == KT_NONE ? kt_parent_world(pair, n) : KT_IDENTITY};
        for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
            kt_world_curve *curve = kt_free_curve(self->curves, playback, n, path);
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
        if (parent != KT_NONE && nodes[parent].end < nodes[n].end) {
            nodes[parent].end = nodes[n].end;
        }
    }
    return true;
}

/* ---- Starting */

/* Lists the free curves, each with the nodes that it drives, in the order in which they will be
 * posed. Returns the most that one can have. */
static size_t list_curves(searcher *self) {
    size_t most = 0;
    uint32_t node = 0;
    for (const kt_rig_playback *playback = self->playbacks; playback;
         playback = playback->next, most++) {
        for (uint32_t n = 0; n < playback->pair->node_count; n++, node++) {
            for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
                kt_world_curve *curve = kt_free_curve(self->curves, playback, n, path);
                self->twins[node][path] = KT_NONE;
                if (curve && curve->fitted.start) {
                    self->twins[curve->last_node][path] = node;
                    curve->last_node = node;
                } else if (curve) {
                    curve->fitted.start = &curve->work->after;
                    curve->first_node = curve->last_node = node;
                    self->order[self->count++] = curve;
                }
            }
        }
    }
    return most;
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
    for (const kt_rig_playback *playback = self->playbacks; playback; playback = playback->next) {
        *posed++ = playback->pair->keys;
    }
    kt_sample_times looked_at;
    return kt_sample_times_merge(scratch, runs, self->count, &self->keys.key_times) &&
           kt_sample_times_merge(scratch, runs + self->count, playback_count, &looked_at) &&
           kt_sample_times_cut(scratch, looked_at, self->parts, &self->error.samples);
}

static bool start(kt_job *job, kt_arena *scratch, searcher *self) {
    kt_world_error *error = &self->error;
    size_t count = 0;
    for (const kt_rig_playback *playback = self->playbacks; playback; playback = playback->next) {
        count += playback->pair->node_count;
    }
    error->nodes = kt_alloc(scratch, count, sizeof *error->nodes);
    self->order = (kt_world_curve **)kt_alloc(scratch, count, 3 * sizeof(kt_world_curve *));
    self->twins = kt_alloc(scratch, count, sizeof *self->twins);
    self->chain = kt_alloc(scratch, count, sizeof *self->chain);
    if (!error->nodes || !self->order || !self->twins || !self->chain) {
        return false;
    }
    const size_t most = list_curves(self);
    bool started = start_curves(job, scratch, self, most);
    for (const kt_rig_playback *at = self->playbacks; started && at; at = at->next) {
        started = add_nodes(scratch, self, at);
    }
    return started && kt_world_error_start(error, most, &self->keys, scratch);
}

/* ---- Passes */

static void enter_curve(searcher *self, const kt_world_curve *curve) {
    kt_world_error *error = &self->error;
    error->curve = &curve->work->before;
    error->channel = &curve->channel;
    error->path = kt_curve_path(error->curve);
    error->driven_count = 0;
    for (uint32_t n = curve->first_node; n != KT_NONE; n = self->twins[n][error->path]) {
        error->driven[error->driven_count++].node = n;
    }
    KT_DISPATCH(kt_world_error_enter)(error, self->chain);
}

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
    kt_world_error_take(&self->keys, 0, self->keys.count);
}

static bool run_passes(kt_job *job, searcher *self) {
    double price = first_price;
    for (int pass = 0; pass <= passes; pass++) {
        for (size_t i = 0; i < self->count; i++) {
            if (self->order[i]->fitted.count > 1) {
                enter_curve(self, self->order[i]);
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

bool kt_curve_search_run(kt_job *job, const keytrim_options *options, uint32_t parts,
                         const kt_rig_playback *playbacks, kt_world_curve *curves) {
    kt_arena scratch = kt_job_scratch(job);
    searcher self = {.playbacks = playbacks,
                     .curves = curves,
                     .parts = parts,
                     .keeps_values = options->keep_values,
                     .keys.keeps_last_keys = options->keep_last_keys};
    bool done =
        (start(job, &scratch, &self) || kt_fail_memory(job->error)) && run_passes(job, &self);
    for (size_t i = 0; i < self.count; i++) {
        kt_world_curve *curve = self.order[i];
        done = done && (kt_hermite_finish(&curve->fitted, &curve->work->after, job->arena) ||
                        kt_fail_memory(job->error));
        *curve = (kt_world_curve){.work = curve->work, .free = true};
    }
    kt_arena_clear(&scratch);
    return done;
}
