/* A breadth-first search: round n holds the few farthest keys that n spans can reach. Each span
 * takes the least-squares value for its end, and may go back on the value at its start. */
#include "reduce/track/fit.h"

#include <assert.h>

#include "reduce/track/lossless.h"

/* A span that passed. Its two candidate keys are the values at its start and its end. */
typedef struct kt_decimate_step {
    uint32_t key; /* where it ends */
    uint32_t previous;
    float error2;
} path_step;

typedef struct search {
    const kt_fitter *fitter;
    const kt_decimator *decimator;
    const kt_quantization *quantization;
    uint32_t step_count;
    kt_candidate_key last; /* the value at the last key */
    uint32_t limit;        /* the next key that must stay */
    uint32_t from;         /* the step being continued */
    uint32_t front;        /* the farthest key of the round before */
    uint32_t found;        /* steps of this round, which follow `step_count`, farthest first */
} search;

kt_decimator kt_decimator_make(const kt_fitter *fitter) {
    const size_t steps = ((size_t)fitter->key_count + 2) * fitter->objective->beam;
    return (kt_decimator){kt_candidate_make(fitter, 2 * steps),
                          kt_alloc(fitter->arena, steps, sizeof(path_step))};
}

static kt_candidate_key start_of(const search *self, size_t step) {
    return kt_candidate_key_at(self->fitter, &self->decimator->keys, 2 * step);
}

static kt_candidate_key end_of(const search *self, size_t step) {
    return kt_candidate_key_at(self->fitter, &self->decimator->keys, 2 * step + 1);
}

static void set_step(const search *self, uint32_t index, path_step step, kt_candidate_key a,
                     kt_candidate_key b) {
    self->decimator->steps[index] = step;
    kt_candidate_key_copy(self->fitter, a, start_of(self, index));
    kt_candidate_key_copy(self->fitter, b, end_of(self, index));
}

/* Keeps a step if it is among the farthest of its round, or the best to its key. */
static void keep_step(search *self, path_step step, kt_candidate_key a, kt_candidate_key b) {
    const path_step *steps = self->decimator->steps;
    const uint32_t end = self->step_count + self->found;
    uint32_t place = self->step_count;
    while (place < end && steps[place].key > step.key) {
        place++;
    }
    if (place < end && steps[place].key == step.key) {
        if (step.error2 < steps[place].error2) {
            set_step(self, place, step, a, b);
        }
        return;
    }
    if (place == self->step_count + self->fitter->objective->beam || step.key <= self->front) {
        return;
    }
    self->found += self->found < self->fitter->objective->beam;
    for (uint32_t i = self->step_count + self->found - 1; i > place; i--) {
        set_step(self, i, steps[i - 1], start_of(self, i - 1), end_of(self, i - 1));
    }
    set_step(self, place, step, a, b);
}

/* One try at a span. */
typedef struct attempt {
    uint32_t before; /* the samples of the key before the start, the start and the end */
    uint32_t start;
    uint32_t end;
    const float *earlier; /* the value at `before`; NULL if the start's value must stay */
    bool fixed_end;
    kt_candidate_key a;
    kt_candidate_key b;
    kt_moments moments;
    kt_span_error error;
} attempt;

static void measure_span(const search *self, attempt *try, float enough) {
    try->error = kt_fitter_span_error(self->fitter, try->start, try->a.value, try->end,
                                      try->b.value, enough);
}

static bool start_holds(const search *self, const attempt *try) {
    return kt_fitter_span_error(self->fitter, try->before, try->earlier, try->start, try->a.value,
                                1)
               .error2 <= 1;
}

KT_INLINE void mix_components(float *restrict out, const double *a, double a_share, const float *b,
                              double b_share, size_t width) {
    for (size_t c = 0; c < width; c++) {
        out[c] = (float)(a_share * a[c] + b_share * b[c]);
    }
}

/* Sets the first of the fitter's ideals. */
KT_INLINE void mix(const kt_fitter *fitter, const double *a, double a_share, const float *b,
                   double b_share) {
    if (fitter->width == 4) {
        mix_components(fitter->ideals, a, a_share, b, b_share, 4);
    } else {
        mix_components(fitter->ideals, a, a_share, b, b_share, fitter->width);
    }
}

static void fit_end(const search *self, attempt *try) {
    const kt_fitter *fitter = self->fitter;
    const kt_moments *m = &try->moments;
    const double pull = m->uv * kt_fitter_sign(fitter, try->start, try->a.value);
    const double scale = 1 / m->uu;
    mix(fitter, m->u_target, scale, try->a.value, -pull * scale);
    kt_candidate_key_round(fitter, self->quantization, try->end, fitter->ideals, try->b);
}

/* The least-squares start over both of its spans, with the end free or fixed. */
static void fit_start(const search *self, attempt *try) {
    const kt_fitter *fitter = self->fitter;
    const kt_moments *m = &try->moments;
    kt_moments left = {.v_target = m->u_target + fitter->width,
                       .u_target = m->u_target + 2 * fitter->width};
    kt_fitter_moments(fitter, try->before, try->start, &left);
    const double earlier_pull = left.uv * kt_fitter_sign(fitter, try->before, try->earlier);
    const double end_pull =
        try->fixed_end ? m->uv * kt_fitter_sign(fitter, try->end, try->b.value) : m->uv / m->uu;
    const double scale = 1 / (left.uu + m->vv - (try->fixed_end ? 0 : end_pull * m->uv));
    for (size_t c = 0; c < fitter->width; c++) {
        const double end = try->fixed_end ? try->b.value[c] : m->u_target[c];
        left.u_target[c] += m->v_target[c] - end_pull * end;
    }
    mix(fitter, left.u_target, scale, try->earlier, -earlier_pull * scale);
    kt_candidate_key_round(fitter, self->quantization, try->start, fitter->ideals, try->a);
}

static void shift(const search *self, uint32_t sample, const double *residual, double share,
                  kt_candidate_key key) {
    const kt_fitter *fitter = self->fitter;
    mix(fitter, residual, share, key.value, kt_fitter_sign(fitter, sample, key.value));
    kt_candidate_key_round(fitter, self->quantization, sample, fitter->ideals, key);
}

/* Pulls the span toward its worst sample, which least squares gives too little weight. */
static void pull(const search *self, attempt *try, bool both) {
    double *residual = try->moments.u_target + self->fitter->width;
    kt_fitter_residual(self->fitter, try->start, try->a.value, try->end, try->b.value,
                       try->error.sample, residual);
    const double u = kt_fitter_share(self->fitter, try->start, try->end, try->error.sample);
    const double at_start = both ? 1 - u : 0;
    const double at_end = try->fixed_end ? 0 : u;
    const double need = kt_pull_needed(try->error, at_start, at_end);
    if (both) {
        shift(self, try->start, residual, need * at_start, try->a);
    }
    if (!try->fixed_end) {
        shift(self, try->end, residual, need * at_end, try->b);
    }
}

static bool fit_span(const search *self, attempt *try) {
    const kt_objective *effort = self->fitter->objective;
    kt_fitter_moments(self->fitter, try->start, try->end, &try->moments);
    if (!try->fixed_end) {
        fit_end(self, try);
    }
    measure_span(self, try, effort->worth_refitting);
    if (try->error.error2 <= 1 || try->error.error2 > effort->worth_refitting) {
        return try->error.error2 <= 1;
    }
    const bool both = try->earlier != NULL;
    if (!both && try->fixed_end) {
        return false;
    }
    if (both) {
        fit_start(self, try);
        if (!try->fixed_end) {
            fit_end(self, try);
        }
        measure_span(self, try, effort->worth_pulling);
    }
    for (int pulls = 0; pulls < effort->pulls && try->error.error2 > 1 &&
                        try->error.error2 < effort->worth_pulling;
         pulls++) {
        pull(self, try, both);
        measure_span(self, try, effort->worth_pulling);
    }
    return try->error.error2 <= 1 && (!both || start_holds(self, try));
}

static void begin(const search *self, uint32_t key, attempt *try) {
    const kt_fitter *fitter = self->fitter;
    const kt_intent *intent = &fitter->intent;
    const path_step *from = &self->decimator->steps[self->from];
    try->before = fitter->key_samples[self->decimator->steps[from->previous].key];
    try->start = fitter->key_samples[from->key];
    try->end = fitter->key_samples[key];
    try->a = kt_candidate_key_at(fitter, &fitter->spare, 1);
    try->b = kt_candidate_key_at(fitter, &fitter->spare, 2);
    try->moments.v_target = fitter->work;
    try->moments.u_target = fitter->work + fitter->width;
    const bool free_start = from->key > 0 && !kt_intent_holds(intent, try->before, try->end) &&
                            !kt_intent_hides(intent, try->before, try->end);
    try->earlier = free_start ? start_of(self, self->from).value : NULL;
    kt_candidate_key_copy(fitter, end_of(self, self->from), try->a);
    try->fixed_end = true;
    if (key + 1 == fitter->key_count) {
        kt_candidate_key_copy(fitter, self->last, try->b);
    } else if (kt_intent_holds(intent, try->end, try->end + 1) ||
               kt_intent_hides(intent, try->end - 1, try->end + 1)) {
        /* Any other value might not last to the end of the hold. */
        kt_candidate_key_keep(fitter, self->quantization, try->end, try->b);
    } else if (fitter->refits && kt_intent_holds(intent, try->start, try->end)) {
        kt_candidate_key_copy(fitter, try->a, try->b);
    } else {
        try->fixed_end = false;
    }
}

/* Tries the span that ends in the original's own value, and offers it if it passes or must. */
static bool keep_key(search *self, uint32_t key, bool insist) {
    attempt try;
    begin(self, key, &try);
    if (!try.fixed_end) {
        kt_candidate_key_keep(self->fitter, self->quantization, try.end, try.b);
    }
    measure_span(self, &try, 1);
    if (try.error.error2 <= 1 || insist) {
        keep_step(self, (path_step){key, self->from, try.error.error2}, try.a, try.b);
    }
    return try.error.error2 <= 1;
}

static bool reaches(void *context, uint32_t first, uint32_t key) {
    (void)first;
    search *self = context;
    if (!self->fitter->refits) {
        return keep_key(self, key, false);
    }
    attempt try;
    begin(self, key, &try);
    if (!fit_span(self, &try)) {
        return false;
    }
    keep_step(self, (path_step){key, self->from, try.error.error2}, try.a, try.b);
    return true;
}

static uint32_t farthest(const search *self) {
    return self->found ? self->decimator->steps[self->step_count].key : self->front;
}

/* The farthest step of the round before finds out how long spans are here. */
static void lead(search *self, uint32_t guess) {
    const uint32_t start = self->front;
    const uint32_t key = kt_keys_reach(start, guess, self->limit, reaches, self);
    /* Nearer keys may make better starts, unless this round has arrived. */
    const bool arrived = self->found && key == self->limit;
    for (uint32_t i = 0; i < self->fitter->objective->beam && key > start + i && !arrived; i++) {
        const path_step *steps = self->decimator->steps + self->step_count;
        if (i >= self->found || steps[i].key < key - i) {
            reaches(self, start, key - i);
        }
    }
}

/* The other steps start earlier, but perhaps better. */
static void follow(search *self) {
    for (bool passed = true; passed && farthest(self) < self->limit;) {
        const uint32_t key = farthest(self) + 1;
        passed = reaches(self, 0, key);
    }
}

static bool run_round(search *self, uint32_t first, bool insist) {
    const path_step *steps = self->decimator->steps;
    self->front = steps[first].key;
    self->found = 0;
    self->from = first;
    lead(self, 2 * self->front - steps[steps[first].previous].key);
    for (uint32_t step = first + 1; step < self->step_count; step++) {
        self->from = step;
        follow(self);
    }
    self->from = first;
    if (!self->found) {
        keep_key(self, self->front + 1, insist);
    }
    self->step_count += farthest(self) == self->limit ? self->found > 0 : self->found;
    return self->found > 0;
}

static void trace_back(const search *self, uint32_t step, kt_candidate_track *fit) {
    const path_step *steps = self->decimator->steps;
    fit->count = 1;
    for (uint32_t s = step; steps[s].key > 0; s = steps[s].previous) {
        fit->count++;
    }
    kt_candidate_key value = end_of(self, step);
    for (uint32_t k = fit->count; k-- > 0; step = steps[step].previous) {
        fit->at[k] = self->fitter->key_samples[steps[step].key];
        kt_candidate_key_copy(self->fitter, value, kt_candidate_key_at(self->fitter, fit, k));
        value = start_of(self, step);
    }
}

bool kt_decimate(const kt_fitter *fitter, const kt_decimator *decimator, bool insist,
                 kt_candidate_track *fit) {
    assert(fitter->key_count >= 2);
    search self = {.fitter = fitter,
                   .decimator = decimator,
                   .quantization = &fit->quantization,
                   .step_count = 1,
                   .last = kt_candidate_key_at(fitter, &fitter->spare, 3)};
    decimator->steps[0] = (path_step){0};
    if (!kt_fitter_ends(fitter, self.quantization, end_of(&self, 0), self.last) && !insist) {
        return false;
    }
    const kt_track *track = fitter->track;
    uint32_t first = 0;
    for (uint32_t pin = 0; decimator->steps[first].key + 1 < fitter->key_count;) {
        while (pin < track->pinned_count &&
               track->pinned[pin] <= fitter->first_key + decimator->steps[first].key) {
            pin++;
        }
        const uint32_t pinned =
            pin < track->pinned_count ? track->pinned[pin] - fitter->first_key : KT_NO_KEY;
        self.limit = pinned < fitter->key_count ? pinned : fitter->key_count - 1;
        const uint32_t next = self.step_count;
        if (!run_round(&self, first, insist)) {
            return false;
        }
        first = next;
    }
    trace_back(&self, first, fit);
    return true;
}
