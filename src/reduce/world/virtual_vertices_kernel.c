/* A greedy pick: each time the worst candidate under the motion that those so far show least. */
#include "reduce/world/virtual_vertices.h"

/* The share of the worst candidate's error that the virtual vertices must show. More needs more
 * of them; less leaves more violations to search again. */
#define COVERAGE 0.97F

enum { BLOCKS = KT_MOTIONS / KT_LANES };

typedef struct picker {
    const kt_motions *motions;
    float turn_scale; /* these two bring the motions into proportion with the candidates */
    float shift_scale;
    kt_lanes worst2[BLOCKS];
    kt_lanes worst[BLOCKS]; /* the candidates that have those errors */
    kt_lanes shown2[BLOCKS];
} picker;

/* Eight motions: three turns, then three shifts. */
KT_INLINE void load_motions(const picker *self, size_t block, kt_lanes *motions) {
    KT_UNROLL
    for (size_t c = 0; c < 3; c++) {
        motions[c] = kt_load(self->motions->turn[c] + block * KT_LANES) * self->turn_scale;
        motions[3 + c] = kt_load(self->motions->shift[c] + block * KT_LANES) * self->shift_scale;
    }
}

KT_INLINE kt_lanes error2_under(const kt_lanes *m, const float *p) {
    const kt_lanes shift[3] = {m[1] * p[2] - m[2] * p[1] + m[3] * p[3],
                               m[2] * p[0] - m[0] * p[2] + m[4] * p[3],
                               m[0] * p[1] - m[1] * p[0] + m[5] * p[3]};
    return kt_dot3(shift, shift);
}

static void find_worst(picker *self, const kt_virtual_vertex *candidates, size_t count) {
    float far2 = 0;
    float tight = 0;
    for (const kt_virtual_vertex *p = candidates; p != candidates + count; p++) {
        const float length2 = p->v[0] * p->v[0] + p->v[1] * p->v[1] + p->v[2] * p->v[2];
        far2 = length2 > far2 ? length2 : far2;
        tight = p->v[3] > tight ? p->v[3] : tight;
    }
    self->turn_scale = far2 > 0 ? 1 / sqrtf(far2) : 0;
    self->shift_scale = 1 / tight;
    for (size_t b = 0; b < BLOCKS; b++) {
        kt_lanes motions[6];
        kt_lanes worst2 = {0};
        kt_lanes worst = {0};
        kt_lanes index = {0};
        load_motions(self, b, motions);
        for (size_t c = 0; c < count; c++) {
            const kt_lanes error2 = error2_under(motions, candidates[c].v);
            worst = kt_select(kt_above(error2, worst2), index, worst);
            worst2 = kt_max(error2, worst2);
            index += 1.0F;
        }
        self->worst2[b] = worst2;
        self->worst[b] = worst;
        self->shown2[b] = kt_splat(0);
    }
}

/* The worst candidate under the motion that shows least, and the square of the share that shows. */
static size_t find_missed(const picker *self, float *least2) {
    kt_lanes missed = {0};
    kt_lanes candidates = {0};
    for (size_t b = 0; b < BLOCKS; b++) {
        /* NaN, where nothing moves, is never above. */
        const kt_lanes unseen = 1.0F - self->shown2[b] / self->worst2[b];
        candidates = kt_select(kt_above(unseen, missed), self->worst[b], candidates);
        missed = kt_max(unseen, missed);
    }
    const size_t lane = kt_top_lane(missed);
    *least2 = 1 - missed[lane];
    return (size_t)candidates[lane];
}

size_t KT_KERNEL(kt_virtual_vertices_pick)(const kt_motions *motions,
                                           const kt_virtual_vertex *candidates, size_t count,
                                           kt_virtual_vertex *picked) {
    picker self;
    self.motions = motions;
    find_worst(&self, candidates, count);
    size_t picked_count = 0;
    float least2 = 0;
    for (size_t missed = find_missed(&self, &least2);
         least2 < COVERAGE * COVERAGE && picked_count < KT_MOST_VIRTUAL_VERTICES;
         missed = find_missed(&self, &least2)) {
        picked[picked_count++] = candidates[missed];
        for (size_t b = 0; b < BLOCKS; b++) {
            kt_lanes block[6];
            load_motions(&self, b, block);
            self.shown2[b] = kt_max(error2_under(block, candidates[missed].v), self.shown2[b]);
        }
    }
    /* A round shape has more corners than that, so those picked move out to make up for it. */
    const float growth = least2 > 0.5F ? fmaxf(1, COVERAGE / sqrtf(least2)) : 1;
    for (size_t i = 0; i < 4 * picked_count; i++) {
        picked[i / 4].v[i % 4] *= growth;
    }
    return picked_count;
}
