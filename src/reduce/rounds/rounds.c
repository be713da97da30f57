/* A cutting-plane method: the fit sees a few points and times, and gains those that it missed. */
#include "reduce/rounds/rounds.h"

#include "measure/verify.h"

/* What still has violations after this many rounds stays lossless. */
enum { MOST_ROUNDS = 12 };

typedef struct loop {
    kt_clip_pair *const *pairs;
    size_t pair_count;
    const kt_round_steps *steps;
    int round;
    kt_chunk **chunks; /* those being verified */
} loop;

double kt_fit_limit(const kt_clip_pair *pair, uint32_t moving_node, double tolerance) {
    return KT_FIT_SHARE * kt_verify_limit(pair, moving_node, tolerance);
}

static void mark_stale(const loop *self, const kt_clip_pair *pair) {
    const kt_round_steps *steps = self->steps;
    for (size_t c = 0; c < pair->chunk_count; c++) {
        kt_chunk *chunk = &pair->chunks[c];
        const float *times = pair->samples.times + chunk->first;
        chunk->stale = chunk->stale || !steps->changed ||
                       (pair->options.detail && !chunk->found.peaks.nodes) ||
                       steps->changed(steps->context, pair, times[0], times[chunk->count - 1]);
    }
}

static void verify_chunk(kt_job *job, void *context, size_t index) {
    const loop *self = context;
    kt_verify_chunk(job->arena, self->chunks[index]);
}

/* Verifies the stale chunks in which clips play together, or the others, and hands on what they
 * find. Returns whether another round is needed. */
static bool verify(kt_job *job, loop *self, bool together) {
    size_t count = 0;
    for (size_t p = 0; p < self->pair_count; p++) {
        const kt_clip_pair *pair = self->pairs[p];
        for (size_t c = 0; together == (pair->clip == KT_NONE) && c < pair->chunk_count; c++) {
            self->chunks[count] = &pair->chunks[c];
            count += pair->chunks[c].stale;
        }
    }
    kt_job_each(job, count, verify_chunk, self);
    bool again = false;
    for (size_t c = 0; c < count; c++) {
        const kt_chunk *chunk = self->chunks[c];
        for (size_t v = 0; v < chunk->found.violations.count; v++) {
            kt_violation violation = chunk->found.violations.items[v];
            violation.excess /= (float)KT_FIT_SHARE;
            again |= self->steps->constrain(job, self->steps->context, chunk->pair, &violation,
                                            self->round + 1 >= MOST_ROUNDS);
        }
    }
    return again;
}

void kt_rounds_run(kt_job *job, kt_clip_pair *const *pairs, size_t pair_count,
                   const kt_round_steps *steps) {
    size_t chunk_count = 0;
    for (size_t p = 0; p < pair_count; p++) {
        chunk_count += pairs[p]->chunk_count;
    }
    loop self = {pairs, pair_count, steps, 0,
                 kt_alloc(job->arena, chunk_count, sizeof(kt_chunk *))};
    for (bool again = true; again; self.round++) {
        /* Each round is taken to be a quarter of the one before. */
        const double left = ldexp(1, -2 * self.round);
        kt_job fitting = kt_job_within(job, job->arena, 1 - left, 1 - left / 2);
        kt_job together = kt_job_within(job, job->arena, 1 - left / 2, 1 - left / 2);
        kt_job alone = kt_job_within(job, job->arena, 1 - left / 2, 1 - left / 4);
        steps->fit(&fitting, steps->context);
        for (size_t p = 0; p < pair_count; p++) {
            mark_stale(&self, pairs[p]);
        }
        /* Clips stray more together than alone, so they are tried alone only once that holds. */
        again = verify(&together, &self, true) || verify(&alone, &self, false);
    }
}
