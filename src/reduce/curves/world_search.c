/* A tolerance is not divided among the curves beforehand. They are visited from the root down, a
 * few times, and a key goes if it adds less than a price to the cost of the error. The price rises
 * with each pass, so the cheapest keys of the whole clip go first. */

#include "reduce/curves/world_error.h"
#include "reduce/rounds/rounds.h"

/* More passes at closer prices save a few keys, and time goes with their number. */
static const int passes = 4;
static const double first_price = 8;
static const double price_rise = 20;

/* The parts that each interval between keys is looked at in. With fewer, more peaks are missed. */
static const uint32_t parts = 4;

/* ---- Nodes */

static kt_channel make_channel(kt_arena *arena, kt_sample_times samples, const kt_clip_pair *pair,
                               uint32_t moving_node, kt_path path) {
    const kt_track *track = pair->nodes[moving_node].tracks[KT_BEFORE][path];
    const size_t width = kt_node_width(kt_rig_node(pair, moving_node), path);
    const bool varies = track && !kt_curve_is_constant(track->curve);
    const size_t stride = varies ? kt_padded(samples.count) : KT_LANES;
    const kt_rows rows = {kt_alloc_zeroed(arena, width, stride * sizeof(float)), stride};
    if (!varies) {
        kt_rows_fill(rows, track ? track->values : kt_untracked_value(pair, moving_node, path),
                     width, 1);
        return (kt_channel){{rows, rows}, 0};
    }
    kt_sample_track(track, samples, rows);
    return (kt_channel){
        {rows, {kt_copy(arena, rows.floats, width, stride * sizeof(float)), stride}}, 1};
}

/* A node's origin, its shell, and the corners of a box around each mesh that it carries. */
static void list_points(kt_arena *arena, const kt_clip_pair *pair, uint32_t moving_node,
                        kt_posed_node *node) {
    const kt_prepared_rig *prepared = pair->prepared;
    const kt_moving_node *own = &pair->nodes[moving_node];
    const size_t *links = prepared->first_links + own->node;
    node->points = kt_alloc_zeroed(arena, 4 + 8 * (links[1] - links[0]), sizeof *node->points);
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
}

static void weigh_points(kt_arena *arena, kt_sample_times samples, const kt_clip_pair *pair,
                         uint32_t n, double share, kt_posed_node *node) {
    const double limit = share * kt_fit_limit(pair, n, kt_tolerance_at(pair, n));
    const double planted = share * kt_fit_limit(pair, n, kt_planted_tolerance_at(pair, n));
    node->weight = (float)(1 / (limit * limit));
    if (planted < limit && kt_is_ever_planted(pair, n)) {
        float *row = node->origin_weights = kt_alloc(arena, kt_padded(samples.count), sizeof *row);
        kt_rows_fill((kt_rows){row, 0}, &node->weight, 1, kt_padded(samples.count));
        (void)kt_planted_fill(pair, n, samples, (float)(1 / (planted * planted)), row);
    }
}

/* Adds the nodes of a playback to the joints of their curves. */
static void add_nodes(kt_arena *arena, kt_sample_times samples, const kt_rig_playback *playback,
                      double share) {
    const kt_clip_pair *pair = playback->pair;
    kt_posed_node *nodes = kt_alloc_zeroed(arena, pair->node_count, sizeof *nodes);
    for (uint32_t n = pair->node_count; n--;) {
        kt_posed_node *node = &nodes[n];
        for (kt_path path = KT_PATH_TRANSLATION; path <= KT_PATH_SCALE; path++) {
            kt_world_curve *curve = playback->curves[n][path];
            node->channels[path] = curve && curve->joints.count
                                       ? curve->joints.items[0]->channels[path]
                                       : make_channel(arena, samples, pair, n, path);
            if (curve) {
                kt_push(arena, &curve->joints, node);
            }
        }
        list_points(arena, pair, n, node);
        weigh_points(arena, samples, pair, n, share, node);

        node->points_below += node->point_count;
        node->end = node->end ? node->end : node + 1;
        if (pair->nodes[n].parent == KT_NONE) {
            node->above = kt_parent_world(pair, n);
        } else {
            node->parent = &nodes[pair->nodes[n].parent];
            node->parent->points_below += node->points_below;
            node->parent->end = node->parent->end ? node->parent->end : node->end;
        }
    }
}

/* ---- Passes */

typedef KT_LIST(kt_world_curve *) wave;

typedef struct searcher {
    kt_key_search search; /* as far as it is the same for every curve */
    kt_sample_times peaks;
    KT_LIST(wave) waves; /* of curves that move no point in common, and so are visited at once */
    /* For the tasks: */
    const wave *current;
    void (*change)(const struct searcher *self, const kt_key_search *search,
                   kt_hermite_curve *curve);
    double price;
} searcher;

/* A curve comes after each earlier one above or below it. */
static void join_wave(kt_arena *arena, searcher *self, kt_world_curve *curve) {
    uint32_t last = 0;
    for (size_t j = 0; j < curve->joints.count; j++) {
        const kt_posed_node *node = curve->joints.items[j];
        last = node->subtree_wave > last ? node->subtree_wave : last;
        while ((node = node->parent)) {
            last = node->wave > last ? node->wave : last;
        }
    }
    for (size_t j = 0; j < curve->joints.count; j++) {
        kt_posed_node *node = curve->joints.items[j];
        for (node->wave = last + 1; node && node->subtree_wave <= last; node = node->parent) {
            node->subtree_wave = last + 1;
        }
    }
    if (last == self->waves.count) {
        kt_push(arena, &self->waves, (wave){0});
    }
    kt_push(arena, &self->waves.items[last], curve);
}

/* Poses the original, over which each curve has yet to be played. */
static searcher start(kt_arena *arena, const kt_world_group *group) {
    searcher self = {{.keeps_last_keys = group->options->keep_last_keys}, .peaks = group->peaks};
    kt_sample_times *runs =
        kt_alloc(arena, group->curves.count + group->playbacks.count, sizeof *runs);
    for (size_t i = 0; i < group->curves.count; i++) {
        kt_world_curve *curve = group->curves.items[i];
        *curve = (kt_world_curve){curve->work, .fitted = curve->fitted};
        runs[i] = (kt_sample_times){curve->work->before.times, curve->work->before.count};
    }
    kt_sample_times_merge(arena, runs, group->curves.count, &self.search.key_times);
    for (size_t p = 0; p < group->playbacks.count; p++) {
        runs[p] = group->playbacks.items[p].pair->keys;
    }
    kt_sample_times samples;
    kt_sample_times_merge(arena, runs, group->playbacks.count, &samples);
    kt_sample_times_cut(arena, samples, parts, &samples);
    kt_sample_times_merge(arena, (kt_sample_times[]){samples, group->peaks}, 2, &samples);
    samples = kt_sample_times_pad(arena, samples);
    double *times = kt_alloc(arena, samples.count, sizeof *times);
    for (size_t s = 0; s < samples.count; s++) {
        times[s] = samples.times[s];
    }
    self.search.times = times;
    self.search.count = samples.count;
    for (size_t p = 0; p < group->playbacks.count; p++) {
        add_nodes(arena, samples, &group->playbacks.items[p], group->share);
    }
    for (size_t i = 0; i < group->curves.count; i++) {
        join_wave(arena, &self, group->curves.items[i]);
    }
    return self;
}

static void visit(kt_job *job, void *context, size_t index) {
    const searcher *self = context;
    kt_world_curve *curve = self->current->items[index];
    kt_arena *scratch = kt_scratch(job->arena);
    kt_key_search search = self->search;
    KT_DISPATCH(kt_world_error_start)(&search, curve, scratch);
    if (self->change) {
        self->change(self, &search, &curve->fitted);
    }
    kt_hermite_play(&search, &curve->fitted);
    KT_DISPATCH(kt_world_error_take)(&search, 0, search.count);
    kt_scratch_free(scratch);
}

/* Runs the pass of that number, among so many. */
static void run_pass(kt_job *job, searcher *self, int pass, int count) {
    const double share = 1.0 / count / (double)self->waves.count;
    for (size_t w = 0; w < self->waves.count; w++) {
        const double done = (double)((size_t)pass * self->waves.count + w);
        kt_job part = kt_job_within(job, job->arena, done * share, (done + 1) * share);
        self->current = &self->waves.items[w];
        kt_job_each(&part, self->current->count, visit, self);
    }
}

/* A curve that has lost too few keys gets them back, which is safe as no other has changed
 * since. */
static void reduce(const searcher *self, const kt_key_search *search, kt_hermite_curve *curve) {
    if (curve->count > 1) {
        kt_hermite_reduce(search, curve, self->price);
    }
    if (!curve->deletes_only && !kt_hermite_is_worth_rewriting(curve)) {
        kt_hermite_start(curve, NULL);
    }
}

static bool has_changed(const kt_hermite_curve *curve) {
    return curve->count < curve->start.curve.count;
}

static void smooth(const searcher *self, const kt_key_search *search, kt_hermite_curve *curve) {
    (void)self;
    if (curve->count > 1 && !curve->deletes_only && has_changed(curve)) {
        kt_hermite_smooth(search, curve);
    }
}

static void mend(const searcher *self, const kt_key_search *search, kt_hermite_curve *curve) {
    if (has_changed(curve)) {
        kt_hermite_mend(search, curve, self->peaks);
    }
}

static void finish(kt_arena *arena, const kt_world_group *group) {
    for (size_t i = 0; i < group->curves.count; i++) {
        kt_world_curve *curve = group->curves.items[i];
        curve->work->after = kt_hermite_finish(&curve->fitted, arena);
    }
}

void kt_world_search(kt_job *job, const kt_world_group *group) {
    kt_arena_clear(group->arena);
    for (size_t i = 0; i < group->curves.count; i++) {
        kt_world_curve *curve = group->curves.items[i];
        kt_curve_work *work = curve->work;
        kt_curve_start(job->arena, work, KT_EXACTLY_FLAT);
        curve->fitted =
            (kt_hermite_curve){kt_shape_find(&work->after, group->arena), work->after, work->smooth,
                               .deletes_only = group->options->keep_values};
        kt_hermite_start(&curve->fitted, group->arena);
    }
    kt_arena *scratch = kt_scratch(job->arena);
    searcher self = start(scratch, group);
    self.price = first_price;
    for (int pass = 0; pass <= passes; pass++) {
        self.change = pass < passes ? reduce : smooth;
        run_pass(job, &self, pass, passes + 1);
        self.price *= price_rise;
    }
    finish(job->arena, group);
    kt_scratch_free(scratch);
}

void kt_world_mend(kt_job *job, const kt_world_group *group) {
    kt_arena *scratch = kt_scratch(job->arena);
    searcher self = start(scratch, group);
    run_pass(job, &self, 0, 2); /* which only plays every curve */
    self.change = mend;
    run_pass(job, &self, 1, 2);
    finish(job->arena, group);
    kt_scratch_free(scratch);
}
