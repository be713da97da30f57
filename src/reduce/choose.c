#include "reduce/choose.h"

#include "reduce/held.h"
#include "reduce/piece.h"
#include "reduce/place.h"
#include "reduce/price.h"
#include "reduce/refit.h"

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
    const kt_prices *prices;
    double key_price;
    kt_trail trail;
    kt_fit trial;
    kt_fit best; /* of no keys until something passes */
    double best_price;
    void *bytes; /* room to store a fit, or its times */
} chooser;

static double price_of_line(const chooser *self, const kt_fit *fit, double share) {
    if (kt_pool_has(self->choice->pool, fit->at, fit->count)) {
        return 0;
    }
    float *times = self->bytes;
    for (uint32_t k = 0; k < fit->count; k++) {
        times[k] = self->fitter->gauge->times[fit->at[k]];
    }
    return share * kt_price_times(self->prices, times, fit->count);
}

static double shared_share(const chooser *self) {
    return self->fitter->seamed ? LONG_SHARE : REGULAR_SHARE;
}

/* Takes the trial, which passed, if it is the cheapest so far. */
static void consider(chooser *self, double line_share) {
    const kt_fit *fit = &self->trial;
    const kt_track *track = self->fitter->track;
    for (size_t k = 0; k < fit->count; k++) {
        if (!kt_lattice_plays_well(&fit->lattice, track, kt_fit_knot(self->fitter, fit, k).value,
                                   self->choice->lever)) {
            return;
        }
    }
    kt_piece_store(self->fitter, fit, self->bytes);
    const kt_storage storage =
        fit->lattice.storage == KT_STORAGE_OPAQUE ? track->storage : fit->lattice.storage;
    const double values = kt_price_values(self->prices, storage, self->bytes, fit->count,
                                          kt_piece_key_size(track, &fit->lattice));
    const double price =
        values + price_of_line(self, fit, line_share) + self->key_price * fit->count;
    if (price < self->best_price) {
        self->best_price = price;
        kt_fit_copy(self->fitter, fit, &self->best);
    }
}

static size_t count_offers(const chooser *self) {
    return self->key_price > 0 ? 0 : kt_pool_offers(self->choice->pool);
}

static bool take_offer(chooser *self, size_t offer) {
    return kt_pool_offer(self->choice->pool, self->fitter, offer, &self->trial);
}

/* Uncompressed keys cost the same whatever their values, so most timelines need no fitting. */
static void choose_plain(chooser *self, kt_lattice lattice) {
    kt_fit *trial = &self->trial;
    trial->lattice = lattice;
    if (!kt_place_keys(self->fitter, &self->trail, false, trial)) {
        return;
    }
    const uint32_t fewest = trial->count;
    const size_t size = kt_piece_key_size(self->fitter->track, &lattice);
    consider(self, OWN_SHARE);
    for (size_t offer = count_offers(self); offer-- > 0;) {
        if (!take_offer(self, offer) || trial->count < fewest) {
            continue;
        }
        const double least =
            self->prices->compressed
                ? 0
                : kt_price_values(self->prices, lattice.storage, NULL, trial->count, size);
        if (least + price_of_line(self, trial, shared_share(self)) < self->best_price &&
            kt_refit_values(self->fitter, trial)) {
            consider(self, shared_share(self));
        }
    }
}

static int coarsest_precision(const chooser *self, const kt_lattice *lattice) {
    return kt_lattice_usable_precision(lattice, self->fitter->track->path,
                                       COARSEST_STEP / self->choice->lever, self->choice->largest);
}

/* Finds the coarsest precision, from the trial's up to `finest`, at which all the keys pass. */
static bool refine(chooser *self, int finest) {
    take_offer(self, 0);
    for (kt_lattice *lattice = &self->trial.lattice; lattice->precision <= finest;
         lattice->precision++) {
        if (kt_refit_values(self->fitter, &self->trial)) {
            return true;
        }
    }
    return false;
}

/* Sparser keys need finer values, since both spend the same tolerance: one bit more is best. */
static void choose_filtered(chooser *self, kt_lattice finest) {
    kt_fit *trial = &self->trial;
    trial->lattice = finest;
    trial->lattice.precision = coarsest_precision(self, &finest);
    if (!refine(self, finest.precision)) {
        return;
    }
    consider(self, shared_share(self));
    const int coarse = trial->lattice.precision;
    const int extra = self->key_price > 0 ? 4 : 1;
    const int fine = coarse + extra < finest.precision ? coarse + extra : finest.precision;
    uint32_t fewest = 2;
    trial->lattice.precision = fine;
    if (kt_place_keys(self->fitter, &self->trail, false, trial)) {
        fewest = trial->count;
        consider(self, OWN_SHARE);
    }
    for (size_t offer = 1; offer < count_offers(self); offer++) {
        const bool hopeful = take_offer(self, offer) && trial->count >= fewest;
        for (trial->lattice.precision = fine;
             hopeful && trial->lattice.precision >= coarse && kt_refit_values(self->fitter, trial);
             trial->lattice.precision--) {
            consider(self, REGULAR_SHARE);
        }
    }
}

static void choose_freely(chooser *self) {
    const kt_choice *choice = self->choice;
    const kt_forms forms = self->fitter->seamed
                               ? (kt_forms){{self->fitter->seam}, 1}
                               : kt_forms_of(choice->goal, self->fitter->track, choice->largest);
    for (const kt_lattice *lattice = forms.lattices; lattice != forms.lattices + forms.count;
         lattice++) {
        const double step = kt_lattice_step(lattice) * choice->lever;
        if (kt_lattice_is_filtered(lattice)) {
            choose_filtered(self, *lattice);
        } else if (step < COARSEST_STEP) {
            choose_plain(self, *lattice);
        }
        /* With very few keys, floats can still win by their shorter description. */
        if (self->prices->compressed ? self->best.count > 0
                                     : self->best.count > 4 && step < FINE_STEP) {
            break;
        }
    }
}

/* Keeps all the window's keys, as near the original as the lattice has them. */
static void keep_all(const kt_fitter *fitter, kt_lattice lattice, kt_fit *fit) {
    fit->lattice = lattice;
    fit->count = fitter->key_count;
    for (uint32_t k = 0; k < fit->count; k++) {
        fit->at[k] = fitter->key_samples[k];
        kt_knot_keep(fitter, &lattice, fit->at[k], kt_fit_knot(fitter, fit, k));
    }
}

/* The kind of storage is fixed for all windows, so this always ends with a fit. */
static void follow_habit(chooser *self, kt_habit habit) {
    kt_fit *trial = &self->trial;
    const kt_lattice *finest = &self->fitter->seam;
    trial->lattice = habit.lattice;
    if (habit.all_keys) {
        trial->lattice.precision -= kt_lattice_is_filtered(finest) &&
                                    habit.lattice.precision > coarsest_precision(self, finest);
        if (!refine(self, finest->precision)) {
            keep_all(self->fitter, *finest, trial);
        }
    } else {
        while (!kt_place_keys(self->fitter, &self->trail,
                              trial->lattice.precision >= finest->precision, trial)) {
            trial->lattice.precision++;
        }
    }
    kt_fit_copy(self->fitter, trial, &self->best);
}

/* Sets a fit's samples, but not its values, to those of a track. */
static void locate(const kt_fitter *fitter, const kt_track *track, kt_fit *fit) {
    fit->count = track->count;
    for (uint32_t k = 0, s = 0; k < track->count; k++) {
        while (s + 1 < fitter->gauge->count && fitter->gauge->times[s] < track->times[k]) {
            s++;
        }
        fit->at[k] = s;
    }
}

static bool still_passes(const kt_fitter *fitter, const kt_track *track, const uint32_t *at) {
    const uint32_t last = track->count - 1;
    bool passes =
        fitter->seamed ||
        (kt_fitter_read_held(fitter, kt_key_value(track, 0), 0, at[0] + 1).error2 <= 1 &&
         kt_fitter_read_held(fitter, kt_key_value(track, last), at[last], fitter->gauge->count)
                 .error2 <= 1);
    for (size_t k = 1; k <= last && passes; k++) {
        const float *key = track->values + k * fitter->floats;
        passes = kt_fitter_read(fitter, at[k - 1], key - fitter->floats, at[k], key, 1).error2 <= 1;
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
        const double values = kt_price_values(self->prices, track->storage, track->stored,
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
    if (!self->choice->habit) {
        choose_freely(self);
    }
    if (!fitter->seamed) {
        return exact_if_cheaper(self);
    }
    if (!self->best.count) {
        follow_habit(self,
                     self->choice->habit ? *self->choice->habit : (kt_habit){fitter->seam, false});
    }
    return NULL;
}

bool kt_choose(kt_arena *arena, const kt_fitter *fitter, const kt_choice *choice, kt_track *piece,
               kt_habit *habit) {
    bool held = false;
    const bool looked = kt_choose_held(arena, fitter, choice, piece, &held);
    if (!looked || held) {
        return looked;
    }
    const size_t count = fitter->gauge->count;
    chooser self = {.fitter = fitter,
                    .choice = choice,
                    .prices = &choice->goal->prices,
                    .key_price = choice->goal->minimize == KEYTRIM_MINIMIZE_KEYS ? KEY_PRICE : 0,
                    .best_price = INFINITY,
                    .bytes = kt_alloc(fitter->arena, count,
                                      fitter->track->key_size + fitter->width * sizeof(float))};
    if (!self.bytes || !kt_trail_allocate(fitter, &self.trail) ||
        !kt_fit_allocate(fitter, count, &self.trial) ||
        !kt_fit_allocate(fitter, count, &self.best)) {
        return false;
    }
    const kt_track *exact = choose(&self);
    if (exact) {
        *piece = *exact;
        locate(fitter, exact, &self.best);
        return kt_pool_add(choice->pool, self.best.at, self.best.count);
    }
    if (habit) {
        *habit = (kt_habit){self.best.lattice, self.best.count == fitter->key_count &&
                                                   self.best.count > 2 && self.key_price == 0};
    }
    if (self.prices->compressed) {
        kt_refit_nudge(fitter, &self.best);
    }
    return kt_piece_from_fit(arena, fitter, &self.best, piece) &&
           kt_pool_add(choice->pool, self.best.at, self.best.count);
}

bool kt_choose_again(const kt_fitter *fitter, kt_pool *pool, const kt_track *piece, bool *passes) {
    kt_fit fit = {.at = kt_alloc(fitter->arena, piece->count, sizeof *fit.at)};
    if (!fit.at) {
        return false;
    }
    locate(fitter, piece, &fit);
    *passes = still_passes(fitter, piece, fit.at);
    return !*passes || kt_pool_add(pool, fit.at, fit.count);
}
