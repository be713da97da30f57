#include "reduce/track/choose.h"

#include <string.h>

#include "anim/cost.h"
#include "reduce/track/decimate.h"
#include "reduce/track/fit.h"
#include "reduce/track/refit.h"

/* ---- The timelines that the tracks of a window can share, as lists of samples */

static const uint32_t STRIDES[] = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32};
#define STRIDE_COUNT (sizeof STRIDES / sizeof *STRIDES)

/* Two keys count as paid for: most tracks that have two have the same. */
static bool shared_timelines_has(const kt_shared_timelines *pool, const uint32_t *at,
                                 uint32_t count) {
    bool found = count < 3;
    for (size_t i = 0; i < pool->count && !found; i++) {
        found = pool->lines[i].count == count && !memcmp(pool->lines[i].at, at, count * sizeof *at);
    }
    return found;
}

/* Copies a timeline in, unless it is there or the pool is full. Fails only if memory runs out. */
static bool shared_timelines_add(kt_shared_timelines *pool, const uint32_t *at, uint32_t count) {
    if (pool->count == KT_MOST_SHARED_TIMELINES || shared_timelines_has(pool, at, count)) {
        return true;
    }
    const uint32_t *copy = kt_copy(pool->arena, at, count, sizeof *at);
    if (!copy) {
        return false;
    }
    size_t place = pool->count++;
    for (; place > 0 && pool->lines[place - 1].count > count; place--) {
        pool->lines[place] = pool->lines[place - 1];
    }
    pool->lines[place] = (kt_timeline){copy, count};
    return true;
}

/* How many timelines are on offer: the original's keys, then every second, third and so on, then
 * those of the pool. */
static size_t shared_timelines_offers(const kt_shared_timelines *pool) {
    return STRIDE_COUNT + pool->count;
}

/* Whether the samples start and end with the original, are no more, and hold its pinned keys. */
static bool suits(const kt_fitter *fitter, const kt_candidate_track *fit) {
    const uint32_t *keys = fitter->key_samples;
    if (fit->count > fitter->key_count || fit->at[0] != keys[0] ||
        fit->at[fit->count - 1] != keys[fitter->key_count - 1]) {
        return false;
    }
    for (uint32_t pin = 0, k = 0; pin < fitter->track->pinned_count; pin++) {
        const uint32_t key = fitter->track->pinned[pin] - fitter->first_key;
        while (key < fitter->key_count && fit->at[k] < keys[key]) {
            k++;
        }
        if (key < fitter->key_count && fit->at[k] != keys[key]) {
            return false;
        }
    }
    return true;
}

/* Gives a fit the samples of one offer, and tells whether the fitter's track can use them. It can
 * always use the first. */
static bool shared_timelines_offer(const kt_shared_timelines *pool, const kt_fitter *fitter,
                                   size_t offer, kt_candidate_track *fit) {
    /* A sparse timeline that passes in one window of a long clip would fail in another. */
    if (offer > 0 && fitter->seamed) {
        return false;
    }
    if (offer >= STRIDE_COUNT) {
        const kt_timeline *line = &pool->lines[offer - STRIDE_COUNT];
        fit->count = line->count;
        memcpy(fit->at, line->at, line->count * sizeof *line->at);
        return suits(fitter, fit) && fit->count < fitter->key_count;
    }
    fit->count = 0;
    for (uint32_t key = 0; key + 1 < fitter->key_count; key += STRIDES[offer]) {
        fit->at[fit->count++] = fitter->key_samples[key];
    }
    fit->at[fit->count++] = fitter->key_samples[fitter->key_count - 1];
    return offer == 0 || (!shared_timelines_has(pool, fit->at, fit->count) && suits(fitter, fit));
}

/* ---- Choosing one form for a track, by price, among those that its gauge allows */

/* The share of a new timeline's price that its first user is charged. Later tracks are likely to
 * want a regular one too, and in a long clip, where no other can be shared, very likely. */
#define OWN_SHARE 1.0
#define REGULAR_SHARE 0.3
#define LONG_SHARE 0.05

/* Lattice steps, as shares of the tolerance: the coarsest that is tried, since levers are only
 * upper bounds, and one so fine that a finer form would hardly save a key. */
#define COARSEST_STEP 8.0
#define FINE_STEP 0.15

/* What a key costs when keys are what counts: more than any bytes. */
#define KEY_PRICE 1e9

typedef struct chooser {
    const kt_fitter *fitter;
    const kt_choice *choice;
    const kt_costs *costs;
    double key_price;
    kt_decimator trail;
    kt_candidate_track trial;
    kt_candidate_track best; /* of no keys until something passes */
    double best_price;
    void *bytes; /* room to store a fit, or its times */
} chooser;

static double price_of_line(const chooser *self, const kt_candidate_track *fit, double share) {
    if (shared_timelines_has(self->choice->timelines, fit->at, fit->count)) {
        return 0;
    }
    float *times = self->bytes;
    for (uint32_t k = 0; k < fit->count; k++) {
        times[k] = self->fitter->metric->times[fit->at[k]];
    }
    return share * kt_cost_times(self->costs, times, fit->count);
}

static double shared_share(const chooser *self) {
    return self->fitter->seamed ? LONG_SHARE : REGULAR_SHARE;
}

/* Takes the trial, which passed, if it is the cheapest so far. */
static void consider(chooser *self, double line_share) {
    const kt_candidate_track *fit = &self->trial;
    const kt_track *track = self->fitter->track;
    for (size_t k = 0; k < fit->count; k++) {
        if (!kt_quantization_plays_well(&fit->quantization, track,
                                        kt_candidate_key_at(self->fitter, fit, k).value,
                                        self->choice->sensitivity)) {
            return;
        }
    }
    kt_candidate_store(self->fitter, fit, self->bytes);
    const kt_storage storage =
        fit->quantization.storage == KT_STORAGE_OPAQUE ? track->storage : fit->quantization.storage;
    const double values = kt_cost_values(self->costs, storage, self->bytes, fit->count,
                                         kt_quantized_key_size(track, &fit->quantization));
    const double price =
        values + price_of_line(self, fit, line_share) + self->key_price * fit->count;
    if (price < self->best_price) {
        self->best_price = price;
        kt_candidate_copy(self->fitter, fit, &self->best);
    }
}

static size_t count_offers(const chooser *self) {
    return self->key_price > 0 ? 0 : shared_timelines_offers(self->choice->timelines);
}

static bool take_offer(chooser *self, size_t offer) {
    return shared_timelines_offer(self->choice->timelines, self->fitter, offer, &self->trial);
}

/* Uncompressed keys cost the same whatever their values, so most timelines need no fitting. */
static void choose_plain(chooser *self, kt_quantization quantization) {
    kt_candidate_track *trial = &self->trial;
    trial->quantization = quantization;
    if (!kt_decimate(self->fitter, &self->trail, false, trial)) {
        return;
    }
    const uint32_t fewest = trial->count;
    const size_t size = kt_quantized_key_size(self->fitter->track, &quantization);
    consider(self, OWN_SHARE);
    for (size_t offer = count_offers(self); offer-- > 0;) {
        if (!take_offer(self, offer) || trial->count < fewest) {
            continue;
        }
        const double least =
            self->costs->compressed
                ? 0
                : kt_cost_values(self->costs, quantization.storage, NULL, trial->count, size);
        if (least + price_of_line(self, trial, shared_share(self)) < self->best_price &&
            kt_refit_values(self->fitter, trial)) {
            consider(self, shared_share(self));
        }
    }
}

static int coarsest_precision(const chooser *self, const kt_quantization *quantization) {
    return kt_quantization_usable_precision(quantization, self->fitter->track->path,
                                            COARSEST_STEP / self->choice->sensitivity,
                                            self->choice->largest);
}

/* Finds the coarsest precision, from the trial's up to `finest`, at which all the keys pass. */
static bool refine(chooser *self, int finest) {
    take_offer(self, 0);
    for (kt_quantization *quantization = &self->trial.quantization;
         quantization->precision <= finest; quantization->precision++) {
        if (kt_refit_values(self->fitter, &self->trial)) {
            return true;
        }
    }
    return false;
}

/* Sparser keys need finer values, since both spend the same tolerance: one bit more is best. */
static void choose_filtered(chooser *self, kt_quantization finest) {
    kt_candidate_track *trial = &self->trial;
    trial->quantization = finest;
    trial->quantization.precision = coarsest_precision(self, &finest);
    if (!refine(self, finest.precision)) {
        return;
    }
    consider(self, shared_share(self));
    const int coarse = trial->quantization.precision;
    const int extra = self->key_price > 0 ? 4 : 1;
    const int fine = coarse + extra < finest.precision ? coarse + extra : finest.precision;
    uint32_t fewest = 2;
    trial->quantization.precision = fine;
    if (kt_decimate(self->fitter, &self->trail, false, trial)) {
        fewest = trial->count;
        consider(self, OWN_SHARE);
    }
    for (size_t offer = 1; offer < count_offers(self); offer++) {
        const bool hopeful = take_offer(self, offer) && trial->count >= fewest;
        for (trial->quantization.precision = fine;
             hopeful && trial->quantization.precision >= coarse &&
             kt_refit_values(self->fitter, trial);
             trial->quantization.precision--) {
            consider(self, REGULAR_SHARE);
        }
    }
}

static void choose_freely(chooser *self) {
    const kt_choice *choice = self->choice;
    const kt_allowed_formats forms =
        self->fitter->seamed
            ? (kt_allowed_formats){{self->fitter->seam}, 1}
            : kt_allowed_formats_of(choice->settings, self->fitter->track, choice->largest);
    for (const kt_quantization *quantization = forms.quantizations;
         quantization != forms.quantizations + forms.count; quantization++) {
        const double step = kt_quantization_step(quantization) * choice->sensitivity;
        if (kt_quantization_is_filtered(quantization)) {
            choose_filtered(self, *quantization);
        } else if (step < COARSEST_STEP) {
            choose_plain(self, *quantization);
        }
        /* With very few keys, floats can still win by their shorter description. */
        if (self->costs->compressed ? self->best.count > 0
                                    : self->best.count > 4 && step < FINE_STEP) {
            break;
        }
    }
}

/* Keeps all the window's keys, as near the original as the lattice has them. */
static void keep_all(const kt_fitter *fitter, kt_quantization quantization,
                     kt_candidate_track *fit) {
    fit->quantization = quantization;
    fit->count = fitter->key_count;
    for (uint32_t k = 0; k < fit->count; k++) {
        fit->at[k] = fitter->key_samples[k];
        kt_candidate_key_keep(fitter, &quantization, fit->at[k],
                              kt_candidate_key_at(fitter, fit, k));
    }
}

/* The kind of storage is fixed for all windows, so this always ends with a fit. */
static void follow_habit(chooser *self, kt_track_format format) {
    kt_candidate_track *trial = &self->trial;
    const kt_quantization *finest = &self->fitter->seam;
    trial->quantization = format.quantization;
    if (format.all_keys) {
        trial->quantization.precision -=
            kt_quantization_is_filtered(finest) &&
            format.quantization.precision > coarsest_precision(self, finest);
        if (!refine(self, finest->precision)) {
            keep_all(self->fitter, *finest, trial);
        }
    } else {
        while (!kt_decimate(self->fitter, &self->trail,
                            trial->quantization.precision >= finest->precision, trial)) {
            trial->quantization.precision++;
        }
    }
    kt_candidate_copy(self->fitter, trial, &self->best);
}

/* Sets a fit's samples, but not its values, to those of a track. */
static void locate(const kt_fitter *fitter, const kt_track *track, kt_candidate_track *fit) {
    fit->count = track->count;
    for (uint32_t k = 0, s = 0; k < track->count; k++) {
        while (s + 1 < fitter->metric->count && fitter->metric->times[s] < track->times[k]) {
            s++;
        }
        fit->at[k] = s;
    }
}

static bool still_passes(const kt_fitter *fitter, const kt_track *track, const uint32_t *at) {
    const uint32_t last = track->count - 1;
    bool passes =
        fitter->seamed ||
        (kt_fitter_constant_error(fitter, kt_key_value(track, 0), 0, at[0] + 1).error2 <= 1 &&
         kt_fitter_constant_error(fitter, kt_key_value(track, last), at[last],
                                  fitter->metric->count)
                 .error2 <= 1);
    for (size_t k = 1; k <= last && passes; k++) {
        const float *key = track->values + k * fitter->floats;
        passes =
            kt_fitter_span_error(fitter, at[k - 1], key - fitter->floats, at[k], key, 1).error2 <=
            1;
    }
    return passes;
}

/* The original or its lossless form, if no fit is cheaper. Other tracks may share their values. */
static const kt_track *exact_if_cheaper(chooser *self) {
    const kt_track *const tracks[] = {self->fitter->track, self->choice->exact};
    const kt_track *chosen = NULL;
    for (size_t i = 0; i < 2; i++) {
        const kt_track *track = tracks[i];
        locate(self->fitter, track, &self->trial);
        const double values = kt_cost_values(self->costs, track->storage, track->stored,
                                             track->count, track->key_size);
        const double price = values / (track->sharers + 1.0) +
                             price_of_line(self, &self->trial, i ? OWN_SHARE : REGULAR_SHARE) +
                             self->key_price * track->count;
        if (price < self->best_price &&
            (!self->best.count || still_passes(self->fitter, track, self->trial.at))) {
            self->best_price = price;
            chosen = track;
        }
    }
    return chosen;
}

/* Sets the best fit, or returns a track to take as it is. */
static const kt_track *choose(chooser *self) {
    const kt_fitter *fitter = self->fitter;
    if (fitter->key_count < 2) {
        keep_all(fitter, fitter->seam, &self->best);
        return fitter->seamed ? NULL : fitter->track;
    }
    if (!self->choice->format) {
        choose_freely(self);
    }
    if (!fitter->seamed) {
        return exact_if_cheaper(self);
    }
    if (!self->best.count) {
        follow_habit(self, self->choice->format ? *self->choice->format
                                                : (kt_track_format){fitter->seam, false});
    }
    return NULL;
}

bool kt_choose(kt_arena *arena, const kt_fitter *fitter, const kt_choice *choice, kt_track *piece,
               kt_track_format *format) {
    bool held = false;
    const bool looked = kt_choose_constant(arena, fitter, choice, piece, &held);
    if (!looked || held) {
        return looked;
    }
    const size_t count = fitter->metric->count;
    chooser self = {.fitter = fitter,
                    .choice = choice,
                    .costs = &choice->settings->costs,
                    .key_price =
                        choice->settings->minimize == KEYTRIM_MINIMIZE_KEYS ? KEY_PRICE : 0,
                    .best_price = INFINITY,
                    .bytes = kt_alloc(fitter->arena, count,
                                      fitter->track->key_size + fitter->width * sizeof(float))};
    if (!self.bytes || !kt_decimator_allocate(fitter, &self.trail) ||
        !kt_candidate_allocate(fitter, count, &self.trial) ||
        !kt_candidate_allocate(fitter, count, &self.best)) {
        return false;
    }
    const kt_track *exact = choose(&self);
    if (exact) {
        *piece = *exact;
        locate(fitter, exact, &self.best);
        return shared_timelines_add(choice->timelines, self.best.at, self.best.count);
    }
    if (format) {
        *format = (kt_track_format){self.best.quantization, self.best.count == fitter->key_count &&
                                                                self.best.count > 2 &&
                                                                self.key_price == 0};
    }
    if (self.costs->compressed) {
        kt_refit_nudge(fitter, &self.best);
    }
    return kt_track_from_candidate(arena, fitter, &self.best, piece) &&
           shared_timelines_add(choice->timelines, self.best.at, self.best.count);
}

bool kt_choose_again(const kt_fitter *fitter, kt_shared_timelines *pool, const kt_track *piece,
                     bool *passes) {
    kt_candidate_track fit = {.at = kt_alloc(fitter->arena, piece->count, sizeof *fit.at)};
    if (!fit.at) {
        return false;
    }
    locate(fitter, piece, &fit);
    *passes = still_passes(fitter, piece, fit.at);
    return !*passes || shared_timelines_add(pool, fit.at, fit.count);
}

/* ---- Tracks for which one value will do */

/* The share of the tolerance that one step of a compressed constant's lattice may be. */
#define HELD_STEP 0.1

static bool holds(const kt_fitter *fitter, const float *value) {
    return kt_fitter_constant_error(fitter, value, 0, fitter->metric->count).error2 <= 1;
}

static void find_middle(const kt_fitter *fitter, float *middle) {
    for (size_t c = 0; c < fitter->width; c++) {
        float low = INFINITY;
        float high = -INFINITY;
        for (size_t s = 0; s < fitter->metric->count; s++) {
            const float target = fitter->targets[s * fitter->width + c];
            low = target < low ? target : low;
            high = target > high ? target : high;
        }
        middle[c] = low / 2 + high / 2;
    }
}

bool kt_choose_constant(kt_arena *arena, const kt_fitter *fitter, const kt_choice *choice,
                        kt_track *piece, bool *found) {
    const kt_reduce_settings *settings = choice->settings;
    const kt_track *track = fitter->track;
    *found = false;
    if (fitter->seamed || !fitter->refits || track->pinned_count) {
        return true;
    }
    if (choice->rest && settings->constants == KEYTRIM_CONSTANTS_DROP &&
        holds(fitter, choice->rest)) {
        *found = true;
        return kt_constant_track(arena, track,
                                 &(kt_quantization){KT_STORAGE_FLOAT, track->width, 0},
                                 choice->rest, piece);
    }
    const kt_allowed_formats forms = kt_allowed_formats_of(settings, track, choice->largest);
    kt_quantization quantization = kt_allowed_formats_finest(&forms);
    if (settings->costs.compressed) {
        quantization = forms.quantizations[0];
        quantization.precision = kt_quantization_usable_precision(
            &quantization, track->path, HELD_STEP / choice->sensitivity, choice->largest);
    }
    /* Other clips are likely to hold the rest value too, and can then share it. */
    const float *values[] = {settings->dedup ? choice->rest : NULL, kt_key_value(track, 0),
                             fitter->ideals};
    const kt_candidate_key knot = kt_candidate_key_at(fitter, &fitter->spare, 0);
    kt_fitter ungridded = *fitter;
    ungridded.grid = 0;
    find_middle(fitter, fitter->ideals);
    for (size_t i = 0; i < sizeof values / sizeof *values && !*found; i++) {
        if (values[i]) {
            kt_candidate_key_round(&ungridded, &quantization, values[i], knot);
            *found =
                holds(fitter, knot.value) &&
                kt_quantization_plays_well(&quantization, track, knot.value, choice->sensitivity);
        }
    }
    return !*found || kt_constant_track(arena, track, &quantization, knot.value, piece);
}
