#include "reduce/choose.h"

#include <string.h>

#include "anim/instants.h"
#include "reduce/piece.h"
#include "reduce/place.h"
#include "reduce/price.h"
#include "reduce/refit.h"

/* A new timeline may serve later tracks too, so its first user is charged only a share. */
#define REGULAR_SHARE 0.3
#define OWN_SHARE 0.9
/* The squared length of a quaternion may be this far from 1. */
#define MOST_STRETCH 0.015
#define COARSEST_STEP 4.0
#define OWN0 1
#define OWN1 1
#define EXTRA 1
#define TOO_COARSE 2.0
#define FINE_ENOUGH 0.15

static const uint32_t STRIDES[] = {1, 2, 3, 4, 6, 8, 12, 16, 24, 32};

typedef struct chooser {
    const kt_fitter *fitter;
    const kt_choice *choice;
    const kt_prices *prices;
    kt_trail trail;
    kt_fit trial;
    kt_fit best; /* of no keys until something passes */
    double best_price;
    void *bytes; /* room to store a fit, or its times */
} chooser;

static bool is_filtered(kt_storage storage) {
    return storage != kt_storage_played(storage);
}

static size_t compressed_lattices(const kt_goal *goal, const kt_track *track, double largest,
                                  kt_lattice *lattices) {
    const kt_storage played = kt_storage_played(track->storage);
    const bool may_change =
        goal->quantize && (track->path == KT_PATH_ROTATION || track->path == KT_PATH_WEIGHTS);
    size_t count = 0;
    if (track->path == KT_PATH_ROTATION && (may_change || played == KT_STORAGE_SNORM16)) {
        lattices[count++] = (kt_lattice){KT_STORAGE_QUATERNION, 4, KT_FINEST_QUATERNION};
    }
    if (may_change || played == KT_STORAGE_FLOAT) {
        lattices[count++] = (kt_lattice){KT_STORAGE_EXPONENTIAL, track->width,
                                         kt_lattice_precision(KT_STORAGE_EXPONENTIAL, 0, largest)};
    }
    if (!count) {
        lattices[count++] = (kt_lattice){track->storage, track->width, 0};
    }
    return count;
}

size_t kt_choose_lattices(const kt_goal *goal, const kt_track *track, double largest,
                          kt_lattice *lattices) {
    const bool rounds =
        goal->quantize && (track->path == KT_PATH_ROTATION || track->path == KT_PATH_WEIGHTS);
    const bool copies =
        goal->keep_values && !rounds && !(goal->quantize && goal->prices.compressed);
    if (copies || track->interpolation == KT_CUBIC || track->storage == KT_STORAGE_OPAQUE) {
        lattices[0] = (kt_lattice){KT_STORAGE_OPAQUE, track->width, 0};
        return 1;
    }
    if (goal->prices.compressed) {
        return compressed_lattices(goal, track, largest, lattices);
    }
    size_t count = 0;
    if (rounds && track->storage == KT_STORAGE_FLOAT && largest < 1.01) {
        const bool turns = track->path == KT_PATH_ROTATION;
        if (goal->minimize == KEYTRIM_MINIMIZE_BYTES) {
            lattices[count++] =
                (kt_lattice){turns ? KT_STORAGE_SNORM8 : KT_STORAGE_UNORM8, track->width, 0};
        }
        lattices[count++] = (kt_lattice){KT_STORAGE_SNORM16, track->width, 0};
    }
    lattices[count++] = (kt_lattice){track->storage, track->width, 0};
    return count;
}

static bool pool_has(const kt_pool *pool, const uint32_t *at, uint32_t count) {
    for (size_t i = 0; i < pool->count; i++) {
        if (pool->lines[i].count == count && !memcmp(pool->lines[i].at, at, count * sizeof *at)) {
            return true;
        }
    }
    return false;
}

static bool pool_add(kt_pool *pool, const uint32_t *at, uint32_t count) {
    if (count < 3 || pool->count == KT_POOL_SIZE || pool_has(pool, at, count)) {
        return true;
    }
    const uint32_t *copy = kt_copy(pool->arena, at, count, sizeof *at);
    size_t place = pool->count;
    for (; copy && place > 0 && pool->lines[place - 1].count > count; place--) {
        pool->lines[place] = pool->lines[place - 1];
    }
    pool->lines[place] = (struct kt_timeline){copy, count};
    pool->count += copy != NULL;
    return copy != NULL;
}

static double price_of_line(const chooser *self, const uint32_t *at, uint32_t count, double share) {
    if (count < 3 || pool_has(self->choice->pool, at, count)) {
        return 0;
    }
    float *times = self->bytes;
    for (uint32_t k = 0; k < count; k++) {
        times[k] = self->fitter->gauge->times[at[k]];
    }
    return share * kt_price_times(self->prices, times, count);
}

static double price_of_form(const kt_prices *prices, kt_storage storage) {
    return prices->values + (kt_storage_played(storage) == KT_STORAGE_FLOAT || prices->compressed
                                 ? 0
                                 : prices->normalized);
}

/* Eight bits leave a quaternion well off unit length. The validator has a bound on that, and
 * players that do not normalize get a stretch, which is held to half the tolerance. */
static bool is_too_stretched(const chooser *self) {
    const kt_fit *fit = &self->trial;
    bool stretched = false;
    for (size_t k = 0; fit->lattice.storage == KT_STORAGE_SNORM8 &&
                       self->fitter->track->path == KT_PATH_ROTATION && k < fit->count;
         k++) {
        const float *q = fit->values + 4 * k;
        const double excess = fabs(kt_quaternion_dot(q, q) - 1);
        const bool is_new = self->fitter->track->storage != KT_STORAGE_SNORM8;
        stretched |= excess > MOST_STRETCH ||
                     (is_new && excess * sqrt(fabs(1.0 - q[3] * q[3])) * self->choice->lever > 0.5);
    }
    return stretched;
}

/* Takes the trial, which passed, if it is the cheapest so far. */
static void consider(chooser *self, double line_share) {
    const kt_fit *fit = &self->trial;
    if (is_too_stretched(self)) {
        return;
    }
    const kt_storage storage = fit->lattice.storage == KT_STORAGE_OPAQUE
                                   ? self->fitter->track->storage
                                   : fit->lattice.storage;
    kt_piece_store(self->fitter, fit, self->bytes);
    double price = price_of_form(self->prices, storage) +
                   kt_price_data(self->prices, self->bytes, fit->count,
                                 kt_piece_key_size(self->fitter->track, &fit->lattice));
    price += price_of_line(self, fit->at, fit->count, line_share);
    price += self->choice->goal->minimize == KEYTRIM_MINIMIZE_KEYS ? 1e9 * fit->count : 0;
    if (price < self->best_price) {
        self->best_price = price;
        kt_fit_copy(self->fitter, fit, &self->best);
    }
}

/* Whether the trial's samples start and end with the original, and hold its pinned keys. */
static bool suits(const chooser *self) {
    const kt_fitter *fitter = self->fitter;
    const kt_fit *fit = &self->trial;
    if (fit->count > fitter->key_count || fit->at[0] != fitter->key_samples[0] ||
        fit->at[fit->count - 1] != fitter->key_samples[fitter->key_count - 1]) {
        return false;
    }
    for (uint32_t pin = 0, k = 0; pin < fitter->track->pinned_count; pin++) {
        const uint32_t key = fitter->track->pinned[pin] - fitter->first_key;
        while (key < fitter->key_count && fit->at[k] < fitter->key_samples[key]) {
            k++;
        }
        if (key < fitter->key_count && fit->at[k] != fitter->key_samples[key]) {
            return false;
        }
    }
    return true;
}

/* Puts one of the timelines that may be shared in the trial: first the regular ones, then the
 * pool's. Returns the share of its price that it would pay, or 0 if it will not do. */
static double load_line(chooser *self, size_t index) {
    const kt_fitter *fitter = self->fitter;
    const size_t regular = sizeof STRIDES / sizeof *STRIDES;
    kt_fit *fit = &self->trial;
    if (index >= regular) {
        const struct kt_timeline *line = &self->choice->pool->lines[index - regular];
        fit->count = line->count;
        memcpy(fit->at, line->at, line->count * sizeof *line->at);
        return suits(self) && !fitter->seamed;
    }
    const uint32_t stride = STRIDES[index];
    fit->count = 0;
    for (uint32_t key = 0; key + 1 < fitter->key_count; key += stride) {
        fit->at[fit->count++] = fitter->key_samples[key];
    }
    fit->at[fit->count++] = fitter->key_samples[fitter->key_count - 1];
    /* A stride that passes in one window of a long clip would fail in another. */
    const bool usable = stride == 1 || (!fitter->seamed && stride + 1 < fitter->key_count &&
                                        !pool_has(self->choice->pool, fit->at, fit->count));
    return usable && suits(self) ? (fitter->seamed ? 0.05 : REGULAR_SHARE) : 0;
}

static size_t line_count(const chooser *self) {
    return self->choice->goal->minimize == KEYTRIM_MINIMIZE_KEYS
               ? 0
               : sizeof STRIDES / sizeof *STRIDES + self->choice->pool->count;
}

/* Uncompressed keys cost the same whatever their values, so most timelines need no fitting. */
static void choose_plain(chooser *self, kt_lattice lattice) {
    const double size = (double)kt_piece_key_size(self->fitter->track, &lattice);
    const double form = price_of_form(self->prices, lattice.storage);
    self->trial.lattice = lattice;
    if (!kt_place_keys(self->fitter, &self->trail, false, &self->trial)) {
        return;
    }
    const uint32_t fewest = self->trial.count;
    consider(self, OWN_SHARE);
    for (size_t index = line_count(self); index-- > 0;) {
        const double share = load_line(self, index);
        const kt_fit *fit = &self->trial;
        if (share > 0 && fit->count >= fewest &&
            form + size * fit->count + price_of_line(self, fit->at, fit->count, share) <
                self->best_price &&
            kt_refit_values(self->fitter, &self->trial)) {
            consider(self, share);
        }
    }
}

static int coarsest_precision(const chooser *self, const kt_lattice *finest) {
    const kt_choice *choice = self->choice;
    /* Nothing renormalizes a rotation that is stored as floats. */
    const bool exact_length =
        self->fitter->track->path == KT_PATH_ROTATION && finest->storage == KT_STORAGE_EXPONENTIAL;
    const double step = fmin(COARSEST_STEP / choice->lever, exact_length ? 0x1p-15 : INFINITY);
    return kt_lattice_precision(finest->storage, step, choice->largest);
}

/* Finds the coarsest precision, from the trial's up to `finest`, at which its timeline passes. */
static bool refine(chooser *self, int finest) {
    for (kt_lattice *lattice = &self->trial.lattice; lattice->precision <= finest;
         lattice->precision++) {
        if (kt_refit_values(self->fitter, &self->trial)) {
            return true;
        }
    }
    return false;
}

static int lower(int a, int b) {
    return a < b ? a : b;
}

/* Sparser keys need finer values, since both spend the same tolerance. */
static void choose_filtered(chooser *self, kt_lattice finest) {
    kt_fit *trial = &self->trial;
    load_line(self, 0);
    trial->lattice = finest;
    trial->lattice.precision = coarsest_precision(self, &finest);
    if (!refine(self, finest.precision)) {
        return;
    }
    const int coarsest = trial->lattice.precision;
    consider(self, load_line(self, 0));
    uint32_t fewest = 2;
    for (int extra = OWN0; extra <= OWN1; extra++) {
        trial->lattice.precision = lower(coarsest + extra, finest.precision);
        if (kt_place_keys(self->fitter, &self->trail, false, trial)) {
            fewest = trial->count;
            consider(self, OWN_SHARE);
        }
    }
    for (size_t index = 1; index < line_count(self); index++) {
        const double share = load_line(self, index);
        if (share == 0 || trial->count < fewest || trial->count == self->fitter->key_count) {
            continue;
        }
        const int most = lower(coarsest + (int)EXTRA, finest.precision);
        for (trial->lattice.precision = most;
             trial->lattice.precision >= coarsest && kt_refit_values(self->fitter, trial);
             trial->lattice.precision--) {
            consider(self, share);
        }
    }
}

static void follow_habit(chooser *self, const kt_habit *habit) {
    kt_fit *trial = &self->trial;
    const int finest = self->fitter->seam.precision;
    trial->lattice = habit->lattice;
    if (habit->all_keys) {
        load_line(self, 0);
        trial->lattice.precision -=
            is_filtered(trial->lattice.storage) &&
            trial->lattice.precision > coarsest_precision(self, &trial->lattice);
        if (!refine(self, finest)) {
            trial->lattice.precision = finest;
            for (uint32_t k = 0; k < trial->count; k++) {
                kt_knot_keep(self->fitter, &trial->lattice, trial->at[k],
                             kt_fit_knot(self->fitter, trial, k));
            }
        }
    } else {
        while (
            !kt_place_keys(self->fitter, &self->trail, trial->lattice.precision >= finest, trial)) {
            trial->lattice.precision++;
        }
    }
    kt_fit_copy(self->fitter, trial, &self->best);
}

static void choose_freely(chooser *self) {
    const kt_choice *choice = self->choice;
    kt_lattice lattices[3] = {self->fitter->seam};
    const size_t count =
        self->fitter->seamed
            ? 1
            : kt_choose_lattices(choice->goal, self->fitter->track, choice->largest, lattices);
    for (size_t i = 0; i < count; i++) {
        const double coarseness = kt_lattice_step(&lattices[i]) * choice->lever;
        if (is_filtered(lattices[i].storage)) {
            choose_filtered(self, lattices[i]);
        } else if (coarseness < TOO_COARSE) {
            choose_plain(self, lattices[i]);
        }
        /* A finer form would hardly need fewer keys. */
        if (self->best.count > 4 && coarseness < FINE_ENOUGH) {
            break;
        }
        if (self->best.count && self->prices->compressed) {
            break;
        }
    }
}

static bool holds(const kt_fitter *fitter, const float *value) {
    return kt_fitter_read_held(fitter, value, 0, fitter->gauge->count).error2 <= 1;
}

/* Sets `*found` if one value will do for the whole track. The rest value is the cheapest, since the
 * track may then go, or be shared with other clips. */
static bool choose_constant(kt_arena *arena, const chooser *self, kt_track *piece, bool *found) {
    const kt_fitter *fitter = self->fitter;
    const kt_choice *choice = self->choice;
    kt_lattice lattices[3];
    kt_lattice lattice =
        lattices[kt_choose_lattices(choice->goal, fitter->track, choice->largest, lattices) - 1];
    if (fitter->seamed || !fitter->refits || fitter->track->pinned_count ||
        lattice.storage == KT_STORAGE_OPAQUE) {
        return true;
    }
    if (choice->rest && choice->goal->constants == KEYTRIM_CONSTANTS_DROP &&
        holds(fitter, choice->rest)) {
        *found = true;
        return kt_piece_constant(arena, fitter->track,
                                 &(kt_lattice){KT_STORAGE_FLOAT, lattice.width, 0}, choice->rest,
                                 piece);
    }
    float *middle = fitter->ideals;
    for (size_t c = 0; c < fitter->width; c++) {
        float low = INFINITY;
        float high = -INFINITY;
        for (const float *target = fitter->targets + c;
             target < fitter->targets + fitter->gauge->count * fitter->width;
             target += fitter->width) {
            low = *target < low ? *target : low;
            high = *target > high ? *target : high;
        }
        middle[c] = low / 2 + high / 2;
    }
    if (self->prices->compressed) {
        lattice = lattices[0];
        lattice.precision =
            kt_lattice_precision(lattice.storage, 0.1 / choice->lever, choice->largest);
    }
    const kt_knot knot = kt_fit_knot(fitter, &fitter->spare, 0);
    const float *values[] = {choice->goal->dedup ? choice->rest : NULL,
                             kt_key_value(fitter->track, 0), middle};
    for (size_t i = 0; i < sizeof values / sizeof *values && !*found; i++) {
        if (values[i]) {
            kt_knot_round(fitter, &lattice, values[i], knot);
            *found = holds(fitter, knot.value);
        }
    }
    return !*found || kt_piece_constant(arena, fitter->track, &lattice, knot.value, piece);
}

static double price_of_exact(const chooser *self, const kt_track *track, double line_price) {
    const double price =
        line_price + (price_of_form(self->prices, track->storage) +
                      kt_price_data(self->prices, track->stored, track->count, track->key_size)) /
                         (track->sharers + 1.0);
    return price + (self->choice->goal->minimize == KEYTRIM_MINIMIZE_KEYS ? 1e9 * track->count : 0);
}

static void locate(const kt_fitter *fitter, const kt_track *track, uint32_t *at) {
    for (uint32_t k = 0, s = 0; k < track->count; k++) {
        while (s + 1 < fitter->gauge->count && fitter->gauge->times[s] < track->times[k]) {
            s++;
        }
        at[k] = s;
    }
}

/* The original or its lossless form, if that is cheaper than the best fit. Others may share them.
 */
static const kt_track *exact_if_cheaper(chooser *self) {
    const kt_track *forms[] = {self->fitter->track, self->choice->exact};
    const kt_track *chosen = NULL;
    for (size_t i = 0; i < 2 && !self->fitter->seamed; i++) {
        locate(self->fitter, forms[i], self->trial.at);
        const double price = price_of_exact(
            self, forms[i],
            price_of_line(self, self->trial.at, forms[i]->count, i ? OWN_SHARE : REGULAR_SHARE));
        bool passes = !self->best.count;
        if (price < self->best_price &&
            (passes || (kt_choose_again(self->fitter, NULL, forms[i], &passes) && passes))) {
            self->best_price = price;
            chosen = forms[i];
        }
    }
    return chosen;
}

bool kt_choose(kt_arena *arena, const kt_fitter *fitter, const kt_choice *choice, kt_track *piece,
               kt_habit *habit) {
    const size_t count = fitter->gauge->count;
    chooser self = {.fitter = fitter,
                    .choice = choice,
                    .prices = &choice->goal->prices,
                    .best_price = INFINITY};
    self.bytes =
        kt_alloc(fitter->arena, count, fitter->track->key_size + fitter->width * sizeof(float));
    bool constant = false;
    if (!self.bytes || !kt_trail_allocate(fitter, &self.trail) ||
        !kt_fit_allocate(fitter, count, &self.trial) ||
        !kt_fit_allocate(fitter, count, &self.best) ||
        !choose_constant(arena, &self, piece, &constant)) {
        return false;
    }
    if (constant) {
        return true;
    }
    if (fitter->key_count < 2) {
        self.best.lattice = fitter->seamed
                                ? fitter->seam
                                : (kt_lattice){KT_STORAGE_OPAQUE, fitter->track->width, 0};
        for (; self.best.count < fitter->key_count; self.best.count++) {
            self.best.at[0] = fitter->key_samples[0];
            kt_knot_keep(fitter, &self.best.lattice, self.best.at[0],
                         kt_fit_knot(fitter, &self.best, 0));
        }
    } else if (choice->habit) {
        follow_habit(&self, choice->habit);
    } else {
        choose_freely(&self);
        const kt_track *exact = exact_if_cheaper(&self);
        if (exact) {
            *piece = *exact;
            locate(fitter, exact, self.trial.at);
            return pool_add(choice->pool, self.trial.at, exact->count);
        }
        if (!self.best.count) {
            follow_habit(&self, &(kt_habit){fitter->seam, false});
        }
    }
    if (habit) {
        *habit = (kt_habit){self.best.lattice,
                            self.best.count == fitter->key_count && fitter->key_count > 2 &&
                                choice->goal->minimize == KEYTRIM_MINIMIZE_BYTES};
    }
    if (self.prices->compressed) {
        kt_refit_nudge(fitter, &self.best);
    }
    return kt_piece_from_fit(arena, fitter, &self.best, piece) &&
           pool_add(choice->pool, self.best.at, self.best.count);
}

bool kt_choose_again(const kt_fitter *fitter, kt_pool *pool, const kt_track *piece, bool *passes) {
    uint32_t *at = kt_alloc(fitter->arena, piece->count, sizeof *at);
    if (!at) {
        return false;
    }
    locate(fitter, piece, at);
    const uint32_t last = piece->count - 1;
    *passes =
        fitter->seamed ||
        (kt_fitter_read_held(fitter, kt_key_value(piece, 0), 0, at[0] + 1).error2 <= 1 &&
         kt_fitter_read_held(fitter, kt_key_value(piece, last), at[last], fitter->gauge->count)
                 .error2 <= 1);
    for (size_t k = 1; k < piece->count && *passes; k++) {
        const float *key = piece->values + k * fitter->floats;
        *passes =
            kt_fitter_read(fitter, at[k - 1], key - fitter->floats, at[k], key, 1).error2 <= 1;
    }
    return !*passes || !pool || pool_add(pool, at, piece->count);
}
