/* Verifying one chunk: pose it strip by strip, scan the points, then check the nodes at rest. */
#include "measure/verify.h"

#include <assert.h>

#include "measure/nlerp.h"
#include "measure/planted.h"

/* To tell whether a node is at rest, up to this many samples around a chunk are posed too. Beyond
 * them it is taken to stay still. */
enum { MOST_MARGIN = 256 };

/* Players that use nlerp are promised twice the tolerance, or this share of the size. */
#define NLERP_SHARE 1e-4
/* So many samples are checked for that, or passed over, together. */
#define NLERP_STRETCH ((size_t)2 * KT_STRIP)

typedef struct verifier {
    kt_job *job;
    kt_arena scratch;
    const kt_clip_pair *pair;
    const kt_chunk *chunk;
    const kt_verify_options *options;
    kt_findings *found;
    size_t violation_capacity;
    kt_scan scan;
    float *limits;
    /* The chunk with its margins, and four rows for each node: its origin, and its error. */
    size_t first;
    size_t count;
    kt_rows origins;
} verifier;

/* What posing in floats may miss, as a share of a node's lever. */
#define NOISE (KT_ROUNDING / 8)

static double rounding_at(const kt_clip_pair *pair, uint32_t n) {
    return KT_ROUNDING * (n < pair->node_count ? pair->nodes[n].extent : pair->extent);
}

double kt_verify_limit(const kt_clip_pair *pair, uint32_t moving_node, double tolerance) {
    if (!(tolerance > 0)) {
        return 0.75 * rounding_at(pair, moving_node);
    }
    const double noise =
        moving_node < pair->node_count ? NOISE * pair->nodes[moving_node].lever : 0;
    /* A part is not sampled at the other parts' key times, where its error may peak a little
     * higher. */
    return fmax((pair->partial ? 0.997 : 0.9999) * tolerance - noise, fmax(2 * noise, 1e-15));
}

static bool add_violation(verifier *self, kt_violation violation) {
    kt_findings *found = self->found;
    found->violations = kt_grow(self->job->arena, found->violations, &self->violation_capacity,
                                found->violation_count + 1, sizeof violation);
    if (found->violations) {
        found->violations[found->violation_count++] = violation;
    }
    return found->violations != NULL;
}

/* Turns a node's excess over one block into a violation, and clears it. */
static bool collect(verifier *self, kt_lanes *excess, uint32_t moving_node,
                    kt_violation_kind kind) {
    kt_violation violation = {kind, moving_node, INFINITY, -INFINITY, 0};
    for (size_t lane = 0; lane < KT_LANES; lane++) {
        if (excess[moving_node][lane] > 1) {
            violation.start = fminf(violation.start, self->scan.times[lane]);
            violation.end = self->scan.times[lane];
            violation.excess = fmaxf(violation.excess, excess[moving_node][lane]);
        }
    }
    excess[moving_node] = kt_splat(0);
    return violation.excess == 0 || add_violation(self, violation);
}

static bool scan_strip(verifier *self, size_t first, size_t count) {
    kt_scan *scan = &self->scan;
    for (size_t s = 0; s < count; s += KT_LANES) {
        scan->times = kt_load(self->chunk->samples.times + first + s);
        scan->exceeded = false;
        KT_DISPATCH(kt_scan_block)(scan, s / KT_LANES, count - s);
        if (scan->peaks) {
            kt_store(self->found->errors + (first + s - self->chunk->first), scan->errors);
            kt_store(self->found->shares + (first + s - self->chunk->first), scan->shares);
        }
        for (uint32_t n = 0; scan->exceeded && n < self->pair->node_count; n++) {
            if (!collect(self, scan->excess, n,
                         scan->pose.nlerp ? KT_VIOLATION_NLERP : KT_VIOLATION_POINT) ||
                !collect(self, scan->morph_excess, n, KT_VIOLATION_MORPH)) {
                return false;
            }
        }
    }
    return true;
}

static kt_rows origins_of(const verifier *self, size_t moving_node) {
    return (kt_rows){self->origins.floats + 4 * moving_node * self->origins.stride,
                     self->origins.stride};
}

static void keep_origins(const verifier *self, size_t first, size_t count) {
    for (uint32_t n = 0; n < self->pair->node_count; n++) {
        const kt_node_pose *pose = &self->scan.pose.nodes[n];
        for (size_t s = 0; s < count; s += KT_LANES) {
            const kt_lanes *origin = pose->world[s / KT_LANES].m + 9;
            const kt_lanes *shift = pose->delta[s / KT_LANES].m + 9;
            const kt_lanes rows[4] = {origin[0], origin[1], origin[2], kt_dot3(shift, shift)};
            kt_rows_store(origins_of(self, n), first + s - self->first, 4, rows);
        }
    }
}

/* Poses the samples from `first` to `end`, and looks at those within the chunk. */
static bool play(verifier *self, size_t first, size_t end, bool nlerp) {
    const kt_chunk *chunk = self->chunk;
    const size_t chunk_end = chunk->first + chunk->count;
    kt_arena arena = kt_job_scratch(self->job);
    self->scan.pose = (kt_pose){.pair = self->pair, .both = true, .nlerp = nlerp};
    bool played = kt_pose_start(&arena, &self->scan.pose,
                                (kt_sample_times){chunk->samples.times + first, end - first});
    for (size_t s = first, count = 0; played && s < end; s += count) {
        const size_t stop = s < chunk->first ? chunk->first : s < chunk_end ? chunk_end : end;
        count = stop - s < KT_STRIP ? stop - s : KT_STRIP;
        KT_DISPATCH(kt_pose_strip)(&self->scan.pose, chunk->samples.times + s, count);
        if (!nlerp) {
            keep_origins(self, s, count);
        }
        played = s < chunk->first || s >= chunk_end || scan_strip(self, s, count);
    }
    kt_arena_clear(&arena);
    return played;
}

static bool verify_planted(verifier *self, uint32_t moving_node) {
    const kt_verify_options *options = self->options;
    const kt_clip_pair *pair = self->pair;
    const double tolerance = kt_tolerance_at(pair, moving_node);
    const double blur = options->limited ? kt_origin_rounding(pair, moving_node) : 0;
    const kt_rig *rig = pair->prepared->rig;
    const kt_origin_path path = {
        .all = self->chunk->samples,
        .first = self->first,
        .count = self->count,
        .rows = origins_of(self, moving_node),
        .radius = (tolerance > 0 ? tolerance / 2 : options->measure.rest_radius) + blur,
        .ground = rig->ground,
        .band =
            kt_rig_node(pair, moving_node)->is_joint ? KT_GROUND_SHARE * rig->size + 4 * blur : -1,
        .wide = options->limited};
    const double limit = options->limited && options->planted < 1
                             ? kt_verify_limit(pair, moving_node, tolerance * options->planted)
                             : INFINITY;
    kt_peak *slides = self->found->slides;
    kt_peak *peak = slides ? &slides[moving_node] : &self->found->planted;
    const size_t end = self->chunk->first - self->first + self->chunk->count;
    for (size_t s = self->chunk->first - self->first;; s++) {
        s = KT_DISPATCH(kt_planted_find)(&path, s, end, peak->error < limit ? peak->error : limit);
        if (s == end) {
            break;
        }
        const double error = sqrt((double)path.rows.floats[3 * path.rows.stride + s]);
        const float time = self->chunk->samples.times[self->first + s];
        if (error > peak->error) {
            *peak = (kt_peak){error, time, self->pair->nodes[moving_node].node, 0};
        }
        if (error > limit &&
            !add_violation(self, (kt_violation){KT_VIOLATION_PLANTED, moving_node, time, time,
                                                (float)(error / limit)})) {
            return false;
        }
    }
    kt_peak_raise(&self->found->planted, peak);
    return true;
}

static void set_limits(verifier *self, bool nlerp) {
    const kt_clip_pair *pair = self->pair;
    for (uint32_t n = 0; n <= pair->node_count; n++) {
        const double own = kt_tolerance_at(pair, n);
        const double tolerance =
            nlerp ? fmax(2 * own, NLERP_SHARE * pair->prepared->rig->size) : own;
        const double exact = own > 0 ? own : rounding_at(pair, n);
        /* Lossless keys may differ by their rounding under nlerp too. */
        const double least = own > 0 ? 0 : kt_verify_limit(pair, n, 0);
        self->limits[n] = (float)fmax(
            self->options->limited ? fmax(kt_verify_limit(pair, n, tolerance), least) : exact,
            1e-30);
    }
    self->scan.limited = self->options->limited;
    self->scan.limits = self->limits;
    self->scan.find_peak = !nlerp;
}

static void find_margins(verifier *self) {
    const kt_chunk *chunk = self->chunk;
    const float *times = chunk->samples.times;
    const size_t last = chunk->first + chunk->count - 1;
    size_t first = chunk->first;
    size_t end = last + 1;
    while (first > 0 && chunk->first - first < MOST_MARGIN &&
           times[chunk->first] - times[first] < KT_REST_SECONDS) {
        first--;
    }
    while (end < chunk->samples.count && end - last < MOST_MARGIN &&
           times[end - 1] - times[last] < KT_REST_SECONDS) {
        end++;
    }
    self->first = first;
    self->count = end - first;
}

static bool allocate(verifier *self) {
    const kt_clip_pair *pair = self->pair;
    size_t slots = 0;
    size_t morphs = 0;
    for (size_t s = 0; s < pair->surface_count; s++) {
        const kt_moving_surface *surface = &pair->surfaces[s];
        slots = surface->tree->slot_count > slots ? surface->tree->slot_count : slots;
        morphs = surface->mesh->morph_count > morphs ? surface->mesh->morph_count : morphs;
    }
    kt_scan *scan = &self->scan;
    const size_t stride = kt_padded(self->count);
    self->origins =
        (kt_rows){kt_alloc(&self->scratch, pair->node_count, 4 * stride * sizeof(float)), stride};
    self->limits = kt_alloc(&self->scratch, (size_t)pair->node_count + 1, sizeof *self->limits);
    scan->excess = kt_alloc_zeroed(&self->scratch, pair->node_count, sizeof(kt_lanes));
    scan->morph_excess = kt_alloc_zeroed(&self->scratch, pair->node_count, sizeof(kt_lanes));
    scan->slots = kt_alloc(&self->scratch, slots, sizeof *scan->slots);
    scan->morphs = kt_alloc(&self->scratch, morphs, sizeof *scan->morphs);
    scan->leaf_morphs = kt_alloc(&self->scratch, morphs, sizeof *scan->leaf_morphs);
    if (self->options->measure.detail) {
        self->found->errors =
            kt_alloc(self->job->arena, kt_padded(self->chunk->count), sizeof(float));
        self->found->shares =
            kt_alloc(self->job->arena, kt_padded(self->chunk->count), sizeof(float));
        self->found->peaks = scan->peaks =
            kt_alloc_zeroed(self->job->arena, pair->node_count, sizeof(kt_peak));
        self->found->slides = kt_alloc_zeroed(self->job->arena, pair->node_count, sizeof(kt_peak));
        if (!self->found->errors || !self->found->shares || !scan->peaks || !self->found->slides) {
            return false;
        }
    }
    return self->origins.floats && self->limits && scan->excess && scan->morph_excess &&
           scan->slots && scan->morphs && scan->leaf_morphs;
}

/* Most clips turn so little between keys that they need not be played again. */
static bool verify_nlerp(verifier *self) {
    const float *times = self->chunk->samples.times;
    const size_t last = self->chunk->first + self->chunk->count;
    set_limits(self, true);
    double room = INFINITY;
    for (uint32_t n = 0; n <= self->pair->node_count; n++) {
        room = fmin(room, self->limits[n] - self->found->world.error);
    }
    uint32_t(*keys)[2] = kt_alloc_zeroed(&self->scratch, self->pair->node_count, sizeof *keys);
    bool done = keys != NULL;
    for (size_t first = self->chunk->first, end = 0; done && first < last; first = end) {
        end = last - first < NLERP_STRETCH ? last : first + NLERP_STRETCH;
        double bound = 0;
        done = kt_nlerp_bound(&self->scratch, self->pair, times[first], times[end - 1], keys,
                              &bound) &&
               (bound <= room || play(self, first, end, true));
    }
    return done;
}

static bool run(verifier *self) {
    find_margins(self);
    if (!allocate(self)) {
        return false;
    }
    set_limits(self, false);
    if (!play(self, self->first, self->first + self->count, false)) {
        return false;
    }
    self->found->world = self->scan.peak;
    self->found->weight_error = self->scan.weight_error;
    self->found->weight_share = self->scan.weight_share;
    self->found->share = self->scan.share;
    for (uint32_t n = 0; n < self->pair->node_count; n++) {
        if (!verify_planted(self, n)) {
            return false;
        }
    }
    return !self->options->limited || verify_nlerp(self);
}

bool kt_verify_chunk(kt_job *job, const kt_clip_pair *pair, const kt_chunk *chunk,
                     const kt_verify_options *options, kt_findings *found) {
    assert(pair->extent > 0 && chunk->count > 0);
    verifier self = {.job = job,
                     .scratch = kt_job_scratch(job),
                     .pair = pair,
                     .chunk = chunk,
                     .options = options,
                     .found = found};
    *found = (kt_findings){0};
    const bool done = run(&self);
    kt_arena_clear(&self.scratch);
    return done || kt_fail_memory(job->error);
}

static const char *describe(const kt_clip_pair *pair) {
    static const char *const ways[][2] = {
        [KT_PLAYBACK_PLAIN] = {NULL, "with the clips that share no channel played together"},
        [KT_PLAYBACK_SHOWN] = {"with hidden parts shown",
                               "with clips played together and hidden parts shown"},
        [KT_PLAYBACK_CONSTRAINED] = {"with constraints applied",
                                     "with clips played together and constraints applied"}};
    return ways[pair->playback][pair->clip == KT_NONE];
}

void kt_findings_add(const kt_findings *found, const kt_clip_pair *pair,
                     kt_measurement *measurements) {
    kt_measurement *own = &measurements[kt_clip_pair_blame(pair, found->world.index)];
    own->world_playback =
        found->world.error > own->world.error ? describe(pair) : own->world_playback;
    kt_peak_raise(&own->world, &found->world);
    own->extent = fmax(own->extent, pair->extent);
    kt_peak_raise(&measurements[kt_clip_pair_blame(pair, found->planted.index)].planted,
                  &found->planted);
    kt_peak_raise(&measurements[kt_clip_pair_blame(pair, found->share.index)].share, &found->share);
    /* Weights are the same however the clip is played. */
    if (kt_clip_pair_is_plain(pair)) {
        own->weight_error = fmax(own->weight_error, found->weight_error);
        own->weight_share = fmax(own->weight_share, found->weight_share);
    }
}
