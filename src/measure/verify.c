/* Verifying one chunk: pose it strip by strip, scan the points, and do so again under nlerp where a
 * bound cannot rule that out. */
#include "measure/verify.h"

#include <assert.h>

#include "base/list.h"

/* Players that use nlerp are promised twice the tolerance, or this share of the size. */
#define NLERP_SHARE 1e-4
/* So many samples are checked for that, or passed over, together. */
#define NLERP_STRETCH ((size_t)2 * KT_STRIP)
/* For the estimate of the gap, for slight skew, and for the second version's own lengths. */
#define NLERP_SLACK 1.25

typedef struct verifier {
    kt_arena *arena; /* for what the chunk has found */
    kt_arena *scratch;
    const kt_clip_pair *pair;
    kt_chunk *chunk;
    kt_scan scan;
    kt_limit *limits;
} verifier;

/* What posing in floats may miss, as a share of a node's chain length. */
#define NOISE (KT_ROUNDING / 8)

static double rounding_at(const kt_clip_pair *pair, uint32_t n) {
    return KT_ROUNDING * (n < pair->node_count ? pair->nodes[n].extent : pair->extent);
}

double kt_verify_limit(const kt_clip_pair *pair, uint32_t moving_node, double tolerance) {
    if (!(tolerance > 0)) {
        return 0.75 * rounding_at(pair, moving_node);
    }
    const double noise =
        moving_node < pair->node_count ? NOISE * pair->nodes[moving_node].chain_length : 0;
    /* A part is not sampled at the other parts' key times, where its error may peak a little
     * higher. */
    return fmax((pair->partial ? 0.997 : 0.9999) * tolerance - noise, fmax(2 * noise, 1e-15));
}

static kt_limit limit_at(const kt_clip_pair *pair, uint32_t n, double tolerance) {
    const double stated = tolerance > 0 ? tolerance : rounding_at(pair, n);
    /* Lossless keys may differ by their rounding under nlerp too. */
    const double least = kt_tolerance_at(pair, n) > 0 ? 0 : kt_verify_limit(pair, n, 0);
    const double held = fmax(kt_verify_limit(pair, n, tolerance), least);
    return (kt_limit){(float)fmax(stated, 1e-30),
                      pair->options.limited ? (float)fmax(held, 1e-30) : INFINITY};
}

/* Moves the violations of one block to the chunk's list. */
static void collect(verifier *self) {
    for (size_t i = 0; i < (size_t)self->pair->node_count * KT_VIOLATION_KINDS; i++) {
        kt_violation *own = &self->scan.violations[i / KT_VIOLATION_KINDS][i % KT_VIOLATION_KINDS];
        if (own->excess > 0) {
            kt_push(self->arena, &self->chunk->found.violations, *own);
            own->excess = 0;
        }
    }
}

/* Poses and scans the pair's samples from `first` to before `end`. */
static void play(verifier *self, size_t first, size_t end, bool nlerp) {
    const float *times = self->pair->samples.times;
    kt_scan *scan = &self->scan;
    kt_arena *scratch = kt_scratch(self->scratch);
    scan->pose = (kt_pose){.pair = self->pair, .both = true, .nlerp = nlerp};
    scan->peaks = nlerp ? NULL : &self->chunk->found.peaks;
    kt_pose_start(scratch, &scan->pose, (kt_sample_times){times + first, end - first});
    for (size_t s = first; s < end; s += KT_LANES) {
        const size_t block = (s - first) / KT_LANES % KT_STRIP_BLOCKS;
        if (!block) {
            KT_DISPATCH(kt_pose_strip)
            (&scan->pose, times + s, end - s < KT_STRIP ? end - s : KT_STRIP);
        }
        scan->sample = s;
        scan->exceeded = false;
        KT_DISPATCH(kt_scan_block)(scan, block, end - s);
        if (scan->peaks && scan->peaks->errors) {
            kt_store(scan->peaks->errors + (s - first), scan->errors);
            kt_store(scan->peaks->shares + (s - first), scan->shares);
        }
        if (scan->exceeded) {
            collect(self);
        }
    }
    kt_scratch_free(scratch);
}

static void allocate(verifier *self) {
    const kt_clip_pair *pair = self->pair;
    size_t slots = 0;
    size_t morphs = 0;
    for (size_t s = 0; s < pair->surface_count; s++) {
        const kt_moving_surface *surface = &pair->surfaces[s];
        slots = surface->tree->slot_count > slots ? surface->tree->slot_count : slots;
        morphs = surface->mesh->morph_count > morphs ? surface->mesh->morph_count : morphs;
    }
    kt_scan *scan = &self->scan;
    self->limits = kt_alloc(self->scratch, 2 * (size_t)pair->node_count + 1, sizeof *self->limits);
    scan->violations = kt_alloc_zeroed(self->scratch, pair->node_count, sizeof *scan->violations);
    scan->slots = kt_alloc(self->scratch, slots, sizeof *scan->slots);
    scan->morphs = kt_alloc(self->scratch, morphs, sizeof *scan->morphs);
    scan->used_morphs = kt_alloc(self->scratch, morphs, sizeof *scan->used_morphs);
    if (pair->options.detail) {
        kt_measurement *peaks = &self->chunk->found.peaks;
        kt_arena *arena = self->arena;
        peaks->errors = kt_alloc(arena, kt_padded(self->chunk->count), sizeof(float));
        peaks->shares = kt_alloc(arena, kt_padded(self->chunk->count), sizeof(float));
        peaks->nodes = kt_alloc_zeroed(arena, pair->node_count, sizeof(kt_peak));
        peaks->slides = kt_alloc_zeroed(arena, pair->node_count, sizeof(kt_peak));
        peaks->node_count = pair->node_count;
        peaks->sample_count = self->chunk->count;
    }
}

/* ---- nlerp */

/* In radians. Only a linear track plays differently. `*key` is at or before `start`. */
static double widest_gap(const kt_track *track, float start, float end, uint32_t *key) {
    if (!kt_plays(track) || track->curve || track->interpolation != KT_LINEAR) {
        return 0;
    }
    uint32_t k = *key ? *key : kt_track_find(track, start);
    while (k + 1 < track->count && track->times[k + 1] <= start) {
        k++;
    }
    float least2 = 1; /* the squared cosine of the widest arc */
    kt_quad a = kt_quad_load(track->values + 4 * (size_t)k);
    float a2 = kt_quad_dot(a, a);
    for (; k + 1 < track->count && track->times[k] <= end; k++) {
        const kt_quad b = kt_quad_load(track->values + 4 * (size_t)k + 4);
        const float b2 = kt_quad_dot(b, b);
        const float dot = kt_quad_dot(a, b);
        const float cosine2 = dot * dot / (a2 * b2);
        const float known2 = cosine2 > 0 ? cosine2 : 0;
        least2 = known2 < least2 ? known2 : least2;
        a = b;
        a2 = b2;
        *key = k;
    }
    return kt_nlerp_gap(kt_angle2_of_chord(2 - 2 * sqrt((double)least2)));
}

/* Whether something moves points further than the lengths of kt_measure_scales tell. */
static bool outreaches(const kt_clip_pair *pair) {
    bool found = pair->playback == KT_PLAYBACK_CONSTRAINED;
    for (size_t s = 0; s < pair->surface_count; s++) {
        found |= pair->surfaces[s].mesh->morph_count > 0;
    }
    for (size_t i = 0; i < (size_t)pair->node_count * KT_NODE_PATHS; i++) {
        const kt_track *track = pair->nodes[i / KT_NODE_PATHS].tracks[KT_BEFORE][i % KT_NODE_PATHS];
        found |= track && track->interpolation == KT_CUBIC;
    }
    return found;
}

/* How much further apart the two versions' points may be under nlerp than under
 * slerp, between two times. Each rotation strays by the gap of its widest arc, and moves all below
 * it by that times their distance. Those shifts add up along a chain. */
static double bound_nlerp(kt_arena *scratch, const kt_clip_pair *pair, float start, float end,
                          uint32_t (*keys)[2]) {
    /* By node, over the points at and below it: their distance, and their shift from there down. */
    struct {
        double reach;
        double shift;
    } *below = kt_alloc_zeroed(scratch, pair->node_count, sizeof *below);
    double bound = outreaches(pair) ? INFINITY : 0;
    for (uint32_t n = pair->node_count; isfinite(bound) && n-- > 0;) {
        const kt_moving_node *own = &pair->nodes[n];
        const double skin = pair->prepared->nodes[own->node].reach * kt_largest(own->scales);
        const double reach = fmax(below[n].reach, fmax(skin, kt_shell_distance(pair, n)));
        const double gap =
            widest_gap(own->tracks[KT_BEFORE][KT_PATH_ROTATION], start, end, &keys[n][KT_BEFORE]) +
            widest_gap(own->tracks[KT_AFTER][KT_PATH_ROTATION], start, end, &keys[n][KT_AFTER]);
        const bool skewed = own->parent == KT_NONE ? own->skewed : pair->nodes[own->parent].skewed;
        const double shift = below[n].shift + NLERP_SLACK * gap * reach;
        bound = (skewed && gap > 0) || isnan(shift) ? INFINITY : fmax(bound, shift);
        if (own->parent != KT_NONE) {
            below[own->parent].reach = fmax(below[own->parent].reach, own->bone + reach);
            below[own->parent].shift = fmax(below[own->parent].shift, shift);
        }
    }
    kt_release(scratch, below);
    return bound;
}

/* Most clips turn so little between keys that they need not be played again. */
static void verify_nlerp(verifier *self) {
    const kt_clip_pair *pair = self->pair;
    const float *times = pair->samples.times;
    const size_t last = self->chunk->first + self->chunk->count;
    double room = INFINITY;
    for (uint32_t n = 0; n <= pair->node_count; n++) {
        self->limits[n] = limit_at(
            pair, n, fmax(2 * kt_tolerance_at(pair, n), NLERP_SHARE * pair->prepared->rig->size));
        room = fmin(room, self->limits[n].held - self->chunk->found.peaks.world.error);
    }
    uint32_t(*keys)[2] = kt_alloc_zeroed(self->scratch, pair->node_count, sizeof *keys);
    for (size_t first = self->chunk->first, end = 0; first < last; first = end) {
        end = last - first < NLERP_STRETCH ? last : first + NLERP_STRETCH;
        if (!(bound_nlerp(self->scratch, pair, times[first], times[end - 1], keys) <= room)) {
            play(self, first, end, true);
        }
    }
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

void kt_verify_chunk(kt_arena *arena, kt_chunk *chunk) {
    const kt_clip_pair *pair = chunk->pair;
    assert(pair->extent > 0 && chunk->count > 0);
    verifier self = {.arena = arena, .scratch = kt_scratch(arena), .pair = pair, .chunk = chunk};
    chunk->found = (kt_findings){0};
    chunk->stale = false;
    allocate(&self);
    kt_limit *planted = self.limits + pair->node_count + 1;
    for (uint32_t n = 0; n <= pair->node_count; n++) {
        self.limits[n] = limit_at(pair, n, kt_tolerance_at(pair, n));
    }
    for (uint32_t n = 0; n < pair->node_count; n++) {
        planted[n] = limit_at(pair, n, kt_planted_tolerance_at(pair, n));
        planted[n].held = pair->options.planted < 1 ? planted[n].held : INFINITY;
    }
    self.scan.playback = describe(pair);
    self.scan.limits = self.limits;
    self.scan.planted_limits = planted;
    play(&self, chunk->first, chunk->first + chunk->count, false);
    if (pair->options.limited && !pair->options.slerp_only) {
        verify_nlerp(&self);
    }
    kt_scratch_free(self.scratch);
}
