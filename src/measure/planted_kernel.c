/* When each origin is planted. That depends only on the first version, so it is found once: by
 * posing that, and following the origin's path for rest and ground. */
#include "measure/pose.h"

/* Times are floats, so a sample a hair short of the span's end stands for it. */
#define REST_SPAN (0.999F * (float)KT_REST_SECONDS)

/* Coarse samples lie at most a thirtieth of a second apart. So around any time of rest there is one
 * that stays within twice the radius for this long, to the first sample beyond. */
#define COARSE_SPAN (0.4F * REST_SPAN)

/* Up to this many samples on either side of a chunk are posed too. Beyond them a node is taken to
 * stay still. */
enum { MOST_AROUND = 256 };

/* The paths of a pair's origins over a chunk and the samples around it. Each row repeats its ends
 * for a vector's length. */
typedef struct paths {
    const kt_clip_pair *pair;
    size_t first;
    size_t count;
    kt_lengths *lengths; /* NULL unless the samples are the coarse ones */
    bool cubic;          /* some track is */
    kt_rows rows;        /* the times, then 3 for each moving node */
} paths;

static void find_range(const kt_chunk *chunk, paths *self) {
    const kt_sample_times all = chunk->pair->samples;
    const size_t last = chunk->first + chunk->count - 1;
    size_t first = chunk->first;
    size_t end = last + 1;
    while (first > 0 && chunk->first - first < MOST_AROUND &&
           all.times[chunk->first] - all.times[first] < KT_REST_SECONDS) {
        first--;
    }
    while (end < all.count && end - last < MOST_AROUND &&
           all.times[end - 1] - all.times[last] < KT_REST_SECONDS) {
        end++;
    }
    self->first = first;
    self->count = end - first;
}

static kt_rows path_of(const paths *self, size_t moving_node) {
    return (kt_rows){self->rows.floats + (1 + 3 * moving_node) * self->rows.stride,
                     self->rows.stride};
}

/* Skips the nodes that carry none that may be planted near the times from `start` to `end`. */
static void skip_restless(const kt_pose *pose, float start, float end) {
    const kt_clip_pair *pair = pose->pair;
    const size_t first = kt_sample_times_find(pair->coarse_samples, start - 2 * REST_SPAN);
    const size_t last = kt_sample_times_find(pair->coarse_samples, end + 2 * REST_SPAN);
    for (uint32_t n = 0; n < pair->node_count; n++) {
        bool may = false;
        for (size_t at = (first - (first > 0)) / KT_LANES;
             at <= (last - (last == pair->coarse_samples.count)) / KT_LANES; at++) {
            may |= pair->nodes[n].may_be_planted[at];
        }
        pose->nodes[n].skipped = !may;
        for (uint32_t above = pair->nodes[n].parent;
             may && above != KT_NONE && pose->nodes[above].skipped;
             above = pair->nodes[above].parent) {
            pose->nodes[above].skipped = false;
        }
    }
}

static void follow_origins(kt_arena *arena, paths *self) {
    const size_t row_count = 1 + 3 * (size_t)self->pair->node_count;
    const size_t stride = self->count + 2 * KT_LANES;
    const float *times = self->pair->samples.times + self->first;
    float *floats = kt_alloc(arena, row_count, stride * sizeof *floats);
    kt_pose pose = {.pair = self->pair};
    kt_pose_start(arena, &pose, (kt_sample_times){times, self->count});
    const kt_lanes nowhere[3] = {kt_splat(NAN), kt_splat(NAN), kt_splat(NAN)};
    self->rows = (kt_rows){floats + KT_LANES, stride};
    for (size_t first = 0; first < self->count; first += KT_STRIP) {
        const size_t count = self->count - first < KT_STRIP ? self->count - first : KT_STRIP;
        if (!self->lengths) {
            skip_restless(&pose, times[first], times[first + count - 1]);
        }
        KT_KERNEL(kt_pose_strip)(&pose, times + first, count);
        if (self->lengths) {
            KT_KERNEL(kt_pose_note_lengths)(&pose, count, self->lengths);
        }
        for (size_t s = 0; s < count; s += KT_LANES) {
            kt_store(self->rows.floats + first + s, kt_load(times + first + s));
            for (uint32_t n = 0; n < self->pair->node_count; n++) {
                kt_rows_store(path_of(self, n), first + s, 3,
                              pose.nodes[n].skipped ? nowhere
                                                    : pose.nodes[n].world[s / KT_LANES].m + 9);
            }
        }
    }
    for (size_t r = 0; r < row_count; r++) {
        float *row = self->rows.floats + r * stride;
        kt_store(row - KT_LANES, kt_splat(row[0]));
        kt_store(row + self->count, kt_splat(row[self->count - 1]));
    }
}

/* Those of the lanes from `s` on in which an origin stays put for the span, back or forth. */
KT_INLINE kt_mask stays(const paths *self, kt_rows path, size_t s, ptrdiff_t step, float radius,
                        kt_mask lanes) {
    const float *times = self->rows.floats + s;
    const ptrdiff_t most = (ptrdiff_t)(step < 0 ? s + KT_LANES - 1 : self->count - 1 - s);
    kt_lanes here[3];
    kt_rows_load(path, s, 3, here);
    const kt_lanes span = kt_splat(self->lengths ? COARSE_SPAN : REST_SPAN);
    kt_mask open = lanes;
    for (ptrdiff_t k = step; k * step <= most && kt_any(open); k += step) {
        kt_lanes way[3];
        kt_rows_load((kt_rows){path.floats + s + k, path.stride}, 0, 3, way);
        for (size_t c = 0; c < 3; c++) {
            way[c] -= here[c];
        }
        lanes &= ~open | kt_above(kt_splat(radius * radius), kt_dot3(way, way));
        open &= lanes & kt_above(span, kt_abs(kt_load(times + k) - kt_load(times)));
    }
    return lanes;
}

/* Also those in which the ground lies on the way to the sample before or after. */
KT_INLINE kt_mask touches_ground(const float *heights, float ground, kt_lanes band) {
    const kt_lanes before = kt_load(heights - 1);
    const kt_lanes after = kt_load(heights + 1);
    const kt_lanes low = kt_min(kt_min(before, after), kt_load(heights));
    const kt_lanes high = kt_max(kt_max(before, after), kt_load(heights));
    return kt_above(band, kt_max(low - ground, ground - high));
}

/* How far an origin may leave the line to the coarse sample before or after: on an arc by less than
 * its length, and on a cubic by any distance. */
KT_INLINE kt_lanes leeway(const paths *self, kt_rows path, size_t s) {
    kt_lanes longest2 = kt_splat(self->lengths && self->cubic ? INFINITY : 0);
    for (size_t side = 0; self->lengths && side < 2; side++) {
        kt_lanes way[3];
        for (size_t c = 0; c < 3; c++) {
            const float *row = path.floats + c * path.stride + s + side;
            way[c] = kt_load(row) - kt_load(row - 1);
        }
        longest2 = kt_max(kt_dot3(way, way), longest2);
    }
    return kt_sqrt(longest2);
}

static void mark_node(const paths *self, const kt_chunk *chunk, uint32_t n) {
    const kt_clip_pair *pair = self->pair;
    const kt_moving_node *own = &pair->nodes[n];
    const kt_rig *rig = pair->prepared->rig;
    const kt_rows path = path_of(self, n);
    /* How far an origin, posed in floats, may be from where it really is. */
    const float extent = self->lengths ? self->lengths[n].most[3] : own->extent;
    const float rounding = (float)(KT_ROUNDING / 16) * extent;
    const float generosity = self->lengths ? 2 : 1;
    const float radius = generosity * (own->rest_radius + generosity * rounding);
    const float band =
        generosity * ((float)(KT_GROUND_SHARE * rig->size + pair->spent) + 4 * rounding);
    const float span = self->lengths ? 0 : REST_SPAN;
    const kt_lanes earliest = kt_splat(pair->samples.times[0] + span);
    const kt_lanes latest = kt_splat(pair->samples.times[pair->samples.count - 1] - span);
    for (size_t at = chunk->first; at < chunk->first + chunk->count; at += KT_LANES) {
        const size_t s = at - self->first;
        const kt_lanes times = kt_load(self->rows.floats + s);
        kt_mask planted = ~(kt_above(earliest, times) | kt_above(times, latest));
        planted = stays(self, path, s, -1, radius, planted);
        planted = stays(self, path, s, 1, radius, planted);
        if (kt_rig_node(pair, n)->is_joint) {
            planted |= touches_ground(path.floats + path.stride + s, (float)rig->ground,
                                      band + leeway(self, path, s));
        }
        planted &= kt_first_lanes(pair->samples.count - at);
        unsigned bits = 0;
        for (size_t lane = 0; kt_any(planted) && lane < KT_LANES; lane++) {
            bits |= (planted[lane] ? 1U : 0U) << lane;
        }
        own->planted[at / KT_LANES] = (uint8_t)bits;
    }
}

void KT_KERNEL(kt_planted_find)(kt_arena *arena, const kt_chunk *chunk, kt_lengths *lengths) {
    kt_arena *scratch = kt_scratch(arena);
    paths self = {.pair = chunk->pair, .lengths = lengths};
    for (size_t i = 0; i < (size_t)self.pair->node_count * KT_NODE_PATHS; i++) {
        const kt_track *track =
            self.pair->nodes[i / KT_NODE_PATHS].tracks[KT_BEFORE][i % KT_NODE_PATHS];
        self.cubic |= track && (track->curve || track->interpolation == KT_CUBIC);
    }
    find_range(chunk, &self);
    follow_origins(scratch, &self);
    for (uint32_t n = 0; n < self.pair->node_count; n++) {
        mark_node(&self, chunk, n);
    }
    kt_scratch_free(scratch);
}
